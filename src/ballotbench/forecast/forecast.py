"""The type that a backtest of ours and a publisher's file both become."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from ballotbench.data.units import DISTRICTS, NATION, STATES, UNITS
from ballotbench.forecast.distribution import Joint

UNIT_GROUPS = {"states": STATES, "districts": DISTRICTS, "nation": (NATION,), "all": UNITS[:-1]}


@dataclass(frozen=True, eq=False)
class Forecast:
    """Forecasts of the Democratic share of the two-party vote, in points.

    `table` has a row for each `election` and `unit`, and whichever of these were forecast:
    `share`; `win_prob`; intervals such as `lo80` and `hi80`; `sd`, the standard deviation, with
    `df` for a Student-t. Scoring needs `actual`, the result. The Electoral College needs
    `electors`, and `voters` to weigh the states into a national share.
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
        return [name[2:] for name in self.table.columns if re.fullmatch(r"lo[\d.]+", name)]

    def of_units(self, group: str = "states") -> Self:
        """Only the `states` (with DC), the `districts`, `all` of both, or the `nation`."""
        return replace(self, table=self.table[self.table["unit"].isin(UNIT_GROUPS[group])])

    def of_elections(self, *elections: int) -> Self:
        table = self.table[self.table["election"].isin(elections)]
        joint = {year: self.joint[year] for year in elections if year in self.joint}
        return replace(self, table=table, joint=joint)
