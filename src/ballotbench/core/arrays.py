"""The annotation for a NumPy array, and two things that are often done to one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def filled(values: Array, *fallbacks: Array | float) -> Array:
    """The values, with each gap taken from the first fallback that has it."""
    for fallback in fallbacks:
        values = np.where(np.isnan(values), fallback, values)
    return values


def group_means(values: Array, groups: Array) -> tuple[Array, Array, Array]:
    """The distinct groups of the rows, each one's mean of what is not missing, and its count."""
    order = np.argsort(groups, kind="stable")
    keys, starts = np.unique(groups[order], return_index=True)
    known = ~np.isnan(values := values[order])
    counts = np.add.reduceat(known, starts, dtype=int)
    with np.errstate(invalid="ignore"):
        return keys, np.add.reduceat(np.where(known, values, 0), starts) / counts, counts
