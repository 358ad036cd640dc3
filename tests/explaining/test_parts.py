"""The parts add up to the published forecast, see no hidden result, and mean what they say."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support import MODELS, model_of

import ballotbench as bb
from ballotbench.checks.scrambling import scramble
from ballotbench.data.dataset import bundled
from ballotbench.explaining import shapley
from ballotbench.models import PollAverage, Regressor, StateSpace

# Each kind of model in one office, and the one whose terms differ by office in all of them.
CASES = [("president", name) for name in MODELS if name != "classifier"]
CASES += [("governor", name) for name in ("state_space", "blend", "elastic_net", "fundamentals")]
CASES += [("senate", "state_space"), ("house", "state_space")]


@cache
def explained(office, name):
    return bb.explain(model_of(name), office=office, election=2020)


@pytest.mark.parametrize(("office", "name"), CASES)
def test_every_races_parts_add_up_to_its_forecast(office, name):
    explanation = explained(office, name)
    parts = explanation.by_race.drop(columns="forecast")
    shares = explanation.forecast.table.set_index("unit")["share"]
    assert parts.sum(axis=1, skipna=False)[shares.index].to_numpy() == pytest.approx(
        shares, abs=1e-6
    )
    # No remainder hides a wrong term, and a model with terms did not fall back on Shapley values.
    assert "simulation_noise" not in parts
    assert not set(explanation.table["label"]) & set(parts), "a part has no name in words"
    assert explanation.breakdown.method == ("shapley" if name == "gradient_boosting" else "exact")


@pytest.mark.parametrize("name", ["state_space", "blend", "gradient_boosting"])
def test_scrambling_the_hidden_results_moves_no_part(name, scrambled):
    before = explained("president", name)
    after = bb.explain(model_of(name), scrambled, election=2020)
    assert before.miss != after.miss
    pd.testing.assert_frame_equal(before.by_race, after.by_race, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def scrambled():
    return scramble(bundled(), 2020, 1, later=False)


def test_it_explains_the_figure_on_the_board_and_splits_its_miss():
    result = bb.backtest(model_of("blend"), elections=[2016, 2020])
    race = result.forecasts.query("election == 2020 and unit == 'PA'").iloc[0]
    explanation = explained("president", "blend").of("pennsylvania")
    bias, error = result.by_election.loc[2020, "bias"], race["share"] - race["actual"]
    assert explanation.share == pytest.approx(race["share"])
    assert explanation.miss == pytest.approx({"total": error, "shared": bias, "own": error - bias})


def test_an_unpolled_race_gets_nothing_from_polls_of_its_own():
    data = bundled()
    in_others = "not (election == 2020 and unit == 'PA')"
    fewer = {name: data[name].query(in_others) for name in ("poll_pools", "poll_averages")}
    parts = bb.explain(StateSpace(), data.replace(**fewer), election=2020, unit="PA").parts
    assert parts["own_polls"] == 0 and 0.5 < parts["similar_states_polls"] < 10


def test_a_cause_that_a_race_lacks_gets_0():
    senate = explained("senate", "state_space").breakdown
    is_open = senate.inputs["incumbency"] == 0
    assert is_open.any() and (senate.parts.loc[is_open, "incumbency"] == 0).all()


class Opaque(bb.Model):
    """A regression on two of its features, which tells the harness nothing of its terms."""

    features = ("poll", "lean", "home_change")

    def fit(self, X, y, sample_weight=None):
        self.fit_ = LinearRegression().fit(X[["poll", "lean"]].to_numpy(), y, sample_weight)
        return self

    def predict(self, X):
        return self.fit_.predict(X[["poll", "lean"]].to_numpy())


def test_shapley_values_equal_a_linear_models_terms_and_an_ignored_feature_gets_0():
    general = bb.explain(Opaque(), election=2008, unit="AZ")
    exact = bb.explain(Regressor(LinearRegression(), ["poll", "lean"]), election=2008, unit="AZ")
    assert (general.breakdown.method, exact.breakdown.method) == ("shapley", "exact")
    assert general.inputs["home_change"] != 0
    assert general.parts == pytest.approx(exact.parts | {"home_change": 0}, abs=1e-9)


class Rescaling(Opaque):
    def predict(self, X):
        return X["poll"] + (X["lean"] - X["lean"].min()) / np.ptp(X["lean"])


def test_a_model_that_fails_on_a_constant_feature_is_still_explained():
    explanation = bb.explain(Rescaling(), election=2008, unit="AZ")
    assert list(explanation.parts) == ["starting_point", *Opaque.features]
    assert sum(explanation.parts.values()) == pytest.approx(explanation.share)
    assert "each race's own" in explanation.breakdown.notes[0]


def test_shapley_values_are_the_mean_gain_over_all_orders():
    table = np.random.default_rng(0).normal(size=(16, 3))

    def forecasts(coalitions):
        return table[[sum(2**feature for feature in coalition) for coalition in coalitions]]

    expected = np.zeros((4, 3))
    for order in permutations(range(4)):
        for place, feature in enumerate(order):
            with_it, without = forecasts([order[: place + 1], order[:place]])
            expected[feature] += (with_it - without) / 24
    assert shapley.exact_values(forecasts, 4).values == pytest.approx(expected)
    sampled = shapley.sampled_values(forecasts, 4, pairs=2, seed=0)
    assert sampled.start + sampled.values.sum(axis=0) == pytest.approx(table[15])


def test_a_model_without_shares_has_its_chance_explained():
    explanation = explained("president", "classifier").of("GA")
    assert np.isnan(explanation.share) and explanation.miss is None
    assert sum(explanation.parts.values()) == pytest.approx(explanation.race_figure("win_prob"))


def test_the_feature_table_is_what_a_model_is_given_with_its_stand_ins_marked():
    table = bb.feature_table(PollAverage(), elections=2024, results=True).loc[2024]
    forecasts = bb.backtest(PollAverage(), elections=2024).forecasts.set_index("unit")
    states = [unit for unit in table.index if len(unit) == 2]
    given, scored = (
        table.loc[states, ["poll", "actual"]],
        forecasts.loc[states, ["share", "actual"]],
    )
    assert len(states) == 51 and given.to_numpy() == pytest.approx(scored.to_numpy())
    polled = set(bundled()["poll_averages"].query("election == 2024")["unit"])
    assert set(table.index[table["stand_ins"] == "poll"]) == set(table.index) - polled
