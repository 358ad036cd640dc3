"""Refusing a file that seems to be of another office, so that it is not scored as this one's."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.offices.races import Races
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state, race_mark_of, state_within
from ballotbench.readers.cells.vocabulary import nominees_of, surname
from ballotbench.readers.elections import contests, row_offices, row_units
from ballotbench.readers.offers import Offer

_MOST_STATES = 0.85
"""A file is unlikely to have this part of an office's states, and no others, by chance."""
_AN_OFFICE = (
    r"(?i)(u\.? ?s\.?[ _]?)?"
    r"(pres(ident(ial)?)?|sen(ate|ator)?|gov(ernors?)?|gubernatorial|house)([ _](race|special))?"
)
"""A cell that holds an office and nothing else. A name such as "Gov. Smith" is not one."""
_CELLS_SAMPLED = 200
_OFFICE_INITIAL = re.compile(r"[-_ ]([SG])\d?$")  # The G of "AZ-G1".


def refuse_other_office(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Refuse a file that has no office column, if something else in it shows another office.

    A Senate forecast lists states just as a presidential one does, so it could be scored against
    the wrong results without any error. `rows` has each row's `election` and `unit`.
    """
    office = sheet.data.races.office
    rows = rows[contests.RACE].dropna()
    if row_offices.office_column(sheet) or rows.empty:
        return
    _refuse_offices_in_cells(sheet)
    for other in all_offices():
        if other == office:
            continue
        if evidence := _evidence_for(other, sheet, rows):
            other_flag = sheet.hints.office_flag(other.name)
            override = sheet.hints.advice("value", "office", office.name)
            raise sheet.error(
                f"{evidence}, so it is not taken for {office}. Give {other_flag}, "
                f"or {override} if that is right after all.",
                [*values.office_offers(sheet, [other]), _offer_to_overrule(sheet)],
            )


def _offer_to_overrule(sheet: Sheet) -> Offer:
    """Return the offer to read a file as the chosen office's, whatever suggests another."""
    office = sheet.data.races.office
    meaning = f"The file is about {office.words.adjective} races after all."
    return Offer({"value": {"office": office.name}}, meaning, last_resort=True)


def _refuse_offices_in_cells(sheet: Sheet) -> None:
    """Refuse a file that names another office in its races, as in "AZ-Gov", or in any column."""
    office = sheet.data.races.office
    unit_column = row_units.unit_column(sheet)
    for column in sheet.cells.select_dtypes("str"):
        cells = sheet.cells[column].dropna()
        header = sheet.typed(column)
        if column == unit_column:
            others = [cell for cell in cells.unique() if _offices_in_race(cell) - {office}]
            hints: dict[str, object] = {"drop": {header: others}}
        elif column not in sheet.used and _holds_offices(cells):
            others = [cell for cell in cells.unique() if office not in values.offices_in(cell)]
            hints = {"column": {"office": header}}
        else:
            continue
        if not others:
            continue
        if len(others) < cells.nunique():
            offers = [Offer(hints, f"Only the {office.words.adjective} races are read.")]
        else:
            offers = values.office_offers(sheet, _offices_in_race(others[0]))
        override = sheet.hints.advice("value", "office", office.name)
        raise sheet.error(
            f"{header} names another office, as in {others[0]!r}. Leave out those rows, or give "
            f"{override} if they are {office.words.adjective} races after all.",
            [*offers, _offer_to_overrule(sheet)],
        )


def _holds_offices(cells: pd.Series) -> bool:
    """Return whether most of a column's first cells are the names of offices."""
    return bool(cells.head(_CELLS_SAMPLED).str.fullmatch(_AN_OFFICE).mean() > 0.5)


def _offices_in_race(name: str) -> set[Office]:
    """Return the offices in a race's name, such as "Arizona Governor" or "AZ-G1"."""
    initial = _OFFICE_INITIAL.search(name)
    offices = set(values.offices_in(initial[1] if initial else name))
    # Gove and Morehouse are counties.
    return offices if offices and (find_state(name) or state_within(name)) else set()


def _evidence_for(other: Office, sheet: Sheet, rows: pd.DataFrame) -> str | None:
    """Return a clause that says why a file seems to be about the `other` office, or None.

    The clause goes into the message that refuses the file. The clues, in order, are the file's
    name, its candidates, Senate classes, its headers, and which states it lists.
    """
    if other.has_districts:
        return None  # A file of its districts is refused as its units are read.
    if other.named_by_state and "DC" in set(rows["unit"]):
        return None  # DC is no state, so it has no race for such an office.
    if _offices_in_titles([Path(sheet.name).stem]) == {other}:
        return f"its name says {other}"
    if sheet.data.races.office.has_districts:
        return None  # A file of whole states is refused as its districts are looked up.
    if other.data_folder is None or other.make_races is None:
        return None  # It has no nominees or calendar to compare the file with.

    other_data = bundled(other)
    states = rows.assign(unit=rows["unit"].str[:2])[rows["unit"] != NATION]
    if _names_nominees(sheet, other_data, states) and not _names_nominees(
        sheet, sheet.data, states
    ):
        return f"it names the nominees for {other}"
    if not other.named_by_state:
        return None
    if (
        other.has_seat_classes
        and not sheet.data.races.office.named_by_state
        and _has_classes(sheet)
    ):
        return f"it tells {other.words.adjective} races apart by class or as specials"

    coverage = _part_of_calendar(states, other_data.races)
    if coverage > 0 and _offices_in_titles(sheet.headers.values()) == {other}:
        return f"a header says {other}"
    # Two offices can be elected in the same states, and then the states show nothing.
    if coverage > _MOST_STATES and _part_of_calendar(states, sheet.data.races) <= _MOST_STATES:
        return f"its states are those with a {other.words.adjective} race"
    return None


def _part_of_calendar(states: pd.DataFrame, races: Races) -> float:
    """Return the fraction of the states with one of these races that appear in a file.

    A file that lists nearly all the states with a Senate race, and no others, is probably about the
    Senate. Only the file's own elections count.

    `states` has an `election` and a state's code in `unit`. If any of them has no race, the file
    does not fit this calendar at all, and the answer is 0.
    """
    calendar = races.table.dropna(subset="state")
    calendar = calendar[calendar["election"].isin(states["election"])]
    with_race = set(zip(calendar["election"], calendar["state"], strict=True))
    in_file = set(zip(states["election"], states["unit"], strict=True))
    if not in_file or not in_file <= with_race:
        return 0
    return len(in_file) / len(with_race)


def _offices_in_titles(titles: Iterable[str]) -> set[Office]:
    """Return the offices that a file's name or its headers mention."""
    text = " ".join(titles)
    return {office for office in all_offices() if re.search(office.title_pattern, text)}


def _has_classes(sheet: Sheet) -> bool:
    """Return whether any row gives a seat's class, or is flagged as a special election.

    A class (1, 2 or 3) says in which years a Senate seat is up, so this suggests a Senate file.
    """
    # Looking at these columns must not record them as used.
    trial = replace(sheet.trial(), used={})
    has_class = ("class " + trial.text("class")).map(race_mark_of).str.match("class|special")
    is_special = trial.text("special").str.lower().isin(values.TRUE_WORDS)
    return bool((has_class | is_special).any())


def _names_nominees(sheet: Sheet, data: Dataset, rows: pd.DataFrame) -> bool:
    """Return whether a file's candidates are the nominees in `data`, as a clue to its office.

    For the president, both parties' nominees must appear. Where each race has its own nominees,
    over half of the file's races must name one.
    """
    column = sheet.column("candidate") or sheet.column("winner") or sheet.column("favourite")
    if not column:
        return False
    names = sheet.cells[column].astype("str")[rows.index]
    if data.races.office.nominees_by_race:
        is_nominee = contests.nominated(replace(sheet, data=data), rows, names).notna()
        race_has_nominee = is_nominee.groupby([rows["election"], rows["unit"]]).any()
        return bool(race_has_nominee.mean() > 0.5)
    nominees = nominees_of(data, *rows["election"].unique())
    return {nominees.get(surname(name)) for name in names.dropna().unique()} >= {"D", "R"}
