"""Run jobs here, in local processes or on a Dask cluster, yielding each as it ends."""

import multiprocessing
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from typing import Any

from ballotbench.backtesting.slow.execution import EVERY_CORE
from ballotbench.core.errors import UserError
from ballotbench.core.lifetime import end_with_parent, keeping_ctrl_c_from_new_processes
from ballotbench.core.threads import one_thread
from ballotbench.runs.process import collect_garbage_rarely
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.batches import pickled_batches, run_batch
from ballotbench.runs.sweep.cluster import run_on_cluster
from ballotbench.runs.sweep.jobs import Job, run_job

_TRIAL_SECONDS = 2.0
"""The pace of a sweep is judged once this much work has been timed."""
_SECONDS_WORTH_WORKERS = 12.0
"""Starting processes pays only if they can share at least this much work."""
_SECONDS_TO_SAVE_A_RUN = 0.05
"""Workers cannot make a sweep quicker than the store takes its runs."""
_BATCHES_PER_WORKER = 20
_LARGEST_BATCH = 5


def run_jobs(jobs: Sequence[Job], processes: Any, cluster: str | None) -> Generator[Outcome]:
    """Run the jobs, and yield their outcomes in the order in which they end.

    Args:
        jobs: What to run.
        processes: The config's `jobs`: a number of local processes, or `auto` to start in this
            process and move to every core if the work proves long.
        cluster: The address of a Dask scheduler, which is then used in place of local processes.
    """
    if not jobs:
        return
    if cluster:
        yield from run_on_cluster(jobs, cluster)
    elif processes == 1:
        with one_thread():
            yield from (run_job(job, job.execution_in_worker) for job in jobs)
    elif processes == "auto":
        yield from _run_here_until_slow(jobs)
    else:
        yield from _run_in_processes(jobs, processes)


def _run_here_until_slow(jobs: Sequence[Job]) -> Iterator[Outcome]:
    """Run the jobs in this process, and move the rest to every core once that would save time.

    Starting workers takes longer than many a whole sweep, so the first jobs are timed to decide.
    """
    jobs_done = 0
    seconds_timed = 0.0
    with one_thread():
        for job in jobs:
            started = time.perf_counter()
            # A job whose fits are slow shares those among the cores, which are idle so far.
            outcome = run_job(job, replace(job.execution, quiet=len(jobs) > 1))
            # The first job is not timed: it builds the features, so it says little of the rest.
            if jobs_done > 0:
                seconds_timed += time.perf_counter() - started
            jobs_done += 1
            yield outcome
            if _workers_would_pay(seconds_timed, jobs_done - 1, len(jobs) - jobs_done):
                break
    if jobs_done < len(jobs):
        yield from _run_in_processes(jobs[jobs_done:], EVERY_CORE)


def _workers_would_pay(seconds_timed: float, jobs_timed: int, jobs_left: int) -> bool:
    """Return whether, at the pace so far, enough work is left to repay starting processes."""
    if seconds_timed <= _TRIAL_SECONDS or jobs_left <= 1:
        return False
    # One process saves all the runs, so workers can take over only the rest of each job's time.
    shareable_seconds_per_job = seconds_timed / jobs_timed - _SECONDS_TO_SAVE_A_RUN
    return shareable_seconds_per_job * jobs_left > _SECONDS_WORTH_WORKERS


def _run_in_processes(jobs: Sequence[Job], processes: int) -> Iterator[Outcome]:
    """Run the jobs in this many new processes (-1 is one for each core), yielding as they end."""
    from joblib import effective_n_jobs

    worker_count = min(effective_n_jobs(processes), len(jobs))
    # The pool cannot stop a busy worker. We note the processes that exist before it, so that we can
    # later end its workers and no others.
    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _start_worker)
    batches = pickled_batches(jobs, _BATCHES_PER_WORKER * worker_count, _LARGEST_BATCH)
    # A batch is submitted only when it is taken from this generator. Each worker has one in hand
    # and one waiting, so that results cannot pile up faster than they are saved.
    submissions = (pool.submit(run_batch, batch) for batch in batches)
    try:
        with keeping_ctrl_c_from_new_processes():  # The first submissions start the workers.
            running = set(islice(submissions, 2 * worker_count))
            # The pool may not watch its newest worker until something wakes it, and would then miss
            # that worker's death. Any submission wakes it, so we make one that does nothing.
            pool.submit(int)
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            running.update(islice(submissions, len(finished)))
            for future in finished:
                yield from future.result()
    except BrokenExecutor:
        raise UserError(
            "A worker process died, perhaps for lack of memory. Finished runs are kept: "
            "repeat the command to go on, with jobs=1 to find the config at fault."
        ) from None
    finally:
        # After Ctrl-C nobody wants to wait for the jobs in hand.
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.terminate()
        pool.shutdown(wait=False)


def _start_worker() -> None:
    """Prepare a new worker process, so that it ends when the command does."""
    end_with_parent()
    collect_garbage_rarely()
