"""Figures and lists in words, and users' text made safe for a terminal or a spreadsheet."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FRACTIONS = ("brier", "log_loss", "coverage", "accuracy", "prob", "skill", "chance")
"""A column whose name has one of these words holds fractions, which need more decimals."""


def printable(text: str) -> str:
    """Return the text with control characters spelled out, so that none reaches a terminal."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """Return the text with an apostrophe before it, if a spreadsheet would run it as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{printable(text)}"
    return printable(text)


def counted(count: int, noun: str) -> str:
    """Return the count with its noun, as in "1 poll" or "1,200 polls"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(chance: float, digits: int = 0) -> str:
    """Return a probability in per cent. One that would round to 0% or 100% reads <1% or >99%."""
    least = 10.0 ** -(digits + 2)
    if 0 < chance < least:
        return f"<{least:.{digits}%}"
    if 1 - least < chance < 1:
        return f">{1 - least:.{digits}%}"
    return f"{chance:.{digits}%}"


def odds(chance: float, digits: int = 1) -> str:
    """Return a simulated chance in per cent, never as 0% or 100%: no draws can show certainty."""
    return percent(min(max(chance, 1e-9), 1 - 1e-9), digits)


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join names as in "A, B and C", or as in "A, B and 7 more" if there are over `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def jsonable(value: Any) -> Any:
    """Return the value fit for strict JSON: arrays as lists, NaN as None, infinity as text."""
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if is_missing(value) else value


def cell(column: str, value: object) -> str:
    """Return a value as a table shows it. The column's name decides a number's decimals."""
    if is_missing(value):
        return ""
    if isinstance(value, float):
        return f"{value:z.{_decimals(column.lower())}f}"
    return printable(str(value))


def _decimals(column: str) -> int:
    """Return four for a Brier score, three for other fractions, and two for points of share."""
    if "brier" in column:
        return 4
    return 3 if any(word in column for word in _FRACTIONS) else 2
