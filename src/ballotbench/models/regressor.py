"""Any scikit-learn regressor, classifier or pipeline as a model."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.core.joint import uncertain
from ballotbench.features.campaign import Feature
from ballotbench.models.base import Model
from ballotbench.models.least_squares import estimates


class _Estimator(Model):
    estimator: Any

    def check(self) -> None:
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise UserError("model.estimator has no fit and predict. Give an estimator's _target_.")
        if not isinstance(self.features, list | tuple) or not self.features:
            raise UserError(
                f"model.features is {self.features!r}. Give a list, such as [poll,lean]."
            )

    def _learn(self, X: pd.DataFrame, target: Any, sample_weight: Array | None) -> Self:
        self.estimator_, self.names_ = clone(self.estimator), X.columns.tolist()
        weights = {}
        if sample_weight is not None:
            weights[_weight_keyword(self.estimator_)] = sample_weight
        self.estimator_.fit(X, target, **weights)
        self.rows_ = X, target, sample_weight
        return self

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

    def coefficient_table(self) -> pd.DataFrame | None:
        (X, target, weights), last = self.rows_, self.estimator_
        design = X
        if isinstance(last, Pipeline):
            design, last = last[:-1].transform(X) if len(last) > 1 else X, last[-1]
        if type(last) is not LinearRegression or last.positive or not last.fit_intercept:
            return None
        design = np.asarray(design.toarray() if issparse(design) else design, float)
        elections = X.index.get_level_values("election").to_numpy()
        return estimates([*self.coefficients()], design, np.asarray(target), weights, elections)


class Regressor(_Estimator):
    """An `estimator` fitted on the named `features`, with its own sd if it has `return_std`.

    With an `offset`, one of the features, it learns only the result's distance from it.
    With `units` set to `nation`, it is a model of the national vote alone.
    """

    def __init__(
        self,
        estimator: Any,
        features: Sequence[str | Feature],
        offset: str | None = None,
        units: str = "all",
    ) -> None:
        self.estimator, self.features, self.offset, self.units = estimator, features, offset, units

    def check(self) -> None:
        super().check()
        if isinstance(self.estimator, BaseEstimator) and is_classifier(self.estimator):
            raise UserError("model.estimator is a classifier. Use model=classifier for it.")
        names = [getattr(feature, "name", feature) for feature in self.features]
        if self.offset is not None and self.offset not in names:
            raise UserError(
                f"model.offset is '{self.offset}', which is not in model.features. "
                "Add it there, or set model.offset=null."
            )

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        return self._learn(X, y - self._offset(X), sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        last = fitted = getattr(self.estimator_, "best_estimator_", self.estimator_)
        while isinstance(last, Pipeline):
            last = last[-1]
        if "return_std" not in signature(last.predict).parameters:
            return np.clip(np.ravel(self.estimator_.predict(X)) + self._offset(X), 0, 100)
        mean, sd = fitted.predict(X, return_std=True)
        share = np.clip(np.ravel(mean) + self._offset(X), 0, 100)
        # A dummy regressor has the argument, and nothing to say.
        return pd.DataFrame({"share": share, "sd": sd}, X.index) if np.any(sd) else share

    def _offset(self, X: pd.DataFrame) -> Any:
        return 0 if self.offset is None else X[self.offset].to_numpy()


class Classifier(_Estimator):
    """An `estimator` that learns from the named `features` whether the Democrat wins.

    It gives win probabilities or, without `predict_proba`, calls.
    """

    def __init__(self, estimator: Any, features: Sequence[str | Feature]) -> None:
        self.estimator, self.features = estimator, features

    def check(self) -> None:
        super().check()
        if isinstance(self.estimator, BaseEstimator) and is_regressor(self.estimator):
            raise UserError("model.estimator is a regressor. Use model=sklearn for it.")

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        return self._learn(X, (y > 50).astype(int), sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        if not hasattr(self.estimator_, "predict_proba"):
            return pd.DataFrame({"call": 2.0 * self.estimator_.predict(X) - 1}, X.index)
        chance = self.estimator_.predict_proba(X) @ self.estimator_.classes_
        return pd.DataFrame({"win_prob": uncertain(chance)}, X.index)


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


class _Weighted(BaseEstimator):  # type: ignore[misc]
    """An estimator, such as a pipeline, made to take its weights as `sample_weight`."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        self.estimator_ = clone(self.estimator)
        self.estimator_.fit(X, y, **{_weight_keyword(self.estimator_): sample_weight})
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "decision_function", "classes_"):
            raise AttributeError(name)
        return getattr(getattr(self, "estimator_", self.estimator), name)

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()
