"""From folds to a batch: what each fold learns from, with what weight, and what it forecasts.

Many folds have the same training set, since leaving out A and then B is leaving out B and then A.
A batch lists each distinct set once, so that it is fitted once.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.inputs import Inputs
from ballotbench.core.arrays import Array
from ballotbench.models.base import Training
from ballotbench.models.batch import Batch, Rows


@dataclass(frozen=True)
class Plan:
    batch: Batch
    reasons: dict[int, str]
    """By the position of a fold that cannot be forecast, why not."""
    trained_on: Array
    """Folds by elections: whether the fold learns from that election."""


class RowOrder(NamedTuple):
    """Seeds by which to shuffle the rows that a model is given. None keeps them in order."""

    training: int | None = None
    forecast: int | None = None


class Planner:
    """Holds the rows that each fold may see, and makes a plan for any training restriction.

    Finding the rows is the slow part, and the configs of a sweep share it.

    Args:
        inputs: The features of the rows to forecast.
        training_inputs: The features of the rows to learn from, which may be of another horizon.
        usable: Elections by units: the rows that the model is willing to learn from.
        actual: Elections by units: the results.
        folds: The folds.
        units: The group of units to forecast, `all` or `nation`.
        order: Whether to shuffle the rows.
    """

    def __init__(
        self,
        inputs: Inputs,
        training_inputs: Inputs,
        usable: Array,
        actual: Array,
        folds: tuple[Fold, ...],
        units: str,
        order: RowOrder,
    ) -> None:
        self.plan = lru_cache(2)(self._plan)
        self._panel = training_inputs.panel
        self._missing = inputs.missing
        self._targets = np.array([fold.target for fold in folds])

        # Folds by elections by units.
        visible = np.array([training_inputs.visible(fold.hidden) for fold in folds]) & usable
        self._has_rows = visible.any(axis=2)
        self._is_full_election = self._full_elections(visible, usable)
        self._row_patterns = _pattern_numbers(visible)

        # A row is numbered by its position in the flattened grid of elections by units.
        training_rows = _shuffled(np.flatnonzero(visible.any(axis=0)), order.training)
        self._sees_row = visible.reshape(len(folds), -1)[:, training_rows]
        self._election_of_row = training_rows // visible.shape[2]
        forecast_rows, cells = self._rows_to_forecast(inputs, folds, units, order.forecast)
        self._rows = Rows(
            training_inputs.X.take(training_rows),
            actual.ravel()[training_rows],
            inputs.X.take(forecast_rows),
            cells,
        )

    def _full_elections(self, visible: Array, usable: Array) -> Array:
        """Return folds by elections: those of which the fold sees more than the national row.

        A fold may lose all of an election's states, because their features read the held-out
        result, and still see its national row. If the user trains on the N nearest elections, that
        one should not use up a place, unless the model learns from nothing but national rows.
        """
        local_units = self._panel.races.group("all")
        if not usable[:, local_units].any():
            return np.asarray(self._has_rows)
        return np.asarray((visible & local_units).any(axis=2))

    def _rows_to_forecast(
        self, inputs: Inputs, folds: tuple[Fold, ...], units: str, seed: int | None
    ) -> tuple[Array, Array]:
        """List once the feature rows that any fold forecasts, so that folds can share them.

        A row is numbered by its place in the flattened grid of elections by units. The second array
        is folds by units: where each fold finds each unit in that list, or -1 if it does not
        forecast it. A `seed` shuffles the list.
        """
        asked = np.array([inputs.units_to_forecast(fold, units) for fold in folds])
        asked[np.isin(self._targets, list(self._missing))] = False
        unit_count = asked.shape[1]
        row_of_cell = self._targets[:, None] * unit_count + np.arange(unit_count)
        rows = _shuffled(np.unique(row_of_cell[asked]), seed)
        position_of_row = np.full(self._panel.actual.size, -1)
        position_of_row[rows] = np.arange(len(rows))
        return rows, np.where(asked, position_of_row[row_of_cell], -1)

    def _plan(
        self, train: Training | None, min_elections: int, pretrained_through: int | None, joint: int
    ) -> Plan:
        """Decide each fold's training rows and weights, and which folds cannot be forecast.

        Folds with the same rows and weights share one training set, so that it is fitted once.
        `train` holds the user's limits on training, and is None for a model that learns nothing.
        The first `joint` folds keep the covariance or the draws that a model gives.
        """
        weights = np.zeros(self._has_rows.shape)  # Folds by elections.
        reasons: dict[int, str] = {}
        if train:
            allowed = self._allowed_elections(train)
            weights = self._election_weights(train, allowed)
            reasons = self._folds_without_training(allowed, min_elections)
        reasons |= self._folds_without_target(pretrained_through)
        weights[list(reasons)] = 0
        possible = np.flatnonzero(~np.isin(np.arange(len(weights)), list(reasons)))

        # Two folds share a set if they weigh the elections alike and see the same rows of them.
        signatures = np.hstack([weights, self._row_patterns * (weights > 0)])
        set_of_fold = np.full(len(weights), -1)
        set_of_fold[possible] = _number_distinct_rows(signatures[possible])
        first_folds = possible[np.unique(set_of_fold[possible], return_index=True)[1]]
        row_weights = self._sees_row[first_folds] * weights[first_folds][:, self._election_of_row]
        return Plan(Batch(self._rows, row_weights, set_of_fold, joint), reasons, weights > 0)

    def _allowed_elections(self, train: Training) -> Array:
        """Return folds by elections: those that the user's limits let a fold train on.

        `train.since` is the first year. `train.only` keeps the elections that match the held-out
        one in whether the sitting president runs.
        """
        allowed = self._has_rows & (self._panel.years >= (train.since or 0))
        if train.only:
            president_runs = self._panel.block("president_running").values[:, 0, 0]
            allowed &= president_runs == president_runs[self._targets, None]
        return np.asarray(allowed)

    def _election_weights(self, train: Training, allowed: Array) -> Array:
        """Return each election's training weight in each fold, so that near ones count more.

        The weight is exp(-decay x elections apart from the held-out one), scaled so that the
        nearest training election has 1. It is 0 for an election that is not `allowed`, or not among
        the `train.window` nearest.
        """
        cycles = self._panel.cycles
        apart = np.abs(cycles - cycles[self._targets, None])
        counted = allowed & self._is_full_election
        distance = np.where(counted, apart, apart.max() + 1)
        if train.window:
            # The sort is stable, so that the earlier of two equally near elections comes first.
            nearness_rank = distance.argsort(axis=1, kind="stable").argsort()
            allowed = counted & (nearness_rank < train.window)
        has_training = counted.any(axis=1, keepdims=True)
        beyond_nearest = apart - distance.min(axis=1, keepdims=True)
        beyond_nearest = np.where(allowed & has_training, beyond_nearest, 0)
        return np.asarray(np.exp(-(train.decay or 0) * beyond_nearest) * allowed)

    def _folds_without_training(self, allowed: Array, min_elections: int) -> dict[int, str]:
        """Return, by the position of each fold that must be skipped, a reason to show the user.

        A fold is skipped if the model would have too little to learn from. `allowed` is a mask of
        folds by elections: those that the user's limits, such as `train.since`, let a fold use.
        """
        has_training = (allowed & self._is_full_election).any(axis=1)
        empty_folds = np.flatnonzero(~has_training).tolist()
        reasons = dict.fromkeys(empty_folds, "no training election is left by model.train")
        # The minimum guards against thin data, so it is counted before the user's limits apply:
        # a user may choose to train on only the nearest election.
        elections_with_data = self._has_rows.sum(axis=1)
        for fold, count in enumerate(elections_with_data.tolist()):
            if count < min_elections:
                reasons[fold] = f"too little training ({count} elections; it needs {min_elections})"
        return reasons

    def _folds_without_target(self, pretrained_through: int | None) -> dict[int, str]:
        """Say, by fold, why its election cannot be forecast, whatever the training."""
        reasons = {}
        for fold in np.flatnonzero(np.isin(self._targets, list(self._missing))).tolist():
            reasons[fold] = self._missing[self._targets[fold]]
        if pretrained_through is not None:
            reason = f"it was trained beforehand on the elections to {pretrained_through}"
            already_seen = self._panel.years[self._targets] <= pretrained_through
            reasons |= dict.fromkeys(np.flatnonzero(already_seen).tolist(), reason)
        return reasons


def _shuffled(rows: Array, seed: int | None) -> Array:
    if seed is None:
        return rows
    return np.random.default_rng(seed).permutation(rows)


def _pattern_numbers(visible: Array) -> Array:
    """Number each set of visible units, so that folds' training rows are quick to compare.

    `visible` is a mask of folds by elections by units. The result is folds by elections, with equal
    numbers where the same units are visible.
    """
    fold_count, election_count, _ = visible.shape
    patterns = np.packbits(visible, axis=2).reshape(fold_count * election_count, -1)
    return _number_distinct_rows(patterns).reshape(fold_count, election_count)


def _number_distinct_rows(rows: Array) -> Array:
    """Number the rows 0, 1, 2... in order of first appearance, with equal rows sharing a number."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], int)
