"""Files whose headers join a state to a label, as `dem_OH` and `Ohio margin` do."""

from collections import defaultdict

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_unit
from ballotbench.readers.elections import row_units

_FEWEST_STATES = 3
_MOST_WORDS_IN_A_UNIT = 3


def stack_labelled_states(sheet: Sheet) -> None:
    """Turn columns such as `dem_OH` and `dem_PA` into a column of states and one headed `dem`.

    Each label then is a header like any other, which flags such as `--share` can name.
    """
    if row_units.unit_column(sheet):
        return
    columns_by_label = _columns_by_label(sheet)
    if not columns_by_label:
        return
    stacked = [column for columns in columns_by_label.values() for column in columns.values()]
    shared = sheet.cells.drop(columns=stacked)
    if len(shared) > 1 and not sheet.column("draw"):
        shared["draw"] = shared.index
    units = list(dict.fromkeys(unit for columns in columns_by_label.values() for unit in columns))
    parts = []
    for position, unit in enumerate(units):
        figures = {
            label: sheet.cells[columns[unit]]
            for label, columns in columns_by_label.items()
            if unit in columns
        }
        # The parts of row 7 are numbered from 7 to under 8, so that messages still name row 7.
        rows = shared.index + position / len(units)
        parts.append(shared.assign(unit=unit, **figures).set_axis(rows))
    sheet.notes.append(f"Headers such as {sheet.typed(stacked[0])} name a state and a figure")
    sheet.cells = pd.concat(parts).sort_index()
    for column in stacked:
        del sheet.headers[column]
    sheet.headers |= {label: label for label in columns_by_label}


def _columns_by_label(sheet: Sheet) -> dict[str, dict[str, str]]:
    """Return each unit's column under each label that several states share."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for column in sheet.cells:
        if find_unit(column) not in (None, NATION) and column != "id" and not column.isdigit():
            return {}  # The states have columns under their bare names.
        for label, unit in _splits(column).items():
            if holds_numbers(sheet.cells[column]):
                found[label].setdefault(unit, column)
    return {label: columns for label, columns in found.items() if len(columns) >= _FEWEST_STATES}


def _splits(column: str) -> dict[str, str]:
    """Return the unit at either end of a header, by the label that is left without it."""
    header_words = column.split("_")
    # The longest name goes first, so that West Virginia is not Virginia.
    for length in range(min(_MOST_WORDS_IN_A_UNIT, len(header_words) - 1), 0, -1):
        splits = {}
        for place, label in (
            (header_words[-length:], header_words[:-length]),
            (header_words[:length], header_words[length:]),
        ):
            unit = find_unit(" ".join(place))
            if unit and not place[0][0].isdigit():
                splits["_".join(label)] = unit
        if splits:
            return splits
    return {}
