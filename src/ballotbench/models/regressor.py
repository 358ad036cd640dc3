"""Any scikit-learn regressor or pipeline as a model."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.campaign import Feature
from ballotbench.models.base import Model


class Regressor(Model):
    """An `estimator` fitted on the named `features`.

    With an `offset`, one of the features, it learns only the result's distance from it.
    """

    def __init__(
        self, estimator: Any, features: Sequence[str | Feature], offset: str | None = None
    ) -> None:
        self.estimator, self.features, self.offset = estimator, features, offset

    def check(self) -> None:
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise UserError("model.estimator has no fit and predict. Give a regressor's _target_.")
        if not isinstance(self.features, list | tuple) or not self.features:
            raise UserError(
                f"model.features is {self.features!r}. Give a list, such as [poll,lean]."
            )
        names = [getattr(feature, "name", feature) for feature in self.features]
        if self.offset is not None and self.offset not in names:
            raise UserError(
                f"model.offset is '{self.offset}', which is not in model.features. "
                "Add it there, or set model.offset=null."
            )

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        self.estimator_, self.names_ = clone(self.estimator), X.columns.tolist()
        weights = {}
        if sample_weight is not None:
            weights[_weight_keyword(self.estimator_)] = sample_weight
        self.estimator_.fit(X, y - self._offset(X), **weights)
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return np.clip(np.ravel(self.estimator_.predict(X)) + self._offset(X), 0, 100)

    def coefficients(self) -> Mapping[str, float]:
        last = self.estimator_[-1] if isinstance(self.estimator_, Pipeline) else self.estimator_
        learnt = np.ravel(getattr(last, "coef_", getattr(last, "feature_importances_", [])))
        names = self.names_
        if last is not self.estimator_ and len(self.estimator_) > 1:
            try:
                names = self.estimator_[:-1].get_feature_names_out().tolist()
            except AttributeError:
                names = []
        if len(names) != len(learnt):
            names = list(map(str, range(len(learnt))))
        return dict(zip(names, learnt.tolist(), strict=True))

    def _offset(self, X: pd.DataFrame) -> Any:
        return 0 if self.offset is None else X[self.offset].to_numpy()


def _weight_keyword(estimator: Any) -> str:
    """The keyword by which `fit` passes weights to the estimator that uses them."""
    if isinstance(estimator, Pipeline):
        name, step = estimator.steps[-1]
        return f"{name}__{_weight_keyword(step)}"
    if isinstance(members := getattr(estimator, "estimators", None), list):
        # Voting and stacking pass on only `sample_weight`, to each of their members.
        estimator.estimators = [(name, _taking_weights(member)) for name, member in members]
        if getattr(estimator, "final_estimator", None) is not None:
            estimator.final_estimator = _taking_weights(estimator.final_estimator)
    elif not has_fit_parameter(estimator, "sample_weight"):
        # A search or a transformed target passes on whatever it is given.
        if all(p.kind is not p.VAR_KEYWORD for p in signature(estimator.fit).parameters.values()):
            raise UserError(
                f"{type(estimator).__name__} takes no weights. Set model.train.decay=0."
            )
        inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
        if inner is not None:
            return _weight_keyword(inner)
    return "sample_weight"


def _taking_weights(estimator: Any) -> Any:
    if isinstance(estimator, str) or _weight_keyword(estimator) == "sample_weight":
        return estimator
    return _Weighted(estimator)


class _Weighted(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator, such as a pipeline, made to take its weights as `sample_weight`."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        self.estimator_ = clone(self.estimator)
        self.estimator_.fit(X, y, **{_weight_keyword(self.estimator_): sample_weight})
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)
