"""Every election's features at one horizon, each built once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.data.elections import TERM, election_day
from ballotbench.data.tables import TABLES
from ballotbench.data.units import NATION, STATES, UNITS
from ballotbench.errors import UserError, check_choice, check_number, unknown
from ballotbench.features import history, likeness, national, polling
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import UNIT_INDEX, Campaign, Feature, Past
from ballotbench.features.hidden_lags import lags_held
from ballotbench.user_code import Memory, has_user_code

MAX_HORIZON = 365
BUILT_IN = {
    item.name: item
    for module in (history, polling, national, likeness)
    for item in (*vars(module).values(), *national.ECONOMY)
    if isinstance(item, Feature)
}


@dataclass(frozen=True, eq=False)
class Block:
    """One feature's values. Arrays run over elections, then units."""

    name: str
    needs: str
    columns: list[str]
    values: Array
    reads: Array
    """Whether a row reads each election's results: elections by units by elections."""
    gap: Array
    lacking: Array
    """The rows with no value, where that rules the election out."""
    own: bool
    """Whether the feature is the user's."""
    own_results: list[str]
    """The columns that hold the result of their own election."""


class Panel:
    """A grid of elections by `UNITS`, on which features are built as they are asked for.

    `upcoming` adds an election, or moves its forecast date: it maps the year to that date.
    """

    def __init__(
        self,
        data: Dataset,
        horizon: int = 1,
        averaging: Averaging | None = None,
        upcoming: Mapping[int, pd.Timestamp] | None = None,
    ) -> None:
        check_number("horizon", horizon, 1, MAX_HORIZON, whole=True)
        self.data, self.horizon, self.averaging = data, horizon, averaging or Averaging()
        self.days = {
            year: pd.Timestamp(election_day(year)) - pd.Timedelta(days=horizon)
            for year in data.elections
        } | dict(upcoming or {})
        self.years = np.array(sorted(self.days))
        self.index = pd.MultiIndex.from_product([self.years, UNITS], names=["election", "unit"])
        self._known, self._results = cache(self._cut), cache(self._stated_results)
        self._blocks: dict[Feature, Block] = {}

    def grid(self, values: pd.Series, lag: int = 0) -> Array:
        """Values indexed by election and unit, as they were `lag` elections before each."""
        index = self.index.set_levels(self.index.levels[0] - TERM * lag, level=0)
        return np.asarray(values.reindex(index), float).reshape(len(self.years), -1)

    @cached_property
    def actual(self) -> Array:
        return self.grid(self.data.outcomes["actual"])

    @cached_property
    def electors(self) -> Array:
        return np.asarray(self.data.apportionments(self.years.tolist()).reindex(columns=UNIT_INDEX))

    @cached_property
    def voting(self) -> Array:
        """The units that each election has: those that award electors, and the nation."""
        voting: Array = ~np.isnan(self.electors) | (UNIT_INDEX == NATION)
        return voting

    @cached_property
    def eligible(self) -> Array:
        return self.grid(self.data["voters"].set_index(["election", "unit"])["eligible"])

    @cached_property
    def last_votes(self) -> Array:
        return self.grid(self.data.outcomes["dem"] + self.data.outcomes["rep"], lag=1)

    @cached_property
    def campaigns(self) -> list[Campaign]:
        return [
            Campaign(year, day, self.horizon, self.averaging, partial(self._table, year))
            for year, day in sorted(self.days.items())
        ]

    def _table(self, election: int, name: str) -> pd.DataFrame:
        """A copy, so that a feature which edits it spoils nothing for the others."""
        return self._known(election, name).copy(deep=False)

    def _cut(self, election: int, name: str) -> pd.DataFrame:
        check_choice("campaign table", name, [name for name in TABLES if name != "results"])
        rows = self.data.rows(name, election)
        # Convention dates are announced long before, and election day is fixed by law.
        if rows.empty or "date" not in rows or name in ("elections", "conventions"):
            return rows
        return rows.take(
            np.flatnonzero(rows["date"].to_numpy() <= self.days[election].to_datetime64())
        )

    def block(self, wanted: str | Feature) -> Block:
        found = find_feature(wanted, self.data)
        if has_user_code(found):
            # What it reads cannot be known, so its values are for the caller to keep.
            with Memory([found.compute, found]).fresh():
                return self._build(found)
        if found not in self._blocks:
            self._blocks[found] = self._build(found)
        return self._blocks[found]

    def frame(self, features: Sequence[str | Feature | Block]) -> pd.DataFrame:
        """The features side by side, indexed by election and unit."""
        blocks = [one if isinstance(one, Block) else self.block(one) for one in features]
        columns = [column for block in blocks for column in block.columns]
        if repeated := [name for name in set(columns) if columns.count(name) > 1]:
            raise UserError(f"Two features make the column '{repeated[0]}'. List or name it once.")
        values = np.concatenate([np.empty((*self.actual.shape, 0))] + [b.values for b in blocks], 2)
        return pd.DataFrame(values.reshape(len(self.index), -1), self.index, columns)

    def _past(self, year: int) -> Past:
        shares = self.actual[self.years == year]
        known = shares[0] if len(shares) else np.full(len(UNITS), np.nan)
        return Past(known, self.data.rows("nominees", year).copy(deep=False))

    def _build(self, feature: Feature) -> Block:
        made, reads, gaps = [], [], []
        for known in self.campaigns:
            years = {lag: known.election - TERM * lag for lag in feature.lags}
            earlier = {lag: self._past(year) for lag, year in years.items()}
            memo = dict(known.memo) if has_user_code(feature) else known.memo
            campaign = replace(known, earlier=earlier, memo=memo)
            made.append(_columns(feature, feature.compute(campaign)))
            reading = feature.reading(campaign) if feature.reading else np.ones(len(UNITS), bool)
            reads.append(np.outer(reading, (self.years[:, None] == [*years.values()]).any(axis=1)))
            if feature.needs in (polling.POLLS, polling.PRICES) and self._graded(campaign):
                reads[-1] |= self.years < campaign.election
            gaps.append(feature.gap(campaign) if feature.gap else np.zeros(len(UNITS)))
        columns = list(dict.fromkeys(name for election in made for name in election))
        values = np.empty((len(made), len(UNITS), len(columns)))
        for position, election in enumerate(made):
            for column, name in enumerate(columns):
                values[position, :, column] = election.get(name, np.nan)
        needs = feature.needs or f"values of the feature '{feature.name}'"
        # Single gaps are the model's business, unless the feature promised a stand-in for each.
        blank = np.isnan(values).all(axis=2) & self.voting
        empty = (blank == self.voting)[:, :-1].all(axis=1, keepdims=True)
        lacking = blank & (empty | bool(feature.gap))
        reading, own, own_results = np.array(reads), _is_users(feature), []
        for column, name in enumerate(columns if own else []):
            held = lags_held(values[:, : len(STATES), column], self._results)
            own_results += [name] * (0 in held)
            for lag in held - {0, *feature.lags}:
                reading |= (self.years[:, None] - TERM * lag == self.years)[:, None]
        gap = np.array(gaps, float)
        return Block(feature.name, needs, columns, values, reading, gap, lacking, own, own_results)

    def _stated_results(self, lag: int) -> list[Array]:
        """The states' results in each way that people state them, and then the nation's."""
        known = self.data.outcomes
        ways = [known[name] for name in ("actual", "dem_share", "rep_share")]
        grids = [self.grid(way, lag) for way in (*ways, ways[1] - ways[2])]
        nation = np.broadcast_to(grids[0][:, -1:], grids[0].shape)
        return [grid[:, : len(STATES)] for grid in (*grids, nation)]

    def _graded(self, campaign: Campaign) -> bool:
        """A pollster's grade is fitted to earlier results, so a graded average reads them all."""
        return bool(self.averaging.grade and campaign.table("polls")["grade"].notna().any())


def _is_users(feature: Feature) -> bool:
    return has_user_code(feature) or feature.compute.__module__ == __name__


def find_feature(wanted: str | Feature, data: Dataset) -> Feature:
    """A feature given as itself or by name: built in, from the data, or `module.function`."""
    found: Any = wanted
    if isinstance(wanted, str):
        if wanted in data.feature_names and wanted in BUILT_IN:
            raise UserError(f"Your feature '{wanted}' has a built-in's name. Rename its column.")
        if wanted in data.feature_names:
            return _from_table(wanted, data.feature_names[wanted])
        if wanted not in BUILT_IN and "." not in wanted:
            raise UserError(
                f"{unknown('feature', wanted, [*sorted(data.feature_names), *BUILT_IN])} "
                "For your own, give data.dir with a features.csv, or write module.function."
            )
        try:
            found = BUILT_IN.get(wanted) or resolve_name(wanted)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"Cannot load the feature '{wanted}': {error}.") from None
    if not isinstance(found, Feature) and not callable(found):
        raise UserError(f"{wanted!r} is not a feature. Give a name, or a function of a campaign.")
    return found if isinstance(found, Feature) else Feature(found.__name__, found)


def _columns(feature: Feature, made: Any) -> dict[str, Any]:
    named = dict(made.items()) if isinstance(made, dict | pd.DataFrame) else {feature.name: made}
    for name, values in named.items():
        if isinstance(values, pd.Series):
            if strangers := [unit for unit in values.index if unit not in UNITS]:
                raise UserError(
                    f"The feature '{feature.name}' has a value for {strangers[0]!r}. "
                    "Index its values by unit codes such as PA, ME-2 and US."
                )
            named[name] = values.reindex(UNIT_INDEX).to_numpy(float)
    return named


@cache
def _from_table(name: str, lags: tuple[int, ...]) -> Feature:
    """A column of the user's features. A district inherits its state's value, a state the US's."""

    def compute(campaign: Campaign) -> Array:
        rows = campaign.table("features")
        rows = rows[rows["name"] == name]
        values = campaign.latest(rows, rows["value"])[:, 0]
        parents = UNIT_INDEX.get_indexer(UNIT_INDEX.str[:2])
        return history.filled(values, values[parents], values[-1])

    return Feature(name, compute, lags, f"values of '{name}' (features.csv)")
