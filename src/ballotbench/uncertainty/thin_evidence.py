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
    """For each election, the variances of taking its evidence at face value."""

    national: Array
    shared: Array
    own: Array
    """Elections by local units. It holds only what is above a state's usual noise."""

    def excess(self, targets: Array, weights: Array) -> ErrorVariances:
        """Return what each target election has above the weighted mean of its inner elections.

        `weights` is targets by elections. Nothing is taken off for better evidence than usual.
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
    """Return each election's variances. Without polls, a model's inputs only grow old.

    With them, the polls of the last T days give the nation a variance of drift(T) + 1 / precision,
    and the best T counts.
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
        # An unpolled race gets nothing here: the error model already knows it as a stand-in.
        sampling_variance = 1 / np.where(total_precision > 0, total_precision, np.inf)
        own = np.maximum(sampling_variance - _USUAL_STATE_NOISE, 0)
    shared = _drift_variance(age, _SHARED_DAILY_SD, _LEAN_CHANGE_SD)
    return EvidenceVariances(national, shared, own)


def _national_precision(precision: Array, races: Races) -> Array:
    """From elections by units by ages to elections by ages: what all polls say of the nation.

    A state's polls tell of the nation only as well as its lean is known. Adding a variance v to
    a reading of precision p leaves it the precision p / (1 + p v).
    """
    states = precision[:, races.whole_states]
    from_states = (states / (1 + states * _LEAN_CHANGE_SD**2)).sum(axis=1)
    from_states /= 1 + from_states * _LEAN_CHANGE_SD**2 * _SHARED_LEAN_CHANGE
    return np.asarray(precision[:, races.nation] + from_states)


def _drift_variance(days: Array, daily_sd: float, largest_sd: float) -> Array:
    """Return the variance of opinion's move in so many days: a random walk that levels off."""
    return np.asarray(largest_sd**2 * (1 - np.exp(-days * (daily_sd / largest_sd) ** 2)))
