"""Whether a forecast is too good to have been made without the results.

Its error is compared with the poll average's on the same races. An honest forecast can be far
ahead in one election or in a few races, so the bound tightens as the evidence grows. The
constants are rules of thumb, and not estimates from a model.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ballotbench.core.arrays import Array, filled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.per_race import democrat_won, error

# About the poll average's scores on the eve of an election. They stand in where it has none.
_USUAL_RMSE = 3.6
_USUAL_BRIER = 0.04

# The lowest honest ratio of a forecast's RMSE to the poll average's, before allowing for luck.
_RATIO_IN_ONE_ELECTION = 0.29
_RATIO_GROWTH = 0.3
_RATIO_IN_MANY_ELECTIONS = 0.65
_CHANCE_OF_LUCK = 1e-4
"""How seldom a few races may be forecast that well by luck."""

_USUAL_RMSE_WEIGHT = 0.6
"""How far a poll RMSE above the usual one is pulled back to it, in a geometric mean."""
_NEVER_REACHED_RMSE = 0.75
_MANY_RACES = 30
"""No honest forecast of this many races has had an RMSE near `_NEVER_REACHED_RMSE`."""
_FEWEST_POLL_MISSES = 4
"""The poll average's Brier scores must add up to this, where a sure call that fails adds 1."""
_NEAR_CERTAIN = 0.001
_FEWEST_DISTINCT_CHANCES = 10


class _Evidence(NamedTuple):
    """For each race, a forecast's error or Brier score, the poll average's, and the year."""

    forecast: Array
    polls: Array
    years: Array

    def among(self, rows: Array) -> "_Evidence":
        """Keep the races that the mask picks and in which the forecast has a value."""
        kept = rows & ~np.isnan(self.forecast)
        return _Evidence(self.forecast[kept], self.polls[kept], self.years[kept])


def why_too_good(forecast: Forecast, baseline: Forecast | None) -> str | None:
    """Return a clause that says why the forecast must have seen the results, or None if not.

    It is suspect if its errors are far below the poll average's. Both forecasts hold their results.
    `baseline` is the poll average at the same horizon, and may have other races. The states and the
    nation are judged apart.
    """
    years = forecast["election"]
    errors = _Evidence(error(forecast), _baseline_scores(error, forecast, baseline), years)
    briers = _Evidence(_brier(forecast), _baseline_scores(_brier, forecast, baseline), years)
    is_state = forecast.races.group("states")[forecast.units]
    is_nation = forecast.races.group("nation")[forecast.units]

    for whose, rows in (("its", is_state), ("its national", is_nation)):
        if reason := _why_rmse_too_low(f"{whose} RMSE", errors.among(rows)):
            return reason
        if reason := _why_brier_too_low(f"{whose} Brier score", briers.among(rows)):
            return reason

    # Honest elections must not hide one that was copied.
    for year in np.unique(years):
        in_year = errors.among(is_state & (years == year))
        if reason := _why_rmse_too_low(f"in {year} its RMSE", in_year):
            return reason

    implied = _Evidence(_implied_errors(forecast, is_state), errors.polls, years).among(is_state)
    # The slope is fitted with hindsight, and to the closer races alone, so the bound is halved.
    return _why_rmse_too_low("its probabilities imply shares whose RMSE", implied, leeway=2)


def _lowest_honest_ratio(years: Array) -> float:
    """Return how low a forecast's RMSE may be, as a fraction of the poll average's RMSE.

    An honest forecast is one made without seeing the results. One that falls below this fraction is
    flagged as having seen them. `years` holds the election year of each race that was scored.
    """
    # A lead over the polls is hard to keep up, so the fraction rises with the number of elections.
    # The curve is a rule of thumb, drawn under the best real forecasts and backtests.
    election_count = len(np.unique(years))
    ratio = _RATIO_IN_ONE_ELECTION * election_count**_RATIO_GROWTH
    ratio = min(ratio, _RATIO_IN_MANY_ELECTIONS)

    # A few races can be forecast very well by luck. One error is under f times its usual size with
    # a chance of roughly f, so n independent ones all are with a chance of f^n. Solving
    # f^n = _CHANCE_OF_LUCK gives the allowance. The errors that races share are in `ratio`.
    allowance_for_luck = _CHANCE_OF_LUCK ** (1 / len(years))
    return float(ratio * allowance_for_luck)


def _why_rmse_too_low(subject: str, errors: _Evidence, leeway: float = 1) -> str | None:
    """Return a clause about `subject` if the RMSE is too low for an honest forecast, or None.

    The bound is a fraction of the poll average's RMSE on the same races, or of its usual RMSE if
    under half of them were polled. A `leeway` above 1 divides the bound, and so is more lenient.
    """
    if len(errors.forecast) == 0:
        return None
    polled = ~np.isnan(errors.polls)
    polls_rmse = _root_mean_square(errors.polls[polled]) if polled.mean() >= 0.5 else _USUAL_RMSE
    # Early or thin polls are easier to beat, so an RMSE above the usual one counts only in part.
    pulled_back = polls_rmse ** (1 - _USUAL_RMSE_WEIGHT) * _USUAL_RMSE**_USUAL_RMSE_WEIGHT
    bound = _lowest_honest_ratio(errors.years) * min(polls_rmse, pulled_back)
    if len(errors.forecast) >= _MANY_RACES:
        bound = max(bound, min(_NEVER_REACHED_RMSE, polls_rmse / 2))
    rmse = _root_mean_square(errors.forecast)
    if rmse < bound / leeway:
        return _clause(subject, rmse, _root_mean_square(errors.polls), decimals=2)
    return None


def _why_brier_too_low(subject: str, briers: _Evidence) -> str | None:
    """Return a clause about `subject` if the mean Brier score is below the honest bound.

    An honest forecast can call every race of one election, or races that the polls called too,
    so this needs several elections in which the polls missed.
    """
    polls = filled(briers.polls, _USUAL_BRIER)
    if len(np.unique(briers.years)) < 2 or polls.sum() < _FEWEST_POLL_MISSES:
        return None
    # Poor polls are easier to beat, so a score above the usual one counts only in part.
    reference = min(polls.mean(), np.sqrt(polls.mean() * _USUAL_BRIER))
    # The Brier score is a squared error, so the ratio of RMSEs is squared.
    if briers.forecast.mean() < _lowest_honest_ratio(briers.years) ** 2 * reference:
        return _clause(subject, briers.forecast.mean(), briers.polls.mean(), decimals=4)
    return None


def _brier(forecast: Forecast) -> Array:
    """Return each row's Brier score, taking a bare call as a probability of 0, a half or 1."""
    win_prob = filled(forecast["win_prob"], (1 + forecast["call"]) / 2)
    return np.asarray(np.square(win_prob - democrat_won(forecast)))


def _implied_errors(forecast: Forecast, rows: Array) -> Array:
    """Return the errors of the shares 50 + b * probit(win_prob), with b fitted to the `rows`.

    Tiny errors expose probabilities that were worked out from the results. A near-certain
    probability says little about the share, so its error is NaN.
    """
    win_prob = forecast["win_prob"]
    lead = forecast["actual"] - 50
    usable = rows & (win_prob > _NEAR_CERTAIN) & (win_prob < 1 - _NEAR_CERTAIN) & ~np.isnan(lead)
    probits = ndtri(win_prob[usable])
    errors = np.full(len(forecast), np.nan)
    if len(np.unique(probits)) >= _FEWEST_DISTINCT_CHANCES:
        slope = (probits @ lead[usable]) / (probits @ probits)  # Least squares, no intercept.
        errors[usable] = slope * probits - lead[usable]
    return errors


def _baseline_scores(
    score: Callable[[Forecast], Array], forecast: Forecast, baseline: Forecast | None
) -> Array:
    """Return the poll average's score in each of the forecast's races, or NaN where it has none.

    The check for a forecast that is too good compares the two on the same races.
    """
    if baseline is None:
        return np.full(len(forecast), np.nan)
    # The two may list their races differently, as a stored run and today's data can. So the
    # baseline's rows are put on the forecast's grid of elections and units.
    races = forecast.races
    cycles = np.searchsorted(races.elections, baseline["election"])
    cycles = cycles.clip(max=len(races.elections) - 1)
    units = races.units.get_indexer(baseline.races.units)[baseline.units]
    on_grid = (races.elections[cycles] == baseline["election"]) & (units >= 0)
    grid = np.full(races.exists.shape, np.nan)
    grid[cycles[on_grid], units[on_grid]] = score(baseline)[on_grid]
    return np.asarray(grid[forecast.cycles, forecast.units])


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.square(values).mean()))


def _clause(subject: str, score: float, polls_score: float, decimals: int) -> str:
    """Say that a score is out of honest reach, beside the poll average's unless that is NaN."""
    verdict = "which no honest forecast reaches"
    if np.isnan(polls_score):
        return f"{subject} is {score:.{decimals}f}, {verdict}"
    return (
        f"{subject} of {score:.{decimals}f} is far below the poll average's "
        f"{polls_score:.{decimals}f} on the same races, {verdict}"
    )
