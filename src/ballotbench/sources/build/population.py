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
    """Return each state's voting-eligible population in each presidential election since 1980."""
    earlier = pd.read_csv(source("results/turnout_1980_2022.csv"), thousands=",")
    latest = pd.read_csv(source("results/turnout_2024.csv"), thousands=",")
    rows = pd.concat([earlier, latest.rename(columns=str.lower).assign(year=2024)])
    rows = rows.assign(election=rows["year"], unit=rows["state"].map(find_unit))
    rows = rows[rows["unit"].isin(STATES) & rows["election"].isin(HELD)]
    return rows.rename(columns={"vep": "eligible"})


def demographics(years: Sequence[int]) -> pd.DataFrame:
    """Return each state's population shares for each election, from the last census out by then.

    Later censuses are not used, since a forecaster could not have seen them. An election before the
    1970 census came out gets no rows.
    """
    rows = pd.read_csv(source("results/demographics.csv"))
    rows = rows.assign(unit=rows["state"].map(parse_unit)).drop(columns="state")
    rows = rows.set_index(["year", "unit"])
    tables = []
    for election in years:
        census_year = (election - _CENSUS_DELAY) // 10 * 10
        if census_year < _FIRST_CENSUS:
            continue
        published = pd.Timestamp(census_year + _CENSUS_DELAY, 1, 1)
        shares = _population_shares(_census(rows, census_year))
        tables.append(shares.assign(election=election, date=published))
    return pd.concat(tables).reset_index()


def _census(rows: pd.DataFrame, year: int) -> pd.DataFrame:
    """Recover a census year's figures from `rows`, which has only presidential election years.

    The source interpolates those along straight lines between censuses, so an election year's own
    figures would leak the next census. Two points of one line, 2 and 6 years from the census, give
    its end exactly: near + (near - far) / 2.
    """
    if year in HELD:
        return rows.loc[year]
    if year == _FIRST_CENSUS:
        near, far = year + 2, year + 6
    else:
        near, far = year - 2, year - 6
    return 1.5 * rows.loc[near] - 0.5 * rows.loc[far]


def _population_shares(census: pd.DataFrame) -> pd.DataFrame:
    """Return each state's white, Black, Hispanic and college-educated shares, in per cent."""
    degrees = census["bachelors"] + census["graduate"]
    shares = {
        "white": census["not_hispanic_white"].fillna(census["white"]),
        "black": census["black"],
        "hispanic": census.filter(regex="^hispanic_").sum(axis=1, min_count=1),
        # The source gives education as shares of everyone, children included.
        "college": 100 * degrees / (degrees + census["less_than_college"]),
    }
    return pd.DataFrame(shares).round(2)
