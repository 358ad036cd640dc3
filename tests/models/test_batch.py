"""Fitting all folds at once gives what independent code gives, one fold at a time."""

from functools import partial

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import backtester, model_of

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.models import Ensemble, Model, PollsOLS, Regressor, Tuned
from ballotbench.models.base import fit_folds
from ballotbench.models.batch import Batch, Rows

from . import references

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

REFERENCES = {
    "polls_ols": references.polls_ols,
    "time_for_change": references.time_for_change,
    "blend": references.blend,
    "elastic_net": references.elastic_net,
    "fundamentals": references.fundamentals,
    "polls_markets": partial(references.markets, with_polls=True),
    "blend model.markets=true": partial(references.blend, markets=True),
    # With hardly any lasso and free signs, few terms are shrunk to 0, so that a wrong one shows.
    "elastic_net model.l1_ratio=0.01 model.positive=[]": partial(
        references.elastic_net, l1_ratio=0.01, positive=False
    ),
}
WEIGHTS_BY_TARGET = {
    2020: dict.fromkeys(range(1968, 2020, 4), 1.0),
    2008: {1972: 0.1, 1980: 0.4, 1988: 0.2, 1996: 1.0, 2000: 0.7, 2016: 0.9, 2020: 0.5, 2024: 0.3},
}
"""Two folds: for each target election, the weights of its training elections."""


def batch_for(model, table, horizon):
    """Return a batch of the folds in `WEIGHTS_BY_TARGET`, with the model's features."""
    panel = backtester("loeo", horizon).panel
    X = panel.frame([*model.features, *model.optional]).loc[table.index]
    complete = panel.frame(model.features).loc[table.index].notna().all(axis=1)
    train = X[model.training_rows(X) & complete]
    years = train.index.get_level_values("election")
    weights = [years.map(by_year).fillna(0) for by_year in WEIGHTS_BY_TARGET.values()]
    wanted = references.states_of(X.loc[list(WEIGHTS_BY_TARGET)])
    cells = np.arange(len(wanted)).reshape(len(weights), -1)
    rows = Rows(train, table["actual"][train.index].to_numpy(), wanted, cells)
    return Batch(rows, np.array(weights), np.arange(len(weights)))


@pytest.mark.parametrize("name", MODELS | REFERENCES)
def test_a_batched_fit_equals_an_independent_fit_of_each_fold(name):
    if name in REFERENCES:
        model, reference = model_of(*name.split()), REFERENCES[name]
    else:
        # A model is given weights only if it has a decay. The batch says what they are.
        model = MODELS[name].with_params({"train.decay": 1})
        if name == "forest":
            model.estimator.set_params(random_state=0, bootstrap=False)
        reference = partial(references.regressor, model.estimator, FEATURES, offset=model.offset)
    table = references.feature_table(horizon=30).loc[1968:]
    shares = fit_folds(model, batch_for(model, table, horizon=30)).shares
    for fold, (target, weights) in enumerate(WEIGHTS_BY_TARGET.items()):
        train = references.training_rows(table, weights)
        expected = reference(train, references.states_of(table.loc[[target]]))
        np.testing.assert_allclose(shares[fold], np.clip(expected, 0, 100), atol=1e-6, rtol=0)


@pytest.fixture(scope="module")
def tester():
    return Backtester(backtester("loeo", 30).panel, "loeo", [2004])


@pytest.mark.parametrize("train", [{"train.decay": 0.8}, {"train.window": 6, "train.decay": 0}])
@pytest.mark.parametrize("name", MODELS)
def test_a_backtest_is_the_same_with_one_set_at_a_time(name, train, tester, monkeypatch):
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
    tester = Backtester(backtester().panel, "loeo", [2020])
    fitted, fit_batch = [], PollsOLS.fit_batch

    def recording_fit(model, batch):
        fitted.append(model.train)
        return fit_batch(model, batch)

    monkeypatch.setattr(PollsOLS, "fit_batch", recording_fit)
    for grid in ([0.1, 0.2], [0.2, 0.3]):
        tester.run(Tuned(PollsOLS(), {"train.decay": grid}))
    assert [train.decay for train in fitted] == [0.1, 0.2, 0.3]
    for alpha in (1, 1e5):
        member = Regressor(make_pipeline(StandardScaler(), Ridge(alpha)), FEATURES)
        shares = [tester.run(one).forecasts["share"] for one in (member, Ensemble({"a": member}))]
        np.testing.assert_allclose(*shares)
