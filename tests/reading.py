"""The tests' one way into `ballotbench.readers`, so that only this file follows its layout."""

import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.readers.cells import units, values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import (
    poll_checks,
    polls,
    results,
    row_units,
)
from ballotbench.readers.forecasts import reader
from ballotbench.readers.formats import files
from ballotbench.readers.formats import grids as formats

MAX_BYTES, MAX_ROWS = formats.MAX_BYTES, formats.MAX_ROWS
find_unit, parse_unit = units.find_unit, units.parse_unit
grade_points = values.grade_points


def read_forecast(source, **options):
    return reader.read_forecast(source, bundled(), **options)


def read_results(source, election=None, **hints):
    return results.read_results(source, bundled(), [election] if election else [], **hints)[0]


def read_table(path):
    """A file of the data folder, before its cells are parsed. It has `notes`."""
    return files.read_sheet(path, bundled(), Hints())


def shares_by_state(table):
    """From what `read_table` gives, the points under `dem` by the unit under `state`."""
    found = dict(
        zip(
            row_units.unit_cells(table, "state"),
            values.points(table, table.named("dem")),
            strict=True,
        )
    )
    table.check()
    return found


def parse_cells(kind, *cells):
    """Texts read as one column named x, whose first row is row 2."""
    column = pd.Series(cells, range(2, len(cells) + 2), "str")
    sheet = Sheet("file", pd.DataFrame({"x": column}), bundled())
    found = (dates if kind == "dates" else getattr(values, kind))(sheet, "x")
    sheet.check()
    return found.tolist()


def read_long_polls(cells, nominees):
    """The polls in FiveThirtyEight's layout, and the notes."""
    known = bundled().replace(nominees=nominees.assign(home="DE", incumbent=False))
    sheet = Sheet("polls.csv", cells, known, Hints(day_first=False))
    return polls.parse_polls(sheet), sheet.notes


def poll_faults(rows):
    """The problems and the notes of the check for mistyped shares."""
    sheet = Sheet("polls", rows, bundled())
    poll_checks.record_implausible_shares(sheet, rows)
    return sheet.problems, sheet.notes
