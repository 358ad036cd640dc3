"""Carry out the user's hints on a table's rows and columns, before anything is read from it."""

import re
from dataclasses import replace

import pandas as pd

from ballotbench.core.text import counted, listed
from ballotbench.readers.cells.hints import as_list
from ballotbench.readers.cells.row_numbers import name_rows
from ballotbench.readers.cells.sheet import REPEAT_MARK, Sheet
from ballotbench.readers.cells.values import each_distinct
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.formats.header_row import HeaderAndBody

_COLUMN_BY_PLACE = re.compile(r"column_(\d+)")


def edit_table(sheet: Sheet, header: list[object], body: pd.DataFrame) -> HeaderAndBody:
    """Skip rows and rename cells, as if the user had edited the file before it was tidied."""
    skipped = pd.Index(list(sheet.hints.skip_rows))
    if len(skipped):
        absent = skipped.difference(body.index)
        if len(absent):
            raise sheet.error(
                f"cannot skip {name_rows(absent)}. Give the numbers of rows under the header."
            )
        body = body.drop(index=skipped)
        sheet.notes.append(f"Left out {name_rows(skipped)}, as asked.")
    for old, new in sheet.hints.rename.items():
        header, body = _rename_cells(sheet, header, body, str(old), "" if new is None else str(new))
    return HeaderAndBody(header, body)


def _rename_cells(
    sheet: Sheet, header: list[object], body: pd.DataFrame, old: str, new: str
) -> HeaderAndBody:
    """Put `new` in place of each header and cell whose whole text is `old`.

    If there is none, `old` may be a name in a cell that lists a poll's answers.
    """
    if not old.strip():
        raise sheet.error("a blank cannot be renamed. Give the text of a cell or a header.")
    header, body = list(header), body.copy()
    places = []
    for position, typed in enumerate(header):
        if _comparable(typed) == _comparable(old):
            header[position] = new
            places.append("the header")
        cells = body.iloc[:, position]
        is_old = _cells_equal(cells, old)
        if is_old.any():
            body.isetitem(position, cells.astype("str").mask(is_old, new).array)
            places.append(f"{counted(int(is_old.sum()), 'cell')} of {typed}")
    places = places or _rename_in_lists(body, header, old, new)
    if not places:
        raise sheet.error(
            f"no cell or header is {old!r}, so it cannot be renamed. Correct the hint."
        )
    sheet.notes.append(f"Read {old!r} as {new!r} in {listed(places)}, as asked.")
    return HeaderAndBody(header, body)


def _rename_in_lists(body: pd.DataFrame, header: list[object], old: str, new: str) -> list[str]:
    """Rename a candidate within cells such as "Brown 46, Moreno 44", and return where."""
    entry = re.compile(rf"(^|[,;] ?){re.escape(old.strip())}(?=:? \d)", re.IGNORECASE)
    places = []
    for position, typed in enumerate(header):
        cells = body.iloc[:, position].astype("str")
        is_list = cells.str.contains(r"\d ?%?[,;]")
        renamed = cells[is_list].str.replace(entry, lambda match: match[1] + new, regex=True)
        if count := int((renamed != cells[is_list]).sum()):
            body.isetitem(position, cells.mask(is_list, renamed).array)
            places.append(f"{counted(count, 'cell')} of {typed}")
    return places


def _comparable(cell: object) -> str:
    """Return a cell's text without its case and spacing. Punctuation stays: OK* is not OK."""
    # A year that was stored as a float reads 2020.0.
    return " ".join(str(cell).casefold().split()).removesuffix(".0")


def _cells_equal(cells: pd.Series, value: object) -> pd.Series:
    """Return whether each cell has this value. An empty value stands for a blank cell."""
    if value is None or not str(value).strip():
        return cells.isna()
    return each_distinct(cells.astype("str"), _comparable).eq(_comparable(value))


def apply_hints(sheet: Sheet) -> None:
    """Filter, rename and add to a tidy table's cells, as the user's hints ask.

    Hints are options such as `--where`, `--column` and `--value`, which spare the user from editing
    a file. Rows are filtered first, since `where` and `drop` go by the file's own headers.
    Afterwards `sheet.hints` has standard names for keys, such as `unit` where the user wrote
    `state`.
    """
    _drop_rows(sheet)
    _keep_matching_rows(sheet)
    _ignore_columns(sheet)
    hints = sheet.hints
    columns = {_standard_name(key): sheet.named(header) for key, header in hints.column.items()}
    constants = {_standard_name(key): str(value) for key, value in hints.value.items()}
    _refuse_constants_that_have_a_column(sheet, constants)
    _rename_columns(sheet, columns)
    _add_constant_columns(sheet, constants)
    sheet.hints = replace(hints, column=columns, value=constants)


def _standard_name(key: str) -> str:
    """Return the readers' name for what a hint's key refers to: `state` gives `unit`.

    Only the first synonym in the vocabulary counts, since later ones can mean several things.
    """
    name = normalise(key)
    for standard_name, headers in HEADERS.items():
        if name in headers[:2]:  # The standard name itself, and its first synonym.
            return standard_name
    return name


def _drop_rows(sheet: Sheet) -> None:
    """Leave out the rows that a `drop` hint names. Refuse a value that no row has."""
    all_cells = sheet.cells
    for header, unwanted_values in sheet.hints.drop.items():
        column = sheet.named(header)
        for value in as_list(unwanted_values):
            rows = all_cells.index[_cells_equal(all_cells[column], value)]
            shown = "blank" if value in (None, "") else repr(str(value))
            if rows.empty:
                raise sheet.error(
                    f"no row's {header} is {shown}, so none is dropped. Correct the hint."
                )
            sheet.notes.append(f"Left out {name_rows(rows)}, as asked: {header} is {shown}.")
            sheet.cells = sheet.cells.drop(index=rows, errors="ignore")
    if sheet.cells.empty:
        raise sheet.error(f"no row is left to read. {' '.join(sheet.notes)}")


def _ignore_columns(sheet: Sheet) -> None:
    """Leave out the columns that an `ignore` hint names, by their headers or by their places."""
    if not sheet.hints.ignore:
        return
    column_at = {position: column for column, position in sheet.positions.items()}
    ignored = []
    for header in sheet.hints.ignore:
        place = _COLUMN_BY_PLACE.fullmatch(normalise(header))
        if place and place[0] not in sheet.cells and int(place[1]) in column_at:
            ignored.append(column_at[int(place[1])])
        else:
            ignored.append(sheet.named(header))
    sheet.cells = sheet.cells.drop(columns=ignored)
    sheet.notes.append(f"Ignored, as asked: {', '.join(sheet.hints.ignore)}.")
    for column in dict.fromkeys(ignored):
        # Headers are evidence of the election and the office, which this one must no longer be.
        del sheet.headers[column]
        namesake = column + REPEAT_MARK
        if namesake in sheet.cells:
            sheet.cells = sheet.cells.rename(columns={namesake: column})
            sheet.headers[column] = sheet.headers.pop(namesake)
    if sheet.cells.empty:
        raise sheet.error("every column is ignored. Keep those that are to be read.")


def _keep_matching_rows(sheet: Sheet) -> None:
    """Set aside the rows that fail a `where` hint. Case and punctuation do not matter."""
    for header, wanted in sheet.hints.where.items():
        column = sheet.named(header)
        sheet.used[column] = f"only {wanted}"
        # A year that was stored as a float reads 2020.0.
        cells = sheet.cells[column].map(normalise).str.removesuffix(".0")
        sheet.set_aside(cells != normalise(wanted), f"{header} is not {wanted}")


def _refuse_constants_that_have_a_column(sheet: Sheet, constants: dict[str, str]) -> None:
    """Refuse a `value` hint for something that the file already states in a column.

    Such a hint, as in `--value state=PA`, sets one value for every row, and so would override what
    the file says.
    """
    for name in constants:
        column = sheet.column(name)
        if column:
            raise sheet.error(
                f"{sheet.typed(column)} already gives each row's {name}. Give no value."
            )


def _rename_columns(sheet: Sheet, column_by_new_name: dict[str, str]) -> None:
    """Give columns their new names, keeping the typed headers for messages."""
    renamed = {name: sheet.cells[column] for name, column in column_by_new_name.items()}
    sheet.cells = sheet.cells.drop(columns=list(column_by_new_name.values())).assign(**renamed)
    sheet.headers |= {name: sheet.typed(column) for name, column in column_by_new_name.items()}


def _add_constant_columns(sheet: Sheet, constants: dict[str, str]) -> None:
    """Add a column for each `value` hint, with that value in every row."""
    sheet.cells = sheet.cells.assign(**constants)
    sheet.headers |= {name: f"{value} (as given)" for name, value in constants.items()}
