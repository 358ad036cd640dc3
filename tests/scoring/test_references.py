"""Each score of a real backtest against another library's."""

import tracemalloc

import numpy as np
import pandas as pd
import properscoring
import pytest
import scoringrules
from scipy import stats
from sklearn import calibration, metrics
from support import backtest, backtester, model_of

from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats
from ballotbench.scoring.joint import electors_crps, energy_score, joint_scores, variogram_score
from ballotbench.scoring.luck import Luck, calls_luck, coverage_luck
from ballotbench.scoring.summary import reliability
from ballotbench.uncertainty.settings import Uncertainty


@pytest.fixture(scope="module")
def result():
    return backtest("polls_ols")


@pytest.fixture(scope="module")
def rows(result):
    return result.forecast.of_units("states").table


def test_point_and_winner_scores_agree_with_scikit_learn(result, rows):
    won = rows["actual"] > 50
    expected = {
        "rmse": metrics.root_mean_squared_error(rows["actual"], rows["share"]),
        "mae": metrics.mean_absolute_error(rows["actual"], rows["share"]),
        "bias": (rows["share"] - rows["actual"]).mean(),
        "brier": metrics.brier_score_loss(won, rows["win_prob"]),
        "log_loss": metrics.log_loss(won, rows["win_prob"]),
        "accuracy": metrics.accuracy_score(won, rows["win_prob"] > 0.5),
        "coverage_80": rows["actual"].between(rows["lo80"], rows["hi80"]).mean(),
        "interval_score_95": scoringrules.interval_score(
            *rows[["actual", "lo95", "hi95"]].to_numpy().T, 0.05
        ).mean(),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    yearly = result.scores.groupby("election")["mse"].mean() ** 0.5
    assert result.metrics["mean_rmse"] == pytest.approx(yearly.mean())


@pytest.mark.parametrize("kind", ["correlated", "independent"])
def test_crps_and_pit_agree_with_quadrature(kind):
    result = backtester().run(model_of("polls_ols"), Uncertainty(kind))
    rows = result.forecast.of_units("states").table.reset_index()
    for position, row in rows[::150].iterrows():
        law = stats.t(row.df, row.share, row.sd * np.sqrt(1 - 2 / row.df))
        crps = properscoring.crps_quadrature(row.actual, law, -50, 150, tol=1e-4)
        assert result.scores.loc[position, "crps"] == pytest.approx(crps, abs=1e-5)
        assert result.scores.loc[position, "pit"] == pytest.approx(law.cdf(row.actual))


def test_reliability_agrees_with_scikit_learn(rows):
    won = rows["actual"] > 50
    rate, chance = calibration.calibration_curve(
        won, rows["win_prob"], n_bins=10, strategy="uniform"
    )
    table = reliability(rows["win_prob"].to_numpy(), won.to_numpy(float))
    np.testing.assert_allclose(table[["win_rate", "win_prob"]].T, [rate, chance])


@pytest.mark.parametrize("seed", range(3))
def test_joint_scores_agree_with_scoringrules(seed):
    random = np.random.default_rng(seed)
    actual, draws = random.normal(50, 5, 9), random.normal(50, 5, (600, 9))
    assert energy_score(actual, draws) == pytest.approx(scoringrules.es_ensemble(actual, draws))
    assert variogram_score(actual, draws) == pytest.approx(
        scoringrules.vs_ensemble(actual, draws, p=0.5)
    )


def test_the_crps_of_electors_agrees_with_properscoring():
    drawn = np.random.default_rng(0).integers(150, 400, 500)
    college = Seats(np.bincount(drawn, minlength=539) / 500, (270, 270), 0)
    assert electors_crps(college, 306) == pytest.approx(properscoring.crps_ensemble(306, drawn))


def test_joint_scores_need_memory_in_proportion_to_the_draws():
    draws, peaks = np.random.default_rng(0).normal(size=(8000, 51)), []
    for count in (2000, 8000):
        tracemalloc.start()
        energy_score(draws[0], draws[:count]), variogram_score(draws[0], draws[:count])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4.5 * peaks[0]


def test_win_rate_has_a_score_for_electors_but_none_for_shares():
    forecast = backtester().run(model_of("polls_ols"), Uncertainty("win_rate")).forecast
    scores = joint_scores(forecast.of_elections(2020)).loc[2020]
    assert scores[["energy", "variogram"]].isna().all() and scores["electors_crps"] > 0
    assert scores["electors_actual"] == 306


def test_a_missing_result_is_no_republican_win(result):
    def electors_without(*units):
        forecast = result.forecast.of_elections(2020)
        table = forecast.table.assign(actual=lambda t: t["actual"].mask(t["unit"].isin(units)))
        return joint_scores(Forecast(table, forecast.joint), draws=10).loc[2020]

    assert electors_without("ME-1")["electors_actual"] == 306
    assert electors_without("PA").filter(["electors_actual", "electors_crps"]).isna().all()


def test_correlation_widens_the_band_of_honest_coverage(result):
    luck = coverage_luck(result.forecast.of_elections(2020).of_units("states"))
    np.testing.assert_allclose(luck.independent, stats.binom.pmf(range(52), 51, 0.8), atol=1e-12)
    assert luck.independent_band == (35, 46)
    random = np.random.default_rng(0)
    errors = np.sqrt(0.6) * random.normal(size=(100_000, 1)) + np.sqrt(0.4) * random.normal(
        size=(100_000, 51)
    )
    covered = (np.abs(errors) < stats.norm.ppf(0.9)).sum(axis=1)
    assert np.abs(luck.correlated.cumsum() - np.bincount(covered).cumsum() / 100_000).max() < 0.005


def test_expected_calls_follow_from_the_forecasts_own_probabilities():
    table = pd.DataFrame(
        {"election": 2020, "unit": ["PA", "TX", "OH"], "win_prob": [0.9, 0.2, 0.5]}
    )
    luck = calls_luck(Forecast(table.assign(actual=[51, 53, 46])))
    assert (luck.hits, luck.trials) == (1, 2)
    assert luck.independent == pytest.approx([0.1 * 0.2, 0.9 * 0.2 + 0.1 * 0.8, 0.9 * 0.8])


@pytest.mark.parametrize(("hits", "trials"), [(0, 51), (1, 1), (33, 51), (51, 51), (580, 714)])
def test_the_interval_of_a_rate_is_scipys(hits, trials):
    found = Luck(hits, trials, np.ones(1), np.ones(1)).rate_interval
    assert found == pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci()), abs=1e-9)
