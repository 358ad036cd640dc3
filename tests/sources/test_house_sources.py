"""The House's data against files that they are not built from, and what is fetched for it."""

import numpy as np
import pandas as pd
import pytest

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import bundled
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.published import published_forecasts
from ballotbench.sources.ratings import fetched_ratings

RACE = ["election", "unit"]


@pytest.fixture(scope="module", autouse=True)
def fetched(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALLOTBENCH_SOURCES", str(sources))
        yield


@pytest.fixture(scope="module")
def cervas(sources):
    rows = pd.read_csv(sources / "results/house_cervas_1968_2024.csv", dtype={"district": str})
    rows = rows[(rows["year"] >= 1998) & rows["district"].str.isdigit()]
    states = rows["state"].map({name: find_unit(name) for name in rows["state"].unique()})
    rows = rows.assign(election=rows["year"], unit=states + "-" + rows["district"])
    return rows.drop_duplicates(RACE).set_index(RACE)


@pytest.fixture(scope="module")
def gaps_to_cervas(cervas):
    ours = bundled("house").outcomes["actual"].dropna()
    theirs = 100 * cervas["dem"] / (cervas["dem"] + cervas["gop"])
    return (ours - theirs.reindex(ours.index)).abs()


def rmse(errors):
    return np.sqrt((errors**2).mean())


def test_nearly_all_shares_agree_with_cervass(gaps_to_cervas):
    assert len(gaps_to_cervas) == 5267 and (gaps_to_cervas <= 0.1).mean() > 0.995


def test_no_race_is_settled_because_a_nominee_was_overlooked(cervas):
    settled = bundled("house")["races"].dropna(subset="settled").set_index(RACE).index
    votes = cervas.reindex(settled)[["dem", "gop"]]
    # For these three MIT's file has no Democrat either.
    assert settled[votes.gt(1000).all(axis="columns")].tolist() == [
        (2012, "CA-8"), (2016, "AR-1"), (2016, "AZ-8"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "races",
    [
        pytest.param("2004 NC-1, 2022 CA-17, 2022 CA-52", id="FiveThirtyEight's parties"),
        pytest.param("2018 NY-9, 2020 NY-1, 2020 PA-9, 2022 NJ-8", id="FiveThirtyEight's votes"),
        pytest.param("1998 IN-3, 1998 CA-30, 1998 NY-12, 2010 NY-21, 2020 VA-2", id="MIT's votes"),
        pytest.param("2024 CT-1, 2024 CT-3, 2024 CT-5, 2024 NY-5", id="MIT's fusion lines"),
        pytest.param("2024 VT-1", id="MIT's parties"),
        pytest.param("2006 TX-25, 2024 WI-1, 2024 TX-18, 2024 WI-8", id="beside a special"),
    ],
)
def test_the_sources_errors_are_not_in_the_bundle(gaps_to_cervas, races):
    keys = [(int(race[:4]), race[5:]) for race in races.split(", ")]
    assert (gaps_to_cervas[keys] < 0.1).all()


def test_the_eves_averages_are_near_the_results_in_every_election():
    """Polls that went to another district, or to the wrong side, would be far off."""
    data = bundled("house")
    last = data["poll_averages"].sort_values("date").groupby(RACE)["dem"].last()
    errors = (last - data.outcomes["actual"]).dropna().groupby("election")
    assert len(errors) == 14 and errors.size().min() >= 25 and errors.agg(rmse).max() < 6


def test_ratings_are_the_mean_of_the_raters_without_their_misnumbered_rows():
    rows = fetched_ratings(bundled("house"))
    assert (election_days(rows["election"]) - rows["date"]).dt.days.eq(1).all()
    ratings = rows.set_index(RACE)["rating"]
    assert ratings.index.is_unique and ratings.between(-3, 3).all()
    assert ratings.groupby("election").size().loc[2010:2022].eq(435).all()
    misnumbered = [(2012, "NY-9"), (2012, "TX-27"), (2020, "CA-1"), (2022, "MT-2")]
    assert ratings[misnumbered].tolist() == [3, -3, -3, -3]
    # Likely Republican for Cook and Sabato, and safe for Inside Elections.
    assert ratings[2018, "OK-5"] == pytest.approx(-7 / 3)
    won = bundled("house").outcomes["won"].groupby(ratings.round()).mean()
    assert won.is_monotonic_increasing and won[-3] < 0.01 and won[3] > 0.99


def test_fivethirtyeights_final_forecasts_get_the_reference_scores():
    (published,) = published_forecasts(bundled("house"))
    rows = published.forecast.table.set_index("election")
    errors = rows["share"] - rows["actual"]
    by_election = errors.groupby("election").agg(rmse).round(2).to_dict()
    assert by_election == {2018: 2.92, 2020: 3.22, 2022: 2.92}
    assert (errors.count(), round(rmse(errors), 2)) == (1189, 3.03)
    assert round(((rows["win_prob"] - rows["won"]) ** 2).mean(), 4) == 0.0276
    assert rows.loc[2020, "win_prob"].isna().all()
    assert "2022 are inferred" in " ".join(published.notes)


def test_a_final_forecast_does_not_stand_for_an_earlier_day():
    assert published_forecasts(bundled("house"), horizon=2) == []
