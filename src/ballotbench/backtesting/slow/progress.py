"""Telling the user, on standard error, what a long run needs and how far it has got."""

import sys
import time
from typing import NamedTuple

_SECONDS_BETWEEN_LOGGED_LINES = 10
_MOST_LOGGED_LINES = 20
_LINE_WIDTH = 60


class FitCount(NamedTuple):
    """How many fits a run needs, by their purpose."""

    held_out: int
    in_sample: int = 0
    inner: int = 0
    inner_purpose: str = ""

    @property
    def total(self) -> int:
        return self.held_out + self.in_sample + self.inner


def describe_run(count: FitCount, guard_fits: int, seconds: float, place: str) -> str:
    """Say how many fits a run needs and why, how long each takes, and where they are made."""
    purposes = {
        "for the held-out elections": count.held_out,
        "in-sample": count.in_sample,
        f"in inner folds {count.inner_purpose}": count.inner,
        "to guard against leaks": guard_fits,
    }
    parts = [f"{number:,} {purpose}" for purpose, number in purposes.items() if number]
    return (
        f"This run needs {count.total + guard_fits:,} fits of about {duration(seconds)}, {place}: "
        f"{', '.join(parts)}. If it is stopped, repeat it to go on."
    )


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.2g} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """One line that is rewritten in a terminal or a notebook, and a few lines in a log."""

    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._has_open_line = False
        self._logged_at = time.monotonic()
        self._logged_count = 0

    def note(self, text: str) -> None:
        self.close()
        if not self._quiet:
            print(text, file=sys.stderr, flush=True)

    def show(self, done: int, total: int, seconds_left: float) -> None:
        if self._quiet or done >= total:
            return
        line = f"{done:,} of {total:,} fits are done; about {duration(seconds_left)} left."
        if sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"):
            print(f"\r{line:{_LINE_WIDTH}}", end="", file=sys.stderr, flush=True)
            self._has_open_line = True
            return
        has_waited = time.monotonic() - self._logged_at >= _SECONDS_BETWEEN_LOGGED_LINES
        if has_waited and done - self._logged_count >= total / _MOST_LOGGED_LINES:
            self.note(line)
            self._logged_at, self._logged_count = time.monotonic(), done

    def close(self) -> None:
        """Rub out the line of progress."""
        if self._has_open_line:
            print(f"\r{'':{_LINE_WIDTH}}\r", end="", file=sys.stderr, flush=True)
        self._has_open_line = False
