"""Models made of other models: an ensemble, and a grid searched inside the fold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.model_selection import ParameterGrid

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice
from ballotbench.models.base import Combination, Model

MAX_GRID = 1_000


class Ensemble(Combination):
    """The mean of `models`, a dict by name, with `weights` that are `equal` or `fitted`."""

    def __init__(self, models: Mapping[str, Model], weights: str = "equal") -> None:
        self.models, self.weights = models, weights

    def check(self) -> None:
        check_choice("model.weights", self.weights, ["equal", "fitted"])
        if not isinstance(self.models, Mapping) or not self.models:
            raise UserError("An ensemble needs at least one member, in a dict of names and models.")
        for member in self.members().values():
            member.check()

    @property
    def validates(self) -> bool:
        return self.weights == "fitted"

    def members(self) -> dict[str, Model]:
        return {name: _as_member(model, self) for name, model in self.models.items()}

    def weigh(self, errors: Array) -> Array:
        if not errors.any():
            return np.full(errors.shape[1], 1 / errors.shape[1])
        # Rescaled to sum to 1, this solves least squares over weights that sum to 1.
        system = np.vstack([errors / np.linalg.norm(errors), np.ones(errors.shape[1])])
        weights: Array = nnls(system, np.append(np.zeros(len(errors)), 1))[0]
        return np.asarray(weights / weights.sum())


class Tuned(Combination):
    """Any `model`, at the point of `grid` (lists by parameter) with the best inner score.

    That is `by` `rmse`, `brier` or `crps`: by default the first that the model supports.
    """

    def __init__(
        self, model: Model, grid: Mapping[str, Sequence[Any]], by: str | None = None
    ) -> None:
        self.model, self.grid, self.by = model, grid, by

    def check(self) -> None:
        check_choice("model.tune_by", self.by or "rmse", ["rmse", "brier", "crps"])
        for name, values in self.grid.items():
            if not isinstance(values, list | tuple) or not values:
                raise UserError(f"model.tune.{name} is {values!r}. Give a list, such as [0.1,1].")
        if (size := len(ParameterGrid(dict(self.grid)))) > MAX_GRID:
            raise UserError(f"model.tune has {size:,} points. Give at most {MAX_GRID:,}.")
        for member in self.members().values():
            member.check()

    def members(self) -> dict[str, Model]:
        model = _as_member(self.model, self)
        return {
            " ".join(f"{name}={value}" for name, value in point.items()): model.with_params(point)
            for point in ParameterGrid(dict(self.grid))
        }

    def weigh(self, errors: Array) -> Array:
        # Rounding makes a tie go to the first point, whatever the order of the arithmetic.
        best = np.square(errors).sum(axis=0).round(6).argmin()
        return np.asarray(np.eye(errors.shape[1])[best])


def _as_member(model: Model, whole: Combination) -> Model:
    """A combination's training restrictions pass down to its members."""
    member = model.with_params({})
    member.train = model.train.updated(vars(whole.train))
    years = filter(None, [model.pretrained_through, whole.pretrained_through])
    member.pretrained_through = max(years, default=None)
    return member
