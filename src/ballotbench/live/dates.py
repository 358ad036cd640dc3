"""Which election a live forecast is of, and as of which day."""

from datetime import date, timedelta

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.features.known import rows_of_election
from ballotbench.offices import SHIPPED_OFFICES

_POLL_TABLES = ("polls", "poll_averages", "poll_pools")
_DATED_INPUTS = (
    *_POLL_TABLES,
    "markets",
    "generic_ballot",
    "ratings",
    "approval",
    "economy",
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
    """Return the day that the user named, once checked, or else that of their latest input."""
    eve = election_day(election) - timedelta(days=1)
    if as_of is None:
        return min(_default_date(data, election), eve)
    if as_of == "today":
        as_of = min(date.today(), eve)
    day = parse_day("as_of", as_of, election)
    previous = data.races.after(election, -1)
    if not election_day(previous) < day <= eve:
        raise UserError(f"as_of is {day}. Give a day after the {previous} election, up to {eve}.")
    return day


def parse_day(name: str, value: date | str, election: int) -> date:
    """Return the value of the option with this `name` as a date."""
    try:
        return date.fromisoformat(str(value).removesuffix(" 00:00:00"))
    except ValueError:
        raise UserError(f"{name} is '{value}'. Give a date such as {election}-10-15.") from None


def first_day(data: Dataset, election: int) -> date:
    """Return the first day on which the election can be forecast: that after the one before."""
    return election_day(data.races.after(election, -1)) + timedelta(days=1)


def first_evidence(data: Dataset, election: int) -> date | None:
    """Return the date of the election's first poll, or of any earlier row that the user gave."""
    days = [day for name in _DATED_INPUTS for day in _users_dates(data, name, election)]
    tables = [*_POLL_TABLES]
    if data.races.office.uses_generic_ballot:
        tables.append("generic_ballot")
    for name in tables:
        rows = data[name]
        days += list(rows.loc[rows["election"] == election, "date"].dt.date)
    return min(days, default=None)


def _default_date(data: Dataset, election: int) -> date:
    """Return the date of the user's newest row for the election, or today if they gave none.

    Bundled rows do not count, since they end wherever their publisher's file did. Nominees say
    little about when the forecast is made, so they only put the date off until all are known.
    """
    evidence = [day for name in _DATED_INPUTS for day in _users_dates(data, name, election)]
    return max([max(evidence, default=date.today()), *_users_dates(data, "nominees", election)])


def _users_dates(data: Dataset, name: str, election: int) -> list[date]:
    """Return the dates of the election's rows in one table, less the rows that are bundled."""
    rows = rows_of_election(data, name, election)
    office = data.races.office
    if office.name in SHIPPED_OFFICES and not rows.empty:
        bundled_rows = rows_of_election(bundled(office), name, election)
        rows = rows[~_row_hashes(rows).isin(_row_hashes(bundled_rows))]
    return list(rows["date"].dropna().dt.date)


def _row_hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows, index=False)
