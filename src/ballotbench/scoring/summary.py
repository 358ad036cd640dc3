"""From scores by target to scores by election and overall."""

import hashlib

import numpy as np
import pandas as pd

from ballotbench.arrays import Array

METRICS = (
    "rmse", "mae", "bias", "brier", "log_loss", "crps", "coverage_80", "coverage_95", "accuracy",
    "n",
)  # fmt: skip
_NOT_AVERAGED = ("election", "unit", "actual", "pit")


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """Each score's mean over the targets that have it, with `rmse` pooled over them all."""
    means = _means(scores, np.vstack([np.ones(len(scores)), _membership(scores)[1]]))
    summary = {name: values[0].item() for name, values in means.items()}
    yearly = means["rmse"][1:]
    known = yearly[~np.isnan(yearly)]
    return summary | {"mean_rmse": float(known.mean()) if len(known) else np.nan}


def by_election(scores: pd.DataFrame) -> pd.DataFrame:
    """The same summary for each election, indexed by year."""
    years, members = _membership(scores)
    return pd.DataFrame(_means(scores, members), pd.Index(years, name="election"), copy=False)


def by_group(scores: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """The same summary for each value of `keys`, of which there may be thousands."""
    groups = scores.groupby([keys[name].set_axis(scores.index) for name in keys])
    means = groups[[name for name in scores.columns if name not in _NOT_AVERAGED]].mean()
    return means.assign(rmse=np.sqrt(means["mse"]), n=groups["actual"].count())


def target_hashes(scores: pd.DataFrame) -> dict[int, str]:
    """For each election, a hash that is equal only for the same units with the same results."""
    years, members = _membership(scores)
    units, actual = scores["unit"].to_numpy(object), scores["actual"].to_numpy().round(6)
    hashes = {}
    for year, member in zip(years.tolist(), members > 0, strict=True):
        order = np.argsort(units[member])
        contents = ",".join(units[member][order]).encode() + actual[member][order].tobytes()
        hashes[year] = hashlib.sha256(contents).hexdigest()[:8]
    return hashes


def _membership(scores: pd.DataFrame) -> tuple[Array, Array]:
    elections = scores["election"].to_numpy()
    years = np.unique(elections)
    return years, (years[:, None] == elections).astype(float)


def _means(scores: pd.DataFrame, members: Array) -> dict[str, Array]:
    """Group means by matrix product, many times quicker than a groupby at this size."""
    names = [name for name in scores.columns.tolist() if name not in _NOT_AVERAGED]
    values = scores[names].to_numpy(float)
    with np.errstate(invalid="ignore"):
        means = members @ np.where(np.isfinite(values), values, 0) / (members @ ~np.isnan(values))
    means[members @ np.isposinf(values) > 0] = np.inf
    columns = dict(zip(names, means.T, strict=True))
    count = (members @ ~np.isnan(scores["actual"].to_numpy())).astype(int)
    return {"rmse": np.sqrt(columns["mse"]), **columns, "n": count}


def reliability(win_prob: Array, won: Array, bins: int = 10) -> pd.DataFrame:
    """In each bin of forecast probability, how often the Democrat really won."""
    pairs = pd.DataFrame({"win_prob": win_prob, "won": won}).dropna()
    position = pd.cut(pairs["win_prob"], np.linspace(0, 1, bins + 1), include_lowest=True)
    table = pairs.groupby(position, observed=True).agg(
        win_prob=("win_prob", "mean"), win_rate=("won", "mean"), n=("won", "size")
    )
    return table.reset_index(drop=True)
