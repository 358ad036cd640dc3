"""Results by county in which only the counties' FIPS codes say which state each is in."""

import re

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_unit
from ballotbench.readers.elections import row_units

_COUNTY_CODE = re.compile(r"(?:0500000US)?(?P<state>\d\d?)(?P<county>\d{3})(?:\.0)?")
"""As in 39049 for Franklin County, Ohio. A spreadsheet drops the 0 of 01001."""
_CODE_HEADER = re.compile("fips|geo_?id")


def take_states_from_county_codes(sheet: Sheet) -> None:
    """Add columns of states and counties, if the file has counties' codes and names no states."""
    # The code of a House district has four digits too.
    if sheet.data.races.office.has_districts or _names_states(sheet):
        return
    for column in filter(_CODE_HEADER.search, sheet.cells):
        codes = sheet.cells[column].astype("str")
        states = values.each_distinct(codes, _state_of_county).astype("str")
        if states.notna().mean() > 0.5:
            # Any other cell stays as it is, to be read or refused as the name of a state.
            sheet.cells["unit"] = states.fillna(codes)
            sheet.cells["county"] = codes
            sheet.headers |= dict.fromkeys(["unit", "county"], sheet.typed(column))
            sheet.cells = sheet.cells.drop(columns=column)
            sheet.notes.append(
                f"{sheet.typed(column)} holds counties' codes, which give the state."
            )
            return


def _names_states(sheet: Sheet) -> bool:
    column = row_units.unit_column(sheet)
    if not column:
        return False
    states = values.each_distinct(sheet.cells[column], row_units.finder(sheet))
    return bool(states.notna().mean() > 0.5)


def _state_of_county(code: str) -> str | None:
    match = _COUNTY_CODE.fullmatch(code)
    return find_unit(match["state"]) if match else None
