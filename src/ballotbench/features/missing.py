"""Arithmetic on arrays that have missing values."""

import numpy as np

from ballotbench.core.arrays import Array


def mean_of_known(values: Array, axis: int) -> Array:
    """Return `np.nanmean` along an axis, without its warning where every value is NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))
