"""What the Senate and the governors share: each race is for one seat, and a whole state votes."""

import numpy as np
import pandas as pd

from ballotbench.offices.office import Tables

FIRST_POLLS = 1998
_RACE = ["election", "unit"]


def race_table(tables: Tables) -> pd.DataFrame:
    """Turn the calendar of Senate or governor races into the table that `Races` takes.

    A race is scored only if both parties got votes. A `settled` race, which only one party can win,
    gets no seat here, since there is nothing to forecast.
    """
    calendar, results = tables["races"], tables["results"]
    # Only its result shows that a race was not between a Democrat and a Republican.
    one_sided = results[results["dem"] * results["rep"] == 0].set_index(_RACE).index
    rows = calendar.assign(
        scored=calendar["scored"] & ~calendar.set_index(_RACE).index.isin(one_sided),
        state=calendar["unit"].str[:2],
        seats=calendar["settled"].isna().astype(int),
    )
    return rows.sort_values("unit", kind="stable")


def winners_of(results: pd.DataFrame) -> pd.Series:
    """The party that took each seat: as stated, or else the one with more votes."""
    leaders = np.sign(results["dem"] - results["rep"]).map({1: "D", -1: "R"})
    return results.get("winner", leaders).fillna(leaders)
