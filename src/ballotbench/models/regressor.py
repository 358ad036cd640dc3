"""Any scikit-learn regressor, classifier or pipeline as a model."""

from collections.abc import Mapping, Sequence
from copy import copy
from inspect import getattr_static, signature
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.campaign import Feature
from ballotbench.forecasts.joint import uncertain
from ballotbench.models.base import Model
from ballotbench.models.batch import Answer, Batch
from ballotbench.models.least_squares import estimates, least_squares, line

_LEAST_PENALTY = 1e-6


class _Estimator(Model):
    estimator: Any

    def check(self) -> None:
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise UserError("model.estimator has no fit and predict. Give an estimator's _target_.")
        if not isinstance(self.features, list | tuple) or not self.features:
            raise UserError(
                f"model.features is {self.features!r}. Give a list, such as [poll,lean]."
            )

    def _fit(self, X: pd.DataFrame, target: Any, sample_weight: Array | None) -> Self:
        self.names_, self.rows_ = X.columns.tolist(), (X, target, sample_weight)
        return self._learn(X, target, sample_weight)

    def _learn(self, X: Any, target: Any, sample_weight: Array | None) -> Self:
        self.estimator_ = clone(self.estimator)
        weights = {}
        if sample_weight is not None:
            weights[_weight_keyword(self.estimator_)] = sample_weight
        self.estimator_.fit(X, target, **weights)
        return self

    def coefficients(self) -> Mapping[str, float]:
        last = self.estimator_[-1] if isinstance(self.estimator_, Pipeline) else self.estimator_
        learnt = np.ravel(getattr(last, "coef_", getattr(last, "feature_importances_", [])))
        names = self.names_
        if last is not self.estimator_ and len(self.estimator_) > 1:
            try:
                names = self.estimator_[:-1].get_feature_names_out(self.names_).tolist()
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
        return self._fit(X, y - self._offset(X), sample_weight)

    def fit_many(self, batch: Batch) -> Answer:
        """On arrays where it can, since checking a DataFrame takes longer than many a fit."""
        rows, names = batch.rows, batch.rows.X.columns.tolist()
        if not _takes_arrays(self.estimator, names) or _has_sd(self.estimator):
            return super().fit_many(batch)
        design, wanted = rows.X.to_numpy(), rows.wanted.to_numpy()
        target = rows.y - self._offset(rows.X)
        finite = bool(np.isfinite(design).all() and np.isfinite(wanted).all())
        if finite and _is_plain_ridge(self.estimator):
            coefs = least_squares(design, target, batch.weights, self.estimator.alpha)[0]
            fitted, learnt = line(coefs, wanted), dict(zip(names, coefs.T[1:], strict=True))
        else:
            fitted, each, one = np.zeros((len(batch.weights), len(wanted))), [], copy(self)
            one.names_ = names
            for number, weights in enumerate(batch.weights):
                kept, asked = np.flatnonzero(weights), np.unique(rows.cells[batch.sets == number])
                with config_context(assume_finite=finite, skip_parameter_validation=number > 0):
                    one._learn(
                        design[kept], target[kept], weights[kept] if self.train.decay else None
                    )
                    if len(asked := asked[asked >= 0]):
                        fitted[number, asked] = np.ravel(one.estimator_.predict(wanted[asked]))
                each.append(one.coefficients())
            learnt = dict(pd.DataFrame(each, dtype=float).items())
        shares = (fitted + self._offset(rows.wanted)).clip(0, 100)
        if not np.isfinite(shares).all():
            return super().fit_many(batch)  # Which names the unit.
        return batch.answer(shares, learnt)

    def predict(self, X: pd.DataFrame) -> Any:
        fitted = self.estimator_
        if type(fitted).__module__.startswith("sklearn."):
            # A search does not pass on `return_std`, so its choice is asked directly.
            fitted = getattr(fitted, "best_estimator_", fitted)
        if not _has_sd(fitted):
            return np.clip(np.ravel(self.estimator_.predict(X)) + self._offset(X), 0, 100)
        # With metadata routing, a pipeline would refuse an argument that no step has requested.
        with config_context(enable_metadata_routing=False):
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
        return self._fit(X, (y > 50).astype(int), sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        if not hasattr(self.estimator_, "predict_proba"):
            return pd.DataFrame({"call": 2.0 * self.estimator_.predict(X) - 1}, X.index)
        chance = self.estimator_.predict_proba(X) @ self.estimator_.classes_
        return pd.DataFrame({"win_prob": uncertain(chance)}, X.index)


def _has_sd(estimator: Any) -> bool:
    # A pipeline passes `return_std` to its last step, unless a subclass has its own `predict`.
    while getattr_static(estimator, "predict", None) is getattr_static(Pipeline, "predict"):
        estimator = estimator[-1]
    return "return_std" in signature(estimator.predict).parameters


def _takes_arrays(value: Any, names: Sequence[str]) -> bool:
    """Whether it is all scikit-learn's own, and no part of it can want a column by name."""
    if isinstance(value, BaseEstimator):
        # A search may choose an estimator that has an sd.
        own = type(value).__module__.startswith("sklearn.") and not hasattr(value, "refit")
        return own and _takes_arrays([*value.get_params(deep=False).values()], names)
    if isinstance(value, list | tuple):
        return all(_takes_arrays(item, names) for item in value)
    return isinstance(value, float | int | None) or (isinstance(value, str) and value not in names)


def _is_plain_ridge(estimator: Any) -> bool:
    """Whether it is a ridge of default settings but for its penalty, which one formula solves."""
    if type(estimator) is not Ridge or not isinstance(estimator.alpha, float | int):
        return False
    usual = Ridge(estimator.alpha, random_state=estimator.random_state).get_params()
    return bool(_LEAST_PENALTY <= estimator.alpha < np.inf and estimator.get_params() == usual)


def _weight_keyword(estimator: Any) -> str:
    """The keyword by which `fit` passes weights to the estimator that uses them."""
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"  # scikit-learn hands them to whichever steps have asked for them.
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
