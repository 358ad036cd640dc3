import numpy as np
import pandas as pd
import pytest

from ballotbench.core.errors import UserError
from ballotbench.core.states import STATES
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws
from ballotbench.scoring.postmortem import postmortem


def certified(forecast, **options):
    return postmortem(forecast, bundled().outcomes, **options)


def forecast(units, election=2020, **columns):
    return Forecast(
        pd.DataFrame({"election": election, "unit": units, **columns}), races=bundled().races
    )


def units(records):
    return [row["unit"] for row in records]


def test_a_small_forecast_gets_the_figures_worked_out_on_paper():
    index = pd.MultiIndex.from_product([[2020], ["PA", "TX", "WY"]], names=["election", "unit"])
    found = postmortem(
        forecast(["PA", "TX", "WY"], share=[53, 52, 29], win_prob=[0.8, 0.6, 0.0]),
        outcomes=pd.DataFrame({"actual": [51.0, 47.0, 30.0]}, index),
    )
    expected = {
        "mse": 10,
        "national_mse": 4,
        "pattern_mse": 6,
        "within_1_rmse": 2 / 3,
        "brier_electors": (20 * 0.04 + 38 * 0.36) / 61,
        "call_brier": 1 / 3,
    }
    assert {name: found.scores[name] for name in expected} == pytest.approx(expected)
    assert (units(found.missed), units(found.beat_forecast)) == (["TX"], ["WY"])
    assert units(found.largest_errors) == ["TX", "PA", "WY"]
    assert list(found.confusion.values()) == [1, 1, 0, 1]
    year = found.elections[0]
    assert [year[f"electors_{key}"] for key in ("forecast", "actual", "total")] == [58, 20, 61]
    assert year["electors_expected"] == pytest.approx(38.8)


def test_an_exact_toss_up_is_no_call():
    found = certified(forecast(["PA", "WI"], share=[53, 53], win_prob=[0.5, 0.9]))
    assert (found.scores["accuracy"], units(found.no_call), found.missed) == (1, ["PA"], [])


def test_a_forecast_of_some_states_is_marked_partial():
    found = certified(forecast(["PA", "WI"], share=[53, 53])).to_dict()
    assert (found["n"], found["targets"], found["partial"]) == (2, 51, True)


def test_districts_without_a_call_go_with_their_state_but_the_real_count_is_exact(data):
    actual = data.outcomes.loc[2016, "actual"][list(STATES)].to_numpy()
    year = certified(forecast(STATES, 2016, share=actual)).elections[0]
    assert (year["electors_forecast"], year["electors_actual"]) == (233, 232)


def test_districts_are_scored_apart_unless_asked_for():
    both = forecast(["ME", "ME-2", "US"], share=[55, 48, 53])
    assert {name: row["n"] for name, row in certified(both).others.items()} == {
        "districts": 1,
        "nation": 1,
    }
    assert certified(both, units="all").scores["n"] == 2


def test_draws_of_every_state_give_the_electoral_college(data):
    actual = data.outcomes.loc[2020, "actual"][list(STATES)].to_numpy()
    draws = Draws(STATES, np.array([actual, actual - 3]))
    joint = certified(
        Forecast(forecast(STATES, share=actual).table, {2020: draws}, data.races)
    ).joint[0]
    assert (joint["win_chance"], joint["electors_actual"]) == (0.5, 306)
    assert joint["energy"] == pytest.approx(0.75 * np.sqrt(51))


def test_an_election_without_results_is_refused_with_the_flag():
    with pytest.raises(UserError, match="--results"):
        certified(forecast(["PA"], 2028, share=[50]))
