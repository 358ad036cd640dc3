"""What one past election teaches the model, whichever other elections it is fitted with."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.election import CACHED_ELECTIONS, Election
from ballotbench.models.state_space.gaussian import (
    VarianceEquations,
    filter_polls,
    noiseless_equations,
    variance_equations,
)


class PastPolls(NamedTuple):
    """How a past campaign's polls, as of one day, differed from its results."""

    prior_variances: Array
    """The three components of the variance of their errors, by the model's `Priors`."""
    equations: VarianceEquations
    """The equations for the factors by which the real variances differ from those.

    Their target is the polls' errors. Their one term is what those errors would be if the polls
    showed none of any unit's last lean.
    """


@dataclass(frozen=True, eq=False)
class PastElection:
    """An election with its results. Nothing here depends on a setting or on another election."""

    election: Election
    leads: Array
    """Each unit's Democratic share less 50."""

    @cached_property
    def national_lead(self) -> float:
        """The nation's lead: the units' weighted mean, less its expected gap from the nation."""
        return float(self.election.unit_weights @ self.leads - self.election.mean_lean)

    @cached_property
    def leans(self) -> Array:
        """How far each unit's result lay above the units' weighted mean."""
        return np.asarray(self.leads - self.election.unit_weights @ self.leads)

    @cached_property
    def prior_equations(self) -> VarianceEquations:
        """The equations for how the errors of a forecast without polls compare with `prior_sd`.

        Their target is `leans`. Their terms are a constant, which stands for the error in the
        national lead, and the election's `lean_terms`.
        """
        election = self.election
        columns = np.column_stack([self.leans, np.ones(len(self.leans)), election.lean_terms])
        return noiseless_equations(columns, election.priors.prior_sd**2, election.prior_components)

    @cached_property
    def final_polls(self) -> PastPolls:
        """The polls as of election day, whose errors show the size of their bias."""
        return self._polls(days_before=0)

    @cached_property
    def early_polls(self) -> PastPolls:
        """The polls as of some weeks before, whose further errors show the size of the drift."""
        return self._polls(self.election.priors.early_days)

    def _polls(self, days_before: int) -> PastPolls:
        """Compare the polls as of `days_before` the election with its results.

        They differ by the polls' bias, and by the drift of opinion in the days that were left.
        """
        election, priors = self.election, self.election.priors
        drift_variances = priors.drift_sd**2
        polls = filter_polls(
            election.polls_as_of(days_before), election.covariance(drift_variances)
        )
        measures = polls.measures
        errors = polls.leads - measures @ self.leads
        columns = np.column_stack([errors, -measures @ election.last_lean])
        variances = priors.bias_sd**2 + days_before * drift_variances
        among_series = [measures @ part @ measures.T for part in election.bias_components]
        components = variances[:, None, None] * among_series
        return PastPolls(variances, variance_equations(columns, components, polls.covariance))


def with_results(election: Election, leads: Array) -> PastElection:
    """Return the `PastElection` with these results, which all folds that train on it share."""
    return _cached_past_election(election, np.asarray(leads, float).tobytes())


@lru_cache(CACHED_ELECTIONS)
def _cached_past_election(election: Election, leads: bytes) -> PastElection:
    """The results are part of the key, so a fit finds here only the results that it was given."""
    return PastElection(election, np.frombuffer(leads))
