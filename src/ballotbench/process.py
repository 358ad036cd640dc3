"""Settings for the processes that the commands run in."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Scanning the libraries' many lasting objects slows the start and the exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
