"""The type that a backtest of ours and a publisher's file both become."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.data.units import DISTRICTS, NATION, STATES, UNITS, state_of
from ballotbench.forecast.distribution import Joint

UNIT_GROUPS = {"states": STATES, "districts": DISTRICTS, "nation": (NATION,), "all": UNITS[:-1]}


@dataclass(frozen=True, eq=False)
class Forecast:
    """Forecasts of the Democratic share of the two-party vote, in points.

    `table` has a row for each `election` and `unit`, and whichever of these were forecast:
    `share`; `win_prob`; intervals such as `lo80` and `hi80`; `sd`, the standard deviation, with
    `df` for a Student-t. Scoring needs `actual`, the result. The Electoral College needs
    `electors`, and `voters` to weigh the states into a national share.

    A row that was published on the basis of all votes holds its `dem_share` or `margin`, and a
    `share` only where it converts. Its intervals and `sd` stay on that basis, with a margin as 50
    plus half of it, and `own_actual` is the result there. Quantiles are columns such as `q2.5`.
    """

    table: pd.DataFrame
    joint: Mapping[int, Joint] = field(default_factory=dict)
    """By election, where the forecast says how the units move together."""

    @property
    def elections(self) -> list[int]:
        return sorted(set(self.table["election"].tolist()))

    @property
    def levels(self) -> list[str]:
        """The levels of the intervals, in per cent, as the columns spell them."""
        return [name[2:] for name in self.table.columns.tolist() if re.fullmatch(r"lo[\d.]+", name)]

    @property
    def quantiles(self) -> list[str]:
        """The levels of the quantiles, in per cent, as the columns spell them."""
        return [name[1:] for name in self.table.columns.tolist() if re.fullmatch(r"q[\d.]+", name)]

    def with_results(self, data: Dataset, outcomes: pd.DataFrame | None = None) -> Self:
        """Add each row's result, from `outcomes` if given, and its electors.

        A state keeps the electors of any district that is not forecast apart from it.
        """
        table = self.table
        targets = pd.MultiIndex.from_frame(table[["election", "unit"]])
        results = (data.outcomes if outcomes is None else outcomes).reindex(targets)
        results = results.reindex(columns=["actual", "dem_share", "rep_share"]).set_axis(
            table.index
        )
        added = {"actual": results["actual"]}
        own = {
            "dem_share": results["dem_share"],
            "margin": 50 + (results["dem_share"] - results["rep_share"]) / 2,
        }
        for name, result in own.items():
            if name in table:
                so_far = added.get("own_actual", results["actual"])
                added["own_actual"] = so_far.mask(table[name].notna(), result)
        electors = {}
        for year, units in table.groupby("election")["unit"].unique().items():
            awarded, apart = data.electors(year), set(units)
            holders = [unit if unit in apart else state_of(unit) for unit in awarded.index]
            electors[year] = awarded.groupby(holders).sum()
        if electors:
            added["electors"] = pd.concat(electors).reindex(targets, fill_value=0).to_numpy()
        return replace(self, table=table.copy().assign(**added))

    def of_units(self, group: str = "states") -> Self:
        """Only the `states` (with DC), the `districts`, `all` of both, or the `nation`."""
        return replace(self, table=self.table[self.table["unit"].isin(UNIT_GROUPS[group])])

    def of_elections(self, *elections: int) -> Self:
        table = self.table[self.table["election"].isin(elections)]
        joint = {year: self.joint[year] for year in elections if year in self.joint}
        return replace(self, table=table, joint=joint)


def keyed_table(election: Any, unit: Any, numbers: Mapping[str, Array]) -> pd.DataFrame:
    """A table whose numbers are one block, which pandas handles far quicker than many."""
    table = pd.DataFrame(np.array([*numbers.values()]).T, columns=list(numbers), copy=False)
    table.insert(0, "unit", unit)
    table.insert(0, "election", election)
    return table
