"""What was known of one election on the forecast date, and the functions that read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.elections import TERM
from ballotbench.data.units import UNITS
from ballotbench.errors import UserError
from ballotbench.features.aggregator import Averaging

UNIT_INDEX = pd.Index(UNITS, name="unit")
WEEKS = 36
_POSITION = {unit: position for position, unit in enumerate(UNITS)}


@dataclass(frozen=True, eq=False)
class Campaign:
    """One election as it stood on `day`. A feature is given this and nothing else."""

    election: int
    day: pd.Timestamp
    horizon: int
    averaging: Averaging
    table: Callable[[str], pd.DataFrame] = field(repr=False)
    """This election's rows of a table, such as `markets`, dated up to `day`. Never `results`."""
    earlier: Mapping[int, "Past"] = field(default_factory=dict, repr=False)
    """The earlier elections that the feature declared, by lag."""
    memo: dict[str, Any] = field(default_factory=dict, repr=False)
    """Work that features share. Nothing made from `earlier` may be kept here."""

    def result(self, lag: int) -> pd.Series:
        """Each unit's Democratic two-party share `lag` elections ago, with `US`."""
        return pd.Series(self.past(lag).shares, UNIT_INDEX, name=self.election - TERM * lag)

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

    def latest(self, table: pd.DataFrame, values: Any, ago: Any = 0) -> Array:
        """Each unit's last value as it stood `ago` days before the forecast date.

        The result has a row for each of `UNITS`, and a column for each of `ago`.
        """
        span = 10**6
        if table.empty:
            return np.full((len(UNITS), np.size(ago)), np.nan)
        units = np.array([_POSITION[unit] for unit in table["unit"].tolist()])
        keys = units * span - self.days_ago(table["date"])
        order = np.argsort(keys, kind="stable")
        # A first row that belongs to no unit makes "nothing yet" an ordinary lookup.
        keys = np.concatenate([[-2 * span], keys[order]])
        values = np.concatenate([[np.nan], np.asarray(values, float)[order]])
        wanted = np.arange(len(UNITS))[:, None] * span - np.atleast_1d(ago)
        found = np.searchsorted(keys, wanted, side="right") - 1
        return np.where(wanted - keys[found] < span // 2, values[found], np.nan)


@dataclass(frozen=True, eq=False)
class Past:
    """An earlier election."""

    shares: Array
    nominees: pd.DataFrame


Rows = Callable[[Campaign], Array]


@dataclass(frozen=True)
class Feature:
    """A function of a campaign, with the results that it reads.

    `compute` returns one number for all units, a Series or DataFrame indexed by unit, an array
    in the order of `UNITS`, or a dict of such columns.
    """

    name: str
    compute: Callable[[Campaign], Any]
    lags: tuple[int, ...] = ()
    """Training rows that read the held-out election through one of these are purged."""
    needs: str = ""
    """The input to name when an election has no value at all."""
    reading: Rows | None = None
    """The units that do read the lags, if not all do."""
    gap: Rows | None = None
    """How far each unit's value is a stand-in, from 0 to 1. Intervals widen with it."""


def feature(
    *, lags: Any = (), needs: str = "", reading: Rows | None = None, gap: Rows | None = None
) -> Callable[[Callable[[Campaign], Any]], Feature]:
    """Turn a function of a `Campaign` into a feature that models can name.

    `lags` lists the earlier results that it reads: 1 is the previous election.
    """
    if any(not isinstance(lag, int) or lag < 1 for lag in lags):
        raise UserError(f"A feature's lags are {lags}. Give whole numbers of 1 or more.")
    return lambda compute: Feature(compute.__name__, compute, tuple(lags), needs, reading, gap)
