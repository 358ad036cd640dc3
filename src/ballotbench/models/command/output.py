"""Reading the forecast that a command wrote, with the reader of `ballotbench score`."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.forecasts.forecast import Forecast, central_intervals
from ballotbench.models.prediction import Prediction
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.offices.races import Races
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.forecasts.forecast_file import FORECAST_KEYS, ForecastFile
from ballotbench.readers.forecasts.reader import open_sheet, read_forecast
from ballotbench.readers.offers import UnclearFile

_ALL_VOTE_COLUMNS = ["dem_share", "margin"]
_MOST_UNITS_NAMED = 8
_LAYOUT = (
    "A command takes none of the options of `score`. Have it write a column unit, and columns such "
    "as share, sd, q10, win_prob or draw, with every share, quantile and draw held within 0-100."
)


def read_output(path: Path, X: pd.DataFrame, races: Races) -> Prediction:
    """Return the forecast in a file, in the order of `X`. It must have just the rows of `X`."""
    election = int(X.index.get_level_values("election")[0])
    units = X.index.get_level_values("unit").tolist()
    try:
        file = _read_file(path, X.columns.tolist(), election, races)
    except UnclearFile as error:
        raise UserError(f"{error}\n{_LAYOUT}") from None

    other_elections = sorted(set(file.table["election"]) - {election})
    if other_elections:
        raise UserError(f"It has rows for {other_elections[0]}. Forecast only the rows of TEST.")
    forecast = file.forecast()
    _check_units(forecast["unit"].tolist(), units)
    draws = forecast.draws.get(election)
    # Draws that were made for each unit alone do not say how the units move together.
    if draws is not None and draws.tied:
        return Prediction(draws=pd.DataFrame(draws.shares, columns=draws.units)[units].to_numpy())
    figures = _figures(forecast).loc[units]
    return Prediction({name: column.to_numpy() for name, column in figures.items()})


def _read_file(path: Path, features: list[str], election: int, races: Races) -> ForecastFile:
    """Read a forecast of this election, unless the file names another."""
    data = _without_results(races)
    # The office is stated, so that the reader does not try to guess it from the list of states.
    sheet = open_sheet(path, data, Hints(value={"office": races.office.name}))
    # A script often adds its forecast to the rows that it was given. A feature among them, such as
    # `price` or `last_share`, must not be taken for a part of the forecast.
    echoed = [column for column in sheet.cells if sheet.typed(column) in features]
    sheet.cells = sheet.cells.drop(columns=echoed)
    return read_forecast(sheet, data, election=None if sheet.column("election") else election)


@lru_cache(8)
def _without_results(races: Races) -> Dataset:
    """Return a dataset with which to read a forecast of these races, and which has no results.

    The reader uses results to guess what an unclear column means. In a backtest, the result that is
    held out must have no say in how its forecast is read.
    """
    # The reader needs some election to have a row of results. One with no votes tells it nothing.
    no_votes = races.table[["election", "unit"]].head(1).assign(dem=0, rep=0, total=1)
    office = races.office.name
    known = bundled(office) if office in SHIPPED_OFFICES else bundled()
    tables = {"results": no_votes, "nominees": known["nominees"]}
    if races.office.has_seat_classes:
        # The reader tells a state's two races apart by their seats, as in GA-2 and GA-3. A race
        # that the user added has no class here, and is known by its unit alone.
        seats = races.table.merge(known["races"][["election", "unit", "seat"]], how="left")
        tables["races"] = seats.assign(seat=seats["seat"].fillna(seats["state"] + "-0"))
    return Dataset(tables, races)


def _check_units(given: Sequence[str], wanted: Sequence[str]) -> None:
    missing = [unit for unit in wanted if unit not in given]
    if missing:
        raise UserError(
            f"It has no forecast for {_some_of(missing)}. Forecast every row of TEST, with a "
            "fallback where a feature is missing."
        )
    extra = [unit for unit in given if unit not in wanted]
    if extra:
        raise UserError(
            f"It has a forecast for {_some_of(extra)}, which TEST does not have. Forecast only "
            "the rows of TEST."
        )


def _some_of(units: Sequence[str]) -> str:
    named = ", ".join(units[:_MOST_UNITS_NAMED])
    if len(units) > _MOST_UNITS_NAMED:
        return f"{named} and {len(units) - _MOST_UNITS_NAMED} more"
    return named


def _figures(forecast: Forecast) -> pd.DataFrame:
    """Return a forecast's figures by unit, as the columns that a model's `predict` may give."""
    table = forecast.table.set_index("unit").drop(columns=FORECAST_KEYS, errors="ignore")
    # The reader makes intervals of the quantiles, which the harness will do again.
    table = table.drop(columns=list(central_intervals(table.columns)), errors="ignore")
    if not table.columns.isin(_ALL_VOTE_COLUMNS).any():
        return table
    # Two parties' shares of all votes have been converted, but a spread on that basis cannot be.
    table = table.drop(columns=_ALL_VOTE_COLUMNS, errors="ignore")
    if "share" not in table or not table.columns.isin(["share", "win_prob", "call"]).all():
        raise UserError("Its figures are of all votes. Give them as shares of the two-party vote.")
    return table
