"""Run jobs here, in local processes or on a Dask cluster, yielding each as it ends."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from threadpoolctl import threadpool_limits

from ballotbench.errors import UserError, check_number
from ballotbench.runs.code import is_local, user_modules
from ballotbench.runs.jobs import Failure, Job, run_job
from ballotbench.runs.record import Record

_WORTH_WORKERS = 6.0
"""Seconds of work left that repay starting processes."""
_WAVE = 100
"""Jobs in flight for each worker. Results wait in memory until the store takes them."""


def check_workers(jobs: Any) -> None:
    if jobs not in ("auto", -1):
        check_number("jobs", jobs, 1, 1024, whole=True)


def run_jobs(todo: Sequence[Job], jobs: Any, cluster: str | None) -> Iterator[Record | Failure]:
    """With `jobs="auto"`, work starts here and moves to every core once it proves long."""
    done, pace = 0, 0.0
    if not cluster and jobs in ("auto", 1):
        with threadpool_limits(1):
            for job in todo:
                started = time.perf_counter()
                outcome = run_job(job)
                # The first job builds the features, so it says little of the rest.
                pace += (time.perf_counter() - started - pace) / done if done else 0
                done += 1
                yield outcome
                left = len(todo) - done
                if jobs == "auto" and done > 2 and left > 1 and pace * left > _WORTH_WORKERS:
                    break
    if done < len(todo):
        yield from _run_in_parallel(todo[done:], -1 if jobs == "auto" else jobs, cluster)


def _run_in_parallel(todo: Sequence[Job], jobs: int, cluster: str | None) -> Iterator[Any]:
    from concurrent.futures import BrokenExecutor

    import joblib

    with ExitStack() as stack:
        if cluster:
            stack.enter_context(_dask_client(cluster, todo))
            stack.enter_context(joblib.parallel_config("dask"))
            jobs = -1
        pool = stack.enter_context(joblib.Parallel(jobs, return_as="generator_unordered"))
        wave = _WAVE * joblib.effective_n_jobs(jobs)
        try:
            for start in range(0, len(todo), wave):
                yield from pool(map(joblib.delayed(run_job), todo[start : start + wave]))
        except BrokenExecutor:
            raise UserError(
                "A worker process died, perhaps for lack of memory. Finished runs are kept: "
                "repeat the command to go on, with jobs=1 to find the config at fault."
            ) from None


def send_user_code(todo: Sequence[Job]) -> None:
    """The user's files may not be on another machine, so their code travels with each job."""
    import cloudpickle

    for module in {module for job in todo for module in user_modules(job.modules)}:
        if is_local(module.__name__):
            cloudpickle.register_pickle_by_value(module)


def _dask_client(address: str, todo: Sequence[Job]) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError("cluster needs Dask. Install ballotbench with its dask extra.") from None
    send_user_code(todo)
    try:
        return Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise UserError(
            "No Dask scheduler answers at the address in cluster. Start one, or leave cluster out."
        ) from None
