"""Which district a row is of, for an office whose races are held in numbered districts.

A row that names only a state, or its seat at large, keeps the state's code until its election is
known, since Montana had one seat in 2020 and two in 2022.
"""

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.readers.cells import values
from ballotbench.readers.cells.districts import AT_LARGE, district_number
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import (
    district_in_election,
    find_district,
    find_state,
    names_a_district,
    no_such_district,
)
from ballotbench.readers.cells.vocabulary import HEADERS

DISTRICT_HEADERS = (*HEADERS["district"], "seat_number", "dist", *HEADERS["class"])
_HIGHEST_NUMBER = 99
"""A higher one is a census code, which has the state in it."""
_HIGHEST_OTHER_NUMBER = 3
"""A number up to this may also be a Senate class, or the district of an elector."""
_CELLS_SAMPLED = 200
_FEW_STATES = 3
_MOST_CELLS = 0.8
_RACE = ["election", "unit"]


def office_with_districts() -> Office:
    """Return the office to suggest for a file of districts."""
    return next(office for office in all_offices() if office.has_districts)


def column_of_names(sheet: Sheet) -> str | None:
    """Return the first column in which most cells name a district in full, as TX-07 does."""
    for column in sheet.cells.select_dtypes("str"):
        sample = sheet.cells[column].dropna().head(_CELLS_SAMPLED)
        if sum(map(names_a_district, sample)) > len(sample) / 2:
            return str(column)
    return None


def lists_districts(sheet: Sheet) -> bool:
    """Return whether a file names districts in full that can be no other office's races."""
    column = column_of_names(sheet)
    if column is None:
        return False
    names = sheet.cells[column].dropna().unique()
    # The number in "California (54)" counts its electors.
    return not all(find_state(name) or name.endswith(")") for name in names)


def refuse_named_districts(sheet: Sheet) -> None:
    """Refuse a file of districts such as TX-07, if it is being read for an office of states."""
    if not sheet.data.races.office.has_districts and lists_districts(sheet):
        _refuse_districts(sheet, str(column_of_names(sheet)))


def refuse_numbered_districts(sheet: Sheet, unit_column: str) -> None:
    """Refuse a column of districts' numbers, so that Texas's 7th does not pass for all Texas."""
    column = sheet.column("district")
    if column and column != unit_column:
        numbers = values.each_distinct(sheet.cells[column], district_number).astype(float)
        if numbers.between(_HIGHEST_OTHER_NUMBER, _HIGHEST_NUMBER, inclusive="right").any():
            _refuse_districts(sheet, column)


def _refuse_districts(sheet: Sheet, column: str) -> None:
    office = office_with_districts()
    raise sheet.error(
        f"{sheet.typed(column)} names the districts of {office.words.adjective} races. "
        f"Give {sheet.hints.office_flag(office.name)}, or a row for each whole state.",
        values.office_offers(sheet, [office]),
    )


def with_numbers(sheet: Sheet, unit_column: str, codes: pd.Series) -> pd.Series:
    """Join the states in `codes` with the file's column of districts, so that TX and 7 give TX-7.

    That column may also name districts in full. A row that names two different places is a problem.
    """
    columns = [
        column
        for column in sheet.find(DISTRICT_HEADERS)
        if column != unit_column and sheet.cells[column].count()
    ]
    if not columns:
        _offer_columns_of_numbers(sheet, codes)
        return codes
    column = columns[0]
    sheet.used[column] = "district"
    cells = sheet.cells[column]
    numbers = values.each_distinct(cells, district_number).astype("Int64")
    states = codes.str[:2]
    joined = states.where(numbers.eq(AT_LARGE).fillna(False), states + "-" + numbers.astype("str"))
    in_full = values.each_distinct(cells, find_district).astype("str")
    districts = joined.where(numbers.le(_HIGHEST_NUMBER).fillna(False), in_full)

    is_given = cells.notna() & codes.notna() & (codes != NATION)
    sheet.complain(is_given & districts.isna(), column, "is no district. Give its number, or AL.")
    is_read = is_given & districts.notna()
    is_other_state = districts.str[:2] != states
    # A seat at large is also numbered 1.
    is_other_number = (codes != states) & (
        districts.mask(districts == states, states + "-1") != codes
    )
    fault = f"does not agree with {sheet.typed(unit_column)}. Correct one of them."
    sheet.complain(is_read & (is_other_state | is_other_number), column, fault)
    return codes.mask(is_read, districts)


def _offer_columns_of_numbers(sheet: Sheet, codes: pd.Series) -> None:
    """Offer the unused columns that could number the districts, in case the file is refused."""
    if codes.str.contains("-").any():
        return
    for column in sheet.cells.columns.difference(list(sheet.used), sort=False):
        cells = sheet.cells[column].dropna().head(_CELLS_SAMPLED)
        numbers = values.each_distinct(cells, district_number).astype(float)
        if codes.nunique() > _FEW_STATES and numbers.dropna().diff().dropna().gt(0).all():
            continue  # It numbers the rows, since districts begin again in each state.
        if numbers.nunique() > 1 and numbers.le(_HIGHEST_NUMBER).mean() > _MOST_CELLS:
            header = sheet.typed(column)
            sheet.offer({"column": {"district": header}}, f"{header} numbers the districts.")


def in_calendar(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return each row's district in its `election`. One that did not exist then is a problem."""
    races = sheet.data.races
    units = rows["unit"].copy()
    faults = pd.Series(None, rows.index, "str")
    places = rows.loc[rows["unit"] != NATION, _RACE].dropna()
    for (year, place), labels in places.groupby(_RACE).groups.items():
        if district := district_in_election(place, races, int(year)):
            if district != place:
                units[labels] = district
        else:
            faults[labels] = no_such_district(place, races, int(year))
    sheet.problems += sheet.by_row(faults.notna(), lambda row: faults[[row]].iloc[0])
    return units
