"""FiveThirtyEight's final House forecasts of 2018-2022, from its deluxe model, as tables.

They survive only in extracts, of which none has the earlier days or the probabilities of 2020.
"""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import Dataset
from ballotbench.sources.catalog import source
from ballotbench.sources.statewide_forecasts import final_shares, intervals_of_2022


def final_2018(_data: Dataset) -> pd.DataFrame:
    """Read the shares of 2018, and the probabilities from FiveThirtyEight's review of that year."""
    review = pd.read_csv(source("forecasts/fte_2018_review.csv"), index_col="race")
    chances = review.query("branch == 'House' and version == 'deluxe'")["Democrat_WinProbability"]
    rows = _shares(2018)
    return rows.assign(win_prob=rows["unit"].map(chances))


def final_2020(_data: Dataset) -> pd.DataFrame:
    """Read the shares of 2020."""
    return _shares(2020)


def final_2022(_data: Dataset) -> pd.DataFrame:
    """Read the shares of 2022 and the margins' intervals, from which the chances are inferred."""
    return intervals_of_2022("ushouse").merge(_shares(2022)[["unit", "share"]])


def _shares(election: int) -> pd.DataFrame:
    shares = final_shares(f"fte_house_{election}_final_deluxe.csv")
    rows = pd.DataFrame({"election": election, "unit": shares.index, "share": shares.to_numpy()})
    return rows.assign(date=election_days(rows["election"]))
