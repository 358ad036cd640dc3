"""What was known of one election on the forecast date, and the functions that read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.aggregator import Averaging
from ballotbench.offices.races import Races

WEEKS = 36
Lag = int | tuple[str, int]
"""So many races before: of the same seat, or of the office named, in the same state."""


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
    earlier: Mapping[Lag, "Past"] = field(default_factory=dict, repr=False)
    memo: dict[str, Any] = field(default_factory=dict, repr=False)

    def result(self, lag: int, office: str | None = None) -> pd.Series:
        """Each unit's Democratic two-party share `lag` races ago, with `US`.

        With `office="president"`, that of its state so many presidential elections ago.
        """
        past = self.past(lag, office)
        return pd.Series(past.shares, self.races.units, name=past.election, copy=True)

    def past(self, lag: int, office: str | None = None) -> "Past":
        if (
            key := own_lag((office or self.races.office.name, lag), self.races)
        ) not in self.earlier:
            name = "lags" if key == lag else "presidential_lags"
            raise UserError(
                f"A feature reads the result at lag {lag} without declaring it. "
                f"List the lags, each 1 or more, as in @feature({name}=[1, 2])."
            )
        return self.earlier[key]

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
    """The nation's share in the election of each unit's race, or else the mean of its races."""
    nominees: pd.DataFrame
    election: int | None
    """Their year, if they were all held in one."""


def own_lag(lag: Lag, races: Races) -> Lag:
    """Races with a national vote of their own need no other office's, so every lag is theirs."""
    return (
        lag[1]
        if isinstance(lag, tuple) and (races.national or lag[0] == races.office.name)
        else lag
    )


Rows = Callable[[Campaign], Array]


@dataclass(frozen=True)
class Feature:
    """A function of a campaign, with the results that it reads.

    `compute` returns one number for all units, a Series or DataFrame indexed by unit, an array
    in the order of the units, or a dict of such columns. `feature` describes the rest.
    """

    name: str
    compute: Callable[[Campaign], Any]
    lags: tuple[Lag, ...] = ()
    needs: str = ""
    reading: Rows | None = None
    gap: Rows | None = None


def feature(
    *,
    lags: Any = (),
    presidential_lags: Any = (),
    needs: str = "",
    reading: Rows | None = None,
    gap: Rows | None = None,
) -> Callable[[Callable[[Campaign], Any]], Feature]:
    """Turn a function of a `Campaign` into a feature that models can name.

    Args:
        lags: The earlier results that it reads: 1 is the race before.
        presidential_lags: The same for the president's results, whatever the office.
        needs: The input to name when an election has no value at all.
        reading: Gives the units that do read the lags, if not all do.
        gap: Gives how far each unit's value is a stand-in, from 0 to 1.

    Returns:
        A decorator. The function gives a number, or a Series or DataFrame indexed by unit.
    """
    for given in (lags, presidential_lags):
        if any(not isinstance(lag, int) or lag < 1 for lag in given):
            raise UserError(f"A feature's lags are {given}. Give whole numbers of 1 or more.")
    every = (*lags, *(("president", lag) for lag in presidential_lags))
    return lambda compute: Feature(compute.__name__, compute, every, needs, reading, gap)
