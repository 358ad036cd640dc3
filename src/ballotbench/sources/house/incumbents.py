"""Which House nominees held a seat when they ran. No one source is right throughout."""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.offices.house import district_units
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.catalog import source
from ballotbench.sources.house.candidates import RACE, in_races
from ballotbench.sources.house.districts import jacobsons_rows

_SIDE = [*RACE, "side"]
_WITH_FULL_RECORD = (2000, 2022)
"""From the first of these elections to the second, the results have the two years before each."""
# Jacobson's codes for a race with an incumbent of each party. He codes Sanders as a Republican.
_JACOBSONS_CODES = {"D": (1, 5, 6, 8), "R": (0, 5, 7, 9)}
_SANDERS_RACES = [(year, "VT-1") for year in (1998, 2000, 2002, 2004)]


def last_wins(candidates: pd.DataFrame) -> pd.DataFrame:
    """Return the latest win of each person who won a seat in the Congress before an `election`.

    It was in the district `last_unit`, and is `by_special` unless it was in the November before.
    """
    wins = candidates[candidates["won"]]
    year = wins["date"].dt.year
    next_election = year + year % 2
    is_over = wins["date"] >= election_days(next_election)
    wins = wins.assign(election=next_election.mask(is_over, next_election + 2))
    # A special election on the regular day fills only the last weeks of the old term.
    wins = wins[~(wins["special"] & (wins["date"] == election_days(next_election)))]
    wins = wins.drop_duplicates(["election", "state", "person"], keep="last")
    wins = wins.rename(columns={"unit": "last_unit", "special": "by_special"})
    return wins[["election", "state", "person", "last_unit", "by_special"]]


def is_incumbent(nominees: pd.DataFrame) -> pd.Series:
    """Return whether each nominee is an incumbent, by the majority of the sources that say.

    One source is the nominee's own `last_unit`, from `last_wins`, and it breaks a tie.
    """
    has_won = nominees["last_unit"].notna()
    own_record = has_won.astype(float).where(
        has_won | nominees["election"].between(*_WITH_FULL_RECORD)
    )
    sides = pd.MultiIndex.from_frame(nominees[_SIDE])
    opinions = pd.DataFrame(
        {
            "jacobson": _jacobson().reindex(sides).to_numpy(float),
            "candidates": _cha_kuriwaki_snyder().reindex(sides).to_numpy(float),
            "tan": _tan().reindex(sides).to_numpy(float),
            "own_record": own_record,
        }
    )
    in_favour = opinions.mean(axis="columns")
    return (in_favour > 0.5) | ((in_favour == 0.5) & has_won)


def _jacobson() -> pd.Series:
    """Return, by race and side, whether Jacobson has an incumbent running, for 1998-2016."""
    rows = jacobsons_rows()
    rows.loc[in_races(rows, _SANDERS_RACES), "inc"] = _JACOBSONS_CODES["D"][0]
    codes = rows.set_index(RACE)["inc"]
    return pd.DataFrame({side: codes.isin(own) for side, own in _JACOBSONS_CODES.items()}).stack()


def _cha_kuriwaki_snyder() -> pd.Series:
    """Return the same from "Candidates in American General Elections", for 2006-2020."""
    rows = pd.read_csv(source("results/candidates_2006_2020.csv"), low_memory=False)
    rows = rows[(rows["office"] == "H") & (rows["type"] == "G")]
    units = district_units(rows["state"], rows["dist"])
    return (rows["inc"] > 0).groupby([rows["year"], units, rows["party"]]).any()


def _tan() -> pd.Series:
    """Return the same from the list of the forecaster thisismactan, for 2000-2024."""
    rows = pd.read_csv(source("results/house_incumbents_tan.csv"), keep_default_na=False)
    states = rows["state"].map({name: find_unit(name) for name in rows["state"].unique()})
    running = rows.set_index(["year", district_units(states, rows["seat_number"])])
    running = running["incumbent_running"]
    return pd.DataFrame(
        {"D": running.str.match("DEM|Both"), "R": running.str.match("REP|Both")}
    ).stack()
