"""Getting finished runs into the store, or onto the disk while the store is failing."""

import atexit
import base64
import hashlib
import json
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ballotbench.core.files import write_whole
from ballotbench.runs.process import collect_garbage_rarely, end_with_parent, ignoring_ctrl_c
from ballotbench.runs.store.database import sync_only_at_checkpoints
from ballotbench.runs.store.record import RunRecord
from ballotbench.runs.store.store import Store, StoredRun, StoreError

FOLDER = "ballotbench-unsaved"
_QUEUED = 50


class Saver:
    """Saves to the store. What it will not take waits in a folder, marked with that store."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        self.store, self.folder, self.warn = store, home / FOLDER, warn
        self.failure: StoreError | None = None
        self.down = False
        self.waiting = 0
        self._recovered = False
        self._mark = hashlib.sha256(store.address.encode()).hexdigest()[:8]

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Those of these configs that are stored, once any waiting runs have been."""
        if not self.down:
            try:
                self.store.check_writable()
                self._recover()
                return self.store.finished(fingerprints)
            except StoreError as error:
                self._fail(error)
        return {}

    def save(self, record: RunRecord) -> None:
        if not self.down:
            try:
                self.store.save(record)
                return
            except StoreError as error:
                self._fail(error)
        files = {name: base64.b64encode(data).decode() for name, data in record.files.items()}
        waiting = json.dumps(asdict(record) | {"files": files}).encode()
        try:
            write_whole(self.folder / f"{record.fingerprint}.{self._mark}.json", waiting)
        except OSError as error:
            raise StoreError(
                f"{self.failure} Nor can {self.folder} be written ({error.strerror}). "
                "Runs saved so far are kept: repeat the command to go on from them."
            ) from None
        self.waiting += 1

    def confirm(self, run_id: str, checked: int) -> None:
        # Without this mark a run is at worst taken for outdated, so a read-only store may pass.
        with suppress(StoreError):
            self.store.confirm(run_id, checked)

    def close(self) -> None:
        """Raise if anything had to wait."""
        if self.waiting:
            raise StoreError(
                f"{self.failure} Nothing is lost: {self.waiting} finished run(s) wait in "
                f"{self.folder}, and the next `run` from this folder with this store saves them."
            )

    def _fail(self, error: StoreError) -> None:
        if not self.failure:
            self.warn(f"The store {self.store} is failing. Finished runs go to {FOLDER}/ for now.")
        # A store that still answers may have refused only that one run.
        self.failure, self.down = error, not self.store.answers()

    def _recover(self) -> None:
        if self._recovered:
            return
        self._recovered, stored = True, 0
        paths = sorted(self.folder.glob("*.json"))
        # Format 1 did not say which store a run waits for.
        ours = [path for path in paths if Path(path.stem).suffix in ("", f".{self._mark}")]
        for path in ours:
            try:
                self.store.save(_waiting_record(path), started=path.stat().st_mtime)
                path.unlink(missing_ok=True)
                stored += 1
            except FileNotFoundError:
                pass  # Another command was first.
            except (StoreError, ValueError, LookupError, TypeError) as error:
                if not self.store.answers():
                    raise
                self.warn(f"{path} cannot be stored, and stays where it is. {error}")
        if stored:
            self.warn(f"Stored {stored:,} run(s) that were waiting in {FOLDER}/.")
            with suppress(OSError):
                self.folder.rmdir()
        if others := len(paths) - len(ours):
            self.warn(f"{others:,} run(s) in {FOLDER}/ still wait for another store.")


def _waiting_record(path: Path) -> RunRecord:
    stored = json.loads(path.read_text())
    files = {name: base64.b64decode(data) for name, data in stored["files"].items()}
    return RunRecord(**stored | {"files": files})


class BackgroundSaver(Saver):
    """The same in a process of its own: MLflow takes as long over a run as computing it does."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        super().__init__(store, home, warn)
        context = multiprocessing.get_context("spawn")
        self._process = ProcessPoolExecutor(1, context, _start, (Saver(store, home, warn),))
        with ignoring_ctrl_c():
            # A first look-up has it load MLflow while the sweep is prepared.
            self._queue: deque[Future[Any]] = deque([self._process.submit(_call, "finished", [""])])

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        stored: dict[str, StoredRun] = self._ask("finished", fingerprints, queued=0)
        return stored

    def save(self, record: RunRecord) -> None:
        self._ask("save", record, queued=_QUEUED)

    def confirm(self, run_id: str, checked: int) -> None:
        self._ask("confirm", run_id, checked, queued=_QUEUED)

    def close(self) -> None:
        try:
            self._ask("close", queued=0)
        finally:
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
    # One checkpoint at the end, however the command ends, in place of one for each run.
    saver.store.checkpoints = False
    sync_only_at_checkpoints()
    atexit.register(saver.store.checkpoint)
    end_with_parent(saver.store.checkpoint)
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    collect_garbage_rarely()
    _saver.append(saver)


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_saver[0], method)(*arguments)
