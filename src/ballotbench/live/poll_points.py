"""An election's polling as points to draw, each labelled with what it really is."""

from datetime import date

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.features.polling import two_party_share

POLL, POOL, AVERAGE = "poll", "weekly pool", "polling average"
_COLUMNS = ["date", "unit", "kind", "share", "pollster", "sample_size"]


def poll_points(data: Dataset, election: int, last_day: date) -> pd.DataFrame:
    """Return the polling that was released by `last_day`, as Democratic two-party shares.

    A row's `kind` is `poll`, `weekly pool` or `polling average`. As in a forecast, single polls
    take the place of the other two once there are any, and a unit with pools needs no averages.
    """

    def known(table: str, kind: str) -> pd.DataFrame:
        rows = data[table]
        rows = rows[(rows["election"] == election) & (rows["date"] <= pd.Timestamp(last_day))]
        return rows.assign(kind=kind, share=two_party_share(rows))

    polls, pools = known("polls", POLL), known("poll_pools", POOL)
    averages = known("poll_averages", AVERAGE)
    ready_made = pd.concat([pools, _weekly(averages[~averages["unit"].isin(pools["unit"])])])
    if not polls.empty:
        ready_made = ready_made[ready_made["date"] < polls["date"].min()]
    points = pd.concat([ready_made, polls])
    if data.races.office.uses_generic_ballot:
        generic = known("generic_ballot", AVERAGE).assign(unit=NATION)
        national_dates = points.loc[points["unit"] == NATION, "date"]
        if not national_dates.empty:
            generic = generic[generic["date"] < national_dates.min()]
        points = pd.concat([_weekly(generic), points])
    return points[_COLUMNS].sort_values(["date", "unit"], ignore_index=True)


def _weekly(averages: pd.DataFrame) -> pd.DataFrame:
    """Keep each unit's last average of a week, since a daily one mostly repeats the day before."""
    with_week = averages.assign(week=averages["date"].dt.to_period("W-TUE"))
    return with_week.sort_values("date").drop_duplicates(["unit", "week"], keep="last")
