"""The metrics. Each is one function that scores every row of a forecast, in one list."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ballotbench.core.arrays import Array, filled, group_means
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.forecasts.forecast import Forecast, Kind
from ballotbench.forecasts.joint import scale_of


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
        return self.root_of or self.name

    @property
    def description(self) -> str:
        if self.best != "near":
            return self.name
        return (
            f"distance of {self.name} from {self.ideal:g}" if self.ideal else f"size of {self.name}"
        )

    def of(self, forecast: Forecast) -> Array:
        """Each row's score; missing for another kind of forecast."""
        if self.needs and forecast.kinds.isdisjoint(self.needs):
            return np.full(len(forecast), np.nan)
        scores = np.asarray(self.score(forecast), float)
        if scores.shape != (len(forecast),):
            raise UserError(f"The metric {self.name} must give one number for each row.")
        return scores

    def value(self, mean: Any) -> Any:
        return np.sqrt(mean) if self.root_of else mean

    def loss(self, value: Any) -> Any:
        """How far a value falls short of the ideal, so that less is always better."""
        excess = value - self.ideal
        return np.abs(excess) if self.best == "near" else excess if self.best == "low" else -excess


def error(rows: Forecast) -> Array:
    """Forecast minus result: positive is too Democratic."""
    return filled(rows["share"] - rows["actual"], own_error(rows))


def pattern_error(rows: Forecast) -> Array:
    """The error less its election's mean error, which is the miss that the states share."""
    errors = error(rows)
    years, shared, _ = group_means(errors, rows["election"])
    return np.asarray(errors - shared[np.searchsorted(years, rows["election"])])


def own_share(rows: Forecast) -> Array:
    """The forecast on the basis on which the row was published, two-party or of all votes."""
    return filled(rows["dem_share"], 50 + rows["margin"] / 2, rows["share"])


def own_actual(rows: Forecast) -> Array:
    return rows["own_actual" if "own_actual" in rows else "actual"]


def own_error(rows: Forecast) -> Array:
    return np.asarray(own_share(rows) - own_actual(rows))


def won(rows: Forecast) -> Array:
    """1 where the Democrat took the seat and 0 where the Republican did, in a scored race."""
    led = np.where(rows["actual"] > 50, 1.0, np.where(rows["actual"] < 50, 0.0, np.nan))
    return filled(rows["won"] + 0 * rows["actual"], led)


def lean(rows: Forecast) -> Array:
    """Positive for a Democratic call: by the probability, else by the share or the margin."""
    return filled(rows["win_prob"] - 0.5, rows["share"] - 50, rows["margin"], rows["call"])


def correct(rows: Forecast) -> Array:
    """1 for a right call. A toss-up is no call."""
    call = lean(rows)
    return np.where(call > 0, won(rows), np.where(call < 0, 1 - won(rows), np.nan))


def brier(rows: Forecast) -> Array:
    from properscoring import brier_score

    return np.asarray(brier_score(won(rows), rows["win_prob"]))


def log_loss(rows: Forecast) -> Array:
    """Infinite for a forecast that was certain and wrong: there is no floor."""
    with np.errstate(divide="ignore"):
        return np.asarray(0.0 - np.log(np.abs(1 - won(rows) - rows["win_prob"])))


def crps(rows: Forecast) -> Array:
    from scoringrules import crps_ensemble

    score = crps_of_student_t(own_error(rows), rows["sd"], filled(rows["df"], np.inf))
    return _with_draws(
        score, rows, lambda actual, draws: crps_ensemble(actual, draws, estimator="qd")
    )


def crps_of_student_t(miss: Array, sd: Array, df: Array) -> Array:
    from properscoring import crps_gaussian
    from scoringrules import crps_t

    score = np.where(sd == 0, np.abs(miss), np.nan)
    if (normal := (sd > 0) & np.isinf(df)).any():
        score[normal] = crps_gaussian(miss[normal], 0, sd[normal])
    if (heavy := (sd > 0) & np.isfinite(df)).any():
        score[heavy] = crps_t(miss[heavy], df[heavy], 0, scale_of(sd[heavy], df[heavy]))
    return score


def pit(rows: Forecast) -> Array:
    """The probability that the forecast gave to a share below the result."""
    df = filled(rows["df"], np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        below = stdtr(df, -own_error(rows) / scale_of(rows["sd"], df))
    return _with_draws(below, rows, lambda y, draws: (np.sign(y[:, None] - draws).mean(1) + 1) / 2)


def _with_draws(scores: Array, rows: Forecast, score: Callable[[Array, Array], Array]) -> Array:
    """Fill in the scores of the units that have draws and no formula."""
    for election, draws in rows.draws.items():
        column = pd.Index(draws.units).get_indexer(rows["unit"])
        drawn = (rows["election"] == election) & (column >= 0) & np.isnan(rows["sd"])
        if (drawn := drawn & ~np.isnan(rows["actual"])).any():
            scores[drawn] = score(rows["actual"][drawn], draws.shares.T[column[drawn]])
    return scores


def weighted_interval_score(rows: Forecast) -> Array:
    """Twice the mean pinball loss of the quantiles, which approaches the CRPS."""
    misses = np.array([rows[f"q{level}"] for level in rows.quantiles]) - own_actual(rows)
    losses = 2 * ((misses > 0) - np.array(rows.quantiles, float)[:, None] / 100) * misses
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(losses, axis=0) / (~np.isnan(losses)).sum(axis=0))


def interval_metrics(level: str) -> list[Metric]:
    """Coverage, width and the interval score: the width plus 2 / (1 - level) times any miss."""

    def outside(rows: Forecast) -> Array:
        low, high, actual = rows[f"lo{level}"], rows[f"hi{level}"], own_actual(rows)
        return np.asarray(np.maximum(low - actual, 0) + np.maximum(actual - high, 0))

    def width(rows: Forecast) -> Array:
        return np.asarray(rows[f"hi{level}"] - rows[f"lo{level}"])

    held = float(level) / 100
    return [
        Metric(f"coverage_{level}", lambda f: 1 - np.sign(outside(f)), ["intervals"], "near", held),
        Metric(f"width_{level}", width, ["intervals"]),
        Metric(
            f"interval_score_{level}",
            lambda f: width(f) + 2 * outside(f) / (1 - held),
            ["intervals"],
        ),
    ]


METRICS = [
    Metric("rmse", lambda rows: np.square(error(rows)), ["shares"], root_of="mse"),
    Metric("mae", lambda rows: np.abs(error(rows)), ["shares"]),
    Metric("bias", error, ["shares"], "near"),
    Metric("brier", brier, ["probabilities"]),
    Metric("log_loss", log_loss, ["probabilities"]),
    Metric("crps", crps, ["student_t", "draws"]),
    interval_metrics("80")[0],
    interval_metrics("95")[0],
    Metric("accuracy", correct, ["calls"], "high", 1.0),
]
"""Those that every run stores and every board can rank by."""
PATTERN = Metric(
    "pattern_rmse", lambda rows: np.square(pattern_error(rows)), ["shares"], root_of="pattern_mse"
)
"""No run stores it: in each election it is the mean squared error less the squared bias."""
BUILT_IN = [*METRICS, PATTERN]
IN_SAMPLE = Metric(
    "in_sample_rmse", lambda f: np.square(f["in_sample"] - f["actual"]), root_of="in_sample_mse"
)
"""For a board, whose backtests carry the shares that they fit with the election trained on."""

MetricLike = str | Metric | Callable[[Forecast], Any]


def find_metric(wanted: MetricLike) -> Metric:
    """A metric given by name, as `module.function`, as a function or as itself."""
    known = {metric.name: metric for metric in [*BUILT_IN, IN_SAMPLE]}
    found: Any = wanted
    if isinstance(wanted, str):
        try:
            found = resolve_name(wanted) if "." in wanted else known[wanted]
        except (KeyError, ImportError, AttributeError, ValueError):
            raise unknown("metric", wanted, known) from None
    name = getattr(found, "__name__", "metric").strip("<>")
    metric = found if isinstance(found, Metric) else Metric(name, found)
    if metric not in known.values() and {metric.name, metric.column} & {
        *known,
        "mse",
        "n",
        "pit",
        "actual",
    }:
        raise UserError(f"Your metric '{metric.name}' has a built-in's name. Rename it.")
    return metric


Scores = dict[str, Array]


def score_columns(forecast: Forecast, extra: Sequence[Metric] = ()) -> Scores:
    """`election`, `unit`, `actual` and every score, for each row of the forecast."""
    metrics = [*METRICS, Metric("pit", pit, ["student_t", "draws"]), *extra]
    for level in dict.fromkeys(["80", "95", *forecast.levels]):
        metrics += interval_metrics(level)
    metrics += [Metric("wis", weighted_interval_score)] * ("quantiles" in forecast.kinds)
    scores = {"actual": forecast["actual"]} | {one.column: one.of(forecast) for one in metrics}
    for one in extra:
        # A user's comparison with a missing result gives False, which would count.
        scores[one.column] = np.where(np.isnan(forecast["actual"]), np.nan, scores[one.column])
    return {"election": forecast["election"], "unit": forecast["unit"], **scores}


def score_rows(forecast: Forecast, extra: Sequence[Metric] = ()) -> pd.DataFrame:
    """The same as a table."""
    scores = score_columns(forecast, extra)
    del scores["election"], scores["unit"]
    # Numbers in one block are far quicker for pandas than many columns.
    table = pd.DataFrame(np.array([*scores.values()]).T, columns=list(scores), copy=False)
    table.insert(0, "unit", forecast.races.units.take(forecast.units))
    table.insert(0, "election", forecast["election"])
    return table
