"""What a live forecast assumed of each seat's last winner and its lines, in sentences."""

from collections import defaultdict

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.text import counted, listed
from ballotbench.data.district_lines import district_lines
from ballotbench.data.last_winners import Departure, LastWinner, last_winners
from ballotbench.features.incumbents import chance_of_running, unnamed
from ballotbench.features.panel import Panel
from ballotbench.offices.president import last_presidential_year

_MOST_NAMED = 36
_EXAMPLES = 5
_WHY_OPEN = {
    Departure.TERM_LIMIT: "a term limit bars the last winner (from a model-labelled table)",
    Departure.LEFT_EARLY: "the last winner left before the end of the term",
}


def who_runs(panel: Panel, position: int) -> list[str]:
    """Say what was assumed of the last winner, in the races whose nominees do not settle it.

    `position` is the election's place in the `panel`. Each race is in at most one sentence.
    """
    winners = _winners(panel, position)
    is_unnamed = unnamed(panel.campaigns[position], winners)
    open_seats, by_chance = defaultdict(list), defaultdict(list)
    unknown_holders = []
    for unit, winner, is_assumed in zip(panel.races.units, winners, is_unnamed, strict=True):
        if not winner or not is_assumed:
            continue
        if not winner.departure:
            by_chance[chance_of_running(winner, panel.races.office)].append(unit)
        elif winner.missing:
            # Someone else may hold the seat by now, so it cannot be called open.
            unknown_holders.append(unit)
        else:
            open_seats[winner.departure].append(unit)
    notes = [
        f"Taken as open in {_races(units)}: {_WHY_OPEN[departure]}."
        for departure, units in open_seats.items()
    ]
    if unknown_holders:
        notes.append(
            f"No incumbent is counted in {_races(unknown_holders)}: the last known winner is "
            "gone, and their successor is not known."
        )
    for chance, units in by_chance.items():
        notes.append(
            f"No nominee of the last winner's party (nominees.csv) in {_races(units)}: "
            f"that winner has a {chance:.0%} chance of running."
        )
    return notes


def missing_results(panel: Panel, position: int) -> list[str]:
    """Name the races whose seat's last result is missing, and the result that stood in."""
    if not panel.races.office.has_incumbents:
        return []
    by_years = defaultdict(list)
    for unit, winner in zip(panel.races.units, _winners(panel, position), strict=True):
        if winner and winner.missing:
            by_years[winner.missing, winner.wins[-1]].append(unit)
    return [
        f"No result of {panel.races.span(missing)} (results.csv) in {_races(units)}: "
        f"used that of {latest_known}, with more uncertainty."
        for (missing, latest_known), units in by_years.items()
    ]


def redrawn_without_vote(panel: Panel, position: int) -> list[str]:
    """Name the redrawn districts whose presidential vote on the new lines is not given."""
    if not panel.races.office.has_districts:
        return []
    vote = int(last_presidential_year(panel.years[position]))
    is_unknown = np.isnan(district_lines(panel.data).shares(vote)[panel.cycles[position]])
    units = _with_a_race(panel, position, is_unknown)
    if not units:
        return []
    return [
        f"No presidential vote of {vote} on the new lines (presidential_by_district.csv) in "
        f"{_races(units)}: used that on the old lines."
    ]


def redrawn_without_nominee(panel: Panel, position: int) -> list[str]:
    """Name the redrawn districts that are taken to be defended by the member of that number."""
    if not panel.races.office.has_districts:
        return []
    is_redrawn = district_lines(panel.data).redrawn[panel.cycles[position]]
    is_unnamed = unnamed(panel.campaigns[position], _winners(panel, position))
    units = _with_a_race(panel, position, is_redrawn & is_unnamed)
    if not units:
        return []
    return [
        f"The lines are new in {_races(units)}, where the member who held that number is taken to "
        "run. Members may have moved: name the nominees (nominees.csv)."
    ]


def redrawn_since_last_race(panel: Panel, position: int) -> list[str]:
    """Say how many districts' last races were held on other lines."""
    if not panel.races.office.has_districts:
        return []
    is_redrawn = district_lines(panel.data).redrawn[panel.cycles[position]]
    units = _with_a_race(panel, position, is_redrawn)
    if not units:
        return []
    return [f"The lines are new in {_races(units)}, but last_share is a result on the old ones."]


def _with_a_race(panel: Panel, position: int, mask: Array) -> list[str]:
    races = panel.races
    return [*races.units[mask & panel.voting[position] & races.group("states")]]


def _winners(panel: Panel, position: int) -> list[LastWinner | None]:
    """Return each unit's last winner, or None if it has none or holds no race in this election."""
    winners, election = last_winners(panel.data), int(panel.years[position])
    return [
        winners.get((election, unit)) if holds_race else None
        for unit, holds_race in zip(panel.races.units, panel.voting[position], strict=True)
    ]


def _races(units: list[str]) -> str:
    # A statewide office's races are all named. Of hundreds of districts, a few examples will do.
    most = _MOST_NAMED if len(units) <= _MOST_NAMED else _EXAMPLES
    return f"{counted(len(units), 'race')} ({listed(units, most)})"
