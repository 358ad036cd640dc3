"""The error that a race's forecast gains when it is not known who holds or defends the seat."""

from collections.abc import Collection

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.panel import Panel


def unknown_seat_variance(panel: Panel, features: Collection[str], gap: Array) -> Array:
    """Return the variance to add to each race, by election and unit, for a model's `features`.

    A model's past errors come from races whose nominees and last results were known, so they
    leave this out. A model that reads polls leans on the seat's history only where it lacks them,
    which `gap` measures from 0 to 1.
    """
    reads_polls = "poll" in features
    reads_incumbent = reads_polls or "incumbency" in features
    if not panel.races.office.has_incumbents or not (reads_incumbent or "last_share" in features):
        return np.zeros(gap.shape)
    unnamed, missing_result = np.moveaxis(panel.block("seat_variance").values, -1, 0)
    variance = np.nan_to_num(unnamed + missing_result if reads_incumbent else missing_result)
    return np.asarray(variance * gap if reads_polls else variance)
