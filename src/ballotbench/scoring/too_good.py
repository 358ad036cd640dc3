"""Whether a forecast is too good to have been made without the results."""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.forecast import Forecast
from ballotbench.scoring.metrics import error, won

_USUAL_RMSE = 3.6
_FEWEST_RACES = 5
_OUT_OF_REACH = "which no honest forecast reaches"


def why_too_good(forecast: Forecast, baseline: Forecast | None) -> str | None:
    """A clause that says why the forecast cannot be honest, or None if it can be.

    Both forecasts hold their results. `baseline` is the poll average at the same horizon.
    """
    for group in ("states", "nation"):
        rows = forecast.of_units(group)
        if reason := _shares_too_good(rows, baseline) or _chances_too_good(rows, baseline):
            return reason
    return None


def _shares_too_good(rows: Forecast, baseline: Forecast | None) -> str | None:
    errors = error(rows)
    scored = ~np.isnan(errors)
    if scored.sum() < _FEWEST_RACES:
        return None
    elections = len(np.unique(rows.cycles[scored]))
    fraction = 0.6 * np.exp(-0.9 / elections - 8 / scored.sum())
    polls = _on_same_races(rows, baseline, error(baseline) if baseline else None)[scored]
    polled = ~np.isnan(polls)
    rmse = np.sqrt(np.mean(errors[scored] ** 2))
    polls_rmse = np.sqrt(np.mean(polls[polled] ** 2)) if polled.any() else np.inf
    if rmse >= fraction * min(polls_rmse, _USUAL_RMSE):
        return None
    if polled.all():
        return (
            f"its RMSE of {rmse:.2f} is far below the poll average's {polls_rmse:.2f} "
            f"on the same races, {_OUT_OF_REACH}"
        )
    return f"its RMSE is {rmse:.2f}, {_OUT_OF_REACH}"


def _chances_too_good(rows: Forecast, baseline: Forecast | None) -> str | None:
    scores = (rows["win_prob"] - won(rows)) ** 2
    scores = scores[~np.isnan(scores)]
    if len(scores) >= 150 and scores.mean() < 0.002:
        return f"its Brier score is {scores.mean():.4f}, {_OUT_OF_REACH}"
    return None


def _on_same_races(rows: Forecast, baseline: Forecast | None, values: Array | None) -> Array:
    grid = np.full(rows.races.exists.shape, np.nan)
    if baseline is not None:
        grid[baseline.cycles, baseline.units] = values
    return np.asarray(grid[rows.cycles, rows.units])
