"""Judging one forecast."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

import pandas as pd

from ballotbench.api.datasets import Data, dataset_for
from ballotbench.api.entries import is_backtest
from ballotbench.api.refusals import offering_keywords
from ballotbench.api.results import (
    ForecastLike,
    forecast_with_results,
    open_forecast,
    results_for,
    results_in,
    split_results_hints,
    with_users_results,
)
from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.threads import one_blas_thread
from ballotbench.forecasts import seats
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.board import describe_setting
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.readers.formats.files import Source
from ballotbench.scoring import joint
from ballotbench.scoring.metrics import MetricLike, find_metric
from ballotbench.scoring.postmortem import Postmortem, postmortem
from ballotbench.scoring.series import score_series

Elections: TypeAlias = Sequence[int] | int | str | None


@overload
def score(forecast: ForecastLike, *, series: Literal[True], **options: Any) -> pd.DataFrame: ...
@overload
def score(forecast: ForecastLike, **options: Any) -> Postmortem: ...
def score(
    forecast: ForecastLike | Source,
    *,
    office: str | None = None,
    results: Source | None = None,
    data: Data = None,
    elections: Elections = None,
    date: date | str | None = None,
    horizon: int | None = None,
    series: bool = False,
    forecaster: str | None = None,
    units: str | None = None,
    metrics: Sequence[MetricLike] = (),
    **reading: Any,
) -> Postmortem | pd.DataFrame:
    """Write the post-mortem of a forecast.

    Args:
        forecast: A file, a DataFrame, a `Backtest`, a `LiveForecast` or a `Forecast`.
        office: The office that a file forecasts, such as `senate`. By default the president.
        results: A file or a DataFrame. By default the forecast's own, or the certified ones.
        data: A `Dataset`, or a folder to join to the bundle. Its nominees tell whose figures a
            file holds, and its results are used unless `results` are given.
        elections: Score only these elections.
        date, horizon: From a dated file, the figures of this day, or of so many days before.
        series: Score every date of a dated file, in place of one.
        forecaster: Whose forecast to take from a file that holds several.
        units: `states`, `districts`, `all` of both, or `nation`, to which the states are added
            up if there is no `US` row. By default the states, unless it has only the nation.
        metrics: Your own metrics, to add to the scores: see `Metric`.
        reading: The flags of `ballotbench score`, such as `election=2020` or `party="rep"`.
            Hints are dicts, as in `value={"state": "WI"}` or `results_column={"dem": "Harris"}`.

    Returns:
        A `Postmortem`. With `series`, a DataFrame of scores by `forecaster`, `election` and `date`.
    """
    if not isinstance(forecast, Source):
        picks = {"date": date, "horizon": horizon, "series": series, "forecaster": forecaster}
        flags = reading | {name: value for name, value in picks.items() if value}

        def score_made(**keywords: Any) -> Postmortem:
            return _score_made_forecast(
                forecast, office, results, data, elections, units, metrics, keywords
            )

        return offering_keywords(score_made, flags)

    reading |= {"office": office, "data": data, "forecaster": forecaster}
    if series:
        if date or horizon is not None or elections is not None or metrics:
            raise UserError(
                "series=True gives the usual scores of every date. "
                "Leave out date, horizon, elections and metrics."
            )
        score_dates = partial(score_every_date, forecast, results=results, units=units)
        return offering_keywords(score_dates, reading)
    score_file = partial(
        score_forecasters,
        forecast,
        results=results,
        elections=elections,
        date=date,
        horizon=horizon,
        units=units,
        metrics=metrics,
        only_one=True,
    )
    [scored] = offering_keywords(score_file, reading).values()
    return scored


def score_forecasters(
    source: Source,
    *,
    results: Source | None = None,
    elections: Elections = None,
    date: date | str | None = None,
    horizon: int | None = None,
    units: str | None = None,
    metrics: Sequence[MetricLike] = (),
    only_one: bool = False,
    **reading: Any,
) -> dict[str, Postmortem]:
    """Score each forecaster in a file against the results, and return the reports by name.

    A report, or `Postmortem`, has the scores and an account of the errors. With `only_one`, a file
    of several forecasters is refused. The other arguments are as for `score`.
    """
    file = open_forecast(source, results, **reading)
    if only_one:
        forecast = file.forecast(date, horizon)
        forecasts = {str(forecast["forecaster"][0]): forecast}
    else:
        forecasts = file.forecasts(date, horizon)
    if elections is None:
        _warn_of_unscored_elections(file, forecasts.values())
    extra_metrics = [find_metric(metric) for metric in metrics]
    return {
        forecaster: replace(
            postmortem(
                _of_elections(forecast, elections),
                file.results,
                units,
                extra_metrics,
                file.description,
            ),
            forecaster=file.full_name(forecaster),
            made_by=_named_file(file.full_name(forecaster), source),
        )
        for forecaster, forecast in forecasts.items()
    }


def score_every_date(
    source: Source, *, results: Source | None = None, units: str | None = None, **reading: Any
) -> pd.DataFrame:
    """Score each forecaster in a file on each of its dates, to show how the forecast improved.

    The table's `attrs` hold the `file` name, and under `reading` the notes on how it was read.
    """
    file = open_forecast(source, results, **reading)
    scores = score_series(file.series(), file.results, units)
    scores.attrs = {"file": file.name, "reading": [*file.description, *scores.attrs["reading"]]}
    return scores


def _score_made_forecast(
    forecast_like: ForecastLike,
    office: str | None,
    results: Source | None,
    data: Data,
    elections: Elections,
    units: str | None,
    metrics: Sequence[MetricLike],
    flags: dict[str, Any],
) -> Postmortem:
    """Return the post-mortem of a backtest or a forecast that is in memory, and not in a file.

    `flags` are the other keywords of `score`. Those that say how to read a forecast file are
    refused, since ignoring them would score something else than the user asked for.
    """
    forecast = forecast_with_results(forecast_like)
    results_hints, file_flags = split_results_hints(flags)
    elections = file_flags.pop("election", elections)
    if file_flags:
        raise UserError(
            f"{next(iter(file_flags))}= does not apply to a forecast that is already made. "
            "Its keywords are results, data, election, elections, units and metrics."
        )
    if office:
        check_choice("office", str(office), [forecast.races.office.name])
    description: list[str] = []
    if results is not None and data is not None:
        raise UserError("results= and data= both give the results. Leave out one of them.")
    if results is not None:
        forecast, outcomes, description = with_users_results(forecast, results, results_hints)
    elif data is not None:
        dataset = dataset_for(data, forecast.races.office.name)
        outcomes = results_in(dataset, forecast.elections)
        # The results can show that a race is not one of a Democrat against a Republican.
        forecast = Forecast(forecast.table, forecast.joint, dataset.races)
    else:
        outcomes = results_for(forecast)
    extra_metrics = [find_metric(metric) for metric in metrics]
    forecast = _of_elections(forecast, elections)
    scored = postmortem(forecast, outcomes, units, extra_metrics, description)
    return replace(scored, made_by=_made_by(forecast_like, forecast))


def _named_file(forecaster: str, source: Source) -> str:
    """Say whose forecast this is and from which file, without the folder that it lies in."""
    if isinstance(source, pd.DataFrame):
        return f"{forecaster}, from a table."
    file_name = Path(source).name
    return (
        f"{file_name}."
        if forecaster in (file_name, Path(source).stem)
        else f"{forecaster}, from {file_name}."
    )


def _made_by(forecast_like: ForecastLike, forecast: Forecast) -> str:
    """Say whose forecast this is, when it was made and what it supposes, as far as is known."""
    if is_backtest(forecast_like):
        setting = describe_setting(forecast_like.validation, forecast_like.horizon)
        made = f"{forecast_like.model or 'A model'}. A backtest: {setting}."
        return " ".join([made, *forecast_like.notes])
    if hasattr(forecast_like, "supposed"):
        dated = f"{forecast_like.model}. As of {forecast_like.as_of}."
        return " ".join(filter(None, [dated, forecast_like.hindsight, *forecast_like.supposed]))
    return f"{forecast['forecaster'][0]}." if "forecaster" in forecast else ""


def _of_elections(forecast: Forecast, elections: Elections) -> Forecast:
    """Return the forecast of these elections, each of which it must cover; for None, all of it."""
    years = forecast.races.parse_elections(elections)
    if not years:
        return forecast
    for year in years:
        check_choice("election", year, forecast.elections)
    return forecast.of_elections(*years)


def _warn_of_unscored_elections(file: ForecastFile, forecasts: Iterable[Forecast]) -> None:
    """Name each forecaster's elections that are in the file, but not among the chosen forecasts.

    That happens when a forecaster had published nothing yet on the chosen day.
    """
    scored: set[tuple[str, int]] = set()
    for forecast in forecasts:
        scored.update(zip(forecast["forecaster"], forecast["election"], strict=True))
    for forecaster, election in file.table.groupby(["forecaster", "election"]).size().index:
        if (forecaster, election) not in scored:
            logging.getLogger("ballotbench").warning(
                f"Not scored: {forecaster} has no forecast of {election} for the chosen day."
            )


def simulate(
    forecast: ForecastLike, election: int, *, draws: int = seats.DRAWS, seed: int = 0
) -> seats.Seats:
    """Simulate one election many times, and count the electors or the seats in each draw.

    Args:
        forecast: A `Backtest`, a `LiveForecast`, or a `Forecast` with a joint distribution.
        election: The year.
        draws, seed: How many elections to draw, and the same ones for the same seed.

    Returns:
        The `Seats`: `win`, `loss`, `tie`, `split`, `chances`, `tipping` and `interval()`.
    """
    return seats.simulate(forecast_with_results(forecast), election, draws=draws, seed=seed)


@one_blas_thread()
def joint_scores(
    forecast: ForecastLike, *, draws: int = joint.SEAT_DRAWS, seed: int = 0
) -> pd.DataFrame:
    """Score each election's map as a whole, which tests how the races' errors move together.

    Args:
        forecast, draws, seed: As for `simulate`.

    Returns:
        By election: `win_chance`, `tie_chance`, `split_chance`, `energy`, `variogram`, and
        `electors` with its `_lo80`, `_hi80`, `_actual`, `_coverage_80` and `_crps`.
    """
    return joint.joint_scores(forecast_with_results(forecast), draws=draws, seed=seed)
