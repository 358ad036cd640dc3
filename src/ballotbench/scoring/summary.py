"""From scores by target to scores by election and overall."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.core.text import cell
from ballotbench.scoring.metrics import METRICS, Metric, Scores, find_metric

HEADLINE = (*(metric.name for metric in METRICS), "n")
"""The scores that tables show by default, and `n`, the number of targets."""
_NOT_AVERAGED = ("election", "unit", "actual", "pit")


def summarise(scores: Scores | pd.DataFrame) -> dict[str, float]:
    """Return each score's mean over the targets that have it, and their number `n`.

    `rmse` is pooled over all the targets, and `mean_rmse` is the mean of the elections' RMSEs.
    """
    years = np.asarray(scores["election"])
    _, means = means_by(scores, np.zeros(len(years), int))  # All the rows form one group.
    if len(years):
        summary = {name: values.item() for name, values in means.items()}
    else:
        summary = dict.fromkeys(means, np.nan) | {"n": 0}
    _, yearly_mse, _ = group_means(np.asarray(scores["mse"]), years)
    yearly_rmse = np.sqrt(yearly_mse[~np.isnan(yearly_mse)])
    summary["mean_rmse"] = float(yearly_rmse.mean()) if len(yearly_rmse) else np.nan
    return summary


def in_brief(scores: Mapping[str, float], names: Sequence[str]) -> str:
    """Return the named scores as text, such as "rmse 2.36, brier 0.0285", omitting any NaN."""
    texts = {name: cell(name, scores[name]) for name in names}
    return ", ".join(f"{name} {text}" for name, text in texts.items() if text)


def main_metric(scores: Mapping[str, float]) -> Metric:
    """Return RMSE, or the Brier score for a forecast without shares, or accuracy for bare calls."""
    for name in ("rmse", "brier"):
        if not np.isnan(scores[name]):
            return find_metric(name)
    return find_metric("accuracy")


def by_election(scores: Scores | pd.DataFrame) -> pd.DataFrame:
    """Return the mean of each score in each election, indexed by year."""
    years, means = means_by(scores, np.asarray(scores["election"]))
    return pd.DataFrame(means, pd.Index(years, name="election"), copy=False)


def by_group(scores: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """Return the mean of each score for each distinct row of `keys`, which labels the scores."""
    groups = keys.groupby(list(keys))
    _, means = means_by(scores, groups.ngroup().to_numpy())
    return pd.DataFrame(means, groups.size().index)


def target_hashes(scores: Scores | pd.DataFrame) -> dict[int, str]:
    """Return a hash of each election's scored units and their results.

    Two entries' scores in an election are comparable only if their hashes are equal.
    """
    years = np.asarray(scores["election"])
    units = np.asarray(scores["unit"], object)
    actual = np.asarray(scores["actual"]).round(6)
    hashes = {}
    for year in np.unique(years).tolist():
        rows = np.flatnonzero((years == year) & ~np.isnan(actual))
        rows = rows[np.argsort(units[rows])]
        contents = ",".join(units[rows]).encode() + actual[rows].tobytes()
        hashes[year] = hashlib.sha256(contents).hexdigest()[:8]
    return hashes


def means_by(scores: Scores | pd.DataFrame, groups: Array) -> tuple[Array, Scores]:
    """Average the scores within the `groups` that label their rows, skipping NaN.

    Return the distinct groups, and a column for each score with a value for each group. `rmse`
    is added, and so is `n`, the number of rows that have a result.
    """
    names = [name for name in scores if name not in _NOT_AVERAGED]
    # The results come first, only to be counted.
    columns = ["actual", *names]
    if isinstance(scores, pd.DataFrame):
        values = scores[columns].to_numpy(float)
    else:
        values = np.array([scores[name] for name in columns], float).T
    distinct_groups, means, counts = group_means(values, groups)  # (groups, columns)
    mean_scores = dict(zip(names, means[:, 1:].T, strict=True))
    return distinct_groups, {"rmse": np.sqrt(mean_scores["mse"]), **mean_scores, "n": counts[:, 0]}


def reliability(win_prob: Array, won: Array, bins: int = 10) -> pd.DataFrame:
    """Return the mean forecast and the Democrats' real rate of wins in each bin of probability.

    The bins are of equal width, and empty ones are left out.
    """
    pairs = np.column_stack([win_prob, won]).astype(float)
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    inner_edges = np.linspace(0, 1, bins + 1)[1:-1]
    _, means, counts = group_means(pairs, np.searchsorted(inner_edges, pairs[:, 0]))
    return pd.DataFrame({"win_prob": means[:, 0], "win_rate": means[:, 1], "n": counts[:, 0]})
