"""The scores of a sweep's configs: their order, and what choosing among them would have scored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.ties import best_first, idle_setting_notes
from ballotbench.leaderboard.wording import words_for
from ballotbench.runs.store.summary import Summary
from ballotbench.scoring.metrics import METRICS, Metric
from ballotbench.scoring.summary import main_metric


class Conditions(NamedTuple):
    """What runs must share for their scores to be ranked in one table."""

    validation: str | None
    horizon: int
    units: str
    metric: Metric
    races_hash: int


@dataclass(frozen=True)
class Row:
    """The little that is kept of each finished config, so that a large sweep needs little memory.

    Attributes:
        name: The run's name.
        model: The name of its model's config.
        office: The name of its office.
        comparable: It can be ranked only against rows with equal conditions.
        metrics: Its scores over all elections.
        left_out: By reason, the elections that it could not forecast.
        mse: The mean squared error of its forecasts, by election.
        count: The number of races scored, by election.
        inner_mse: The mean squared error in the inner validation of each election's fold.
        inner_count: The number of races in that inner validation; 0 if there was none.
    """

    name: str
    model: str | None
    office: str
    comparable: Conditions
    metrics: dict[str, float]
    left_out: dict[str, list[int]]
    mse: Array
    count: Array
    inner_mse: Array
    inner_count: Array

    @classmethod
    def of(cls, run: Summary) -> "Row":
        """Return the scores of a run that a sweep's closing tables need, without its forecasts.

        The inner errors are those of the validation within each fold's training elections. They let
        a config be chosen without seeing the held-out election, and are zeros if there was none.
        """
        # `run.targets` has, for each election, a hash of the races scored and their results.
        zeros = [0.0] * len(run.targets)
        inner_errors = run.inner_errors or {"mse": zeros, "n": zeros}
        races_hash = hash(tuple(run.targets.items()))
        metric = main_metric(run.metrics)
        return cls(
            name=run.name,
            model=run.model,
            office=run.office,
            comparable=Conditions(run.validation, run.horizon, run.units, metric, races_hash),
            metrics=run.metrics,
            left_out=run.left_out,
            mse=np.array(run.yearly["mse"], float),
            count=np.array(run.yearly["n"], float),
            inner_mse=np.array(inner_errors["mse"], float),
            inner_count=np.array(inner_errors["n"], float),
        )

    @property
    def loss(self) -> float:
        """The row's score on the metric that orders its table, signed so that lower is better."""
        metric = self.comparable.metric
        return float(metric.loss(self.metrics[metric.name]))


def ranked_tables(rows: Sequence[Row]) -> list[list[Row]]:
    """Group the rows that can be compared, and order each group from the best to the worst."""
    tables = defaultdict(list)
    for row in best_first(rows, lambda row: row.loss, lambda row: row.name):
        tables[row.comparable].append(row)
    return sorted(tables.values(), key=_table_order)


def _table_order(table: list[Row]) -> tuple[object, ...]:
    """Return a key that sorts tables by scheme and horizon, and then puts the most races first."""
    conditions = table[0].comparable
    races_scored = table[0].metrics["n"]
    metric_order = METRICS.index(conditions.metric)
    return conditions.validation, conditions.horizon, -races_scored, metric_order


def idle_settings(table: Sequence[Row]) -> list[str]:
    """Return sentences on the swept settings that make no difference within one ranked table."""
    metric = table[0].comparable.metric.name
    scores = {row.name: row.metrics[metric] for row in table}
    return idle_setting_notes(scores, words_for(metric).name)


def without_hindsight(rows: Sequence[Row]) -> list[tuple[list[Row], float | None]]:
    """Return, for each model with several configs, their rows and the RMSE of choosing fairly.

    The best RMSE of a sweep is too good, since that config was picked on the elections that score
    it. Here each election is instead forecast by the config that did best in that fold's inner
    validation, which uses only its training elections. The RMSE is None if there was no inner
    validation, as for a model with its own uncertainty.
    """
    configs_by_model = defaultdict(list)
    for row in rows:
        # Inner errors can be compared only if they cover the same number of races.
        configs_by_model[row.model, tuple(row.inner_count)].append(row)
    return [
        (configs, _rmse_of_inner_choices(configs) if configs[0].inner_count.any() else None)
        for configs in configs_by_model.values()
        if len(configs) > 1 and not np.isnan(configs[0].metrics["rmse"])
    ]


def _rmse_of_inner_choices(configs: Sequence[Row]) -> float:
    """Return the RMSE when each election is forecast by a config chosen without its results.

    The chosen config has the least inner error, which is measured on the other elections alone.

    RMSE = sqrt(sum_e n[e] * mse[chosen[e], e] / sum_e n[e]), over the elections e.
    """
    # In the order of their names, so that a tie owes nothing to the held-out results.
    by_name = sorted(configs, key=lambda row: row.name)
    mse = np.array([row.mse for row in by_name])  # (configs, elections)
    inner_mse = np.array([row.inner_mse for row in by_name])  # (configs, elections)
    chosen = np.nan_to_num(inner_mse).argmin(axis=0)  # (elections,)
    chosen_mse = mse[chosen, np.arange(len(chosen))]  # (elections,)
    return float(np.sqrt(np.average(chosen_mse, weights=by_name[0].count)))
