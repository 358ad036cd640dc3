"""The annotation for a NumPy array, and arithmetic on arrays that have missing values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def filled(values: Array, *fallbacks: Array | float) -> Array:
    """Return the values, with each NaN replaced by the first fallback that has a number there."""
    for fallback in fallbacks:
        values = np.where(np.isnan(values), fallback, values)
    return values


def group_means(values: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Return the distinct groups, each group's mean, and how many values that is the mean of.

    `groups` has a label for each row of `values`. NaNs are left out, and a group with nothing else
    has the mean NaN. This does what pandas' `groupby` does, far faster on small arrays.
    """
    order = np.argsort(groups, kind="stable")
    labels, first_rows = np.unique(groups[order], return_index=True)
    values = values[order]
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, first_rows, dtype=int)
    sums = np.add.reduceat(np.where(known, values, 0), first_rows)
    with np.errstate(invalid="ignore"):
        return labels, sums / counts, counts


def mean_of_known(values: Array, axis: int) -> Array:
    """Return `np.nanmean` along an axis, without its warning where every value is NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))
