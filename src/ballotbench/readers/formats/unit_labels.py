"""Columns that write a state with its electors, as in "Alaska (3)"."""

import re

from ballotbench.readers.cells.content_kinds import first_cells, mostly
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_unit

_ELECTORS = re.compile(r"(?i)\s*[(\[](\d{1,3})\s*(?:evs?|electors?|(?:electoral )?votes?)?[)\]]$")
_LAST_DISTRICT_OR_CLASS = 3


def remove_electors_from_names(sheet: Sheet) -> None:
    """Leave only the unit's name in a column whose cells mostly read as "Alaska (3)" does.

    The whole column decides, since "Maine (2)" alone could be a district, and "Ohio (3)" a Senate
    seat's class. Some number must be too large to be either.
    """
    names_by_column = {}
    for column in sheet.cells.select_dtypes("str"):
        sample = first_cells(sheet.cells[column])
        electors = [int(match[1]) for match in map(_ELECTORS.search, sample) if match]
        if len(electors) <= len(sample) / 2 or max(electors) <= _LAST_DISTRICT_OR_CLASS:
            continue
        names = sheet.cells[column].str.replace(_ELECTORS, "", regex=True)
        if mostly(find_unit, first_cells(names)):
            names_by_column[column] = names
    # Several such columns are lists of states, as under each rating, and none names the rows.
    if len(names_by_column) == 1:
        [(column, names)] = names_by_column.items()
        sheet.cells[column] = names
        sheet.notes.append(f"The numbers in brackets in {sheet.typed(column)} are not read.")
