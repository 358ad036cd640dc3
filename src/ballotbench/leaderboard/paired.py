"""The paired t-test over elections. States err together, so they are never its unit."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ballotbench.forecast.distribution import Array
from ballotbench.leaderboard.metrics import Metric
from ballotbench.leaderboard.tally import Yearly

ALPHA = 0.05
ROUNDING = 1e-10
"""Scores nearer than this are equal."""


class Gap(NamedTuple):
    """How much worse one entry is than another, in the metric's units, with a 95% interval."""

    difference: float
    low: float
    high: float
    p_value: float
    """Missing where nothing can be tested, as with one election."""


def gap(metric: Metric, one: Yearly, other: Yearly) -> Gap:
    parts = gap_parts(metric, one, other)
    difference, elections = float(parts.sum()), len(parts)
    if elections < 2 or np.isnan(difference):
        return Gap(difference, np.nan, np.nan, np.nan)
    if np.isinf(difference):
        return Gap(difference, np.nan, np.nan, 0.0)
    error = max(float(parts.std(ddof=1)) * elections**0.5, ROUNDING)
    reach = float(stdtrit(elections - 1, 1 - ALPHA / 2)) * error
    p_value = 2 * float(stdtr(elections - 1, -abs(difference) / error))
    return Gap(difference, difference - reach, difference + reach, p_value)


def gap_parts(metric: Metric, one: Yearly, other: Yearly) -> Array:
    """Each group's part of the difference between two entries' losses; the parts sum to it."""
    with np.errstate(invalid="ignore"):
        parts = _loss_parts(metric, one) - _loss_parts(metric, other)
    if metric.name == "rmse":
        # The difference of two roots is that of their squares over their sum.
        parts = parts / max(metric.value(one.pooled) + metric.value(other.pooled), ROUNDING)
    return np.where(np.abs(parts) < ROUNDING, 0.0, parts)


def _loss_parts(metric: Metric, yearly: Yearly) -> Array:
    shares = Yearly(yearly.means - metric.ideal, yearly.counts).shares
    return -shares if shares.sum() < 0 else shares


def told_apart(p_values: Array) -> Array:
    """Which tests reject, by Holm's method, which allows for how many there are."""
    order = np.argsort(p_values)
    passed = p_values[order] < ALPHA / np.arange(len(order), 0, -1)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(passed)
    return rejected
