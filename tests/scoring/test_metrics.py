"""A user's own metric, against a calculation by hand."""

import json
import runpy
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import backtest

import ballotbench as bb

OWN = """
import numpy as np
import ballotbench as bb

def cubed(rows):
    return np.abs(rows["share"] - rows["actual"]) ** 3

close = bb.Metric("close", lambda rows: abs(rows["share"] - rows["actual"]) < 3, best="high")
"""


@pytest.fixture
def own(home):
    (home / "own_metrics.py").write_text(OWN)
    yield runpy.run_path("own_metrics.py")
    sys.modules.pop("own_metrics", None)


def by_hand(name, result, since=0):
    table = result.forecasts.query("unit != 'US' and election >= @since")
    miss = (table["share"] - table["actual"])[table["unit"].str.len() == 2].abs()
    return (miss**3 if name == "cubed" else miss < 3).mean()


def test_score_adds_ones_own_metrics_and_skips_a_row_without_a_result(own):
    table = {"election": [2028] * 4, "unit": ["PA", "GA", "OH", "TX"], "share": [51, 46, 44, 45]}
    forecast = bb.Forecast(table | {"actual": [50, 50, 46, None]})
    scores = bb.score(forecast, metrics=[own["cubed"], own["close"]]).scores
    assert [scores["cubed"], scores["close"]] == pytest.approx([(1 + 64 + 8) / 3, 2 / 3])


@pytest.mark.parametrize(("name", "ideal"), [("cubed", 0), ("close", 1)])
def test_rank_and_compare_put_the_better_first(own, name, ideal):
    entries = {"last": backtest("last_election"), "ols": backtest("polls_ols")}
    last, ols = (by_hand(name, result) for result in entries.values())
    board = bb.rank(entries, own[name])
    assert board["name"].tolist() == ["ols", "last"]
    assert board[name].tolist() == pytest.approx([ols, last])
    baseline = by_hand(name, backtest("poll_average"))
    # Skill is the part of the baseline's shortfall that is made up, so it needs the ideal.
    metric = replace(own[name], ideal=ideal) if ideal else own[name]
    skill = bb.rank(entries, metric)["skill"][1]
    assert skill == pytest.approx(1 - (last - ideal) / (baseline - ideal))
    found = bb.compare(entries, own[name])
    assert [found.a_score, found.b_score] == pytest.approx([last, ols])
    assert found.difference == pytest.approx(abs(last - ols))


@pytest.mark.parametrize("name", ["cubed", "close"])
def test_the_commands_use_it_on_runs_of_this_format_and_the_first(own, home, ballotbench, name):
    zipfile.ZipFile(Path(__file__).parents[1] / "runs/format_1.zip").extractall(home)
    assert ballotbench("run", "model=last_election", "elections=[2020,2024]").returncode == 0
    models = ("polls_ols", "poll_average", "last_election")
    expected = {model: by_hand(name, backtest(model), 2020) for model in models}
    options = "--metric", f"own_metrics.{name}", "--format", "json"
    rows = [row for row in json.loads(ballotbench("leaderboard", *options).stdout) if row["rank"]]
    assert {row["name"].split()[0]: row[name] for row in rows} == pytest.approx(expected)
    assert [row[name] for row in rows] == pytest.approx(
        sorted(expected.values(), reverse=name == "close")
    )
    found = json.loads(ballotbench("compare", models[0], models[2], *options).stdout)
    assert [found["a_score"], found["b_score"]] == pytest.approx([*expected.values()][::2])


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (bb.Metric("rmse", lambda rows: rows["share"]), "built-in's name"),
        (lambda rows: rows["share"].mean(), "one number for each row"),
    ],
)
def test_a_faulty_metric_is_refused(metric, message):
    with pytest.raises(bb.UserError, match=message):
        bb.score(backtest("poll_average"), metrics=[metric])
