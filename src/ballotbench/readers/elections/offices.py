"""Which office a file is of."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.data.tables import NATIONAL
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import mark_of
from ballotbench.readers.cells.vocabulary import OFFICE_NAMES, nominees_of, surname
from ballotbench.readers.elections import contests, keys

_WORDS = {"president": "president", "senate": "senat", "governor": "governor|gubernat"}
_MOST = 0.85
"""The part of an office's states that no presidential file would have alone, by chance."""
_FOR_ALL_OFFICES = {"results": "presidential_results", "nominees": "nominees"}
"""The president's tables that the other offices read, and their names there."""


@dataclass(frozen=True)
class TableFile:
    """The file of a table, and the office that its folder is named for, if any."""

    name: str
    sheet: Sheet
    office: str | None

    @property
    def owners(self) -> set[str] | None:
        """The offices that its folder or its office column names; None if it has neither."""
        if self.office:
            return {self.office}
        if not (column := keys.office_column(self.sheet)):
            return None
        cells = self.sheet.cells[column].dropna().unique()
        return {office for cell in cells for office in keys.offices_in(cell)}


def uses_of(
    file: TableFile, data: Dataset, notes: list[str], problems: list[str]
) -> list[tuple[str, Dataset]]:
    """The tables that a file fills in this run, each with the data to read it by."""
    name, path, office, owners = file.name, file.sheet.name, data.races.office.name, file.owners
    president = office == "president"
    if name == "presidential_results":
        return [(name, bundled())]
    if name in NATIONAL and file.office in (None, office):
        return [(name, data)]
    if owners is None and (sign := _not_presidential(file, president)):
        if president:
            problems.append(
                f"{path} {sign}, as for office=senate or office=governor. Give one of those or, "
                "if it is the president's, add an office column that says so."
            )
            return []
        notes.append(f"{path} {sign}, so it is taken for office={office}.")
        owners = {office}
    owners = {"president"} if owners is None else owners
    # In a presidential run, another office's file is refused as it is read.
    uses = [(name, data)] if office in owners or (president and not file.office) else []
    if "president" in owners and not president and name in _FOR_ALL_OFFICES:
        uses.append((_FOR_ALL_OFFICES[name], bundled()))
    if not uses:
        whose = " or ".join(f"office={owner}" for owner in sorted(owners)) or "another office"
        (problems if president else notes).append(f"{path} is not used, as it is for {whose}.")
    return uses


def date_nominees(sheet: Sheet, files: list[TableFile], base: Dataset) -> None:
    """A list with no year is of the election of the folder's polls or results, or else the next."""
    if sheet.column("election") or sheet.column("date"):
        return
    years = {base.races.after(base.elections[-1])}
    for file in sorted(files, key=lambda file: file.name == "polls"):
        found = _years(file.sheet) if file.name in ("polls", "results") else set()
        if found and (base.races.office.name in file.owners if file.owners else _midterm(found)):
            years = {year + year % 2 for year in found}
    if len(years) == 1:
        sheet.cells["election"] = min(years)
        sheet.notes.append(f"The election is taken to be {min(years)}.")


def refuse_other_office(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Refuse a file with no office column, if something else in it shows another office."""
    office, rows = sheet.data.races.office.name, rows[contests.RACE].dropna()
    if keys.office_column(sheet) or rows.empty:
        return
    for other in (other for other in SHIPPED_OFFICES if other != office):
        if sign := _sign_of(other, sheet, rows):
            given = sheet.hints.advice("value", "office", office)
            raise sheet.error(
                f"{sign}, so it is not taken for {office}. Give {sheet.hints.office_flag(other)}, "
                f"or {given} if that is right after all."
            )


def _sign_of(office: str, sheet: Sheet, rows: pd.DataFrame) -> str | None:
    """What in the file points to this office."""
    if "DC" in set(rows["unit"]) and office != "president":
        return None
    if _offices_said([Path(sheet.name).stem]) == {office}:
        return f"its name says {office}"
    places = rows.assign(unit=rows["unit"].str[:2])[rows["unit"] != NATION]
    if _names_nominees(sheet, office, places) and not _names_nominees(
        sheet, sheet.data.races.office.name, places
    ):
        return f"it names the nominees for {office}"
    if office == "president":
        return None
    if sheet.data.races.national and office == "senate" and _has_classes(sheet):
        return "it tells Senate races apart by class or as specials"
    calendar = bundled(office).races.table.dropna(subset="state")
    calendar = calendar[calendar["election"].isin(places["election"])]
    held = set(zip(calendar["election"], calendar["state"], strict=True))
    given = set(places.itertuples(index=False, name=None))
    if given and given <= held and _offices_said(sheet.headers.values()) == {office}:
        return f"a header says {office}"
    if given <= held and len(given) > _MOST * len(held):
        return f"its states are those with a {OFFICE_NAMES[office]} race"
    return None


def _offices_said(texts: Iterable[str]) -> set[str]:
    return {office for office, word in _WORDS.items() if re.search(word, " ".join(texts).lower())}


def _has_classes(sheet: Sheet) -> bool:
    trial = replace(sheet.trial(), used={})
    classes = ("class " + trial.text("class")).map(mark_of).str.match("class|special")
    return bool((classes | trial.text("special").str.lower().isin(values.TRUE_WORDS)).any())


def _names_nominees(sheet: Sheet, office: str, rows: pd.DataFrame) -> bool:
    """Whether it names both nominees for president, or else one in most of its races."""
    column = sheet.column("candidate") or sheet.column("winner") or sheet.column("favourite")
    if not column:
        return False
    names = sheet.cells[column].astype("str")[rows.index]
    if office == "president":
        nominees = nominees_of(bundled(), *rows["election"].unique())
        return {nominees.get(surname(name)) for name in names.dropna().unique()} >= {"D", "R"}
    data = sheet.data if office == sheet.data.races.office.name else bundled(office)
    named = contests.nominated(replace(sheet, data=data), rows, names).notna()
    return bool(named.groupby([rows[key] for key in contests.RACE]).any().mean() > 0.5)


def _not_presidential(file: TableFile, president: bool) -> str | None:
    """What shows that a file which names no office is of the Senate or of governors."""
    sheet, name = file.sheet, file.name
    by_state = name == "nominees" and sheet.column("unit") and not sheet.column("home")
    if by_state or name in ("races", "seat_changes"):
        return "lists races by state"
    # Polls for president begin years ahead, and a midterm that is stated is refused by its row.
    if president:
        return None
    year = _midterm(years := _years(sheet))
    return f"is of {year}" if year else None if years else "names no year"


def _years(sheet: Sheet) -> set[int]:
    """The years that it states, or that of the president's nominees in it, or of its last date."""
    if column := sheet.column("election"):
        return set(values.each_distinct(sheet.cells[column], values.year_of).dropna().astype(int))
    trial = replace(sheet.trial(), data=bundled(), used={})
    with suppress(UserError):
        return {keys.implied_election(trial)}
    years: set[int] = set()
    for column in filter(None, map(sheet.column, ("end_date", "date"))):
        # A range of days ends in its year too.
        stated = sheet.cells[column].astype("str").str.extract(r".*\b((?:19|20)\d\d)\b")[0]
        years |= set(dates(trial, column).dt.year.fillna(stated.astype(float)).dropna().astype(int))
    return {max(years)} if years else set()


def _midterm(years: set[int]) -> int | None:
    return max((year for year in years if is_midterm(year)), default=None)
