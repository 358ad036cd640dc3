"""The whole job from a notebook, with no Hydra and no MLflow."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench import leaderboard
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.data.elections import parse_elections
from ballotbench.data.folder import load_data
from ballotbench.data.results_file import read_results
from ballotbench.data.unit_names import parse_unit
from ballotbench.errors import UserError, check_choice
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Campaign, feature
from ballotbench.forecast import college
from ballotbench.forecast.forecast import Forecast
from ballotbench.forecast.uncertainty import Uncertainty
from ballotbench.leaderboard import Comparison, Entry
from ballotbench.models import Model
from ballotbench.scoring import joint
from ballotbench.scoring.postmortem import Postmortem, postmortem
from ballotbench.validation.backtest import check_model_settings, for_user_code, shared_backtester
from ballotbench.validation.checks import Check, Checker
from ballotbench.validation.fitting import runs_user_code
from ballotbench.validation.result import Backtest
from ballotbench.validation.upcoming import Forecaster, Outlook

__all__ = [
    "Averaging", "Backtest", "Campaign", "Forecast", "Model", "Uncertainty", "UserError",
    "backtest", "check_model", "compare", "feature", "follow_campaign", "forecast_election",
    "joint_scores", "load_data", "published", "rank", "score", "simulate", "write_report",
]  # fmt: skip

Data = Dataset | str | Path | None
"""A dataset, a folder to join to the bundle, or None for the bundle alone."""
Named = Mapping[str, Backtest | Outlook | Forecast]
"""Backtests and published forecasts, by the names to show."""


def backtest(
    model: Model,
    data: Data = None,
    *,
    validation: str = "loeo",
    horizon: int = 1,
    elections: Sequence[int] | int | str | None = None,
    uncertainty: Uncertainty | str = "correlated",
    polls: Averaging | None = None,
    seed: int = 0,
) -> Backtest:
    """Forecast each election without its results, `horizon` days before it.

    `validation` is `loeo` or `forward`. `data` is the bundle unless given: see `load_data`.
    Backtests in a row on the same data and settings share their features and folds.
    """
    years = parse_elections(elections)
    backtester = shared_backtester(_dataset(data), horizon, polls, validation, years, seed)
    check_model_settings(model)
    if runs_user_code(model, backtester.panel.data):
        backtester = for_user_code(backtester, object())
    # The baseline and some arrays are shared with later backtests.
    return deepcopy(replace(backtester.run(model, _uncertainty(uncertainty)), witness=str))


def forecast_election(
    model: Model,
    data: Data = None,
    *,
    election: int | None = None,
    as_of: date | str | None = None,
    uncertainty: Uncertainty | str = "correlated",
    polls: Averaging | None = None,
    seed: int = 0,
) -> Outlook:
    """Forecast one election from the earlier ones: by default the next, as of its latest input."""
    forecaster = Forecaster(
        model, _dataset(data), "forward", _uncertainty(uncertainty), polls, seed
    )
    return forecaster.outlook(election, as_of)


def follow_campaign(
    model: Model, election: int, data: Data = None, *, unit: str = "US", seed: int = 0
) -> pd.DataFrame:
    """A row for each week of a campaign: the win chance, one unit's forecast, and the errors."""
    return Forecaster(model, _dataset(data), seed=seed).weekly(election, unit=parse_unit(unit))


def check_model(
    model: Model, data: Data = None, *, horizon: int = Checker.horizon, seed: int = 0
) -> list[Check]:
    """Check that a model covers every unit, repeats, and sees nothing that is hidden."""
    return list(Checker(model, _dataset(data), horizon, seed=seed).checks())


def score(
    forecast: Backtest | Outlook | Forecast | pd.DataFrame | str | Path,
    *,
    results: pd.DataFrame | str | Path | None = None,
    elections: Sequence[int] | int | str | None = None,
    date: date | str | None = None,
    horizon: int | None = None,
    units: str = "states",
    **reading: Any,
) -> Postmortem:
    """The post-mortem of a forecast, a table or a file.

    The keywords are the flags of `ballotbench score`, such as `election=2020` or `party="rep"`.
    A backtest is scored against the results that it was made with, unless `results` are given.
    """
    outcomes = None
    if isinstance(forecast, Backtest | Outlook):
        forecast = forecast.forecast
    if isinstance(forecast, Forecast):
        elections = reading.pop("election", elections)
        picks = {name: day for name, day in {"date": date, "horizon": horizon}.items() if day}
        for name in reading | picks:
            raise UserError(
                f"{name}= does not apply to a forecast that is already made. "
                "Its keywords are results, election, elections and units."
            )
        outcomes = _own_results(forecast)
    else:
        from ballotbench.sources.forecasts import read_forecast

        file = read_forecast(forecast, **reading)
        forecast, outcomes = file.forecast(date, horizon), file.results
    if wanted := parse_elections(elections):
        for year in wanted:
            check_choice("election", year, forecast.elections)
        forecast = forecast.of_elections(*wanted)
    if results is not None:
        years = forecast.elections
        outcomes = read_results(results, years[0] if len(years) == 1 else None)
    return postmortem(forecast, outcomes=outcomes, units=units)


def simulate(
    forecast: Backtest | Outlook | Forecast,
    election: int,
    *,
    draws: int = college.DRAWS,
    seed: int = 0,
) -> college.College:
    """Draw one election's Electoral College: win, loss, tie, electors and tipping points."""
    return college.simulate(_forecast(forecast), election, draws=draws, seed=seed)


def joint_scores(
    forecast: Backtest | Forecast, *, draws: int = joint.COLLEGE_DRAWS, seed: int = 0
) -> pd.DataFrame:
    """For each election, the win chance, the electors, and the scores of the whole map."""
    return joint.joint_scores(_forecast(forecast), draws=draws, seed=seed)


def published(horizon: int = 1) -> dict[str, Forecast]:
    """The professionals' forecasts by publisher, after `ballotbench data fetch published`."""
    from ballotbench.sources.forecasts import published_forecasts

    return {one.name: one.forecast for one in published_forecasts(horizon)}


def rank(
    entries: Named,
    metric: str = "rmse",
    *,
    elections: Collection[int] | None = None,
    common: bool = False,
) -> pd.DataFrame:
    """The leaderboard. An entry that lacks some of its targets has a `reason` and no `rank`.

    The backtests must share one scheme and horizon; published forecasts are taken to match.
    """
    made = _entries(entries)
    validation, horizon = _setting(entries)
    board = leaderboard.rank(
        made, metric, validation=validation, horizon=horizon, elections=elections, common=common
    )
    if board.elsewhere:
        raise UserError(
            f"{board.elsewhere[0].name} has another validation or horizon than the first "
            "backtest. Rank each setting by itself."
        )
    return board.table


def compare(
    entries: Named, metric: str = "rmse", *, elections: Collection[int] | None = None
) -> Comparison:
    """Two entries on the targets that both cover, with a paired interval and a `verdict`."""
    if len(made := _entries(entries)) != 2:
        raise UserError(f"compare takes two entries, not {len(made)}. Use rank for more.")
    first, second = made
    return leaderboard.compare(first, second, metric, elections=elections)


def write_report(entries: Named, path: str | Path = "report.html") -> None:
    """Write the leaderboards and the charts as one HTML file that works offline."""
    from ballotbench.report import Report

    learnt = {name: one.coefficients for name, one in entries.items() if isinstance(one, Backtest)}
    Report(_entries(entries), coefficients=lambda e: learnt.get(e.name, pd.DataFrame())).write(path)


def _own_results(forecast: Forecast) -> pd.DataFrame | None:
    """The results that a forecast carries, with the bundle's detail wherever the two agree."""
    if "actual" not in forecast.table:
        return None
    own, certified = forecast.table.set_index(["election", "unit"])[["actual"]], bundled().outcomes
    agree = own["actual"].eq(certified["actual"].reindex(own.index))
    return pd.concat([certified.drop(own.index[~agree], errors="ignore"), own[~agree]]).sort_index()


def _dataset(data: Data) -> Dataset:
    return data if isinstance(data, Dataset) else load_data(data)


def _forecast(made: Backtest | Outlook | Forecast) -> Forecast:
    if not isinstance(made, Backtest | Outlook | Forecast):
        raise UserError(f"A {type(made).__name__} is no forecast. Give what backtest returns.")
    return made if isinstance(made, Forecast) else made.forecast


def _uncertainty(given: Uncertainty | str) -> Uncertainty:
    return given if isinstance(given, Uncertainty) else Uncertainty(given)


def _setting(entries: Named) -> tuple[str, int]:
    """The scheme and horizon of the first backtest."""
    if not isinstance(entries, Mapping):
        raise UserError('Give the entries as a dict by name, as in {"mine": a, "polls": b}.')
    backtests = (one for one in entries.values() if isinstance(one, Backtest))
    return next(((one.validation or "loeo", one.horizon) for one in backtests), ("loeo", 1))


def _entries(entries: Named) -> list[Entry]:
    validation, horizon = _setting(entries)
    made = []
    for name, one in entries.items():
        if isinstance(one, Backtest):
            forecast, baseline, scheme, days = (
                one.forecast,
                one.baseline,
                one.validation,
                one.horizon,
            )
        else:
            forecast = _forecast(one)
            if "actual" not in forecast.table:
                forecast = forecast.with_results(bundled())
            if forecast.table["actual"].isna().all():
                raise UserError(f"{name} has no results to be judged by. Leave it out.")
            baseline = shared_backtester(bundled(), horizon, None, validation).baseline
            scheme, days = None, horizon
        made.append(
            Entry.of(
                name,
                forecast,
                baseline.forecast if baseline else None,
                validation=scheme,
                horizon=days,
            )
        )
    return made
