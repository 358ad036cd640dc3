"""The tables that every forecast is made from and scored against."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

import pandas as pd

from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.states import NATION
from ballotbench.data.bundle import DATA_DIR, PARTISAN_EFFECTS
from ballotbench.data.frozen_table import FrozenTable, freeze
from ballotbench.data.tables import NATIONAL, OF_DISTRICTS, TABLES
from ballotbench.offices import DEFAULT_OFFICE, SHIPPED_OFFICES, find_office
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races
from ballotbench.offices.statewide import winners_of

_TABLES_OF_RACES = ("results", "polls", "poll_averages", "poll_pools", "markets", "ratings")
"""The tables in which every unit must be one of the office's own."""
_SOURCES_OF_RACES = ("elections", "electors", "races", "results", "seat_changes")
"""The tables from which the shipped offices make their races."""
_VOTE_COLUMNS = ["dem", "rep", "total"]


class Dataset:
    """Tables that cannot be edited: `data["results"]` is a copy, and `replace` changes one.

    Args:
        tables: DataFrames by name, such as `results` and `polls`. Any other is empty.
        races: The races that they describe, or the office whose races the tables list.
        own_rows: How many rows came from the user, by table and election.
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame | FrozenTable],
        races: Races | Office | str = DEFAULT_OFFICE,
        own_rows: Mapping[str, Mapping[int, int]] | None = None,
    ) -> None:
        for name in tables:
            check_choice("table", name, TABLES)
        self._tables: dict[str, FrozenTable] = {}
        for name in TABLES:
            table = tables.get(name)
            self._tables[name] = table if isinstance(table, FrozenTable) else freeze(name, table)
        self.own_rows = dict(own_rows or {})
        # Kept as it was given, so that `replace` derives an office's races from the new tables.
        self._races_or_office = races
        self.races = races if isinstance(races, Races) else self._races_for(find_office(races))
        self.elections = tuple(sorted(set(self["results"]["election"].tolist())))
        """The elections that have results."""
        self._check_years_and_units()

    def _races_for(self, office: Office) -> Races:
        """Return the office's races, as this dataset's tables describe them."""
        if office.make_races is None:
            raise UserError(f"The office '{office}' has no make_races. Give the dataset its Races.")
        if office.name in SHIPPED_OFFICES and office is find_office(office.name):
            return _shipped_races(office, *(self._tables[name] for name in _SOURCES_OF_RACES))
        return office.make_races(office, self.tables)

    def _check_years_and_units(self) -> None:
        """Refuse results for a year with no election, and rows for a unit that has no race.

        Each lookup raises a `UserError` that names the first value that it cannot find.
        """
        self.races.cycles(self.elections)
        for name in _TABLES_OF_RACES:
            self.races.positions(self[name]["unit"].unique())

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name].rows()

    def frozen(self, name: str) -> FrozenTable:
        """Return a table in the form that datasets share, which can be the key of a cache."""
        return self._tables[name]

    def __repr__(self) -> str:
        return f"<Dataset for {self.races.office}: results of {self.races.span(self.elections)}>"

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        """Two datasets are equal if they hold the same data, with the same counts of user rows."""
        if not isinstance(other, Dataset):
            return False
        return self.fingerprint == other.fingerprint and self.own_rows == other.own_rows

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """A copy of every table, by name."""
        return {name: self[name] for name in self._tables}

    def replace(self, **tables: pd.DataFrame) -> Self:
        """Return a new dataset in which these tables take the place of those of the same names."""
        return type(self)(self._tables | tables, self._races_or_office, self.own_rows)

    def only(self, names: Iterable[str]) -> Self:
        """Return a dataset of the same races, in which all but the named tables are empty."""
        return type(self)({name: self._tables[name] for name in names}, self.races)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the races and the tables, the same however the files were spelled or ordered.

        Caches and stored runs use it to tell whether the data have changed.
        """
        # A shipped office makes its races from the tables, always in the same way.
        description = str(self._races_or_office)
        if description not in SHIPPED_OFFICES:
            description = self.races.as_json
        digest = hashlib.sha256(description.encode())
        for name, table in sorted(self._tables.items()):
            if name in OF_DISTRICTS and not table.row_hashes:
                continue  # Runs were stored with hashes from before these tables existed.
            digest.update(name.encode())
            digest.update(table.row_hashes)
        # What partisan polls say depends on the bundled amounts by which they are adjusted.
        if self["polls"]["partisan"].notna().any():
            digest.update(PARTISAN_EFFECTS.read_bytes())
        return digest.hexdigest()[:16]

    @property
    def outcomes(self) -> pd.DataFrame:
        """The votes and shares of every election and unit. The function `outcomes` says more."""
        return _shared_outcomes(self._tables["results"], self.races).copy(deep=False)

    @property
    def eligible(self) -> pd.Series:
        """The number of eligible voters, indexed by election and unit."""
        return self._cached_eligible.copy(deep=False)

    @cached_property
    def _cached_eligible(self) -> pd.Series:
        return self["voters"].set_index(["election", "unit"])["eligible"]

    @property
    def presidential_outcomes(self) -> pd.DataFrame:
        """The presidential votes and shares, for an office that takes its lean from them."""
        results = self._tables["presidential_results"]
        return _shared_outcomes(results, PRESIDENTIAL_CALENDAR).copy(deep=False)

    @cached_property
    def feature_names(self) -> Mapping[str, tuple[int, ...]]:
        """The columns of the user's feature files, each with the lags that were declared for it.

        The table holds the lags as text, such as "1 2", and the rows of one column may differ.
        """
        rows = self["features"][["name", "lags"]].drop_duplicates().fillna("")
        lag_texts = rows.groupby("name")["lags"].agg(" ".join)
        return {name: tuple({int(lag) for lag in text.split()}) for name, text in lag_texts.items()}


@lru_cache(16)
def _shipped_races(office: Office, *sources: FrozenTable) -> Races:
    """Return a shipped office's races, which depend on the `_SOURCES_OF_RACES` alone."""
    assert office.make_races is not None
    tables = {name: table.rows() for name, table in zip(_SOURCES_OF_RACES, sources, strict=True)}
    return office.make_races(office, tables)


@lru_cache(32)
def _shared_outcomes(results: FrozenTable, races: Races) -> pd.DataFrame:
    return outcomes(results.rows(), races)


def outcomes(results: pd.DataFrame, races: Races) -> pd.DataFrame:
    """Return a table of results with shares added, in points, indexed by election and unit.

    `actual` is the Democratic share of the two-party vote. It is missing where a nominee was not
    on the ballot, or the race is not scored. `dem_share` and `rep_share` are shares of all votes.
    An office with a national vote gets a row for the nation, unless the results have one. An
    office with runoffs gets the column `won`, which is 1 if a Democrat took the seat.
    """
    by_race = results.set_index(["election", "unit"])
    votes = by_race[_VOTE_COLUMNS]
    if races.office.has_national_vote:
        national_votes = _national_votes(results, races)
        not_in_results = ~national_votes.index.isin(votes.index)
        votes = pd.concat([votes, national_votes[not_in_results]]).sort_index()
    if races.office.has_runoffs:
        votes = votes.assign(won=winners_of(by_race).map({"D": 1.0, "R": 0.0}))
    unscored = races.table.query("not scored").set_index(["election", "unit"]).index
    contested = (votes["dem"] > 0) & (votes["rep"] > 0) & ~votes.index.isin(unscored)
    return votes.assign(
        actual=(100 * votes["dem"] / (votes["dem"] + votes["rep"])).where(contested),
        dem_share=100 * votes["dem"] / votes["total"],
        rep_share=100 * votes["rep"] / votes["total"],
    )


def _national_votes(results: pd.DataFrame, races: Races) -> pd.DataFrame:
    """Return the states' votes summed by election, indexed by election and the unit `US`.

    An election that lacks a state is left out, since a partial sum is not the national vote.
    """
    state_results = results[results["unit"].isin(races.units[races.whole_states])].groupby(
        "election"
    )
    totals = state_results[_VOTE_COLUMNS].sum(skipna=False)
    states_that_voted = races.exists[races.cycles(totals.index), races.whole_states].sum(axis=1)
    complete_totals = totals[state_results.size() >= states_that_voted]
    return complete_totals.assign(unit=NATION).set_index("unit", append=True)


def bundled(office: Office | str = DEFAULT_OFFICE) -> Dataset:
    """Return the dataset that ships with the package for one office. It is read only once."""
    office = find_office(office)
    # Two offices can be equal but for their folders, so the folder is part of the cache key.
    return _read_bundled(office, office.data_folder)


@cache
def _read_bundled(office: Office, data_folder: str | Path | None) -> Dataset:
    """Read an office's own folder of tables, and add the bundled tables that offices share."""
    office_folder = None if data_folder is None else DATA_DIR / data_folder
    sources = []
    if office_folder != DATA_DIR:
        # The top folder is the president's, but these tables of it serve every office.
        sources.append(_read_tables(DATA_DIR, [*NATIONAL, "nominees"]))
    if office.has_midterms:
        sources.append(_read_tables(DATA_DIR / "midterms", NATIONAL))
    if office_folder is not None:
        sources.append(_read_tables(office_folder, TABLES))
    if office.lean_from_president:
        sources.append({"presidential_results": pd.read_csv(DATA_DIR / "results.csv")})

    tables = {}
    for name in TABLES:
        frames = [source[name] for source in sources if name in source]
        if frames:
            tables[name] = pd.concat(frames)
    return Dataset(tables, office)


def _read_tables(folder: Path, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    """Return, by name, those of the named tables for which the folder has a CSV file."""
    paths = [folder / f"{name}.csv" for name in names]
    return {path.stem: pd.read_csv(path) for path in paths if path.exists()}
