"""Where a leaderboard's line goes. Every entry below it is significantly worse than the leader.

The last of k equally good entries trails the first by more than one chosen pair would. So its
paired test must beat what luck does to the first and the last of these very k entries. The entries
are tested from the bottom up, each among those above it, and the line is drawn under the first
whose result luck can explain.
"""

from functools import cache

import numpy as np
from scipy.special import stdtrit

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.paired import ALPHA, ROUNDING, paired_test, pooled_loss, tested_values
from ballotbench.leaderboard.tally import Yearly
from ballotbench.scoring.metrics import Metric

ROTATIONS = 4_000
"""The number of random rotations that stand for what luck does."""
_CHUNKS = 40
"""The rotations are taken in this many chunks, which keeps a large sweep's arrays small."""
_FIRST_BLOCK = 16
_BLOCK_GROWTH = 8
"""The search mostly ends near the bottom, so it starts with few entries and takes ever more."""


def draw_line(metric: Metric, entries: Yearly, target_counts: Array) -> tuple[int, Array]:
    """Return how many entries stand above the line, and each one's p-value against the leader.

    Every entry below a leaderboard's line is significantly worse than the leader, allowing for the
    number of entries. The p-values are those of plain paired tests, without that allowance.
    `entries` holds mean scores in the shape (entries, elections), with the best entry first.
    `target_counts` holds the number of races in each election.
    """
    p_values = paired_test(metric, entries, entries.take(0), target_counts).p_value
    losses = pooled_loss(metric, entries)
    # An entry that does not even lose its plain paired test stays above the line.
    above = _last_place_where(~(p_values < ALPHA))
    # An infinite loss is worse than any finite one, and needs no allowance for luck.
    finite = int(np.isfinite(losses).sum())
    if above < finite:
        values = tested_values(metric, entries, target_counts)[:finite]
        # A pooled score weighs each election's logarithm by the size of its losses.
        typical_losses = np.exp(np.median(np.abs(values), axis=0))
        weights = target_counts if metric.best == "near" else typical_losses
        above = _last_place_explained_by_luck(values, weights, p_values[:finite], above)
    # Equal scores share a rank, and so a side of the line.
    last_equal = _last_place_where(losses <= losses[above - 1] + ROUNDING)
    return max(above, last_equal), p_values


def _last_place_where(condition: Array) -> int:
    """Return the place, counted from 1, of the last True in the array, or 1 if there is none."""
    return int(np.flatnonzero(condition).max(initial=0)) + 1


def _last_place_explained_by_luck(
    values: Array, weights: Array, p_values: Array, at_least: int
) -> int:
    """Return the place of the last entry that is not significantly worse than the leader.

    Among many equally good entries some will trail by luck. So each entry's p-value is adjusted for
    the number of entries down to it, both by Bonferroni's bound and by the rotation test, and the
    smaller result is used. The first `at_least` entries are already known to be above the line.

    `values` holds the tested losses in the shape (entries, elections), with the best entry first,
    and `weights` says how much each election counts in the ranking.
    """
    bonferroni = p_values * _pairs_down_to_each_entry(values)
    end = _last_place_where(bonferroni >= ALPHA)
    # The rotation test is slow, so it climbs from there in ever larger batches of entries.
    block = _FIRST_BLOCK
    while end > at_least:
        start = max(at_least, end - block)
        by_rotation = _rotation_p_values(values[:end], weights, p_values[start:end])
        may_be_luck = np.minimum(by_rotation, bonferroni[start:end]) >= ALPHA
        if may_be_luck.any():
            return start + _last_place_where(may_be_luck)
        end = start
        block *= _BLOCK_GROWTH
    return at_least


def _pairs_down_to_each_entry(values: Array) -> Array:
    """Return Bonferroni's factor for each entry: the number of pairs among it and those above
    it.

    That is k (k - 1) / 2 for k entries. Entries with identical scores count as one, since a copy
    gives luck no further chance.
    """
    _, first_occurrences = np.unique(values, axis=0, return_index=True)
    is_new = np.zeros(len(values), bool)
    is_new[first_occurrences] = True
    distinct = is_new.cumsum()
    return np.asarray(distinct * (distinct - 1) / 2)


def _rotation_p_values(values: Array, weights: Array, p_values: Array) -> Array:
    """Return how often luck gives each of the last entries a paired p-value as low as its own.

    This is a rotation test. `values` has the shape (entries, elections), and `p_values` belongs
    to its last rows. Each of those entries is tested among itself and the entries above it.

    Entries are ranked along the direction `weights`. A pair's t statistic depends only on the
    cosine between their difference and the direction (1, ..., 1): cos = t / sqrt(t^2 + n - 1) for
    n elections. If the entries are equally good and their differences are normal, any two
    directions at the same angle would do as well. So random pairs of directions give the null
    distribution of that cosine for the first and the last entry. Near-copies of a config point the
    same way, and count as one.
    """
    elections = values.shape[1]
    first_tested = len(values) - len(p_values)
    t = stdtrit(elections - 1, np.maximum(p_values, ROUNDING) / 2)
    observed_cosines = np.abs(t) / np.sqrt(t**2 + elections - 1)

    # These have the shape (rotations, elections), and stand for (1, ..., 1) and for `weights`.
    test_directions, perpendiculars = _random_perpendicular_directions(elections)
    rank_directions = weights.mean() * test_directions + weights.std() * perpendiculars
    values = values - values[0]

    # For each rotation, we track the best and the worst entry so far, and their losses.
    best, worst = _best_and_worst(rank_directions, values[:first_tested])
    lowest_loss = _row_products(rank_directions, values[best])
    highest_loss = _row_products(rank_directions, values[worst])
    cosines = np.zeros(ROTATIONS)
    adjusted_p_values = []
    for entry, observed_cosine in enumerate(observed_cosines, first_tested):
        loss = rank_directions @ values[entry]
        is_best = loss < lowest_loss
        best[is_best] = entry
        lowest_loss[is_best] = loss[is_best]
        is_worst = loss > highest_loss
        worst[is_worst] = entry
        highest_loss[is_worst] = loss[is_worst]

        # After the first entry, a cosine changes only if its best or worst entry has changed.
        changed = np.flatnonzero(is_best | is_worst | (entry == first_tested))
        differences = values[worst[changed]] - values[best[changed]]
        lengths = np.maximum(np.sqrt(_row_products(differences, differences)), ROUNDING)
        cosines[changed] = _row_products(differences, test_directions[changed]) / lengths
        adjusted_p_values.append(np.count_nonzero(cosines >= observed_cosine) / ROTATIONS)
    return np.array(adjusted_p_values)


def _best_and_worst(directions: Array, values: Array) -> tuple[Array, Array]:
    """Return which entry would come first, and which last, under each random rotation.

    A rotation weights the elections by a row of `directions`, shaped (rotations, elections).
    `values` holds the losses, shaped (entries, elections). The work is done in chunks, to keep the
    arrays of a large sweep small.
    """
    best, worst = [], []
    for chunk in np.split(directions, _CHUNKS):
        losses = chunk @ values.T
        best.append(losses.argmin(axis=1))
        worst.append(losses.argmax(axis=1))
    return np.concatenate(best), np.concatenate(worst)


def _row_products(left: Array, right: Array) -> Array:
    """Return the dot product of each row of `left` with the same row of `right`."""
    return np.asarray(np.einsum("ij,ij->i", left, right))


@cache
def _random_perpendicular_directions(elections: int) -> tuple[Array, Array]:
    """Return two arrays (rotations, elections) of random unit vectors, at right angles row by
    row.

    The rotation test builds from each pair one random way to test the entries and one to rank them.
    The seed is fixed, so that the same entries always get the same line.
    """
    first, second = np.random.default_rng(0).normal(size=(2, ROTATIONS, elections))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    second -= (first * second).sum(axis=1, keepdims=True) * first
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    return first, second
