"""Invented files whose headers say too little, so that their content has to."""

import ast
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import ballotbench as bb
from ballotbench.data.dataset import bundled
from ballotbench.readers.elections.results import read_results
from ballotbench.readers.folder import read_folder
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.offers import UnclearFile

pytestmark = pytest.mark.usefixtures("home")

STATES = ["UT", "MO", "OH", "TX", "FL", "NC", "GA", "PA", "MI", "MN", "VA", "CA"]
SHARES = np.array([41, 44, 46, 47, 48, 49, 51, 52, 53, 54, 56, 65.0])
CHANCES = norm.cdf((SHARES - 50) / 4).round(3)
WINS = (1000 * CHANCES).round().astype(int)


def table(**columns):
    return pd.DataFrame({"state": STATES, **columns})


def as_offered(read, **flags):
    """Read with the first offer of the refusal, which must be the only step."""
    with pytest.raises(UnclearFile) as refusal:
        read(**flags)
    hints = refusal.value.offers[0].hints
    return read(**flags | {name.removeprefix("results_"): hint for name, hint in hints.items()})


def forecast(source, office="president", election=2020, **flags):
    file = read_forecast(source, bundled(office), election=election, **flags)
    return file.forecast().table.set_index("unit")


def saved(document):
    Path("file.json").write_text(json.dumps(document))
    return "file.json"


def results(source, **hints):
    found, _ = read_results(source, bundled(), [2020], keep_incomplete=True, **hints)
    return found.loc[2020, "actual"]


def polls(text, office="president", hints=""):
    folder = Path("mine")
    folder.mkdir(exist_ok=True)
    (folder / "polls.csv").write_text(text.replace("|", "\n"))
    (folder / "reading.yaml").write_text(hints)
    read = read_folder(folder, bundled(office))
    if read.problems and not hints:
        return polls(text, office, read.advice.split("reading.yaml\n")[1])
    return read.tables["polls"]


@pytest.mark.parametrize(
    "columns",
    [
        {"xibar": SHARES, "prob": CHANCES},
        {"share": SHARES, "pr_dem": CHANCES},
        {"share": SHARES, "dem_wins": WINS, "rep_wins": 1000 - WINS},
        {"share": SHARES, "Biden": WINS, "Trump": 1000 - WINS},
        {"share": [f"{share}% \u00b1 4" for share in SHARES], "prob": CHANCES},
        {"share": [f"{share} (30, 70)" for share in SHARES], "prob": CHANCES},
        {"share": SHARES, "prob": [f"{100 * chance:.1f} in 100" for chance in CHANCES]},
        {
            "margin": [f"{'RD'[s > 50]} by {abs(2 * s - 100)}" for s in SHARES.tolist()],
            "p": CHANCES,
        },
    ],
)
def test_a_share_and_a_chance_are_both_found(columns):
    found = forecast(table(**columns)).loc[STATES]
    assert found["share"].to_numpy() == pytest.approx(SHARES)
    assert found["win_prob"].to_numpy() == pytest.approx(CHANCES)


@pytest.mark.parametrize(
    "columns",
    [
        {"poll_mean": SHARES},
        {"xibar": np.where(SHARES == 47, 52.5, SHARES)},
        {"xibar": SHARES, "theta": SHARES + 0.1},
        {"other_model": 100 * CHANCES},
    ],
)
def test_an_input_or_a_rival_is_not_taken_for_the_share(columns):
    assert "share" not in forecast(table(prob=CHANCES, **columns))


def test_the_middle_of_an_interval_is_its_forecast():
    found = forecast(table(y_hat=SHARES, x=SHARES + 3, lo80=SHARES - 5, hi80=SHARES + 5))
    assert found.loc[STATES, "share"].to_numpy() == pytest.approx(SHARES)


def test_wins_out_of_an_unknown_number_are_offered_a_round_one():
    found = as_offered(lambda **flags: forecast(table(dem_wins=WINS), **flags))
    assert found.loc[STATES, "win_prob"].to_numpy() == pytest.approx(CHANCES)


def test_quantiles_of_a_margin_need_no_median():
    found = forecast(table(margin_q10=2 * SHARES - 108, margin_q90=2 * SHARES - 92))
    assert found.loc["OH", ["lo80", "hi80"]].tolist() == pytest.approx([42, 50])


def test_a_table_on_its_side_is_not_taken_for_draws():
    sideways = pd.DataFrame([SHARES, CHANCES], columns=STATES).assign(row=["share", "win_prob"])
    found = as_offered(lambda **flags: forecast(sideways, **flags))
    assert found.loc[STATES, "share"].to_numpy() == pytest.approx(SHARES)


def test_a_file_without_a_header_keeps_its_first_row():
    table(share=SHARES).to_csv("bare.csv", header=False, index=False)
    assert len(as_offered(lambda **flags: forecast("bare.csv", **flags))) == len(STATES)


@pytest.mark.parametrize("flags", [{"horizon": 90}, {"date": "2020-01-01"}, {"forecaster": "mine"}])
def test_a_choice_that_matches_no_row_has_a_way_on(flags):
    source = table(share=SHARES, date="2020-10-01")
    with pytest.raises(bb.UserError) as refusal:
        bb.score(source, **flags)
    call = ast.parse(f"score({str(refusal.value).splitlines()[-1]})", mode="eval").body
    offered = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert len(bb.score(source, **flags | offered).forecast.table) == len(STATES)


@pytest.mark.parametrize(
    "document",
    [
        {"date": "2020-10-01", "races": [{"state": "OH", "prob": 0.3}]},
        {"20201001": {"Nation": 60, "States": {"Ohio": {"prob": 0.3}}}},
        {"OH": [{"date": "2020-09-01", "prob": 0.5}, {"date": "2020-10-01", "prob": 0.3}]},
        {"OH": {"2020-10-01": {"prob": 0.3}}},
        [["state", "date", "prob"], ["OH", "2020-10-01", 0.3]],
        [{"date": "2020-10-01", "states": [{"state": "OH", "prob": 0.3}]}],
        [{"state": "OH", "date": "2020-10-01", "sides": [{"party": "D", "prob": 0.3}]}],
    ],
)
def test_json_is_read_at_any_depth_with_its_date(document):
    found = forecast(saved(document)).loc["OH"]
    assert (found["win_prob"], found["date"]) == (0.3, pd.Timestamp("2020-10-01"))


def test_one_of_several_parts_of_json_is_picked_as_a_sheet():
    path = saved({part: [{"state": "OH", "prob": p}] for part, p in [("old", 0.5), ("new", 0.3)]})
    assert forecast(path, sheet="new").loc["OH", "win_prob"] == 0.3
    assert as_offered(lambda **flags: forecast(path, **flags)).loc["OH", "win_prob"] == 0.5


def test_two_unmarked_races_of_a_state_are_told_apart_by_their_order():
    source = pd.DataFrame({"state": ["OK", "OK", "PA"], "share": [35, 38, 52]})
    found = as_offered(lambda **flags: forecast(source, "senate", 2022, **flags))
    assert found["share"].to_dict() == {"OK": 35, "OK-special": 38, "PA": 52}


DEM, REP = 1000 * SHARES, 1000 * (100 - SHARES)
LEADERS = np.where(SHARES > 50, "D", "R")
LEADS = np.abs(2 * SHARES - 100)


@pytest.mark.parametrize(
    "source",
    [
        table(
            winner_party=LEADERS,
            winner_votes=np.maximum(DEM, REP),
            loser_party=np.where(SHARES > 50, "R", "D"),
            loser_votes=np.minimum(DEM, REP),
        ),
        pd.concat(
            [
                table(election_type="President", dem=DEM, rep=REP),
                table(election_type="House", dem=REP, rep=DEM),
            ]
        ),
        pd.concat(
            [
                table(county="Aa", dem=SHARES + 3, rep=97 - SHARES, total=10_000),
                table(county="Bb", dem=SHARES - 1, rep=101 - SHARES, total=30_000),
            ]
        ),
        table(dem=[f"{votes:,.0f} (50%)" for votes in DEM], rep=REP),
    ],
)
def test_results_in_other_layouts(source):
    assert results(source)[STATES].to_numpy() == pytest.approx(SHARES)


@pytest.mark.parametrize(
    "source",
    [
        table(percent=LEADS, candidate=np.where(SHARES > 50, "Biden", "Trump")),
        table(margin=LEADS, dem_won=SHARES > 50),
        table(x=REP, y=DEM),
        pd.concat([table(side="DEM", votes=DEM), table(side="GOP", votes=REP)]),
    ],
)
def test_results_whose_first_offer_is_right(source):
    found = as_offered(lambda **hints: results(source, **hints))
    assert found[STATES].to_numpy() == pytest.approx(SHARES)


@pytest.mark.parametrize(
    "text",
    [
        "state,year,month,day,dem,rep|OH,2020,10,14,44,56",
        "state,year,days_to_election,dem,rep|OH,2020,20,44,56",
        "state,end_date,dem_two_party|OH,2020-10-14,44",
        "state,end_date,dem|OH,2020-10-14,44",
        "state,end_date,dem,rep|OH,2020-10-14,440,560",
        "state,start_date,dem,rep,n|OH,2020-10-14,44,56,~600",
        'race,end_date,results|Ohio: Trump vs. Biden,2020-10-14,"Trump 56, Biden 44"',
    ],
)
def test_polls_in_other_layouts(text):
    [poll] = polls(text).itertuples()
    assert (poll.unit, poll.dem, poll.rep) == ("OH", 44, 56)
    assert poll.end_date == pd.Timestamp("2020-10-14")


def test_national_polls_under_another_name_are_kept():
    found = polls("state,date,dem,rep|OH,2020-10-14,44,50|General,2020-10-14,50,44")
    assert set(found["unit"]) == {"OH", "US"}


def test_a_poll_of_the_eve_is_taken_as_known_on_election_day():
    assert polls("state,end_date,dem,rep|OH,2020-11-02,44,50")["date"].tolist() == [
        pd.Timestamp("2020-11-03")
    ]


def test_a_date_in_december_without_a_year_is_of_the_year_before():
    found = polls(
        "state,dates,Biden,Trump|OH,12/1 - 12/5,44,50", hints="polls.csv: {value: {election: 2020}}"
    )
    assert found["end_date"].tolist() == [pd.Timestamp("2019-12-05")]


@pytest.mark.parametrize(
    ("header", "regular", "special"),
    [("overlapping_special_election", "FALSE", "TRUE"), ("kind", "Regular", "Special")],
)
def test_polls_of_two_races_are_not_pooled(header, regular, special):
    text = (
        f"state,date,dem,rep,{header}|OK,2022-10-01,35,55,{regular}|OK,2022-10-02,38,52,{special}"
    )
    found = polls(text, "senate")
    assert dict(zip(found["unit"], found["dem"], strict=True)) == {"OK": 35, "OK-special": 38}
