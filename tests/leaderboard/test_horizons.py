from math import nan

import numpy as np
import pytest

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.leaderboard.horizons import by_horizon
from ballotbench.models import PollsOLS


@pytest.fixture
def entries(entry):
    def at(horizon, name, errors, **columns):
        name = name + f" horizon={horizon}" * (horizon > 1)
        return entry(name, errors, facts={"horizon": horizon}, **columns)

    return at, [
        at(1, "A", [[1, 1], [9, 9]]),
        at(30, "A", [[2, 2], [nan, nan]]),
        at(1, "B", [[3, 3], [0, 0]]),
        at(30, "B", [[4, 4], [4, 4]]),
        at(1, "once", [[5, nan], [5, 5]]),
    ]


def test_every_cell_is_on_the_targets_that_the_swept_models_share(entries):
    found = by_horizon(entries[1])
    assert found.table.to_dict("index") == {"A": {1: 1, 30: 2}, "B": {1: 3, 30: 4}}
    assert "leaves out 1976 for the sake of A." in found.caveats[0]
    assert "once: not ranked, covers 1 of 2 races." in found.caveats
    common = by_horizon(entries[1], common=True)
    assert (common.table.loc["once", 1], [board.n for board in common.boards]) == (5, [1, 1])


def test_horizons_that_cannot_be_set_side_by_side_are_refused(entries):
    at, made = entries
    with pytest.raises(UserError, match="horizon of 7 days"):
        by_horizon(made, horizons=[1, 7])
    with pytest.raises(UserError, match="different results"):
        by_horizon([*made, at(60, "A", [[1, 1]], actual=40)])
    with pytest.raises(UserError, match="races 60 days before"):
        by_horizon([*made, at(60, "lone", [[1, nan]])])


def test_from_python_the_in_sample_error_is_that_of_the_shared_elections():
    runs = [
        bb.backtest(PollsOLS(), horizon=1, elections=[2016, 2020, 2024]),
        bb.backtest(PollsOLS(), horizon=30, elections=[2020, 2024]),
    ]
    table = bb.by_horizon({"ols": runs}, "in_sample_rmse")
    expected = [np.hypot(*map(run.in_sample_rmse, (2020, 2024))) / 2**0.5 for run in runs]
    assert table.loc["ols"].tolist() == pytest.approx(expected)
    assert f"ols & {expected[0]:.2f} & {expected[1]:.2f}" in bb.to_latex(table)
