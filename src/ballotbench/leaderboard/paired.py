"""The paired t-test of two entries over elections.

States err together, so the election is the unit of evidence, and never the state. The test is on
the logarithm of each election's score, so that a tenth more error is the same evidence in a calm
year as in a wild one.

A loss is a score turned so that less is better. Arrays have the shape (..., elections), so many
entries can be tested at once.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.tally import MeanScores
from ballotbench.scoring.metrics import Metric

ALPHA = 0.05
"""The significance level of every test."""
ROUNDING = 1e-10
"""Scores that are nearer than this count as equal."""


class PairedTest(NamedTuple):
    """How much worse an entry is than its rival. Each 95% interval excludes 0 just if p < 0.05."""

    difference: Array
    """The entry's loss minus the rival's, in the metric's units."""
    low: Array
    high: Array
    p_value: Array
    """It is missing where nothing can be tested, as with one election."""
    skill: Array
    """One minus the entry's loss over the rival's."""
    skill_low: Array
    skill_high: Array


class _TTest(NamedTuple):
    """The ends of a 95% interval, and the t statistic."""

    low: Array
    high: Array
    t: Array


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def paired_test(
    metric: Metric, entry: MeanScores, rival: MeanScores, race_counts: Array
) -> PairedTest:
    """Test whether the entry and its rival differ on this metric, by a t-test over elections.

    States err together, so each election counts as one observation. Both arguments hold mean scores
    in the same elections, and `race_counts` the number of races in each. A metric whose best is
    `near` an ideal, as bias is, is tested on its distance from that, and any other on the logarithm
    of its losses.
    """
    entry_loss = pooled_loss(metric, entry)
    rival_loss = pooled_loss(metric, rival)
    difference = _without_rounding_error(entry_loss - rival_loss)
    if metric.best == "near":
        test = _test_distances_from_ideal(metric, entry, rival)
        # The rival's bias or coverage can be ideal by chance, so a ratio to it means nothing.
        ratios = np.full((3, *difference.shape), np.nan)
    else:
        test, ratio_interval = _test_log_losses(metric, entry, rival, race_counts)
        # t is positive if the typical election favours the same entry as the pooled score.
        test = test._replace(t=np.sign(difference) * test.t)
        ratios = np.array([entry_loss / rival_loss, *ratio_interval])
        ratios = np.where((rival_loss > 0) & (rival_loss < np.inf), ratios, np.nan)
    # `ratios` holds the ratio of the losses and the low and high ends of its interval. Skill is 1 -
    # ratio, so the ends change places.
    skill, skill_high, skill_low = 1 - ratios

    p_value = _two_sided_p_value(test.t, difference, len(race_counts))
    # The test weighs elections equally on a log scale, while the reported difference pools all
    # races. So the difference can fall outside the interval, which is then stretched to reach it.
    return PairedTest(
        difference=difference,
        low=np.minimum(test.low, difference),
        high=np.maximum(test.high, difference),
        p_value=p_value,
        skill=skill,
        skill_low=np.minimum(skill_low, skill),
        skill_high=np.maximum(skill_high, skill),
    )


@np.errstate(all="ignore")
def p_value_of_gaps(gaps: Array, pooled_gap: Array) -> Array:
    """Return the p-value of `paired_test`, given each election's gap in the tested values.

    `pooled_gap` is the entry's pooled loss minus its rival's. The p-value is 1 if that and the
    typical election favour different entries.
    """
    t = np.sign(_without_rounding_error(pooled_gap)) * _t_test(gaps).t
    return _two_sided_p_value(t, pooled_gap, gaps.shape[-1])


def _two_sided_p_value(t: Array, difference: Array, election_count: int) -> Array:
    """Return the p-value of t. A negative t gives 1, since the evidence then points both ways."""
    p_value = np.minimum(2 * stdtr(election_count - 1, -t), 1)
    return np.where(np.isinf(difference) & (election_count > 1), 0.0, p_value)


def pooled_loss(metric: Metric, scores: MeanScores) -> Array:
    """Return the metric over all elections together, turned so that less is better."""
    return np.asarray(metric.loss(metric.value(scores.pooled)))


def tested_values(metric: Metric, scores: MeanScores, race_counts: Array) -> Array:
    """Return the value that is tested for each election: log(1 + the sum of its races' losses).

    The 1 keeps an election with next to no error from deciding the test. A metric whose best is
    "near" an ideal, such as bias or coverage, is judged on its mean over all elections, so it gets
    no logarithm.
    """
    if metric.best == "near":
        return _loss_contributions(metric, scores)
    totals = _total_losses(metric, scores, race_counts)
    return np.asarray(np.sign(totals) * np.log1p(np.abs(totals)))


def difference_contributions(metric: Metric, entry: MeanScores, rival: MeanScores) -> Array:
    """Split the entry's loss minus its rival's into a part for each group, such as each state.

    This shows a reader where one entry gained on the other. The parts sum to the difference, and
    are missing if both losses are infinite.
    """
    if np.isinf(entry.means).any() and np.isinf(rival.means).any():
        return np.full(len(entry.means), np.nan)
    parts = _loss_contributions(metric, entry) - _loss_contributions(metric, rival)
    if metric.root_of:
        # The metric is a root, as the RMSE is of the MSE, and the parts so far are of the MSE. They
        # are rescaled by sqrt(a) - sqrt(b) = (a - b) / (sqrt(a) + sqrt(b)).
        parts = parts / max(metric.value(entry.pooled) + metric.value(rival.pooled), ROUNDING)
    return _without_rounding_error(parts)


def _total_losses(metric: Metric, scores: MeanScores, race_counts: Array) -> Array:
    """Return the sum of the targets' losses in each election."""
    # An election of nothing but toss-ups has no accuracy, and is given the entry's overall one.
    means = np.where(scores.counts == 0, scores.pooled[..., None], scores.means)
    return np.asarray(metric.loss(means) * race_counts)


def _test_log_losses(
    metric: Metric, entry: MeanScores, rival: MeanScores, race_counts: Array
) -> tuple[_TTest, Array]:
    """Run the t-test on the elections' differences in log(1 + total loss).

    Return the test, with its interval converted to a difference in the metric's units, and the
    same interval as a ratio of the entry's loss to the rival's, of the shape (2, ...).
    """
    test = _t_test(
        tested_values(metric, entry, race_counts) - tested_values(metric, rival, race_counts)
    )
    totals = [np.abs(_total_losses(metric, scores, race_counts)) for scores in (entry, rival)]
    # The interval is for log(1 + total), and we need one for log(total), the log of the ratio. The
    # derivative of the first by the second is total / (1 + total), so we divide by its mean over
    # the elections and the two entries (the delta method).
    slope = sum((total / (1 + total)).mean(axis=-1) for total in totals) / 2
    log_ratios = np.array([test.low, test.high]) / np.maximum(slope, ROUNDING)
    # `value` takes the square root for a metric such as the RMSE.
    ratios = metric.value(np.exp(log_ratios))
    # Two losses with the sum s and the ratio r differ by s (r - 1) / (r + 1) = s (1 - 2 / (r + 1)).
    sum_of_losses = sum(metric.value(total.sum(axis=-1) / race_counts.sum()) for total in totals)
    low, high = sum_of_losses * (1 - 2 / (ratios + 1))
    return _TTest(low, high, test.t), ratios


def _test_distances_from_ideal(metric: Metric, entry: MeanScores, rival: MeanScores) -> _TTest:
    """Test whether the entry or its rival is nearer to the ideal, on a metric such as bias.

    Let a and b be their signed distances from it, such as a coverage minus 80%. Only their size
    matters, so +1 and -1 are equally good. Since a^2 - b^2 = (a - b)(a + b), the sizes differ only
    if both the difference and the sum differ from zero. The result is therefore the weaker of those
    two t-tests.
    """
    election_count = entry.means.shape[-1]
    # These are scaled so that their plain mean over the elections is the pooled figure.
    entry_deviations = _deviation_contributions(metric, entry) * election_count
    rival_deviations = _deviation_contributions(metric, rival) * election_count
    of_difference = _t_test(entry_deviations - rival_deviations)
    of_sum = _t_test(entry_deviations + rival_deviations)
    # Since a = (sum + difference) / 2 and b = (sum - difference) / 2, we can work out |a| - |b| at
    # the four combinations of the two intervals' ends. Their range is its interval.
    corners = [
        (np.abs(total + difference) - np.abs(total - difference)) / 2
        for total in (of_sum.low, of_sum.high)
        for difference in (of_difference.low, of_difference.high)
    ]
    weaker_t = np.minimum(np.abs(of_difference.t), np.abs(of_sum.t))
    return _TTest(np.min(corners, axis=0), np.max(corners, axis=0), weaker_t)


def _t_test(values: Array) -> _TTest:
    """Run a one-sample t-test of whether the mean over the last axis, the elections, is 0.

    With one election, or an infinite value, the results are missing.
    """
    values = _without_rounding_error(values)
    election_count = values.shape[-1]
    mean = values.mean(axis=-1)
    sum_of_squares = np.square(values - mean[..., None]).sum(axis=-1)
    standard_error = np.sqrt(sum_of_squares / (election_count - 1) / election_count)
    # If the value is the same in every election, as a gap in wrong calls can be, the standard error
    # is 0 and t would be infinite. Only the signs are then evidence: n equal signs have a one-sided
    # chance of 0.5^n. We take the standard error that gives the t with that chance.
    sign_test_t = -stdtrit(election_count - 1, max(0.5**election_count, ROUNDING))
    standard_error = np.where(standard_error < ROUNDING, np.abs(mean) / sign_test_t, standard_error)
    half_width = stdtrit(election_count - 1, 1 - ALPHA / 2) * standard_error
    t = np.where(standard_error == 0, 0.0, mean / standard_error)
    return _TTest(mean - half_width, mean + half_width, t)


def _loss_contributions(metric: Metric, scores: MeanScores) -> Array:
    """Split the pooled distance from the metric's ideal into a part for each election or state.

    The parts are signed so that more is worse, and two entries' parts can then be subtracted. For a
    bias, a part is negative if it offsets the overall bias.
    """
    parts = _deviation_contributions(metric, scores)
    if metric.best == "near":
        is_below_ideal = parts.sum(axis=-1, keepdims=True) < 0
        return np.where(is_below_ideal, -parts, parts)
    return -parts if metric.best == "high" else parts


def _deviation_contributions(metric: Metric, scores: MeanScores) -> Array:
    """Return each election's part of the pooled mean score minus the metric's ideal."""
    return MeanScores(scores.means - metric.ideal, scores.counts).contributions


def _without_rounding_error(differences: Array) -> Array:
    """Set to exactly 0 the differences that are no more than rounding error."""
    return np.where(np.abs(differences) < ROUNDING, 0.0, differences)
