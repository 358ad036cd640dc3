from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.features.approval import decayed_approval
from ballotbench.features.panel import Panel
from ballotbench.features.polling import poll_over
from ballotbench.offices.senate import SENATE


def value(data, name, election, unit, horizon=1):
    return Panel(data, horizon).frame([name]).loc[(election, unit)].iloc[0]


def synthetic(*rows, columns):
    return pd.DataFrame(
        [(2020, *row) for row in rows], columns=["election", "unit", "date", *columns]
    )


def test_lean_is_three_parts_the_last_election_to_one_the_one_before(data):
    share = data.outcomes["actual"].unstack()
    lean = share["OH"] - share["US"]
    assert value(data, "lean", 2020, "OH") == pytest.approx(0.75 * lean[2016] + 0.25 * lean[2012])


def test_a_nominee_who_was_not_on_the_ballot_leaves_no_lag(data):
    share = data.outcomes["actual"].unstack()
    assert value(data, "lean", 1972, "AL") == pytest.approx(share["AL"][1968] - share["US"][1968])


def test_elasticity_stays_bounded_when_the_nation_barely_moves(data):
    assert Panel(data).frame(["elasticity"]).loc[2020].stack().between(-1, 3).all()


def test_a_row_dated_on_the_forecast_date_is_seen_and_the_next_days_is_not(data):
    rows = ("PA", "2020-10-04", 40, 60), ("PA", "2020-10-05", 70, 30)
    polled = data.replace(poll_averages=synthetic(*rows, columns=["dem", "rep"]))
    assert [value(polled, "poll", 2020, "PA", horizon) for horizon in (30, 29)] == [40, 70]
    assert value(polled, poll_over(4), 2020, "PA", 28) == pytest.approx((40 + 70 + 70) / 3)


def test_the_polls_and_the_home_state_start_afresh_with_a_new_nominee(data):
    july, august = (
        Panel(data, h).frame(["polled", "home", "president_running"]).loc[2024] for h in (112, 98)
    )
    assert july.loc["AZ", "polled"] == 1 and august.loc["AZ", "polled"] == 0
    assert (july["home"].idxmax(), august["home"].idxmax()) == ("DE", "CA")
    assert (july["president_running"].max(), august["president_running"].max()) == (1, 0)


def test_approval_polls_are_weighted_by_their_count_and_their_age_in_days():
    net, counts = np.zeros((2, 53))
    net[[1, 11]], counts[[1, 11]] = [10, -20], [1, 3]
    old = 3 * np.exp(-0.01 * 70)
    weekly = np.concatenate([net, counts])
    assert decayed_approval(weekly, 0.01) == pytest.approx((10 - 20 * old) / (1 + old))
    assert decayed_approval(weekly, 1000) == 10


def test_a_users_feature_is_cut_at_the_forecast_date_and_passed_down_to_districts(data):
    rows = [
        ("ME", "2020-09-01", "ads", 1),
        ("ME", "2020-10-20", "ads", 2),
        ("US", "2020-09-01", "ads", 9),
    ]
    own = data.replace(features=synthetic(*rows, columns=["name", "value"]))
    assert [value(own, "ads", 2020, unit, 30) for unit in ("ME", "ME-2", "OH")] == [1, 1, 9]
    assert value(own, "ads", 2020, "ME") == 2
    assert np.isnan(value(own, "ads", 2016, "ME"))


def test_a_users_feature_with_a_built_ins_name_is_refused(data):
    own = data.replace(
        features=synthetic(("ME", "2020-09-01", "lean", 1), columns=["name", "value"])
    )
    with pytest.raises(UserError, match="built-in's name"):
        Panel(own).frame(["lean"])


def test_a_misspelt_feature_gets_a_suggestion(data):
    with pytest.raises(UserError, match="Did you mean poll_lean"):
        Panel(data).frame(["pol_lean"])


@pytest.fixture(scope="module")
def senate_with_a_national_vote():
    """The Senate's tables, for an office that differs only in that its races add up to a vote."""
    return Dataset(bundled("senate").tables, replace(SENATE, has_national_vote=True))


def test_a_national_vote_leaves_an_office_its_lean_generic_ballot_and_incumbents(
    senate_with_a_national_vote,
):
    names = ["lean", "generic_ballot", "incumbency", "incumbent_margin", "poll", "home"]
    pd.testing.assert_frame_equal(
        Panel(senate_with_a_national_vote).frame(names), Panel(bundled("senate")).frame(names)
    )


def test_presidential_results_are_found_in_a_column_whether_or_not_there_is_a_national_vote(
    senate_with_a_national_vote,
):
    data = senate_with_a_national_vote
    races = data["races"].query("election >= 1998").assign(state=lambda rows: rows["unit"].str[:2])
    same_year = data.presidential_outcomes["actual"].rename("value")
    column = races.join(same_year, on=["election", "state"], how="inner")
    leaky = data.replace(features=column.assign(name="x", date=pd.Timestamp("1990")))
    assert Panel(leaky).block("x").leaking_columns == ["x"]
