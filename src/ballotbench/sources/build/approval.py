"""The sitting president's approval in the year before each election."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.sources.build.days import CAMPAIGN_DAYS, dates_before
from ballotbench.sources.catalog import source

# In days before the election: every week for a year, and each campaign day. The first of them only
# opens the first period.
_PERIOD_ENDS = sorted({*range(53 * 7, 0, -7), *CAMPAIGN_DAYS}, reverse=True)


def approval(years: Sequence[int]) -> pd.DataFrame:
    """Return the president's approval in each week or so of the year before these elections."""
    polls = pd.read_csv(source("results/approval_polls_1937_2025.csv"), parse_dates=["poll_end"])
    polls = polls.drop_duplicates()
    return pd.concat(_averages_by_period(polls, election) for election in years)


def _averages_by_period(polls: pd.DataFrame, election: int) -> pd.DataFrame:
    """Average and count the approval polls that ended in each period before one election.

    A period is dated by its last day, so that no row holds a poll from after its date.
    """
    ends = dates_before(election, _PERIOD_ENDS)
    polls = polls[polls["poll_end"].between(ends[0], ends[-1], inclusive="right")]
    period_end = ends[ends.searchsorted(polls["poll_end"])].rename("date")
    periods = polls.groupby(period_end).agg(
        approve=("approval", "mean"), disapprove=("disapproval", "mean"), polls=("approval", "size")
    )
    return periods.round(2).reset_index().assign(election=election)
