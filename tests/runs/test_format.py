"""What users stored with an earlier release must open in every later one."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

from ballotbench.core.states import STATES
from ballotbench.forecasts.seats import simulate
from ballotbench.runs.store.record import FORMAT
from ballotbench.runs.store.store import Store


@pytest.fixture
def old_store(tmp_path, monkeypatch):
    """Two backtests and a scored file of synthetic draws, written in format 1."""
    zipfile.ZipFile(Path(__file__).with_name("format_1.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_stored_backtest_comes_back_whole(old_store):
    stored = Store().find("polls_ols")
    backtest, config = stored.load()
    assert config["elections"] == [2020, 2024]
    for metrics in (stored.metrics, backtest.metrics):
        assert [metrics["rmse"], metrics["brier"]] == pytest.approx([2.3607622369, 0.0284741071])
    assert backtest.metrics["coverage_80"] == stored.metrics["coverage_80"]
    assert backtest.coefficients.loc[2020].tolist() == pytest.approx(
        [-0.371954, 1.000433], abs=1e-6
    )
    assert backtest.baseline.metrics["rmse"] == pytest.approx(2.6033553376)
    assert simulate(backtest.forecast, 2020).win == pytest.approx(0.935, abs=0.005)


def test_stored_draws_come_back_whole(old_store):
    backtest, _ = Store().find("synthetic draws").load()
    assert backtest.forecast.joint[2024].shares.shape == (2, 51)
    # The two draws lie 2 points either side of each result.
    assert backtest.metrics["crps"] == pytest.approx(1)


def test_the_commands_read_it_and_add_to_it(old_store, ballotbench):
    assert ballotbench("run", "model=last_election", "elections=[2020,2024]").returncode == 0
    board = json.loads(ballotbench("leaderboard", "--format", "json").stdout)
    assert [row["rank"] for row in board] == [1, 2, 3, None]
    for command in (["show", "polls_ols"], ["compare", "polls_ols", "poll_average"], ["report"]):
        assert ballotbench(*command).returncode == 0


@pytest.mark.parametrize(
    ("version", "name", "office", "brier", "seats"),
    [
        (2, "state_space", "senate", 0.0394619514, (50.7, 100)),
        (2, "polls_ols", "governor", 0.0448016400, (15.6, 36)),
        (2, "classifier", "president", 0.0327980804, (269.1, 538)),
        (3, "poll_average", "house", 0.0325129439, (204.4, 435)),
        (3, "state_space", "senate", 0.0396177193, (50.5, 100)),
        (3, "synthetic_draws", "president", 0.0411921569, (341.2, 538)),
    ],
)
def test_later_formats_open_in_every_office(
    version, name, office, brier, seats, tmp_path, monkeypatch, ballotbench
):
    zipfile.ZipFile(Path(__file__).with_name(f"format_{version}.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    backtest, _ = Store().find(name, office).load()
    drawn = simulate(backtest.forecast, backtest.forecast.elections[0])
    assert backtest.metrics["brier"] == pytest.approx(brier)
    assert (drawn.mean, drawn.total) == pytest.approx(seats, abs=0.3)
    board = ballotbench("leaderboard", "--office", office, "--metric", "brier", "--format", "json")
    assert [row["brier"] for row in json.loads(board.stdout)] == pytest.approx([brier])


def test_a_store_of_todays_format_is_kept():
    assert Path(__file__).with_name(f"format_{FORMAT}.zip").exists()


def test_a_run_of_50_elections_is_stored_and_read(home, ballotbench):
    states = sorted(set(STATES) - {"AK", "HI", "DC"})
    rows = pd.MultiIndex.from_product([range(1824, 2025, 4), states], names=["election", "unit"])
    dem = np.random.default_rng(0).integers(4000, 6000, (51, len(states)))
    votes = pd.DataFrame({"dem": dem.ravel(), "rep": 10_000 - dem.ravel(), "electors": 10}, rows)
    for state, since in {"AK": 1960, "HI": 1960, "DC": 1964}.items():
        for year in range(since, 2025, 4):
            votes.loc[(year, state), :] = 6000, 4000, 3
    (home / "synthetic").mkdir()
    votes.astype(int).to_csv(home / "synthetic/results.csv")
    settings = "data.dir=synthetic", "data.bundled=false", "elections=1828-2024"
    done = ballotbench("run", "model=last_election", *settings, "hydra.run.dir=out")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv("out/forecasts.csv").query("unit != 'US'")
    rmse = np.sqrt(np.mean((table["share"] - table["actual"]) ** 2))
    (stored,) = Store().runs()
    assert stored.load()[0].forecast.elections == stored.yearly["election"]
    assert len(stored.targets) == 50
    # SQLite keeps a tag of any length, but MLflow's other databases do not.
    tags = MlflowClient(Store().uri).get_run(stored.id).data.tags
    assert max(map(len, tags.values())) <= 8000
    (row,) = json.loads(ballotbench("leaderboard", "--format", "json").stdout)
    assert (row["rmse"], row["n"]) == (pytest.approx(rmse), len(table))
