"""The state-space model's filter and cached sums, against plain dense calculations."""

import numpy as np
import pytest
from support import backtester

from ballotbench.models import StateSpace
from ballotbench.models.state_space.estimation import ElectionWeights, fit_variance_factors
from ballotbench.models.state_space.gaussian import (
    arrange_polls,
    filter_polls,
    posterior,
    variance_equations,
)


def random_covariance(random, size):
    factor = random.normal(size=(size, size))
    return factor @ factor.T / size


@pytest.mark.parametrize("fraction_polled", [0, 0.05, 0.3, 1])
@pytest.mark.parametrize("seed", range(5))
def test_filtering_equals_one_update_by_all_the_readings(seed, fraction_polled):
    random, units, ages = np.random.default_rng(seed), 8, np.array([0, 3, 10, 50, 400])
    measures = np.vstack([np.eye(units), random.dirichlet(np.ones(units))])
    precision = 10 ** random.uniform(-3, 1, (len(ages), units + 1))
    precision *= random.random(precision.shape) < fraction_polled
    leads = random.normal(0, 10, precision.shape)
    prior, bias, drift = (random_covariance(random, units) for _ in range(3))
    prior_mean = random.normal(0, 10, units)

    polls = filter_polls(arrange_polls(measures, precision, precision * leads, ages), drift)
    mean, covariance = posterior(prior_mean, prior, bias, polls)

    age, series = np.nonzero(precision)
    assert len(polls.leads) == len(set(series))
    reads = measures[series]
    between = reads @ (prior + bias) @ reads.T + np.diag(1 / precision[age, series])
    between += np.minimum.outer(ages[age], ages[age]) * (reads @ drift @ reads.T)
    gain = prior @ reads.T @ np.linalg.inv(between)
    expected = prior_mean + gain @ (leads[age, series] - reads @ prior_mean)
    np.testing.assert_allclose(mean, expected, atol=1e-9)
    np.testing.assert_allclose(covariance, prior - gain @ reads @ prior, atol=1e-9)


def test_the_variance_factors_from_sums_are_those_from_the_residuals():
    random, rows = np.random.default_rng(0), 12
    weights = ElectionWeights(*random.uniform(0.2, 1, (2, 4)))
    coefs = random.normal(size=(4, 2))
    pseudo_observations = np.array([3.0, 15, 30])
    equations, matrix, observed = [], np.diag(pseudo_observations), pseudo_observations.copy()
    for coef, national, local in zip(coefs, *weights, strict=True):
        noise, *components = (random_covariance(random, rows) for _ in range(4))
        target, terms = random.normal(0, 3, rows), random.normal(size=(rows, 2))
        columns = np.column_stack([target, terms])
        equations.append(variance_equations(columns, np.array(components), noise))

        errors, inverse = target - terms @ coef, np.linalg.inv(noise + sum(components))
        for k, weight in enumerate([national, local, local]):
            form = inverse @ components[k] @ inverse
            observed[k] += weight * (errors @ form @ errors - np.trace(form @ noise))
            matrix[k] += [weight * np.trace(form @ component) for component in components]
    factors = fit_variance_factors(equations, coefs, weights)
    np.testing.assert_allclose(factors, np.linalg.solve(matrix, observed))


def test_a_fit_learns_the_results_that_it_is_given_and_not_those_of_an_earlier_fit():
    tester = backtester()
    X = tester.fitter.inputs(StateSpace()).X.assign(actual=tester.panel.actual.ravel())
    X = X[StateSpace().training_rows(X)].loc[2008:2016]
    y = X.pop("actual")
    changed = y.copy()
    changed.loc[2012, "OH"] += 10

    first = StateSpace().fit(X, y).coefficients()
    second = StateSpace().fit(X, changed).coefficients()
    assert second["bias_sd/own"] > first["bias_sd/own"] + 0.01
    # A column that the model does not read makes these new elections, of which nothing is cached.
    assert second == pytest.approx(StateSpace().fit(X.assign(unread=0.0), changed).coefficients())
    assert StateSpace().fit(X, y).coefficients() == first
