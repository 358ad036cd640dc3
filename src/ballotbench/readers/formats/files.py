"""The one reader of users' files: forecasts, results and data folders."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ballotbench.data.dataset import Dataset, bundled
from ballotbench.readers.cells.sheet import Hints, Sheet
from ballotbench.readers.cells.units import find_unit
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    nominees_of,
    normalise,
    party_of,
    role_of,
)
from ballotbench.readers.formats.grids import (
    JSON_SUFFIXES,
    WORKBOOKS,
    delimited_grid,
    json_table,
    parquet_table,
    read_bytes,
    read_json,
    workbook_grid,
)
from ballotbench.readers.formats.tidying import KNOWN_HEADERS, split_frame, split_header, tidy

Source: TypeAlias = str | Path | pd.DataFrame


def read_sheet(source: Source, data: Dataset, hints: Hints, name: str = "The table") -> Sheet:
    """Read a file or a DataFrame. The header is the row with most cells in the vocabulary."""
    named = {*KNOWN_HEADERS, *map(normalise, [*hints.column.values(), *hints.where])}

    # Among a thousand senators' names, any row would look like the header.
    nominees = nominees_of(data if data.races.national else bundled())

    @cache
    def is_header(text: str) -> object:
        quantity = not text[0].isdigit() and (find_unit(text) or role_of("", text, nominees))
        return (
            quantity
            or party_of(text, nominees)
            or not named.isdisjoint([text, text.replace("_", "")])
        )

    if not isinstance(source, pd.DataFrame):
        name = str(path := Path(source).expanduser())
        if (suffix := path.suffix.lower()) in JSON_SUFFIXES:
            source = json_table(read_json(path), name)
        elif suffix == ".parquet":
            source = parquet_table(path, read_bytes(path))
    sheet = Sheet(name, pd.DataFrame(), data, hints)
    if isinstance(source, pd.DataFrame):
        tidy(sheet, *split_frame(source))
    elif suffix in WORKBOOKS:
        tidy(sheet, *split_header(workbook_grid(path, read_bytes(path), is_header, hints)))
    else:
        tidy(sheet, *split_header(delimited_grid(path, read_bytes(path), is_header)))
    _follow_hints(sheet)
    return sheet


def _follow_hints(sheet: Sheet) -> None:
    def ours(key: str) -> str:
        return next(
            (name for name in HEADERS if normalise(key) in HEADERS[name][:2]), normalise(key)
        )

    for header, value in sheet.hints.where.items():
        sheet.used[column := sheet.named(header)] = f"only {value}"
        others = sheet.cells[column].map(normalise).str.removesuffix(".0") != normalise(value)
        sheet.set_aside(others, f"{header} is not {value}")
    columns = {ours(key): sheet.named(header) for key, header in sheet.hints.column.items()}
    given = {ours(key): str(value) for key, value in sheet.hints.value.items()}
    for key in given:
        for column in filter(None, [sheet.column(key)]):
            raise sheet.error(
                f"{sheet.typed(column)} already gives each row's {key}. Give no value."
            )
    named = {key: sheet.cells[column] for key, column in columns.items()}
    sheet.cells = sheet.cells.drop(columns=list(columns.values())).assign(**named, **given)
    sheet.headers |= {key: sheet.typed(column) for key, column in columns.items()}
    sheet.headers |= {key: f"{value} (as given)" for key, value in given.items()}
    sheet.hints = replace(sheet.hints, column=columns, value=given)
