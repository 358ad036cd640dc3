"""A column of a sheet as dates, in any spelling that leaves no doubt."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

from ballotbench.core.calendar import election_day
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.values import each_distinct

_RANGE = (
    r"(?P<start>([A-Za-z]+\.? )?[\d/]{1,10}(, \d{4})?|\S{10})"
    r"( ?[\u2013\u2014] ?| - | to |(?<!^\d{4})-(?!\w+-))(?P<end>.+)"
)
_YEARLESS = r"\d\d?/\d\d?|[A-Za-z]+\.? \d\d?|\d\d? [A-Za-z]+"
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_SPREADSHEET_EPOCH, _UNIX_EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)


def moments(sheet: Sheet, column: str) -> pd.Series:
    """Dates with their time of day, as written: a time zone is not converted."""
    cells = sheet.cells[column].astype("str")
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if distinct.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        days = pd.to_datetime(distinct, format="%Y-%m-%d", errors="coerce")
        found = pd.Series(days[codes], cells.index)
    else:
        day_first = _day_first(sheet, column, cells)
        found = pd.to_datetime(each_distinct(cells, lambda text: _parse(text, day_first)))
    bad = cells.notna() & ~found.dt.year.between(1788, 2200)
    sheet.complain(bad, column, "is not a date. Write it as 2024-10-31.")
    return found.mask(bad).astype("datetime64[s]")


def dates(sheet: Sheet, column: str) -> pd.Series:
    return moments(sheet, column).dt.normalize()


def are_field_dates(cells: pd.Series) -> bool:
    """Whether they are ranges, or lack a year, as in `10/28 - 10/30`."""
    return any(
        re.match(_RANGE, cell) or re.fullmatch(_YEARLESS, cell)
        for cell in map(str, cells.dropna().unique())
    )


def fieldwork_ends(
    sheet: Sheet, column: str, units: pd.Series, election: Callable[[], Any]
) -> pd.Series:
    """The last day of each range. Without years, a unit's polls run up to the `election`."""

    def end_of(cell: object) -> str:
        if not (match := re.match(_RANGE, str(cell))):
            return str(cell)
        # In "Oct 28-30, 2024" the end has no month of its own.
        month = re.match(r"[A-Za-z]+\.? |\d\d?/", match["start"])
        bare = month and re.fullmatch(r"\d\d?(, \d{4}|/\d{4})?", match["end"])
        return month[0] + match["end"] if month and bare else match["end"]

    ends = each_distinct(sheet.cells[column], end_of).astype("str")
    if not (yearless := ends.str.fullmatch(_YEARLESS)).any():
        return dates(replace(sheet, cells=sheet.cells.assign(**{column: ends})), column)
    years = pd.Series(election(), ends.index).fillna(0).astype(int)
    ends = ends.mask(
        yearless, ends + ends.str.contains("/").map({True: "/", False: " "}) + years.astype("str")
    )
    hints = replace(sheet.hints, day_first=bool(sheet.hints.day_first))
    days = dates(replace(sheet, cells=sheet.cells.assign(**{column: ends}), hints=hints), column)
    # In a list that is in order, a leap of half a year the wrong way is the turn of a year.
    order = 1 if days.groupby(units).diff().median() <= pd.Timedelta(0) else -1
    steps = days[::order].groupby(units).diff().dt.days
    leaps = (steps > 14).groupby(units)
    turns = (steps > 180) & (leaps.transform("sum") < 0.2 * leaps.transform("size") + 1)
    back = turns.groupby(units).cumsum().reindex(days.index).fillna(0).astype(int) * yearless
    if back.any():
        sheet.notes.append(
            f"By their order, {back.gt(0).sum():,} dates are before the election year."
        )
    return pd.Series(
        [day - pd.DateOffset(years=n) for day, n in zip(days, back, strict=True)], days.index
    )


def _day_first(sheet: Sheet, column: str, cells: pd.Series) -> bool:
    """Whether 03/11/2020 is in November, by what else the file holds."""
    if sheet.hints.day_first is not None:
        return sheet.hints.day_first
    own = [match for text in cells.dropna().unique() if (match := _YEAR_LAST.match(text))]
    doubtful = [match.string for match in own if int(match[1]) != int(match[3])]
    if not doubtful:
        return False
    others = sheet.cells.filter(like="date").astype("str").melt()["value"].dropna().unique()
    for matches in (own, [match for text in others if (match := _YEAR_LAST.match(text))]):
        days_first = sum(int(match[1]) > 12 for match in matches)
        months_first = sum(int(match[3]) > 12 for match in matches)
        if days_first or months_first:
            return days_first > months_first
    if all(match[2] == "." for match in own):
        return True
    final = [order for order in (False, True) if _ends_in_election_week(sheet, doubtful, order)]
    if len(final) != 1:
        fix = (
            "could be month/day or day/month. Write dates as 2024-10-31, or give --month-first "
            "or --day-first (in a folder's reading.yaml, day_first: false or true)."
        )
        sheet.complain(cells == doubtful[0], column, fix)
    return final == [True]


def _ends_in_election_week(sheet: Sheet, texts: list[str], day_first: bool) -> bool:
    last = max(_parse(text, day_first) or _UNIX_EPOCH for text in texts)
    return (
        last.year in sheet.data.races.elections
        and 0 <= (election_day(last.year) - last.date()).days < 7
    )


def _parse(text: str, day_first: bool) -> datetime | None:
    text = unicodedata.normalize("NFKC", text)
    try:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            return _SPREADSHEET_EPOCH + timedelta(days=float(text))
        if re.fullmatch(r"\d{9,13}(\.0)?", text):
            seconds = float(text) / (1000 if float(text) > 1e11 else 1)
            return _UNIX_EPOCH + timedelta(seconds=seconds)
        if match := _YEAR_LAST.match(text):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            year = int(match[4])
            year += 0 if year > 99 else 1900 if year >= 48 else 2000
            text = f"{year}-{month}-{day}{text[match.end() :]}"
            return parser.parse(text, ignoretz=True) if int(month) <= 12 else None
        # Two defaults give two answers where the year, month or day is missing.
        one, other = (
            parser.parse(text.removesuffix(".0"), default=default, ignoretz=True)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
    except (ValueError, OverflowError):
        return None
    return one if one == other and 1788 <= one.year <= 2200 else None
