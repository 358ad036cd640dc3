"""Read anybody's forecast, and say how it was read."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.calendar import election_day, election_days
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.data.dataset import Dataset
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import moments
from ballotbench.readers.cells.sheet import Hints, Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, Role, as_per_cent, party_of
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.forecasts import fivethirtyeight, layouts, publishers
from ballotbench.readers.forecasts.draws import Simulated, long_draws, state_columns, wide_draws
from ballotbench.readers.forecasts.figures import Context, settle_figure, with_parties
from ballotbench.readers.forecasts.forecast_file import ISSUE, ForecastFile
from ballotbench.readers.forecasts.headers import find_roles, one_of_each
from ballotbench.readers.forecasts.meaning import check_direction, democratic, usual_shares
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.formats.files import Source, read_sheet
from ballotbench.readers.formats.grids import JSON_SUFFIXES, json_table, read_json

_BACKTEST = ("election", "unit", "actual", "electors", "voters")
_COLUMN_FLAGS = ("unit_column", "date_column", "forecaster_column")


def read_forecast(source: Source | Sheet, data: Dataset, **flags: Any) -> ForecastFile:
    """Read a file or a DataFrame, with the flags of `ballotbench score`."""
    options, hinted = ([item.name for item in fields(kind)] for kind in (Options, Hints))
    for name in flags:
        check_choice("option", name, [*options, *hinted[:-1], *_COLUMN_FLAGS])
    flags = {name: value for name, value in flags.items() if value is not None}
    named = {flag.removesuffix("_column"): flags[flag] for flag in _COLUMN_FLAGS if flag in flags}
    hints = Hints(**{name: flags[name] for name in hinted if name in flags})
    hints = replace(hints, column={**hints.column, **named})
    chosen = Options(**{name: flags[name] for name in options if name in flags})
    data.races.cycles([chosen.election] if chosen.election else [])
    sheet = source if isinstance(source, Sheet) else open_sheet(source, data, hints)
    keys.keep_general_election(sheet)
    for layout in () if chosen.figure_columns else publishers.LAYOUTS:
        if len(sheet.find(layout.headers)) == len(layout.headers):
            layout.adapt(sheet)
            sheet.notes.insert(0, f"Layout: {layout.title}")
            chosen = replace(chosen, **{k: v for k, v in layout.options.items() if k not in flags})
            break
    context = _keys(sheet, chosen)
    table, draws = _figures(context)
    sheet.check()
    table = _without_blank_rows(context, table)
    check_direction(context, table)
    results = _backtest_results(context)
    table = table.reset_index(drop=True)
    return ForecastFile(sheet.name, data.races, table, sheet.description, draws, results)


def open_sheet(source: Source, data: Dataset, hints: Hints) -> Sheet:
    """The cells of a forecast file, or of a folder of FiveThirtyEight's files for 2016."""
    name = "The forecast"
    if not isinstance(source, pd.DataFrame):
        path = Path(source).expanduser()
        if path.is_dir() and (files := sorted(path.glob("*.json"))):
            source, name = fivethirtyeight.state_files(files), str(path)
        elif path.suffix.lower() in JSON_SUFFIXES:
            document, name = read_json(path), str(path)
            source = fivethirtyeight.from_json(document, name)
            source = json_table(document, name) if source is None else source
    return read_sheet(source, data, hints, name)


def _keys(sheet: Sheet, options: Options) -> Context:
    """Whose forecast each row is, of which election and unit, and when it was made."""
    if forecaster := sheet.use("forecaster"):
        values.require(sheet, forecaster)
        _keep(sheet, "forecaster", sheet.text("forecaster"), options.forecaster)
    elif options.forecaster is not None:
        raise sheet.error("no column names the forecasters. Name one with --forecaster-column.")
    years = keys.stated_elections(sheet, [options.election] if options.election else [])
    rows = pd.DataFrame({"forecaster": Path(sheet.name).stem, "date": pd.NaT}, sheet.cells.index)
    if forecaster:
        rows["forecaster"] = sheet.text("forecaster")
    if keys.unit_column(sheet) or not state_columns(sheet):
        rows["unit"] = keys.units(sheet)
    if date := sheet.use("date"):
        values.require(sheet, date)
        rows["date"] = moments(sheet, date)
    sheet.check()
    if years is None and date:
        sheet.notes.append("The election is that of the dates")
        last = (day := rows["date"].max()).year
        before_midterm = is_midterm(last) and day.date() <= election_day(last)
        if sheet.data.races.national and before_midterm and not options.election:
            raise sheet.error(
                f"its dates end in {last}, a midterm year. Give --office senate or --office "
                f"governor, or --election {last + 2} if it is the president's."
            )
        years = sheet.data.races.election_of(rows["date"])
    rows["election"] = (
        (options.election or keys.implied_election(sheet)) if years is None else years
    )
    rows = rows.astype({"election": "int64"}).filter([*ISSUE, "unit"])
    _keep(sheet, "election", rows["election"], options.election)
    rows = rows.loc[sheet.cells.index] if options.election else rows
    if "unit" in rows:
        refuse_other_office(sheet, rows)
        rows = contests.with_races(sheet, rows)
        sheet.check()
    if (late := rows["date"].dt.normalize() > election_days(rows["election"])).any():
        sheet.notes.append(
            f"Dated after the election, never scored: {late.sum():,} rows from row {late.idxmax()}"
        )
    return Context(sheet, options, rows)


def _keep(sheet: Sheet, key: str, cells: pd.Series, wanted: object) -> None:
    if wanted is not None:
        if not (cells == wanted).any():
            raise sheet.error(str(unknown(key, wanted, cells.dropna().unique())))
        sheet.cells = sheet.cells[cells == wanted]


def _figures(context: Context) -> Simulated:
    sheet, options = context.sheet, context.options
    if "unit" not in context.keys:
        return wide_draws(context, state_columns(sheet))
    identifier, draw = sheet.find(HEADERS["output_type_id"]), sheet.column("draw")
    said = keys.roles(sheet, context.nominees, context.elections)
    said = {
        at: role
        for at, role in said.items()
        if at not in identifier and (not role or _has_numbers(sheet, at))
    }
    roles = find_roles(sheet, said, context.nominees, options)
    if not roles:
        if (called := layouts.calls(context)) is not None:
            return called, {}
        raise sheet.error(
            f"no column is recognised as a forecast among {', '.join(map(sheet.typed, said))}. "
            "Name one with --share, --margin or --win-prob."
            if said
            else "there is no forecast. Add a column headed share or win_prob."
        )
    centres = [role for role in roles if role.kind in ("share", "margin", "figure")]
    if identifier and (sampled := sheet.text("output_type").str.lower() == "sample").any():
        sheet.set_aside(~sampled, "only the samples are scored")
        draw, context.keys = identifier[0], context.keys[sampled]
    if centres and draw and context.keys.duplicated().any():
        role, *others = layouts.targets(context, _single_figure(context, centres))
        if others or role.kind == "prob":
            only = sheet.hints.advice("where", "target", "NAME")
            raise sheet.error(f"draws must be of one share or margin. Keep its rows with {only}.")
        return long_draws(context, draw, _single_figure(context, [role]))
    if identifier and (centres or options.win_prob):
        rows = layouts.by_output_type(
            context, _single_figure(context, centres or roles), identifier[0]
        )
    else:
        if len(roles) == 1 and roles[0].kind == "figure" and sheet.column("target"):
            sheet.cells = sheet.cells.assign(output_type_id=None)
            rows = layouts.by_output_type(context, _single_figure(context, roles), "output_type_id")
            return democratic(context, rows), {}
        figures = any(role.kind == "figure" for role in roles)
        usual = usual_shares(sheet.data, context.keys) if figures else None
        settled = [
            settle_figure(context, r, roles, usual) if r.kind == "figure" else r for r in roles
        ]
        rows = layouts.by_state(context, settled)
        _refuse_unread_rival(
            context, rows, [at for at in said if at not in sheet.used and not said[at]]
        )
    return democratic(context, rows), {}


def _has_numbers(sheet: Sheet, column: str) -> bool:
    """A column headed prediction may hold names."""
    cells = sheet.cells[column].dropna().head(200).astype("str")
    return bool(cells.str.contains(r"(?i)\d|inf|even|tie").any() or cells.empty)


def _refuse_unread_rival(context: Context, rows: pd.DataFrame, unused: list[str]) -> None:
    """The other nominee's share changes what the one that was read is a share of."""
    sheet = context.sheet
    if len(shares := rows.filter(["D share", "R share"]).columns) != 1 or context.options.basis:
        return
    for at in unused:
        if party_of(sheet.typed(at), context.nominees, anywhere=True) not in (None, shares[0][0]):
            rival = values.numbers(sheet.trial(), at, "small").map(as_per_cent)
            total = (rows[shares[0]] + rival).median()
            if 80 < total < 99.8:
                raise sheet.error(
                    f"{sheet.typed(at)} looks like the other nominee's share. Name both with "
                    "--share and --rep-share, or give --basis two-party to leave it out."
                )


def _single_figure(context: Context, centres: list[Role]) -> Role:
    """The one column that draws or quantiles are read from. The others can still show its basis."""
    roles = one_of_each(context.sheet, with_parties(context, centres))
    shares = [role.column for role in roles if role.kind == "share"]
    both = sum(values.numbers(context.sheet, at).mean() for at in shares) if shares[1:] else 100
    leaves_room = (both if both > 2 else 100 * both) < 99.8
    if not context.options.basis and (roles[0].basis == "all-vote" or leaves_room):
        context.options = replace(context.options, basis="all-vote")
    return roles[0]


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
    sheet.used["actual"] = "the result that the backtest was scored on"
    return rows.groupby(["election", "unit"])[["actual"]].first()
