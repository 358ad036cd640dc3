"""The presidential vote of each district, on the lines that are in force at each election."""

from functools import cached_property, lru_cache

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.data.dataset import Dataset
from ballotbench.offices.president import last_presidential_year

_SAME_VOTE = 0.75
"""Two figures for one vote that lie this close are of the same lines, rounded differently."""


class DistrictLines:
    """Reads `presidential_by_district` and `districts`. Every array is elections by units."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.races = data, data.races
        self._stated = {
            int(year): self.races.grid(rows.set_index(["lines", "unit"])["share"])
            for year, rows in data["presidential_by_district"].groupby("election")
        }

    def stated(self, presidential_year: int) -> Array:
        """Return the shares that the table gives for one presidential election, and else NaN."""
        return self._stated.get(presidential_year, np.full(self.races.exists.shape, np.nan))

    def shares(self, presidential_year: int) -> Array:
        """Return one presidential election's shares on each election's lines, or NaN if unknown.

        A district keeps its share until it is redrawn.
        """
        shares = self.stated(presidential_year).copy()
        for cycle in range(1, len(shares)):
            kept = np.where(self.redrawn[cycle], np.nan, shares[cycle - 1])
            shares[cycle] = filled(shares[cycle], kept)
        return shares

    def shares_on_any_lines(self, presidential_year: int) -> Array:
        """Return the same, but a redrawn district with no share keeps that of its number."""
        shares = self.stated(presidential_year).copy()
        for cycle in range(1, len(shares)):
            shares[cycle] = filled(shares[cycle], shares[cycle - 1])
        return shares

    @cached_property
    def flags(self) -> Array:
        """1 where `districts` says that a district was redrawn, 0 if not, and NaN with no row."""
        return self.races.grid(self.data["districts"].set_index(["election", "unit"])["redrawn"])

    @cached_property
    def redrawn(self) -> Array:
        """Whether a district's lines are known to have changed since the election before.

        Where `districts` does not say, they have if the last presidential vote differs on them.
        """
        redrawn = self.flags == 1
        for cycle, year in enumerate(last_presidential_year(self.races.elections).tolist()):
            if cycle > 0:
                before, now = self.shares_on_any_lines(year)[cycle - 1 : cycle + 1]
                redrawn[cycle] |= np.isnan(self.flags[cycle]) & (np.abs(now - before) > _SAME_VOTE)
        return np.asarray(redrawn)

    @cached_property
    def last_confirmed(self) -> Array:
        """The latest election, up to each, for which a table says what a district's lines are.

        Either table will do, and a seat at large needs neither. It is NaN if there is none.
        """
        races, elections = self.races, self.races.elections
        states = races.table.groupby(["election", "state"])["unit"].transform("size")
        seats_in_state = races.grid(
            states.set_axis(races.table.set_index(["election", "unit"]).index)
        )
        is_confirmed = ~np.isnan(self.flags) | (seats_in_state == 1)
        for cycle, year in enumerate(last_presidential_year(elections).tolist()):
            is_confirmed[cycle] |= ~np.isnan(self.stated(year)[cycle])
        return np.asarray(np.fmax.accumulate(np.where(is_confirmed, elections[:, None], np.nan)))


@lru_cache(4)
def district_lines(data: Dataset) -> DistrictLines:
    """Return a dataset's `DistrictLines`, which its panels and a forecast's notes share."""
    return DistrictLines(data)
