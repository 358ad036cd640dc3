"""One row of scores for each target. A score that the forecast cannot support is missing."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.forecast.distribution import Draws, scale_of, standard_cdf
from ballotbench.forecast.forecast import Forecast, keyed_table


class Columns(dict[str, Array]):
    """A forecast's columns as arrays; all missing for a column that it lacks."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def __missing__(self, name: str) -> Array:
        present = name in self.table
        self[name] = self.table[name].to_numpy(float) if present else self.blank()
        return self[name]

    def blank(self) -> Array:
        return np.full(len(self.table), np.nan)


def error(rows: Columns) -> Array:
    """Forecast minus result: positive is too Democratic."""
    converted = rows["share"] - rows["actual"]
    if "own_actual" not in rows.table:
        return converted
    return np.where(np.isnan(rows["share"]), own_error(rows), converted)


def own_error(rows: Columns) -> Array:
    """The same on the basis on which the row was published, two-party or of all votes."""
    own = np.where(np.isnan(rows["dem_share"]), 50 + rows["margin"] / 2, rows["dem_share"])
    return np.asarray(np.where(np.isnan(own), rows["share"], own) - own_actual(rows))


def own_actual(rows: Columns) -> Array:
    return rows["own_actual" if "own_actual" in rows.table else "actual"]


def won(rows: Columns) -> Array:
    """1 where the Democrat won and 0 where the Republican did."""
    return np.where(rows["actual"] > 50, 1.0, np.where(rows["actual"] < 50, 0.0, np.nan))


def lean(rows: Columns) -> Array:
    """Positive for a Democratic call: by the probability, else by the share or the margin."""
    lead = np.where(np.isnan(rows["share"]), rows["margin"], rows["share"] - 50)
    return np.where(np.isnan(rows["win_prob"]), lead, rows["win_prob"] - 0.5)


def correct(rows: Columns) -> Array:
    """1 for a right call. A toss-up is no call."""
    call = lean(rows)
    return np.where(call > 0, won(rows), np.where(call < 0, 1 - won(rows), np.nan))


def brier(rows: Columns) -> Array:
    from properscoring import brier_score

    return np.asarray(brier_score(won(rows), rows["win_prob"]))


def log_loss(rows: Columns) -> Array:
    """Infinite for a forecast that was certain and wrong: there is no floor."""
    given = np.abs(1 - won(rows) - rows["win_prob"])
    with np.errstate(divide="ignore"):
        return np.asarray(0.0 - np.log(given))


def crps(rows: Columns) -> Array:
    from properscoring import crps_gaussian
    from scoringrules import crps_t

    miss, sd, df = own_error(rows), rows["sd"], _df(rows)
    score = np.where(sd == 0, np.abs(miss), np.nan)
    normal, heavy = (sd > 0) & np.isinf(df), (sd > 0) & np.isfinite(df)
    if normal.any():
        score[normal] = crps_gaussian(miss[normal], 0, sd[normal])
    if heavy.any():
        scale = scale_of(sd[heavy], df[heavy])
        score[heavy] = crps_t(miss[heavy], df[heavy], 0, scale)
    return score


def pit(rows: Columns) -> Array:
    """The probability that the forecast gave to a share below the result."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return standard_cdf(-own_error(rows) / scale_of(rows["sd"], _df(rows)), _df(rows))


def _df(rows: Columns) -> Array:
    return np.where(np.isnan(rows["df"]), np.inf, rows["df"])


SCORES: dict[str, Callable[[Columns], Array]] = {
    "bias": error,
    "mse": lambda rows: np.square(error(rows)),
    "mae": lambda rows: np.abs(error(rows)),
    "brier": brier,
    "log_loss": log_loss,
    "crps": crps,
    "accuracy": correct,
    "pit": pit,
}
"""Each is named for its mean over the targets."""


def interval_scores(rows: Columns, level: str) -> dict[str, Array]:
    low, high, actual = rows[f"lo{level}"], rows[f"hi{level}"], own_actual(rows)
    outside = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return {
        f"coverage_{level}": 1 - np.sign(outside),
        f"width_{level}": high - low,
        f"interval_score_{level}": high - low + outside * 2 / (1 - float(level) / 100),
    }


def quantile_score(rows: Columns, levels: list[str]) -> Array:
    """Twice the mean pinball loss: the weighted interval score, which approaches the CRPS."""
    misses = np.array([rows[f"q{level}"] for level in levels]) - own_actual(rows)
    below = np.array([[float(level) / 100] for level in levels])
    losses = 2 * ((misses > 0) - below) * misses
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(losses, axis=0) / (~np.isnan(losses)).sum(axis=0))


def _score_draws(rows: Columns, election: int, draws: Draws, scores: dict[str, Array]) -> None:
    """Fill in the CRPS and the PIT of the units that have draws and no formula."""
    from scoringrules import crps_ensemble

    column = pd.Index(draws.units).get_indexer(rows.table["unit"])
    drawn = (rows["election"] == election) & (column >= 0) & ~np.isnan(rows["actual"])
    drawn &= np.isnan(rows["sd"])
    if drawn.any() and not draws.winners_only:
        actual, shares = rows["actual"][drawn], draws.shares.T[column[drawn]]
        scores["crps"][drawn] = crps_ensemble(actual, shares, estimator="qd")
        scores["pit"][drawn] = (np.sign(actual[:, None] - shares).mean(axis=1) + 1) / 2


def score_rows(forecast: Forecast) -> pd.DataFrame:
    """`election`, `unit`, `actual` and every score, for each row of the forecast."""
    rows = Columns(forecast.table)
    scores = {name: score(rows) for name, score in SCORES.items()}
    for level in dict.fromkeys(["80", "95", *forecast.levels]):
        scores |= interval_scores(rows, level)
    if levels := forecast.quantiles:
        scores["wis"] = quantile_score(rows, levels)
    for election, joint in forecast.joint.items():
        if isinstance(joint, Draws):
            _score_draws(rows, election, joint, scores)
    election, unit = (forecast.table[name].array for name in ("election", "unit"))
    return keyed_table(election, unit, {"actual": rows["actual"]} | scores)
