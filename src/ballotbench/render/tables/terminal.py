"""Draw a table, and wrap prose, for a terminal. Users' text stays text."""

import shutil
import textwrap

import click

from ballotbench.core.text import printable
from ballotbench.leaderboard.advice import Advice
from ballotbench.render.tables.table import Column, Table

WIDEST_PROSE = 100
"""Prose is wrapped at this many characters even in a wider terminal, to stay easy to read."""
_NARROWEST_TEXT = 8
"""A column of text may be folded down to this many characters. Figures are never folded."""
_COLUMN_GAP = 2
_RULE = "─"


def wrap(text: str, indent: str = "", width: int | None = None) -> str:
    """Wrap the text to this width or to the terminal's, with `indent` before each later line.

    No word is broken, and the commands of an `Advice` stay whole so that they can be copied.
    """
    if isinstance(text, Advice) and text.commands:
        return str(Advice(wrap(text.sentence, indent, width), text.commands))
    width = width or min(shutil.get_terminal_size().columns, WIDEST_PROSE)
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def draw(table: Table, *, spaced: bool = True, width: int | None = None) -> None:
    """Print a table's caption, rows, footnotes and notes on standard output.

    `spaced` puts a blank line between the rows and the text above and below them. `width` is
    that of the text, by default the terminal's.
    """
    text_above = [wrap(line, width=width) for line in table.caption]
    text_below = [wrap(f"{mark}  {text}", "   ", width) for mark, text in table.footnotes.items()]
    text_below += [wrap(note, "  ", width) for note in table.notes]
    has_rows = bool(table.rows_with_figures)
    if spaced and text_above:
        text_above.append("")
    if spaced and text_below and has_rows:
        text_below.insert(0, "")

    for text in text_above:
        click.echo(printable(text))
    if has_rows:
        draw_rows(table)
    for text in text_below:
        click.echo(printable(text))


def draw_rows(table: Table) -> None:
    """Print a table's titles and rows in aligned columns, without the text around them."""
    # Rich is imported here so that `--help` does not wait for it.
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    grid = RichTable(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    # Rich would read markup in a plain string, so every title and cell is given as `Text`.
    for column in table.columns:
        grid.add_column(
            Text(column.title),
            justify="left" if column.left_aligned else "right",
            overflow="fold",
            no_wrap=not _folds_to_fit(column),
        )
    rows = [row.marked_texts(table.columns) for row in table.rows_with_figures]
    for count, texts in enumerate(rows, 1):
        cells = [Text(_folded(*pair)) for pair in zip(texts, table.columns, strict=True)]
        grid.add_row(*cells, end_section=count in (*table.rules, *table.headings))
        if count in table.gaps and count < len(rows):
            grid.add_row()
    # Lines that run over are better than a column or a digit cut off.
    console = Console(width=max(Console().width, _least_width(table, rows)))
    with console.capture() as drawn:
        console.print(grid)
    for line in _with_headings(drawn.get().splitlines(), table):
        click.echo(line)


def _folds_to_fit(column: Column) -> bool:
    """Return whether the column holds text that may be folded as far as the terminal needs."""
    return column.left_aligned and column.fold_at is None


def _folded(text: str, column: Column) -> str:
    return textwrap.fill(text, column.fold_at) if column.fold_at else text


def _with_headings(lines: list[str], table: Table) -> list[str]:
    """Write the table's headings into the rules above their rows, which Rich cannot do."""
    # The first rule is the one under the titles, after no rows.
    rows_before_rules = iter(sorted({0, *table.rules, *table.headings}))
    titled = []
    for line in lines:
        is_rule = set(line) == {_RULE}
        heading = table.headings.get(next(rows_before_rules)) if is_rule else None
        if heading:
            titled.append(f"{_RULE * 2} {printable(heading)} ".ljust(len(line), _RULE))
        else:
            titled.append(line)
    return titled


def _least_width(table: Table, rows: list[list[str]]) -> int:
    """Return the narrowest width in which the table can be printed with no figure cut off.

    The left-aligned columns hold text, which may wrap onto more lines. The others need the full
    width of their longest cell.
    """
    widths = []
    for position, column in enumerate(table.columns):
        longest = column.width(texts[position] for texts in rows)
        widths.append(min(longest, _NARROWEST_TEXT) if _folds_to_fit(column) else longest)
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)
