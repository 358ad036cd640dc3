"""The forecasts of an ensemble or a tuned model, from those of its members."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from ballotbench.backtesting.fits import Fits, PoolMember, mean_over_members
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.inputs import Inputs
from ballotbench.backtesting.member_errors import member_errors
from ballotbench.core.arrays import Array
from ballotbench.models.base import Combination, Model, scored_units


class Combiner:
    """Weighs the members in each fold, by their errors in that fold's inner folds.

    Args:
        model: The combination.
        members: Its members by name.
        fits: Each member's fits of the `folds`, followed by their inner folds if there are any.
        folds: The combination's folds.
    """

    def __init__(
        self,
        model: Combination,
        members: Mapping[str, Model],
        fits: Sequence[Fits],
        folds: Sequence[Fold],
    ) -> None:
        self.model, self.members, self.fits, self.folds = model, members, fits, folds
        self.reasons = self._reasons()
        self._column: Callable[[str], Array] = cache(self._stacked_column)

    def combined(self, inputs: Inputs, inner_folds: Array | None) -> Fits:
        """Return the ensemble's forecast in each fold: the weighted mean of its members'.

        The weights come from the members' errors in the `inner_folds`, the cross-validation within
        each fold's training elections, and are reported as the coefficients. If any member states
        its own uncertainty, the members are kept as a `pool`, to mix their distributions later.
        """
        fold_count = len(self.folds)
        weights = np.full((fold_count, len(self.members)), np.nan)
        for position in range(fold_count):
            weights[position] = self.model.weigh(self._errors(position, inputs, inner_folds))

        pool = []
        if any(fits.has_own_uncertainty for fits in self.fits):
            pool = list(map(PoolMember, self.members.values(), self.fits, weights.T))
            # A member may give probabilities and no shares, so the mean is over those that do.
            shares = mean_over_members(self._column("share"), weights)
            shares[list(self.reasons)] = np.nan
        else:
            shares = (self._column("share")[:fold_count] * weights[:, None]).sum(axis=2)

        names = [f"weight/{name}" for name in self.members]
        return Fits(
            shares,
            self.reasons,
            lambda fold_positions: pd.DataFrame(weights[fold_positions], columns=names),
            pool=pool,
            trained_on=self._trained_on(),
            fitted=[fitted for fits in self.fits for fitted in fits.fitted],
        )

    def _reasons(self) -> dict[int, str]:
        """Say why folds cannot be forecast: the combination needs every one of its members."""
        reasons = {}
        for name, fits in zip(self.members, self.fits, strict=True):
            for fold, reason in fits.reasons.items():
                # A member's later folds are inner ones, which the combination does not forecast.
                if fold < len(self.folds):
                    reasons[fold] = f"{reason}, for {name}"
        return reasons

    def _stacked_column(self, name: str) -> Array:
        """Return a column of the members' predictions, as folds by units by members."""
        return np.stack([fits.column(name) for fits in self.fits], axis=-1)

    def _errors(self, fold: int, inputs: Inputs, inner_folds: Array | None) -> Array:
        """Return the members' errors on one fold's training elections, to set its weights by.

        Each comes from an inner fold that left that election out. The result is races by members,
        and keeps only races that every member forecast, so that they are compared fairly. It is
        empty if the weights need no errors, or the fold cannot be forecast.
        """
        if inner_folds is None or fold in self.reasons:
            return np.empty((0, len(self.members)))
        may_learn_from = inputs.visible(self.folds[fold].hidden) & scored_units(self.model)
        # List the races that this fold may learn from. For each, the members' forecasts are read
        # from the inner fold that held out that race's election.
        elections, units = np.nonzero(may_learn_from)
        inner_fold_and_unit = inner_folds[fold, elections], units
        actual = inputs.panel.actual[elections, units]
        errors = member_errors(
            lambda name: self._column(name)[inner_fold_and_unit], actual, self.model.by
        )
        all_members_forecast = ~np.isnan(errors).any(axis=1)
        return np.asarray(errors[all_members_forecast])

    def _trained_on(self) -> Array | None:
        """Return folds by elections: whether any member learnt from that election."""
        by_member = [fits.trained_on for fits in self.fits if fits.trained_on is not None]
        if not by_member:
            return None
        return np.asarray(np.any(by_member, axis=0)[: len(self.folds)])
