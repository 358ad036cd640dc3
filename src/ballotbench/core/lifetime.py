"""Tying a worker's life to that of the process which started it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

_SECONDS_BETWEEN_LOOKS = 0.2


def end_with_parent(
    before_exit: Callable[[], object] | None = None, parent_id: int | None = None
) -> None:
    """Start a thread that ends this process when its parent ends, even if that is killed.

    Otherwise a killed command would leave its workers running. `before_exit` is called first, for
    any tidying up. Give the `parent_id` if the parent may have ended already.
    """
    parent = multiprocessing.parent_process()
    parent_id = parent_id or os.getppid()

    def wait_then_exit() -> None:
        if parent and parent.sentinel is not None:
            parent.join()
        else:
            # A worker that joblib started has no handle on its parent to wait on. But once the
            # parent ends, the system gives the worker another, so we watch for its id to change.
            while os.getppid() == parent_id:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        if before_exit:
            before_exit()
        os._exit(1)

    threading.Thread(target=wait_then_exit, daemon=True).start()


@contextmanager
def keeping_ctrl_c_from_new_processes() -> Iterator[None]:
    """Keep Ctrl-C from the processes that start in the block, and leave it to their parent.

    A terminal sends Ctrl-C to every process of a command, and each would print a traceback. The
    signal is blocked, not ignored, so one that comes meanwhile still stops this process.
    """
    if sys.platform == "win32":
        yield
        return
    # Python starts this helper with the first new process, and unblocks Ctrl-C when it does.
    resource_tracker.ensure_running()
    blocked_before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked_before)
