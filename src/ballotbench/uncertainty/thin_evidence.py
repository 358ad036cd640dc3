"""How much less a campaign's evidence says than that of the elections which size its errors.

The variances are those of taking the evidence at face value, in points of share squared.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.features.panel import Panel
from ballotbench.features.readings import AGES
from ballotbench.models.state_space.stated import DRIFT_SD
from ballotbench.uncertainty.error_model import UNINFORMED, Sizes

_LEAN_MOVE = 2.8
"""How far a state's lean has moved between elections since 2000."""
_USUAL_STATE_NOISE = 9.0
_SLACK = 1.0
"""Ordinary campaigns differ by about this much, which their errors already show."""


@dataclass(frozen=True)
class Doubt:
    """By election. `own` is by unit too."""

    national: Array
    shared: Array
    own: Array

    def beyond(self, targets: Array, weights: Array) -> Sizes:
        """What the targets have over the mean of the elections, by each target's `weights`."""
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        national, shared = (
            np.maximum(part[targets] - weights @ part - _SLACK, 0)
            for part in (self.national, self.shared)
        )
        return Sizes(national, shared, self.own[targets])


def _drift(days: Array, daily_sd: float, limit: float) -> Array:
    """A random walk at first, and at most the error of knowing nothing."""
    return np.asarray(limit**2 * (1 - np.exp(-days * (daily_sd / limit) ** 2)))


@lru_cache(4)
def doubt_of(panel: Panel, *, polls: bool) -> Doubt:
    """For a model that reads the `polls`, or else for one whose inputs only grow old.

    The polls of the last T days give the nation a variance of drift(T) + 1 / precision, and the
    best T counts. A state's polls tell of the nation only as well as its lean is known, and an
    eighth of that variance is left however many states are polled.
    """
    races, days = panel.races, [(election_day(y) - panel.days[y].date()).days for y in panel.years]
    age = np.array(days)
    national, own = (
        _drift(age, DRIFT_SD[0], UNINFORMED),
        np.zeros(panel.actual[:, races.local].shape),
    )
    if polls:
        precision = np.nan_to_num(panel.block("poll_readings").values[..., : len(AGES)]).cumsum(2)
        states = precision[:, races.main]
        by_states = (states / (1 + states * _LEAN_MOVE**2)).sum(axis=1)
        together = precision[:, races.nation] + by_states / (1 + by_states * _LEAN_MOVE**2 / 8)
        variances = _drift(AGES, DRIFT_SD[0], UNINFORMED) + 1 / np.maximum(together, 1e-9)
        polled = together[:, -1] > 0
        national = np.where(polled, variances.min(axis=1), national)
        age = np.where(polled, AGES[variances.argmin(axis=1)], age)
        total = precision[:, races.local, -1]
        own = np.maximum(1 / np.where(total > 0, total, np.inf) - _USUAL_STATE_NOISE, 0)
    return Doubt(national, _drift(age, DRIFT_SD[1], _LEAN_MOVE), own)
