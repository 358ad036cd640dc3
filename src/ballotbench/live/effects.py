"""What the supposed national figures did to a forecast, found by forecasting without them."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np

from ballotbench.backtesting.errors import CannotForecast
from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.forecasts.forecast import Forecast
from ballotbench.live.suppositions import Suppositions

_EARLY_DAYS = 60
"""A forecast from further ahead than this is also compared with one made on the eve."""
_LEAST_POINTS = 0.05
"""A smaller move than this rounds to 0.0 points."""
_NEARLY_IN_FULL = 0.9


class Effects(NamedTuple):
    points: dict[str, float]
    """By figure, how far the Democratic share is from what it would be without that figure."""
    notes: list[str]


def effects_of(
    suppositions: Suppositions,
    forecast: Forecast,
    day: date,
    forecast_with: Callable[[Suppositions, date], Forecast],
) -> Effects:
    """Measure how far each supposed figure moved the `forecast`, which was made on `day`.

    `forecast_with` makes the same forecast under other suppositions or on another day. So this
    needs to know nothing of the model, and holds for a user's own too.
    """
    figures = suppositions.figures
    if not figures or "share" not in forecast:
        return Effects({}, [])

    @cache
    def share(supposed: Suppositions, on: date) -> float:
        if (supposed, on) == (suppositions, day):
            return _overall_share(forecast)
        try:
            return _overall_share(forecast_with(supposed, on))
        except CannotForecast:
            return np.nan

    def move(names: list[str], on: date) -> float:
        return share(suppositions, on) - share(suppositions.without(*names), on)

    points = {name: move([name], day) for name in figures}
    total = move(figures, day)
    if np.isnan(total):
        return Effects(points, ["This model has no forecast without that supposition."])

    whose = "the nation" if NATION in forecast["unit"] else "the average race"
    text = f"That moves the Democratic share of {whose} by {total:+z.1f} points"
    if len(figures) > 1 and not np.isnan([*points.values()]).any():
        parts = [f"{name} {moved:+z.1f}" for name, moved in points.items()]
        text += f" ({listed(parts)})"
    notes = [f"{text}."]

    election = election_day(forecast.elections[0])
    if (election - day).days > _EARLY_DAYS:
        on_the_eve = move(figures, election - timedelta(days=1))
        if abs(on_the_eve) > _LEAST_POINTS and 0 <= total / on_the_eve < _NEARLY_IN_FULL:
            notes.append(
                f"So far ahead, it counts for {total / on_the_eve:.0%} of the {on_the_eve:+.1f} "
                "points that it would on the eve of the election."
            )
    return Effects(points, notes)


def _overall_share(forecast: Forecast) -> float:
    """Return the nation's Democratic share or, with no national vote, the mean of the races'."""
    nation = forecast.of_units("nation")
    return float(np.mean((nation if len(nation) else forecast)["share"]))
