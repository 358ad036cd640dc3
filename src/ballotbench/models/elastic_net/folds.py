"""The three stages on all of a batch's training sets, with the work that a sweep can share."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.models.batch import Batch
from ballotbench.models.elastic_net.solver import solve_elastic_nets
from ballotbench.models.elastic_net.stages import (
    LeanTerms,
    Moments,
    NationalTerms,
    lean_moments,
    national_shares,
)
from ballotbench.offices.races import Races

_KEPT = 512
Stage = tuple[Array, dict[str, Array]]
"""Each set's margin for every wanted row, and its coefficients."""


class Penalty(NamedTuple):
    alpha: float
    l1_ratio: float
    positive: tuple[str, ...]
    unpenalised: tuple[str, ...]


class Stages:
    def __init__(self, batch: Batch, races: Races, fixed_effects: bool) -> None:
        wanted = batch.rows.wanted
        self.terms = LeanTerms(wanted, races, fixed_effects)
        self.first, self.excess, self.moments = lean_moments(batch, races, fixed_effects)
        _, firsts, self.election = np.unique(wanted.index.codes[0], True, True)
        rows, shares = national_shares(batch, races)
        self.target, self.past = (
            NationalTerms(wanted.take(firsts)),
            NationalTerms(batch.rows.X.take(rows)),
        )
        self.margins, self.weights = self.past.party * 2 * (shares - 50), batch.weights[:, rows]
        # Plain dicts, since caching a method would keep all this until garbage is collected.
        self._solved: dict[tuple[str, Penalty | None], Array] = {}
        """Each stage's last answer, and that for each of the first penalties."""
        self._by_decay: dict[float, tuple[Array, Array, Moments, Array]] = {}

    def lean(self, penalty: Penalty) -> Stage:
        coefs = self._solve("lean", self.moments, self.terms.names, penalty)
        lags = dict(zip(("intercept", "elasticity_1", "elasticity_2"), self.first.T, strict=True))
        learnt = _of_stage("elasticity", lags) | _of_stage("lean", self.terms.learnt(coefs))
        return self.terms.predict(coefs, self.excess), learnt

    def national(self, penalty: Penalty, decay: float) -> Stage:
        if decay not in self._by_decay:
            self._by_decay = {decay: self._with_decay(decay)}
        centre, level, moments, values = self._by_decay[decay]
        coefs, target = self._solve("national", moments, self.past.names, penalty), self.target
        intercept = level - (coefs * centre).sum(axis=1)
        margin = target.start + intercept[:, None] + (values @ coefs[..., None])[..., 0]
        learnt = _of_stage("national", {"intercept": intercept} | self.past.learnt(coefs))
        return (target.party * margin)[:, self.election], learnt

    def _with_decay(self, decay: float) -> tuple[Array, Array, Moments, Array]:
        """What `NationalTerms.moments` gives, and each set's terms for each wanted election."""
        training = self.past.design(decay)
        centre, level, moments = self.past.moments(training, self.margins, self.weights)
        # The economy of 2020 lies far outside anything fitted, so it is not extrapolated.
        economy = slice(len(ECONOMY_SERIES))
        seen = np.where(self.weights[..., None] > 0, training[:, economy], np.nan)
        values = np.repeat(self.target.design(decay)[None], len(centre), axis=0)
        values[..., economy] = values[..., economy].clip(
            np.fmin.reduce(seen, axis=1, keepdims=True), np.fmax.reduce(seen, axis=1, keepdims=True)
        )
        return centre, level, moments, np.where(np.isnan(values), centre[:, None], values)

    def _solve(self, stage: str, moments: Moments, names: Sequence[str], penalty: Penalty) -> Array:
        """The slopes of each training set, in the terms' own units."""
        key = stage, penalty
        start = self._solved.get(key, self._solved.get((stage, None)))
        if stage == "lean" and key in self._solved:
            return np.asarray(self._solved[key] / moments.scale)  # Nothing else changes its answer.
        terms = [_term_of(name) for name in names]
        strength = penalty.alpha * np.array([term not in penalty.unpenalised for term in terms])
        beta = self._solved[stage, None] = solve_elastic_nets(
            moments.gram,
            moments.moment,
            l1=strength * penalty.l1_ratio,
            l2=strength * (1 - penalty.l1_ratio),
            positive=np.array([term in penalty.positive for term in terms]),
            start=start,
        )
        if len(self._solved) < _KEPT or key in self._solved:
            self._solved[key] = beta
        return np.asarray(beta / moments.scale)


stages_of = lru_cache(4)(Stages)


def _of_stage(stage: str, coefs: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{stage}/{name}": values for name, values in coefs.items()}


def _term_of(column: str) -> str:
    stem, _, week = column.rpartition("_w")
    return f"{stem}_weeks" if week.isdigit() else column
