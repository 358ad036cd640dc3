"""Run jobs here, in local processes or on a Dask cluster, yielding each as it ends."""

import multiprocessing
import pickle
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from ballotbench.core.errors import UserError, check_number
from ballotbench.runs.process import collect_garbage_rarely, end_with_parent, ignoring_ctrl_c
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.cluster import run_on_cluster
from ballotbench.runs.sweep.jobs import Job, run_job

_TRIAL = 2.0
"""Seconds of work from which the pace of a sweep is judged."""
_WORTH_WORKERS = 12.0
"""Seconds of work left that repay starting processes."""
_SAVING = 0.05
"""Seconds a run below which the store sets the pace, and more workers would only crowd it."""
_LARGEST_TASK = 5


def check_workers(jobs: Any) -> None:
    if jobs not in ("auto", -1):
        check_number("jobs", jobs, 1, 1024, whole=True)


def run_jobs(pending: Sequence[Job], jobs: Any, cluster: str | None) -> Generator[Outcome]:
    """With `jobs="auto"`, work starts here and moves to every core once it proves long."""
    if cluster and pending:
        yield from run_on_cluster(pending, cluster)
        return
    done, spent = 0, 0.0
    with threadpool_limits(1):
        for job in pending if jobs in ("auto", 1) else ():
            started = time.perf_counter()
            outcome = run_job(job)
            # The first job builds the features, so it says little of the rest.
            spent += time.perf_counter() - started if done else 0
            done += 1
            yield outcome
            if jobs == "auto" and spent > _TRIAL:
                left = len(pending) - done
                if left > 1 and (spent / (done - 1) - _SAVING) * left > _WORTH_WORKERS:
                    break
    if done < len(pending):
        yield from _run_in_processes(pending[done:], -1 if jobs == "auto" else jobs)


def _run_in_processes(pending: Sequence[Job], jobs: int) -> Iterator[Outcome]:
    import cloudpickle
    from joblib import effective_n_jobs

    workers = min(effective_n_jobs(jobs), len(pending))
    size = min(max(len(pending) // (20 * workers), 1), _LARGEST_TASK)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start)
    futures = (
        pool.submit(_run_task, cloudpickle.dumps(pending[start : start + size]))
        for start in range(0, len(pending), size)
    )
    try:
        with ignoring_ctrl_c():
            running = set(islice(futures, 2 * workers))
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= set(islice(futures, len(done)))
            for future in done:
                yield from future.result()
    except BrokenExecutor:
        raise UserError(
            "A worker process died, perhaps for lack of memory. Finished runs are kept: "
            "repeat the command to go on, with jobs=1 to find the config at fault."
        ) from None
    finally:
        # After Ctrl-C nobody wants to wait for the jobs in hand.
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown(wait=False)


def _start() -> None:
    end_with_parent()
    collect_garbage_rarely()


def _run_task(pickled: bytes) -> list[Outcome]:
    jobs = pickle.loads(pickled)
    with threadpool_limits(1):
        return [run_job(job) for job in jobs]
