"""Reading a dated series on the days that the bundle keeps."""

from collections.abc import Iterable

import pandas as pd

from ballotbench.core.calendar import election_day

CAMPAIGN_DAYS = (*range(36 * 7, 30, -7), 30, 28, 21, 14, 7, 1)
"""The days before an election on which the bundle has polls and prices, earliest first."""


def dates_before(election: int, days: Iterable[int]) -> pd.DatetimeIndex:
    """The dates that lie these numbers of days before an election."""
    return pd.Timestamp(election_day(election)) - pd.to_timedelta(list(days), unit="D")


def on_campaign_days(series: pd.DataFrame) -> pd.DataFrame:
    """For each election, unit and campaign day, the last row dated on or before that day.

    `updated` is that row's own date. Of several rows with one date, the last counts.
    """
    series = series.astype({"election": "int64", "date": "datetime64[s]"})
    days = pd.concat(
        pd.DataFrame({"election": election, "date": dates_before(election, CAMPAIGN_DAYS)})
        for election in sorted(set(series["election"]))
    ).astype({"date": "datetime64[s]"})
    wanted = days.merge(series[["election", "unit"]].drop_duplicates())
    known = series.assign(updated=series["date"]).sort_values("date", kind="stable")
    return pd.merge_asof(wanted, known, on="date", by=["election", "unit"]).dropna(subset="updated")
