"""The presidential votes of districts, lined up by lag as `EarlierResults` lines up results."""

from dataclasses import replace
from functools import cache

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.data.district_lines import district_lines
from ballotbench.features.campaign import Past, PastDistricts
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR, last_presidential_year


class EarlierDistricts:
    """Adds to a `Past` what differs when the races are held in districts."""

    def __init__(self, data: Dataset, presidential_shares: Array) -> None:
        """`presidential_shares` is a grid over the `PRESIDENTIAL_CALENDAR`."""
        self._races, self._lines = data.races, district_lines(data)
        self._presidential_shares = presidential_shares
        self._state_columns = PRESIDENTIAL_CALENDAR.positions(
            [*self._races.states[self._races.states_and_districts], NATION]
        )
        self._shares = cache(self._lines.shares)
        self._best_shares = cache(self._shares_with_stand_ins)

    def presidential(self, past: Past, election: int, *, is_last: bool) -> Past:
        """Return an earlier presidential election with the districts' shares for their states'.

        They are on the lines of `election`. Only the last presidential election gets stand-ins.
        """
        if past.election is None:
            return past
        cycle = self._races.cycles([election])[0]
        known = self._shares(past.election)[cycle]
        shares = (self._best_shares(past.election)[cycle] if is_last else known).copy()
        shares[self._races.nation] = past.shares[self._races.nation]
        is_on_old_lines = np.isnan(known) & self._races.exists[cycle] & self._races.group("all")
        districts = PastDistricts(shares - past.nation, past.shares - past.nation, is_on_old_lines)
        return replace(past, shares=shares, districts=districts)

    def with_leans(self, past: Past, election: int, *, is_last: bool) -> tuple[Past, set[int]]:
        """Return earlier races with their districts' leans, and the presidential years read.

        A race of a presidential year is set against that same year's vote. Against the vote of four
        years before, the district's swing in between would pass for the candidate's doing. A
        district with no last race has its lean of today.
        """
        years, units = past.years, past.units
        if is_last:
            units = filled(units, np.arange(len(units)))
        lean, state_lean = np.full((2, len(units)), np.nan)
        is_on_old_lines = np.zeros(len(units), bool)
        years_read = set()
        lines = filled(years, election) if is_last else years
        for year in np.unique(lines[~np.isnan(lines)]).astype(int).tolist():
            vote = last_presidential_year(min(year + 1, election))
            years_read.add(vote)
            is_of_year = lines == year
            cells = self._races.cycles([year])[0], units[is_of_year].astype(int)
            states = self._state_shares(vote)
            nation = states[self._races.nation]
            lean[is_of_year] = self._best_shares(vote)[cells] - nation
            state_lean[is_of_year] = states[is_of_year] - nation
            is_on_old_lines[is_of_year] = np.isnan(self._shares(vote)[cells])
        districts = PastDistricts(lean, state_lean, is_on_old_lines)
        return replace(past, districts=districts), years_read

    def _state_shares(self, presidential_year: int) -> Array:
        """Return the share of each unit's state, with the nation's last."""
        row = PRESIDENTIAL_CALENDAR.cycles([presidential_year])[0]
        return np.asarray(self._presidential_shares[row, self._state_columns])

    def _shares_with_stand_ins(self, presidential_year: int) -> Array:
        """Return the districts' shares, or else those on their old lines, or else their states'."""
        return filled(
            self._lines.shares_on_any_lines(presidential_year),
            self._state_shares(presidential_year),
        )
