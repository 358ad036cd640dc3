"""Adding up a candidate whose name is spelt in several ways, as it often is from county to county.

A ballot lists a person once. So two names that both have votes in one place are two people, and
two names that never meet may be one. They are added up if that is plain, and refused if it is not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ballotbench.core.names import alike, name_parts
from ballotbench.core.text import listed
from ballotbench.readers.cells.names import is_misspelling
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections.contests import RACE


@dataclass
class _Candidate:
    """The rows of one race that are credited to one `recipient`."""

    recipient: str
    name: str
    party: str | None
    """D or R, if any of the rows says so."""
    lines: set[str]
    """The party lines, as they were typed."""
    places: set[int]
    """The places in which the rows have votes, by number."""


def unify_spellings(sheet: Sheet, rows: pd.DataFrame, place_parts: Sequence[str]) -> pd.Series:
    """Return each row's `recipient`, with one spelling for each person.

    `rows` are laid out as in `vote_rows`, and `place_parts` are the columns that divide a unit.
    """
    recipients = rows["recipient"].copy()
    rows = rows.assign(place=rows.groupby(["round", *place_parts]).ngroup())
    # Rows whose place was not understood can make two rivals seem never to meet.
    places_are_sound = not sheet.problems
    merged = []
    corrections = {}
    for (_, unit), race in rows[_may_have_spellings(rows)].groupby(RACE):
        people: list[_Candidate] = []
        for candidate in _list_candidates(race):
            rivals = [person for person in people if not _are_opponents(person, candidate)]
            if same := next((p for p in rivals if _is_plainly_same(p, candidate)), None):
                recipients[race.index[race["recipient"] == candidate.recipient]] = same.recipient
                same.places |= candidate.places
                same.party = same.party or candidate.party
                if same.party and candidate.name:
                    merged.append(f"{candidate.name!r} with {same.name!r}")
            elif places_are_sound and (
                near := next((p for p in rivals if _may_be_same(p, candidate)), None)
            ):
                corrections[candidate.name] = near.name
                sheet.problems.append(
                    f"{sheet.name}: in {unit}, {candidate.name!r} has votes only where "
                    f"{near.name!r} has none. If they are one person, spell the name one way."
                )
            else:
                people.append(candidate)
    if merged:
        sheet.notes.append(f"Added up as one person: {listed(merged)}.")
    if corrections:
        pairs = [f"{wrong} is {right}" for wrong, right in corrections.items()]
        sheet.offer({"rename": corrections}, f"{listed(pairs)}.")
    return recipients


def _may_have_spellings(rows: pd.DataFrame) -> pd.Series:
    """Return which rows are of a race with several places, or with a surname listed twice.

    Passing over the others saves most of the time in a file of hundreds of statewide results.
    """
    surnames = rows["name"].map(lambda name: name_parts(name)[-1:])
    by_race = [rows["election"], rows["unit"]]
    has_namesake = rows.groupby([*by_race, surnames])["recipient"].transform("nunique") > 1
    has_places = rows.groupby(by_race)["place"].transform("nunique") > 1
    return has_places | has_namesake.groupby(by_race).transform("any")


def _list_candidates(race: pd.DataFrame) -> list[_Candidate]:
    """Return the candidates who have votes in a race, with the most votes first."""
    with_votes = race[race["votes"] > 0]
    by_recipient = dict(list(with_votes.groupby("recipient")))
    order = with_votes.groupby("recipient")["votes"].sum().sort_values(ascending=False).index
    candidates = []
    for recipient in order:
        rows = by_recipient[recipient]
        name = rows.at[rows["votes"].idxmax(), "name"]
        party = next(iter(rows["party"].dropna()), None)
        lines = set(rows["party_line"].str.upper())
        candidates.append(_Candidate(recipient, name, party, lines, set(rows["place"])))
    return candidates


def _are_opponents(one: _Candidate, other: _Candidate) -> bool:
    return {one.party, other.party} == {"D", "R"}


def _is_plainly_same(one: _Candidate, other: _Candidate) -> bool:
    """Return whether two recipients are one person beyond reasonable doubt."""
    parts, other_parts = name_parts(one.name), name_parts(other.name)
    never_meet = one.places.isdisjoint(other.places)
    if not parts or not other_parts:
        return never_meet and one.party is not None and one.party == other.party
    if parts == other_parts:
        return True
    if never_meet:
        # One name may also hold the other, as a ticket with its running mate does.
        shorter, longer = sorted([set(parts), set(other_parts)], key=len)
        return alike(one.name, other.name) or shorter <= longer
    # In New York, each party that lists a candidate may spell the name in its own way.
    same_ends = (parts[0], parts[-1]) == (other_parts[0], other_parts[-1])
    return same_ends and one.lines.isdisjoint(other.lines)


def _may_be_same(one: _Candidate, other: _Candidate) -> bool:
    """Return whether a major party's votes would be lost if these two were kept apart wrongly."""
    if not (one.party or other.party) or not one.places.isdisjoint(other.places):
        return False
    same_surname = name_parts(one.name)[-1:] == name_parts(other.name)[-1:]
    return one.party == other.party or same_surname or is_misspelling(one.name, other.name)
