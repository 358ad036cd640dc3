"""Which office each row is of, and keeping only its general election's rows."""

import re

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import (
    find_district,
    find_state,
    names_a_district,
    race_mark_of,
)
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections import row_units

RUN_OFF = r"(?i)run.?off"
_ANY_OFFICE = r"(?i)^[psgh]$|pres|sen|house|gov|congress|repres|assembly"
"""The usual offices in election files, whether or not we forecast them."""
_PRIMARY = r"(?i)^pri$|(?<!jungle.)primar|caucus|-p$"
"""As in "Primary" and "Pres-P". Louisiana's "jungle primary" is its general election."""
_PRIMARY_IN_A_NAME = r"(?i)(?<!jungle.)\bprimary\b|\bcaucus|\b(dem|rep|gop)\w* run.?off"
_NOT_A_UNIT = (
    r"(?i)^(ec|electoral.(college|votes?)|percent\w*:?"
    r"|pr|vi|gu|mp|as|puerto rico|guam|.*(islands|samoa))$"
)
"""A summary row such as "Electoral College", or a territory."""


def office_column(sheet: Sheet) -> str | None:
    """Return the column that says which office each row is of, if there is one."""
    for column in sheet.find(HEADERS["office"]):
        if column.startswith("office"):
            return column
        # A header such as "race" does not settle it, so some cell must name an office.
        for cell in sheet.cells[column].dropna().unique():
            if re.search(_ANY_OFFICE, str(cell)) or values.offices_in(cell):
                return column
    return None


def keep_general_election(sheet: Sheet, *, run_offs: bool = False) -> None:
    """Set aside the rows of other offices, primaries and summaries, and run-offs unless asked for.

    This comes before any row is checked, so that a fault in a row that is not used does no harm.
    """
    office = sheet.data.races.office
    column_of_offices = office_column(sheet)
    if column_of_offices:
        _keep_office(sheet, column_of_offices)
    # If the general election has no run-offs, a run-off can only be a primary's.
    run_off_reason = "on a run-off" if office.has_runoffs else "on a primary"
    for column in filter(None, [column_of_offices, sheet.use("stage")]):
        sheet.set_aside(values.matching(sheet, column, _PRIMARY).eq(True), "on a primary")
        if not run_offs:
            sheet.set_aside(values.matching(sheet, column, RUN_OFF).eq(True), run_off_reason)
    # A race's name may show its stage, as "Ohio Governor - Republican Primary" does.
    if names := row_units.unit_column(sheet):
        _keep_races_of_office(sheet, names)
        sheet.set_aside(values.matching(sheet, names, _PRIMARY_IN_A_NAME).eq(True), "on a primary")
        sheet.set_aside(values.matching(sheet, names, r"(?i)\brecall\b").eq(True), "on a recall")
        if not run_offs:
            sheet.set_aside(values.matching(sheet, names, RUN_OFF).eq(True), run_off_reason)
    for column in dict.fromkeys(filter(None, [*sheet.find(HEADERS["unit"]), names])):
        not_a_unit = values.matching(sheet, column, _NOT_A_UNIT).eq(True)
        sheet.set_aside(not_a_unit, f"a summary, or a place with no {office.words.seats}")


def _keep_races_of_office(sheet: Sheet, column: str) -> None:
    """Set aside the races whose names show another office, as AZ-S1 does among the districts.

    If they all do, the user has chosen the wrong office, which a later check tells them.
    """
    office, names = sheet.data.races.office, sheet.cells[column]
    if office.has_districts:
        is_other = values.each_distinct(names, _names_a_statewide_race).eq(True)
    elif office.named_by_state:
        is_other = values.each_distinct(names, _could_be_a_district).eq(True)
        # NE-2 may be Nebraska's second Senate race, unless the file also has a name like TX-7.
        if all(map(find_state, names[is_other].unique())):
            return
    else:
        return
    if not is_other.all():
        sheet.set_aside(is_other, "on another office")


def _names_a_statewide_race(name: object) -> bool:
    return bool(find_state(name)) and not find_district(name)


def _could_be_a_district(name: object) -> bool:
    mark = race_mark_of(name)
    return names_a_district(name) and (not mark or mark.isdigit())


def _keep_office(sheet: Sheet, column: str) -> None:
    """Set aside the rows whose office, in `column`, is not the one being read.

    If that would leave no row, the user has probably chosen the wrong office, so the error says
    which option to give.
    """
    sheet.used[column] = "office"
    is_other = values.matching(sheet, column, sheet.data.races.office.cell_pattern).eq(False)
    if is_other.all():
        named = values.offices_in(sheet.cells[column].iloc[0])
        if named:
            raise sheet.error(
                "no row is left to read, as all are on another office. "
                f"Give {sheet.hints.office_flag(named[0].name)}.",
                values.office_offers(sheet, named),
            )
    sheet.set_aside(is_other, "on another office")
