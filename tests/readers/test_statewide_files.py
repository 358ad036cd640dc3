"""Forecasts and results for the Senate. The figures of 2026 are synthetic."""

import io

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.readers.elections.results import read_results
from ballotbench.readers.forecasts.reader import read_forecast


def table(text):
    return pd.read_csv(io.StringIO(text.replace("|", "\n")), dtype=str, keep_default_na=False)


def read(text, election, column="share"):
    rows = read_forecast(table(text), bundled("senate"), election=election).table
    return rows.set_index("unit")[column].to_dict()


def results(text):
    found = read_results(table(text), bundled("senate"), [2026])[0].loc[2026]
    return found[["actual", "won"]].fillna(-1).T.to_dict("list")


@pytest.mark.parametrize(
    "text",
    [
        "state,share|GA,49|GA-special,51",
        "district,share|GA-S2,49|GA-S3,51",
        "seat,share|GA-2,49|GA-3,51",
        "state,share|GA,49|GA-2,51",
        "state,share|Georgia (special),51|Georgia,49",
        "race,share|Georgia Senate,49|Georgia Senate special election,51",
        "state,class,share|GA,II,49|GA,III,51",
        "state,special,share|GA,TRUE,51|GA,FALSE,49",
        "state,office,share|GA,Senate,49|GA,Senate (special),51|GA,President,50",
        "state,candidate,share|GA,Warnock,51|GA,Loeffler,49|GA,Jon Ossoff,49|GA,David Perdue,51",
        "draw,GA,GA-S3|1,48,50|2,50,52",
    ],
)
def test_a_special_is_read_however_it_is_written(text):
    assert read(text, 2020) == {"GA": 49, "GA-special": 51}


def test_a_lone_special_is_its_state_and_a_second_race_may_be_counted():
    assert read("state,share|OH-special,48|FL-S3,45", 2026) == {"OH": 48, "FL": 45}
    assert read("state,share|NE,47|NE-2,38", 2024) == {"NE": 47, "NE-special": 38}


def test_a_name_is_looked_up_in_its_own_race():
    chances = "state,candidate,win_prob|MN,Smith,0.9|MS,Smith,0.8|MS,Espy,0.2"
    assert read(chances, 2020, "win_prob") == {"MN": 0.9, "MS": 0.2}
    assert read("state,winner|MN,Smith|MS,Smith|ME,Toss-up", 2020, "call") == {
        "MN": 1,
        "MS": -1,
        "ME": 0,
    }
    assert read("state,margin|MN,Smith +6|MS,Smith +8", 2020) == {"MN": 53, "MS": 46}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,share|GA,49|GA,51", "The state has two races"),
        ("state,share|GA,49|OH,51", "row 2: Ohio has no Senate race in 2020"),
        ("state,candidate,share|TX,Rep A,55", "Add a party column"),
        ("state,share|TX-special,49", "Texas has no special Senate race"),
        ("state,share|TX-S1,49", "Texas has no class 1 Senate race"),
        ("state,party,candidate,share|GA,D,Biden,50|GA,R,Trump,50", "--office president"),
    ],
)
def test_a_race_that_cannot_be_told_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        read(text, 2020)


@pytest.mark.parametrize(
    "text",
    [
        "year,state,office,share|2020,GA,U.S. Senate,49",
        "year,state,share|2020,GA,49|2020,GA-special,51",
        "year,state,class,share|2020,GA,2,49",
        "year,state,party,candidate,share|2020,GA,D,Ossoff,49|2020,GA,R,Perdue,51",
        "year,state,share|2022,GA,49",
        "date,state,share|2022-11-01,GA,49",
        "year,state,share|"
        + "|".join(f"2016,{u},50" for u in bundled("senate").races.targets[2016]),
    ],
    ids=["office", "unit", "class", "names", "year", "date", "states"],
)
def test_a_senate_file_is_not_scored_as_the_presidents(text):
    with pytest.raises(UserError, match="--office senate"):
        bb.score(table(text))


def test_a_presidential_file_may_speak_of_the_senate():
    text = "year,state,share,senate_margin|2020,GA,50,1|2020,OH,47,"
    assert bb.score(table(text)).scores["n"] == 2


def test_races_outside_the_target_are_named_and_the_seat_goes_to_the_run_offs_winner():
    units = [*sorted(bundled("senate").races.targets[2020] - {"GA"}), "LA"]
    text = "state,win_prob|GA,0.9|" + "|".join(f"{unit},0.5" for unit in units)
    found = bb.score(table(text), office="senate", election=2020)
    assert not found.partial and found.unscored == [{"election": 2020, "unit": "LA"}]
    assert found.missed == [] and found.elections[0]["electors_actual"] == 14


LONG = "state,candidate,party,votes,stage,winner|"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,dem,rep|OH-special,520,480", [52, 1]),
        ("state,dem,rep,winner|OH,45%,45%,R", [50, 0]),
        ("state,dem,rep,stage|OH,480,520,general|OH,510,490,runoff|OH,1,9,primary", [48, 1]),
        ("state,dem,rep,total|OH,,700,1000", [-1, 0]),
        ("state,dem,rep,ind|OH,100,500,400", [-1, 0]),
        (
            LONG + "OH,Dem A,DEM,400,,|OH,Dem A,WFP,80,,|OH,Rep A,REP,520,,|OH,Rep B,REP,90,,",
            [48, 0],
        ),
        (
            LONG
            + "OH,Dem A,DEM,48,,|OH,Rep A,REP,52,,|OH,Dem A,DEM,6,runoff,|OH,Rep A,REP,5,runoff,",
            [48, 1],
        ),
        (LONG + "OH,Dem A,DEM,480,,TRUE|OH,Rep A,REP,520,,FALSE", [48, 1]),
        (LONG + "OH,Rep A,REP,500,,|OH,Rep B,REP,400,,|OH,Dem A,DEM,300,,", [-1, 0]),
        (LONG + "OH,Ind A,IND,500,,D|OH,Rep A,REP,400,,|OH,Dem A,DEM,30,,", [-1, 1]),
    ],
)
def test_a_result_gives_novembers_share_and_the_winner(text, expected):
    assert results(text) == {"OH": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,dem,rep,total|OH,150,550,1000", "the top two are not known"),
        ("state,dem,rep,stage|OH,510,490,runoff", "only a later round"),
        ("state,candidate,votes|OH,Dem A,510|OH,Rep A,490", "Add a party column"),
    ],
)
def test_a_result_that_leaves_doubt_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        results(text)


@pytest.mark.parametrize(
    "text", [LONG + "OH,Ind A,IND,500,,TRUE|OH,Rep A,REP,400,,", "state,dem,rep|OH,,400"]
)
def test_only_the_chamber_needs_the_side_of_an_independent(text, tmp_path):
    assert results(text)["OH"][0] == -1
    table(text).assign(year=2026).to_csv(tmp_path / "results.csv", index=False)
    with pytest.raises(UserError, match=r"took the seat in OH\. Give D or R"):
        bb.load_data(tmp_path, office="senate")


def test_results_of_2026_score_a_forecast_and_settle_the_seats_of_2028(tmp_path):
    units = sorted(bundled("senate").races.targets[2026] - {"NE"})
    rows = [
        f"2026,{u},{side} A,{side},{n}" for u in units for side, n in (("Dem", 450), ("Rep", 550))
    ]
    rows += ["2026,NE,Dan Osborn,IND,510", "2026,NE,Pete Ricketts,REP,490"]
    (tmp_path / "results.csv").write_text("\n".join(["year,state,candidate,party,votes", *rows]))
    (tmp_path / "nominees.csv").write_text("state,dem,rep\nNE,Osborn,Ricketts\n")
    data = bb.load_data(tmp_path, office="senate")
    assert (
        data.races.targets[2026] == set(units) == set(data.outcomes["actual"][2026].dropna().index)
    )
    assert bundled("senate").races.fixed(2028) == (0, 0)
    # The class of 2024 has 19 on the Democrats' side, and Nebraska joins them.
    assert data.races.fixed(2028) == (20, 46)

    counts = data["results"].query("election == 2026").drop(columns="total")
    forecast = pd.DataFrame({"state": units, "share": 47, "year": 2026})
    found = bb.score(forecast, office="senate", results=counts)
    assert not found.partial and found.scores["rmse"] == pytest.approx(2)


def test_fivethirtyeights_results_agree_with_the_bundle(sources):
    data, years = bundled("senate"), [2018, 2020, 2022, 2024]
    found = read_results(sources / "results" / "senate_538_1976_2024.csv", data, years)[0]
    expected = data.outcomes.loc[years, ["actual", "won"]]
    pd.testing.assert_frame_equal(found[["actual", "won"]], expected)


@pytest.mark.parametrize(
    ("name", "office", "election", "expected"),
    [
        ("fte_senate_2018.csv", "senate", 2018, [31, 2.27, 0.0514]),
        ("fte_senate_2020.csv", "senate", 2020, [32, 3.96, 0.0541]),
        ("fte_governor_2010_2022.csv", "governor", 2022, [36, 3.40, 0.0350]),
    ],
)
def test_fivethirtyeights_files_score_as_published(sources, name, office, election, expected):
    found = bb.score(sources / "forecasts" / name, office=office, election=election)
    scores = [found.scores[key] for key in ("n", "rmse", "brier")]
    assert not found.partial and scores == pytest.approx(expected, rel=0.002)
