"""`ballotbench compare`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.leaderboard import scoring_options
from ballotbench.cli.output import (
    echo,
    office_option,
    paper_format_option,
    paragraph,
    print_described,
    print_json,
    prose_printer,
)
from ballotbench.render.tables import latex, terminal

if TYPE_CHECKING:
    from ballotbench.render.tables.table import Record, Table


@click.command(short_help="Say whether one entry is really better than another.")
@click.argument("a")
@click.argument("b")
@scoring_options
@office_option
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
    from ballotbench.api.comparing import compare_entries
    from ballotbench.cli.board_tables import print_entry_notes
    from ballotbench.cli.entries import find_entries
    from ballotbench.leaderboard.grouped_comparison import GroupedComparison
    from ballotbench.render.tables import comparisons
    from ballotbench.runs.store.store import Store

    entry_a, entry_b = find_entries([a, b], Store(), horizon, office)
    comparison = compare_entries(entry_a, entry_b, **options)
    print_entry_notes([entry_a, entry_b])
    if output_format == "json":
        print_json(comparison.to_dict())
        return
    if isinstance(comparison, GroupedComparison):
        table = comparisons.groups_table(comparison)
        records, states = comparisons.group_records(comparison), None
    else:
        table = comparisons.comparison_table(comparison)
        records = comparisons.election_records(comparison)
        states = comparisons.states_table(comparison)
    _print_with_verdict(comparison.verdict, table, records, states, output_format)


def _print_with_verdict(
    verdict: str, table: Table, records: list[Record], states: Table | None, output_format: str
) -> None:
    """Print a comparison of two entries, and its verdict on whether one is really better.

    `table` has their scores by election or by group, and `records` the same for CSV. A terminal
    also gets the comparison by state, if there is one.
    """
    if output_format == "latex":
        echo(latex.draw(replace(table, notes=[verdict, *table.notes])))
        return
    print_described(table, output_format, records)
    if output_format == "table":
        echo()
        if states:
            terminal.draw(states)
            echo()
    print_prose = prose_printer(output_format)
    print_prose(paragraph(verdict))
