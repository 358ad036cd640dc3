"""Experts' last ratings of the House races: the mean of up to three raters."""

import pandas as pd

from ballotbench.offices.house import district_units
from ballotbench.sources.catalog import source
from ballotbench.sources.house.candidates import RACE, in_races

# By the files' `code`, which is positive for Democrats: the points on Sabato's scale. Cook's 1 is a
# toss-up for a seat that a Democrat holds, and Inside Elections' is one that tilts Democratic.
_COOK_POINTS: dict[int, float] = {-4: -3, -3: -2, -2: -1, -1: 0, 1: 0, 2: 1, 3: 2, 4: 3}
_INSIDE_ELECTIONS_POINTS = _COOK_POINTS | {-1: -0.5, 0: 0, 1: 0.5}
# Model-labelled: Sabato's file seems to have these under their numbers from before the redrawing.
# Both other raters call each of them safe, and are at least three steps away.
_MISNUMBERED_BY_SABATO = [(2012, "NY-9"), (2012, "TX-27"), (2012, "TX-35")]


def mean_of_raters(sabato: pd.DataFrame) -> pd.DataFrame:
    """Return each race's mean `rating`, given Sabato's, who lists only the seats in play.

    The Cook Political Report and Inside Elections rate the safe seats too.
    """
    raters = [
        sabato[~in_races(sabato, _MISNUMBERED_BY_SABATO)],
        _read_ratings("cook_house_2008_2022.csv", _COOK_POINTS),
        _read_ratings("inside_elections_house_2010_2022.csv", _INSIDE_ELECTIONS_POINTS),
    ]
    # Two rows for one race are of two districts, and the file does not say which is which. That is
    # so of Sabato's CA-1 in 2020 and of Inside Elections' Montana in 2022.
    rows = pd.concat(ratings.drop_duplicates(RACE, keep=False) for ratings in raters)
    return rows.groupby(RACE, as_index=False)["rating"].mean()


def _read_ratings(name: str, points: dict[int, float]) -> pd.DataFrame:
    rows = pd.read_csv(source(f"ratings/{name}"))
    return pd.DataFrame(
        {
            "election": rows["year"],
            "unit": district_units(rows["state"], rows["district"]),
            "rating": rows["code"].map(points),
        }
    )
