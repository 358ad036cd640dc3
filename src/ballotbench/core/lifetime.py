"""Tying a worker's life to that of the process which started it."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable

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
