"""Fit a model in each of many folds, and forecast each fold's election."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ballotbench.backtesting.folds import Fold, Inputs, with_inner_folds
from ballotbench.backtesting.member_errors import misses
from ballotbench.backtesting.plan import Layout, Plan
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Feature
from ballotbench.features.panel import Block, Panel, find_feature
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Combination, Model, fit_folds, scored_units
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.offices.races import Races

_KEPT_LAYOUTS = 6
_KEPT_MEMBERS = 40


class NeedsNation(UserError):
    """A model of the national vote was given races that have none."""


@dataclass(frozen=True)
class Fits:
    """A model's forecasts by fold and unit, all missing in a fold that has a reason."""

    shares: Array
    reasons: dict[int, str]
    coefficients: Callable[[Sequence[int]], pd.DataFrame]
    own: Mapping[int, tuple[Array, CheckedPrediction]] = field(default_factory=dict)
    """By fold, the units' positions and the model's own uncertainty about them."""
    pool: Sequence[tuple[Model, "Fits", Array]] = ()
    """Each member with its weight by fold, if some have their own uncertainty."""
    trained_on: Array | None = None
    """By fold and election, whether it learnt from that election."""
    estimates: pd.DataFrame | None = None
    """Those of the last fold that trains on its own election, which knows the most."""
    fitted: Sequence[Model] = ()
    """The model, or each member, as fitted on its last training set. The guards look into it."""

    def column(self, name: str) -> Array:
        """By fold and unit. That of a pool is the mean of the members that have it."""
        values = np.full(self.shares.shape, np.nan)
        for fold, (units, own) in self.own.items():
            values[fold, units] = own.columns.get(name, np.nan)
        if self.pool:
            parts = [(fits.column(name), weight) for _, fits, weight in self.pool]
            values = _weighted_mean(*(np.stack(part, axis=-1) for part in zip(*parts, strict=True)))
        return self.shares if name == "share" else values

    @property
    def figures(self) -> Array:
        """All that was forecast, by fold, for telling whether two fits agree."""
        names = sorted({name for _, own in self.own.values() for name in own.columns} - {"share"})
        members = [fits.figures[: len(self.shares)] for _, fits, _ in self.pool]
        return np.hstack([self.shares, *map(self.column, names), *members])


class Fitter:
    """Fits models on one panel, keeping whatever the next model can reuse."""

    def __init__(
        self, panel: Panel, seed: int, block: Callable[[Feature], Block] | None = None
    ) -> None:
        self.panel, self.seed, self.actual = panel, seed, panel.actual
        self.block = block or cache(panel.block)
        self.shuffle = False
        """Whether to hand models their rows in a random order, to check that none relies on it."""
        self._inputs = lru_cache(64)(lambda required, optional: Inputs(panel, required, optional))
        self._nested = lru_cache(8)(lambda f: with_inner_folds(f, len(panel.years), len(f)))
        self._at = cache(lambda horizon: Fitter(panel.at(horizon), seed))
        self._layouts = lru_cache(_KEPT_LAYOUTS)(self._layout)
        self._members: dict[Hashable, Fits] = {}

    def inputs(self, model: Model) -> Inputs:
        required, optional = (
            [self.block(find_feature(name, self.panel.data)) for name in names]
            for names in features_of(model, self.panel.races)
        )
        return self._inputs(tuple(required), tuple(f for f in optional if f not in required))

    def with_results(self, actual: Array) -> "Fitter":
        """A fitter on the same features, whose models learn these results instead."""
        other = Fitter(self.panel, self.seed, self.block)
        other.actual = actual
        return other

    def forecastable(self, model: Model, folds: Sequence[Fold]) -> list[Fold]:
        """Those of the folds that the model has the inputs and the training to forecast."""
        impossible: set[int] = set()
        for part in parts_of(model):
            if not isinstance(part, Combination):
                part = copy(part)
                part.races = self.panel.races
                impossible |= self._plan(part, tuple(folds), 0, random=False).reasons.keys()
        return [fold for position, fold in enumerate(folds) if position not in impossible]

    def _training(self, model: Model) -> Inputs:
        horizon = model.training_horizon
        return (self if horizon is None else self._at(horizon)).inputs(model)

    def fit(self, model: Model, folds: tuple[Fold, ...], joint: int = 0) -> Fits:
        """A model's own covariance or draws are kept for the first `joint` folds."""
        model = copy(model)
        model.races = self.panel.races
        if isinstance(model, Combination):
            return self._combine(model, folds, joint)
        seeds = {k: v for k, v in model.get_params().items() if k.endswith("random_state")}
        if unset := [name for name in seeds if seeds[name] is None]:
            model = model.with_params(dict.fromkeys(unset, self.seed))
        plan = self._plan(model, folds, joint, random=bool(seeds))
        batch = plan.batch
        if not len(batch.weights):
            return Fits(np.full(batch.rows.cells.shape, np.nan), plan.reasons, pd.DataFrame)
        answer, estimates = fit_folds(model, batch), None
        if type(model).coefficient_table is not Model.coefficient_table:
            sets = zip(batch.sets.tolist(), folds, strict=True)
            for whole in [n for n, fold in sets if n >= 0 and fold.target not in fold.hidden][-1:]:
                estimates = model.fitted_on(batch, whole).coefficient_table()
        return Fits(
            answer.shares,
            plan.reasons,
            lambda wanted: answer.coefficients(batch.sets[wanted]),
            answer.own,
            trained_on=plan.trained_on,
            estimates=estimates,
            fitted=[] if answer.last_fitted is None else [answer.last_fitted],
        )

    def _plan(self, model: Model, folds: tuple[Fold, ...], joint: int, *, random: bool) -> Plan:
        past, races = self._training(model), model.races
        usable = np.reshape(model.training_rows(past.X), past.complete.shape).astype(bool)
        if not races.national and usable.any() and not usable[:, races.local].any():
            raise NeedsNation(
                f"{type(model).__name__} learns from the national vote, and the races for "
                f"{races.office.name} add up to none. Use another model, such as fundamentals."
            )
        order = self.seed if self.shuffle else None
        # What a random model draws depends on the order of its training rows, so that is kept.
        orders, rows = (None if random else order, order), (usable & past.complete).tobytes()
        layout = self._layouts(self.inputs(model), past, rows, folds, model.units, orders)
        train = model.train if model.trained else None
        return layout.plan(train, model.min_elections, model.pretrained_through, joint)

    def _layout(self, inputs: Inputs, past: Inputs, usable: bytes, *rest: Any) -> Layout:
        rows = np.frombuffer(usable, bool).reshape(past.complete.shape)
        return Layout(inputs, past, rows, self.actual, *rest)

    def _member(self, model: Model, folds: tuple[Fold, ...], joint: int) -> Fits:
        """Kept for the next grid or ensemble, unless it runs a user's code, which may change."""
        if runs_user_code(model, self.panel.data):
            return self.fit(model, folds, joint)
        key = _settings(model), folds, joint, self.shuffle
        fits = self._members.pop(key) if key in self._members else self.fit(model, folds, joint)
        self._members[key] = fits
        for oldest in list(self._members)[:-_KEPT_MEMBERS]:
            del self._members[oldest]
        return fits

    def _combine(self, model: Combination, folds: tuple[Fold, ...], joint: int) -> Fits:
        members, inputs, count = model.members(), self.inputs(model), len(folds)
        every_fold, inner = self._nested(folds) if model.validates else (folds, None)
        fits = [self._member(member, every_fold, joint) for member in members.values()]
        reasons = {
            fold: f"{why}, for {name}"
            for name, one in zip(members, fits, strict=True)
            for fold, why in one.reasons.items()
            if fold < count
        }
        column = cache(lambda name: np.stack([one.column(name) for one in fits], axis=-1))
        weights, scored = np.full((count, len(members)), np.nan), scored_units(model)
        for position, fold in enumerate(folds):
            errors = np.empty((0, len(members)))
            if inner is not None and position not in reasons:
                elections, units = np.nonzero(inputs.visible(fold.hidden) & scored)
                cells, actual = (
                    (inner[position, elections], units),
                    self.panel.actual[elections, units],
                )
                errors = misses(column, cells, actual[:, None], model.by)
            weights[position] = model.weigh(errors[~np.isnan(errors).any(axis=1)])
        names = [f"weight/{name}" for name in members]
        shares, pool = (column("share")[:count] * weights[:, None]).sum(axis=2), []
        if any(one.own or one.pool for one in fits):
            shares = _weighted_mean(column("share"), weights)
            shares[list(reasons)] = np.nan
            pool = list(zip(members.values(), fits, weights.T, strict=True))
        trained = [one.trained_on[:count] for one in fits if one.trained_on is not None]
        return Fits(
            shares,
            reasons,
            lambda wanted: pd.DataFrame(weights[wanted], columns=names),
            pool=pool,
            trained_on=np.any(trained, axis=0) if trained else None,
            fitted=[member for one in fits for member in one.fitted],
        )


def _settings(value: Any) -> Any:
    """All that tells a model from another, down to the estimators inside it."""
    if isinstance(value, BaseEstimator):
        training = getattr(value, "train", None), getattr(value, "pretrained_through", None)
        return type(value), _settings(value.get_params(deep=False)), training
    if isinstance(value, dict | list | tuple):
        return type(value), *map(_settings, value.items() if isinstance(value, dict) else value)
    # A value that cannot be compared, such as an array, never matches.
    return (type(value), value) if isinstance(value, str | float | int | None) else object()


def _weighted_mean(values: Array, weights: Array) -> Array:
    """Of folds by units by members, over those that have a value."""
    values = values[: len(weights)]
    counted = weights[:, None] * ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values * counted, axis=2) / counted.sum(axis=2))


def features_of(model: Model, races: Races) -> tuple[list[str | Feature], list[str | Feature]]:
    """Those that it requires for these races, and those that are optional."""
    model = copy(model)
    model.races = races
    if isinstance(model.features, str):
        raise UserError(f"{type(model).__name__}.features is one string. Give a list of names.")
    if not isinstance(model, Combination):
        return list(model.features), list(model.optional)
    parts = [features_of(member, races) for member in model.members().values()]
    required, optional = (list(dict.fromkeys(f for p in parts for f in p[i])) for i in (0, 1))
    return required, optional


def all_features(model: Model, data: Dataset) -> list[Feature]:
    return [find_feature(name, data) for names in features_of(model, data.races) for name in names]


def parts_of(model: Model) -> list[Model]:
    """The model and all that it combines."""
    members = model.members().values() if isinstance(model, Combination) else ()
    return [model, *(part for member in members for part in parts_of(member))]


def runs_user_code(model: Model, data: Dataset) -> bool:
    return has_user_code([model, all_features(model, data)])
