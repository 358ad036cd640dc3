"""The regression that estimates house effects, likely-voter gaps and the national trend.

One ridge regression fits all three, since each would otherwise be mistaken for the others:

    lead = level[unit] + gap[population] + trend[age] + house[pollster] + noise.

The gaps and the house effects have normal priors around 0. The trend is a weekly random walk
that is 0 on the day of the average. The units' levels have no prior.
"""

import numpy as np
from scipy import sparse

from ballotbench.core.arrays import Array
from ballotbench.features.aggregator.questions import Population, Questions
from ballotbench.features.aggregator.settings import Averaging

# The priors' standard deviations, in points of the two-party share.
_HOUSE_EFFECT_SD = 1.0
_POPULATION_GAP_SD = 1.0
_WEEKLY_DRIFT_SD = 0.35

_TREND_WEEKS = 52
"""The trend is taken to be flat before this many weeks ago."""


def estimate_distortions(
    questions: Questions, weight: Array, day: int, settings: Averaging, *, include_trend: bool
) -> Array:
    """Return, for each question, the points to subtract from its lead to make it comparable.

    The distortion is the question's fitted house effect plus its population's gap from likely
    voters. With `include_trend`, it also holds how far the nation stood, during the fieldwork,
    from where it stands on `day`. An ingredient that `settings` turns off contributes 0.
    """
    level_columns = _one_entry_per_row(questions.unit, 1.0)
    gap_columns = _population_columns(questions, settings)
    trend_columns = _trend_columns(day - questions.end_day, settings)
    design = sparse.hstack([level_columns, gap_columns, trend_columns], format="csr")
    has_house_effect = questions.has_pollster & settings.house_effects
    house_columns = _one_entry_per_row(questions.pollster, has_house_effect)

    levels = slice(0, level_columns.shape[1])
    gaps = slice(levels.stop, levels.stop + gap_columns.shape[1])
    trend = slice(gaps.stop, design.shape[1])
    penalty = np.zeros((design.shape[1], design.shape[1]))
    penalty[gaps, gaps] = np.eye(gap_columns.shape[1]) / _POPULATION_GAP_SD**2
    penalty[trend, trend] = _random_walk_penalty(trend_columns.shape[1])

    effects, house_effects = _fit_ridge(design, penalty, house_columns, questions.lead, weight)
    # A unit's level is what the average sets out to measure, so it is no distortion.
    effects[levels] = 0
    if not include_trend:
        effects[trend] = 0
    return np.asarray(design @ effects + house_columns @ house_effects)


def _population_columns(questions: Questions, settings: Averaging) -> sparse.csr_array:
    """Return the design's dummy columns for questions put to registered voters or to adults.

    Likely voters are the baseline, and a question with no stated population is left as it is.
    """
    has_gap = np.isin(questions.population, (Population.REGISTERED_VOTERS, Population.ADULTS))
    return _one_entry_per_row(questions.population, has_gap & settings.likely_voters)


def _trend_columns(age_in_days: Array, settings: Averaging) -> sparse.csr_array:
    """Return the design's columns for the national trend 1, 2, 3... weeks ago.

    The trend is linear between whole weeks, so a question that is 2.25 weeks old has 0.75 in
    week 2 and 0.25 in week 3. Week 0 has no column, which fixes today's trend at 0.
    """
    if settings.trend:
        age_in_weeks = np.minimum(age_in_days / 7, _TREND_WEEKS)
    else:
        age_in_weeks = np.zeros(len(age_in_days))
    whole_weeks = age_in_weeks.astype(int)
    fraction = age_in_weeks % 1
    width = whole_weeks.max() + 2
    newer_week = _one_entry_per_row(whole_weeks, 1 - fraction, width)
    older_week = _one_entry_per_row(whole_weeks + 1, fraction, width)
    return (newer_week + older_week)[:, 1:]


def _random_walk_penalty(weeks: int) -> Array:
    """Return the prior precision matrix P of a random walk t[1..weeks] that starts at t[0] = 0.

    t' P t is the sum over weeks of ((t[k] - t[k - 1]) / `_WEEKLY_DRIFT_SD`)^2.
    """
    steps = np.diff(np.eye(weeks + 1), axis=0)[:, 1:] / _WEEKLY_DRIFT_SD
    return np.asarray(steps.T @ steps)


def _fit_ridge(
    design: sparse.csr_array,
    penalty: Array,
    house_columns: sparse.csr_array,
    lead: Array,
    weight: Array,
) -> tuple[Array, Array]:
    """Fit lead = X b + H h by weighted ridge regression, and return b and the house effects h.

    X is the `design`, with the ridge `penalty` P, and H the `house_columns`. There may be
    hundreds of pollsters, but each question has only one, so V = (H'WH + I / sd^2)^-1 is
    diagonal and h can be eliminated before solving. With C = H'WX:

        (X'WX - C'VC + P) b = X'Wy - C'V H'Wy,    h = V H'Wy - V C b.
    """
    weighted_design = sparse.diags_array(weight) @ design
    house_variance = 1 / (house_columns.T @ weight + 1 / _HOUSE_EFFECT_SD**2)  # V's diagonal
    cross_products = house_columns.T @ weighted_design  # C, pollsters by columns of X
    shrunk_house_means = house_variance * (house_columns.T @ (weight * lead))  # V H'Wy

    explained_by_houses = cross_products.T @ sparse.diags_array(house_variance) @ cross_products
    left_side = (design.T @ weighted_design - explained_by_houses).toarray() + penalty
    right_side = weighted_design.T @ lead - cross_products.T @ shrunk_house_means
    effects = np.linalg.solve(left_side, right_side)
    house_effects = shrunk_house_means - house_variance * (cross_products @ effects)
    return effects, house_effects


def _one_entry_per_row(
    columns: Array, values: Array | float, width: int | None = None
) -> sparse.csr_array:
    """Return a sparse matrix whose row i holds `values[i]` in `columns[i]`, and 0 elsewhere.

    With values of 1, these are the dummy variables of a category.
    """
    rows = len(columns)
    if width is None:
        width = columns.max() + 1
    entries = np.full(rows, values, dtype=float)
    return sparse.csr_array((entries, columns, np.arange(rows + 1)), shape=(rows, width))
