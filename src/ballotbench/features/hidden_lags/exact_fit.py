"""Least squares that asks whether values are a linear function of some terms, and of which."""

import numpy as np

from ballotbench.core.arrays import Array

_MAX_MISFIT = 0.04
"""A misfit is the residuals' standard deviation over the values'. This is that of results that
were rounded to whole points. The best polls have about 0.1."""
_MAX_MISFIT_IF_ROUNDED = 0.12
"""A mean varies less than a result, so its rounding can be a larger part of its spread."""
_ROUNDING_MARGIN = 1.25
"""Room for a sample of rounding errors to be larger than expected."""
_CHANCE = 1e-6
"""The chance that we accept of taking values for results when they only fit by luck."""
_MAX_MISFIT_AFTER_LUCK = 0.3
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

    A cell is one unit, such as a state, in one election, and a term is a regressor. `terms` is
    candidates by groups by terms by cells. A candidate is one form of the results, such as share or
    margin, and each group of cells is fitted separately. `known`, groups by cells, marks where the
    column under test has a value. A term that most of a group's known cells lack, such as a lag
    from before the first election, is left out of that group's regression.
    """

    def __init__(self, terms: Array, known: Array) -> None:
        has_value = ~np.isnan(terms) & known[:, None]
        # `used` marks the terms that enter each regression, and `cells` the cells that have them
        # all.
        self.used = has_value.sum(axis=-1) > _LEAST_COVER * known.sum(axis=-1)[:, None]
        self.cells = known & (has_value | ~self.used[..., None]).all(axis=-2)
        self.terms = _centred(terms, self.cells[..., None, :] & self.used[..., None])
        # This is X'X for every regression.
        gram = self.terms @ self.terms.mT
        # A trace of ridge makes terms that are left out, or that repeat others, harmless.
        ridge = _RIDGE * (1 + np.trace(gram, axis1=-2, axis2=-1))
        self._gram = gram + ridge[..., None, None] * np.eye(gram.shape[-1])

    def misfits(self, values: Array, rounding: float) -> Array:
        """Return how closely each regression reproduces the values, or inf if not closely.

        `values` is a user's column, as groups by cells. A near-perfect fit shows that it was
        computed from election results. The misfit is the residuals' standard deviation over the
        values'. `rounding` is the residual standard deviation that rounding alone could leave.

        A fit to few values can be close by luck. With d degrees of freedom, luck shrinks the misfit
        by a factor f with a chance of about f^d. So we return misfit / chance^(1/d), the largest
        that the true misfit could plausibly be, as candidates by groups. A repeated value, such as
        a state's area in each election, is no new evidence, so d counts distinct values.
        """
        y = _centred(values, self.cells)
        slopes = np.linalg.solve(self._gram, self.terms @ y[..., None])
        residuals = y - (slopes.mT @ self.terms)[..., 0, :]
        cell_count = self.cells.sum(axis=-1)
        parameter_count = 1 + self.used.sum(axis=-1)
        with np.errstate(all="ignore"):
            residual_variance = np.square(residuals).sum(axis=-1) / (cell_count - parameter_count)
            residual_sd = np.sqrt(residual_variance)
            value_sd = np.sqrt(np.square(y).sum(axis=-1) / (cell_count - 1))
            misfit = residual_sd / value_sd + _FLOATING_POINT
        max_misfit = np.where(residual_sd < rounding, _MAX_MISFIT_IF_ROUNDED, _MAX_MISFIT)

        bounds = np.full(misfit.shape, np.inf)
        for candidate, group in np.argwhere((cell_count > parameter_count) & (misfit < max_misfit)):
            distinct_values = set(values[group, self.cells[candidate, group]].tolist())
            degrees_of_freedom = len(distinct_values) - parameter_count[candidate, group]
            if degrees_of_freedom >= 1:
                shrinkage_by_luck = _CHANCE ** (1 / degrees_of_freedom)
                bounds[candidate, group] = misfit[candidate, group] / shrinkage_by_luck
        return np.where(bounds < _MAX_MISFIT_AFTER_LUCK, bounds, np.inf)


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
    # Values with more than six decimals are taken to be unrounded.
    error = _FLOATING_POINT * values.std()
    for decimals in range(7):
        if np.allclose(values, values.round(decimals), rtol=1e-12, atol=0):
            error = 10.0**-decimals / np.sqrt(12)
            break
    return float(_ROUNDING_MARGIN * error)
