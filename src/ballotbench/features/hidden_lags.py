"""Which results a user's column holds, whatever it is called and however it is scaled."""

from collections.abc import Callable, Sequence

import numpy as np

from ballotbench.core.arrays import Array

_LAG_SETS = ((1,), (2,), (3,), (4,), (1, 2), (1, 2, 3), (1, 2, 3, 4))
_LOOSEST = 0.04
"""The misfit of results that were rounded to whole points. The best polls have about 0.1."""
_CHANCE = 1e-6
"""How seldom a few honest values may fit by luck."""
_USUAL_MISFIT = 0.3
_FEWEST_IN_ORDER = 30
_FEWEST_WINNERS = {True: 150, False: 40}
"""To call one election's states all right is honest. To call three elections' is not."""


def lags_held(column: Array, results: Callable[[int], Sequence[Array]]) -> set[int]:
    """The lags of the results that the column is a function of; 0 is its own election.

    `column` is elections by units. `results(lag)` gives the same grid for each way of stating
    a result, the two-party share first and the nation's share last.
    """
    found = {lag for lag in range(5) if _names_winners(column, results(lag)[0], own=lag == 0)}
    forms: list[tuple[int, ...]] = [(form,) for form in range(len(results(0)))]
    groups = [(slice(election, election + 1), forms[:-1]) for election in range(len(column))]
    # A lean is a share less the nation's, which only shows across elections.
    for rows, ways in [*groups, (slice(None), [*forms, (0, -1)])]:
        if (~np.isnan(column[rows])).sum() < 3:
            continue
        terms = [
            [[results(lag)[form][rows].ravel() for form in way] for lag in range(5)] for way in ways
        ]
        found |= _fitting_lags(column[rows].ravel(), terms)
    return found


def _fitting_lags(values: Array, ways: Sequence[Sequence[Sequence[Array]]]) -> set[int]:
    """`ways` holds the terms to regress on, by way of stating the results and by lag."""

    def misfit(lags: Sequence[int]) -> float:
        return min(_misfit(values, [term for lag in lags for term in way[lag]]) for way in ways)

    if in_order := {lag for lag, terms in enumerate(ways[0]) if _same_order(values, terms[0])}:
        return in_order
    earlier = [misfit(lags) for lags in _LAG_SETS]
    if min(earlier) < 1:
        # The fewest lags that fit about as well as any.
        bound = min(1, 2 * min(earlier) + 1e-6)
        return set(next(lags for lags, fit in zip(_LAG_SETS, earlier, strict=True) if fit <= bound))
    # The result itself, or the swing to it.
    return {0} if min(misfit([0]), misfit([0, 1])) < min(1, min(earlier) / 2) else set()


def _same_order(values: Array, shares: Array) -> bool:
    """Whether the values rise or fall strictly with the shares, as a logit or a rank does."""
    rows = ~np.isnan(values + shares)
    steps = np.sign(np.diff(values[rows][np.argsort(shares[rows])]))
    return bool(abs(steps.sum()) == np.count_nonzero(steps) >= _FEWEST_IN_ORDER)


def _misfit(values: Array, terms: Sequence[Array]) -> float:
    """The residuals' spread over the values', as a fraction of what counts as an exact fit."""
    design = np.column_stack([np.ones(len(values)), *terms])
    rows = ~np.isnan(values + design.sum(axis=1))
    values, design = values[rows], design[rows]
    spare = len(np.unique(values)) - design.shape[1]
    if spare < 1 or not np.isfinite(values).all():
        return np.inf
    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    exact = min(_LOOSEST, _USUAL_MISFIT * _CHANCE ** (1 / spare))
    return float(residuals.std() / values.std() / exact)


def _names_winners(column: Array, shares: Array, *, own: bool) -> bool:
    rows = ~np.isnan(column + shares)
    values, won = column[rows], shares[rows] > 50
    if rows.sum() < _FEWEST_WINNERS[own] or len(np.unique(values)) != 2:
        return False
    return len(np.unique((values == values.max()) == won)) == 1
