"""The House of Representatives: all 435 districts every two years, and 218 seats for control."""

import pandas as pd

from ballotbench.offices.office import Control, Office, Tables, Words
from ballotbench.offices.races import Races
from ballotbench.offices.statewide import FIRST_POLLS, race_table

REPRESENTATIVES = 435
MAJORITY = REPRESENTATIVES // 2 + 1


def district_units(states: pd.Series, numbers: pd.Series) -> pd.Series:
    """Return units such as TX-7. A seat at large, which some files number 0, is AK-1."""
    return states + "-" + numbers.astype(int).clip(lower=1).astype(str)


def _races(office: Office, tables: Tables) -> Races:
    """Make the House's races, with the seats that each party has without a contest (`fixed`).

    Control is counted only in an election whose calendar has all 435 districts.
    """
    fixed, majority, uncontested = {}, {}, {}
    for year, settled in tables["races"].set_index("unit").groupby("election")["settled"]:
        uncontested[year] = settled.dropna().to_dict()
        if len(settled) == REPRESENTATIVES:
            fixed[year] = (settled == "D").sum(), (settled == "R").sum()
            majority[year] = MAJORITY
    rows = race_table(tables)
    # `Races` would fill a blank with the last race of that number, which after a redrawing can be
    # another place. A year without an election says that no race came before. But if all of a later
    # election is blank, as in a user's own calendar, the same number is the best that is known.
    is_blank = rows.groupby("election")["previous"].transform("count") == 0
    by_number = is_blank & (rows["election"] > rows["election"].min())
    rows["previous"] = rows["previous"].fillna((rows["election"] - 1).mask(by_number))
    rows["number"] = pd.to_numeric(rows["unit"].str[3:], errors="coerce")
    rows = rows.sort_values(["state", "number"], kind="stable")
    return Races(rows, office, majority, FIRST_POLLS, fixed=fixed, uncontested=uncontested)


HOUSE = Office(
    "house",
    Words(
        adjective="House",
        all_races="the House races",
        places="House races",
        aim="control the House",
        # "H", "U.S. House" or "US Representative", but not "statehouse" or "White House".
        in_cells=r"(?i)^h$|^(?!.*(?<![a-z])(state(?!s)|white)).*(house|representative)",
        # A "house effect" is a pollster's.
        in_titles=r"(?i)(?<![a-z])(?<!white.)(?<!state.)(?<!in.)house(?![a-z]|.(eff|adj|bias))",
    ),
    has_national_vote=False,
    uses_generic_ballot=True,
    lean_from_president=True,
    nominees_by_race=True,
    has_districts=True,
    has_incumbents=True,
    has_runoffs=True,
    independents_caucus=True,
    has_midterms=True,
    control=Control.CHAMBER,
    data_folder="house",
    make_races=_races,
)
