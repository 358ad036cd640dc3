"""Shapley values: a fair split of a forecast among the features of any model.

A coalition is a set of features, by number, that have their real values while the others are at
their training means. A feature's Shapley value is what it adds on joining the coalition before it,
averaged over the orders in which the features could join. In any one order these additions sum to
the whole forecast less that of the empty coalition, and an ignored feature adds nothing. Both
therefore still hold if only some orders are tried.
"""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array

Coalition = frozenset[int]
Forecasts = Callable[[Sequence[Coalition]], Array]
"""Gives each coalition's forecast of every race, as coalitions x races."""
_ROUNDING = 1e-9


class ShapleyValues(NamedTuple):
    start: Array
    """Each race's forecast with every feature at its training mean."""
    values: Array
    """Features x races."""
    orders: int | None = None
    """How many orders were tried, or None if the values are exact."""


def exact_values(forecasts: Forecasts, count: int) -> ShapleyValues:
    """Return the Shapley values of `count` features, from all 2^count coalitions."""
    coalitions = [
        frozenset(members)
        for size in range(count + 1)
        for members in combinations(range(count), size)
    ]
    forecast_of = dict(zip(coalitions, forecasts(coalitions), strict=True))
    start = forecast_of[frozenset()]
    values = np.zeros((count, len(start)))
    for coalition, forecast in forecast_of.items():
        for feature in set(range(count)) - coalition:
            # This is the fraction of all orders in which just this coalition comes before it.
            weight = 1 / (count * comb(count - 1, len(coalition)))
            values[feature] += weight * (forecast_of[coalition | {feature}] - forecast)
    return ShapleyValues(start, values)


def sampled_values(forecasts: Forecasts, count: int, pairs: int, seed: int) -> ShapleyValues:
    """Estimate the Shapley values from random orders, each paired with its reverse.

    One such pair is already exact for a model in which no three features interact.
    """
    generator = np.random.default_rng(seed)
    orders = [generator.permutation(count).tolist() for _ in range(pairs)]
    orders += [order[::-1] for order in orders]
    paths = [[frozenset(order[:size]) for size in range(count + 1)] for order in orders]
    coalitions = list(dict.fromkeys(coalition for path in paths for coalition in path))
    forecast_of = dict(zip(coalitions, forecasts(coalitions), strict=True))
    start = forecast_of[frozenset()]
    values = np.zeros((count, len(start)))
    for order, path in zip(orders, paths, strict=True):
        for feature, (before, after) in zip(order, pairwise(path), strict=True):
            values[feature] += (forecast_of[after] - forecast_of[before]) / len(orders)
    return ShapleyValues(start, values, len(orders))


def additive_values(forecasts: Forecasts, count: int) -> ShapleyValues | None:
    """Return each feature's effect alone, if those add up to the forecast of every race.

    That saves a slow model most of its calls, if it is a regression with no interactions.
    """
    singles = [frozenset([feature]) for feature in range(count)]
    start, whole, *alone = forecasts([frozenset(), frozenset(range(count)), *singles])
    values = np.reshape(alone, (count, len(start))) - start
    if np.allclose(start + values.sum(axis=0), whole, rtol=0, atol=_ROUNDING):
        return ShapleyValues(start, values)
    return None
