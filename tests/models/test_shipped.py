"""Every shipped config, on the real elections."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import MODELS, backtest, model_of

import ballotbench as bb
from ballotbench import models
from ballotbench.api.entries import made_entries
from ballotbench.core.states import STATES
from ballotbench.data.bundle import CONF_DIR
from ballotbench.leaderboard.ranking import rank

OF_SHARES = [name for name in MODELS if name not in ("classifier", "national_polls")]
QUICK = [name for name in OF_SHARES if name != "gradient_boosting"]


@pytest.mark.parametrize(
    ("name", "rmse", "within"),
    [
        ("last_election", 7.63, 0.005),
        ("uniform_swing", 4.53, 0.15),
        ("poll_average", 3.64, 0.15),
        ("polls_ols", 3.69, 0.15),
        ("recent_polls", 3.6, 0.15),
        ("polls_markets", 2.62, 0.15),
    ],
)
def test_a_model_lands_on_its_independently_calculated_rmse(name, rmse, within):
    assert backtest(name).metrics["rmse"] == pytest.approx(rmse, abs=within)


@pytest.mark.parametrize("name", OF_SHARES)
def test_intervals_cover_about_what_they_claim_on_election_eve(name):
    metrics = backtest(name).metrics
    assert 0.74 <= metrics["coverage_80"] <= 0.88
    assert 0.90 <= metrics["coverage_95"] <= 0.98


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("horizon", [1, 30, 90])
@pytest.mark.parametrize("validation", ["loeo", "forward"])
def test_every_state_of_every_covered_election_is_forecast(name, validation, horizon):
    result = backtest(name, validation=validation, horizon=horizon)
    states = result.forecast.of_units("states").table
    assert (states.groupby("election").size() == len(STATES)).all()
    assert sorted([*result.forecast.elections, *result.left_out]) == list(range(1972, 2025, 4))
    assert np.diff(states[["lo95", "lo80", "share", "hi80", "hi95"]]).min() >= 0
    assert states["win_prob"].between(0, 1).all()


@pytest.mark.parametrize("name", ["markets_only", "polls_markets"])
def test_market_models_cover_the_elections_with_prices_and_training(name):
    assert backtest(name).forecast.elections == [2008, 2012, 2016, 2020, 2024]
    forward = backtest(name, validation="forward")
    assert forward.forecast.elections == [2012, 2016, 2020, 2024]
    assert "market prices" in forward.left_out[2004]
    assert "too little training" in forward.left_out[2008]
    assert "2012, 2016:" in forward.notes[0] and "poll_average" in forward.notes[0]


@pytest.mark.parametrize("name", [name for name in QUICK if model_of(name).trained])
def test_a_training_window_moves_the_forecasts_and_not_the_targets(name):
    plain, narrow = backtest(name), backtest(name, "model.train.window=2")
    assert narrow.forecast.elections == plain.forecast.elections
    assert not np.allclose(narrow.forecasts["share"], plain.forecasts["share"])


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("elastic_net", models.ElasticNet()),
        ("blend", models.Blend()),
        ("state_space", models.StateSpace()),
        ("polls_ols", models.PollsOLS()),
        ("polls_markets", models.PollsMarkets()),
        ("time_for_change", models.TimeForChange()),
    ],
)
def test_a_class_has_the_defaults_of_its_config(name, model):
    from support import backtester

    assert backtester().run(model).metrics == pytest.approx(backtest(name).metrics)


def test_the_readmes_leaderboard_is_what_the_models_give():
    readme = (CONF_DIR.parent / "README.md").read_text()
    lines = re.findall(r"^(?:\d+\*?|[a-z]) +\w+ +\d\.\d\d .*", readme, re.M)
    lines = [re.sub(r"^[a-z]", "a", line) for line in lines]
    expected = [
        f"{'a' if pd.isna(row.rank) else f'{row.rank:.0f}' + '*' * bool(row.tied_with_leader)} "
        f"{row.name} {row.rmse:.2f} {row.brier:.4f} {row.bias:.2f} {row.coverage_80:.3f} "
        f"{row.skill:+z.0%} "
        + f"{100 * row.skill_low:+.0f}..{100 * row.skill_high:+.0f} " * (row.skill != 0)
        + ("" if pd.isna(row.rank) else f"{row.won:.0f}")
        for row in bb.rank({name: backtest(name) for name in OF_SHARES}).itertuples()
    ]
    assert [line.split() for line in lines] == [line.split() for line in expected]


def test_a_sweep_of_near_copies_brings_no_weak_model_above_the_line():
    entries = made_entries((name, backtest(name)) for name in OF_SHARES)[0]
    middling = next(entry for entry in entries if entry.name == "polls_ols")
    own, rng = middling.tally.own, np.random.default_rng(0)
    for copy in range(1_000):
        near = own._replace(means=own.means * rng.lognormal(0, 0.02, len(own.means.T)))
        tally = replace(middling.tally, own=near)
        entries.append(replace(middling, name=f"copy {copy}", model="copy", stored_tally=tally))
    below = {row.label for row in rank(entries).below}
    assert below >= {"last_election", "uniform_swing", "time_for_change"}
