"""The bundled tables against published figures. These need no source files."""

import pandas as pd
import pytest
from support import electors_of

from ballotbench.core.calendar import election_day
from ballotbench.core.states import STATES
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.tables import ECONOMY_SERIES, OF_DISTRICTS, TABLES
from ballotbench.offices.president import DISTRICTS
from ballotbench.sources.build.days import CAMPAIGN_DAYS


def with_days(table):
    day = pd.to_datetime(table["election"].map(election_day))
    return table.assign(days=(day - table["date"]).dt.days)


def test_bundle_is_small_and_each_row_has_its_own_key_and_required_values(data):
    assert sum(path.stat().st_size for path in DATA_DIR.rglob("*.*")) < 4_000_000
    of_other_offices = ("races", "seat_changes", "presidential_results", *OF_DISTRICTS)
    never_bundled = ("polls", "conventions", "features", "ratings")
    for name, table in TABLES.items():
        assert data[name].empty == (name in of_other_offices + never_bundled)
        assert data[name][list(table.required)].notna().all(axis=None)
        assert not data[name].duplicated(list(table.key) or None).any()


def test_states_sum_to_the_certified_national_vote(data):
    nation = data.outcomes.xs("US", level="unit")
    assert nation.loc[2024, ["dem", "rep"]].tolist() == [75_017_613, 77_302_580]
    assert nation.loc[[2020, 2024], "actual"].round(2).tolist() == [52.27, 49.25]


def test_two_party_leaders_give_the_known_democratic_electors(data):
    won = data["results"].query("dem > rep").groupby("election")["electors"].sum()
    assert won.loc[2000:].tolist() == [267, 252, 365, 332, 232, 306, 226]
    assert won[[1948, 1960, 1968]].tolist() == [331, 317, 218]


@pytest.mark.parametrize(("table", "since_1964"), [("results", 16), ("electors", 17)])
def test_every_year_has_all_its_states_and_electors(data, table, since_1964):
    totals = data[table].groupby("election")["electors"].sum()
    states = data[table].query(f"unit in {STATES}").groupby("election").size()
    assert totals.tolist() == [531] * 3 + [537] + [538] * since_1964
    assert states.tolist() == [48] * 3 + [50] + [51] * since_1964


def test_2028_keeps_the_apportionment_of_2024(data):
    assert electors_of(data, 2028).equals(electors_of(data, 2024))
    assert data["elections"].iloc[-1, :4].tolist() == [2028, "R", 1, pd.Timestamp("2028-11-07")]


def test_districts_start_two_elections_before_their_electors_and_sum_to_their_state(data):
    districts = data["results"].query(f"unit in {DISTRICTS}")
    assert districts.groupby("unit")["election"].min().tolist() == [1964] * 2 + [1984] * 3
    splitting = districts.query("electors == 1").groupby("unit")["election"].min()
    assert splitting.tolist() == [1972] * 2 + [1992] * 3
    sums = districts.groupby(["election", districts["unit"].str[:2]])[["dem", "rep"]].sum()
    assert (sums / data.outcomes.loc[sums.index, ["dem", "rep"]]).stack().between(0.997, 1).all()


@pytest.mark.parametrize(
    ("election", "unit", "column", "votes"),
    [
        (1948, "AL", "dem", 0),
        (1964, "AL", "dem", 0),
        (1952, "SC", "rep", 168_082),  # Two slates.
        (2000, "AL", "rep", 941_173),  # Listed twice.
        (2016, "NY", "dem", 4_556_118),  # Three ballot lines.
        (2020, "VT", "total", 370_968),  # With blank and spoiled ballots.
    ],
)
def test_awkward_states_have_their_known_counts(data, election, unit, column, votes):
    assert data.outcomes.loc[(election, unit), column] == pytest.approx(votes, abs=10)


def test_terms_count_a_partys_years_in_office(data):
    terms = data["elections"].set_index("election")["terms"]
    assert terms[[1948, 1952, 1956, 1976, 1992, 2016, 2024]].tolist() == [4, 5, 1, 2, 3, 2, 1]


def test_eligible_voters_cover_every_state_and_leave_out_those_overseas(data):
    voters = data["voters"].groupby("election")["eligible"]
    assert voters.size().to_dict() == dict.fromkeys(range(1980, 2025, 4), 51)
    assert voters.sum()[2024] == 241_585_482


@pytest.mark.parametrize(
    ("days", "counts"),
    [
        (7, [16, 25, 41, 30, 49, 51, 51, 51, 49, 50, 47, 51, 51, 23]),
        (30, [12, 18, 31, 28, 48, 49, 51, 51, 49, 50, 45, 50, 51, 19]),
    ],
)
def test_as_many_states_have_an_average_as_in_the_source(data, days, counts):
    polls = with_days(data["poll_averages"]).query(f"unit in {STATES} and days == {days}")
    # The reference counts a 2024 state only where that very day has a figure.
    assert polls.query("election < 2024 or age == 0").groupby("election").size().tolist() == counts


@pytest.mark.parametrize("table", ["poll_averages", "markets"])
def test_a_series_has_every_campaign_day_from_its_first(data, table):
    rows = with_days(data[table])
    if table == "poll_averages":
        rows = rows.query("election < 2024 or date > '2024-07-21'")
    for _, days in rows.groupby(["election", "unit"])["days"]:
        assert tuple(days) == CAMPAIGN_DAYS[-len(days) :]


def test_poll_figures_are_two_party_and_never_from_a_later_day(data):
    polls = data["poll_averages"]
    assert (polls["dem"] + polls["rep"]).to_numpy() == pytest.approx(100)
    assert polls["age"].min() == 0


def test_bidens_figures_end_when_he_withdraws(data):
    after = data["poll_averages"].query("date > '2024-07-21'")
    assert (after["date"] - pd.to_timedelta(after["age"], unit="D")).min() >= pd.Timestamp(
        "2024-07-24"
    )
    assert (data["poll_averages"]["date"] == "2024-07-16").any()


def test_eve_prices_have_the_reference_brier_scores(data):
    eve = with_days(data["markets"]).query(f"days == 1 and unit in {STATES}")
    eve = eve.query("election != 2024 or unit != 'DC'").join(data.outcomes, on=["election", "unit"])
    scores = ((eve["price"] - (eve["actual"] > 50)) ** 2).groupby(eve["election"])
    assert scores.size().tolist() == [51, 50, 50, 51, 50]
    assert scores.mean().round(4).tolist() == [0.0273, 0.0311, 0.0636, 0.0399, 0.0305]


def test_prices_hold_no_returns_and_one_priced_side_decides_alone(data):
    price = data["markets"].set_index(["unit", "date"])["price"]
    assert price.between(0, 1, inclusive="neither").all()
    assert price["FL", "2012-11-05"] < 0.4  # It closed at 0.99 a day later.
    assert price["LA", "2012-11-05"] == 0.245
    assert price["CA", "2012-02-28"] == 0.96  # The other side reads zero.


def test_districts_have_eve_prices_in_2020_and_2024(data):
    eve = with_days(data["markets"]).query(f"days == 1 and unit in {DISTRICTS}")
    assert eve.groupby("election").size().to_dict() == {2020: 5, 2024: 5}


def test_approval_periods_end_on_the_weekly_days_of_the_last_year(data):
    approval = with_days(data["approval"])
    assert set(approval["days"]) == {*range(7, 365, 7), 30, 1}
    assert approval["election"].nunique() == 20
    assert approval["polls"].min() == 1


def test_economy_is_dated_inside_the_campaign_and_complete_from_1956(data):
    economy = with_days(data["economy"])
    assert economy["days"].between(1, 366).all()
    early = economy.query("election >= 1956 and days >= 252").groupby("election")["series"]
    assert early.agg(set).tolist() == [{*ECONOMY_SERIES, "quarter_gdp"}] * 18


def test_second_quarter_growth_is_as_first_published_and_not_as_revised(data):
    growth = data["economy"].query("series == 'quarter_gdp'").set_index("date")
    august = growth.loc[[f"{year}-08-31" for year in (1988, 1992, 1996, 2020)]]
    assert august["value"].round(1).tolist() == [3.1, 1.4, 4.2, -32.9]
    assert set(august["vintage"]) == {"real-time"}
    assert growth.loc["2020-10-31", "value"] < -30  # The third quarter's was +33.


def test_sentiment_copied_back_from_a_later_survey_is_not_known_early(data):
    sentiment = data["economy"].query("series == 'sentiment'")
    assert sentiment["election"].min() == 1956  # The first survey was in November 1952.
    assert sentiment.query("election == 1956 and value == 98.2")["date"].min().month > 5


def test_every_election_ends_with_two_full_tickets_and_harris_is_no_incumbent(data):
    final = data["nominees"].groupby(["election", "party", "office"]).last()
    assert len(final) == 20 * 4
    assert final.loc[(1972, "D", "vice"), "name"] == "Sargent Shriver"
    harris = final.loc[(2024, "D", "president"), ["name", "date", "incumbent"]]
    assert harris.tolist() == ["Kamala Harris", pd.Timestamp("2024-07-22"), False]


def test_demographics_are_those_of_the_last_published_census(data):
    texas = data["demographics"].query("unit == 'TX'").set_index("election")
    assert texas.loc[[2000, 2004, 2020, 2024], "date"].dt.year.tolist() == [1992, 2002, 2012, 2022]
    assert texas.loc[[2000, 2004, 2020], "hispanic"].tolist() == pytest.approx(
        [25.5, 32.0, 37.6], abs=0.06
    )
    assert texas.loc[:1980, ["hispanic", "college"]].isna().all(axis=None)
