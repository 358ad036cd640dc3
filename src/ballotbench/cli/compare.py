"""`ballotbench compare`."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.leaderboard import target_options
from ballotbench.cli.output import (
    echo,
    format_option,
    note,
    print_json,
    print_records,
    print_table,
)
from ballotbench.core.states import NATION
from ballotbench.core.text import cell, counted

if TYPE_CHECKING:
    from ballotbench.leaderboard.comparison import Comparison

_STATES_SHOWN = 10


@click.command(short_help="Say whether one entry is really better than another.")
@click.argument("a")
@click.argument("b")
@target_options
@click.option(
    "--horizon",
    type=click.IntRange(1),
    metavar="DAYS",
    help="Which of a publisher's forecasts to take (default: the run's horizon).",
)
@format_option
def command(a: str, b: str, horizon: int | None, output_format: str, **options: Any) -> None:
    """Compare A and B, each a run's name, the start of its id, or a publisher's name."""
    from ballotbench.cli.board_tables import paragraph
    from ballotbench.cli.entries import find_entries
    from ballotbench.leaderboard.board import describe, places
    from ballotbench.leaderboard.comparison import compare
    from ballotbench.runs.store.store import Store

    first, second = find_entries([a, b], Store(), horizon)
    found = compare(first, second, **options)
    for entry in (first, second):
        if entry.notes:
            note(paragraph(f"{entry.name}: {' '.join(entry.notes)}", "  "))
    if output_format == "json":
        print_json(found.to_dict())
        return

    tell = echo if output_format == "table" else note
    for letter, name, entry in (("A", found.a, first), ("B", found.b, second)):
        run = f", run {entry.short_id}" * bool(entry.id)
        tell(
            paragraph(f"{letter}: {name} ({describe(entry.validation, entry.horizon)}{run})", "   ")
        )
    years, swing = first.races.span(found.by_election.index), "swing " * bool(options["targets"])
    tell(paragraph(f"On {counted(found.n, 'target')} ({swing}{places(options['units'], years)})."))
    for text in found.notes:
        tell(paragraph(text))
    if output_format == "table":
        _print_tables(found)
    else:
        print_records(_by_election(found), output_format)
    tell(paragraph(found.verdict))


def _by_election(found: Comparison) -> list[dict[str, Any]]:
    """The rows of the elections, and one for all of them."""
    overall = {"a": found.a_score, "b": found.b_score, "difference": found.difference}
    overall |= {"low": found.low, "high": found.high, "n": found.n}
    return [
        {"election": str(year)} | _named(row, found.metric)
        for year, row in [*found.by_election.to_dict("index").items(), ("all", overall)]
    ]


def _named(row: dict[str, Any], metric: str) -> dict[str, Any]:
    """A column that is named for its metric is printed with that metric's digits."""
    return {key if key == "n" else f"{metric}_{key}": value for key, value in row.items()}


def _print_tables(found: Comparison) -> None:
    metric = found.metric
    scores = {f"{metric}_a": f"A {metric}", f"{metric}_b": f"B {metric}"}
    rows = _by_election(found)
    echo()
    print_table(
        rows if len(rows) > 2 else rows[:1],
        {"election": "election", **scores, f"{metric}_difference": "A worse by", "n": "n"},
    )
    if not isnan(found.low):
        low, high = cell(metric, found.low), cell(metric, found.high)
        p_value = f"= {found.p_value:.3f}" if found.p_value >= 0.001 else "< 0.001"
        echo(f"\nThe 95% interval of the difference is {low} to {high} (p {p_value}).")

    units = found.by_unit[found.by_unit["contribution"].abs() > 0]
    if len(units) and NATION not in units.index:
        largest = units.iloc[units["contribution"].abs().argsort()[-_STATES_SHOWN:]]
        largest = largest.sort_values("contribution").to_dict("index")
        echo("\nThe states that move the difference most\n")
        print_table(
            [
                {"state": unit, "better": "A" if row["contribution"] < 0 else "B"}
                | _named(row, metric)
                | {"part": f"{row['contribution']:+.4f}"}
                for unit, row in largest.items()
            ],
            {"state": "state", **scores, "better": "better", "part": "its part"},
        )
    echo()
