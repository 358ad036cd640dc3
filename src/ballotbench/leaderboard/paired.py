"""The paired t-test over elections. States err together, so they are never its unit."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.tally import Yearly
from ballotbench.scoring.metrics import Metric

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
    test = _t_test(gap_parts(metric, one, other))
    if metric.best != "near" or np.isnan(test.low):
        return test
    # Two biases differ in size only if their difference and their sum both differ from zero.
    first, second = _deviations(metric, one), _deviations(metric, other)
    apart, summed = _t_test(first - second), _t_test(first + second)
    ends = [
        (abs(total + step) - abs(total - step)) / 2
        for total in (summed.low, summed.high)
        for step in (apart.low, apart.high)
    ]
    return Gap(test.difference, min(ends), max(ends), max(apart.p_value, summed.p_value))


def _t_test(parts: Array) -> Gap:
    """For the sum of each election's part."""
    total, elections = float(parts.sum()), len(parts)
    if elections < 2 or np.isnan(total):
        return Gap(total, np.nan, np.nan, np.nan)
    if np.isinf(total):
        return Gap(total, np.nan, np.nan, 0.0)
    error = float(parts.std(ddof=1)) * elections**0.5
    reach = float(stdtrit(elections - 1, 1 - ALPHA / 2)) * error
    p_value = 2 * float(stdtr(elections - 1, -abs(total) / max(error, ROUNDING)))
    return Gap(total, total - reach, total + reach, p_value)


def gap_parts(metric: Metric, one: Yearly, other: Yearly) -> Array:
    """Each group's part of the difference between two entries' losses; the parts sum to it."""
    if np.isinf(one.means).any() and np.isinf(other.means).any():
        return np.full(len(one.means), np.nan)
    parts = _loss_parts(metric, one) - _loss_parts(metric, other)
    if metric.root_of:
        # The difference of two roots is that of their squares over their sum.
        parts = parts / max(metric.value(one.pooled) + metric.value(other.pooled), ROUNDING)
    return np.where(np.abs(parts) < ROUNDING, 0.0, parts)


def _loss_parts(metric: Metric, yearly: Yearly) -> Array:
    parts = _deviations(metric, yearly)
    flipped = parts.sum() < 0 if metric.best == "near" else metric.best == "high"
    return -parts if flipped else parts


def _deviations(metric: Metric, yearly: Yearly) -> Array:
    return Yearly(yearly.means - metric.ideal, yearly.counts).shares


def told_apart(p_values: Array) -> Array:
    """Which tests reject, by Holm's method, which allows for how many there are."""
    order = np.argsort(p_values)
    passed = p_values[order] < ALPHA / np.arange(len(order), 0, -1)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(passed)
    return rejected
