"""Joint forecasts of one election: something to draw whole maps from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.forecasts.bounds import kept_inside
from ballotbench.offices.races import Races

CHUNK = 2_000
"""Draws made at a time: few enough to stay in the processor's cache."""
_MOST_DRAWS_CACHED = 100_000


class _Noise(NamedTuple):
    """The random numbers of one chunk. There are half as many as draws, as each is used twice."""

    normals: Array
    to_student_t: Array | float
    """For each draw, the factor that turns standard normals into a Student-t of variance 1."""
    size: int


class Joint(Protocol):
    """Draws of every unit's Democratic two-party share."""

    @property
    def units(self) -> tuple[str, ...]: ...

    @property
    def winners_only(self) -> bool:
        """Whether a draw means only who wins each unit, and not by how much."""

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        """Yield the draws a few thousand at a time, as arrays of draws by units."""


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
    bounded: bool = False
    """Whether the draws are kept inside 0-100. Those of older stored runs were not."""
    regional: Array | None = None
    """By local unit, how much of `own` an unpolled state shares with similar unpolled ones."""

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(compress(self.races.units.tolist(), ~np.isnan(self.centre)))

    def loadings(self) -> Array:
        """The matrix L that turns independent errors of variance 1 into the units' errors.

        Simulations use it to draw correlated errors. Among the states, the covariance L L' is
        national + shared x similarity + diag(own): an error that hits all states, one that hits
        similar states, and each state's own. Two races in one state also share part of the last.
        """
        races = self.races
        main, districts = races.whole_states, races.districts
        alike = similarity(races, self.traits)
        covariance = self.national + self.shared * alike
        if self.regional is not None:
            covariance += regional_covariance(races, self.regional, alike)
        factor = np.zeros((len(self.centre),) * 2)
        own = np.sqrt(self.own[main, None] * self.own[main]) * races.same_state
        factor[main, main] = np.linalg.cholesky(covariance + own)
        # A district has its state's error, plus a deviation less the mean of its siblings'.
        factor[districts, main] = factor[races.parent_position[districts], main]
        centring = np.eye(len(races.sibling_mean)) - races.sibling_mean
        # Centring shrinks a deviation's variance by its diagonal, which this makes up for.
        spread = np.sqrt(self.own[districts] / np.maximum(np.diag(centring), 0.5))
        factor[districts, districts] = spread[:, None] * centring
        return factor[~np.isnan(self.centre)]

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        centre = self.centre[~np.isnan(self.centre)]
        for chunk in _student_t(centre, self.loadings(), self.df, draws, seed):
            yield kept_inside(chunk, centre) if self.bounded else chunk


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
    bounded: bool = False
    """Whether the draws are kept inside 0-100. Those of older stored runs were not."""

    def chunks(self, draws: int, seed: int) -> Iterator[Array]:
        for chunk in _student_t(self.centre, self.factor, self.df, draws, seed):
            if self.knots is not None and self.quantiles is not None:
                for unit, shares in enumerate(self.quantiles):
                    chunk[:, unit] = np.interp(chunk[:, unit], self.knots, shares)
            yield kept_inside(chunk, *self._stated_range) if self.bounded else chunk

    @property
    def _stated_range(self) -> tuple[Array, Array]:
        """Each unit's lowest and highest stated share: its outer quantiles, or its centre."""
        if self.quantiles is None:
            return self.centre, self.centre
        # The first and last columns only carry the tails on.
        return self.quantiles[:, 1], self.quantiles[:, -2]


def _student_t(centre: Array, factor: Array, df: float, draws: int, seed: int) -> Iterator[Array]:
    """Yield chunks of draws by units, of mean `centre` and covariance factor x factor'."""
    centre, loadings = centre.astype(np.float32), factor.T.astype(np.float32)
    make_noise = _cached_noise if draws <= _MOST_DRAWS_CACHED else _noise
    for noise in make_noise(len(loadings), df, draws, seed):
        errors = noise.normals @ loadings
        errors *= noise.to_student_t
        # Using each error with both signs halves the cost and cancels noise in the mean.
        yield np.concatenate([centre + errors, centre - errors])[: noise.size]


def _noise(width: int, df: float, draws: int, seed: int) -> Iterator[_Noise]:
    """Yield the random numbers for simulating elections, in chunks that keep memory small.

    A draw has `width` independent normals, and one factor that gives them a Student-t's heavy
    tails. Only half of the draws are made, since each is then used with both signs.
    """
    random = np.random.default_rng(seed)
    for start in range(0, draws, CHUNK):
        size = min(CHUNK, draws - start)
        half = (size + 1) // 2
        normals = random.standard_normal((half, width), dtype=np.float32)
        to_student_t: Array | float = 1.0
        if np.isfinite(df):
            to_student_t = np.sqrt((df - 2) / random.chisquare(df, (half, 1))).astype(np.float32)
        yield _Noise(normals, to_student_t, size)


@lru_cache(8)
def _cached_noise(width: int, df: float, draws: int, seed: int) -> list[_Noise]:
    """Keep the random numbers: every election asks for the same, and they are most of its cost."""
    return list(_noise(width, df, draws, seed))


def similarity(races: Races, traits: Array) -> Array:
    """Return how alike each pair of states is, from 0 to 1, as states by states.

    It is exp(-(squared distance between their `traits` + their geographic distance)).
    """
    first_races, place_of_race = races.places
    alike = similarity_of_places(races, traits[first_races])
    return np.asarray(alike[place_of_race][:, place_of_race])


def similarity_of_places(races: Races, traits: Array) -> Array:
    """Return the same among `races.places`, which may be fewer. `traits` has a row for each."""
    first_races, _ = races.places
    distance = races.distance[np.ix_(first_races, first_races)]
    squared_distance = np.square(traits[:, None] - traits).sum(axis=-1)
    return np.asarray(np.exp(-(squared_distance + distance)))


def regional_covariance(races: Races, regional: Array, alike: Array) -> Array:
    """Return the covariances that arise if part of each state's own error is regional.

    With `regional` variances r by local unit, they are sqrt(r r') x how `alike` the states are. The
    diagonal is 0, since r is part of a variance that is counted already. Both arguments may have
    folds on a first axis.
    """
    sd = np.sqrt(regional[..., races.whole_states])
    return np.asarray(sd[..., :, None] * sd[..., None, :] * (alike - races.same_state))


def scale_of(sd: Array, df: Any) -> Array:
    """Return the scale parameter of the Student-t that has this standard deviation."""
    return np.asarray(sd * np.sqrt(1 - 2 / df))


def summary_of(draws: Array) -> dict[str, Array]:
    """Return each unit's mean share, win probability and intervals, from draws by units.

    A draw of exactly 50 counts as half a win.
    """
    ends = np.quantile(draws, [0.1, 0.9, 0.025, 0.975], axis=0)
    return {
        "share": draws.mean(axis=0),
        "win_prob": (np.sign(draws - 50).mean(axis=0) + 1) / 2,
        **dict(zip(("lo80", "hi80", "lo95", "hi95"), ends, strict=True)),
    }


def uncertain(chance: Any, least: float = 1e-12) -> Any:
    """Return the probability held at least this far from 0 and from 1."""
    return np.clip(chance, least, 1 - least)


def marginals(share: Array, sd: Array, df: float, *, bounded: bool = True) -> dict[str, Array]:
    """Return the intervals and the win probability of a Student-t, or of a normal if df is inf.

    The intervals are kept inside 0-100 as the draws are. Without `bounded`, they are cut off at
    the edges, as those of older stored runs were.
    """
    from scipy.special import stdtr, stdtrit

    scale = scale_of(sd, df)
    columns = {}
    for level in (80, 95):
        half_width = stdtrit(df, 0.5 + level / 200) * scale
        low, high = share - half_width, share + half_width
        if bounded:
            # A share at the very edge still lies within its own interval.
            low = np.minimum(kept_inside(low, share), share)
            high = np.maximum(kept_inside(high, share), share)
        columns[f"lo{level}"] = np.maximum(low, 0)
        columns[f"hi{level}"] = np.minimum(high, 100)
    return columns | {"win_prob": uncertain(stdtr(df, (share - 50) / scale))}
