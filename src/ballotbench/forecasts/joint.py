"""Joint forecasts of one election: something to draw whole maps from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, starmap
from typing import Any, Protocol

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.offices.races import Races

CHUNK = 2_000
"""Draws made at a time: few enough to stay in the processor's cache."""
_KEPT = 100_000
_Noise = tuple[Array, Array | float, int]
"""Standard normals for half a chunk, what scales them to a Student-t, and the chunk's size."""


class Joint(Protocol):
    """Draws of every unit's Democratic two-party share."""

    @property
    def units(self) -> tuple[str, ...]: ...

    @property
    def winners_only(self) -> bool:
        """Whether a draw means only who wins each unit, and not by how much."""

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        """Arrays of draws by units."""


@dataclass(frozen=True, repr=False)
class Draws:
    """A forecaster's own simulations. All are used, however many are asked for."""

    units: tuple[str, ...]
    shares: Array
    winners_only: bool = False
    tied: bool = True
    """Whether a row is one whole map. If not, each unit was drawn by itself."""

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        for start in range(0, len(self.shares), CHUNK):
            yield self.shares[start : start + CHUNK]


@dataclass(frozen=True, repr=False)
class Distribution:
    """Shares with a national error, an error shared by similar states, and a unit's own.

    The three parts are variances. Together they follow a multivariate Student-t, so each
    unit's marginal has a closed form. A district's error is its state's plus a deviation,
    and a state's deviations sum to zero, so the districts always agree with their state.
    """

    races: Races
    centre: Array
    """Shares of the races' local units; missing for a unit that awards no seats."""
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
        return tuple(compress(self.races.units.tolist(), ~np.isnan(self.centre)))

    def loadings(self) -> Array:
        """The matrix L that turns independent errors of variance 1 into the units' errors.

        Among the states, L L' = national + shared x similarity + diag(own), but that two
        races in one state also share part of their own errors.
        """
        races = self.races
        main, districts = races.main, races.districts
        covariance = self.national + self.shared * similarity(races, self.traits)
        factor = np.zeros((len(self.centre),) * 2)
        own = np.sqrt(self.own[main, None] * self.own[main]) * races.same_state
        factor[main, main] = np.linalg.cholesky(covariance + own)
        factor[districts, main] = factor[races.head[districts], main]
        centring = np.eye(len(races.sibling_mean)) - races.sibling_mean
        spread = np.sqrt(self.own[districts] / np.maximum(np.diag(centring), 0.5))
        factor[districts, districts] = spread[:, None] * centring
        return factor[~np.isnan(self.centre)]

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        return _student_t(
            self.centre[~np.isnan(self.centre)], self.loadings(), self.df, draws, seed
        )


@dataclass(frozen=True, repr=False)
class Correlated:
    """A multivariate Student-t or normal whose covariance is `factor` times its transpose.

    With `knots`, each unit's draw is then mapped from them to its row of `quantiles`.
    """

    units: tuple[str, ...]
    centre: Array
    factor: Array
    df: float = np.inf
    winners_only: bool = False
    knots: Array | None = None
    quantiles: Array | None = None

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        for chunk in _student_t(self.centre, self.factor, self.df, draws, seed):
            if self.knots is not None and self.quantiles is not None:
                for unit, shares in enumerate(self.quantiles):
                    chunk[:, unit] = np.interp(chunk[:, unit], self.knots, shares)
            yield chunk


def _student_t(centre: Array, factor: Array, df: float, draws: int, seed: int) -> Iterator[Array]:
    centre, factor = centre.astype(np.float32), factor.T.astype(np.float32)

    def chunk(normal: Array, scale: Array | float, size: int) -> Array:
        errors = normal @ factor
        errors *= scale
        # Using each error with both signs halves the cost and cancels noise in the mean.
        shares = np.empty((2, *errors.shape), np.float32)
        np.add(centre, errors, out=shares[0])
        np.subtract(centre, errors, out=shares[1])
        return shares.reshape(-1, len(centre))[:size]

    return starmap(chunk, (_kept_noise if draws <= _KEPT else _noise)(len(factor), df, draws, seed))


def _noise(count: int, df: float, draws: int, seed: int) -> Iterator[_Noise]:
    random = np.random.default_rng(seed)

    def scale(half: int) -> Array:
        return np.sqrt((df - 2) / random.chisquare(df, (half, 1))).astype(np.float32)

    for start in range(0, draws, CHUNK):
        half = ((size := min(CHUNK, draws - start)) + 1) // 2
        yield (
            random.standard_normal((half, count), dtype=np.float32),
            scale(half) if np.isfinite(df) else 1.0,
            size,
        )


@lru_cache(8)
def _kept_noise(count: int, df: float, draws: int, seed: int) -> list[_Noise]:
    """Every election of every backtest asks for the same, and it is most of their cost."""
    return list(_noise(count, df, draws, seed))


def similarity(races: Races, traits: Array) -> Array:
    """How alike each pair of states is, from 0 to 1, in geography and in `traits`."""
    gaps = np.square(traits[:, None] - traits).sum(axis=-1)
    return np.asarray(np.exp(-(gaps + races.distance)))


def scale_of(sd: Array, df: Any) -> Array:
    """The scale of the Student-t that has this standard deviation."""
    return np.asarray(sd * np.sqrt(1 - 2 / df))


def summary_of(draws: Array) -> dict[str, Array]:
    """Each column's mean, intervals and win probability, in which exactly 50 is half a win."""
    ends = np.quantile(draws, [0.1, 0.9, 0.025, 0.975], axis=0)
    return {
        "share": draws.mean(axis=0),
        "win_prob": (np.sign(draws - 50).mean(axis=0) + 1) / 2,
        **dict(zip(("lo80", "hi80", "lo95", "hi95"), ends, strict=True)),
    }


def uncertain(chance: Any, least: float = 1e-12) -> Any:
    """A probability that has not been rounded to 0 or 1."""
    return np.clip(chance, least, 1 - least)


def marginals(share: Array, sd: Array, df: float) -> dict[str, Array]:
    """The intervals and the win probability of a Student-t or normal forecast."""
    from scipy.special import stdtr, stdtrit

    scale = scale_of(sd, df)
    columns = {}
    for level in (80, 95):
        reach = stdtrit(df, 0.5 + level / 200) * scale
        columns[f"lo{level}"] = np.maximum(share - reach, 0)
        columns[f"hi{level}"] = np.minimum(share + reach, 100)
    return columns | {"win_prob": uncertain(stdtr(df, (share - 50) / scale))}
