"""Which office each file of a data folder is for, and so which tables it fills.

A file is for the office that its folder or its office column names. With neither, it is the
president's, unless its contents show that it cannot be.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.data.tables import NATIONAL, OF_DISTRICTS
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENT, is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import districts, row_offices, row_years
from ballotbench.readers.elections.folder_files import HintTrial, TableFile, is_default
from ballotbench.readers.offers import Offer

_LAST_YEAR = r".*\b((?:19|20)\d\d)\b"
"""The last year in a text, such as the 2026 of "Dec 28, 2025 - Jan 3, 2026"."""


class FileUse(NamedTuple):
    """A table that a file fills, and the data whose races and nominees the file is read by."""

    table: str
    data: Dataset


def uses_of(file: TableFile, data: Dataset, notes: list[str], problems: list[str]) -> list[FileUse]:
    """Return the tables that a file fills for the dataset's office.

    There can be two, as when one file has the results for both the Senate and the president. If
    there is none, a line in `notes` or `problems` says why.
    """
    office = data.races.office
    if file.table == "presidential_results":
        return [FileUse(file.table, bundled(PRESIDENT))]
    # The name `presidential_by_district` must not pass for a sign of the president's races.
    is_of_districts = file.table in OF_DISTRICTS and office.has_districts
    if (file.table in NATIONAL or is_of_districts) and file.folder_office in (None, office):
        return [FileUse(file.table, data)]
    owners = _stated_offices(file)
    if owners is None:
        owner = _infer_office(file, office, notes, problems)
        if owner is None:
            return []
        owners = {owner}

    uses = []
    # The default office tries every file at the top, and the reader refuses another office's.
    if office in owners or (is_default(office) and not file.folder_office):
        uses.append(FileUse(file.table, data))
    if PRESIDENT in owners and not is_default(office):
        if file.table == "results" and office.lean_from_president:
            uses.append(FileUse("presidential_results", bundled(PRESIDENT)))
        elif file.table == "nominees":
            uses.append(FileUse("nominees", bundled(PRESIDENT)))
    if not uses:
        whose = " or ".join(sorted(f"office={owner}" for owner in owners)) or "another office"
        lines = problems if is_default(office) else notes
        lines.append(f"{file.sheet.name} is not used, as it is for {whose}.")
    return uses


def _stated_offices(file: TableFile) -> set[Office] | None:
    """Return the offices that a file's folder or office column names, or None if it has neither."""
    if file.folder_office:
        return {file.folder_office}
    column = row_offices.office_column(file.sheet)
    if not column:
        return None
    cells = file.sheet.cells[column].dropna().unique()
    return {office for cell in cells for office in values.offices_in(cell)}


def _infer_office(
    file: TableFile, office: Office, notes: list[str], problems: list[str]
) -> Office | None:
    """Guess the office of a file for which neither its folder nor a column names one.

    It is taken as presidential unless its contents speak against that, and is then taken for
    `office`, whose data are being loaded. If that is itself the president, the file fits nowhere: a
    problem is recorded, and the result is None.
    """
    evidence = _why_not_presidential(file, office)
    if not evidence:
        return PRESIDENT
    if not is_default(office):
        notes.append(f"{file.sheet.name} {evidence}, so it is taken for office={office}.")
        return office
    choices = " or ".join(f"office={other}" for other in all_offices() if other.nominees_by_race)
    problems.append(
        f"{file.sheet.name} {evidence}, as for {choices}. Give one of those or, "
        "if it is the president's, add an office column that says so."
    )
    return None


def _why_not_presidential(file: TableFile, office: Office) -> str | None:
    """Return a clause, such as "is of 2022", on why a file does not seem presidential, or None.

    The file names no office. `office` is the one whose data are being loaded. If that is the
    president, only the file's layout counts as evidence, and not its years.
    """
    sheet = file.sheet
    nominees_by_state = (
        file.table == "nominees" and sheet.column("unit") and not sheet.column("home")
    )
    if nominees_by_state or file.table in ("races", "seat_changes"):
        return "lists races by state"
    if is_default(office):
        # Polls for president begin years ahead, so a date in a midterm year shows nothing.
        return None
    if office.has_districts and districts.lists_districts(sheet):
        return "names districts"
    years = _years_of(sheet)
    if not years:
        return "names no year"
    midterms = [year for year in years if is_midterm(year)]
    if not midterms:
        return None
    return f"is of {midterms[0]}" if len(years) == 1 else f"has rows of {max(midterms)}"


def offer_office(files: list[TableFile], office: Office, trial: HintTrial) -> None:
    """Offer to read as this office's the files that name none, and so passed as presidential."""
    meaning = f"Every row is about a {office.words.adjective} race."
    for file in files:
        if _stated_offices(file) is None:
            trial.record(file.sheet.name, [Offer({"value": {"office": office.name}}, meaning)])


def assume_nominees_election(sheet: Sheet, files: list[TableFile], data: Dataset) -> None:
    """Give a list of nominees that has no year or date a column with its likely election.

    That is the election of the folder's polls, or else of its results, or else the next one. If
    those files span several elections, the list is left as it is.
    """
    if sheet.column("election") or sheet.column("date"):
        return
    office = data.races.office
    elections = _elections_of(files, "polls", office) or _elections_of(files, "results", office)
    if not elections and data.elections:
        elections = {data.races.after(data.elections[-1])}
    if len(elections) == 1:
        election = elections.pop()
        sheet.cells["election"] = election
        sheet.notes.append(f"The election is taken to be {election}.")


def _elections_of(files: list[TableFile], table: str, office: Office) -> set[int]:
    """Return the election years in a folder's polls or results (`table`) for this office.

    They are used to date a list of nominees that states no year. If several files qualify, the last
    one decides. A file that names no office qualifies if it has a midterm year.
    """
    for file in reversed(files):
        if file.table != table:
            continue
        years = _years_of(file.sheet)
        owners = _stated_offices(file)
        is_for_office = office in owners if owners else any(map(is_midterm, years))
        if years and is_for_office:
            # A poll of an odd year is for the election of the year after.
            return {year + year % 2 for year in years}
    return set()


def _years_of(sheet: Sheet) -> set[int]:
    """Return the years that a file is about, to judge its office before it is parsed.

    They come from its column of years, or else from the presidential nominees or the year that it
    names, or else from its latest date. The set is empty if nothing shows a year.
    """
    if column := sheet.column("election"):
        return set(values.each_distinct(sheet.cells[column], values.year_of).dropna().astype(int))
    trial = replace(sheet.trial(), data=bundled(PRESIDENT), used={})
    with suppress(UserError):
        return {row_years.implied_election(trial)}
    years: set[int] = set()
    for date_column in filter(None, [sheet.column("end_date"), sheet.column("date")]):
        # A range of days cannot be parsed as a date, but it ends in its year.
        in_text = sheet.cells[date_column].astype("str").str.extract(_LAST_YEAR)[0].astype(float)
        years.update(dates(trial, date_column).dt.year.fillna(in_text).dropna().astype(int))
    return {max(years)} if years else set()
