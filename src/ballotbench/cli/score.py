"""`ballotbench score`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ballotbench.cli.output import format_option, note, office_option
from ballotbench.core.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.forecasts.forecast import Forecast
    from ballotbench.readers.forecasts.forecast_file import ForecastFile
    from ballotbench.scoring.postmortem import Postmortem

Scored = TypeVar("Scored")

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
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@office_option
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
    files: tuple[str, ...],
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
    """Score forecast files against the results, and print the post-mortem or a line for each."""
    from ballotbench.api.scoring import open_forecast
    from ballotbench.cli.score_output import print_postmortems, print_series
    from ballotbench.scoring.postmortem import postmortem, score_series

    if series and (date or horizon is not None or name or page):
        raise UserError(
            "--series scores every date. Leave out --date, --horizon, --name and --page."
        )
    if name is not None and not name.strip():
        raise UserError("--name is blank. Give the name to show on the leaderboard.")
    files, day = tuple(dict.fromkeys(files)), date.date() if date else None
    if len(files) > 1 and (name or page):
        raise UserError(f"{'--name' if name else '--page'} is for one forecast. Give one file.")

    def each_date(file: str) -> pd.DataFrame:
        read = open_forecast(file, results, **options)
        scores = score_series(read.series(), read.results, units)
        note("\n  ".join([f"Read {read.name}", *read.description, *scores.attrs["reading"]]))
        return scores

    def each_forecaster(file: str) -> dict[str, Postmortem]:
        read = open_forecast(file, results, **options)
        forecasts = {name: read.forecast(day, horizon)} if name else read.forecasts(day, horizon)
        if page and len(forecasts) > 1:
            raise UserError("--page shows one forecaster. Pick one with --forecaster.")
        _note_absent(read, forecasts.values())
        return {
            key: postmortem(one, read.results, units, (), read.description)
            for key, one in forecasts.items()
        }

    if series:
        dated, failure = _each_file(files, each_date)
        label = _labels({file: one["forecaster"].unique() for file, one in dated.items()})
        parts = [one.replace({"forecaster": label[file]}) for file, one in dated.items()]
        print_series(parts, output_format)
    else:
        scored, failure = _each_file(files, each_forecaster)
        label = _labels(scored)
        scored = {
            file: {label[file][key]: one for key, one in found.items()}
            for file, found in scored.items()
        }
        print_postmortems(scored, output_format, several=len(files) > 1)
        if page:
            from ballotbench.render.pages import write_forecast_page

            [(title, one)] = scored[files[0]].items()
            write_forecast_page(title, one, page)
            note(f"Wrote {page}.")
        if name:
            _record(name, scored[files[0]][name], date, horizon)
    if failure:
        raise failure


def _each_file(
    files: Sequence[str], score: Callable[[str], Scored]
) -> tuple[dict[str, Scored], UserError | None]:
    """What each file gave, and the error to end on if only some could be scored."""
    if len(files) == 1:
        return {files[0]: score(files[0])}, None
    scored, failed = {}, defaultdict(list)
    for file in files:
        try:
            scored[file] = score(file)
        except (UserError, OSError) as error:
            failed[str(error)].append(file)
    # A mistake in a flag fails every file alike, and is told once.
    causes = [
        cause if cause.startswith(names[0]) else f"{', '.join(names)}: {cause}"
        for cause, names in failed.items()
    ]
    lost = f"{len(files) - len(scored)} of {len(files)} files could not be scored."
    failure = UserError("\n".join([lost, *causes]))
    if not scored:
        raise failure
    return scored, failure if failed else None


def _labels(forecasters: Mapping[str, Iterable[str]]) -> dict[str, dict[str, str]]:
    """By file, each forecaster's name, with the file where another file has the name too."""
    seen = Counter(name for names in forecasters.values() for name in names)
    return {
        file: {name: f"{name} ({file})" if seen[name] > 1 else name for name in names}
        for file, names in forecasters.items()
    }


def _note_absent(read: ForecastFile, forecasts: Iterable[Forecast]) -> None:
    keys = ["forecaster", "election"]
    scored = {key for one in forecasts for key in zip(*(one[at] for at in keys), strict=True)}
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
    Store().save(published_record(name, forecast, max(horizon or 1, 1), found.notes))
    flag += f" --office {forecast.races.office.name}" * (not forecast.races.national)
    note(f"Recorded as {name}. It is marked unverified in `ballotbench leaderboard{flag}`.")
