"""Margins that name their leader, such as "R+3" or "Biden +2.5%"."""

from collections.abc import Callable

import pandas as pd

_TIE = r"(?i)^(even|tied?)$"
_LEAD_AND_LEADER = r"^\+?(\d[\d.,]*%?) ?\(?([DR]|Dem|DEM|Rep|REP|GOP)\)?$"  # "+3 R"
_BY = r" (?:wins |leads )?by (\d)"  # The middle of "Trump by 4".
_NAMES_A_LEADER = r"\w\s*\+"
_LEADER_AND_LEAD = r"^\s*(?P<leader>[^\d+]+?)\s*\+\s*(?P<lead>\d.*)$"


def as_signed_leads(
    cells: pd.Series, party: str | None, parties_of: Callable[[pd.Series], pd.Series]
) -> pd.Series:
    """Rewrite margins such as "Even" and "R+3" as `party`'s lead: "0 pts" and, for D, "-3 pts".

    `parties_of` turns the leaders' names into D or R.
    """
    cells = cells.str.replace(_TIE, "0 pts", regex=True)
    cells = cells.str.replace(_BY, r"+\1", regex=True)
    cells = cells.str.replace(_LEAD_AND_LEADER, r"\2+\1", regex=True)
    if not cells.str.contains(_NAMES_A_LEADER).any():
        return cells
    parts = cells.str.extract(_LEADER_AND_LEAD)
    leading_party = parties_of(parts["leader"])
    leads = parts["lead"].str.removesuffix("%") + " pts"
    signed_leads = leads.where(leading_party == party, "-" + leads)
    return cells.mask(leading_party.notna(), signed_leads)
