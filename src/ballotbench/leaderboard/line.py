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
_PARTS = 40
"""The rotations are taken in parts that fit the processor's cache."""
_FIRST_TRIED = 16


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
        above = _survivors(scores, weights, p_values[:finite], above)
    # Equal scores share a rank, and so a side of the line.
    return max(above, _last(losses <= losses[above - 1] + ROUNDING)), p_values


def _last(holds: Array) -> int:
    """The place, from 1, of the last entry of which this holds."""
    return int(np.flatnonzero(holds).max(initial=0)) + 1


def _survivors(scores: Array, weights: Array, p_values: Array, above: int) -> int:
    """The place of the last entry whose p-value luck explains, and at least `above`."""
    # Two distinct entries are one pair, whose p-value is exact. Among k, luck has k(k-1)/2 tries.
    distinct = np.zeros(len(scores), int)
    distinct[np.unique(scores, axis=0, return_index=True)[1]] = 1
    pairs = distinct.cumsum() * (distinct.cumsum() - 1) / 2
    end, width = _last(p_values * pairs >= ALPHA), _FIRST_TRIED
    # The search mostly ends near the bottom, so it goes up in ever longer steps.
    while end > above:
        start = max(above, end - width)
        by_luck = _by_luck(scores[:end], weights, p_values[start:end])
        if (lucky := np.minimum(by_luck, (p_values * pairs)[start:end]) >= ALPHA).any():
            return start + _last(lucky)
        end, width = start, 8 * width
    return above


def _by_luck(scores: Array, weights: Array, p_values: Array) -> Array:
    """For each of the last entries, how often luck gives its p-value among it and those above.

    A rotation test. `scores` is entries by elections. They are ranked along the direction
    `weights`, and a pair's t statistic depends only on the cosine between their differences and
    the direction (1, ..., 1). For equal entries with normal differences, any two directions at the
    same angle would do as well, so random ones give the null distribution of that cosine for the
    first and the last. Near-copies point the same way, and count as one.
    """
    start, elections = len(scores) - len(p_values), scores.shape[1]
    t = stdtrit(elections - 1, np.maximum(p_values, ROUNDING) / 2)
    observed = np.abs(t) / np.sqrt(t**2 + elections - 1)
    tested, across = _directions(elections)
    ranked, scores = weights.mean() * tested + weights.std() * across, scores - scores[0]

    # By rotation, the entries that come first and last so far.
    first, last = np.hstack([_ends(part @ scores[:start].T) for part in np.split(ranked, _PARTS)])
    lowest, highest = (np.einsum("re,re->r", ranked, scores[end]) for end in (first, last))
    cosines, moved, shares = np.zeros(ROTATIONS), np.arange(ROTATIONS), []
    for k, threshold in enumerate(observed, start):
        along = ranked @ scores[k]
        lower, higher = along < lowest, along > highest
        lowest[lower], first[lower] = along[lower], k
        highest[higher], last[higher] = along[higher], k
        moved = moved if k == start else np.flatnonzero(lower | higher)
        apart = scores[last[moved]] - scores[first[moved]]
        lengths = np.maximum(np.sqrt(np.einsum("re,re->r", apart, apart)), ROUNDING)
        cosines[moved] = np.einsum("re,re->r", apart, tested[moved]) / lengths
        shares.append(np.count_nonzero(cosines >= threshold) / ROTATIONS)
    return np.array(shares)


def _ends(along: Array) -> Array:
    return np.array([along.argmin(axis=1), along.argmax(axis=1)])


@cache
def _directions(elections: int) -> Array:
    """Two arrays of rotations by elections: unit vectors at right angles, always the same."""
    one, other = np.random.default_rng(0).normal(size=(2, ROTATIONS, elections))
    one /= np.linalg.norm(one, axis=1, keepdims=True)
    other -= (one * other).sum(axis=1, keepdims=True) * one
    return np.array([one, other / np.linalg.norm(other, axis=1, keepdims=True)])
