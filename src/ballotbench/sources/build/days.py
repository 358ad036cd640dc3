"""Reading a dated series on the days that the bundle keeps."""

from collections.abc import Iterable

import pandas as pd

from ballotbench.core.calendar import election_day

CAMPAIGN_DAYS = (*range(36 * 7, 30, -7), 30, 28, 21, 14, 7, 1)
"""The days before an election on which the bundle has polls and prices, earliest first."""


def dates_before(election: int, days: Iterable[int]) -> pd.DatetimeIndex:
    """Return the dates that lie these numbers of days before an election."""
    return pd.Timestamp(election_day(election)) - pd.to_timedelta(list(days), unit="D")


def on_campaign_days(series: pd.DataFrame) -> pd.DataFrame:
    """Return, for each election, unit and campaign day, the last row dated on or before that
    day.

    `date` becomes the campaign day, and `updated` is the row's own date. Of several rows with one
    date, the last counts. Days before a unit's first row are left out.

    The campaign days are the roughly weekly dates in `CAMPAIGN_DAYS`. The bundled data has a daily
    series, such as a poll average, only as it stood on those days.
    """
    series = series.astype({"election": "int64", "date": "datetime64[s]"})
    days = pd.concat(
        pd.DataFrame({"election": election, "date": dates_before(election, CAMPAIGN_DAYS)})
        for election in sorted(set(series["election"]))
    ).astype({"date": "datetime64[s]"})
    days_by_unit = days.merge(series[["election", "unit"]].drop_duplicates())
    by_date = series.assign(updated=series["date"]).sort_values("date", kind="stable")
    latest = pd.merge_asof(days_by_unit, by_date, on="date", by=["election", "unit"])
    return latest.dropna(subset="updated")
