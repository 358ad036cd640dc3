"""Joint forecasts of one election: something to draw whole maps from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ballotbench.arrays import Array
from ballotbench.data.units import DISTRICTS, DIVISION, STATES, state_of

CHUNK = 2_000
"""Draws made at a time: few enough to stay in the processor's cache."""

PLACES = (*STATES, *DISTRICTS)
PARENT = np.array([STATES.index(state_of(unit)) for unit in DISTRICTS])
"""Each district's state, as a position in `STATES`."""
_SIBLINGS = (PARENT[:, None] == PARENT).astype(float)
SIBLING_MEAN = _SIBLINGS / _SIBLINGS.sum(axis=1)
"""Multiply districts' figures by this for the mean over their state's districts."""

_REGION = np.array([DIVISION[state][0] for state in STATES])
_DIVISION = np.array([str(DIVISION[state]) for state in STATES])
_GEOGRAPHY = 0.5 * (_REGION[:, None] != _REGION) + 0.5 * (_DIVISION[:, None] != _DIVISION)


class Joint(Protocol):
    """Draws of every unit's Democratic two-party share."""

    @property
    def units(self) -> tuple[str, ...]: ...

    @property
    def winners_only(self) -> bool:
        """Whether a draw means only who wins each unit, and not by how much."""

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        """Arrays of draws by units."""


@dataclass(frozen=True)
class Draws:
    """A forecaster's own simulations. All are used, however many are asked for."""

    units: tuple[str, ...]
    shares: Array
    winners_only: bool = False

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        for start in range(0, len(self.shares), CHUNK):
            yield self.shares[start : start + CHUNK]


@dataclass(frozen=True)
class Distribution:
    """Shares with a national error, an error shared by similar states, and a unit's own.

    The three parts are variances. Together they follow a multivariate Student-t, so each
    unit's marginal has a closed form. A district's error is its state's plus a deviation,
    and a state's deviations sum to zero, so the districts always agree with their state.
    """

    centre: Array
    """Shares in the order of `PLACES`; missing for a unit that awards no electors."""
    national: float
    shared: float
    own: Array
    traits: Array
    """What `similarity` compares the states on."""
    df: float
    """Degrees of freedom; infinite for a normal."""
    winners_only: bool = False

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(np.array(PLACES)[~np.isnan(self.centre)].tolist())

    def loadings(self) -> Array:
        """The matrix that turns independent errors of variance 1 into the units' errors."""
        count = len(STATES)
        covariance = self.national + self.shared * similarity(self.traits)
        factor = np.zeros((len(PLACES), len(PLACES)))
        factor[:count, :count] = np.linalg.cholesky(covariance + np.diag(self.own[:count]))
        factor[count:, :count] = factor[PARENT, :count]
        centring = np.eye(len(DISTRICTS)) - SIBLING_MEAN
        spread = np.sqrt(self.own[count:] / np.diag(centring))
        factor[count:, count:] = spread[:, None] * centring
        return factor[~np.isnan(self.centre)]

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        random = np.random.default_rng(seed)
        factor = self.loadings().T.astype(np.float32)
        centre = self.centre[~np.isnan(self.centre)].astype(np.float32)
        for start in range(0, draws, CHUNK):
            size = min(CHUNK, draws - start)
            half = (size + 1) // 2
            errors = random.standard_normal((half, len(factor)), dtype=np.float32) @ factor
            if np.isfinite(self.df):
                stretch = np.sqrt((self.df - 2) / random.chisquare(self.df, (half, 1)))
                errors *= stretch.astype(np.float32)
            # Using each error with both signs halves the cost and cancels noise in the mean.
            yield centre + np.concatenate([errors, -errors])[:size]


def similarity(traits: Array) -> Array:
    """How alike each pair of states is, from 0 to 1, in geography and in `traits`."""
    gaps = np.square(traits[:, None] - traits).sum(axis=-1)
    alike: Array = np.exp(-(gaps + _GEOGRAPHY))
    return alike


def scale_of(sd: Array, df: Any) -> Array:
    """The scale of the Student-t that has this standard deviation."""
    scale: Array = sd * np.sqrt(1 - 2 / df)
    return scale


def standard_cdf(value: Array, df: Any) -> Array:
    from scipy.special import stdtr

    probability: Array = stdtr(df, value)
    return probability


def marginals(share: Array, sd: Array, df: float) -> dict[str, Array]:
    """The intervals and the win probability of a Student-t or normal forecast."""
    from scipy.special import stdtrit

    scale = scale_of(sd, df)
    columns = {}
    for level in (80, 95):
        reach = stdtrit(df, 0.5 + level / 200) * scale
        columns[f"lo{level}"] = np.maximum(share - reach, 0)
        columns[f"hi{level}"] = np.minimum(share + reach, 100)
    return columns | {"win_prob": standard_cdf((share - 50) / scale, df)}
