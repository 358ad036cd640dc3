"""Make a table tidy: name its columns, mark its blanks, and leave out rows that are not data."""

import re

import numpy as np
import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.sheet import KNOWN_HEADERS, REPEAT_MARK, Sheet
from ballotbench.readers.cells.units import find_state, find_unit
from ballotbench.readers.cells.values import is_numeric
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.formats.content import MAX_COLUMNS, MAX_ROWS, check_limit
from ballotbench.readers.formats.grids import WORKBOOK_SUFFIXES
from ballotbench.readers.formats.header_row import STARTS_WITH_NUMBER

_BLANKS = (
    "", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None",
    "-", "--", "\u2013", "\u2014",
)  # fmt: skip
_TOTAL_WORDS = ("total", "totals", "grand_total", "sum", "average", "mean")
_SPACES = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
_LABEL_COLUMNS = 3
"""A row that is not data is recognised by this many of the first columns of text."""

_FIGURE = re.compile(r"[1-9]\d*(\.\d+)?")  # "45" or "45.5", but not a quantile's level, "0.1".
_COMMENT = "#( |$)"  # "# checked", but not "#1".
_PROSE = r":| \S+ \S+ "  # "Source: my own", or any text of four words or more.
_RULE = r"[-=_:*]{3,}|```\w*"  # Markdown's "-----" or "```csv".


def tidy(sheet: Sheet, header: list[object], body: pd.DataFrame) -> None:
    """Fill an empty sheet with the cells of a table, without blank rows, notes and totals."""
    check_limit(sheet.name, len(body), MAX_ROWS, "rows")
    check_limit(sheet.name, len(header), MAX_COLUMNS, "columns")
    figures_in_header = [cell for cell in header if _FIGURE.fullmatch(str(cell))]
    if len(figures_in_header) > 1 and KNOWN_HEADERS.isdisjoint(map(normalise, header)):
        raise sheet.error("there is no header: the first row holds figures. Add a row of names.")
    columns = _name_columns(sheet, header, body)
    sheet.cells = pd.DataFrame(columns).dropna(how="all")
    sheet.check()
    if not sheet.cells.empty:
        _drop_rows_that_are_not_data(sheet)
    if sheet.cells.empty:
        raise sheet.error("there are no rows under the header. Add at least one.")


def _name_columns(sheet: Sheet, header: list[object], body: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the trimmed columns by normalised name, and record their typed headers in the sheet.

    A cell to the right of the last header is a problem, since its row has probably been split at
    a comma that belongs inside a cell.
    """
    names = [normalise(typed) for typed in header]
    last_named = max((position for position, name in enumerate(names) if name), default=-1)
    columns: dict[str, pd.Series] = {}
    for position, name in enumerate(names):
        cells = body.iloc[:, position]
        if name in HEADERS["unit"]:
            cells = cells.replace("--", NATION)  # Among states, dashes stand for the nation.
        cells = _trimmed(cells)
        place = f"column {position + 1}"
        if position > last_named and normalise(place) not in map(normalise, sheet.hints.ignore):
            _record_cells_without_header(sheet, cells, place)
        elif name or cells.notna().any():
            # Two columns of one name are both kept. That is a fault only if the name is looked up.
            while name in columns and not cells.equals(columns[name]):
                name += REPEAT_MARK
            name = name or f"unnamed_{position + 1}"
            columns[name] = cells
            sheet.headers[name] = str(header[position]).strip() or place
            sheet.positions[name] = position + 1
    return columns


def _record_cells_without_header(sheet: Sheet, cells: pd.Series, place: str) -> None:
    """Record a problem with the cells of a column that lies to the right of the last header."""
    if sheet.name.lower().endswith(tuple(WORKBOOK_SUFFIXES)):
        # Commas do not split a workbook's cells, and people do sums in its margins.
        fault = f"{place} has no header. Give it one, or clear its cells."
        sheet.problems += sheet.by_row(cells.notna(), fault)
        if cells.count():
            sheet.offer({"ignore": [place]}, f"The cells in {place} are no part of the table.")
        return
    fault = "there are more cells than headers. Put quotes round a cell that holds a comma."
    sheet.problems += sheet.by_row(cells.notna(), fault)
    if cells.count() and not holds_numbers(cells):
        meaning = f"The text in {place} is taken for remarks, and not for part of a split row."
        sheet.offer({"ignore": [place]}, meaning)


def _trimmed(cells: pd.Series) -> pd.Series:
    """Return a column as numbers or as trimmed text, with cells such as "N/A" made missing."""
    if is_numeric(cells):
        return cells.astype("float64") if cells.hasnans else cells
    text = cells.astype("str").str.strip(_SPACES)
    is_blank = text.isin(_BLANKS)
    return text.mask(is_blank) if is_blank.any() else text


def _drop_rows_that_are_not_data(sheet: Sheet) -> None:
    """Drop comments, footnotes, ruled lines, further headers and a closing total.

    Each dropped row gets a note, except for ruled lines and exact copies of the header.
    """
    cells = sheet.cells
    label_columns = list(cells.select_dtypes("str"))[:_LABEL_COLUMNS]
    if not label_columns:
        return
    is_note = _is_note(cells, label_columns[0])
    is_rule = cells[label_columns[0]].str.fullmatch(_RULE).to_numpy()
    matches_header = [cells[column] == sheet.typed(column) for column in label_columns]
    rows = cells.index[~(is_note | is_rule | np.all(matches_header, axis=0))]

    dropped_by_reason = {"a note": cells.index[is_note]}
    if len(rows) > 1:
        if _is_second_header(cells.loc[rows[0]], next_row=cells.loc[rows[1]]):
            dropped_by_reason["a second header"] = rows[:1]
        if any(_is_total(cells[column], rows[-1]) for column in label_columns):
            dropped_by_reason["a total"] = rows[-1:]
    for reason, dropped in dropped_by_reason.items():
        sheet.notes += sheet.by_row(pd.Series(True, index=dropped), f"left out as {reason}.")
        rows = rows.difference(dropped)
    if len(rows) < len(cells):
        sheet.cells = cells.loc[rows]


def _is_note(cells: pd.DataFrame, first_text_column: str) -> np.ndarray:
    """Return, for each row, whether it is a comment or one of the footnotes below the table.

    A comment begins with #. A footnote is a lone cell of prose, such as "Source: AP", at the
    bottom. A lone cell higher up is kept, since it may be a state whose figures are missing.
    """
    text = cells[first_text_column]
    has_one_cell = cells.notna().to_numpy().sum(axis=1) == 1
    # The rows below the table are the unbroken run of one-cell rows at the bottom.
    is_below_table = np.logical_and.accumulate(has_one_cell[::-1])[::-1]
    is_note: np.ndarray = text.str.match(_COMMENT).to_numpy(copy=True)
    is_note[has_one_cell] |= text[has_one_cell].str.startswith("#").to_numpy()
    is_note[is_below_table] |= text[is_below_table].str.contains(_PROSE).to_numpy()
    return is_note


def _is_second_header(first_row: pd.Series, next_row: pd.Series) -> bool:
    """Return whether the first row under the header holds more labels, such as "per cent".

    It does if it has no number and no state, although the next row has a number.
    """
    first_cells = first_row.dropna().astype("str")
    if first_cells.str.match(STARTS_WITH_NUMBER).any():
        return False
    if not next_row.dropna().astype("str").str.match(STARTS_WITH_NUMBER).any():
        return False
    return not any(find_unit(cell) or find_state(cell) for cell in first_cells)


def _is_total(labels: pd.Series, row: int) -> bool:
    """Return whether a row, the table's last, is a closing total and so is not data.

    It is if its cell in `labels` is a word such as "Total" that no other row has. A label that
    recurs is data, like the "Total" that follows each state's modes of voting.
    """
    label = labels[row]
    return normalise(label) in _TOTAL_WORDS and bool((labels == label).sum() == 1)
