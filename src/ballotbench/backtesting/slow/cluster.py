"""Reaching a Dask cluster, for the fits of one run or the configs of a sweep."""

import threading
from typing import Any

from ballotbench.core.errors import UserError

ONE_TASK_AT_A_TIME = threading.Lock()
"""A worker's threads share its caches and its random generators, so they must take turns."""
OTHER_VERSION = (
    "A worker has another version of ballotbench, NumPy, SciPy, pandas or scikit-learn. "
    "Install the same on all."
)
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 60


def import_distributed() -> Any:
    """Return Dask's `distributed` package, which is optional."""
    try:
        import distributed
    except ImportError:
        raise UserError("cluster needs Dask. Install ballotbench with its dask extra.") from None
    return distributed


def connect(address: str) -> Any:
    """Return a client of the Dask scheduler at this address, once it has at least one worker."""
    try:
        client = import_distributed().Client(
            str(address), timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except UserError:
        raise
    except (OSError, ValueError):
        raise UserError(
            "No Dask scheduler answers at the address in cluster. Start one, or leave cluster out."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise UserError(
            f"The cluster had no worker for {_WAIT_FOR_WORKER_SECONDS} s. Start one."
        ) from None
    return client
