"""Which election a live forecast is of, and as of which day."""

from datetime import date, timedelta

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.data.dataset import Dataset

_DATED_INPUTS = (
    "polls",
    "poll_averages",
    "poll_pools",
    "markets",
    "generic_ballot",
    "ratings",
    "approval",
    "economy",
    "nominees",
    "features",
)


def chosen_election(data: Dataset, election: int | None) -> int:
    """Return the election that the user named, once checked, or the first without results."""
    if election is None:
        return data.races.after(data.elections[-1])
    check_number("election", election, data.elections[0], 2100, whole=True)
    data.races.cycles([election])  # This refuses a year with no election for the office.
    return election


def forecast_date(data: Dataset, election: int, as_of: date | str | None) -> date:
    """Return the day that the user named, once checked, or else that of the latest input."""
    eve = election_day(election) - timedelta(days=1)
    if as_of is None:
        return min(_latest_input(data, election), eve)
    try:
        day = date.fromisoformat(str(as_of).removesuffix(" 00:00:00"))
    except ValueError:
        raise UserError(f"as_of is '{as_of}'. Give a date such as {election}-10-15.") from None
    previous = data.races.after(election, -1)
    if not election_day(previous) < day <= eve:
        raise UserError(f"as_of is {day}. Give a day after the {previous} election, up to {eve}.")
    return day


def _latest_input(data: Dataset, election: int) -> date:
    """Return the date of the election's newest row in any table, or today if it has none."""
    tables = [data[name] for name in _DATED_INPUTS]
    dates = pd.concat([table.loc[table["election"] == election, "date"] for table in tables])
    latest: date = dates.max().date() if len(dates) else date.today()
    return latest
