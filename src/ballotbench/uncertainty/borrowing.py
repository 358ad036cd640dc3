"""Error sizes for a model with too few inner elections to show its own."""

from dataclasses import replace

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import Residuals


def stretched(borrowed: Residuals, own: Array, departure: Array, races: Races) -> Residuals:
    """A baseline's errors, scaled up in each fold to what is known of the model's.

    They are no smaller than its `own` on the same rows. And since a model that fits its training
    may still be wild, its `departure` from the baseline's forecast counts as a further error.
    """
    theirs = borrowed.error[..., races.main]
    both = ~np.isnan(theirs + own)
    shown = _mean_square(np.where(both, own, np.nan)) / _mean_square(np.where(both, theirs, np.nan))
    feared = 1 + _mean_square(departure) / _mean_square(theirs)
    factor = np.sqrt(np.fmax(np.fmax(shown, feared), 1))
    return replace(borrowed, error=borrowed.error * factor[:, None, None])


def _mean_square(errors: Array) -> Array:
    """By fold; missing where there is nothing but zeros."""
    errors = errors.reshape(len(errors), -1)
    total = np.nansum(np.square(errors), axis=1)
    count = np.maximum((~np.isnan(errors)).sum(axis=1), 1)
    return np.where(total > 0, total / count, np.nan)
