"""`ballotbench leaderboard`."""

import re
import sys
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from ballotbench.cli.hint_options import hint_options
from ballotbench.cli.output import (
    is_verbose,
    note,
    office_or_all_option,
    paper_format_option,
    verbose_option,
)
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted
from ballotbench.offices import ALL_OFFICES, DEFAULT_OFFICE
from ballotbench.runs.process import meanwhile

_HORIZONS = re.compile(r"\[?0*[1-9]\d{0,3}(, *0*[1-9]\d{0,3})*\]?")
"""Numbers of days from 1 to 9999, as in `30`, `1,30,120` or `[1, 30]`."""
_FALLBACK_METRICS = ("brier", "accuracy")
"""These rank the files that give only probabilities or calls, so that a whole class is placed."""


def _is_users_metric(name: str) -> bool:
    """Return whether the name has the form `module.function`, which no built-in metric has."""
    return "." in name


def _allow_users_function(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    """Let the module of a user's metric or feature be imported from the current folder."""
    if name and "." in name:
        sys.path.append("")
    return name


def _parse_horizons(
    _context: click.Context, _option: click.Parameter, text: str
) -> list[int] | None:
    """Return the days that `--horizon` lists, in order, or None for `all`."""
    if text == "all":
        return None
    if not _HORIZONS.fullmatch(text.strip()):
        raise UserError(
            f"Cannot read the horizon '{text}'. Give days, as in 30 or 1,30,120, or all."
        )
    return sorted({int(days) for days in text.strip().strip("[]").split(",")})


def scoring_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that say what is scored and how.

    It receives them as `metric`, `elections`, `swing`, `units`, `by` and `data`.
    """
    for option in (
        click.option(
            "--data",
            metavar="FOLDER",
            help="Your own tables, from which --by takes its groups (default: the runs' data).",
        ),
        click.option(
            "--by",
            metavar="NAME",
            callback=_allow_users_function,
            help="Score groups of races: polled, closeness, region, era, or any feature.",
        ),
        click.option(
            "--units",
            type=click.Choice(["states", "nation"]),
            default="states",
            help="Score the states (default), or each entry's national forecast.",
        ),
        click.option(
            "--swing",
            is_flag=True,
            help="Only the states that were close in the election before.",
        ),
        click.option(
            "--elections", "--election", metavar="YEARS", help="Such as 2016,2020 or 2008-2024."
        ),
        click.option(
            "--metric",
            default="rmse",
            metavar="NAME",
            callback=_allow_users_function,
            help="rmse (default), pattern_rmse, mae, bias, brier, log_loss, crps, coverage_80, "
            "coverage_95, accuracy, in_sample_rmse, or your own as module.function.",
        ),
    ):
        function = option(function)
    return function


@click.command(
    short_help="Rank the stored runs or a folder of files, and say which leads are luck."
)
@click.argument("paths", metavar="[FILE_OR_FOLDER]...", nargs=-1)
@scoring_options
@office_or_all_option
@click.option("--common", is_flag=True, help="Only the races that every entry covers.")
@click.option("--validation", type=click.Choice(["loeo", "forward"]), default="loeo")
@click.option(
    "--horizon",
    "horizons",
    default="1",
    metavar="DAYS",
    callback=_parse_horizons,
    help="Days before (default 1). Several, as in 1,30,120, or `all` give entries by horizons.",
)
@click.option("--model", "models", metavar="NAMES", help="Only these models, as in a,b.")
@click.option(
    "--published/--no-published",
    default=None,
    help="Add the professionals' forecasts, once fetched. They join files by default.",
)
@click.option("--each-election", is_flag=True, help="A board for each election.")
@click.option("--fill", metavar="NAME", help="Complete partial forecasts, as with poll_average.")
@click.option("--all", "all_configs", is_flag=True, help="Show every config of a large sweep.")
@paper_format_option
@verbose_option
@hint_options("every file")
def command(
    paths: tuple[str, ...],
    metric: str,
    elections: str | None,
    swing: bool,
    units: str,
    by: str | None,
    data: str | None,
    office: str | None,
    common: bool,
    validation: str,
    horizons: list[int] | None,
    models: str | None,
    published: bool | None,
    each_election: bool,
    fill: str | None,
    all_configs: bool,
    output_format: str,
    **hints: Any,
) -> None:
    """Rank the entries that share their races, results, horizon and validation scheme.

    An entry with fewer races is compared with the leader on those that they share. --verbose adds
    more scores and every note.

    Forecast files, and folders of them, join the stored runs. Nothing is stored.
    """
    if each_election and not (horizons and len(horizons) == 1):
        raise UserError("--each-election ranks at one horizon. Give one, or use --elections.")
    office_name = office or DEFAULT_OFFICE
    across_offices = office == ALL_OFFICES
    if (by is not None or across_offices) and (horizons is None or len(horizons) > 1):
        option = "--office all" if across_offices else "--by"
        raise UserError(f"{option} needs a single horizon. Give one, as in --horizon 30.")
    wait_for_publishers = None
    if not across_offices and (published or (paths and published is None)):
        # Reading the publishers' files takes as long as the imports and opening the store.
        wait_for_publishers = meanwhile("ballotbench.sources.published:read_published", office_name)

    from ballotbench.api.grouped_boards import make_grouped_leaderboard, make_offices_leaderboard
    from ballotbench.api.groupings import check_grouping_options
    from ballotbench.api.leaderboards import (
        LeaderboardRequest,
        make_horizon_leaderboard,
        make_leaderboard,
    )
    from ballotbench.cli.board_tables import print_boards, print_horizons
    from ballotbench.cli.entries import no_runs_message, stored_entries
    from ballotbench.cli.group_tables import print_grouped, print_offices
    from ballotbench.runs.store.store import Store

    check_grouping_options(by, data, units, office)
    store = Store()
    # The store has each run's usual scores by election. Anything else needs the run's forecasts.
    changes_targets = common or swing or fill is not None
    needs_forecasts = changes_targets or _is_users_metric(metric) or metric == "in_sample_rmse"
    all_runs = store.runs()
    runs = [run for run in all_runs if across_offices or run.office == office_name]
    other_offices = sorted({run.office for run in all_runs} - {run.office for run in runs})
    if other_offices:
        flags = " or ".join(f"--office {name}" for name in other_offices)
        note(f"For the runs of another office, add {flags}.")
    entries = stored_entries(runs, validation, needs_forecasts=needs_forecasts, units=units)
    if not (entries or paths or published):
        advice = "Make some with `ballotbench run experiment=all_models{keys}`."
        note(no_runs_message(store, None if across_offices else office, advice))

    request = LeaderboardRequest(
        entries=entries,
        paths=paths,
        hints={name: hint for name, hint in hints.items() if hint},
        verbose=is_verbose(),
        office=office_name,
        validation=validation,
        metric=metric,
        elections=elections,
        swing=swing,
        units=units,
        common=common,
        fold=not all_configs,
        models=models,
        published=published,
        fill=fill,
        each_election=each_election,
        report_reading=note,
        wait_for_publishers=wait_for_publishers,
    )
    unread: list[str] = []
    if horizons and across_offices:
        print_offices(make_offices_leaderboard(request, horizons[0]), output_format, swing=swing)
    elif horizons and by is not None:
        grouped, unread = make_grouped_leaderboard(request, horizons[0], by, data)
        print_grouped(grouped, output_format, swing=swing)
    elif horizons and len(horizons) == 1:
        boards, unread = make_leaderboard(
            request,
            horizons[0],
            _fallback_metrics(output_format),
            # Programs read the publishers' rows by their `election`.
            add_published_years=output_format in ("json", "csv"),
        )
        print_boards(boards, output_format, swing=swing, note_lines_used=1 if other_offices else 0)
    else:
        by_horizon, unread = make_horizon_leaderboard(request, horizons)
        print_horizons(by_horizon, output_format, swing=swing)
    if unread:
        summary = f"{counted(len(unread), 'file')} could not be read. The others are ranked."
        fix = "If one needs flags, record it with `ballotbench score FILE --name NAME`."
        raise UserError("\n".join([summary, *unread, fix]))


def _fallback_metrics(output_format: str) -> tuple[str, ...]:
    """Return the metrics by which to rank, in extra tables, the files that have no RMSE.

    A file may give only probabilities or calls of the winner. There are no extra tables if the user
    chose the metric, or a format such as CSV that should hold just one.
    """
    metric_source = click.get_current_context().get_parameter_source("metric")
    if output_format == "table" and metric_source == ParameterSource.DEFAULT:
        return _FALLBACK_METRICS
    return ()
