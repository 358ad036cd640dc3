"""Least squares for many sets of weights at once, and standard errors clustered by election."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ballotbench.core.arrays import Array

_ROUNDING = 1e-13
"""An eigenvalue below this fraction of the terms' sum of squares is only rounding error."""


class LinearFits(NamedTuple):
    """One linear regression for each set of weights."""

    coefs: Array
    """Sets x (1 + terms): the intercept, and then the slopes."""
    determined: Array
    """For each set, whether its rows determine a single solution."""

    def predict(self, design: Array) -> Array:
        """Return each set's fitted value for each row of `design`, as sets x rows."""
        intercepts, slopes = self.coefs[:, :1], self.coefs[:, 1:]
        return np.asarray(intercepts + slopes @ design.T)


def least_squares(design: Array, y: Array, weights: Array, penalty: float = 0) -> LinearFits:
    """Regress `y` on `design` (rows x terms) once for each row of `weights` (sets x rows).

    Each row of weights is one training set of a backtest, with 0 for the rows that it leaves out,
    so one call fits every fold.

    The slopes b solve (X'WX + penalty I) b = X'Wy, where X and y are centred on their weighted
    means. So the ridge `penalty` leaves the intercept alone. If many b do, the shortest is taken.
    """
    term_count = design.shape[1]
    columns = np.column_stack([design, y])
    # Taking off the unweighted means changes no slope, and loses fewer digits in the products.
    overall_means = columns.mean(axis=0)
    columns = columns - overall_means

    total_weight = weights.sum(axis=1, keepdims=True)
    means = weights @ columns / total_weight  # sets x (terms + 1)
    # The weighted sums of products of each term with each column: sets x terms x (terms + 1).
    products = np.stack([weights @ (columns * term[:, None]) for term in columns.T[:-1]], axis=1)
    # Each set is centred on its own means by sum w (u - mean u)(v - mean v) = sum w u v - (sum w)
    # mean u mean v, so that no set needs its own copy of the data.
    centred = products - (total_weight * means[:, :-1])[:, :, None] * means[:, None, :]
    xx, xy = centred[:, :, :-1], centred[:, :, -1:]

    if penalty:
        slopes = np.linalg.solve(xx + penalty * np.eye(term_count), xy)[:, :, 0]
        is_unique = total_weight[:, 0] > 0
    else:
        sum_of_squares = products[:, :, :-1].trace(axis1=1, axis2=2)
        slopes, is_unique = _shortest_solution(xx, xy, cutoff=_ROUNDING * sum_of_squares)

    # The intercept is mean y - b . mean X, on the original scale.
    means = means + overall_means
    intercepts = means[:, -1] - (means[:, :-1] * slopes).sum(axis=1)
    return LinearFits(np.column_stack([intercepts, slopes]), is_unique)


def _shortest_solution(xx: Array, xy: Array, cutoff: Array) -> tuple[Array, Array]:
    """Solve `xx` b = `xy` for each set by the pseudo-inverse, and say if the solution is unique.

    These are the normal equations of each training set. They have many solutions if regressors are
    collinear or do not vary, and the one of least norm is then taken.

    `xx` is sets x terms x terms and symmetric, and `xy` is sets x terms x 1. An eigenvalue of `xx`
    that is not above the set's `cutoff` counts as 0.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(xx)
    nonzero = eigenvalues > cutoff[:, None]
    # Dividing by infinity drops the directions in which the data do not vary.
    divisors = np.where(nonzero, eigenvalues, np.inf)
    pseudo_inverse = (eigenvectors / divisors[:, None, :]) @ eigenvectors.swapaxes(1, 2)
    return (pseudo_inverse @ xy)[:, :, 0], np.asarray(nonzero.all(axis=1))


def estimates(
    names: Sequence[str], design: Array, y: Array, weights: Array | None, elections: Array
) -> pd.DataFrame:
    """Fit least squares, and return a table of the terms with errors clustered by election.

    The columns are `estimate`, `se`, the 95% interval from `low` to `high`, `p_value`, and the
    number of `elections`. The tests and intervals use a t with one degree of freedom fewer than
    there are elections.
    """
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    estimate, se = _cluster_jackknife(design, y, weights, elections)
    election_count = len(np.unique(elections))
    df = election_count - 1
    half_width = stdtrit(df, 0.975) * se
    with np.errstate(invalid="ignore", divide="ignore"):
        p_value = 2 * stdtr(df, -np.abs(estimate / se))
    columns = {
        "estimate": estimate,
        "se": se,
        "low": estimate - half_width,
        "high": estimate + half_width,
        "p_value": p_value,
        "elections": np.full(len(estimate), election_count),
    }
    return pd.DataFrame(columns, pd.Index(["intercept", *names], name="term"))


def _cluster_jackknife(
    design: Array, y: Array, weights: Array, elections: Array
) -> tuple[Array, Array]:
    """Return the least-squares coefficients b, intercept first, and jackknife standard errors.

    States err together, so whole elections are left out in turn. With b_g fitted without election g
    of G, the variance is (G - 1) / G times the sum of (b_g - b)^2. This is known as CR3. The usual
    sandwich estimator is too small with so few clusters. The errors are NaN unless every one of the
    fits has a unique solution.
    """
    years = np.unique(elections)
    weight_sets = [weights]
    if len(years) > 1:
        weight_sets += [np.where(elections == year, 0, weights) for year in years]

    # The terms are brought to one size, so that a term in dollars does not hide one in points.
    scale = np.where(design.std(axis=0) > 0, design.std(axis=0), 1)
    coefs, is_unique = least_squares(design / scale, y, np.array(weight_sets))
    coefs[:, 1:] /= scale
    full_fit, fits_without_one = coefs[0], coefs[1:]

    if len(years) > 1 and is_unique.all():
        squares = np.square(fits_without_one - full_fit).sum(axis=0)
        return full_fit, np.sqrt(squares * (len(years) - 1) / len(years))
    if not is_unique[0]:
        # Among many solutions the one of least norm is taken, and which that is depends on the
        # scaling. The model forecasts with unscaled terms, so we report that fit.
        full_fit = least_squares(design, y, weights[np.newaxis]).coefs[0]
    return full_fit, np.full(len(full_fit), np.nan)
