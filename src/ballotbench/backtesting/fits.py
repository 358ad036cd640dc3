"""What a model forecast in each of many folds, before any error is put on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.models.base import Model
from ballotbench.models.prediction import CheckedPrediction


class PoolMember(NamedTuple):
    """One member of a combination whose members' distributions are to be mixed."""

    model: Model
    fits: "Fits"
    weights: Array
    """Its weight in each fold."""


@dataclass(frozen=True)
class Fits:
    """What one model forecast and learnt in each fold, before intervals are added."""

    shares: Array
    """Folds by units. They are all NaN in a fold that could not be forecast."""
    reasons: dict[int, str]
    """By the position of a fold that could not be forecast, why not."""
    coefficients: Callable[[Sequence[int]], pd.DataFrame]
    """Gives a row of what was learnt for each fold asked for."""
    predictions: Mapping[int, tuple[Array, CheckedPrediction]] = field(default_factory=dict)
    """If the model gave its own uncertainty: by fold, the units' positions and what it gave."""
    pool: Sequence[PoolMember] = ()
    """The members of a combination, if any of them gave its own uncertainty."""
    trained_on: Array | None = None
    """Folds by elections: whether the fold learnt from that election."""
    estimates: pd.DataFrame | None = None
    """The least-squares table of the last in-sample fold, which has seen the most."""
    fitted: Sequence[Model] = ()
    """The model, or each member, as fitted on its last training set. The guards look into it."""

    @property
    def has_own_uncertainty(self) -> bool:
        return bool(self.predictions or self.pool)

    def column(self, name: str) -> Array:
        """Return a column of the predictions, such as `sd` or `win_prob`, as folds by units.

        It is NaN where the model did not give it. For an ensemble, whose members are the `pool`, it
        is the weighted mean over the members that give it.
        """
        if name == "share":
            return self.shares
        if self.pool:
            values = np.stack([member.fits.column(name) for member in self.pool], axis=-1)
            weights = np.stack([member.weights for member in self.pool], axis=-1)
            return mean_over_members(values, weights)
        values = np.full(self.shares.shape, np.nan)
        for fold, (units, prediction) in self.predictions.items():
            values[fold, units] = prediction.columns.get(name, np.nan)
        return values

    @property
    def figures(self) -> Array:
        """Every number that was forecast, with a row for each fold, to compare two fits by.

        That is the shares, any other columns that the model gave, such as `sd`, and the same for
        each member of an ensemble.
        """
        names = {name for _, prediction in self.predictions.values() for name in prediction.columns}
        columns = [self.column(name) for name in sorted(names - {"share"})]
        members = [member.fits.figures[: len(self.shares)] for member in self.pool]
        return np.hstack([self.shares, *columns, *members])


def mean_over_members(values: Array, weights: Array) -> Array:
    """Return the weighted mean over the members that have a value, as folds by units.

    `values` is folds by units by members, and `weights` folds by members. The members' inner
    folds, which come after those that have weights, are left out.
    """
    values = values[: len(weights)]
    weights = np.where(np.isnan(values), 0, weights[:, None])
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values * weights, axis=2) / weights.sum(axis=2))
