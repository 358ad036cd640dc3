"""Jobs on a Dask cluster. Results come back to this process, which alone writes to the store."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ballotbench.backtesting.slow import cluster
from ballotbench.core.errors import UserError
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.batches import pickled_batches, run_batch, send_user_code
from ballotbench.runs.sweep.code import package_hash
from ballotbench.runs.sweep.jobs import Job

_BATCHES_PER_WORKER = 4
_LARGEST_BATCH = 20


def run_on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Outcome]:
    """Run the jobs on the Dask cluster at this address, and yield the outcomes as they arrive."""
    distributed = cluster.import_distributed()
    send_user_code(jobs)
    with cluster.connect(address) as client:
        worker_count = len(client.nthreads())
        batches = pickled_batches(jobs, _BATCHES_PER_WORKER * worker_count, _LARGEST_BATCH)
        # A batch is submitted only when it is taken from this generator. Each worker has one in
        # hand and one waiting, so that a large sweep does not fill the scheduler's memory.
        submissions = (
            client.submit(_run_on_worker, batch, package_hash(), pure=False) for batch in batches
        )
        running = distributed.as_completed(
            list(islice(submissions, 2 * worker_count)), loop=client.loop
        )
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
        raise UserError(cluster.OTHER_VERSION)
    with cluster.ONE_TASK_AT_A_TIME:
        return run_batch(pickled_jobs)
