"""The paired t-test over elections. States err together, so they are never its unit.

The test is on the logarithm of each election's score, so that a tenth more error is the same
evidence in a calm year as in a wild one. Arrays have the elections on their last axis, and may
have many entries on the first.
"""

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
    """How much worse one entry is than another. Each 95% interval excludes 0 just if p < 0.05."""

    difference: Array
    """In the metric's units."""
    low: Array
    high: Array
    p_value: Array
    """Missing where nothing can be tested, as with one election."""
    skill: Array
    """One minus its loss over the other's."""
    skill_low: Array
    skill_high: Array


class _Test(NamedTuple):
    low: Array
    high: Array
    t: Array


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def gap(metric: Metric, one: Yearly, other: Yearly, sizes: Array) -> Gap:
    """`sizes` has the number of targets in each election."""
    own, theirs = loss(metric, one), loss(metric, other)
    difference = np.where(np.abs(own - theirs) < ROUNDING, 0.0, own - theirs)
    if metric.best == "near":
        # The other's bias or coverage can be ideal by chance, so a ratio to it means nothing.
        test, ratios = _test_of_sizes(metric, one, other), np.full((3, *difference.shape), np.nan)
    else:
        test, ends = _test_of_logs(metric, one, other, sizes, np.sign(difference))
        ratios = np.array([own / theirs, *ends])
        ratios = np.where((theirs > 0) & (theirs < np.inf), ratios, np.nan)
    # Where the usual election and the pooled score favour different entries, nothing is shown.
    p_value = np.minimum(2 * stdtr(len(sizes) - 1, -test.t), 1)
    p_value = np.where(np.isinf(difference) & (len(sizes) > 1), 0.0, p_value)
    low, high = np.minimum(test.low, difference), np.maximum(test.high, difference)
    skill, most, least = 1 - ratios
    return Gap(
        difference, low, high, p_value, skill, np.minimum(least, skill), np.maximum(most, skill)
    )


def loss(metric: Metric, yearly: Yearly) -> Array:
    """The pooled score, such that less is better."""
    return np.asarray(metric.loss(metric.value(yearly.pooled)))


def evidence(metric: Metric, yearly: Yearly, sizes: Array) -> Array:
    """What is tested of each election: log(1 + the sum of its targets' losses).

    The 1 keeps an election with next to no error from deciding the test. Bias and coverage are
    judged on their means over all elections, so they keep their own scale.
    """
    if metric.best == "near":
        return _loss_parts(metric, yearly)
    totals = _totals(metric, yearly, sizes)
    return np.asarray(np.sign(totals) * np.log1p(np.abs(totals)))


def _totals(metric: Metric, yearly: Yearly, sizes: Array) -> Array:
    # An election of nothing but toss-ups has no accuracy, and counts as a usual one.
    means = np.where(yearly.counts == 0, yearly.pooled[..., None], yearly.means)
    return np.asarray(metric.loss(means) * sizes)


def _test_of_logs(
    metric: Metric, one: Yearly, other: Yearly, sizes: Array, direction: Array
) -> tuple[_Test, Array]:
    """The test with its interval in the metric's units, and the ends of the losses' ratio."""
    test = _t_test(evidence(metric, one, sizes) - evidence(metric, other, sizes))
    totals = [np.abs(_totals(metric, yearly, sizes)) for yearly in (one, other)]
    # A small rise in log(total) raises log(1 + total) by total / (1 + total) as much.
    slope = sum((total / (1 + total)).mean(axis=-1) for total in totals) / 2
    ratios = metric.value(np.exp(np.array([test.low, test.high]) / np.maximum(slope, ROUNDING)))
    # Two losses with the sum s and the ratio r differ by s (r - 1) / (r + 1).
    both = sum(metric.value(total.sum(axis=-1) / sizes.sum()) for total in totals)
    low, high = both * (1 - 2 / (ratios + 1))
    return _Test(low, high, direction * test.t), ratios


def _test_of_sizes(metric: Metric, one: Yearly, other: Yearly) -> _Test:
    """Two biases differ in size only if their difference and their sum both differ from zero."""
    first, second = (
        _deviations(metric, yearly) * yearly.means.shape[-1] for yearly in (one, other)
    )
    apart, summed = _t_test(first - second), _t_test(first + second)
    ends = [
        (np.abs(total + step) - np.abs(total - step)) / 2
        for total in (summed.low, summed.high)
        for step in (apart.low, apart.high)
    ]
    weaker = np.minimum(np.abs(apart.t), np.abs(summed.t))
    return _Test(np.min(ends, axis=0), np.max(ends, axis=0), weaker)


def _t_test(values: Array) -> _Test:
    """Of their mean. One election, or an infinite score, leaves it missing."""
    values = np.where(np.abs(values) < ROUNDING, 0.0, values)
    mean, elections = values.mean(axis=-1), values.shape[-1]
    squares = np.square(values - mean[..., None]).sum(axis=-1)
    error = np.sqrt(squares / (elections - 1) / elections)
    # Counts of wrong calls can differ alike in every election. Then only the signs are evidence.
    by_signs = np.abs(mean) / -stdtrit(elections - 1, max(0.5**elections, ROUNDING))
    error = np.where(error < ROUNDING, by_signs, error)
    reach = stdtrit(elections - 1, 1 - ALPHA / 2) * error
    return _Test(mean - reach, mean + reach, np.where(error == 0, 0.0, mean / error))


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
    below = parts.sum(axis=-1, keepdims=True) < 0
    return np.where(below if metric.best == "near" else metric.best == "high", -parts, parts)


def _deviations(metric: Metric, yearly: Yearly) -> Array:
    return Yearly(yearly.means - metric.ideal, yearly.counts).shares
