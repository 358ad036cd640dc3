from math import inf, isnan, nan

import numpy as np
import pytest
from scipy import stats

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.comparison import compare


def test_the_test_is_a_paired_t_test_on_the_log_of_each_elections_squared_error(entry):
    a, b = np.random.default_rng(1).normal(0, 8, size=(2, 9, 30))
    found = compare(entry("A", a), entry("B", b))
    reference = stats.ttest_rel(*(np.log1p(np.square(one).sum(axis=1)) for one in (a, b)))
    rmse = [np.sqrt(np.square(one).mean()) for one in (a, b)]
    assert found.p_value == pytest.approx(reference.pvalue)
    assert found.difference == pytest.approx(rmse[0] - rmse[1])
    ratios = np.exp(np.array(reference.confidence_interval()) / 2)
    assert [1 - found.skill_high, 1 - found.skill_low] == pytest.approx(ratios, rel=1e-3)
    for end, ratio in zip((found.low, found.high), ratios, strict=True):
        assert (sum(rmse) + end) / (sum(rmse) - end) == pytest.approx(ratio, rel=1e-3)
    assert found.by_election["a"].tolist() == pytest.approx(np.sqrt(np.square(a).mean(axis=1)))


@pytest.mark.parametrize("metric", ["rmse", "mae", "bias", "accuracy"])
def test_the_states_sum_to_the_difference_and_swapping_the_pair_mirrors_it(entry, metric):
    a, b = 3 * np.random.default_rng(2).normal(size=(2, 4, 10))
    a[0, :7] = nan
    first, second = entry("A", a), entry("B", b)
    found, swapped = compare(first, second, metric), compare(second, first, metric)
    assert found.difference != 0
    assert found.by_unit["contribution"].sum() == pytest.approx(found.difference)
    assert (swapped.low, swapped.high) == pytest.approx((-found.high, -found.low))
    assert swapped.verdict == found.verdict


def test_one_election_claims_nothing_and_gives_the_swing_that_reverses_it(entry):
    found = compare(entry("A", [1, 1]), entry("B", [3, 3]))
    assert found.winner is None
    assert isnan(found.p_value)
    assert found.reversing_swing == pytest.approx(2.01)
    assert "2.01 points of share to the Democrat" in found.verdict


def test_a_swing_reverses_the_brier_score_where_a_state_flips(entry):
    found = compare(entry("A", [0], win_prob=0.6), entry("B", [0], win_prob=0.9), "brier")
    assert found.reversing_swing == pytest.approx(-2.01)
    assert found.verdict.startswith("B did better than A")


def test_no_swing_reverses_a_lead_in_the_pattern_alone(entry):
    found = compare(entry("A", [1, -1]), entry("B", [2, -2]))
    assert found.reversing_swing == inf
    assert "No uniform swing" in found.verdict


def test_only_shared_targets_count_and_a_note_says_so(entry):
    published = {"validation": None, "verified": True}
    found = compare(entry("A", [[1], [5]]), entry("B", [[2], [nan]], facts=published))
    assert (found.a_score, found.b_score, found.n) == (1, 2, 1)
    assert "1 of the 2 of A" in found.notes[0]
    assert "designed after" in found.notes[1]


def test_equal_forecasts_are_level(entry):
    found = compare(entry("A", [[1], [2]]), entry("B", [[1], [2]]))
    assert (found.winner, found.p_value) == (None, 1)
    assert "level" in found.verdict


def test_an_infinite_log_loss_loses_to_a_finite_one_and_not_to_another(entry):
    def odds(name, *chances):
        return entry(name, np.zeros((2, 2)), win_prob=np.reshape(chances, (2, 2)))

    sure = odds("sure", 0, 1, 1, 1)
    found = compare(sure, odds("unsure", 0.6, 0.6, 0.6, 0.6), "log_loss")
    assert (found.a_score, found.winner) == (inf, "unsure")
    assert found.by_election["a"].tolist() == [inf, 0]
    assert compare(sure, odds("also sure", 1, 1, 1, 0), "log_loss").winner is None


def test_pairs_that_cannot_be_compared_are_refused_with_the_cause(entry):
    first = entry("A", [[1], [nan]])
    with pytest.raises(UserError, match="no target"):
        compare(first, entry("B", [[nan], [1]]))
    with pytest.raises(UserError, match="different results in 1972"):
        compare(first, entry("B", [1], actual=53))
    with pytest.raises(UserError, match="A has no brier"):
        compare(first, first, "brier")
    with pytest.raises(UserError, match="A has no rmse for 1976"):
        compare(first, first, elections=[1972, 1976])


def test_patterns_are_compared_about_the_mean_miss_of_the_shared_states(entry):
    found = compare(entry("A", [1, 3, 30]), entry("B", [0, 4, nan]), "pattern_rmse")
    assert (found.a_score, found.b_score, found.reversing_swing) == (1, 2, inf)
