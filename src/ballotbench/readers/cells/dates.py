"""Read a column of a sheet as dates, in any spelling that leaves no doubt."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

from ballotbench.core.calendar import election_day, election_days
from ballotbench.readers.cells.content_kinds import WEEKDAY, holds_dates
from ballotbench.readers.cells.months import is_only_a_month, with_days_of_months
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.values import each_distinct, year_of

_FIRST_YEAR = 1788
_LAST_YEAR = 2200
_FIRST_TWO_DIGIT_YEAR = 1948
"""A two-digit year is the first such year from this one on, in which the bundled data begin."""
_YEARS_IN_A_CYCLE = 4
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
# "10/30", "Oct. 30", "30 Oct" or "30-Oct"
_WITHOUT_YEAR = r"\d\d?/\d\d?|[A-Za-z]+\.? \d\d?|\d\d?[ -][A-Za-z]+"
_AROUND_A_DATE = re.compile(rf"^{WEEKDAY}|\[\w+\]")
"""The weekday in "Monday, Oct 28", and the footnote's mark in "Oct 28[a]"."""
_ANOTHER_DATE = re.compile(r"elec|start|begin|from|first|birth|born|primary|filing|deadline")
"""In the header of dates on which a row was not yet known, such as the start of fieldwork."""
_LEADING_MONTH = re.compile(r"[A-Za-z]+\.? |\d\d?/")  # The start of "Oct 28" or "10/28".
_WITHOUT_MONTH = re.compile(r"\d\d?(, \d{4}|/\d{4})?")  # "30" or "30, 2024"


def date_columns(sheet: Sheet) -> list[str]:
    """Return the unused columns whose cells are dates, and could be the dates of their rows."""
    return [
        column
        for column in sheet.cells
        if column not in sheet.used
        and not _ANOTHER_DATE.search(column)
        and holds_dates(sheet.cells[column])
    ]


def adopt_only_dates(sheet: Sheet, field: str = "date") -> None:
    """Take a table's only column of dates as its `field`, if no header says which holds them."""
    if any(map(sheet.column, (field, "date"))):
        return
    columns = date_columns(sheet)
    if len(columns) != 1 or sheet.cells[columns[0]].hasnans:
        return
    header = sheet.typed(columns[0])
    sheet.cells = sheet.cells.drop(columns=field, errors="ignore")  # It can only be empty.
    sheet.cells = sheet.cells.rename(columns={columns[0]: field})
    sheet.headers[field] = sheet.headers.pop(columns[0], header)
    meaning = field.replace("_", " ")
    sheet.notes.append(f"{header} is taken as the {meaning}, since no other column could be.")


def moments(sheet: Sheet, column: str, election: int | None = None) -> pd.Series:
    """Read a column as dates with their time of day. A time zone is dropped, and not converted.

    A date without a year is put in that of its row's election, or else of the given `election`.
    """
    cells = sheet.cells[column].astype("str")
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if distinct.str.fullmatch(_ISO_DATE).all():
        # pandas reads the commonest spelling far faster than the general parser does.
        distinct_days = pd.to_datetime(distinct, format="%Y-%m-%d", errors="coerce")
        times = pd.Series(distinct_days[codes], cells.index)
    else:
        cells = with_days_of_months(sheet, column, each_distinct(cells, _bare).astype("str"))
        cells = _with_years(sheet, column, cells, election)
        day_first = _is_day_first(sheet, column, cells)
        times = pd.to_datetime(each_distinct(cells, lambda text: _parse_date(text, day_first)))
    invalid = cells.notna() & ~times.dt.year.between(_FIRST_YEAR, _LAST_YEAR)
    sheet.complain(invalid, column, "is not a date. Write it as 2024-10-31.")
    return times.mask(invalid).astype("datetime64[s]")


def _bare(cell: object) -> str:
    return _AROUND_A_DATE.sub("", str(cell))


def _with_years(sheet: Sheet, column: str, cells: pd.Series, election: int | None) -> pd.Series:
    """Add the election's year, where it is known, to each date such as "Oct 30" or "10/30"."""
    lacks_year = cells.str.fullmatch(_WITHOUT_YEAR)
    if not lacks_year.any():
        return cells
    years = pd.Series(election, cells.index, dtype=float)
    if year_column := sheet.column("election"):
        years = each_distinct(sheet.cells[year_column], year_of).astype(float)
    lacks_year &= years.notna()
    if lacks_year.any():
        sheet.notes.append(
            f"Dates without a year in {sheet.typed(column)} are the election year's."
        )
    return cells.mask(lacks_year, _join_years(cells, years))


def _join_years(days: pd.Series, years: pd.Series) -> pd.Series:
    """Write a year after each date that has none, as in "10/30/2024" or "Oct 30 2024"."""
    separators = days.str.contains("/").map({True: "/", False: " "})
    return days + separators + years.fillna(0).astype(int).astype("str")


def dates(sheet: Sheet, column: str) -> pd.Series:
    """Read a column as dates, dropping any time of day."""
    return moments(sheet, column).dt.normalize()


def are_field_dates(cells: pd.Series) -> bool:
    """Return whether any cell is a range of days or lacks a year, as polls' field dates do."""
    texts = [_bare(cell) for cell in cells.dropna().unique() if not is_only_a_month(cell)]
    return any(_DATE_RANGE.match(text) or re.fullmatch(_WITHOUT_YEAR, text) for text in texts)


def fieldwork_ends(
    sheet: Sheet, column: str, units: pd.Series, election: Callable[[], Any]
) -> pd.Series:
    """Read a column of polls' field dates, such as "10/28 - 10/30", as the last day of each.

    A date without a year is put in the year that `election()` returns, or earlier if the order
    of its unit's polls shows that. `election` is called only if some date lacks a year.
    """
    ends = each_distinct(sheet.cells[column], lambda cell: _end_of_range(_bare(cell))).astype("str")
    lacks_year = ends.str.fullmatch(_WITHOUT_YEAR)
    if not lacks_year.any():
        return dates(sheet.with_column(column, ends), column)

    with_years = _join_years(ends, pd.Series(election(), ends.index))
    dated_sheet = sheet.with_column(column, ends.mask(lacks_year, with_years))
    if sheet.hints.day_first is None:  # Lists of this kind are American.
        dated_sheet.hints = replace(sheet.hints, day_first=False)
    days = dates(dated_sheet, column)

    poll_ids = _identify_polls(sheet, column, units)
    years_back = _years_back_despite_copies(days, units, poll_ids).where(lacks_year, 0)
    if days.notna().any() and not sheet.data.races.office.has_runoffs:
        # Nobody polls a race that is over, so such a date is of the year before.
        last_days = election_days(days.dt.year.dropna().astype("int64")).reindex(days.index)
        is_late = lacks_year & (days - last_days > pd.Timedelta(days=1))
        years_back = years_back.mask(is_late & (years_back == 0), 1)
    by_weekday = _years_back_by_weekday(sheet.part(lacks_year), column, days[lacks_year])
    years_back = by_weekday.reindex(days.index).fillna(years_back).astype(int)
    if years_back.any():
        evidence = "weekdays" if by_weekday.any() else "order"
        sheet.notes.append(
            f"By their {evidence}, {years_back.gt(0).sum():,} dates are before the election year."
        )
    moved = [day - pd.DateOffset(years=back) for day, back in zip(days, years_back, strict=True)]
    return pd.Series(moved, days.index)


def _years_back_by_weekday(sheet: Sheet, column: str, days: pd.Series) -> pd.Series:
    """Return by how many years each of the `days` must go back to fall on its cell's weekday."""
    cells = sheet.cells[column].astype("str")
    weekdays = cells.str[:3].str.title().where(cells.str.match(WEEKDAY))
    years_back = pd.Series(float("nan"), cells.index)
    for back in reversed(range(_YEARS_IN_A_CYCLE)):
        earlier = days - pd.DateOffset(years=back)
        years_back[earlier.dt.day_name().str[:3] == weekdays] = back
    fits_no_year = weekdays.notna() & days.notna() & years_back.isna()
    sheet.complain(fits_no_year, column, "is no day of this election's campaign. Add its year.")
    return years_back


def _end_of_range(cell: object) -> str:
    """Return the text of the last day in a range: "Oct 28-30, 2024" gives "Oct 30, 2024".

    A cell that is not a range is returned whole.
    """
    date_range = _DATE_RANGE.match(str(cell))
    if not date_range or is_only_a_month(cell) or re.fullmatch(_WITHOUT_YEAR, str(cell)):
        return str(cell)
    start_month = _LEADING_MONTH.match(date_range["start"])
    if start_month and _WITHOUT_MONTH.fullmatch(date_range["end"]):
        return start_month[0] + date_range["end"]
    return date_range["end"]


def _identify_polls(sheet: Sheet, column: str, units: pd.Series) -> pd.Series:
    """Return a label for each row, which the rows that seem to be of one poll share.

    A poll is known by its unit, its field dates (`column`), its pollster and its sample size. In a
    list without sizes every cell must agree, but for those of a column that numbers the rows.
    """
    if size_column := sheet.column("sample_size"):
        columns = list(filter(None, [column, sheet.column("pollster"), size_column]))
    else:
        columns = [name for name, cells in sheet.cells.items() if not cells.is_unique]
    texts = sheet.cells[[column, *columns]].astype("str")
    return first_rows(pd.concat([units, texts], axis=1, ignore_index=True))


def _years_back_despite_copies(days: pd.Series, units: pd.Series, poll_ids: pd.Series) -> pd.Series:
    """Return how many years before the election year each poll was taken, in a list with copies.

    If a unit's table was pasted twice, its dates start again, which looks like an earlier year. So
    where polls of several days recur, only one copy of each counts for the order. The copy that was
    pasted first or the one that was pasted last may be the fuller, so both are tried, and a poll
    gets the later of its two years.
    """
    recurring_days = days.where(poll_ids.duplicated()).groupby(units).transform("nunique")
    is_pasted_twice = recurring_days > 1
    if not is_pasted_twice.any():
        return _years_before_latest_poll(days, units)
    poll_ids = poll_ids.where(is_pasted_twice, poll_ids.index.to_series())
    readings = []
    for is_copy in (poll_ids.duplicated(keep="first"), poll_ids.duplicated(keep="last")):
        years_back = _years_before_latest_poll(days[~is_copy], units[~is_copy])
        readings.append(poll_ids.map(years_back.set_axis(poll_ids[~is_copy])))
    return pd.concat(readings, axis=1).min(axis=1)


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
    # The doubt is about the whole column, so leaving out this row would be no way past it.
    row = cells.index[cells == ambiguous[0]][0]
    sheet.problems.append(
        f"{sheet.name}, row {int(row)}: {sheet.typed(column)} {ambiguous[0]!r} could be month/day "
        "or day/month. Write dates as 2024-10-31, or say which."
    )
    for day_first, order in ((False, "month"), (True, "day")):
        if example := _parse_date(ambiguous[0], day_first):
            meaning = f"The {order} comes first, so {ambiguous[0]} is {example:%Y-%m-%d}."
            sheet.offer({"day_first": day_first}, meaning)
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
