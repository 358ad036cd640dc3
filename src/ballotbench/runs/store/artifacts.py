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
    from mlflow.entities import Experiment

EXPERIMENT = "ballotbench"
_KEPT_BY_SERVER = "mlflow-artifacts:"
"""The start of the URI of files that can be reached only through an MLflow server."""


@dataclass
class Artifacts:
    """Reads and writes the files of runs, which MLflow calls artifacts.

    Attributes:
        client: MLflow's client for the store.
        home: The folder that holds `mlruns/`: that of `mlflow.db`, or else the command's.
        store_is_server: Whether the store is an MLflow server, which can keep files itself.
    """

    client: "MlflowClient"
    home: Path
    store_is_server: bool

    @cached_property
    def experiment_id(self) -> str:
        """The id of the MLflow experiment that new runs go to. It is created if need be.

        An MLflow experiment is a group of runs, and decides for good where their files go. If the
        one called `ballotbench` was deleted, or would put the files where we cannot write, as after
        the project was moved, then `ballotbench 2` is tried, and so on.
        """
        keep_files_here = not self.store_is_server
        number = 1
        while True:
            name = EXPERIMENT if number == 1 else f"{EXPERIMENT} {number}"
            experiment = self._get_or_create_experiment(name, keep_files_here)
            folder = _local_folder(experiment.artifact_location)
            if folder is None:  # The files go to a server, or to cloud storage.
                needs_server = experiment.artifact_location.startswith(_KEPT_BY_SERVER)
                can_write_there = self.store_is_server or not needs_server
            elif folder.match(f"mlruns/{EXPERIMENT}"):
                # We made this experiment, but perhaps from another project's folder.
                can_write_there = keep_files_here and folder == self._our_folder
            else:  # Someone else chose this folder, which may be on another machine.
                can_write_there = folder.parent.is_dir()
                if not can_write_there:
                    # A server that names a path on its own machine does not keep files for us.
                    keep_files_here = True
            if can_write_there and experiment.lifecycle_stage == "active":
                return str(experiment.experiment_id)
            number += 1

    def write(self, run_id: str, artifact_uri: str, files: Mapping[str, bytes]) -> None:
        """Write a run's files, by name: straight to a local folder, or else through MLflow."""
        folder = _local_folder(artifact_uri)
        if folder:
            write_files(folder, files)
            return
        with tempfile.TemporaryDirectory() as upload_folder:
            write_files(Path(upload_folder), files)
            self.client.log_artifacts(run_id, upload_folder)

    def read(self, run_id: str, artifact_uri: str, file_name: str) -> bytes:
        """Return the contents of one of a run's files.

        MLflow records an absolute path, which is wrong once the store has been moved. So the file
        is looked for beside the store first, and only then where MLflow says that it is.
        """
        recorded_folder = _local_folder(artifact_uri)
        # A server keeps its files in mlartifacts/. Every URI ends in EXPERIMENT/RUN_ID/artifacts.
        top_folder = "mlruns" if recorded_folder else "mlartifacts"
        beside_store = Path(self.home, top_folder, *artifact_uri.split("/")[-3:], file_name)
        if beside_store.exists():
            return beside_store.read_bytes()
        if recorded_folder:
            return (recorded_folder / file_name).read_bytes()
        with tempfile.TemporaryDirectory() as download_folder:
            downloaded = self.client.download_artifacts(run_id, file_name, download_folder)
            return Path(downloaded).read_bytes()

    @property
    def _our_folder(self) -> Path:
        """The local folder for the files of the experiments that ballotbench creates."""
        return self.home / "mlruns" / EXPERIMENT

    def _get_or_create_experiment(self, name: str, keep_files_here: bool) -> "Experiment":
        """Return the MLflow experiment of this name, creating it if there is none.

        A new one keeps its files in our `mlruns/` if `keep_files_here`, or else on the server.
        """
        from mlflow.exceptions import MlflowException

        experiment = self.client.get_experiment_by_name(name)
        if experiment is not None:
            return experiment
        artifact_uri = self._our_folder.as_uri() if keep_files_here else None
        try:
            return self.client.get_experiment(self.client.create_experiment(name, artifact_uri))
        except MlflowException:
            # Another process may have made it just now.
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                raise
            return experiment


def _local_folder(artifact_uri: str) -> Path | None:
    """Return the folder that a URI names, or None if it is remote, as `s3://bucket` is."""
    if artifact_uri.startswith("file:"):
        return Path(url2pathname(urlparse(artifact_uri).path))
    if Path(artifact_uri).is_absolute():
        return Path(artifact_uri)
    return None
