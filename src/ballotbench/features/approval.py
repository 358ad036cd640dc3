"""Features of the president's net approval."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature

APPROVAL = "approval ratings (approval.csv)"
"""How messages name this input when an election lacks it."""
APPROVAL_WEEKS = 53
"""How many weeks before the election the approval ratings reach back: a full year."""
APPROVAL_DECAY = 0.01
"""An approval poll's weight is exp(-APPROVAL_DECAY * its age in days), which halves in 69 days."""
_DAYS_IN_MONTH = 30


class _ApprovalPeriods(NamedTuple):
    """The rows of the `approval` table, each of which averages the polls of a short period."""

    net_approval: Array
    """The percentage who approve of the president less the percentage who disapprove."""
    poll_count: Array
    days_ago: Array
    """The days from the period's end to the forecast date."""


def _approval_periods(campaign: Campaign) -> _ApprovalPeriods:
    """Return the approval ratings known so far. A row with no count of polls counts as one."""
    if "approval" not in campaign.memo:
        rows = campaign.table("approval")
        campaign.memo["approval"] = _ApprovalPeriods(
            net_approval=rows["approve"].to_numpy() - rows["disapprove"].to_numpy(),
            poll_count=filled(rows["polls"].to_numpy(), 1),
            days_ago=campaign.days_ago(rows["date"]),
        )
    periods: _ApprovalPeriods = campaign.memo["approval"]
    return periods


@feature(needs=APPROVAL)
def approval_weeks(campaign: Campaign) -> dict[str, float]:
    """Return the president's net approval, and its number of polls, in each week of the last year.

    `approval_w3` is the mean of the polls three weeks before the election, and `approval_n3` is
    their number. Both are 0 in a week with no polls, and all are NaN if no week has any.
    """
    net_approval, poll_count, days_ago = _approval_periods(campaign)
    week = (days_ago + campaign.horizon) // 7
    counts = np.bincount(week, poll_count, APPROVAL_WEEKS)[:APPROVAL_WEEKS]
    totals = np.bincount(week, net_approval * poll_count, APPROVAL_WEEKS)[:APPROVAL_WEEKS]
    means = totals / np.where(counts > 0, counts, 1)
    columns = {f"approval_w{week}": mean for week, mean in enumerate(means)}
    columns |= {f"approval_n{week}": count for week, count in enumerate(counts)}
    if not counts.any():
        return dict.fromkeys(columns, np.nan)
    return columns


def decayed_approval(weekly: Array, decay: float) -> Array:
    """Return the mean net approval, with each poll weighted by exp(-decay * its age in days).

    The last axis of `weekly` holds the columns of `approval_weeks`: each week's net approval, and
    then each week's number of polls. The result has the shape of the other axes.
    """
    net_approval, poll_counts = np.split(weekly, 2, axis=-1)
    # Counting age from the latest poll keeps a steep decay from rounding every weight to 0.
    latest_polled_week = (poll_counts > 0).argmax(axis=-1)[..., None]
    age_in_weeks = np.maximum(np.arange(APPROVAL_WEEKS) - latest_polled_week, 0)
    weight_by_age = np.exp(-decay * 7 * np.arange(APPROVAL_WEEKS))
    weights = poll_counts * weight_by_age[age_in_weeks]
    return np.asarray((net_approval * weights).sum(axis=-1) / weights.sum(axis=-1))


@feature(needs=APPROVAL)
def approval(campaign: Campaign) -> float:
    """Return the president's net approval, with a poll's weight halving every 69 days."""
    weekly = np.array(list(approval_weeks.compute(campaign).values()))
    return float(decayed_approval(weekly, APPROVAL_DECAY))


@feature(needs=APPROVAL)
def june_approval(campaign: Campaign) -> float:
    """Return the president's net approval in June, which the Time for Change model uses.

    It is the mean over the 30 days that end with the last poll known by the end of June. If all
    the polls are later than that, the earliest period stands in.
    """
    net_approval, poll_count, days_ago = _approval_periods(campaign)
    if len(net_approval) == 0:
        return np.nan
    # A weekly period that ends in the first days of July is mostly June's.
    end_of_june = pd.Timestamp(campaign.election, 7, 3)
    by_end_of_june = days_ago >= (campaign.day - end_of_june).days
    month_end = days_ago[by_end_of_june].min() if by_end_of_june.any() else days_ago.max()
    in_month = (days_ago >= month_end) & (days_ago < month_end + _DAYS_IN_MONTH)
    return float(np.average(net_approval[in_month], weights=poll_count[in_month]))
