"""Find the header of a table, which may stand below a title or take up two rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import pandas as pd

from ballotbench.data.dataset import Dataset, bundled
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import KNOWN_HEADERS
from ballotbench.readers.cells.units import find_state, find_unit
from ballotbench.readers.cells.vocabulary import (
    nominees_of,
    normalise,
    party_of,
    role_of,
    year_in,
)

IsHeader = Callable[[str], bool]
"""Tells whether a normalised cell is a header that the readers know."""

HEADER_SEARCH_ROWS = 50
"""The header is looked for in this many rows at the top of a file."""
STARTS_WITH_NUMBER = "[-+\u2212<>]?[.,]?\\d"  # "45%", "-.5" or "<1"


class HeaderRow(NamedTuple):
    """The row at which a table's header starts, and the evidence that it is the header."""

    position: int
    known_names: int
    """The largest number of known headers in any one row."""
    width: int
    """The number of the header's cells that are not blank."""


class HeaderAndBody(NamedTuple):
    """A table's headers, and its other rows, which are indexed by their number in the file."""

    header: list[object]
    body: pd.DataFrame


def header_recogniser(data: Dataset, hints: Hints) -> IsHeader:
    """Return a function that tells whether a normalised cell looks like a column's header.

    A cell does if it is a known header, one that a hint names, a party or a nominee, a quantity
    such as `dem_share`, or a state, since simulations can have a column for each.
    """
    hinted_headers = [*hints.column.values(), *hints.where, *hints.drop, *hints.ignore]
    known_headers = KNOWN_HEADERS | set(map(normalise, hinted_headers))
    # Among a thousand senators' names any row would look like the header, so only the
    # presidential nominees count for such an office.
    nominees = nominees_of(bundled() if data.races.office.nominees_by_race else data)

    @cache
    def is_header(text: str) -> bool:
        if text in known_headers or text.replace("_", "") in known_headers:
            return True
        if party_of(text, nominees):
            return True
        if text[0].isdigit():  # A number would pass for a state's FIPS code or a quantile.
            return False
        return bool(find_unit(text) or role_of("", text, nominees))

    return is_header


def find_header_row(rows: Sequence[Iterable[object]], is_header: IsHeader) -> HeaderRow:
    """Find the header among a file's first rows, since titles and notes may stand above it.

    It is the first row with the most cells that `is_header` recognises or, if no row has any, the
    first widest row. For a header of two rows, the position is that of the upper one.
    """
    names_by_row = [[name for name in map(normalise, row) if name] for row in rows] or [[]]
    # A row with a single cell is a title, whatever it says.
    known_counts = [sum(map(is_header, names)) if len(names) > 1 else 0 for names in names_by_row]
    most_known = max(known_counts)
    if most_known:
        position = _header_above_data(names_by_row, known_counts.index(most_known))
    else:
        widths = [len(names) for names in names_by_row]
        position = widths.index(max(widths))
    header_names = names_by_row[position]
    if position > 0 and _are_two_header_rows(names_by_row[position - 1], header_names):
        position -= 1
    return HeaderRow(position, most_known, len(header_names))


def _header_above_data(names_by_row: list[list[str]], position: int) -> int:
    """Return the position of the real header, if the row at `position` is the first row of data.

    Under a header that is not recognised, a row such as "Ohio, 45" has more known names. So a
    row with numbers gives way to the first row above it that is as wide and has none but years
    and dates.
    """

    def numbers_in(names: list[str]) -> list[str]:
        return [name for name in names if name[0].isdigit()]

    if numbers_in(names_by_row[position]):
        for earlier, names in enumerate(names_by_row[:position]):
            # pandas and R write no header above the rows' names.
            is_as_wide = len(names) >= max(len(names_by_row[position]) - 1, 2)
            if is_as_wide and all(map(year_in, numbers_in(names))):
                return earlier
    return position


def _are_two_header_rows(upper: list[str], lower: list[str]) -> bool:
    """Return whether two rows make one header, as "Harris, Trump" over "Votes, Votes" do.

    They do if the lower row repeats a label, and the upper row has several names or years.
    """
    lower_repeats = len(set(lower)) < len(lower)
    upper_has_no_figures = all(year_in(name) or not name[0].isdigit() for name in upper)
    return lower_repeats and len(upper) > 1 and upper_has_no_figures


def split_grid(grid: pd.DataFrame) -> HeaderAndBody:
    """Split a grid of text that starts at its header into the header and the rows of data.

    Where a name in the first row spans several columns and the second row has no numbers, the
    two are joined: "Harris" over "Votes" and "%" gives "Harris Votes" and "Harris pct".
    """
    upper = grid.iloc[0].fillna("").str.strip()
    if _lacks_header(grid):
        return HeaderAndBody([f"column {place}" for place in range(1, len(upper) + 1)], grid)
    if len(grid) < 3:  # Two rows of header would leave no data.
        return HeaderAndBody(upper.tolist(), grid.iloc[1:])
    lower = grid.iloc[1].fillna("").str.strip()
    follows_a_name = upper.ne("").cummax()
    is_spanned = (upper.eq("") | upper.duplicated()) & follows_a_name & lower.ne("")
    if not is_spanned.any() or lower.str.match(STARTS_WITH_NUMBER).any():
        return HeaderAndBody(upper.tolist(), grid.iloc[1:])
    upper = upper.mask(is_spanned).ffill()
    lower = lower.str.replace("%", "pct").mask(lower == upper, "")
    return HeaderAndBody((upper + " " + lower).str.strip().tolist(), grid.iloc[2:])


def _lacks_header(grid: pd.DataFrame) -> bool:
    """Return whether the first row is a state and its figures, as the rows under it are."""
    first = grid.iloc[0].dropna()
    figures = first[first.str.match(STARTS_WITH_NUMBER)]
    if figures.empty or len(grid) < 2:
        return False
    for column in first.index.difference(figures.index):
        states = {find_state(cell) for cell in grid[column].head(3).dropna()}
        # ID is more often a header than Idaho.
        if None not in states and normalise(first[column]) != "id":
            return True
    return False


def split_frame(frame: pd.DataFrame) -> HeaderAndBody:
    """Split a DataFrame into its header and its rows, which are numbered from 1.

    An index that has a name, or that holds text such as states, is kept as a column.
    """
    named_levels = [name for name in frame.index.names if name is not None and name not in frame]
    if named_levels:
        frame = frame.reset_index(named_levels)
    elif len(frame) and isinstance(frame.index[0], str) and not frame.index[0].isdigit():
        frame = frame.reset_index(names="")
    return HeaderAndBody(list(frame.columns), numbered_from_one(frame))


def numbered_from_one(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with its rows numbered as a spreadsheet shows them, for use in messages."""
    return table.set_axis(range(1, len(table) + 1))
