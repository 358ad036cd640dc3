"""What a file gives to tell a state's two Senate races apart. See `contests`."""

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import SPECIAL, race_mark_of
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections import row_units
from ballotbench.readers.offers import Offer

REGULAR = "regular"
_PLACES = ("second", "first")
"""The values of the hint `special` that say which of a state's two rows is the special election."""
_MOST_LABELS = 6


def read_marks(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return each row's mark: the label, such as `class 2`, for which of a state's races it is.

    Files put this in the state's name, or in a column for the class, the office or the stage. The
    first of these that gives a row a mark is used. A row without one gets the empty text.
    """
    unit_column = row_units.unit_column(sheet)
    class_columns = sheet.find([*HEADERS["class"], "district"])
    other_columns = sheet.find([*HEADERS["office"], *HEADERS["stage"]])
    marks = pd.Series("", sheet.cells.index, "str")
    for column in filter(None, [unit_column, *class_columns, *other_columns]):
        cells = sheet.cells[column].astype("str")
        if column in class_columns and column != unit_column:
            cells = "class " + cells
        column_marks = values.each_distinct(cells, race_mark_of).fillna("")
        if column_marks.ne("").any():
            sheet.used.setdefault(column, "which of a state's races")
            marks = marks.mask(marks == "", column_marks)
    if sheet.hints.value.get("special") in _PLACES:
        return _mark_by_order(sheet, rows, marks)
    return _apply_special_column(sheet, marks)


def special_rows(sheet: Sheet) -> pd.Series:
    """Return which rows are of a special election, by their office, their stage or a flag."""
    marks = pd.Series("", sheet.cells.index, "str")
    for column in sheet.find([*HEADERS["office"], *HEADERS["stage"]]):
        marks = marks.mask(values.matching(sheet, column, f"(?i){SPECIAL}").eq(True), SPECIAL)
    return _apply_special_column(sheet, marks) == SPECIAL


def _apply_special_column(sheet: Sheet, marks: pd.Series) -> pd.Series:
    """Return the rows' marks, corrected by any yes-or-no column for special elections.

    A mark says which of a state's races a row is of. A yes overrides it with `special`. A no gives
    `regular` only to a row that has no mark, since a class is the more exact.
    """
    column = sheet.use("special")
    if not column:
        return marks
    cells = sheet.text("special").str.lower()
    is_special = cells.isin([*values.TRUE_WORDS, SPECIAL, "x"])
    # Any other cell must be a word for false. Parsing records those that are not.
    values.flags(sheet.part(~is_special & (cells != REGULAR)), column)
    is_regular = ~is_special & (marks == "") & sheet.cells[column].notna()
    return marks.mask(is_special, SPECIAL).mask(is_regular, REGULAR)


def _has_two_races(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return whether each row's state has a special election beside its regular one."""
    calendar = pd.MultiIndex.from_frame(sheet.data.races.table[["election", "unit"]])
    specials = pd.MultiIndex.from_arrays([rows["election"], rows["unit"] + f"-{SPECIAL}"])
    return pd.Series(specials.isin(calendar), rows.index)


def _place_in_pair(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return `first` or `second` for the rows of each state with two races and two rows."""
    of_two_races = rows[_has_two_races(sheet, rows)]
    pairs = of_two_races.groupby(
        list(rows.filter(["election", "unit", "forecaster", "date"])), dropna=False
    )
    places = pairs.cumcount().map({0: "first", 1: "second"})
    return places[pairs["unit"].transform("size") == 2].reindex(rows.index)


def _mark_by_order(sheet: Sheet, rows: pd.DataFrame, marks: pd.Series) -> pd.Series:
    """Mark as special the first or the second of a state's two rows, as the user has said."""
    sheet.used["special"] = "which of a state's two rows is the special election"
    is_special = _place_in_pair(sheet, rows) == sheet.hints.value["special"]
    return marks.mask(is_special.reindex(marks.index, fill_value=False), SPECIAL)


def refuse_unread_marks(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Refuse a file whose unused column seems to tell apart two races that were read as one.

    `rows` has each row's `election`, its state in `unit`, its `mark` and the `race` that it was
    given. If nothing tells two rows apart, their order is offered, in case the file is refused.
    """
    if not sheet.data.races.office.has_seat_classes or "special" in sheet.used:
        return
    by_state = rows.groupby(["election", "unit"])["race"]
    pooled = rows[_has_two_races(sheet, rows) & (by_state.transform("nunique") == 1)]
    pooled = pooled[pooled["mark"] == ""]
    if pooled.empty:
        return
    for column in sheet.cells.columns.difference(list(sheet.used), sort=False):
        cells = sheet.cells.loc[pooled.index, column].astype("str").fillna("")
        if not 1 < cells.nunique() <= _MOST_LABELS:
            continue
        in_cells = cells.str.contains(SPECIAL, case=False).any()
        if not in_cells and SPECIAL not in column:
            continue
        header = sheet.typed(column)
        holds = "class" if in_cells else "special"
        raise sheet.error(
            f"{pooled['unit'].iloc[0]} has two races, and {header} may say which a row is of.",
            [
                Offer({"column": {holds: header}}, f"{header} marks the special election."),
                Offer({"ignore": [header]}, f"{header} is not used.", last_resort=True),
            ],
        )
    if _place_in_pair(sheet, pooled).notna().all():
        for place in _PLACES:
            meaning = f"The {place} of a state's two rows is its special election."
            sheet.offer({"value": {"special": place}}, meaning)
