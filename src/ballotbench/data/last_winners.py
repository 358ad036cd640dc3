"""Who last won each seat, as far as the results go, and whether they can run again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.data.term_limits import is_barred
from ballotbench.offices.senate import is_special_election
from ballotbench.offices.statewide import winners_of

Race = tuple[int, str]
"""An election's year and a unit."""


class Departure(Enum):
    """Why a seat's last winner will not be on the ballot."""

    TERM_LIMIT = auto()
    LEFT_EARLY = auto()
    """The race is a special election, which is held because the winner left the seat."""
    NOT_NOMINATED = auto()
    """Their party had another nominee in a later race, whose result is missing."""


@dataclass(frozen=True)
class LastWinner:
    """The latest known winner of a seat, as seen from a later race for it.

    Attributes:
        party: `D` or `R`.
        name: Their name, or an empty text if no table gives it.
        wins: The years of the elections that they won in a row, the latest last.
        missing: The years of the seat's races since then, none of which has a result.
        departure: Why they cannot be running, if that is known.
    """

    party: str
    name: str
    wins: tuple[int, ...]
    missing: tuple[int, ...] = ()
    departure: Departure | None = None


@lru_cache(4)
def last_winners(data: Dataset) -> Mapping[Race, LastWinner]:
    """Return, for each race, the winner of the latest earlier race for its seat that has a result.

    A race is left out if no earlier winner is known. The mapping is empty for an office with one
    national ticket.
    """
    office = data.races.office
    if not office.nominees_by_race:
        return {}
    results = data["results"]
    winning_party = dict(zip(_races_of(results), winners_of(results), strict=True))
    seats = dict(zip(_races_of(data["races"]), data["races"]["seat"], strict=True))
    # Rows of plain objects are read several times faster than pandas' own columns of text.
    listed = data["nominees"][["election", "unit", "party", "name", "incumbent"]].astype(object)
    nominees = {(row.election, row.unit, row.party): row for row in listed.itertuples()}
    calendar = data.races.table.sort_values("election")
    previous = dict(zip(_races_of(calendar), _races_of(calendar, "previous"), strict=True))

    before: dict[Race, LastWinner] = {}
    after: dict[Race, LastWinner] = {}
    for race, state in zip(_races_of(calendar), calendar["state"].tolist(), strict=True):
        election, _ = race
        holder = after.get(previous[race])
        if holder:
            if is_barred(office, state, election, holder.wins):
                holder = replace(holder, departure=Departure.TERM_LIMIT)
            elif office.has_seat_classes and is_special_election(election, seats.get(race, "")):
                holder = replace(holder, departure=Departure.LEFT_EARLY)
            before[race] = holder

        party = winning_party.get(race)
        if party in ("D", "R"):
            name = _winners_name(nominees.get((*race, party)), party, holder)
            after[race] = LastWinner(party, name, _wins_in_a_row(race, party, nominees, previous))
        elif holder and race not in winning_party:
            nominee = nominees.get((*race, holder.party))
            if nominee and not nominee.incumbent and not holder.departure:
                holder = replace(holder, departure=Departure.NOT_NOMINATED)
            after[race] = replace(holder, missing=(*holder.missing, election))
    return before


def _races_of(table: pd.DataFrame, year_column: str = "election") -> list[Race]:
    """Return each row's race or, with `previous`, the race before it."""
    unit_column = "previous_unit" if year_column == "previous" else "unit"
    return list(zip(table[year_column].tolist(), table[unit_column].tolist(), strict=True))


def _winners_name(nominee: Any, party: str, earlier_winner: LastWinner | None) -> str:
    """Return the name of a race's winner, given the winning party's `nominee` if it is listed.

    Results often come without nominees. If the seat stayed with its party, the earlier winner's
    name is kept, so that they are still recognised when they are named in a later race.
    """
    if nominee:
        return str(nominee.name)
    if earlier_winner and earlier_winner.party == party and not earlier_winner.departure:
        return earlier_winner.name
    return ""


def _wins_in_a_row(
    race: Race, party: str, nominees: Mapping[Any, Any], previous: Mapping[Race, Race]
) -> tuple[int, ...]:
    """Return the years of the races that this race's winner has won in a row, this one included.

    The earlier wins are read from the nominees' `incumbent` flags and not from results, so a
    feature that uses them depends on no result but the last.
    """
    wins = [race[0]]
    while race in previous:
        nominee = nominees.get((*race, party))
        race = previous[race]
        if not nominee or not nominee.incumbent or pd.isna(race[0]):
            break
        wins.insert(0, int(race[0]))
    return tuple(wins)
