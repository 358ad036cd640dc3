"""Finished runs that wait on disk because the store could not take them."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from ballotbench.runs.record import Record
from ballotbench.runs.store import Store, StoreError

FOLDER = "ballotbench-unsaved"


class Saver:
    """Saves to the store and, from its first failure on, to a folder for the next command."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        self.store, self.folder, self.warn = store, home / FOLDER, warn
        self.failure: StoreError | None = None
        self.waiting = 0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.failure = error
            self.warn(f"The store {self.store} is failing. Finished runs go to {FOLDER}/ for now.")

    def save(self, record: Record) -> None:
        if not self.failure:
            with self.attempt():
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

    def recover(self) -> None:
        """Move the waiting runs into the store."""
        paths = sorted(self.folder.glob("*.json"))
        for path in paths:
            stored = json.loads(path.read_text())
            files = {name: base64.b64decode(data) for name, data in stored["files"].items()}
            self.store.save(Record(stored["tags"], stored["params"], files))
            path.unlink(missing_ok=True)
        if paths and not any(self.folder.iterdir()):
            self.folder.rmdir()
            self.warn(f"Stored {len(paths):,} run(s) that were waiting in {FOLDER}/.")

    def check(self) -> None:
        """Raise if anything had to wait."""
        if self.failure:
            raise StoreError(
                f"{self.failure} Nothing is lost: {self.waiting} finished run(s) wait in "
                f"{self.folder}, and the next `run` from this folder will store them."
            )
