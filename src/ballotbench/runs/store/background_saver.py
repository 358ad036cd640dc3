"""Saving a large sweep's runs from a second process, while the first computes the next ones."""

import atexit
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ballotbench.core.lifetime import end_with_parent, keeping_ctrl_c_from_new_processes
from ballotbench.runs.process import collect_garbage_rarely
from ballotbench.runs.store.errors import StoreError
from ballotbench.runs.store.record import RunRecord
from ballotbench.runs.store.saver import Saver
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun

_LONGEST_QUEUE = 50
"""The sweep waits once this many runs are queued, so that they cannot fill the memory."""

_saver_of_this_process: Saver
"""It is set only in the saving process, as that starts."""


class BackgroundSaver(Saver):
    """A `Saver` that passes every call to a plain one in a process of its own.

    MLflow takes about as long to store a run as ballotbench takes to compute it.
    """

    def __init__(self, store: Store, working_folder: Path, note: Callable[[str], None]) -> None:
        super().__init__(store, working_folder, note)
        self._executor = ProcessPoolExecutor(
            max_workers=1,
            mp_context=multiprocessing.get_context("spawn"),
            initializer=_start_saving_process,
            initargs=(Saver(store, working_folder, note),),
        )
        self._queued_calls: deque[Future[Any]] = deque()
        with keeping_ctrl_c_from_new_processes():
            # Looking up a run that cannot exist starts the process, and has it load MLflow while
            # the sweep is being prepared.
            self._call(Saver.reusable_runs, [""], max_pending=_LONGEST_QUEUE)

    def reusable_runs(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Ask the saving process which of these configs are stored, and wait for its answer."""
        return dict(self._call(Saver.reusable_runs, fingerprints, max_pending=0))

    def save(self, record: RunRecord) -> None:
        """Queue a run to be saved by the saving process."""
        self._call(Saver.save, record, max_pending=_LONGEST_QUEUE)

    def confirm(self, run_id: str, checked_ms: int) -> None:
        """Queue a note, for the saving process to store, that a run's results still hold."""
        self._call(Saver.confirm, run_id, checked_ms, max_pending=_LONGEST_QUEUE)

    def close(self) -> None:
        """Wait until every queued run is saved, and end the saving process."""
        try:
            self._call(Saver.close, max_pending=0)
        finally:
            self._executor.shutdown()

    def _call(self, method: Callable[..., Any], *arguments: Any, max_pending: int) -> Any:
        """Queue a call of a `Saver` method in the saving process, which makes the calls in order.

        Then wait until at most `max_pending` calls are outstanding. With 0, that waits for this
        call too, and returns its value.
        """
        latest_value = None
        try:
            self._queued_calls.append(self._executor.submit(_call_saver, method, *arguments))
            while len(self._queued_calls) > max_pending:
                latest_value = self._queued_calls.popleft().result()
        except BrokenExecutor:
            raise StoreError(
                "The process that writes to the store died. Repeat the command to go on."
            ) from None
        return latest_value


def _start_saving_process(saver: Saver) -> None:
    """Prepare the saving process, so that all runs end up in `mlflow.db` however it ends.

    SQLite first writes to a side file, `mlflow.db-wal`. A checkpoint moves those writes into the
    database, which can then be copied alone.
    """
    global _saver_of_this_process
    _saver_of_this_process = saver

    # One checkpoint at the end takes the place of one for each run.
    saver.store.checkpoint_each_write = False
    checkpoint = saver.store.connection.checkpoint
    atexit.register(checkpoint)
    end_with_parent(before_exit=checkpoint)
    # These signals end the parent, and this process follows it after the checkpoint.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if hasattr(signal, "SIGHUP"):  # Windows has none.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    collect_garbage_rarely()


def _call_saver(method: Callable[..., Any], *arguments: Any) -> Any:
    """In the saving process, call a method of `Saver` on that process's saver."""
    return method(_saver_of_this_process, *arguments)
