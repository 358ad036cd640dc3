"""A user's data folder, joined to the bundle."""

import logging
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import pandas as pd
import yaml

from ballotbench.core.errors import UserError, check_choice, check_flag
from ballotbench.core.states import NATION
from ballotbench.data import dataset
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.readers.cells.sheet import Hints, refuse
from ballotbench.readers.cells.vocabulary import normalise
from ballotbench.readers.elections.offices import TableFile, date_nominees, uses_of
from ballotbench.readers.elections.tables import parse_table
from ballotbench.readers.formats.files import read_sheet
from ballotbench.readers.formats.grids import SUFFIXES

HINTS = "reading.yaml"
_MIDTERMS = "midterms"
_FIRST = ("races", "nominees", "results")
"""The tables by which the others are read."""


@dataclass
class Folder:
    """The sound tables of a folder, what is wrong with the others, and what was left out."""

    base: Dataset
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    parts: dict[str, list[tuple[str, pd.DataFrame]]] = field(default_factory=dict)
    """By table, each file's path and rows."""

    def add(self, name: str, path: str, rows: pd.DataFrame) -> None:
        rows, parts = rows.filter(TABLES[name].columns), self.parts.setdefault(name, [])
        for other, theirs in parts:
            if name != "features" and _covered(rows, theirs).any():
                self.problems.append(f"{other} and {path} are both {name}. Keep one.")
        parts.append((path, rows))
        self.tables[name] = TABLES[name].conform(pd.concat(part for _, part in parts))

    def joined(self, name: str) -> pd.DataFrame:
        """A table of the base, with the folder's rows in place of its own for their elections."""
        shipped = self.base[name]
        if name == "poll_pools" and "poll_averages" in self.tables:
            # Pools would go before the user's own averages.
            shipped = shipped[~shipped["election"].isin(self.tables["poll_averages"]["election"])]
        if (own := self.tables.get(name)) is None:
            return shipped
        return pd.concat([shipped[~_covered(shipped, own)], own])


def _covered(rows: pd.DataFrame, by: pd.DataFrame) -> pd.Series:
    """Which rows are of an election, and for nominees of an office, that the others have."""
    ours, theirs = (
        table["election"].astype("str") + table["office"].replace("vice", "president")
        if "office" in table
        else table["election"]
        for table in (rows, by)
    )
    return ours.isin(theirs)


def load_data(
    directory: str | Path | None = None, *, office: str = "president", bundled: bool = True
) -> Dataset:
    """Read the bundled data, and a folder of your own.

    Args:
        directory: Its tables replace the bundle's rows of the elections that they contain.
        office: `president`, `senate` or `governor`.
        bundled: False uses the folder alone.

    Returns:
        A `Dataset`.
    """
    check_flag("data.bundled", bundled)
    if directory is None:
        if not bundled:
            raise UserError("data.bundled=false leaves no data. Name a folder with data.dir.")
        return dataset.bundled(office)
    folder = read_folder(directory, dataset.bundled(office), bundled=bundled)
    flag = f" --office {office}" * (office != "president")
    refuse(folder.problems, f"`ballotbench data check {directory}{flag}` lists them.")
    for note in folder.notes:
        logging.getLogger("ballotbench").warning(note)
    if not bundled and "results" not in folder.tables:
        raise UserError(f"{directory} has no results.csv. Add it, or leave data.bundled true.")
    own_rows = {
        name: own.groupby("election").size().to_dict() for name, own in folder.tables.items()
    }
    tables = {name: folder.joined(name) for name in TABLES} if bundled else folder.tables
    return Dataset(tables, office, own_rows=own_rows)


def read_folder(directory: str | Path, base: Dataset, *, bundled: bool = True) -> Folder:
    """Read every table of a folder, and go on past a fault so as to find them all."""
    folder, known, home = Folder(base), base, Path(str(directory)).expanduser()
    office = base.races.office.name
    files = [file for place in _places(home, office) for file in _files(*place, folder)]
    files.sort(key=lambda file: [*_FIRST, file.name].index(file.name))
    for file in files:
        for name, data in uses_of(file, known, folder.notes, folder.problems):
            if name == "nominees" and not data.races.national:
                date_nominees(file.sheet, files, base)
            if (rows := _read(file, data, folder)) is not None:
                folder.add(name, file.sheet.name, rows)
                known = known.replace(**{name: folder.joined(name)}) if name in _FIRST else known
    folder.problems += _features_given_twice(folder.parts.get("features", []))
    if not folder.problems and not (folder.tables.keys() - {"presidential_results"}):
        folder.problems.append(_nothing_found(home, office))
    if office != "president" and "generic_ballot" in folder.tables:
        _prefer_generic_ballot(folder)
    if bundled:
        folder.notes += _rows_replaced(folder)
    if bundled and "results" in folder.tables:
        folder.notes += _states_lost(folder)
    folder.problems = list(dict.fromkeys(folder.problems))
    return folder


def _places(home: Path, office: str) -> list[tuple[Path, str | None]]:
    """The folders to read, each with the office that it is named for."""
    if not home.is_dir():
        fault = "is a file, not a folder" if home.exists() else "does not exist"
        raise UserError(f"{home} {fault}. Name the folder that holds your tables.")
    own = home.resolve().name.lower()
    wanted = () if office == "president" else (office, _MIDTERMS)
    below = [
        path for path in sorted(home.iterdir()) if path.is_dir() and path.name.lower() in wanted
    ]
    return [
        (home, own if own in SHIPPED_OFFICES[1:] else None),
        *((path, office) for path in below),
    ]


def _nothing_found(home: Path, office: str) -> str:
    if office != "president":
        return (
            f"{home} holds no table for office={office}. Put the files in {home / office}, "
            "or give them an office column."
        )
    below = [
        path.name.lower() for path in home.iterdir() if path.name.lower() in SHIPPED_OFFICES[1:]
    ]
    others = "".join(f", or give office={other}" for other in sorted(below))
    return f"{home} holds no table. Add one, such as polls.csv{others}."


def _files(directory: Path, office: str | None, folder: Folder) -> list[TableFile]:
    """The tables that lie in one folder."""
    files: dict[Path, str] = {}
    for path in sorted(directory.iterdir()):
        if path.name.startswith((".", "~$")) or path.is_dir():
            continue
        stem, suffix = normalise(path.name.partition(".")[0]), path.suffix.lower()
        name = "features" if stem.startswith("features_") else stem
        near = get_close_matches(name, TABLES, n=1, cutoff=0.75)
        if name in TABLES and suffix in (*SUFFIXES, ".txt"):
            files[path] = name
        elif suffix in SUFFIXES or (near and suffix not in (".py", ".r", ".md", ".ipynb")):
            fix = f"Did you mean {near[0]}.csv?" if near else f"The tables: {', '.join(TABLES)}."
            folder.problems.append(f"{path} is not the name of a table. {fix} Rename or move it.")
    hints, found = _hints(directory / HINTS, [path.name for path in files]), []
    for path, name in files.items():
        twins = [str(other) for other in files if files[other] == name != "features"]
        if len(twins) > 1:
            folder.problems.append(f"{' and '.join(twins)} are both {name}. Keep one.")
        try:
            found.append(TableFile(name, read_sheet(path, folder.base, hints[path.name]), office))
        except UserError as error:
            folder.problems += str(error).splitlines()
    return found


def _hints(path: Path, files: list[str]) -> dict[str, Hints]:
    """What the folder's reading.yaml says of each file."""
    try:
        given = (yaml.safe_load(path.read_bytes()) if path.exists() else None) or {}
        for name in given:
            check_choice(f"file in {path}", name, files)
        form = f"`{{}}: {{}}` under `%s:` in {HINTS}"
        return {name: Hints(**given.get(name, {}), form=form % name) for name in files}
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        example = "polls.csv: {column: {dem: HEADER}, value: {state: WI}}"
        raise UserError(f"Cannot read {path}: {error}. Write it as in `{example}`.") from None


def _read(file: TableFile, known: Dataset, folder: Folder) -> pd.DataFrame | None:
    # A file of several offices is read once for each.
    sheet = replace(
        file.sheet.trial(), data=known, used={**file.sheet.used}, notes=[*file.sheet.notes]
    )
    path = sheet.name
    name = file.name.removeprefix("presidential_")
    try:
        rows = parse_table(sheet, name)
    except UserError as error:
        folder.problems += sheet.problems or [str(error)]
        return None
    folder.problems += sheet.problems
    # A column that bears the table's own name for it needs no line.
    plain = {
        f"{sheet.typed(at)}: {said}"
        for at, said in sheet.used.items()
        if normalise(sheet.typed(at)) in (*TABLES[name].columns, said)
    }
    lines = [line for line in sheet.description if line not in plain]
    folder.notes += [line if line.startswith(path) else f"{path}: {line}" for line in lines]
    return None if sheet.problems else rows


def _prefer_generic_ballot(folder: Folder) -> None:
    """A stray national poll in a list of races must not hide the user's own series."""
    for name in folder.tables.keys() & {"polls", "poll_averages"}:
        polls = folder.tables[name]
        hidden = (polls["unit"] == NATION) & _covered(polls, folder.tables["generic_ballot"])
        if hidden.any():
            folder.tables[name] = polls[~hidden]
            folder.notes.append(
                f"Your generic_ballot table is used, and not the {hidden.sum():,} national "
                f"row(s) of your {name}."
            )


def _rows_replaced(folder: Folder) -> list[str]:
    notes = []
    for name, own in folder.tables.items():
        # No polls are bundled: they take the place of the averages.
        theirs = "poll_averages" if name == "polls" else name
        shipped = folder.base[theirs]
        if len(lost := shipped["election"][_covered(shipped, own)]):
            notes.append(
                f"For {folder.base.races.span(lost)}, your {name} table replaces the bundled "
                f"{theirs} (rows: {own['election'].isin(lost).sum():,} in place of {len(lost):,})."
            )
    return notes


def _features_given_twice(files: list[tuple[str, pd.DataFrame]]) -> list[str]:
    if len(files) < 2:
        return []
    rows = pd.concat(
        {Path(file).name: rows for file, rows in files}, names=["file", "row"]
    ).reset_index()
    twice = rows[rows.duplicated(list(TABLES["features"].key), keep=False)]
    return [
        f"{' and '.join(part['file'].unique())} both give the feature {name} for the same unit "
        f"and date (first in row {part['row'].iloc[0]}). Rename one, or remove the rows."
        for name, part in twice.groupby("name")
    ]


def _states_lost(folder: Folder) -> list[str]:
    states = folder.base.races.units[folder.base.races.main]
    mine, theirs = (
        rows[rows["unit"].isin(states)].groupby("election").size()
        for rows in (folder.tables["results"], folder.base["results"])
    )
    what = "states" if folder.base.races.national else "races"
    return [
        f"Your results replace all of the bundled ones for {year}, but hold {count} of its "
        f"{theirs[year]} {what}. The others are left without a result."
        for year, count in mine.items()
        if count < theirs.get(year, 0)
    ]
