"""Unusual layouts give their tidy twin's figures, as saved or as offered. All are synthetic."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import pandas as pd
import pytest
from guide_examples import BLOCK

import ballotbench as bb
from ballotbench.core.states import STATES
from ballotbench.data.bundle import CONF_DIR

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
    (folder / "polls.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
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


def test_cells_may_be_separated_by_spaces(score):
    assert score(FORECAST.replace(",", "  "))["rmse"] == pytest.approx(RMSE)


def test_a_column_of_winning_parties_does_not_make_a_file_long(score):
    results = "state,total,a,b,party|OH,10100,4500,5500,R|NV,10100,4900,5100,R|CO,10100,5600,4400,D"
    assert score(results=results)["rmse"] == pytest.approx(RMSE)


def results_of_2020():
    return bb.load_data().outcomes["actual"].loc[2020].loc["AK":"IL"].drop("DC")


def test_a_total_of_respondents_is_not_offered_as_the_rival():
    shares = results_of_2020().round()
    rows = [f"{state},2024-10-01,1000,{10 * share:.0f}" for state, share in shares.items()]
    polls = read_polls("|".join(["state,end_date,m,z", *rows]))
    assert polls.set_index("unit")["dem"].to_dict() == pytest.approx(shares.to_dict())


def test_past_results_are_no_polls_under_any_name():
    rows = ["state,end_date,pollster,dem,rep"]
    for state, share in results_of_2020().round().items():
        rows.append(f"{state},2024-01-01,Baseline,{share},{100 - share}")
        rows.append(f"{state},2024-10-01,Acme,{share - 3},{100 - share}")
    rows.append("OH,2024-01-01,2020 election results,45,53")
    assert set(read_polls("|".join(rows))["pollster"]) == {"Acme"}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("Harris 50,Trump 47,Harris 50,Trump 45,Stein 2,Harris 50,Trump 47", [[50, 45], [50, 47]]),
        ("Biden 44,Trump 49,Harris 48,Trump 46", [[48, 46]]),
        ("Harris 50,Harris 48,Trump 47,Trump 45", []),
    ],
)
def test_questions_without_an_id_are_told_apart_by_order(answers, expected):
    parties = {"Harris": "DEM", "Biden": "DEM", "Trump": "REP", "Stein": "GRE"}
    rows = ["state,end_date,candidate,party,pct"]
    for state, text in (("PA", answers), ("WI", "Harris 49,Trump 48")):
        for name, share in map(str.split, text.split(",")):
            rows.append(f"{state},2024-10-01,{name},{parties[name]},{share}")
    polls = read_polls("|".join(rows)).query("unit == 'PA'")
    assert sorted(polls[["dem", "rep"]].to_numpy().tolist()) == expected


def test_polls_of_one_day_without_pollsters_are_all_kept():
    polls = read_polls(
        "state,end_date,candidate,pct|PA,2024-10-01,Harris,50|PA,2024-10-01,Trump,47"
        "|WI,2024-10-01,Harris,49|WI,2024-10-01,Trump,48"
        "|PA,2024-10-01,Harris,46|PA,2024-10-01,Trump,49"
    ).query("unit == 'PA'")
    assert sorted(polls[["dem", "rep"]].to_numpy().tolist()) == [[46, 49], [50, 47]]


def test_a_header_may_hold_a_surname_with_an_apostrophe():
    polls = read_polls("state,end_date,O'Rourke,Cruz|TX,2018-10-01,45,51", "senate", 2018)
    assert polls[["dem", "rep"]].to_numpy().tolist() == [[45, 51]]


def test_one_partys_votes_are_not_offered_as_a_countys_total(score):
    results = "state,county,dem_pct,rep_pct,gop_2020,size|OH,A,40,60,900,1000|OH,B,60,40,90,3000"
    assert score("state,share|OH,53", results)["rmse"] == pytest.approx(2)


def test_a_workbooks_other_sheet_is_named_and_offered(ballotbench):
    Path("r.csv").write_text(RESULTS.replace("|", "\n"))
    states = ["OH", "NV", "CO"]
    with pd.ExcelWriter("f.xlsx") as workbook:
        about = pd.DataFrame({"state": states, "year": 2024, "date": "2024-10-01"})
        about.to_excel(workbook, sheet_name="About", index=False)
        final = pd.DataFrame({"state": states, "share": [47, 52, 55]})
        final.to_excel(workbook, sheet_name="Final", index=False)
    command = "score f.xlsx --election 2024 --results r.csv --results-keep-incomplete --format json"
    offers = re.findall("^  ballotbench (.*)$", ballotbench(*command.split()).stderr, re.MULTILINE)
    assert len(offers) == 1
    assert "--sheet Final" in offers[0]
    assert json.loads(ballotbench(*shlex.split(offers[0])).stdout)["rmse"] == pytest.approx(RMSE)


def test_primaries_and_recalls_are_known_by_a_races_name():
    polls = read_polls(
        "race,end_date,results"
        '|Ohio Governor - Republican Primary,2018-04-01,"DeWine 50, Taylor 20, Other"'
        '|Ohio Governor - DeWine vs. Cordray,2018-10-01,"DeWine 48, Cordray 45"'
        '|Ohio Governor Recall Election - DeWine vs. Cordray,2018-10-02,"DeWine 41, Cordray 52"'
        '|Iowa Governor - Reynolds vs. Hubbell,2018-10-03,"Reynolds 44, Hubbell 46"'
        '|Utah Governor - Republican Runoff (8/10),2018-07-01,"Able 50, Baker 20"'
        '|Texas Governor - Abbott vs. Valdez,2018-10-04,"Abbott 56, Valdez 37"'
        '|Maine Governor - Moody vs. Mills,2018-10-05,"Moody 42, Mills 50"',
        "governor",
        2018,
    )
    assert polls.set_index("unit")["dem"].to_dict() == {"OH": 45, "IA": 46, "TX": 37, "ME": 50}


def test_a_districts_special_election_is_not_novembers_though_the_same_two_ran():
    polls = read_polls(
        "race,end_date,results"
        "|Ohio 12th District Special Election - Balderson vs. O'Connor,2018-08-01,"
        '"Balderson 46, O\'Connor 45"'
        '|Ohio 1st District - Chabot vs. Pureval,2018-10-01,"Chabot 50, Pureval 41"',
        "house",
        2018,
    )
    assert polls.set_index("unit")["dem"].to_dict() == {"OH-1": 41}


def test_a_name_is_corrected_inside_a_list_of_answers():
    polls = read_polls(
        'state,end_date,results|OH,2018-10-01,"DeWine 48, Cordary 45"', "governor", 2018
    )
    assert polls[["dem", "rep"]].to_numpy().tolist() == [[45, 48]]


@pytest.mark.parametrize(
    "results",
    [
        # Only the counties' codes give the state, and one county's name begins like "governor".
        "FIPS,Geographic Name,dem,rep|39001,Gove,4000,500|39003,Elm,500,5000"
        "|32001,Oak,4900,5100|8001,Ash,5600,4400",
        "state,raceYear,dem,rep|OH,2020,10,90|NV,2020,10,90|CO,2020,10,90"
        "|OH,2024,4500,5500|NV,2024,4900,5100|CO,2024,5600,4400",
        "state,results|OH,Harris (D) 45% Trump (R) 55%|NV,Harris (D) 49% Trump (R) 51%"
        "|CO,Harris (D) 56% Trump (R) 44",
    ],
)
def test_columns_of_results_are_known_by_their_cells(score, results):
    assert score(results=results)["rmse"] == pytest.approx(RMSE)


def test_a_column_of_small_numbers_is_offered_as_the_districts():
    polls = read_polls(
        "state,x,end_date,dem,rep|OH,1,2018-10-01,41,50|OH,7,2018-10-01,38,52", "house", 2018
    )
    assert polls.set_index("unit")["dem"].to_dict() == {"OH-1": 41, "OH-7": 38}


def refusal_of(ballotbench, results):
    Path("f.csv").write_text(FORECAST.replace("|", "\n"))
    Path("r.csv").write_text(results.replace("|", "\n"))
    command = "score f.csv --election 2024 --results r.csv --results-keep-incomplete"
    done = ballotbench(*command.split())
    assert done.returncode
    return done.stderr


def test_most_of_a_file_is_never_left_out_as_repeats(ballotbench):
    rows = [f"OH,{4500 + step},{5500 + step}" for step in range(0, 24, 2)]
    assert "skip-rows" not in refusal_of(ballotbench, "|".join(["state,dem,rep", *rows]))


def test_a_stray_repeat_is_not_offered_as_a_part_to_add_up(ballotbench):
    states = sorted(STATES)
    rows = [f"{state},4500,5500,final" for state in states]
    refusal = refusal_of(ballotbench, "|".join(["state,dem,rep,remark", *rows, "OH,40,60,"]))
    assert "added up" not in refusal
    assert f"--results-skip-rows {len(states) + 2}" in refusal


def test_an_offer_says_why_it_leaves_out_a_row_that_the_refusal_did_not_reach(ballotbench):
    results = "state,a,b|OH,4500,5500|NV,4900,5100|CO,5600,4400|Atlantis,4000,6000|UT,3900,6100"
    refusal = refusal_of(ballotbench, results.replace("a,b", "dem_x,rep_x"))
    assert "A further fault: r.csv, row 5: 'Atlantis'" in refusal
    assert "--results-skip-rows 5" in refusal


def test_totals_are_not_read_as_each_partys_votes(ballotbench):
    rows = [f"{state},{party},10000" for state in ("OH", "NV", "CO") for party in "DR"]
    assert "the same votes" in refusal_of(ballotbench, "|".join(["state,party,votes", *rows]))


def test_the_manual_shows_the_refusal_as_it_is_printed(ballotbench):
    page = (CONF_DIR.parent / "docs/files.md").read_text(encoding="utf-8")
    (_, name, forecast), (_, _, refusal) = BLOCK.findall(page)[:2]
    Path(name).write_text(forecast)
    assert ballotbench("score", name).stderr == refusal


def test_a_no_break_space_does_not_make_a_second_pollster():
    polls = read_polls(
        "state,date,pollster,dem,rep|PA,2024-10-01,Acme Polls,48,47"
        "|WI,2024-10-01,Acme\u00a0Polls,49,48"
    )
    assert polls["pollster"].tolist() == ["Acme Polls"] * 2


def test_hints_under_a_slightly_different_name_are_not_ignored():
    Path("polls.csv").write_text("state,date,dem,rep\nPA,2024-10-01,48,47\nWI,2024-10-01,49,48")
    Path("reading.yml").write_text("polls.csv: {skip_rows: [2]}")
    [problem] = bb.check_data(".").problems
    assert "Rename it to reading.yaml" in problem
