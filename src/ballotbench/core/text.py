"""Figures and lists in words, and users' text made safe for a terminal or a spreadsheet."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FRACTIONS = ("brier", "log_loss", "coverage", "accuracy", "prob", "skill", "chance")


def printable(text: str) -> str:
    """With control characters spelled out, so that none reaches a terminal."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(chance: float, digits: int = 0) -> str:
    """A percentage that never rounds a doubt away."""
    least = 10.0 ** -(digits + 2)
    if 0 < chance < least:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least < chance < 1 else f"{chance:.{digits}%}"


def odds(chance: float) -> str:
    """A simulated chance. What no draw showed is still not impossible."""
    return percent(min(max(chance, 1e-9), 1 - 1e-9), 1)


def listed(names: Sequence[str], most: int = 5) -> str:
    """Such as "A, B and C", or "A, B and 7 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def jsonable(value: Any) -> Any:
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
    """A value as a table shows it: points to two decimals, fractions to three, Brier to four."""
    if isinstance(value, float) and not is_missing(value):
        name = column.lower()
        digits = 4 if "brier" in name else 3 if any(word in name for word in _FRACTIONS) else 2
        return f"{value:z.{digits}f}"
    return "" if is_missing(value) else printable(str(value))
