"""Fit a model in the outer and the inner folds, and collect its out-of-sample errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold, in_sample_fold, outer_fold, with_inner_folds
from ballotbench.backtesting.inputs import Inputs
from ballotbench.core.arrays import Array
from ballotbench.models.base import Model
from ballotbench.uncertainty.error_model import Residuals
from ballotbench.uncertainty.settings import Uncertainty


@dataclass(frozen=True)
class ValidatedModel:
    """A model's forecasts of the held-out elections, and its errors in their inner folds."""

    model: Model
    fits: Fits
    """Those of every fold: the outer ones, then their in-sample ones, then the inner ones."""
    shares: Array
    """Outer folds by units: the forecasts."""
    in_sample: Array
    """The same, when the held-out election is trained on too."""
    gap: Array
    """Outer folds by local units: how much of each forecast's input is imputed, from 0 to 1."""
    residuals: Residuals
    inner_errors: Array
    """Outer folds by elections by the units that are scored: the states, or the nation alone."""


class Validator:
    """Holds the folds of one validation scheme, and runs any model through them.

    Args:
        fitter: Fits the models.
        scheme: `loeo` or `forward`.
        targets: The positions of the held-out elections in the fitter's panel.
        in_sample: Whether to fit each fold with its own election too.
    """

    def __init__(self, fitter: Fitter, scheme: str, targets: Array, *, in_sample: bool) -> None:
        self.fitter, self.panel, self.targets = fitter, fitter.panel, targets
        election_count = len(self.panel.years)
        self.outer = [outer_fold(scheme, target, election_count) for target in targets.tolist()]
        if in_sample:
            in_sample_folds = [in_sample_fold(fold) for fold in self.outer]
        else:
            # A fold that hides every election has nothing to fit, and only holds its place.
            everything = frozenset(range(election_count))
            in_sample_folds = [Fold(fold.target, everything) for fold in self.outer]
        self.folds, self._inner = with_inner_folds(
            [*self.outer, *in_sample_folds], election_count, len(self.outer)
        )
        self._visible = lru_cache(8)(self._visible_rows)

    @cached_property
    def one_fold_per_election(self) -> list[int]:
        """The position of the first fold that forecasts each election.

        Refitting only these is a cheap way to see whether a stored run's predictions have changed.
        """
        first: dict[int, int] = {}
        for position, fold in enumerate(self.folds):
            first.setdefault(fold.target, position)
        return sorted(first.values())

    def validate(
        self, model: Model, fits: Fits | None = None, *, uncertainty: Uncertainty | None = None
    ) -> ValidatedModel:
        """Run a nested cross-validation of the model. Given its `fits`, nothing is refitted.

        The outer folds forecast the held-out elections. Inside each, the inner folds forecast its
        training elections one by one, and those errors later set the width of its intervals. They
        are skipped if the model gives its own uncertainty, and `uncertainty` leaves that in force.
        """
        outer_count, races = len(self.outer), self.panel.races
        inner_from = None
        if uncertainty and uncertainty.leaves_it_to_the_model:
            inner_from = 2 * outer_count
        fits = fits or self.fitter.fit(model, self.folds, outer_count, inner_from)
        inputs = self.fitter.inputs(model)

        # `_inner[f, e]` is the inner fold that forecasts election e within outer fold f. So this is
        # outer folds by elections by units, with NaN for the results that the outer fold hides.
        inner_shares = np.where(self._visible(inputs), fits.shares[self._inner], np.nan)
        inner_shares = inner_shares.clip(0, 100)
        inner_errors = inner_shares - self.panel.actual
        local_shares = inner_shares[..., races.states_and_districts]
        # `gap` is how much of a race's input was imputed, and `apart` is the distance, counted in
        # elections, from the held-out election to each of the others.
        residuals = Residuals(
            share=local_shares,
            error=inner_errors[..., races.states_and_districts],
            gap=np.broadcast_to(inputs.gap[:, races.states_and_districts], local_shares.shape),
            apart=np.abs(self.panel.cycles - self.panel.cycles[self.targets, None]),
        )
        scored_units = slice(races.nation, None) if model.units == "nation" else races.whole_states
        # The folds are in the order: outer, then their in-sample twins, then inner.
        return ValidatedModel(
            model,
            fits,
            shares=fits.shares[:outer_count],
            in_sample=fits.shares[outer_count : 2 * outer_count],
            gap=inputs.gap[self.targets, races.states_and_districts],
            residuals=residuals,
            inner_errors=inner_errors[..., scored_units],
        )

    def errors_on_training(self, validated: ValidatedModel, is_borrowing: Array) -> Array:
        """Return what is known of a model's errors, to compare with a baseline's.

        `is_borrowing` marks the outer folds with so little training that they borrow the baseline's
        error sizes. The result is folds by training elections by states. It holds out-of-sample
        errors where those exist. In the borrowing folds, in-sample errors fill the gaps.
        """
        states = self.panel.races.whole_states
        may_learn_from = self._visible(self.fitter.inputs(validated.model))[..., states]
        errors = validated.inner_errors.copy()
        # These three masks are outer folds by elections.
        is_training_election = may_learn_from.any(axis=2)
        has_no_errors = np.isnan(errors).all(axis=2)
        needs_in_sample = is_training_election & has_no_errors & is_borrowing[:, None]
        outer_positions, elections = np.nonzero(needs_in_sample)
        if len(outer_positions):
            folds = self._on_training_elections(outer_positions.tolist(), elections.tolist())
            shares = self.fitter.fit(validated.model, folds).shares.clip(0, 100)
            errors[needs_in_sample] = (shares - self.panel.actual[elections])[:, states]
        return np.where(may_learn_from, errors, np.nan)

    def _on_training_elections(
        self, positions: Sequence[int], elections: Sequence[int]
    ) -> tuple[Fold, ...]:
        """Return folds that train as these outer folds do, but forecast these elections."""
        pairs = zip(positions, elections, strict=True)
        return tuple(Fold(election, self.outer[position].hidden) for position, election in pairs)

    def _visible_rows(self, inputs: Inputs) -> Array:
        """Return outer folds by elections by units: the rows that each fold may learn from."""
        return np.array([inputs.visible(fold.hidden) for fold in self.outer])
