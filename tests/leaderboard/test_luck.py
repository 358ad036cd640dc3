"""Seeded simulations of synthetic models whose state errors are correlated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtr

from ballotbench.leaderboard.comparison import compare
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.ranking import rank
from ballotbench.leaderboard.tally import MeanScores, Tally, Targets
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.scoring.metrics import METRICS, find_metric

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
    yearly |= {"election": years, "bias": misses.mean(axis=1)}
    states = {year: Targets(PRESIDENTIAL_CALENDAR.targets[year], "") for year in years}
    tally = Tally.of_summary(yearly, None, states)
    return Entry(name, PRESIDENTIAL_CALENDAR, None, "loeo", stored_tally=tally)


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


def standings(means, metric="rmse", states=51):
    """How many of these entries, given as mean scores by election, stand above the line."""
    means = np.array(sorted(means, key=lambda one: find_metric(metric).loss(np.mean(one))))
    counts = np.full(means.shape, states)
    return draw_line(find_metric(metric), MeanScores(means, counts), counts[0])[0]


def wild(rng, sizes, elections):
    """Squared errors and Brier scores of heavy-tailed misses whose size differs by election."""
    shape = (len(sizes) + 1, elections)
    misses = rng.standard_t(4, (*shape, 1)) + rng.standard_t(4, (*shape, 51))
    misses = (misses[0] + misses[1:]) * rng.lognormal(0, 0.5, (elections, 1))
    misses, leads = misses * np.reshape(sizes, (-1, 1, 1)), rng.normal(0, 9, (elections, 51))
    wrong = ndtr((leads + misses) / 3) - (leads > 0)
    return {"rmse": np.square(misses).mean(axis=2), "brier": np.square(wrong).mean(axis=2)}


@pytest.mark.parametrize(("entries", "trials"), [(2, 600), (10, 200), (100, 30)])
@pytest.mark.parametrize("elections", [3, 5, 14])
def test_equal_entries_seldom_fall_below_the_line(entries, trials, elections):
    rng = np.random.default_rng([entries, elections])
    scores = [wild(rng, [1] * entries, elections) for _ in range(trials)]
    for metric in ("rmse", "brier"):
        assert np.mean([standings(one[metric], metric) < entries for one in scores]) <= 0.07


def test_the_log_scale_finds_larger_errors_that_raw_squares_miss():
    rng = np.random.default_rng(0)
    trials = np.array([wild(rng, [1, 1.5], 14)["rmse"] for _ in range(200)])
    raw = stats.ttest_rel(trials[:, 0], trials[:, 1], axis=1).pvalue < 0.05
    assert np.mean([standings(one) == 1 for one in trials]) > raw.mean() + 0.2


def test_a_lead_that_passes_one_test_may_fail_among_many_but_not_among_copies():
    rng = np.random.default_rng(0)
    leader, rival = np.full(8, 10.0), 10 * np.exp(0.1 + 0.11 * np.array([1, -1] * 4))
    assert 0.04 < stats.ttest_1samp(np.log(rival / leader), 0).pvalue < 0.05
    assert standings([leader, rival]) == 1
    assert standings([leader, *[rival] * 500]) == 1
    others = 10 * np.exp(0.05 + 0.1 * stats.zscore(rng.normal(size=(20, 8)), axis=1))
    assert standings([leader, rival, *others]) == 22


def test_the_line_is_that_of_simulating_each_step_afresh():
    """Against rotation matrices drawn by scipy, with t-tests and ranking done the long way."""
    rng, checked = np.random.default_rng(5), set()
    rotations = stats.ortho_group.rvs(6, 20_000, np.random.default_rng(1))
    for _ in range(25):
        logs = rng.normal(3, 0.5, 6) + rng.normal(0.07 * np.arange(6)[:, None], 0.1, (6, 6))
        means = np.exp(logs)[np.exp(logs).mean(axis=1).argsort()]
        logs = np.log1p(51 * means)
        turned, shares = (logs - logs[0]) @ rotations, []
        pooled, each = turned @ np.exp(np.median(logs, axis=0)), np.arange(len(rotations))
        for k in range(2, 7):
            apart = (
                turned[each, pooled[:, :k].argmax(axis=1)]
                - turned[each, pooled[:, :k].argmin(axis=1)]
            )
            own = stats.ttest_rel(logs[k - 1], logs[0])
            by_luck = np.mean(apart.mean(axis=1) / stats.sem(apart, axis=1) >= own.statistic)
            shares.append(max(own.pvalue, by_luck))
        if not any(0.04 < share < 0.06 for share in shares):
            expected = max([1, *(k for k, share in enumerate(shares, 2) if share > 0.05)])
            assert standings(means) == expected
            checked.add(expected)
    assert len(checked) >= 4


def test_the_line_stays_under_an_entry_that_is_not_shown_to_be_worse():
    leader = np.full(6, 10.0)
    steady, erratic = leader * np.linspace(1.2, 1.3, 6), leader * [0.5, 0.5, 0.5, 1, 1, 9]
    assert standings([leader, steady]) == 1
    assert standings([leader, steady, erratic]) == 3


def test_one_more_wrong_call_in_each_election_is_only_as_good_as_its_signs():
    def line(elections):
        return standings(1 - np.array([[2] * elections, [3] * elections]) / 51, "accuracy")

    assert [line(elections) for elections in (2, 5, 6)] == [2, 2, 1]


@pytest.mark.parametrize("metric", ["rmse", "pattern_rmse", "mae", "bias", "accuracy"])
def test_the_line_compare_and_the_skill_agree_whatever_the_order(entry, metric):
    rng = np.random.default_rng(3)
    misses = errors(rng, 7, 5) * np.reshape([1, 1.02, 1.1, 1.5, 2], (-1, 1, 1))
    misses += np.reshape([0, 0, 0, -1, -10], (-1, 1, 1))
    entries = [entry(str(i), one, misses[0]) for i, one in enumerate(misses)]
    board = rank(entries, metric)
    pd.testing.assert_frame_equal(board.table, rank(entries[::-1], metric).table)
    sides = [row.tied_with_leader for row in board.ranked]
    assert sides == sorted(sides, reverse=True)
    assert board.below
    for row in board.ranked:
        pair = compare(row.entry, board.ranked[0].entry, metric)
        assert row.p_value == pytest.approx(pair.p_value)
        assert row.tied_with_leader or pair.winner == board.ranked[0].label
        assert pair.low <= pair.difference <= pair.high
        assert (pair.low > 0) == bool(pair.winner)
        if metric != "bias":
            pair = compare(row.entry, entries[0], metric)
            assert (row.skill_low, row.skill_high) == pytest.approx(
                (pair.skill_low, pair.skill_high)
            )
            assert (row.skill_low * row.skill_high > 0) == bool(pair.winner)


def test_nothing_is_shown_when_the_usual_election_and_the_pooled_score_disagree(entry):
    usually_better = np.array([*np.linspace(0.9, 1.1, 13), 12])[:, None] * np.ones(20)
    found = compare(entry("wild", usually_better), entry("steady", np.full((14, 20), 3)))
    assert (found.difference > 0, found.winner) == (True, None)
    assert found.low < 0 < found.high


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
