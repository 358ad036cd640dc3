"""Elections, their results and their electors."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.states import STATES
from ballotbench.offices.president import DISTRICTS, PRESIDENTIAL_CALENDAR, TERM
from ballotbench.readers.cells.units import find_unit, parse_unit
from ballotbench.sources.catalog import source

FIRST = 1948
LAST = 2024
NEXT = PRESIDENTIAL_CALENDAR.after(LAST)
HELD = PRESIDENTIAL_CALENDAR.parse_elections(f"{FIRST}-{LAST}") or ()
MIDTERMS = range(1986, NEXT, TERM)
# The party that won each election. It starts early enough to count the terms held in 1948.
_WINNERS = dict(
    zip(
        PRESIDENTIAL_CALENDAR.parse_elections(f"1928-{LAST}") or (),
        "RDDDDDRRDDRRDRRRDDRRDDRDR",
        strict=True,
    )
)
# The first election in which a state gave an elector to the winner of each district.
_SPLIT_SINCE = {"ME": 1972, "NE": 1992}
_AT_LARGE_ELECTORS = 2
_KEY = ["election", "unit"]
_VOTE_COLUMNS = [*_KEY, "dem", "rep", "total"]


def elections(years: Sequence[int]) -> pd.DataFrame:
    """Return each election's day, the party in the White House, and its consecutive `terms`.

    Models use the last two to allow for voters' tiring of a party that has long been in power.
    """
    # Each winner holds the White House at the next election.
    holder = pd.Series(_WINNERS).rename(PRESIDENTIAL_CALENDAR.after)
    streak = (holder != holder.shift()).cumsum()
    terms = holder.groupby(streak).cumcount() + 1
    # A midterm falls in the term that the next presidential election ends.
    table = pd.DataFrame({"incumbent_party": holder, "terms": terms}).reindex(years, method="bfill")
    return table.assign(election=years, date=[election_day(year) for year in years])


def electors() -> pd.DataFrame:
    """Return the electors that each unit itself awards in each election.

    Maine and Nebraska keep their two at-large electors, and each of their districts has one.
    """
    states = pd.read_csv(source("results/ev_gov1347_1948_2024.csv"))
    states = states.rename(columns={"year": "election", "stateab": "unit"})[[*_KEY, "electors"]]
    # The 2020 census apportions both 2024 and 2028.
    states = pd.concat([states, states[states["election"] == LAST].assign(election=NEXT)])
    states.loc[states["election"] >= states["unit"].map(_SPLIT_SINCE), "electors"] = (
        _AT_LARGE_ELECTORS
    )
    districts = []
    for district in DISTRICTS:
        years = [year for year in (*HELD, NEXT) if year >= _SPLIT_SINCE[district[:2]]]
        districts.append(pd.DataFrame({"election": years, "unit": district, "electors": 1}))
    return pd.concat([states[states["electors"] > 0], *districts])


def results() -> pd.DataFrame:
    """Return the presidential votes and the electors of each state and district, by election.

    Where several sources have a race, the first in this function's list is used.
    """
    votes = pd.concat(
        [_fec_votes(), _fivethirtyeight_votes(), _cervas_votes(), _district_votes()]
    ).drop_duplicates(_KEY)
    return votes.merge(electors(), on=_KEY, how="left").fillna({"electors": 0})


def _fec_votes() -> pd.DataFrame:
    """Read the Federal Election Commission's official state results of 2024."""
    sheet = pd.read_excel(source("results/results_fec_2024.xlsx"), engine="calamine")
    names = {"STATE": "unit", "HARRIS": "dem", "TRUMP": "rep", "TOTAL VOTES": "total"}
    return (
        sheet[sheet["STATE"].isin(STATES)]
        .rename(columns=names)
        .assign(election=2024)[_VOTE_COLUMNS]
    )


def _fivethirtyeight_votes() -> pd.DataFrame:
    """Read FiveThirtyEight's presidential results of 2000-2024, by state and district."""
    rows = pd.read_csv(source("results/results_538_2000_2024.csv"), low_memory=False)
    rows = rows[rows["stage"] == "general"]
    rows = rows.assign(election=rows["cycle"], unit=rows["state_abbrev"].map(find_unit))
    rows = rows[rows["unit"].isin([*STATES, *DISTRICTS])]
    # Alabama 2000 is listed twice.
    rows = rows.drop_duplicates(
        [*_KEY, "candidate_name", "ballot_party", "alt_result_text", "votes"]
    )

    def nominee_votes(party: str) -> pd.Series:
        """Return the votes on each ballot line of this party's nominee, and NaN on the others.

        Lines are matched by name, so that other parties' lines for the same nominee count.
        """
        names = rows[rows["ballot_party"] == party].groupby("election")["candidate_name"].first()
        return rows["votes"].where(rows["candidate_name"] == rows["election"].map(names))

    rows = rows.assign(dem=nominee_votes("DEM"), rep=nominee_votes("REP"), total=rows["votes"])
    return rows[_VOTE_COLUMNS].groupby(_KEY, as_index=False).sum()


def _cervas_votes() -> pd.DataFrame:
    """Read Cervas's presidential results by state, from 1948 on."""
    rows = pd.read_csv(source("results/results_cervas_1836_2020.csv"))
    rows = rows[rows["year"] >= FIRST]
    # The columns from `dem` on are the parties' votes.
    total = rows.loc[:, "dem":].sum(axis=1)
    rows = rows.assign(election=rows["year"], unit=rows["state"].map(parse_unit), total=total)
    return rows[_VOTE_COLUMNS]


def _district_votes() -> pd.DataFrame:
    """Read the presidential results in the congressional districts of Maine and Nebraska."""
    rows = pd.read_csv(source("results/results_by_cd_1952_2020.csv"))
    # Models use past results, so two elections before a district first had an elector are kept.
    since = {state: PRESIDENTIAL_CALENDAR.after(year, -2) for state, year in _SPLIT_SINCE.items()}
    rows = rows[rows["year"] >= rows["sta"].map(since)]
    unit = rows["sta"] + "-" + rows["ed"].astype(int).astype(str)
    return rows.assign(election=rows["year"], unit=unit, total=rows["tvot"])[_VOTE_COLUMNS]
