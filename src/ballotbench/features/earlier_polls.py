"""The polls of earlier campaigns, and the feature that says how far they missed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import check_choice
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Campaign, Past, feature
from ballotbench.features.known import KnownTables
from ballotbench.features.polling import polled_figures

_POLL_TABLES = ("polls", "poll_averages", "poll_pools")


class EarlierPolls:
    """Looks up the polls of the races that a `Past` describes, lined up with today's units.

    A feature has a `Past` only for a lag that it declared. So a row that reads an election's polls
    is purged whenever that election is held out, as a row that reads its results is.
    """

    def __init__(self, tables: KnownTables, averaging: Averaging) -> None:
        self._tables = tables
        self._races = tables.data.races
        # Pollsters' grades are fitted to still earlier results, which the lag does not declare.
        self._averaging = replace(averaging, grade=0.0)
        self._cached_figures = cache(self._figures_in)

    def figures(self, past: Past, horizon: int) -> Array:
        """Return each unit's poll figure `horizon` days before its earlier race, or NaN."""
        figures = np.full(len(past.years), np.nan)
        for year in _distinct_years(past):
            in_year = past.years == year
            earlier_units = past.units[in_year].astype(int)
            figures[in_year] = self._cached_figures(year, horizon)[earlier_units]
        return figures

    def table(self, past: Past, name: str) -> pd.DataFrame:
        """Return the rows of a table of polls for each unit's earlier race, up to its eve.

        A special election may have had another unit code. The rows get today's.
        """
        check_choice("table of polls", name, _POLL_TABLES)
        units = self._races.units
        parts = [self._tables.data[name].iloc[:0]]
        for year in _distinct_years(past):
            in_year = past.years == year
            earlier_units = units[past.units[in_year].astype(int)]
            todays_unit = dict(zip(earlier_units.tolist(), units[in_year].tolist(), strict=True))
            rows = self._campaign(year, horizon=1).table(name)
            rows = rows[rows["unit"].isin(list(todays_unit))]
            parts.append(rows.replace({"unit": todays_unit}))
        return pd.concat(parts, ignore_index=True)

    def _figures_in(self, year: int, horizon: int) -> Array:
        return polled_figures(self._campaign(year, horizon))

    def _campaign(self, year: int, horizon: int) -> Campaign:
        """Return an earlier election as it stood `horizon` days before its election day."""
        day = pd.Timestamp(election_day(year)) - pd.Timedelta(days=horizon)

        def table(name: str) -> pd.DataFrame:
            return self._tables.table(year, day, name)

        return Campaign(year, day, horizon, self._races, self._averaging, table, self)


def _distinct_years(past: Past) -> list[int]:
    """Return the years in which the earlier races were held. Seats differ in when they were up."""
    return [int(year) for year in np.unique(past.years[~np.isnan(past.years)])]


@feature(lags=[1])
def last_poll_miss(campaign: Campaign) -> pd.Series:
    """Return each unit's final poll figure less its result in its last race; 0 with no poll.

    It is positive where the polls overrated the Democrat.
    """
    return (campaign.earlier_poll(1) - campaign.result(1)).fillna(0)
