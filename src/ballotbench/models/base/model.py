"""The base class of every model, shipped or a user's."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.features.campaign import Feature
from ballotbench.models.base.parts import Parts
from ballotbench.models.base.training import Training
from ballotbench.models.batch import Batch, FoldForecasts, SetFit
from ballotbench.models.prediction import CheckedPrediction, check_prediction
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR


class Model(BaseEstimator):  # type: ignore[misc]
    """A forecaster of Democratic two-party shares, in points.

    Name the `features`, and write `fit` and `predict`. `X` is indexed by election and unit.
    As in scikit-learn, the constructor only stores its parameters.

    Attributes:
        features: Names, or functions of a `Campaign`. An election that lacks one is left out.
        optional: Further features, which are left missing in an election that lacks them.
        units: `all` the states and districts, or the `nation` alone.
        trained: Whether it has anything to learn.
        min_elections: The fewest elections that it can learn from.
        training_horizon: If set, it always learns from campaigns as of so many days before.
        weighs_evidence: Whether the uncertainty that it gives already grows as the polls get
            fewer, smaller or older. If not, the harness adds its allowance for thin evidence.
        fits_in_predict: Whether each call of `predict` costs a whole fit. If so, only the last
            election is forecast in-sample.
        pretrained_through: The last election that it was trained on before the backtest, if it
            brings a fitted estimator. It then forecasts only later elections.
        train: Its `Training`. Change it with `with_params({"train.window": 3})`.
        races: The races being forecast, which the harness sets.
        held_constant: The features that it gets as constants, which `without=[...]` sets.
    """

    features: Sequence[str | Feature] = ()
    optional: Sequence[str | Feature] = ()
    units = "all"
    trained: ClassVar[bool] = True
    min_elections: ClassVar[int] = 1
    training_horizon: ClassVar[int | None] = None
    weighs_evidence: ClassVar[bool] = False
    fits_in_predict: ClassVar[bool] = False
    pretrained_through: int | None = None
    train = Training()
    races = PRESIDENTIAL_CALENDAR
    held_constant: tuple[str, ...] = ()

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Learn from the training elections. By default there is nothing to learn."""
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        """Return one share for each row of `X`, whose rows are all of one election.

        Or return a DataFrame with the model's own uncertainty: `share` and `sd`, quantiles such as
        `q10`, or `win_prob`. Or return a `Prediction`, which can hold a covariance or draws.
        """
        raise UserError(f"{type(self).__name__} needs a predict(X) method.")

    def coefficients(self) -> Mapping[str, float]:
        """Return what the fitted model learnt, by name, to be recorded for each fold."""
        return {}

    def coefficient_table(self) -> pd.DataFrame | None:
        """Return each term's `estimate` and standard error, if the model is least squares."""
        return None

    def exact_parts(self, X: pd.DataFrame) -> Parts | None:
        """Return, by name, the parts that add up to `predict(X)` before it is held within 0-100.

        A model need not have any: `explain` then works out Shapley values from `predict`.
        """
        return None

    def fit_many(self, batch: Batch) -> FoldForecasts:
        """Forecast every fold of a backtest, by fitting a fresh clone on each training set.

        A fold is one election to forecast, and several folds may share a training set. Besides the
        shares, the result holds each set's coefficients and any uncertainty that `predict` gave. A
        shipped model may override this with a faster method that fits all the sets at once.
        """
        set_fits = batch.fit_each(self._fit_set, range(batch.outer_set_count))
        if not any(set_fit.has_own_uncertainty for set_fit in set_fits):
            set_fits += batch.fit_each(self._fit_set, range(len(set_fits), len(batch.weights)))

        shares = np.full(batch.rows.cells.shape, np.nan)  # folds x units
        uncertainty_by_fold = {}
        for set_fit in set_fits:
            for fold, units, prediction in set_fit.predictions:
                shares[fold, units] = prediction.columns.get("share", np.nan)
                if prediction.columns.keys() != {"share"}:
                    uncertainty_by_fold[fold] = (units, prediction)

        def coefficients_of(set_numbers: Array) -> pd.DataFrame:
            return pd.DataFrame([set_fits[n].coefficients for n in set_numbers], dtype=float)

        last_fitted = set_fits[-1].fitted if set_fits else None
        return FoldForecasts(shares, coefficients_of, uncertainty_by_fold, last_fitted)

    def _fit_set(self, batch: Batch, number: int) -> SetFit:
        """Fit a clone on one training set, and forecast each fold that trains on that set."""
        fitted = self.fitted_on(batch, number)
        coefficients = dict(fitted.coefficients())
        predictions = _predict_folds(fitted, batch, number)
        # A fitted model may be large, and the guards look only into the last one.
        is_last = number == len(batch.weights) - 1
        return SetFit(coefficients, predictions, fitted if is_last else None)

    def fitted_on(self, batch: Batch, number: int) -> Self:
        """Return a clone of the model, fitted on one of a backtest's training sets.

        `batch` holds all the sets, and `number` picks one. Cloning keeps what was learnt from one
        set out of the next. A model with nothing to learn is only cloned.
        """
        model: Self = clone(self)
        if not self.trained:
            return model
        X, y, weights = batch.training(number)
        # Without a decay all weights are 1, so a user's `fit` need not accept any.
        if self.train.decay:
            model.fit(X, y, sample_weight=weights)
        else:
            model.fit(X, y)
        return model

    def training_rows(self, X: pd.DataFrame) -> Array:
        """Return a mask of the rows to learn from: by default, those of the scored units.

        An override must judge each row by itself, since `X` holds the rows of every fold.
        """
        return np.asarray(X.index.isin(self.races.units[scored_units(self)], level="unit"))

    def check(self) -> None:
        """Raise `UserError` for a parameter that makes no sense."""

    def shared_work(self) -> Sequence[Hashable]:
        """Return the settings on which the model's cached work depends, the costliest first.

        A sweep runs the configs that agree in these one after another, so that they share a cache.
        """
        return ()

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """Return an unfitted copy with other parameters, named as on the command line.

        A dot reaches inside a parameter, as in `train.window`, `lean.alpha` or `estimator.alpha`.
        """
        model: Self = clone(self)
        for name, value in params.items():
            _set_dotted_parameter(model, name, value)
        return model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters and, if `deep`, their own parameters and `train`.

        `train` holds the restrictions on training. No constructor takes it, but it changes the
        forecast, so it belongs in a full list of the model's settings.
        """
        params = dict(super().get_params(deep))
        if deep:
            params["train"] = self.train
        return params

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        """Show the model as code, with a `with_params` call for what its constructor cannot set."""
        constructor_call = str(super().__repr__(N_CHAR_MAX))
        default_training = vars(type(self).train)
        changes = {}
        for name, value in vars(self.train).items():
            if value != default_training[name]:
                changes[f"train.{name}"] = value
        if self.pretrained_through != type(self).pretrained_through:
            changes["pretrained_through"] = self.pretrained_through
        if changes:
            return f"{constructor_call}.with_params({changes})"
        return constructor_call

    def __sklearn_clone__(self) -> Self:
        """Clone the model, keeping the settings that are not parameters of its constructor.

        scikit-learn would drop them, and every fold fits a clone, which would then lose its
        training restrictions and its office.
        """
        model: Self = super().__sklearn_clone__()
        model.train = self.train
        model.races = self.races
        model.held_constant = self.held_constant
        model.pretrained_through = self.pretrained_through
        return model


def scored_units(model: Model) -> Array:
    """Return a mask of the units that the model is scored on: the whole states, or the nation."""
    return model.races.group("nation" if model.units == "nation" else "states")


def _predict_folds(
    fitted: Model, batch: Batch, set_number: int
) -> list[tuple[int, Array, CheckedPrediction]]:
    """Forecast each fold that trains on this set, with the model that was fitted on the set.

    A fold is one election to forecast, and several can share a training set, which is then fitted
    only once. Return each fold's number, its units' positions in ascending order, and their
    prediction in the same order.
    """
    results = []
    # Folds that ask for the same rows share one `FoldRows` object, and so one call of `predict`.
    prediction_by_rows: dict[int, CheckedPrediction] = {}
    has_own_uncertainty = False
    for fold in np.flatnonzero(batch.sets == set_number).tolist():
        if has_own_uncertainty and batch.is_inner(fold):
            break
        rows = batch.rows.asked[fold]
        if rows is None:
            continue
        if id(rows) not in prediction_by_rows:
            # The copy keeps a model that changes its input from spoiling the rows for the next.
            output = fitted.predict(rows.X.copy(deep=False))
            prediction = check_prediction(output, rows.X, type(fitted).__name__)
            prediction_by_rows[id(rows)] = prediction.take(rows.units.argsort())
        prediction = prediction_by_rows[id(rows)]
        has_own_uncertainty |= prediction.columns.keys() != {"share"}
        if fold >= batch.joint:
            # A covariance or draws take much memory, and this fold's are never used.
            prediction = CheckedPrediction(prediction.columns)
        results.append((fold, np.sort(rows.units), prediction))
    return results


def _set_dotted_parameter(model: Model, name: str, value: Any) -> None:
    """Set one parameter of the model in place, by its name on the command line.

    The name may be a plain parameter (`alpha`), a training restriction (`train.window`), a key of a
    dict (`lean.alpha`) or a parameter of an inner estimator (`estimator.alpha`). An unknown name
    raises `UserError`.
    """
    outer_name, _, inner_name = name.partition(".")
    sklearn_name = name.replace(".", "__")
    if outer_name == "train":
        check_choice("training restriction", inner_name, [item.name for item in fields(Training)])
        model.train = replace(model.train, **{inner_name: value})
    elif name == "pretrained_through":
        model.pretrained_through = value
    elif inner_name and isinstance(getattr(model, outer_name, None), dict):
        model.set_params(**{outer_name: {**getattr(model, outer_name), inner_name: value}})
    elif sklearn_name in model.get_params():
        model.set_params(**{sklearn_name: value})
    else:
        raise unknown(f"parameter of {type(model).__name__}", name, model.get_params())
