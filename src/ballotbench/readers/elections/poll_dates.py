"""The dates of polls in a list that has no column of whole dates."""

import re

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import holds_dates, holds_numbers
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections.likely_columns import column_offers, latest_dates_first
from ballotbench.readers.offers import Offer

_COUNTDOWN = re.compile(r"(days|weeks)_?(to|until|till?|before|left|out|from)(_?(the_)?elec\w*)?")
_DAYS_IN = {"days": 1, "weeks": 7}
_START = re.compile(r"start|begin|from|first")


def add_dates(sheet: Sheet, years: pd.Series | None, field: str) -> None:
    """Add the dates of a `field`, from a month and a day, or from the days left to the election."""
    if years is None:
        return
    parts = sheet.find(["month", "day"])
    countdowns = [
        column
        for column in sorted(sheet.cells)  # Days come before weeks.
        if _COUNTDOWN.fullmatch(column) and holds_numbers(sheet.cells[column])
    ]
    # Only a column headed `year` is the calendar's. Some polls of a `cycle` are of earlier years.
    if len(parts) == 2 and sheet.column("election") == "year":
        month, day = (_as_text(sheet.cells[column]) for column in parts)
        ends = _as_text(sheet.cells.get("year_of_poll", years)) + "-" + month + "-" + day
    elif parts == ["month"] and sheet.column("election") == "year" and not countdowns:
        ends = (
            _as_text(sheet.cells.get("year_of_poll", years)) + "-" + _as_text(sheet.cells["month"])
        )
    elif countdowns and years.notna().all():
        parts = countdowns[:1]
        left = values.numbers(sheet, parts[0], "small")
        if (left.dropna() <= 0).all():  # Some lists count up to the election, from below 0.
            left = -left
        days = left * _DAYS_IN["days" if parts[0].startswith("days") else "weeks"]
        last_days = election_days(years.astype("int64"))
        ends = (last_days - pd.to_timedelta(days, unit="D")).dt.strftime("%Y-%m-%d")
    else:
        return
    headers = " and ".join(map(sheet.typed, parts))
    sheet.cells = sheet.cells.drop(columns=parts).assign(**{field: ends.astype("str")})
    sheet.headers[field] = headers
    meaning = "end of fieldwork" if field == "end_date" else field
    sheet.notes.append(f"The {meaning} is worked out from {headers}.")


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.astype("str").str.removesuffix(".0")


def offers_of_dates(sheet: Sheet, field: str) -> list[Offer]:
    """Offer the columns of dates as a `field`, and the start of fieldwork if there is no other."""
    if offers := column_offers(sheet, field, latest_dates_first(sheet)):
        return offers
    return [
        Offer(
            {"column": {field: sheet.typed(column)}},
            f"{sheet.typed(column)} stands in for the end of fieldwork, so a backtest sees each "
            "poll some days too early.",
        )
        for column in sheet.cells
        if _START.search(column) and holds_dates(sheet.cells[column])
    ]
