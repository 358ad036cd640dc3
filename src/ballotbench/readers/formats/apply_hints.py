"""Carry out the user's hints on a table's rows and columns, before anything is read from it."""

from dataclasses import replace

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, normalise


def apply_hints(sheet: Sheet) -> None:
    """Filter, rename and add to a table's cells, as the user's hints ask.

    Hints are options such as `--where`, `--column` and `--value`, which spare the user from editing
    a file. Rows are filtered first, since `where` names columns by the file's own headers.
    Afterwards `sheet.hints` has standard names for keys, such as `unit` where the user wrote
    `state`.
    """
    _keep_matching_rows(sheet)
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
