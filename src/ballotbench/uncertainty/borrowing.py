"""Residuals for a model that has too few inner elections to show its own."""

from dataclasses import replace

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import Residuals


def scaled_to_model(
    baseline: Residuals, model_errors: Array, departure: Array, races: Races
) -> Residuals:
    """Return a baseline's residuals, scaled up in each fold to stand in for a model's.

    A model with too few training elections has no errors of its own to size its intervals on.
    The factor on the baseline's mean squared error is the largest of three:

    - 1, since a model with no record is not taken to beat the baseline;
    - the ratio of `model_errors` (folds by elections by states) to the baseline's on those races;
    - 1 + the ratio of `departure` (folds by states), the gap between the two forecasts, to the
      baseline's errors, since a model that fits its training well may still be wild.
    """
    baseline_errors = baseline.error[..., races.whole_states]
    both_known = ~np.isnan(baseline_errors + model_errors)
    model_mse = _mean_square(np.where(both_known, model_errors, np.nan))
    baseline_mse = _mean_square(np.where(both_known, baseline_errors, np.nan))
    with_departure = 1 + _mean_square(departure) / _mean_square(baseline_errors)
    factor = np.sqrt(np.fmax(np.fmax(model_mse / baseline_mse, with_departure), 1))
    return replace(baseline, error=baseline.error * factor[:, None, None])


def _mean_square(errors: Array) -> Array:
    """Return each fold's mean squared error; missing where that is 0, so that it never divides."""
    errors = errors.reshape(len(errors), -1)
    total = np.nansum(np.square(errors), axis=1)
    count = np.maximum((~np.isnan(errors)).sum(axis=1), 1)
    return np.where(total > 0, total / count, np.nan)
