"""Least squares, with standard errors that count each election once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ballotbench.core.arrays import Array

_ROUNDING = 1e-13


def least_squares(
    design: Array, y: Array, weights: Array, penalty: float = 0
) -> tuple[Array, Array]:
    """For each row of `weights`: the intercept and the slopes, and whether the rows determine them.

    The slopes b solve (C + penalty I) b = c, where C and c are the weighted sums of products of the
    centred terms, with each other and with y. If many do, it is the smallest.
    """
    # Products of figures near their mean lose fewer digits.
    shift = (columns := np.column_stack([design, y])).mean(axis=0)
    columns, size = columns - shift, design.shape[1]
    total = weights.sum(axis=1, keepdims=True)
    means = weights @ columns / total
    products = np.stack([weights @ (columns * one[:, None]) for one in columns.T[:size]], axis=1)
    centred = products - (total * means[:, :size])[..., None] * means[:, None]
    gram, moment = centred[..., :size], centred[..., size:]
    if penalty:
        slopes, seen = np.linalg.solve(gram + penalty * np.eye(size), moment), total > 0
    else:
        strengths, directions = np.linalg.eigh(gram)
        seen = strengths > _ROUNDING * products[..., :size].trace(axis1=1, axis2=2)[:, None]
        slopes = (
            directions
            / np.where(seen, strengths, np.inf)[:, None]
            @ directions.swapaxes(1, 2)
            @ moment
        )
    means, slopes = means + shift, slopes[..., 0]
    intercept = means[:, size] - (means[:, :size] * slopes).sum(axis=1)
    return np.column_stack([intercept, slopes]), seen.all(axis=1)


def line(coefs: Array, design: Array) -> Array:
    """Each row of coefficients' value for each row of the design."""
    return np.asarray(coefs[:, :1] + coefs[:, 1:] @ design.T)


def estimates(
    names: Sequence[str], design: Array, y: Array, weights: Array | None, elections: Array
) -> pd.DataFrame:
    """By term: `estimate`, `se`, the 95% interval `low` to `high`, `p_value` and `elections`.

    The errors are the cluster jackknife's (CR3): with b_g fitted without election g of G, the
    variance is (G - 1) / G times the sum of (b_g - b)^2, on G - 1 degrees of freedom. The usual
    sandwich is too small with few clusters. They are missing unless every b_g is determined.
    """
    years = np.unique(elections)
    kept = np.vstack([np.ones(len(y)), *(elections != year for year in years if len(years) > 1)])
    kept *= 1 if weights is None else weights
    # Terms of one size, so that a term in dollars does not hide one in points.
    scale = np.where(design.std(axis=0) > 0, design.std(axis=0), 1)
    fits, determined = least_squares(design / scale, y, kept)
    fits[:, 1:] /= scale
    whole, se, df = fits[0], np.full(fits.shape[1], np.nan), len(years) - 1
    if df and determined.all():
        se = np.sqrt(np.square(fits[1:] - whole).sum(axis=0) * df / len(years))
    elif not determined[0]:
        whole = least_squares(design, y, kept[:1])[0][0]
    reach = stdtrit(df, 0.975) * se
    with np.errstate(invalid="ignore", divide="ignore"):
        p_value = 2 * stdtr(df, -np.abs(whole / se))
    columns = {"estimate": whole, "se": se, "low": whole - reach, "high": whole + reach}
    columns |= {"p_value": p_value, "elections": np.full(len(whole), len(years))}
    return pd.DataFrame(columns, pd.Index(["intercept", *names], name="term"))
