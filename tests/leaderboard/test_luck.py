"""Seeded simulations of synthetic models whose state errors are correlated."""

import numpy as np
import pytest
from scipy import stats

from ballotbench.core.president import PRESIDENT
from ballotbench.leaderboard.comparison import compare
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ranking import rank
from ballotbench.leaderboard.tally import Tally
from ballotbench.scoring.metrics import METRICS

TRIALS = 1_000


def errors(rng, elections, models=2):
    """A miss that all models share, and each one's own; both national and by state."""
    shape = (models + 1, elections)
    misses = 1.5 * rng.normal(size=(*shape, 1)) + 1.5 * rng.normal(size=(*shape, 51))
    return misses[0] + misses[1:]


def summarised(name, misses):
    """An entry as the store gives it, which is quick enough for thousands of trials."""
    years = list(range(1972, 1972 + 4 * len(misses), 4))
    yearly = dict.fromkeys([one.column for one in METRICS], np.square(misses).mean(axis=1))
    yearly |= {"election": years, "n": [51] * len(years), "bias": misses.mean(axis=1)}
    tally = Tally.of_summary(yearly, None, dict.fromkeys(years, ""), PRESIDENT)
    return Entry(name, PRESIDENT, None, "loeo", stored_tally=tally)


def winners(trials, metric="rmse"):
    boards = (rank([summarised(str(i), one) for i, one in enumerate(t)], metric) for t in trials)
    return [board.winner.label for board in boards if board.winner]


@pytest.mark.parametrize("elections", [3, 5, 12])
def test_equally_good_models_seldom_have_a_winner(elections):
    rng = np.random.default_rng(elections)
    trials = np.array([errors(rng, elections) for _ in range(TRIALS)])
    assert len(winners(trials)) <= 0.07 * TRIALS
    # The simulation is one in which counting states as independent goes wrong.
    by_state = np.square(trials).reshape(TRIALS, 2, -1)
    assert (stats.ttest_rel(by_state[:, 0], by_state[:, 1], axis=1).pvalue < 0.05).mean() > 0.3


def test_opposite_biases_of_one_size_seldom_have_a_winner():
    rng = np.random.default_rng(0)
    trials = [errors(rng, 12, 1) + np.reshape([0.3, -0.3], (2, 1, 1)) for _ in range(400)]
    assert len(winners(trials, "bias")) <= 0.07 * 400


def test_a_clearly_better_model_is_found():
    rng = np.random.default_rng(0)
    found = winners([errors(rng, 12) * np.reshape([1, 0.5], (2, 1, 1)) for _ in range(200)])
    assert set(found) == {"1"}
    assert len(found) >= 0.9 * 200


def test_compare_and_the_board_name_the_same_winner(entry):
    rng, named = np.random.default_rng(0), []
    for _ in range(20):
        first, second = errors(rng, 5)
        pair = entry("0", first), entry("1", 0.5 * second)
        named.append(compare(*pair).winner)
        assert winners([[first, 0.5 * second]]) == [named[-1]] * bool(named[-1])
    assert set(named) == {"1", None}
