"""Polls that are too far from any result to be more than a slip of the hand."""

import numpy as np
import pandas as pd

from ballotbench.data.dataset import outcomes
from ballotbench.readers.sheet import Sheet

FARTHEST = 25
"""Points of two-party share."""
FARTHEST_IN_DC = 40
"""Real polls of DC in 2016 were 38 points from its last result."""


def check_shares(sheet: Sheet, polls: pd.DataFrame, results: pd.DataFrame) -> None:
    """Record each poll that is far from its unit's last result, and from its own if known.

    Its own result vouches for a real upheaval, such as Georgia's swing of 42 points in 1976.
    """
    known = (
        outcomes(results, sheet.data.races)["actual"].dropna().reset_index().astype({"unit": "str"})
    )
    polls = polls.dropna(subset=["election", "unit"]).sort_values("election")
    places = polls[["election", "unit"]].astype({"election": "int64", "unit": "str"})
    last, latest = (
        pd.merge_asof(places, known, on="election", by="unit", allow_exact_matches=own)[
            "actual"
        ].set_axis(polls.index)
        for own in (False, True)
    )
    share = 100 * polls["dem"] / (polls["dem"] + polls["rep"])
    limit = np.where(polls["unit"] == "DC", FARTHEST_IN_DC, FARTHEST)
    far = ((share - last).abs() > limit) & ((share - latest).abs() > limit)
    sheet.problems += sheet.by_row(
        far.sort_index(),
        lambda row: (
            f"dem {polls['dem'][row]:g} and rep {polls['rep'][row]:g} give the Democrat "
            f"{share[row]:.0f}% of the two-party vote in {polls['unit'][row]}, where the last "
            f"result was {last[row]:.0f}%. Correct the figures or the unit, or remove the row."
        ),
    )
