"""A synthetic distribution against its formula."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ballotbench.forecasts.joint import CHUNK, Distribution, Draws, marginals, similarity
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR

UNITS = PRESIDENTIAL_CALENDAR.units[:56]
TRAITS = np.random.default_rng(0).normal(0, 0.3, (51, 2))


def test_similarity_falls_with_distance_and_with_unlike_traits():
    traits = np.zeros((51, 2))
    traits[UNITS.get_loc("IN")] = 0.3, 0.4
    ohio = pd.Series(similarity(PRESIDENTIAL_CALENDAR, traits)[UNITS.get_loc("OH")], UNITS[:51])
    assert ohio[["MI", "IA", "PA", "IN"]].tolist() == pytest.approx(np.exp([0, -0.5, -1, -0.25]))


def test_the_loadings_give_the_stated_covariance():
    own = np.append(np.linspace(1, 3, 51), [6.0] * 5)
    factor = Distribution(
        PRESIDENTIAL_CALENDAR, np.full(56, 50.0), 4, 3, own, TRAITS, 10
    ).loadings()
    states = 4 + 3 * similarity(PRESIDENTIAL_CALENDAR, TRAITS) + np.diag(own[:51])
    heads = UNITS.get_indexer(UNITS.str[:2])
    expected = states[np.ix_(heads, heads)]
    # Deviations of variance 6 that sum to zero over Maine's two and Nebraska's three.
    expected[51:53, 51:53] += [[6, -6], [-6, 6]]
    expected[53:, 53:] += 9 * np.eye(3) - 3
    np.testing.assert_allclose(factor @ factor.T, expected)


@pytest.mark.parametrize("df", [4, np.inf])
def test_the_marginals_are_scipys_but_for_the_last_points(df):
    share, sd = np.array([1.0, 48, 99]), np.array([3.0, 2, 3])
    law = stats.t(df, share, sd / stats.t(df).std())
    found, cut_off = marginals(share, sd, df), marginals(share, sd, df, bounded=False)
    for level in (80, 95):
        expected = np.array(law.interval(level / 100))
        ends = np.array([found[f"lo{level}"], found[f"hi{level}"]])
        inner = np.abs(expected - 50) < 48
        np.testing.assert_allclose(ends[inner], expected[inner])
        assert ((ends > 0) & (ends < 100)).all()
        ends = [cut_off[f"lo{level}"], cut_off[f"hi{level}"]]
        np.testing.assert_allclose(ends, expected.clip(0, 100))
    np.testing.assert_allclose(found["win_prob"], law.sf(50).clip(1e-12, 1 - 1e-12))


def test_a_distribution_gives_as_many_draws_as_asked_and_a_forecaster_all_of_theirs():
    joint = Distribution(PRESIDENTIAL_CALENDAR, np.full(56, 50.0), 4, 3, np.ones(56), TRAITS, 10)
    drawn = np.concatenate([*joint.chunks(CHUNK + 3, 0)])
    assert len(np.unique(drawn, axis=0)) == len(drawn) == CHUNK + 3
    np.testing.assert_array_equal(np.concatenate([*Draws(joint.units, drawn).chunks(5, 0)]), drawn)
