"""Jobs on a Dask cluster. Results come back to this process, which alone writes to the store."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.batches import pickled_batches, run_batch, send_user_code
from ballotbench.runs.sweep.code import package_hash
from ballotbench.runs.sweep.jobs import Job

_BATCHES_PER_WORKER = 4
_LARGEST_BATCH = 20
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 60
# A process shares its fitted stages between jobs, so its threads must take turns.
_ONE_BATCH_AT_A_TIME = threading.Lock()


def run_on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Outcome]:
    """Run the jobs on the Dask cluster at this address, and yield the outcomes as they arrive."""
    distributed = _import_distributed()
    send_user_code(jobs)
    with _connect(distributed, address) as client:
        worker_count = len(client.nthreads())
        batches = pickled_batches(jobs, _BATCHES_PER_WORKER * worker_count, _LARGEST_BATCH)
        # A batch is submitted only when it is taken from this generator. Each worker has one in
        # hand and one waiting, so that a large sweep does not fill the scheduler's memory.
        submissions = (
            client.submit(_run_on_worker, batch, package_hash(), pure=False) for batch in batches
        )
        running = distributed.as_completed(list(islice(submissions, 2 * worker_count)))
        for future in running:
            outcomes = _outcomes_of(future)
            # One batch has ended, so the next is submitted, if any is left.
            running.update(list(islice(submissions, 1)))
            yield from outcomes


def _outcomes_of(future: Any) -> list[Outcome]:
    """Return the outcomes of a finished batch, or raise one message if the cluster failed it."""
    try:
        return list(future.result())
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"The cluster failed: {type(error).__name__}: {error}. Check that its workers "
            "run and have ballotbench. Finished runs are kept: repeat the command to go on."
        ) from None


def _run_on_worker(pickled_jobs: bytes, senders_package_hash: str) -> list[Outcome]:
    """Run a batch of jobs on a Dask worker, if its code is the same as that of the sender."""
    if senders_package_hash != package_hash():
        raise UserError(
            "A worker has another version of ballotbench, NumPy, SciPy, pandas or scikit-learn. "
            "Install the same on all."
        )
    with _ONE_BATCH_AT_A_TIME:
        return run_batch(pickled_jobs)


def _import_distributed() -> Any:
    """Return Dask's `distributed` package, which is optional."""
    try:
        import distributed
    except ImportError:
        raise UserError("cluster needs Dask. Install ballotbench with its dask extra.") from None
    return distributed


def _connect(distributed: Any, address: str) -> Any:
    """Return a client of the Dask scheduler at this address, once it has at least one worker."""
    try:
        client = distributed.Client(str(address), timeout=_CONNECT_SECONDS)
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
