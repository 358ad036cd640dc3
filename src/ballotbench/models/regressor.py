"""Any scikit-learn regressor, classifier or pipeline as a model."""

from collections.abc import Mapping, Sequence
from functools import partial
from inspect import getattr_static, signature
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.campaign import Feature
from ballotbench.forecasts.joint import uncertain
from ballotbench.models.base import Model
from ballotbench.models.base.parts import Parts, linear_parts, training_means
from ballotbench.models.batch import Batch, BatchFit, FoldForecasts, SetFit
from ballotbench.models.least_squares import estimates, least_squares
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.models.sample_weights import fit_clone

_SMALLEST_RIDGE = 1e-6
"""With a smaller penalty the equations may be singular, so scikit-learn's solver is left to it."""


class _EstimatorModel(Model):
    """What `Regressor` and `Classifier` share: a scikit-learn `estimator` on named features."""

    estimator: Any

    def check(self) -> None:
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise UserError("model.estimator has no fit and predict. Give an estimator's _target_.")
        if not isinstance(self.features, list | tuple) or not self.features:
            raise UserError(
                f"model.features is {self.features!r}. Give a list, such as [poll,lean]."
            )

    def _fit_estimator(self, X: pd.DataFrame, target: Any, sample_weight: Array | None) -> Self:
        """Fit a clone of the estimator, and keep the training data for `coefficient_table`."""
        self.names_ = X.columns.tolist()
        self.training_ = (X, target, sample_weight)
        self.estimator_ = fit_clone(self.estimator, X, target, sample_weight)
        return self

    def coefficients(self) -> Mapping[str, float]:
        """Return the fitted estimator's coefficients or feature importances, by feature."""
        return _named_coefficients(self.estimator_, self.names_)

    def coefficient_table(self) -> pd.DataFrame | None:
        """Return estimates with standard errors if the estimator is ordinary least squares.

        In a pipeline, they are for the terms as its earlier steps transform them.
        """
        regression = _last_step(self.estimator_)
        if type(regression) is not LinearRegression:
            return None
        if regression.positive or not regression.fit_intercept:
            return None
        X, target, weights = self.training_
        design = self.estimator_[:-1].transform(X) if _has_transformers(self.estimator_) else X
        if issparse(design):
            design = design.toarray()
        names = list(self.coefficients())
        elections = X.index.get_level_values("election").to_numpy()
        return estimates(names, np.asarray(design, float), np.asarray(target), weights, elections)


class Regressor(_EstimatorModel):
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
        self.estimator = estimator
        self.features = features
        self.offset = offset
        self.units = units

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
        """Fit the estimator to the results, less the offset feature if there is one."""
        return self._fit_estimator(X, y - self._offset_values(X), sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the estimator's forecast plus any offset, with its `sd` if it can give one."""
        estimator = self.estimator_
        if _is_from_sklearn(estimator):
            # A search does not pass on `return_std`, so the estimator that it chose is asked.
            estimator = getattr(estimator, "best_estimator_", estimator)
        if not _can_give_sd(estimator):
            return np.clip(np.ravel(self.estimator_.predict(X)) + self._offset_values(X), 0, 100)
        # With metadata routing, a pipeline would refuse an argument that no step has requested.
        with config_context(enable_metadata_routing=False):
            mean, sd = estimator.predict(X, return_std=True)
        share = np.clip(np.ravel(mean) + self._offset_values(X), 0, 100)
        if not np.any(sd):
            return share  # A dummy regressor accepts `return_std`, but gives only zeros.
        return pd.DataFrame({"share": share, "sd": sd}, X.index)

    def exact_parts(self, X: pd.DataFrame) -> Parts | None:
        """Return the terms of an estimator that has an intercept and a slope for each column."""
        coefs = np.ravel(getattr(self.estimator_, "coef_", []))
        intercept = np.ravel(getattr(self.estimator_, "intercept_", []))
        if len(coefs) != X.shape[1] or len(intercept) != 1:
            return None
        slopes = dict(zip(self.names_, coefs.tolist(), strict=True))
        if self.offset is not None:
            slopes[self.offset] += 1
        training, _, weights = self.training_
        return linear_parts(intercept[0], slopes, X, training_means(training, weights))

    def fit_many(self, batch: Batch) -> FoldForecasts:
        """Forecast every fold, on NumPy arrays where the estimator allows it.

        scikit-learn takes longer to check a DataFrame than to make many a small fit.
        """
        X, wanted = batch.rows.X, batch.rows.wanted
        if not _works_on_arrays(self.estimator, X.columns.tolist()) or _can_give_sd(self.estimator):
            return super().fit_many(batch)
        target = batch.rows.y - self._offset_values(X)
        all_finite = bool(np.isfinite(X.to_numpy()).all() and np.isfinite(wanted.to_numpy()).all())
        if all_finite and _is_plain_ridge(self.estimator):
            fit = self._fit_ridges(batch, target)
        else:
            fit = self._fit_on_arrays(batch, target, all_finite)
        shares = (fit.shares + self._offset_values(wanted)).clip(0, 100)
        if not np.isfinite(shares).all():
            # The plain loop raises an error that names the unit which has no forecast.
            return super().fit_many(batch)
        return batch.answer(shares, fit.coefficients)

    def _fit_ridges(self, batch: Batch, target: Array) -> BatchFit:
        """Fit scikit-learn's `Ridge` to `target` on all training sets at once, by its formula.

        It gives the same forecasts as fitting each set with scikit-learn, in far less time.
        """
        X = batch.rows.X
        fits = least_squares(X.to_numpy(), target, batch.weights, penalty=self.estimator.alpha)
        slopes = dict(zip(X.columns.tolist(), fits.coefs[:, 1:].T, strict=True))
        return BatchFit(fits.predict(batch.rows.wanted.to_numpy()), slopes)

    def _fit_on_arrays(self, batch: Batch, target: Array, all_finite: bool) -> BatchFit:
        """Fit the estimator to `target` on each training set in turn, passing it plain arrays.

        A set forecasts only the rows that its folds ask for, and leaves the others at 0.
        """
        arrays = batch.rows.X.to_numpy(), target, batch.rows.wanted.to_numpy()
        fit_set = partial(self._fit_set_on_arrays, arrays, all_finite)
        set_fits = batch.fit_each(fit_set, range(len(batch.weights)))
        forecasts = np.zeros((len(batch.weights), len(batch.rows.wanted)))
        for set_number, set_fit in enumerate(set_fits):
            for fold, units, prediction in set_fit.predictions:
                forecasts[set_number, batch.rows.cells[fold, units]] = prediction.columns["share"]
        coefficients = pd.DataFrame([set_fit.coefficients for set_fit in set_fits], dtype=float)
        return BatchFit(forecasts, dict(coefficients.items()))

    def _fit_set_on_arrays(
        self, arrays: tuple[Array, Array, Array], all_finite: bool, batch: Batch, set_number: int
    ) -> SetFit:
        """Fit one set, given the batch's features, its target and the rows to forecast."""
        design, target, wanted = arrays
        in_set = np.flatnonzero(batch.weights[set_number])
        sample_weight = batch.weights[set_number, in_set] if self.train.decay else None
        folds = np.flatnonzero(batch.sets == set_number)
        cells = batch.rows.cells[folds]
        asked = np.unique(cells[cells >= 0])
        forecasts = np.zeros(len(wanted))
        # The parameters are the same in every fit, so they are validated only in the first.
        with config_context(assume_finite=all_finite, skip_parameter_validation=set_number > 0):
            fitted = fit_clone(self.estimator, design[in_set], target[in_set], sample_weight)
            if len(asked):
                forecasts[asked] = np.ravel(fitted.predict(wanted[asked]))
        predictions = []
        for fold, row_of_unit in zip(folds.tolist(), cells, strict=True):
            units = np.flatnonzero(row_of_unit >= 0)
            prediction = CheckedPrediction({"share": forecasts[row_of_unit[units]]})
            predictions.append((fold, units, prediction))
        return SetFit(dict(_named_coefficients(fitted, batch.rows.X.columns.tolist())), predictions)

    def _offset_values(self, X: pd.DataFrame) -> Any:
        """Return the offset feature's column of `X`, or 0 if the model has no offset."""
        return 0 if self.offset is None else X[self.offset].to_numpy()


class Classifier(_EstimatorModel):
    """An `estimator` that learns from the named `features` whether the Democrat wins.

    It gives win probabilities or, without `predict_proba`, calls.
    """

    def __init__(self, estimator: Any, features: Sequence[str | Feature]) -> None:
        self.estimator = estimator
        self.features = features

    def check(self) -> None:
        super().check()
        if isinstance(self.estimator, BaseEstimator) and is_regressor(self.estimator):
            raise UserError("model.estimator is a regressor. Use model=sklearn for it.")

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Fit the estimator to who won: class 1 where the Democratic share is over 50, else 0."""
        return self._fit_estimator(X, (y > 50).astype(int), sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the Democrat's `win_prob`, or else a `call`: +1 Democratic, -1 Republican."""
        if not hasattr(self.estimator_, "predict_proba"):
            return pd.DataFrame({"call": 2.0 * self.estimator_.predict(X) - 1}, X.index)
        # This picks the column of class 1, and still works if one party won every training race.
        win_prob = self.estimator_.predict_proba(X) @ self.estimator_.classes_
        return pd.DataFrame({"win_prob": uncertain(win_prob)}, X.index)


def _last_step(estimator: Any) -> Any:
    """Return the last step of a pipeline, or any other estimator itself."""
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _has_transformers(estimator: Any) -> bool:
    """Return whether the estimator is a pipeline with some step before its last."""
    return isinstance(estimator, Pipeline) and len(estimator) > 1


def _is_from_sklearn(estimator: Any) -> bool:
    """Return whether the estimator's class is scikit-learn's, and not a user's or a subclass."""
    return bool(type(estimator).__module__.startswith("sklearn."))


def _named_coefficients(fitted: Any, feature_names: list[str]) -> dict[str, float]:
    """Return a fitted estimator's `coef_` or `feature_importances_` by name; empty with neither.

    In a pipeline they take the names of the transformed columns. Where the names cannot be told,
    they are numbered from 0.
    """
    last_step = _last_step(fitted)
    values = np.ravel(getattr(last_step, "coef_", getattr(last_step, "feature_importances_", [])))
    names = feature_names
    if _has_transformers(fitted):
        try:
            names = fitted[:-1].get_feature_names_out(feature_names).tolist()
        except AttributeError:
            names = []
    if len(names) != len(values):
        names = [str(number) for number in range(len(values))]
    return dict(zip(names, values.tolist(), strict=True))


def _can_give_sd(estimator: Any) -> bool:
    """Return whether the estimator's `predict` accepts `return_std`, to give its uncertainty."""
    # A pipeline passes `return_std` to its last step, unless a subclass has its own `predict`.
    while getattr_static(estimator, "predict", None) is getattr_static(Pipeline, "predict"):
        estimator = estimator[-1]
    return "return_std" in signature(estimator.predict).parameters


def _works_on_arrays(part: Any, column_names: Sequence[str]) -> bool:
    """Return whether an estimator is sure to give the same on arrays as on a DataFrame.

    Arrays make a backtest's many small fits much faster, but they have no column names.

    They are safe if the estimator and all its parameters are scikit-learn's own classes or plain
    values, and none names a column. `part` is the estimator or, in the recursion, a parameter.
    """
    if isinstance(part, BaseEstimator):
        # A search may choose an estimator that has an sd, which only `Regressor.predict` asks for.
        is_search = hasattr(part, "refit")
        if is_search or not _is_from_sklearn(part):
            return False
        return _works_on_arrays(list(part.get_params(deep=False).values()), column_names)
    if isinstance(part, list | tuple):
        return all(_works_on_arrays(item, column_names) for item in part)
    if isinstance(part, str):
        return part not in column_names
    return isinstance(part, float | int | None)


def _is_plain_ridge(estimator: Any) -> bool:
    """Return whether it is a `Ridge` with only `alpha` set, which `least_squares` can solve.

    Such a model can be fitted to all of a backtest's training sets at once, by its formula.
    """
    if type(estimator) is not Ridge or not isinstance(estimator.alpha, float | int):
        return False
    if not _SMALLEST_RIDGE <= estimator.alpha < np.inf:
        return False
    plain = Ridge(estimator.alpha, random_state=estimator.random_state)
    return bool(estimator.get_params() == plain.get_params())
