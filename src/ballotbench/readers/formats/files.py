"""The one way in which a user's file is opened, whether it holds forecasts, results or polls."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.formats.apply_hints import apply_hints, edit_table
from ballotbench.readers.formats.grids import (
    WORKBOOK_SUFFIXES,
    Worksheet,
    choose_worksheet,
    delimited_grid,
    parquet_table,
)
from ballotbench.readers.formats.header_row import (
    HeaderAndBody,
    header_recogniser,
    split_frame,
    split_grid,
)
from ballotbench.readers.formats.json_tables import JSON_SUFFIXES, json_table, read_json
from ballotbench.readers.formats.tidying import tidy
from ballotbench.readers.formats.unit_labels import remove_electors_from_names
from ballotbench.readers.offers import Offer
from ballotbench.readers.trials import count_cells

Source: TypeAlias = str | Path | pd.DataFrame


def read_sheet(source: Source, data: Dataset, hints: Hints, name: str = "The table") -> Sheet:
    """Read a file or a DataFrame into a tidy sheet, and apply the user's hints to it.

    Messages call a DataFrame by `name`, and a file by its path.
    """
    sheet = Sheet(name, pd.DataFrame(), data, hints)
    if isinstance(source, pd.DataFrame):
        header, body = split_frame(source)
    else:
        path = Path(source).expanduser()
        sheet.name = str(path)
        header, body = _read_file(path, sheet)
    count_cells(body.size)
    tidy(sheet, *edit_table(sheet, header, body))
    apply_hints(sheet)
    remove_electors_from_names(sheet)
    return sheet


def _read_file(path: Path, sheet: Sheet) -> HeaderAndBody:
    """Read a file in the format that its suffix names. Any other suffix means delimited text.

    Text files and workbooks can have titles above the table, so their header is searched for, with
    the help of the names in the sheet's data and hints.
    """
    hints = sheet.hints
    suffix = path.suffix.lower()
    if hints.encoding and suffix in (".parquet", *WORKBOOK_SUFFIXES):
        raise UserError(f"{path} is not a text file, so it has no encoding. Leave that hint out.")
    if suffix in JSON_SUFFIXES:
        return split_frame(json_table(read_json(path, hints.encoding), str(path), hints.sheet))
    if suffix == ".parquet":
        return split_frame(parquet_table(path))
    is_header = header_recogniser(sheet.data, hints)
    if suffix in WORKBOOK_SUFFIXES:
        worksheet = choose_worksheet(path, is_header, hints, sheet.data.races.office)
        _record_choice(sheet, worksheet)
        return split_grid(worksheet.grid)
    return split_grid(delimited_grid(path, is_header, hints.encoding))


def _record_choice(sheet: Sheet, worksheet: Worksheet) -> None:
    """Say which sheet of a workbook was read, and keep the others to offer if it is refused."""
    if not worksheet.rivals:
        return
    advice = sheet.hints.advice("sheet", repr(worksheet.rivals[0]))
    sheet.notes.append(
        f"The sheet {worksheet.title} is read, and not {listed(worksheet.rivals)} "
        f"(else use {advice})."
    )
    for title in worksheet.rivals:
        meaning = f"The table is the sheet {title}, and not {worksheet.title}."
        sheet.other_tables.append(Offer({"sheet": title}, meaning, starts_afresh=True))
