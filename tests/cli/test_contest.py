"""A folder of a class's files, ranked in one command."""

import json

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.models import PollAverage


@pytest.fixture
def folder(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path / "unfetched"))
    states = sorted(data.races.targets[2024])
    actual = data.outcomes["actual"][2024][states].rename_axis("state")
    tables = {
        "ana.csv": (actual + 1).rename("dem_share"),
        "late/ana.csv": (actual - 3).rename("dem_share"),
        "no_dc.csv": (actual + 2).drop("DC").rename("dem_share"),
        "odds.csv": (0.2 + 0.6 * (actual > 50)).rename("win_prob"),
    }
    (tmp_path / "class/late").mkdir(parents=True)
    for name, table in tables.items():
        table.to_csv(tmp_path / "class" / name)
    for stray in ("syllabus.pdf", ".DS_Store", "~$ana.xlsx"):
        (tmp_path / "class" / stray).write_text("?")
    return tmp_path / "class"


def rows_of(done):
    return {row["name"]: row for row in json.loads(done.stdout)}


def test_a_bad_file_is_named_the_others_rank_and_nothing_is_stored(folder, ballotbench):
    (folder / "broken.csv").write_text("hello\nworld\n")
    done = ballotbench("leaderboard", "class", "--election", 2024, "--format", "json", "--verbose")
    rows = rows_of(done)
    assert (rows["no_dc"]["shared_n"], rows["no_dc"]["leader_score"]) == (50, pytest.approx(1))
    assert {name: row["rank"] for name, row in rows.items()} == {
        "ana": 1, "late/ana": 2, "no_dc": None, "odds": None,
    }  # fmt: skip
    assert rows["late/ana"]["rmse"] == pytest.approx(3)
    assert done.returncode == 1
    said = " ".join(done.stderr.split())
    for part in ("class/broken.csv", "syllabus.pdf", "--fill poll_average", "data fetch published"):
        assert part in said
    assert [path.name for path in folder.parent.iterdir()] == ["class"]


def test_filling_scores_the_gap_on_the_poll_average_here_and_in_python(folder, ballotbench):
    polls = bb.backtest(PollAverage(), elections=2024).scores.set_index("unit")
    expected = np.sqrt((50 * 4 + polls["mse"]["DC"]) / 51)
    done = ballotbench("leaderboard", "class", "--election", 2024, "--fill", "poll_average")
    assert done.returncode == 0
    assert f"2 no_dc [unverified] [1 filled] {expected:.2f}" in " ".join(done.stdout.split())
    assert "Ranked by Brier" in done.stdout

    table = bb.rank("class", elections=2024, fill="poll_average").set_index("name")
    assert table.loc["no_dc", ["rank", "filled", "rmse"]].tolist() == [
        2,
        1,
        pytest.approx(expected),
    ]
    named = bb.rank(
        {"mine": pd.read_csv("class/ana.csv"), "too": "class/late/ana.csv"}, elections=2024
    )
    assert named["name"].tolist() == ["mine", "too"]


def test_a_file_cannot_bring_its_own_results(folder, ballotbench):
    table = bb.backtest(PollAverage(), elections=2024).forecasts
    table.assign(actual=table["share"]).to_csv("cheat.csv", index=False)
    rows = rows_of(ballotbench("leaderboard", "cheat.csv", "--format", "json"))
    states = table[table["unit"].str.fullmatch("[A-Z]{2}") & (table["unit"] != "US")]
    assert rows["cheat"]["mae"] == pytest.approx((states["share"] - states["actual"]).abs().mean())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["class"], "--election 2024"),
        (["empty"], "holds no table"),
        (["absent.csv"], "does not exist"),
        (["class", "--election", 2024, "--fill", "nobody"], "no 'nobody' on this board"),
        (["class", "--horizon", "0"], "Cannot read the horizon"),
    ],
)
def test_a_mistake_gets_its_cause_and_no_board(folder, ballotbench, arguments, message):
    (folder.parent / "empty").mkdir()
    done = ballotbench("leaderboard", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_professionals_of_that_year_join(folder, ballotbench, sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    rows = rows_of(ballotbench("leaderboard", "class", "--election", 2024, "--format", "json"))
    assert (rows["FiveThirtyEight"]["rank"], rows["ana"]["kind"]) == (2, "file")
    assert "The Economist" not in rows
    out = ballotbench("leaderboard", "--published", "--each-election").stdout
    assert "2016" in out.partition("\n\n")[0]
    assert "2008, 2012 have no rmse" in out
