"""Which election each row is of: as a column states it, or as the file implies."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ballotbench.readers.cells import column_offers, values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import (
    election_of_names,
    party_of,
    year_in,
)
from ballotbench.readers.elections import row_offices

_NOVEMBER = 11
_FIRST_ELECTION = 1788


def stated_elections(sheet: Sheet, wanted: Sequence[int] = ()) -> pd.Series | None:
    """Return each row's election year, or None if the file has no column of years.

    If the file has any of the `wanted` elections, the rows of its other elections are set aside.
    """
    column = sheet.use("election")
    if not column:
        return None
    years = values.each_distinct(sheet.cells[column], values.year_of)
    if years.isin(wanted).any():
        sheet.set_aside(years.notna() & ~years.isin(wanted), "of another election")
    if sheet.data.races.office.has_midterms:
        _keep_regular_elections(sheet, years.loc[sheet.cells.index].astype(float))
    values.require(sheet, column)
    return values.elections(sheet, column)


def set_aside_years_before_calendar(sheet: Sheet) -> None:
    """Set aside the early years of a published series that reaches back further than the races."""
    column = sheet.column("election")
    elections = sheet.data.races.elections
    if column and len(elections):
        years = values.each_distinct(sheet.cells[column], values.year_of).astype(float)
        is_early = years.between(_FIRST_ELECTION, elections[0], inclusive="left")
        if not is_early.all():
            sheet.set_aside(is_early, f"before {elections[0]}, the first election in the calendar")


def _keep_regular_elections(sheet: Sheet, years: pd.Series) -> None:
    """Set aside the races of odd years, recalls, and special elections held outside November.

    Published files of Senate and governor races include these, but only the November elections of
    even years are forecast. An odd year stays if the office's calendar lists it.
    """

    def is_off_year(year: pd.Series) -> pd.Series:
        return (year % 2 == 1) & ~year.isin(sheet.data.races.elections)

    irregular = is_off_year(years)
    if column := sheet.column("election_date"):
        month_first = replace(sheet.trial(), hints=replace(sheet.hints, day_first=False))
        days = dates(month_first, column)
        # The file may put the day first, so either number may be the month.
        may_be_november = (days.dt.month == _NOVEMBER) | (days.dt.day == _NOVEMBER) | days.isna()
        # A run-off is held later, but belongs to November's election.
        is_run_off = sheet.text("stage").str.contains(row_offices.RUN_OFF)
        irregular |= (~may_be_november | is_off_year(days.dt.year)) & ~is_run_off
    irregular |= sheet.text("stage").str.contains("(?i)recall")
    sheet.set_aside(irregular, "not of a November election in an even year")


def implied_election(sheet: Sheet, wanted: Sequence[int] = ()) -> int:
    """Return the election of a file that has no column of years.

    The nominees' names or a year in the headers may show it. If one election is `wanted`, it is
    taken unless the file shows another.
    """
    # These offers are seen only if the file is refused, as it is when it lists a race twice.
    year_offers = column_offers.for_years(sheet)
    sheet.offers += year_offers
    texts = list(sheet.headers.values())
    for column in filter(None, [sheet.column("candidate"), sheet.column("winner")]):
        texts.extend(sheet.cells[column].dropna().unique())
    year = election_of_names(sheet.data, texts)
    header_years = _elections_in_headers(sheet)
    shows_no_year = not year and not header_years
    if len(wanted) == 1 and (wanted[0] in header_years or shows_no_year):
        return wanted[0]
    if not year and len(header_years) == 1:
        year = header_years.pop()
    if year:
        sheet.notes.append(f"The election is {year}, by the names or the headers.")
        return int(year)
    fix = sheet.hints.advice("value", "election", "2024")
    # The command line has a shorter option for this hint.
    fix = fix.replace("--value 'election=2024'", "--election 2024")
    raise sheet.error(
        f"nothing says which election this is. Give it, as in {fix}.",
        year_offers or column_offers.for_election(sheet),
    )


def _elections_in_headers(sheet: Sheet) -> set[int]:
    """Return the election years named in the headers, to date a file with no column of years.

    The set is empty if some party's column has no year, since the dated columns are then likely to
    hold earlier elections for comparison.
    """
    headers = sheet.headers.values()
    # Beside an undated `dem_votes`, the year in `dem_2016_margin` is that of a comparison.
    for header in headers:
        if party_of(header, {}, anywhere=True) and year_in(header) is None:
            return set()
    years = {year_in(header) for header in headers}
    return {year for year in sheet.data.races.elections.tolist() if year in years}
