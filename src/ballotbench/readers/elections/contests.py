"""Which race a row is of, where files name only its state, and which side a candidate is on.

A state can hold two Senate races at once. Whatever tells them apart in a file is called a mark:
`special`, `regular`, `class 2`, a bare number, or the empty text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from ballotbench.core.names import alike
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.cells import values
from ballotbench.readers.cells.names import spellings
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import SPECIAL, STARRED
from ballotbench.readers.cells.vocabulary import party_of
from ballotbench.readers.elections import districts, row_units
from ballotbench.readers.elections.race_marks import (
    REGULAR,
    read_marks,
    refuse_unread_marks,
    special_rows,
)

RACE = ["election", "unit"]
"""The columns that identify a race."""
UNLISTED = "unlisted"
"""Stands for a special election that is not in the calendar, such as for a term's last weeks."""
_PARTY_IN_BRACKETS = r"(\(\w+\))"
"""As in "Brown (D)"."""
_PARTY_AS_NAME = r"(?i)(generic )?\w+"
"""A candidate's name that may be a party's, as in "Democrat" or "Generic Democrat"."""


def with_races(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with their race, such as GA-special, in place of the state in `unit`.

    Rows of a special election that the calendar does not list are set aside.
    """
    if sheet.data.races.office.has_districts:
        rows = rows.assign(unit=districts.in_calendar(sheet, rows))
        return _without_specials(sheet, rows)
    if not sheet.data.races.office.named_by_state:
        return rows
    marked = rows[RACE].assign(mark=read_marks(sheet, rows))
    units = races_of(sheet, marked[rows["unit"] != NATION].dropna())
    refuse_unread_marks(sheet, rows.assign(mark=marked["mark"], race=units))
    unlisted = units.eq(UNLISTED).reindex(sheet.cells.index, fill_value=False)
    sheet.set_aside(unlisted, "of a special election that races.csv does not list")
    rows = rows.assign(unit=units.reindex(rows.index).fillna(rows["unit"]))
    return rows.loc[sheet.cells.index]


def _without_specials(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Set aside the special elections of districts, which fill the last months of an old term.

    One that is a district's only race in the file, and has both its nominees, is November's race.
    That does not hold if its name says that it is special, since the same two may meet twice.
    """
    is_special = special_rows(sheet)[rows.index]
    for year, unit, labels in by_race(rows[is_special]):
        has_regular = (~is_special & (rows["election"] == year) & (rows["unit"] == unit)).any()
        if not has_regular and _names_both_nominees(sheet, year, unit, labels):
            sheet.notes.append(f"The special of {unit} {year} is taken as its only race.")
            is_special[labels] = False
    if names := row_units.unit_column(sheet):
        is_special |= values.matching(sheet, names, f"(?i){SPECIAL}").eq(True)[rows.index]
    sheet.set_aside(
        is_special.reindex(sheet.cells.index, fill_value=False), "of a special election"
    )
    return rows[~is_special]


def has_race(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return whether each row's `unit`, which may be a bare state, has a race in its `election`."""
    table = sheet.data.races.table
    calendar = {*zip(table["election"], table["unit"], strict=True)}
    calendar |= {*zip(table["election"], table["state"], strict=True)}
    return pd.Series(pd.MultiIndex.from_frame(rows[RACE]).isin(calendar), rows.index)


def set_aside_states_without_race(
    sheet: Sheet, years: pd.Series, states: pd.Series, is_filled: pd.Series
) -> None:
    """Set aside the empty rows that a list of all 50 states has for those with no race."""
    rows = pd.DataFrame({"election": years, "unit": states}).loc[sheet.cells.index]
    is_idle = rows.notna().all(axis=1) & ~has_race(sheet, rows) & ~is_filled[rows.index]
    sheet.set_aside(is_idle, "blank, for a state with no race")


def races_of(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return each row's race, from its `election`, its state in `unit`, and its `mark`.

    A state can hold two Senate races at once. The mark is whatever the file gives to tell them
    apart, such as `special` or `class 2`, and is empty if it gives nothing.

    A row that fits no race in the calendar keeps its state, and is recorded as a problem.
    """
    races = sheet.data.races
    calendar = set(races.table[RACE].itertuples(index=False, name=None))
    seats = sheet.data["races"].set_index(RACE)["seat"].to_dict()
    if races.office.has_seat_classes:
        rows = rows.assign(mark=rows["mark"].replace(STARRED, _meaning_of_stars(rows, seats)))
    units = rows["unit"].copy()
    faults = pd.Series(None, rows.index, "str")
    for (year, state), marks in _in_doubt(rows, calendar).groupby(RACE)["mark"]:
        special = f"{state}-{SPECIAL}"
        held = [unit for unit in (state, special) if (year, unit) in calendar]
        if not held:
            faults[marks.index] = _no_such_race(sheet, year, state)
            continue
        if races.office.has_seat_classes:
            # A seat is written as in GA-3, which ends in its class.
            classes = {unit: seats[year, unit][-1] for unit in held}
            matched = marks.map(_races_by_mark(int(year), classes, set(marks)))
        else:
            matched = pd.Series(state, marks.index)
        if held == [state] and matched.isna().all() and set(marks) == {SPECIAL}:
            # The same two people may also have run for the last weeks of the old term.
            if _names_both_nominees(sheet, year, state, marks.index):
                sheet.notes.append(f"The special of {state} {year:.0f} is taken as its only race.")
                matched = pd.Series(state, marks.index)
        elif len(held) > 1:
            by_name = _names_special_nominee(sheet, year, state, marks.index)
            matched = matched.mask((marks == "") & by_name, special)
        units[marks.index] = matched.astype("str").fillna(state)
        for row, mark in marks[matched.isna()].items():
            faults[row] = _no_such_race(sheet, year, state, mark)

    fix = "Correct the state, the election or the office, or list the race in races.csv."
    sheet.problems += sheet.by_row(faults.notna(), lambda row: f"{faults[[row]].iloc[0]}. {fix}")
    return units


def _in_doubt(rows: pd.DataFrame, calendar: set[tuple[int, str]]) -> pd.DataFrame:
    """Leave out each state and year with one race and no mark, whose rows need no matching."""
    races = list(zip(rows["election"].tolist(), rows["unit"].tolist(), strict=True))
    marked = {race for race, mark in zip(races, rows["mark"].tolist(), strict=True) if mark != ""}
    with_special = {(year, unit.partition("-")[0]) for year, unit in calendar if SPECIAL in unit}
    plain = calendar - marked - with_special
    return rows.loc[[race not in plain for race in races]]


def _meaning_of_stars(rows: pd.DataFrame, seats: dict[tuple[int, str], str]) -> str:
    """Return what a file means by "GA*" or "GA-S": `special`, or else nothing about the race.

    It means `special` if that fits every state that has it. `seats` has each race's seat.
    """
    for (year, state), marks in rows.groupby(RACE)["mark"]:
        if STARRED not in set(marks) or (year, state) not in seats:
            continue
        has_two_races = (year, f"{state}-{SPECIAL}") in seats
        is_lone_special = seats[year, state][-1] != _class_up_in(int(year))
        could_be_special = has_two_races or is_lone_special or "" in set(marks)
        if not could_be_special or SPECIAL in set(marks):
            return ""
    return SPECIAL


def _no_such_race(sheet: Sheet, year: float, state: str, mark: str = "") -> str:
    """Return a sentence such as "Texas has no class 1 Senate race in 2020"."""
    if mark.isdigit():
        mark = f"class {mark}"
    kind = f"{mark} {sheet.data.races.office.words.adjective}".strip()
    return f"{PRESIDENTIAL_CALENDAR.name(state)} has no {kind} race in {year:.0f}"


def _races_by_mark(year: int, classes: dict[str, str], marks: set[str]) -> dict[str, str]:
    """Return the race that each mark stands for, among one state's Senate races in one year.

    A mark is a file's label for one of a state's races, such as `special`, `class 2` or `2`. The
    same label can mean different races, so the file's other marks are taken into account.

    Args:
        year: The year of the election.
        classes: The class of the seat in each race, as in `{"GA": "2", "GA-special": "3"}`.
        marks: All the marks that the file uses for this state and year.
    """
    # GA sorts before GA-special. If the state has one race, these two are the same.
    first_race, last_race = min(classes), max(classes)
    has_two_races = len(classes) > 1
    race_by_class = {seat_class: race for race, seat_class in classes.items()}

    meanings = {"": first_race, REGULAR: first_race}
    for seat_class, race in race_by_class.items():
        meanings[f"class {seat_class}"] = race
        meanings[seat_class] = race
    # A bare number is a class, unless the file counts the races instead, as in NE and NE-2.
    if not marks <= race_by_class.keys():
        meanings["1"] = first_race
        if has_two_races:
            meanings["2"] = last_race

    if has_two_races or classes[last_race] != _class_up_in(year):
        meanings[SPECIAL] = last_race
    elif marks - {SPECIAL}:
        # The calendar has only the regular race, and the file has a special one beside it.
        meanings[SPECIAL] = UNLISTED
    return meanings


def _class_up_in(year: int) -> str:
    """Return the Senate class whose term is up in a year: 1 in 2018, 2 in 2020, 3 in 2022."""
    return str((year // 2 - 1) % 3 + 1)


def _names_both_nominees(sheet: Sheet, year: int, unit: str, rows: pd.Index) -> bool:
    """Return whether these rows' candidates include both of a race's nominees."""
    names = sheet.text("candidate")[rows]
    return set(_sides_by_name(sheet, year, unit, names).values()) == {"D", "R"}


def _names_special_nominee(sheet: Sheet, year: int, state: str, rows: pd.Index) -> pd.Series:
    """Return which rows name a nominee who runs in the state's special election only.

    If a state has two races and a row does not say which it is of, the name can still show it.
    """
    column = sheet.column("candidate") or sheet.column("winner")
    columns = [column] if column else []
    if not column and row_units.unit_column(sheet):
        # The names may be under any header, such as "Democrat".
        columns = list(sheet.cells.select_dtypes("str"))
    in_regular = in_special = pd.Series(False, rows)
    for column in columns:
        names = sheet.cells[column][rows].astype("str").fillna("")
        special = f"{state}-{SPECIAL}"
        in_regular = in_regular | names.isin(_sides_by_name(sheet, year, state, names))
        in_special = in_special | names.isin(_sides_by_name(sheet, year, special, names))
    return in_special & ~in_regular


def by_race(rows: pd.DataFrame) -> Iterator[tuple[int, str, pd.Index]]:
    """Yield the year and the unit of each race, with the labels of its rows."""
    for (year, unit), labels in rows.groupby(RACE).groups.items():
        yield int(year), unit, labels


def record_race_faults(
    sheet: Sheet, rows: pd.DataFrame, faults: dict[tuple[int, str], str]
) -> None:
    """Record what is wrong with whole races, given by their year and unit.

    The problem covers all of a race's `rows`, since leaving out only some would miscount it.
    """
    if not faults:
        return
    races = rows.loc[~rows.index.duplicated(), RACE].sort_index()
    by_row = pd.Series([faults.get(race) for race in races.itertuples(False, None)], races.index)
    sheet.problems += sheet.by_row(by_row.notna(), lambda row: by_row[row])


def nominees_in(data: Dataset, year: int, unit: str) -> dict[str, str]:
    """Return the name of each side's nominee in a race: the later one, if one was replaced."""
    return _nominees_by_race(data).get((year, unit), {})


@lru_cache(8)
def _nominees_by_race(data: Dataset) -> dict[tuple[int, str], dict[str, str]]:
    by_race: dict[tuple[int, str], dict[str, str]] = {}
    for year, unit, side, name in data["nominees"][[*RACE, "party", "name"]].to_numpy():
        by_race.setdefault((year, unit), {})[side] = name
    return by_race


def _sides_by_name(sheet: Sheet, year: int, unit: str, names: Iterable[object]) -> dict[str, str]:
    """Return the side, D or R, of each of these names that is a nominee's in the race.

    A name that fits both nominees, such as a surname that they share, is left out.
    """
    side_by_name: dict[str, str] = {}
    distinct_names = [name for name in dict.fromkeys(names) if isinstance(name, str)]
    for side, nominee in nominees_in(sheet.data, year, unit).items():
        matches = spellings(nominee, distinct_names)
        if not all(alike(*pair) for pair in combinations(matches, 2)):
            raise sheet.error(
                f"The nominee {nominee} could be {' or '.join(sorted(matches))}. "
                "Give the full name in nominees.csv."
            )
        for name in matches:
            if name in side_by_name:
                del side_by_name[name]
            else:
                side_by_name[name] = side
    return side_by_name


def nominated(sheet: Sheet, rows: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Return D or R where a row's name is that of a nominee in the row's race, or else NaN.

    Names are matched race by race, since a surname can be a Democrat's in one state and a
    Republican's in another. `rows` has each row's `election` and `unit`.
    """
    # The House has thousands of races, for which plain arrays are much quicker than Series.
    row_names = (names if names.index.equals(rows.index) else names[rows.index]).to_numpy()
    sides = np.full(len(rows), None)
    for (year, unit), positions in rows.groupby(RACE).indices.items():
        side_by_name = _sides_by_name(sheet, int(year), unit, row_names[positions])
        sides[positions] = [side_by_name.get(name) for name in row_names[positions]]
    return pd.Series(sides, rows.index, "str")


def parties(sheet: Sheet) -> pd.Series:
    """Return each row's party, D or R, or NaN for any other.

    It comes from the party column. Where that is blank, the candidate's name may show it, as in
    `Brown (D)` or `Generic Democrat`. The list of nominees is not consulted.
    """
    party_cells = sheet.text("party")
    names = sheet.text("candidate")
    in_brackets = names.str.extract(_PARTY_IN_BRACKETS)[0]
    party_in_name = in_brackets.fillna(names.where(names.str.fullmatch(_PARTY_AS_NAME)))
    labels = party_cells.mask(party_cells == "", party_in_name)
    labels = labels.str.replace(r"(?i)^generic ", "", regex=True)
    return values.each_distinct(labels, _major_party_among_lines).astype("str")


def _major_party_among_lines(label: object) -> str | None:
    """Return the first major party in a label that may list several, as "Write-In,Democratic"."""
    named = (party_of(line, {}) for line in re.split("[,;/]", str(label)))
    return next(filter(None, named), None)


def candidate_sides(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return the side, D or R, that each row's candidate stands for, or NaN for neither.

    Where a side's nominee is known, only that person stands for it, even as an independent.
    Otherwise any candidate of the party does.
    """
    names = sheet.text("candidate").loc[rows.index]
    party = parties(sheet).loc[rows.index]
    has_nominee = [
        side in nominees_in(sheet.data, year, unit)
        for year, unit, side in zip(rows["election"], rows["unit"], party, strict=True)
    ]
    # Forget the party of these named rows, so that only a match by name gives them a side.
    party = party.mask(names.ne("") & np.array(has_nominee, bool))
    return nominated(sheet, rows, names).fillna(party)
