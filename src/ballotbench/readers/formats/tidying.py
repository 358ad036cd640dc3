"""From a grid of cells to a table: its header, its blanks, and the rows that are no data."""

import re

import numpy as np
import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.data.tables import TABLES
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state, find_unit
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    normalise,
)
from ballotbench.readers.formats.grids import MAX_COLUMNS, MAX_ROWS, check_limit

KNOWN_HEADERS = {
    n.replace("_", "")
    for names in (*HEADERS.values(), *(t.columns for t in TABLES.values()))
    for n in names
}
_BLANKS = ("", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "--")
_TOTALS = ("total", "totals", "grand_total", "sum", "average", "mean")
_NUMBER = "[-+\u2212<>]?[.,]?\\d"
_DASHES = ("\u2013", "\u2014")
_SPACES = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def split_header(grid: pd.DataFrame) -> tuple[list[object], pd.DataFrame]:
    """The header, from two rows where the first has a name over several columns, and the rest."""
    top, under = (grid.iloc[row].fillna("").str.strip() for row in (0, min(1, len(grid) - 1)))
    spanned = (top.eq("") | top.duplicated()) & top.ne("").cummax() & under.ne("")
    if len(grid) < 3 or not spanned.any() or under.str.match(_NUMBER).any():
        return top.tolist(), grid.iloc[1:]
    top = top.mask(spanned).ffill()
    under = under.str.replace("%", "pct").mask(under == top, "")
    return (top + " " + under).str.strip().tolist(), grid.iloc[2:]


def split_frame(frame: pd.DataFrame) -> tuple[list[object], pd.DataFrame]:
    labels = [level for level in frame.index.names if level is not None and level not in frame]
    if labels:
        frame = frame.reset_index(labels)
    elif len(frame) and isinstance(frame.index[0], str) and not frame.index[0].isdigit():
        frame = frame.reset_index(names="")
    return list(frame.columns), frame.set_axis(range(1, len(frame) + 1))


def tidy(sheet: Sheet, header: list[object], body: pd.DataFrame) -> None:
    """Name the columns, trim the cells, and leave out what is not a row of the table."""
    check_limit(sheet.name, len(body), MAX_ROWS, "rows")
    check_limit(sheet.name, len(header), MAX_COLUMNS, "columns")
    figures = sum(bool(re.fullmatch(r"[1-9]\d*(\.\d+)?", str(text))) for text in header)
    if figures > 1 and KNOWN_HEADERS.isdisjoint(map(normalise, header)):
        raise sheet.error("there is no header: the first row holds figures. Add a row of names.")
    last_named = max((place for place, text in enumerate(header) if normalise(text)), default=-1)
    columns: dict[str, pd.Series] = {}
    for place, typed in enumerate(header):
        cells, key = body.iloc[:, place], normalise(typed)
        cells = _trimmed(cells.replace("--", NATION) if key in HEADERS["unit"] else cells)
        # Two columns of one name are a fault only if the name is looked up.
        while key and key in columns and not cells.equals(columns[key]):
            key += "'"
        if place > last_named:
            fault = "there are more cells than headers. Put quotes round a cell that holds a comma."
            sheet.problems += sheet.by_row(cells.notna(), fault)
        elif key or cells.notna().any():
            key = key or f"unnamed_{place + 1}"
            columns[key], sheet.headers[key] = cells, str(typed).strip() or f"column {place + 1}"
    sheet.check()
    sheet.cells = pd.DataFrame(columns).dropna(how="all")
    if not sheet.cells.empty:
        _leave_out_notes_and_totals(sheet)
    if sheet.cells.empty:
        raise sheet.error("there are no rows under the header. Add at least one.")


def _trimmed(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iuf":
        return cells.astype("float64") if cells.hasnans else cells
    text = cells.astype("str").str.strip(_SPACES)
    blank = text.isin(_BLANKS + _DASHES)
    return text.mask(blank) if blank.any() else text


def _leave_out_notes_and_totals(sheet: Sheet) -> None:
    """Comments, rules, repeated or second headers, footnotes and a closing total."""
    cells = sheet.cells
    labels = list(cells.select_dtypes("str"))[:3]
    if not labels:
        return
    first = cells[labels[0]]
    alone = cells.notna().to_numpy().sum(axis=1) == 1
    note = first.str.match("#( |$)").to_numpy(copy=True)
    note[alone] |= first[alone].str.startswith("#").to_numpy()
    closing = np.logical_and.accumulate(alone[::-1])[::-1]
    note[closing] |= first[closing].str.contains(r":| \S+ \S+ ").to_numpy()
    rule = first.str.fullmatch(r"[-=_:*]{3,}|```\w*").to_numpy()
    repeated = np.all([cells[label] == sheet.typed(label) for label in labels], axis=0)
    rows = cells.index[~(note | rule | repeated)]
    kinds = {"a note": cells.index[note]}
    if len(rows) > 1:
        top = [cells.loc[row].dropna().astype("str") for row in rows[:2]]
        numbers = [row.str.match(_NUMBER).any() for row in top]
        if numbers == [False, True] and not any(find_unit(c) or find_state(c) for c in top[0]):
            kinds["a second header"] = rows[:1]
        for label in labels:
            last = cells[label][rows[-1]]
            if normalise(last) in _TOTALS and (cells[label] == last).sum() == 1:
                kinds["a total"] = rows[-1:]
    for kind, left_out in kinds.items():
        sheet.notes += sheet.by_row(pd.Series(True, index=left_out), f"left out as {kind}.")
        rows = rows.difference(left_out)
    if len(rows) < len(cells):
        sheet.cells = cells.loc[rows]
