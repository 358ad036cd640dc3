import pandas as pd
import pytest

from ballotbench.core.calendar import election_day
from ballotbench.data.dataset import bundled
from ballotbench.features.aggregator import Averaging, average_polls
from ballotbench.sources.polls import fetched_polls


@pytest.fixture(scope="module")
def polls(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALLOTBENCH_SOURCES", str(sources))
        return fetched_polls(bundled())


def test_each_poll_is_known_between_its_fieldwork_and_its_election(polls):
    assert polls["election"].unique().tolist() == list(range(2004, 2025, 4))
    assert (polls["end_date"] <= polls["date"]).all()
    assert (polls["date"] <= pd.to_datetime(polls["election"].map(election_day))).all()
    assert polls[["unit", "dem", "rep", "pollster"]].notna().all(axis=None)


def test_polls_listed_several_times_appear_once(polls):
    assert polls["election"].value_counts()[[2016, 2020]].tolist() == [4208, 3893]


def test_polls_of_2007_that_the_source_dates_2008_are_left_out(polls):
    national = polls.query("election == 2008 and unit == 'US'")
    assert len(national) == 319 - 55
    assert national.query("pollster == 'Quinnipiac' and end_date == '2008-10-29'").empty


def test_the_filled_in_population_of_2008_is_blank(polls):
    assert polls.query("election == 2008")["population"].isna().all()


def test_district_polls_of_2012_do_not_count_for_their_state(polls):
    units = polls.query("election == 2012")["unit"].value_counts()
    assert units[["ME-2", "NE-2"]].tolist() == [4, 2]


def test_a_2020_poll_missing_from_the_october_listing_is_dated_after_it(polls, sources):
    listed = pd.read_csv(sources / "polls/polls_2020_538_asof_1021.csv")["poll_id"].astype(str)
    unlisted = polls[(polls["election"] == 2020) & ~polls["poll_id"].isin(listed)]
    assert unlisted["date"].min() == pd.Timestamp("2020-10-22")


def test_no_poll_spans_the_change_of_nominee_in_2024(polls):
    assert polls.query("election == 2024 and end_date <= '2024-07-21' < date").empty


def test_a_grade_is_from_the_latest_ratings_before_the_poll(polls):
    assert polls.query("date <= '2016-08-05'")["grade"].isna().all()
    marquette = polls.query("election == 2024 and pollster == 'Marquette Law School'")
    assert set(marquette.query("date > '2024-01-25'")["grade"]) == {2.9}
    assert set(marquette.query("date <= '2024-01-25'")["grade"]) == {2.375}


@pytest.mark.parametrize(("election", "published"), [(2020, 8.4), (2024, 1.2)])
def test_the_final_national_margin_is_within_a_point_of_fivethirtyeights(
    polls, election, published
):
    rows = polls.query("election == @election and not (election == 2024 and date < '2024-07-22')")
    day = pd.Timestamp(election_day(election))
    nation = average_polls(rows, [day], Averaging()).set_index("unit").loc["US"]
    late = rows[(rows["unit"] == "US") & (rows["end_date"] > day - pd.Timedelta(days=14))]
    decided = (late["dem"] + late["rep"]).mean() / 100
    assert (nation["dem"] - nation["rep"]) * decided == pytest.approx(published, abs=1)
