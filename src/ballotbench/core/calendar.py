"""Election day."""

from datetime import date, timedelta

import pandas as pd


def election_day(year: int) -> date:
    """The Tuesday after the first Monday in November."""
    earliest = date(year, 11, 2)
    return earliest + timedelta(days=(1 - earliest.weekday()) % 7)


def election_days(elections: pd.Series) -> pd.Series:
    """Return the election day of each year in a column. A missing year has a missing day."""
    days = {year: election_day(int(year)) for year in elections.dropna().unique()}
    return pd.to_datetime(elections.map(pd.to_datetime(pd.Series(days, dtype=object))))
