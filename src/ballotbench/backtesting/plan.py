"""What each fold may learn from and must forecast, worked out once for every model."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ballotbench.backtesting.folds import Fold, Inputs
from ballotbench.core.arrays import Array
from ballotbench.models.base import Training
from ballotbench.models.batch import Batch, Rows


@dataclass(frozen=True)
class Plan:
    batch: Batch
    reasons: dict[int, str]
    """Why a fold cannot be forecast."""
    trained_on: Array
    """By fold and election, whether it learns from that election."""


class Layout:
    """The rows that each fold may see, before any training restriction.

    It forecasts the `units` of `inputs`, and learns the `actual` results of the `usable` rows of
    `past`. Given `orders`, the training rows and the wanted ones are shuffled by those seeds.
    """

    def __init__(
        self,
        inputs: Inputs,
        past: Inputs,
        usable: Array,
        actual: Array,
        folds: tuple[Fold, ...],
        units: str,
        orders: tuple[int | None, int | None],
    ) -> None:
        self.panel, self.lacks, self.plan = past.panel, inputs.lacks, lru_cache(2)(self._plan)
        self.targets = np.array([fold.target for fold in folds])
        seen = np.array([past.visible(fold.hidden) for fold in folds]) & usable
        self.with_rows = seen.any(axis=2)
        # An election whose states were purged keeps its national row, but fills no window.
        local = usable[:, past.local].any()
        self.filling = (seen & past.local).any(axis=2) if local else self.with_rows

        training = _ordered(np.flatnonzero(seen.any(axis=0)), orders[0])
        self.seen, self.years = seen.reshape(len(folds), -1)[:, training], training // seen.shape[2]
        self.patterns = _numbered(np.packbits(seen, axis=2).reshape(seen[..., 0].size, -1))[0]
        asked = np.array([inputs.units_to_forecast(fold, units) for fold in folds])
        asked[np.isin(self.targets, list(self.lacks))] = False
        rows = self.targets[:, None] * asked.shape[1] + np.arange(asked.shape[1])
        wanted = _ordered(np.unique(rows[asked]), orders[1])
        places = np.full(actual.size, -1)
        places[wanted] = np.arange(len(wanted))
        cells = np.where(asked, places[rows], -1)
        X, y = past.X.take(training), actual.ravel()[training]
        self.rows = Rows(X, y, inputs.X.take(wanted), cells)

    def _plan(
        self, train: Training | None, min_elections: int, pretrained_through: int | None, joint: int
    ) -> Plan:
        """With no `train`, nothing is learnt, and every fold has the same empty set."""
        weights, reasons = np.zeros(self.with_rows.shape), dict[int, str]()
        if train:
            weights, reasons = self._weights(train, min_elections)
        for fold in np.flatnonzero(np.isin(self.targets, list(self.lacks))).tolist():
            reasons[fold] = self.lacks[self.targets[fold]]
        if pretrained_through is not None:
            already_seen = self.panel.years[self.targets] <= pretrained_through
            for fold in np.flatnonzero(already_seen).tolist():
                reasons[fold] = (
                    f"it was trained beforehand on the elections to {pretrained_through}"
                )
        made = np.flatnonzero(~np.isin(np.arange(len(weights)), list(reasons)))
        weights[list(reasons)] = 0
        patterns = self.patterns.reshape(weights.shape) * (weights > 0)
        sets = np.full(len(weights), -1)
        sets[made], firsts = _numbered(np.hstack([weights, patterns])[made])
        by_row = self.seen[made[firsts]] * weights[made[firsts]][:, self.years]
        return Plan(Batch(self.rows, by_row, sets, joint), reasons, weights > 0)

    def _weights(self, train: Training, min_elections: int) -> tuple[Array, dict[int, str]]:
        """Each election's weight in each fold, and why some folds have no training."""
        panel, targets = self.panel, self.targets[:, None]
        allowed = self.with_rows & (panel.years >= (train.since or 0))
        if train.only:
            running = panel.block("president_running").values[:, 0, 0]
            allowed &= running == running[targets]
        counted = allowed & self.filling
        apart = np.abs(panel.cycles - panel.cycles[targets])
        distance = np.where(counted, apart, apart.max() + 1)
        if train.window:
            allowed = counted & (distance.argsort(axis=1, kind="stable").argsort() < train.window)
        beyond = np.where(
            allowed & counted.any(axis=1)[:, None], apart - distance.min(1)[:, None], 0
        )

        empty = np.flatnonzero(~counted.any(axis=1)).tolist()
        reasons = dict.fromkeys(empty, "no training election is left by model.train")
        for fold, count in enumerate(self.with_rows.sum(axis=1).tolist()):
            if count < min_elections:
                reasons[fold] = f"too little training ({count} elections; it needs {min_elections})"
        return np.exp(-(train.decay or 0) * beyond) * allowed, reasons


def _ordered(rows: Array, seed: int | None) -> Array:
    return rows if seed is None else np.random.default_rng(seed).permutation(rows)


def _numbered(rows: Array) -> tuple[Array, Array]:
    """A number for each distinct row, in order of appearance, and where each first appears."""
    numbers: dict[bytes, int] = {}
    found = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], int)
    return found, np.unique(found, return_index=True)[1]
