"""The tables that every forecast is made from and scored against."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.states import NATION
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.tables import NATIONAL, TABLES
from ballotbench.offices import DEFAULT_OFFICE, find_office
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races
from ballotbench.offices.statewide import winners_of


class Dataset:
    """Tables that cannot be edited: `data["results"]` is a copy, and `replace` changes one.

    Args:
        tables: DataFrames by name, such as `results` and `polls`. Any other is empty.
        races: The races that they describe, or the office whose races the tables list.
        own_rows: How many rows came from the user, by table and election.
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        races: Races | Office | str = DEFAULT_OFFICE,
        own_rows: Mapping[str, Mapping[int, int]] | None = None,
    ) -> None:
        for name in tables:
            check_choice("table", name, TABLES)
        self._tables = {
            name: table.conform(tables.get(name, pd.DataFrame())) for name, table in TABLES.items()
        }
        self._races, self.own_rows = races, dict(own_rows or {})
        self.races = races if isinstance(races, Races) else self._races_for(find_office(races))
        self.elections = tuple(sorted(set(self["results"]["election"].tolist())))
        """The elections that have results."""
        self.races.cycles(self.elections)
        for name in ("results", "polls", "poll_averages", "poll_pools", "markets", "ratings"):
            self.races.positions(self[name]["unit"].unique())

    def _races_for(self, office: Office) -> Races:
        if office.make_races is None:
            raise UserError(f"The office '{office}' has no make_races. Give the dataset its Races.")
        return office.make_races(office, self.tables)

    def __getitem__(self, name: str) -> pd.DataFrame:
        # Under pandas' copy-on-write, an edit to a shallow copy leaves the original alone.
        return self._tables[name].copy(deep=False)

    def __repr__(self) -> str:
        return (
            f"<Dataset for {self.races.office.name}: results of {self.races.span(self.elections)}>"
        )

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, Dataset) and self.fingerprint == other.fingerprint
        return same and self.own_rows == other.own_rows  # type: ignore[attr-defined]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self[name] for name in self._tables}

    def replace(self, **tables: pd.DataFrame) -> Self:
        """A dataset with these tables in place of its own."""
        return type(self)(self._tables | tables, self._races, self.own_rows)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the contents, the same however the files were spelled or ordered."""
        races = self._races.as_json if isinstance(self._races, Races) else str(self._races)
        digest = hashlib.sha256(races.encode())
        for name, frame in sorted(self._tables.items()):
            digest.update(name.encode())
            digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]

    @property
    def outcomes(self) -> pd.DataFrame:
        """The result of every election and unit: see `outcomes`."""
        return self._outcomes.copy(deep=False)

    @cached_property
    def _outcomes(self) -> pd.DataFrame:
        return outcomes(self["results"], self.races)

    @property
    def eligible(self) -> pd.Series:
        """The eligible voters, by election and unit."""
        return self._eligible.copy(deep=False)

    @cached_property
    def _eligible(self) -> pd.Series:
        return self["voters"].set_index(["election", "unit"])["eligible"]

    @property
    def presidential_outcomes(self) -> pd.DataFrame:
        """The same for the president, from whom the other offices take partisan lean."""
        return outcomes(self["presidential_results"], PRESIDENTIAL_CALENDAR)

    @cached_property
    def feature_names(self) -> Mapping[str, tuple[int, ...]]:
        """The columns of the user's feature files, each with the lags declared for it."""
        rows = self["features"][["name", "lags"]].drop_duplicates().fillna("")
        declared = rows.groupby("name")["lags"].agg(" ".join)
        return {name: tuple({*map(int, lags.split())}) for name, lags in declared.items()}


def outcomes(results: pd.DataFrame, races: Races) -> pd.DataFrame:
    """Votes as shares in points, indexed by election and unit, with the nation added.

    `actual` is the Democratic share of the two-party vote. It is missing where a nominee was
    not on the ballot, or the race is not scored. `dem_share` and `rep_share` are of all votes.
    Races with no national vote have no nation, and `won` says whether a Democrat took the seat.
    """
    votes = results.set_index(["election", "unit"])[["dem", "rep", "total"]]
    states = results[results["unit"].isin(races.units[races.main])].groupby("election")
    nation = states[["dem", "rep", "total"]].sum(skipna=False)
    # A sum over some of the states is not the national vote.
    nation = nation[states.size() >= races.exists[races.cycles(nation.index), races.main].sum(1)]
    nation = nation.assign(unit=NATION).set_index("unit", append=True)
    if races.office.has_national_vote:
        votes = pd.concat([votes, nation[~nation.index.isin(votes.index)]]).sort_index()
    if races.office.has_runoffs:
        won = winners_of(results.set_index(["election", "unit"])).map({"D": 1.0, "R": 0.0})
        votes = votes.assign(won=won)
    unscored = races.table.query("not scored").set_index(["election", "unit"]).index
    contested = (votes["dem"] > 0) & (votes["rep"] > 0) & ~votes.index.isin(unscored)
    return votes.assign(
        actual=(100 * votes["dem"] / (votes["dem"] + votes["rep"])).where(contested),
        dem_share=100 * votes["dem"] / votes["total"],
        rep_share=100 * votes["rep"] / votes["total"],
    )


def bundled(office: Office | str = DEFAULT_OFFICE) -> Dataset:
    """The tables that ship with the package, for one office."""
    office = find_office(office)
    return _bundled(office, office.data_folder)


@cache
def _bundled(office: Office, data_folder: str | Path | None) -> Dataset:
    parts = []
    folder = None if data_folder is None else DATA_DIR / data_folder
    if folder != DATA_DIR:
        # The top folder is the president's, but these tables of it serve every office.
        parts.append(_shipped(DATA_DIR, [*NATIONAL, "nominees"]))
    if office.has_midterms:
        parts.append(_shipped(DATA_DIR / "midterms", NATIONAL))
    if folder is not None:
        parts.append(_shipped(folder, TABLES))
    if office.lean_from_president:
        parts.append({"presidential_results": pd.read_csv(DATA_DIR / "results.csv")})
    names = {name for part in parts for name in part}
    return Dataset({name: pd.concat([part.get(name) for part in parts]) for name in names}, office)


def _shipped(folder: Path, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    paths = (folder / f"{name}.csv" for name in names)
    return {path.stem: pd.read_csv(path) for path in paths if path.exists()}
