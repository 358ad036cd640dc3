"""All the folds of a backtest at once, as a model is handed them and as it answers.

A fold forecasts one election from a training set. Many folds have the same training set: leaving
out A and then B is the same as leaving out B and then A. So a model is fitted once for each
distinct set, and arrays "by set" have a row for each of them.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.models.prediction import CheckedPrediction


class FoldRows(NamedTuple):
    """The rows that one fold must forecast, and each row's position among the races' units."""

    X: pd.DataFrame
    units: Array


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that some folds learn from and forecast. A sweep's models share them."""

    X: pd.DataFrame
    """The features of every row that some fold trains on."""
    y: Array
    """The result of each row of `X`."""
    wanted: pd.DataFrame
    """The features of every row that some fold forecasts."""
    cells: Array
    """Folds x units: the position in `wanted` of the row to forecast, or -1 for none."""

    @cached_property
    def asked(self) -> list[FoldRows | None]:
        """For each fold, the rows that it must forecast, or None if there are none.

        Folds that ask for the same rows get the same object, so that a model can predict it once.
        """
        # An array cannot be a dict's key, so its bytes stand for it.
        distinct_requests: dict[bytes, FoldRows | None] = {}
        for row_of_unit in self.cells:
            if row_of_unit.tobytes() not in distinct_requests:
                distinct_requests[row_of_unit.tobytes()] = self._fold_rows(row_of_unit)
        return [distinct_requests[row_of_unit.tobytes()] for row_of_unit in self.cells]

    def _fold_rows(self, row_of_unit: Array) -> FoldRows | None:
        """Return the feature rows that one fold must forecast, or None if there are none.

        `self.wanted` is one table of the rows that any fold forecasts. `row_of_unit` gives, for
        each unit (a state, a district or the nation), the position of this fold's row in that
        table, or -1 if it has none. The rows are returned in the table's order.
        """
        units = np.flatnonzero(row_of_unit >= 0)
        if not len(units):
            return None
        units = units[np.argsort(row_of_unit[units])]
        return FoldRows(self.wanted.take(row_of_unit[units]), units)


class BatchFit(NamedTuple):
    """What a model finds when it is fitted on every training set of a batch."""

    shares: Array
    """Sets x rows to forecast: each set's forecast of every row."""
    coefficients: Mapping[str, Array]
    """By name, each set's value of the coefficient."""


@dataclass(frozen=True)
class FoldForecasts:
    """A model's forecasts for all the folds of a batch."""

    shares: Array
    """Folds x units, with NaN where there is no forecast."""
    coefficients: Callable[[Array], pd.DataFrame]
    """Given the numbers of some training sets, returns a row of coefficients for each."""
    own: Mapping[int, tuple[Array, CheckedPrediction]] = field(default_factory=dict)
    """By fold, the units' positions and the model's own uncertainty about them."""
    last_fitted: Any = None
    """The model as fitted on the last training set, if the sets were fitted one by one."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Some folds of a backtest, each an election to forecast, and their distinct training sets."""

    rows: Rows
    weights: Array
    """Sets x rows of `X`. A model must take nothing from a row of weight 0."""
    sets: Array
    """For each fold, the number of the set that it trains on, or -1 if it cannot be forecast."""
    joint: int = 0
    """How many folds, from the first, keep a model's covariance or draws."""
    inner_from: int | None = None
    """The position of the first inner fold, if a model with its own uncertainty may skip those."""

    @classmethod
    def of_one(cls, X: pd.DataFrame, y: Array, weights: Array | None, wanted: pd.DataFrame) -> Self:
        """Return a batch of one fold, which trains on `X` and forecasts the feature rows `wanted`.

        It lets a model that is written for many training sets offer an ordinary `fit` and
        `predict`.
        """
        rows = Rows(X, np.asarray(y), wanted, cells=np.arange(len(wanted))[np.newaxis])
        weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
        return cls(rows, weights[np.newaxis], sets=np.array([0]))

    def training(self, number: int) -> tuple[pd.DataFrame, pd.Series, Array]:
        """Return the features, results and weights of the rows in the set of this number."""
        in_set = np.flatnonzero(self.weights[number])
        X = self.rows.X.take(in_set)
        y = pd.Series(self.rows.y[in_set], X.index, name="share")
        return X, y, self.weights[number, in_set]

    def is_inner(self, fold: int) -> bool:
        """Whether this fold serves only to size the errors of a model that gives no uncertainty."""
        return self.inner_from is not None and fold >= self.inner_from

    @property
    def outer_set_count(self) -> int:
        """How many sets every model must fit. Those that only inner folds use come after them."""
        return int(self.sets[: self.inner_from].max(initial=-1)) + 1

    def fit_each(self, fit_set: "FitSet", numbers: Sequence[int]) -> list["SetFit"]:
        """Return `fit_set(batch, number)` for each of these sets.

        In a backtest, slow fits may be made by other processes, or read from a stopped run.
        """
        return SET_LOOP.get()(fit_set, self, numbers)

    def answer(self, shares: Array, coefficients: Mapping[str, Array]) -> FoldForecasts:
        """Give each fold the forecasts and coefficients of the training set that it uses.

        Folds that share a training set are fitted once, so a model's output comes by set, and the
        backtest needs it by fold. `shares` is sets x all the rows to forecast, and each of the
        `coefficients` has a value for each set.
        """
        # For each fold and unit (such as a state), this is the column of `shares` to read. Here and
        # in `sets`, -1 means that there is none.
        row_to_forecast = self.rows.cells
        set_of_fold = self.sets[:, None]
        has_no_forecast = (row_to_forecast < 0) | (set_of_fold < 0)
        shares_by_fold = np.where(has_no_forecast, np.nan, shares[set_of_fold, row_to_forecast])

        names = list(coefficients)
        # The shape is given since a model may have no coefficients. The result is sets x names.
        values = np.reshape(list(coefficients.values()), (len(names), len(self.weights))).T

        def coefficients_of(set_numbers: Array) -> pd.DataFrame:
            return pd.DataFrame(values[set_numbers], columns=names)

        return FoldForecasts(shares_by_fold, coefficients_of)


class SetFit(NamedTuple):
    """What one fit on one training set gave."""

    coefficients: dict[str, float]
    predictions: list[tuple[int, Array, CheckedPrediction]]
    """For each fold that trains on the set: its position, its units, and their prediction."""
    fitted: Any = None
    """The fitted model, if the guards may want it. It is never sent or saved."""

    @property
    def has_own_uncertainty(self) -> bool:
        return any(prediction.columns.keys() != {"share"} for *_, prediction in self.predictions)


FitSet = Callable[[Batch, int], SetFit]
"""Fits a model on the set of this number, and forecasts the folds that train on it."""


def plain_loop(fit_set: FitSet, batch: Batch, numbers: Sequence[int]) -> list[SetFit]:
    """Fit the sets one after another in this process."""
    return [fit_set(batch, number) for number in numbers]


SET_LOOP: ContextVar[Callable[[FitSet, Batch, Sequence[int]], list[SetFit]]] = ContextVar(
    "SET_LOOP", default=plain_loop
)
"""How the sets are fitted. A backtest sets it, so that no model need know of workers or files."""
