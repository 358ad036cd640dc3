"""Finished runs that wait on disk because the store could not take them."""

import base64
import json
from dataclasses import asdict
from pathlib import Path

from ballotbench.runs.record import Record
from ballotbench.runs.store import Store, StoreError

FOLDER = "ballotbench-unsaved"


class Saver:
    """Saves to the store and, from its first failure on, to a folder for the next command."""

    def __init__(self, store: Store, home: Path) -> None:
        self.store, self.folder = store, home / FOLDER
        self.failure: StoreError | None = None
        self.waiting = 0

    def save(self, record: Record) -> None:
        if not self.failure:
            try:
                self.store.save(record)
                return
            except StoreError as error:
                self.failure = error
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

    def recover(self) -> int:
        """Move the waiting runs into the store, and count them."""
        paths = sorted(self.folder.glob("*.json"))
        for path in paths:
            stored = json.loads(path.read_text())
            files = {name: base64.b64decode(data) for name, data in stored["files"].items()}
            self.store.save(Record(stored["tags"], stored["params"], files))
            path.unlink(missing_ok=True)
        if paths and not any(self.folder.iterdir()):
            self.folder.rmdir()
        return len(paths)

    def check(self) -> None:
        """Raise if anything had to wait."""
        if self.failure:
            raise StoreError(
                f"{self.failure} Nothing is lost: {self.waiting} finished run(s) wait in "
                f"{self.folder}, and the next `run` from this folder will store them."
            )
