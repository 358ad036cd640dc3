"""Judging one forecast."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.threads import one_blas_thread
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.forecasts import seats
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.elections.results import races_after, read_results
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.formats.files import Source
from ballotbench.scoring import joint
from ballotbench.scoring.metrics import MetricLike, find_metric
from ballotbench.scoring.postmortem import Postmortem, postmortem
from ballotbench.scoring.wording import CERTIFIED

_OWN = "the results that came with the forecast"

Made = Any
"""A `Backtest`, a `LiveForecast` or a `Forecast`. Naming the first two would load scikit-learn."""


def score(
    forecast: Made | Source,
    *,
    office: str | None = None,
    results: Source | None = None,
    elections: Sequence[int] | int | str | None = None,
    date: date | str | None = None,
    horizon: int | None = None,
    units: str | None = None,
    metrics: Sequence[MetricLike] = (),
    **reading: Any,
) -> Postmortem:
    """Write the post-mortem of a forecast.

    Args:
        forecast: A file, a DataFrame, a `Backtest`, a `LiveForecast` or a `Forecast`.
        office: That of a file: `president` (the default), `senate` or `governor`.
        results: A file or a DataFrame. By default the forecast's own, or the certified ones.
        elections: Only these.
        date, horizon: From a dated file, the figures of this day, or of so many days before.
        units: `states`, `districts`, `all` of both, or `nation`, to which the states are added
            up if there is no `US` row. By default the states, unless it has only the nation.
        metrics: Your own, to add to the scores: see `Metric`.
        reading: The flags of `ballotbench score`, such as `election=2020` or `party="rep"`.
            Hints are dicts, as in `value={"state": "WI"}` or `results_column={"dem": "Harris"}`.

    Returns:
        A `Postmortem`.
    """
    if isinstance(forecast, Source):
        file = open_forecast(forecast, results, office=office, **reading)
        forecast, outcomes, how = file.forecast(date, horizon), file.results, file.description
    else:
        forecast, elections, how = forecast_of(forecast), reading.pop("election", elections), []
        hints = _results_hints(reading)
        for name in reading | {k: v for k, v in {"date": date, "horizon": horizon}.items() if v}:
            raise UserError(
                f"{name}= does not apply to a forecast that is already made. "
                "Its keywords are results, election, elections, units and metrics."
            )
        check_choice("office", office or forecast.races.office.name, [forecast.races.office.name])
        outcomes = _own_results(forecast)
        if results is not None:
            data = _data_of(forecast)
            outcomes, how = read_results(results, data, forecast.elections, **hints)
            outcomes = _named(outcomes, _name_of(results))
            if (races := races_after(data, outcomes)).targets != data.races.targets:
                forecast = Forecast(forecast.table, forecast.joint, races)
    if wanted := forecast.races.parse_elections(elections):
        for year in wanted:
            check_choice("election", year, forecast.elections)
        forecast = forecast.of_elections(*wanted)
    return postmortem(forecast, outcomes, units, [find_metric(one) for one in metrics], how)


def open_forecast(
    source: Source, results: Source | None = None, *, office: str | None = None, **reading: Any
) -> ForecastFile:
    """A file's forecasts, with the results to score them against."""
    hints = _results_hints(reading)
    file = read_forecast(source, data := bundled(office or "president"), **reading)
    outcomes, named, notes = data.outcomes, CERTIFIED, list[str]()
    if results is not None:
        years, named = file.table["election"].unique().tolist(), _name_of(results)
        outcomes, notes = read_results(results, data, years, **hints)
        outcomes, file = _named(outcomes, named), replace(file, races=races_after(data, outcomes))
    elif file.results is not None:
        outcomes, named = file.results, "the file's own"
        certified = data.outcomes["actual"].reindex(outcomes.index)
        if not np.allclose(outcomes["actual"].fillna(certified), certified, equal_nan=True):
            outcomes = _named(outcomes, _OWN)
        else:
            outcomes = outcomes.join(data.outcomes.filter(["won"]))
    description = [*file.description, f"Results: {named}", *(f"  {line}" for line in notes)]
    return replace(file, results=outcomes, description=description)


def _name_of(results: Source) -> str:
    return "your table" if isinstance(results, pd.DataFrame) else str(results)


def _named(outcomes: pd.DataFrame, source: str) -> pd.DataFrame:
    """Results that say whose they are, so that every score made from them says so too."""
    named = outcomes.copy(deep=False)
    named.attrs["source"] = source
    return named


def _results_hints(reading: dict[str, Any]) -> dict[str, Any]:
    """Take out what is said of the results file."""
    names = {name: f"results_{name}" for name in ("column", "value", "where", "sheet")}
    return {name: given for name, flag in names.items() if (given := reading.pop(flag, None))}


def simulate(
    forecast: Made, election: int, *, draws: int = seats.DRAWS, seed: int = 0
) -> seats.Seats:
    """Draw one election's Electoral College.

    Args:
        forecast: A `Backtest`, a `LiveForecast`, or a `Forecast` with a joint distribution.
        election: The year.
        draws, seed: How many elections to draw, and the same ones for the same seed.

    Returns:
        The `Seats`: `win`, `loss`, `tie`, `split`, `chances`, `tipping` and `interval()`.
    """
    return seats.simulate(forecast_of(forecast), election, draws=draws, seed=seed)


@one_blas_thread()
def joint_scores(
    forecast: Made, *, draws: int = joint.COLLEGE_DRAWS, seed: int = 0
) -> pd.DataFrame:
    """Score whole maps.

    Args:
        forecast, draws, seed: As for `simulate`.

    Returns:
        By election: `win_chance`, `tie_chance`, `split_chance`, `energy`, `variogram`, and
        `electors` with its `_lo80`, `_hi80`, `_actual`, `_coverage_80` and `_crps`.
    """
    return joint.joint_scores(forecast_of(forecast), draws=draws, seed=seed)


def forecast_of(made: Made) -> Forecast:
    """The forecast itself, with results and electors: its own, or else the bundle's."""
    forecast = getattr(made, "forecast", made)
    if not isinstance(forecast, Forecast):
        raise UserError(f"A {type(made).__name__} is no forecast. Give what backtest returns.")
    if forecast.races is PRESIDENTIAL_CALENDAR:
        forecast = Forecast(forecast.table, forecast.joint, bundled().races)
    complete = "actual" in forecast and "electors" in forecast
    return forecast if complete else forecast.with_results(_own_results(forecast))


def _data_of(forecast: Forecast) -> Dataset:
    return bundled(
        forecast.races.office.name if forecast.races.office.name in SHIPPED_OFFICES else "president"
    )


def _own_results(forecast: Forecast) -> pd.DataFrame:
    """The results that a forecast carries, with the bundle's detail wherever the two agree."""
    data = _data_of(forecast)
    certified = data.outcomes[: None if forecast.races.office.name == data.races.office.name else 0]
    if "actual" not in forecast:
        return certified
    own = forecast.table.set_index(["election", "unit"]).filter(["actual", "won"])
    agree = own["actual"].fillna(-1).eq(certified["actual"].fillna(-1).reindex(own.index))
    whole = pd.concat(
        [certified.drop(own.index[~agree], errors="ignore"), own[~agree]]
    ).sort_index()
    return _named(whole, _OWN) if own["actual"][~agree].notna().any() else whole
