"""A run that has been read from the store, and opening its forecasts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ballotbench.backtesting.result import Backtest
from ballotbench.data.dataset import bundled
from ballotbench.offices import find_office, office_names
from ballotbench.offices.races import Races
from ballotbench.runs.store.archive import ARCHIVE, check_intact, unpack
from ballotbench.runs.store.errors import Unreadable, root_cause
from ballotbench.runs.store.summary import Summary

if TYPE_CHECKING:
    from ballotbench.runs.store.store import Store

_SHORT_ID_LENGTH = 8


@dataclass(frozen=True, eq=False)
class StoredRun(Summary):
    """A finished run in the store. Its scores are at hand, and `load` opens its forecasts.

    Attributes:
        id: MLflow's id of the run.
        started: When it was saved, in milliseconds since 1970.
        params: Its config, by dotted key and as text.
        artifact_uri: Where MLflow says that its files are.
        experiment_id: The id of the MLflow experiment that holds it.
        store: The store that it was read from.
        outdated: Whether later runs show that its model has changed.
    """

    id: str
    started: int
    params: Mapping[str, str]
    artifact_uri: str
    experiment_id: str
    store: "Store"
    outdated: bool = False

    @property
    def short_id(self) -> str:
        """The start of the run's id, which messages show and commands accept."""
        return self.id[:_SHORT_ID_LENGTH]

    @property
    def checked(self) -> int:
        """When its results were last computed or confirmed, in milliseconds since 1970.

        It is the time at which that command began, since the code was loaded then.
        """
        return int(self.tags.get("ballotbench.checked", self.started))

    @cached_property
    def module_folders(self) -> dict[str, str]:
        """The folder of each of the user's modules or packages, relative to the store's `home`."""
        return dict(json.loads(self.tags.get("ballotbench.module_folders", "{}")))

    @property
    def working_folder(self) -> Path:
        """The folder in which the run's command was given, or the current one if that is gone."""
        folder = self.store.home / self.tags.get("ballotbench.folder", ".")
        return (folder if folder.is_dir() else self.store.location.working_folder).resolve()

    @property
    def races(self) -> Races:
        """The calendar of races that the run was made on, found without opening it if possible.

        It is usually the one shipped with ballotbench. A run on a user's calendar, or of a user's
        office, has its own in its archive. If that is lost or damaged, the office's usual calendar
        stands in, so that the run's scores can still be listed.
        """
        bundled_races = self._bundled_races()
        calendar_hash = self.tags.get("ballotbench.races")
        if bundled_races and calendar_hash in (None, bundled_races.fingerprint):
            return bundled_races

        already_read = self.store.races_by_fingerprint
        if calendar_hash not in already_read:
            if self.problem:
                return bundled_races or self._races_of_another_run()
            backtest, _ = self.load()
            already_read[calendar_hash] = backtest.forecast.races
        return already_read[calendar_hash]

    def load(self) -> tuple[Backtest, dict[str, Any]]:
        """Return the backtest, ready to score or draw from again, and its resolved config."""
        return unpack(self._read_archive(), self._bundled_races())

    @cached_property
    def problem(self) -> str | None:
        """A message that says why the run's forecasts cannot be read, or None if they can."""
        try:
            self._read_archive()
        except Unreadable as error:
            return str(error)
        return None

    def _read_archive(self) -> bytes:
        """Return the bytes of the run's `run.zip`. Raise `Unreadable` if it is lost or damaged."""
        artifacts = self.store.connection.artifacts
        try:
            packed = artifacts.read(self.id, self.artifact_uri, ARCHIVE)
            check_intact(packed)
        except Exception as error:
            cause = self.store.location.without_secrets(root_cause(error))
            raise Unreadable(
                f"Cannot read the forecasts of '{self.name}' ({self.short_id}): {cause}. "
                "Put its mlruns/ folder beside the store, or repeat the command that made it."
            ) from None
        return packed

    def _bundled_races(self) -> Races | None:
        """Return the bundled races of the run's office, or None if this process has none."""
        if self.office not in office_names() or find_office(self.office).make_races is None:
            return None
        return bundled(self.office).races

    def _races_of_another_run(self) -> Races:
        """Return the races of the newest readable run of the same office.

        It is the last resort for a run whose archive is lost and whose office is not registered.
        """
        for run in self.store.history():
            if run.office == self.office and not run.problem:
                return run.races
        raise Unreadable(self.problem)


def without_superseded(newest_first: Sequence[StoredRun]) -> list[StoredRun]:
    """Keep only the newest run of each name, validation scheme, horizon and office."""
    # Going from the oldest to the newest, a later run overwrites an earlier one in its slot.
    newest_by_slot = {run.slot: run for run in reversed(newest_first)}
    return list(newest_by_slot.values())
