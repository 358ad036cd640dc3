"""How far one election's results would have had to swing to reverse the order of two forecasts."""

import numpy as np

from ballotbench.core.arrays import Array, group_means
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.paired import ROUNDING
from ballotbench.scoring.metrics import PATTERN, Metric

MAX_SWING = 15
"""The largest swing that is tried, in points of share."""
_STEPS_PER_POINT = 100


def reversing_swing(ahead: Forecast, behind: Forecast, metric: Metric) -> float:
    """Return the smallest shift of every result that would put `behind` ahead on this metric.

    One election allows no significance test, so this shows how fragile a lead is instead. The shift
    is in points, and positive towards the Democrat. It is infinite if none up to `MAX_SWING`
    reverses the order, and NaN if the metric cannot be recomputed for shifted results.
    """
    steps = MAX_SWING * _STEPS_PER_POINT
    swings = np.arange(-steps, steps + 1) / _STEPS_PER_POINT
    losses_ahead = _loss_under_each_swing(ahead, swings, metric)
    losses_behind = _loss_under_each_swing(behind, swings, metric)
    if np.isnan(losses_ahead).all() or np.isnan(losses_behind).all():
        return np.nan
    reversing = swings[losses_ahead > losses_behind + ROUNDING]
    return float(min(reversing, key=abs, default=np.inf))


def describe_reversal(swing: float) -> str:
    """Put the result of `reversing_swing` in a sentence, which is empty if it is NaN."""
    if np.isnan(swing):
        return ""
    if np.isinf(swing):
        return f"No uniform swing of up to {MAX_SWING} points would reverse the order."
    side = "Democrat" if swing > 0 else "Republican"
    return (
        f"A uniform swing of {abs(swing):.2f} points of share to the {side} "
        "would reverse the order."
    )


def _loss_under_each_swing(forecast: Forecast, swings: Array, metric: Metric) -> Array:
    """Return the loss that the forecast would have if each swing were added to all its results."""
    if metric == PATTERN:
        # The pattern leaves out the miss that all states share, so no uniform swing changes it.
        return np.full(len(swings), metric.value(metric.of(forecast).mean()))
    if "draws" in forecast.kinds and "draws" in metric.needs:
        # Scoring the draws again for thousands of swings would take too long.
        return np.full(len(swings), np.nan)
    # The forecast is repeated once for each swing, so that all are scored in one call.
    copies = forecast.take(np.tile(np.arange(len(forecast)), len(swings)))
    swing_of_row = swings.repeat(len(forecast))
    # `own_actual`, if present, is the result as a share of all votes and not of the two parties'.
    result_columns = [name for name in ("actual", "own_actual") if name in copies]
    swung = copies.assign(**{name: copies[name] + swing_of_row for name in result_columns})
    _, mean_scores, _ = group_means(metric.of(swung), swing_of_row)
    return np.asarray(metric.loss(metric.value(mean_scores)))
