"""The bundled Senate and governor tables against known figures. These need no source files."""

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.offices.senate import seat_holders
from ballotbench.sources.build.days import CAMPAIGN_DAYS

RACE = ["election", "unit"]
offices = pytest.mark.parametrize("office", ["senate", "governor"])


def table(office, name):
    return bundled(office)[name].set_index(RACE)


def holders():
    data = bundled("senate")
    return seat_holders(data["races"], data["results"][[*RACE, "winner"]], data["seat_changes"])


@pytest.mark.parametrize(("office", "scored"), [("senate", 445), ("governor", 348 - 24)])
def test_every_past_race_has_a_result_and_the_scored_ones_are_counted(office, scored):
    races = table(office, "races")
    assert table(office, "results").index.equals(races.loc[:2024].index)
    assert races.loc[1998:2024, "scored"].sum() == scored
    assert bundled(office).outcomes.loc[1998:, "actual"].count() == scored
    assert races.loc[2026:, "scored"].all()


@offices
def test_each_row_has_its_own_key_and_its_required_values(office):
    for name, rows in bundled(office).tables.items():
        assert rows[[c for c in TABLES[name].required if c != "home"]].notna().all(axis=None)
        assert not rows.duplicated(list(TABLES[name].key) or None).any()


def test_only_a_second_race_in_a_state_is_called_special():
    races = table("senate", "races").loc[1998:]
    assert [f"{unit[:2]} {year}" for year, unit in races.index if "special" in unit] == [
        "MS 2008", "WY 2008", "NY 2010", "OK 2014", "SC 2014",
        "MN 2018", "MS 2018", "GA 2020", "OK 2022", "NE 2024",
    ]  # fmt: skip
    assert races.loc[[(2020, "AZ"), (2026, "OH")], "seat"].tolist() == ["AZ-3", "OH-3"]


def test_a_race_is_settled_only_where_one_side_had_the_ballot_to_itself():
    settled = table("senate", "races").loc[1998:, "settled"].dropna()
    assert [f"{unit} {year}" for year, unit in settled.index] == [
        "AZ 2000", "KS 2002", "MA 2002", "MS 2002", "VA 2002", "ID 2004", "IN 2006", "AR 2008",
        "SD 2010", "AL 2014", "CA 2016", "CA 2018", "AR 2020",
    ]  # fmt: skip
    assert settled.equals(table("senate", "results").loc[settled.index, "winner"])


@pytest.mark.parametrize(
    ("office", "race", "before"),
    [
        ("senate", (1986, "AK"), [1980, "AK"]),
        ("senate", (1998, "OR"), [1996, "OR-special"]),
        ("senate", (2012, "MA"), [2010, "MA"]),
        ("senate", (2020, "AL"), [2017, "AL"]),
        ("senate", (2020, "GA-special"), [2016, "GA"]),
        ("senate", (2022, "GA"), [2020, "GA-special"]),
        ("senate", (2028, "OH"), [2026, "OH"]),
        ("governor", (2012, "UT"), [2010, "UT"]),
        ("governor", (2022, "CA"), [2021, "CA"]),
        ("governor", (2028, "NH"), [2026, "NH"]),
    ],
)
def test_the_previous_race_is_the_seats_last_election(office, race, before):
    assert table(office, "races").loc[race, ["previous", "previous_unit"]].tolist() == before


def test_an_off_date_election_leaves_no_earlier_result():
    data = bundled("senate")
    races = data.races
    last = races.lagged(races.grid(data.outcomes["actual"]), 1)
    last = pd.DataFrame(last, races.elections, races.units).stack()
    assert last[[(1994, "ND"), (1998, "OR"), (2012, "MA"), (2020, "AL")]].isna().all()
    assert last[2002, "OR"] == data.outcomes.loc[(1996, "OR"), "actual"]


def test_the_sources_errors_are_corrected():
    results, races = table("senate", "results"), table("senate", "races")
    assert results.loc[(2014, "SC-special"), "rep"] == 757_215
    assert results.loc[(2016, "NY"), "dem"] == 5_221_945
    assert races.loc[[(2008, "MS-special"), (2024, "NE")], "scored"].tolist() == [True, False]
    assert table("governor", "results").loc[(2010, "ME"), "rep"] == pytest.approx(38, abs=0.5)


def test_no_scored_senate_race_has_only_a_part_of_its_count():
    senate = bundled("senate")
    counts = senate["results"].merge(senate["races"].query("scored"), on=["election", "unit"])
    presidential = bundled()["results"].set_index(["election", "unit"])["total"]
    last_presidential = zip(counts["election"] // 4 * 4, counts["unit"].str[:2], strict=True)
    turnout = counts["total"] / presidential.loc[list(last_presidential)].to_numpy()
    assert turnout.min() > 0.4
    votes = counts.set_index(["election", "unit"])[["dem", "rep"]]
    assert votes.loc[2006, "NJ"].tolist() == [1_200_843, 997_775]
    assert votes.loc[2006, "WV"].tolist() == [296_276, 155_043]


def test_votes_are_of_the_first_round_and_the_winner_is_of_the_last():
    senate = bundled("senate").outcomes
    upsets = senate[senate["actual"].notna() & ((senate["actual"] > 50) != senate["won"])]
    assert upsets.index.tolist() == [(1992, "GA"), (2020, "GA")]
    governors = table("governor", "results")
    assert governors.loc[(2022, "AK"), "rep"] / governors.loc[(2022, "AK"), "total"] < 0.51
    assert governors.loc[1998:].query("winner.isna()").index.tolist() == [
        (1998, "ME"), (1998, "MN"), (2010, "RI"), (2014, "AK"),
    ]  # fmt: skip


def test_the_seats_not_up_match_a_count_of_last_winners_but_for_changes_of_side():
    counted = [
        (39, 27), (35, 31), (30, 36), (37, 29), (40, 27), (26, 39), (22, 40),
        (37, 30), (30, 34), (30, 36), (42, 23), (30, 35), (29, 36), (38, 28),
    ]  # fmt: skip
    held, up = holders(), table("senate", "races")["seat"]
    gaps = {}
    for year, (rep, dem) in zip(range(1998, 2025, 2), counted, strict=True):
        sides = held.loc[year].drop(up[year]).value_counts()
        if (sides["R"], sides["D"]) != (rep, dem):
            gaps[year] = (sides["R"] - rep, sides["D"] - dem)
    # Jeffords crossed over in 2001. The count took Brown's seat, won that January, as up in 2010.
    assert gaps == {2002: (-1, 1), 2004: (-1, 1), 2010: (1, 0)}
    assert held.loc[2026].value_counts().to_dict() == {"R": 53, "D": 47}


@pytest.mark.parametrize(
    ("office", "race", "party", "name", "incumbent"),
    [
        ("senate", (1998, "OR"), "D", "Wyden", True),
        ("senate", (2006, "CT"), "D", "Lieberman", True),
        ("senate", (2010, "AK"), "R", "Murkowski", True),
        ("senate", (2012, "MA"), "R", "Brown", True),
        ("senate", (2020, "AZ"), "R", "McSally", False),
        ("senate", (2024, "NE"), "D", "Osborn", False),
        ("governor", (1998, "TX"), "R", "Bush", True),
        ("governor", (1998, "MA"), "R", "Cellucci", False),
        ("governor", (2014, "ME"), "R", "LePage", True),
        ("governor", (2022, "CA"), "D", "Newsom", True),
    ],
)
def test_an_incumbent_won_the_seats_last_election(office, race, party, name, incumbent):
    rows = bundled(office)["nominees"].query("office == @office")
    nominee = rows.set_index([*RACE, "party"]).loc[(*race, party)]
    assert name in nominee["name"] and nominee["incumbent"] == incumbent


@offices
def test_polls_are_of_scored_races_and_averages_fall_on_campaign_days(office):
    data = bundled(office)
    for name in ("poll_pools", "poll_averages"):
        assert table(office, "races").loc[table(office, name).index, "scored"].all()
        assert data[name]["election"].unique().tolist() == list(range(1998, 2025, 2))
    for name in ("poll_averages", "generic_ballot"):
        days = (election_days(data[name]["election"]) - data[name]["date"]).dt.days
        assert set(days) == set(CAMPAIGN_DAYS)
        assert (data[name]["dem"] + data[name]["rep"]).round(2).eq(100).all()


@pytest.mark.parametrize("name", ["poll_averages", "poll_pools"])
def test_senate_races_before_2018_have_polls_120_days_out(name):
    rows = bb.load_data(office="senate")[name]
    known = rows[(election_days(rows["election"]) - rows["date"]).dt.days >= 120]
    # The early polls of 2014 and 2016 are all from August.
    assert known.groupby("election")["unit"].nunique().to_dict() == {
        1998: 20, 2000: 25, 2002: 19, 2004: 19, 2006: 25, 2008: 26, 2010: 29, 2012: 20,
        2018: 14, 2020: 17, 2022: 15, 2024: 22,
    }  # fmt: skip


def test_midterms_have_the_national_tables():
    data = bundled("senate")
    years = data["elections"].set_index("election").loc[1986:2026:2]
    assert "".join(years["incumbent_party"]) == "RRDDRRDDRDR"
    assert years["terms"].tolist() == [2, 3, 1, 2, 1, 2, 1, 2, 1, 1, 1]
    for name, last in {"approval": 2022, "economy": 2026, "demographics": 2026}.items():
        assert set(range(1986, last + 1, 4)) <= set(data[name]["election"])
    eve = data["generic_ballot"].groupby("election")["dem"].last()
    assert eve.index.tolist() == list(range(1998, 2025, 2))
    assert (eve[[2006, 2018]] > 54).all() and (eve[[2010, 2014]] < 50).all()
