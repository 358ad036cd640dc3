"""The state-space model: against a dense calculation, synthetic campaigns and real elections."""

import numpy as np
import pandas as pd
import pytest
from support import backtest, backtester, with_parties_swapped

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.features.aggregator import Averaging, pool_polls
from ballotbench.forecasts.joint import similarity
from ballotbench.models import StateSpace
from ballotbench.models.state_space.priors import priors_for

STATES = 51
PRIORS = priors_for(bb.load_data().races.office)


class Synthetic:
    """Campaigns drawn from the model's assumptions, on the real states of 2012."""

    def __init__(self, prior_sd, bias_sd, drift_sd, seed=0):
        tester = backtester("forward", 30)
        X = tester.fitter.inputs(StateSpace()).X.loc[[2012]].iloc[:STATES].copy()
        X[X.filter(like="reading").columns] = 0.0
        X[["approval", "gdp", "first_term", "home_change"]] = [0.0, 2.5, 0.0, 0.0]
        X[["approval_age", "gdp_age"]] = 0.0
        self.weights = X["voter_weight"].to_numpy()
        self.lean = X["lean_1"].to_numpy() - self.weights @ X["lean_1"]
        self.X = X.assign(lean_1=self.lean, lean_2=self.lean)
        alike = similarity(tester.races, X.filter(like="trait_").to_numpy())
        self.prior, self.bias, self.drift = (
            sd[0] ** 2 + sd[1] ** 2 * alike + sd[2] ** 2 * np.eye(STATES)
            for sd in (prior_sd, bias_sd, drift_sd)
        )
        self.random = np.random.default_rng(seed)

    def normal(self, covariance):
        return np.linalg.cholesky(covariance) @ self.random.standard_normal(STATES)

    def campaign(self, year):
        """The features, the result, and each poll as (age, what it reads, variance, lead)."""
        result = self.lean + self.normal(self.prior)
        opinion, then, polls, columns = result + self.normal(self.bias), 0, [], {}
        for age in (1, 7, 35, PRIORS.early_days, 140):
            opinion, then = opinion + self.normal((age - then) * self.drift), age
            reads = np.vstack([np.eye(STATES), self.weights])
            precision = self.random.uniform(0.1, 1, STATES + 1)
            precision[:STATES] *= self.random.random(STATES) < 0.5
            lead = reads @ opinion + self.random.normal(size=STATES + 1) / np.sqrt(
                precision + 1e-30
            )
            polls += [(age, reads[i], 1 / precision[i], lead[i]) for i in np.flatnonzero(precision)]
            for kind, values in (("precision", precision), ("lead", precision * lead)):
                columns[f"reading_{kind}_{age}"] = values[:-1]
                columns[f"national_reading_{kind}_{age}"] = values[-1]
        X = self.X.assign(**columns).rename(index={2012: year})
        return X, pd.Series(50 + result, X.index), polls


def test_the_posterior_is_that_of_a_plain_dense_calculation():
    world = Synthetic(PRIORS.prior_sd, PRIORS.bias_sd, PRIORS.drift_sd)
    X, y, polls = world.campaign(1)
    made = StateSpace(fitted=False).fit(X, y).predict(X)

    ages, reads, noise, leads = map(np.array, zip(*polls, strict=True))
    between = reads @ (world.prior + world.bias) @ reads.T + np.diag(noise)
    between += np.minimum.outer(ages, ages) * (reads @ world.drift @ reads.T)
    gain = world.prior @ reads.T @ np.linalg.inv(between)
    mean = 50 + world.lean + gain @ (leads - reads @ world.lean)
    np.testing.assert_allclose(made.columns["share"], mean, atol=1e-7)
    np.testing.assert_allclose(made.covariance, world.prior - gain @ reads @ world.prior, atol=1e-7)


def test_on_synthetic_campaigns_it_recovers_the_sizes_and_covers_as_stated():
    prior_sd, bias_sd = np.array([2.5, 1.7, 2.2]), np.array([3.0, 1.6, 0.5])
    drift_sd = np.array([0.5, 0.15, 0.07])
    world = Synthetic(prior_sd, bias_sd, drift_sd)
    Xs, ys, _ = zip(*map(world.campaign, range(300)), strict=True)
    model = StateSpace(fundamentals=False).fit(pd.concat(Xs[:200]), pd.concat(ys[:200]))
    learnt = pd.Series(model.coefficients())
    np.testing.assert_allclose(learnt.filter(like="prior_sd"), prior_sd, rtol=0.15)
    np.testing.assert_allclose(learnt.filter(like="bias_sd"), bias_sd, rtol=0.15)
    np.testing.assert_allclose(learnt.filter(like="drift_sd"), drift_sd, rtol=0.15)
    assert learnt["polls/understate_lean"] == pytest.approx(0, abs=0.01)

    made = map(model.predict, Xs[200:])
    z = [
        (one.columns["share"] - y) / np.sqrt(np.diag(one.covariance))
        for one, y in zip(made, ys[200:], strict=True)
    ]
    assert (np.abs(z) < 1.2816).mean() == pytest.approx(0.8, abs=0.04)
    assert (np.abs(z) < 1.96).mean() == pytest.approx(0.95, abs=0.025)


def test_on_the_eve_it_is_at_least_as_good_as_the_professionals():
    yearly = backtest("state_space", validation="forward").by_election
    assert yearly.index.tolist() == list(range(1972, 2025, 4))
    assert yearly.loc[2016:, "rmse"].mean() <= 2.35
    assert yearly.loc[2008:, "brier"].mean() <= 0.0330


@pytest.mark.parametrize("horizon", [1, 30, 120])
def test_from_1984_it_beats_the_poll_average_with_honest_intervals(horizon):
    panel = backtester("forward", horizon).panel
    run = Backtester(panel, "forward", range(1984, 2025, 4)).run(StateSpace())
    assert 0.74 <= run.metrics["coverage_80"] <= 0.88
    assert 0.90 <= run.metrics["coverage_95"] <= 0.98
    assert run.metrics["crps"] < run.baseline.metrics["crps"]


def test_swapping_the_parties_mirrors_the_forecast(data):
    ours = backtest("state_space", validation="forward", horizon=30).forecasts
    swapped = with_parties_swapped(data)
    mirror = bb.backtest(StateSpace(), swapped, validation="forward", horizon=30).forecasts
    np.testing.assert_allclose(mirror["share"], 100 - ours["share"], atol=1e-6)
    np.testing.assert_allclose(mirror["sd"], ours["sd"], atol=1e-6)


def test_a_states_districts_average_to_it_in_every_draw():
    joint = backtest("state_space", validation="forward").forecast.joint[2024]
    draws = pd.DataFrame(next(joint.chunks(100, 0)), columns=joint.units)
    np.testing.assert_allclose(draws[["NE-1", "NE-2", "NE-3"]].mean(axis=1), draws["NE"], atol=1e-3)


def outlook(tmp_path, *rows):
    if rows:
        lines = ["unit,date,dem,rep,sample_size", *rows]
        (tmp_path / "polls.csv").write_text("\n".join(lines))
    made = bb.forecast_election(StateSpace(), tmp_path if rows else None, as_of="2028-10-01")
    return made.table


def test_with_no_poll_it_gives_the_prior_and_one_poll_moves_it_a_little(tmp_path):
    prior, polled = outlook(tmp_path), outlook(tmp_path, "WY,2028-09-30,40,55,400")
    assert prior.loc["US", "share"] == pytest.approx(50, abs=1)
    assert prior.loc["US", "sd"] > 3
    assert prior.loc["WY", "share"] + 3 < polled.loc["WY", "share"] < 100 * 40 / 95
    assert polled.loc["US", "sd"] > 0.6 * prior.loc["US", "sd"]


def test_a_users_averages_take_the_place_of_the_bundled_pools(tmp_path):
    (tmp_path / "poll_averages.csv").write_text("unit,date,dem,rep\nUS,2024-11-01,55,45\n")
    assert bb.load_data(tmp_path)["poll_pools"]["election"].max() == 2020


def test_a_pool_is_the_weeks_polls_weighed_by_their_precision():
    polls = pd.DataFrame(
        {
            "unit": "PA",
            "date": pd.to_datetime(["2024-10-22", "2024-10-23", "2024-10-29", "2024-11-02"]),
            "dem": [40.0, 50, 54, 60],
            "rep": [60.0, 50, 46, 40],
            "sample_size": [600, 400, 2500, 600],
        }
    )
    pools = pool_polls(polls, 2024, [pd.Timestamp("2024-11-01")], Averaging())
    assert pools["date"].astype(str).tolist() == ["2024-10-22", "2024-10-29"]
    precision = 1 / (2500 / np.array([400, 2500]) + 1.5**2)
    expected = [np.average(values, weights=precision) for values in ([50, 54], [6, 0])]
    assert pools.loc[1, ["dem", "age", "precision"]].tolist() == pytest.approx(
        [*expected, precision.sum()]
    )
