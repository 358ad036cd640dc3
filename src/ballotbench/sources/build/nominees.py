"""The two parties' tickets, from the model-labelled list in `tickets.csv`.

That list gives a residence only where it is not the home state, and dates a sitting president
1 January.
"""

from pathlib import Path

import pandas as pd

from ballotbench.readers.cells.units import parse_unit
from ballotbench.sources.catalog import source

_LABELS = {True: "model-labelled; residence confirmed", False: "model-labelled"}


def nominees() -> pd.DataFrame:
    """Return the presidential tickets, with each nominee dated by the day the name was settled.

    The date keeps an early forecast from knowing who would be nominated. `source` says whether a
    published list confirms the state of residence in our own, model-labelled list.
    """
    rows = pd.read_csv(Path(__file__).with_name("tickets.csv"), parse_dates=["date"])
    rows = rows.assign(
        election=rows["date"].dt.year,
        residence=rows["residence"].fillna(rows["home"]),
        # The list dates a sitting president 1 January.
        incumbent=rows["date"].dt.day_of_year == 1,
    ).merge(_listed_residences(), how="left")
    return rows.assign(source=(rows["residence"] == rows["listed"]).map(_LABELS))


def _listed_residences() -> pd.DataFrame:
    """Read a published list of the presidential nominees' states of residence, to check ours by."""
    rows = pd.read_csv(source("results/candidates_home_state.csv"))
    return pd.DataFrame(
        {
            "election": rows["year"],
            "party": rows["party"].str.upper(),
            "office": "president",
            "listed": rows["state_resident"].map(parse_unit),
        }
    )
