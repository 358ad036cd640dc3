"""The store of runs, as the commands use it: saving runs, and finding them again."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.offices.races import Races
from ballotbench.runs.store.connection import Connection
from ballotbench.runs.store.errors import StoreError
from ballotbench.runs.store.location import Location
from ballotbench.runs.store.names import find_run
from ballotbench.runs.store.record import FORMAT, RunRecord
from ballotbench.runs.store.search import search_finished_runs
from ballotbench.runs.store.stored_run import StoredRun, without_superseded
from ballotbench.runs.store.tags import join_long_tags
from ballotbench.runs.store.versions import CodeVersion, outdated_ids
from ballotbench.runs.store.writing import write_run

_FEW_CONFIGS = 20
"""Up to this many configs, looking each one up is quicker than listing a large store."""
_SEARCHABLE = re.compile(r"[\w .,=\[\]-]{1,200}", re.ASCII)
"""Text that needs no escaping, either in JSON or in one of MLflow's searches."""


class Store:
    """The runs in an MLflow store.

    Args:
        uri: MLflow's tracking URI. By default it is `MLFLOW_TRACKING_URI`, or else `mlflow.db` in
            the current folder.

    Attributes:
        checkpoint_each_write: Whether each write leaves `mlflow.db` whole without its `-wal` file.
        races_by_fingerprint: The races read from runs' archives so far, which many runs share.
    """

    def __init__(self, uri: str | None = None, working_folder: Path | None = None) -> None:
        self.location = Location.resolve(uri)
        if working_folder is not None:
            self.location = replace(self.location, working_folder=working_folder)
        self.connection = Connection(self.location)
        self.checkpoint_each_write = True
        self.races_by_fingerprint: dict[str | None, Races] = {}

    def __str__(self) -> str:
        return str(self.location)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the store as its place alone, for another process to open again.

        Launchers write pickled jobs to disk, so a server's URI, which may hold a password, is left
        out. The other process reads it from `MLFLOW_TRACKING_URI`.
        """
        uri = self.uri if self.location.sqlite_file else None
        return Store, (uri, self.location.working_folder)

    @property
    def uri(self) -> str:
        return self.location.uri

    @property
    def home(self) -> Path:
        """The folder of `mlflow.db`, or else the one in which the command started."""
        return self.location.home

    def history(self) -> list[StoredRun]:
        """Return every finished run, newest first, with the outdated ones marked."""
        runs = self._search()
        outdated = outdated_ids(runs)
        return [replace(run, outdated=True) if run.id in outdated else run for run in runs]

    def runs(self) -> list[StoredRun]:
        """Return the finished runs, newest first. A config that was run twice is listed once."""
        newest_by_config = {run.fingerprint: run for run in reversed(self.history())}
        return sorted(newest_by_config.values(), key=lambda run: -run.started)

    def find(
        self,
        query: str,
        office: str | None = None,
        horizon: int | None = None,
        among: Sequence[StoredRun] | None = None,
    ) -> StoredRun:
        """Return the run that a user means by a name, part of a name, or the start of an id.

        Args:
            query: What the user typed.
            office: Look only at this office's runs. Without it, the default office goes first.
            horizon: Look only at runs of this horizon.
            among: The store's `history`, if the caller has read it already.
        """
        if among is None and (run := self.find_without_listing(query, office, horizon)):
            return run
        runs = self.history() if among is None else among
        if office:
            runs = [run for run in runs if run.office == office]
            if not runs:
                raise UserError(
                    f"There are no runs for {office} in {self}. "
                    f"Make one with `ballotbench run office={office}`."
                )
        if not runs:
            raise UserError(f"There are no runs in {self}. Make one with `ballotbench run`.")
        return find_run(runs, query, horizon)

    def find_without_listing(
        self, name: str, office: str | None = None, horizon: int | None = None
    ) -> StoredRun | None:
        """Return what `find` would if two narrow searches can tell, and else None.

        Listing a large store takes seconds. It is not needed for a run that is given by its whole
        name, if no other run could have made it outdated.
        """
        if horizon is not None or not _SEARCHABLE.fullmatch(name):
            return None
        # The pattern ignores case, and takes `_` for any character.
        alike = self._search(f"""tags.`ballotbench.summary` LIKE '{{"name": "{name}"%'""")
        named = [run for run in alike if run.name == name and (not office or run.office == office)]
        if not named:
            return None
        run = find_run(named, name, horizon)
        return None if self._may_be_outdated(run) else run

    def _may_be_outdated(self, run: StoredRun) -> bool:
        """Return whether the run has a user's code, or its model was also run with other code."""
        code = run.tags.get("ballotbench.code")
        if code is None:
            return False  # It is a recorded file.
        if CodeVersion.of(run).has_user_code or not _SEARCHABLE.fullmatch(run.model or ""):
            return True
        rivals = f"tags.`ballotbench.model` = '{run.model}' AND tags.`ballotbench.code` != '{code}'"
        with self.connection.reporting_errors("read"):
            found = search_finished_runs(self.connection.client, rivals, page_size=1)
            return next(found, None) is not None

    def reusable_runs(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Return, by fingerprint, the stored runs that can stand in for running these configs.

        A fingerprint is a hash of a run's config, data and code. The run must be readable, its
        model must not have changed since, and no newer run may have taken its name. So when a user
        undoes an edit, the earlier version is stored once more, and becomes the newest run of its
        name.
        """
        # Listing a large store is slow. A few look-ups can show that there is nothing to find.
        if len(fingerprints) <= _FEW_CONFIGS and not any(map(self._has_run_of, fingerprints)):
            return {}
        reusable = {}
        for run in without_superseded(self.history()):
            if run.fingerprint in fingerprints and not run.outdated and not run.problem:
                reusable[run.fingerprint] = run
        return reusable

    def runs_of(self, fingerprint: str) -> list[StoredRun]:
        """Return the finished runs of the config with this fingerprint, newest first."""
        return self._search(f"tags.`ballotbench.fingerprint` = '{fingerprint}'")

    def save(self, record: RunRecord, started: float | None = None) -> str:
        """Store a run, and return its id. It is dated `started` (a Unix time), or else now."""
        started_ms = int((started or time.time()) * 1000)
        self.check_writable()
        with self._writing():
            return write_run(self.connection, record, started_ms)

    def confirm(self, run_id: str, checked_ms: int) -> None:
        """Record the time at which the user's code was seen to give this run's results still."""
        with self._writing():
            self.connection.client.set_tag(
                run_id, "ballotbench.checked", str(checked_ms), synchronous=True
            )

    def check_writable(self) -> None:
        """Raise if another version of MLflow made the store, so that writing would migrate it."""
        self.connection.check_writable()

    def is_reachable(self) -> bool:
        """Return whether the store answers a search, which is worded so as to find nothing."""
        try:
            self._search("run_name = ''")
        except StoreError:
            return False
        return True

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Wrap a write: report its errors plainly, and leave the SQLite file whole afterwards."""
        with self.connection.reporting_errors("write to"):
            try:
                yield
            finally:
                if self.checkpoint_each_write:
                    self.connection.checkpoint()

    def _has_run_of(self, fingerprint: str) -> bool:
        """Return whether the config with this fingerprint has any finished run in the store."""
        return bool(self.runs_of(fingerprint))

    def _search(self, condition: str | None = None) -> list[StoredRun]:
        """Return the finished runs that meet a condition in MLflow's syntax, newest first."""
        if self.location.is_missing_file:
            # Reading must not create a store.
            return []
        with self.connection.reporting_errors("read"):
            runs = [
                StoredRun(
                    tags=join_long_tags(run.data.tags),
                    id=run.info.run_id,
                    started=run.info.start_time,
                    params=run.data.params,
                    artifact_uri=run.info.artifact_uri,
                    experiment_id=run.info.experiment_id,
                    store=self,
                )
                for run in search_finished_runs(self.connection.client, condition)
            ]
        runs.sort(key=lambda run: -run.started)
        self._check_formats(runs)
        return runs

    def _check_formats(self, runs: Sequence[StoredRun]) -> None:
        """Raise if a later ballotbench stored any of the runs in a format that is unknown here."""
        too_new = [run for run in runs if int(run.tags["ballotbench.format"]) > FORMAT]
        if too_new:
            version = too_new[0].tags["ballotbench.version"]
            raise UserError(f"{self} has runs from ballotbench {version}. Upgrade to read them.")
