"""Which office a file is of."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.core.statewide import OFFICES
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.data.tables import NATIONAL
from ballotbench.readers import contests, keys, values
from ballotbench.readers.dates import dates
from ballotbench.readers.sheet import Sheet
from ballotbench.readers.units import find_unit, mark_of
from ballotbench.readers.vocabulary import OFFICE_NAMES, nominees_of, surname

_WORDS = {"president": "president", "senate": "senat", "governor": "governor|gubernat"}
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


def use_of(
    file: TableFile, data: Dataset, notes: list[str], problems: list[str]
) -> tuple[str, Dataset | None]:
    """The table that a file fills in this run, and the data to read it by; None to leave it."""
    name, path, office, owners = file.name, file.sheet.name, data.races.office, file.owners
    president = office == "president"
    if name == "presidential_results":
        return name, bundled()
    if name in NATIONAL and file.office in (None, office):
        return name, data
    if owners is None and (sign := _not_presidential(file, president)):
        if not president:
            notes.append(f"{path} {sign}, so it is taken for office={office}.")
            return name, data
        problems.append(
            f"{path} {sign}, as for office=senate or office=governor. Give one of those or, if "
            "it is the president's, add an office column that says so."
        )
        return name, None
    owners = {"president"} if owners is None else owners
    if office in owners or (president and not file.office):
        return name, data
    if "president" in owners and name in _FOR_ALL_OFFICES:
        return _FOR_ALL_OFFICES[name], bundled()
    whose = " or ".join(f"office={owner}" for owner in sorted(owners)) or "another office"
    (problems if president else notes).append(f"{path} is not used, as it is for {whose}.")
    return name, None


def date_nominees(sheet: Sheet, files: list[TableFile], base: Dataset) -> None:
    """A list with no year is of the election of the folder's polls or results, or else the next."""
    if sheet.column("election") or sheet.column("date"):
        return
    years = {base.races.after(base.elections[-1])}
    for file in sorted(files, key=lambda file: file.name == "polls"):
        found = _years(file.sheet) if file.name in ("polls", "results") else set()
        if found and (base.races.office in file.owners if file.owners else _midterm(found)):
            years = {year + year % 2 for year in found}
    if len(years) == 1:
        sheet.cells["election"] = min(years)
        sheet.notes.append(f"The election is taken to be {min(years)}.")


def refuse_other_office(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Refuse a file with no office column, if something else in it shows another office."""
    office, rows = sheet.data.races.office, rows[contests.RACE].dropna()
    if keys.office_column(sheet) or rows.empty:
        return
    for other in (other for other in OFFICES if other != office):
        if sign := _sign_of(other, sheet, rows):
            given = sheet.hints.advice("value", "office", office)
            raise sheet.error(
                f"{sign}, so it is not taken for {office}. Give {sheet.hints.office_flag(other)}, "
                f"or {given} if that is right after all."
            )


def _sign_of(office: str, sheet: Sheet, rows: pd.DataFrame) -> str | None:
    labels = [Path(sheet.name).stem, *sheet.headers.values()]
    said = {one for one, word in _WORDS.items() if re.search(word, " ".join(labels), re.IGNORECASE)}
    # A Senate file may well hold a state's presidential lean.
    if said == {office} and (office != "president" or re.search(_WORDS[office], labels[0], re.I)):
        return f"its name or a header says {office}"
    column = sheet.column("candidate") or sheet.column("winner") or sheet.column("favourite")
    names = sheet.cells[column].astype("str")[rows.index] if column else None
    if office == "president":
        both = nominees_of(bundled(), *rows["election"].unique())
        found = {
            both.get(surname(name)) for name in (() if names is None else names.dropna().unique())
        }
        theirs = found >= {"D", "R"} and _share_named(sheet, rows, names) <= 0.5
        return "it names the nominees for president" if theirs else None
    if sheet.data.races.national and office == "senate" and _has_classes(sheet):
        return "it tells Senate races apart by class or as specials"
    if "DC" in set(rows["unit"]):
        return None
    data, places = bundled(office), rows.assign(unit=rows["unit"].str[:2])
    if (
        _share_named(replace(sheet, data=data), places, names)
        > 0.5
        >= _share_named(sheet, places, names)
    ):
        return f"it names the nominees for {office}"
    given = set(places[places["unit"] != NATION].itertuples(index=False, name=None))
    calendar = data["races"][data["races"]["election"].isin(places["election"])]
    held = set(zip(calendar["election"], calendar["unit"].str[:2], strict=True))
    if held and given <= held and len(given) > 0.85 * len(held):
        return f"its states are those with a {OFFICE_NAMES[office]} race"
    return None


def _has_classes(sheet: Sheet) -> bool:
    trial = replace(sheet.trial(), used={})
    classes = ("class " + trial.text("class")).map(mark_of).str.match("class|special")
    return bool((classes | trial.text("special").str.lower().isin(values.TRUE_WORDS)).any())


def _share_named(sheet: Sheet, rows: pd.DataFrame, names: pd.Series | None) -> float:
    """The share of the races in which one of the sheet's office's nominees is named."""
    if names is None or sheet.data.races.national:
        return 0
    named = contests.nominated(sheet, rows, names).notna()
    return float(named.groupby([rows[key] for key in contests.RACE]).any().mean())


def _not_presidential(file: TableFile, president: bool) -> str | None:
    """What shows that a file which names no office is of the Senate or of governors."""
    sheet, name = file.sheet, file.name
    by_state = name == "nominees" and sheet.column("unit") and not sheet.column("home")
    if by_state or name in ("races", "seat_changes"):
        return "lists races by state"
    if not president:
        year = _midterm(years := _years(sheet))
        return f"is of {year}" if year else None if years else "names no year"
    # A midterm that is stated is refused by its row, and national polls begin years ahead.
    column = keys.unit_column(sheet)
    if name not in ("polls", "poll_averages", "ratings") or sheet.column("election") or not column:
        return None
    states = any(find_unit(cell) != NATION for cell in sheet.cells[column].dropna().unique())
    return f"ends in {year}" if states and (year := _midterm(_years(sheet))) else None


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
    return max((year for year in years if year % 4 == 2), default=None)
