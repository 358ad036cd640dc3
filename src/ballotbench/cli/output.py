"""Print results on standard output and notes on standard error, and the options that say how.

Users' text stays text in every format.
"""

import csv
import json
import logging
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from ballotbench.core.text import is_missing, jsonable, printable, spreadsheet_text
from ballotbench.offices import ALL_OFFICES, DEFAULT_OFFICE, office_names
from ballotbench.readers.cells.notes import Routine
from ballotbench.render.tables import latex, markdown, terminal
from ballotbench.render.tables.table import Record, Table, keys_of


class _OfficeName(click.ParamType):  # type: ignore[type-arg]
    """A choice among the offices that are known when the command runs, registered ones included."""

    name = "office"

    def __init__(self, *other_choices: str) -> None:
        self._other_choices = other_choices

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return self._choice().convert(value, param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return self._choice().get_metavar(param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return self._choice().shell_complete(ctx, param, incomplete)

    def _choice(self) -> "click.Choice[str]":
        return click.Choice([*office_names(), *self._other_choices], case_sensitive=False)


def _format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a `--format` option that takes `table`, which is the default, or one of these."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", *formats]),
        default="table",
        help="How to print the result.",
    )


format_option = _format_option("json", "csv", "markdown")
paper_format_option = _format_option("json", "csv", "markdown", "latex")
office_option = click.option(
    "--office",
    type=_OfficeName(),
    # It is read before the other options, since some of them depend on the office.
    is_eager=True,
    help=f"Whose races (default: the {DEFAULT_OFFICE}'s).",
)
office_or_all_option = click.option(
    "--office",
    type=_OfficeName(ALL_OFFICES),
    is_eager=True,
    help=f"Whose races (default: the {DEFAULT_OFFICE}'s). `{ALL_OFFICES}` ranks the models that "
    "ran in every office.",
)


def _set_verbosity(_context: click.Context, _option: click.Parameter, verbose: bool) -> None:
    logging.getLogger("ballotbench").setLevel(logging.DEBUG if verbose else logging.NOTSET)


verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=_set_verbosity,
    help="Print everything, and not only what fits one screen.",
)


def is_verbose() -> bool:
    return logging.getLogger("ballotbench").level == logging.DEBUG


def shown(lines: Iterable[str]) -> list[str]:
    """Return the lines on how a file was read that the user is to see: with `--verbose`, all."""
    return [line for line in lines if is_verbose() or not isinstance(line, Routine)]


def echo(text: str = "") -> None:
    """Print a line of the result on standard output."""
    click.echo(printable(text))


def note(text: str) -> None:
    """Print progress or a remark on standard error."""
    click.echo(printable(text), err=True)


def prose_printer(output_format: str) -> Callable[[str], None]:
    """Return `echo` for the `table` format, and `note` for those that print only data."""
    return echo if output_format == "table" else note


def paragraph(text: str, indent: str = "") -> str:
    """Return the text wrapped to the terminal, with `indent` before each line but the first."""
    return terminal.wrap(text, indent)


def print_table(records: Sequence[Record], headers: Mapping[str, str] | None = None) -> None:
    """Print records as aligned columns. `headers` picks the columns and titles them."""
    terminal.draw_rows(Table.of_records(records, headers))


def print_records(records: Sequence[Record], output_format: str) -> None:
    """Print records as a `table`, or in `json`, `csv` or `markdown`."""
    if output_format == "json":
        print_json(records)
    elif output_format == "csv":
        _print_csv(records)
    elif output_format == "markdown":
        echo(markdown.draw(Table.of_records(records)))
    else:
        print_table(records)


def print_described(table: Table, output_format: str, records: Sequence[Record]) -> None:
    """Print a table with its caption and notes, in any `--format`.

    JSON and CSV hold the `records`, which are the same results with all their keys and digits.
    Those two and Markdown have no place for the caption and notes, which go to standard error.
    """
    if output_format == "table":
        terminal.draw(table)
        return
    if output_format == "latex":
        echo(latex.draw(table))
        return
    for line in table.caption:
        note(paragraph(line))
    if output_format == "markdown":
        echo(markdown.draw(table))
    else:
        print_records(records, output_format)
    for text in table.notes:
        note(paragraph(text, "  "))


def print_json(value: Any) -> None:
    """Print strict JSON: null for a missing number, and "Infinity" for an infinite one."""
    click.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))


def _print_csv(records: Sequence[Record]) -> None:
    """Print records as CSV, with a column for each key that any of them has."""
    keys = keys_of(records)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([_spreadsheet_cell(key) for key in keys])
    for record in records:
        writer.writerow([_spreadsheet_cell(record.get(key)) for key in keys])


def _spreadsheet_cell(value: Any) -> Any:
    """Return a value for CSV: empty if missing, and with text kept from running as a formula."""
    if isinstance(value, str):
        return spreadsheet_text(value)
    return "" if is_missing(value) else value
