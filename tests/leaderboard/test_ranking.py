from math import inf, isnan, nan

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.entry import swing_states
from ballotbench.leaderboard.ranking import rank, rank_each_election
from ballotbench.leaderboard.reasons import Cause


def places(board):
    return [(row.rank, row.label) for row in board.rows]


@pytest.mark.parametrize("shape", [(2, 1), (1, 2)], ids=["an election", "a state"])
def test_skipping_a_hard_target_does_not_rank_above(entry, shape):
    entries = [entry("B", np.reshape([2, nan], shape)), entry("A", np.reshape([1, 5], shape))]
    board = rank(entries)
    assert places(board) == [(1, "A"), (None, "B")]
    assert board.rows[1].reason.startswith("covers 1 of 2 races")
    assert [row.metrics["rmse"] for row in board.rows] == pytest.approx([13**0.5, 2])

    common = rank(entries, common=True)
    assert places(common) == [(1, "A"), (2, "B")]
    assert [row.metrics["rmse"] for row in common.rows] == [1, 2]


def test_naming_the_elections_ranks_an_entry_that_covers_only_those(entry):
    board = rank([entry("A", [[3], [1]]), entry("B", [[2], [nan]])], elections=[1972])
    assert places(board) == [(1, "B"), (2, "A")]
    assert (board.elections, board.n) == ([1972], 1)


def test_as_many_other_states_are_not_taken_for_the_same_targets(entry):
    board = rank([entry("A", [1, 1, nan]), entry("B", [nan, 0, 0])])
    assert board.rows[1].reason == "covers 1 of 2 races, and 1 others"


def test_entries_with_nothing_in_common_are_refused(entry):
    with pytest.raises(UserError, match="no race in common"):
        rank([entry("A", [[1], [nan]]), entry("B", [[nan], [1]])], common=True)


@pytest.mark.parametrize("common", [False, True])
def test_different_results_are_kept_apart(entry, common):
    stale = entry("stale", [[0], [0]], actual=[[52], [53]])
    board = rank([stale, entry("A", [[1], [1]]), entry("B", [[2], [2]])], common=common)
    assert places(board) == [(1, "A"), (2, "B"), (None, "stale")]
    assert board.rows[2].reason == "scored against different results in 1976"


@pytest.mark.parametrize("baseline", [None, [[9], [nan]], [[0], [0]]])
def test_skill_is_blank_without_a_baseline_score_to_divide_by(entry, baseline):
    (row,) = rank([entry("A", [[3], [3]], baseline)]).rows
    assert isnan(row.skill)
    assert isnan(row.skill_low)


def test_an_unranked_entry_has_its_skill_on_its_own_targets(entry):
    partial = entry("B", [[1, nan], [nan, nan]], baseline=[[2, 7], [9, 9]])
    assert rank([entry("A", np.ones((2, 2))), partial]).rows[1].skill == 0.5


def test_the_skill_interval_is_the_paired_t_interval_over_elections(entry):
    own, baseline = np.random.default_rng(0).normal(0, 8, size=(2, 8, 50))
    (row,) = rank([entry("A", own, baseline)], "mae").rows
    own, baseline = np.abs(own).mean(axis=1), np.abs(baseline).mean(axis=1)
    logs = stats.ttest_rel(np.log(own), np.log(baseline)).confidence_interval()
    assert [row.skill_high, row.skill_low] == pytest.approx(1 - np.exp(logs), abs=1e-3)
    assert row.skill == pytest.approx(1 - own.mean() / baseline.mean())


def test_an_entry_without_the_metric_is_unranked_and_shows_what_it_has(entry):
    entries = [entry("odds", [nan, nan], win_prob=0.7), entry("shares", [1, 1])]
    _, odds = rank(entries).rows
    assert (odds.rank, odds.reason) == (None, "has no rmse")
    assert odds.metrics["brier"] == pytest.approx(0.09)
    assert places(rank(entries, "brier")) == [(1, "odds"), (None, "shares")]


def test_a_score_known_for_fewer_states_is_not_shown_beside_the_others(entry):
    (row,) = rank([entry("A", [0, nan], win_prob=0.7)], "brier").rows
    assert row.metrics["n"] == 2
    assert isnan(row.metrics["rmse"])


def test_certain_and_wrong_ranks_last_with_an_infinite_log_loss(entry):
    sure = entry("sure", np.zeros((2, 2)), win_prob=[[1, 1], [1, 0]])
    board = rank([sure, entry("unsure", np.zeros((2, 2)), win_prob=0.1)], "log_loss")
    assert places(board) == [(1, "unsure"), (2, "sure")]
    assert board.rows[1].metrics["log_loss"] == inf


def test_bias_ranks_by_size_coverage_by_distance_and_accuracy_downwards(entry):
    def first(metric, *entries):
        return rank(entries, metric).rows[0].label

    assert first("bias", entry("low", [-3]), entry("near", [1]), entry("high", [2])) == "near"
    four_of_five = entry("honest", np.zeros(5), lo80=[0, 0, 0, 0, 60], hi80=99)
    assert (
        first("coverage_80", entry("all", np.zeros(5), lo80=0, hi80=99), four_of_five) == "honest"
    )
    assert first("accuracy", entry("miss", [-3, 0]), entry("right", [9, 9])) == "right"


def test_a_toss_up_is_covered_but_makes_no_call(entry):
    hedged = entry("hedged", np.zeros((2, 2)), win_prob=[[0.5, 0.9], [0.9, 0.1]])
    board = rank([hedged, entry("bold", np.zeros((2, 2)), win_prob=0.9)], "accuracy")
    assert places(board) == [(1, "bold"), (2, "hedged")]
    assert board.rows[1].metrics["accuracy"] == pytest.approx(2 / 3)


def test_equal_scores_share_a_rank_and_their_wins(entry):
    board = rank([entry("B", [[1], [3]]), entry("A", [[1], [3]]), entry("C", [[5], [2]])])
    assert [(row.rank, row.label, row.won) for row in board.rows] == [
        (1, "A", 1),
        (1, "B", 1),
        (3, "C", 1),
    ]
    assert board.winner is None


def test_one_election_names_no_winner(entry):
    board = rank([entry("A", np.zeros(51)), entry("B", np.full(51, 9))])
    assert board.winner is None
    assert board.verdict.startswith("A leads (RMSE 0.00). One election cannot")


@pytest.mark.parametrize(("configs", "rows"), [(6, 6), (10, 10), (11, 1)])
def test_only_a_large_sweep_folds_to_its_best_row(entry, configs, rows):
    sweep = [entry(f"net {i}", [configs - i], facts={"model": "net"}) for i in range(configs)]
    board = rank([*sweep, entry("other", [40], facts={"model": "other"})])
    assert len(board.rows) == rows + 1
    assert (board.rows[0].label, board.rows[0].best_of) == (f"net {configs - 1}", configs // rows)
    assert len(rank(sweep, fold=False).rows) == configs


def test_another_scheme_or_horizon_is_elsewhere_and_a_published_forecast_joins_either(entry):
    entries = [
        entry("loeo", [1]),
        entry("forward", [1], facts={"validation": "forward"}),
        entry("early", [1], facts={"horizon": 30}),
        entry("live", [2], facts={"validation": None, "verified": True}),
    ]
    board = rank(entries, validation="forward")
    assert places(board) == [(1, "forward"), (2, "live")]
    assert [one.name for one in board.elsewhere] == ["loeo", "early"]
    assert "designed after" in board.caveat
    assert rank(entries, horizon=30).caveat == ""


def test_entries_of_one_name_are_told_apart_by_id(entry):
    twins = [entry("A", [i], facts={"id": str(i) * 32}) for i in (1, 2)]
    assert places(rank(twins)) == [(1, "A (11111111)"), (2, "A (22222222)")]
    assert rank(twins).table["name"].tolist() == ["A", "A"]


def test_each_published_election_gets_a_board_of_those_that_forecast_it(entry):
    live = {"validation": None}
    boards = rank_each_election(
        [
            entry("ours", [[2], [2], [2]]),
            entry("early", [[nan], [1], [nan]], facts=live),
            entry("late", [[nan], [nan], [3]], facts=live),
        ]
    )
    assert [(board.elections, places(board)) for board in boards] == [
        ([1976], [(1, "early"), (2, "ours")]),
        ([1980], [(1, "ours"), (2, "late")]),
    ]


def test_swing_states_are_those_close_in_the_election_before(data):
    close = {unit for year, unit in swing_states(data) if year == 2024}
    assert close == {"AZ", "FL", "GA", "MI", "NC", "NV", "PA", "WI"}


def test_bad_input_is_refused_with_its_cause(entry):
    with pytest.raises(UserError, match="Did you mean brier"):
        rank([], "breir")
    with pytest.raises(UserError, match="score for 2018"):
        rank([entry("A", [1])], elections=[2018])
    table = pd.DataFrame({"election": 2028, "unit": ["PA", "WI"], "share": 51.0})
    with pytest.raises(UserError, match="A has no results"):
        bb.rank({"A": Forecast(table)})
    with pytest.raises(UserError, match="PA in 2028 is there twice"):
        Forecast(table.assign(unit="PA", actual=50.6))


@pytest.mark.parametrize("common", [False, True])
@pytest.mark.parametrize("errors", [[[0], [0]], [[0], [0], [0]], [[0]]])
def test_a_superseded_run_neither_ranks_nor_sets_the_targets(entry, errors, common):
    old = entry("A", errors, facts={"id": "old", "started": 1})
    new = entry("A", [[3], [3]], facts={"id": "new", "started": 2})
    forward = entry("A", [[3], [3]], facts={"validation": "forward", "started": 3})
    board = rank([old, new, forward, entry("B", [[2], [2]])], common=common)
    assert places(board) == [(1, "B"), (2, "A (new)"), (None, "A (old)")]
    assert (board.n, board.rows[2].reason) == (2, "superseded by a newer run of this name")


def test_an_election_with_a_few_results_is_left_out_unless_named(entry):
    errors = np.full((3, 51), 2.0)
    errors[2, 2:] = nan
    skipping = np.zeros((2, 51))
    skipping[1, 0] = nan
    entries = [entry("early", errors), entry("A", np.ones((2, 51))), entry("skips", skipping)]
    board = rank(entries)
    assert places(board) == [(1, "A"), (2, "early"), (None, "skips")]
    assert (board.n, [row.won for row in board.ranked]) == (102, [2, 0])
    assert board.caveat.startswith("1980 is left out")

    named = rank(entries, elections=[1980])
    assert ([row.label for row in named.ranked], named.n, named.caveat) == (["early"], 2, "")


def test_a_board_finds_its_ranked_rows_once_however_often_it_is_asked(entry):
    board = rank([entry("A", [1]), entry("B", [2])])
    assert board.ranked is board.ranked


def test_the_pattern_is_the_spread_of_the_errors_within_each_election(entry):
    rng = np.random.default_rng(0)
    pattern = rng.normal(size=(8, 20))
    shifted = pattern * rng.uniform(0.4, 0.6, (8, 1)) + rng.normal(0, 1, (8, 1))
    entries = [entry("centred", pattern), entry("shifted", shifted)]
    board = rank(entries, "pattern_rmse")
    assert board.rows[0].metrics["pattern_rmse"] == pytest.approx(shifted.var(axis=1).mean() ** 0.5)
    assert board.winner.label == "shifted"
    by_rmse = rank(entries)
    assert "beats no entry significantly" in by_rmse.verdict
    assert "shifted leads, and significantly beats the other" in by_rmse.pattern_notes[0]
    with pytest.raises(UserError, match="no state pattern"):
        rank(entries, "pattern_rmse", units="nation")


def test_filling_lends_only_what_is_lacking_and_marks_the_row(entry):
    filler = entry("filler", [[4, 4, 4], [4, 4, 4]])
    entries = [
        entry("gap", [1, 1, nan]),
        entry("other", [1, nan, 1]),
        entry("odds", [nan], win_prob=1),
    ]
    assert "--fill poll_average" in rank(entries).caveat
    board = rank(entries, fill=filler)
    assert [(row.label, row.filled) for row in board.rows] == [
        ("gap", 1),
        ("other", 1),
        ("odds", 0),
    ]
    assert (board.n, board.rows[0].metrics["rmse"]) == (3, pytest.approx(6**0.5))
    assert board.rows[0].remarks == ["1 race filled"]
    with pytest.raises(UserError, match="no brier to lend"):
        rank(entries, "brier", fill=filler)


def test_an_unranked_row_gives_its_cause_apart_from_the_wording(entry):
    entries = [entry("A", [1, 1]), entry("odds", [nan, nan], win_prob=0.7), entry("B", [1, nan])]
    rows = {row.label: (row.cause, row.lacks_metric) for row in rank(entries).rows}
    assert rows == {
        "A": (None, False),
        "odds": (Cause.LACKS_METRIC, True),
        "B": (Cause.OTHER_TARGETS, False),
    }


def test_a_paper_drops_advice_but_not_a_note_that_merely_starts_like_it(entry):
    facts = {"validation": None}
    board = rank([entry("A", [5, 5]), entry("To rank", [5, nan], facts=facts)])
    table = board.table
    table.attrs = {"caveats": board.caveats}
    typeset = bb.to_latex(table[["name", "rmse"]])
    assert "--fill" in board.caveat and "fill" not in typeset
    assert "To rank is unverified" in typeset


@pytest.mark.parametrize("copied", ["shares", "probabilities"])
def test_honest_elections_do_not_hide_a_copied_one(entry, copied):
    rng = np.random.default_rng(0)
    actual = rng.normal(50, 5, (5, 51))
    errors = rng.normal(0, 4, actual.shape)
    errors[1] = 0
    columns = {}
    if copied == "probabilities":
        columns["win_prob"] = stats.norm.cdf((actual + errors - 50) / 5)
        errors = np.full(actual.shape, nan)
    suspect = entry("A", errors, facts={"validation": None}, actual=actual, **columns)
    assert suspect.too_good.startswith("in 1976")
