"""`ballotbench score`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.output import format_option, note, print_json, print_records
from ballotbench.core.errors import UserError

if TYPE_CHECKING:
    from ballotbench.core.forecast import Forecast
    from ballotbench.readers.forecasts.forecast_file import ForecastFile
    from ballotbench.scoring.postmortem import Postmortem

_COLUMNS = {
    "--share": "shares",
    "--rep-share": "the Republican's shares, beside the Democrat's",
    "--margin": "margins",
    "--win-prob": "win probabilities",
    "--sd": "standard deviations",
    "--lower": "an interval's lower ends",
    "--upper": "an interval's upper ends",
    "--unit-column": "states",
    "--date-column": "dates",
    "--forecaster-column": "forecasters",
}


_HINTS = {
    "column": ("NAME=HEADER", "The column that holds something, such as state or dem"),
    "value": ("NAME=VALUE", "What the file lacks, such as its state, election or date"),
    "where": ("HEADER=VALUE", "Keep only these rows"),
}


def _pairs(_context: Any, parameter: Any, texts: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise UserError(f"{parameter.opts[0]} takes {parameter.metavar}. Add the = sign.")
    return dict(text.split("=", 1) for text in texts)


def _column_options(function: Callable[..., None]) -> Callable[..., None]:
    for prefix, file in (("results-", "the results"), ("", "the forecast")):
        function = click.option(f"--{prefix}sheet", help=f"The workbook's sheet, for {file}.")(
            function
        )
        for hint, (metavar, text) in _HINTS.items():
            settings: Any = {"multiple": True, "callback": _pairs, "help": f"{text}, for {file}."}
            function = click.option(f"--{prefix}{hint}", metavar=metavar, **settings)(function)
    for flag, holds in reversed(_COLUMNS.items()):
        function = click.option(flag, metavar="COLUMN", help=f"The column of {holds}.")(function)
    return function


@click.command()
@click.argument("file")
@click.option("--election", type=int, metavar="YEAR", help="The election, or the one to pick.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="Score the forecast of this day.")
@click.option("--horizon", type=int, metavar="DAYS", help="Or that of this many days before.")
@click.option("--series", is_flag=True, help="Score every date, one line each.")
@click.option("--forecaster", metavar="NAME", help="Pick one of several forecasters.")
@click.option("--results", metavar="FILE", help="Score against your own counts.")
@click.option(
    "--units",
    type=click.Choice(["states", "all", "districts", "nation"]),
    help="What to score: the states and DC (default), `all` with the districts too, or the "
    "`nation`, to which the states are added up if there is no US row.",
)
@click.option("--name", help="Record the forecast under this name, for the leaderboard.")
@format_option
@click.option(
    "--page",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write the forecast's maps and charts as a page.",
)
@click.option(
    "--party",
    type=click.Choice(["dem", "rep"], case_sensitive=False),
    help="Whose figures they are (default: as the header says, else dem).",
)
@click.option(
    "--basis",
    type=click.Choice(["two-party", "all-vote"]),
    help="What shares and margins are of (default: two-party, unless both shares leave room).",
)
@click.option("--level", type=float, help="The level of the interval, such as 80.")
@click.option("--day-first/--month-first", default=None, help="How to read 03/11/2020.")
@_column_options
def command(
    file: str,
    date: datetime | None,
    horizon: int | None,
    series: bool,
    results: str | None,
    units: str | None,
    name: str | None,
    output_format: str,
    page: Path | None,
    **options: Any,
) -> None:
    """Score a forecast file against the results, and print its post-mortem."""
    from ballotbench.api.scoring import open_forecast
    from ballotbench.cli.score_output import print_postmortems
    from ballotbench.scoring.postmortem import postmortem, score_series

    if series and (date or horizon is not None or name or page):
        raise UserError(
            "--series scores every date. Leave out --date, --horizon, --name and --page."
        )
    if name is not None and not name.strip():
        raise UserError("--name is blank. Give the name to show on the leaderboard.")
    read, day = open_forecast(file, results, **options), date.date() if date else None
    outcomes, reading = read.results, read.description
    if series or output_format != "table":
        note("\n  ".join([f"Read {read.name}", *reading]))
    if series:
        scores = score_series(read.series(), outcomes, units)
        for line in scores.attrs["reading"]:
            note(f"  {line}")
        scores = scores.assign(date=scores["date"].dt.strftime("%Y-%m-%d"))
        if output_format == "table":
            constant = [key for key in ("forecaster", "election") if scores[key].nunique() == 1]
            scores = scores.drop(columns=constant).dropna(axis="columns", how="all")
        print_records(scores.to_dict("records"), output_format)
        return

    forecasts = {name: read.forecast(day, horizon)} if name else read.forecasts(day, horizon)
    if page and len(forecasts) > 1:
        raise UserError("--page shows one forecaster. Pick one with --forecaster.")
    _note_absent(read, forecasts.values())
    found = {key: postmortem(one, outcomes, units, (), reading) for key, one in forecasts.items()}
    lines = list(dict.fromkeys(line for one in found.values() for line in one.reading))
    for line in lines if output_format != "table" else ():
        if line not in reading:
            note(f"  {line}")
    if output_format == "json":
        objects = [{"name": key, **one.to_dict()} for key, one in found.items()]
        print_json(objects[0] if len(objects) == 1 else objects)
    else:
        print_postmortems(found, read.name, lines, output_format)
    if page:
        from ballotbench.report import write_forecast_page

        [(title, one)] = found.items()
        write_forecast_page(title, one.forecast, page)
        note(f"Wrote {page}.")
    if name:
        _record(name, found[name], date, horizon)


def _note_absent(read: ForecastFile, forecasts: Iterable[Forecast]) -> None:
    keys = ["forecaster", "election"]
    scored = {key for forecast in forecasts for key in forecast.table.groupby(keys).groups}
    for name, election in read.table.groupby(keys).size().index:
        if (name, election) not in scored:
            note(f"Not scored: {name} has no forecast of {election} for the chosen day.")


def _record(name: str, found: Postmortem, date: datetime | None, horizon: int | None) -> None:
    from ballotbench.core.calendar import election_day
    from ballotbench.runs.store.record import published_record
    from ballotbench.runs.store.store import Store

    forecast, flag = found.forecast, " --units nation" * (found.units == "nation")
    if date:
        horizon = (election_day(forecast.elections[0]) - date.date()).days
    Store().save(published_record(name, forecast, max(horizon or 1, 1)))
    note(f"Recorded as {name}. See it with `ballotbench leaderboard{flag}`.")
