"""The algebra of the state-space model. Vectors run over one election's units, as leads over 50.

A *series* is all the polls of one thing: a unit, or the nation. The filter and the posterior solve
systems only over the series that have a poll, however many units there are. Both are linear in the
leads, with gains that do not depend on them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.components import Covariance, weighted_sum


class FilterStep(NamedTuple):
    """The readings of one age, and the drift that follows them."""

    series: Array
    """The positions of the series that are read again at this age."""
    leads: Array
    noise: Array
    """The covariance of these readings' sampling errors, which is diagonal."""
    begun: int
    """How many series, counting from the first, have been read by this age."""
    days: int
    """The days of drift until the next readings, or until age 0."""


class PollSeries(NamedTuple):
    """A campaign's readings, laid out for `filter_polls`. The series begun earliest come first."""

    measures: Array
    """Series x units: the mix of the units that each series measures."""
    first_leads: Array
    first_variances: Array
    steps: Sequence[FilterStep]
    """The later readings, oldest first."""
    subjects: Array
    """Each series' position among all that `arrange_polls` was given, polled or not."""


class PollAverages(NamedTuple):
    """All that the polls say of the units' polled leads z: `leads` = `measures` z + an error."""

    measures: Array
    leads: Array
    covariance: Array
    """Series x series: that of the error, which comes from sampling and from drift."""


def arrange_polls(
    measures: Array, precision: Array, weighted_leads: Array, ages: Array
) -> PollSeries:
    """Put the readings in the order in which the filter takes them, without the unpolled series.

    A reading's lead is its weighted lead / its precision, and its variance is 1 / its precision.

    Args:
        measures: Series x units: the mix of the units that each series measures.
        precision: Ages x series: the polls' total precision, which is 0 where there is none.
        weighted_leads: Ages x series: the polls' leads, each times its precision, added up.
        ages: The ages in days, youngest first.
    """
    polled_ages = np.flatnonzero(precision.any(axis=1))[::-1]
    readings_so_far = np.cumsum(precision[polled_ages] > 0, axis=0)
    ages_since_begun = np.count_nonzero(readings_so_far, axis=0)
    order = np.argsort(-ages_since_begun, kind="stable")[: np.count_nonzero(ages_since_begun)]

    # From here on, the rows are the polled ages, oldest first, and the columns are in that order.
    precision = precision[polled_ages][:, order]
    weighted_leads = weighted_leads[polled_ages][:, order]
    first_row = len(polled_ages) - ages_since_begun[order]
    first_readings = first_row, np.arange(len(order))
    first_variances = 1 / precision[first_readings]
    first_leads = weighted_leads[first_readings] * first_variances

    steps = []
    days_to_next = -np.diff(ages[polled_ages], append=0)
    for row, days in enumerate(days_to_next.tolist()):
        series = np.flatnonzero((precision[row] > 0) & (first_row < row))
        variances = 1 / precision[row, series]
        leads = weighted_leads[row, series] * variances
        begun = int(np.count_nonzero(first_row <= row))
        steps.append(FilterStep(series, leads, np.diag(variances), begun, days))
    return PollSeries(measures[order], first_leads, first_variances, steps, order)


def filter_polls(polls: PollSeries, daily_drift: Array | Covariance) -> PollAverages:
    """Combine the readings of all ages into an average for each series at age 0, by Kalman filter.

    Opinion follows a random walk, so an old poll says less than a new one. The filter has no prior:
    each average a starts at the first reading of its series. With R the covariance of the averages'
    errors, readings y of the series s, with noise N, give

        K = R[:, s] (R[s, s] + N)^-1,    a += K (y - a[s]),    R -= K R[s, :].

    Then t days of drift add t M Q M' to R, among the series that have begun. M is `measures`, and
    Q is `daily_drift`, units x units.
    """
    drift = polls.measures @ daily_drift @ polls.measures.T
    averages = polls.first_leads.copy()
    covariance = np.diag(polls.first_variances)
    for series, leads, noise, begun, days in polls.steps:
        with_readings = covariance[series, :begun]
        gain = with_readings.T @ np.linalg.inv(with_readings[:, series] + noise)
        averages[:begun] += gain @ (leads - averages[series])
        covariance[:begun, :begun] += days * drift[:begun, :begun] - gain @ with_readings
    return PollAverages(polls.measures, averages, covariance)


def posterior(
    prior_mean: Array,
    prior_covariance: Array | Covariance,
    bias_covariance: Array | Covariance,
    polls: PollAverages,
) -> tuple[Array, Array]:
    """Return the mean and covariance of the result given the polls, by a Kalman update.

    The result has a normal prior of mean m and covariance P. The polls measure the result plus a
    normal bias of mean 0 and covariance B. With their averages a, `measures` M and covariance R,

        K = P M' (M (P + B) M' + R)^-1,    mean = m + K (a - M m),    covariance = P - K M P.
    """
    measures = polls.measures
    with_polls = measures @ prior_covariance
    among_polls = (with_polls + measures @ bias_covariance) @ measures.T + polls.covariance
    gain = np.linalg.solve(among_polls, with_polls).T
    mean = prior_mean + gain @ (polls.leads - measures @ prior_mean)
    covariance = np.asarray(prior_covariance) - gain @ with_polls
    # Rounding leaves the covariance slightly asymmetric.
    return mean, (covariance + covariance.T) / 2


class VarianceEquations(NamedTuple):
    """Linear equations for the sizes of variance components, by Rao's MINQUE.

    Errors e have the covariance S = noise + sum of s_k C_k, with known components C_k and unknown
    factors s_k. With W the inverse of S at s = 1,

        E[e'W C_k W e] - tr(W C_k W noise) = sum over j of tr(W C_k W C_j) s_j.

    The errors are a regression's residuals: e = Z c, where the columns of Z are its target and its
    terms, and c is 1 followed by minus the coefficients. Only c differs between fits, so the sums
    over the rows of Z are taken once, here.
    """

    cross_products: Array
    """Columns x columns: Z'W Z."""
    quadratic_forms: Array
    """Components x columns x columns: Z'W C_k W Z."""
    matrix: Array
    """Components x components: tr(W C_k W C_j)."""
    from_noise: Array
    """For each component, tr(W C_k W noise)."""


def variance_equations(columns: Array, components: Array, noise: Array) -> VarianceEquations:
    """Set up MINQUE's equations from Z, the C_k (components x rows x rows) and the noise."""
    inverse = np.linalg.inv(components.sum(axis=0) + noise)
    weighted = inverse @ components
    from_noise = np.einsum("kab,ba->k", weighted, inverse @ noise)
    return _equations(columns, inverse, weighted, from_noise)


def noiseless_equations(
    columns: Array, variances: Array, components: Sequence[Covariance]
) -> VarianceEquations:
    """Set up the same for all of an election's units. Each C_k is a variance times a component."""
    inverse = np.asarray(weighted_sum(variances, components).inverse())
    weighted = variances[:, None, None] * [inverse @ component for component in components]
    return _equations(columns, inverse, weighted, np.zeros(len(components)))


def _equations(
    columns: Array, inverse: Array, weighted: Array, from_noise: Array
) -> VarianceEquations:
    """Take the sums of `VarianceEquations` from Z, W and the products W C_k."""
    return VarianceEquations(
        cross_products=columns.T @ inverse @ columns,
        quadratic_forms=columns.T @ weighted @ (inverse @ columns),
        matrix=np.einsum("kab,jba->kj", weighted, weighted),
        from_noise=from_noise,
    )
