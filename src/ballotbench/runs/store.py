"""The MLflow store: the only module that imports MLflow."""

import math
import os
import re
import sqlite3
import tempfile
import time
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ballotbench.errors import UserError, unknown
from ballotbench.runs.archive import unpack
from ballotbench.runs.record import ARCHIVE, FORMAT, Record, Summary
from ballotbench.scoring.summary import METRICS
from ballotbench.validation.result import Backtest

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "ballotbench"
_SQLITE = "sqlite:///"
_PAGE = 1_000
_FEW = 20
"""Up to this many runs are looked up one by one; more, by listing the store."""


class StoreError(UserError):
    """The store cannot be read or written."""


@dataclass(frozen=True, eq=False)
class StoredRun(Summary):
    """A finished run."""

    id: str
    started: int
    """In milliseconds since 1970."""
    params: Mapping[str, str]
    store: "Store"

    @property
    def short_id(self) -> str:
        return self.id[:8]

    def load(self) -> tuple[Backtest, dict[str, Any]]:
        """The forecasts, ready to score or draw from again, and the resolved config."""
        with self.store.explained(f"read the forecasts of '{self.name}' from"):
            return unpack(self.store.read_archive(self.id))


class Store:
    """`mlflow.db` in the current folder, unless `MLFLOW_TRACKING_URI` names another store."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
        self.database: Path | None = None
        if self.uri.startswith(_SQLITE):
            path, mark, options = self.uri.removeprefix(_SQLITE).partition("?")
            self.database = Path(unquote(path)).absolute()
            self.uri = _sqlite_uri(self.database) + mark + options

    def __str__(self) -> str:
        return str(self.database or self.redacted(self.uri))

    def __reduce__(self) -> tuple[Any, ...]:
        # A launcher pickles jobs to disk, so an address with a password must stay behind.
        return Store, (self.uri if self.database else None,)

    def redacted(self, text: str) -> str:
        """The text without the password or the query of this store's address."""
        parts = re.match(r"[^:]+://(?:([^?]*)@)?[^?]*(?:\?(.*))?", self.uri)
        for secret in filter(None, parts.groups() if parts and not self.database else ()):
            text = text.replace(secret, "***")
        return re.sub(r"(?<=://)[^/\s]*@", "***@", text)

    @contextmanager
    def explained(self, action: str) -> Iterator[None]:
        """Turn whatever MLflow, its database or the network raises into one message."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            cause = self.redacted(_root_cause(error))
            fix = (
                "Check that the file is an MLflow database, on a writable disk with free space."
                if self.database
                else "Check MLFLOW_TRACKING_URI, and that the server is running."
            )
            raise StoreError(f"Cannot {action} the store {self}: {cause}. {fix}") from None

    def runs(self) -> list[StoredRun]:
        """Every finished run of ours, newest first, and each config once."""
        distinct = {run.fingerprint: run for run in reversed(self._search(""))}
        return sorted(distinct.values(), key=lambda run: -run.started)

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Those of these configs whose run is stored, and is still the newest of its name."""
        if len(fingerprints) > _FEW:
            runs = self._search("")
        else:
            hits = [run for mark in fingerprints for run in self._tagged("fingerprint", mark)]
            slots = {hit.tags["ballotbench.slot"] for hit in hits}
            runs = [run for slot in slots for run in self._tagged("slot", slot)]
        newest = {run.tags["ballotbench.slot"]: run for run in reversed(runs)}
        return {
            run.fingerprint: run
            for run in newest.values()
            if run.fingerprint in fingerprints
            and (not self.database or (self._folder(run.id) / ARCHIVE).exists())
        }

    def _tagged(self, tag: str, value: str) -> list[StoredRun]:
        return self._search(f" AND tags.`ballotbench.{tag}` = '{value}'")

    def find(self, wanted: str) -> StoredRun:
        """The newest run of this name, or the only one with these words or this start of an id."""
        if not set(wanted) & set("'\"`\\") and (
            named := self._search(f" AND run_name = '{wanted}'")
        ):
            return named[0]
        runs = self._search("")
        if not runs:
            raise UserError(f"There are no runs in {self}. Make one with `ballotbench run`.")
        by_id = [run for run in runs if len(wanted) >= 4 and run.id.startswith(wanted)]
        words = set(wanted.split())
        holding = [run for run in runs if words and words <= set(run.name.split())]
        exact = [run for run in holding if words == set(run.name.split())]
        # Newest first, so that the first of each name is the one kept.
        matches = by_id or exact[:1] or [*{run.name: run for run in reversed(holding)}.values()]
        if len(matches) > 1:
            listed = "; ".join(f"{run.name} ({run.short_id})" for run in matches[:10])
            raise UserError(
                f"'{wanted}' fits {len(matches):,} runs: {listed}. Give more, or an id."
            )
        if not matches:
            raise unknown("run", wanted, dict.fromkeys(run.name for run in runs))
        return matches[0]

    def save(self, record: Record) -> str:
        """Store a run, and give its id. It counts as finished only once all of it is there."""
        from mlflow.entities import Metric, Param

        now, yearly = int(time.time() * 1000), record.yearly
        points = [(name, value, 0) for name, value in record.metrics.items()] + [
            (f"by_election/{name}", value, int(year))
            for name in (METRICS if record.charted else ())
            for year, value in zip(yearly["election"], yearly[name], strict=True)
        ]
        metrics = [
            Metric(key, value, now, step) for key, value, step in points if not math.isnan(value)
        ]
        params = [Param(key, value) for key, value in record.params.items()]
        with self.explained("write to"):
            run = self._client.create_run(
                self._experiment, now, dict(record.tags), record.name[:250]
            )
            run_id: str = run.info.run_id
            self._write_files(run_id, record.files)
            self._client.log_batch(run_id, metrics, params, synchronous=True)
            self._client.set_terminated(run_id)
        return run_id

    def read_archive(self, run_id: str) -> bytes:
        if self.database and (path := self._folder(run_id) / ARCHIVE).exists():
            return path.read_bytes()
        with tempfile.TemporaryDirectory() as folder:
            return Path(self._client.download_artifacts(run_id, ARCHIVE, folder)).read_bytes()

    def _write_files(self, run_id: str, files: Mapping[str, bytes]) -> None:
        if self.database:
            write_files(self._folder(run_id), files)
            return
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            self._client.log_artifacts(run_id, folder)

    @property
    def _artifacts(self) -> Path:
        """Found beside the database and not by the path that it records, so the two can move."""
        assert self.database
        return self.database.parent / "mlruns" / EXPERIMENT

    def _folder(self, run_id: str) -> Path:
        return self._artifacts / run_id / "artifacts"

    def _search(self, condition: str) -> list[StoredRun]:
        if self.database and not self.database.exists():
            return []
        test = f"attributes.status = 'FINISHED' AND tags.`ballotbench.format` != ''{condition}"
        runs, token = [], None
        with self.explained("read"):
            ours = self._client.search_experiments(filter_string=f"name LIKE '{EXPERIMENT}%'")
            ids = [experiment.experiment_id for experiment in ours]
            while ids:
                page = self._client.search_runs(ids, test, max_results=_PAGE, page_token=token)
                for run in page:
                    info, data = run.info, run.data
                    runs.append(
                        StoredRun(data.tags, info.run_id, info.start_time, data.params, self)
                    )
                if not (token := page.token):
                    break
        if newer := [run for run in runs if int(run.tags["ballotbench.format"]) > FORMAT]:
            wrote = newer[0].tags["ballotbench.version"]
            raise UserError(f"{self} has runs from ballotbench {wrote}. Upgrade to read them.")
        return runs

    @cached_property
    def _client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if self.database and not self.database.exists():
            create_database(self.database)
        return MlflowClient(self.uri)

    @cached_property
    def _experiment(self) -> str:
        """Ours, or a numbered successor if that was deleted or its folder has moved."""
        from mlflow.exceptions import MlflowException

        location = self._artifacts.as_uri() if self.database else None
        number = 0
        while True:
            number += 1
            name = EXPERIMENT if number == 1 else f"{EXPERIMENT} {number}"
            found = self._client.get_experiment_by_name(name)
            if found is None:
                try:
                    return self._client.create_experiment(name, location)
                except MlflowException:
                    # Another process may have made it just now.
                    if (found := self._client.get_experiment_by_name(name)) is None:
                        raise
            if found.lifecycle_stage == "active" and location in (None, found.artifact_location):
                return str(found.experiment_id)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)


def create_database(path: Path) -> None:
    """Build the database under a private name, so that nobody ever sees half of one."""
    from mlflow import MlflowClient

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".mlflow-", dir=path.parent, ignore_cleanup_errors=True
    ) as folder:
        draft, ready = Path(folder, "draft.db"), Path(folder, "ready.db")
        MlflowClient(_sqlite_uri(draft)).search_experiments()
        # MLflow keeps the draft open, so a copy is published.
        with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(ready)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode=WAL")
        try:
            os.link(ready, path)
        except OSError:
            # Another process was first, or this disk has no hard links.
            if not path.exists():
                ready.rename(path)


def _sqlite_uri(path: Path) -> str:
    return _SQLITE + path.as_posix().replace("%", "%25").replace("?", "%3F")


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    if isinstance(error, zipfile.BadZipFile):
        return f"{ARCHIVE} is damaged"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.splitlines()[0][:300].rstrip(".")
