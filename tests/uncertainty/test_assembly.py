"""The districts and the nation of a real backtest, worked out again from its states."""

import numpy as np
import pytest
from support import backtest, backtester, model_of

from ballotbench.core.states import STATES
from ballotbench.uncertainty.settings import Uncertainty


def by_unit(result, year):
    return result.forecast.of_elections(year).table.set_index("unit")


@pytest.mark.parametrize(
    ("voters", "year"), [("eligible", 2020), ("last", 2020), ("eligible", 1976)]
)
def test_the_nation_is_the_states_weighted_by_their_voters(data, voters, year):
    table = by_unit(backtester().run(model_of("polls_ols"), Uncertainty(voters=voters)), year)
    # Eligible voters are known from 1980.
    if voters == "eligible" and year >= 1980:
        sizes = data["voters"].query("election == @year").set_index("unit")["eligible"]
    else:
        sizes = data["results"].query("election == @year - 4").set_index("unit").eval("dem + rep")
    expected = np.average(table["share"][list(STATES)], weights=sizes[list(STATES)])
    assert table.loc["US", "share"] == pytest.approx(expected)


def test_districts_keep_their_gaps_and_average_to_their_state(data):
    shares, last = by_unit(backtest("last_election"), 2024)["share"], data.outcomes.loc[2020]
    for state in ("ME", "NE"):
        districts = last["actual"].filter(like=f"{state}-")
        expected = districts - districts.mean() + last.loc[state, "actual"]
        np.testing.assert_allclose(shares[districts.index], expected)


@pytest.mark.parametrize("kind", ["correlated", "independent", "win_rate"])
def test_each_sd_is_that_of_the_joint_distribution(kind):
    result = backtester().run(model_of("polls_ols"), Uncertainty(kind))
    for year in (1976, 2020):
        table, joint = by_unit(result, year), result.forecast.joint[year]
        factor = joint.loadings()
        factor = np.vstack([factor, table["voters"].drop("US").fillna(0) @ factor])
        np.testing.assert_allclose(table["sd"], np.linalg.norm(factor, axis=1))


def test_under_win_rate_a_district_moves_with_its_state():
    result = backtester().run(model_of("polls_ols"), Uncertainty("win_rate"))
    moved = result.forecast.joint[2020].centre - by_unit(result, 2020)["share"].drop("US")
    assert moved["NE"] != 0
    assert moved[["ME-2", "NE-2"]].tolist() == pytest.approx(moved[["ME", "NE"]].tolist())
