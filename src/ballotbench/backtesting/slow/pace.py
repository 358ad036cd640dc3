"""Judging from the first fits whether a model is slow."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median_low

SECONDS_WORTH_WORKERS = 4.0
"""Starting processes pays only if they can share at least this much work."""
QUICK_FIT_SECONDS = 0.05
"""Sending and saving a quicker fit would cost about as much as making it."""
CLEARLY_SLOW_SECONDS = 1.0
"""One fit that takes so long is evidence enough. Of quicker fits, several are timed."""
_FITS_TIMED = 3
_SECONDS_BEFORE_WARNING = 0.5
_MODULES_OF_A_LARGE_LIBRARY = 200


class Pace:
    """The time that the latest fits took."""

    def __init__(self) -> None:
        self._seconds: deque[float] = deque(maxlen=_FITS_TIMED)
        self._is_first_fit = True

    @property
    def seconds(self) -> float:
        """The time of a typical fit, or 0 while too little is known."""
        typical = median_low(self._seconds or [0.0])
        is_known = len(self._seconds) == _FITS_TIMED or typical >= CLEARLY_SLOW_SECONDS
        return typical if is_known else 0.0

    def is_slow(self, fit_count: int) -> bool:
        """Whether this many more fits are worth sharing among workers, and keeping on disk."""
        seconds = self.seconds
        return seconds >= QUICK_FIT_SECONDS and seconds * fit_count >= SECONDS_WORTH_WORKERS

    @contextmanager
    def timing(self, if_first_drags_on: Callable[[], None]) -> Iterator[None]:
        """Time the fit in the block. If it is the first and looks slow, call the function early.

        A fit that imports a large library says nothing of the others, and does not count.
        """
        module_count = len(sys.modules)

        def is_typical() -> bool:
            return len(sys.modules) - module_count < _MODULES_OF_A_LARGE_LIBRARY

        def warn() -> None:
            if is_typical():
                if_first_drags_on()

        timer = None
        if self._is_first_fit:
            self._is_first_fit = False
            timer = threading.Timer(_SECONDS_BEFORE_WARNING, warn)
            timer.start()
        started = time.perf_counter()
        try:
            yield
            if is_typical():
                self._seconds.append(time.perf_counter() - started)
        finally:
            if timer:
                timer.cancel()
                timer.join()
