"""On synthetic elections, whose error sizes are known."""

import numpy as np
import pandas as pd
import pytest
from support import electors_of

from ballotbench.backtesting.error_model import Residuals, Uncertainty, win_rates
from ballotbench.core.forecast import Forecast
from ballotbench.core.joint import Distribution, similarity
from ballotbench.core.president import PRESIDENT
from ballotbench.core.seats import simulate

NATIONAL, SHARED, OWN, THIN, DF = 4.0, 3.0, 2.0, 6.0, 10
RANDOM = np.random.default_rng(0)
TRAITS, SHARE = 0.25 * RANDOM.normal(size=(51, 6)), RANDOM.normal(50, 8, 56)
ALIKE = similarity(PRESIDENT, TRAITS)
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
    return Uncertainty(kind, DF).fit(PRESIDENT, residuals, ALIKE[None], SHARE[None], GAP[None])


def variances(sizes):
    return sizes.of_units(PRESIDENT, np.full((1, 51), 1 / 51), ALIKE[None])[:, :56]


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
        {"election": 1968, "unit": PRESIDENT.units[:51], "share": SHARE[:51], "electors": electors}
    )
    centre, covered = np.where(np.arange(56) < 51, SHARE, np.nan), []
    for seed in range(40):
        errors = synthetic_errors(60, seed)
        sizes = fit(errors[:30], kind)
        parts = sizes.national[0], sizes.shared[0], sizes.own[0]
        joint = Distribution(PRESIDENT, centre, *parts, TRAITS, Uncertainty(kind, DF).tails)
        bottom, top = simulate(Forecast(table, {1968: joint}), 1968, draws=4000).interval(80)
        won = ((SHARE - errors[30:])[:, :51] > 50) @ electors
        covered += [*((bottom <= won) & (won <= top))]
    assert low < np.mean(covered) < high


def test_the_win_rate_counts_either_partys_leads_of_the_same_size():
    share, error = np.full((2, 1, 1, 56), np.nan)
    share[0, 0, :4], error[0, 0, :4] = [52.2, 52.8, 47.5, 60], [0, 5, 0, 0]
    residuals = Residuals(share, error, 0 * share, np.zeros((1, 1)))
    rates = win_rates(
        PRESIDENT, residuals, np.array([[52.5, 47.5, 55.5]]), np.array([[0.8, 0.2, 0.9]])
    )
    assert rates[0] == pytest.approx([(2 + 0.8) / 4, (1 + 0.2) / 4, 0.9])
