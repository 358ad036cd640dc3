"""The parts that add up to a forecast, for the models that can state theirs exactly."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array

START = "starting_point"
"""The name of the part to which the others are added."""


class Part(NamedTuple):
    """One part of the forecasts of an election. Each field is one number, or one for each row."""

    points: Array | float
    """What it adds to the Democratic share."""
    value: Array | float | None = None
    """The figure behind it, to show beside it. By default that is the feature of the same name."""


Parts = dict[str, Part]


def training_means(X: pd.DataFrame, weights: Array | None) -> pd.Series:
    """Return each column's mean over the training rows that have it, weighted as in the fit."""
    values = X.to_numpy(float)
    is_known = ~np.isnan(values)
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    with np.errstate(invalid="ignore"):
        means = weights @ np.where(is_known, values, 0) / (weights @ is_known)
    # Rounding would move the mean of a constant, whose part must be exactly 0.
    return pd.Series(means, X.columns).clip(X.min(), X.max())


def linear_parts(
    intercept: float, slopes: Mapping[str, float], terms: pd.DataFrame, means: pd.Series
) -> Parts:
    """Return a regression's forecast at the `means`, and slope x (term - mean) for each term."""
    parts = {START: Part(intercept + sum(slopes[name] * means[name] for name in slopes))}
    for name, slope in slopes.items():
        parts[name] = Part(slope * (terms[name].to_numpy() - means[name]))
    return parts


def add_points(parts: Parts, name: str, points: Array | float) -> None:
    """Add points to the named part, which need not exist yet."""
    earlier = parts.get(name, Part(0.0))
    parts[name] = Part(earlier.points + points, earlier.value)
