"""The flags by which a user says how to read a file, in place of editing it."""

from collections.abc import Callable

import click

from ballotbench.core.errors import UserError

Command = Callable[..., None]


def _split(option: click.Parameter, text: str, *, at_last: bool = False) -> tuple[str, str]:
    """Split a text such as `state=WI` at its first = sign, or at its last."""
    if "=" not in text:
        raise UserError(f"{option.opts[0]} takes {option.metavar}. Add the = sign.")
    key, _, value = text.rpartition("=") if at_last else text.partition("=")
    return key, value


def _pairs(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    return dict(_split(option, text) for text in texts)


def _renamings(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """Read `--rename`. It is the faulty cell, such as "n=800", that may hold an = sign itself."""
    return dict(_split(option, text, at_last=True) for text in texts)


def _values_by_column(
    _: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]]:
    """Read `--drop`, which may name one column several times."""
    values: dict[str, list[str]] = {}
    for text in texts:
        column, value = _split(option, text)
        values.setdefault(column, []).append(value)
    return values


_REPEATABLE = {
    "column": ("NAME=HEADER", _pairs, "The column that holds something, such as state or dem"),
    "value": ("NAME=VALUE", _pairs, "What the file lacks, such as its state, election or date"),
    "where": ("HEADER=VALUE", _pairs, "Keep only these rows"),
    "drop": ("COLUMN=VALUE", _values_by_column, "Leave out these rows"),
    "skip-rows": ("4,17", None, "Leave out the rows with these numbers"),
    "ignore": ("COLUMN", None, "Leave out this column"),
    "rename": ("FROM=TO", _renamings, "Read a cell or a header as something else"),
}
_SINGLE = {"encoding": "The text's encoding, such as cp1252", "sheet": "The workbook's sheet"}


def hint_options(file: str, prefix: str = "") -> Callable[[Command], Command]:
    """Return a decorator that gives a command the hints for one `file`, such as "the results"."""
    options = [
        click.option(
            f"--{prefix}{name}",
            metavar=metavar,
            multiple=True,
            callback=parse,
            help=f"{meaning}, for {file}.",
        )
        for name, (metavar, parse, meaning) in _REPEATABLE.items()
    ]
    options += [
        click.option(f"--{prefix}{name}", metavar="NAME", help=f"{meaning}, for {file}.")
        for name, meaning in _SINGLE.items()
    ]

    def decorate(command: Command) -> Command:
        # `--help` lists options in the reverse of the order in which they are added.
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
