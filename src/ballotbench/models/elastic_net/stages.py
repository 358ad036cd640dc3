"""The terms of the elastic net's stages, as margins, and their sufficient statistics.

Each stage fits the error of a starting figure, so that a penalty draws the forecast towards
that figure. A rival figure enters as its gap from the start: its coefficient is the weight
that it takes over.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.core.states import NATION
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.history import shrunk_elasticity
from ballotbench.features.national import decayed_approval
from ballotbench.models.batch import Batch
from ballotbench.models.linear import columns_of
from ballotbench.offices.races import Races

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Moments:
    """What a penalised regression needs of its scaled terms, for each fold."""

    gram: Array
    moment: Array
    scale: Array

    @classmethod
    def of(cls, products: Array, centre: Array | float = 0) -> Self:
        """From the mean products of the terms and, last, the target. A term of zeros drops out.

        `centre` is what was taken off the terms, which tells how much of them is rounding.
        """
        squares = np.diagonal(products, axis1=1, axis2=2)[:, :-1]
        scale = np.sqrt(np.where(squares > _ROUNDING * (1 + np.square(centre)), squares, np.inf))
        gram = products[:, :-1, :-1] / (scale[:, :, None] * scale[:, None])
        return cls(gram, products[:, :-1, -1] / scale, scale)


class LeanTerms:
    """The second stage's terms. The last is elasticity, which the first stage forecasts."""

    def __init__(self, X: pd.DataFrame, races: Races, fixed_effects: bool) -> None:
        x = columns_of(X)
        if "poll" in x:
            nation, unpolled = x["national_poll"], 1 - x["polled"]
            self.start = 2 * (x["poll"] - nation)
            rivals = {name: x[name] for name in x if name == "lean" or "poll_lean" in name}
        else:
            nation, unpolled = np.full(len(X), 50.0), np.ones(len(X))
            self.start = 2 * x["lean"]
            rivals = {"reversion": np.zeros(len(X))}
        terms = {name: 2 * lean - self.start for name, lean in rivals.items()}
        # A state's own polls already show its trend, and how it takes the nation's swing.
        terms["trend"] = unpolled * 2 * (x["lean_1"] - x["lean_2"])
        terms |= {name: x[name] for name in ("home", "residence")}
        if fixed_effects:
            states = races.states[races.positions(X.index.get_level_values("unit"))]
            terms |= {f"state_{state}": states == state for state in races.states[races.main]}
        self.names, self.known = [*terms, "elasticity"], np.array([*terms.values()]).T
        self.lags = np.column_stack([np.ones(len(X)), x["elasticity_1"], x["elasticity_2"]])
        self.swings = self.lags * (unpolled * 2 * (nation - x["last_national"]))[:, None]
        self._rivals = len(rivals)

    def predict(self, coefs: Array, excess: Array) -> Array:
        """Each row's lean under each fold's coefficients. `excess` is that of `lean_moments`."""
        slopes = np.hstack([coefs[:, :-1], coefs[:, -1:] * excess])
        return np.asarray(self.start + slopes @ np.hstack([self.known, self.swings]).T)

    def learnt(self, coefs: Array) -> dict[str, Array]:
        """The coefficients, with the weight that the start keeps, and lean's split by lag."""
        named = dict(zip(self.names, coefs.T, strict=True))
        kept = 1 - coefs[:, : self._rivals].sum(axis=1)
        polls, lean = ({"poll": kept}, named.pop("lean")) if "lean" in named else ({}, kept)
        return polls | {"lean_1": 0.75 * lean, "lean_2": 0.25 * lean} | named


def national_shares(batch: Batch, races: Races) -> tuple[Array, Array]:
    """A row for each election, and the nation's share in it.

    Where the races add up to no national vote, it is what they imply beyond their starting leans.
    """
    if races.national:
        rows = np.flatnonzero(batch.rows.X.index.isin([NATION], level="unit"))
        return rows, batch.rows.y[rows]
    years, implied = (
        batch.rows.X.index.codes[0],
        batch.rows.y - LeanTerms(batch.rows.X, races, False).start / 2,
    )
    return np.unique(years, return_index=True)[1], group_means(implied, years)[1]


def lean_moments(batch: Batch, races: Races, fixed_effects: bool) -> tuple[Array, Array, Moments]:
    """Each fold's first stage, the same less its mean forecast, and the moments of its second.

    A fold is a weighted sum of elections, since an election's states all read the same lags.
    """
    x, terms = columns_of(batch.rows.X), LeanTerms(batch.rows.X, races, fixed_effects)
    years, nation = batch.rows.X.index.codes[0], batch.rows.X.index.isin([NATION], level="unit")
    rows, levels = national_shares(batch, races)
    national = pd.Series(levels, years[rows]).reindex(years).to_numpy()
    swing = batch.rows.y - x["last_national"] - x["lean_1"]
    elasticity = shrunk_elasticity(swing, national - x["last_national"])
    miss = 2 * (batch.rows.y - national) - terms.start

    used = ~nation & ~np.isnan(national)
    elections = [np.flatnonzero(used & (years == year)) for year in np.unique(years[used])]
    weights = batch.weights[:, [states[0] for states in elections]]
    weights = weights / (weights @ [len(states) for states in elections])[:, None]

    def products(*columns: Array) -> Array:
        rows = np.column_stack(columns)
        return np.tensordot(weights, [rows[states].T @ rows[states] for states in elections], 1)

    sums = products(terms.lags, elasticity)
    mean = sums[:, 0, 1:]
    covariance = sums[:, 1:, 1:] - mean[:, :, None] * mean[:, None]
    steady = covariance[:, :2, :2] + _ROUNDING * np.eye(2)
    slopes = np.linalg.solve(steady, covariance[:, :2, 2:])[..., 0]
    excess = np.column_stack([-(slopes * mean[:, :2]).sum(axis=1), slopes])
    first = np.column_stack([mean[:, 2] + excess[:, 0], slopes])

    # Each fold's first stage makes its own elasticity term from the three columns of swings.
    sums = products(terms.known, terms.swings, miss)
    sums[:, -4] = (excess[:, None] @ sums[:, -4:-1])[:, 0]
    sums[:, :, -4] = (sums[:, :, -4:-1] @ excess[..., None])[..., 0]
    kept = [*range(len(terms.names)), -1]
    return first, excess, Moments.of(sums[:, kept][:, :, kept])


class NationalTerms:
    """The third stage's terms by election, with polls as the incumbent party's margin."""

    def __init__(self, X: pd.DataFrame) -> None:
        x = columns_of(X)
        self.party, self.polls = x["incumbent_party"], "national_poll" in x
        rivals = {name: self.party * 2 * (x[name] - 50) for name in x if "national_poll" in name}
        self.start = rivals.pop("national_poll", np.zeros(len(X)))
        if self.polls:
            rivals["tightening"] = np.zeros(len(X))
        terms = {name: x[name] for name in (*ECONOMY_SERIES, "president_running", "first_term")}
        terms |= {name: margin - self.start for name, margin in rivals.items()}
        self.names, self._fixed = [*terms, "approval"], np.array([*terms.values()]).T
        self._approval = np.array([x[name] for name in x if name.startswith("approval_")]).T
        self._rivals = np.array([name in rivals for name in self.names])

    def design(self, decay: float) -> Array:
        return np.column_stack([self._fixed, decayed_approval(self._approval, decay)])

    def moments(self, design: Array, margin: Array, weights: Array) -> tuple[Array, Array, Moments]:
        """Each fold's centre for each term, its forecast's miss at those centres, and its moments.

        The fundamentals are centred, so that an average year, or a missing value, moves nothing.
        Only with no poll to start from is the incumbent party's mean margin learnt.
        """
        rows = np.column_stack([design, margin - self.start])
        known, share = ~np.isnan(rows), weights / weights.sum(axis=1, keepdims=True)
        mean = share @ np.where(known, rows, 0) / np.maximum(share @ known, np.finfo(float).tiny)
        mean *= ~np.append(self._rivals, self.polls)
        centred = (np.where(known, rows, 0) - mean[:, None]) * known
        products = centred.swapaxes(1, 2) * share[:, None] @ centred
        return mean[:, :-1], mean[:, -1], Moments.of(products, mean[:, :-1])

    def learnt(self, coefs: Array) -> dict[str, Array]:
        """The coefficients, with the weight that the latest poll keeps."""
        kept = {"national_poll": 1 - coefs[:, self._rivals].sum(axis=1)} if self.polls else {}
        return kept | dict(zip(self.names, coefs.T, strict=True))
