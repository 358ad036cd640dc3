"""Features of the nation as a whole: approval, the economy and who holds the White House."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.campaign import Campaign, Feature, feature
from ballotbench.features.national_level import white_house_sign
from ballotbench.features.nominees import current_nominees
from ballotbench.features.readings import AGES
from ballotbench.offices.president import is_midterm

# How messages name each input when an election lacks it.
APPROVAL = "approval ratings (approval.csv)"
INCUMBENCY = "incumbent party (elections.csv)"
ECONOMIC_FIGURES = "economic figures (economy.csv)"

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
    rows = campaign.table("approval")
    return _ApprovalPeriods(
        net_approval=rows["approve"].to_numpy() - rows["disapprove"].to_numpy(),
        poll_count=filled(rows["polls"].to_numpy(), 1),
        days_ago=campaign.days_ago(rows["date"]),
    )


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


def _economic_feature(series: str) -> Feature:
    """Return a feature that gives the latest published value of one series of `economy`."""

    def compute(campaign: Campaign) -> float:
        rows = campaign.table("economy")
        values = rows["value"].to_numpy()[rows["series"].to_numpy() == series]
        # The rows are in order of date.
        return float(values[-1]) if len(values) else np.nan

    return Feature(series, compute, needs=ECONOMIC_FIGURES)


ECONOMY = tuple(_economic_feature(series) for series in (*ECONOMY_SERIES, "quarter_gdp"))
"""A built-in feature for each economic series, under the series' name."""


@feature()
def fundamentals_age(campaign: Campaign) -> dict[str, float]:
    """Return how many days before the election the latest approval and GDP figures came out.

    A model can then trust an old figure less. With no figure, the age is the oldest of `AGES`.
    """
    economy = campaign.table("economy")
    is_gdp = economy["series"].to_numpy() == "gdp"
    days_ago = {
        "approval_age": campaign.days_ago(campaign.table("approval")["date"]),
        "gdp_age": campaign.days_ago(economy["date"])[is_gdp],
    }
    return {
        name: (campaign.days_to_election + days).min(initial=AGES[-1])
        for name, days in days_ago.items()
    }


@feature(needs=INCUMBENCY)
def incumbent_party(campaign: Campaign) -> float:
    """Return 1 if the Democrats hold the White House, and -1 if the Republicans do."""
    return white_house_sign(campaign)


@feature()
def president_running(campaign: Campaign) -> float:
    """Return 1 if the sitting president is on a national ticket on the forecast date, else 0."""
    return any(
        nominee["incumbent"] and nominee["office"] in ("president", "vice")
        for nominee in current_nominees(campaign.table("nominees"))
    )


@feature(needs=INCUMBENCY)
def first_term(campaign: Campaign) -> float:
    """Return 1 if the president is running and their party is in its first term, else 0."""
    terms_in_office = campaign.table("elections")["terms"].tolist()
    if not terms_in_office:
        return np.nan
    return float(terms_in_office[0] == 1 and president_running.compute(campaign))


@feature()
def midterm(campaign: Campaign) -> float:
    """Return 1 in a year halfway between presidential elections, and 0 in any other."""
    return bool(is_midterm(campaign.election))


@feature()
def horizon(campaign: Campaign) -> int:
    """Return the forecast's horizon: the days from the forecast date to the election."""
    return campaign.horizon
