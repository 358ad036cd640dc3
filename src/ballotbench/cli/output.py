"""Tables for standard output and notes for standard error. Users' text stays text."""

from __future__ import annotations

import csv
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from ballotbench.core.text import cell, is_missing, jsonable, printable, spreadsheet_text

_NARROWEST = 8


def _format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choices, text = click.Choice(["table", *formats]), "How to print the result."
    return click.option("--format", "output_format", type=choices, default="table", help=text)


format_option = _format_option("json", "csv", "markdown")
paper_format_option = _format_option("json", "csv", "markdown", "latex")
office_option = click.option(
    "--office",
    type=click.Choice(["president", "senate", "governor"], case_sensitive=False),
    is_eager=True,
    help="Whose races (default: the president's).",
)


def echo(text: str = "") -> None:
    """Print a line of the result."""
    click.echo(printable(text))


def note(text: str) -> None:
    """Print progress or a remark."""
    click.echo(printable(text), err=True)


def paragraph(text: str, indent: str = "") -> str:
    """The text wrapped to the terminal, never inside a word. Commands stay whole."""
    width = min(shutil.get_terminal_size().columns, 100)
    prose, *commands = text.split("\n  ballotbench ")
    prose = textwrap.fill(
        prose, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n  ballotbench ".join([prose, *commands])


def print_table(
    records: Sequence[Mapping[str, Any]], headers: Mapping[str, str] | None = None, line: int = 0
) -> None:
    """Print records as aligned columns. `headers` picks the columns and titles them.

    A rule is drawn under the first `line` records.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    headers = headers or {key: key for key in _columns(records)}
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    least = 0
    for key, title in headers.items():
        words = any(isinstance(record.get(key), str) for record in records)
        justify: Any = "left" if words else "right"
        table.add_column(Text(title), justify=justify, overflow="fold", no_wrap=not words)
        widest = max(map(len, [title, *(cell(key, record.get(key)) for record in records)]))
        least += 2 + (min(widest, _NARROWEST) if words else widest)
    for place, record in enumerate(records, 1):
        cells = (Text(cell(key, record.get(key))) for key in headers)
        table.add_row(*cells, end_section=place == line)
    # Lines that run over are better than a column or a digit cut off.
    Console(width=max(Console().width, least - 2)).print(table)


def print_records(records: Sequence[Mapping[str, Any]], output_format: str) -> None:
    """Print records in one of the `--format` choices."""
    columns = _columns(records)
    if output_format == "json":
        print_json(records)
    elif output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_spreadsheet_cell, columns))
        writer.writerows([_spreadsheet_cell(row.get(key)) for key in columns] for row in records)
    elif output_format == "markdown":
        rows = [[_markdown_cell(key, row.get(key)) for key in columns] for row in records]
        for row in [[_markdown_cell(key, key) for key in columns], ["---"] * len(columns), *rows]:
            echo(f"| {' | '.join(row)} |")
    else:
        print_table(records)


def print_json(value: Any) -> None:
    """Print strict JSON: null for a missing number, and "Infinity" for an infinite one."""
    click.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))


def _columns(records: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return "" if is_missing(value) else value


def _markdown_cell(column: str, value: Any) -> str:
    return re.sub(r"([\\|<>\[\]*`&_~$])", r"\\\1", cell(column, value)).replace("\n", " ")
