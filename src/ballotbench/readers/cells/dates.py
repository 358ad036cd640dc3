"""Read a column of a sheet as dates, in any spelling that leaves no doubt."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

from ballotbench.core.calendar import election_day
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.values import each_distinct

_FIRST_YEAR = 1788
_LAST_YEAR = 2200
_FIRST_TWO_DIGIT_YEAR = 1948
"""A two-digit year is the first such year from this one on, in which the bundled data begin."""
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_MAX_UNIX_SECONDS = 1e11
"""As seconds, a larger timestamp would lie after the year 5000, so it is in milliseconds."""

_ISO_DATE = r"\d{4}-\d\d-\d\d"  # "2020-11-03"
_SPREADSHEET_SERIAL = re.compile(r"\d{5}(\.\d+)?")  # "44138"
_UNIX_TIMESTAMP = re.compile(r"\d{9,13}(\.0)?")  # "1604361600"
# "11/3/2020" or "03.11.20", where either of the first two numbers may be the month.
_YEAR_LAST = re.compile(
    r"(?P<first>\d{1,2})(?P<mark>[-/.]) ?(?P<second>\d{1,2})(?P=mark) ?(?P<year>\d{4}|\d{2})(?!\d)"
)
# "10/28 - 10/30", "Oct 28-30, 2024" or "2024-10-28 to 2024-10-30", but not "2024-10-28".
_DATE_RANGE = re.compile(
    r"(?P<start>([A-Za-z]+\.? )?[\d/]{1,10}(, \d{4})?|\S{10})"
    r"( ?[\u2013\u2014] ?| - | to |(?<!^\d{4})-(?!\w+-))(?P<end>.+)"
)
_WITHOUT_YEAR = r"\d\d?/\d\d?|[A-Za-z]+\.? \d\d?|\d\d? [A-Za-z]+"  # "10/30", "Oct. 30" or "30 Oct"
_LEADING_MONTH = re.compile(r"[A-Za-z]+\.? |\d\d?/")  # The start of "Oct 28" or "10/28".
_WITHOUT_MONTH = re.compile(r"\d\d?(, \d{4}|/\d{4})?")  # "30" or "30, 2024"


def moments(sheet: Sheet, column: str) -> pd.Series:
    """Read a column as dates with their time of day. A time zone is dropped, and not converted."""
    cells = sheet.cells[column].astype("str")
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if distinct.str.fullmatch(_ISO_DATE).all():
        # pandas reads the commonest spelling far faster than the general parser does.
        distinct_days = pd.to_datetime(distinct, format="%Y-%m-%d", errors="coerce")
        times = pd.Series(distinct_days[codes], cells.index)
    else:
        day_first = _is_day_first(sheet, column, cells)
        times = pd.to_datetime(each_distinct(cells, lambda text: _parse_date(text, day_first)))
    invalid = cells.notna() & ~times.dt.year.between(_FIRST_YEAR, _LAST_YEAR)
    sheet.complain(invalid, column, "is not a date. Write it as 2024-10-31.")
    return times.mask(invalid).astype("datetime64[s]")


def dates(sheet: Sheet, column: str) -> pd.Series:
    """Read a column as dates, dropping any time of day."""
    return moments(sheet, column).dt.normalize()


def are_field_dates(cells: pd.Series) -> bool:
    """Return whether any cell is a range of days or lacks a year, as polls' field dates do."""
    texts = map(str, cells.dropna().unique())
    return any(_DATE_RANGE.match(text) or re.fullmatch(_WITHOUT_YEAR, text) for text in texts)


def fieldwork_ends(
    sheet: Sheet, column: str, units: pd.Series, election: Callable[[], Any]
) -> pd.Series:
    """Read a column of polls' field dates, such as "10/28 - 10/30", as the last day of each.

    A date without a year is put in the year that `election()` returns, or earlier if the order
    of its unit's polls shows that. `election` is called only if some date lacks a year.
    """
    ends = each_distinct(sheet.cells[column], _end_of_range).astype("str")
    lacks_year = ends.str.fullmatch(_WITHOUT_YEAR)
    if not lacks_year.any():
        return dates(sheet.with_column(column, ends), column)

    years = pd.Series(election(), ends.index).fillna(0).astype(int).astype("str")
    separators = ends.str.contains("/").map({True: "/", False: " "})
    dated_sheet = sheet.with_column(column, ends.mask(lacks_year, ends + separators + years))
    if sheet.hints.day_first is None:  # Lists of this kind are American.
        dated_sheet.hints = replace(sheet.hints, day_first=False)
    days = dates(dated_sheet, column)

    years_back = _years_before_latest_poll(days, units).where(lacks_year, 0)
    if years_back.any():
        sheet.notes.append(
            f"By their order, {years_back.gt(0).sum():,} dates are before the election year."
        )
    moved = [day - pd.DateOffset(years=back) for day, back in zip(days, years_back, strict=True)]
    return pd.Series(moved, days.index)


def _end_of_range(cell: object) -> str:
    """Return the text of the last day in a range: "Oct 28-30, 2024" gives "Oct 30, 2024".

    A cell that is not a range is returned whole.
    """
    date_range = _DATE_RANGE.match(str(cell))
    if not date_range:
        return str(cell)
    start_month = _LEADING_MONTH.match(date_range["start"])
    if start_month and _WITHOUT_MONTH.fullmatch(date_range["end"]):
        return start_month[0] + date_range["end"]
    return date_range["end"]


def _years_before_latest_poll(days: pd.Series, units: pd.Series) -> pd.Series:
    """Return how many years before the election year each poll was taken, by the list's order.

    The file gave dates such as "12/28" without a year, so `days` has them all in the election year.
    Each state's (unit's) polls are taken to be listed in order of date. Going from the newest to
    the oldest, a jump forwards of over half a year, as from January to December, means that the
    list has passed into the year before.
    """
    listed_newest_first = days.groupby(units).diff().median() <= pd.Timedelta(0)
    newest_first = days if listed_newest_first else days[::-1]
    days_forward = newest_first.groupby(units).diff().dt.days
    # A list is not in order if a fifth of its steps, and one more, go two weeks the wrong way.
    wrong_way = (days_forward > 14).groupby(units)
    is_in_order = wrong_way.transform("sum") < 0.2 * wrong_way.transform("size") + 1
    crosses_new_year = (days_forward > 180) & is_in_order
    return crosses_new_year.groupby(units).cumsum().reindex(days.index).fillna(0).astype(int)


def _is_day_first(sheet: Sheet, column: str, cells: pd.Series) -> bool:
    """Return whether a column writes the day before the month, so that 03/11/2020 is in November.

    The evidence, in order, is the user's hint, numbers over 12 in this column and then in other
    columns of dates, points as separators, and the order by which the dates end in the week of
    an election. If none of these decides, a problem is recorded.
    """
    if sheet.hints.day_first is not None:
        return sheet.hints.day_first
    column_dates = _year_last_dates(cells.dropna().unique())
    ambiguous = [date.string for date in column_dates if int(date["first"]) != int(date["second"])]
    if not ambiguous:
        return False
    all_date_cells = sheet.cells.filter(like="date").astype("str").melt()["value"]
    for evidence in (column_dates, _year_last_dates(all_date_cells.dropna().unique())):
        day_first_count = sum(int(date["first"]) > 12 for date in evidence)
        month_first_count = sum(int(date["second"]) > 12 for date in evidence)
        if day_first_count or month_first_count:
            return day_first_count > month_first_count
    if all(date["mark"] == "." for date in column_dates):  # 03.11.2020 is European.
        return True
    day_first_fits = _ends_in_election_week(sheet, ambiguous, day_first=True)
    month_first_fits = _ends_in_election_week(sheet, ambiguous, day_first=False)
    if day_first_fits != month_first_fits:
        return day_first_fits
    fault = (
        "could be month/day or day/month. Write dates as 2024-10-31, or give --month-first "
        "or --day-first (in a folder's reading.yaml, day_first: false or true)."
    )
    sheet.complain(cells == ambiguous[0], column, fault)
    return False


def _year_last_dates(texts: Iterable[str]) -> list[re.Match[str]]:
    """Return a match for each text that is a date in numbers with the year last, as 11/3/20 is."""
    return [match for match in map(_YEAR_LAST.match, texts) if match]


def _ends_in_election_week(sheet: Sheet, texts: list[str], day_first: bool) -> bool:
    """Return whether the latest of these dates falls in the seven days up to an election day.

    Polls and forecasts tend to stop just before an election. So this is the last clue to whether a
    column of dates such as 03/11/2020 has the day or the month first.
    """
    latest = max(_parse_date(text, day_first) or _UNIX_EPOCH for text in texts)
    if latest.year not in sheet.data.races.elections:
        return False
    days_to_election = (election_day(latest.year) - latest.date()).days
    return 0 <= days_to_election < 7


def _parse_date(text: str, day_first: bool) -> datetime | None:
    """Parse a written date, a spreadsheet's serial number or a Unix timestamp.

    Return None if the text is none of these. `day_first` says how to read 03/11/2020.
    """
    text = unicodedata.normalize("NFKC", text)
    try:
        if _SPREADSHEET_SERIAL.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(days=float(text))
        if _UNIX_TIMESTAMP.fullmatch(text):
            timestamp = float(text)
            seconds = timestamp / 1000 if timestamp > _MAX_UNIX_SECONDS else timestamp
            return _UNIX_EPOCH + timedelta(seconds=seconds)
        year_last = _YEAR_LAST.match(text)
        if year_last:
            return _parse_year_last(year_last, day_first)
        return _parse_complete_date(text.removesuffix(".0"))
    except (ValueError, OverflowError):
        return None


def _parse_year_last(date: re.Match[str], day_first: bool) -> datetime | None:
    """Parse a date such as 11/3/20 in the stated order, with any time of day that follows it."""
    day = date["first"] if day_first else date["second"]
    month = date["second"] if day_first else date["first"]
    if int(month) > 12:  # dateutil would quietly swap the day and the month.
        return None
    year = int(date["year"])
    if year < 100:
        year += 1900 if year + 1900 >= _FIRST_TWO_DIGIT_YEAR else 2000
    time_of_day = date.string[date.end() :]
    return parser.parse(f"{year}-{month}-{day}{time_of_day}", ignoretz=True)


def _parse_complete_date(text: str) -> datetime | None:
    """Parse a date such as "Nov 3, 2020", or return None if it lacks a year, a month or a day."""
    # dateutil fills in a missing part from its default, so two defaults then give two answers.
    parsed = parser.parse(text, default=datetime(2000, 1, 1), ignoretz=True)
    parsed_again = parser.parse(text, default=datetime(2004, 3, 2), ignoretz=True)
    if parsed == parsed_again and _FIRST_YEAR <= parsed.year <= _LAST_YEAR:
        return parsed
    return None
