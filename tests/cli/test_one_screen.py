"""The default output of `score`, `show` and `forecast`. The forecasts here are synthetic."""

from pathlib import Path

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.scoring.wording import luck_in_words


@pytest.fixture(autouse=True)
def narrow_terminal(home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def screen(done):
    """Return all that a command printed as one line, after checking that it fits a screen."""
    assert done.returncode == 0, done.stderr
    lines = (done.stdout + done.stderr).splitlines()
    assert len(lines) <= 30 and max(map(len, done.stdout.splitlines())) <= 80
    return " ".join(" ".join(lines).split())


def results_of_2020(office):
    outcomes = bb.load_data(office=office).outcomes.reset_index()
    races = bb.load_data(office=office).races.targets[2020]
    rows = outcomes[(outcomes["election"] == 2020) & outcomes["unit"].isin(races)]
    return rows.set_index("unit")["actual"]


@pytest.mark.parametrize("office", ["president", "senate", "governor", "house"])
def test_score_fits_a_screen_and_names_the_office_and_what_luck_cannot_explain(ballotbench, office):
    share = results_of_2020(office) + 3
    table = pd.DataFrame({"share": share, "lo80": share - 1, "hi80": share + 1})
    table.rename_axis("state").to_csv("mine.csv")
    text = screen(ballotbench("score", "mine.csv", "--election=2020", f"--office={office}"))
    assert office in text.partition("rmse 3.00")[0].lower()
    assert "bias 3.00 The mean error: it was too Democratic" in text
    assert f"0 of {len(share)} held the result" in text and "too few to be bad luck" in text
    assert "its calls cannot be tested for luck" in text


def test_races_left_out_are_named_and_do_not_contradict_the_count(ballotbench):
    rows = "".join(f"{unit},0.6\n" for unit in [*results_of_2020("senate").index, "LA"])
    for name in ("one.csv", "two.csv"):
        Path(name).write_text(f"state,win_prob\n{rows}")
    flags = ("--election=2020", "--office=senate")
    alone = screen(ballotbench("score", "one.csv", *flags))
    assert "the 32 Senate races that can be scored 1 other race cannot be scored" in alone
    assert "32 of 32" not in alone and "Republican: LA." in alone
    both = screen(ballotbench("score", "one.csv", "two.csv", *flags))
    assert both.count("Republican: LA.") == 1 and "(senate)" in both


def test_show_says_that_a_recorded_forecast_is_partial(ballotbench):
    Path("two.csv").write_text("state,share\nPA,51\nGA,49\n")
    ballotbench("score", "two.csv", "--election=2020", "--name=two")
    assert "2 of 51 states (partial" in screen(ballotbench("show", "two"))


def test_forecast_leads_with_the_odds_and_lists_the_closest_races(ballotbench):
    command = ("forecast", "model=poll_average", "election=2020", "draws=200")
    text = screen(ballotbench(*command))
    assert text.index("Democrats win") < text.index("The 10 closest of 56")
    assert " WY " not in text and "\nWY " in ballotbench(*command, "--verbose").stdout


@pytest.mark.parametrize(
    ("hits", "words"),
    [
        (69, "too few to be bad luck"),
        (70, "could be luck"),
        (80, "as expected"),
        (90, "could be luck"),
        (91, "too many to be good luck"),
    ],
)
def test_the_verdict_on_luck_follows_the_band_for_races_that_err_together(hits, words):
    bands = {"correlated_band": (70, 90), "independent_band": (75, 85)}
    check = {"check": "coverage_80", "hits": hits, "trials": 100, "expected": 80.2, **bands}
    (line,) = luck_in_words([check], election_count=4)
    assert words in line
