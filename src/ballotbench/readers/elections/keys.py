"""Which rows of a file count, and whose they are: the same for forecasts, results and polls."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state, find_unit, mark_of, parse_unit
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    OFFICE_NAMES,
    PARTY_WORDS,
    Nominees,
    Role,
    election_named,
    party_of,
    role_of,
    words,
    year_in,
)  # fmt: skip

_OFFICES = r"(?i)^[psgh]$|pres|sen|house|gov|congress|repres|assembly"
_OURS = {
    "president": r"(?i)^p$|(?<!re)(?<!vice.)pres",
    "senate": r"(?i)^s$|(?<![a-z])(?<!state.)(us)?sen(at|(?![a-z]))",
    "governor": r"(?i)^g$|(?<!lieutenant.)(?<!lt.)(?<!lt\..)gov|gubernat",
}
_PRIMARY = r"(?i)^pri$|(?<!jungle.)primar|caucus|-p$"
RUN_OFF = r"(?i)run.?off"
_NO_UNIT = (
    r"(?i)^(ec|electoral.(college|votes?)|percent\w*:?"
    r"|pr|vi|gu|mp|puerto rico|guam|.*(islands|samoa))$"
)
WHOLE_STATE = r"(?i)0*(\.0)?|al|at.large|state.?wide|total|all"


def offices_in(cell: object) -> list[str]:
    return [office for office, pattern in _OURS.items() if re.search(pattern, str(cell))]


def matching(sheet: Sheet, column: str, pattern: str) -> pd.Series:
    """Whether each cell that is not blank matches."""
    return values.each_distinct(sheet.cells[column], lambda v: bool(re.search(pattern, str(v))))


def office_column(sheet: Sheet) -> str | None:
    for column in sheet.find(HEADERS["office"]):
        # A column headed race may hold anything.
        if column.startswith("office") or matching(sheet, column, _OFFICES).eq(True).any():
            return column
    return None


def keep_general_election(sheet: Sheet, *, run_offs: bool = False) -> None:
    """Set aside other offices, primaries and summaries, before any row is judged."""
    races = sheet.data.races
    if office := office_column(sheet):
        sheet.used[office] = "office"
        others = matching(sheet, office, _OURS[races.office.name]).eq(False)
        for other in offices_in(sheet.cells[office].iloc[0]) if others.all() else ():
            raise sheet.error(
                f"no row is left to read, as all are on another office. "
                f"Give {sheet.hints.office_flag(other)}."
            )
        sheet.set_aside(others, "on another office")
    for column in filter(None, [office, sheet.use("stage")]):
        sheet.set_aside(matching(sheet, column, _PRIMARY).eq(True), "on a primary")
        if not run_offs:
            later = matching(sheet, column, RUN_OFF).eq(True)
            sheet.set_aside(later, "on a primary" if races.national else "on a run-off")
    for column in sheet.find(HEADERS["unit"]):
        sheet.set_aside(
            matching(sheet, column, _NO_UNIT).eq(True),
            f"a summary, or a place with no {races.office.words.seats}",
        )


def finder(sheet: Sheet) -> Callable[[object], str | None]:
    """How a cell is looked up: as a unit, or as a state whose race is settled by the election."""
    races = sheet.data.races
    return partial(find_unit, races=races) if races.national else find_state


def unit_column(sheet: Sheet) -> str | None:
    """The column that names the units: by its header, or else by what it holds."""
    named = sheet.find(HEADERS["unit"])
    if "unit" in sheet.hints.column or "unit" in sheet.hints.value:
        return "unit"
    parts = sheet.find(name for key in ("county", "precinct") for name in HEADERS[key])
    for column in [*named, *sheet.cells.select_dtypes("str").columns.difference(parts, sort=False)]:
        sample = sheet.cells[column].dropna().head(200).astype("str")
        known = sample.map(finder(sheet)).notna() & (
            column in named or sample.str.contains("[A-Za-z]")
        )
        if len(sample) and known.mean() > 0.5:
            return str(column)
    return named[0] if named else None


def units(sheet: Sheet, blank: str | None = None, *, parts: bool = False) -> pd.Series:
    """Each row's unit, with any district. Only rows that can be added up may be smaller `parts`."""
    if not (column := unit_column(sheet)):
        advice = sheet.hints.advice
        raise sheet.error(
            f"no column names the states. Name one with {advice('column', 'state', 'HEADER')}, "
            f"or give the file's state, or US, with {advice('value', 'state', 'PA')}."
        )
    sheet.used[column], found = "unit", unit_cells(sheet, column)
    if blank is None:
        values.require(sheet, column)
    else:
        found = found.mask(sheet.cells[column].isna(), blank)
    for smaller in filter(None, [] if parts else map(sheet.column, ("county", "precinct"))):
        raise sheet.error(f"{sheet.typed(smaller)} names parts of states. Give whole states.")
    if sheet.data.races.national and (district := sheet.use("district")):
        number = sheet.text("district").str.replace(
            r"^\D*0*(?=\d)|(?<=\d)(\.0|\D*)$", "", regex=True
        )
        split = ~number.str.fullmatch(WHOLE_STATE) & found.isin(sheet.data.races.states)
        named = values.each_distinct((found + "-" + number)[split], find_unit).reindex(found.index)
        fault = (
            "awards no elector of its own. Give whole states, or Maine's and Nebraska's districts."
        )
        sheet.complain(split & named.isna() & (not parts), district, fault)
        found = named.astype("str").fillna(found)
    return found


def unit_cells(sheet: Sheet, column: str) -> pd.Series:
    cells, races = sheet.cells[column], sheet.data.races
    found = values.each_distinct(cells, finder(sheet)).astype("str")

    @cache
    def explain(text: object) -> str:
        if not races.national and find_unit(text):
            return f"{text} has no {OFFICE_NAMES[races.office.name]} race. Is this the president's file?"
        if races.national and find_state(text) and not mark_of(text).isdigit():
            office = "governor" if re.search(r"(?i)gov|-g\d", str(text)) else "senate"
            return f"{text!r} is no presidential race. Give {sheet.hints.office_flag(office)}."
        try:
            return parse_unit(text, races)
        except UserError as error:
            return str(error)

    unknown = cells.notna() & found.isna()
    sheet.problems += sheet.by_row(unknown, lambda row: explain(cells.loc[[row]].iloc[0]))
    return found


def stated_elections(sheet: Sheet, wanted: Sequence[int] = ()) -> pd.Series | None:
    """Each row's election if a column says it, once any but the `wanted` are set aside."""
    if not (column := sheet.use("election")):
        return None
    years = values.each_distinct(sheet.cells[column], values.year_of)
    if years.isin(wanted).any():
        sheet.set_aside(years.notna() & ~years.isin(wanted), "of another election")
    if not sheet.data.races.national:
        _keep_november(sheet, years)
    values.require(sheet, column)
    return values.elections(sheet, column)


def _keep_november(sheet: Sheet, years: pd.Series) -> None:
    """Lists also hold the races of odd years, recalls, and specials on days of their own."""
    other = years.loc[sheet.cells.index].astype(float) % 2 == 1
    for column in filter(None, [sheet.column("election_date")]):
        days = dates(replace(sheet.trial(), hints=replace(sheet.hints, day_first=False)), column)
        # Either of the two may be the month. A run-off has a day of its own.
        november = (days.dt.month == 11) | (days.dt.day == 11) | days.isna()
        later = sheet.text("stage").str.contains(RUN_OFF)
        other |= (~november | (days.dt.year % 2 == 1)) & ~later
    other |= sheet.text("stage").str.contains("(?i)recall")
    sheet.set_aside(other, "not of a November election in an even year")


def implied_election(sheet: Sheet, wanted: Sequence[int] = ()) -> int:
    """From the nominees' names or the year in the headers, or else the one that is wanted."""
    cells = [
        sheet.cells[at].dropna().unique() for at in map(sheet.column, ("candidate", "winner")) if at
    ]
    names = [*sheet.headers.values(), *(name for some in cells for name in some)]
    # Beside `dem_votes`, the year of `dem_2016_margin` is not the file's.
    said = {year_in(name) for name in sheet.headers.values() if party_of(name, {}, anywhere=True)}
    years = {year_in(name) for name in sheet.headers.values() if None not in said}
    years &= set(sheet.data.races.elections)
    named = election_named(sheet.data, names)
    if len(wanted) == 1 and (wanted[0] in years or not (named or years)):
        return wanted[0]
    if year := named or (years.pop() if len(years) == 1 else None):
        sheet.notes.append(f"The election is {year}, by the names or the headers.")
        return int(year)
    fix = sheet.hints.advice("value", "election", "2024").replace(
        "--value 'election=2024'", "--election 2024"
    )
    raise sheet.error(f"nothing says which election this is. Give it, as in {fix}.")


def roles(sheet: Sheet, nominees: Nominees, elections: Sequence[int]) -> dict[str, Role | None]:
    """What each unused column's header says, but for the columns of another year."""
    headers = {at: sheet.header(at) for at in sheet.cells if at not in sheet.used}
    ours = (at for at, header in headers.items() if year_in(header) in (None, *elections))
    return {at: role_of(at, headers[at], nominees) for at in ours}


def party_columns(
    sheet: Sheet, nominees: Nominees, elections: Sequence[int]
) -> dict[str, list[str]]:
    """For D and R, the columns that may hold its votes or its share."""
    said, found = roles(sheet, nominees, elections), {}
    for party, name in (("D", "dem"), ("R", "rep")):
        kinds = ("votes", "share", "figure")
        plain = [
            at for at, role in said.items() if role and role.party == party and role.kind in kinds
        ]
        named = [
            at for at in said if not said[at] and party_of(sheet.header(at), nominees) == party
        ]
        named = [at for at in named if words(sheet.header(at), nominees)[0] not in PARTY_WORDS]
        columns = [name] if name in sheet.hints.column else plain or named
        found[party] = [at for at in columns if sheet.cells[at].count() or len(columns) == 1]
    return found


def sides(sheet: Sheet, column: str, nominees: Nominees) -> pd.Series:
    """D or R for each cell that names a party or a nominee, as against an effect on one."""
    found = {
        at: party
        for at in sheet.cells[column].dropna().unique()
        if (party := party_of(at, nominees))
    }
    spelt = {at: {word for word in words(at, nominees) if len(word) > 2} for at in found}
    for cell, own in spelt.items():
        if any(
            other and other < own and len(own - other - set(nominees)) > 2
            for other in spelt.values()
        ):
            del found[cell]
    return sheet.cells[column].map(found).astype("str")
