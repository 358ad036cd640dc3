"""Unusual layouts give their tidy twin's figures, as saved or as offered. All are synthetic."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import pytest

import ballotbench as bb

FORECAST = "state,share|OH,47|NV,52|CO,55"
RESULTS = "state,dem,rep|OH,4500,5500|NV,4900,5100|CO,5600,4400"
RMSE = ((2**2 + 3**2 + 1**2) / 3) ** 0.5


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def score(ballotbench):
    """Score a forecast as saved or, if it is refused, by the first command that is offered."""

    def score(forecast=FORECAST, results=RESULTS, flags="--election 2024"):
        Path("f.csv").write_text(forecast.replace("|", "\n"))
        Path("r.csv").write_text(results.replace("|", "\n"))
        command = f"score f.csv --results r.csv --results-keep-incomplete --format json {flags}"
        done = ballotbench(*shlex.split(command))
        if done.returncode:
            offers = re.findall("^  ballotbench (.*)$", done.stderr, re.MULTILINE)
            assert offers, done.stderr
            done = ballotbench(*shlex.split(offers[0]))
        return json.loads(done.stdout)

    return score


def read_polls(text, office="president", election=2024):
    """Return a list's polls as saved or, if it is refused, with the first reading.yaml offered."""
    folder = Path("mine" if office == "president" else f"mine/{office}")
    folder.mkdir(parents=True)
    (folder / "polls.csv").write_text(text.replace("|", "\n"))
    checked = bb.check_data("mine", office=office)
    if checked.problems:
        offer = re.search("save this:\n((  .*\n?)+)", checked.advice)
        assert offer, checked.problems
        (folder / "reading.yaml").write_text(textwrap.dedent(offer[1]))
    polls = bb.load_data("mine", office=office)["polls"]
    return polls[polls["election"] == election]


@pytest.mark.parametrize(
    "forecast",
    [
        "dem_OH,dem_NV,dem_CO|46,51,54|48,53,56",
        "sim,Ohio margin,Nevada margin,Colorado margin|1,-8,2,8|2,-4,6,12",
        "rep_share_OH,rep_share_NV,rep_share_CO|53,48,45",
        "state,share|Ohio (17),47|Nevada (6),52|Colorado (10),55",
        "state,date,share|OH,Oct 2024,47|NV,Oct 2024,52|CO,Oct 2024,55|OH,2024-09,40",
    ],
)
def test_forecasts(score, forecast):
    assert score(forecast)["rmse"] == pytest.approx(RMSE)


@pytest.mark.parametrize(
    "results",
    [
        "state,dem_votes,total|OH,4500,10000|NV,4900,10000|CO,5600,10000",
        "state,Trump,total votes|OH,5500,10000|NV,5100,10000|CO,4400,10000",
    ],
)
def test_results(score, results):
    assert score(results=results)["rmse"] == pytest.approx(RMSE)


@pytest.mark.parametrize(
    "polls",
    [
        "state,end_date,dem,rep|PA,2024-09,48,47|PA,November 2024,49,48",
        "state,year,month,dem,rep|PA,2024,9,48,47|PA,2024,11,49,48",
    ],
)
def test_a_month_stands_for_its_last_day_up_to_the_eve(polls):
    assert read_polls(polls)["end_date"].astype(str).tolist() == ["2024-09-30", "2024-11-04"]
