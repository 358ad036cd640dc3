"""Where the line goes: below it, every entry is shown to be worse than the leader.

The last of k equal entries trails the first by more than one chosen pair would, so its paired
test must beat what luck does to the first and last of these very k. The entries are tested from
the bottom up, each among those above it, and the line is drawn under the first that survives.
"""

from functools import cache

import numpy as np
from scipy.special import stdtrit

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.paired import ALPHA, ROUNDING, evidence, gap, loss
from ballotbench.leaderboard.tally import Yearly
from ballotbench.scoring.metrics import Metric

ROTATIONS = 4_000


def draw_line(metric: Metric, entries: Yearly, sizes: Array) -> tuple[int, Array]:
    """Of entries in rank order, how many stand above the line, and each one's paired p-value."""
    p_values = gap(metric, entries, entries.take(0), sizes).p_value
    losses = loss(metric, entries)
    above = _last(~(p_values < ALPHA))
    # An infinite loss is worse than any finite one, and needs no allowance for luck.
    if above < (finite := int(np.isfinite(losses).sum())):
        scores = evidence(metric, entries, sizes)[:finite]
        # A pooled score weighs each election's logarithm by the size of its losses.
        weights = sizes if metric.best == "near" else np.exp(np.median(np.abs(scores), axis=0))
        by_luck = _by_luck(scores, weights, p_values[:finite])
        above = max(above, _last(by_luck >= ALPHA))
    # Equal scores share a rank, and so a side of the line.
    return max(above, _last(losses <= losses[above - 1] + ROUNDING)), p_values


def _last(holds: Array) -> int:
    """The place, from 1, of the last entry of which this holds."""
    return int(np.flatnonzero(holds).max(initial=0)) + 1


def _by_luck(scores: Array, weights: Array, p_values: Array) -> Array:
    """For each k, how often the first and last of k equal entries reach the k-th p-value.

    A rotation test. `scores` is entries by elections. They are ranked along the direction
    `weights`, and a pair's t statistic depends only on the cosine between their differences and
    the direction (1, ..., 1). For equal entries with normal differences, any two directions at the
    same angle would do as well, so random ones give that cosine's null distribution.
    Near-copies point the same way, and count as one.
    """
    entries, elections = scores.shape
    t = stdtrit(elections - 1, np.maximum(p_values, ROUNDING) / 2)
    observed = np.abs(t) / np.sqrt(t**2 + elections - 1)
    tested, across = _directions(elections)
    ranked, scores = (weights.mean() * tested + weights.std() * across).T, scores - scores[0]
    lowest, highest, cosines = np.zeros((3, ROTATIONS))
    first, last = np.zeros((2, ROTATIONS), int)
    shares = np.zeros(entries)
    for k in range(1, entries):
        along = scores[k] @ ranked
        if len(moved := np.flatnonzero((along < lowest) | (along > highest))):
            lower = along[moved] < lowest[moved]
            for ends, places, new in (
                (lowest, first, moved[lower]),
                (highest, last, moved[~lower]),
            ):
                ends[new], places[new] = along[new], k
            apart = scores[last[moved]] - scores[first[moved]]
            cosines[moved] = (apart * tested[moved]).sum(axis=1) / np.linalg.norm(apart, axis=1)
        shares[k] = np.count_nonzero(cosines >= observed[k]) / ROTATIONS
    # Two entries are one pair, whose exact p-value is known.
    distinct = np.zeros(entries, int)
    distinct[np.unique(scores, axis=0, return_index=True)[1]] = 1
    return np.where(distinct.cumsum() > 2, shares, p_values)


@cache
def _directions(elections: int) -> Array:
    """Two arrays of rotations by elections: unit vectors at right angles, always the same."""
    one, other = np.random.default_rng(0).normal(size=(2, ROTATIONS, elections))
    one /= np.linalg.norm(one, axis=1, keepdims=True)
    other -= (one * other).sum(axis=1, keepdims=True) * one
    return np.array([one, other / np.linalg.norm(other, axis=1, keepdims=True)])
