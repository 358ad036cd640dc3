"""Each kind of file that people bring gives its tidy twin's scores. All figures are synthetic."""

import json
import re
import shlex

import numpy as np
import pytest

import ballotbench as bb

SHARES, CHANCES = np.array([47, 52, 55]), np.array([0.2, 0.7, 0.9])
ACTUAL = np.array([45, 49, 56])
RMSE = np.sqrt(np.mean((SHARES - ACTUAL) ** 2))
BRIER = np.mean((CHANCES - (ACTUAL > 50)) ** 2)
FORECAST = "state,share,win_prob|OH,47,0.2|NV,52,0.7|CO,55,0.9"
RESULTS = "state,dem,rep|OH,4500,5500|NV,4900,5100|CO,5600,4400"
LONG = "OH,Harris,DEM,{0}4500|OH,Trump,REP,{0}5500|NV,Harris,DEM,{0}4900|NV,Trump,REP,{0}5100"
LONG += "|CO,Harris,DEM,{0}5600|CO,Trump,REP,{0}4400"


@pytest.fixture
def score(ballotbench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def score(forecast=FORECAST, results=RESULTS, flags="", year=2024, suffix="csv"):
        (tmp_path / f"f.{suffix}").write_text(forecast.replace("|", "\n"))
        (tmp_path / "r.csv").write_text(results.replace("|", "\n"))
        words = ["score", f"f.{suffix}", "--results", "r.csv", "--election", year]
        words.append("--results-keep-incomplete")  # These counts are far smaller than real ones.
        done = ballotbench(*words, "--format", "json", *shlex.split(flags))
        return done.stderr if done.returncode else json.loads(done.stdout)

    return score


@pytest.mark.parametrize(
    "results",
    [
        "state,candidate,party,votes|"
        + LONG.format("").replace(
            "OH,Harris,DEM,4500", "OH,Harris,DEM,4000|OH,Harris,WFP,500|OH,Harris,Total,4500"
        ),
        "state,candidate,party,mode,votes|" + LONG.format("Total,") + "|OH,Harris,DEM,Mail,3000",
        "state,candidate,party,office,votes|" + LONG.format("President,") + "|OH,X,DEM,Senate,",
        "state,candidate,party,year,votes|" + LONG.format("2024,") + "|OH,Dewey,REP,1948,",
        "state,candidate,party,votes|" + LONG.format("") + "|OH,Total Votes,,10000",
        "state_name,county_name,votes_gop,votes_dem|Ohio,A,500,2500|Ohio,B,5000,2000|"
        "Nevada,C,5100,4900|Colorado,D,4400,5600",
        "state,county,dem,rep|OH,A,2500,500|OH,Total,4500,5500|NV,C,4900,5100|CO,D,5600,4400",
        "state,district,dem,rep|OH,1,2500,500|OH,2,2000,5000|NV,1,4900,5100|CO,AL,5600,4400",
        "state,dem_votes,rep_votes,other_votes|OH,4500,5500,7|NV,4900,5100,8|CO,5600,4400,9|,,,24",
        "State,Harris (D),,,Trump (R),,,Total|,Votes,%,EV,Votes,%,EV,|"
        'Ohio,"4,500",45.0%,0,"5,500",55.0%,17,"10,000"|'
        'Nevada,"4,900",49.0%,0,"5,100",51.0%,6,"10,000"|'
        'Colorado,"5,600",56.0%,10,"4,400",44.0%,0,"10,000"',
        "State,Harris,,Trump,|,Votes,%,Votes,%|OH,4500,45,5500,55|NV,4900,49,5100,51|"
        "CO,5600,56,4400,44",
        ",Harris (D),Trump (R),Harris (D),Trump (R)|OH,,17,4500,5500|NV,,6,4900,5100|"
        "CO,10,,5600,4400",
        "state,dem_share_2p|OH,0.45|NV,0.49|CO,0.56",
        "state,d_2020_total,r_2020_total,d_2024_total,r_2024_total|OH,1,2,4500,5500|"
        "NV,1,2,4900,5100|CO,1,2,5600,4400",
        "state,harris,trump,harris_count,trump_count|OH,40,50,4500,5500|"
        "NV,40,50,4900,5100|CO,50,40,5600,4400",
        "state,candidate,pct|OH,Harris,45|OH,Trump,55|NV,Harris,49|NV,Trump,51|"
        "CO,Harris,56|CO,Trump,44",
    ],
)
def test_results_as_published(score, results):
    found = score(results=results)
    assert [found["rmse"], found["brier"], found["n"]] == pytest.approx([RMSE, BRIER, 3])
    assert any("unit" in line for line in found["reading"] if line.startswith("  "))


HUB = "target,location,output_type,output_type_id,value|"


@pytest.mark.parametrize(
    ("forecast", "rmse", "brier"),
    [
        (
            "state,favourite,chance,lead|OH,Trump,80%,6|NV,Harris,70%,4|CO,Harris,90%,10",
            RMSE,
            BRIER,
        ),
        (
            "state,share,win_prob,winner|OH,47,0.2,Trump|NV,52,0.7,Harris|CO,55,0.9,Harris",
            RMSE,
            BRIER,
        ),
        (
            HUB + "rep vote share,39,median,NA,53|rep vote share,32,median,NA,48|"
            "rep vote share,08,median,NA,45",
            RMSE,
            None,
        ),
        (
            HUB + "dem win probability,39,mean,NA,0.2|dem win probability,32,mean,NA,0.7|"
            "dem win probability,08,mean,NA,0.9",
            None,
            BRIER,
        ),
        (
            HUB
            + "|".join(
                f"vote share,{u},mean,,{s}|rep win prob,{u},mean,,{1 - p:.1f}"
                for u, s, p in zip((39, 32, 8), SHARES, CHANCES, strict=True)
            ),
            RMSE,
            BRIER,
        ),
        (
            HUB
            + "|".join(
                f"vote share,{u},cdf,{x},{p}"
                for u, s, w in zip((39, 32, 8), SHARES, CHANCES, strict=True)
                for x, p in ((30, 0), (s, 0.5), (50, round(1 - w, 1)), (70, 1))
            ),
            RMSE,
            BRIER,
        ),
        ("state,Prop_Harris,Prop_Trump|OH,0.423,0.477|NV,0.468,0.432|CO,0.495,0.405", RMSE, None),
        (
            "state,office,dem_share|OH,president,47|OH,house,4|NV,president,52|CO,president,55",
            RMSE,
            None,
        ),
        ("state,win_prob|OH,0.2|Electoral College,0.5|NV,0.7|CO,0.9", None, BRIER),
        ("fips,share|39000,47|32000,52|08000,55", RMSE, None),
        ("state,Harris 2PPV|OH,47|NV,52|CO,55", RMSE, None),
        ("state,win_prob|OH,<1|NV,70|CO,>99", None, (0.01**2 + 0.7**2 + 0.01**2) / 3),
    ],
)
def test_forecasts_of_other_kinds(score, forecast, rmse, brier):
    found = score(forecast)
    assert [found["rmse"], found["brier"]] == pytest.approx([rmse, brier])


@pytest.mark.parametrize("counted", [True, False])
def test_mccain_is_one_word(score, counted):
    rows = "|OH,45,55|NV,49,51|CO,56,44"
    results = "state,Obama,McCain" + (re.sub(r"(\d\d)", r"\g<1>00", rows) if counted else rows)
    forecast = "state,Obama_share,McCain_share|OH,42.3,47.7|NV,46.8,43.2|CO,49.5,40.5"
    assert score(forecast, results, year=2008)["rmse"] == pytest.approx(RMSE)


@pytest.mark.parametrize(
    "forecast",
    [
        "state,winner|OH,Trump|NV,Harris|CO,Harris",
        "state,prediction|OH,R|NV,D|CO,D",
        "state,Final rating|OH,Solid R|NV,Leans Democratic|CO,Likely D|GA,Toss Up",
    ],
)
def test_calls_and_ratings_give_accuracy_and_nothing_else(score, forecast):
    found = score(forecast, RESULTS + "|GA,4900,5100")
    assert found["accuracy"] == pytest.approx(2 / 3)
    assert [found[name] for name in ("rmse", "brier", "crps", "coverage_80")] == [None] * 4


def test_samples_of_each_state_apart_have_a_crps_and_no_scores_of_the_map(score):
    rows = [
        f"share,{u},sample,{u}{n},{y + n}"
        for u, y in zip(("OH", "NV", "CO"), ACTUAL, strict=True)
        for n in (-2, 2)
    ]
    found = score(HUB + "|".join(rows))
    assert found["crps"] == pytest.approx(1) and found["joint"] == []


def test_a_district_column_makes_a_district(score):
    forecast = "state,district,party,win_prob|NE,,R,0.9|NE,2,R,0.3|ME-AL,,D,0.8"
    results = "state,district,dem,rep|NE,,400,600|NE,2,160,140|ME,1,600,400|ME,2,450,550"
    found = score(forecast, results)
    assert found["brier"] == pytest.approx((0.1**2 + 0.2**2) / 2)
    assert found["others"]["districts"]["brier"] == pytest.approx(0.3**2)


def test_a_series_that_only_mentions_a_nominee_is_set_aside(score):
    forecast = "state,candidate,pct_estimate|OH,Kamala Harris,42.3|OH,Donald Trump,47.7"
    found = score(
        forecast + "|OH,Convention bounce for Kamala Harris,0.4", flags="--share pct_estimate"
    )
    assert found["bias"] == pytest.approx(2) and "row 4" in " ".join(found["reading"])


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"results": "state,harris_win|OH,0|NV,0|CO,1"}, "Who won is not enough"),
        ({"results": "state,harris|OH,0|NV,0|CO,1"}, "all 0 and 1"),
        ({"results": "state,county,dem,rep|OH,A,45,55"}, "cannot be added up"),
        ({"results": "state,dem,Dem,rep|OH,450,460,500"}, "could each be the result"),
        ({"forecast": "state,state,share|OH,NV,47"}, "two columns are named"),
        ({"forecast": "state,county,share|OH,A,47"}, "county names parts of states"),
        ({"forecast": "state,district,share|OH,7,47"}, "district '7' awards no elector"),
        ({"forecast": "state,winner,chance|OH,Trump,0.8|NV,Harris,0.7"}, "each row's winner"),
        ({"forecast": "state,dem_share,trump_xyz|OH,42,48|NV,47,44"}, "trump_xyz looks like"),
        ({"forecast": HUB + "turnout,39,mean,NA,61"}, "target 'turnout'"),
        (
            {"forecast": '{"1104": {"Nation": 60, "Seats": {"safe": 20}}}', "suffix": "json"},
            "nested",
        ),
    ],
)
def test_what_would_change_the_meaning_is_named(score, given, named):
    assert named in score(**given)


def test_a_messages_advice_leads_to_the_right_result(score):
    areas = "state,area,dem,rep|OH,A,2500,500|OH,B,2000,5000|NV,C,4900,5100|CO,D,5600,4400"
    advice = re.search(r"--results-column \S+", score(results=areas))[0]
    assert score(results=areas, flags=advice)["rmse"] == pytest.approx(RMSE)
    rounds = "state,candidate,party,round,votes|OH,Harris,DEM,1,9|" + LONG.format("2,")
    advice = re.search("--results-where round=2", message := score(results=rounds))[0]
    assert "county" not in message
    assert score(results=rounds, flags=advice)["rmse"] == pytest.approx(RMSE)


def test_hints_name_columns_and_give_what_a_file_lacks(score):
    flags = "--value state=Ohio --share x --results-value state=OH"
    flags += " --results-column dem=blue --results-column rep=red"
    assert score("x,y|47,3", "county,blue,red|A,2500,500|B,2000,5000", flags)["bias"] == 2


def test_a_flag_picks_one_of_the_sheets_that_the_message_names(tmp_path):
    import pandas as pd

    with pd.ExcelWriter(path := tmp_path / "count.xlsx") as book:
        for name, dem in (("night", 400), ("final", 450)):
            pd.DataFrame({"state": ["OH"], "dem": dem, "rep": 550}).to_excel(book, sheet_name=name)
    forecast = pd.DataFrame({"election": [2024], "state": "OH", "share": 47})
    with pytest.raises(bb.UserError, match=r"night, final.*--results-sheet"):
        bb.score(forecast, results=path)
    assert bb.score(forecast, results=path, results_sheet="final").scores["bias"] == 2


@pytest.fixture
def load(tmp_path):
    def load(table, text, hints=""):
        (tmp_path / f"{table}.csv").write_text(text.replace("|", "\n"))
        (tmp_path / "reading.yaml").write_text(hints and f"{table}.csv: {hints}")
        data = bb.load_data(tmp_path)
        return data if table == "results" else data[table]

    return load


@pytest.mark.parametrize(
    ("text", "hints", "unit"),
    [
        ("state,date,end_date,Harris,Trump|Ohio,2024-11-01,2024-10-30,44,52", "", "OH"),
        ("state,end_date,dem,rep|--,2024-10-30,44,52", "", "US"),
        (
            "state,end_date,candidate_name,pct|OH,2024-10-30,Kamala Harris,44|"
            "OH,2024-10-30,Donald Trump,52",
            "",
            "OH",
        ),
        (
            "Poll,Date,Sample,Trump (R),Harris (D)|RCP Average,10/1 - 10/30,--,50,45|"
            "A,10/28 - 10/30,900 LV,52,44",
            "{value: {state: OH}}",
            "OH",
        ),
        (
            "pollster,date,trump_value,harris_value|A,10/28 - 10/30,52,44",
            "{value: {state: OH, election: 2024}}",
            "OH",
        ),
        (
            "Poll source,Date(s) administered,Kamala Harris Democratic,Donald Trump Republican|"
            'A,"October 28\u201330, 2024",44%,52%',
            "{value: {state: OH}}",
            "OH",
        ),
        ("state,end_date,Biden,Harris,Trump|OH,2024-10-30,40,44,52", "", "OH"),
        (
            "Trump,Harris,survey_house,end_date,sample_subpopulation|"
            "52,44,A,2024-10-30,Likely Voters|5,93,A,2024-10-30,Likely Voters - Democrat",
            "{value: {state: US}}",
            "US",
        ),
        (
            "place,day,blue,red|OH,2024-10-30,44,52",
            "{column: {dem: blue, rep: red, end_date: day}}",
            "OH",
        ),
    ],
)
def test_polls_as_published(load, text, hints, unit):
    (poll,) = load("polls", text, hints).to_dict("records")
    assert [poll[key] for key in ("election", "unit", "dem", "rep")] == [2024, unit, 44, 52]
    assert [f"{poll[key]:%m-%d}" for key in ("end_date", "date")] == ["10-30", "11-01"]
    if "900 LV" in text:
        assert (poll["sample_size"], poll["population"]) == (900, "lv")


def test_a_list_without_years_goes_back_into_the_year_before(load):
    rows = "|".join(
        f"{days},44,52" for days in ("10/1 - 10/3", "6/1 - 6/3", "12/29 - 1/2", "10/1 - 10/3")
    )
    polls = load(
        "polls",
        f"date,Harris,Trump|{rows}".replace("Harris", "dem"),
        "{value: {state: OH, election: 2024}}",
    )
    assert list(polls["end_date"].dt.strftime("%y-%m")) == ["23-10", "24-01", "24-06", "24-10"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "unit,date,end_date,dem,rep|OH,2024-10-30,2014-10-28,44,52",
            "row 2: end_date .* years before",
        ),
        ("A 10/1 - 10/3,700 LV,3.5,44,52|B 10/5 - 10/8,900 LV,3.0,45,51", "there is no header"),
        ("date,Harris,Trump|2024-10-30,44,52", r"`value: \{state: PA\}` under `polls.csv:`"),
    ],
)
def test_a_poll_list_that_cannot_be_trusted_says_why(load, text, named):
    with pytest.raises(bb.UserError, match=named):
        load("polls", text)


def test_a_folders_results_may_be_shares_and_still_weigh_the_nation(load, data):
    shares = data.outcomes.loc[2024].drop("US")[["dem_share", "rep_share"]].assign(year=2024)
    own = load("results", shares.to_csv()).outcomes.loc[2024]
    for column in ("actual", "dem_share"):
        np.testing.assert_allclose(own[column], data.outcomes.loc[2024, column])


def test_ratings_are_ordered_and_a_faulty_column_blocks_no_other(load):
    rows = (
        '|2020,Ohio,2020-10-01,Toss Up,"1,234"|2020,Iowa,2020-10-01,Lean R,5|'
        "2020,Utah,2020-10-01,Safe R,6"
    )
    table = load("features", "Cycle,Region,Dateline,Rating,Other" + rows)
    assert table.set_index(["name", "unit"])["value"].to_dict() == {
        ("rating", "IA"): -1, ("rating", "OH"): 0, ("rating", "UT"): -3,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("polls_2016_538.csv", 4208),
        ("polls_2020_538_model.csv", 3893),
        ("polls_2020_538_asof_1021.csv", 4137),
        ("polls_1998_2022_538_raw.csv", 3004),
    ],
)
def test_fivethirtyeights_lists_load_as_saved(sources, tmp_path, name, count):
    (tmp_path / "polls.csv").symlink_to(sources / "polls" / name)
    assert len(bb.load_data(tmp_path)["polls"]) == count


@pytest.mark.parametrize(
    "text",
    [
        "state;date;spend;offices\nOH;2024-10-01;6,25;1.200\nPA;2024-10-01;3,5-;4",
        'state,date,spend,offices\nOH,2024-10-01,6.25,"1,200"\nPA,2024-10-01,-3.5,4',
    ],
)
def test_one_column_shows_the_decimal_mark_of_another(tmp_path, text):
    (tmp_path / "features.csv").write_text(text)
    assert sorted(bb.load_data(tmp_path)["features"]["value"]) == [-3.5, 4, 6.25, 1200]
