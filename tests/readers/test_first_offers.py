"""The first reading that a refusal offers is the right one. Files are made up or rebuilt here."""

import re
import shlex
import textwrap
from pathlib import Path

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.api.results import open_forecast
from ballotbench.data.dataset import bundled
from ballotbench.readers.folder import read_folder as read_data_folder
from ballotbench.readers.offers import UnclearFile

STATES = ["AZ", "CO", "FL", "GA", "IA", "NC", "NH", "NV", "OH", "PA", "WI", "WA"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def certified(year, office="president"):
    return bundled(office).outcomes.loc[year].loc[STATES].rename_axis("state")


def read_folder(name, text, office="president"):
    """Return a table as saved or, if it is refused, with the first reading.yaml offered."""
    folder = Path("mine" if office == "president" else f"mine/{office}")
    folder.mkdir(parents=True)
    (folder / f"{name}.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
    read = read_data_folder("mine", bundled(office))
    if read.problems:
        offer = re.search("save this:\n((  .*\n?)+)", read.advice)
        assert offer, read.problems
        (folder / "reading.yaml").write_text(textwrap.dedent(offer[1]))
        read = read_data_folder("mine", bundled(office))
    return read.tables[name]


def first_offer(ballotbench, text, flags):
    """Return the arguments that the first offered command adds."""
    Path("f.csv").write_text(text.replace("|", "\n"))
    refused = ballotbench("score", "f.csv", *shlex.split(flags))
    command = shlex.split(re.search("^  ballotbench (.*)$", refused.stderr, re.MULTILINE)[1])
    return " ".join(command[2:]).replace(flags, "").strip()


@pytest.mark.parametrize("layout", ["pair", "margin", "long"])
def test_results_without_a_year_or_known_headers_are_found_by_their_shares(layout):
    real, earlier = certified(2016)["actual"].round(1), certified(2012)["actual"].round(1)
    table = {
        "pair": pd.DataFrame({"a": 100 - earlier, "b": earlier, "c": 100 - real, "e": real}),
        "margin": pd.DataFrame({"before": 2 * earlier - 100, "after": 100 - 2 * real}),
        "long": pd.concat({"D": real, "R": 100 - real}, names=["side"]).rename("x"),
    }[layout]
    results = read_folder("results", table.to_csv()).set_index(["election", "unit"]).loc[2016]
    shares = 100 * results["dem"] / (results["dem"] + results["rep"])
    assert shares[STATES].to_numpy() == pytest.approx(real.to_numpy())


def test_a_tie_of_rounded_shares_takes_the_real_winner():
    results = read_folder("results", "year,state,dem,rep|2018,FL,50,50", "senate")
    assert results["winner"].tolist() == ["R"]


def test_losers_of_primaries_need_no_votes():
    text = "year,state,candidate,party,%|2018,OH,Brown,D,53|2018,OH,Renacci,R,47|2018,OH,Roe,R,"
    assert read_folder("results", text, "senate")[["dem", "rep"]].to_numpy().tolist() == [[53, 47]]


def test_an_impossible_race_is_left_out_whole():
    rows = [f"2018,{state},D,Al Ames,55|2018,{state},R,Bo Bell,45" for state in ("PA", "WI", "MI")]
    text = "|".join(["year,state,party,name,pct", *rows, "2018,OH,D,Cy Cox,75|2018,OH,R,Di Dee,45"])
    assert sorted(read_folder("results", text, "senate")["unit"]) == ["MI", "PA", "WI"]


def test_the_sheet_whose_title_names_the_office_is_read():
    with pd.ExcelWriter("r.xlsx") as book:
        for title, dem in (("President", 40), ("Senate primary", 45), ("Senate", 52)):
            table = pd.DataFrame({"state": ["OH", "PA"], "dem": dem, "rep": 100 - dem})
            table.to_excel(book, sheet_name=title, index=False)
    forecast = pd.DataFrame({"state": ["OH"], "share": [50.5], "election": 2018})
    file = open_forecast(forecast, "r.xlsx", office="senate")
    assert file.results["actual"].tolist() == [52, 52]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,date,dem,rep|OH,'Aug 2, 2018[jt]',48,44", ["OH", "2018-08-02"]),
        ("state,date,end_date,dem,rep|OH,7/30 - 8/2,2018-08-02,48,44", ["OH", "2018-08-02"]),
        ("cycle,state,date,dem,rep|2018,OH,Monday May 1,48,44", ["OH", "2017-05-01"]),
        ("state,date,dem,rep|MN-Smith,2018-08-02,48,44", ["MN-special", "2018-08-02"]),
        (
            "state,date,choice,party,pct|OH,2018-08-02,D,D,48|OH,2018-08-02,R,R,44",
            ["OH", "2018-08-02"],
        ),
        (
            "state,date,who,got|OH,2018-08-02,Renacci,44|OH,2018-08-02,Brown,48",
            ["OH", "2018-08-02"],
        ),
    ],
)
def test_senate_polls(text, expected):
    [poll] = read_folder("polls", text.replace("'", '"'), "senate").itertuples()
    day = poll.date if pd.isna(poll.end_date) else poll.end_date
    assert [poll.unit, f"{day:%Y-%m-%d}", poll.dem, poll.rep] == [*expected, 48, 44]


def test_polls_of_no_place_are_offered_as_national_only_if_they_could_be():
    assert read_folder("polls", "date,dem,rep|2020-10-20,51,45")["unit"].tolist() == ["US"]
    Path("mine/reading.yaml").unlink()
    Path("mine/polls.csv").write_text("date,dem,rep\n2020-10-20,41,55")
    checked = bb.check_data("mine")
    assert "no column names the states" in checked.problems[0]
    assert not checked.advice


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("state,week,share|OH,1,40|PA,1,45|OH,2,47|PA,2,51", "--where week=2"),
        ("state,days_left,share|OH,0,40|PA,0,45|OH,9,47|PA,9,51", "--where days_left=0"),
        ("state,sim,win,pred_dem_x|OH,1,0,47|OH,2,1,51|OH,3,0,44", "--share pred_dem_x"),
        ("state,prediction|OH,0|PA,1|CA,1", "--win-prob prediction"),
        (
            "state,code,team,share|OH,a,X,47|OH,b,Y,46|PA,c,X,51|PA,d,Y,50|WI,e,X,50|WI,f,Y,49",
            "--column forecaster=team",
        ),
    ],
)
def test_forecasts(ballotbench, text, offer):
    assert first_offer(ballotbench, text, "--election 2020") == offer


def test_an_earlier_result_is_offered_after_any_other_column(ballotbench):
    lead = 2 * certified(2016)["actual"] - 100
    table = pd.DataFrame({"alpha": lead, "beta": lead + 3}).round(1)
    assert first_offer(ballotbench, table.to_csv(), "--election 2020") == "--margin beta"


def test_a_cell_may_name_its_state_twice():
    forecast = pd.DataFrame({"state": ["Ohio\n\t\tOhio", "Iowa / IA"], "share": [47, 46]})
    assert open_forecast(forecast, election=2020).table["unit"].tolist() == ["OH", "IA"]


def test_an_official_list_with_primaries_and_unlabelled_sums():
    text = (
        "year,state,candidate,party,GENERAL,GENERAL %|2018,NY,Al Ames,,6000,60"
        "|2018,NY,Al Ames,D,5000,50|2018,NY,Al Ames,WF,1000,10|2018,NY,Bo Bell,R,4000,40"
        "|2018,NY,,R,10000,"
    )
    Path("r.csv").write_text(text.replace("|", "\n"))
    forecast = pd.DataFrame({"state": ["NY"], "share": [50.5], "election": 2018})
    file = open_forecast(forecast, "r.csv", office="senate", results_column={"votes": "GENERAL"})
    assert file.results[["dem", "rep"]].to_numpy()[0].tolist() == [6000, 4000]


def test_undated_polls_of_a_rematch_are_not_silently_the_first_election_s():
    polls = read_folder("polls", "state,date,Biden,Trump|PA,2/1 - 2/3,44,46|PA,1/8 - 1/9,45,46")
    assert polls["election"].tolist() == [2024, 2024]


def test_unnumbered_draws_of_both_parties_shares(ballotbench):
    text = "state,dem_share,rep_share" + "|OH,36,54|OH,45,45|OH,54,36" * 4
    assert first_offer(ballotbench, text, "--election 2020") == "--value draw=order"
    file = open_forecast("f.csv", election=2020, value={"draw": "order"})
    assert sorted(set(file.draws.popitem()[1].shares.ravel())) == [40, 50, 60]


def test_numbered_ratings_are_not_offered_as_chances(ballotbench):
    text = "state,cook,cook_num|CA,Safe D,1|CO,Lean D,3|OH,Lean R,5|AL,Safe R,7|WY,Safe R,7"
    assert first_offer(ballotbench, text, "--election 2020") == "--column rating=cook"


def test_results_are_refused_if_another_reading_gives_the_certified_ones():
    real, earlier = certified(2020)["actual"], certified(2016)["actual"]
    forecast = pd.DataFrame({"state": ["OH"], "share": [50.5], "election": 2020})
    wrong_year = pd.DataFrame({"dem": earlier, "rep": 100 - earlier})
    with pytest.raises(UnclearFile, match="are those of 2016"):
        open_forecast(forecast, wrong_year)
    as_asked = open_forecast(forecast, wrong_year, results_value={"election": 2020})
    assert as_asked.results["actual"][2020, "OH"] == pytest.approx(earlier["OH"])
    with pytest.raises(UnclearFile, match="which a and b would give") as refusal:
        open_forecast(forecast, wrong_year.assign(a=real, b=100 - real))
    assert refusal.value.offers[0].hints == {"results_column": {"dem": "a", "rep": "b"}}


@pytest.mark.parametrize(
    "text",
    [
        "year,state,d_pv,d_2pv|2018,OH,50,53",
        "year,state,winner,winner_pct,runner_up,runner_up_pct|2018,OH,Brown,53,Renacci,47",
    ],
)
def test_senate_results(text):
    assert read_folder("results", text, "senate")[["dem", "rep"]].to_numpy().tolist() == [[53, 47]]


def test_national_averages_with_blank_states_and_weeks_left():
    text = "year,state,weeks_left,dem,rep|2020,,1,51,45"
    [average] = read_folder("poll_averages", text).itertuples()
    assert (average.unit, f"{average.date:%Y-%m-%d}") == ("US", "2020-10-27")


def test_the_column_of_shares_is_offered_before_other_numbers():
    text = "state,date,party,wave,x|OH,2020-10-01,D,7,45|OH,2020-10-01,R,7,49"
    assert read_folder("polls", text)[["dem", "rep"]].to_numpy().tolist() == [[45, 49]]


def test_a_margin_brings_in_the_shares_whose_difference_it_is():
    dem = pd.Series([36, 40, 45, 50, 54])
    table = pd.DataFrame(
        {
            "state": ["AL", "IN", "OH", "WI", "CO"],
            "x": 90 - dem,
            "y": dem,
            "dem_margin": 2 * dem - 90,
        }
    )
    shares = open_forecast(table, election=2020).table["share"]
    assert shares.tolist() == pytest.approx((100 * dem / 90).tolist())


@pytest.mark.parametrize("header", ["state share win_prob", "State:  Dem share:  Win prob:"])
def test_a_printed_table_whose_names_have_spaces(header):
    Path("f.txt").write_text(f"{header}\nNew York   61.5 0.99\nOhio 46 0.1\nMaine CD-2 47 0.3\n")
    table = open_forecast("f.txt", election=2020).table
    assert table.set_index("unit")["share"].to_dict() == {"NY": 61.5, "OH": 46, "ME-2": 47}


def test_swapped_headers_are_offered_swapped_back(ballotbench):
    text = "state,dem_prob,rep_prob|CA,0.01,0.99|NY,0.02,0.98|WY,0.99,0.01|AL,0.97,0.03"
    offer = first_offer(ballotbench, text, "--election 2020")
    assert offer == "--column dem_prob=rep_prob --column rep_prob=dem_prob"
    assert ballotbench("score", "f.csv", "--election", "2020", "--party", "rep").returncode == 1


def test_the_opponent_s_share_is_not_offered_as_a_chance(ballotbench):
    text = "state,trump_poll,biden_poll|CA,33,62|CO,41,54|OH,48,46|AL,58,38|WY,66,30"
    assert first_offer(ballotbench, text, "--election 2020") == "--share biden_poll"


def test_a_count_through_time_is_read_at_its_last_report():
    text = "year,state,at,dem,rep|2018,OH,2018-11-06 21:00,60,40|2018,OH,2018-11-07 09:00,53,47"
    assert read_folder("results", text, "senate")[["dem", "rep"]].to_numpy().tolist() == [[53, 47]]
