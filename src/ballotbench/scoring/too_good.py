"""Whether a forecast is too good to have been made without the results.

Its error is compared with the poll average's on the same races. An honest forecast can be far
ahead in one election or in a few races, so the bound tightens as the evidence grows.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from ballotbench.core.arrays import Array, filled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.metrics import error, won

_USUAL_RMSE = 3.6
_USUAL_BRIER = 0.04
"""About the poll average's scores on the eve of an election. They stand in where it has none."""
_CHANCE = 1e-4
"""How seldom a few races may be forecast that well by luck."""
_NEVER_REACHED = 0.75
_MANY_RACES = 30
"""No honest forecast of this many races has had an RMSE near `_NEVER_REACHED`."""
_FEWEST_MISSES = 4
"""The poll average's squared errors of probability must add up to this: a sure miss adds 1."""
_SURE = 0.001
_FEWEST_UNSURE = 10
_OUT_OF_REACH = "which no honest forecast reaches"


def why_too_good(forecast: Forecast, baseline: Forecast | None) -> str | None:
    """A clause that says why the forecast cannot be honest, or None if it can be.

    Both forecasts hold their results. `baseline` is the poll average at the same horizon, and may
    cover other races. The states and the nation are judged apart.
    """
    polls_errors = _of_baseline(error, forecast, baseline)
    polls_brier = _of_baseline(_brier, forecast, baseline)
    errors, brier, years = error(forecast), _brier(forecast), forecast["election"]
    for group in ("states", "nation"):
        rows = forecast.races.group(group)[forecast.units]
        scored = rows & ~np.isnan(errors)
        whose = "its national" if group == "nation" else "its"
        if scores := _rmse_too_low(errors[scored], polls_errors[scored], years[scored]):
            return _clause(f"{whose} RMSE", *scores, decimals=2)
        scored = rows & ~np.isnan(brier)
        if scores := _brier_too_low(brier[scored], polls_brier[scored], years[scored]):
            return _clause(f"{whose} Brier score", *scores, decimals=4)

    states = forecast.races.group("states")[forecast.units]
    # Honest elections must not hide one that was copied.
    for year in np.unique(years):
        scored = states & (years == year) & ~np.isnan(errors)
        if scores := _rmse_too_low(errors[scored], polls_errors[scored], years[scored]):
            return _clause(f"in {year} its RMSE", *scores, decimals=2)

    implied = _implied_errors(forecast, states)
    scored = ~np.isnan(implied)
    # The slope is fitted with hindsight, and to the closer races alone, so the bound is halved.
    if scores := _rmse_too_low(implied[scored], polls_errors[scored], years[scored], leeway=2):
        return _clause("its probabilities imply shares whose RMSE", *scores, decimals=2)
    return None


def _least_ratio(years: Array) -> float:
    """The least honest ratio of a forecast's RMSE to the reference, for races in these years.

    It is 0.29 k^0.3 for k elections, up to 0.65. Luck shrinks the RMSE of n races by a factor f
    about once in f^-n times, so the ratio is multiplied by chance^(1/n).
    """
    elections = len(np.unique(years))
    return float(min(0.29 * elections**0.3, 0.65) * _CHANCE ** (1 / len(years)))


def _rmse_too_low(
    errors: Array, polls_errors: Array, years: Array, leeway: float = 1
) -> tuple[float, float] | None:
    """If the RMSE is too low, it and the poll average's, which is missing unless on all races."""
    if not len(errors):
        return None
    rmse, polled = _root_mean_square(errors), ~np.isnan(polls_errors)
    polls = _root_mean_square(polls_errors[polled]) if polled.mean() >= 0.5 else _USUAL_RMSE
    # Early or thin polls are easier to beat, so an RMSE above the usual one counts only in part.
    reference = min(polls, polls**0.4 * _USUAL_RMSE**0.6)
    bound = _least_ratio(years) * reference
    if len(errors) >= _MANY_RACES:
        bound = max(bound, min(_NEVER_REACHED, polls / 2))
    return (rmse, _root_mean_square(polls_errors)) if rmse < bound / leeway else None


def _brier_too_low(brier: Array, polls_brier: Array, years: Array) -> tuple[float, float] | None:
    """The same for the Brier score. To call one election's races all right is honest."""
    polls = filled(polls_brier, _USUAL_BRIER)
    if len(np.unique(years)) < 2 or polls.sum() < _FEWEST_MISSES:
        return None
    reference = min(polls.mean(), np.sqrt(polls.mean() * _USUAL_BRIER))
    too_low = brier.mean() < _least_ratio(years) ** 2 * reference
    return (brier.mean(), polls_brier.mean()) if too_low else None


def _brier(rows: Forecast) -> Array:
    """A bare call counts as a probability of 0 or 1, and a toss-up as a half."""
    return np.asarray(np.square(filled(rows["win_prob"], (1 + rows["call"]) / 2) - won(rows)))


def _implied_errors(forecast: Forecast, rows: Array) -> Array:
    """The errors of the shares 50 + b * probit(win_prob), with b fitted by least squares.

    They show probabilities that were worked out from the results. A near-certain one says
    little about the share, so its error is missing.
    """
    chance, lead = forecast["win_prob"], forecast["actual"] - 50
    unsure = rows & (chance > _SURE) & (chance < 1 - _SURE) & ~np.isnan(lead)
    errors, probits = np.full(len(forecast), np.nan), ndtri(chance[unsure])
    if len(np.unique(probits)) >= _FEWEST_UNSURE:
        errors[unsure] = probits * (probits @ lead[unsure]) / (probits @ probits) - lead[unsure]
    return errors


def _of_baseline(
    score: Callable[[Forecast], Array], forecast: Forecast, baseline: Forecast | None
) -> Array:
    """The baseline's score in each of the forecast's races; missing where it has none."""
    if baseline is None:
        return np.full(len(forecast), np.nan)
    # The two may list their races differently, as a stored run and today's data can.
    ours, theirs = forecast.races, baseline.races
    cycles = np.searchsorted(ours.elections, baseline["election"]).clip(max=len(ours.elections) - 1)
    units = ours.units.get_indexer(theirs.units)[baseline.units]
    shared = (ours.elections[cycles] == baseline["election"]) & (units >= 0)
    grid = np.full(ours.exists.shape, np.nan)
    grid[cycles[shared], units[shared]] = score(baseline)[shared]
    return np.asarray(grid[forecast.cycles, forecast.units])


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.square(values).mean()))


def _clause(subject: str, score: float, polls: float, decimals: int) -> str:
    if np.isnan(polls):
        return f"{subject} is {score:.{decimals}f}, {_OUT_OF_REACH}"
    return (
        f"{subject} of {score:.{decimals}f} is far below the poll average's "
        f"{polls:.{decimals}f} on the same races, {_OUT_OF_REACH}"
    )
