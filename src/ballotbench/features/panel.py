"""The panel: every election's features at one horizon, each built once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import RESULTS
from ballotbench.features.aggregator import Averaging
from ballotbench.features.block import Block, as_columns, stack_elections
from ballotbench.features.campaign import MAX_HORIZON, Campaign, Feature, Lag, resolve_lag
from ballotbench.features.catalog import find_feature, is_users_feature
from ballotbench.features.earlier import EarlierResults
from ballotbench.features.earlier_polls import EarlierPolls
from ballotbench.features.hidden_lags.finder import LagFinder
from ballotbench.features.hidden_lags.histories import is_one_national_contest
from ballotbench.features.known import KnownTables
from ballotbench.features.polling import POLLS, PRICES
from ballotbench.features.scratch_copy import ScratchCopy, noting_writes
from ballotbench.features.user_code import has_user_code


class Panel:
    """The features of every election and unit (state, district or nation), built on demand.

    Args:
        data: The dataset. The panel has every election for which it has results.
        horizon: How many days before each election its forecast date lies.
        averaging: How individual polls are averaged.
        upcoming: Forecast dates by year. Each adds an election, or moves that election's date.
        only: The year of the one election to build features for. By default, all have them.

    Attributes:
        years: The elections' years, in order.
        days: Each election's forecast date, by year.
        cycles: Each election's position among `races.elections`.
        index: The election and unit of each row of `frame`.
        voting: By election and unit, whether the unit awards seats, or is a nation with a vote.
        actual: By election and unit, the Democratic two-party share, where it is known.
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
        self.data = data
        self.races = data.races
        self.horizon = horizon
        self.averaging = averaging or Averaging()
        self.days = {
            year: pd.Timestamp(election_day(year)) - pd.Timedelta(days=horizon)
            for year in data.elections
        }
        self.days.update(upcoming or {})
        self.years = np.array(sorted(self.days))
        self.cycles = self.races.cycles(self.years)
        self.index = pd.MultiIndex.from_product(
            [self.years, self.races.units], names=["election", "unit"]
        )
        self.voting = self.races.held[self.cycles]
        awards_no_seats = ~self.voting[:, self.races.states_and_districts].any(axis=1)
        if awards_no_seats.any():
            year = self.years[awards_no_seats][0]
            if self.races.office.nominees_by_race:
                raise UserError(f"races.csv has no contested race in {year}. List all its races.")
            raise UserError(f"No table gives the electors of {year}. Add them to electors.csv.")
        self.actual = self.grid(data.outcomes["actual"])
        self._lookups = _shared_lookups(data, tuple(self.years.tolist()))
        self._only = only
        self._blocks: dict[Feature, Block] = {}
        self._computed: dict[tuple[Feature, int], _Computed] = {}

    def with_date(self, election: int, day: pd.Timestamp) -> "Panel":
        """Return this panel with another forecast date for one election.

        The other elections stand as they did, so the built-in features that this panel has
        computed for them are not computed again. A weekly track saves most of its work so.
        """
        moved = Panel(
            self.data, self.horizon, self.averaging, self.days | {election: day}, self._only
        )
        moved._computed = {key: kept for key, kept in self._computed.items() if key[1] != election}
        moved.campaigns = [
            new if new.election == election else old
            for new, old in zip(moved.campaigns, self.campaigns, strict=True)
        ]
        return moved

    def at(self, horizon: int) -> "Panel":
        """Return a panel of the same elections, with features as of `horizon` days before each.

        A model may be trained on past campaigns as they stood on election eve, although it is asked
        to forecast from months out. Its training rows then come from this other panel.
        """
        # `days` maps each year to its forecast date, and `data.elections` lists those with results.
        years_without_results = [year for year in self.days if year not in self.data.elections]
        # Those years stay, so that both panels have the same rows, but nothing is trained on them
        # and their date does not matter. The date is part of the cache's key, so we always use 1
        # January, and forecasts of different days then share one cached panel.
        placeholder_dates = tuple(
            (year, pd.Timestamp(year, 1, 1)) for year in years_without_results
        )
        return panel_of(self.data, horizon, self.averaging, placeholder_dates)

    def grid(self, values: pd.Series) -> Array:
        """Return a Series that is indexed by election and unit as an array of that shape."""
        return np.asarray(self.races.grid(values)[self.cycles])

    @cached_property
    def eligible(self) -> Array:
        """The number of eligible voters, by election and unit."""
        return self.grid(self.data.eligible)

    @cached_property
    def campaigns(self) -> list[Campaign]:
        """Each election as it stood on its forecast date, which is all that a feature may see.

        No earlier results are attached yet, since each feature gets only those that it declares.
        """
        earlier_polls = EarlierPolls(self._lookups.known_tables, self.averaging)
        return [
            Campaign(
                election=year,
                day=day,
                horizon=self.horizon,
                races=self.races,
                averaging=self.averaging,
                table=partial(self._lookups.known_tables.table, year, day),
                poll_archive=earlier_polls,
            )
            for year, day in sorted(self.days.items())
        ]

    def block(self, feature_or_name: str | Feature) -> Block:
        """Return one feature's values for every election and unit, as a `Block`.

        It is cached unless the feature runs the user's code, which may depend on variables that
        have changed since it last ran.
        """
        feature = find_feature(feature_or_name, self.data)
        if has_user_code(feature):
            return self._build_with_empty_caches(feature)
        if feature not in self._blocks:
            self._blocks[feature] = self._build(feature)
        return self._blocks[feature]

    def frame(self, features: Sequence[str | Feature | Block]) -> pd.DataFrame:
        """Return the table that a model is given: the features' columns, by election and unit.

        Each entry is a feature, its name, or a `Block`, which holds values that are already
        computed.
        """
        blocks = [entry if isinstance(entry, Block) else self.block(entry) for entry in features]
        columns = [column for block in blocks for column in block.columns]
        repeated = [name for name in set(columns) if columns.count(name) > 1]
        if repeated:
            raise UserError(f"Two features make the column '{repeated[0]}'. List or name it once.")
        # Starting from an array of no columns lets a model have no features at all.
        no_columns = np.empty((*self.actual.shape, 0))
        values = np.concatenate([no_columns, *(block.values for block in blocks)], axis=2)
        return pd.DataFrame(values.reshape(len(self.index), -1), self.index, columns)

    def _build_with_empty_caches(self, feature: Feature) -> Block:
        """Build a user's feature as if no earlier backtest had filled the caches in their code.

        A value that they cached at another horizon could hold data from after this forecast date.
        """
        copy_without_caches = ScratchCopy(feature, forgetful=True)
        if not copy_without_caches.forgot_something:
            # Nothing was cached, so the original is safe. What it stores now is noted for next
            # time.
            with noting_writes(feature):
                return self._build(feature)
        # The values come from the copy. The original runs too and its values are thrown away, so
        # that its side effects, such as appending to a log, still reach the user's variables.
        with noting_writes(feature), suppress(Exception):
            self._build(feature)
        return self._build(copy_without_caches.value)

    def _build(self, feature: Feature) -> Block:
        """Compute a feature for each election, and record which results its values depend on.

        In that record, `reads[i, u, j]` is true if unit u's value in election i uses a result of
        election j. A backtest needs it to drop the training rows that contain the result being
        forecast. It comes from the lags that the feature declares, such as "the last election". A
        user's feature is also tested for results that it uses without declaring them.
        """
        lags = [resolve_lag(lag, self.races) for lag in feature.lags]
        runs_user_code = has_user_code(feature)
        columns_by_election = {}
        reads = np.zeros((*self.actual.shape, len(self.years)), bool)
        imputed_fraction = np.zeros(self.actual.shape)
        for position, year in enumerate(self.years):
            if self._only is not None and year != self._only:
                continue
            computed = self._computed.get((feature, year))
            if computed is None:
                computed = self._compute(feature, position, lags, runs_user_code)
            if not runs_user_code:
                self._computed[feature, year] = computed
            columns_by_election[position], reads[position], imputed_fraction[position] = computed
        columns, values = stack_elections(columns_by_election, self.actual.shape)

        is_users = is_users_feature(feature)
        leaking_columns: list[str] = []
        if is_users:
            undeclared_reads, leaking_columns = self._search_for_results(columns, values, lags)
            reads |= undeclared_reads
        return Block(
            name=feature.name,
            needs=feature.needs or f"values of the feature '{feature.name}'",
            columns=columns,
            values=values,
            reads=reads,
            gap=imputed_fraction,
            lacking=self._lacking_rows(feature, values),
            is_users=is_users,
            leaking_columns=leaking_columns,
        )

    def _compute(
        self, feature: Feature, position: int, lags: Sequence[Lag], runs_user_code: bool
    ) -> "_Computed":
        """Compute a feature for the election at `position` in `years`."""
        campaign = self._campaign_with_lags(position, lags, private_copy=runs_user_code)
        return _Computed(
            columns=as_columns(feature, feature.compute(campaign), self.races.units),
            reads=self._declared_reads(feature, campaign, position, lags),
            gap=feature.gap(campaign) if feature.gap else 0.0,
        )

    def _campaign_with_lags(
        self, position: int, lags: Sequence[Lag], *, private_copy: bool
    ) -> Campaign:
        """Return what one feature may see of the election at `position` in `years`.

        That is the data known on the forecast date, and the earlier results at the `lags` that the
        feature declared, so it cannot read others. A `private_copy` is for the user's code, whose
        edits must not reach other features.
        """
        campaign = self.campaigns[position]
        earlier = {lag: self._lookups.earlier_results.at_lag(lag).pasts[position] for lag in lags}
        if private_copy:
            return replace(campaign, earlier=deepcopy(earlier), memo=dict(campaign.memo))
        return replace(campaign, earlier=earlier)

    def _declared_reads(
        self, feature: Feature, campaign: Campaign, position: int, lags: Sequence[Lag]
    ) -> Array:
        """Return which elections' results go into a feature's values in one election.

        The mask is units by elections, and follows from the `lags` that the feature declares. When
        a backtest holds an election out, it drops the training rows that are marked as reading it.
        """
        reads = np.zeros((len(self.races.units), len(self.years)), bool)
        # By default every unit uses the earlier results. A feature's `reading` function can narrow
        # that, for example to the states that have no polls.
        units_reading_lags: Array | slice = slice(None)
        if feature.reading:
            units_reading_lags = np.array(feature.reading(campaign), bool)
        for lag in lags:
            reads[units_reading_lags] |= self._lookups.earlier_results.at_lag(lag).reads[position]
        # Pollsters' grades are fitted to earlier results, so a graded average reads them all.
        if feature.needs in (POLLS, PRICES) and self._weighs_polls_by_grade(campaign):
            reads |= self.years < campaign.election
        return reads

    def _weighs_polls_by_grade(self, campaign: Campaign) -> bool:
        """Return whether pollsters' grades enter this campaign's polling averages."""
        return bool(self.averaging.grade and campaign.table("polls")["grade"].notna().any())

    def _lacking_rows(self, feature: Feature, values: Array) -> Array:
        """Return a mask, elections by units, of the missing values that rule an election out.

        A model that requires the feature skips such an election. Scattered missing values are left
        for the model to handle, so they count only when no state or district in the election has a
        value. The exception is a feature that imputes its own missing values (it has a `gap`
        function). It promises a value for every race, so each missing one counts.
        """
        is_missing = np.isnan(values).all(axis=2) & self.voting
        if feature.gap:
            return np.asarray(is_missing)
        has_value = self.voting & ~is_missing
        election_is_empty = ~has_value[:, self.races.states_and_districts].any(
            axis=1, keepdims=True
        )
        return np.asarray(is_missing & election_is_empty)

    def _search_for_results(
        self, columns: Sequence[str], values: Array, declared_lags: Sequence[Lag]
    ) -> tuple[Array, list[str]]:
        """Test whether the columns of a user's feature are made from election results.

        A user may compute a column from results without declaring it. Unless that is detected, the
        result being forecast could reach the model through its training rows or its own row.

        Returns:
            The results that they read beyond the `declared_lags`, as a mask in which [i, u, j] is
            true if unit u's value in election i uses a result of election j. And then the names of
            the columns that hold the result of their own election or of a later one.
        """
        races = self.races
        if not is_one_national_contest(races.office):
            # A value for a seat that is not up in that election says nothing about any result.
            values = np.where(self.voting[..., None], values, np.nan)
        reads = np.zeros((*self.actual.shape, len(self.years)), bool)
        leaking_columns = []
        lag_finder = _lag_finder(self.data.only(RESULTS), tuple(self.years.tolist()))
        for position, name in enumerate(columns):
            column = values[:, races.whole_states, position]
            state_reads, is_leaking = lag_finder.results_in(column)
            if is_leaking:
                leaking_columns.append(name)
            # A district is taken to read what its state reads, and the nation what any state does.
            state_of_unit = races.parent_position[races.states_and_districts]
            reads[:, races.states_and_districts] |= state_reads[:, state_of_unit]
            reads[:, races.nation] |= state_reads.any(axis=1)
        for lag in declared_lags:
            reads &= ~self._lookups.earlier_results.at_lag(lag).reads[:, None]
        return reads, leaking_columns


@lru_cache(8)
def panel_of(
    data: Dataset,
    horizon: int,
    averaging: Averaging,
    upcoming: tuple[tuple[int, pd.Timestamp], ...] = (),
) -> Panel:
    """Return a `Panel`, reusing a recent one with the same arguments and the features it built.

    `upcoming` holds pairs of a year and its forecast date, since a dict cannot be a cache key.
    """
    return Panel(data, horizon, averaging, dict(upcoming))


class _Computed(NamedTuple):
    """One feature in one election: its values, the results that they read, and their gaps."""

    columns: dict[str, Array | float]
    reads: Array
    gap: Array | float


class _Lookups(NamedTuple):
    """The parts of a panel that do not depend on its horizon. Each keeps a cache."""

    known_tables: KnownTables
    earlier_results: EarlierResults


@lru_cache(8)
def _shared_lookups(data: Dataset, years: tuple[int, ...]) -> _Lookups:
    """Return the lookups that the panels of these elections share across horizons."""
    return _Lookups(KnownTables(data), EarlierResults(data, np.array(years)))


@lru_cache(3)
def _lag_finder(results: Dataset, years: tuple[int, ...]) -> LagFinder:
    """Return the finder that all datasets with these results share, whatever else they hold."""
    return LagFinder(results, np.array(years))
