"""Is it luck? How many intervals and calls an honest forecast would have got right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from ballotbench.core.arrays import Array
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.metrics import coverage_metric
from ballotbench.scoring.per_race import favourite_won
from ballotbench.scoring.records import Fields

CORRELATION = 0.6
"""The correlation that is assumed between the errors of one election's races."""

_MOST_CHECKS_SHOWN = 5
_USUAL_LEVELS = ("50", "80", "95")

# The national error is integrated out by the trapezoid rule, which is all but exact for a normal.
_NORMAL_GRID = np.linspace(-5.5, 5.5, 81)
_NORMAL_DENSITY = np.exp(-(_NORMAL_GRID**2) / 2)
_NORMAL_WEIGHTS = _NORMAL_DENSITY / _NORMAL_DENSITY.sum()


@dataclass(frozen=True, eq=False)
class Luck:
    """A count of successes beside the counts that the forecast's own probabilities imply."""

    hits: int
    trials: int
    independent: Array
    """The chance of each count of hits, from 0 to `trials`, if the races err independently."""
    correlated: Array
    """The chance of each count if the races of one election share a national error."""

    @property
    def expected(self) -> float:
        """The mean number of hits that the forecast's probabilities imply."""
        return float(self.independent @ np.arange(self.trials + 1))

    @property
    def rate_interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval for the rate of hits, which assumes independence."""
        misses = self.trials - self.hits
        low = betaincinv(self.hits, misses + 1, 0.025) if self.hits else 0
        high = betaincinv(self.hits + 1, misses, 0.975) if misses else 1
        return float(low), float(high)

    @property
    def independent_band(self) -> tuple[int, int]:
        """The range that holds the count of hits 95% of the time, if races err independently."""
        return _central_95(self.independent)

    @property
    def correlated_band(self) -> tuple[int, int]:
        """The range that holds the count of hits 95% of the time, if races err together."""
        return _central_95(self.correlated)


def luck_checks(scored: Forecast) -> list[Fields]:
    """Set the counts of right calls, and of results inside intervals, beside what luck allows.

    There is a record for the calls and for each interval level, if the forecast has them. Its bands
    hold an honest forecast's count 95% of the time, so a count inside them shows no fault.
    """
    checks = {"calls": calls_luck(scored)}
    for level in scored.levels:
        checks[f"coverage_{level}"] = coverage_luck(scored, level)
    return [
        {
            "check": name,
            "hits": luck.hits,
            "trials": luck.trials,
            "expected": luck.expected,
            "rate_interval": luck.rate_interval,
            "independent_band": luck.independent_band,
            "correlated_band": luck.correlated_band,
        }
        for name, luck in checks.items()
        if luck is not None
    ]


def is_surplus_interval(score: str, checks: Sequence[Fields]) -> bool:
    """Return whether a score such as `coverage_30` is of an unusual level, and one of many.

    A file of quantiles can make dozens of intervals, each with a luck check. The text then
    shows only the usual levels.
    """
    level = score.rpartition("_")[2]
    is_unusual = level[:1].isdigit() and level not in _USUAL_LEVELS
    return is_unusual and len(checks) > _MOST_CHECKS_SHOWN


def coverage_luck(forecast: Forecast, level: str = "80") -> Luck | None:
    """Compare how many results fell in the intervals with how many should; None without any."""
    covered = coverage_metric(level).of(forecast)
    # A central interval holds the result if the standardised error is within z of 0.
    z = np.full(len(covered), ndtri(0.5 + float(level) / 200))
    return _luck(forecast["election"], covered, low=-z, high=z)


def calls_luck(forecast: Forecast) -> Luck | None:
    """Compare how many calls were right with how many should be; None without probabilities.

    Each call is restated as a range in which a standard normal error makes it right. That lets the
    races of an election share a national error.
    """
    # The Democrat wins if a standard normal error is below this, which has the chance win_prob.
    threshold = ndtri(forecast["win_prob"])
    democrat_favoured = forecast["win_prob"] > 0.5
    return _luck(
        forecast["election"],
        success=np.where(np.isnan(threshold), np.nan, favourite_won(forecast)),
        low=np.where(democrat_favoured, -np.inf, threshold),
        high=np.where(democrat_favoured, threshold, np.inf),
    )


def count_distribution(chances: Array) -> Array:
    """Return the distribution of the number of successes in independent trials (Poisson binomial).

    `chances` is shaped (..., trials), and the result (..., trials + 1). Trials are added one at
    a time: with the chance p, P(k) becomes (1 - p) P(k) + p P(k - 1).
    """
    chances_by_trial = np.moveaxis(chances, -1, 0).copy()
    distribution = np.zeros((len(chances_by_trial) + 1, *chances.shape[:-1]))
    distribution[0] = 1
    for trials, chance in enumerate(chances_by_trial, start=1):
        moved_up = distribution[:trials] * chance
        distribution[:trials] -= moved_up
        distribution[1 : trials + 1] += moved_up
    return np.moveaxis(distribution, 0, -1)


def _luck(elections: Array, success: Array, low: Array, high: Array) -> Luck | None:
    """Count the successes, and work out how that count is distributed for an honest forecast.

    Each array has a value for each race. `success` is 1, 0, or NaN for a race that is left out.
    An honest forecast succeeds when a standard normal error lies between `low` and `high`.
    """
    tried = ~np.isnan(success)
    if not tried.any():
        return None
    independent = count_distribution(ndtr(high[tried]) - ndtr(low[tried]))
    # Elections are independent of one another, so the distributions of their counts convolve.
    correlated: Array = np.ones(1)
    for election in np.unique(elections[tried]):
        rows = tried & (elections == election)
        correlated = np.convolve(correlated, _correlated_counts(low[rows], high[rows]))
    return Luck(int(success[tried].sum()), int(tried.sum()), independent, correlated)


def _correlated_counts(low: Array, high: Array) -> Array:
    """Return the distribution of how many of an election's errors lie between `low` and `high`.

    Each error is sqrt(r) * national + sqrt(1 - r) * local, with standard normal parts and the
    correlation r. Given the national part the races are independent, so we average over it.
    """
    national = np.sqrt(CORRELATION) * _NORMAL_GRID[:, None]  # (grid, 1)
    local_sd = np.sqrt(1 - CORRELATION)
    chances = ndtr((high - national) / local_sd) - ndtr((low - national) / local_sd)
    return np.asarray(_NORMAL_WEIGHTS @ count_distribution(chances))  # (races + 1,)


def _central_95(chances: Array) -> tuple[int, int]:
    """Return the 2.5% and 97.5% quantiles of a count, where `chances[k]` is the chance of k."""
    low, high = np.searchsorted(chances.cumsum(), [0.025, 0.975])
    return int(low), int(high)
