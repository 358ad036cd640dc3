"""Read anybody's forecast, and say how it was read."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.data.dataset import Dataset
from ballotbench.readers import values
from ballotbench.readers.dates import DATE_HEADERS, moments
from ballotbench.readers.files import JSON_SUFFIXES, Source, json_table, read_json, read_sheet
from ballotbench.readers.forecasts import fivethirtyeight, layouts, publishers
from ballotbench.readers.forecasts.draws import (
    DRAW_HEADERS,
    Simulated,
    long_draws,
    state_columns,
    wide_draws,
)
from ballotbench.readers.forecasts.figures import Context, settle_figure, with_parties
from ballotbench.readers.forecasts.forecast_file import ISSUE, ForecastFile
from ballotbench.readers.forecasts.headers import (
    Role,
    find_roles,
    named_column,
    one_of_each,
    role_of,
)
from ballotbench.readers.forecasts.meaning import check_direction, democratic, usual_shares
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.parties import election_named, surnames
from ballotbench.readers.sheet import Sheet, normalise
from ballotbench.readers.units import find_unit

_FORECASTER_HEADERS = ("forecaster", "model", "model_id", "model_name", "forecast_type", "team")
_BACKTEST = ("election", "unit", "share", "lo80", "hi80", "lo95", "hi95", "win_prob", "actual")
_KEY_HEADERS = {
    *values.UNIT_HEADERS, *values.ELECTION_HEADERS, *DATE_HEADERS, *_FORECASTER_HEADERS,
    *DRAW_HEADERS, *layouts.PARTY_HEADERS, *layouts.ID_HEADERS,
}  # fmt: skip


def read_forecast(source: Source | Sheet, data: Dataset, **options: Any) -> ForecastFile:
    """Read a file or a DataFrame. The options are the flags of `ballotbench score`.

    `.forecast()` of the result is the final forecast, and `.description` says how it was read.
    """
    for name in options:
        check_choice("option", name, [option.name for option in fields(Options)])
    chosen = Options(**options)
    if chosen.election is not None:
        data.races.cycles([chosen.election])
    sheet = source if isinstance(source, Sheet) else open_sheet(source, data, chosen)
    description = []
    for layout in () if chosen.figure_columns else publishers.LAYOUTS:
        if len(sheet.find(layout.headers)) == len(layout.headers):
            layout.adapt(sheet)
            description.append(f"Layout: {layout.title}")
            unset = {
                key: value for key, value in layout.options.items() if options.get(key) is None
            }
            chosen = replace(chosen, **unset)
            break
    sheet.day_first = chosen.day_first
    context = _keys(sheet, chosen, description)
    table, draws = _figures(context)
    sheet.check()
    table = _without_blank_rows(context, table)
    check_direction(context, table)
    results = _backtest_results(context)
    if unused := [sheet.typed(column) for column in sheet.cells if column not in context.used]:
        description.append(f"Not used: {', '.join(unused[:30])}{', ...' * (len(unused) > 30)}")
    table = table.reset_index(drop=True)
    return ForecastFile(sheet.name, data.races, table, description + sheet.notes, draws, results)


def open_sheet(source: Source, data: Dataset, options: Options) -> Sheet:
    """The cells of a forecast file, or of a folder of FiveThirtyEight's files for 2016."""
    named = {normalise(name) for name in options.figure_columns.values()}
    nominees = surnames(data)

    def is_header(name: str) -> object:
        if name in _KEY_HEADERS or name in named:
            return True
        return not name[0].isdigit() and (find_unit(name) or role_of(name, name, nominees))

    name = "The forecast"
    if not isinstance(source, pd.DataFrame):
        path = Path(source).expanduser()
        if path.is_dir() and (files := sorted(path.glob("*.json"))):
            source, name = fivethirtyeight.state_files(files), str(path)
        elif path.suffix.lower() in JSON_SUFFIXES:
            document, name = read_json(path), str(path)
            source = fivethirtyeight.from_json(document, name)
            source = json_table(document, name) if source is None else source
    return read_sheet(source, data, is_header, name)


def _keys(sheet: Sheet, options: Options, description: list[str]) -> Context:
    """Whose forecast each row is, of which election and unit, and when it was made."""

    def column_for(flag: str | None, headers: tuple[str, ...]) -> str | None:
        filled = (column for column in sheet.find(headers) if sheet.cells[column].count())
        return named_column(sheet, flag) if flag else next(filled, None)

    context = Context(sheet, options, pd.DataFrame(index=sheet.cells.index), set(), description)
    keys = context.keys
    keys["forecaster"], keys["date"] = Path(sheet.name).stem, pd.NaT
    if column := column_for(options.forecaster_column, _FORECASTER_HEADERS):
        values.require(sheet, column)
        keys["forecaster"] = sheet.cells[column].astype("str")
        context.describe(column, "forecaster")
        if options.forecaster is not None:
            _keep(context, "forecaster", options.forecaster)
    elif options.forecaster is not None:
        raise sheet.error("no column names the forecasters. Name one with --forecaster-column.")
    keys = context.keys
    unit = column_for(options.unit_column, ()) or values.unit_column(sheet)
    for key, column, parse in (
        ("unit", unit, values.units),
        ("date", column_for(options.date_column, DATE_HEADERS), moments),
        ("election", column_for(None, values.ELECTION_HEADERS), values.elections),
    ):
        if column:
            values.require(sheet, column)
            keys[key] = parse(sheet, column)
            context.describe(column, key)
    sheet.check()
    if "election" not in keys:
        keys["election"] = _implied_election(context)
    context.keys = keys.astype({"election": "int64"})[[*ISSUE, *(["unit"] if unit else [])]]
    if options.election is not None:
        _keep(context, "election", options.election)
    late = context.keys["date"].dt.normalize() > election_days(context.keys["election"])
    if late.any():
        description.append(
            f"Dated after the election, never scored: {late.sum():,} rows from row {late.idxmax()}"
        )
    return context


def _implied_election(context: Context) -> pd.Series | int:
    sheet, dates = context.sheet, context.keys["date"]
    if dates.notna().all():
        context.description.append("The election is that of the dates")
        return sheet.data.races.election_of(dates)
    if context.options.election is not None:
        return context.options.election
    names = [sheet.cells[column].dropna().unique() for column in sheet.find(layouts.PARTY_HEADERS)]
    year = election_named(
        sheet.data, [*sheet.headers.values(), *(name for some in names for name in some)]
    )
    if year is None:
        raise sheet.error("nothing says which election this is. Give it, as in --election 2024.")
    context.description.append(f"The election is {year}, by the nominees' names")
    return year


def _keep(context: Context, key: str, wanted: object) -> None:
    chosen = context.keys[key] == wanted
    if not chosen.any():
        raise context.sheet.error(str(unknown(key, wanted, context.keys[key].dropna().unique())))
    context.keys, context.sheet.cells = context.keys[chosen], context.sheet.cells[chosen]


def _figures(context: Context) -> Simulated:
    sheet = context.sheet
    if "unit" not in context.keys:
        if columns := state_columns(sheet):
            return wide_draws(context, columns)
        raise sheet.error("no column names the states. Head one state, or use --unit-column.")
    roles = _roles(context)
    centres = [role for role in roles if role.kind in ("share", "margin", "figure")]
    draw, identifier = sheet.find(DRAW_HEADERS), sheet.find(layouts.ID_HEADERS)
    for column in sheet.find(layouts.TYPE_HEADERS)[:1] if identifier else ():
        sampled = sheet.cells[column].astype("str").str.lower() == "sample"
        if sampled.any():
            draw, context.keys, sheet.cells = (
                identifier,
                context.keys[sampled],
                sheet.cells[sampled],
            )
            context.describe(column, "only the samples are scored")
    if centres and draw and context.keys.duplicated().any():
        return long_draws(context, draw[0], _single_figure(context, centres))
    if centres and identifier:
        rows = layouts.by_output_type(context, _single_figure(context, centres), identifier[0])
    else:
        usual = (
            usual_shares(sheet.data, context.keys)
            if any(r.kind == "figure" for r in roles)
            else None
        )
        settled = [
            settle_figure(context, role, roles, usual) if role.kind == "figure" else role
            for role in roles
        ]
        rows = layouts.by_state(context, settled)
    return democratic(context, rows), {}


def _single_figure(context: Context, centres: list[Role]) -> Role:
    """The one column that draws or quantiles are read from. The others can still show its basis."""
    roles = one_of_each(context.sheet, with_parties(context, centres))
    shares = [values.numbers(context.sheet, r.column) for r in roles if r.kind == "share"]
    both = (shares[0] + shares[1]).mean() if len(shares) == 2 else 100
    leaves_room = (both if both > 2 else 100 * both) < 99.8
    if not context.options.basis and (roles[0].basis == "all-vote" or leaves_room):
        context.options = replace(context.options, basis="all-vote")
    return roles[0]


def _roles(context: Context) -> list[Role]:
    sheet = context.sheet
    taken = {*context.used, *sheet.find(layouts.ID_HEADERS)}
    columns = [column for column in sheet.cells if column not in taken]
    roles = find_roles(sheet, columns, context.nominees, context.options)
    if not roles:
        raise sheet.error(
            f"no column is recognised as a forecast among {', '.join(map(sheet.typed, columns))}. "
            "Name one with --share, --margin or --win-prob."
            if columns
            else "there is no forecast. Add a column headed share or win_prob."
        )
    return roles


def _without_blank_rows(context: Context, table: pd.DataFrame) -> pd.DataFrame:
    sheet = context.sheet
    blank = table.drop(columns=[*ISSUE, "unit"]).isna().all(axis="columns")
    if blank.all():
        raise UserError(f"{sheet.name} has no figures. Fill in the forecast.")
    sheet.notes += sheet.by_row(blank, "left out, as it holds no forecast.")
    return table[~blank]


def _backtest_results(context: Context) -> pd.DataFrame | None:
    """A run's own file carries the results that it was scored on, which may be the user's."""
    sheet = context.sheet
    if len(sheet.find(_BACKTEST)) < len(_BACKTEST):
        return None
    rows = context.keys.assign(actual=values.points(sheet, "actual"))
    sheet.check()
    context.describe("actual", "the result that the backtest was scored on")
    return rows.groupby(["election", "unit"])[["actual"]].first()
