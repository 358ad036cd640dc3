"""Election years and days."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from ballotbench.errors import UserError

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


def parse_elections(given: object) -> tuple[int, ...] | None:
    """Years from a number, a list, or text such as `2016,2020` or `2008-2024`."""
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str)
    text = ",".join(map(str, given)) if several else str(given)  # type: ignore[call-overload]
    years: list[int] = []
    for part in re.findall(r"[^\[\],\s]+", text):
        if not re.fullmatch(r"\d{4}(-\d{4})?", part) or part[:4] > part[-4:]:
            raise UserError(
                f"Cannot read the elections '{text}'. Give years, as in [2016,2020] or 2008-2024."
            )
        years += [*range(int(part[:4]), int(part[-4:]), TERM), int(part[-4:])]
    return tuple(years)
