"""Scores of a whole map at once, which see whether the states move together."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats, seats_won, simulate

SEAT_DRAWS = 20_000
"""How many elections are simulated for a past forecast's distribution of seats."""
SCORED_DRAWS = 2_000
"""How many maps are drawn from a distribution for the energy and variogram scores."""
PAIRED_DRAWS = 10_000
"""The energy score compares at most this many draws with each other, which bounds its time."""
_DRAWS_PER_BLOCK = 64


def energy_score(actual: Array, draws: Array) -> float:
    """Return the mean distance from a draw to the result, less half that between two draws.

    This is the CRPS for vectors. `actual` is shaped (units,), and `draws` (draws, units).
    """
    misses = np.asarray(draws, float) - actual
    to_result = np.linalg.norm(misses, axis=1).mean()
    return float(to_result - _mean_pairwise_distance(misses[:PAIRED_DRAWS]) / 2)


def _mean_pairwise_distance(points: Array) -> float:
    """Return the mean Euclidean distance over all ordered pairs of the rows of `points`.

    It goes through the rows in blocks, so that the whole matrix of distances is never in memory.
    """
    squared_lengths = np.square(points).sum(axis=1)
    ones = np.ones(len(points))
    # |a - b|^2 = (-2a, |a|^2, 1) . (b, 1, |b|^2), so one product gives a block of distances.
    left = np.column_stack([-2 * points, squared_lengths, ones])
    right = np.column_stack([points, ones, squared_lengths])
    total = 0.0
    for start in range(0, len(points), _DRAWS_PER_BLOCK):
        distances = left[start : start + _DRAWS_PER_BLOCK] @ right[start:].T
        np.maximum(distances, 0, out=distances)  # Rounding can take a square below 0.
        np.sqrt(distances, out=distances)
        # A pair with a later block stands for both of its orders. Within the block both are there.
        total += 2 * distances.sum() - distances[:, :_DRAWS_PER_BLOCK].sum()
    return total / len(points) ** 2


def variogram_score(actual: Array, draws: Array) -> float:
    """Return the variogram score of order 0.5, which judges the gaps between pairs of units.

    It is the sum over ordered pairs of (|y_i - y_j|^0.5 - E|X_i - X_j|^0.5)^2, where y is
    `actual`, shaped (units,), and X is a row of `draws`, shaped (draws, units).
    """
    score = 0.0
    for i in range(1, len(actual)):
        expected = np.sqrt(np.abs(draws[:, :i] - draws[:, [i]])).mean(axis=0, dtype=float)
        observed = np.sqrt(np.abs(actual[:i] - actual[i]))
        score += np.square(observed - expected).sum()
    return 2 * float(score)  # The loop met each pair in one order only.


def electors_crps(seats: Seats, actual: float) -> float:
    """Return the CRPS of the Democrats' count: the sum over k of (CDF(k) - 1[actual <= k])^2."""
    observed_cdf = np.arange(seats.total + 1) >= actual
    return float(np.square(seats.chances.cumsum() - observed_cdf).sum())


def map_scores(forecast: Forecast, election: int, seed: int = 0) -> dict[str, float]:
    """Return one election's energy and variogram scores, over the states with draws and results.

    They judge simulated maps as wholes, and so reward a forecast that knows which states move
    together. Both need vote shares, and are NaN if the draws give only winners.
    """
    joint = forecast.joint[election]
    if joint.winners_only:
        return {"energy": np.nan, "variogram": np.nan}
    rows = forecast.of_elections(election)
    drawn_units = forecast.races.positions(joint.units)
    results = rows.by_unit(rows["actual"])[drawn_units]
    is_scored = forecast.races.group("states")[drawn_units] & ~np.isnan(results)
    actual = results[is_scored]
    draws = np.concatenate([chunk[:, is_scored] for chunk in joint.chunks(SCORED_DRAWS, seed)])
    return {"energy": energy_score(actual, draws), "variogram": variogram_score(actual, draws)}


def joint_scores(forecast: Forecast, *, draws: int = SEAT_DRAWS, seed: int = 0) -> pd.DataFrame:
    """Score each election's simulations: their count of Democratic seats, and their whole maps.

    There is a row for each election that has a joint forecast, which says how the races move
    together. Scores of single races cannot judge that.
    """
    if not forecast.joint:
        raise UserError("This forecast holds no joint distribution, so it has no maps to score.")
    records = {}
    for election in forecast.joint:
        seats = simulate(forecast, election, draws=draws, seed=seed)
        actual = seats_won(forecast.of_elections(election))
        records[election] = _seat_scores(seats, actual) | map_scores(forecast, election, seed)
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("election")


def _seat_scores(seats: Seats, actual: float) -> dict[str, float]:
    """Summarise simulated seats, and score them against the Democrats' count unless it is NaN."""
    low, high = seats.interval(80)
    return {
        "win_chance": seats.win,
        "tie_chance": seats.tie,
        "split_chance": seats.split,
        "electors": seats.mean,
        "electors_lo80": low,
        "electors_hi80": high,
        "electors_actual": actual,
        "electors_coverage_80": np.nan if np.isnan(actual) else float(low <= actual <= high),
        "electors_crps": np.nan if np.isnan(actual) else electors_crps(seats, actual),
    }
