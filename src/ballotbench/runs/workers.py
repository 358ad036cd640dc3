"""Run jobs here, in local processes or on a Dask cluster, yielding each as it ends."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from ballotbench.errors import UserError, check_number
from ballotbench.runs.cluster import run_on_cluster
from ballotbench.runs.jobs import Job, run_job
from ballotbench.runs.record import Failure, Record

_TRIAL = 2.0
"""Seconds of work from which the pace of a sweep is judged."""
_WORTH_WORKERS = 12.0
"""Seconds of work left that repay starting processes."""
_SAVING = 0.05
"""Seconds a run below which the store sets the pace, and more workers would only crowd it."""
_WAVE = 100
"""Jobs in flight for each worker. Results wait in memory until the store takes them."""


def check_workers(jobs: Any) -> None:
    if jobs not in ("auto", -1):
        check_number("jobs", jobs, 1, 1024, whole=True)


def run_jobs(pending: Sequence[Job], jobs: Any, cluster: str | None) -> Iterator[Record | Failure]:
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


def _run_in_processes(pending: Sequence[Job], jobs: int) -> Iterator[Record | Failure]:
    import joblib

    wave = _WAVE * joblib.effective_n_jobs(jobs)
    try:
        with joblib.Parallel(jobs, return_as="generator_unordered") as pool:
            for start in range(0, len(pending), wave):
                yield from pool(map(joblib.delayed(run_job), pending[start : start + wave]))
    except BrokenExecutor:
        raise UserError(
            "A worker process died, perhaps for lack of memory. Finished runs are kept: "
            "repeat the command to go on, with jobs=1 to find the config at fault."
        ) from None
