"""The base class of the models that are a weighted mean of other models."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.models.base.model import Model
from ballotbench.models.prediction import check_prediction


class Combination(Model):
    """A weighted mean of other models, its members.

    In a backtest the harness fits and validates the members, and asks `weigh` for their weights.
    `fit` and `predict` serve only to use a combination by itself, as a scikit-learn estimator.
    """

    by: str | None = None
    """The score that judges the members. By default it is `rmse`, or `brier` with no shares.

    Each error that `weigh` gets is the square root of one row's loss under this score.
    """

    def members(self) -> dict[str, Model]:
        """Return the models that are combined, by name."""
        raise NotImplementedError

    def weigh(self, errors: Array) -> Array:
        """Return the members' weights, from their out-of-sample errors on the training elections.

        `errors` is rows x members. It has no rows where nothing could be validated.
        """
        raise NotImplementedError

    @property
    def validates(self) -> bool:
        """Whether `weigh` needs the errors. If not, the costly inner validation is skipped."""
        return True

    @property
    def units(self) -> str:  # type: ignore[override]
        """The units that the members forecast, `all` or `nation`, on which they must agree."""
        kinds = {member.units for member in self.members().values()}
        if len(kinds) > 1:
            raise UserError("Some members forecast the nation alone. Combine models of one kind.")
        return kinds.pop()

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Choose the member models' weights by cross-validation, then fit them on all of `X`.

        Each election is left out in turn. This is for use outside a backtest, and unlike a backtest
        it keeps the training rows whose features, such as a lagged share, contain the left-out
        result.
        """
        members = list(self.members().values())
        years = X.index.get_level_values("election")

        def fit_members(rows: Array) -> list[Model]:
            return [_fit_member(member, X, y, sample_weight, rows) for member in members]

        errors = [np.empty((0, len(members)))]
        if self.validates and years.nunique() > 1:
            for year in years.unique():
                held_out = (years == year) & self.training_rows(X)
                shares = _member_shares(fit_members(years != year), X[held_out])
                errors.append(shares - y[held_out].to_numpy()[:, None])
        self.weights_ = self.weigh(np.concatenate(errors))
        self.fitted_ = fit_members(np.ones(len(X), bool))
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the weighted mean of the members' shares.

        If one member has all the weight, return its prediction whole, with any uncertainty.
        """
        if self.weights_.max() == 1:
            chosen = self.fitted_[self.weights_.argmax()]
            return chosen.predict(_feature_columns(chosen, X))
        return _member_shares(self.fitted_, X) @ self.weights_


def _fit_member(
    member: Model, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None, allowed: Array
) -> Model:
    """Return a clone of the member, fitted on those of the `allowed` rows that it learns from."""
    rows = allowed & member.training_rows(X)
    weights = {} if sample_weight is None else {"sample_weight": sample_weight[rows]}
    fitted: Model = clone(member).fit(_feature_columns(member, X[rows]), y[rows], **weights)
    return fitted


def _member_shares(members: Sequence[Model], X: pd.DataFrame) -> Array:
    """Return the shares that an ensemble's fitted members forecast, as rows of `X` x members.

    It serves a combination that is used outside a backtest. That can only average shares, so a
    member that gives only win probabilities is refused.
    """
    shares = []
    for member in members:
        output = member.predict(_feature_columns(member, X))
        columns = check_prediction(output, X, type(member).__name__).columns
        if "share" not in columns:
            raise UserError("Alone, a combination needs shares of every member. Use backtest.")
        shares.append(columns["share"])
    return np.column_stack(shares)


def _feature_columns(model: Model, X: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `X` that one member of an ensemble should see: its own features.

    `X` holds the features of all the members. All of it is returned if some feature has no column
    of its name, as when it makes several columns.
    """
    names = [getattr(feature, "name", feature) for feature in [*model.features, *model.optional]]
    if names and set(names) <= set(X.columns):
        return X[names]
    return X
