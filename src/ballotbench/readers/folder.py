"""A user's data folder, joined to the bundled data."""

import logging
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import yaml

from ballotbench.core.errors import UserError, check_flag
from ballotbench.core.shell import quoted
from ballotbench.core.states import NATION
from ballotbench.data import dataset
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.offices import DEFAULT_OFFICE, find_office
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENT
from ballotbench.readers.cells.notes import Routine, prefixed
from ballotbench.readers.cells.sheet import Sheet, refuse
from ballotbench.readers.cells.vocabulary import normalise
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.folder_files import (
    HINTS_FILE,
    HintTrial,
    TableFile,
    find_table_files,
    hint_entries,
    is_default,
    office_of_folder,
)
from ballotbench.readers.elections.folder_offices import (
    assume_nominees_election,
    offer_office,
    uses_of,
)
from ballotbench.readers.elections.plain_tables import RUNNING_MATE
from ballotbench.readers.elections.tables import parse_table
from ballotbench.readers.offers import UnclearFile
from ballotbench.readers.trials import Reading, advise, hints_by_file

_READ_FIRST = ("races", "nominees", "results")
"""The tables that are needed to read the others, in the order in which they are read."""


@dataclass
class Folder:
    """The sound tables of a folder, what is wrong with the others, and what was left out."""

    base: Dataset
    """The data that the folder's tables are joined to."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files_by_table: dict[str, list[tuple[str, pd.DataFrame]]] = field(default_factory=dict)
    """The path and the rows of each file that went into a table."""
    trial: HintTrial = field(default_factory=HintTrial)
    advice: str = ""
    """A reading.yaml that has been tried and gets past all the problems, if one was found."""

    def add(self, name: str, path: str, rows: pd.DataFrame) -> None:
        """Add the rows of the file at `path` to the table called `name`.

        Two files that give a table for the same election are recorded as a problem, since it is
        unclear which is meant. Features are exempt, as each file can hold different ones.
        """
        rows = rows.filter(TABLES[name].columns)
        files = self.files_by_table.setdefault(name, [])
        for other_path, other_rows in files:
            if name != "features" and _in_same_elections(rows, other_rows).any():
                self.problems.append(f"{other_path} and {path} are both {name}. Keep one.")
        files.append((path, rows))
        self.tables[name] = TABLES[name].conform(pd.concat(file_rows for _, file_rows in files))

    def refusal(self) -> UnclearFile:
        """Return the folder's problems as one error, with the hints that might get past them."""
        return UnclearFile("\n".join(self.problems), self.trial.offers)

    def only_amends(self, name: str) -> bool:
        """Return whether the user's rows of a table leave the rest of their elections in place."""
        return name == "races" and self.base.races.office.has_districts

    def joined(self, name: str) -> pd.DataFrame:
        """Return a table in which the user's rows replace the base's for the same elections.

        Whole elections are replaced, so that two sources are never mixed within one.
        """
        base_rows = self.base[name]
        if name == "poll_pools" and "poll_averages" in self.tables:
            # Models prefer pools to averages, so bundled pools would hide the user's averages.
            base_rows = base_rows[~_in_same_elections(base_rows, self.tables["poll_averages"])]
        if name not in self.tables:
            return base_rows
        user_rows = self.tables[name]
        if self.only_amends(name):
            user_rows = _with_other_districts(user_rows, base_rows)
        return pd.concat([base_rows[~_in_same_elections(base_rows, user_rows)], user_rows])


def _with_other_districts(user_rows: pd.DataFrame, calendar: pd.DataFrame) -> pd.DataFrame:
    """Complete a user's rows for some districts, such as the uncontested, from the calendar.

    Every district votes in every election, so a missing row never means that a race is not held.
    """
    given, known = user_rows.set_index(RACE), calendar.set_index(RACE)
    known = known[known.index.isin(user_rows["election"], level="election")]
    lineage = known[["previous", "previous_unit"]]
    return pd.concat(
        [given.fillna(lineage), known.drop(given.index, errors="ignore")]
    ).reset_index()


def _in_same_elections(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Return a mask of the `rows` whose election also occurs in `others`.

    In a table with an `office` column, which is that of the nominees, the office must match too. A
    user's Senate nominees then do not displace the presidential ones of that year. In the same way,
    a presidential vote on new `lines` does not displace that vote on the old ones.
    """

    def election_keys(table: pd.DataFrame) -> pd.Series:
        if "lines" in table:
            return table["election"].astype("str") + table["lines"].astype("str")
        if "office" not in table:
            return table["election"]
        # A running mate is part of the president's ticket.
        offices = table["office"].replace(RUNNING_MATE, PRESIDENT.name)
        return table["election"].astype("str") + offices

    return election_keys(rows).isin(election_keys(others))


def load_data(
    directory: str | Path | None = None,
    *,
    office: Office | str = DEFAULT_OFFICE,
    bundled: bool = True,
) -> Dataset:
    """Read the bundled data, and a folder of your own.

    Args:
        directory: Its tables replace the bundle's rows of the elections that they contain.
        office: `president`, `senate`, `governor`, or an office that you have registered.
        bundled: False uses the folder alone.

    Returns:
        A `Dataset`.
    """
    check_flag("data.bundled", bundled)
    office = find_office(office)
    if directory is None:
        if not bundled:
            raise UserError("data.bundled=false leaves no data. Name a folder with data.dir.")
        return dataset.bundled(office)

    folder = read_folder(directory, dataset.bundled(office), bundled=bundled)
    check_command = f"ballotbench data check {quoted(str(directory))}"
    if not is_default(office):
        check_command += f" --office {office}"
    try:
        refuse(folder.problems, f"`{check_command}` lists them.")
    except UnclearFile as refusal:
        raise UnclearFile(f"{refusal}\n{folder.advice}".rstrip()) from None
    for note in folder.notes:
        level = logging.DEBUG if isinstance(note, Routine) else logging.WARNING
        logging.getLogger("ballotbench").log(level, note)
    if not bundled and "results" not in folder.tables:
        raise UserError(f"{directory} has no results.csv. Add it, or leave data.bundled true.")

    row_counts = {
        name: rows.groupby("election").size().to_dict() for name, rows in folder.tables.items()
    }
    tables = {name: folder.joined(name) for name in TABLES} if bundled else folder.tables
    return Dataset(tables, office, own_rows=row_counts)


def read_folder(directory: str | Path, base: Dataset, *, bundled: bool = True) -> Folder:
    """Read every table of a folder, and go on past a problem so as to find them all.

    `bundled` says that the tables will be joined to `base`, and adds notes on what they replace.
    """
    home = Path(str(directory)).expanduser()

    def attempt(reading: Reading) -> None:
        tried = _read_tables(home, base, bundled, HintTrial(hints_by_file(reading)))
        if tried.problems:
            raise tried.refusal()

    folder = _read_tables(home, base, bundled, HintTrial())
    if folder.problems:
        folder.advice = advise(folder.refusal(), attempt, _hints_files, "save this")
    return folder


def _hints_files(reading: Reading) -> str:
    """Return the whole of each reading.yaml that a reading changes, under its path."""
    added = hints_by_file(reading)
    texts = []
    for path in dict.fromkeys(Path(file).with_name(HINTS_FILE) for file in added):
        entries = yaml.safe_dump(
            hint_entries(path, added), default_flow_style=None, sort_keys=False, allow_unicode=True
        )
        texts.append(f"# {path}\n{entries}")
    return textwrap.indent("".join(texts).rstrip(), "  ")


def _read_tables(home: Path, base: Dataset, bundled: bool, trial: HintTrial) -> Folder:
    """Read a folder once, with the hints of its reading.yaml and those of the `trial`."""
    office = base.races.office
    folder = Folder(base, trial=trial)
    files = find_table_files(home, base, folder.problems, trial)
    for file in files:
        file.sheet.replaces_bundle = not bundled
    _add_files(folder, files)

    folder.problems += _features_given_twice(folder.files_by_table.get("features", []))
    office_tables = folder.tables.keys() - {"presidential_results"}
    if not folder.problems and not office_tables:
        folder.problems.append(_explain_empty_folder(home, office))
        offer_office(files, office, trial)
    if office.uses_generic_ballot and "generic_ballot" in folder.tables:
        _prefer_generic_ballot(folder)
    if bundled:
        folder.notes += _describe_replaced_rows(folder)
        folder.notes += _describe_lost_results(folder)
    folder.problems = list(dict.fromkeys(folder.problems))
    return folder


def _add_files(folder: Folder, files: list[TableFile]) -> None:
    """Parse the files into the folder's tables, starting with those that the others depend on."""

    def reading_order(file: TableFile) -> int:
        return _READ_FIRST.index(file.table) if file.table in _READ_FIRST else len(_READ_FIRST)

    files = sorted(files, key=reading_order)
    data_so_far = folder.base
    for file in files:
        for table, data in uses_of(file, data_so_far, folder.notes, folder.problems):
            if table == "nominees" and data.races.office.nominees_by_race:
                assume_nominees_election(file.sheet, files, folder.base)
            rows = _parse_file(file, data, folder)
            if rows is None:
                continue
            folder.add(table, file.sheet.name, rows)
            if table in _READ_FIRST:
                data_so_far = data_so_far.replace(**{table: folder.joined(table)})


def _parse_file(file: TableFile, data: Dataset, folder: Folder) -> pd.DataFrame | None:
    """Return a file's rows, or None if it has problems. The folder gets its problems and notes."""
    # A file of several offices is parsed once for each, so work on a copy.
    sheet = replace(file.sheet.trial(), data=data, used=dict(file.sheet.used))
    sheet.notes += file.sheet.notes
    table = "results" if file.table == "presidential_results" else file.table
    rows = None
    try:
        rows = parse_table(sheet, table)
        folder.notes += _describe_reading(sheet, table)
    except UserError as error:
        if not sheet.problems:
            sheet.problems += str(error).splitlines()
            sheet.offers += error.offers if isinstance(error, UnclearFile) else []
    if not sheet.problems:
        return rows
    problems, offers = sheet.faults()
    folder.problems += problems
    folder.trial.record(sheet.name, offers)
    return None


def _describe_reading(sheet: Sheet, table: str) -> list[str]:
    """Return the notes that tell the user what a file's columns were taken for.

    Lines that say nothing, such as "date: date", are left out. Each line begins with the file's
    name, since the notes of a whole folder are shown together.
    """
    obvious = set()
    for column, meaning in sheet.used.items():
        header = sheet.typed(column)
        if normalise(header) in (*TABLES[table].columns, normalise(meaning)):
            obvious.add(f"{header}: {meaning}")
    lines = [line for line in sheet.description if line not in obvious]
    return [
        line if line.startswith(sheet.name) else prefixed(f"{sheet.name}: ", line) for line in lines
    ]


def _explain_empty_folder(home: Path, office: Office) -> str:
    """Return the message for a folder that has no table for this office."""
    if not is_default(office):
        return (
            f"{home} holds no table for office={office}. Put the files in {home / office.name}, "
            "or give them an office column."
        )
    with_subfolder = filter(None, map(office_of_folder, home.iterdir()))
    alternatives = "".join(sorted(f", or give office={other}" for other in with_subfolder))
    return f"{home} holds no table. Add one, such as polls.csv{alternatives}."


def _prefer_generic_ballot(folder: Folder) -> None:
    """Drop the national polls of the elections that the user's `generic_ballot` table covers.

    Otherwise one stray national poll in a list of races would hide that whole series.
    """
    for name in ("polls", "poll_averages"):
        if name not in folder.tables:
            continue
        polls = folder.tables[name]
        covered = _in_same_elections(polls, folder.tables["generic_ballot"])
        dropped = covered & (polls["unit"] == NATION)
        if dropped.any():
            folder.tables[name] = polls[~dropped]
            folder.notes.append(
                f"Your generic_ballot table is used, and not the {dropped.sum():,} national "
                f"row(s) of your {name}."
            )


def _describe_replaced_rows(folder: Folder) -> list[str]:
    """Return a note for each of the folder's tables that takes the place of bundled rows."""
    notes = []
    for name, user_rows in folder.tables.items():
        # No single polls are bundled, so the user's polls take the place of the averages.
        bundled_name = "poll_averages" if name == "polls" else name
        bundled_rows = folder.base[bundled_name]
        replaced = bundled_rows[_in_same_elections(bundled_rows, user_rows)]
        if replaced.empty or folder.only_amends(name):
            continue
        elections = folder.base.races.span(replaced["election"])
        new_count = user_rows["election"].isin(replaced["election"]).sum()
        notes.append(
            f"For {elections}, your {name} table replaces the bundled {bundled_name} "
            f"(rows: {new_count:,} in place of {len(replaced):,})."
        )
    return notes


def _describe_lost_results(folder: Folder) -> list[str]:
    """Return a note for each election in which the user's results cover fewer races than ours.

    The user's results replace an election whole, so a file with a few states removes the bundled
    results of all the others, which the user may not expect.
    """
    if "results" not in folder.tables:
        return []
    races = folder.base.races

    def count_by_election(results: pd.DataFrame) -> pd.Series:
        return (
            results[results["unit"].isin(races.units[races.whole_states])]
            .groupby("election")
            .size()
        )

    bundled_counts = count_by_election(folder.base["results"])
    return [
        f"Your results replace all of the bundled ones for {year}, but hold {count} of its "
        f"{bundled_counts[year]} {races.office.words.race}s. The others are left without a result."
        for year, count in count_by_election(folder.tables["results"]).items()
        if count < bundled_counts.get(year, 0)
    ]


def _features_given_twice(files: list[tuple[str, pd.DataFrame]]) -> list[str]:
    """Return a problem for each feature that two files give for the same unit and date."""
    if len(files) < 2:
        return []
    rows_by_file = {Path(path).name: rows for path, rows in files}
    all_rows = pd.concat(rows_by_file, names=["file", "row"]).reset_index()
    repeated = all_rows[all_rows.duplicated(list(TABLES["features"].key), keep=False)]
    return [
        f"{' and '.join(rows['file'].unique())} both give the feature {name} for the same unit "
        f"and date (first in row {rows['row'].iloc[0]}). Rename one, or remove the rows."
        for name, rows in repeated.groupby("name")
    ]
