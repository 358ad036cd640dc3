"""`ballotbench leaderboard`."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.output import note, office_option, paper_format_option
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted
from ballotbench.runs.process import meanwhile

if TYPE_CHECKING:
    from ballotbench.leaderboard.board import Board
    from ballotbench.leaderboard.entry import Entry


def _swing_states(
    context: click.Context, _parameter: Any, wanted: bool
) -> set[tuple[int, str]] | None:
    if not wanted:
        return None
    from ballotbench.data.dataset import bundled
    from ballotbench.leaderboard.entry import swing_states

    return swing_states(bundled(context.params["office"] or "president"))


def _metric(_context: Any, _parameter: Any, name: str) -> str:
    if "." in name:
        sys.path.append("")
    return name


def _horizons(_context: Any, _parameter: Any, text: str) -> list[int] | None:
    """None stands for all."""
    if text == "all":
        return None
    if not re.fullmatch(r"\[?0*[1-9]\d{0,3}(, *0*[1-9]\d{0,3})*\]?", text.strip()):
        raise UserError(
            f"Cannot read the horizon '{text}'. Give days, as in 30 or 1,30,120, or all."
        )
    return sorted(set(map(int, re.findall(r"\d+", text))))


def target_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that say what is scored and how: `metric`, `elections`, `targets`, `units`.

    They also give the `office`.
    """
    for option in (
        office_option,
        click.option(
            "--units",
            type=click.Choice(["states", "nation"]),
            default="states",
            help="Score the states (default), or each entry's national forecast.",
        ),
        click.option(
            "--swing",
            "targets",
            is_flag=True,
            callback=_swing_states,
            help="Only the states that were close in the election before.",
        ),
        click.option(
            "--elections", "--election", metavar="YEARS", help="Such as 2016,2020 or 2008-2024."
        ),
        click.option(
            "--metric",
            default="rmse",
            metavar="NAME",
            callback=_metric,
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
@target_options
@click.option("--common", is_flag=True, help="Only the targets that every entry covers.")
@click.option("--validation", type=click.Choice(["loeo", "forward"]), default="loeo")
@click.option(
    "--horizon",
    "horizons",
    default="1",
    metavar="DAYS",
    callback=_horizons,
    help="Days before (default 1). Several, as in 1,30,120, or `all` give entries by horizons.",
)
@click.option("--model", "models", metavar="NAMES", help="Only these models, as in a,b.")
@click.option(
    "--published/--no-published",
    default=None,
    help="Add the professionals' forecasts, once fetched. They join files by default.",
)
@click.option("--fill", metavar="NAME", help="Complete partial forecasts, as with poll_average.")
@click.option("--all", "unfold", is_flag=True, help="Show every config of a large sweep.")
@paper_format_option
def command(
    paths: tuple[str, ...],
    horizons: list[int] | None,
    models: str | None,
    published: bool | None,
    fill: str | None,
    unfold: bool,
    office: str | None,
    output_format: str,
    **options: Any,
) -> None:
    """Rank the entries that share their targets, results, horizon and validation scheme.

    Forecast files, and folders of them, join the stored runs. Nothing is stored.
    """
    read = None
    if published or (paths and published is None):
        # Reading the publishers' files takes as long as opening the store.
        read = meanwhile("ballotbench.sources.published:read_published", office or "president")

    from ballotbench.api.entries import Contest, filler
    from ballotbench.cli.board_tables import print_boards, print_horizons
    from ballotbench.cli.entries import professionals, runs_for, stored_entries
    from ballotbench.data.dataset import bundled
    from ballotbench.leaderboard.entry import of_models
    from ballotbench.leaderboard.horizons import by_horizon
    from ballotbench.runs.store.store import Store

    store, validation = Store(), options["validation"]
    office, key = office or "president", f" office={office}" * bool(office)
    rows = options["common"] or options["targets"] is not None or options["units"] == "nation"
    rows = rows or fill is not None or "." in options["metric"] or "in_sample" in options["metric"]
    entries = stored = stored_entries(runs_for(store, office), validation, rows=rows)
    if not (entries or paths or published):
        note(
            f"There are no runs{f' for {office}' * bool(key)} in {store}. "
            f"Make some with `ballotbench run experiment=all_models{key}`."
        )
    elif entries and models is not None:
        entries = of_models(entries, models)
    days = horizons or sorted({e.horizon for e in entries if e.validation in (None, validation)})
    contest = Contest(None, days or [1], validation, options["units"], office)
    if paths:
        contest.elections = bundled(office).races.parse_elections(options["elections"])
        contest.add_paths(paths)
        entries = (
            entries + contest.entries + (contest.professionals(read) if published is None else [])
        )
        options["elections"] = contest.years
        for line in contest.reading:
            note(line)
    if published:
        entries = entries + professionals(contest.horizons, validation, office, read)

    def filler_at(horizon: int) -> Entry:
        return filler(str(fill), [*entries, *stored], horizon, validation, office)

    swing, options["fold"] = options["targets"] is not None, not unfold
    if horizons and len(horizons) == 1:
        options |= {"horizon": horizons[0], "fill": filler_at(horizons[0]) if fill else None}
        yearly = bool(published) and options["elections"] is None
        print_boards(_boards(entries, yearly, output_format, options), output_format, swing=swing)
    else:
        found = by_horizon(entries, horizons=horizons, fill=filler_at if fill else None, **options)
        print_horizons(found, output_format, swing=swing)
    if contest.unread:
        lost = f"{counted(len(contest.unread), 'file')} could not be read. The others are ranked."
        fix = "If one needs flags, record it with `ballotbench score FILE --name NAME`."
        raise UserError("\n".join([lost, *contest.unread, fix]))


def _boards(
    entries: Sequence[Entry], yearly: bool, output_format: str, options: dict[str, Any]
) -> list[Board]:
    from ballotbench.leaderboard.ranking import rank, rank_each_election

    if yearly and (boards := rank_each_election(entries, **options)):
        return boards
    boards = [rank(entries, **options)]
    source = click.get_current_context().get_parameter_source("metric")
    if output_format == "table" and source == click.core.ParameterSource.DEFAULT:
        # Everybody in a class should find their place, if only by probabilities or calls.
        for metric in ("brier", "accuracy"):
            last = boards[-1].unranked
            lacking = {row.entry for row in last if row.entry.file and "has no" in str(row.reason)}
            lacking -= {row.entry for board in boards for row in board.ranked}
            if lacking and any(
                row.entry in lacking and isfinite(row.metrics[metric]) for row in last
            ):
                options["metric"] = metric
                boards.append(rank(entries, **options))
    return boards
