"""All the folds of a backtest at once, as a model is handed them and as it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.models.prediction import CheckedPrediction


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that some folds learn from and forecast. A sweep's models share them."""

    X: pd.DataFrame
    y: Array
    wanted: pd.DataFrame
    cells: Array
    """By fold and unit, the row of `wanted` to forecast, or -1."""

    @cached_property
    def asked(self) -> list[tuple[pd.DataFrame, Array] | None]:
        """By fold, its rows of `wanted` and their units. Folds that ask the same share one."""
        found: dict[bytes, tuple[pd.DataFrame, Array] | None] = {}
        for cells in self.cells:
            if (key := cells.tobytes()) not in found:
                units = np.argsort(cells)[(cells < 0).sum() :]
                found[key] = (self.wanted.take(cells[units]), units) if len(units) else None
        return [found[cells.tobytes()] for cells in self.cells]


@dataclass(frozen=True, eq=False)
class Batch:
    """The distinct training sets of some folds: leaving out A then B is leaving out B then A."""

    rows: Rows
    weights: Array
    """By set and row of `X`. A model must take nothing from a row of weight 0."""
    sets: Array
    """By fold, the set that it trains on, or -1 for none."""
    joint: int = 0
    """So many of the first folds keep a model's covariance or draws."""

    @classmethod
    def of_one(cls, X: pd.DataFrame, y: Array, weights: Array | None, wanted: pd.DataFrame) -> Self:
        """A single fold, in which each wanted row is a unit."""
        rows = Rows(X, np.asarray(y), wanted, np.arange(len(wanted))[None])
        weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
        return cls(rows, weights[None], np.zeros(1, int))

    def training(self, number: int) -> tuple[pd.DataFrame, pd.Series, Array]:
        """One set's rows, results and weights."""
        kept = np.flatnonzero(self.weights[number])
        X = self.rows.X.take(kept)
        return X, pd.Series(self.rows.y[kept], X.index, name="share"), self.weights[number, kept]

    def answer(self, shares: Array, coefficients: Mapping[str, Array]) -> "Answer":
        """From each set's forecast of every wanted row, and its value of each coefficient."""
        cells, sets = self.rows.cells, self.sets[:, None]
        by_fold = np.where((cells < 0) | (sets < 0), np.nan, shares[sets, cells])
        values = np.reshape([*coefficients.values()], (len(coefficients), len(self.weights))).T
        return Answer(by_fold, lambda sets: pd.DataFrame(values[sets], columns=[*coefficients]))


@dataclass(frozen=True)
class Answer:
    shares: Array
    """By fold and unit."""
    coefficients: Callable[[Array], pd.DataFrame]
    """A row for each of the sets asked for."""
    own: Mapping[int, tuple[Array, CheckedPrediction]] = field(default_factory=dict)
    """By fold, the units' positions and the model's own uncertainty about them."""
    last_fitted: Any = None
    """The model as fitted on the last training set, if the sets were fitted one by one."""
