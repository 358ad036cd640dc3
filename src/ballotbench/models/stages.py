"""The terms of the elastic net's stages, as margins, and their sufficient statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.data.units import STATES, state_of
from ballotbench.features.campaign import Array
from ballotbench.features.history import shrunk_elasticity
from ballotbench.models.linear import columns_of, least_squares


@dataclass(frozen=True)
class Moments:
    """What a penalised regression needs of its standardised terms. Leading axes are folds."""

    gram: Array
    moment: Array
    centre: Array
    scale: Array
    level: Array

    @classmethod
    def of(cls, design: Array, y: Array, weights: Array) -> Self:
        """A missing value counts as the mean of the others."""
        share = (weights / weights.sum(axis=-1, keepdims=True))[..., None, :]
        known = ~np.isnan(design)
        centre = share @ np.where(known, design, 0) / np.maximum(share @ known, 1e-300)
        centred = np.where(known, design - centre, 0)
        spread = np.sqrt(share @ np.square(centred))
        scale = np.where(spread > 1e-9, spread, np.inf)
        standard = centred / scale
        weighted = np.swapaxes(standard, -1, -2) * share
        level = (share @ y[..., None])[..., 0]
        moment = (weighted @ (y - level)[..., None])[..., 0]
        return cls(weighted @ standard, moment, centre[..., 0, :], scale[..., 0, :], level[..., 0])

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.array([getattr(part, f.name) for part in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class LeanTerms:
    """The second stage's terms. The last is elasticity, which the first stage forecasts."""

    names: list[str]
    known: Array
    past_elasticity: Array
    """A constant and the two lags: the first stage's terms."""

    def predict(self, coefs: Array, elasticity: Array) -> Array:
        """Each row's lean under each fold's coefficients of the two stages."""
        forecast = elasticity @ self.past_elasticity.T
        return np.asarray(coefs[:, :1] + coefs[:, 1:-1] @ self.known.T + coefs[:, -1:] * forecast)


def lean_terms(X: pd.DataFrame, fixed_effects: bool) -> LeanTerms:
    x = columns_of(X)
    terms = {name: 2 * x[name] for name in x if name.startswith(("lean_", "poll_lean"))}
    terms |= {name: x[name] for name in ("home", "residence")}
    if fixed_effects:
        states = np.array([state_of(unit) for unit in X.index.get_level_values("unit")])
        terms |= {f"state_{state}": states == state for state in STATES}
    lags = np.column_stack([np.ones(len(X)), x["elasticity_1"], x["elasticity_2"]])
    return LeanTerms([*terms, "elasticity"], np.array([*terms.values()]).T, lags)


@dataclass(frozen=True)
class LeanSummary:
    elasticity: Array
    moments: Moments


def summarise_lean(
    X: pd.DataFrame, y: Array, weights: Array, nation: Array, fixed_effects: bool
) -> LeanSummary:
    """Fit the first stage, which has no penalty, and prepare the second."""
    elections = X.index.codes[0]
    by_election = np.full(elections.max() + 1, np.nan)
    by_election[elections[nation]] = y[nation]
    states = ~nation & ~np.isnan(by_election[elections])
    national, share, weights = by_election[elections][states], y[states], weights[states]

    terms = lean_terms(X, fixed_effects)
    last_national, last_lean = (X[name].to_numpy()[states] for name in ("last_national", "lean_1"))
    elasticity = shrunk_elasticity(share - last_national - last_lean, national - last_national)
    lags = terms.past_elasticity[states]
    first = least_squares(lags[:, 1:], elasticity, weights)
    design = np.column_stack([terms.known[states], lags @ first])
    return LeanSummary(first, Moments.of(design, 2 * (share - national), weights))


@dataclass(frozen=True)
class NationalRows:
    """The third stage's terms, with polls as the incumbent party's margin."""

    names: list[str]
    terms: Array
    approval_weeks: Array
    incumbent: Array


def national_rows(X: pd.DataFrame) -> NationalRows:
    x = columns_of(X)
    incumbent = x["incumbent_party"]
    terms = {name: x[name] for name in (*ECONOMY_SERIES, "president_running", "first_term")}
    terms |= {name: incumbent * 2 * (x[name] - 50) for name in x if "national_poll" in name}
    approval = np.array([x[name] for name in x if name.startswith("approval_")]).T
    return NationalRows(list(terms), np.array([*terms.values()]).T, approval, incumbent)
