"""Least squares, with standard errors that count each election once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ballotbench.core.arrays import Array

_RCOND = 1e-10


def least_squares(design: Array, y: Array, weights: Array | None) -> Array:
    """The intercept and the slopes. With too few rows, the smallest slopes that fit."""
    return _solve(design, y, weights)[0]


def estimates(
    names: Sequence[str], design: Array, y: Array, weights: Array | None, elections: Array
) -> pd.DataFrame:
    """By term: `estimate`, `se`, the 95% interval `low` to `high`, `p_value` and `elections`.

    The errors are the cluster jackknife's (CR3): with b_g fitted without election g of G, the
    variance is (G - 1) / G times the sum of (b_g - b)^2, on G - 1 degrees of freedom. The usual
    sandwich is too small with few clusters. They are missing unless every b_g is determined.
    """
    weights = np.ones(len(y)) if weights is None else weights
    whole, years = least_squares(design, y, weights), np.unique(elections)
    refits = [
        _solve(design[kept], y[kept], weights[kept])
        for year in years
        if (kept := elections != year).any()
    ]
    se, df = np.full(len(whole), np.nan), len(years) - 1
    if refits and all(determined for _, determined in refits):
        se = np.sqrt(sum(np.square(refit - whole) for refit, _ in refits) * df / len(years))
    reach = stdtrit(df, 0.975) * se
    with np.errstate(invalid="ignore", divide="ignore"):
        p_value = 2 * stdtr(df, -np.abs(whole / se))
    columns = {"estimate": whole, "se": se, "low": whole - reach, "high": whole + reach}
    columns |= {"p_value": p_value, "elections": np.full(len(whole), len(years))}
    return pd.DataFrame(columns, pd.Index(["intercept", *names], name="term"))


def _solve(design: Array, y: Array, weights: Array | None) -> tuple[Array, bool]:
    weights = np.ones(len(y)) if weights is None else weights
    centre, level = weights @ design / weights.sum(), weights @ y / weights.sum()
    root = np.sqrt(weights)
    centred = (design - centre) * root[:, None]
    slopes, _, rank, _ = np.linalg.lstsq(centred, (y - level) * root, rcond=_RCOND)
    return np.concatenate([[level - centre @ slopes], slopes]), rank == len(slopes)
