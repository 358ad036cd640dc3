"""One election as the state-space model sees it: all that does not depend on what is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.features.national_level import (
    FADING_DAYS,
    GENERIC_BALLOT_SD,
    USUAL_NET_APPROVAL,
    USUAL_POLL_VARIANCE,
)
from ballotbench.features.readings import AGES
from ballotbench.models.columns import Columns, election_codes, unit_positions
from ballotbench.models.state_space import attention, ratings
from ballotbench.models.state_space.components import (
    Covariance,
    district_centring,
    error_components,
    weighted_sum,
)
from ballotbench.models.state_space.gaussian import PollAverages, PollSeries, arrange_polls
from ballotbench.models.state_space.priors import Priors, priors_for
from ballotbench.offices.races import Races

CACHED_ELECTIONS = 64
_CAMPAIGN_DAYS = 252
"""A day before these last 36 weeks counts twice in the drift, since the nominees are unknown."""
_USUAL_GROWTH = 2.5
_MAX_GROWTH_TERM = 2
"""Growth counts for at most this many usual sizes, since 2020's was far beyond any other."""
_TIED_RACE_VARIANCE = 0.5
_LOPSIDED_LEAD = 15
"""The variance of a race's own polling bias is multiplied by 0.5 + (its lead / 15)^2."""


class Readings(NamedTuple):
    """An election's polls, as `AGES` x (units + 1). The last column is for the national polls."""

    precision: Array
    """The sum of the polls' precisions (1 / variance), which is 0 where there is no poll."""
    weighted_leads: Array
    """The sum of the polls' leads, each times its precision."""


class FundamentalTerms(NamedTuple):
    """The terms that forecast the national lead, in the order of `Priors.fundamentals`."""

    values: Array
    """Signed to favour the Democrats, and about 1 in size in a usual year."""
    reliability: Array
    """How well each figure foretells its value on election day: from 0, if missing, to 1."""


@dataclass(frozen=True, eq=False)
class Election:
    """One election's rows of features. Every array over units follows the order of `units`."""

    races: Races
    units: Array
    """The positions in `races.units` of the units that have a row."""
    features: Columns
    unrated_coefs: Mapping[str, float] | None = None
    """The lean terms' coefficients in a fit without ratings, against which a rating is measured."""

    @property
    def priors(self) -> Priors:
        return priors_for(self.races.office)

    @cached_property
    def unit_weights(self) -> Array:
        """Each unit's weight in the election's mean: its voters, or equal with no national vote."""
        if self.races.office.has_national_vote:
            voters = self.features["voter_weight"]
            return np.asarray(voters / voters.sum())
        return np.full(len(self.units), 1 / len(self.units))

    @cached_property
    def mean_lean(self) -> float:
        """How far the weighted mean of the units is expected to lie above the nation.

        With a national vote, the gap comes from turnout, and is taken to be what it was last time.
        Without one, it comes from which seats are up, and who holds them.
        """
        if self.races.office.has_national_vote:
            return float(self.unit_weights @ self.features["lean_1"])
        return float(self.unit_weights @ self._leans_by_priors)

    def points_by_lean_term(self, coefs: Array) -> Columns:
        """Return what each of `Priors.lean` adds to each unit, before the terms are centred."""
        return dict(zip(self.priors.lean, (self._raw_lean_terms * coefs).T, strict=True))

    @cached_property
    def _raw_lean_terms(self) -> Array:
        """Units x terms: the regressors for how far a unit's share lies from the nation's.

        `Priors.lean` names those that this office uses, such as the last lean and its trend. They
        are not yet centred, and a missing value counts as 0.
        """
        terms = dict(self._past_terms)
        if "passed_over" in self.priors.lean:
            terms["passed_over"] = self._passed_over * attention.favourite(self._lean_from(terms))
        if "rating_gap" in self.priors.lean:
            generic_ballot = self.features["generic_ballot"][0]
            terms["rating_gap"] = ratings.rating_gap(
                self._ratings, self._lean_without_rating(terms), generic_ballot
            )
        return filled(np.column_stack([terms[name] for name in self.priors.lean]), 0)

    @property
    def _past_terms(self) -> Columns:
        """The terms that are features as they stand, or simple differences of them."""
        features = self.features
        return {
            **features,
            "last": features["lean_1"],
            "trend": features["lean_1"] - features["lean_2"],
            "home": features["home_change"],
            "rating": features.get("rating", np.zeros(len(self.units))),
        }

    def _lean_from(self, terms: Columns) -> Array:
        """Return each unit's lean by those of the lean terms that are given, at their priors."""
        priors = self.priors.lean
        return np.asarray(
            sum(priors[name].mean * filled(terms[name], 0) for name in priors if name in terms)
        )

    def _lean_without_rating(self, terms: Columns) -> Array:
        """Return the lean that the model would expect of each unit if it read no rating."""
        by_priors = self._lean_from(terms)
        if self.unrated_coefs is None:
            return by_priors
        coefs = self.unrated_coefs
        fitted = np.sum([coefs[name] * filled(terms[name], 0) for name in coefs], axis=0)
        # The fit is of centred terms, so it does not set the level.
        return np.asarray(fitted - fitted.mean() + by_priors.mean())

    @cached_property
    def _passed_over(self) -> Array:
        """How sure it is that pollsters saw no need to poll each race, from 0 to 1."""
        is_polled = np.asarray(self._readings_by_age("precision")[:, :-1].any(axis=0))
        expected_lean = self._lean_from(self._past_terms)
        return attention.chance_passed_over(is_polled, expected_lean, self.priors)

    @property
    def _ratings(self) -> Array:
        """The experts' ratings with no stand-ins. They are NaN if the model does not read them."""
        if "rated" not in self.features:
            return np.full(len(self.units), np.nan)
        return np.where(self.features["rated"] == 1, self.features["rating"], np.nan)

    @property
    def _leans_by_priors(self) -> Array:
        """Each unit's lean over the nation, if every lean coefficient keeps its prior mean."""
        coefs = [prior.mean for prior in self.priors.lean.values()]
        return np.asarray(self._raw_lean_terms @ coefs)

    @cached_property
    def lean_terms(self) -> Array:
        """Units x terms: the terms that forecast a unit's lean, less their weighted mean.

        A district takes its state's terms plus its own gap from the mean of that state's
        districts, so that the districts' forecasts average to the state's.
        """
        terms = self._raw_lean_terms
        row_of_state = pd.Index(self.units).get_indexer(self.races.parent_position[self.units])
        district_gaps = district_centring(self.races, self.units) @ terms
        return np.asarray(terms[row_of_state] + district_gaps - self.unit_weights @ terms)

    @property
    def seat_variance(self) -> Array:
        """Each race's added variance from not knowing who holds its seat, or whether they run."""
        if not self.races.office.has_incumbents:
            return np.zeros(len(self.units))
        features = self.features
        return np.asarray(features["unnamed_variance"] + features["missing_result_variance"])

    @property
    def last_lean(self) -> Array:
        """Each unit's lean in the last election, centred as it is in `lean_terms`."""
        return self.lean_terms[:, 0]

    @cached_property
    def fundamentals(self) -> FundamentalTerms:
        """The terms that forecast the national lead, such as approval and growth.

        An early figure says less of what it will be on election day, so it is drawn towards 0.
        """
        # These features are national, so every unit has the same value.
        national = {name: values[0] for name, values in self.features.items()}
        growth = national.get("gdp", np.nan) / _USUAL_GROWTH - 1
        figures = {
            "approval": national["approval"] / USUAL_NET_APPROVAL,
            "growth": np.clip(growth, -_MAX_GROWTH_TERM, _MAX_GROWTH_TERM),
            "first_term": national["first_term"],
            "midterm": national["midterm"],
        }
        days_before_election = {"approval": national["approval_age"], "growth": national["gdp_age"]}

        names = self.priors.fundamentals
        values = national["incumbent_party"] * np.array([figures[name] for name in names])
        ages = np.array([days_before_election.get(name, 0) for name in names])
        reliability = np.where(np.isnan(values), 0, np.exp(-ages / FADING_DAYS))
        return FundamentalTerms(np.nan_to_num(values * reliability), reliability)

    @cached_property
    def components(self) -> list[Covariance]:
        """The patterns of the units' errors: national, shared by similar states, and their own."""
        return self._components(np.ones(len(self.units)))

    @cached_property
    def prior_components(self) -> list[Covariance]:
        """The `components` of the prior's errors.

        A race that draws pollsters, or is rated as in play, is one in which something unusual may
        be going on, so its own error is larger.
        """
        if self.priors.polled_variance == 1:
            return self.components
        watched = np.where(ratings.is_in_play(self._ratings), 1, 1 - self._passed_over)
        return self._components(np.sqrt(1 + (self.priors.polled_variance - 1) * watched))

    def _components(self, own_scale: Array) -> list[Covariance]:
        trait_columns = [values for name, values in self.features.items() if "trait_" in name]
        return error_components(self.races, self.units, np.transpose(trait_columns), own_scale)

    @cached_property
    def bias_components(self) -> list[Covariance]:
        """The `components` of the polls' bias.

        Where each race has nominees of its own, the polls miss a lopsided race by more than a close
        one, so the variance of the last part grows with the race's lead.
        """
        if not self.races.office.nominees_by_race:
            return self.components
        # A rough lead for each race: its polls and its prior lean, weighted by their precisions.
        poll_precision = self._readings.precision[:, :-1].sum(axis=0)
        weighted_polls = self._readings.weighted_leads[:, :-1].sum(axis=0)
        _, _, individual_sd = self.priors.prior_sd
        prior_precision = individual_sd**-2
        weighted_prior = prior_precision * self._leans_by_priors
        lead = (weighted_polls + weighted_prior) / (poll_precision + prior_precision)

        return self._components(np.sqrt(_TIED_RACE_VARIANCE + np.square(lead / _LOPSIDED_LEAD)))

    def covariance(self, variances: Array) -> Covariance:
        """Return the units' covariance, given the variance of each of the three `components`."""
        return weighted_sum(variances, self.components)

    def prior_covariance(self, variances: Array) -> Covariance:
        """Return the covariance of the prior's errors, given those of `prior_components`."""
        return weighted_sum(variances, self.prior_components)

    def bias_covariance(self, variances: Array) -> Covariance:
        """Return the covariance of the polls' bias, given the variances of `bias_components`."""
        return weighted_sum(variances, self.bias_components)

    @cached_property
    def _readings(self) -> Readings:
        """The polls' total precision and precision-weighted lead, by age and unit.

        A lead is a Democratic share less 50. The last column holds the national polls. The model
        has no unit for the nation, so they are shifted by `mean_lean` and treated as polls of the
        units' weighted mean.
        """
        precision = self._readings_by_age("precision")
        weighted_leads = self._readings_by_age("lead")
        # National polls that are worth less than one ordinary poll keep their own precision.
        is_tiny = 0 < precision[:, -1].sum() < 1 / USUAL_POLL_VARIANCE
        if self.races.office.uses_generic_ballot and not is_tiny:
            # All generic-ballot polls miss the races by the same amount, so more of them add
            # little. Their average therefore counts as a single poll.
            precision[:, -1] = 0
            weighted_leads[:, -1] = 0
            generic_lead = self.features["generic_ballot"][0] - 50
            if not np.isnan(generic_lead):
                nearest_age = np.abs(AGES - self.features["generic_age"][0]).argmin()
                precision[nearest_age, -1] = 1 / GENERIC_BALLOT_SD**2
                weighted_leads[nearest_age, -1] = generic_lead / GENERIC_BALLOT_SD**2
        weighted_leads[:, -1] += precision[:, -1] * self.mean_lean
        return Readings(precision, weighted_leads)

    def _readings_by_age(self, kind: str) -> Array:
        """Gather the polls' feature columns of one kind, as ages x (units + the nation).

        `kind` is `precision`, the sum of 1 / variance over the polls of an age, or `lead`, the sum
        of their leads times their precisions. Both are 0 where there is no poll.
        """
        rows = []
        for age in AGES:
            name = f"reading_{kind}_{age}"
            rows.append(np.append(self.features[name], self.features[f"national_{name}"][0]))
        return np.asarray(np.nan_to_num(rows))

    def rating_readings(self, drift_variances: Array) -> PollAverages | None:
        """Return the ratings of the races in play as readings, or None if there are too few."""
        if ratings.is_in_play(self._ratings).sum() < ratings.FEWEST_IN_PLAY:
            return None
        return ratings.as_readings(
            self._ratings,
            filled(self.features["incumbency"], 0),
            _days_of_drift(self.features["rating_age"]),
            self.covariance(drift_variances),
        )

    @cached_property
    def polls(self) -> PollSeries:
        """All the polls, as readings of opinion on election day."""
        return self.polls_as_of(days_before=0)

    def polls_as_of(self, days_before: int, national: bool = True) -> PollSeries:
        """Return the polls taken by `days_before` the election, with their ages as of that day."""
        taken_by_then = days_before <= AGES
        days_of_drift = _days_of_drift(AGES) - days_before
        # A unit's polls measure that unit, and national polls measure the units' weighted mean.
        measures = np.vstack([np.eye(len(self.units)), self.unit_weights])
        precision = self._readings.precision[taken_by_then]
        if not national:
            precision[:, -1] = 0
        return arrange_polls(
            measures,
            precision,
            self._readings.weighted_leads[taken_by_then],
            days_of_drift[taken_by_then],
        )


def _days_of_drift(days_before_election: Array) -> Array:
    return np.asarray(days_before_election + np.maximum(days_before_election - _CAMPAIGN_DAYS, 0))


def split_elections(X: pd.DataFrame, races: Races) -> list[tuple[Election, Array]]:
    """Split a feature table into an `Election` for each year, with that year's rows in `X`.

    The model treats an election's units jointly, since their errors are correlated. The rows'
    positions are sorted by unit, to line results and forecasts up with the `Election`'s arrays.
    """
    units, elections = unit_positions(X, races), election_codes(X)
    by_election_and_unit = np.lexsort([units, elections])
    starts_of_elections = np.flatnonzero(np.diff(elections[by_election_and_unit])) + 1
    table = np.column_stack([units, X.to_numpy(float)])
    names = tuple(X.columns.tolist())
    return [
        (_cached_election(races, names, table[rows].tobytes()), rows)
        for rows in np.split(by_election_and_unit, starts_of_elections)
    ]


@lru_cache(CACHED_ELECTIONS)
def _cached_election(races: Races, feature_names: tuple[str, ...], table: bytes) -> Election:
    """Build an `Election` from a table that has a row for each unit: its position, its features.

    The table comes as bytes so that it can be the cache's key. Every fold meets the same
    elections, and so shares the matrices that an `Election` has computed.
    """
    units, *columns = np.frombuffer(table).reshape(-1, len(feature_names) + 1).T
    return Election(races, units.astype(int), dict(zip(feature_names, columns, strict=True)))
