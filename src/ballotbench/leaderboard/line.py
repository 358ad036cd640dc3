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
from ballotbench.leaderboard.tally import MeanScores
from ballotbench.scoring.metrics import Metric

ROTATIONS = 4_000
"""The number of random rotations that stand for what luck does."""
_CHUNKS = 40
"""The rotations are taken in this many chunks, which keeps a large sweep's arrays small."""
_FIRST_BLOCK = 16
_BLOCK_GROWTH = 8
"""The search mostly ends near the bottom, so it starts with few entries and takes ever more."""


def draw_line(metric: Metric, scores: MeanScores, race_counts: Array) -> tuple[int, Array]:
    """Return how many entries stand above the line, and each one's p-value against the leader.

    Every entry below a leaderboard's line is significantly worse than the leader, allowing for the
    number of entries. The p-values are those of plain paired tests, without that allowance.
    `scores` holds mean scores in the shape (entries, elections), with the best entry first.
    `race_counts` holds the number of races in each election.
    """
    p_values = paired_test(metric, scores, scores.take(0), race_counts).p_value
    values = tested_values(metric, scores, race_counts)
    losses = pooled_loss(metric, scores)
    return count_above_line(metric, values, losses, p_values, race_counts), p_values


def count_above_line(
    metric: Metric, values: Array, losses: Array, p_values: Array, race_counts: Array
) -> int:
    """Return how many entries stand above the line, given their paired tests against the leader.

    `values` holds what was tested, in the shape (entries, elections), and `losses` the pooled
    scores by which the entries are ordered, best first.
    """
    # An entry that does not even lose its plain paired test stays above the line, and so do all
    # before it. `~(p < ALPHA)` also holds for a p-value of NaN, where there was no test.
    count_above = _last_place_where(~(p_values < ALPHA))
    # An infinite loss is worse than any finite one, and needs no allowance for luck.
    finite_count = int(np.isfinite(losses).sum())
    if count_above < finite_count:
        values = values[:finite_count]
        # The test is on logarithms, but the ranking is on the losses themselves, in which an
        # election with large losses counts for more. The weights say how much. A metric whose best
        # is "near" an ideal, such as bias, takes no logarithm, so its elections count by their
        # races.
        typical_losses = np.exp(np.median(np.abs(values), axis=0))
        weights = race_counts if metric.best == "near" else typical_losses
        count_above = _last_place_explained_by_luck(
            values, weights, p_values[:finite_count], count_above
        )
    # Equal scores share a rank, and so a side of the line.
    last_equal = _last_place_where(losses <= losses[count_above - 1] + ROUNDING)
    return max(count_above, last_equal)


def _last_place_where(condition: Array) -> int:
    """Return the place, counted from 1, of the last True in the array, or 1 if there is none."""
    return int(np.flatnonzero(condition).max(initial=0)) + 1


def _last_place_explained_by_luck(
    values: Array, weights: Array, p_values: Array, known_above: int
) -> int:
    """Return the place of the last entry that is not significantly worse than the leader.

    Among many equally good entries some will trail by luck. So each entry's p-value is adjusted for
    the number of entries down to it, both by Bonferroni's bound and by the rotation test, and the
    smaller result is used. The first `known_above` entries are already known to be above the line.

    `values` holds the tested losses in the shape (entries, elections), with the best entry first,
    and `weights` says how much each election counts in the ranking.
    """
    bonferroni = p_values * _pairs_down_to_each_entry(values)
    end = _last_place_where(bonferroni >= ALPHA)
    # Bonferroni's bound already puts everyone after `end` below the line. The rotation test is
    # sharper but slow, so it climbs from there, taking the entries start:end in growing batches.
    batch_size = _FIRST_BLOCK
    while end > known_above:
        start = max(known_above, end - batch_size)
        by_rotation = _rotation_p_values(values[:end], weights, p_values[start:end])
        may_be_luck = np.minimum(by_rotation, bonferroni[start:end]) >= ALPHA
        if may_be_luck.any():
            return start + _last_place_where(may_be_luck)
        end = start
        batch_size *= _BLOCK_GROWTH
    return known_above


def _pairs_down_to_each_entry(values: Array) -> Array:
    """Return Bonferroni's factor for each entry: the number of pairs down to its place.

    That is k (k - 1) / 2 for the k-th entry. `values` is (entries, elections), best first. Entries
    with identical scores count as one, since a copy gives luck no further chance.
    """
    _, first_occurrences = np.unique(values, axis=0, return_index=True)
    is_new = np.zeros(len(values), bool)
    is_new[first_occurrences] = True
    distinct_so_far = is_new.cumsum()
    return np.asarray(distinct_so_far * (distinct_so_far - 1) / 2)


def _rotation_p_values(values: Array, weights: Array, p_values: Array) -> Array:
    """Adjust the last entries' p-values against the leader for the luck of a field of many.

    This is a rotation test, the continuous kin of a permutation test. `values` holds losses as
    (entries, elections), best first, so each entry is a vector with a coordinate for each of n
    elections. `p_values` belongs to the last rows, and each of those is tested among itself and the
    entries above it.

    Entries are ranked by their dot product with `weights`. A pair's t statistic depends only on the
    cosine between their difference and (1, ..., 1): cos = t / sqrt(t^2 + n - 1). If the entries are
    equally good and their differences are normal, rotating those two directions together changes no
    probability. So we rotate them at random, find who is then first and last, and take that pair's
    cosine. The adjusted p-value is the fraction of rotations in which it is at least the observed
    one. Near-copies of a config point the same way, and count as one.
    """
    election_count = values.shape[1]
    first_tested = len(values) - len(p_values)
    # Each p-value is turned back into its t statistic, and that into a cosine.
    t = stdtrit(election_count - 1, np.maximum(p_values, ROUNDING) / 2)
    observed_cosines = np.abs(t) / np.sqrt(t**2 + election_count - 1)

    # `weights` is its mean times (1, ..., 1), plus a perpendicular part in proportion to its sd.
    # The rotated directions, of shape (rotations, elections), are built to keep that angle.
    test_directions, perpendiculars = _random_perpendicular_directions(election_count)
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
def _random_perpendicular_directions(election_count: int) -> tuple[Array, Array]:
    """Return two arrays (rotations, elections) of random unit vectors, perpendicular row by row.

    The rotation test builds from each pair one random way to test the entries and one to rank them.
    The seed is constant, so that the same entries always get the same verdict.
    """
    first, second = np.random.default_rng(0).normal(size=(2, ROTATIONS, election_count))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    # Gram-Schmidt: take from the second vector its projection on the first.
    second -= (first * second).sum(axis=1, keepdims=True) * first
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    return first, second
