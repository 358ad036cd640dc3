"""Where runs' files are written and found, wherever their store has been moved."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

from ballotbench.core.files import write_files

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "ballotbench"
_PROXIED = "mlflow-artifacts:"


@dataclass
class Artifacts:
    client: "MlflowClient"
    home: Path
    """The folder that holds `mlruns/`: that of `mlflow.db`, or else the command's."""
    served: bool
    """Whether the store is a server, which can keep files itself."""

    @cached_property
    def experiment(self) -> str:
        """Ours, or a numbered successor if that was deleted or keeps its files out of reach."""
        from mlflow.exceptions import MlflowException

        # A server keeps the files itself, unless it proves to name a path on its own machine.
        here = not self.served
        number = 0
        while True:
            number += 1
            name = EXPERIMENT if number == 1 else f"{EXPERIMENT} {number}"
            found = self.client.get_experiment_by_name(name)
            if found is None:
                location = self._own_folder.as_uri() if here else None
                try:
                    found = self.client.get_experiment(
                        self.client.create_experiment(name, location)
                    )
                except MlflowException:
                    # Another process may have made it just now.
                    if (found := self.client.get_experiment_by_name(name)) is None:
                        raise
            folder = _local(found.artifact_location)
            if folder is None:
                usable = self.served or not found.artifact_location.startswith(_PROXIED)
            elif folder.match(f"mlruns/{EXPERIMENT}"):
                usable = here and folder == self._own_folder
            else:
                usable = folder.parent.is_dir()
                here = here or not usable
            if usable and found.lifecycle_stage == "active":
                return str(found.experiment_id)

    def write(self, run_id: str, location: str, files: Mapping[str, bytes]) -> None:
        if folder := _local(location):
            write_files(folder, files)
            return
        with tempfile.TemporaryDirectory() as draft:
            write_files(Path(draft), files)
            self.client.log_artifacts(run_id, draft)

    def read(self, run_id: str, location: str, name: str) -> bytes:
        recorded = _local(location)
        # A location ends in the experiment's folder, the run's id and "artifacts".
        ending = Path(*location.split("/")[-3:], name)
        moved = self.home / ("mlruns" if recorded else "mlartifacts") / ending
        if moved.exists():
            return moved.read_bytes()
        if recorded:
            return (recorded / name).read_bytes()
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run_id, name, folder)).read_bytes()

    @property
    def _own_folder(self) -> Path:
        return self.home / "mlruns" / EXPERIMENT


def _local(location: str) -> Path | None:
    if location.startswith("file:"):
        return Path(url2pathname(urlparse(location).path))
    return Path(location) if Path(location).is_absolute() else None
