"""From scores by target to scores by election and overall."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.core.text import cell
from ballotbench.scoring.metrics import METRICS, Metric, Scores, find_metric

HEADLINE = (*(metric.name for metric in METRICS), "n")
_NOT_AVERAGED = ("election", "unit", "actual", "pit")


def summarise(scores: Scores | pd.DataFrame) -> dict[str, float]:
    """Each score's mean over the targets that have it, with `rmse` pooled over them all."""
    summary = {name: values.sum().item() for name, values in means_by(scores, 0)[1].items()}
    if not len(years := np.asarray(scores["election"])):
        summary = dict.fromkeys(summary, np.nan) | {"n": 0}
    yearly = np.sqrt(group_means(np.asarray(scores["mse"]), years)[1])
    known = yearly[~np.isnan(yearly)]
    return summary | {"mean_rmse": float(known.mean()) if len(known) else np.nan}


def in_brief(scores: Mapping[str, float], names: Sequence[str]) -> str:
    """Such as "rmse 2.36, brier 0.0285", without those that are missing."""
    return ", ".join(f"{name} {text}" for name in names if (text := cell(name, scores[name])))


def main_metric(scores: Mapping[str, float]) -> Metric:
    """RMSE; for a forecast without shares the Brier score, and for calls alone accuracy."""
    return find_metric(next((n for n in ("rmse", "brier") if not np.isnan(scores[n])), "accuracy"))


def by_election(scores: Scores | pd.DataFrame) -> pd.DataFrame:
    """The same summary for each election, indexed by year."""
    years, means = means_by(scores, np.asarray(scores["election"]))
    return pd.DataFrame(means, pd.Index(years, name="election"), copy=False)


def by_group(scores: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """The same summary for each value of `keys`."""
    groups = keys.groupby(list(keys))
    return pd.DataFrame(means_by(scores, groups.ngroup().to_numpy())[1], groups.size().index)


def target_hashes(scores: Scores | pd.DataFrame) -> dict[int, str]:
    """For each election, a hash that is equal only for the same units with the same results."""
    years, units = np.asarray(scores["election"]), np.asarray(scores["unit"], object)
    actual, hashes = np.asarray(scores["actual"]).round(6), {}
    for year in np.unique(years).tolist():
        rows = np.flatnonzero((years == year) & ~np.isnan(actual))
        rows = rows[np.argsort(units[rows])]
        contents = ",".join(units[rows]).encode() + actual[rows].tobytes()
        hashes[year] = hashlib.sha256(contents).hexdigest()[:8]
    return hashes


def means_by(scores: Scores | pd.DataFrame, groups: Array | int) -> tuple[Array, Scores]:
    """The distinct groups, and the summary of each."""
    names = ["actual", *(name for name in scores if name not in _NOT_AVERAGED)]
    if isinstance(scores, pd.DataFrame):
        values = scores[names].to_numpy(float)
    else:
        values = np.array([scores[name] for name in names], float).T
    keys, means, counts = group_means(values, np.full(len(values), groups))
    columns = dict(zip(names[1:], means.T[1:], strict=True))
    return keys, {"rmse": np.sqrt(columns["mse"]), **columns, "n": counts[:, 0]}


def reliability(win_prob: Array, won: Array, bins: int = 10) -> pd.DataFrame:
    """In each bin of forecast probability, how often the Democrat really won."""
    pairs = np.column_stack([win_prob, won]).astype(float)
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    position = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], pairs[:, 0])
    _, means, counts = group_means(pairs, position)
    return pd.DataFrame({"win_prob": means[:, 0], "win_rate": means[:, 1], "n": counts[:, 0]})
