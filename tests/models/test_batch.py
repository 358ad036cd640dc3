"""Fitting all folds at once gives what a plain loop over them does."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import model_of

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.models import Ensemble, Model, PollsOLS, Regressor, Tuned

FEATURES = ["poll", "lean", "home_change"]
SCALED = make_column_transformer((StandardScaler(), ["poll"]), remainder="passthrough")
MODELS = {
    **{name: model_of(name) for name in ("polls_ols", "time_for_change", "blend", "elastic_net")},
    "ridge": Regressor(Ridge(300), FEATURES, offset="poll"),
    "ridge through 0": Regressor(Ridge(fit_intercept=False), FEATURES),
    "pipeline": Regressor(make_pipeline(StandardScaler(), Lasso(0.1)), FEATURES),
    "columns by name": Regressor(make_pipeline(SCALED, Ridge()), FEATURES),
    "forest": Regressor(RandomForestRegressor(1, max_depth=3), FEATURES),
}


@pytest.fixture(scope="module")
def tester():
    return Backtester(Panel(bundled(), 30), "loeo", [2004])


@pytest.mark.parametrize("train", [{"train.decay": 0.8}, {"train.window": 6, "train.decay": 0}])
@pytest.mark.parametrize("name", MODELS)
def test_a_quick_way_gives_the_plain_loops_forecasts(name, train, tester, monkeypatch):
    model = MODELS[name].with_params(train)
    quick = tester.run(model)
    monkeypatch.setattr(type(model), "fit_many", Model.fit_many)
    plain = tester.run(model)
    for figures in (lambda r: r.forecasts[["share", "sd"]], lambda r: r.in_sample):
        np.testing.assert_allclose(figures(quick), figures(plain), atol=1e-7, rtol=0)
    assert list(quick.coefficients) == list(plain.coefficients)
    np.testing.assert_allclose(quick.coefficients, plain.coefficients, atol=1e-7)


def test_a_subclass_that_changes_predict_is_asked():
    class Shifted(PollsOLS):
        def predict(self, X):
            return super().predict(X) - 1

    shifted, plain = (bb.backtest(one, elections=2020).metrics for one in (Shifted(), PollsOLS()))
    assert shifted["bias"] == pytest.approx(plain["bias"] - 1)


def test_members_are_fitted_once_and_told_apart_by_every_setting(monkeypatch):
    tester, fitted, together = Backtester(Panel(bundled()), "loeo", [2020]), [], PollsOLS.fit_batch
    monkeypatch.setattr(
        PollsOLS, "fit_batch", lambda m, b: fitted.append(m.train) or together(m, b)
    )
    for grid in ([0.1, 0.2], [0.2, 0.3]):
        tester.run(Tuned(PollsOLS(), {"train.decay": grid}))
    assert [train.decay for train in fitted] == [0.1, 0.2, 0.3]
    for alpha in (1, 1e5):
        member = Regressor(make_pipeline(StandardScaler(), Ridge(alpha)), FEATURES)
        shares = [tester.run(one).forecasts["share"] for one in (member, Ensemble({"a": member}))]
        np.testing.assert_allclose(*shares)
