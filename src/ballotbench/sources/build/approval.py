"""The sitting president's approval in the year before each election."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.sources.build.days import CAMPAIGN_DAYS, dates_before
from ballotbench.sources.catalog import source

# Days before the election. The first only opens the first period.
_PERIOD_ENDS = sorted({*range(53 * 7, 0, -7), *CAMPAIGN_DAYS}, reverse=True)


def approval(years: Sequence[int]) -> pd.DataFrame:
    """The mean and the count of the polls that ended in each period, dated by its last day."""
    polls = pd.read_csv(source("results/approval_polls_1937_2025.csv"), parse_dates=["poll_end"])
    polls = polls.drop_duplicates()
    return pd.concat(_periods(polls, election) for election in years)


def _periods(polls: pd.DataFrame, election: int) -> pd.DataFrame:
    ends = dates_before(election, _PERIOD_ENDS)
    polls = polls[polls["poll_end"].between(ends[0], ends[-1], inclusive="right")]
    periods = polls.groupby(ends[ends.searchsorted(polls["poll_end"])].rename("date")).agg(
        approve=("approval", "mean"), disapprove=("disapproval", "mean"), polls=("approval", "size")
    )
    return periods.round(2).reset_index().assign(election=election)
