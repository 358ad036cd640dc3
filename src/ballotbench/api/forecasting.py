"""Making forecasts."""

import logging
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date

import pandas as pd

from ballotbench.api.datasets import Data, dataset_for
from ballotbench.api.tracking import Tracker
from ballotbench.backtesting.model_parts import runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting, data_for
from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.without import Names, model_without, sign_warnings
from ballotbench.checks.guards import guarded_backtest
from ballotbench.checks.model_checker import HORIZON, Check, Checker
from ballotbench.checks.model_settings import check_model_settings
from ballotbench.core.threads import one_blas_thread
from ballotbench.data.dataset import Dataset
from ballotbench.explaining.breakdown import is_quick_to_explain
from ballotbench.features.aggregator import Averaging
from ballotbench.forecasts.seats import DRAWS
from ballotbench.live.forecaster import Forecaster
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.live.suppositions import Suppositions
from ballotbench.models import Model
from ballotbench.models.description import describe_model
from ballotbench.readers.cells.units import parse_unit
from ballotbench.uncertainty.settings import Uncertainty


@one_blas_thread()
def backtest(
    model: Model,
    data: Data = None,
    *,
    office: str | None = None,
    validation: str = "loeo",
    horizon: int = 1,
    elections: Sequence[int] | int | str | None = None,
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
    jobs: int | str = "auto",
    cluster: str | None = None,
    resume: bool = True,
) -> Backtest:
    """Forecast each election without its results.

    Args:
        model: A `Model`, such as `models.PollsOLS()`.
        data: A `Dataset`, or a folder to join to the bundle. By default the bundle.
        office: `president` (the default, or else the dataset's), `senate`, `governor` or `house`.
        validation: `loeo` trains on all other elections, and `forward` on the earlier ones.
        horizon: The days before each election at which to forecast it.
        elections: Those to score, such as `[2020, 2024]` or `"2008-2024"`.
        uncertainty: An `Uncertainty`, or the name of its kind. By default the model's own, if any.
        polls: How individual polls are averaged.
        without: Features or groups to hold constant, such as `["lean"]` or `["economy"]`.
        seed: For any model with `random_state=None`, and NumPy's and Python's global generators.
        jobs: How many processes share the fits if they prove slow. By default one for each core.
        cluster: The address of a Dask scheduler, whose workers then make the slow fits.
        resume: Whether to use the slow fits that a stopped backtest had finished.

    Returns:
        A `Backtest`.
    """
    model, dataset = prepared(model, data, office, without)
    for warning in sign_warnings(model, dataset):
        logging.getLogger("ballotbench").warning(warning)
    setting = Setting(dataset, horizon, polls or Averaging(), validation, elections, seed)
    # A user's code may change between calls. A new object in the cache's key keeps a later call
    # from reusing what that code computed in this one.
    scope = object() if runs_user_code(model, setting.data) else None
    execution = Execution(jobs, cluster, resume)
    uncertainty = as_uncertainty(uncertainty)
    result = guarded_backtest(setting.backtester(scope), model, uncertainty, execution=execution)
    in_words = describe_model(model, uncertainty=uncertainty, polls=setting.averaging)
    # The baseline is shared with later backtests, so the user gets a copy to edit.
    return deepcopy(replace(result, model=in_words, seed=seed))


@one_blas_thread()
def forecast_election(
    model: Model,
    data: Data = None,
    *,
    office: str | None = None,
    election: int | None = None,
    as_of: date | str | None = None,
    approval: float | None = None,
    growth: float | None = None,
    generic_ballot: float | None = None,
    vice_president: str | None = None,
    given: Mapping[str, str] | None = None,
    shift: float = 0,
    draws: int = DRAWS,
    validation: str = "forward",
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
    explained: bool | None = None,
) -> LiveForecast:
    """Forecast one election from the earlier ones.

    Args:
        election: The year; by default the first without results.
        as_of: The forecast date; by default that of your latest input, or today.
        approval: The president's net approval on that date.
        growth: That of real GDP, in per cent a year.
        generic_ballot: The Democrats' lead in it on that date, in points.
        vice_president: `dem` or `rep`, who breaks a tie in the Senate. By default the sitting one
            at a midterm, and in a presidential year a tie is an outcome of its own.
        given: Winners to suppose, such as `{"PA": "dem"}`.
        shift: Points to add to every Democratic share.
        draws: How many times to simulate the whole election.
        validation: `loeo` lets the forecast of a past election train on later ones too.
        explained: Whether to work out each race's parts, for the cards on its page. By default
            they are, unless that would run your own code many more times.
        model, data, office, uncertainty, polls, seed, without: As for `backtest`.

    Returns:
        A `LiveForecast`.
    """
    model, dataset = prepared(model, data, office, without)
    setting = Setting(dataset, 1, polls or Averaging(), validation, seed=seed)
    suppositions = Suppositions(approval, growth, generic_ballot, vice_president)
    forecaster = Forecaster(model, setting, as_uncertainty(uncertainty), draws, suppositions)
    if explained is None:
        explained = is_quick_to_explain(model, dataset)
    return forecaster.forecast(election, as_of, explained=explained).supposing(given, shift)


@one_blas_thread()
def follow_campaign(
    model: Model,
    election: int | None = None,
    data: Data = None,
    *,
    office: str | None = None,
    as_of: date | str | None = None,
    since: date | str | None = None,
    unit: str = "US",
    vice_president: str | None = None,
    draws: int = DRAWS,
    validation: str = "forward",
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
) -> pd.DataFrame:
    """Forecast one election in each week since its first evidence.

    This is the table `weeks` of `track_campaign`, which also has every race and makes a page.

    Args:
        as_of: The last forecast date; by default that of your latest input, or today.
        since: The day to start from; by default that of the first evidence.
        unit: The state or district whose share to follow.
        election, vice_president, draws, validation: As for `forecast_election`.
        model, data, office, uncertainty, polls, seed, without: As for `backtest`.

    Returns:
        A row for each week: the `LiveForecast.summary`; the unit's `share`, `lo80`, `hi80` and
        `win_prob`; and `rmse`, `bias`, `brier` and `coverage_80`. Or else the week's `reason`.
    """
    return track_campaign(
        model,
        election,
        data,
        office=office,
        as_of=as_of,
        since=since,
        unit=unit,
        vice_president=vice_president,
        draws=draws,
        validation=validation,
        uncertainty=uncertainty,
        polls=polls,
        seed=seed,
        without=without,
    ).weeks


@one_blas_thread()
def track_campaign(
    model: Model,
    election: int | None = None,
    data: Data = None,
    *,
    office: str | None = None,
    as_of: date | str | None = None,
    since: date | str | None = None,
    unit: str = "US",
    vice_president: str | None = None,
    draws: int = DRAWS,
    validation: str = "forward",
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
) -> Tracker:
    """Forecast every race in each week since the first evidence, for a table or a page.

    Args:
        model, election, data, office, as_of, since, unit, vice_president: As for `follow_campaign`.
        draws, validation, uncertainty, polls, seed, without: The same.

    Returns:
        A `Tracker`, with the tables `weeks`, `races` and `polls`, and the method `write_page`.
    """
    model, dataset = prepared(model, data, office, without)
    setting = Setting(dataset, 1, polls or Averaging(), validation, seed=seed)
    suppositions = Suppositions(vice_president=vice_president)
    forecaster = Forecaster(model, setting, as_uncertainty(uncertainty), draws, suppositions)
    return Tracker(forecaster, election, as_of, parse_unit(unit, dataset.races), since)


@one_blas_thread()
def check_model(
    model: Model,
    data: Data = None,
    *,
    office: str | None = None,
    horizon: int = HORIZON,
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
) -> list[Check]:
    """Check that a model covers every unit, repeats, and sees nothing that is hidden.

    Args:
        model, data, office, horizon, uncertainty, polls, seed, without: As for `backtest`.

    Returns:
        A list of checks, each with `name`, `passed` and `problem`.
    """
    model, dataset = prepared(model, data, office, without)
    setting = Setting(dataset, horizon, polls or Averaging(), seed=seed)
    return Checker(model, setting, as_uncertainty(uncertainty)).checks()


def prepared(model: Model, data: Data, office: str | None, without: Names) -> tuple[Model, Dataset]:
    """Check a model's settings, and return it as it is to run, with the `Dataset` to run on."""
    check_model_settings(model)
    dataset = data_for(model, dataset_for(data, office))
    return model_without(model, without, dataset), dataset


def as_uncertainty(settings: Uncertainty | str) -> Uncertainty:
    """Accept the name of a kind in place of the whole settings."""
    return settings if isinstance(settings, Uncertainty) else Uncertainty(settings)
