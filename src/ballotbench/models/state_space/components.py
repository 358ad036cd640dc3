"""Covariances as a diagonal plus a few columns, so that 435 races cost little more than 50."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.forecasts.joint import similarity_of_places
from ballotbench.offices.races import Races


@dataclass(frozen=True)
class Covariance:
    """The matrix diag(d) + Z G Z', units x units. `array @ covariance` never forms it."""

    diagonal: Array
    """d: the variance that each unit has to itself."""
    loadings: Array
    """Z, units x places: 1 where a unit lies in a place, such as a district in its state."""
    core: Array
    """G, places x places."""

    __array_ufunc__ = None  # NumPy then leaves `array @ covariance` to `__rmatmul__`.

    def __rmatmul__(self, rows: Array) -> Array:
        through_places = rows @ self.loadings @ self.core @ self.loadings.T
        return np.asarray(rows * self.diagonal + through_places)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(np.diag(self.diagonal) + self.loadings @ self.core @ self.loadings.T)

    def plus(self, common: float, diagonal: Array) -> "Covariance":
        """Return this with a variance that all units have in `common`, and one for each alone."""
        return Covariance(self.diagonal + diagonal, self.loadings, self.core + common)

    def inverse(self) -> "Covariance":
        """Return the inverse by Woodbury's identity, which solves only places x places.

        With V = Z / d, it is diag(1 / d) - V (I + G Z'V)^-1 G V'.
        """
        scaled = self.loadings / self.diagonal[:, None]
        inner = np.eye(len(self.core)) + self.core @ (self.loadings.T @ scaled)
        return Covariance(1 / self.diagonal, scaled, -np.linalg.solve(inner, self.core))


def weighted_sum(weights: Array, components: Sequence[Covariance]) -> Covariance:
    """Return the sum of covariances that have the same loadings, each times its weight."""
    return Covariance(
        weights @ np.array([component.diagonal for component in components]),
        components[0].loadings,
        np.tensordot(weights, [component.core for component in components], axes=1),
    )


def error_components(
    races: Races, units: Array, traits: Array, own_scale: Array
) -> list[Covariance]:
    """Return the three patterns in which the errors of these units move together.

    The first moves all units alike, the second moves similar states together, and the third moves
    each race alone. Each has a variance of 1, but the last is then multiplied by `own_scale`
    squared. `traits` has a row for each unit.
    """
    _, place_of_race = races.places
    states = races.parent_position[units]
    # A place's first race may have no row here, so it takes the traits of one that has.
    traits_of_places = np.zeros((place_of_race.max() + 1, traits.shape[1]))
    traits_of_places[place_of_race[states]] = traits
    alike = similarity_of_places(races, traits_of_places)
    if races.office.has_districts:
        # The hundreds of districts are tied together only through their 50 states.
        loadings, shared = np.eye(len(alike))[place_of_race[states]], alike
        own = Covariance(own_scale**2, loadings, np.zeros_like(alike))
    else:
        loadings, shared = np.eye(len(units)), alike[np.ix_(states, states)]
        correlation = races.same_state[np.ix_(states, states)] + district_centring(races, units)
        matrix = own_scale[:, None] * correlation * own_scale
        own = Covariance(np.diag(matrix), loadings, matrix - np.diag(np.diag(matrix)))
    nothing = np.zeros(len(units))
    national = Covariance(nothing, loadings, np.ones_like(shared))
    return [national, Covariance(nothing, loadings, shared), own]


def district_centring(races: Races, units: Array) -> Array:
    """Units x units: the matrix that centres, within their state, districts that award electors.

    Applied to a value for each unit, it gives a district its value less the mean over all the
    districts of its state. It gives any other unit 0. It keeps the forecasts for districts, such
    as Maine's, consistent with the forecast for their state.
    """
    states = races.parent_position[units]
    districts = np.flatnonzero(states != units)
    are_siblings = states[districts, None] == states[districts]
    centring = np.zeros((len(units), len(units)))
    sibling_mean = are_siblings / are_siblings.sum(axis=1)
    centring[np.ix_(districts, districts)] = np.eye(len(districts)) - sibling_mean
    return centring
