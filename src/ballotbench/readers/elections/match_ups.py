"""Keeping the poll questions that are about the nominees, and not about other candidates."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.names import alike
from ballotbench.core.states import NATION
from ballotbench.readers.cells.names import spellings
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import normalise, surname
from ballotbench.readers.elections import contests
from ballotbench.readers.elections.candidate_columns import CANDIDATES, NAME_COLUMNS, people_in
from ballotbench.readers.elections.poll_shares import note_questions_set_aside
from ballotbench.readers.offers import Offer

_MATCH_UPS_LISTED = 10


def keep_nominees_match_ups(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Return the questions that pit the two nominees against each other, and note the others.

    Pollsters also ask about candidates who were never nominated, and those questions say little
    about the real race. `polls` has a row for each question, with both candidates' names.
    """
    office = sheet.data.races.office
    # A row of a wide file can give several questions, so its number is no unique label.
    questions = polls.reset_index(drop=True)
    if office.nominees_by_race:
        keep = _match_race_nominees(sheet, questions)
        reason = "on a generic candidate, or on other match-ups than the nominees'"
    else:
        keep = _match_tickets(sheet, questions)
        reason = "on candidates who were not then the nominees"
    note_questions_set_aside(sheet, polls.index[~keep], reason)
    if not keep.any():
        headers = [sheet.typed(name) for name, held in sheet.used.items() if held == CANDIDATES]
        offer = Offer({"ignore": headers}, "Every poll is of the real race.", last_resort=True)
        raise sheet.error(
            "No question pits the Democratic nominee against the Republican in a general "
            f"election for {office}. Check the parties, or name the nominees in nominees.csv.",
            [offer] if headers else [],
        )
    return polls[keep]


def _match_up_names(questions: pd.DataFrame) -> pd.Series:
    """Return a text such as "Harris v Trump" for each question, or NaN if it names nobody."""
    names = questions[list(NAME_COLUMNS.values())].astype("str")
    match_ups = names["dem_name"].fillna("?") + " v " + names["rep_name"].fillna("?")
    return match_ups.where(names.notna().any(axis=1))


def _match_tickets(sheet: Sheet, questions: pd.DataFrame) -> Array:
    """Return a mask of the poll questions to keep, for an office such as the president.

    The same two nominees run in every state, and a question must name those of its date.

    A question that gives no names is kept. If a party's nominee is not known, the election's
    questions must all have the same candidate for that party.
    """
    nominees = sheet.data["nominees"]
    nominees = nominees[nominees["office"] == sheet.data.races.office.name].sort_values("date")
    keep = np.ones(len(questions), bool)
    for election, named in questions[_match_up_names(questions).notna()].groupby("election"):
        columns_without_nominee = []
        for party, column in NAME_COLUMNS.items():
            of_party = nominees[(nominees["election"] == election) & (nominees["party"] == party)]
            if of_party.empty:
                columns_without_nominee.append(column)
            else:
                keep[named.index] &= _names_nominee_of_the_day(sheet, named, column, of_party)
        kept = named[keep[named.index]]
        if not all(_is_one_person(kept[column]) for column in columns_without_nominee):
            raise sheet.error(_too_many_match_ups(election, kept), _match_up_offers(sheet, [kept]))
    return keep


def _names_nominee_of_the_day(
    sheet: Sheet, questions: pd.DataFrame, column: str, nominees: pd.DataFrame
) -> Array:
    """Return which poll questions name the person who was then a party's nominee.

    That must hold both at the end of fieldwork and at release, so that a poll about Biden that came
    out after he withdrew is not counted for Harris. `column` holds the names.

    `nominees` lists the party's successive nominees by date. The first also counts as the nominee
    for all the time before the nomination.
    """
    names = questions[column]
    spellings = [
        _spellings_of(sheet, nominee, names.dropna().unique()) for nominee in nominees["name"]
    ]
    handovers = pd.Index(nominees["date"].iloc[1:])
    matches = np.ones(len(questions), bool)
    for days in (questions["end_date"].fillna(questions["date"]), questions["date"]):
        # The number of handovers up to a day is the position of that day's nominee.
        positions = handovers.searchsorted(days, side="right")
        matches &= [name in spellings[i] for name, i in zip(names, positions, strict=True)]
    return np.asarray(matches | names.isna().to_numpy())


def _spellings_of(sheet: Sheet, nominee: str, names: Iterable[str]) -> set[str]:
    """Return the names that stand for a nominee: the full name and the bare surname.

    If neither occurs, the only name with that surname is taken, as "Joseph Biden" for "Joe Biden".
    """
    namesakes = {name for name in names if surname(name) == surname(nominee)}
    exact = {
        name for name in namesakes if normalise(name) in (normalise(nominee), surname(nominee))
    }
    if not exact and len(namesakes) > 1:
        raise sheet.error(
            f"The nominee {nominee} could be {' or '.join(sorted(namesakes))}. "
            "Spell the name in nominees.csv as the polls do."
        )
    return exact or namesakes


def _too_many_match_ups(election: int, questions: pd.DataFrame) -> str:
    """Return the message that lists an election's match-ups, the most polled first.

    A match-up is a pair of candidates, such as "Harris v Trump". With several and no known
    nominees, only the user can say which is the real race.
    """
    match_ups = _match_up_names(questions).value_counts().index
    listing = "; ".join(match_ups[:_MATCH_UPS_LISTED])
    if len(match_ups) > _MATCH_UPS_LISTED:
        listing += "; ..."
    return (
        f"The polls of {election} hold {len(match_ups)} match-ups: {listing}. "
        "Name both nominees in nominees.csv, or keep the rows of one match-up."
    )


def _match_race_nominees(sheet: Sheet, questions: pd.DataFrame) -> Array:
    """Return a mask of the poll questions to keep, where each race has its own nominees.

    A "generic Democrat" is kept only in national polls. If a race's nominees are not both known,
    its polls must all be about one pair of candidates (a match-up). That pair's polls are
    used if it was polled in the election year, and are dropped otherwise.
    """
    match_ups = _match_up_names(questions)
    is_national = questions["unit"] == NATION
    keep = is_national | ~match_ups.str.contains("(?i)generic")
    ambiguous = []
    ambiguous_races = []
    assumed = []
    named = questions[keep & ~is_national & match_ups.notna()]
    for (year, unit), race in named.groupby(contests.RACE):
        nominees = contests.nominees_in(sheet.data, year, unit)
        columns_without_nominee = [
            column for side, column in NAME_COLUMNS.items() if side not in nominees
        ]
        for side, nominee in nominees.items():
            names = race[NAME_COLUMNS[side]].dropna()
            keep[names.index] &= names.isin(spellings(nominee, names.unique()))
        race = race[keep[race.index]]
        if race.empty or not columns_without_nominee:
            continue
        race_match_ups = match_ups[race.index]
        match_up = f"{race_match_ups.iloc[0]} in {unit}"
        if not all(_is_one_person(race[column]) for column in columns_without_nominee):
            ambiguous_races.append(race)
            ambiguous.append(f"  {unit} {year}: {'; '.join(race_match_ups.value_counts().index)}")
        elif (race["date"].dt.year < year).all():
            keep[race.index] = False
            sheet.notes.append(f"{match_up} was polled only before {year}, so it is not used.")
        else:
            assumed.append(match_up)
    if assumed:
        sheet.notes.append(f"Polls used, as their race's only match-up: {'; '.join(assumed)}.")
    if ambiguous:
        raise sheet.error(
            "these races have several match-ups. Name their nominees in nominees.csv, under the "
            "headers state, party, name.\n" + "\n".join(ambiguous),
            _match_up_offers(sheet, ambiguous_races),
        )
    return np.asarray(keep)


def _is_one_person(names: pd.Series) -> bool:
    """Return whether all of these names can be spellings of the same person's."""
    return all(alike(*pair) for pair in combinations(names.dropna().unique(), 2))


def _match_up_offers(sheet: Sheet, races: list[pd.DataFrame]) -> list[Offer]:
    """Offer to keep one match-up in each of these races: the one that was polled last.

    Pollsters stop asking about the losers of a primary. For a single race, the next latest
    match-up is offered too.
    """
    latest_first = []
    for race in races:
        by_match_up = race.groupby(_match_up_names(race))["date"].agg(["max", "size"])
        latest_first.append(by_match_up.sort_values(["max", "size"], ascending=False).index)
    choices = [[match_ups[0] for match_ups in latest_first]]
    if len(races) == 1:
        choices.append([latest_first[0][1]])

    offers = []
    for chosen in choices:
        kept, others = set(), set()
        for race, match_up in zip(races, chosen, strict=True):
            is_chosen = _match_up_names(race) == match_up
            for column in NAME_COLUMNS.values():
                kept.update(race.loc[is_chosen, column].dropna())
                others.update(race[column].dropna())
        losers = {name for name in others if not any(alike(name, nominee) for nominee in kept)}
        meaning = f"The nominees are {'; '.join(chosen)}. Other match-ups are left out."
        offers.append(Offer(_hints_to_leave_out(sheet, losers), meaning))
    return offers


def _hints_to_leave_out(sheet: Sheet, people: set[str]) -> dict[str, object]:
    """Return the hints that leave out the rows, or else the columns, of these candidates."""
    drop = {}
    for column, meaning in sheet.used.items():
        if meaning in ("candidate", CANDIDATES):
            cells = sheet.cells[column].dropna().unique()
            if naming := [cell for cell in cells if people & {cell, *people_in(cell)}]:
                drop[sheet.typed(column)] = naming
    if drop:
        return {"drop": drop}
    headers = [sheet.typed(column) for column in sheet.used]
    return {"ignore": [header for header in headers if header.startswith(tuple(people))]}
