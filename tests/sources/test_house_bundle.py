"""The bundled House tables against known figures. These need no source files."""

import pandas as pd
import pytest

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES

RACE = ["election", "unit"]


def table(name):
    return bundled("house")[name].set_index(RACE).sort_index()


def presidential():
    rows = bundled("house")["presidential_by_district"]
    return rows.set_index(["lines", "election", "unit"])["share"].sort_index()


def incumbents():
    return table("nominees").query("incumbent and office == 'house'")


def test_each_row_has_its_own_key_and_its_required_values():
    for name, rows in bundled("house").tables.items():
        assert rows[[c for c in TABLES[name].required if c != "home"]].notna().all(axis=None)
        assert not rows.duplicated(list(TABLES[name].key) or None).any()


def test_the_democrats_won_the_known_number_of_seats_in_every_election():
    winners = table("results")["winner"]
    assert winners.groupby("election").count().to_dict() == dict.fromkeys(range(1998, 2025, 2), 435)
    sanders = [(year, "VT-1") for year in (1998, 2000, 2002, 2004)]
    assert winners[sanders].eq("D").all() and winners[2000, "VA-5"] == "R"
    assert winners.drop(sanders).eq("D").groupby("election").sum().tolist() == [
        211, 212, 205, 202, 233, 257, 193, 201, 188, 194, 235, 222, 213, 215,
    ]  # fmt: skip


def test_a_race_without_an_opponent_has_a_winner_and_no_share():
    settled = table("races")["settled"].dropna()
    assert settled.equals(table("results").loc[settled.index, "winner"])
    # Elected without a count, unopposed with one, and two finals between members of one party.
    examples = [(2024, "OK-3"), (2018, "GA-5"), (2012, "CA-30"), (2014, "WA-4")]
    assert settled[examples].tolist() == ["R", "D", "D", "R"]
    shares = bundled("house").outcomes["actual"].dropna()
    assert shares.index.intersection(settled.index).empty
    assert shares.between(10, 98).all()


def test_only_ranked_choice_gave_a_scored_race_to_the_side_that_trailed():
    outcomes = bundled("house").outcomes.dropna(subset="actual")
    overturned = outcomes[(outcomes["actual"] > 50) != (outcomes["won"] == 1)]
    assert overturned.index.tolist() == [(2018, "ME-2")]


def test_run_offs_and_the_voided_election_count_for_the_chamber_only():
    winners = {(2002, "LA-5"): "D", (2004, "LA-3"): "D", (2004, "LA-7"): "R", (2006, "TX-23"): "D"}
    winners |= {(2006, "TX-22"): "D", (2018, "NC-9"): "R", (2022, "AK-1"): "D", (2024, "AK-1"): "R"}
    assert table("results").loc[list(winners), "winner"].to_dict() == winners
    races = table("races").loc[list(winners)]
    assert not races["scored"].any() and races["settled"].isna().all()


def test_as_many_incumbents_lost_to_the_other_party_as_is_known():
    rows = incumbents().join(table("results")["winner"])
    lost = (rows["party"] != rows["winner"]).groupby("election").sum()
    assert lost[[1998, 2000, 2006, 2008, 2010, 2018, 2020, 2022]].tolist() == [
        6, 6, 22, 19, 54, 30, 13, 9,
    ]  # fmt: skip


def test_incumbency_is_right_where_a_source_is_wrong():
    names = incumbents()["name"]
    assert names[[(2020, "CA-21")]].str.contains("Cox").tolist() == [True]
    assert incumbents().loc[[(2002, "VT-1")], "party"].tolist() == ["D"]
    # In these a namesake ran for the seat of a member who retired.
    assert not names.index.isin([(2008, "CA-52"), (2022, "PA-12")]).any()
    pairs = names.index[names.index.duplicated()]
    assert [unit for year, unit in pairs if year >= 2012] == [
        "IA-3", "OH-16", "PA-17", "FL-2", "TX-34",
    ]  # fmt: skip


def test_the_previous_race_follows_the_incumbent_and_not_the_number():
    previous = table("races")["previous_unit"]
    moved = {(2022, "GA-7"): "GA-6", (2018, "PA-1"): "PA-8", (2024, "CO-4"): "CO-3"}
    assert previous[list(moved)].to_dict() == moved
    is_open = ~previous.index.isin(incumbents().index)
    redrawn = table("districts")["redrawn"].reindex(previous.index, fill_value=False)
    assert previous[is_open & redrawn].isna().all()


def test_the_known_states_redrew_between_censuses():
    redrawn = table("districts").query("redrawn").reset_index()
    states = redrawn["unit"].str[:2].groupby(redrawn["election"]).unique().map(" ".join)
    assert states.drop([2002, 2012, 2022]).to_dict() == {
        1998: "NC NY VA",
        2000: "NC",
        2004: "ME TX",
        2006: "GA TX",
        2016: "FL NC VA",
        2018: "PA",
        2020: "NC",
        2024: "AL GA LA NC NY",
    }
    # All but the states with one seat, of which there were seven, and six from 2022.
    assert redrawn["election"].value_counts()[[2002, 2012, 2022]].tolist() == [428, 428, 429]


def test_each_race_has_the_last_presidential_vote_on_its_own_lines():
    years, units = (table("results").index.get_level_values(name) for name in RACE)
    wanted = pd.MultiIndex.from_arrays([years, (years - 1) // 4 * 4, units])
    assert wanted.difference(presidential().index).tolist() == [
        (2004, 2000, f"TX-{number}") for number in (15, 21, 23, 25, 28)
    ]


def test_the_districts_presidential_votes_add_up_to_their_states_in_that_election(data):
    """A column of another year, which the workbooks also hold, would fail this."""
    rows = presidential().reset_index()
    by_state = rows.groupby(["lines", "election", rows["unit"].str[:2]])["share"]
    states = by_state.agg(["mean", "size"]).reset_index().join(data.outcomes["actual"], RACE)
    gap = (states["mean"] - states["actual"]).abs()
    assert gap[states["size"] == 1].max() < 0.4
    # Districts differ in turnout, so their plain mean is only near the state's share.
    assert gap.notna().all() and gap.max() < 3


@pytest.mark.parametrize(
    ("unit", "election", "old_lines"),
    [("FL-10", 2012, 2014), ("PA-5", 2016, 2016), ("NC-6", 2016, 2018), ("AL-2", 2020, 2022)],
)
def test_a_district_that_a_court_made_democratic_changes_only_on_its_new_lines(
    unit, election, old_lines
):
    shares = presidential()
    assert shares[old_lines, election, unit] < 50 < 55 < shares[old_lines + 2, election, unit]


@pytest.mark.parametrize("name", ["poll_averages", "poll_pools"])
def test_polls_are_of_scored_races_and_of_the_days_before_the_election(name):
    rows = table(name).join(table("races")["scored"]).reset_index()
    assert rows["scored"].all() and (rows["date"] < election_days(rows["election"])).all()
    assert "pollster" not in rows and bundled("house")["polls"].empty
