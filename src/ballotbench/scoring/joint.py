"""Scores of a whole map at once, which see whether the states move together."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats, seats_won, simulate

COLLEGE_DRAWS = 20_000
SCORED_DRAWS = 2_000
PAIRED_DRAWS = 10_000
"""The energy score compares this many draws with each other, which bounds its time."""
_BLOCK = 64


def energy_score(actual: Array, draws: Array) -> float:
    """The mean distance from a draw to the result, less half that between two draws."""
    misses = np.asarray(draws, float) - actual
    paired = misses[:PAIRED_DRAWS]
    lengths = np.square(paired).sum(axis=1)
    # |a - b|^2 = (-2a, |a|^2, 1) . (b, 1, |b|^2), so one product gives a block of distances.
    left = np.column_stack([-2 * paired, lengths, np.ones(len(paired))])
    right = np.column_stack([paired, np.ones(len(paired)), lengths])
    spread = 0.0
    for start in range(0, len(paired), _BLOCK):
        apart = left[start : start + _BLOCK] @ right[start:].T
        np.sqrt(np.maximum(apart, 0, out=apart), out=apart)
        # A pair with a later block stands for both of its orders.
        spread += 2 * apart.sum() - apart[:, :_BLOCK].sum()
    return float(np.linalg.norm(misses, axis=1).mean() - spread / (2 * len(paired) ** 2))


def variogram_score(actual: Array, draws: Array) -> float:
    """The variogram score of order 0.5, summed over ordered pairs of units."""
    score = 0.0
    for unit in range(1, len(actual)):
        expected = np.sqrt(np.abs(draws[:, :unit] - draws[:, [unit]])).mean(axis=0, dtype=float)
        score += np.square(np.sqrt(np.abs(actual[:unit] - actual[unit])) - expected).sum()
    return 2 * float(score)


def electors_crps(college: Seats, actual: float) -> float:
    """The CRPS of the Democrats' electors."""
    reached = np.arange(college.total + 1) >= actual
    return float(np.square(college.chances.cumsum() - reached).sum())


def map_scores(forecast: Forecast, election: int, seed: int = 0) -> dict[str, float]:
    """The energy and variogram scores, over the states that have draws and results."""
    joint, rows, races = forecast.joint[election], forecast.of_elections(election), forecast.races
    if joint.winners_only:
        return {"energy": np.nan, "variogram": np.nan}
    drawn = races.positions(joint.units)
    actual = rows.by_unit(rows["actual"])[drawn]
    scored = races.group("states")[drawn] & ~np.isnan(actual)
    draws = np.concatenate([chunk[:, scored] for chunk in joint.chunks(SCORED_DRAWS, seed)])
    actual = actual[scored]
    return {"energy": energy_score(actual, draws), "variogram": variogram_score(actual, draws)}


def joint_scores(forecast: Forecast, *, draws: int = COLLEGE_DRAWS, seed: int = 0) -> pd.DataFrame:
    """For each election with a joint forecast: the Electoral College and the joint scores."""
    if not forecast.joint:
        raise UserError("This forecast holds no joint distribution, so it has no maps to score.")
    records = {}
    for election in forecast.joint:
        college = simulate(forecast, election, draws=draws, seed=seed)
        actual = seats_won(forecast.of_elections(election))
        low, high = college.interval(80)
        records[election] = {
            "win_chance": college.win,
            "tie_chance": college.tie,
            "split_chance": college.split,
            "electors": college.mean,
            "electors_lo80": low,
            "electors_hi80": high,
            "electors_actual": actual,
            "electors_coverage_80": np.nan if np.isnan(actual) else float(low <= actual <= high),
            "electors_crps": np.nan if np.isnan(actual) else electors_crps(college, actual),
        } | map_scores(forecast, election, seed)
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("election")
