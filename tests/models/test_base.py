"""The models as scikit-learn estimators, with no harness around them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from ballotbench.core.states import STATES
from ballotbench.models import (
    Ensemble,
    LastElection,
    PollAverage,
    PollsOLS,
    Regressor,
    Training,
    Tuned,
)

INDEX = pd.MultiIndex.from_product([[2012, 2016, 2020], STATES], names=["election", "unit"])
X = pd.DataFrame(np.random.default_rng(0).normal(50, 8, (153, 2)), INDEX, ["last_share", "poll"])
SYNTHETIC = 0.75 * X["poll"] + 0.25 * X["last_share"]


def test_train_shows_in_the_parameters_and_the_repr_and_survives_a_clone():
    model = PollsOLS(days=7).with_params({"train.window": 3})
    assert clone(model).get_params()["train"] == Training(window=3)
    assert repr(model) == "PollsOLS(days=7).with_params({'train.window': 3})"
    assert repr(PollsOLS()) == "PollsOLS()"
    assert model.set_params(train=Training(since=1980)).train == Training(since=1980)
    assert Tuned(model, {"days": [1]}).get_params()["model__train"] == Training(since=1980)


@pytest.mark.parametrize(("weights", "on_polls"), [("equal", 0.5), ("fitted", 0.75)])
def test_an_ensemble_fits_and_predicts_alone(weights, on_polls):
    model = Ensemble({"polls": PollAverage(), "last": LastElection()}, weights).fit(X, SYNTHETIC)
    np.testing.assert_allclose(model.predict(X), X @ [1 - on_polls, on_polls])


def test_a_tuned_model_fits_and_predicts_alone_at_its_best_point():
    model = Tuned(Regressor(Ridge(), ["poll"]), {"estimator.alpha": [1e6, 1, 1e4]})
    expected = Ridge(alpha=1).fit(X[["poll"]], SYNTHETIC).predict(X[["poll"]])
    np.testing.assert_allclose(model.fit(X, SYNTHETIC).predict(X), expected)
