"""What was forecast and what happened in each race. The metrics and the pages build on these.

Each function takes a `Forecast` that holds its results, and returns a number for each row, with
NaN where the row lacks what is needed.

A forecast is normally of the two-party vote, but a publisher may give the Democrat's share of
all votes (`dem_share`) or a `margin` in all votes. "Published" means on the basis that the row
was given in, with a margin put on the scale of a share as 50 plus half of it.
"""

import numpy as np

from ballotbench.core.arrays import Array, filled, group_means
from ballotbench.forecasts.forecast import Forecast


def error(forecast: Forecast) -> Array:
    """Return forecast minus result in points, so that a positive error is too Democratic.

    The error is in the two-party share. A row without one gets its error as published.
    """
    return filled(forecast["share"] - forecast["actual"], published_error(forecast))


def pattern_error(forecast: Forecast) -> Array:
    """Return each error less the mean error of its election, which is the national miss."""
    errors = error(forecast)
    years, national_misses, _ = group_means(errors, forecast["election"])
    return np.asarray(errors - national_misses[np.searchsorted(years, forecast["election"])])


def published_share(forecast: Forecast) -> Array:
    """Return the forecast share of all votes where a row gives one, else of the two-party vote."""
    return filled(forecast["dem_share"], 50 + forecast["margin"] / 2, forecast["share"])


def published_result(forecast: Forecast) -> Array:
    """Return the result on the basis that each row was published in, all votes or two-party."""
    # `Forecast.with_results` adds this column only to a forecast of all votes.
    if "own_actual" in forecast:
        return forecast["own_actual"]
    return forecast["actual"]


def published_error(forecast: Forecast) -> Array:
    """Return forecast minus result, both on the basis that the row was published in."""
    return np.asarray(published_share(forecast) - published_result(forecast))


def democrat_won(forecast: Forecast) -> Array:
    """Return 1 where the Democrat took the seat, 0 where the Republican did, NaN if unscored.

    The column `won` decides where there is one, since a run-off can overturn November's vote.
    Elsewhere the leader of the two-party vote is the winner.
    """
    actual = forecast["actual"]
    led_the_vote = np.select([actual > 50, actual < 50], [1.0, 0.0], default=np.nan)
    took_the_seat = np.where(np.isnan(actual), np.nan, forecast["won"])
    return filled(took_the_seat, led_the_vote)


def democratic_edge(forecast: Forecast) -> Array:
    """Return a number that is positive if the Democrat is favoured, and 0 for a toss-up.

    It comes from the first that the row has of a win probability, a share, a margin and a call.
    Those have different scales, so only the sign compares across forecasts.
    """
    return filled(
        forecast["win_prob"] - 0.5, forecast["share"] - 50, forecast["margin"], forecast["call"]
    )


def favourite_won(forecast: Forecast) -> Array:
    """Return 1 for a right call, 0 for a wrong one, and NaN for a toss-up, which is no call."""
    edge = democratic_edge(forecast)
    won = democrat_won(forecast)
    return np.select([edge > 0, edge < 0], [won, 1 - won], default=np.nan)
