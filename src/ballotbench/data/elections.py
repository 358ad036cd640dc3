"""Election years and days."""

from datetime import date, timedelta

TERM = 4
CAMPAIGN_DAYS = (*range(36 * 7, 30, -7), 30, 28, 21, 14, 7, 1)
"""The days before an election on which the bundle has polls and prices, earliest first."""


def election_day(year: int) -> date:
    """The Tuesday after the first Monday in November."""
    earliest = date(year, 11, 2)
    return earliest + timedelta(days=(1 - earliest.weekday()) % 7)
