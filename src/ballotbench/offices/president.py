"""The president: 50 states, DC and five districts, every four years."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.states import STATES
from ballotbench.offices.office import Office, Tables, Words
from ballotbench.offices.races import Races

TERM = 4
DISTRICTS = ("ME-1", "ME-2", "NE-1", "NE-2", "NE-3")
_FIRST_VOTED = {"AK": 1960, "HI": 1960, "DC": 1964}
_FIRST_STATE_POLLS = 1972
_AT_LARGE_ELECTORS = 2


def is_midterm(year: Any) -> Any:
    """Whether a year, or each year in an array, lies halfway between presidential elections."""
    return year % TERM == TERM // 2


def last_presidential_year(year: Any) -> Any:
    """The year of the latest presidential election before a year, or before each in an array."""
    return (year - 1) // TERM * TERM


def _races(office: Office, tables: Tables) -> Races:
    """Make the presidential races, each with its electors and whether it is scored.

    An election that the tables give no electors for, such as a future one, keeps the latest earlier
    ones.
    """
    results = tables["results"]
    electors = pd.concat([tables["electors"], results]).dropna(subset="electors")
    electors = electors.drop_duplicates(["election", "unit"], keep="last")
    rows = _electors_by_race(electors)
    # A state is not scored where a nominee was not on the ballot.
    one_sided = results[(results["dem"] == 0) | (results["rep"] == 0)]
    rows["scored"] = ~rows.index.isin(pd.MultiIndex.from_frame(one_sided[["election", "unit"]]))
    return _as_races(office, rows)


def _electors_by_race(electors: pd.DataFrame | None) -> pd.DataFrame:
    """Return the electors (`seats`) of every unit in every election, past or to come.

    Each election takes the latest numbers listed, or 0 if there are none. A state whose districts
    have electors of their own keeps only its two statewide ones.
    """
    years = pd.Index(np.arange(1788, 2201, TERM), name="election")
    seats = pd.DataFrame(0, years, pd.Index([*STATES, *DISTRICTS], name="unit"))
    if electors is not None and len(electors):
        listed = electors.pivot(index="election", columns="unit", values="electors")
        seats = listed.reindex(years, method="ffill").reindex_like(seats).fillna(0)
        for district in DISTRICTS:
            seats.loc[seats[district] > 0, district[:2]] = _AT_LARGE_ELECTORS
    return seats.stack().to_frame("seats")


def _as_races(office: Office, by_race: pd.DataFrame) -> Races:
    """Make `Races` of a table by election and unit, from each state's first election on."""
    rows = by_race.reset_index()
    rows["state"] = rows["unit"].str[:2]
    rows["parent"] = rows["state"].where(rows["unit"].isin(DISTRICTS))
    not_yet_voting = rows["election"] < rows["unit"].map(_FIRST_VOTED)
    # Sorted by unit, since the units keep the order in which they first appear.
    rows = rows[~not_yet_voting].sort_values("unit", kind="stable")
    return Races(rows, office, backtested_from=_FIRST_STATE_POLLS)


PRESIDENT = Office(
    "president",
    Words(
        adjective="presidential",
        all_races="the states and DC",
        places="states",
        race="state",
        seats="electors",
        majority="win",
        aim="win",
        democratic_victory="a Democratic win",
        # "P" or "US President", but not "Representative" or "Vice President".
        in_cells=r"(?i)^p$|(?<!re)(?<!vice.)pres",
        in_titles=r"(?i)president",
    ),
    data_folder="",
    make_races=_races,
)
PRESIDENTIAL_CALENDAR = _as_races(PRESIDENT, _electors_by_race(None))
"""The units and the years alone. A dataset's races also know the electors."""
