"""Which features matter: a model against itself without each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.api.ablation_verdict import caveats_of, paired_figures, verdict_of, with_adjusted_p
from ballotbench.api.datasets import Data, dataset_for
from ballotbench.api.displays import shown_as_ablation
from ballotbench.backtesting.model_parts import runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting, data_for
from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.without import (
    Names,
    as_names,
    changed_features,
    feature_names,
    model_without,
    not_read,
    other_roads,
    reads,
    sign_warnings,
    unchecked_functions,
)
from ballotbench.checks.guards import guarded_backtest
from ballotbench.checks.model_settings import check_model_settings
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, listed
from ballotbench.core.threads import one_blas_thread
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.leaderboard.board import describe_setting
from ballotbench.models import Model
from ballotbench.models.description import describe_model
from ballotbench.scoring.metrics import MetricLike, find_metric
from ballotbench.scoring.summary import main_metric
from ballotbench.uncertainty.settings import Uncertainty

_Rows = dict[str, list[str]]
"""For each row's name, the features or built-in groups that it goes without."""
_FIRST_COLUMNS = (
    "without", "office", "horizon", "metric", "whole_score", "score", "change", "low", "high",
    "p_value", "p_adjusted", "significant", "elections", "n",
)  # fmt: skip


@one_blas_thread()
def ablate(
    model: Model,
    data: Data | Sequence[Dataset] = None,
    *,
    features: Names = None,
    groups: Mapping[str, Names] | None = None,
    metric: MetricLike | None = None,
    office: str | Sequence[str] | None = None,
    validation: str = "loeo",
    horizon: int | Sequence[int] = 1,
    elections: Sequence[int] | int | str | None = None,
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    jobs: int | str = "auto",
    cluster: str | None = None,
    resume: bool = True,
) -> pd.DataFrame:
    """Backtest a model without each feature or group in turn, and test whether it gets worse.

    Args:
        features: A row for each of these features or built-in groups, such as `economy`. By
            default every feature that the model reads, unless there are `groups`.
        groups: A row for each group of your own, as in `{"labour": ["jobs", "unemployment"]}`.
        metric: What to test. By default the first of RMSE, Brier score and accuracy that it has.
        data: As for `backtest`, or a list of datasets, one for each office.
        office, horizon: As for `backtest`, or a list of them.
        model, validation, elections, uncertainty, polls, seed: As for `backtest`.
        jobs, cluster, resume: As for `backtest`.

    Returns:
        A row for each office, horizon and name in `without`. `change` is how much worse its `score`
        is than the `whole_score`, from `low` to `high`. `p_value` tests whether the feature helps,
        `p_adjusted` allows for all the rows, and `significant` says whether that is under 0.05. The
        usual scores follow. Its `attrs` hold the `scope`, the `verdict` and the `caveats`.
    """
    check_model_settings(model)
    datasets = [data_for(model, dataset) for dataset in _datasets(data, office)]
    settings = [
        Setting(dataset, days, polls or Averaging(), validation, elections, seed)
        for dataset in datasets
        for days in _one_or_more("horizon", horizon)
    ]
    rows = _rows_to_run(model, datasets, features, groups)
    if not isinstance(uncertainty, Uncertainty):
        uncertainty = Uncertainty(uncertainty)
    metric = None if metric is None else find_metric(metric)
    ablation = _Ablation(model, rows, metric, uncertainty, Execution(jobs, cluster, resume))

    records, wholes = [], []
    for setting in settings:
        whole, records_of_setting = ablation.run(setting)
        wholes.append(whole)
        records += records_of_setting
    table = with_adjusted_p(pd.DataFrame(records))
    table = table[[*_FIRST_COLUMNS, *table.columns.drop(list(_FIRST_COLUMNS))]]

    caveats = [text for dataset in datasets for text in sign_warnings(model, dataset)]
    caveats += [*caveats_of(table), *_unread_notes(model, datasets, rows)]
    table.attrs = {
        "scope": _scope(wholes),
        "verdict": verdict_of(table),
        "caveats": list(dict.fromkeys(caveats)),
    }
    in_words = describe_model(model, uncertainty=uncertainty, polls=settings[0].averaging)
    return shown_as_ablation(table, in_words)


@dataclass(frozen=True)
class _Ablation:
    """A model, and the rows to run it without in any setting."""

    model: Model
    rows: _Rows
    metric: MetricLike | None
    uncertainty: Uncertainty
    execution: Execution

    def run(self, setting: Setting) -> tuple[Backtest, list[dict[str, Any]]]:
        """Return the whole model's backtest, and a record for each row that it reads here."""
        data = setting.data
        # One backtester serves every row, so that the features are built only once.
        backtester = setting.backtester(object() if runs_user_code(self.model, data) else None)
        backtest = partial(
            guarded_backtest, backtester, uncertainty=self.uncertainty, execution=self.execution
        )
        whole = backtest(self.model)
        metric = find_metric(self.metric or main_metric(whole.metrics))
        # The whole model against itself has the figures that all rows share, and none of a test.
        shared = paired_figures(whole, whole, metric)
        shared = {key: shared[key] for key in ("metric", "whole_score", "elections", "n")}
        untested = dict.fromkeys(["score", "change", "low", "high", "p_value"], np.nan)

        records = []
        for label, names in self.rows.items():
            names_read = [name for name in names if reads(self.model, name, data)]
            if not names_read:
                continue
            reduced = model_without(self.model, names_read, data)
            problem = None
            try:
                result = backtest(reduced)
                figures = result.metrics | paired_figures(result, whole, metric)
            except Exception as error:
                # The whole model ran, so the constant is the cause, as when it is divided by.
                figures, problem = shared | untested, f"{type(error).__name__}: {error}"
            records.append(
                {
                    "without": label,
                    "office": data.races.office.name,
                    "horizon": setting.horizon,
                    **figures,
                    "held_constant": ", ".join(changed_features(reduced, data)),
                    "still_through": ", ".join(other_roads(reduced, data)),
                    "own_functions": ", ".join(unchecked_functions(reduced, data)),
                    "problem": problem,
                }
            )
        return whole, records


def _one_or_more(name: str, value: Any) -> list[Any]:
    """Return an argument that takes one value or several as a list, without repeats."""
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise UserError(f"{name} is empty. Give one or more.")
    return list(dict.fromkeys(values))


def _datasets(data: Data | Sequence[Dataset], office: str | Sequence[str] | None) -> list[Dataset]:
    """Return a dataset for each office."""
    datasets = [
        dataset_for(source, name)
        for source in _one_or_more("data", data)
        for name in _one_or_more("office", office)
    ]
    if len({dataset.races.office.name for dataset in datasets}) < len(datasets):
        raise UserError("Two of the datasets are for the same office. Give one for each.")
    return datasets


def _rows_to_run(
    model: Model, datasets: Sequence[Dataset], features: Names, groups: Mapping[str, Names] | None
) -> _Rows:
    """Return the table's rows, and refuse a name that the model reads in none of the offices."""
    if not isinstance(groups, Mapping | None):
        raise UserError('Give groups as a dict, as in {"labour": ["jobs", "unemployment"]}.')
    names = as_names(features)
    if features is None and not groups:
        names = [name for dataset in datasets for name in feature_names(model, dataset)]
    rows = {name: [name] for name in names}
    for label, members in (groups or {}).items():
        rows[str(label)] = as_names(members)
        if not rows[str(label)]:
            raise UserError(f"The group '{label}' is empty. List its features.")
    if not rows:
        raise UserError("There is no feature to go without. Name one that the model reads.")
    for name in [name for members in rows.values() for name in members]:
        if not any(reads(model, name, dataset) for dataset in datasets):
            raise not_read(name, model, datasets[0])
    return rows


def _unread_notes(model: Model, datasets: Sequence[Dataset], rows: _Rows) -> list[str]:
    """Say which rows an office lacks, since the model reads other features there."""
    notes = []
    for data in datasets:
        unread = [
            label
            for label, names in rows.items()
            if not any(reads(model, name, data) for name in names)
        ]
        if unread:
            notes.append(f"For {data.races.office}, the model does not read {listed(unread)}.")
    return notes


def _scope(wholes: Sequence[Backtest]) -> str:
    """Say how the backtests were validated, and which elections of each office they scored."""
    horizons = sorted({whole.horizon for whole in wholes})
    when = ""
    if len(horizons) > 1:
        when = "by days before the election"
    by_office: dict[str, list[Backtest]] = {}
    for whole in wholes:
        by_office.setdefault(whole.forecast.races.office.name, []).append(whole)
    spans = []
    for office, backtests in by_office.items():
        years = sorted({year for backtest in backtests for year in backtest.forecast.elections})
        fewest = min(len(backtest.forecast.elections) for backtest in backtests)
        count = counted(len(years), "election")
        if fewest < len(years):
            count = f"{fewest} to {count}"
        spans.append(f"{office} {backtests[0].forecast.races.span(years)} ({count})")
    return f"{describe_setting(wholes[0].validation, horizons[0], when)}; {', '.join(spans)}"
