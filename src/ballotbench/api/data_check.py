"""Checking a data folder before it is used."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.offices.races import Races
from ballotbench.readers.folder import read_folder


@dataclass(frozen=True)
class DataCheck:
    """What a data folder covers, and what is wrong with it."""

    coverage: list[dict[str, Any]]
    """For each sound table: the `table`'s name, its `rows`, `elections`, `units` and `dates`."""
    features: list[str]
    """The names of the features that the folder supplies."""
    notes: list[str]
    """What was left out or replaced. None of it stops the folder from being used."""
    problems: list[str]
    """What must be mended before the folder can be used."""
    advice: str = ""
    """A reading.yaml that gets past all the problems, and what it supposes, if one was found."""


def check_data(directory: str | Path, *, office: str = DEFAULT_OFFICE) -> DataCheck:
    """List every problem in a data folder, and what the folder covers.

    Args:
        directory: The folder.
        office: The office whose races the folder is about.

    Returns:
        A `DataCheck`, with `coverage`, `features`, `notes`, `problems` and `advice`.
    """
    data = bundled(office)
    folder = read_folder(directory, data)
    coverage = [_coverage(name, table, data.races) for name, table in folder.tables.items()]
    features = []
    if "features" in folder.tables:
        features = list(folder.tables["features"]["name"].unique())
    return DataCheck(coverage, features, folder.notes, folder.problems, folder.advice)


def _coverage(name: str, table: pd.DataFrame, races: Races) -> dict[str, Any]:
    """Sum up one table: how many rows and units it has, and which elections and dates it spans."""
    dates = ""
    if "date" in table and table["date"].notna().any():
        dates = f"{table['date'].min():%Y-%m-%d} to {table['date'].max():%Y-%m-%d}"
    return {
        "table": name,
        "rows": len(table),
        "elections": races.span(table["election"]),
        "units": table["unit"].nunique() if "unit" in table else None,
        "dates": dates,
    }
