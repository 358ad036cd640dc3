"""Every election's features at one horizon, each built once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number, unknown
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.features import history, likeness, national, polling, readings, seats
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Campaign, Feature, Lag, own_lag
from ballotbench.features.earlier import Earlier
from ballotbench.features.known import Known
from ballotbench.features.scratch_copy import ScratchCopy, noting_writes
from ballotbench.features.user_code import has_user_code

MAX_HORIZON = 365
BUILT_IN = {
    item.name: item
    for module in (history, polling, readings, national, likeness, seats)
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
    """The columns that are made from the result of their own election, or of a later one."""


class Panel:
    """A grid of elections by units, on which features are built as they are asked for.

    `upcoming` adds an election, or moves its forecast date: it maps the year to that date.
    With `only`, no other election has any feature.
    """

    def __init__(
        self,
        data: Dataset,
        horizon: int = 1,
        averaging: Averaging | None = None,
        upcoming: Mapping[int, pd.Timestamp] | None = None,
        only: int | None = None,
    ) -> None:
        check_number("horizon", horizon, 1, MAX_HORIZON, whole=True)
        self.data, self.horizon, self.averaging = data, horizon, averaging or Averaging()
        self.days = {
            year: pd.Timestamp(election_day(year)) - pd.Timedelta(days=horizon)
            for year in data.elections
        } | dict(upcoming or {})
        self.years = np.array(sorted(self.days))
        self.races = races = data.races
        self.cycles = races.cycles(self.years)
        self.index = pd.MultiIndex.from_product(
            [self.years, races.units], names=["election", "unit"]
        )
        self.voting = races.held[self.cycles]
        """The units that each election has: those that award seats, and the nation."""
        for year in self.years[~self.voting[:, races.local].any(axis=1)]:
            raise UserError(f"No table gives the electors of {year}. Add them to electors.csv.")
        self.actual = self.grid(data.outcomes["actual"])
        self._known, self._earlier = _for_any_day(data, tuple(self.years.tolist()))
        self._only = only
        self._blocks: dict[Feature, Block] = {}

    def at(self, horizon: int) -> "Panel":
        """The same elections, with every one that has results seen from this horizon."""
        # Nothing is learnt from the others, so any one day will do for them.
        upcoming = tuple(
            (y, pd.Timestamp(y, 1, 1)) for y in self.days if y not in self.data.elections
        )
        return panel_of(self.data, horizon, self.averaging, upcoming)

    def grid(self, values: pd.Series) -> Array:
        """Values that are indexed by election and unit."""
        return np.asarray(self.races.grid(values)[self.cycles])

    @cached_property
    def eligible(self) -> Array:
        return self.grid(self.data.eligible)

    @cached_property
    def campaigns(self) -> list[Campaign]:
        return [
            Campaign(
                year,
                day,
                self.horizon,
                self.races,
                self.averaging,
                partial(self._known.table, year, day),
            )
            for year, day in sorted(self.days.items())
        ]

    def block(self, wanted: str | Feature) -> Block:
        found = find_feature(wanted, self.data)
        if has_user_code(found):
            # What it reads cannot be known, so its values are for the caller to keep.
            return self._build_afresh(found)
        if found not in self._blocks:
            self._blocks[found] = self._build(found)
        return self._blocks[found]

    def _build_afresh(self, feature: Feature) -> Block:
        """Build a user's feature as if no earlier backtest had filled its caches."""
        clean = ScratchCopy(feature, forgetful=True)
        if not clean.forgot_something:
            with noting_writes(feature):
                return self._build(feature)
        # The user's own function still runs, so that whatever it logs reaches their variables.
        with noting_writes(feature), suppress(Exception):
            self._build(feature)
        return self._build(clean.value)

    def frame(self, features: Sequence[str | Feature | Block]) -> pd.DataFrame:
        """The features side by side, indexed by election and unit."""
        blocks = [one if isinstance(one, Block) else self.block(one) for one in features]
        columns = [column for block in blocks for column in block.columns]
        if repeated := [name for name in set(columns) if columns.count(name) > 1]:
            raise UserError(f"Two features make the column '{repeated[0]}'. List or name it once.")
        values = np.concatenate([np.empty((*self.actual.shape, 0))] + [b.values for b in blocks], 2)
        return pd.DataFrame(values.reshape(len(self.index), -1), self.index, columns)

    def _build(self, feature: Feature) -> Block:
        races, pasts = self.races, self._earlier.pasts
        made: dict[int, dict[str, Any]] = {}
        gap = np.zeros(self.actual.shape)
        lags, users_code = [own_lag(lag, races) for lag in feature.lags], has_user_code(feature)
        reads = np.zeros((*self.actual.shape, len(self.years)), bool)
        for position, known in enumerate(self.campaigns):
            if self._only not in (None, known.election):
                continue
            earlier = {lag: pasts(lag)[0][position] for lag in lags}
            campaign = replace(known, earlier=earlier)
            if users_code:
                campaign = replace(campaign, earlier=deepcopy(earlier), memo=dict(known.memo))
            made[position] = _columns(feature, feature.compute(campaign), races.units)
            reading = np.array(feature.reading(campaign), bool) if feature.reading else slice(None)
            for lag in lags:
                reads[position, reading] |= pasts(lag)[1][position]
            if feature.needs in (polling.POLLS, polling.PRICES) and self._graded(campaign):
                reads[position] |= self.years < campaign.election
            gap[position] = feature.gap(campaign) if feature.gap else 0
        columns = list(dict.fromkeys(name for election in made.values() for name in election))
        values = np.full((*self.actual.shape, len(columns)), np.nan)
        for position, election in made.items():
            for column, name in enumerate(columns):
                values[position, :, column] = election.get(name, np.nan)
        needs = feature.needs or f"values of the feature '{feature.name}'"
        # Single gaps are the model's business, unless the feature promised a stand-in for each.
        blank = np.isnan(values).all(axis=2) & self.voting
        empty = (blank == self.voting)[:, races.local].all(axis=1, keepdims=True)
        lacking = blank & (empty | bool(feature.gap))
        own, own_results = _is_users(feature), []
        for column, name in enumerate(columns if own else []):
            cells = np.where(self.voting | races.national, values[..., column], np.nan)
            found, foresees = self._earlier.finder.results_in(cells[:, races.main])
            if foresees:
                own_results.append(name)
            reads |= self._undeclared(found, lags)
        return Block(feature.name, needs, columns, values, reads, gap, lacking, own, own_results)

    def _undeclared(self, found: Array, lags: Sequence[Lag]) -> Array:
        """The results that the main units were found to read, for all units, less the `lags`."""
        races = self.races
        reads = np.zeros((*self.actual.shape, len(self.years)), bool)
        reads[:, races.local] = found[:, races.head[races.local]]
        reads[:, races.nation] = found.any(axis=1)
        for lag in lags:
            reads &= ~self._earlier.pasts(lag)[1][:, None]
        return reads

    def _graded(self, campaign: Campaign) -> bool:
        """A pollster's grade is fitted to earlier results, so a graded average reads them all."""
        return bool(self.averaging.grade and campaign.table("polls")["grade"].notna().any())


@lru_cache(3)
def panel_of(
    data: Dataset,
    horizon: int,
    averaging: Averaging,
    upcoming: tuple[tuple[int, pd.Timestamp], ...] = (),
) -> Panel:
    """A panel that is shared with the last few callers."""
    return Panel(data, horizon, averaging, dict(upcoming))


@lru_cache(3)
def _for_any_day(data: Dataset, years: tuple[int, ...]) -> tuple[Known, Earlier]:
    return Known(data), Earlier(data, np.array(years))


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


def _columns(feature: Feature, made: Any, units: pd.Index) -> dict[str, Any]:
    named = dict(made.items()) if isinstance(made, dict | pd.DataFrame) else {feature.name: made}
    for name, values in named.items():
        if isinstance(values, pd.Series):
            if strangers := [unit for unit in values.index if unit not in units]:
                raise UserError(
                    f"The feature '{feature.name}' has a value for {strangers[0]!r}. "
                    "Index its values by unit codes such as PA, ME-2 and US."
                )
            named[name] = values.reindex(units).to_numpy(float)
    return named


@cache
def _from_table(name: str, lags: tuple[int, ...]) -> Feature:
    """A column of the user's features. A district inherits its state's value, a state the US's."""

    def compute(campaign: Campaign) -> Array:
        rows = campaign.table("features")
        rows = rows[rows["name"] == name]
        races = campaign.races
        places = (races.units, races.states, np.array([NATION]))
        return filled(*(campaign.latest(rows, rows["value"], units=at)[:, 0] for at in places))

    return Feature(name, compute, lags, f"values of '{name}' (features.csv)")
