"""Election years and days."""

from collections.abc import Iterable
from datetime import date, timedelta

TERM = 4
CAMPAIGN_DAYS = (*range(36 * 7, 30, -7), 30, 28, 21, 14, 7, 1)
"""The days before an election on which the bundle has polls and prices, earliest first."""


def election_day(year: int) -> date:
    """The Tuesday after the first Monday in November."""
    earliest = date(year, 11, 2)
    return earliest + timedelta(days=(1 - earliest.weekday()) % 7)


def year_list(elections: Iterable[int]) -> str:
    """The years in words, with a run of three or more as a range: 1972-1980, 1988."""
    runs: list[list[int]] = []
    for year in sorted(set(elections)):
        if runs and year == runs[-1][-1] + TERM:
            runs[-1].append(year)
        else:
            runs.append([year])
    return ", ".join(
        f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
    )
