"""Is it luck? How many intervals and calls an honest forecast would have got right."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from ballotbench.core.arrays import Array
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.metrics import correct, interval_metrics

CORRELATION = 0.6
"""Of the states' errors within an election, in the correlated band."""
# The national error is integrated out by the trapezoid rule, which is all but exact for a normal.
_NATIONAL = np.linspace(-5.5, 5.5, 81)
_WEIGHTS = np.exp(-(_NATIONAL**2) / 2) / np.exp(-(_NATIONAL**2) / 2).sum()


@dataclass(frozen=True, eq=False)
class Luck:
    """A count of successes beside the counts that the forecast's own probabilities imply."""

    hits: int
    trials: int
    independent: Array
    """The chance of each count, from 0, if the states err independently."""
    correlated: Array
    """The same if the states of one election share a national error."""

    @property
    def expected(self) -> float:
        return float(self.independent @ np.arange(self.trials + 1))

    @property
    def rate_interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval for the rate, which assumes independence."""
        hits, misses = self.hits, self.trials - self.hits
        low = betaincinv(hits, misses + 1, 0.025) if hits else 0
        high = betaincinv(hits + 1, misses, 0.975) if misses else 1
        return float(low), float(high)

    @property
    def independent_band(self) -> tuple[int, int]:
        return _central_95(self.independent)

    @property
    def correlated_band(self) -> tuple[int, int]:
        return _central_95(self.correlated)


def coverage_luck(forecast: Forecast, level: str = "80") -> Luck | None:
    """How many results fell in the intervals; None if there are no such intervals."""
    covered = interval_metrics(level)[0].of(forecast)
    reach = np.full(len(covered), ndtri(0.5 + float(level) / 200))
    return _luck(forecast, covered, -reach, reach)


def calls_luck(forecast: Forecast) -> Luck | None:
    """How many calls were right; None if there are no probabilities."""
    edge, democrat = ndtri(forecast["win_prob"]), forecast["win_prob"] > 0.5
    right = np.where(np.isnan(edge), np.nan, correct(forecast))
    return _luck(
        forecast, right, np.where(democrat, -np.inf, edge), np.where(democrat, edge, np.inf)
    )


def count_distribution(chances: Array) -> Array:
    """The distribution of the number of independent successes, along the last axis."""
    counts = np.zeros((chances.shape[-1] + 1, *chances.shape[:-1]))
    counts[0] = 1
    for trials, chance in enumerate(np.moveaxis(chances, -1, 0).copy(), 1):
        gained = counts[:trials] * chance
        counts[:trials] -= gained
        counts[1 : trials + 1] += gained
    return np.moveaxis(counts, 0, -1)


def _luck(forecast: Forecast, success: Array, low: Array, high: Array) -> Luck | None:
    """A trial succeeds when its standard normal error lies between `low` and `high`."""
    tried = ~np.isnan(success)
    if not tried.any():
        return None
    elections = forecast["election"]
    national = np.sqrt(CORRELATION) * _NATIONAL[:, None]
    own = np.sqrt(1 - CORRELATION)
    correlated = np.ones(1)
    for election in np.unique(elections[tried]):
        rows = tried & (elections == election)
        chances = ndtr((high[rows] - national) / own) - ndtr((low[rows] - national) / own)
        correlated = np.convolve(correlated, _WEIGHTS @ count_distribution(chances))
    independent = count_distribution(ndtr(high[tried]) - ndtr(low[tried]))
    return Luck(int(success[tried].sum()), int(tried.sum()), independent, correlated)


def _central_95(chances: Array) -> tuple[int, int]:
    low, high = np.searchsorted(chances.cumsum(), [0.025, 0.975])
    return int(low), int(high)
