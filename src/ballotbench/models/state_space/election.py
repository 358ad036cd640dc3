"""One election as the state-space model sees it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.features.readings import AGES
from ballotbench.forecasts.joint import similarity
from ballotbench.models.state_space.gaussian import Evidence, Moments, filter_polls
from ballotbench.models.state_space.stated import Stated, stated_for
from ballotbench.offices.races import Races

_CAMPAIGN_DAYS = 252
"""A day before these counts twice in the drift, since the nominees too are then unknown."""
_USUAL_GROWTH = 2.5
_FADING_DAYS = 500
_LOPSIDED = 15
_GENERIC_SD = 2.0
"""How far the races' polls lie, on average, from what the generic ballot makes of them."""


@dataclass(frozen=True, eq=False)
class Polls:
    """A past campaign's polls as of one day, and what is needed to learn from their miss."""

    evidence: Evidence
    stated: Array
    """The stated variances of the miss."""
    moments: Moments
    tilt: Array
    """What they would miss by if they understated each lean by all of it."""


@dataclass(frozen=True, eq=False)
class Election:
    """One election's rows of `X`, and what follows from them whatever is fitted."""

    races: Races
    units: Array
    x: Mapping[str, Array]

    @property
    def stated(self) -> Stated:
        return stated_for(self.races)

    @cached_property
    def weights(self) -> Array:
        if not self.races.national:
            return np.full(len(self.units), 1 / len(self.units))
        return np.asarray(self.x["voter_weight"] / self.x["voter_weight"].sum())

    @cached_property
    def centring(self) -> Array:
        """Takes from each district the mean of its state's districts, and leaves states at 0."""
        heads = self.races.head[self.units]
        district = heads != self.units
        siblings = (heads[:, None] == heads) & district & district[:, None]
        return np.asarray(np.diag(district) - siblings / np.maximum(siblings.sum(axis=1), 1))

    @cached_property
    def parts(self) -> Array:
        """The covariance of each of `PARTS` at size 1. A state's districts add up to it."""
        races, heads = self.races, self.races.head[self.units]
        traits = np.zeros((len(races.units), len(names := [n for n in self.x if "trait_" in n])))
        traits[self.units] = np.transpose([self.x[name] for name in names])
        alike = similarity(races, traits[races.main])[np.ix_(heads, heads)]
        own = races.same_state[np.ix_(heads, heads)] + self.centring
        return np.array([np.ones_like(alike), alike, own])

    @cached_property
    def miss_parts(self) -> Array:
        """The `parts` of the polls' miss. For a seat, its own part grows with the lead."""
        if self.races.national:
            return self.parts
        precision, weighted = self._readings[:, :, :-1].sum(axis=1)
        firmness = self.stated.prior_sd[-1] ** -2
        lead = (weighted + firmness * self._stated_leads) / (precision + firmness)
        size = np.sqrt(0.5 + np.square(lead / _LOPSIDED))
        return np.array([*self.parts[:2], size[:, None] * self.parts[2] * size])

    def covariance(self, variances: Array) -> Array:
        return np.tensordot(variances, self.parts, 1)

    @cached_property
    def _terms(self) -> Array:
        x = self.x
        own = {"last": x["lean_1"], "trend": x["lean_1"] - x["lean_2"], "home": x["home_change"]}
        named = {"rating": np.zeros(len(self.units)), **x, **own}
        return filled(np.column_stack([named[name] for name in self.stated.lean]), 0)

    @property
    def _stated_leads(self) -> Array:
        return np.asarray(self._terms @ [start for start, _ in self.stated.lean.values()])

    @cached_property
    def lean_terms(self) -> Array:
        terms = self._terms
        head = pd.Index(self.units).get_indexer(self.races.head[self.units])
        return np.asarray(terms[head] + self.centring @ terms - self.weights @ terms)

    @cached_property
    def fundamentals(self) -> tuple[Array, Array]:
        """For the Democrats, each about 1 in a usual year; and how much of each is known.

        An early figure says less of what it will be on election day, so it is drawn towards 0.
        """
        x = {name: values[0] for name, values in self.x.items()}
        figures = {
            "approval": (x["approval"] / 20, x["approval_age"]),
            "growth": (np.clip(x["gdp"] / _USUAL_GROWTH - 1, -2, 2), x["gdp_age"]),
            "first_term": (x["first_term"], 0),
            "midterm": (x["midterm"], 0),
        }
        terms, ages = np.transpose([figures[name] for name in self.stated.fundamentals])
        terms, known = x["incumbent_party"] * terms, np.exp(-ages / _FADING_DAYS)
        return np.nan_to_num(terms * known), known * ~np.isnan(terms)

    @cached_property
    def offset(self) -> float:
        """The weighted units less the nation: by turnout, or by which seats are up."""
        if not self.races.national:
            return float(self.weights @ self._stated_leads)
        return float(self.weights @ self.x["lean_1"])

    @cached_property
    def _readings(self) -> Array:
        """Precisions and weighted leads, by age, for the units and then the nation."""
        names = [f"reading_{kind}_{age}" for kind in ("precision", "lead") for age in AGES]
        columns = [np.append(self.x[name], self.x[f"national_{name}"][0]) for name in names]
        readings = np.nan_to_num(columns).reshape(2, len(AGES), -1)
        if not self.races.national:
            # Many generic polls share their gap from the races, so their average is one reading.
            readings[..., -1], generic = 0, self.x["generic_ballot"][0] - 50
            if not np.isnan(generic):
                age = np.abs(AGES - self.x["generic_age"][0]).argmin()
                readings[:, age, -1] = np.array([1, generic]) / _GENERIC_SD**2
        readings[1, :, -1] += readings[0, :, -1] * self.offset
        return np.asarray(readings)

    def evidence(self, drift: Array, days: int = 0) -> Evidence:
        """Where the polls stand so many `days` before the election, by those taken until then."""
        precision, weighted = self._readings[:, days <= AGES]
        reads = np.vstack([np.eye(len(self.units)), self.weights])
        ages = (AGES + np.maximum(AGES - _CAMPAIGN_DAYS, 0))[days <= AGES] - days
        return filter_polls(reads, precision, weighted, ages, self.covariance(drift))

    @cached_property
    def prior_moments(self) -> Moments:
        return Moments.of(self.stated.prior_sd[:, None, None] ** 2 * self.parts, 0)

    @cached_property
    def final_polls(self) -> Polls:
        return self._polls(0)

    @cached_property
    def early_polls(self) -> Polls:
        return self._polls(self.stated.early)

    def _polls(self, days: int) -> Polls:
        drift = self.stated.drift_sd**2
        evidence, stated = self.evidence(drift, days), self.stated.bias_sd**2 + days * drift
        design = evidence.design
        moments = Moments.of(design @ (stated[:, None, None] * self.miss_parts) @ design.T, 1)
        return Polls(evidence, stated, moments, -design @ self.lean_terms[:, 0])


def elections_in(X: pd.DataFrame, races: Races) -> list[tuple[Election, Array]]:
    """Each election, with the positions in `X` of its units."""
    units = races.positions(X.index.levels[1])[X.index.codes[1]]
    values, names = np.column_stack([units, X.to_numpy(float)]), tuple(X.columns.tolist())
    order = np.lexsort([units, years := X.index.codes[0]])
    return [
        (_election(races, names, values[rows].tobytes()), rows)
        for rows in np.split(order, np.flatnonzero(np.diff(years[order])) + 1)
    ]


@lru_cache(64)
def _election(races: Races, names: tuple[str, ...], rows: bytes) -> Election:
    """Kept by its contents, since every fold meets the same elections."""
    units, *columns = np.frombuffer(rows).reshape(-1, len(names) + 1).T
    return Election(races, units.astype(int), dict(zip(names, columns, strict=True)))
