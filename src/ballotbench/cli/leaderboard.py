"""`ballotbench leaderboard`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.output import format_option, note
from ballotbench.core.errors import check_choice

if TYPE_CHECKING:
    from ballotbench.leaderboard.entry import Entry


def _swing_states(_context: Any, _parameter: Any, wanted: bool) -> set[tuple[int, str]] | None:
    if not wanted:
        return None
    from ballotbench.data.dataset import bundled
    from ballotbench.leaderboard.entry import swing_states

    return swing_states(bundled())


def _metric(_context: Any, _parameter: Any, name: str) -> str:
    if "." in name:
        sys.path.append("")
    return name


def target_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that say what is scored and how: `metric`, `elections`, `targets`, `units`."""
    for option in (
        click.option(
            "--units",
            type=click.Choice(["states", "nation"]),
            default="states",
            help="Score the states and DC (default), or each entry's national forecast.",
        ),
        click.option(
            "--swing",
            "targets",
            is_flag=True,
            callback=_swing_states,
            help="Only the states that were close in the election before.",
        ),
        click.option("--elections", metavar="YEARS", help="Such as 2016,2020 or 2008-2024."),
        click.option(
            "--metric",
            default="rmse",
            metavar="NAME",
            callback=_metric,
            help="rmse (default), pattern_rmse, mae, bias, brier, log_loss, crps, coverage_80, "
            "coverage_95, accuracy, or your own as module.function.",
        ),
    ):
        function = option(function)
    return function


@click.command(short_help="Rank the stored runs, and say which leads may be luck.")
@target_options
@click.option("--common", is_flag=True, help="Only the targets that every entry covers.")
@click.option("--validation", type=click.Choice(["loeo", "forward"]), default="loeo")
@click.option(
    "--horizon", type=click.IntRange(1), default=1, metavar="DAYS", help="Days before (default 1)."
)
@click.option("--model", "models", metavar="NAMES", help="Only these models, as in a,b.")
@click.option("--published", is_flag=True, help="Add the professionals' forecasts, once fetched.")
@click.option("--all", "unfold", is_flag=True, help="Show every config of a large sweep.")
@format_option
def command(
    models: str | None, published: bool, unfold: bool, output_format: str, **options: Any
) -> None:
    """Rank the entries that share their targets, results, horizon and validation scheme."""
    from ballotbench.api.ranking import published_entries
    from ballotbench.cli.board_tables import print_boards
    from ballotbench.cli.entries import stored_entries
    from ballotbench.leaderboard.ranking import rank, rank_each_election
    from ballotbench.runs.store.store import Store

    store = Store()
    rows = options["common"] or options["targets"] is not None or "." in options["metric"]
    rows = rows or options["units"] == "nation"
    entries = stored_entries(store.runs(), options["validation"], rows=rows)
    if not entries:
        note(
            f"There are no runs in {store}. Make some with `ballotbench run experiment=all_models`."
        )
    elif models is not None:
        entries = _of_models(entries, models)
    if published:
        professionals = published_entries(options["horizon"], options["validation"])
        if not professionals:
            note(f"No publisher has a forecast from {options['horizon']} days before an election.")
        entries += professionals

    yearly = []
    if published and options["elections"] is None:
        yearly = rank_each_election(entries, fold=not unfold, **options)
    boards = yearly or [rank(entries, fold=not unfold, **options)]
    print_boards(boards, output_format, yearly=bool(yearly), swing=options["targets"] is not None)


def _of_models(entries: Sequence[Entry], models: str) -> list[Entry]:
    """A published forecast has no model, and goes by its name."""
    known = dict.fromkeys(entry.model or entry.name for entry in entries)
    wanted = [models] if models in known else [name.strip() for name in models.split(",")]
    for name in wanted:
        check_choice("model", name, known)
    return [entry for entry in entries if (entry.model or entry.name) in wanted]
