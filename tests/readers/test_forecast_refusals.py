"""Forecasts that cannot be taken as they stand, and the way on that each refusal offers first."""

import io

import pandas as pd
import pytest

from ballotbench.data.dataset import bundled
from ballotbench.readers.cells.hints import merge_hints
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.offers import UnclearFile


def read(text, **flags):
    """Read a Senate forecast of 2022, unless the flags say otherwise."""
    flags = {"office": "senate", "election": 2022} | flags
    cells = pd.read_csv(io.StringIO(text.replace("|", "\n")), dtype=str)
    return read_forecast(cells, bundled(flags.pop("office")), **flags).table.set_index("unit")


CHANCES = {"ID": 0.01, "VT": 0.99, "OH": 0.2}
SHARES = {"ID": 33, "VT": 68, "OH": 47}


@pytest.mark.parametrize(
    ("text", "cause", "column", "expected"),
    [
        ("state,my pick,odds|ID,R,99|VT,D,99|OH,R,80", "each row's my pick", "win_prob", CHANCES),
        (
            "state,outlook,odds|ID,Safe R,99|VT,Safe D,99|OH,Lean R,80",
            "each row's outlook",
            "win_prob",
            CHANCES,
        ),
        (
            "state,party,win_prob|ID,R,.01|VT,D,.99|OH,R,.2|AL,R,.01",
            "every race to one party",
            "win_prob",
            CHANCES,
        ),
        ("state,dem_share|ID,.01|VT,.99|OH,.2", "lopsided", "win_prob", CHANCES),
        ("state,prediction|ID,.01|VT,.99|OH,.2|AL,.3", "could be a share", "win_prob", CHANCES),
        (
            "state,win_prob,estimate|ID,.01,.99|VT,.99,.01|OH,.2,.8",
            "one minus it",
            "win_prob",
            CHANCES,
        ),
        ("state,prediction|ID,-34|VT,36|OH,-6", "has margins", "share", SHARES),
        ("state,margin|ID,-.34|VT,.36|OH,-.06", "points or in fractions", "share", SHARES),
        (
            "state,n,xgb|ID,5,67|VT,7,32|OH,9,53|AL,3,66|MD,8,35",
            "no column is recognised",
            "share",
            SHARES,
        ),
        (
            "state,winner,model prob v2|ID,R,.01|VT,D,.99|OH,R,.2",
            "no column is recognised",
            "win_prob",
            CHANCES,
        ),
        (
            "state,dem_prob,gop_prob|ID,.01,1|VT,.99,.06|OH,.2,.85",
            "add up to",
            "win_prob",
            CHANCES,
        ),
        (
            "state,body,share|ID,Senate,33|VT,Senate,68|OH,Senate,47|AZ,Governor,50",
            "names another office",
            "share",
            SHARES,
        ),
        ("state,share|ID-Sen,33|VT-Sen,68|OH-Sen,47|AZ-Gov,50", "another office", "share", SHARES),
        (
            "state,contenders,share|OH,Ryan vs Mandel,49|OH,Ryan vs Vance,47",
            "not the nominees': Ryan vs Mandel",
            "share",
            {"OH": 47},
        ),
        ("state,name,share|OH,Tim Ryan,47|OH,JD Vance,53", "also in row", "share", {"OH": 47}),
        (
            "state,share|Oklahoma,35|Oklahoma (open seat),37",
            "names no race",
            "share",
            {"OK": 35, "OK-special": 37},
        ),
        ("date,ID,VT,OH|2022-11-02,1,99,20", "win probability", "win_prob", CHANCES),
        ("draw,ID,VT,OH|1,-35,37,-6|2,-33,35,-6", "like a margin", "share", SHARES),
        ("state,Cook|ID,Solid R|VT,Likely D", "no column is", "call", {"ID": -1, "VT": 1}),
        ("state,colour|ID,red|VT,blue", "no column is", "call", {"ID": -1, "VT": 1}),
        ("state,winner,mine|OH,R,D|VT,D,D", "could be the calls", "call", {"OH": 1}),
        ("state,dem_votes,rep_votes|OH,1880000,2120000", "no column is", "share", {"OH": 47}),
        (
            "state,iter,share|" + "|".join(f"OH,{draw},{37 + draw}" for draw in range(21)),
            "also in row",
            "share",
            {"OH": 47},
        ),
        ("state,lead,odds|ID,R+34,99|VT,D+36,99|OH,R+6,80", "a half or more", "win_prob", CHANCES),
        (
            "state,dem_win,logit prob|ID,0,.01|VT,1,.99|OH,0,.2",
            "all 0 and 1",
            "win_prob",
            CHANCES,
        ),
        (
            "state,variable,value|OH,dem_prob,.2|OH,dem_share,47",
            "different figures",
            "share",
            {"OH": 47},
        ),
        (
            "state,held by,share|OK,Alpha,35|OK,Beta,37|OH,Gamma,47",
            "two races",
            "share",
            {"OK": 35, "OK-special": 37},
        ),
        ("state,share|OH,47|MT,0|TX,0", "no Senate race", "share", {"OH": 47}),
        ("state,date,share|OH,2023-03-01,47", "after the election", "share", {"OH": 47}),
    ],
)
def test_the_first_offer_of_a_refusal_gives_the_right_figures(text, cause, column, expected):
    with pytest.raises(UnclearFile, match=cause) as refusal:
        read(text)
    table = read(text, **merge_hints({}, refusal.value.offers[0].hints))
    assert table[column][list(expected)].to_dict() == pytest.approx(expected)
    assert "AZ" not in table.index


def test_a_column_of_real_results_is_not_scored_as_the_forecast():
    actual = bundled("senate").outcomes.loc[2022, "actual"]
    rows = [f"{state},{actual[state]:.2f},{share}" for state, share in SHARES.items()]
    with pytest.raises(UnclearFile, match="matches the real results") as refusal:
        read("|".join(["state,dem_share,ridge forecast", *rows]))
    assert refusal.value.offers[0].hints["share"] == "ridge forecast"


def test_the_republicans_shares_are_noticed_in_close_races_too():
    text = "state,share|OH,53|NC,52|WI,51|NV,49.5|PA,48|NH,46"
    with pytest.raises(UnclearFile, match="mirrored"):
        read(text)
    assert read(text, party="rep")["share"]["OH"] == 47


def test_a_forecast_that_is_merely_bad_can_be_scored():
    text = "state,dem_win_prob|ID,.7|AL,.7|VT,.9"
    with pytest.raises(UnclearFile, match="every race to one party") as refusal:
        read(text)
    assert read(text, **refusal.value.offers[-1].hints)["win_prob"]["ID"] == 0.7


def test_the_twin_of_a_named_probability_is_no_share():
    table = read("state,pred_R,pred_D|OH,.8,.2|AZ,.3,.7", win_prob="pred_R")
    assert "share" not in table and table["win_prob"].to_dict() == {"OH": 0.2, "AZ": 0.7}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,share|OK,35|OK*,37", {"OK": 35, "OK-special": 37}),
        ("state,share|OK-S,37|OK,35|OH,47", {"OK": 35, "OK-special": 37, "OH": 47}),
        ("state,share|OK-S,35|OH-S,47", {"OK": 35, "OH": 47}),
        ("state,share|OK*,35|OK-special,37", {"OK": 35, "OK-special": 37}),
        ("state,GOP nominee,share|OK,Mullin,37|OK,Lankford,35", {"OK": 35, "OK-special": 37}),
        ("chamber,state,share|Senate,OH,47|Governor,MI,55", {"OH": 47}),
        ("state,pvi,share|OH,-6,47|MT,-11,|DC,43,|TX,-5,No race|,,", {"OH": 47}),
    ],
)
def test_an_ordinary_file_is_read_as_it_stands(text, expected):
    assert read(text)["share"].to_dict() == expected


def test_a_cell_may_say_whose_figure_it_holds():
    table = read("state,margin,win_prob|ID,34 R,99% R|VT,+36 D,Welch 99%|OH,R+6,Vance 80%")
    assert (table["share"].to_dict(), table["win_prob"].to_dict()) == (SHARES, CHANCES)


def test_fivethirtyeights_record_gives_maine_its_statewide_row():
    header = "year,office,state,forecast_type,party,projected_voteshare,probwin,probwin_outcome"
    rows = [f"2012,President,ME,,D,,{chance},1" for chance in (0.9, 0.7, 0.8)]
    table = read("|".join([header, *rows]), office="president", election=2012)
    assert table["win_prob"].to_dict() == {"ME": 0.8}
