"""Finding the files of a data folder, and opening each with the hints of its reading.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from ballotbench.core.errors import UserError, check_choice
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.offices import DEFAULT_OFFICE, all_offices, find_office
from ballotbench.offices.office import Office
from ballotbench.readers.cells.dates import adopt_only_dates
from ballotbench.readers.cells.hints import HINT_NAMES, Hints, merge_hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import normalise
from ballotbench.readers.elections.mixed_contests import adopt_office_column
from ballotbench.readers.formats.files import read_sheet
from ballotbench.readers.formats.grids import SUFFIXES
from ballotbench.readers.offers import Offer, UnclearFile

HINTS_FILE = "reading.yaml"
_MIDTERMS_FOLDER = "midterms"
"""A subfolder that is read for every office that is elected in midterms."""
_SCRIPT_SUFFIXES = (".py", ".r", ".md", ".ipynb")
"""A file such as `polls.py` is the user's own work, and no misnamed table."""


@dataclass(frozen=True)
class TableFile:
    """A file in a data folder."""

    table: str
    """The name of the table that it holds, such as `polls`."""
    sheet: Sheet
    folder_office: Office | None
    """The office that its folder is named for, if any."""


@dataclass
class HintTrial:
    """Hints to try on a folder's files beside the user's own, and those that its refusals offer."""

    added: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By the path of the file that they are for."""
    offers: list[Offer] = field(default_factory=list)

    def record(self, path: str, offers: list[Offer]) -> None:
        """Keep the offers of a file that was refused, marked with its path and name."""
        for offer in offers:
            self.offers.append(replace(offer, file=path, about=Path(path).name))


def is_default(office: Office) -> bool:
    """Return whether this is the office whose files lie at the top of a data folder."""
    return office == find_office(DEFAULT_OFFICE)


def office_of_folder(path: Path) -> Office | None:
    """Return the office that a folder is named for. The default office has no folder of its own."""
    for office in all_offices():
        if path.name.lower() == office.name.lower() and not is_default(office):
            return office
    return None


def find_table_files(
    home: Path, data: Dataset, problems: list[str], trial: HintTrial
) -> list[TableFile]:
    """Open the tables in a data folder, and in its subfolders for the dataset's office.

    A file that is misnamed or cannot be opened adds a line to `problems`.
    """
    if not home.is_dir():
        fault = "is a file, not a folder" if home.exists() else "does not exist"
        raise UserError(f"{home} {fault}. Name the folder that holds your tables.")
    office = data.races.office
    files = _open_files(home, office_of_folder(home.resolve()), data, problems, trial)
    for path in sorted(home.iterdir()):
        for_midterms = office.has_midterms and path.name.lower() == _MIDTERMS_FOLDER
        if path.is_dir() and (office_of_folder(path) == office or for_midterms):
            files += _open_files(path, office, data, problems, trial)
    return files


def _open_files(
    directory: Path,
    folder_office: Office | None,
    data: Dataset,
    problems: list[str],
    trial: HintTrial,
) -> list[TableFile]:
    """Open the tables that lie directly in one folder.

    `folder_office` is the office that the folder is named for, if any. A file that cannot be
    opened, or a second file for any table but `features`, adds a line to `problems`.
    """
    table_by_path = _name_tables(directory, problems)
    hints = _read_hints(directory / HINTS_FILE, [path.name for path in table_by_path], trial)
    files = []
    for path, table in table_by_path.items():
        same_table = [str(other) for other in table_by_path if table_by_path[other] == table]
        if len(same_table) > 1 and table != "features":
            problems.append(f"{' and '.join(same_table)} are both {table}. Keep one.")
        try:
            sheet = read_sheet(path, data, hints[path.name])
            _find_dates_by_content(sheet, table)
            if table in ("polls", "poll_averages"):
                adopt_office_column(sheet)
        except UserError as error:
            problems.extend(str(error).splitlines())
            if isinstance(error, UnclearFile):
                trial.record(str(path), error.offers)
        else:
            files.append(TableFile(table, sheet, folder_office))
    return files


def _find_dates_by_content(sheet: Sheet, table: str) -> None:
    """Take the only column of dates for the date, in a table that needs one.

    A poll's is taken as the end of its fieldwork, since it may have been published days later.
    """
    if table == "polls":
        if not sheet.column("released"):
            adopt_only_dates(sheet, "end_date")
    elif "date" in TABLES[table].required:
        adopt_only_dates(sheet)


def _name_tables(directory: Path, problems: list[str]) -> dict[Path, str]:
    """Return the table, such as `polls`, that each file in a folder is named for.

    A data file with any other name adds a line to `problems`. Otherwise a misspelt `pols.csv` would
    be ignored, and the user would believe that it had been used.
    """
    table_by_path = {}
    for path in sorted(directory.iterdir()):
        # Excel keeps a lock file that begins with ~$ beside an open workbook.
        if path.name.startswith((".", "~$")) or path.is_dir():
            continue
        stem = normalise(path.name.partition(".")[0])
        suffix = path.suffix.lower()
        if stem == "reading" and suffix in (".yaml", ".yml") and path.name != HINTS_FILE:
            problems.append(f"{path} is not read under that name. Rename it to {HINTS_FILE}.")
            continue
        table = "features" if stem.startswith("features_") else stem
        if table in TABLES and suffix in (*SUFFIXES, ".txt"):
            table_by_path[path] = table
            continue
        similar = get_close_matches(table, TABLES, n=1, cutoff=0.75)
        if suffix in SUFFIXES or (similar and suffix not in _SCRIPT_SUFFIXES):
            fix = (
                f"Did you mean {similar[0]}.csv?"
                if similar
                else f"The tables: {', '.join(TABLES)}."
            )
            problems.append(f"{path} is not the name of a table. {fix} Rename or move it.")
    return table_by_path


def _read_hints(path: Path, file_names: list[str], trial: HintTrial) -> dict[str, Hints]:
    """Return the hints for each of a folder's files, from its reading.yaml if it has one."""
    entries = hint_entries(path, trial.added)
    for name, entry in entries.items():
        check_choice(f"file in {path}", name, file_names)
        for hint in entry:
            check_choice(f"hint in {path}", hint, HINT_NAMES)
    return {
        name: Hints(
            **entries.get(name, {}),
            form=f"`{{}}: {{}}` under `{name}:` in {HINTS_FILE}",
            from_yaml=True,
        )
        for name in file_names
    }


def hint_entries(path: Path, added: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Return what a reading.yaml says of each file, with any hints `added` for that file."""
    entries = {}
    try:
        document = yaml.safe_load(path.read_bytes()) if path.exists() else None
        for name, entry in (document or {}).items():
            # `skip-rows` is how the flag is spelt.
            entries[name] = {hint.replace("-", "_"): value for hint, value in entry.items()}
    except (yaml.YAMLError, ValueError, AttributeError) as error:
        example = "polls.csv: {column: {dem: HEADER}, value: {state: WI}}"
        raise UserError(f"Cannot read {path}: {error}. Write it as in `{example}`.") from None
    for file, hints in added.items():
        if Path(file).parent == path.parent:
            entries[Path(file).name] = merge_hints(entries.get(Path(file).name, {}), hints)
    return entries
