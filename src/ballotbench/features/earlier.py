"""Earlier results as each election's features may read them: by lag, of any office."""

from functools import cache, cached_property

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Lag, Past, own_lag
from ballotbench.features.hidden_lags import LagFinder
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races


class Earlier:
    """For the elections of some `years`. Grids run over those, and then over the units."""

    def __init__(self, data: Dataset, years: Array) -> None:
        self.data, self.races, self.years = data, data.races, years
        self.pasts, self.finder = cache(self._pasts), LagFinder(data, years)

    def _pasts(self, lag: Lag) -> tuple[list[Past], Array]:
        """For each election, its races `lag` before, and which elections those were in."""
        races, outcomes = self._source(lag)
        actual, nominees = races.grid(outcomes["actual"]), self.data["nominees"]
        level = actual[:, [races.nation]]
        if not races.national:
            level = pd.DataFrame(actual).mean(axis="columns").to_numpy()[:, None]
        shares, nation, years = (
            self._lagged(grid * np.ones(len(races.units)), lag)
            for grid in (actual, level, races.elections[:, None])
        )
        nation = np.where(np.isnan(years), nation[:, [-1]], nation)
        tickets = (nominees[nominees["election"].to_numpy() == y] for y in years[:, -1])
        held = (np.unique(row[~np.isnan(row)]).astype(int).tolist() for row in years)
        single = (found[0] if len(found) == 1 else None for found in held)
        reads = (years[..., None] == self.years).any(axis=1)
        return list(map(Past, shares, nation, tickets, single)), reads

    @cached_property
    def _presidential(self) -> pd.DataFrame:
        return self.data.presidential_outcomes

    def _source(self, lag: Lag) -> tuple[Races, pd.DataFrame]:
        if isinstance(own_lag(lag, self.races), int):
            return self.races, self.data.outcomes
        return PRESIDENTIAL_CALENDAR, self._presidential

    def _lagged(self, grid: Array, lag: Lag) -> Array:
        """From a grid over the elections and units of the lag's office."""
        races, lag = self.races, own_lag(lag, self.races)
        if isinstance(lag, int):
            return np.asarray(races.lagged(grid, lag)[races.cycles(self.years)])
        cycles = np.searchsorted(PRESIDENTIAL_CALENDAR.elections, self.years) - lag[1]
        states = PRESIDENTIAL_CALENDAR.positions(
            [*races.states[races.local], races.units[races.nation]]
        )
        # A midterm has no presidential election of its own.
        absent = (PRESIDENTIAL_CALENDAR.elections[cycles] > self.years)[:, None]
        return np.where(absent, np.nan, grid[cycles][:, states])
