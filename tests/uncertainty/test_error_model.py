"""On synthetic elections, whose error sizes are known."""

import numpy as np
import pandas as pd
import pytest
from support import electors_of

from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Distribution, similarity
from ballotbench.forecasts.seats import simulate
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.uncertainty.error_model import Residuals, fit_variances
from ballotbench.uncertainty.from_errors import win_rates
from ballotbench.uncertainty.settings import Uncertainty
from ballotbench.uncertainty.widening import Widening, widen

NATIONAL, SHARED, OWN, THIN, DF = 4.0, 3.0, 2.0, 6.0, 10
RANDOM = np.random.default_rng(0)
TRAITS, SHARE = 0.25 * RANDOM.normal(size=(51, 6)), RANDOM.normal(50, 8, 56)
ALIKE = similarity(PRESIDENTIAL_CALENDAR, TRAITS)
GAP = (np.arange(56) % 3 == 0).astype(float)


def synthetic_errors(elections, seed):
    """Drawn with numpy alone, not with the code under test."""
    random = np.random.default_rng(seed)
    covariance = NATIONAL + SHARED * ALIKE + np.diag(OWN + THIN * GAP[:51])
    normal = random.multivariate_normal(np.zeros(51), covariance, elections)
    errors = normal * np.sqrt((DF - 2) / random.chisquare(DF, (elections, 1)))
    return np.hstack([errors, np.full((elections, 5), np.nan)])


def fit(errors, kind="correlated", apart=0):
    shape = (1, *errors.shape)
    apart = np.broadcast_to(apart, shape[:2])
    residuals = Residuals(
        np.broadcast_to(SHARE, shape), errors[None], np.broadcast_to(GAP, shape), apart
    )
    return fit_residuals(residuals, SHARE, GAP, Uncertainty(kind, DF))


def fit_residuals(residuals, share, gap, uncertainty):
    races = PRESIDENTIAL_CALENDAR
    fitted = fit_variances(races, residuals, ALIKE[None], share[None], gap[None], uncertainty)
    return widen(fitted, Widening(), races, correlated=uncertainty.is_correlated)


def variances(sizes):
    return sizes.totals(PRESIDENTIAL_CALENDAR, np.full((1, 51), 1 / 51), ALIKE[None])[:, :56]


def test_the_correlated_model_recovers_each_part():
    sizes = fit(synthetic_errors(3000, 1))
    own, thin = (sizes.own[0, :51][GAP[:51] == gap].mean() for gap in (0, 1))
    expected = [NATIONAL, SHARED, OWN, OWN + THIN]
    assert [sizes.national[0], sizes.shared[0], own, thin] == pytest.approx(expected, rel=0.1)


def test_purged_rows_do_not_bias_the_parts():
    errors = synthetic_errors(3000, 2)
    errors[np.random.default_rng(3).random(errors.shape) < 0.4] = np.nan
    sizes = fit(errors)
    assert [sizes.national[0], sizes.shared[0]] == pytest.approx([NATIONAL, SHARED], rel=0.12)


def test_wild_elections_long_ago_do_not_widen_the_intervals():
    errors = synthetic_errors(400, 4)
    era = np.repeat([1, 14], 200)
    wild = fit(errors * np.where(era > 1, 3, 1)[:, None], apart=era)
    np.testing.assert_allclose(variances(wild), variances(fit(errors[:200])), rtol=0.1)


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("correlated", 0.75, 0.85), ("independent", 0, 0.6)]
)
def test_only_correlated_errors_cover_the_electors(data, kind, low, high):
    electors = electors_of(data, 1968).to_numpy()
    table = pd.DataFrame(
        {
            "election": 1968,
            "unit": PRESIDENTIAL_CALENDAR.units[:51],
            "share": SHARE[:51],
            "electors": electors,
        }
    )
    centre, covered = np.where(np.arange(56) < 51, SHARE, np.nan), []
    for seed in range(40):
        errors = synthetic_errors(60, seed)
        sizes = fit(errors[:30], kind)
        parts = sizes.national[0], sizes.shared[0], sizes.own[0]
        joint = Distribution(
            PRESIDENTIAL_CALENDAR, centre, *parts, TRAITS, Uncertainty(kind, DF).degrees_of_freedom
        )
        bottom, top = simulate(Forecast(table, {1968: joint}), 1968, draws=4000).interval(80)
        won = ((SHARE - errors[30:])[:, :51] > 50) @ electors
        covered += [*((bottom <= won) & (won <= top))]
    assert low < np.mean(covered) < high


def test_the_win_rate_counts_either_partys_leads_of_the_same_size():
    share, error = np.full((2, 1, 1, 56), np.nan)
    share[0, 0, :4], error[0, 0, :4] = [52.2, 52.8, 47.5, 60], [0, 5, 0, 0]
    residuals = Residuals(share, error, 0 * share, np.zeros((1, 1)))
    rates = win_rates(
        PRESIDENTIAL_CALENDAR,
        residuals,
        np.array([[52.5, 47.5, 55.5]]),
        np.array([[0.8, 0.2, 0.9]]),
    )
    assert rates[0] == pytest.approx([(2 + 0.8) / 4, (1 + 0.2) / 4, 0.9])


def with_districts(errors, variance):
    """Each district's error is its state's plus a deviation. A state's deviations sum to 0."""
    random = np.random.default_rng(5)
    for state, columns in (("ME", slice(51, 53)), ("NE", slice(53, 56))):
        noise = random.normal(size=errors[:, columns].shape)
        noise -= noise.mean(axis=1, keepdims=True)
        noise *= np.sqrt(variance / np.mean(noise**2))
        errors[:, columns] = errors[:, [PRESIDENTIAL_CALENDAR.units.get_loc(state)]] + noise
    return errors


@pytest.mark.parametrize("variance", [1.0, 9.0])
def test_the_districts_variance_around_their_state_is_recovered(variance):
    errors = with_districts(synthetic_errors(1000, 6), variance)
    # A district whose sibling is missing says nothing of how they differ.
    errors[::2, 51] = np.nan
    sizes = fit(errors)
    assert sizes.own[0, 51:] == pytest.approx([variance] * 5, rel=0.05)
    total = pd.Series(variances(sizes)[0], PRESIDENTIAL_CALENDAR.units[:56])
    assert total["NE-2"] - total["NE"] == pytest.approx(variance, rel=0.05)


def test_districts_follow_recent_elections_and_without_any_take_a_states_own_variance():
    recent, old = (with_districts(synthetic_errors(300, 7), variance) for variance in (2, 50))
    sizes = fit(np.vstack([recent, old]), apart=np.repeat([1, 14], 300))
    assert sizes.own[0, 51] == pytest.approx(2, rel=0.05)
    assert fit(synthetic_errors(3000, 1)).own[0, 51] == pytest.approx(OWN, rel=0.1)


def test_a_lopsided_states_variance_grows_with_its_lead_up_to_25_points():
    share = np.resize([50, 62.5, 25, 95], 56)
    variance = np.resize([2, 2 + 8 / 4, 2 + 8, 2 + 8], 56)
    errors = np.sqrt(variance) * np.random.default_rng(8).normal(size=(1, 2000, 56))
    residuals = Residuals(share + 0 * errors, errors, 0 * errors, np.zeros((1, 2000)))
    sizes = fit_residuals(residuals, share, np.zeros(56), Uncertainty("independent"))
    np.testing.assert_allclose(sizes.own[0, :4], variance[:4], rtol=0.07)


def test_independent_errors_keep_each_states_whole_variance():
    sizes = fit(synthetic_errors(3000, 1), "independent")
    assert (sizes.national[0], sizes.shared[0]) == (0, 0)
    np.testing.assert_allclose(sizes.own[0, :51], NATIONAL + SHARED + OWN + THIN * GAP[:51], 0.1)


def test_a_national_miss_is_remembered_four_times_as_long():
    errors = np.random.default_rng(9).normal(0, 1, (400, 56))
    errors[200:] += np.resize([3, -3], (200, 1))
    sizes = fit(errors, apart=np.repeat([0, 6], 200))
    # The old elections weigh exp(-6 / 1.5 / 4). The ratio leaves out the calibration.
    weight = np.exp(-1) / (1 + np.exp(-1))
    assert sizes.national[0] / sizes.own[0, 1] == pytest.approx(9 * weight, rel=0.1)


def test_a_part_that_never_showed_keeps_a_floor():
    errors = np.random.default_rng(10).normal(0, 2, (2000, 56))
    sizes = fit(errors)
    own, thin = sizes.own[0, 1], sizes.own[0, 0] - sizes.own[0, 1]
    assert thin / own == pytest.approx(0.25, rel=0.1)
    assert sizes.national[0] / own == pytest.approx(0.25 / 51, rel=0.15)
