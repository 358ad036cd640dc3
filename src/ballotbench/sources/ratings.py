"""Experts' ratings of the races, from Sabato's Crystal Ball and, for the House, two more raters."""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.sources.catalog import source
from ballotbench.sources.house.ratings import mean_of_raters

_POINTS = {
    "Safe R": -3,
    "Likely R": -2,
    "Leans R": -1,
    "Toss-up": 0,
    "Leans D": 1,
    "Likely D": 2,
    "Safe D": 3,
}
# By office, the function that combines Sabato's ratings with those of other raters.
_WITH_OTHER_RATERS = {"house": mean_of_raters}


def fetched_ratings(data: Dataset) -> pd.DataFrame:
    """Return the `ratings` table of the dataset's office, from -3 (Safe R) to 3 (Safe D).

    The files have each race's last rating and no dates, so all are dated the eve of the election.
    """
    ratings = _sabatos_ratings(data)
    if combine := _WITH_OTHER_RATERS.get(data.races.office.name):
        ratings = combine(ratings).merge(data.races.table[["election", "unit"]])
    eve = election_days(ratings["election"]) - pd.Timedelta(days=1)
    return TABLES["ratings"].conform(ratings.assign(date=eve))


def _sabatos_ratings(data: Dataset) -> pd.DataFrame:
    """Return the `election`, `unit` and `rating` of the dataset's races that Sabato rated."""
    rows = pd.read_csv(source("ratings/sabato_final_2002_2024.csv"))
    rows = rows[rows["race"].str.lower() == data.races.office.name]
    races = pd.MultiIndex.from_frame(data.races.table[["election", "unit"]])

    def is_race(units: pd.Series) -> pd.Series:
        """Return whether each row's year, with this unit, is a race in the dataset."""
        return pd.Series(pd.MultiIndex.from_arrays([rows["year"], units]).isin(races), rows.index)

    # A special election is `GA-special` only beside another race. One that is its state's only
    # race goes by the postal code.
    special_unit = rows["State"] + "-special"
    unit = rows["State"].mask(rows["special"] & is_race(special_unit), special_unit)
    unit = unit.mask(rows["District"] > 0, unit + "-" + rows["District"].astype(str))
    ratings = pd.DataFrame(
        {"election": rows["year"], "unit": unit, "rating": rows["final_rating"].map(_POINTS)}
    )
    # The file also rates Wisconsin's recall of June 2012, which is not among our races.
    return ratings[is_race(unit)]
