"""What was known of one election on the forecast date, and the functions that read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.core.races import Races
from ballotbench.features.aggregator import Averaging

WEEKS = 36


@dataclass(frozen=True, eq=False)
class Campaign:
    """One election as it stood on the forecast date. A feature is given this and nothing else.

    Attributes:
        election: The year.
        day: The forecast date.
        horizon: The days from then to the election.
        races: The races, whose `units` give the order of any array.
        averaging: How individual polls are averaged.
        table: `table("markets")` gives this election's rows up to `day`. Never `results`.
        earlier: The earlier races that the feature declared, by lag. Read them with `result`.
        memo: Work that built-in features share. Nothing made from `earlier` may be kept here.
    """

    election: int
    day: pd.Timestamp
    horizon: int
    races: Races = field(repr=False)
    averaging: Averaging = field(repr=False)
    table: Callable[[str], pd.DataFrame] = field(repr=False)
    earlier: Mapping[int, "Past"] = field(default_factory=dict, repr=False)
    memo: dict[str, Any] = field(default_factory=dict, repr=False)

    def result(self, lag: int) -> pd.Series:
        """Each unit's Democratic two-party share `lag` races ago, with `US`."""
        name = self.races.after(self.election, -lag)
        return pd.Series(self.past(lag).shares, self.races.units, name=name, copy=True)

    def past(self, lag: int) -> "Past":
        if lag not in self.earlier:
            raise UserError(
                f"A feature reads the result at lag {lag} without declaring it. "
                "List the lags, each 1 or more, as in @feature(lags=[1, 2])."
            )
        return self.earlier[lag]

    @property
    def weeks(self) -> Array:
        """The whole weeks before the election that precede the forecast date."""
        return np.arange(self.horizon // 7 + 1, WEEKS + 1)

    def days_ago(self, dates: pd.Series) -> Array:
        ago: Array = (self.day.to_datetime64() - dates.to_numpy()) // np.timedelta64(1, "D")
        return ago

    def latest(self, table: pd.DataFrame, values: Any, ago: Any = 0, units: Any = None) -> Array:
        """Each unit's last value as it stood `ago` days before the forecast date.

        The result has a row for each of `units` (the races' own), and a column for each of `ago`.
        """
        span, units = 10**6, self.races.units if units is None else units
        codes = {unit: code for code, unit in enumerate(units.tolist())}
        places = np.array([codes.get(unit, len(units)) for unit in table["unit"].tolist()], int)
        keys = places * span - self.days_ago(table["date"])
        order = np.argsort(keys, kind="stable")
        # A first row that belongs to no unit makes "nothing yet" an ordinary lookup.
        keys = np.concatenate([[-2 * span], keys[order]])
        values = np.concatenate([[np.nan], np.asarray(values, float)[order]])
        wanted = np.array([[codes[unit]] for unit in units.tolist()]) * span - np.atleast_1d(ago)
        found = np.searchsorted(keys, wanted, side="right") - 1
        return np.where(wanted - keys[found] < span // 2, values[found], np.nan)


@dataclass(frozen=True, eq=False)
class Past:
    """The races that came so many before. Arrays run over the units."""

    shares: Array
    nation: Array
    """The nation's share in the election of each unit's race."""
    nominees: pd.DataFrame


Rows = Callable[[Campaign], Array]


@dataclass(frozen=True)
class Feature:
    """A function of a campaign, with the results that it reads.

    `compute` returns one number for all units, a Series or DataFrame indexed by unit, an array
    in the order of the units, or a dict of such columns. `feature` describes the rest.
    """

    name: str
    compute: Callable[[Campaign], Any]
    lags: tuple[int, ...] = ()
    needs: str = ""
    reading: Rows | None = None
    gap: Rows | None = None


def feature(
    *, lags: Any = (), needs: str = "", reading: Rows | None = None, gap: Rows | None = None
) -> Callable[[Callable[[Campaign], Any]], Feature]:
    """Turn a function of a `Campaign` into a feature that models can name.

    Args:
        lags: The earlier results that it reads: 1 is the race before.
        needs: The input to name when an election has no value at all.
        reading: Gives the units that do read the lags, if not all do.
        gap: Gives how far each unit's value is a stand-in, from 0 to 1.

    Returns:
        A decorator. The function gives a number, or a Series or DataFrame indexed by unit.
    """
    if any(not isinstance(lag, int) or lag < 1 for lag in lags):
        raise UserError(f"A feature's lags are {lags}. Give whole numbers of 1 or more.")
    return lambda compute: Feature(compute.__name__, compute, tuple(lags), needs, reading, gap)
