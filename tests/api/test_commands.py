"""Each command gives what its Python function does."""

import json

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.text import jsonable
from ballotbench.models import LastElection, PollsOLS


@pytest.fixture
def printed(ballotbench, home):
    def run(*arguments):
        done = ballotbench(*arguments, "--format", "json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def flat(value, path=""):
    """Every leaf by its path, since `approx` does not look inside nested values."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in flat(part, f"{path}/{key}").items()}


def assert_same(command, python):
    assert flat(command) == pytest.approx(flat(jsonable(python)), abs=1e-9)


def test_a_backtest_equals_the_commands(ballotbench, home):
    settings = "validation=forward", "horizon=30", "elections=2000-2024", "uncertainty.df=5"
    done = ballotbench("run", "model=polls_ols", "model.days=14", *settings, "hydra.run.dir=out")
    assert done.returncode == 0, done.stderr
    result = bb.backtest(
        PollsOLS(days=14),
        validation="forward",
        horizon=30,
        elections="2000-2024",
        uncertainty=bb.Uncertainty(df=5),
    )
    pd.testing.assert_frame_equal(
        pd.read_csv("out/forecasts.csv"), result.forecasts, check_dtype=False, rtol=0, atol=1e-9
    )
    metrics = json.loads((home / "out/metrics.json").read_text())
    assert_same(metrics, result.metrics | {"in_sample_rmse": result.in_sample_rmse()})
    assert bb.score(result.forecast).scores["crps"] == pytest.approx(result.metrics["crps"])


def test_score_equals_the_command(printed, home):
    (home / "synthetic.csv").write_text(
        "state,date,share,sd,win_prob\nPA,2024-10-01,51,3,0.6\nPA,2024-11-04,49,2,0.3\n"
        "GA,2024-10-01,48,3,0.2\nME-2,2024-10-01,46,4,0.1\n"
    )
    found = bb.score("synthetic.csv", horizon=30, units="all")
    command = printed("score", "synthetic.csv", "--horizon", 30, "--units", "all")
    assert_same(command, {"name": "synthetic"} | found.to_dict())
    assert command["n"] == 3


def test_rank_and_compare_equal_the_commands(ballotbench, printed):
    ballotbench("run", "-m", "model=polls_ols,last_election")
    entries = {"polls_ols": bb.backtest(PollsOLS()), "last_election": bb.backtest(LastElection())}
    options = "--metric", "brier", "--elections", "1992-2024"
    table = bb.rank(entries, "brier", elections="1992-2024")
    # Only a stored run has these.
    columns = table.columns.drop(["id", "model"], errors="ignore")
    board = [{key: row[key] for key in columns} for row in printed("leaderboard", *options)]
    assert_same(board, table[columns].to_dict("records"))
    found = bb.compare(entries, "brier", elections="1992-2024")
    assert_same(printed("compare", *entries, *options), found.to_dict())
    assert found.n == 9 * 51


def test_a_forecast_equals_the_commands(printed):
    outlook = bb.forecast_election(PollsOLS(), election=2020, as_of="2020-09-01", seed=3)
    command = printed("forecast", "model=polls_ols", "election=2020", "as_of=2020-09-01", "seed=3")
    assert_same({key: command[key] for key in outlook.summary}, outlook.summary)
    np.testing.assert_allclose(command["electors_chances"], outlook.college.chances)
    units = pd.DataFrame(command["units"]).set_index("unit").drop(columns="date")
    pd.testing.assert_frame_equal(units, outlook.table[units.columns], check_dtype=False)
    assert command["notes"] == list(outlook.notes)
