"""The guard against a model that brings an estimator which was fitted before the backtest."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.model_parts import all_features, single_models_in
from ballotbench.checks.errors import Leak
from ballotbench.checks.refits import (
    differs_beyond_noise,
    feature_objects,
    fit_seeded,
)
from ballotbench.core.arrays import Array
from ballotbench.core.seeding import seeded_global_generators
from ballotbench.features.campaign import Feature
from ballotbench.features.scratch_copy import ScratchCopy
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model


def refuse_pretrained(fitter: Fitter, model: Model, folds: Sequence[Fold]) -> None:
    """Stop a model that relies on an estimator which was fitted before the backtest.

    An estimator that happens to be fitted, and is fitted afresh in each fold, does no harm. So
    the test is whether the forecast changes when every estimator in reach starts unfitted.
    """
    for part in single_models_in(model):
        if part.pretrained_through is not None:
            continue
        names = _pretrained_in_model(fitter, part, folds)
        for feature in all_features(part, fitter.panel.data):
            names += _pretrained_in_feature(fitter, feature)
        if names:
            raise trained_beforehand(names)


def _pretrained_in_model(fitter: Fitter, model: Model, folds: Sequence[Fold]) -> list[str]:
    """Name the already fitted estimators that the model's forecast depends on, if any.

    Such an estimator may have been trained on the results that it is to forecast. The test
    forecasts one fold twice, with the estimators as they are and with them reset, on copies that
    leave the user's objects alone.
    """
    features = feature_objects(model, fitter)
    estimator_names = [name for name, _ in ScratchCopy(model, features).fitted_estimators]
    if not estimator_names:
        return []
    folds = fitter.forecastable(model, folds)
    if not folds:
        return []

    def copy(*, unfitted: bool) -> Any:
        return ScratchCopy(model, features, unfitted=unfitted).value

    # Each fold uses a clone. If the clone of a reset model has fitted estimators again, then its
    # constructor loads them, and the test below could not take them away.
    clone_of_reset = clone(copy(unfitted=True))
    if ScratchCopy(clone_of_reset, features).fitted_estimators:
        return estimator_names
    relies_on_them = _needs_fitted(
        lambda unfitted: fit_seeded(fitter, copy(unfitted=unfitted), folds[-1]).figures
    )
    return estimator_names if relies_on_them else []


def _pretrained_in_feature(fitter: Fitter, feature: Feature) -> list[str]:
    """Name the already fitted estimators that a user's feature depends on, if any.

    Such an estimator could carry results into the feature. The test builds the feature twice, on
    copies: with the estimators as they are, and with them reset.
    """
    if not has_user_code(feature):
        return []
    # A scratch copy lists the fitted estimators that it meets. `forgetful` leaves out those that
    # the feature itself stored during earlier backtests.
    names = [name for name, _ in ScratchCopy(feature, forgetful=True).fitted_estimators]

    def values(unfitted: bool) -> Array:
        with seeded_global_generators():
            copied = ScratchCopy(feature, forgetful=True, unfitted=unfitted).value
            return fitter.panel.block(copied).values

    return names if names and _needs_fitted(values) else []


def _needs_fitted(compute: Callable[[bool], Array]) -> bool:
    """Whether a computation relies on estimators that were fitted before the backtest.

    `compute(True)` runs with them reset, and `compute(False)` with them as they are. It relies on
    them if resetting makes it fail, or changes its figures.
    """

    def with_estimators_reset() -> Array:
        try:
            return compute(True)
        except Exception:
            return np.empty(0)  # An array of another shape counts as a different forecast.

    try:
        return differs_beyond_noise(lambda: compute(False), with_estimators_reset)
    except Exception:
        return False  # It fails with them too, which the backtest itself will report.


def trained_beforehand(names: Sequence[str]) -> Leak:
    """Return the error for a model that brings fitted estimators in the named variables."""
    return Leak(
        f"The model brings an estimator that was fitted beforehand, in {names[0]}, so it may "
        "already know the results that it is to forecast. Fit it inside the model's fit. Or state "
        "the last election that it was trained on, to have it scored only on later ones: "
        "model.pretrained_through=2012, or .with_params({'pretrained_through': 2012}) in Python."
    )
