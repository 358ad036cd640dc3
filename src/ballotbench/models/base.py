"""What the harness asks of a model."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, check_number, unknown
from ballotbench.features.campaign import Feature
from ballotbench.models.batch import Answer, Batch
from ballotbench.models.prediction import CheckedPrediction, given
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR


@dataclass(frozen=True)
class Training:
    """Which of the visible elections a model learns from, and with what weight.

    Args:
        window: Only this many, the nearest in time; the earlier wins a tie.
        since: None before this year.
        decay: Weigh each by exp(-decay x elections apart).
        only: `incumbency` keeps those like the target in whether the president is running.
    """

    window: int | None = None
    since: int | None = None
    decay: float | None = None
    only: str | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            check_number("model.train.window", self.window, 1, whole=True)
        if self.since is not None:
            check_number("model.train.since", self.since, 1788, 2100, whole=True)
        if self.only is not None:
            check_choice("model.train.only", self.only, ["incumbency"])
        if self.decay is not None:
            check_number("model.train.decay", self.decay, 0, 20)

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """With those of the settings that are not None."""
        return replace(self, **{key: value for key, value in settings.items() if value is not None})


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
        pretrained_through: The last election that it was trained on before the backtest, if it
            brings a fitted estimator. It then forecasts only later elections.
        train: Its `Training`. Change it with `with_params({"train.window": 3})`.
        races: The races being forecast, which the harness sets.
    """

    features: Sequence[str | Feature] = ()
    optional: Sequence[str | Feature] = ()
    units = "all"
    trained: ClassVar[bool] = True
    min_elections: ClassVar[int] = 1
    training_horizon: ClassVar[int | None] = None
    pretrained_through: int | None = None
    train = Training()
    races = PRESIDENTIAL_CALENDAR

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Learn from the training elections."""
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        """One share for each row, all of one election.

        Or a DataFrame with the model's own uncertainty: `share` and `sd`, quantiles such as
        `q10`, or `win_prob`. Or a `Prediction`, which can hold a covariance or draws.
        """
        raise UserError(f"{type(self).__name__} needs a predict(X) method.")

    def coefficients(self) -> Mapping[str, float]:
        """What was learnt, by name, to be recorded for each fold."""
        return {}

    def coefficient_table(self) -> pd.DataFrame | None:
        """For least squares, a row for each term with its `estimate` and standard error."""
        return None

    def fit_many(self, batch: Batch) -> Answer:
        """Forecast each fold from its training set. This plain loop fits a fresh clone on each.

        A shipped model may do the same for all sets at once, and the tests hold it to that.
        """
        shares, learnt, own = np.full(batch.rows.cells.shape, np.nan), [], {}
        fitted = None
        for number in range(len(batch.weights)):
            fitted, made = self.fitted_on(batch, number), dict[int, CheckedPrediction]()
            learnt.append(dict(fitted.coefficients()))
            for fold in np.flatnonzero(batch.sets == number).tolist():
                if (asked := batch.rows.asked[fold]) is None:
                    continue
                X, units = asked
                if id(asked) not in made:
                    one = given(fitted.predict(X.copy(deep=False)), X, type(self).__name__)
                    made[id(asked)] = one.take(units.argsort())
                one, units = made[id(asked)], np.sort(units)
                shares[fold, units] = one.columns.get("share", np.nan)
                if one.columns.keys() != {"share"}:
                    own[fold] = units, one if fold < batch.joint else CheckedPrediction(one.columns)
        return Answer(
            shares, lambda sets: pd.DataFrame([learnt[n] for n in sets], dtype=float), own, fitted
        )

    def fitted_on(self, batch: Batch, number: int) -> Self:
        """A clone, fitted on one of the batch's training sets."""
        fitted: Self = clone(self)
        if self.trained:
            X, y, weights = batch.training(number)
            fitted.fit(X, y, **{"sample_weight": weights} if self.train.decay else {})
        return fitted

    def training_rows(self, X: pd.DataFrame) -> Array:
        """The rows to learn from, judged row by row: by default those that are scored."""
        return np.asarray(X.index.isin(self.races.units[scored_units(self)], level="unit"))

    def check(self) -> None:
        """Raise `UserError` for a parameter that makes no sense."""

    def shared_work(self) -> Sequence[Hashable]:
        """Keys, coarsest first, by which a sweep puts configs that reuse work side by side."""
        return ()

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """A copy with other parameters. Those of `Training` are named like `train.window`."""
        model: Self = clone(self)
        for name, value in params.items():
            head, _, key = name.partition(".")
            if head == "train":
                check_choice("training restriction", key, [item.name for item in fields(Training)])
                model.train = replace(model.train, **{key: value})
            elif name == "pretrained_through":
                model.pretrained_through = value
            elif isinstance(part := getattr(model, head, None), dict) and key:
                model.set_params(**{head: {**part, key: value}})
            elif (nested := name.replace(".", "__")) in model.get_params():
                model.set_params(**{nested: value})
            else:
                raise unknown(f"parameter of {type(self).__name__}", name, model.get_params())
        return model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's parameters and, if `deep`, those of their parts and `train`."""
        return dict(super().get_params(deep), **{"train": self.train} if deep else {})

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        usual = vars(type(self).train)
        own = {f"train.{k}": value for k, value in vars(self.train).items() if value != usual[k]}
        if self.pretrained_through != type(self).pretrained_through:
            own["pretrained_through"] = self.pretrained_through
        return str(super().__repr__(N_CHAR_MAX)) + f".with_params({own})" * bool(own)

    def __sklearn_clone__(self) -> Self:
        model: Self = super().__sklearn_clone__()
        model.train, model.races = self.train, self.races
        model.pretrained_through = self.pretrained_through
        return model


def overridden(model: Model, parent: type, methods: Sequence[str]) -> list[str]:
    """Which of these methods the model takes from elsewhere than `parent`, such as a mixin."""
    return [name for name in methods if getattr(type(model), name) is not getattr(parent, name)]


def fit_folds(model: Model, batch: Batch) -> Answer:
    """Fit in the model's quick way, unless that would skip a method that a subclass changed."""
    author = next(kind for kind in type(model).__mro__ if "fit_many" in vars(kind))
    is_ours = issubclass(author, Model) and author.__module__.startswith("ballotbench.")
    if is_ours and overridden(model, author, ("fit", "predict", "coefficients", "fitted_on")):
        return Model.fit_many(model, batch)
    return model.fit_many(batch)


def scored_units(model: Model) -> Array:
    return model.races.group("nation" if model.units == "nation" else "states")


class FittedTogether(Model):
    """A model that is written for all its training sets at once. Alone, it has just one."""

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        self.training_ = X, y, sample_weight
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return self.together(Batch.of_one(*self.training_, X))[0][0].clip(0, 100)

    def coefficients(self) -> Mapping[str, float]:
        learnt = self.together(Batch.of_one(*self.training_, self.training_[0]))[1]
        return {name: float(values[0]) for name, values in learnt.items()}

    def fit_many(self, batch: Batch) -> Answer:
        shares, learnt = self.together(batch)
        return batch.answer(shares.clip(0, 100), learnt)

    def together(self, batch: Batch) -> tuple[Array, Mapping[str, Array]]:
        """Each set's forecast of every wanted row, and its value of each coefficient."""
        raise NotImplementedError


class Combination(Model):
    """A weighted mean of other models. The harness forecasts with them and validates them."""

    by: str | None = None
    """The score whose root `weigh` gets for errors: `rmse`, or else `brier`, by default."""

    def members(self) -> dict[str, Model]:
        raise NotImplementedError

    @property
    def units(self) -> str:  # type: ignore[override]
        if len(found := {member.units for member in self.members().values()}) > 1:
            raise UserError("Some members forecast the nation alone. Combine models of one kind.")
        return found.pop()

    def weigh(self, errors: Array) -> Array:
        """The members' weights, from their out-of-sample errors on the training elections.

        `errors` is rows by members. It has no rows where nothing could be validated.
        """
        raise NotImplementedError

    @property
    def validates(self) -> bool:
        """Whether `weigh` looks at the errors, which take an inner validation to make."""
        return True

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Alone, it weighs its members by leaving out each election of `X`, with no purging."""

        def fitted(member: Model, rows: Array) -> Model:
            rows = rows & member.training_rows(X)
            weights = {} if sample_weight is None else {"sample_weight": sample_weight[rows]}
            model: Model = clone(member).fit(_columns_for(member, X[rows]), y[rows], **weights)
            return model

        members, years = self.members().values(), X.index.get_level_values("election")
        errors = [np.empty((0, len(members)))]
        for year in years.unique() if self.validates and years.nunique() > 1 else ():
            held_out = (years == year) & self.training_rows(X)
            models = [fitted(member, years != year) for member in members]
            errors.append(_shares(models, X[held_out]) - y[held_out].to_numpy()[:, None])
        self.weights_ = self.weigh(np.concatenate(errors))
        self.fitted_ = [fitted(member, years.notna()) for member in members]
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        if self.weights_.max() == 1:
            chosen = self.fitted_[self.weights_.argmax()]
            return chosen.predict(_columns_for(chosen, X))
        return _shares(self.fitted_, X) @ self.weights_


def _shares(models: Sequence[Model], X: pd.DataFrame) -> Array:
    made = [given(m.predict(_columns_for(m, X)), X, type(m).__name__).columns for m in models]
    if not all("share" in columns for columns in made):
        raise UserError("Alone, a combination needs shares of every member. Use backtest.")
    return np.column_stack([columns["share"] for columns in made])


def _columns_for(model: Model, X: pd.DataFrame) -> pd.DataFrame:
    names = [getattr(feature, "name", feature) for feature in [*model.features, *model.optional]]
    return X[names] if names and set(names) <= set(X) else X
