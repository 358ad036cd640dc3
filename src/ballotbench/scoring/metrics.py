"""The metrics. Each is a function that scores every row of a forecast, listed in `METRICS`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.forecasts.forecast import Forecast, Kind
from ballotbench.forecasts.joint import scale_of
from ballotbench.scoring.per_race import (
    democrat_won,
    error,
    favourite_won,
    pattern_error,
    published_error,
    published_result,
)


@dataclass(frozen=True)
class Metric:
    """The mean of a score over the targets. A bare function is a metric whose best is `low`.

    Args:
        name: Its column.
        score: From a `Forecast` with results, such as `forecast["actual"]`, to a number for
            each row. NaN leaves a row out.
        needs: The kinds of forecast that it can judge; any, if empty.
        best: `low`, `high`, or `near` the ideal.
        ideal: A perfect forecast's value.
        root_of: If it is the root of the mean, the name of that mean.
    """

    name: str
    score: Callable[[Forecast], Any]
    needs: Collection[Kind] = ()
    best: Literal["low", "high", "near"] = "low"
    ideal: float = 0.0
    root_of: str | None = None

    def __post_init__(self) -> None:
        check_choice("best", self.best, ("low", "high", "near"))
        object.__setattr__(self, "needs", frozenset(self.needs))

    @property
    def column(self) -> str:
        """The column that holds the rows' scores: `mse` for `rmse`, and otherwise its name."""
        return self.root_of or self.name

    @property
    def description(self) -> str:
        """What a ranking by this metric goes by, such as "rmse" or "size of bias"."""
        if self.best != "near":
            return self.name
        if self.ideal == 0:
            return f"size of {self.name}"
        return f"distance of {self.name} from {self.ideal:g}"

    def of(self, forecast: Forecast) -> Array:
        """Return each row's score, or all NaN if the metric cannot judge this kind of forecast."""
        if self.needs and forecast.kinds.isdisjoint(self.needs):
            return np.full(len(forecast), np.nan)
        scores = np.asarray(self.score(forecast), float)
        if scores.shape != (len(forecast),):
            raise UserError(f"The metric {self.name} must give one number for each row.")
        return scores

    def value(self, mean: Any) -> Any:
        """Turn the mean of the rows' scores into the metric, by taking the root for an RMSE."""
        return np.sqrt(mean) if self.root_of else mean

    def loss(self, value: Any) -> Any:
        """Return how far a value falls short of the ideal, so that less is always better."""
        excess = value - self.ideal
        if self.best == "near":
            return np.abs(excess)
        return excess if self.best == "low" else -excess


def brier(forecast: Forecast) -> Array:
    """Return the squared difference between each win probability and the outcome, 0 or 1."""
    from properscoring import brier_score

    return np.asarray(brier_score(democrat_won(forecast), forecast["win_prob"]))


def log_loss(forecast: Forecast) -> Array:
    """Return minus the log of the probability that was given to each race's winner.

    Probabilities are not clipped, so a forecast that was certain and wrong scores infinity.
    """
    won = democrat_won(forecast)
    chance_of_winner = np.select(
        [won == 1, won == 0], [forecast["win_prob"], 1 - forecast["win_prob"]], default=np.nan
    )
    with np.errstate(divide="ignore"):
        # Subtracting from 0 keeps a perfect score from being printed as -0.0.
        return np.asarray(0.0 - np.log(chance_of_winner))


def crps(forecast: Forecast) -> Array:
    """Return each row's continuous ranked probability score, from its `sd` or else its draws."""
    from scoringrules import crps_ensemble

    def crps_of_draws(actual: Array, draws: Array) -> Array:
        return np.asarray(crps_ensemble(actual, draws, estimator="qd"))

    df = filled(forecast["df"], np.inf)
    scores = crps_of_student_t(published_error(forecast), forecast["sd"], df)
    return _fill_from_draws(scores, forecast, crps_of_draws)


def crps_of_student_t(miss: Array, sd: Array, df: Array) -> Array:
    """Return the CRPS of Student-t forecasts whose centres missed the results by `miss`.

    An infinite `df` means a normal. With an `sd` of 0, the CRPS is the absolute error.
    """
    from properscoring import crps_gaussian
    from scoringrules import crps_t

    scores = np.where(sd == 0, np.abs(miss), np.nan)
    normal = (sd > 0) & np.isinf(df)
    if normal.any():
        scores[normal] = crps_gaussian(miss[normal], 0, sd[normal])
    heavy = (sd > 0) & np.isfinite(df)
    if heavy.any():
        scores[heavy] = crps_t(miss[heavy], df[heavy], 0, scale_of(sd[heavy], df[heavy]))
    return scores


def pit(forecast: Forecast) -> Array:
    """Return the probability that each row gave to a share below the result.

    This is the probability integral transform, which is uniform for a calibrated forecast.
    """
    df = filled(forecast["df"], np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        below = stdtr(df, -published_error(forecast) / scale_of(forecast["sd"], df))
    return _fill_from_draws(below, forecast, _fraction_of_draws_below)


def _fraction_of_draws_below(actual: Array, draws: Array) -> Array:
    """Return the fraction of each race's draws below its result, counting a tie as a half."""
    signs = np.sign(actual[:, None] - draws)  # (races, draws): 1 if below, -1 if above
    return np.asarray((signs.mean(axis=1) + 1) / 2)


def _fill_from_draws(
    scores: Array, forecast: Forecast, score_draws: Callable[[Array, Array], Array]
) -> Array:
    """Score from their simulated draws the rows that have no `sd`, and return all the `scores`.

    A row with an `sd` has already been scored by a formula. `scores` is changed in place.
    `score_draws` takes the results, shaped (races,), and their draws, shaped (races, draws).
    """
    needs_draws = np.isnan(forecast["sd"]) & ~np.isnan(forecast["actual"])
    for election, draws in forecast.draws.items():
        columns = pd.Index(draws.units).get_indexer(forecast["unit"])  # -1 if it is not drawn
        rows = needs_draws & (forecast["election"] == election) & (columns >= 0)
        if rows.any():
            scores[rows] = score_draws(forecast["actual"][rows], draws.shares.T[columns[rows]])
    return scores


def weighted_interval_score(forecast: Forecast) -> Array:
    """Return twice the mean pinball loss of each row's quantiles, which approaches the CRPS.

    The pinball loss of the quantile q at level p is (1[q > result] - p) * (q - result).
    """
    levels = np.array(forecast.quantiles, float)[:, None] / 100  # (quantiles, 1)
    quantiles = np.array([forecast[f"q{level}"] for level in forecast.quantiles])
    misses = quantiles - published_result(forecast)  # (quantiles, rows)
    losses = 2 * ((misses > 0) - levels) * misses
    # This is np.nanmean, without its warning about a row that has no quantiles.
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(losses, axis=0) / (~np.isnan(losses)).sum(axis=0))


def _distance_outside(forecast: Forecast, level: str) -> Array:
    """Return how many points each result lies outside its interval, which is 0 if inside."""
    result = published_result(forecast)
    below = np.maximum(forecast[f"lo{level}"] - result, 0)
    above = np.maximum(result - forecast[f"hi{level}"], 0)
    return np.asarray(below + above)


def coverage_metric(level: str) -> Metric:
    """Return the metric of how often results fall inside the intervals of a level, such as "80"."""

    def is_inside(forecast: Forecast) -> Array:
        """Return 1 where the result is inside the interval, 0 outside, and NaN without either."""
        distance = _distance_outside(forecast, level)
        return np.where(np.isnan(distance), np.nan, distance == 0)

    return Metric(f"coverage_{level}", is_inside, ["intervals"], "near", float(level) / 100)


def interval_metrics(level: str) -> list[Metric]:
    """Return the coverage, width and interval score for the intervals of a level, such as "80".

    The interval score is the width plus 2 / (1 - level) times the distance by which it missed.
    """

    def width(forecast: Forecast) -> Array:
        return np.asarray(forecast[f"hi{level}"] - forecast[f"lo{level}"])

    def interval_score(forecast: Forecast) -> Array:
        miss_rate = 1 - float(level) / 100
        return np.asarray(width(forecast) + 2 * _distance_outside(forecast, level) / miss_rate)

    return [
        coverage_metric(level),
        Metric(f"width_{level}", width, ["intervals"]),
        Metric(f"interval_score_{level}", interval_score, ["intervals"]),
    ]


METRICS = [
    Metric("rmse", lambda forecast: np.square(error(forecast)), ["shares"], root_of="mse"),
    Metric("mae", lambda forecast: np.abs(error(forecast)), ["shares"]),
    Metric("bias", error, ["shares"], best="near"),
    Metric("brier", brier, ["probabilities"]),
    Metric("log_loss", log_loss, ["probabilities"]),
    Metric("crps", crps, ["student_t", "draws"]),
    coverage_metric("80"),
    coverage_metric("95"),
    Metric("accuracy", favourite_won, ["calls"], best="high", ideal=1.0),
]
"""The metrics that every run stores and every board can rank by."""

PATTERN = Metric(
    "pattern_rmse",
    lambda forecast: np.square(pattern_error(forecast)),
    ["shares"],
    root_of="pattern_mse",
)
"""The RMSE without the national miss. No run stores it, since it follows from mse and bias."""

BUILT_IN = [*METRICS, PATTERN]

IN_SAMPLE = Metric(
    "in_sample_rmse",
    lambda forecast: np.square(forecast["in_sample"] - forecast["actual"]),
    root_of="in_sample_mse",
)
"""The RMSE of a backtest's `in_sample` shares, which were fitted with the election trained on."""

MetricLike = str | Metric | Callable[[Forecast], Any]
Scores = dict[str, Array]
"""Columns of scores by name, with a value for each row of a forecast."""

_PIT = Metric("pit", pit, ["student_t", "draws"])
_OTHER_COLUMNS = ("mse", "n", "pit", "actual")
"""Columns of the score tables that are no metric's name, and that a user's must not replace."""


def find_metric(wanted: MetricLike) -> Metric:
    """Return the metric that is given by name, as `module.function`, as a function or as itself.

    A user's metric may not take a built-in's name, since it would overwrite that column of scores.
    """
    built_in = {metric.name: metric for metric in [*BUILT_IN, IN_SAMPLE]}
    resolved: Any = wanted
    if isinstance(wanted, str):
        try:
            resolved = resolve_name(wanted) if "." in wanted else built_in[wanted]
        except (KeyError, ImportError, AttributeError, ValueError):
            raise unknown("metric", wanted, built_in) from None
    if isinstance(resolved, Metric):
        metric = resolved
    else:
        # The name of a lambda is "<lambda>".
        metric = Metric(getattr(resolved, "__name__", "metric").strip("<>"), resolved)
    taken = {*built_in, *_OTHER_COLUMNS}
    if metric not in built_in.values() and (metric.name in taken or metric.column in taken):
        raise UserError(f"Your metric '{metric.name}' has a built-in's name. Rename it.")
    return metric


def score_columns(forecast: Forecast, extra: Sequence[Metric] = ()) -> Scores:
    """Return `election`, `unit`, `actual` and every score, with a value for each forecast row.

    The `extra` metrics are scored after the built-in ones.
    """
    metrics = [*METRICS, _PIT, *extra]
    for level in dict.fromkeys(["80", "95", *forecast.levels]):
        metrics += interval_metrics(level)
    if "quantiles" in forecast.kinds:
        metrics.append(Metric("wis", weighted_interval_score))
    scores = {name: forecast[name] for name in ("election", "unit", "actual")}
    scores |= {metric.column: metric.of(forecast) for metric in metrics}
    no_result = np.isnan(forecast["actual"])
    for metric in extra:
        # A user's comparison with a missing result gives False, which would count as a score.
        scores[metric.column] = np.where(no_result, np.nan, scores[metric.column])
    return scores


def score_rows(forecast: Forecast, extra: Sequence[Metric] = ()) -> pd.DataFrame:
    """Return a table of `election`, `unit`, `actual` and every score, a row for each race."""
    scores = score_columns(forecast, extra)
    del scores["election"], scores["unit"]
    # Numbers in one block are far quicker for pandas than many columns.
    table = pd.DataFrame(np.array([*scores.values()]).T, columns=list(scores), copy=False)
    table.insert(0, "unit", forecast.races.units.take(forecast.units))
    table.insert(0, "election", forecast["election"])
    return table
