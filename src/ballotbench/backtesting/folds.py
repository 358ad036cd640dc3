"""The folds of a backtest. An election is given as its position among the panel's elections.

An outer fold forecasts a held-out election. Its inner folds each leave out one more election
and forecast that one, which gives out-of-sample errors that owe nothing to the held-out results.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array

SCHEMES = ("loeo", "forward")
NO_FOLD = -1


class Fold(NamedTuple):
    """Forecast the `target` election, knowing no result of the `hidden` elections."""

    target: int
    hidden: frozenset[int]


class NestedFolds(NamedTuple):
    folds: tuple[Fold, ...]
    """The folds that were given, followed by their inner folds."""
    inner: Array
    """Outer folds by elections: the position in `folds` of the inner fold that forecasts that
    election, or `NO_FOLD` if the outer fold hides it."""


def outer_fold(scheme: str, target: int, election_count: int) -> Fold:
    """Hide the target election, and under `forward` validation every later election too."""
    if scheme == "loeo":
        return Fold(target, frozenset([target]))
    return Fold(target, frozenset(range(target, election_count)))


def in_sample_fold(outer: Fold) -> Fold:
    """Return the same fold with its own election trained on, to show how closely a model fits."""
    return Fold(outer.target, outer.hidden - {outer.target})


def with_inner_folds(folds: Sequence[Fold], election_count: int, outer_count: int) -> NestedFolds:
    """Add the folds of a nested cross-validation to the first `outer_count` folds.

    An inner fold hides one more election than its outer fold, and forecasts that one. Its errors
    size the outer fold's intervals without touching the held-out results. An inner fold that
    several outer folds need is listed once, so that it is fitted once.
    """
    all_folds = list(folds)
    position_of = {fold: position for position, fold in enumerate(folds)}
    inner_positions = np.full((outer_count, election_count), NO_FOLD)
    for outer_position, outer in enumerate(folds[:outer_count]):
        for election in range(election_count):
            if election in outer.hidden:
                continue
            inner_fold = Fold(election, outer.hidden | {election})
            if inner_fold not in position_of:
                position_of[inner_fold] = len(all_folds)
                all_folds.append(inner_fold)
            inner_positions[outer_position, election] = position_of[inner_fold]
    return NestedFolds(tuple(all_folds), inner_positions)
