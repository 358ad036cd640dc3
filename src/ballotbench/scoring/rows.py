"""One row of scores for each target. A score that the forecast cannot support is missing."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ballotbench.forecast.distribution import Array, scale_of, standard_cdf
from ballotbench.forecast.forecast import Forecast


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
    return rows["share"] - rows["actual"]


def won(rows: Columns) -> Array:
    """1 where the Democrat won and 0 where the Republican did."""
    return np.where(rows["actual"] > 50, 1.0, np.where(rows["actual"] < 50, 0.0, np.nan))


def correct(rows: Columns) -> Array:
    """1 for a right call: by the probability, else by the share. A toss-up is no call."""
    lean = np.where(np.isnan(rows["win_prob"]), rows["share"] - 50, rows["win_prob"] - 0.5)
    return np.where(lean > 0, won(rows), np.where(lean < 0, 1 - won(rows), np.nan))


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

    miss, sd, df = error(rows), rows["sd"], _df(rows)
    score = np.where(sd == 0, np.abs(miss), np.nan)
    normal, heavy = (sd > 0) & np.isinf(df), (sd > 0) & np.isfinite(df)
    if normal.any():
        score[normal] = crps_gaussian(miss[normal], 0, sd[normal])
    if heavy.any():
        scale = scale_of(sd[heavy], df[heavy])
        score[heavy] = crps_t(miss[heavy], df[heavy], 0, scale, backend="numpy")
    return score


def pit(rows: Columns) -> Array:
    """The probability that the forecast gave to a share below the result."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return standard_cdf(-error(rows) / scale_of(rows["sd"], _df(rows)), _df(rows))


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
    low, high, actual = rows[f"lo{level}"], rows[f"hi{level}"], rows["actual"]
    outside = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return {
        f"coverage_{level}": 1 - np.sign(outside),
        f"width_{level}": high - low,
        f"interval_score_{level}": high - low + outside * 2 / (1 - float(level) / 100),
    }


def score_rows(forecast: Forecast) -> pd.DataFrame:
    """`election`, `unit`, `actual` and every score, for each row of the forecast."""
    rows = Columns(forecast.table)
    scores = {name: score(rows) for name, score in SCORES.items()}
    for level in dict.fromkeys(["80", "95", *forecast.levels]):
        scores |= interval_scores(rows, level)
    keys = {name: forecast.table[name].array for name in ("election", "unit")}
    return pd.DataFrame(keys | {"actual": rows["actual"]} | scores, copy=False)
