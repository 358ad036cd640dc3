"""Jobs on a Dask cluster. Results come back to this process, which alone writes to the store."""

import pickle
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from ballotbench.core.errors import UserError
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.code import package_hash
from ballotbench.runs.sweep.jobs import Job, run_job, send_user_code

_LARGEST_TASK = 20
_WAIT_SECONDS = 60
# A process shares its fitted stages between jobs, so its threads must take turns.
_TURN = threading.Lock()


def run_on_cluster(pending: Sequence[Job], address: str) -> Iterator[Outcome]:
    import cloudpickle

    dask = _distributed()
    send_user_code(pending)
    with _connect(dask, address) as client:
        workers = len(client.nthreads())
        size = min(max(len(pending) // (4 * workers), 1), _LARGEST_TASK)
        # Pickled here, since Dask would refer to the user's classes by name.
        tasks = (cloudpickle.dumps(pending[at : at + size]) for at in range(0, len(pending), size))
        futures = (client.submit(_run_task, task, package_hash(), pure=False) for task in tasks)
        running = dask.as_completed(list(islice(futures, 2 * workers)))
        for future in running:
            try:
                outcomes = future.result()
            except UserError:
                raise
            except Exception as error:
                raise UserError(
                    f"The cluster failed: {type(error).__name__}: {error}. Check that its workers "
                    "run and have ballotbench. Finished runs are kept: repeat the command to go on."
                ) from None
            running.update(list(islice(futures, 1)))
            yield from outcomes


def _run_task(pickled: bytes, code: str) -> list[Outcome]:
    if code != package_hash():
        raise UserError(
            "A worker has another version of ballotbench, NumPy, SciPy, pandas or scikit-learn. "
            "Install the same on all."
        )
    with _TURN, threadpool_limits(1):
        return [run_job(job) for job in pickle.loads(pickled)]


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise UserError("cluster needs Dask. Install ballotbench with its dask extra.") from None
    return distributed


def _connect(dask: Any, address: str) -> Any:
    try:
        client = dask.Client(str(address), timeout=10)
    except (OSError, ValueError):
        raise UserError(
            "No Dask scheduler answers at the address in cluster. Start one, or leave cluster out."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError:
        client.close()
        raise UserError(f"The cluster had no worker for {_WAIT_SECONDS} s. Start one.") from None
    return client
