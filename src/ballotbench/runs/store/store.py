"""The MLflow store: saving runs, and finding them again."""

import io
import json
import logging
import math
import os
import re
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ballotbench.backtesting.result import Backtest
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.offices.races import Races
from ballotbench.runs.store import database
from ballotbench.runs.store.archive import unpack
from ballotbench.runs.store.artifacts import Artifacts
from ballotbench.runs.store.database import SQLITE, sqlite_uri
from ballotbench.runs.store.names import find_run
from ballotbench.runs.store.record import ARCHIVE, FORMAT, RunRecord, Summary
from ballotbench.runs.store.versions import outdated_ids
from ballotbench.scoring.summary import HEADLINE

if TYPE_CHECKING:
    from mlflow import MlflowClient

_PAGE = 1_000
_FEW = 20
"""Up to this many configs are looked up one by one, before the whole store is listed."""
_LONGEST_TAG = 8_000
_EXPERIMENTS_A_SEARCH = 100


class StoreError(UserError):
    """The store cannot be read or written."""


class OtherSchema(UserError):
    """The store was made by another version of MLflow."""


class Unreadable(UserError):
    """One run's forecasts are lost or damaged."""


@dataclass(frozen=True, eq=False)
class StoredRun(Summary):
    """A finished run."""

    id: str
    started: int
    """In milliseconds since 1970."""
    params: Mapping[str, str]
    location: str
    """Where MLflow says that its files are."""
    store: "Store"
    outdated: bool = False
    """Whether later runs show that its model has changed."""

    @property
    def checked(self) -> int:
        """When the last command began that computed its results, or confirmed them."""
        return int(self.tags.get("ballotbench.checked", self.started))

    @cached_property
    def module_folders(self) -> dict[str, str]:
        """Where each of the user's modules or packages was, from the store's `home`."""
        return dict(json.loads(self.tags.get("ballotbench.module_folders", "{}")))

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def races(self) -> Races:
        """The bundle's, unless it was run on others, such as with a user's results."""
        races = bundled(self.office).races
        if (own := self.tags.get("ballotbench.races")) in (None, races.fingerprint):
            return races
        if own not in self.store.own_races and not self.problem:
            self.store.own_races[own] = self.load()[0].forecast.races
        return self.store.own_races.get(own, races)

    def load(self) -> tuple[Backtest, dict[str, Any]]:
        """The forecasts, ready to score or draw from again, and the resolved config."""
        return unpack(self.archive(), bundled(self.office).races)

    def archive(self) -> bytes:
        artifacts = self.store.artifacts
        try:
            packed = artifacts.read(self.id, self.location, ARCHIVE)
            # Testing takes as long as unpacking, so the same bytes are tested once.
            if (checksum := zlib.crc32(packed)) not in self._sound:
                if zipfile.ZipFile(io.BytesIO(packed)).testzip():
                    raise zipfile.BadZipFile
                self._sound.add(checksum)
        except Exception as error:
            raise Unreadable(
                f"Cannot read the forecasts of '{self.name}' ({self.short_id}): "
                f"{self.store.redacted(_root_cause(error))}. Put its mlruns/ folder beside the "
                "store, or repeat the command that made it."
            ) from None
        return packed

    @cached_property
    def _sound(self) -> set[int]:
        return set()

    @cached_property
    def problem(self) -> str | None:
        """Why its forecasts cannot be read, if they cannot."""
        try:
            self.archive()
        except Unreadable as error:
            return str(error)
        return None


class Store:
    """`mlflow.db` in the current folder, unless `MLFLOW_TRACKING_URI` names another store."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
        self.database: Path | None = None
        if self.uri.startswith(SQLITE):
            path, mark, options = self.uri.removeprefix(SQLITE).partition("?")
            self.database = Path(unquote(path)).absolute()
            self.uri = sqlite_uri(self.database) + mark + options
        self.folder = Path.cwd()
        self.own_races: dict[str | None, Races] = {}
        self.checkpoints = True
        """Whether each save leaves `mlflow.db` whole without its side file."""

    def __str__(self) -> str:
        return str(self.database or self.redacted(self.uri))

    def __reduce__(self) -> tuple[Any, ...]:
        # A launcher pickles jobs to disk, so an address with a password must stay behind.
        return Store, (self.uri if self.database else None,), {"folder": self.folder}

    @property
    def address(self) -> str:
        """What tells this store from others, with no secret, and unchanged if its folder moves."""
        if self.database:
            inside = self.database.is_relative_to(self.folder)
            return str(self.database.relative_to(self.folder) if inside else self.database)
        return re.sub(r"(?<=://)[^?]*@|/*(\?.*)?$", "", self.uri)

    @property
    def home(self) -> Path:
        """The folder of `mlflow.db`, or else the command's."""
        return self.database.parent if self.database else self.folder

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

    def history(self) -> list[StoredRun]:
        """Every finished run of ours, newest first, with the outdated ones marked."""
        runs = self._search("")
        outdated = outdated_ids(runs)
        return [replace(run, outdated=True) if run.id in outdated else run for run in runs]

    def runs(self) -> list[StoredRun]:
        """The `history`, with each config once."""
        distinct = {run.fingerprint: run for run in reversed(self.history())}
        return sorted(distinct.values(), key=lambda run: -run.started)

    def finished(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Those of these configs whose run is stored, the newest of its name and not outdated.

        So after code is changed back, its run is stored again, and shows which version counts.
        """
        if len(fingerprints) <= _FEW and not any(map(self._has_fingerprint, fingerprints)):
            return {}
        newest = {run.tags["ballotbench.slot"]: run for run in reversed(self.history())}
        return {
            run.fingerprint: run
            for run in newest.values()
            if run.fingerprint in fingerprints and not run.outdated and not run.problem
        }

    def _has_fingerprint(self, fingerprint: str) -> bool:
        return bool(self._search(f" AND tags.`ballotbench.fingerprint` = '{fingerprint}'"))

    def find(
        self,
        wanted: str,
        office: str | None = None,
        horizon: int | None = None,
        among: Sequence[StoredRun] | None = None,
    ) -> StoredRun:
        """The run that a name or an id means: see `find_run`. `among` is the `history`, if at hand.

        With no `office`, the president's goes first, and then the Senate's.
        """
        history = self.history() if among is None else among
        runs = [run for run in history if office in (None, run.office)]
        if not runs:
            whose, key = (f" for {office}", f" office={office}") if office else ("", "")
            raise UserError(
                f"There are no runs{whose} in {self}. Make one with `ballotbench run{key}`."
            )
        return find_run(runs, wanted, horizon)

    def confirm(self, run_id: str, checked: int) -> None:
        """Record that the user's code still gave this run's results at that time."""
        with self.explained("write to"):
            self._client.set_tag(run_id, "ballotbench.checked", str(checked), synchronous=True)
            if self.checkpoints:
                self.checkpoint()

    def save(self, record: RunRecord, started: float | None = None) -> str:
        """Store a run, and give its id. It counts as finished only once all of it is there."""
        from mlflow.entities import Metric, Param

        now, yearly = int((started or time.time()) * 1000), record.yearly
        points = [(name, value, 0) for name, value in record.metrics.items()] + [
            (f"by_election/{name}", value, int(year))
            for name in (HEADLINE if record.charted else ())
            for year, value in zip(yearly["election"], yearly[name], strict=True)
        ]
        # Under names of their own, national and partial scores cannot sort in among the rest.
        prefix = "nation/" * (record.units == "nation") + "partial/" * bool(record.partial)
        metrics = [
            Metric(prefix + key, value, now, step)
            for key, value, step in points
            if not math.isnan(value)
        ]
        params = [Param(key, value) for key, value in record.params.items()]
        self.check_writable()
        with self.explained("write to"):
            client, artifacts = self._client, self.artifacts
            try:
                run = client.create_run(
                    artifacts.experiment, now, _split(record.tags), record.name[:250]
                ).info
                artifacts.write(run.run_id, run.artifact_uri, record.files)
                client.log_batch(run.run_id, metrics, params, synchronous=True)
                client.set_terminated(run.run_id)
            finally:
                if self.checkpoints:
                    self.checkpoint()
        return str(run.run_id)

    def checkpoint(self) -> None:
        if self.database and self.database.exists():
            database.checkpoint(self.database)

    def answers(self) -> bool:
        try:
            self._search(" AND run_name = ''")
        except StoreError:
            return False
        return True

    def check_writable(self) -> None:
        if self._schema[0] in ("older", "newer"):
            raise self._other_schema()

    @cached_property
    def artifacts(self) -> Artifacts:
        return Artifacts(self._client, self.home, served=not database.is_database(self.uri))

    def _search(self, condition: str) -> list[StoredRun]:
        if self._schema[0] == "none" and self.database and not self.database.exists():
            return []
        test = f"attributes.status = 'FINISHED' AND tags.`ballotbench.format` != ''{condition}"
        runs = []
        with self.explained("read"):
            # Our runs are known by their tags, since their experiment may have been renamed.
            ids = [one.experiment_id for one in _all_pages(self._client.search_experiments)]
            for start in range(0, len(ids), _EXPERIMENTS_A_SEARCH):
                some = ids[start : start + _EXPERIMENTS_A_SEARCH]
                for run in _all_pages(self._client.search_runs, some, test):
                    info, data = run.info, run.data
                    facts = info.run_id, info.start_time, data.params, info.artifact_uri
                    runs.append(StoredRun(_joined(data.tags), *facts, self))
        runs.sort(key=lambda run: -run.started)
        if newer := [run for run in runs if int(run.tags["ballotbench.format"]) > FORMAT]:
            wrote = newer[0].tags["ballotbench.version"]
            raise UserError(f"{self} has runs from ballotbench {wrote}. Upgrade to read them.")
        return runs

    @cached_property
    def _schema(self) -> tuple[database.Schema, str | None]:
        if not database.is_database(self.uri):
            return "current", None
        if self.database and not self.database.exists():
            return "none", None
        # A killed command, or an earlier release, may have left runs in the side file.
        self.checkpoint()
        with self.explained("read"):
            return database.schema_of(self.uri)

    @cached_property
    def _client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        schema, path = self._schema[0], self.database
        if schema == "older" and path and database.has_our_runs(path):
            logging.getLogger("ballotbench").warning(f"Reading a copy: {self._other_schema()}")
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            return MlflowClient(database.upgraded_copy(path, Path(self._scratch.name)))
        self.check_writable()
        if path and not path.exists():
            database.create_database(path)
        return MlflowClient(self.uri)

    def _other_schema(self) -> OtherSchema:
        from mlflow import __version__

        schema, revision = self._schema
        fix = (
            f"To migrate it, back it up and run `mlflow db upgrade '{self.redacted(self.uri)}'`, "
            "after which the older MLflow cannot open it"
            if schema == "older"
            else "To use it, upgrade MLflow (pip install -U mlflow)"
        )
        return OtherSchema(
            f"{self} has the schema of {'an' if schema == 'older' else 'a'} {schema} MLflow "
            f"(revision {revision}) than the installed {__version__}, and was left unchanged. "
            f"{fix}. Or keep new runs apart: set MLFLOW_TRACKING_URI=sqlite:///ballotbench.db."
        )


def _all_pages(search: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(*arguments, max_results=_PAGE, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _split(tags: Mapping[str, str]) -> dict[str, str]:
    """A value too long for a tag goes on under `key/1`, `key/2` and so on."""
    return {
        f"{key}/{part}" if part else key: value[start : start + _LONGEST_TAG]
        for key, value in tags.items()
        for part, start in enumerate(range(0, len(value) or 1, _LONGEST_TAG))
    }


def _joined(tags: dict[str, str]) -> dict[str, str]:
    for key in [key for key in tags if f"{key}/1" in tags]:
        part = 0
        while f"{key}/{(part := part + 1)}" in tags:
            tags[key] += tags.pop(f"{key}/{part}")
    return tags


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    if isinstance(error, zipfile.BadZipFile | zlib.error):
        return f"{ARCHIVE} is damaged"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.splitlines()[0][:300].rstrip(".")
