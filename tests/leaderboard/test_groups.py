"""Boards by group and across offices, against pandas and SciPy."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ballotbench as bb
from ballotbench.leaderboard.groups import by_feature
from ballotbench.models import LastElection, PollAverage, UniformSwing
from ballotbench.runs.store.record import make_record
from ballotbench.runs.store.store import Store

YEARS = [1992, 1996, 2012, 2016, 2020]
SENATE_YEARS = [2012, 2014, 2016, 2018]


@pytest.fixture(scope="module")
def president():
    models = {"polls": PollAverage(), "swing": UniformSwing(), "last": LastElection()}
    return {name: bb.backtest(model, elections=YEARS) for name, model in models.items()}


@pytest.fixture(scope="module")
def senate():
    models = {"polls": PollAverage(), "swing": UniformSwing()}
    return {
        name: bb.backtest(model, office="senate", elections=SENATE_YEARS)
        for name, model in models.items()
    }


@pytest.fixture(scope="module")
def folder(president, senate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    store = Store(f"sqlite:///{folder}/mlflow.db")
    for office, backtests in (("president", president), ("senate", senate)):
        for name, backtest in backtests.items():
            store.save(make_record(name, backtest, {}, name + office, {}, {}))
    return folder


@pytest.fixture
def command(folder, ballotbench, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "80")
    return ballotbench


def scored(forecasts):
    """Return the scored races of a table of forecasts, with their errors."""
    is_state = (forecasts["unit"] != "US") & ~forecasts["unit"].str.fullmatch(r"(ME|NE)-\d")
    rows = forecasts[is_state].dropna(subset="actual")
    return rows.assign(
        squared=(rows["share"] - rows["actual"]) ** 2,
        covered=rows["actual"].between(rows["lo80"], rows["hi80"]),
    )


def groups_by_hand(rows, by):
    if by == "polled":
        return rows["polled"].map({1: "polled", 0: "unpolled"})
    if by == "closeness":
        lead = (rows["poll"] - 50).abs()
        return pd.cut(lead, [-1, 3, 10, 50], labels=["close", "likely", "safe"]).astype(str)
    if by == "era":
        eras = ["before 2000", "2000-2015", "since 2016"]
        return pd.cut(rows["election"], [0, 1999, 2015, 3000], labels=eras).astype(str)
    return rows["region"]


@pytest.mark.parametrize("by", ["polled", "closeness", "region", "era"])
def test_grouped_scores_equal_pandas_on_the_saved_forecasts(by, command, tmp_path):
    assert command("show", "swing", "--office", "president", "-o", tmp_path).returncode == 0
    rows = scored(pd.read_csv(tmp_path / "forecasts.csv"))
    expected = rows.groupby(groups_by_hand(rows, by))
    board = pd.DataFrame(json.loads(command("leaderboard", "--by", by, "--format", "json").stdout))
    found = board[board["name"] == "swing"].set_index("group")
    assert len(found) > 1
    assert found["n"].to_dict() == expected.size().to_dict()
    assert found["rmse"].to_dict() == pytest.approx(np.sqrt(expected["squared"].mean()).to_dict())
    assert found["coverage_80"].to_dict() == pytest.approx(expected["covered"].mean().to_dict())


def test_a_forecast_made_elsewhere_gets_the_same_groups(president):
    polls = president["polls"]
    # Its own `poll` column would make every race close.
    table = polls.forecasts[["election", "unit", "share"]].assign(poll=50.0)
    alone = bb.rank({"file": bb.Forecast(table)}, by="closeness")
    backtest = bb.rank({"polls": polls}, by="closeness")
    pd.testing.assert_frame_equal(alone[["group", "n", "rmse"]], backtest[["group", "n", "rmse"]])


def test_an_entry_with_fewer_races_shows_no_bare_score(president, command, tmp_path):
    rows = scored(president["last"].forecasts).query("election >= 2016")
    rows[["election", "unit", "share"]].to_csv(tmp_path / "mine.csv", index=False)
    arguments = [tmp_path / "mine.csv", "--no-published", "--elections", "2012-2020"]
    printed = command("leaderboard", *arguments, "--by", "region").stdout
    line = next(line for line in printed.splitlines() if line.startswith("mine"))
    assert line.count("%") == 4
    assert "." not in line
    assert max(map(len, printed.splitlines())) <= 80


def test_a_feature_is_cut_into_thirds_or_by_its_values():
    index = pd.MultiIndex.from_product([[2020], list("abcdefg")])
    targets = list(index)
    thirds = by_feature("x", pd.Series([1, 2, 3, 4, 5, 6, np.nan], index)).split(targets)
    sizes = {label: len(members) for label, members in thirds.items()}
    assert sizes == {"low": 2, "middle": 2, "high": 2, "unknown": 1}
    values = by_feature("x", pd.Series([1, 1, 1, -1, 0, 0, 1.0], index)).split(targets)
    assert {label: len(members) for label, members in values.items()} == {"-1": 1, "0": 2, "1": 4}


def test_each_group_of_a_comparison_has_its_own_paired_test(president):
    pair = {name: president[name] for name in ("polls", "last")}
    grouped = bb.compare(pair, by="region")
    logs = []
    for backtest in pair.values():
        south = scored(backtest.forecasts).query("region == 'South'")
        logs.append(np.log1p(south.groupby("election")["squared"].sum()))
    table = grouped.table
    assert table.loc["South", "p_value"] == pytest.approx(stats.ttest_rel(*logs).pvalue)
    assert table["n"].sum() == grouped.whole.n
    assert table["winner"].notna().tolist() == (table["p_value"] < 0.05 / 4).tolist()


def test_across_offices_a_cycle_counts_once(president, senate):
    entries = {name: [president[name], senate[name]] for name in senate}
    board = bb.rank(entries | {"last": president["last"]}, office="all").set_index("name")
    logs = []
    for name, backtests in entries.items():
        rows = pd.concat(
            {i: scored(b.forecasts) for i, b in enumerate(backtests)}, names=["office"]
        )
        assert board.loc[name, "rmse"] == pytest.approx(np.sqrt(rows["squared"].mean()))
        assert board.loc[name, "rmse_senate"] == pytest.approx(senate[name].metrics["rmse"])
        by_office = np.log1p(rows.groupby(["office", "election"])["squared"].sum())
        logs.append(by_office.groupby("election").mean())
    assert board.loc["polls", "elections"] == sorted({*YEARS, *SENATE_YEARS})
    assert board.loc["swing", "p_value"] == pytest.approx(stats.ttest_rel(*logs).pvalue)
    assert board.loc["last", "reason"] == "left out, with no run for senate"


def test_across_offices_fewer_races_are_set_beside_the_leader(president, senate):
    recent = bb.backtest(UniformSwing(), elections=[2016, 2020])
    entries = {"polls": [president["polls"], senate["polls"]], "swing": [recent, senate["swing"]]}
    row = bb.rank(entries, office="all").set_index("name").loc["swing"]
    shared = [president["polls"].forecasts.query("election >= 2016"), senate["polls"].forecasts]
    assert pd.isna(row["rank"])
    assert row["leader_score"] == pytest.approx(
        np.sqrt(scored(pd.concat(shared))["squared"].mean())
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["leaderboard", "--by", "lean"],
        ["leaderboard", "--office", "all"],
        ["compare", "polls", "swing", "--office", "president", "--by", "era"],
    ],
)
def test_every_format_has_the_same_score(arguments, command):
    table = pd.read_csv(io.StringIO(command(*arguments, "--format", "csv").stdout))
    score = table["rmse" if "rmse" in table else "rmse_a"].iloc[0]
    for output_format in ("table", "markdown", "latex"):
        assert f"{score:.2f}" in command(*arguments, "--format", output_format).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "regoin"], "region"),
        (["--by", "era", "--units", "nation"], "--units nation"),
        (["--by", "era", "--horizon", "all"], "single horizon"),
        (["--by", "era", "--office", "all"], "one --office"),
        (["--office", "all", "--model", "last"], "run for senate"),
        (["--office", "all", "--horizon", "30"], "No run is on this board"),
    ],
)
def test_what_cannot_be_grouped_is_refused(arguments, message, command):
    refused = command("leaderboard", *arguments)
    assert refused.returncode != 0
    assert message in refused.stderr


@pytest.mark.parametrize(("version", "office"), [(1, "president"), (2, "senate")])
def test_runs_of_earlier_formats_are_grouped(version, office, ballotbench, tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).parents[1] / f"runs/format_{version}.zip").extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    arguments = ["leaderboard", "--office", office, "--format", "json"]
    leader = json.loads(ballotbench(*arguments).stdout)[0]
    board = pd.DataFrame(json.loads(ballotbench(*arguments, "--by", "closeness").stdout))
    rows = board[board["name"] == leader["name"]]
    assert rows["group"].tolist() == ["close", "likely", "safe"]
    assert np.average(rows["rmse"] ** 2, weights=rows["n"]) == pytest.approx(leader["rmse"] ** 2)
