"""Fit a model in each of many folds, and forecast each fold's election."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ballotbench.backtesting.folds import Fold, Inputs, training_weights, with_inner_folds
from ballotbench.backtesting.misses import misses
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.core.races import Races
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Feature
from ballotbench.features.panel import Block, Panel, find_feature
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Batch, BatchModel, Combination, Model, scored_units
from ballotbench.models.prediction import Given, given

_KEPT_BATCHES = 4


class NeedsNation(UserError):
    """A model of the national vote was given races that have none."""


@dataclass(frozen=True)
class Fits:
    """A model's forecasts by fold and unit, all missing in a fold that has a reason."""

    shares: Array
    reasons: dict[int, str]
    coefficients: Callable[[Sequence[int]], pd.DataFrame]
    own: Mapping[int, tuple[Array, Given]] = field(default_factory=dict)
    """By fold, the units' positions and the model's own uncertainty about them."""
    pool: Sequence[tuple[Model, "Fits", Array]] = ()
    """Each member with its weight by fold, if some have their own uncertainty."""
    trained_on: Array | None = None
    """By fold and election, whether it learnt from that election."""
    estimates: pd.DataFrame | None = None
    """Those of the last fold that trains on its own election, which knows the most."""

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


@dataclass(frozen=True)
class _Plan:
    """The distinct training sets of some folds: leaving out A then B is leaving out B then A."""

    weights: list[Array]
    set_of_fold: Array
    reasons: dict[int, str]
    trained_on: Array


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
        self._batches: dict[Hashable, tuple[_Plan, Batch]] = {}

    def inputs(self, model: Model) -> Inputs:
        required, optional = (
            [self.block(find_feature(name, self.panel.data)) for name in names]
            for names in features_of(model, self.panel.races)
        )
        return self._inputs(tuple(required), tuple(f for f in optional if f not in required))

    def _training(self, model: Model) -> Inputs:
        horizon = model.training_horizon
        return (self if horizon is None else self._at(horizon)).inputs(model)

    def fit(self, model: Model, folds: tuple[Fold, ...], joint: int = 0) -> Fits:
        """A model's own covariance or draws are kept for the first `joint` folds."""
        model = copy(model)
        model.races = self.panel.races
        if isinstance(model, Combination):
            return self._combine(model, folds, joint)
        if isinstance(model, BatchModel):
            return self._fit_together(model, folds)
        return self._fit_each(model, folds, joint)

    def _plan(self, model: Model, folds: Sequence[Fold]) -> _Plan:
        inputs, past = self.inputs(model), self._training(model)
        usable, races = np.reshape(model.training_rows(past.X), past.complete.shape), model.races
        if not races.national and usable.any() and not usable[:, races.local].any():
            raise NeedsNation(
                f"{type(model).__name__} learns from the national vote, and the races for "
                f"{races.office} add up to none. Use another model, such as fundamentals."
            )
        usable = usable & past.complete
        sets: dict[bytes, int] = {}
        plan = _Plan([], np.full(len(folds), -1), {}, np.zeros((len(folds), len(usable)), bool))
        for position, fold in enumerate(folds):
            weights: Array | str = np.zeros(0)
            if fold.target in inputs.lacks:
                weights = inputs.lacks[fold.target]
            elif model.trained:
                weights = training_weights(model, past, usable, fold)
            if isinstance(weights, str):
                plan.reasons[position] = weights
                continue
            if model.trained:
                plan.trained_on[position] = weights.reshape(usable.shape).any(axis=1)
            plan.set_of_fold[position] = sets.setdefault(weights.tobytes(), len(sets))
            if len(sets) > len(plan.weights):
                plan.weights.append(weights)
        return plan

    def _ordered(self, rows: Array, shuffle: bool) -> Array:
        return np.random.default_rng(self.seed).permutation(rows) if shuffle else rows

    def _fit_each(self, model: Model, folds: tuple[Fold, ...], joint: int) -> Fits:
        inputs, plan = self.inputs(model), self._plan(model, folds)
        shares = np.full((len(folds), len(self.panel.races.units)), np.nan)
        learnt, own, past = [], {}, self._training(model)
        # What a random model draws depends on the order of its training rows, so that is kept.
        seeds = {k: v for k, v in model.get_params().items() if k.endswith("random_state")}
        model = model.with_params({name: self.seed for name in seeds if seeds[name] is None})
        sets = zip(plan.set_of_fold.tolist(), folds, strict=True)
        whole = [n for n, fold in sets if n >= 0 and fold.target not in fold.hidden][-1:]
        estimates = None
        for number, weights in enumerate(plan.weights):
            fitted = clone(model)
            if model.trained:
                rows = self._ordered(np.flatnonzero(weights), self.shuffle and not seeds)
                X, y = past.X.take(rows), self.actual.ravel()[rows]
                weighted = {"sample_weight": weights[rows]} if model.train.decay else {}
                fitted.fit(X, pd.Series(y, X.index, name="share"), **weighted)
            learnt.append(dict(fitted.coefficients()))
            estimates = fitted.coefficient_table() if number in whole else estimates
            made: dict[bytes, Given] = {}
            for position in np.flatnonzero(plan.set_of_fold == number).tolist():
                rows = inputs.rows_to_forecast(folds[position], model.units)
                if not len(rows := self._ordered(rows, self.shuffle)):
                    continue
                if (key := rows.tobytes()) not in made:
                    X = inputs.X.take(rows)
                    made[key] = given(fitted.predict(X), X, type(model).__name__).take(
                        rows.argsort()
                    )
                one, units = made[key], np.sort(rows) % shares.shape[1]
                shares[position, units] = one.columns.get("share", np.nan)
                if one.columns.keys() != {"share"}:
                    own[position] = units, one if position < joint else Given(one.columns)
        return Fits(
            shares,
            plan.reasons,
            lambda wanted: pd.DataFrame([learnt[n] for n in plan.set_of_fold[wanted]], dtype=float),
            own,
            trained_on=plan.trained_on,
            estimates=estimates,
        )

    def _fit_together(self, model: BatchModel, folds: tuple[Fold, ...]) -> Fits:
        key: Any = (type(model), model.batch_key(), model.train, self.inputs(model), folds)
        if key not in self._batches:
            X, plan = self.inputs(model).X, self._plan(model, folds)
            weights = np.array(plan.weights).reshape(-1, len(X))
            rows = self._ordered(np.flatnonzero(weights.any(axis=0)), self.shuffle)
            batch = Batch(X.take(rows), self.actual.ravel()[rows], weights[:, rows], X)
            self._batches = dict(list(self._batches.items())[1 - _KEPT_BATCHES :])
            self._batches[key] = plan, batch
        plan, batch = self._batches[key]
        units = len(self.panel.races.units)
        if not plan.weights:
            return Fits(np.full((len(folds), units), np.nan), plan.reasons, pd.DataFrame)
        every_row, coefficients = model.predict_batch(batch)
        targets = [fold.target for fold in folds]
        shares = every_row.reshape(len(every_row), -1, units)[plan.set_of_fold, targets]
        shares[(plan.set_of_fold[:, None] < 0) | ~self.panel.voting[targets]] = np.nan
        return Fits(
            shares,
            plan.reasons,
            lambda wanted: coefficients.take(plan.set_of_fold[wanted]),
            trained_on=plan.trained_on,
        )

    def _combine(self, model: Combination, folds: tuple[Fold, ...], joint: int) -> Fits:
        members, inputs, count = model.members(), self.inputs(model), len(folds)
        every_fold, inner = self._nested(folds) if model.validates else (folds, None)
        fits = [self.fit(member, every_fold, joint) for member in members.values()]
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
        )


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
