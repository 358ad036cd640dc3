"""A sweep skips what is stored and saves the rest as each ends. One run is a sweep of one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ballotbench.runs.store.record import Confirmed, Failure, Outcome, Summary
from ballotbench.runs.store.saver import Saver
from ballotbench.scoring.metrics import METRICS, Metric
from ballotbench.scoring.summary import main_metric

if TYPE_CHECKING:
    from ballotbench.runs.sweep.jobs import Job


@dataclass(frozen=True)
class Row:
    """The little that is kept of each config, so that memory stays flat."""

    name: str
    model: str | None
    comparable: tuple[str | None, int, str, Metric, int]
    """The scheme, the horizon, the units, the metric to order by and a hash of the targets."""
    metrics: dict[str, float]
    yearly: np.ndarray
    """By election: squared error and count, of the forecasts and of their inner validation."""
    left_out: dict[str, list[int]]
    office: str

    @classmethod
    def of(cls, run: Summary) -> Row:
        inner = run.facts["inner"] or dict.fromkeys(["mse", "n"], [0] * len(run.targets))
        yearly = np.array([run.yearly["mse"], run.yearly["n"], inner["mse"], inner["n"]], float)
        targets = hash(tuple(run.targets.items()))
        comparable = run.validation, run.horizon, run.units, main_metric(run.metrics), targets
        return cls(run.name, run.model, comparable, run.metrics, yearly, run.left_out, run.office)

    @property
    def loss(self) -> float:
        metric = self.comparable[3]
        return float(metric.loss(self.metrics[metric.name]))


@dataclass
class Sweep:
    """The jobs of one command, and how far they have got."""

    jobs: Sequence[Job]
    saver: Saver
    rows: list[Row] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def __post_init__(self) -> None:
        wanted = {job.fingerprint for job in self.jobs if job.config.values["resume"]}
        self.stored = self.saver.finished(wanted)
        missing, unconfirmed = [], []
        for job in self.jobs:
            run = self.stored.get(job.fingerprint)
            if run is None:
                missing.append(job)
            elif job.command:
                unconfirmed.append(
                    replace(job, prediction_hash=run.tags.get("ballotbench.witness"))
                )
            else:
                self.rows.append(Row.of(run))
        self.unconfirmed = len(unconfirmed)
        # What is missing comes first, so that a sweep that is stopped again has still got on.
        self.pending = _by_shared_work(missing) + _by_shared_work(unconfirmed)

    def take(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
        elif isinstance(outcome, Confirmed):
            run = self.stored[outcome.fingerprint]
            self.saver.confirm(run.id, self.jobs[0].began)
            self.rows.append(Row.of(run))
        else:
            self.saver.save(outcome)
            self.rows.append(Row.of(outcome))
            self.stored.pop(outcome.fingerprint, None)

    def rankings(self) -> list[list[Row]]:
        """The rows from best to worst, in groups that are `comparable`."""
        groups = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (row.loss, row.name)):
            groups[row.comparable].append(row)

        def place(rows: list[Row]) -> tuple[object, ...]:
            first = rows[0]
            return first.comparable[:2], -first.metrics["n"], METRICS.index(first.comparable[3])

        return sorted(groups.values(), key=place)


def without_hindsight(rows: Sequence[Row]) -> list[tuple[list[Row], float]]:
    """For each model with several configs, the RMSE when each fold picks by its inner errors."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.model, row.yearly[3].tobytes()].append(row)
    honest = []
    for group in groups.values():
        if len(group) > 1 and not np.isnan(group[0].metrics["rmse"]):
            # In the order of their names, so that a tie owes nothing to the held-out results.
            named = sorted(group, key=lambda row: row.name)
            mse, count, inner, _ = np.array([row.yearly for row in named]).swapaxes(0, 1)
            chosen = np.take_along_axis(mse, np.nan_to_num(inner).argmin(axis=0)[None], axis=0)[0]
            honest.append((group, float(np.sqrt(np.average(chosen, weights=count[0])))))
    return honest


def _by_shared_work(jobs: Sequence[Job]) -> list[Job]:
    """Put side by side the jobs that share features, then folds, then fitted stages."""
    first_seen: dict[object, int] = {}

    def place(job: Job) -> list[int]:
        setting, model = job.setting, job.model
        keys = [
            (setting.data, setting.horizon, setting.averaging),
            setting,
            (job.config.model, model.train),
            *model.shared_work(),
        ]
        return [first_seen.setdefault(key, len(first_seen)) for key in keys]

    return sorted(jobs, key=place)
