"""Extra variance for a campaign whose evidence is thinner or older than its training's.

A model's past errors show how it does with the usual amount of polling. With one old poll it will
do worse. So each campaign gets the variance of taking its evidence at face value, and a forecast
is widened by what its campaign has above the others. Variances are in points of share squared.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.features.panel import Panel
from ballotbench.features.readings import AGES
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import UNINFORMED_SD, ErrorVariances

_NATIONAL_DAILY_SD = 0.35
_SHARED_DAILY_SD = 0.1
"""How far opinion moves in a day: in the nation, and in a group of similar states."""
_LEAN_CHANGE_SD = 2.8
"""How far a state's lean has moved between elections since 2000."""
_SHARED_LEAN_CHANGE = 1 / 8
"""The part of that variance that is left however many states are averaged."""
_USUAL_STATE_NOISE = 9.0
"""The sampling variance of a state's polls that past errors already include."""
_ORDINARY_DIFFERENCE = 1.0
"""Ordinary campaigns differ by about this much variance, which their errors already show."""


@dataclass(frozen=True)
class EvidenceVariances:
    """For each election, how far off a forecast would be if it simply trusted its inputs.

    The variance has three parts: an error of the whole nation, one `shared` by similar states, and
    each state's `own`.
    """

    national: Array
    shared: Array
    own: Array
    """Elections by local units. It holds only what is above a state's usual noise."""

    def excess(self, targets: Array, weights: Array) -> ErrorVariances:
        """Return the variance to add to forecasts whose evidence is worse than usual.

        `targets` are the positions of the elections being forecast. "Usual" is the mean over the
        elections from which each one's error sizes were learnt, by `weights` (targets by
        elections). Nothing is taken off for better evidence than usual.
        """
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)

        def above_usual(variance: Array) -> Array:
            difference = variance[targets] - weights @ variance
            return np.asarray(np.maximum(difference - _ORDINARY_DIFFERENCE, 0))

        return ErrorVariances(
            above_usual(self.national), above_usual(self.shared), self.own[targets]
        )


@lru_cache(4)
def evidence_variances(panel: Panel, *, reads_polls: bool) -> EvidenceVariances:
    """Measure, as error variances, how old and how sparse each election's evidence is.

    A forecast's intervals are later widened if its election measures worse than those that the
    model's errors were learnt from. The `panel` holds every election's features.

    For a model that reads no polls, the variance is how far opinion can drift between the forecast
    date and election day. For one that does, it is drift plus sampling variance. Counting older
    polls adds drift but lowers the sampling variance, so every cut-off age is tried, and the one
    with the smallest sum is used.
    """
    races = panel.races
    age = np.array([(election_day(year) - panel.days[year].date()).days for year in panel.years])
    national = _drift_variance(age, _NATIONAL_DAILY_SD, UNINFORMED_SD)
    own = np.zeros(panel.actual[:, races.states_and_districts].shape)
    if reads_polls:
        # Elections by units by ages: the precision of all polls up to that age.
        by_age = np.nan_to_num(panel.block("poll_readings").values[..., : len(AGES)])
        precision = by_age.cumsum(axis=2)
        national_precision = _national_precision(precision, races)
        drift = _drift_variance(AGES, _NATIONAL_DAILY_SD, UNINFORMED_SD)
        variance_by_age = drift + 1 / np.maximum(national_precision, 1e-9)
        has_polls = national_precision[:, -1] > 0
        national = np.where(has_polls, variance_by_age.min(axis=1), national)
        age = np.where(has_polls, AGES[variance_by_age.argmin(axis=1)], age)
        total_precision = precision[:, races.states_and_districts, -1]
        # A thinly polled race gets variance of its own. An unpolled one gets none here, since
        # `fit_variances` already widens the races whose polls had to be imputed.
        sampling_variance = 1 / np.where(total_precision > 0, total_precision, np.inf)
        own = np.maximum(sampling_variance - _USUAL_STATE_NOISE, 0)
    shared = _drift_variance(age, _SHARED_DAILY_SD, _LEAN_CHANGE_SD)
    return EvidenceVariances(national, shared, own)


def _national_precision(precision: Array, races: Races) -> Array:
    """Return the precision (1 / variance) with which all polls measure the national vote.

    `precision` is elections by units by poll ages, and the result is elections by ages. A state's
    polls tell of the nation only as well as we know its lean, its distance from the national vote.
    Adding a variance v to a reading of precision p leaves it the precision p / (1 + p v).
    """
    states = precision[:, races.whole_states]
    from_states = (states / (1 + states * _LEAN_CHANGE_SD**2)).sum(axis=1)
    # Part of the change in lean is common to the states, and does not average away.
    from_states /= 1 + from_states * _LEAN_CHANGE_SD**2 * _SHARED_LEAN_CHANGE
    return np.asarray(precision[:, races.nation] + from_states)


def _drift_variance(days: Array, daily_sd: float, largest_sd: float) -> Array:
    """Return the variance of opinion's move in so many days: a random walk that levels off."""
    return np.asarray(largest_sd**2 * (1 - np.exp(-days * (daily_sd / largest_sd) ** 2)))
