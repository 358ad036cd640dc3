"""The presidential races: the only place that knows their units and their calendar."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.races import Races
from ballotbench.core.states import STATES

TERM = 4
DISTRICTS = ("ME-1", "ME-2", "NE-1", "NE-2", "NE-3")
_FIRST_VOTED = {"AK": 1960, "HI": 1960, "DC": 1964}
_FIRST_STATE_POLLS = 1972
_AT_LARGE = 2


def is_midterm(year: Any) -> Any:
    """Of one year, or of each in an array."""
    return year % TERM == TERM // 2


def presidential_races(
    electors: pd.DataFrame | None = None, results: pd.DataFrame | None = None
) -> Races:
    """Every presidential election, past or to come.

    An election that `electors` does not list keeps the latest earlier ones. A state is not
    scored where `results` show that a nominee was not on the ballot.
    """
    years, units = np.arange(1788, 2201, TERM), [*STATES, *DISTRICTS]
    seats = pd.DataFrame(0, pd.Index(years, name="election"), pd.Index(units, name="unit"))
    if electors is not None and len(electors):
        listed = electors.pivot(index="election", columns="unit", values="electors")
        seats = listed.reindex(years, method="ffill").reindex_like(seats).fillna(0)
        for district in DISTRICTS:
            seats.loc[seats[district] > 0, district[:2]] = _AT_LARGE
    rows = seats.stack().to_frame("seats")
    if results is not None:
        absent = results[(results["dem"] == 0) | (results["rep"] == 0)]
        rows["scored"] = ~rows.index.isin(pd.MultiIndex.from_frame(absent[["election", "unit"]]))
    rows = rows.reset_index()
    rows["state"] = rows["unit"].str[:2]
    rows["parent"] = rows["state"].where(rows["unit"].isin(DISTRICTS))
    late = rows["election"] < rows["unit"].map(_FIRST_VOTED)
    # Sorted by unit, since the units keep the order in which they first appear.
    rows = rows[~late].sort_values("unit", kind="stable")
    return Races(rows, "president", backtested_from=_FIRST_STATE_POLLS)


PRESIDENT = presidential_races()
"""The units and the calendar alone. A dataset's races also know the electors."""
