"""Lists of row numbers as people write them, such as 4,17-20."""

import re
from collections.abc import Iterable

from ballotbench.core.errors import UserError
from ballotbench.core.text import listed

_ROW_OR_RANGE = re.compile(r"(\d{1,7})(?:-(\d{1,7}))?")
_MAX_RANGES_NAMED = 50


def parse_rows(rows: object) -> list[int]:
    """Return the rows that a number, a text such as "4,17-20", or a list of either names."""
    items = rows if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
    numbers: set[int] = set()
    for item in items:
        for text in str(item).replace(" ", "").split(","):
            match = _ROW_OR_RANGE.fullmatch(text)
            if not match or int(match[1]) > int(match[2] or match[1]):
                raise UserError(f"Cannot read the rows to skip, {text!r}. Give them as in 4,17-20.")
            numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(numbers)


def as_ranges(rows: Iterable[float]) -> list[str]:
    """Return row numbers as texts, with three or more in a run written as in "17-20"."""
    runs: list[list[int]] = []
    for row in sorted({int(row) for row in rows}):
        if runs and row == runs[-1][-1] + 1:
            runs[-1].append(row)
        else:
            runs.append([row])
    texts: list[str] = []
    for run in runs:
        texts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return texts


def name_rows(rows: Iterable[float], most_ranges: int = _MAX_RANGES_NAMED) -> str:
    """Return "row 4", or a count with the numbers, as in "5 rows (4 and 17-20)"."""
    numbers = {int(row) for row in rows}
    if len(numbers) == 1:
        return f"row {numbers.pop()}"
    ranges = as_ranges(numbers)
    if len(ranges) > most_ranges:
        ranges = [*ranges[:most_ranges], "later ones"]
    return f"{len(numbers):,} rows ({listed(ranges, len(ranges))})"
