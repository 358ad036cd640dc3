"""Every shipped config, on the real elections."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression, Ridge
from support import MODELS, backtest, backtester, model_of

from ballotbench import models
from ballotbench.api.entries import entries_from_python
from ballotbench.backtesting.backtester import Backtester
from ballotbench.core.states import STATES
from ballotbench.data.bundle import CONF_DIR
from ballotbench.leaderboard.ranking import rank
from ballotbench.render.tables import terminal
from ballotbench.render.tables.boards import board_table

from . import references

OF_SHARES = [name for name in MODELS if name not in ("classifier", "national_polls")]
QUICK = [name for name in OF_SHARES if name != "gradient_boosting"]


def reference_forecast_of_2024(name):
    """Return what a shipped config should forecast for the states, by `references`."""
    table = references.feature_table(horizon=1)
    test = references.states_of(table.loc[[2024]])
    features = ["poll", "uniform_swing", "home_change"]

    def train(since=1968, decay=0.0):
        weights = {year: np.exp(-decay * (2020 - year) / 4) for year in range(since, 2024, 4)}
        return references.training_rows(table, weights)

    def actual_lean(year):
        return table.loc[year, "actual"].drop("US").to_numpy() - table.loc[(year, "US"), "actual"]

    match name:
        case "last_election":
            return table.loc[2020, "actual"].drop("US")
        case "uniform_swing":
            return test["national_poll"] + 0.75 * actual_lean(2020) + 0.25 * actual_lean(2016)
        case "poll_average":
            return test["poll"]
        case "polls_ols":
            return references.polls_ols(train(), test)
        case "recent_polls":
            return references.polls_ols(train(since=2012), test)
        case "incumbent_polls":
            return references.polls_ols(train().query("president_running == 0"), test)
        case "markets_only" | "polls_markets":
            return references.markets(train(), test, with_polls=name == "polls_markets")
        case "fundamentals":
            return references.fundamentals(train(), test)
        case "time_for_change":
            return references.time_for_change(train(since=1948), test)
        case "blend":
            return references.blend(train(decay=0.3), test)
        case "elastic_net":
            return references.elastic_net(train(), test)
        case "elastic_net_tuned":
            chosen_point = backtest(name).coefficients.loc[2024].idxmax()
            alpha, decay = map(float, re.findall(r"=([\d.]+)", chosen_point))
            return references.elastic_net(train(), test, alpha, decay)
        case "state_space":
            return references.state_space(2024, backtest(name).coefficients.loc[2024])
        case "ensemble":
            members = ("poll_average", "elastic_net", "time_for_change")
            return np.mean([reference_forecast_of_2024(member) for member in members], axis=0)
        case "sklearn":
            return references.regressor(Ridge(), features, train(), test)
        case "bayesian_ridge":
            return references.regressor(BayesianRidge(), features, train(decay=0.3), test)
        case "gradient_boosting":
            trees = GradientBoostingRegressor(
                n_estimators=25, max_depth=2, min_samples_leaf=20, random_state=0
            )
            features = ["poll", "poll_age", "lean", "poll_lean", "home_change"]
            return references.regressor(trees, features, train(), test, offset="poll")
        case "classifier":
            states = references.states_of(train()).assign(won=lambda rows: rows["actual"] > 50)
            logit = LogisticRegression(solver="newton-cholesky")
            logit = references.fitted(logit, states, features, "won")
            return logit.predict_proba(test[features])[:, 1]
        case "national_polls":
            nation = references.nation_of(train())
            line = references.fitted(LinearRegression(), nation, ["national_poll"])
            return line.predict(test[["national_poll"]][:1])
    raise AssertionError(f"Write a reference for {name}.")


@cache
def forecast_of_2024(name):
    """Return a config's shares for the states, or the one kind of figure that it has."""
    if name not in OF_SHARES:
        table = Backtester(backtester().panel, "forward", [2024]).run(model_of(name)).forecasts
        table = table.set_index("unit")
        return table.loc[list(STATES), "win_prob"] if name == "classifier" else table["share"]
    return backtest(name).forecasts.set_index(["election", "unit"])["share"][2024][list(STATES)]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_equals_its_independent_reference_and_no_other_model_does(name):
    expected = np.asarray(reference_forecast_of_2024(name))
    np.testing.assert_allclose(forecast_of_2024(name), expected, atol=1e-6, rtol=0)
    for other in set(OF_SHARES) - {name}:
        assert np.abs(forecast_of_2024(other).to_numpy() - expected).max() > 1e-3, other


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
    def as_in_python(value):
        """A config has a list for a tuple, and a dict of nulls for a stage with no settings."""
        if value == {"alpha": None, "l1_ratio": None}:
            return None
        return tuple(value) if isinstance(value, list) else value

    configured = model_of(name)
    params = {key: as_in_python(value) for key, value in configured.get_params().items()}
    assert type(configured) is type(model)
    assert params == model.get_params()


@pytest.mark.parametrize("page, rows", [("experiments/all_models/README.md", 18), ("README.md", 8)])
def test_the_manuals_leaderboard_is_what_the_models_give(page, rows, capsys):
    entries = entries_from_python((name, backtest(name)) for name in OF_SHARES)[0]
    terminal.draw_rows(board_table(rank(entries)))
    real = [line.split() for line in capsys.readouterr().out.splitlines()]
    text = (CONF_DIR.parent / page).read_text()
    shown = [line.split() for line in re.findall(r"^\d* +\w+ .* \d\.\d\d .*%$", text, re.M)]
    assert len(shown) == rows
    assert shown == [line for line in real if line in shown]


def test_a_sweep_of_near_copies_brings_no_weak_model_above_the_line():
    entries = entries_from_python((name, backtest(name)) for name in OF_SHARES)[0]
    middling = next(entry for entry in entries if entry.name == "polls_ols")
    own, rng = middling.tally.own, np.random.default_rng(0)
    for copy in range(1_000):
        near = own._replace(means=own.means * rng.lognormal(0, 0.02, len(own.means.T)))
        tally = replace(middling.tally, own=near)
        entries.append(replace(middling, name=f"copy {copy}", model="copy", stored_tally=tally))
    below = {row.label for row in rank(entries).below}
    assert below >= {"last_election", "uniform_swing", "time_for_change"}
