"""Finding the results that a forecast is scored against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ballotbench.api.bundles import has_bundled_data
from ballotbench.api.datasets import Data, dataset_for
from ballotbench.api.saved_draws import with_saved_draws
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.cells.hints import HINT_NAMES
from ballotbench.readers.cells.notes import prefixed
from ballotbench.readers.elections.results import races_with_results, read_results
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.formats.files import Source
from ballotbench.scoring.wording import CERTIFIED

ForecastLike: TypeAlias = Any
"""A `Backtest`, a `LiveForecast` or a `Forecast`. Naming the first two would load scikit-learn."""

_CARRIED_RESULTS = "the results that came with the forecast"
_RESULTS_IN_DATA = "the results in your data"


def forecast_with_results(forecast_like: ForecastLike) -> Forecast:
    """Return the `Forecast` in a backtest or a live forecast, with each race's result and seats.

    A forecast keeps the results that it carries. One that has none gets the bundled ones.
    """
    forecast = getattr(forecast_like, "forecast", forecast_like)
    if not isinstance(forecast, Forecast):
        kind = type(forecast_like).__name__
        raise UserError(f"A {kind} is no forecast. Give what backtest returns.")
    if forecast.races is PRESIDENTIAL_CALENDAR:
        # A user's bare table starts out with races that do not know their electors.
        forecast = Forecast(forecast.table, forecast.joint, bundled().races)
    if "actual" in forecast and "electors" in forecast:
        return forecast
    return forecast.with_results(results_for(forecast))


def results_for(forecast: Forecast) -> pd.DataFrame:
    """Return the election results to score a forecast against, indexed by election and unit.

    A forecast may carry results in its `actual` column, as a backtest on the user's own data does.
    Where these differ from the bundled, certified results, the forecast's are used, and the table
    is labelled to say so. Elsewhere the certified ones are used, since they have more detail.
    """
    certified = _certified(forecast.races.office.name)
    if "actual" not in forecast:
        return certified
    carried = forecast.table.set_index(["election", "unit"]).filter(["actual", "won"])
    # No share is -1, so filling with it makes two missing results count as equal.
    certified_shares = certified["actual"].fillna(-1).reindex(carried.index)
    differing = carried[carried["actual"].fillna(-1).ne(certified_shares)]
    results = pd.concat([certified.drop(differing.index, errors="ignore"), differing]).sort_index()
    if differing["actual"].notna().any():
        return _with_source(results, _CARRIED_RESULTS)
    return results


def results_in(data: Dataset, elections: Sequence[int]) -> pd.DataFrame:
    """Return a dataset's results, labelled as the user's if these elections' are not certified."""
    outcomes = data.outcomes
    certified = _certified(data.races.office.name)
    of_elections = outcomes[outcomes.index.isin(elections, level="election")]
    if of_elections.equals(certified.reindex(of_elections.index)):
        return outcomes
    return _with_source(outcomes, _RESULTS_IN_DATA)


def _certified(office: str) -> pd.DataFrame:
    """Return the office's bundled results, which are none if it has no bundled data."""
    return bundled(office).outcomes if has_bundled_data(office) else bundled().outcomes[:0]


def with_users_results(
    forecast: Forecast, results: Source, hints: dict[str, Any]
) -> tuple[Forecast, pd.DataFrame, list[str]]:
    """Read a user's file of election results, to score a backtest or a `Forecast` against it.

    `hints` say how to read the file. Returns the forecast, the results, and lines on how they were
    read. The forecast is returned because the results can change which races count as scored, and
    it is then rebuilt with those races.
    """
    data = _data_for_reading(forecast)
    outcomes, description = read_results(results, data, forecast.elections, **hints)
    outcomes = _with_source(outcomes, _source_label(results, outcomes))
    races = races_with_results(data, outcomes)
    if races.targets != data.races.targets:
        forecast = Forecast(forecast.table, forecast.joint, races)
    return forecast, outcomes, description


def open_forecast(
    source: Source,
    results: Source | None = None,
    *,
    office: str | None = None,
    data: Data = None,
    **reading: Any,
) -> ForecastFile:
    """Read a forecast file, and attach the results to score it against.

    Those are the user's `results` if given, or else the file's own, or else those in `data`, which
    is the bundle by default. `reading` holds the flags that say how to read either file.
    """
    results_hints, reading = split_results_hints(reading)
    data = dataset_for(data, office)
    file = with_saved_draws(read_forecast(source, data, **reading), source)
    elections = file.table["election"].unique().tolist()
    if results is not None:
        outcomes, notes = read_results(results, data, elections, **results_hints)
        outcomes = _with_source(outcomes, _source_label(results, outcomes))
        file = replace(file, races=races_with_results(data, outcomes))
        lines = [f"Results: {_source_name(results)}", *(prefixed("  ", note) for note in notes)]
    elif file.results is not None:
        outcomes = _checked_against_certified(file.results, _certified(data.races.office.name))
        lines = ["Results: the file's own"]
    else:
        outcomes = results_in(data, elections)
        lines = [f"Results: {outcomes.attrs.get('source', CERTIFIED)}"]
    return replace(file, results=outcomes, description=[*file.description, *lines])


def split_results_hints(reading: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate the keywords on how to read the results file from those for the forecast file.

    `score` takes both kinds together, but each file has its own reader. The results' keywords are
    returned first, without their prefix, so that `results_sheet` becomes `sheet`.
    """
    other_flags = dict(reading)
    results_hints = {}
    for hint in HINT_NAMES:
        value = other_flags.pop(f"results_{hint}", None)
        if value:
            results_hints[hint] = value
    return results_hints, other_flags


def _checked_against_certified(carried: pd.DataFrame, certified: pd.DataFrame) -> pd.DataFrame:
    """Return the results that a forecast file `carried`, labelled if they are not official.

    The label warns readers that the scores rest on other figures. If the shares do agree with the
    `certified` ones, the certified winners are added, since after a runoff the winner need not be
    the candidate with the larger share.
    """
    certified_shares = certified["actual"].reindex(carried.index)
    if np.allclose(carried["actual"].fillna(certified_shares), certified_shares, equal_nan=True):
        return carried.join(certified.filter(["won"]))
    return _with_source(carried, _CARRIED_RESULTS)


def _data_for_reading(forecast: Forecast) -> Dataset:
    """Return the bundled data of the forecast's office, or the default office's if it has none."""
    office = forecast.races.office.name
    return bundled(office if has_bundled_data(office) else DEFAULT_OFFICE)


def _source_name(results: Source) -> str:
    return "your table" if isinstance(results, pd.DataFrame) else str(results)


def _source_label(results: Source, outcomes: pd.DataFrame) -> str:
    """Return the name of the user's results, with any incomplete counts that were kept."""
    if incomplete := outcomes.attrs.get("incomplete"):
        return f"{_source_name(results)} (an incomplete count in {listed(incomplete)})"
    return _source_name(results)


def _with_source(outcomes: pd.DataFrame, source: str) -> pd.DataFrame:
    """Label results with where they came from, so that every score made from them says so too."""
    labelled = outcomes.copy(deep=False)
    labelled.attrs["source"] = source
    return labelled
