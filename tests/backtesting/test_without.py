"""`without=[...]` holds features constant, for any model."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from support import model_of

import ballotbench as bb
from ballotbench.backtesting.setting import Setting
from ballotbench.backtesting.without import model_without
from ballotbench.checks.scrambling import scramble
from ballotbench.data.dataset import bundled
from ballotbench.features.catalog import BUILT_IN
from ballotbench.features.panel import Panel
from ballotbench.features.related import covered_by, is_changed, still_carrying
from ballotbench.models import Ensemble, PollAverage, Regressor, StateSpace, Tuned, UniformSwing

SOURCES = {
    "polls": ("poll_averages", "poll_pools", "generic_ballot"),
    "economy": ("economy",),
    "approval": ("approval",),
    "markets": ("markets",),
}


def with_other(source, data):
    """The data with every figure of one source changed, and a tenth of its rows gone."""
    generator = np.random.default_rng(0)
    tables = {}
    for name in SOURCES[source]:
        table = data[name].sample(frac=0.9, random_state=0)
        column = next(key for key in ("dem", "value", "approve", "price") if key in table)
        table[column] *= generator.uniform(0.7, 1, len(table))
        tables[name] = table
    return data.replace(**tables)


def forecast(model, data=None, **options):
    result = bb.backtest(model, data, **{"elections": [2020], "horizon": 60, **options})
    return result.forecasts[["share", "lo80", "win_prob"]].to_numpy()


def test_it_equals_the_model_that_never_had_the_feature():
    options = {"validation": "forward", "elections": [2016, 2024]}
    whole = Regressor(LinearRegression(), ["poll", "lean", "home_change"])
    by_hand = forecast(Regressor(LinearRegression(), ["poll", "home_change"]), **options)
    # Only the shares are equal: the inner folds, which size the errors, still purge for lean.
    shares = forecast(whole, without=["lean"], **options)[:, 0]
    np.testing.assert_allclose(shares, by_hand[:, 0])
    assert not np.allclose(forecast(whole, **options)[:, 0], by_hand[:, 0])
    assert whole.held_constant == ()


def test_a_users_model_gets_a_constant_and_the_whole_models_rows():
    seen = []

    class Spy(bb.Model):
        features = ("poll", "lean", "price")

        def training_rows(self, X):
            return super().training_rows(X) & (X["lean"] > 0).to_numpy()

        def fit(self, X, y):
            seen.append(X)
            return self

        def predict(self, X):
            seen.append(X)
            return X["poll"]

    backtester = Setting(bundled(), elections=[2012]).backtester()
    backtester.run(Spy())
    whole = seen.copy()
    seen.clear()
    backtester.run(model_without(Spy(), ["lean", "markets"], bundled()))
    assert [X.index.tolist() for X in seen] == [X.index.tolist() for X in whole]
    assert all((X["lean"] == 0).all() and (X["price"] == 0.5).all() for X in seen)
    assert all(X["poll"].equals(other["poll"]) for X, other in zip(seen, whole, strict=True))


@pytest.mark.parametrize(
    ("config", "source", "office"),
    [
        (["state_space"], "polls", "president"),
        (["state_space"], "polls", "senate"),
        (["sklearn"], "polls", "president"),
        (["ensemble", "model.models=[blend,time_for_change]"], "economy", "president"),
        (["blend", "model.tune.trend=[true,false]"], "approval", "president"),
        (["blend", "model.markets=true"], "markets", "president"),
    ],
)
def test_without_a_source_neither_shares_nor_intervals_depend_on_it(config, source, office):
    model, data = model_of(*config), bundled(office)
    other = with_other(source, data)
    options = {"validation": "forward", "without": [source]}
    np.testing.assert_allclose(forecast(model, data, **options), forecast(model, other, **options))
    whole = [forecast(model, tables, validation="forward") for tables in (data, other)]
    assert not np.allclose(*whole)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("office", ["president", "senate"])
def test_every_feature_made_from_a_source_is_held_or_reported(source, office):
    data, held = bundled(office), covered_by(source)
    if office == "president":
        # With no national poll, the national figure is inferred, which opens more roads.
        states_only = {name: data[name].query("unit != 'US'") for name in SOURCES["polls"][:2]}
        data = data.replace(**states_only)
    before, after = (Panel(tables, 60, only=2020) for tables in (data, with_other(source, data)))
    # The age of the figures is no figure.
    names = [name for name in BUILT_IN if name != "fundamentals_age"]
    moved = [
        name
        for name in names
        if not np.allclose(before.block(name).values, after.block(name).values, equal_nan=True)
    ]
    assert moved or (office, source) == ("senate", "markets")
    left = [name for name in moved if not is_changed(name, held)]
    assert still_carrying(left, held) == left


def test_uniform_swing_loses_only_the_named_half(data):
    features = Panel(data, 60).frame(["national_poll", "lean"]).loc[(2020, "PA")]

    def pennsylvania(name):
        result = bb.backtest(UniformSwing(), horizon=60, elections=2020, without=name)
        return result.forecasts.set_index("unit").loc["PA", "share"]

    assert pennsylvania("lean") == pytest.approx(features["national_poll"])
    assert pennsylvania("polls") == pytest.approx(50 + features["lean"])


def test_members_are_not_served_from_the_whole_models_cache():
    member = Regressor(Ridge(), ["poll", "lean"])
    alone = forecast(member, without=["lean"])
    for model in (Ensemble({"one": member}), Tuned(member, {"estimator.alpha": [1.0]})):
        assert not np.allclose(forecast(model), alone)
        np.testing.assert_allclose(forecast(model, without=["lean"]), alone)


def test_the_baseline_keeps_its_polls_and_the_note_names_what_is_left():
    result = bb.backtest(model_of("polls_markets"), elections=2020, without=["poll"])
    assert result.baseline.metrics == bb.backtest(PollAverage(), elections=2020).metrics
    assert result.notes[0] == (
        "Held constant: poll and polled. Some of that may still reach the model through price."
    )


def test_the_guarantee_holds(data):
    model, scrambled = model_of("blend"), scramble(data, 2020, 60, later=False)
    before, after = (forecast(model, each, without=["poll", "gdp"]) for each in (data, scrambled))
    np.testing.assert_allclose(before, after, atol=1e-9)


def test_a_live_forecast_says_what_it_goes_without():
    live = bb.forecast_election(StateSpace(), election=2024, without=["polls"], draws=100)
    assert "Held constant: poll_readings." in live.notes
    assert not live.evidence


@pytest.mark.parametrize("name", ["gdp", "economy", "leen"])
def test_a_name_that_is_not_read_is_refused_with_those_that_are(name):
    with pytest.raises(bb.UserError, match=f"not read '{name}'.*poll, uniform_swing, home_change"):
        bb.backtest(model_of("sklearn"), without=[name])
