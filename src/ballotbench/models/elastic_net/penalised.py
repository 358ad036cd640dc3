"""A stage's penalised regression on every training set, with the work that a sweep can share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.elastic_net.solver import solve_elastic_nets

ROUNDING = 1e-12
"""A mean square or a variance below this is only rounding error."""
_MAX_REMEMBERED = 256
"""The most penalties whose solutions a stage keeps, which bounds the memory of a long sweep."""
_WEEK_SUFFIX = re.compile(r"_w\d+$")
"""The end of a weekly column's name: `_w3` in `poll_lean_w3`, of the term `poll_lean_weeks`."""


class Penalty(NamedTuple):
    """The settings of one stage's penalty. `ElasticNet` explains them."""

    alpha: float
    l1_ratio: float
    positive: tuple[str, ...]
    unpenalised: tuple[str, ...]


class StageFit(NamedTuple):
    """One stage of the model, fitted on every training set."""

    margins: Array
    """Sets x rows to forecast: the stage's part of the forecast Democratic margin."""
    coefficients: dict[str, Array]
    """By a name such as `lean/trend`, each set's value of the coefficient."""


@dataclass(frozen=True)
class NormalEquations:
    """Each training set's X'X / n and X'y / n, with the terms scaled to a mean square of 1."""

    xx: Array
    """Sets x terms x terms."""
    xy: Array
    """Sets x terms."""
    scale: Array
    """Sets x terms: the root mean square by which each term was divided."""

    @classmethod
    def from_products(cls, products: Array, centre: Array | float = 0) -> Self:
        """Return each training set's normal equations, with every regressor standardised.

        Each regressor is divided by its root mean square, so that the penalty treats all alike,
        whatever they are measured in. `products` holds Z'Z / n for each set, where Z is the
        regressors and then the response. `centre` is the mean that was taken off each regressor, if
        any.
        """
        mean_squares = np.diagonal(products, axis1=1, axis2=2)[:, :-1]
        # Centring a constant leaves rounding error in proportion to its size. A regressor that is
        # no more than that gets an infinite scale, and so a coefficient of 0.
        is_nonzero = mean_squares > ROUNDING * (1 + np.square(centre))
        scale = np.sqrt(np.where(is_nonzero, mean_squares, np.inf))
        xx = products[:, :-1, :-1] / (scale[:, :, None] * scale[:, None, :])
        xy = products[:, :-1, -1] / scale
        return cls(xx, xy, scale)


class PenalisedRegression:
    """Solves one stage for one penalty after another, each time starting from an earlier solution.

    `solutions` holds, by penalty, the coefficients of the scaled terms, as sets x terms.
    """

    def __init__(self, column_names: Sequence[str]) -> None:
        # `positive` and `unpenalised` name all the weekly columns of a poll as one term.
        self._terms = [_WEEK_SUFFIX.sub("_weeks", name) for name in column_names]
        self._latest_solution: Array | None = None
        self.solutions: dict[Penalty, Array] = {}

    def solve(self, equations: NormalEquations, penalty: Penalty) -> Array:
        """Return the elastic net's coefficients in the regressors' own units, as sets x terms.

        A sweep over penalties solves many similar problems. To save time, the solver begins from
        the last solution at this penalty, or else from the latest at any (a warm start).
        """
        is_unpenalised = [term in penalty.unpenalised for term in self._terms]
        alpha = np.where(is_unpenalised, 0, penalty.alpha)
        solution = solve_elastic_nets(
            equations.xx,
            equations.xy,
            l1=alpha * penalty.l1_ratio,
            l2=alpha * (1 - penalty.l1_ratio),
            positive=np.array([term in penalty.positive for term in self._terms]),
            start=self.solutions.get(penalty, self._latest_solution),
        )
        self._latest_solution = solution
        if penalty in self.solutions or len(self.solutions) < _MAX_REMEMBERED:
            self.solutions[penalty] = solution
        return np.asarray(solution / equations.scale)
