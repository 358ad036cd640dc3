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
from ballotbench.features import national_level
from ballotbench.features.panel import Panel
from ballotbench.features.readings import AGES
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import UNINFORMED_SD, ErrorVariances

_NATIONAL_DAILY_SD = 0.35
_SHARED_DAILY_SD = 0.1
"""How far opinion moves in a day: in the nation, and in a group of similar states."""
_LEAN_CHANGE_SD = 2.8
"""How far a state's lean has moved between elections since 2000."""
_ORDINARY_DIFFERENCE = 1.0
"""Ordinary campaigns differ by about this much variance, which their errors already show."""
_ORDINARY_UNPOLLED = 0.25
"""They also differ by up to about this much in the fraction of their races that has no poll."""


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
    unpolled: Array
    """The fraction of the races that has no poll."""
    has_no_poll: Array
    """Elections by local units: whether the unit is one of those races."""
    least_national: Array
    """The variance of a national figure that had to be inferred; 0 where it was polled."""
    races: Races

    def excess(self, targets: Array, weights: Array) -> ErrorVariances:
        """Return the variance to add to forecasts whose evidence is worse than usual.

        `targets` are the positions of the elections being forecast. "Usual" is the mean over the
        elections from which each one's error sizes were learnt, by `weights` (targets by
        elections). Nothing is taken off for better evidence than usual.
        """

        def above_usual(variance: Array) -> Array:
            difference = _above_mean(variance, targets, weights)
            return np.asarray(np.maximum(difference - _ORDINARY_DIFFERENCE, 0))

        # Similar states stray from their leans together, and without polls nothing corrects that.
        fraction = national_level.spreads_for(self.races.office).regional_fraction
        regional = fraction * self.of_unpolled_race(targets, weights, self.races)
        return ErrorVariances(
            above_usual(self.national),
            above_usual(self.shared),
            self.own[targets],
            regional=regional[:, None] * self.has_no_poll[targets],
        )

    def of_unpolled_race(self, targets: Array, weights: Array, races: Races) -> Array:
        """Return, for each target, the variance of an unpolled race that past errors do not show.

        Where nearly every race was polled, a model's errors say little of the others. The variance
        is 0 for a campaign that was polled about as widely as usual, and rises to that of a race
        around its lean where none is polled and all used to be. The arguments are as in `excess`.
        """
        unusual = _above_mean(self.unpolled, targets, weights) - _ORDINARY_UNPOLLED
        fraction = np.maximum(unusual, 0) / (1 - _ORDINARY_UNPOLLED)
        return np.asarray(fraction * national_level.spreads_for(races.office).race ** 2)


def _above_mean(values: Array, targets: Array, weights: Array) -> Array:
    """Return each target election's value less the mean of all by its row of `weights`."""
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return np.asarray(values[targets] - weights @ values)


@lru_cache(4)
def evidence_variances(
    panel: Panel, *, reads_polls: bool, reads_generic_ballot: bool = False
) -> EvidenceVariances:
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
    has_no_poll = np.zeros(own.shape, bool)
    unpolled = least_national = np.zeros(len(panel.years))
    if reads_polls or (reads_generic_ballot and races.office.uses_generic_ballot):
        precision = _precision_up_to_age(panel)
        if not reads_polls:
            precision[:, races.states_and_districts] = 0
        drift = _drift_variance(AGES, _NATIONAL_DAILY_SD, UNINFORMED_SD)
        noise = _national_noise(precision, races)
        variance_by_age = drift + noise
        has_polls = np.isfinite(variance_by_age[:, -1])
        national = np.where(has_polls, variance_by_age.min(axis=1), national)
        age = np.where(has_polls, AGES[variance_by_age.argmin(axis=1)], age)
        is_inferred = precision[:, races.nation, -1] < 1 / national_level.USUAL_POLL_VARIANCE
        least_national = np.where(has_polls & is_inferred, noise[:, -1], 0)
        total_precision = precision[:, races.states_and_districts, -1]
        # A thinly polled race gets variance of its own. For an unpolled one, see `unpolled`.
        sampling_variance = 1 / np.where(total_precision > 0, total_precision, np.inf)
        own = np.maximum(sampling_variance - national_level.USUAL_POLL_VARIANCE, 0)
        held = panel.voting[:, races.whole_states]
        has_no_poll[:, races.whole_states] = held & (total_precision[:, races.whole_states] == 0)
        unpolled = has_no_poll.sum(axis=1) / held.sum(axis=1)
    shared = _drift_variance(age, _SHARED_DAILY_SD, _LEAN_CHANGE_SD)
    return EvidenceVariances(national, shared, own, unpolled, has_no_poll, least_national, races)


def _precision_up_to_age(panel: Panel) -> Array:
    """Return the precision (1 / variance) of all polls up to each age: elections by units by ages.

    Where the generic ballot stands for the national polls, its average counts as one reading.
    """
    nation = panel.races.nation
    by_age = np.nan_to_num(panel.block("poll_readings").values[..., : len(AGES)])
    if panel.races.office.uses_generic_ballot:
        generic_age = panel.block("generic_age").values[:, nation, 0]
        uses_average = ~np.isnan(generic_age) & ~by_age[:, nation].any(axis=1)
        nearest_age = np.abs(AGES - generic_age[uses_average, None]).argmin(axis=1)
        by_age[uses_average, nation, nearest_age] = national_level.GENERIC_BALLOT_SD**-2
    return np.asarray(by_age.cumsum(axis=2))


def _national_noise(precision: Array, races: Races) -> Array:
    """Return the error variance of the national figure that the polls give; infinite with none.

    `precision` is elections by units by poll ages, and the result is elections by ages. The figure
    is made as `national_poll` is: state polls update a prior, and national polls then get the
    weight w against that, which leaves w^2 x their variance + (1 - w)^2 x the prior's.
    """
    by_state = national_level.precision_of_each_state(
        precision[:, races.whole_states], races.office
    )
    from_states = national_level.precision_of_all_states(by_state.sum(axis=1))
    inferred = 1 / (from_states + national_level.spreads_for(races.office).nation ** -2)
    direct = precision[:, races.nation]
    weight = national_level.weight_of_national_polls(direct, inferred)
    with_direct = weight**2 / np.maximum(direct, 1e-9) + (1 - weight) ** 2 * inferred
    # Where many states are polled, their own polls set their forecasts, whatever the nation's say.
    noise = np.minimum(with_direct, 1 / np.maximum(direct + from_states, 1e-9))
    return np.where(direct + from_states > 0, noise, np.inf)


def _drift_variance(days: Array, daily_sd: float, largest_sd: float) -> Array:
    """Return the variance of opinion's move in so many days: a random walk that levels off."""
    return np.asarray(largest_sd**2 * (1 - np.exp(-days * (daily_sd / largest_sd) ** 2)))
