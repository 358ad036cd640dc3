"""The individual polls of the scored House races, 1998-2024."""

import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.offices.house import district_units
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.house.candidates import RACE
from ballotbench.sources.house.contests import HouseContests
from ballotbench.sources.house.names import same_surname
from ballotbench.sources.statewide_polls import polls_of_nominees, read_poll_lists


def house_polls(data: Dataset) -> pd.DataFrame:
    """Return the House polls that pit a race's two nominees, read as the Senate's are."""
    office = data.races.office
    nominees = _with_ids_of_polls(HouseContests().nominees, read_poll_lists(office))
    return polls_of_nominees(office, nominees)


def _with_ids_of_polls(nominees: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Give the nominees from MIT's file FiveThirtyEight's ids, by which its polls are matched.

    A nominee is the person in their district's polls who has their party and their surname.
    """
    answers = answers[answers["stage"].isin(["general", "jungle primary"])]
    answers = answers.drop_duplicates(["race_id", "candidate_id"])
    states = answers["state"].map(find_unit)
    polled = answers[["race_id", "candidate_id", "candidate_name"]].assign(
        election=answers["cycle"],
        unit=district_units(states, answers["seat_number"]),
        side=answers["party"].map({"DEM": "D", "REP": "R"}),
        day=pd.to_datetime(answers["election_date"], format="%m/%d/%y"),
    )
    lacks_ids = nominees["candidate_id"].isna()
    pairs = nominees[lacks_ids].drop(columns=["race_id", "candidate_id"])
    pairs = pairs.merge(polled, left_on=[*RACE, "side", "date"], right_on=[*RACE, "side", "day"])
    is_nominee = list(map(same_surname, pairs["name"], pairs["candidate_name"]))
    return pd.concat([nominees[~lacks_ids], pairs.loc[is_nominee, nominees.columns]])
