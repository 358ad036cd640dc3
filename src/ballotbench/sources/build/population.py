"""Who lives and may vote in each state."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.core.states import STATES
from ballotbench.readers.cells.units import find_unit, parse_unit
from ballotbench.sources.build.results import HELD
from ballotbench.sources.catalog import source

_FIRST_CENSUS = 1970
_CENSUS_DELAY = 2  # Years until a census is taken as published.


def voters() -> pd.DataFrame:
    """The voting-eligible population."""
    earlier = pd.read_csv(source("results/turnout_1980_2022.csv"), thousands=",")
    latest = pd.read_csv(source("results/turnout_2024.csv"), thousands=",")
    rows = pd.concat([earlier, latest.rename(columns=str.lower).assign(year=2024)])
    rows = rows.assign(election=rows["year"], unit=rows["state"].map(find_unit))
    rows = rows[rows["unit"].isin(STATES) & rows["election"].isin(HELD)]
    return rows.rename(columns={"vep": "eligible"})


def demographics(years: Sequence[int]) -> pd.DataFrame:
    """For each election, the shares of the last census published by then."""
    rows = pd.read_csv(source("results/demographics.csv"))
    rows = rows.assign(unit=rows["state"].map(parse_unit)).drop(columns="state")
    rows = rows.set_index(["year", "unit"])
    tables = []
    for election in (year for year in years if year >= _FIRST_CENSUS + _CENSUS_DELAY):
        year = (election - _CENSUS_DELAY) // 10 * 10
        published = pd.Timestamp(year + _CENSUS_DELAY, 1, 1)
        tables.append(_shares(_census(rows, year)).assign(election=election, date=published))
    return pd.concat(tables).reset_index()


def _census(rows: pd.DataFrame, year: int) -> pd.DataFrame:
    """A census year's figures, from election years that lie on straight lines between censuses.

    Two points of one line give its end exactly, and the census at its other end cancels out.
    """
    if year in HELD:
        return rows.loc[year]
    near, far = (year + 2, year + 6) if year == _FIRST_CENSUS else (year - 2, year - 6)
    return 1.5 * rows.loc[near] - 0.5 * rows.loc[far]


def _shares(census: pd.DataFrame) -> pd.DataFrame:
    degrees = census["bachelors"] + census["graduate"]
    shares = {
        "white": census["not_hispanic_white"].fillna(census["white"]),
        "black": census["black"],
        "hispanic": census.filter(regex="^hispanic_").sum(axis=1, min_count=1),
        # The source gives education as shares of everyone, children included.
        "college": 100 * degrees / (degrees + census["less_than_college"]),
    }
    return pd.DataFrame(shares).round(2)
