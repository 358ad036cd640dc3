"""Sending jobs to another process or machine, a few at a time."""

import pickle
from collections.abc import Iterator, Sequence
from importlib import import_module

from ballotbench.core.threads import one_thread
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.code import is_local, user_files
from ballotbench.runs.sweep.jobs import Job, run_job


def pickled_batches(jobs: Sequence[Job], batch_count: int, max_batch_size: int) -> Iterator[bytes]:
    """Yield the jobs in order, as pickled lists for workers to run.

    There are about `batch_count` lists, or more if each would exceed `max_batch_size`. The jobs of
    a list share one copy of their data. Cloudpickle is used since, unlike pickle, it can send the
    user's classes themselves, and not only their names.
    """
    import cloudpickle

    batch_size = min(max(len(jobs) // batch_count, 1), max_batch_size)
    for start in range(0, len(jobs), batch_size):
        yield cloudpickle.dumps(jobs[start : start + batch_size])


def run_batch(pickled_jobs: bytes) -> list[Outcome]:
    """Run a pickled list of jobs in a worker, on one thread, since other workers use the rest."""
    jobs = pickle.loads(pickled_jobs)
    with one_thread():
        return [run_job(job, job.execution_in_worker) for job in jobs]


def send_user_code(jobs: Sequence[Job]) -> None:
    """Have cloudpickle put the user's code into these jobs' pickles from now on.

    Another machine may not have the files that define the user's models, features or office.
    """
    import cloudpickle

    modules: set[str] = set()
    for job in jobs:
        modules |= job.modules
        make_races = job.office.make_races
        if make_races is not None:
            modules.add(make_races.__module__)
    for name in user_files(frozenset(modules)):
        if is_local(name):
            cloudpickle.register_pickle_by_value(import_module(name))
