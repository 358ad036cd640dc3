"""Models made of other models: an ensemble, and a grid searched inside the fold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.model_selection import ParameterGrid

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice
from ballotbench.models.base import Combination, Model

MAX_GRID_POINTS = 1_000


class Ensemble(Combination):
    """The mean of `models`, a dict by name, with `weights` that are `equal` or `fitted`."""

    def __init__(self, models: Mapping[str, Model], weights: str = "equal") -> None:
        self.models = models
        self.weights = weights

    def check(self) -> None:
        check_choice("model.weights", self.weights, ["equal", "fitted"])
        if not isinstance(self.models, Mapping) or not self.models:
            raise UserError("An ensemble needs at least one member, in a dict of names and models.")
        for member in self.members().values():
            member.check()

    @property
    def validates(self) -> bool:
        """Whether the members' out-of-sample errors are needed: only to fit their weights."""
        return self.weights == "fitted"

    def members(self) -> dict[str, Model]:
        """Return a copy of each model, by name, under the ensemble's training restrictions."""
        return {name: _as_member(model, self) for name, model in self.models.items()}

    def weigh(self, errors: Array) -> Array:
        """Return the non-negative weights, summing to 1, whose mean has the least squared error.

        `errors` is rows x members. With no errors to go by, the weights are equal.
        """
        row_count, member_count = errors.shape
        if not errors.any():
            return np.full(member_count, 1 / member_count)
        # Non-negative least squares minimises |errors @ w|^2 + (sum(w) - 1)^2. Its solution is a
        # multiple of the one whose sum is exactly 1, so rescaling it gives that one.
        design = np.vstack([errors / np.linalg.norm(errors), np.ones(member_count)])
        target = np.append(np.zeros(row_count), 1)
        weights, _ = nnls(design, target)
        return np.asarray(weights / weights.sum())


class Tuned(Combination):
    """Any `model`, at the point of `grid` (lists by parameter) with the best inner score.

    The score is named in `by`: `rmse`, `brier` or `crps`. By default it is the first of these that
    the model supports.
    """

    def __init__(
        self, model: Model, grid: Mapping[str, Sequence[Any]], by: str | None = None
    ) -> None:
        self.model = model
        self.grid = grid
        self.by = by

    def check(self) -> None:
        check_choice("model.tune_by", self.by or "rmse", ["rmse", "brier", "crps"])
        for name, values in self.grid.items():
            if not isinstance(values, list | tuple) or not values:
                raise UserError(f"model.tune.{name} is {values!r}. Give a list, such as [0.1,1].")
        size = len(ParameterGrid(dict(self.grid)))
        if size > MAX_GRID_POINTS:
            raise UserError(f"model.tune has {size:,} points. Give at most {MAX_GRID_POINTS:,}.")
        for member in self.members().values():
            member.check()

    def members(self) -> dict[str, Model]:
        """Return the model at each point of the grid, named like `alpha=0.1 decay=0.03`."""
        model = _as_member(self.model, self)
        members = {}
        for point in ParameterGrid(dict(self.grid)):
            label = " ".join(f"{name}={value}" for name, value in point.items())
            members[label] = model.with_params(point)
        return members

    def weigh(self, errors: Array) -> Array:
        """Choose the grid point with the least squared validation error: weight 1, the rest 0.

        `errors` is rows x grid points. Tuning is treated as an ensemble with one winner, so that it
        shares the ensemble's validation inside each fold.
        """
        # Rounding makes a tie go to the first point, whatever the order of the arithmetic.
        best = np.square(errors).sum(axis=0).round(6).argmin()
        weights = np.zeros(errors.shape[1])
        weights[best] = 1
        return weights


def _as_member(model: Model, combination: Combination) -> Model:
    """Return a copy of the model to use inside an ensemble or a grid search, the `combination`.

    A restriction on the combination's training, such as `train.window`, must reach the models that
    are really fitted, and overrides their own. If both declare that they were trained before the
    backtest, the copy takes the later year, so that it forecasts no election it has seen.
    """
    member = model.with_params({})
    member.train = model.train.updated(vars(combination.train))
    years = [model.pretrained_through, combination.pretrained_through]
    member.pretrained_through = max((year for year in years if year), default=None)
    return member
