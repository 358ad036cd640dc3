import numpy as np
import pytest
from support import backtest, backtester, with_parties_swapped

from ballotbench.backtesting.backtester import Backtester
from ballotbench.features.panel import Panel
from ballotbench.models import Blend


@pytest.mark.parametrize("horizon", [1, 60])
def test_swapping_the_parties_mirrors_the_forecast(data, horizon):
    ours = backtest("blend", "model.markets=true", validation="forward", horizon=horizon).forecasts
    mirror = (
        Backtester(Panel(with_parties_swapped(data), horizon), "forward")
        .run(Blend(markets=True))
        .forecasts
    )
    np.testing.assert_allclose(mirror["share"], 100 - ours["share"], atol=1e-8)
    np.testing.assert_allclose(mirror["lo80"], 100 - ours["hi80"], atol=1e-8)
    np.testing.assert_allclose(mirror["win_prob"], 1 - ours["win_prob"], atol=1e-8)


@pytest.mark.parametrize("horizon", [1, 30, 60, 120])
def test_the_blend_beats_the_poll_average_from_1984_with_honest_intervals(horizon):
    panel = backtester("forward", horizon).panel
    result = Backtester(panel, "forward", range(1984, 2025, 4)).run(Blend())
    assert result.metrics["rmse"] < result.baseline.metrics["rmse"]
    assert result.metrics["crps"] < result.baseline.metrics["crps"]
    assert 0.74 <= result.metrics["coverage_80"] <= 0.88


@pytest.mark.parametrize("ingredient", Blend().get_params(deep=False))
def test_each_flag_changes_the_forecast(ingredient):
    flipped = not Blend().get_params()[ingredient]
    without = backtest("blend", f"model.{ingredient}={flipped}", validation="forward", horizon=30)
    full = backtest("blend", validation="forward", horizon=30)
    assert not np.allclose(without.forecasts["share"], full.forecasts["share"])
