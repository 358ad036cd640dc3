"""Which rows a fold may see. Elections are given as positions in the panel."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.features.history import EARLIER
from ballotbench.features.panel import Block, Panel

SCHEMES = ("loeo", "forward")


class Fold(NamedTuple):
    """Forecast `target` knowing no result of the `hidden` elections."""

    target: int
    hidden: frozenset[int]


def outer_fold(scheme: str, target: int, elections: int) -> Fold:
    return Fold(target, frozenset([target] if scheme == "loeo" else range(target, elections)))


def with_inner_folds(
    folds: Sequence[Fold], elections: int, validated: int
) -> tuple[tuple[Fold, ...], Array]:
    """The folds, followed by those that leave out one more election from the first `validated`.

    The array gives the position of each inner fold, by fold and election, or -1 where hidden.
    """
    every = list(folds)
    positions = {fold: position for position, fold in enumerate(folds)}
    inner = np.full((validated, elections), -1)
    for row, fold in enumerate(folds[:validated]):
        for target in range(elections):
            if target not in fold.hidden:
                deeper = Fold(target, fold.hidden | {target})
                inner[row, target] = positions.setdefault(deeper, len(every))
                every += [deeper] * (positions[deeper] == len(every))
    return tuple(every), inner


class Inputs:
    """A set of features on the panel: which rows have them, and which results they read."""

    def __init__(self, panel: Panel, required: Sequence[Block], optional: Sequence[Block]) -> None:
        self.panel, self.blocks = panel, [*required, *optional]
        shape, self.local = panel.actual.shape, panel.races.group("all")
        self.reads = np.zeros((*shape, shape[0]), bool)
        self.gap = np.zeros(shape)
        for block in self.blocks:
            self.reads |= block.reads
            self.gap = np.maximum(self.gap, block.gap)
        self.complete = panel.voting.copy()
        self.lacks: dict[int, str] = {}
        self.visible = cache(self._visible)
        for block in self.blocks[: len(required)]:
            self.complete &= ~block.lacking
            for election in np.flatnonzero(block.lacking.any(axis=1)).tolist():
                reason = f"no {block.needs} by the forecast date, for {block.name}"
                if not np.isnan(block.values[election, self.local]).all():
                    reason = f"no {EARLIER}, from which to make a stand-in for {block.name}"
                self.lacks.setdefault(election, reason)

        self.only_stand_ins = self._elections_of_stand_ins(required)
        """By election, why no race has a real value of an input that the model requires."""

    def _elections_of_stand_ins(self, required: Sequence[Block]) -> dict[int, str]:
        races = self.panel.races
        held = self.panel.voting & races.group("states")
        reasons: dict[int, str] = {}
        for block in required:
            has_real_value = (block.gap < 1) & held
            for election in np.flatnonzero(~has_real_value.any(axis=1)).tolist():
                reason = f"no race has {block.needs} by the forecast date, for {block.name}"
                reasons.setdefault(election, reason)
        return reasons

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.panel.frame(self.blocks)

    def _visible(self, hidden: frozenset[int]) -> Array:
        """The rows with a result that neither belong to a hidden election nor read one."""
        rows = ~self.reads[:, :, list(hidden)].any(axis=2) & ~np.isnan(self.panel.actual)
        rows[list(hidden)] = False
        return np.asarray(rows & self.complete)

    def units_to_forecast(self, fold: Fold, group: str) -> Array:
        """Which of the fold's units are of this group, but for any that are purged."""
        purged = self.reads[fold.target][:, list(fold.hidden)].any(axis=1)
        return np.asarray(self.panel.voting[fold.target] & self.panel.races.group(group) & ~purged)
