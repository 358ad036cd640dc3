"""Print a leaderboard by group, and one across offices, in each `--format`."""

from collections.abc import Sequence
from dataclasses import replace

from ballotbench.cli.board_tables import brief_notes, print_entry_notes
from ballotbench.cli.output import echo, is_verbose, note, paragraph, print_described
from ballotbench.leaderboard.advice import Detail
from ballotbench.leaderboard.grouped_board import GroupedBoard
from ballotbench.leaderboard.offices_board import OfficesBoard, left_out_notes
from ballotbench.render.tables import markdown, terminal
from ballotbench.render.tables.board_columns import NAME
from ballotbench.render.tables.boards import board_table
from ballotbench.render.tables.grouped_boards import grouped_table, offices_table
from ballotbench.render.tables.table import Record, Table


def print_grouped(grouped: GroupedBoard, output_format: str, *, swing: bool) -> None:
    """Print each entry's score in each group. `--verbose` adds each group's own board."""
    table = grouped_table(grouped, swing=swing)
    table = replace(table, notes=_notes_to_show(table.notes, output_format, "each group's board"))
    _print(table, grouped.verdict, grouped.records(), output_format)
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
    # The reader must learn which models are missing, however many other notes there are.
    left_out = left_out_notes(board.left_out)
    notes = [text for text in table.notes if text not in (board.verdict, *left_out)]
    table = replace(table, notes=[*left_out, *_notes_to_show(notes, output_format, "more scores")])
    _print(table, board.verdict, board.records(), output_format)
    if is_verbose() and is_terminal:
        echo()
        shown = {column.key for column in table.columns}
        every_column = offices_table(board, every_column=True).columns
        columns = [NAME, *(column for column in every_column if column.key not in shown)]
        terminal.draw_rows(Table(columns, table.rows))


def _notes_to_show(notes: Sequence[str], output_format: str, more: str) -> Sequence[str]:
    """Return the notes that are shown in this format. `more` is what else `--verbose` adds."""
    if is_verbose():
        return notes
    if output_format == "latex":
        return [text for text in notes if not isinstance(text, Detail)]
    return brief_notes(notes, more)


def _print(table: Table, verdict: str, records: Sequence[Record], output_format: str) -> None:
    """Print a table under its verdict, or in LaTeX above it. JSON and CSV hold the `records`."""
    if verdict and output_format == "latex":
        table = replace(table, notes=[verdict, *table.notes])
    elif verdict:
        table = replace(table, caption=[*table.caption, "", verdict])
    if output_format != "markdown":
        print_described(table, output_format, records)
        return
    echo(markdown.draw(table, titled=True))
    for text in [*table.caption, *table.notes]:
        note(paragraph(text, "  "))
