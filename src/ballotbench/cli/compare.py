"""`ballotbench compare`."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.leaderboard import target_options
from ballotbench.cli.output import (
    echo,
    note,
    paper_format_option,
    paragraph,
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
    help="Take the runs and the publishers' forecasts of this horizon.",
)
@paper_format_option
def command(
    a: str, b: str, horizon: int | None, office: str | None, output_format: str, **options: Any
) -> None:
    """Compare A and B, each a run's name, the start of its id, or a publisher's name."""
    from ballotbench.cli.entries import find_entries
    from ballotbench.leaderboard.board import describe, for_print, places
    from ballotbench.leaderboard.comparison import compare
    from ballotbench.render.tables.latex import latex_table
    from ballotbench.runs.store.store import Store

    first, second = find_entries([a, b], Store(), horizon, office)
    found = compare(first, second, **options)
    for entry in (first, second):
        if entry.notes:
            note(paragraph(f"{entry.name}: {' '.join(entry.notes)}", "  "))
    if output_format == "json":
        print_json(found.to_dict())
        return

    about = []
    for letter, name, entry in (("A", found.a, first), ("B", found.b, second)):
        run = f", run {entry.short_id}" * bool(entry.id)
        source = "published" if entry.verified else "unverified"
        setting = describe(entry.validation, entry.horizon, source=source)
        outdated = ", outdated" if entry.outdated else ""
        about.append(f"{letter}: {name} ({setting}{run}{outdated})")
    years, swing = first.races.span(found.by_election.index), "swing " * bool(options["targets"])
    about.append(
        f"On {counted(found.n, 'target')} ({swing}{places(options['units'], years, first.races)})."
    )
    if output_format == "latex":
        rows, titles = _table(found)
        records = [{title: cell(key, row[key]) for key, title in titles.items()} for row in rows]
        notes = for_print([found.verdict, _interval(found), *found.notes])
        echo(latex_table(records, ". ".join(about), notes, [len(rows) - 1]))
        return
    tell = echo if output_format == "table" else note
    for text in [*about, *found.notes]:
        tell(paragraph(text, "   "))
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


def _table(found: Comparison) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The rows to show, and the titles of their columns."""
    metric, rows = found.metric, _by_election(found)
    titles = {"election": "election", f"{metric}_a": f"A {metric}", f"{metric}_b": f"B {metric}"}
    titles |= {f"{metric}_difference": "A worse by", "n": "n"}
    return rows if len(rows) > 2 else rows[:1], titles


def _interval(found: Comparison) -> str:
    if isnan(found.low):
        return ""
    low, high = cell(found.metric, found.low), cell(found.metric, found.high)
    p_value = f"= {found.p_value:.3f}" if found.p_value >= 0.001 else "< 0.001"
    return f"The 95% interval of the difference is {low} to {high} (p {p_value})."


def _print_tables(found: Comparison) -> None:
    metric, (rows, titles) = found.metric, _table(found)
    scores = dict(list(titles.items())[1:3])
    echo()
    print_table(rows, titles)
    if interval := _interval(found):
        echo(f"\n{interval}")
        echo("It is for this pair alone: a board's line also allows for its other entries.")

    units = found.by_unit[found.by_unit["contribution"].abs() > 0]
    if len(units) and NATION not in units.index and not found.untested:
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
