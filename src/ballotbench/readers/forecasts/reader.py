"""Read anybody's forecast, and say how it was read."""

from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells import values
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import row_offices
from ballotbench.readers.elections.mixed_contests import adopt_office_column
from ballotbench.readers.forecasts import fivethirtyeight
from ballotbench.readers.forecasts.checks import check_content
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.draw_columns import stack_draw_columns
from ballotbench.readers.forecasts.forecast_file import FORECAST_KEYS, ForecastFile
from ballotbench.readers.forecasts.options import split_flags
from ballotbench.readers.forecasts.publishers import adapt_publisher_layout
from ballotbench.readers.forecasts.row_keys import read_row_keys
from ballotbench.readers.forecasts.shapes import read_any_shape
from ballotbench.readers.forecasts.state_headers import stack_labelled_states
from ballotbench.readers.formats.files import Source, read_sheet
from ballotbench.readers.formats.json_tables import JSON_SUFFIXES, json_table, read_json

_BACKTEST_COLUMNS = ("election", "unit", "actual", "electors", "voters")
"""The columns by which the `forecasts.csv` of one of our own backtests is recognised."""


def read_forecast(source: Source | Sheet, data: Dataset, **flags: Any) -> ForecastFile:
    """Read the forecasts in a file, a DataFrame or an open sheet.

    `flags` are those of `ballotbench score` that say how to read it: see `Options` and `Hints`.
    """
    hints, options = split_flags(flags)
    if options.election:
        _refuse_unknown_election(data, options.election)
    sheet = source if isinstance(source, Sheet) else open_sheet(source, data, hints)
    adopt_office_column(sheet)
    row_offices.keep_general_election(sheet)
    options = adapt_publisher_layout(sheet, options)
    stack_labelled_states(sheet)
    stack_draw_columns(sheet)
    context = Context(sheet, options, read_row_keys(sheet, options))
    table, draws = read_any_shape(context)
    sheet.check()
    table = _without_blank_rows(sheet, table)
    results = _backtest_results(context)
    if results is None:  # What our own columns mean is not in doubt, however bad the model.
        check_content(context, table)
    table = table.reset_index(drop=True)
    return ForecastFile(
        sheet.name, data.races, table, sheet.description, draws, results, sheet.publisher
    )


def _refuse_unknown_election(data: Dataset, election: int) -> None:
    """Refuse a year that is not in the calendar, without denying that odd years have races."""
    races = data.races
    if election % 2 == 1 and races.office.has_midterms and election not in races.elections:
        raise UserError(
            f"Races of odd years are not covered, so a forecast of {election} cannot be scored. "
            f"If it was made in {election} for the next year, give --election {election + 1}."
        )
    races.cycles([election])  # This refuses any other year that has no election.


def open_sheet(source: Source, data: Dataset, hints: Hints) -> Sheet:
    """Return the cells of a forecast, which may be in one of FiveThirtyEight's JSON layouts.

    A folder is taken to hold FiveThirtyEight's state files for 2016.
    """
    if isinstance(source, pd.DataFrame):
        return read_sheet(source, data, hints, "The forecast")
    path = Path(source).expanduser()
    state_files = sorted(path.glob("*.json")) if path.is_dir() else []
    if state_files:
        return read_sheet(fivethirtyeight.read_state_files(state_files), data, hints, str(path))
    if path.suffix.lower() not in JSON_SUFFIXES:
        return read_sheet(path, data, hints)
    document = read_json(path, hints.encoding)
    table = fivethirtyeight.table_from_json(document, str(path))
    if table is None:
        table = json_table(document, str(path), hints.sheet)
    return read_sheet(table, data, hints, str(path))


def _without_blank_rows(sheet: Sheet, table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that have keys but no figure, with a note for each. Refuse a file of them."""
    is_blank = table.drop(columns=[*FORECAST_KEYS, "unit"]).isna().all(axis="columns")
    if is_blank.all():
        raise UserError(f"{sheet.name} has no figures. Fill in the forecast.")
    sheet.notes += sheet.by_row(is_blank, "left out, as it holds no forecast.")
    return table[~is_blank]


def _backtest_results(context: Context) -> pd.DataFrame | None:
    """Return the results in a file that one of our backtests wrote, or None for any other file.

    The backtest may have been scored on the user's results, and not on the bundled ones. Scoring
    its file against the results inside it keeps to the same ones.
    """
    sheet = context.sheet
    if len(sheet.find(_BACKTEST_COLUMNS)) < len(_BACKTEST_COLUMNS):
        return None
    rows = context.keys.assign(actual=values.points(sheet, "actual"))
    sheet.check()
    sheet.used["actual"] = "the result that the backtest was scored on"
    return rows.groupby(["election", "unit"])[["actual"]].first()
