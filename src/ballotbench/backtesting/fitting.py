"""Fit a model in each of many folds, and forecast each fold's election."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ballotbench.backtesting.combining import Combiner
from ballotbench.backtesting.errors import NeedsNation
from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.folds import Fold, NestedFolds, with_inner_folds
from ballotbench.backtesting.inputs import Inputs
from ballotbench.backtesting.model_parts import (
    features_of,
    for_races,
    runs_user_code,
    single_models_in,
)
from ballotbench.backtesting.plan import Plan, Planner, RowOrder
from ballotbench.backtesting.without import also_holding
from ballotbench.core.arrays import Array
from ballotbench.features.block import Block
from ballotbench.features.campaign import Feature
from ballotbench.features.catalog import find_feature
from ballotbench.features.panel import Panel
from ballotbench.models.base import Combination, Model, fit_folds
from ballotbench.models.batch import Batch

_CACHED_PLANNERS = 6
_CACHED_MEMBERS = 40


class Fitter:
    """Fits models on one panel, and keeps whatever the next model can reuse.

    Args:
        panel: The elections and their features.
        seed: For any model whose `random_state` is None.
        shuffle_rows: Hand models their rows in a random order, to check that none relies on it.
    """

    def __init__(self, panel: Panel, seed: int, *, shuffle_rows: bool = False) -> None:
        self.panel, self.seed, self.shuffle_rows = panel, seed, shuffle_rows
        self.actual = panel.actual
        # A user's feature is built once for each fitter. The panel keeps only the built-in ones.
        self._block: Callable[[Feature], Block] = cache(panel.block)
        self._inputs = lru_cache(64)(partial(Inputs, panel))
        # Models cache their work by the batch's identity, so a sweep must keep one marked copy.
        self._marked_batch: Callable[..., Batch] = lru_cache(8)(replace)
        self._nested = lru_cache(8)(self._with_inner_folds)
        self._fitter_at = cache(lambda horizon: Fitter(panel.at(horizon), seed))
        self._planner = lru_cache(_CACHED_PLANNERS)(self._new_planner)
        self._member_fits: dict[Hashable, Fits] = {}

    def with_results(self, actual: Array) -> "Fitter":
        """Return a fitter on the same features, whose models learn these results instead."""
        other = Fitter(self.panel, self.seed)
        other.actual, other._block = actual, self._block
        return other

    def inputs(self, model: Model) -> Inputs:
        """Return the model's features on this panel. Models with the same features share them."""
        features = features_of(model, self.panel.races)
        required = self._blocks_of(features.required)
        optional = tuple(b for b in self._blocks_of(features.optional) if b not in required)
        return self._inputs(required, optional, model.held_constant)

    def fit(
        self, model: Model, folds: tuple[Fold, ...], joint: int = 0, inner_from: int | None = None
    ) -> Fits:
        """Train the model in each fold, and forecast that fold's held-out election.

        A covariance or draws from the model are kept only for the first `joint` folds: they are
        large, and the later folds serve only to measure errors. A single model that gives its own
        uncertainty skips the folds from position `inner_from` on, and leaves their shares NaN.
        """
        model = for_races(model, self.panel.races)
        if isinstance(model, Combination):
            return self._fit_combination(model, folds, joint)
        model, is_random = self._seeded(model)
        # The plan says which rows each fold trains on and forecasts. Its batch has a row of weights
        # for each distinct training set, and `batch.sets` gives each fold's set.
        plan = self._plan(model, folds, joint, is_random=is_random)
        batch = self._marked_batch(plan.batch, inner_from=inner_from)
        if not len(batch.weights):  # No fold has anything to train on.
            no_shares = np.full(batch.rows.cells.shape, np.nan)
            return Fits(no_shares, plan.reasons, coefficients=pd.DataFrame)
        forecasts = fit_folds(model, batch)
        return Fits(
            forecasts.shares,
            plan.reasons,
            lambda fold_positions: forecasts.coefficients(batch.sets[fold_positions]),
            forecasts.own,
            trained_on=plan.trained_on,
            estimates=_estimates(model, batch, folds),
            fitted=[] if forecasts.last_fitted is None else [forecasts.last_fitted],
        )

    def batch_of(self, model: Model, folds: tuple[Fold, ...]) -> tuple[Model, Batch]:
        """Return a model that is no ensemble as `fit` would run it, and the rows of the folds."""
        model, is_random = self._seeded(for_races(model, self.panel.races))
        return model, self._plan(model, folds, len(folds), is_random=is_random).batch

    def _seeded(self, model: Model) -> tuple[Model, bool]:
        """Return the model with each unset `random_state` seeded, and whether it has any."""
        seed_parameters = {
            key: seed for key, seed in model.get_params().items() if key.endswith("random_state")
        }
        unset_seeds = [name for name, value in seed_parameters.items() if value is None]
        if unset_seeds:
            model = model.with_params(dict.fromkeys(unset_seeds, self.seed))
        return model, bool(seed_parameters)

    def forecastable(self, model: Model, folds: Sequence[Fold]) -> list[Fold]:
        """Return the folds that the model has the inputs and training for, without fitting it."""
        impossible: set[int] = set()
        for part in single_models_in(model):
            part = for_races(part, self.panel.races)
            impossible.update(self._plan(part, tuple(folds), 0, is_random=False).reasons)
        return [fold for position, fold in enumerate(folds) if position not in impossible]

    def set_count(self, model: Model, folds: tuple[Fold, ...], joint: int) -> int:
        """Return how many fits `fit` would make of a model that is no ensemble."""
        plan = self._plan(for_races(model, self.panel.races), folds, joint, is_random=False)
        return len(plan.batch.weights)

    def _blocks_of(self, features: Sequence[str | Feature]) -> tuple[Block, ...]:
        return tuple(self._block(find_feature(name, self.panel.data)) for name in features)

    def _with_inner_folds(self, folds: tuple[Fold, ...]) -> NestedFolds:
        return with_inner_folds(folds, len(self.panel.years), len(folds))

    def _plan(self, model: Model, folds: tuple[Fold, ...], joint: int, *, is_random: bool) -> Plan:
        """Work out what a model that is no ensemble trains on and forecasts in each fold.

        A model with a `training_horizon` learns from features as they stood that many days before
        past elections, whatever the date of the forecast. `joint` is how many of the first folds
        keep a covariance or draws.
        """
        if model.fits_in_predict:
            folds = _with_one_in_sample_fold(folds, joint, len(self.panel.years))
        training_inputs = self.inputs(model)
        if model.training_horizon is not None:
            training_inputs = self._fitter_at(model.training_horizon).inputs(model)
        is_usable = _usable_rows(model, training_inputs)
        order = RowOrder()
        if self.shuffle_rows:
            # Each field is a seed to shuffle with, or None for no shuffle. A random model's fit
            # depends on the order of its training rows for no fault of its own, so that is kept.
            order = RowOrder(training=None if is_random else self.seed, forecast=self.seed)
        planner = self._planner(
            self.inputs(model), training_inputs, is_usable.tobytes(), folds, model.units, order
        )
        train = model.train if model.trained else None
        return planner.plan(train, model.min_elections, model.pretrained_through, joint)

    def _new_planner(
        self,
        inputs: Inputs,
        training_inputs: Inputs,
        usable_bytes: bytes,
        folds: tuple[Fold, ...],
        units: str,
        order: RowOrder,
    ) -> Planner:
        """Make the `Planner` that finds each fold's rows. It is slow, so calls are cached.

        The mask of rows that the model may train on comes as bytes, since an array cannot be a
        cache's key.
        """
        usable = np.frombuffer(usable_bytes, bool).reshape(training_inputs.complete.shape)
        return Planner(inputs, training_inputs, usable, self.actual, folds, units, order)

    def _fit_combination(self, model: Combination, folds: tuple[Fold, ...], joint: int) -> Fits:
        """Fit each member, in inner folds too if the weights are chosen by the members' errors."""
        member_folds, inner_folds = folds, None
        if model.validates:
            member_folds, inner_folds = self._nested(folds)
        held = model.held_constant
        members = {name: also_holding(member, held) for name, member in model.members().items()}
        fits = [self._fit_member(member, member_folds, joint) for member in members.values()]
        return Combiner(model, members, fits, folds).combined(self.inputs(model), inner_folds)

    def _fit_member(self, model: Model, folds: tuple[Fold, ...], joint: int) -> Fits:
        """Fit a member, or reuse its fits from an earlier grid or ensemble.

        A user's code may give other results each time, so its fits are never reused.
        """
        if runs_user_code(model, self.panel.data):
            return self.fit(model, folds, joint)
        key = _settings_key(model), model.held_constant, folds, joint
        # This is a least-recently-used cache, made by hand since a model cannot be a key.
        fits = self._member_fits.pop(key, None) or self.fit(model, folds, joint)
        self._member_fits[key] = fits  # It is now the last in the dict, as the most recently used.
        for least_recent in list(self._member_fits)[:-_CACHED_MEMBERS]:
            del self._member_fits[least_recent]
        return fits


def _with_one_in_sample_fold(
    folds: tuple[Fold, ...], outer_count: int, election_count: int
) -> tuple[Fold, ...]:
    """Return a backtest's folds with only the last of the in-sample ones, which follow the outer.

    The others hide every election, so that they have nothing to fit and only hold their places.
    """
    everything = frozenset(range(election_count))
    return tuple(
        Fold(fold.target, everything) if outer_count <= position < 2 * outer_count - 1 else fold
        for position, fold in enumerate(folds)
    )


def _usable_rows(model: Model, inputs: Inputs) -> Array:
    """Return a mask, elections by units, of the rows that the model can train on.

    They are those that its `training_rows` chooses, and that have every required feature. It is an
    error to choose only the nation's rows for an office that has no national vote.
    """
    races = model.races
    is_chosen = np.reshape(model.training_rows(inputs.whole_X), inputs.complete.shape).astype(bool)
    wants_only_the_nation = is_chosen.any() and not is_chosen[:, races.states_and_districts].any()
    if wants_only_the_nation and not races.office.has_national_vote:
        raise NeedsNation(
            f"{type(model).__name__} learns from the national vote, and the races for "
            f"{races.office} add up to none. Use another model, such as fundamentals."
        )
    return np.asarray(is_chosen & inputs.complete)


def _estimates(model: Model, batch: Batch, folds: Sequence[Fold]) -> pd.DataFrame | None:
    """Return a regression table, with standard errors, for the user to report.

    A backtest has many fits. This takes the last one that trained on its own election too, since
    that has seen the most data. It is None if the model makes no such table.
    """
    # A model that does not override this method has no table, so we save the fit.
    if type(model).coefficient_table is Model.coefficient_table:
        return None
    # A set of -1 means that the fold was not fitted. A fold's `target` is its own election.
    in_sample_sets = [
        training_set
        for training_set, fold in zip(batch.sets.tolist(), folds, strict=True)
        if training_set >= 0 and fold.target not in fold.hidden
    ]
    if not in_sample_sets:
        return None
    return model.fitted_on(batch, in_sample_sets[-1]).coefficient_table()


def _settings_key(value: Any) -> Any:
    """Return a cache key that is equal only for models with the same settings.

    It lets a sweep reuse the fits of a member that several ensembles share. Nested estimators and
    containers are compared by their contents.
    """
    if isinstance(value, BaseEstimator):
        training = getattr(value, "train", None), getattr(value, "pretrained_through", None)
        return type(value), _settings_key(value.get_params(deep=False)), training
    if isinstance(value, dict):
        return dict, *map(_settings_key, value.items())
    if isinstance(value, list | tuple):
        return type(value), *map(_settings_key, value)
    if isinstance(value, str | float | int | None):
        return type(value), value
    return object()  # A value that cannot be compared, such as an array, never matches.
