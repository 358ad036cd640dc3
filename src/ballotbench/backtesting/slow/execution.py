"""The user's choices of where fits run. They change no result."""

import multiprocessing
import threading
from dataclasses import dataclass

from joblib import cpu_count

from ballotbench.core.errors import check_flag, check_number

EVERY_CORE = -1
_MOST_PROCESSES = 1024


@dataclass(frozen=True)
class Execution:
    """What to do with a backtest's fits if they prove slow.

    Args:
        jobs: How many local processes share them: a number, -1 for every core, or `auto`.
        cluster: The address of a Dask scheduler, to use in place of local processes.
        resume: Whether to use the fits that a stopped run had finished.
        quiet: Whether to show no progress, as in a sweep, which shows its own.
    """

    jobs: int | str = "auto"
    cluster: str | None = None
    resume: bool = True
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.jobs not in ("auto", EVERY_CORE):
            check_number("jobs", self.jobs, 1, _MOST_PROCESSES, whole=True)
        check_flag("resume", self.resume)

    @property
    def processes(self) -> int:
        """The number of local processes. `auto` is every core, unless others already use them."""
        is_in_thread = threading.current_thread() is not threading.main_thread()
        is_in_worker = multiprocessing.parent_process() is not None
        if self.jobs == "auto" and (is_in_thread or is_in_worker):
            return 1
        if self.jobs in ("auto", EVERY_CORE):
            return int(cpu_count())
        return int(self.jobs)
