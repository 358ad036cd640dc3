"""Making forecasts."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from datetime import date
from pathlib import Path

import pandas as pd

from ballotbench.backtesting.backtester import check_model_settings
from ballotbench.backtesting.fitting import runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting, data_for
from ballotbench.checks.model_checker import HORIZON, Check, Checker
from ballotbench.core.errors import UserError
from ballotbench.core.threads import one_blas_thread
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.forecasts.seats import DRAWS
from ballotbench.live.forecaster import Forecaster
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.models import Model
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.folder import load_data
from ballotbench.uncertainty.error_model import Uncertainty

Data = Dataset | str | Path | None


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
) -> Backtest:
    """Forecast each election without its results.

    Args:
        model: A `Model`, such as `models.PollsOLS()`.
        data: A `Dataset`, or a folder to join to the bundle. By default the bundle.
        office: `president`, `senate` or `governor`. By default the president, or the dataset's.
        validation: `loeo` trains on all other elections, and `forward` on the earlier ones.
        horizon: The days before each election at which to forecast it.
        elections: Those to score, such as `[2020, 2024]` or `"2008-2024"`.
        uncertainty: An `Uncertainty`, or the name of its kind. By default the model's own, if any.
        polls: How individual polls are averaged.
        seed: For any model with `random_state=None`.

    Returns:
        A `Backtest`.
    """
    setting = Setting(
        _dataset(model, data, office), horizon, polls or Averaging(), validation, elections, seed
    )
    backtester = setting.backtester(object() if runs_user_code(model, setting.data) else None)
    # The baseline is shared with later backtests.
    return deepcopy(backtester.run(model, _uncertainty(uncertainty)))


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
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
) -> LiveForecast:
    """Forecast one election from the earlier ones.

    Args:
        election: The year; by default the first without results.
        as_of: The forecast date; by default that of the latest input.
        approval: The president's net approval on that date.
        growth: That of real GDP, in per cent a year.
        generic_ballot: The Democrats' lead in it on that date, in points.
        vice_president: `dem` or `rep`, who breaks a tie in the Senate. By default the sitting one.
        given: Winners to suppose, such as `{"PA": "dem"}`.
        shift: Points to add to every Democratic share.
        model, data, office, uncertainty, polls, seed: As for `backtest`.

    Returns:
        A `LiveForecast`.
    """
    setting = Setting(_dataset(model, data, office), 1, polls or Averaging(), "forward", seed=seed)
    figures = approval, growth, generic_ballot, vice_president
    forecaster = Forecaster(model, setting, _uncertainty(uncertainty), DRAWS, *figures)
    return forecaster.forecast(election, as_of).supposing(given, shift)


@one_blas_thread()
def follow_campaign(
    model: Model,
    election: int,
    data: Data = None,
    *,
    office: str | None = None,
    unit: str = "US",
    seed: int = 0,
) -> pd.DataFrame:
    """Forecast one election in each week of its campaign.

    Args:
        election: The year.
        unit: The state or district whose share to follow.
        model, data, office, seed: As for `backtest`.

    Returns:
        A row for each week: the `LiveForecast.summary`; the unit's `share`, `lo80`, `hi80` and
        `win_prob`; and `rmse`, `bias`, `brier` and `coverage_80`. Or else the week's `reason`.
    """
    setting = Setting(_dataset(model, data, office), validation="forward", seed=seed)
    return Forecaster(model, setting).weekly(election, unit=parse_unit(unit, setting.data.races))


@one_blas_thread()
def check_model(
    model: Model,
    data: Data = None,
    *,
    office: str | None = None,
    horizon: int = HORIZON,
    seed: int = 0,
) -> list[Check]:
    """Check that a model covers every unit, repeats, and sees nothing that is hidden.

    Args:
        model, data, office, horizon, seed: As for `backtest`.

    Returns:
        A list of checks, each with `name`, `passed` and `problem`.
    """
    return Checker(model, Setting(_dataset(model, data, office), horizon, seed=seed)).checks()


def _dataset(model: Model, data: Data, office: str | None) -> Dataset:
    check_model_settings(model)
    if not isinstance(data, Dataset):
        data = load_data(data, office=office or "president")
    elif office not in (None, data.races.office.name):
        raise UserError(
            f"This dataset is for {data.races.office.name}. Load it with office={office!r}."
        )
    return data_for(model, data)


def _uncertainty(given: Uncertainty | str) -> Uncertainty:
    return given if isinstance(given, Uncertainty) else Uncertainty(given)
