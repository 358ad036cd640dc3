"""Print a leaderboard by group, and one across offices, in each `--format`."""

from collections.abc import Sequence
from dataclasses import replace

from ballotbench.cli.board_tables import brief_notes, print_entry_notes
from ballotbench.cli.output import echo, is_verbose, note, paragraph, print_described
from ballotbench.leaderboard.advice import Detail
from ballotbench.leaderboard.grouped_board import GroupedBoard
from ballotbench.leaderboard.offices_board import OfficesBoard
from ballotbench.render.tables import markdown, terminal
from ballotbench.render.tables.board_columns import NAME
from ballotbench.render.tables.boards import board_table
from ballotbench.render.tables.grouped_boards import grouped_table, offices_table
from ballotbench.render.tables.table import Record, Table


def print_grouped(grouped: GroupedBoard, output_format: str, *, swing: bool) -> None:
    """Print each entry's score in each group. `--verbose` adds each group's own board."""
    table = grouped_table(grouped, swing=swing)
    _print(table, grouped.verdict, grouped.records(), output_format, "each group's board")
    if not is_verbose():
        return
    print_entry_notes([row.entry for row in grouped.whole.rows if row.elections])
    if output_format == "table":
        for label, board in grouped.boards.items():
            echo()
            caption = [f"{label}: {board.describe_scope(swing=swing)} {board.verdict}"]
            terminal.draw(replace(board_table(board), caption=caption, notes=[]))


def print_offices(board: OfficesBoard, output_format: str, *, swing: bool) -> None:
    """Print the leaderboard of several offices. JSON and CSV also list the models left out."""
    is_terminal = output_format == "table"
    table = offices_table(board, swing=swing, every_column=is_verbose() and not is_terminal)
    table = replace(table, notes=[text for text in table.notes if text != board.verdict])
    _print(table, board.verdict, board.records(), output_format, "more scores")
    if is_verbose() and is_terminal:
        echo()
        shown = {column.key for column in table.columns}
        every_column = offices_table(board, every_column=True).columns
        columns = [NAME, *(column for column in every_column if column.key not in shown)]
        terminal.draw_rows(Table(columns, table.rows))


def _print(
    table: Table, verdict: str, records: Sequence[Record], output_format: str, more: str
) -> None:
    """Print a table under its verdict, with a few notes. `more` is what `--verbose` would add."""
    notes = list(table.notes)
    if output_format == "latex":
        notes = [text for text in notes if is_verbose() or not isinstance(text, Detail)]
        table = replace(table, notes=[verdict, *notes] if verdict else notes)
    else:
        caption = [*table.caption, "", verdict] if verdict else table.caption
        notes = notes if is_verbose() else brief_notes(notes, more)
        table = replace(table, caption=caption, notes=notes)
    if output_format != "markdown":
        print_described(table, output_format, records)
        return
    echo(markdown.draw(table, titled=True))
    for text in [*table.caption, *table.notes]:
        note(paragraph(text, "  "))
