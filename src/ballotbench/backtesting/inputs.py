"""A model's features on the panel, and the rows of them that a fold may see."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from ballotbench.backtesting.folds import Fold
from ballotbench.core.arrays import Array
from ballotbench.features.block import Block
from ballotbench.features.constants import held_constant
from ballotbench.features.history import PREVIOUS_RESULTS
from ballotbench.features.panel import Panel
from ballotbench.features.related import is_constant


class Inputs:
    """A set of features, taken together. Arrays run over elections, then units.

    A row whose features read a hidden election's result, as next time's partisan lean does, is
    "purged": a fold neither trains on it nor forecasts it.

    The `held` features become constants. The rows that a fold uses stay those of the whole model.

    Attributes:
        reads: Elections by units by elections: whether a row reads that election's results.
        gap: How much of a row's features is imputed, from 0 (none) to 1 (all).
        complete: Whether a race was held and has every required feature.
        missing: By election, which required feature it lacks, in words.
        only_stand_ins: By election, which required feature has a real value in none of its races.
    """

    def __init__(
        self,
        panel: Panel,
        required: Sequence[Block],
        optional: Sequence[Block],
        held: Collection[str] = (),
    ) -> None:
        self.panel, self.held = panel, held
        self._whole_blocks = [*required, *optional]
        self.blocks = [
            held_constant(block, held, panel, optional=block in optional)
            for block in self._whole_blocks
        ]
        election_count, unit_count = panel.actual.shape
        self.reads = np.zeros((election_count, unit_count, election_count), bool)
        self.gap = np.zeros((election_count, unit_count))
        for block in self.blocks:
            self.reads |= block.reads
            self.gap = np.maximum(self.gap, block.gap)
        self.complete = panel.voting.copy()
        for block in required:
            self.complete &= ~block.lacking
        self.missing = self._missing_features(required)
        self.only_stand_ins = self._wholly_imputed_features(required)
        self.visible = cache(self._visible)

    @cached_property
    def X(self) -> pd.DataFrame:
        """The features side by side, with a row for every election and unit."""
        return self.panel.frame(self.blocks)

    @property
    def whole_X(self) -> pd.DataFrame:
        """The same with nothing held constant, from which a model chooses its training rows."""
        return self.panel.frame(self._whole_blocks) if self.held else self.X

    @property
    def varying_features(self) -> set[str]:
        """The names of the features that are not held constant."""
        return {block.name for block in self.blocks if not is_constant(block.name, self.held)}

    def units_to_forecast(self, fold: Fold, group: str) -> Array:
        """Return a mask of the units, such as states, that this fold can forecast.

        They belong to the `group`, vote in the fold's election, and have no feature that is made
        from a result which the fold hides.
        """
        # `reads[i, u, j]` is true if unit u's features in election i use a result of election j.
        uses_hidden_result = self.reads[fold.target][:, list(fold.hidden)].any(axis=1)
        votes_in_group = self.panel.voting[fold.target] & self.panel.races.group(group)
        return np.asarray(votes_in_group & ~uses_hidden_result)

    def _visible(self, hidden: frozenset[int]) -> Array:
        """Return a mask of the rows that may be learnt from while these elections are hidden."""
        # `reads[i, u, j]` is true if unit u's features in election i use a result of election j.
        uses_hidden_result = self.reads[:, :, list(hidden)].any(axis=2)
        is_visible = self.complete & ~uses_hidden_result & ~np.isnan(self.panel.actual)
        is_visible[list(hidden)] = False
        return np.asarray(is_visible)

    def _missing_features(self, required: Sequence[Block]) -> dict[int, str]:
        """Explain, by election, which required feature is missing, for the user to read.

        Such an election cannot be forecast. If no race has the feature, its input data are missing.
        If only some lack it, their values could not be imputed from previous results.
        """
        is_state_or_district = self.panel.races.group("all")
        reasons: dict[int, str] = {}
        # A block is one feature's values, and its `needs` names their source, such as polls.
        for block in required:
            for election in np.flatnonzero(block.lacking.any(axis=1)).tolist():
                if np.isnan(block.values[election, is_state_or_district]).all():
                    reason = f"no {block.needs} by the forecast date, for {block.name}"
                else:
                    reason = (
                        f"no {PREVIOUS_RESULTS}, from which to make a stand-in for {block.name}"
                    )
                reasons.setdefault(election, reason)
        return reasons

    def _wholly_imputed_features(self, required: Sequence[Block]) -> dict[int, str]:
        """Explain, by election, which required feature is imputed in every one of its races.

        An example is a year in which no race was polled. A backtest leaves it out, since it would
        score the imputation and not the model. A `gap` of 1 marks a wholly imputed value.
        """
        has_race = self.panel.voting & self.panel.races.group("states")
        reasons: dict[int, str] = {}
        for block in required:
            has_real_value = (block.gap < 1) & has_race
            for election in np.flatnonzero(~has_real_value.any(axis=1)).tolist():
                reason = f"no race has {block.needs} by the forecast date, for {block.name}"
                reasons.setdefault(election, reason)
        return reasons
