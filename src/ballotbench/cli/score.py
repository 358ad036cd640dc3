"""`ballotbench score`."""

from __future__ import annotations

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ballotbench.cli.hint_options import hint_options
from ballotbench.cli.output import format_option, note, office_option, shown, verbose_option
from ballotbench.core.errors import UserError
from ballotbench.offices import DEFAULT_OFFICE

if TYPE_CHECKING:
    from ballotbench.scoring.postmortem import Postmortem

Scored = TypeVar("Scored")

_COLUMN_FLAGS = {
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
"""Each flag that names a column of the forecast file, and what that column holds."""


def _column_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that name the columns of the forecast file."""
    for flag, contents in reversed(_COLUMN_FLAGS.items()):
        function = click.option(flag, metavar="COLUMN", help=f"The column of {contents}.")(function)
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
    "--results-keep-incomplete", is_flag=True, help="Also score states whose count is incomplete."
)
@click.option("--data", metavar="FOLDER", help="Use the nominees and results of a data folder.")
@click.option(
    "--units",
    type=click.Choice(["states", "all", "districts", "nation"]),
    help="What to score: the states and DC (default), `all` with the districts too, or the "
    "`nation`, to which the states are added up if there is no US row.",
)
@click.option("--name", help="Record the forecast under this name, for the leaderboard.")
@format_option
@verbose_option
@click.option(
    "--page",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write the forecast's maps and charts as a page.",
)
@click.option(
    "--party",
    type=click.Choice(["dem", "rep", "leader"], case_sensitive=False),
    help="Whose figures they are (default: as the header says, else dem). With `leader`, "
    "a probability is that of whoever leads by the row's share or margin.",
)
@click.option(
    "--basis",
    type=click.Choice(["two-party", "all-vote"]),
    help="What shares and margins are of (default: two-party, unless both shares leave room).",
)
@click.option(
    "--margin-scale",
    type=click.Choice(["points", "fractions"]),
    help="Whether a margin of 0.5 is half a point or 50 points (default: by the margins' size).",
)
@click.option("--level", type=float, help="The level of the interval, such as 80.")
@click.option("--day-first/--month-first", default=None, help="How to read 03/11/2020.")
@_column_options
@hint_options("the forecast")
@hint_options("the results", prefix="results-")
def command(
    files: tuple[str, ...],
    date: dt.datetime | None,
    horizon: int | None,
    series: bool,
    name: str | None,
    output_format: str,
    page: Path | None,
    **options: Any,
) -> None:
    """Score forecast files against the results, and print the post-mortem or a line for each."""
    if series and (date or horizon is not None or name or page):
        raise UserError(
            "--series scores every date. Leave out --date, --horizon, --name and --page."
        )
    if name is not None and not name.strip():
        raise UserError("--name is blank. Give the name to show on the leaderboard.")
    files = tuple(dict.fromkeys(files))
    if len(files) > 1 and (name or page):
        raise UserError(f"{'--name' if name else '--page'} is for one forecast. Give one file.")

    if series:
        failure = _print_every_date(files, options, output_format)
    else:
        options |= {"date": date.date() if date else None, "horizon": horizon}
        failure = _print_postmortems(files, options, output_format, name, page)
    if failure:
        raise failure


def _print_every_date(
    files: Sequence[str], options: Mapping[str, Any], output_format: str
) -> UserError | None:
    """Print each forecaster's scores on each date in the files, for `score --series`.

    The error about any files that failed is returned, for the caller to raise, so that one bad file
    does not hide the others' scores.
    """
    from ballotbench.api.scoring import score_every_date
    from ballotbench.cli.score_output import print_series

    by_file, failure = _score_each_file(
        files, score_every_date, options, {"series": True, "format": output_format}
    )
    labels = _distinct_labels(
        {file: scores["forecaster"].unique() for file, scores in by_file.items()}
    )
    tables = []
    for file, scores in by_file.items():
        note("\n  ".join([f"Read {scores.attrs['file']}", *shown(scores.attrs["reading"])]))
        tables.append(scores.replace({"forecaster": labels[file]}))
    print_series(tables, output_format)
    return failure


def _print_postmortems(
    files: Sequence[str],
    options: Mapping[str, Any],
    output_format: str,
    name: str | None,
    page: Path | None,
) -> UserError | None:
    """Score forecast files, and print each forecaster's scores and errors (its post-mortem).

    A `name` records the forecast in the store, and a `page` gets its charts. Either one needs a
    single file with a single forecaster. The error about any files that failed is returned, for the
    caller to raise after the good files' scores are printed.
    """
    from ballotbench.api.scoring import score_forecasters
    from ballotbench.cli.score_output import print_postmortems

    def score_file(file: str, **keywords: Any) -> dict[str, Postmortem]:
        by_forecaster = score_forecasters(file, only_one=bool(name), **keywords)
        if page and len(by_forecaster) > 1:
            raise UserError("--page shows one forecaster. Pick one with --forecaster.")
        return by_forecaster

    output_flags = {"name": name, "page": page, "format": output_format}
    by_file, failure = _score_each_file(files, score_file, options, output_flags)
    labels = _distinct_labels(by_file)
    labelled = {}
    for file, by_forecaster in by_file.items():
        labelled[file] = {
            name or labels[file][forecaster]: postmortem
            for forecaster, postmortem in by_forecaster.items()
        }
    print_postmortems(labelled, output_format, several=len(files) > 1)
    if page:
        from ballotbench.render.pages.forecast_page import usual_title, write_forecast_page

        [postmortem] = labelled[files[0]].values()
        title = name or usual_title(postmortem)
        write_forecast_page(name or postmortem.forecaster, postmortem, page, title=title)
        note(f"Wrote {page}.")
    if name:
        _record(name, labelled[files[0]][name], options["date"], options["horizon"])
    return failure


def _score_each_file(
    files: Sequence[str],
    score: Callable[..., Scored],
    options: Mapping[str, Any],
    output_flags: Mapping[str, Any],
) -> tuple[dict[str, Scored], UserError | None]:
    """Score the files, going on past any that fails.

    Returns what each good file gave, and one error about the bad ones, for the caller to raise
    once it has printed the scores. If no file is good, that error is raised here. A refusal ends
    with a command that works, which repeats the `options` and the `output_flags`.
    """
    from ballotbench.api.refusals import offering_command

    if output_flags["format"] == "table":
        output_flags = {**output_flags, "format": None}

    def score_file(file: str) -> Scored:
        return offering_command(partial(score, file), options, file, output_flags)

    if len(files) == 1:
        return {files[0]: score_file(files[0])}, None
    scored = {}
    # A mistake in a flag fails every file with the same message, which should be shown once.
    files_by_error = defaultdict(list)
    for file in files:
        try:
            scored[file] = score_file(file)
        except (UserError, OSError) as error:
            files_by_error[str(error)].append(file)
    if not files_by_error:
        return scored, None
    lines = [f"{len(files) - len(scored)} of {len(files)} files could not be scored."]
    for message, failed_files in files_by_error.items():
        names_its_file = message.startswith(failed_files[0])
        lines.append(message if names_its_file else f"{', '.join(failed_files)}: {message}")
    failure = UserError("\n".join(lines))
    if not scored:
        raise failure
    return scored, failure


def _distinct_labels(forecasters: Mapping[str, Iterable[str]]) -> dict[str, dict[str, str]]:
    """Return a label for each forecaster of each file, by file and name.

    The label is the name, followed by the file if another file has a forecaster of that name.
    """
    files_with_name = Counter(name for names in forecasters.values() for name in names)
    labels = {}
    for file, names in forecasters.items():
        labels[file] = {
            name: f"{name} ({file})" if files_with_name[name] > 1 else name for name in names
        }
    return labels


def _record(name: str, postmortem: Postmortem, day: dt.date | None, horizon: int | None) -> None:
    """Store a scored forecast for the leaderboard, and say which command shows it.

    Its horizon is the one given, or that of the given `day`. A final forecast counts as 1.
    """
    from ballotbench.core.calendar import election_day
    from ballotbench.runs.store.record import published_record
    from ballotbench.runs.store.store import Store

    forecast = postmortem.forecast
    if day:
        horizon = (election_day(forecast.elections[0]) - day).days
    Store().save(published_record(name, forecast, max(horizon or 1, 1), postmortem.notes))
    leaderboard_command = "ballotbench leaderboard"
    if postmortem.units == "nation":
        leaderboard_command += " --units nation"
    if forecast.races.office.name != DEFAULT_OFFICE:
        leaderboard_command += f" --office {forecast.races.office}"
    note(f"Recorded as {name}. It is marked unverified in `{leaderboard_command}`.")
