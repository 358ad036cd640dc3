"""The state-space model. Nothing in it has an intercept, so it treats the parties alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_flag, check_number
from ballotbench.core.joint import similarity
from ballotbench.core.races import Races
from ballotbench.features.readings import AGES
from ballotbench.models.base import Model, Training
from ballotbench.models.prediction import Prediction
from ballotbench.models.state_space.gaussian import Evidence, Moments, filter_polls, posterior

PARTS = ("national", "shared", "own")
# Standard deviations of those parts, in points of share. The drift's are for one day.
PRIOR_SD = np.array([4.0, 2.6, 1.5])
BIAS_SD = np.array([1.5, 0.9, 0.9])
DRIFT_SD = np.array([0.35, 0.1, 0.1])
_CASES = np.array([3.0, 15.0, 30.0])
"""How many observations each stated size counts as."""
_NATIONAL_MEMORY = 4
"""An election gives one national error but fifty local ones, so it is remembered longer."""
_LEAST = 0.2
_TILT_SD = 0.05
_USUAL_GROWTH = 2.5
# Each coefficient's stated value, and how many typical observations that counts as.
_FUNDAMENTALS = {"approval": (2.0, 4.0), "growth": (1.0, 4.0), "first_term": (1.0, 4.0)}
_LEAN = {"last": (1.0, 10_000.0), "trend": (0.0, 2_000.0), "home": (2.0, 10.0)}


@dataclass(frozen=True, eq=False)
class _Election:
    """One election's rows of `X`, and what follows from them whatever is fitted."""

    races: Races
    units: Array
    x: Mapping[str, Array]
    drift: float

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.x["voter_weight"] / self.x["voter_weight"].sum())

    @cached_property
    def centring(self) -> Array:
        """Takes from each district the mean of its state's districts, and leaves states at 0."""
        heads = self.races.head[self.units]
        siblings = (
            (heads[:, None] == heads) & (heads != self.units) & (heads != self.units)[:, None]
        )
        return np.asarray(np.diag(heads != self.units) - siblings / np.maximum(siblings.sum(1), 1))

    @cached_property
    def parts(self) -> Array:
        """The covariance of each of `PARTS` at size 1. A state's districts add up to it."""
        races, heads = self.races, self.races.head[self.units]
        traits = np.zeros((len(races.units), len(names := [n for n in self.x if "trait_" in n])))
        traits[self.units] = np.transpose([self.x[name] for name in names])
        alike = similarity(races, traits[races.main])[np.ix_(heads, heads)]
        return np.array([np.ones_like(alike), alike, (heads[:, None] == heads) + self.centring])

    @cached_property
    def lean_terms(self) -> Array:
        x = self.x
        terms = np.column_stack([x["lean_1"], x["lean_1"] - x["lean_2"], x["home_change"]])
        head = pd.Index(self.units).get_indexer(self.races.head[self.units])
        return np.asarray(terms[head] + self.centring @ terms - self.weights @ terms)

    @cached_property
    def fundamentals(self) -> Array:
        """For the Democrats, each about 1 in a usual year; missing where it is not known."""
        x = {name: self.x[name][0] for name in ("approval", "gdp", "first_term", "incumbent_party")}
        growth = np.clip(x["gdp"] / _USUAL_GROWTH - 1, -2, 2)
        return np.asarray(
            x["incumbent_party"] * np.array([x["approval"] / 20, growth, x["first_term"]])
        )

    @cached_property
    def offset(self) -> float:
        """The weighted states less the nation, last time. Turnout makes them differ."""
        return float(self.weights @ self.x["lean_1"])

    @cached_property
    def polls(self) -> Evidence:
        def readings(kind: str) -> Array:
            names = [f"reading_{kind}_{age}" for age in AGES]
            own = np.array([self.x[name] for name in names])
            return np.asarray(
                np.nan_to_num(np.column_stack([own, [self.x[f"national_{n}"][0] for n in names]]))
            )

        precision, weighted = readings("precision"), readings("lead")
        weighted[:, -1] += precision[:, -1] * self.offset
        reads = np.vstack([np.eye(len(self.units)), self.weights])
        drift = np.tensordot(np.square(self.drift * DRIFT_SD), self.parts, 1)
        return filter_polls(reads, precision, weighted, AGES, drift)

    @cached_property
    def tilt(self) -> Array:
        """What the polls would miss by if they understated each lean by all of it."""
        return np.asarray(-self.polls.design @ self.lean_terms[:, 0])

    @cached_property
    def stated_miss(self) -> Array:
        """The variances of today's polls less the result: their bias, and the drift to come."""
        return np.asarray(BIAS_SD**2 + (self.drift * DRIFT_SD) ** 2 * self.x["days_left"][0])

    @cached_property
    def prior_moments(self) -> Moments:
        return Moments.of(PRIOR_SD[:, None, None] ** 2 * self.parts, 0)

    @cached_property
    def miss_moments(self) -> Moments:
        design = self.polls.design
        return Moments.of(design @ (self.stated_miss[:, None, None] * self.parts) @ design.T, 1)


@lru_cache(64)
def _election(races: Races, names: tuple[str, ...], rows: bytes, drift: float) -> _Election:
    """Kept by its contents, since every fold meets the same elections."""
    units, *columns = np.frombuffer(rows).reshape(-1, len(names) + 1).T
    return _Election(races, units.astype(int), dict(zip(names, columns, strict=True)), drift)


class StateSpace(Model):
    """A normal prior for election day, updated by polls that drift and share a bias.

    Args:
        fundamentals: Whether approval, growth and incumbency move the prior from 50.
        fitted: False keeps every size and coefficient at its stated value.
        drift: A factor on how far opinion moves in a day.
        df: The degrees of freedom of the forecast's Student-t.
    """

    features = ("lean_1", "lean_2", "home_change", "traits", "voter_weight", "days_left")
    optional = ("poll_readings", "approval", "gdp", "first_term", "incumbent_party")
    train = Training(decay=0.7)

    def __init__(
        self, fundamentals: bool = True, fitted: bool = True, drift: float = 1.0, df: float = 10.0
    ) -> None:
        self.fundamentals, self.fitted, self.drift, self.df = fundamentals, fitted, drift, df

    def check(self) -> None:
        check_flag("model.fundamentals", self.fundamentals)
        check_flag("model.fitted", self.fitted)
        check_number("model.drift", self.drift, 0, 100)
        check_number("model.df", self.df, 2.5, 300)

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        weight = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight)
        past = self._elections(X)
        elections, leads = [one for one, _ in past], [np.asarray(y)[rows] - 50 for _, rows in past]
        local = np.array([weight[rows].max() for _, rows in past]) * self.fitted
        national = local ** (1 / _NATIONAL_MEMORY)
        levels = np.array([e.weights @ lead for e, lead in zip(elections, leads, strict=True)])

        terms = np.nan_to_num([one.fundamentals for one in elections]) * self.fundamentals
        offsets = np.array([one.offset for one in elections])
        self.fundamentals_, leverage = _ridge(terms, levels - offsets, national, _FUNDAMENTALS)
        self.fundamentals_ *= self.fundamentals
        # Each election's national error is what it would be with that election left out.
        surprises = (levels - offsets - terms @ self.fundamentals_) / (1 - leverage)
        patterns = [lead - level for lead, level in zip(leads, levels, strict=True)]
        self.lean_, _ = _ridge(
            np.concatenate([one.lean_terms for one in elections]),
            np.concatenate(patterns),
            np.repeat(local, [len(lead) for lead in leads]),
            _LEAN,
        )

        weights = np.column_stack([national, local, local])
        self.prior_ = PRIOR_SD**2 * _factors(
            [one.prior_moments for one in elections],
            [
                surprise + pattern - one.lean_terms @ self.lean_
                for one, surprise, pattern in zip(elections, surprises, patterns, strict=True)
            ],
            weights,
        )
        misses = [
            e.polls.values - e.polls.design @ y for e, y in zip(elections, leads, strict=True)
        ]
        tilts = [one.tilt for one in elections]
        # Generalised least squares, since the polls' misses are correlated.
        solved = [one.miss_moments.inverse @ one.tilt for one in elections]
        self.tilt_ = (local @ [*map(np.dot, solved, misses)]) / (
            local @ [*map(np.dot, solved, tilts)] + _TILT_SD**-2
        )
        self.miss_ = _factors(
            [one.miss_moments for one in elections],
            [miss - self.tilt_ * tilt for miss, tilt in zip(misses, tilts, strict=True)],
            weights,
        )
        self.usual_miss_ = elections[0].stated_miss
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        ((election, rows),) = self._elections(X)
        effects = election.fundamentals * self.fundamentals_
        mean = np.nansum(effects) + election.offset + election.lean_terms @ self.lean_
        # What an unknown fundamental would have explained is uncertain too.
        unknown = np.square(self.fundamentals_[np.isnan(effects)]).sum()
        prior = np.tensordot(self.prior_, election.parts, 1) + unknown
        miss = np.tensordot(self.miss_ * election.stated_miss, election.parts, 1)
        polls = replace(election.polls, values=election.polls.values - self.tilt_ * election.tilt)
        lead, covariance = posterior(mean, prior, miss, polls)
        order = np.argsort(rows)
        columns = {"share": (50 + lead[order]).clip(0, 100), "df": self.df}
        return Prediction(columns, covariance[np.ix_(order, order)])

    def coefficients(self) -> Mapping[str, float]:
        learnt = {
            "fundamentals": zip(_FUNDAMENTALS, self.fundamentals_, strict=True),
            "lean": zip(_LEAN, self.lean_, strict=True),
            "polls": [("understate_lean", self.tilt_)],
            "prior_sd": zip(PARTS, np.sqrt(self.prior_), strict=True),
            "miss_sd": zip(PARTS, np.sqrt(self.miss_ * self.usual_miss_), strict=True),
        }
        return {f"{kind}/{name}": float(v) for kind, pairs in learnt.items() for name, v in pairs}

    def _elections(self, X: pd.DataFrame) -> list[tuple[_Election, Array]]:
        """Each election, with the positions in `X` of its units."""
        units = self.races.positions(X.index.levels[1])[X.index.codes[1]]
        values, names = np.column_stack([units, X.to_numpy(float)]), tuple(X.columns.tolist())
        order = np.lexsort([units, years := X.index.codes[0]])
        return [
            (_election(self.races, names, values[rows].tobytes(), self.drift), rows)
            for rows in np.split(order, np.flatnonzero(np.diff(years[order])) + 1)
        ]


def _ridge(
    terms: Array, target: Array, weights: Array, stated: Mapping[str, tuple[float, float]]
) -> tuple[Array, Array]:
    """Coefficients drawn towards their stated values, and each row's leverage."""
    start, firmness = np.transpose([*stated.values()])
    solver = np.linalg.solve((terms.T * weights) @ terms + np.diag(firmness), terms.T * weights)
    return start + solver @ (target - terms @ start), (terms * solver.T).sum(axis=1)


def _factors(moments: Sequence[Moments], errors: Sequence[Array], weights: Array) -> Array:
    """The factors on the stated variances, from the elections' equations and `_CASES` of 1."""
    normal = np.einsum("ek,ekj->kj", weights, [one.normal for one in moments])
    observed = [one.observed(error) for one, error in zip(moments, errors, strict=True)]
    factors = np.linalg.solve(normal + np.diag(_CASES), (weights * observed).sum(axis=0) + _CASES)
    return np.asarray(np.maximum(factors, _LEAST))
