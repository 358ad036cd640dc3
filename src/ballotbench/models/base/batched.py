"""Models that fit all the training sets of a backtest at once, far faster than a loop does."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.models.base.model import Model
from ballotbench.models.batch import Batch, BatchFit, FoldForecasts

_SKIPPED_BY_BATCHING = ("fit", "predict", "coefficients", "fitted_on")
"""The methods that `Model.fit_many` calls, and that a batched `fit_many` may never call."""


class BatchedModel(Model):
    """A model that is written once, in `fit_batch`, for many training sets at a time.

    Its `fit`, `predict` and `coefficients` use a batch that has a single training set.
    """

    def fit_batch(self, batch: Batch) -> BatchFit:
        """Fit the model on each of the batch's training sets, and forecast all the wanted rows."""
        raise NotImplementedError

    def fit_many(self, batch: Batch) -> FoldForecasts:
        """Forecast every fold of a backtest in one batched fit, with shares held to 0-100."""
        fit = self.fit_batch(batch)
        return batch.answer(fit.shares.clip(0, 100), fit.coefficients)

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Only store the training data, since `fit_batch` fits and forecasts in one step."""
        self.training_ = (X, y, sample_weight)
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        """Fit on the stored training data, and return a share from 0 to 100 for each row."""
        fit = self.fit_batch(Batch.of_one(*self.training_, wanted=X))
        return fit.shares[0].clip(0, 100)

    def coefficients(self) -> Mapping[str, float]:
        """Fit on the stored training data, and return the coefficients by name."""
        X, y, weights = self.training_
        # A batch needs rows to forecast. Any will do, since the forecasts are not used.
        fit = self.fit_batch(Batch.of_one(X, y, weights, wanted=X))
        return {name: float(by_set[0]) for name, by_set in fit.coefficients.items()}


def fit_folds(model: Model, batch: Batch) -> FoldForecasts:
    """Fit a model on every training set of a backtest, and return each fold's forecast.

    A shipped model's `fit_many` fits all the sets at once for speed, without calling `fit` or
    `predict`. That would silently ignore a user's subclass that overrides one of them, so such a
    subclass is fitted by the plain loop in `Model.fit_many`.
    """
    defining_class = next(cls for cls in type(model).__mro__ if "fit_many" in vars(cls))
    is_shipped = defining_class.__module__.startswith("ballotbench.")
    if (
        is_shipped
        and issubclass(defining_class, Model)
        and overridden(model, defining_class, _SKIPPED_BY_BATCHING)
    ):
        return Model.fit_many(model, batch)
    return model.fit_many(batch)


def overridden(model: Model, parent: type, methods: Sequence[str]) -> list[str]:
    """Return the names of those methods in which the model's class differs from `parent`."""
    return [name for name in methods if getattr(type(model), name) is not getattr(parent, name)]
