"""The tables that every forecast is made from and scored against."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ballotbench.core.errors import check_choice
from ballotbench.core.president import PRESIDENT, presidential_races
from ballotbench.core.races import Races
from ballotbench.core.states import NATION
from ballotbench.core.statewide import OFFICES, statewide_races
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.tables import NATIONAL, TABLES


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
        races: Races | str = "president",
        own_rows: Mapping[str, Mapping[int, int]] | None = None,
    ) -> None:
        for name in tables:
            check_choice("table", name, TABLES)
        self._tables = {
            name: table.conform(tables.get(name, pd.DataFrame())) for name, table in TABLES.items()
        }
        self._races, self.own_rows = races, dict(own_rows or {})
        self.races = races if isinstance(races, Races) else self._races_for(races)
        self.elections = tuple(sorted(set(self["results"]["election"].tolist())))
        """The elections that have results."""
        self.races.cycles(self.elections)
        for name in ("results", "polls", "poll_averages", "poll_pools", "markets", "ratings"):
            self.races.positions(self[name]["unit"].unique())

    def _races_for(self, office: str) -> Races:
        check_choice("office", office, OFFICES)
        if office == "president":
            listed = pd.concat([self["electors"], self["results"]]).dropna(subset="electors")
            listed = listed.drop_duplicates(["election", "unit"], keep="last")
            return presidential_races(listed, self["results"])
        results, years = self["results"], self["elections"].set_index("election")
        winners = results[["election", "unit"]].assign(winner=winners_of(results))
        vice_presidents = years["vice_president"].fillna(years["incumbent_party"])
        # Only its result shows that a race was not between a Democrat and a Republican.
        calendar, key = self["races"], ["election", "unit"]
        one_sided = results[results["dem"] * results["rep"] == 0].set_index(key).index
        calendar["scored"] &= ~calendar.set_index(key).index.isin(one_sided)
        return statewide_races(office, calendar, winners, self["seat_changes"], vice_presidents)

    def __getitem__(self, name: str) -> pd.DataFrame:
        # Under pandas' copy-on-write, an edit to a shallow copy leaves the original alone.
        return self._tables[name].copy(deep=False)

    def __repr__(self) -> str:
        return f"<Dataset for {self.races.office}: results of {self.races.span(self.elections)}>"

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
        races = self._races if isinstance(self._races, str) else self._races.as_json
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
        return outcomes(self["presidential_results"], PRESIDENT)

    @cached_property
    def feature_names(self) -> Mapping[str, tuple[int, ...]]:
        """The columns of the user's feature files, each with the lags declared for it."""
        rows = self["features"][["name", "lags"]].drop_duplicates().fillna("")
        declared = rows.groupby("name")["lags"].agg(" ".join)
        return {name: tuple({*map(int, lags.split())}) for name, lags in declared.items()}


def winners_of(results: pd.DataFrame) -> pd.Series:
    """The party that took each seat: as stated, or else the one with more votes."""
    leaders = np.sign(results["dem"] - results["rep"]).map({1: "D", -1: "R"})
    return results.get("winner", leaders).fillna(leaders)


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
    if races.national:
        votes = pd.concat([votes, nation[~nation.index.isin(votes.index)]]).sort_index()
    else:
        votes = votes.assign(won=winners_of(results).map({"D": 1.0, "R": 0.0}).to_numpy())
    unscored = races.table.query("not scored").set_index(["election", "unit"]).index
    contested = (votes["dem"] > 0) & (votes["rep"] > 0) & ~votes.index.isin(unscored)
    return votes.assign(
        actual=(100 * votes["dem"] / (votes["dem"] + votes["rep"])).where(contested),
        dem_share=100 * votes["dem"] / votes["total"],
        rep_share=100 * votes["rep"] / votes["total"],
    )


def bundled(office: str = "president") -> Dataset:
    """The tables that ship with the package, for one office."""
    check_choice("office", office, OFFICES)
    return _bundled(office)


@cache
def _bundled(office: str) -> Dataset:
    if office == "president":
        return Dataset(_shipped(DATA_DIR, TABLES))
    parts = [
        _shipped(DATA_DIR, [*NATIONAL, "nominees"]),
        _shipped(DATA_DIR / "midterms", NATIONAL),
        _shipped(DATA_DIR / office, TABLES),
        {"presidential_results": pd.read_csv(DATA_DIR / "results.csv")},
    ]
    names = {name for part in parts for name in part}
    return Dataset({n: pd.concat([part.get(n) for part in parts]) for n in names}, office)


def _shipped(folder: Path, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    paths = (folder / f"{name}.csv" for name in names)
    return {path.stem: pd.read_csv(path) for path in paths if path.exists()}
