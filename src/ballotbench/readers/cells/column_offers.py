"""Hints that might supply a column that a reader did not find. See `readers.offers`.

The candidates are the unused columns whose cells are of the right kind.
"""

from datetime import date, timedelta
from pathlib import Path

from ballotbench.core.calendar import election_day
from ballotbench.readers.cells import row_offers, values
from ballotbench.readers.cells.content_kinds import holds_dates, holds_numbers, holds_years
from ballotbench.readers.cells.dates import date_columns, moments
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import year_in
from ballotbench.readers.offers import Offer

_MAX_COLUMNS_OFFERED = 3


def _for_dates(sheet: Sheet) -> list[Offer]:
    """Offer the column with the latest dates as the rows' date, and the others if that fails.

    A date that is too early would let a forecast see the row before it was known.
    """
    latest = {column: moments(sheet.trial(), column).max() for column in date_columns(sheet)}
    offers = []
    for header in map(sheet.typed, sorted(latest, key=latest.__getitem__, reverse=True)):
        meaning = f"{header} is taken as the day on which a row became known."
        offers.append(Offer({"column": {"date": header}}, meaning, last_resort=True))
    return offers


def for_field(sheet: Sheet, field: str, *, is_number: bool) -> list[Offer]:
    """Offer the columns that could hold a field of a data folder's table, such as `rating`."""
    if field == "date":
        return _for_dates(sheet) or _for_undated_rows(sheet)
    if field == "election":
        return for_election(sheet)
    return [
        Offer({"column": {field: header}}, f"{header} is taken as the {field}.")
        for header in _unused_headers(sheet, of_numbers=is_number)[:_MAX_COLUMNS_OFFERED]
    ]


def for_election(sheet: Sheet) -> list[Offer]:
    """Offer the election in the file's name, or else the likeliest one, for a file with no year.

    A folder's file is named for its table, and may be of any year, so none is offered for it.
    """
    year = year_in(Path(sheet.name).name)
    if year is None and sheet.data.elections and not sheet.hints.from_yaml:
        year = sheet.data.elections[-1]
    if year is None:
        return []
    meaning = f"This supposes that the file is about {year}. Change the year if it is not."
    if sheet.hints.from_yaml:
        return [Offer({"value": {"election": int(year)}}, meaning)]
    return [Offer({"election": int(year)}, meaning)]


def for_years(sheet: Sheet) -> list[Offer]:
    """Offer the unused columns that hold nothing but years, as that of each row's election."""
    return [
        row_offers.as_election(sheet.typed(column))
        for column in sheet.cells
        if column not in sheet.used and holds_years(sheet.cells[column])
    ][:_MAX_COLUMNS_OFFERED]


def _for_undated_rows(sheet: Sheet) -> list[Offer]:
    """Offer one date for a table that has none: the last on which its rows can have been known."""
    if not sheet.data.elections:
        return []
    years = {sheet.data.races.after(sheet.data.elections[-1])}
    if column := sheet.column("election"):
        years = set(values.each_distinct(sheet.cells[column], values.year_of).dropna())
    if len(years) != 1:
        return []
    year = int(years.pop())
    day = min(date.today(), election_day(year) - timedelta(days=1))
    meaning = (
        f"This supposes that the rows are about {year} and became known on {day}, so no earlier "
        "forecast uses them. Put in the true date."
    )
    return [Offer({"value": {"date": str(day)}}, meaning)]


def _unused_headers(sheet: Sheet, *, of_numbers: bool) -> list[str]:
    """Return the typed headers of the unused columns of numbers, or else of those of text."""
    return [
        sheet.typed(column)
        for column, cells in sheet.cells.items()
        if column not in sheet.used
        and cells.count()
        and not holds_dates(cells)
        and holds_numbers(cells) == of_numbers
    ]
