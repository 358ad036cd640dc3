"""Forecasts, results, polls and nominees of the House, with districts as people write them."""

import io

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.offices.house import HOUSE
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.elections.results import read_results
from ballotbench.readers.folder import read_folder
from ballotbench.readers.forecasts.reader import read_forecast

SHARES = {"TX-7": 62.5, "AK-1": 51.5, "AL-1": 22.5, "AZ-4": 54.5}


def frame(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")))


def shares_in(table, election=2024):
    read = read_forecast(table, bundled(HOUSE), election=election).table
    return dict(zip(read["unit"], read["share"], strict=True))


@pytest.mark.parametrize(
    ("unit", "spellings"),
    [
        ("TX-7", "TX-07|TX07|tx 7|TX\u201307|Texas 7th|Texas's 7th congressional district|4807"),
        ("TX-21", "TX CD-21|Texas Twenty-first|21st District of Texas"),
        ("AK-1", "AK-AL|AKAL|AK-00|AK-1|Alaska|Alaska at-large"),
        ("AL-1", "AL-01|AL01|Ala. 1"),
        ("WV-2", "West Virginia 2|W.Va. 2"),
    ],
)
def test_a_district_has_many_spellings(unit, spellings):
    assert {parse_unit(text, bundled(HOUSE).races, 2024) for text in spellings.split("|")} == {unit}


@pytest.mark.parametrize(
    "columns",
    [
        {"race": ["TX-07", "AK-AL", "AL01", "Arizona 4th"]},
        # 1 and 4 are also the FIPS codes of Alabama and Arizona.
        {"state": ["TX", "AK", "AL", "AZ"], "district": [7, 0, 1, 4]},
        {"cd": ["07", "AL", "01", "04"], "state": ["Texas", "Alaska", "Alabama", "Arizona"]},
        {"state_fips": [48, 2, 1, 4], "district": [7, None, 1, 4]},
        {"state": ["TX", "AK", "AL", "AZ"], "seat": ["TX-7", "AK-1", "AL-1", "AZ-4"]},
        {"geoid": [4807, 200, 101, 404], "remark": pd.Series([None] * 4, dtype="str")},
    ],
)
def test_a_forecast_names_districts_in_one_column_or_two(columns):
    assert shares_in(pd.DataFrame(columns).assign(dem_share=SHARES.values())) == SHARES


def test_a_state_stands_for_its_district_only_while_it_has_one():
    montana = frame("district,dem_share / MT-AL,45.5")
    assert shares_in(montana, 2020) == {"MT-1": 45.5}
    with pytest.raises(UserError, match="Montana has 2 districts in 2022"):
        shares_in(montana, 2022)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("district,dem_share / CA-53,60", "California has 52 districts in 2024"),
        ("state,district,dem_share / TX,seven and a half,60", "is no district"),
        ("race,district,dem_share / TX-07,8,60", "does not agree"),
        ("draw,TX-7,TX-8,TX-9,TX-40 / 1,60,30,70,50 / 2,61,31,71,51", "column TX-40: Texas has 38"),
    ],
)
def test_a_district_that_does_not_exist_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        shares_in(frame(text))


def test_other_offices_and_empty_rows_of_uncontested_districts_are_set_aside():
    text = (
        "branch,district,dem_share / ushouse,TX-7,62.5 / statehouse,AK,40 / ushouse,AL-3,unopposed"
    )
    assert shares_in(frame(text)) == {"TX-7": 62.5}


@pytest.mark.parametrize("office", ["president", "senate"])
@pytest.mark.parametrize("text", ["seat,dem_share / TX-07,62", "state,cd,dem_share / TX,7,62"])
def test_a_district_never_passes_for_its_state(text, office):
    with pytest.raises(UserError, match=r"office.{1,2}house"):
        bb.score(frame(text), election=2024, office=office)


def test_results_leave_out_specials_and_need_no_votes_where_nobody_ran_against():
    results = frame(
        "year,state,district,special,party,votes / 2022,IN,2,true,DEM,62000 / "
        "2022,IN,2,true,REP,119000 / 2022,IN,2,false,DEM,63000 / 2022,IN,2,false,REP,126000 / "
        "2022,FL,5,false,REP,0"
    )
    read, notes = read_results(results, bundled(HOUSE))
    assert read.loc[(2022, "IN-2"), "actual"] == pytest.approx(100 / 3)
    assert read.loc[(2022, "FL-5"), "won"] == 0 and "of a special election" in " ".join(notes)


def test_a_district_with_a_sliver_of_its_vote_is_not_scored():
    # Made-up counts.
    results = frame("year,district,dem,rep / 2026,PA-7,150000,140000 / 2026,PA-8,9000,7000")
    read, notes = read_results(results, bundled(HOUSE))
    assert read.index.tolist() == [(2026, "PA-7")] and "PA-8 2026 has 4%" in " ".join(notes)


def test_a_folder_has_polls_and_nominees_by_district(tmp_path):
    (tmp_path / "polls.csv").write_text(
        "district,date,dem,rep\nPA07,2028-10-12,49,44\nAK-AL,2028-10-14,44,47\n"
    )
    (tmp_path / "house").mkdir()
    (tmp_path / "house/nominees.csv").write_text(
        "election,state,district,dem,rep\n2028,PA,7,A,B\n2028,Alaska,At large,C,D\n"
    )
    tables = read_folder(tmp_path, bundled(HOUSE)).tables
    assert tables["polls"].set_index("unit")["dem"].to_dict() == {"PA-7": 49, "AK-1": 44}
    assert tables["nominees"].groupby("unit")["name"].sum().to_dict() == {
        "PA-7": "AB",
        "AK-1": "CD",
    }


def test_the_calendar_and_the_districts_read_back_as_they_were_exported(tmp_path):
    """The vote of 1996 is older than the calendar, and that of 2020 is older than MT-2."""
    house = bundled(HOUSE)
    in_montana = "unit in ('MT-1', 'MT-2')"
    exported = {
        "races": house["races"].query("election == 2022"),
        "districts": house["districts"].query(in_montana),
        "presidential_by_district": house["presidential_by_district"].query(in_montana),
    }
    for name, rows in exported.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    folder = read_folder(tmp_path, house)
    assert folder.problems == []
    for name, rows in exported.items():
        read = TABLES[name].conform(folder.tables[name])
        pd.testing.assert_frame_equal(read, rows.reset_index(drop=True))


def test_a_calendar_of_the_uncontested_districts_leaves_the_others_as_they_are(tmp_path):
    (tmp_path / "house").mkdir()
    (tmp_path / "house/races.csv").write_text(
        "election,district,settled\n2026,MA-01,D\n2026,TX 11,Republican\n2026,AK-AL,R\n"
    )
    data, before = bb.load_data(tmp_path, office=HOUSE), bundled(HOUSE)["races"]
    assert data.races.uncontested(2026) == {"AK-1": "R", "MA-1": "D", "TX-11": "R"}
    changes = before.compare(data["races"])
    assert len(changes) == 3 and changes.columns.unique(0).tolist() == ["scored", "settled"]

    (tmp_path / "house/races.csv").write_text("election,district,settled\n2026,MA-19,D\n")
    with pytest.raises(bb.UserError, match="MA-19"):
        bb.load_data(tmp_path, office=HOUSE)

    (tmp_path / "house/races.csv").write_text("election,district,winner\n2026,MA-1,D\n")
    with pytest.raises(bb.UserError, match="settled: winner"):
        bb.load_data(tmp_path, office=HOUSE)
