"""The earlier results that features may read, lined up by lag."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.data.last_winners import last_winners
from ballotbench.features.campaign import Lag, Past
from ballotbench.features.earlier_districts import EarlierDistricts
from ballotbench.features.known import rows_of_election
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races


class LaggedResults(NamedTuple):
    """The results at one lag, for every election of a panel."""

    pasts: list[Past]
    """For each election, the races that were held so many races before."""
    reads: Array
    """A mask of elections by elections: [i, j] is true if `pasts[i]` has a race of election j."""


class EarlierResults:
    """Looks up, for the elections of some `years`, the results that lie a given lag before."""

    def __init__(self, data: Dataset, years: Array) -> None:
        self.data = data
        self.races = data.races
        self.years = years
        self._by_lag: dict[Lag, LaggedResults] = {}

    def at_lag(self, lag: Lag) -> LaggedResults:
        """Return the results at a lag, which `resolve_lag` must have resolved already."""
        if lag not in self._by_lag:
            self._by_lag[lag] = self._line_up(lag)
        return self._by_lag[lag]

    def _line_up(self, lag: Lag) -> LaggedResults:
        """Collect, for every election and unit, the result from `lag` races before.

        Features get these in place of the table of results, so they cannot see a later result. A
        plain number counts this office's races, and a pair such as ("president", 1) counts
        presidential elections. Which elections the results came from is recorded too, so that a
        backtest can drop the training rows that contain the result being forecast.
        """
        if isinstance(lag, int):
            source_races, outcomes = self.races, self.data.outcomes
        else:
            source_races, outcomes = PRESIDENTIAL_CALENDAR, self._presidential_outcomes
        shares = source_races.grid(outcomes["actual"])
        national_shares = _national_shares(shares, source_races)

        # Each of these has the shape: elections of the panel by units.
        past_shares = self._shift(shares, lag)
        past_national = self._shift(np.broadcast_to(national_shares[:, None], shares.shape), lag)
        past_years = self._shift(
            np.broadcast_to(source_races.elections[:, None], shares.shape), lag
        )
        past_units = self._shift(np.broadcast_to(np.arange(shares.shape[1]), shares.shape), lag)
        # A unit that has no earlier race takes the national share of the nation's own lag.
        nation = self.races.nation
        past_national = np.where(np.isnan(past_years), past_national[:, [nation]], past_national)

        winners = last_winners(self.data) if lag == 1 else {}
        units = self.races.units.tolist() if lag == 1 else []
        pasts = [
            Past(
                shares=past_shares[row],
                nation=past_national[row],
                nominees=self._nominees_of(past_years[row, nation]),
                election=_only_year(past_years[row]),
                years=past_years[row],
                units=past_units[row],
                winners=[winners.get((year, unit)) for unit in units],
            )
            for row, year in enumerate(self.years.tolist())
        ]
        reads = (past_years[..., None] == self.years).any(axis=1)
        lagged = LaggedResults(pasts, reads)
        return self._in_districts(lagged, lag) if self.races.office.has_districts else lagged

    def _nominees_of(self, year: float) -> pd.DataFrame:
        """Return an election's nominees. NaN has none."""
        return rows_of_election(self.data, "nominees", 0 if np.isnan(year) else int(year))

    def _in_districts(self, lagged: LaggedResults, lag: Lag) -> LaggedResults:
        """Add the districts' presidential votes, each of which is a result of its own year."""
        pasts, reads = [], lagged.reads.copy()
        for row, (past, year) in enumerate(zip(lagged.pasts, self.years.tolist(), strict=True)):
            if isinstance(lag, int):
                with_leans, years_read = self._districts.with_leans(past, year, is_last=lag == 1)
                reads[row] |= np.isin(self.years, list(years_read))
                pasts.append(with_leans)
            else:
                pasts.append(self._districts.presidential(past, year, is_last=lag[1] == 1))
        return LaggedResults(pasts, reads)

    @cached_property
    def _districts(self) -> EarlierDistricts:
        shares = PRESIDENTIAL_CALENDAR.grid(self._presidential_outcomes["actual"])
        return EarlierDistricts(self.data, shares)

    @cached_property
    def _presidential_outcomes(self) -> pd.DataFrame:
        return self.data.presidential_outcomes

    @cached_property
    def _without_result(self) -> Array | None:
        """A mask of the races that a lag passes over, so as to reach a seat's latest known result.

        It is None for an office without incumbents, whose features say that a result is missing.
        """
        races = self.races
        if not races.office.has_incumbents:
            return None
        has_result = ~np.isnan(races.grid(self.data.outcomes["dem"]))
        has_result[:, races.nation] = has_result.any(axis=1)
        return ~has_result

    def _shift(self, grid: Array, lag: Lag) -> Array:
        """Shift an array of elections by units `lag` races back, like pandas' grouped `shift`.

        For a plain number, `grid` covers this office, and each seat gets the value of its own
        earlier race. For a pair such as ("president", 1), `grid` covers presidential elections, and
        each unit gets the value of its state. The result has a row for each of `self.years`, and is
        NaN where there was no such race.
        """
        races = self.races
        if isinstance(lag, int):
            lagged = races.lagged(grid, lag, skipping=self._without_result)
            return np.asarray(lagged[races.cycles(self.years)])
        _, elections_ago = lag
        rows = np.searchsorted(PRESIDENTIAL_CALENDAR.elections, self.years) - elections_ago
        columns = PRESIDENTIAL_CALENDAR.positions(
            [*races.states[races.states_and_districts], races.units[races.nation]]
        )
        before_first_election = rows < 0
        return np.where(before_first_election[:, None], np.nan, grid[rows][:, columns])


def _national_shares(shares: Array, races: Races) -> Array:
    """Return each election's national share, from a grid of shares by election and unit.

    For an office with no national vote, the mean of the election's races stands in for it.
    """
    if races.office.has_national_vote:
        return shares[:, races.nation]
    return np.asarray(pd.DataFrame(shares).mean(axis="columns"))


def _only_year(years: Array) -> int | None:
    """Return the year that all the known `years` share, or None if there is no such year."""
    distinct_years = np.unique(years[~np.isnan(years)])
    return int(distinct_years[0]) if len(distinct_years) == 1 else None
