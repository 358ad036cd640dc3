"""Files whose rows or columns hold more than one thing. They are synthetic, or rebuilt here."""

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.data.dataset import bundled

STATES = ["AZ", "CA", "GA", "ID", "MA", "NV", "OH", "OK", "PA", "VT", "WI", "WY"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_command(ballotbench, table, *arguments, name="f.csv"):
    """Save a table, and return the first command with which it is refused."""
    table.to_csv(name, index=False)
    refused = ballotbench("score", *arguments)
    assert refused.returncode
    return next(line for line in refused.stderr.splitlines() if line.startswith("  ballotbench"))


@pytest.mark.parametrize(("office", "brier"), [("house", 0.1), ("senate", 0.125)])
def test_the_races_of_another_office_are_set_aside_by_their_names(office, brier):
    """The Democrats won all four races, and Arizona had no second Senate race."""
    races = ["AZ-S1", "AZ-02", "NV-S1", "TX-07"]
    table = pd.DataFrame({"unit": races, "win_prob": [0.7, 0.8, 0.6, 0.6]})
    scored = bb.score(table, office=office, election=2018)
    assert (scored.scores["n"], scored.scores["brier"]) == (2, pytest.approx(brier))
    assert "Set aside 2 rows" in " ".join(scored.reading)


def test_a_row_for_each_candidate_with_a_column_for_each_day(ballotbench):
    chances = (bundled().outcomes.loc[2016, "actual"][STATES] / 20 - 2).clip(0.02, 0.98)
    table = pd.concat({"Biden": chances, "Trump": 1 - chances}, names=["who", "state"])
    table = table.rename("11/2/2020").reset_index().assign(**{"11/9/2020": 0.5})
    command = first_command(ballotbench, table, "f.csv", "--election", 2020)
    assert "--column candidate=who" in command and "--win-prob 11/2/2020" in command


def test_a_column_that_is_wrong_in_most_rows_can_be_left_out(ballotbench, tmp_path):
    (tmp_path / "mine").mkdir()
    rows = [f"{state},2024-10-01,48,47,3.7" for state in STATES]
    (tmp_path / "mine/polls.csv").write_text("\n".join(["state,date,dem,rep,grade", *rows]))
    assert "ignore: [grade]" in ballotbench("data", "check", "mine").stderr


def test_one_race_is_known_by_its_nominees_under_any_header(ballotbench, tmp_path):
    (tmp_path / "f.csv").write_text("state,share\nMD,55\n")
    names = ["Angela Alsobrooks", "Larry Hogan"]
    table = pd.DataFrame({"Name": names, "Party": ["D", "R"], "pct": [54, 43]})
    flags = ["--office", "senate", "--election", 2024, "--results", "r.csv"]
    assert "state=MD" in first_command(ballotbench, table, "f.csv", *flags, name="r.csv")
