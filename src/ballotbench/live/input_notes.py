"""What a live forecast rests on, and what it lacks, in sentences."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ballotbench.backtesting.inputs import Inputs
from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Campaign
from ballotbench.features.panel import Panel
from ballotbench.features.polling import POLLS, PRICES, since_nomination
from ballotbench.forecasts.seats import Seats
from ballotbench.live import seat_notes
from ballotbench.offices.office import Control

_POLL_TABLES = {"polls": "poll", "poll_pools": "weekly pool", "poll_averages": "polling average"}
"""What a row of each is called, in the order in which a model prefers them."""
_MOST_NAMED = 12


def evidence(inputs: Inputs, election: int) -> str:
    """Tell the reader how many polls the forecast rests on, and how old they are.

    Only the best kind that the election has is described: single polls, weekly pools of them, or
    published averages. The text is empty if the model reads no polls.
    """
    if POLLS not in {block.needs for block in inputs.blocks}:
        return ""
    campaign = inputs.panel.campaigns[_position(inputs.panel, election)]
    for table in _POLL_TABLES:
        # A model that reads only a polling average does not use the weekly pools.
        if table == "poll_pools" and not _weighs_each_poll(inputs):
            continue
        rows = since_nomination(campaign, table)
        if not rows.empty:
            return _describe_polls(campaign, table, rows)
    if campaign.races.office.uses_generic_ballot:  # Which is a table of its own.
        return "Evidence: no polls of the races."
    return "Evidence: no polls."


def _describe_polls(campaign: Campaign, table: str, rows: pd.DataFrame) -> str:
    """Count the rows of one table of polls, the places that they cover, and their ages."""
    races = campaign.races
    if table == "poll_averages":
        rows = rows.drop_duplicates("unit", keep="last")  # Only the latest average is read.
    taken = rows["end_date"].fillna(rows["date"]) if table == "polls" else rows["date"]
    age = campaign.days_ago(taken) + np.nan_to_num(rows.get("age", 0))
    covered = rows.loc[rows["unit"].isin(races.units[races.whole_states]), "unit"].nunique()
    sizes, people = rows.get("sample_size"), ""
    if sizes is not None and sizes.notna().all():
        people = f" of {sizes.sum():,.0f} people"
    national = ""
    if not races.office.uses_generic_ballot:  # Which is a table of its own, and not counted here.
        national = f"{rows['unit'].eq(NATION).sum():,} national, "
    return (
        f"Evidence: {counted(len(rows), _POLL_TABLES[table])}{people} "
        f"({national}{counted(covered, races.office.words.race)} covered). "
        f"On the forecast date the newest is {counted(int(age.min()), 'day')} old, "
        f"and their median age is {np.median(age):.0f}."
    )


def how_seats_count(data: Dataset, election: int, seats: Seats) -> list[str]:
    """Return the notes that a reader needs to make sense of the simulated seat count.

    They name the races that are not a Democrat against a Republican, and those that only one party
    can win (`settled`). If no chance of controlling the chamber can be given, they say which
    earlier results are missing.
    """
    races, notes = data.races, []
    calendar = data["races"].query("election == @election")
    unscored = calendar.loc[~calendar["scored"] & calendar["settled"].isna(), "unit"].tolist()
    if unscored:
        notes.append(f"Not a Democrat against a Republican, but counted: {listed(unscored)}.")
    for party, units in calendar.groupby("settled")["unit"]:
        candidate = "Democrat" if party == "D" else "Republican"
        notes.append(f"Only a {candidate} can win {listed([*units])}.")
    is_control_unknown = races.office.control is Control.CHAMBER and not seats.needed
    if is_control_unknown and races.office.has_districts:
        notes.append(
            f"No chance of control: races.csv has {len(calendar)} of the districts of {election}. "
            "List them all."
        )
    elif is_control_unknown:
        without_results = [y for y in races.elections if max(data.elections) < y < election]
        years = races.span(without_results or [races.after(election, -1)])
        notes.append(
            f"No chance of control: it needs every winner of {years}. "
            f"Give them in {races.office}/results.csv, in the folder that data.dir names."
        )
    return notes


def missing_inputs(inputs: Inputs, election: int, units: str) -> list[str]:
    """Say which of the model's inputs the election lacks, and what was used in their place.

    `units` is what the model forecasts: `states`, or the `nation` alone.
    """
    position = _position(inputs.panel, election)
    absent = _absent_features(inputs, position)
    notes = [f"No {need}: forecast without {', '.join(names)}." for need, names in absent.items()]
    present = {block.needs for block in inputs.blocks} - absent.keys()
    # A model that weighs each poll itself needs no stand-in for those that it lacks.
    if POLLS in present and not _weighs_each_poll(inputs):
        notes += _unpolled_races(inputs.panel, position, units)
    if PRICES in present and units == "states":
        notes += _stand_in_note(inputs.panel, position, "priced", "their polls")
    if inputs.panel.races.office.nominees_by_race:
        # A missing poll is imputed with incumbency, so a model that reads polls depends on it too.
        if _reads_any(inputs, "incumbency", "poll"):
            notes += seat_notes.who_runs(inputs.panel, position)
            notes += seat_notes.redrawn_without_nominee(inputs.panel, position)
        if _reads_any(inputs, "incumbency", "poll", "last_share"):
            notes += seat_notes.missing_results(inputs.panel, position)
        notes += seat_notes.redrawn_without_vote(inputs.panel, position)
        if _reads_any(inputs, "last_share"):
            notes += seat_notes.redrawn_since_last_race(inputs.panel, position)
    else:
        notes += _no_ticket(inputs, position)
    weighs_states = inputs.panel.races.office.has_national_vote and units == "states"
    if weighs_states and np.isnan(inputs.panel.eligible[position]).all():
        notes.append("No eligible voters (voters.csv): the last election's votes weigh the states.")
    return notes


def _absent_features(inputs: Inputs, position: int) -> dict[str, list[str]]:
    """Return, by the input that is missing, the features that therefore have no value."""
    absent = defaultdict(list)
    for block in inputs.blocks:
        # The generic ballot's age is missing only when the ballot is, which is named already.
        if block.lacking[position].any() and block.name != "generic_age":
            absent[block.needs].append(block.name)
    return dict(absent)


def _unpolled_races(panel: Panel, position: int, units: str) -> list[str]:
    """Say what stood in for the polls of any race, or of the nation, that has none."""
    notes = []
    if units == "states":
        stand_in = "the national level plus their lean"
        if panel.races.office.has_incumbents:
            stand_in += " and incumbency"
        notes += _stand_in_note(panel, position, "polled", stand_in)
    if not panel.block("polled").values[position, panel.races.nation, 0]:
        notes.append("No national poll: used the level that the state polls imply.")
    return notes


def _stand_in_note(panel: Panel, position: int, flag: str, stand_in: str) -> list[str]:
    """Return a note such as "3 states not polled (AK HI WY): used ...", or no note.

    `flag` is the feature, `polled` or `priced`, that is 0 for a race with no poll or no market
    price. `stand_in` says in words what was used instead. `position` is the election's place in the
    `panel` of features.
    """
    races = panel.races
    lacking = panel.block(flag).values[position, :, 0] == 0
    units = list(races.units[races.group("states") & panel.voting[position] & lacking])
    if not units:
        return []
    named = f" ({' '.join(units)})" if len(units) <= _MOST_NAMED else ""
    return [f"{counted(len(units), races.office.words.race)} not {flag}{named}: used {stand_in}."]


def _no_ticket(inputs: Inputs, position: int) -> list[str]:
    """Say so if the model reads the national nominees, and none are named."""
    nominees = inputs.panel.campaigns[position].table("nominees")
    if nominees.empty and _reads_any(inputs, "home", "home_change", "first_term"):
        return ["No nominees (nominees.csv): no home states, and no president running."]
    return []


def _reads_any(inputs: Inputs, *features: str) -> bool:
    return not inputs.varying_features.isdisjoint(features)


def _weighs_each_poll(inputs: Inputs) -> bool:
    """Whether the model reads polls one by one, as `state_space` does, and not their average."""
    return _reads_any(inputs, "poll_readings")


def _position(panel: Panel, election: int) -> int:
    return int(panel.years.tolist().index(election))
