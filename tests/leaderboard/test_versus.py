"""Entries beside the leader on the races that they share, the verdict, and tied settings."""

from math import isnan, nan

import numpy as np
import pytest
from scipy import stats

import ballotbench as bb
from ballotbench.backtesting.based_on import based_on
from ballotbench.leaderboard.horizons import by_horizon
from ballotbench.leaderboard.ranking import rank
from ballotbench.leaderboard.ties import best_first, idle_setting_notes
from ballotbench.models import PollAverage
from ballotbench.render.tables.boards import board_table


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("seed", range(5))
def test_a_partial_entry_is_scored_and_tested_on_the_races_that_both_have(entry, seed):
    rng = np.random.default_rng(seed)
    leader, rival = rng.normal(0, 3, (8, 6)), rng.normal(0, 9, (8, 6))
    leader[0, 0] = nan
    rival[rng.random(rival.shape) < 0.2] = nan
    rival[6:] = nan
    shared = ~np.isnan(leader + rival)
    _, row = rank([entry("A", leader), entry("B", rival)]).rows

    record = row.to_dict()
    assert record["shared_n"] == shared.sum()
    assert record["leader_score"] == pytest.approx(rmse(leader[shared]))
    assert record["shared_score"] == pytest.approx(rmse(rival[shared]))
    assert record["vs_leader"] == pytest.approx(rmse(rival[shared]) / rmse(leader[shared]) - 1)
    logs = [np.log1p(np.where(shared, errors**2, 0).sum(axis=1))[:6] for errors in (leader, rival)]
    assert record["p_value"] == pytest.approx(stats.ttest_rel(*logs).pvalue)


def test_partial_entries_are_ordered_by_their_gap_and_not_by_their_score(entry):
    board = rank(
        [
            entry("leader", [[1], [8]]),
            entry("calm year", [[2], [nan]]),
            entry("wild year", [[nan], [6]]),
        ]
    )
    assert [(row.label, row.versus.gap) for row in board.partial] == [
        ("wild year", -0.25),
        ("calm year", 1),
    ]
    assert "though wild year does better on the races they share" in board.verdict


def test_the_leaders_borrowed_forecasts_count_in_the_shared_score(entry):
    entries = [entry("A", [1, nan, 1]), entry("B", [9, 9, 9]), entry("C", [nan, 5, nan, 5])]
    rows = {row.label: row for row in rank(entries, fill=entry("filler", [3, 3, 3])).rows}
    assert rows["C"].rank == 1
    assert rows["A"].versus.leader_score == pytest.approx(rmse([3, 5, 3]))
    assert rows["A"].versus.score == pytest.approx(rmse([1, 3, 1]))


def test_other_results_get_no_comparison_and_no_bare_score(entry):
    board = rank([entry("A", [[1, 1], [1, 1]]), entry("B", [[0, nan], [nan, nan]], actual=60)])
    assert isnan(board.rows[1].versus.leader_score)
    assert [row.values["name"] for row in board_table(board).rows_with_figures] == ["A"]


def test_the_verdict_names_just_the_rows_whose_gap_is_not_luck(entry):
    rng = np.random.default_rng(0)
    errors = {
        name: rng.normal(0, sd, (10, 30)) for name, sd in zip("ABCD", (2, 2, 9, 9), strict=True)
    }
    errors["A"] *= 0.97 * rmse(errors["B"]) / rmse(errors["A"])
    errors["D"][:3] = nan
    board = rank([entry(name, misses) for name, misses in errors.items()])
    assert board.verdict == (
        f"A leads (RMSE {rmse(errors['A']):.2f}). In the typical election it significantly beats "
        "C and D; its gap to B could be luck."
    )
    luck = [row.values.get("could_be_luck") for row in board_table(board).rows]
    assert luck == [None, "yes", "no", "no"]


def test_a_partial_entry_that_is_significantly_better_is_not_said_to_be_beaten(entry):
    rng = np.random.default_rng(0)
    better = rng.normal(0, 1, (8, 30))
    better[0] = nan
    board = rank([entry("A", rng.normal(0, 5, (8, 30))), entry("B", better)])
    assert board.verdict.endswith("In the typical election it significantly loses to B.")


def test_rounding_error_does_not_choose_among_tied_runs(entry):
    errors = {"net decay=0.3": 2 - 1e-13, "net decay=0.1": 2 + 1e-13, "net decay=0.2": 2}
    assert best_first(errors, errors.get, str)[0] == "net decay=0.1"
    entries = [entry(name, [[miss], [miss]]) for name, miss in errors.items()]
    board = rank(entries)
    assert board.verdict.startswith("net decay=0.1 leads (RMSE 2.00), tied with")
    assert board.ties == ["For net, decay makes no difference to the RMSE."]
    assert by_horizon(entries).leaders == "net decay=0.1 leads at 1 day."


def test_a_setting_is_idle_only_if_it_ties_whatever_the_others_are():
    scores = {"net a=1 b=1": 1, "net a=1 b=2": 1, "net a=2 b=1": 2, "net a=2 b=2": 2}
    assert idle_setting_notes(scores, "RMSE") == ["For net, b makes no difference to the RMSE."]
    assert idle_setting_notes(scores | {"net a=2 b=2": 2.001}, "RMSE") == []
    assert idle_setting_notes({"net a=1": 1, "other a=2": 1}, "RMSE") == []


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (bb.models.Blend(fundamentals=True, markets=True), "polls, fundamentals, markets"),
        (bb.models.ElasticNet(polls=False), "fundamentals only"),
        (bb.models.Regressor(None, ["poll", "polled", "signed_gdp"]), "polls, signed_gdp"),
        (bb.models.Ensemble({"a": bb.models.MarketsOnly()}), "betting markets"),
        (bb.models.Tuned(PollAverage(), {"train.window": [2, 3]}), "polls"),
    ],
)
def test_what_a_model_is_based_on_follows_its_settings(model, words):
    assert based_on(model, bb.load_data()) == words


def test_a_users_model_can_say_what_it_is_based_on():
    class Mine(PollAverage):
        based_on = "polls, yard signs"

    table = bb.rank({"mine": bb.backtest(Mine(), elections=[2024])})
    assert table["based_on"].tolist() == ["polls, yard signs"]
