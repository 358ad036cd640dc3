"""Each race's earlier and later results, lined up by lag in the ways that a user might."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, mean_of_known
from ballotbench.data.dataset import Dataset
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races

_NO_RACE = -1
_DECAYS = (1.0, 0.8, 0.55)
"""Each race's weight over the next one's. A mix of these is close to any exponential mean."""


@dataclass(frozen=True, eq=False)
class History:
    """The results that lie so many races before or after each cell of a panel.

    Attributes:
        lags: In rising order. 0 is the race itself, 1 the race before and -1 the next one.
        years: By lag, election and unit, the year of that race; missing if there is none.
        counted: By measure, lag, election and unit, that race's result. The measures are the
            two-party share, each party's share of all votes, the margin and the lean.
        contested: The same, but missing where a party had no nominee. Users keep, blank or drop
            such a race as they please, so no regression rests on it.
    """

    lags: Array
    years: Array
    counted: Array
    contested: Array

    def means(self, since: float) -> Iterator[tuple[Array, Array]]:
        """Yield the averages of results since a year that a user might have made a column of.

        The leak check regresses the user's column on them. Each item is a pair: an array of
        measures by means by elections by units, and each mean's weight on each lag. The measures
        (share, margin and so on) are taken without and with the uncontested races, and are followed
        by the swings of the two-party share.
        """
        results = np.concatenate([self.contested, self.counted])
        results = np.where(self.years >= since, results, np.nan)
        # A swing is a two-party share less the one a lag earlier. That share is the first measure
        # of each of the two halves that were just joined.
        swings = -np.diff(results[[0, len(self.contested)]], axis=1, append=np.nan)
        results = np.concatenate([results, swings])
        has_result = ~np.isnan(results)
        results[~has_result] = 0
        is_counted = has_result.astype(float)

        def mean(weights: Array, among: Array | None = None) -> Array:
            """Return, for each row of weights, the weighted mean over the lags with a result."""
            by_cell = (*results.shape[:2], -1)
            values, counted = results, is_counted
            if among is not None:
                values, counted = results * among, is_counted * among
            sums, counts = weights @ values.reshape(by_cell), weights @ counted.reshape(by_cell)
            with np.errstate(invalid="ignore"):
                return np.asarray(sums / counts).reshape(len(results), -1, *results.shape[2:])

        lags = self.lags
        # Expanding and exponential means: of the earlier races, and of those to date.
        of_earlier = [np.where(lags >= 1, decay**lags, 0) for decay in _DECAYS]
        to_date = [np.where(lags >= 0, decay**lags, 0) for decay in _DECAYS]
        fading_weights = np.array([*of_earlier, *to_date])
        yield mean(fading_weights), fading_weights
        # The mean of all of a unit's races, earlier and later.
        equal_weights = np.ones((1, len(lags)))
        yield mean(equal_weights), equal_weights
        # `shift().mean()` averages all of a unit's races but its last. Lags run from the latest
        # race to the earliest, so `cumsum > 1` drops that one. In the last race's own row the mean
        # holds only past results, which is no leak, so that row is left out.
        has_race = ~np.isnan(self.years)
        mean_without_last_race = mean(equal_weights, has_race.cumsum(axis=0) > 1)
        has_later_race = has_race[lags < 0].any(axis=0)
        yield np.where(has_later_race, mean_without_last_race, np.nan), equal_weights


class Results:
    """One office's results, which its methods line up by lag in different ways.

    Attributes:
        measures: By measure, election and unit, the results. `History` lists the measures.
        contested: By election and unit, whether both parties had a nominee in a scored race.
    """

    def __init__(self, races: Races, outcomes: pd.DataFrame) -> None:
        self.races = races
        dem = races.grid(outcomes["dem_share"])
        rep = races.grid(outcomes["rep_share"])
        share = races.grid(100 * outcomes["dem"] / (outcomes["dem"] + outcomes["rep"]))
        self.contested = ~np.isnan(races.grid(outcomes["actual"]))
        measures = np.array([share, dem, rep, dem - rep])
        if not races.office.has_national_vote:
            # The mean of the year's races stands in for a national vote.
            scored = np.where(self.contested, measures, np.nan)
            measures[:, :, races.nation] = mean_of_known(scored, axis=2)
            self.contested[:, races.nation] = self.contested.any(axis=1)
        lean = share - measures[0][:, [races.nation]]
        self.measures = np.array([*measures, lean])

    def by_group(self, years: Array, groups: Array) -> History:
        """Return each race's earlier and later results, as `groupby(...).shift(lag)` gives them.

        That is how a user would build a lagged column, which the leak check tries to reproduce.
        `groups` holds each race's group, such as its seat or state, by year and unit, and None
        where there is no race.
        """
        # List the races in order of time. Number their groups, and number each within its group.
        elections, units = np.nonzero(pd.notna(groups))
        group_of_race = pd.factorize(groups[elections, units])[0]
        order_in_group = pd.Series(group_of_race).groupby(group_of_race).cumcount().to_numpy()
        max_lag = order_in_group.max(initial=0)
        lags = np.arange(-max_lag, max_lag + 1)
        # A row for each group, with room on both sides for the lags that reach past its ends.
        # The first axis holds each race's election and its unit, both as positions.
        races_in_order = np.full((2, group_of_race.max(initial=0) + 1, 3 * max_lag + 1), _NO_RACE)
        place_in_row = max_lag + order_in_group
        races_in_order[:, group_of_race, place_in_row] = self.races.cycles(years)[elections], units
        lagged = np.full((2, len(lags), *groups.shape), _NO_RACE)
        # The race at lag k is the one that stands k places earlier in its group's row.
        lagged_place = place_in_row - lags[:, None]
        lagged[:, :, elections, units] = races_in_order[:, group_of_race, lagged_place]
        return self._history(lags, lagged[0], lagged[1])

    def by_state_and_year(self, years: Array, has_race: Array) -> History:
        """Return each race's earlier and later results, taken as its state's yearly means.

        A state may hold two races in a year, and a user may average them before lagging. The leak
        check needs this version to recognise such a column. `has_race` masks the races, by year and
        unit.
        """
        whole_states = self.races.whole_states
        states = self.races.states[whole_states]
        # Multiplying by this matrix of units by units sums over the races of each unit's state.
        same_state = states[:, None] == states
        first_unit = same_state.argmax(axis=1)
        results = self.measures[:, :, whole_states]
        averaged = copy(self)
        with np.errstate(invalid="ignore"):
            # A state's mean is the sum of its results that year over the number of them.
            state_totals = np.nan_to_num(results) @ same_state
            race_counts = ~np.isnan(results) @ same_state.astype(float)
            averaged.measures = state_totals / race_counts
        is_uncontested = ~self.contested[:, whole_states] & ~np.isnan(results[0])
        averaged.contested = ~(is_uncontested @ same_state)
        # The state's first unit stands for it, and the others then take that unit's history.
        stands_for_state = (has_race @ same_state) & (first_unit == np.arange(len(states)))
        history = averaged.by_group(years, np.where(stands_for_state, states, np.array(None)))
        grids = history.years, history.counted, history.contested
        return History(history.lags, *(grid[..., first_unit] for grid in grids))

    def by_calendar(self, years: Array, units: Array) -> History:
        """Return the `units`' earlier and later results, with lags that count elections.

        The leak check compares a user's column with them. They may be another office's, as when a
        Senate column holds presidential results.

        Lag 1 is its last election before each of the `years`, and lag -1 its first one after. A
        year in which it holds no election, such as a midterm for the president, has no lag 0.
        """
        calendar = self.races.elections
        max_lag = self.contested.any(axis=1).sum()
        lags = np.arange(-max_lag, max_lag + 1)[:, None]
        # These are positions in the calendar, as lags by years. They are equal for a year that is
        # in the calendar. For a year between two elections they differ by 1.
        counting_back = np.searchsorted(calendar, years) - lags
        counting_forward = np.searchsorted(calendar, years, side="right") - 1 - lags
        cycles = np.where(lags > 0, counting_back, counting_forward)
        is_outside_calendar = (cycles < 0) | (cycles >= len(calendar))
        is_between_elections = counting_back != counting_forward
        has_no_race = is_outside_calendar | ((lags == 0) & is_between_elections)
        cycles = np.where(has_no_race, _NO_RACE, cycles)
        return self._history(lags[:, 0], *np.broadcast_arrays(cycles[..., None], units))

    def _history(self, lags: Array, cycles: Array, units: Array) -> History:
        """Look up the results of the races at each lag, and leave out the lags that have none.

        `cycles` and `units` both run over lags, years and units. They give the position of the
        election and of the unit whose result lies at that lag, or `_NO_RACE`.
        """
        results = np.where(cycles == _NO_RACE, np.nan, self.measures[:, cycles, units])
        has_result = ~np.isnan(results[0])
        is_lag_used = has_result.any(axis=(1, 2))
        years = np.where(has_result, self.races.elections[cycles], np.nan)
        contested = np.where(self.contested[cycles, units], results, np.nan)
        return History(
            lags[is_lag_used],
            years[is_lag_used],
            results[:, is_lag_used],
            contested[:, is_lag_used],
        )


def is_one_national_contest(office: Office) -> bool:
    """Return whether the same nominees meet in every unit at every election, as for president.

    A unit's race before is then simply the last election. For any other office each seat has a
    history of its own, and not every seat need be up.
    """
    return office.has_national_vote and not office.nominees_by_race


def histories_of(data: Dataset, years: Array) -> tuple[list[History], list[History]]:
    """Return every way in which a user might line up results with the elections of `years`.

    "The last result" may mean the seat's, the state's or the president's, and the leak check must
    try each to learn what a user's column was computed from. Each `History` holds one such version
    at every lag. The first list has those of the states or seats, and the second those of the
    nation.
    """
    races = data.races
    results = Results(races, data.outcomes)
    of_nation = [results.by_calendar(years, np.array([races.nation]))]
    if is_one_national_contest(races.office):
        of_units = [results.by_calendar(years, np.arange(races.whole_states.stop))]
    else:
        of_units = _seat_histories(results, data["races"], years)
    if races.office.lean_from_president:
        president = Results(PRESIDENTIAL_CALENDAR, data.presidential_outcomes)
        states = PRESIDENTIAL_CALENDAR.positions(races.states[races.whole_states])
        of_units.append(president.by_calendar(years, states))
        of_nation.append(president.by_calendar(years, np.array([PRESIDENTIAL_CALENDAR.nation])))
    return of_units, of_nation


def _seat_histories(results: Results, calendar: pd.DataFrame, years: Array) -> list[History]:
    """Return the lagged results that a user gets by grouping races by seat, unit or state.

    These differ where a state has two seats or a special election, and the leak check tries each on
    a user's column. `calendar` is the dataset's `races` table. Groupings that come to the same
    thing give one history between them.
    """
    races = results.races
    has_race = races.exists[races.cycles(years), races.whole_states]
    unit_codes = races.units[races.whole_states].to_numpy()
    states = races.states[races.whole_states]
    seats = calendar.pivot(index="election", columns="unit", values="seat")
    seats = seats.reindex(index=years, columns=unit_codes).to_numpy(object)
    seats = np.where(pd.isna(seats), unit_codes, seats)

    histories = []
    groupings_seen = []
    for group_labels in (seats, unit_codes, states):
        groups = np.where(has_race, group_labels, np.array(None))
        # Numbering the groups in order of appearance gives equal lists for equal groupings.
        grouping = pd.factorize(groups[has_race])[0].tolist()
        if grouping not in groupings_seen:
            groupings_seen.append(grouping)
            histories.append(results.by_group(years, groups))
    if len(set(states)) < len(states):
        histories.append(results.by_state_and_year(years, has_race))
    return histories
