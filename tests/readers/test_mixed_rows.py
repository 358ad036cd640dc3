"""Files whose rows or columns hold more than one thing. They are synthetic, or rebuilt here."""

import textwrap

import numpy as np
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


def test_a_column_for_each_draw_under_a_header_with_a_blank_corner():
    shares = np.random.default_rng(0).normal([[44], [51], [60]], 3, (3, 200))
    names = [f"Trial{number}" for number in range(1, 201)]
    pd.DataFrame(shares, ["Ohio", "Nevada", "Illinois"], names).to_csv("f.csv")
    table = bb.score("f.csv", election=2020).forecast.table.set_index("unit")
    assert table["share"][["OH", "NV", "IL"]].to_numpy() == pytest.approx(shares.mean(axis=1))
    assert table["win_prob"]["NV"] == pytest.approx((shares[1] > 50).mean())


def test_both_candidates_early_counts_are_not_taken_for_the_forecast(ballotbench):
    real = bundled().outcomes.loc[2020, "actual"][STATES] + np.repeat([0.02, 0.4], [8, 4])
    dem = pd.DataFrame({"vote": real, "median": real + np.tile([3, -2], 6)})
    table = pd.concat({"Biden": dem, "Trump": 100 - dem}, names=["candidate", "state"])
    command = first_command(ballotbench, table.reset_index(), "f.csv", "--election", 2020)
    assert "--share median" in command


def test_polls_with_no_state_are_offered_as_national_beside_the_states(ballotbench, tmp_path):
    (tmp_path / "mine").mkdir()
    rows = [f"{state},2024-10-0{day},48,47" for day, state in enumerate(["", "", "", "PA"], 1)]
    (tmp_path / "mine/polls.csv").write_text("\n".join(["state,date,dem,rep", *rows]))
    offer = ballotbench("data", "check", "mine").stderr.partition("save this:\n")[2]
    (tmp_path / "mine/reading.yaml").write_text(textwrap.dedent(offer))
    assert sorted(bb.load_data("mine")["polls"]["unit"]) == ["PA", "US", "US", "US"]


@pytest.mark.parametrize(("also_asked", "shares"), [("Sue Green", [44]), ("Helane Seikaly", [40])])
def test_a_nickname_stands_for_a_nominee_who_has_no_other_row(tmp_path, also_asked, shares):
    (tmp_path / "house").mkdir()
    rows = ["1,Lulu Seikaly,D,44", "1,Van Taylor,R,42", f"2,{also_asked},D,40", "2,Van Taylor,R,45"]
    lines = ["district,date,question_id,candidate,party,pct"]
    lines += [f"TX-3,2020-10-01,{row}" for row in rows]
    (tmp_path / "house/polls.csv").write_text("\n".join(lines))
    assert bb.load_data(tmp_path, office="house")["polls"]["dem"].tolist() == shares


def test_draws_in_columns_are_offered_as_margins_and_are_never_chances():
    margins = np.random.default_rng(0).normal([[-12], [2], [20]], 3, (3, 100))
    table = pd.DataFrame(margins).add_prefix("V").assign(state=["OH", "NV", "IL"])
    with pytest.raises(bb.UserError, match="'target': 'margin'"):
        bb.score(table, election=2020)
    with pytest.raises(bb.UserError, match="cannot be win_prob"):
        bb.score(table, election=2020, value={"target": "win_prob"})
