import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import backtest, backtester

from ballotbench.backtesting.backtester import Backtester
from ballotbench.core.errors import UserError
from ballotbench.features.panel import Panel
from ballotbench.models import Ensemble, PollsOLS, Regressor, Tuned


def states(result):
    return result.forecast.of_units("states").table.set_index(["election", "unit"])["share"]


def test_equal_weights_give_the_mean_of_the_members_where_all_can_forecast():
    result = backtest("ensemble", "model.models=[polls_markets,recent_polls]")
    mean = (states(backtest("polls_markets")) + states(backtest("recent_polls"))) / 2
    pd.testing.assert_series_equal(states(result), mean.dropna())


@pytest.mark.parametrize("seed", range(3))
def test_fitted_weights_are_the_least_squares_ones_that_sum_to_one(seed):
    random = np.random.default_rng(seed)
    errors = random.normal(size=(300, 1)) + random.normal(size=(300, 4)) * [1, 2, 0.7, 9]
    best = minimize(
        lambda w: np.mean((errors @ w) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(Ensemble({}).weigh(errors), best.x, atol=1e-5)


def test_fitted_weights_favour_the_polls_over_the_last_election():
    result = backtest(
        "ensemble", "model.models=[poll_average,last_election]", "model.weights=fitted"
    )
    assert (result.coefficients["weight/poll_average"] > 0.7).all()


def test_a_grid_picks_what_a_backtest_without_the_held_out_election_would(data):
    windows = [1, 2, 8]
    chosen = Backtester(backtester().panel, "forward", [2024]).run(
        Tuned(PollsOLS(), {"train.window": windows})
    )
    earlier = Panel(data.replace(results=data["results"].query("election < 2024")))
    inner = Backtester(earlier, "loeo", range(1968, 2024, 4), live=True)
    candidates = [PollsOLS().with_params({"train.window": window}) for window in windows]
    best = np.argmin([inner.run(model).metrics["rmse"] for model in candidates])
    assert chosen.coefficients.loc[2024].tolist() == np.eye(3)[best].tolist()
    alone = backtester("forward").run(candidates[best])
    np.testing.assert_allclose(states(chosen), states(alone).loc[[2024]])


def test_a_pipeline_takes_weights_and_equals_the_bare_regressor():
    piped = Regressor(make_pipeline(StandardScaler(), LinearRegression()), ["poll", "lean"])
    bare = Regressor(LinearRegression(), ["poll", "lean"])
    tester = Backtester(backtester().panel, "loeo", [2000])
    results = [tester.run(model.with_params({"train.decay": 0.4})) for model in (piped, bare)]
    np.testing.assert_allclose(*map(states, results))
    assert not np.allclose(states(results[1]), states(tester.run(bare)))


def test_a_regressor_without_weights_refuses_a_decay():
    model = Regressor(KNeighborsRegressor(), ["poll"]).with_params({"train.decay": 0.4})
    with pytest.raises(UserError, match="takes no weights"):
        backtester().run(model)


def test_the_seed_decides_a_random_regressor():
    forest = Regressor(RandomForestRegressor(2), ["poll"])
    first, again, other = (
        states(Backtester(backtester().panel, "forward", [1984], seed).run(forest))
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)
