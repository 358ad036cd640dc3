"""The terms of the elastic net's stages, as margins, and their sufficient statistics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.races import Races
from ballotbench.core.states import NATION
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.history import shrunk_elasticity
from ballotbench.features.national import decayed_approval
from ballotbench.models.base import Batch
from ballotbench.models.linear import columns_of

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Moments:
    """What a penalised regression needs of its standardised terms, for each fold."""

    gram: Array
    moment: Array
    centre: Array
    scale: Array
    level: Array

    @classmethod
    def of(cls, mean: Array, covariance: Array) -> Self:
        """From the moments of the terms and, last, the target. A constant term drops out."""
        variance = np.diagonal(covariance, axis1=1, axis2=2)[:, :-1]
        varies = variance > _ROUNDING * (1 + np.square(mean[:, :-1]))
        scale = np.sqrt(np.where(varies, variance, np.inf))
        gram = covariance[:, :-1, :-1] / (scale[:, :, None] * scale[:, None])
        return cls(gram, covariance[:, :-1, -1] / scale, mean[:, :-1], scale, mean[:, -1])


class LeanTerms:
    """The second stage's terms. The last is elasticity, which the first stage forecasts."""

    def __init__(self, X: pd.DataFrame, races: Races, fixed_effects: bool) -> None:
        x = columns_of(X)
        terms = {name: 2 * x[name] for name in x if name.startswith(("lean_", "poll_lean"))}
        terms |= {name: x[name] for name in ("home", "residence")}
        if fixed_effects:
            states = races.states[races.positions(X.index.get_level_values("unit"))]
            terms |= {f"state_{state}": states == state for state in races.states[races.main]}
        self.names, self.known = [*terms, "elasticity"], np.array([*terms.values()]).T
        self.lags = np.column_stack([np.ones(len(X)), x["elasticity_1"], x["elasticity_2"]])

    def predict(self, coefs: Array, elasticity: Array) -> Array:
        """Each row's lean under each fold's coefficients of the two stages."""
        forecast = elasticity @ self.lags.T
        return np.asarray(coefs[:, :1] + coefs[:, 1:-1] @ self.known.T + coefs[:, -1:] * forecast)


def lean_moments(batch: Batch, races: Races, fixed_effects: bool) -> tuple[Array, Moments]:
    """Each fold's first stage, which has no penalty, and the moments of its second.

    A fold is a weighted sum of elections, since an election's states all read the same lags.
    """
    x, terms = columns_of(batch.X), LeanTerms(batch.X, races, fixed_effects)
    years, nation = batch.X.index.codes[0], batch.X.index.isin([NATION], level="unit")
    national = pd.Series(batch.y[nation], years[nation]).reindex(years).to_numpy()
    swing = batch.y - x["last_national"] - x["lean_1"]
    elasticity = shrunk_elasticity(swing, national - x["last_national"])
    rows = np.column_stack([terms.lags, elasticity, terms.known, 2 * (batch.y - national)])

    used = ~nation & ~np.isnan(national)
    elections = [np.flatnonzero(used & (years == year)) for year in np.unique(years[used])]
    weights = batch.weights[:, [states[0] for states in elections]]
    sums = np.tensordot(weights, [rows[states].T @ rows[states] for states in elections], 1)
    sums /= sums[:, :1, :1]
    mean = sums[:, 0, 1:]
    covariance = sums[:, 1:, 1:] - mean[:, :, None] * mean[:, None]

    # The columns are now the two lags, elasticity, the known terms, and lean.
    steady = covariance[:, :2, :2] + _ROUNDING * np.eye(2)
    slopes = np.linalg.solve(steady, covariance[:, :2, 2:3])[..., 0]
    first = np.column_stack([mean[:, 2] - (slopes * mean[:, :2]).sum(axis=1), slopes])
    covariance[:, 2] = (slopes[:, None] @ covariance[:, :2])[:, 0]
    covariance[:, :, 2] = (covariance[:, :, :2] @ slopes[..., None])[..., 0]
    order = [*range(3, mean.shape[1] - 1), 2, -1]
    return first, Moments.of(mean[:, order], covariance[:, order][:, :, order])


class NationalTerms:
    """The third stage's terms by election, with polls as the incumbent party's margin."""

    def __init__(self, X: pd.DataFrame) -> None:
        x = columns_of(X)
        self.party = x["incumbent_party"]
        terms = {name: x[name] for name in (*ECONOMY_SERIES, "president_running", "first_term")}
        terms |= {name: self.party * 2 * (x[name] - 50) for name in x if "national_poll" in name}
        self.names, self._fixed = [*terms, "approval"], np.array([*terms.values()]).T
        self._approval = np.array([x[name] for name in x if name.startswith("approval_")]).T

    def design(self, decay: float) -> Array:
        return np.column_stack([self._fixed, decayed_approval(self._approval, decay)])


def national_moments(design: Array, margin: Array, weights: Array) -> Moments:
    """A missing value counts as the mean of the fold's other elections."""
    rows, share = np.column_stack([design, margin]), weights / weights.sum(axis=1, keepdims=True)
    known = ~np.isnan(rows)
    mean = share @ np.where(known, rows, 0) / np.maximum(share @ known, np.finfo(float).tiny)
    centred = (np.where(known, rows, 0) - mean[:, None]) * known
    return Moments.of(mean, centred.swapaxes(1, 2) * share[:, None] @ centred)
