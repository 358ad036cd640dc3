"""Other processes that make fits: local ones, or those of a Dask cluster."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from typing import Any

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from ballotbench.backtesting.slow import cluster
from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.slow.file_use import FileUse
from ballotbench.backtesting.slow.fingerprint import package_source_hash
from ballotbench.backtesting.slow.single_fit import FinishedFit, Work, describe, fit_in_worker
from ballotbench.core.errors import UserError
from ballotbench.core.lifetime import end_with_parent, keeping_ctrl_c_from_new_processes
from ballotbench.core.text import counted
from ballotbench.features.user_code import is_users_module

NumberedFits = Iterator[tuple[int, FinishedFit]]
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SECONDS_TO_QUEUE_A_TASK = 0.05


class LocalWorkers:
    """Processes on this machine. Loky's do not import the user's script, so it needs no guard."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._pool: Any = None
        self._senders: ThreadPoolExecutor | None = None
        self.count = 0

    def __str__(self) -> str:
        return f"on {counted(self._most, 'core')}"

    def start(self, fit_count: int) -> None:
        """Start as many processes as this many fits can use, unless enough are running."""
        count = min(self._most, fit_count)
        if count <= self.count:
            return
        self.stop()
        threads = {name: os.environ.get(name, "1") for name in _THREAD_VARIABLES}
        self._pool = ProcessPoolExecutor(
            count, initializer=_prepare_worker, initargs=(os.getpid(),), env=threads
        )
        self.count = count
        with keeping_ctrl_c_from_new_processes():
            self._pool.submit(int)  # Any task makes the pool start its processes.

    def submit(self, pickled_work: bytes, numbers: Sequence[int]) -> NumberedFits:
        """Begin these fits at once, and return an iterator that yields them as they end."""
        self.start(len(numbers))
        # Loky prints a traceback if it is stopped with a backlog. So the backlog waits in a pool of
        # threads, which give each worker one fit in hand and one to come.
        self._senders = self._senders or ThreadPoolExecutor(2 * self.count)
        pool = self._pool

        def send_and_wait(number: int) -> Any:
            return pool.submit(fit_in_worker, pickled_work, number).result()

        futures = {self._senders.submit(send_and_wait, n): n for n in numbers}
        return ((futures[future], _result_of(future)) for future in as_completed(futures))

    def stop(self) -> None:
        if self._senders is not None:
            self._senders.shutdown(wait=False, cancel_futures=True)
            time.sleep(_SECONDS_TO_QUEUE_A_TASK)
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
        self._pool, self._senders, self.count = None, None, 0


class ClusterWorkers:
    """The workers of a Dask cluster."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self.count = 0

    def __str__(self) -> str:
        return "on the cluster"

    def submit(self, pickled_work: bytes, numbers: Sequence[int]) -> NumberedFits:
        """Begin these fits at once, and return an iterator that yields them as they end."""
        if self._client is None:
            self._client = cluster.connect(self._address)
            self.count = len(self._client.nthreads())
        client, versions = self._client, _versions()
        # As a task's result, the work is sent once, and survives the loss of a worker.
        shared_work = client.submit(bytes, pickled_work, pure=False)
        futures = {
            client.submit(_fit_on_cluster, shared_work, n, versions, pure=False): n for n in numbers
        }
        finished = cluster.import_distributed().as_completed(futures, loop=client.loop)
        return ((futures[future], _result_of(future)) for future in finished)

    def stop(self) -> None:
        if self._client is not None:
            self._client.close()
        self._client = None


def workers_for(execution: Execution) -> LocalWorkers | ClusterWorkers | None:
    """Return the workers that the user asked for, not yet started, or None for this process."""
    if execution.cluster:
        return ClusterWorkers(execution.cluster)
    processes = execution.processes
    return LocalWorkers(processes) if processes > 1 else None


def pickled(work: Work) -> bytes:
    """Pickle the work with the user's code in it, as that code now stands in memory.

    A worker may lack the user's files, or find them edited since they were imported.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in registered and _is_users_source(name, module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users_source(name: str, module: Any) -> bool:
    attributes = getattr(module, "__dict__", {})
    is_source = str(attributes.get("__file__")).endswith(".py")
    return is_source and attributes.get("__name__") == name and is_users_module(name)


def _result_of(future: Any) -> FinishedFit:
    try:
        fit: FinishedFit = future.result()
    except UserError:
        raise
    except Exception as error:  # The worker died, or does not have ballotbench.
        return FinishedFit(None, FileUse(), error=describe(error))
    return fit


def _versions() -> list[str]:
    return [package_source_hash(), *map(version, ("numpy", "scipy", "pandas", "scikit-learn"))]


def _fit_on_cluster(pickled_work: bytes, number: int, senders_versions: list[str]) -> FinishedFit:
    if senders_versions != _versions():
        raise UserError(cluster.OTHER_VERSION)
    with cluster.ONE_TASK_AT_A_TIME:
        return fit_in_worker(pickled_work, number)


def _prepare_worker(parent_id: int) -> None:
    """Have a new worker end when its parent does, and leave Ctrl-C to that parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent(parent_id=parent_id)
