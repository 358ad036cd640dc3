"""Least squares that asks whether values are a linear function of some terms, and of which."""

import numpy as np

from ballotbench.core.arrays import Array

_LOOSEST = 0.04
"""The misfit of results that were rounded to whole points. The best polls have about 0.1."""
_LOOSEST_IF_ROUNDED = 0.12
"""A mean varies less than a result, so its rounding can be a larger part of its spread."""
_ROUNDING_MARGIN = 1.25
"""Room for a sample of rounding errors to be larger than expected."""
_CHANCE = 1e-6
"""How seldom a few honest values may fit by luck."""
_USUAL_MISFIT = 0.3
"""A fit counts only if its misfit stays below this after allowing for luck."""
_LEAST_COVER = 0.4
"""The fraction of a group's cells that a term must cover to be used. It is under a half, since
only about half of the Senate's races have a presidential result of their year."""
_FLOATING_POINT = 1e-8
_RIDGE = 1e-13
_NEEDED_F = 20
"""A term is needed if its F statistic is above this, which is 4.5 standard errors."""


class Regressions:
    """Many regressions at once, each with an intercept, on the cells that have all its terms.

    `terms` runs over candidates, groups, terms and cells, and `known` over groups and cells. A
    term that most of a group's known cells lack, such as a lag from before the first election,
    is left out of that group's regression.
    """

    def __init__(self, terms: Array, known: Array) -> None:
        present = ~np.isnan(terms) & known[:, None]
        self.used = present.sum(axis=-1) > _LEAST_COVER * known.sum(axis=-1)[:, None]
        self.cells = known & (present | ~self.used[..., None]).all(axis=-2)
        self.terms = _centred(terms, self.cells[..., None, :] & self.used[..., None])
        gram = self.terms @ self.terms.mT
        # A trace of ridge makes terms that are left out, or that repeat others, harmless.
        ridge = _RIDGE * (1 + np.trace(gram, axis1=-2, axis2=-1))
        self._gram = gram + ridge[..., None, None] * np.eye(gram.shape[-1])

    def misfits(self, values: Array, rounding: float) -> Array:
        """Return how closely each regression reproduces the values, or inf if not closely.

        A near-perfect fit shows that a user's column was computed from election results. The array
        runs over candidate regressions and groups of cells, and holds a bound on each misfit.

        The misfit is the residuals' standard deviation over the values'. With d degrees of
        freedom, luck shrinks it by a factor f about once in f^-d times, so the bound is
        misfit / chance^(1/d). A repeated value, such as a state's area in each election, is no
        new evidence, so d counts distinct values. `rounding` is the values' `rounding_error`.
        """
        y = _centred(values, self.cells)
        weights = np.linalg.solve(self._gram, self.terms @ y[..., None])
        residuals = y - (weights.mT @ self.terms)[..., 0, :]
        cell_count = self.cells.sum(axis=-1)
        parameters = 1 + self.used.sum(axis=-1)
        with np.errstate(all="ignore"):
            residual_sd = np.sqrt(np.square(residuals).sum(axis=-1) / (cell_count - parameters))
            value_sd = np.sqrt(np.square(y).sum(axis=-1) / (cell_count - 1))
            misfit = residual_sd / value_sd + _FLOATING_POINT
        loosest = np.where(residual_sd < rounding, _LOOSEST_IF_ROUNDED, _LOOSEST)

        bounds = np.full(misfit.shape, np.inf)
        for candidate, group in np.argwhere((cell_count > parameters) & (misfit < loosest)):
            distinct_values = set(values[group, self.cells[candidate, group]].tolist())
            freedom = len(distinct_values) - parameters[candidate, group]
            if freedom >= 1:
                bounds[candidate, group] = misfit[candidate, group] / _CHANCE ** (1 / freedom)
        return np.where(bounds < _USUAL_MISFIT, bounds, np.inf)


def _centred(values: Array, cells: Array) -> Array:
    """Return the values less their mean over the masked cells of the last axis, and 0 elsewhere."""
    values = np.where(cells, values, 0)
    means = values.sum(axis=-1, keepdims=True) / cells.sum(axis=-1, keepdims=True).clip(min=1)
    return np.where(cells, values - means, 0)


def least_squares(terms: Array, y: Array) -> tuple[Array, float]:
    """Regress y on the terms with an intercept, and return the weights and the residual sd.

    `terms` runs over terms and cells, and each term must have a mean of 0. The standard deviation
    is kept just above 0, so that callers can divide by it.
    """
    y = y - y.mean()
    weights = np.linalg.lstsq(terms.T, y)[0]
    residual_sd = np.sqrt(np.square(y - weights @ terms).sum() / (len(y) - 1 - len(terms)))
    return weights, float(max(residual_sd, _FLOATING_POINT * y.std()))


def needed_terms(terms: Array, y: Array) -> Array:
    """Return the positions of the regressors that backward elimination keeps.

    The regressors are election results, so those that remain show which results the user's column
    `y` was made from. Each step drops the one with the least F = weight^2 / (s^2 [(X'X)^-1]_jj).
    `terms` is regressors by observations.
    """
    kept = np.arange(len(terms))
    while len(kept) > 1:
        weights, residual_sd = least_squares(terms[kept], y)
        gram = terms[kept] @ terms[kept].T
        inverse = np.linalg.inv(gram + _RIDGE * (1 + gram.trace()) * np.eye(len(kept)))
        f_statistics = np.square(weights / residual_sd) / inverse.diagonal()
        if f_statistics.min() > _NEEDED_F:
            break
        kept = np.delete(kept, f_statistics.argmin())
    return kept


def rounding_error(values: Array) -> float:
    """Return the largest residual standard deviation that the values' rounding could explain.

    A user's column that was computed from results and then rounded fits them only this closely, and
    must still count as an exact fit.

    Rounding to a step leaves step / sqrt(12). The step is the values' last decimal place.
    """
    error = _FLOATING_POINT * values.std()
    for decimals in range(7):
        if np.allclose(values, values.round(decimals), rtol=1e-12, atol=0):
            error = 10.0**-decimals / np.sqrt(12)
            break
    return float(_ROUNDING_MARGIN * error)
