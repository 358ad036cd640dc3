"""Getting finished runs into the store, or onto the disk while the store is failing."""

import base64
import json
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ballotbench.process import collect_garbage_rarely
from ballotbench.runs.record import Record
from ballotbench.runs.store import Store, StoredRun, StoreError

FOLDER = "ballotbench-unsaved"
_QUEUED = 50


class Saver:
    """Saves to the store and, from its first failure on, to a folder for the next command."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        self.store, self.folder, self.warn = store, home / FOLDER, warn
        self.failure: StoreError | None = None
        self.waiting = 0

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Those of these configs that are stored, once any waiting runs have been."""
        if not self.failure:
            with self._attempt():
                self._recover()
                return self.store.finished(fingerprints)
        return {}

    def save(self, record: Record) -> None:
        if not self.failure:
            with self._attempt():
                self.store.save(record)
                return
        files = {name: base64.b64encode(data).decode() for name, data in record.files.items()}
        draft = self.folder / f"{record.fingerprint}.part"
        try:
            self.folder.mkdir(exist_ok=True)
            draft.write_text(json.dumps(asdict(record) | {"files": files}))
            draft.replace(draft.with_suffix(".json"))
        except OSError as error:
            raise StoreError(
                f"{self.failure} Nor can {self.folder} be written ({error.strerror}). "
                "Runs saved so far are kept: repeat the command to go on from them."
            ) from None
        self.waiting += 1

    def close(self) -> None:
        """Raise if anything had to wait."""
        if self.failure:
            raise StoreError(
                f"{self.failure} Nothing is lost: {self.waiting} finished run(s) wait in "
                f"{self.folder}, and the next `run` from this folder will store them."
            )

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.failure = error
            self.warn(f"The store {self.store} is failing. Finished runs go to {FOLDER}/ for now.")

    def _recover(self) -> None:
        paths = sorted(self.folder.glob("*.json"))
        for path in paths:
            stored = json.loads(path.read_text())
            files = {name: base64.b64decode(data) for name, data in stored["files"].items()}
            self.store.save(Record(**stored | {"files": files}))
            path.unlink(missing_ok=True)
        if paths:
            self.warn(f"Stored {len(paths):,} run(s) that were waiting in {FOLDER}/.")
            if not any(self.folder.iterdir()):
                self.folder.rmdir()


class BackgroundSaver(Saver):
    """The same in a process of its own: MLflow takes as long over a run as computing it does."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        super().__init__(store, home, warn)
        context = multiprocessing.get_context("spawn")
        self._process = ProcessPoolExecutor(1, context, _start, (Saver(store, home, warn),))
        # The process inherits this deafness to Ctrl-C, and so saves what is queued.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        # A first look-up has it load MLflow while the sweep is prepared.
        self._queue: deque[Future[Any]] = deque([self._process.submit(_call, "finished", [""])])
        signal.signal(signal.SIGINT, handler)

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        stored: dict[str, StoredRun] = self._ask("finished", fingerprints, queued=0)
        return stored

    def save(self, record: Record) -> None:
        self._ask("save", record, queued=_QUEUED)

    def close(self) -> None:
        self._ask("close", queued=0)
        self._process.shutdown()

    def _ask(self, method: str, *arguments: Any, queued: int) -> Any:
        """Queue a call, and wait until no more than `queued` are left."""
        answer = None
        try:
            self._queue.append(self._process.submit(_call, method, *arguments))
            while len(self._queue) > queued:
                answer = self._queue.popleft().result()
        except BrokenExecutor:
            raise StoreError(
                "The process that writes to the store died. Repeat the command to go on."
            ) from None
        return answer


_saver: list[Saver] = []


def _start(saver: Saver) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    collect_garbage_rarely()
    _saver.append(saver)


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_saver[0], method)(*arguments)
