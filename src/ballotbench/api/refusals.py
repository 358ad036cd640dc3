"""End the refusal of a forecast or its results with a command, or keywords, that work."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, TypeVar

from ballotbench.core.shell import command_line
from ballotbench.readers.cells.hints import as_list, merge_hints
from ballotbench.readers.cells.row_numbers import as_ranges, parse_rows
from ballotbench.readers.offers import UnclearFile
from ballotbench.readers.trials import Reading, advise

Result = TypeVar("Result")


def offering_keywords(function: Callable[..., Result], keywords: Mapping[str, Any]) -> Result:
    """Return `function(**keywords)`. A refusal ends with the keywords that would get past it."""

    def write(reading: Reading) -> str:
        merged = _with_hints(keywords, reading)
        names = dict.fromkeys(name for offer in reading for name in offer.hints)
        return "  " + ", ".join(f"{name}={merged[name]!r}" for name in names)

    return _call(function, keywords, write, "pass")


def offering_command(
    function: Callable[..., Result],
    keywords: Mapping[str, Any],
    file: str,
    other_flags: Mapping[str, Any],
) -> Result:
    """Return `function(**keywords)`. A refusal ends with a `ballotbench score` command that works.

    The command is for `file`. It has the keywords as flags, and the `other_flags`, such as `name`.
    """

    def write(reading: Reading) -> str:
        arguments = ["ballotbench", "score", f"./{file}" if file.startswith("-") else file]
        for name, value in {**_with_hints(keywords, reading), **other_flags}.items():
            arguments += _as_arguments(name, value)
        return f"  {command_line(arguments)}"

    return _call(function, keywords, write, "run")


def _call(
    function: Callable[..., Result],
    keywords: Mapping[str, Any],
    write: Callable[[Reading], str],
    instruction: str,
) -> Result:
    """Call the function and, if it refuses a file, raise the refusal with advice at its end."""

    def attempt(reading: Reading) -> Result:
        return function(**_with_hints(keywords, reading))

    try:
        return function(**keywords)
    except UnclearFile as refusal:
        advice = advise(refusal, attempt, write, instruction)
        raise UnclearFile(f"{refusal}\n{advice}".rstrip()) from None


def _with_hints(keywords: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    merged = dict(keywords)
    for offer in reading:
        merged = merge_hints(merged, offer.hints)
    return merged


def _as_arguments(name: str, value: Any) -> list[str]:
    """Return the arguments of `ballotbench score` that say what a keyword of `score` does."""
    flag = "--" + name.replace("_", "-")
    if name == "day_first" and value is False:
        return ["--month-first"]
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    if isinstance(value, date):
        texts = [f"{value:%Y-%m-%d}"]
    elif name.endswith("skip_rows"):
        texts = [",".join(as_ranges(parse_rows(value)))] if value else []
    elif isinstance(value, Mapping):
        texts = [f"{key}={item}" for key, items in value.items() for item in as_list(items)]
    else:
        texts = [str(item) for item in as_list(value)]
    # A header may run over two lines, and hints match it whatever its spaces are.
    return [argument for text in texts for argument in (flag, " ".join(text.split()))]
