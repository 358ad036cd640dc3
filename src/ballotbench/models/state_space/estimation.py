"""Estimate the model's coefficients and variances from past elections, shrunk to its priors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.gaussian import VarianceEquations
from ballotbench.models.state_space.past_election import PastPolls
from ballotbench.models.state_space.priors import CoefficientPrior

LEAST_FACTOR = 0.2
"""No fitted variance is less than this fraction of its prior value."""
_PRIOR_OBSERVATIONS = np.array([3.0, 15.0, 30.0])
"""How many observations the prior value of each variance component counts as."""
_UNDERSTATEMENT_SD = 0.05
"""The prior sd, around 0, of the fraction by which the polls understate every unit's lean."""


class ElectionWeights(NamedTuple):
    """How much each training election counts in estimates of national and of local quantities."""

    national: Array
    local: Array


class RidgeFit(NamedTuple):
    coefs: Array
    leverage: Array
    """For each row, the weight of its own target in its fitted value."""


class PollErrors(NamedTuple):
    """How past polls differed from the results."""

    understatement: float
    """The fraction of each unit's last lean that the polls failed to show."""
    variances: Array
    """The variances of the three components of their remaining errors."""


def fit_ridge(
    design: Array, target: Array, weights: Array, priors: Mapping[str, CoefficientPrior]
) -> RidgeFit:
    """Fit a weighted ridge regression that draws each coefficient towards its prior mean m.

    The coefficients are m + (X'WX + P)^-1 X'W (y - Xm), with the priors' penalties on the
    diagonal of P. `design` is rows x terms, in the order of `priors`. There is no intercept.
    """
    prior_means = np.array([prior.mean for prior in priors.values()])
    penalties = np.diag([prior.penalty for prior in priors.values()])
    weighted = design.T * weights
    target_to_coefs = np.linalg.solve(weighted @ design + penalties, weighted)  # terms x rows
    return RidgeFit(
        coefs=prior_means + target_to_coefs @ (target - design @ prior_means),
        leverage=(design * target_to_coefs.T).sum(axis=1),
    )


def fit_poll_errors(campaigns: Sequence[PastPolls], weights: ElectionWeights) -> PollErrors:
    """Estimate from past elections how the polls err, which sets how far they are trusted.

    Polls may show states as closer to the nation than they are, so the fraction of a unit's lean
    that they miss is estimated first. The remaining errors give three variances: national, common
    to similar states, and each unit's alone.
    """
    equations = [polls.equations for polls in campaigns]
    fraction = _fit_understatement(equations, weights.local)
    coefs = np.full((len(campaigns), 1), fraction)
    factors = fit_variance_factors(equations, coefs, weights)
    # The prior variances are the same in every campaign.
    return PollErrors(fraction, campaigns[0].prior_variances * factors)


def _fit_understatement(equations: Sequence[VarianceEquations], weights: Array) -> float:
    """Return the fraction of each unit's lean that past polls failed to show, shrunk towards 0.

    It is the slope of the polls' errors e on u, their errors had they shown no lean at all. The
    errors are correlated, with inverse covariance W, so it is fitted by generalised least
    squares: the sum of u'We over the elections, divided by the sum of u'Wu plus a prior precision.
    """
    # The columns are e and u, so the second row of their cross-products is u'We and u'Wu.
    numerator, denominator = weights @ [election.cross_products[1] for election in equations]
    return float(numerator / (denominator + _UNDERSTATEMENT_SD**-2))


def fit_variance_factors(
    equations: Sequence[VarianceEquations], coefs: Array, weights: ElectionWeights
) -> Array:
    """Return the factors by which past errors say to multiply the three prior variances (MINQUE).

    Those are the variances of the national error, the error common to similar states, and each
    unit's separate error. An election's errors are the target of its `equations`, less their terms
    times its row of `coefs`. Each election gives linear equations for the factors s:

        `matrix` s = c' `quadratic_forms` c - `from_noise`,    with c = (1, -coefs).

    Their weighted sum is solved, together with some imaginary observations in which each factor is
    1, which steady an estimate from so few elections.
    """
    forms = np.array([election.quadratic_forms for election in equations])
    matrices = np.array([election.matrix for election in equations])
    from_noise = np.array([election.from_noise for election in equations])
    to_errors = np.column_stack([np.ones(len(coefs)), -coefs])
    observed = np.einsum("ea,ekab,eb->ek", to_errors, forms, to_errors) - from_noise

    # Elections x components: the national one, and then the two that are local.
    by_component = np.column_stack([weights.national, weights.local, weights.local])
    total_matrix = np.einsum("ek,ekj->kj", by_component, matrices) + np.diag(_PRIOR_OBSERVATIONS)
    total_observed = (by_component * observed).sum(axis=0) + _PRIOR_OBSERVATIONS
    return np.asarray(np.maximum(np.linalg.solve(total_matrix, total_observed), LEAST_FACTOR))
