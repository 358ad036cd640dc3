"""The folder in which finished runs wait while their store cannot be written."""

import base64
import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from ballotbench.core.files import write_whole
from ballotbench.runs.store.location import Location
from ballotbench.runs.store.record import RunRecord

FOLDER = "ballotbench-unsaved"
_STORE_MARK_LENGTH = 8


class UnsavedRuns:
    """The waiting runs, each in a file `FINGERPRINT.MARK.json`, where the mark names its store."""

    def __init__(self, parent_folder: Path, store_location: Location) -> None:
        self.folder = parent_folder / FOLDER
        identity_hash = hashlib.sha256(store_location.identity.encode()).hexdigest()
        self._store_mark = identity_hash[:_STORE_MARK_LENGTH]

    def add(self, record: RunRecord) -> None:
        """Write a run to the folder as JSON, with the bytes of its files in Base64."""
        files = {name: base64.b64encode(data).decode() for name, data in record.files.items()}
        contents = json.dumps(asdict(record) | {"files": files}).encode()
        write_whole(self.folder / f"{record.fingerprint}.{self._store_mark}.json", contents)

    def paths(self) -> list[Path]:
        """Return the files of all the waiting runs, whichever store they wait for."""
        return sorted(self.folder.glob("*.json"))

    def is_for_this_store(self, path: Path) -> bool:
        """Return whether a waiting run's file has this store's mark, or none, as in format 1."""
        mark = Path(path.stem).suffix.removeprefix(".")
        return mark in (self._store_mark, "")


def read_unsaved_run(path: Path) -> RunRecord:
    """Read back a run that was left waiting in a JSON file."""
    fields = json.loads(path.read_bytes())
    fields["files"] = {name: base64.b64decode(text) for name, text in fields["files"].items()}
    return RunRecord(**fields)
