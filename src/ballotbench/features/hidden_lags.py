"""Which results a user's column holds, whatever it is called and however it is scaled."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ballotbench.core.arrays import Array

_LAG_SETS = ((1,), (2,), (3,), (4,), (1, 2), (1, 2, 3), (1, 2, 3, 4))
_OWN_SETS = ((0,), (0, 1))
"""The result itself, or the swing to it."""
_NEGLIGIBLE = 1e-13
_LOOSEST = 0.04
"""The misfit of results that were rounded to whole points. The best polls have about 0.1."""
_CHANCE = 1e-6
"""How seldom a few honest values may fit by luck."""
_USUAL_MISFIT = 0.3
_FEWEST_IN_ORDER = 30
_FEWEST_WINNERS = {True: 150, False: 40}
"""To call one election's states all right is honest. To call three elections' is not."""


class LagFinder:
    """Regresses columns on the results. Every column meets the same regressions, so they are kept.

    `results(lag)` gives a grid of elections by units for each way of stating a result, the
    two-party share first and the nation's share last.
    """

    def __init__(self, results: Callable[[int], Sequence[Array]]) -> None:
        self.results = np.array([results(lag) for lag in range(5)])
        """By lag, way, election and unit."""
        self._regressions = lru_cache(128)(self._regressions_of)

    def lags_held(self, column: Array) -> set[int]:
        """The lags of the results that a grid is a function of; 0 is its own election."""
        shares = self.results[:, 0]
        found = {lag for lag in range(5) if _names_winners(column, shares[lag], own=lag == 0)}
        for election in [*range(len(column)), None]:
            rows = slice(None) if election is None else election
            values = column[rows].ravel()
            if (known := ~np.isnan(values)).sum() < 3:
                continue
            in_order = {lag for lag in range(5) if _same_order(values, shares[lag, rows].ravel())}
            found |= in_order or _fitting_lags(
                self._regressions(election, known.tobytes()).misfits(values[known])
            )
        return found

    def _regressions_of(self, election: int | None, known: bytes) -> "_Regressions":
        """For the `known` cells of one election, or of all: each set of lags in each way."""
        forms: list[list[int]] = [[form] for form in range(self.results.shape[1])]
        # A lean is a share less the nation's, which only shows across elections.
        ways = [*forms, [0, -1]] if election is None else forms[:-1]
        results = self.results if election is None else self.results[:, :, election]
        results = results.reshape(5, len(forms), -1)[..., np.frombuffer(known, bool)]
        return _Regressions(
            [
                [np.concatenate(results[np.ix_(lags, way)]) for way in ways]
                for lags in (*_LAG_SETS, *_OWN_SETS)
            ]
        )


class _Regressions:
    """Least squares on several designs, each with an intercept and on the cells that it has.

    `terms` holds an array of terms by cells for each set of lags and each way.
    """

    def __init__(self, terms: Sequence[Sequence[Array]]) -> None:
        self.widths = np.array([[1 + len(one) for one in ways] for ways in terms])
        designs = np.zeros((*self.widths.shape, self.widths.max(), terms[0][0].shape[1]))
        for lags, way in np.ndindex(self.widths.shape):
            designs[lags, way, 0] = 1
            designs[lags, way, 1 : self.widths[lags, way]] = terms[lags][way]
        self.cells: Array = ~np.asarray(np.isnan(designs).any(axis=2))
        designs = np.where(self.cells[:, :, None], designs, 0)
        _, sizes, directions = np.linalg.svd(designs, full_matrices=False)
        self.basis = directions * (sizes > _NEGLIGIBLE * sizes[..., :1])[..., None]
        """Orthonormal rows Q that span each design, so that the fit to y is Q'Qy."""

    def misfits(self, values: Array) -> Array:
        """By set of lags, the least misfit of any way.

        That is the residuals' spread over the values', as a fraction of what counts as exact.
        """
        cells, order = self.cells, np.argsort(values)
        starts = np.unique(values[order], return_index=True)[1]
        distinct = np.logical_or.reduceat(cells[..., order], starts, axis=2).sum(axis=2)
        spare = distinct - self.widths
        fits = (spare >= 1) & ~(cells & np.isinf(values)).any(axis=2)
        with np.errstate(all="ignore"):
            y = np.where(cells, values, 0)
            y -= cells * (y.sum(axis=2) / cells.sum(axis=2))[..., None]
            residuals = y - ((self.basis @ y[..., None]).mT @ self.basis)[..., 0, :]
            spread = np.linalg.norm(residuals, axis=2) / np.linalg.norm(y, axis=2)
            exact = np.minimum(_LOOSEST, _USUAL_MISFIT * _CHANCE ** (1 / spare))
            return np.asarray(np.where(fits, spread / exact, np.inf).min(axis=1))


def _fitting_lags(misfits: Array) -> set[int]:
    earlier, own = np.split(misfits, [len(_LAG_SETS)])
    if min(earlier) < 1:
        # The fewest lags that fit about as well as any.
        bound = min(1, 2 * min(earlier) + 1e-6)
        return set(next(lags for lags, fit in zip(_LAG_SETS, earlier, strict=True) if fit <= bound))
    return {0} if min(own) < min(1, min(earlier) / 2) else set()


def _same_order(values: Array, shares: Array) -> bool:
    """Whether the values rise or fall strictly with the shares, as a logit or a rank does."""
    rows = ~np.isnan(values + shares)
    steps = np.sign(np.diff(values[rows][np.argsort(shares[rows])]))
    return bool(abs(steps.sum()) == np.count_nonzero(steps) >= _FEWEST_IN_ORDER)


def _names_winners(column: Array, shares: Array, *, own: bool) -> bool:
    rows = ~np.isnan(column + shares)
    values, won = column[rows], shares[rows] > 50
    if rows.sum() < _FEWEST_WINNERS[own] or len(np.unique(values)) != 2:
        return False
    return len(np.unique((values == values.max()) == won)) == 1
