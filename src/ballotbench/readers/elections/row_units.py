"""Which unit each row is of, such as OH or ME-2, and what to offer if that is unclear."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import first_cells, mostly
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import (
    SPECIAL,
    find_district,
    find_state,
    find_unit,
    names_a_district,
    nearest_unit,
    parse_unit,
    race_mark_of,
    state_within,
)
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    surname,
    words,
)
from ballotbench.readers.elections import districts
from ballotbench.readers.offers import Offer, UnclearFile

WHOLE_STATE = r"(?i)0*(\.0)?|al|at.large|state.?wide|total|all"
"""What a district column holds for a whole state, such as "00", "At large" or nothing."""
_WHOLE_COUNTRY = re.compile(
    r"(?i)general|generic|nat(ion|'?l)|overall|country|popular|^all\b|u\.?s\b"
)
"""What some files call the nation, as in "General Election" and "Natl"."""
_NATIONAL_FILE = re.compile(r"(?i)national|popular|generic")
_AROUND_DISTRICT_NUMBER = r"^\D*0*(?=\d)|(?<=\d)(\.0|\D*)$"
"""All but the 2 in "District 02", "2nd" and "2.0"."""
_CENSUS_HEADERS = ("geoid", "geo_id")
_CELLS_SAMPLED = 200
"""How many cells of a column are looked up to tell whether it holds units."""
_LONGEST_CODE = 3


def finder(sheet: Sheet) -> Callable[[object], str | None]:
    """Return the function that turns a cell into a unit's code, or into None if it names none.

    Where files name a race by its state, it gives the state, and `contests` then finds the race.
    """
    races = sheet.data.races
    if races.office.has_districts:
        return find_district
    return find_state if races.office.named_by_state else partial(find_unit, races=races)


def unit_column(sheet: Sheet) -> str | None:
    """Return the column that names the units: the first in which most cells are known units."""
    if "unit" in sheet.hints.column or "unit" in sheet.hints.value:
        return "unit"
    by_header = sheet.find(HEADERS["unit"])
    # Many counties and towns bear the name of a state.
    smaller_places = sheet.find([*HEADERS["county"], *HEADERS["precinct"]])
    text_columns = sheet.cells.select_dtypes("str").columns.difference(smaller_places, sort=False)
    if sheet.data.races.office.has_districts:
        by_header += sheet.find(_CENSUS_HEADERS)
        # A column of whole names such as TX-07 says more than a column of states beside it.
        if column := districts.column_of_names(sheet):
            return column
    find = finder(sheet)
    for column in [*by_header, *text_columns]:
        sample = first_cells(sheet.cells[column])
        if column not in by_header:
            # A bare number is a state's FIPS code only under a header that says so.
            sample = [cell if re.search("[A-Za-z]", cell) else "" for cell in sample]
        if mostly(find, sample):
            return str(column)
    return by_header[0] if by_header else None


def units(sheet: Sheet, blank: str | None = None, *, parts: bool = False) -> pd.Series:
    """Return each row's unit, such as OH or ME-2.

    Args:
        sheet: The file.
        blank: The unit that a blank cell stands for. Without one, a blank cell is a problem.
        parts: Whether a row may be of a part of a unit, such as a county, as votes can be.
    """
    column = unit_column(sheet)
    if not column:
        districts.refuse_named_districts(sheet)
        raise no_units_error(sheet, unit_offers(sheet))
    sheet.used[column] = "unit"
    codes = unit_cells(sheet, column)
    if blank is None:
        values.require(sheet, column)
    else:
        codes = codes.mask(sheet.cells[column].isna(), blank)
    if not parts:
        smaller_place = sheet.column("county") or sheet.column("precinct")
        if smaller_place:
            header = sheet.typed(smaller_place)
            raise sheet.error(
                f"{header} names parts of states. Give whole states.",
                [
                    Offer(
                        {"ignore": [header]},
                        f"Each row is of a whole state, whatever its {header}.",
                    )
                ],
            )
    if sheet.data.races.office.has_districts:
        return districts.with_numbers(sheet, column, codes)
    if sheet.data.races.office.named_by_state:
        if not parts:
            districts.refuse_numbered_districts(sheet, column)
        return codes
    return _with_districts(sheet, codes, can_add_up=parts)


def no_units_error(sheet: Sheet, offers: list[Offer]) -> UnclearFile:
    """Return the refusal of a file in which no column names the units."""
    advice = sheet.hints.advice
    return sheet.error(
        f"no column names the states. Name one with {advice('column', 'state', 'HEADER')}, "
        f"or give the file's state, or US, with {advice('value', 'state', 'PA')}.",
        offers,
    )


def unit_offers(sheet: Sheet) -> list[Offer]:
    """Offer the columns whose cells have a state among other words, and the file's own state."""
    offers = []
    for column in sheet.cells.select_dtypes("str"):
        sample = sheet.cells[column].dropna().head(_CELLS_SAMPLED)
        if values.each_distinct(sample, state_within).count() > len(sample) / 2:
            header = sheet.typed(column)
            offers.append(Offer({"column": {"state": header}}, f"{header} names the states."))
    path = Path(sheet.name)
    # A data folder's file is named for its table, but the folder may be named for the state.
    name = path.parent.name if sheet.hints.from_yaml else path.stem
    if state := state_within(name) or (NATION if _NATIONAL_FILE.search(name) else None):
        offers.append(Offer({"value": {"state": state}}, f"The whole file is about {state}."))
    return offers


def _with_districts(sheet: Sheet, codes: pd.Series, can_add_up: bool) -> pd.Series:
    """Return the states' codes joined with any district column, so that ME and 2 give ME-2.

    A district that has no elector of its own, such as Ohio's 3rd, keeps its state's code. That is
    recorded as a problem, unless `can_add_up` says that the rows hold figures, such as votes, that
    can be summed to the state's.
    """
    column = sheet.use("district")
    if not column:
        return codes
    numbers = sheet.text("district").str.replace(_AROUND_DISTRICT_NUMBER, "", regex=True)
    is_district = ~numbers.str.fullmatch(WHOLE_STATE) & codes.isin(sheet.data.races.states)
    names = (codes + "-" + numbers)[is_district]
    named = values.each_distinct(names, finder(sheet)).reindex(codes.index)
    if not can_add_up:
        fix = "Give whole states, or Maine's and Nebraska's districts."
        has_no_elector = is_district & named.isna()
        sheet.complain(has_no_elector, column, f"awards no elector of its own. {fix}")
        if has_no_elector.any():
            sheet.offers += values.office_offers(sheet, [districts.office_with_districts()])
    return named.astype("str").fillna(codes)


def unit_cells(sheet: Sheet, column: str) -> pd.Series:
    """Return a column's cells as units' codes, and record a problem for each that is unknown."""
    cells = sheet.cells[column]
    codes = values.each_distinct(cells, finder(sheet)).astype("str")
    explain = cache(partial(_explain_unknown_unit, sheet))
    unknown = cells.notna() & codes.isna()
    sheet.problems += sheet.by_row(unknown, lambda row: explain(cells.loc[[row]].iloc[0]))
    if unknown.any():
        _offer_known_names(sheet, cells[unknown].astype("str").unique(), set(codes.dropna()))
    return codes


def _offer_known_names(sheet: Sheet, unknown_cells: Sequence[str], states_read: set[str]) -> None:
    """Offer to rename the cells that seem to misspell a unit, or to name one among other words."""
    races = sheet.data.races
    office = races.office
    new_names = {}
    for cell in unknown_cells[:_CELLS_SAMPLED]:
        if other_office := _office_of_district(sheet, cell):
            sheet.offers += values.office_offers(sheet, [other_office])
            return
        if find_state(cell):  # It is understood, as a race of another office.
            other_office = _office_of_race_name(cell)
            if not office.named_by_state and not race_mark_of(cell).isdigit():
                sheet.offers += values.office_offers(sheet, [other_office])
            return
        # A short code is close to anything, and DC is no misspelling, though it has no senators.
        if len(cell) <= _LONGEST_CODE or find_unit(cell):
            continue
        state = None if office.has_districts else state_within(cell)
        first_part = re.split(r"[\n\r_]", cell)[0]
        is_second_race = state in states_read or race_mark_of(cell) == SPECIAL
        if state and (race := _race_of_named_nominee(sheet, state, cell)):
            new_names[cell] = race
        elif state and is_second_race and office.has_seat_classes:
            new_names[cell] = f"{state}-{SPECIAL}"
        elif unit := finder(sheet)(first_part) or state or nearest_unit(cell, races):
            new_names[cell] = unit
            states_read.add(unit)
        elif _WHOLE_COUNTRY.search(cell) and NATION not in states_read:
            new_names[cell] = NATION
    if new_names:
        pairs = [f"{cell!r} is {unit}" for cell, unit in new_names.items()]
        sheet.offer({"rename": new_names}, f"This supposes that {listed(pairs)}.")


def _race_of_named_nominee(sheet: Sheet, state: str, cell: str) -> str | None:
    """Return the race that a cell such as "MN-Smith" means, in the last year that had two."""
    nominees = sheet.data["nominees"]
    years = nominees.loc[nominees["unit"] == f"{state}-{SPECIAL}", "election"]
    in_state = nominees[nominees["unit"].str.startswith(state) & nominees["election"].isin(years)]
    named = in_state[in_state["name"].map(surname).isin(words(cell, {}))]
    return str(named.sort_values("election")["unit"].iloc[-1]) if len(named) else None


def _explain_unknown_unit(sheet: Sheet, cell: object) -> str:
    """Return the message for a cell that names no place or race of the office being read.

    A cell such as "DC" among Senate races, or "GA special" among presidential ones, suggests that
    the wrong office was chosen. Any other cell is treated as a misspelling.
    """
    races = sheet.data.races
    adjective = races.office.words.adjective
    if other_office := _office_of_district(sheet, cell):
        return (
            f"{cell!r} is no {adjective} race. Give {sheet.hints.office_flag(other_office.name)}."
        )
    if races.office.named_by_state:
        if find_unit(cell):
            return f"{cell} has no {adjective} race. Is this the president's file?"
    elif find_state(cell) and not race_mark_of(cell).isdigit():
        flag = sheet.hints.office_flag(_office_of_race_name(str(cell)).name)
        return f"{cell!r} is no {adjective} race. Give {flag}."
    if races.office.named_by_state and (state := state_within(cell)):
        return f"{cell!r} names no race that is known. Write it as {state}, or {state}-{SPECIAL}."
    try:
        return parse_unit(cell, races)
    except UserError as error:
        return str(error)


def _office_of_district(sheet: Sheet, cell: object) -> Office | None:
    """Return the office to suggest for a cell such as "TX-07", if the one being read has none.

    A number up to 3 suggests nothing, since it may be a Senate class or an elector's district.
    """
    if sheet.data.races.office.has_districts or find_state(cell) or not names_a_district(cell):
        return None
    return districts.office_with_districts()


def _office_of_race_name(name: str) -> Office:
    """Guess the office of a race that is named as in "Ohio Governor", "OH-G1" or "OH special".

    The guess serves only to suggest an option in an error message.
    """
    statewide = [office for office in all_offices() if office.named_by_state]
    for word in re.findall("[A-Za-z]+", name):
        for office in values.offices_in(word):
            if office in statewide:
                return office
    # Otherwise guess the office whose races most need marks such as "special" or "class 2".
    return next(office for office in statewide if office.has_seat_classes)
