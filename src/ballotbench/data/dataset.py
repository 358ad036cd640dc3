"""The tables that every forecast is made from and scored against."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Self

import pandas as pd

from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.tables import TABLES
from ballotbench.data.units import DISTRICTS, NATION, STATES, UNITS, state_of
from ballotbench.errors import UserError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Validated tables by name, as `TABLES` lays them out. To change one, use `replace`."""

    _tables: Mapping[str, pd.DataFrame] = field(repr=False)
    own_rows: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    """How many rows came from the user, by table and election."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        # Under pandas' copy-on-write, an edit to a shallow copy leaves the original alone.
        return self._tables[name].copy(deep=False)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self[name] for name in self._tables}

    def replace(self, **tables: pd.DataFrame) -> Self:
        """A dataset with these tables in place of its own."""
        changed = {name: TABLES[name].conform(frame) for name, frame in tables.items()}
        return type(self)({**self.tables, **changed}, self.own_rows)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the contents, the same however the files were spelled or ordered."""
        digest = hashlib.sha256()
        for name, frame in sorted(self.tables.items()):
            digest.update(name.encode())
            digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]

    @property
    def outcomes(self) -> pd.DataFrame:
        """The result of every election and unit: see `outcomes`."""
        return self._outcomes.copy(deep=False)

    @cached_property
    def _outcomes(self) -> pd.DataFrame:
        return outcomes(self["results"])

    @cached_property
    def elections(self) -> tuple[int, ...]:
        """The elections that have results."""
        return tuple(sorted(set(self["results"]["election"].tolist())))

    @cached_property
    def feature_names(self) -> Mapping[str, tuple[int, ...]]:
        """The columns of the user's feature files, each with the lags declared for it."""
        rows = self["features"][["name", "lags"]].drop_duplicates().fillna("")
        declared = rows.groupby("name")["lags"].agg(" ".join)
        return {name: tuple({*map(int, lags.split())}) for name, lags in declared.items()}

    def rows(self, name: str, election: int) -> pd.DataFrame:
        """One election's rows of a table."""
        if (name, election) not in self._slices:
            table = self[name]
            self._slices[name, election] = table[table["election"].to_numpy() == election]
        return self._slices[name, election].copy(deep=False)

    @cached_property
    def _slices(self) -> dict[tuple[str, int], pd.DataFrame]:
        return {}

    def electors(self, election: int) -> pd.Series:
        """The electors that each unit awards: 2 for a split state and 1 for each district."""
        return self.apportionments([election]).iloc[0].dropna().astype(int).rename("electors")

    def apportionments(self, elections: Sequence[int]) -> pd.DataFrame:
        """Electors by election and unit. An unlisted election keeps the latest earlier ones."""
        if not min(elections) >= self._listed_electors.index.min():
            year = min(elections)
            raise UserError(f"No table gives the electors of {year}. Add them to electors.csv.")
        return self._listed_electors.reindex(elections, method="ffill")

    @cached_property
    def _listed_electors(self) -> pd.DataFrame:
        listed = pd.concat([self["electors"], self["results"]]).dropna(subset="electors")
        listed = listed.drop_duplicates(["election", "unit"], keep="last")
        wide = listed.pivot(index="election", columns="unit", values="electors")
        wide = wide.reindex(columns=list(UNITS[:-1])).where(lambda electors: electors > 0)
        for district in DISTRICTS:
            wide.loc[wide[district].notna(), state_of(district)] = 2
        return wide


def outcomes(results: pd.DataFrame) -> pd.DataFrame:
    """Votes as shares in points, indexed by election and unit, with the nation added.

    `actual` is the Democratic share of the two-party vote. It is missing where a nominee was
    not on the ballot. `dem_share` and `rep_share` are shares of all votes.
    """
    votes = results.set_index(["election", "unit"])[["dem", "rep", "total"]]
    states = results[results["unit"].isin(STATES)].groupby("election")
    nation = states[["dem", "rep", "total"]].sum(skipna=False)
    # A sum over some of the states is not the national vote.
    nation = nation[states.size() >= [_states_voting(year) for year in nation.index]]
    nation = nation.assign(unit=NATION).set_index("unit", append=True)
    votes = pd.concat([votes, nation[~nation.index.isin(votes.index)]]).sort_index()
    contested = (votes["dem"] > 0) & (votes["rep"] > 0)
    return votes.assign(
        actual=(100 * votes["dem"] / (votes["dem"] + votes["rep"])).where(contested),
        dem_share=100 * votes["dem"] / votes["total"],
        rep_share=100 * votes["rep"] / votes["total"],
    )


def _states_voting(election: int) -> int:
    """Alaska and Hawaii first voted in 1960, and DC in 1964."""
    return 48 if election < 1960 else 50 if election == 1960 else 51


@cache
def bundled() -> Dataset:
    """The tables that ship with the package."""
    tables = {}
    for name, table in TABLES.items():
        path = DATA_DIR / f"{name}.csv"
        tables[name] = table.conform(pd.read_csv(path) if path.exists() else pd.DataFrame())
    return Dataset(tables)
