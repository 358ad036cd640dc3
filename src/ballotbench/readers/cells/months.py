"""Dates that give only a month, such as "2024-10" and "Oct 2024"."""

import calendar
import re
from datetime import date

import pandas as pd
from dateutil import parser

from ballotbench.core.calendar import election_day
from ballotbench.readers.cells.content_kinds import ONLY_A_MONTH
from ballotbench.readers.cells.sheet import Sheet

_HINT = "day_of_month"
_MEANING = (
    "A month stands for its last day, and the election's month for the eve of the election. "
    "A backtest sees too early any row that came out later."
)


def is_only_a_month(cell: object) -> bool:
    """Return whether a cell gives a month and a year, and no day."""
    return bool(re.fullmatch(ONLY_A_MONTH, str(cell), re.IGNORECASE))


def with_days_of_months(sheet: Sheet, column: str, cells: pd.Series) -> pd.Series:
    """Put each month's last day in its place. Unless the user has agreed, record a problem."""
    days = {
        cell: _last_day(sheet, cell) for cell in cells.dropna().unique() if is_only_a_month(cell)
    }
    if not days:
        return cells
    if sheet.hints.value.get(_HINT) == "last":
        sheet.use(_HINT)
        sheet.notes.append(_MEANING)
    else:
        sheet.complain(cells.isin(list(days)), column, "gives no day. Write it as 2024-10-31.")
        sheet.offer({"value": {_HINT: "last"}}, _MEANING)
    return cells.replace(days)


def _last_day(sheet: Sheet, text: str) -> str:
    """Return the last day of a month on which a forecast of the coming election can be made."""
    try:
        month = parser.parse(text)
    except ValueError:
        return text  # It is then refused, as any other text that is no date.
    last = date(month.year, month.month, calendar.monthrange(month.year, month.month)[1])
    if month.year in sheet.data.races.elections and month.month == election_day(month.year).month:
        last = election_day(month.year) - pd.Timedelta(days=1)
    return f"{last:%Y-%m-%d}"
