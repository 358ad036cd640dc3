"""From a file of any format to a grid of cells that starts at its header."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError, unknown
from ballotbench.readers.cells.sheet import Hints
from ballotbench.readers.cells.units import find_unit
from ballotbench.readers.cells.vocabulary import (
    normalise,
    year_in,
)

IsHeader = Callable[[str], object]

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES, *WORKBOOKS)

_HEADER_WITHIN = 50


def read_json(path: Path) -> Any:
    """The document in a JSON file, or the list of those in a JSON Lines file."""
    text = _decode(path, read_bytes(path))
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Export it again.") from None


def json_table(document: Any, name: str) -> pd.DataFrame:
    """A list of records, perhaps inside an object, or an object keyed by column or by state."""
    fix = 'Give a list of records: [{"state": "OH", ...}].'
    if isinstance(document, dict):
        if {"columns", "data"} <= document.keys():
            document = [
                dict(zip(document["columns"], row, strict=False)) for row in document["data"]
            ]
        elif len(lists := [value for value in document.values() if _is_records(value)]) == 1:
            document = lists[0]
        elif sum(find_unit(key) is not None for key in document) > len(document) / 2:
            document = [
                {"unit": key, **(value if isinstance(value, dict) else {"value": value})}
                for key, value in document.items()
            ]
        elif all(isinstance(value, list | dict) for value in document.values()):
            table = pd.DataFrame({key: pd.Series(value) for key, value in document.items()})
            if table.map(lambda cell: isinstance(cell, dict)).any(axis=None):
                raise UserError(f"{name} is nested too deeply to be one table. {fix}")
            return table
        else:
            document = [document]
    if not _is_records(document):
        raise UserError(f"{name} holds no table. {fix}")
    return pd.json_normalize(document)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def read_bytes(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {fault}. Give the path of a CSV, xlsx, JSON or Parquet file.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    content = path.read_bytes()
    if not content.strip():
        raise UserError(f"{path} is empty. It needs a header and at least one row.")
    return content


def check_limit(name: object, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UserError(
            f"{name} has more than the limit of {limit:,} {what}. Split it, or keep fewer dates, "
            "draws or columns."
        )


def _decode(path: Path, content: bytes) -> str:
    fix = 'Save it as UTF-8 (in Excel: Save As, "CSV UTF-8"), or as .xlsx.'
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path} is not UTF-8 text (line {line}). {fix}") from None
    if "\0" in text:
        raise UserError(f"{path} holds NUL bytes, so it is not plain text. {fix}")
    return text


def _header(rows: Sequence[Iterable[object]], is_header: IsHeader) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like a header, and its position."""
    names = [[name for cell in row if (name := normalise(cell))] for row in rows] or [[]]
    known = [sum(bool(is_header(name)) for name in row if len(row) > 1) for row in names]
    marks = known if any(known) else [len(row) for row in names]
    position = marks.index(max(marks))
    # Under a header that is not recognised, the first row of data can look more like one.
    numbered = [any(name[0].isdigit() for name in row) for row in names]
    if numbered[position] and known[position]:
        width = len(names[position])
        plain = (at for at in range(position) if len(names[at]) >= width and not numbered[at])
        position = next(plain, position)
    # Labels that repeat, such as Votes, belong to the names above them.
    above = position > 0 and len(row := names[position - 1]) > 1
    above = above and all(year_in(name) or not name[0].isdigit() for name in row)
    upper = position - (above and len(set(names[position])) < len(names[position]))
    return (max(known), len(names[position])), upper


def delimited_grid(path: Path, content: bytes, is_header: IsHeader) -> pd.DataFrame:
    check_limit(path, content.count(b"\n") - _HEADER_WITHIN, MAX_ROWS, "rows")
    # No cell of this sample can pass the csv module's limit on a field.
    top = io.StringIO(_decode(path, content)[:131_000], newline=None).readlines()[:_HEADER_WITHIN]
    splits = {
        separator: list(csv.reader(top, delimiter=separator, skipinitialspace=True))
        for separator in ",;\t|"
    }
    widest = max(len(row) for rows in splits.values() for row in [[], *rows])
    check_limit(path, widest, MAX_COLUMNS, "columns")
    headers = {separator: _header(rows, is_header) for separator, rows in splits.items()}
    separator = max(headers, key=lambda separator: headers[separator][0])
    width = max(map(len, splits[separator]), default=1)
    try:
        grid = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            encoding="utf-8-sig",
            names=range(width + 1),  # The spare column catches a row with a cell too many.
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise UserError(
            f"{path} is not a regular table ({cause}). Close every quotation mark, and put quotes "
            f"round any cell that holds {separator!r}."
        ) from None
    return grid.set_axis(range(1, len(grid) + 1)).iloc[headers[separator][1] :]


def workbook_grid(path: Path, content: bytes, is_header: IsHeader, hints: Hints) -> pd.DataFrame:
    from python_calamine import CalamineError

    stream = io.BytesIO(content)
    try:
        if zipfile.is_zipfile(stream):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            check_limit(path, unpacked, MAX_BYTES, "bytes when unpacked")
        tabs = pd.read_excel(
            stream, sheet_name=None, header=None, dtype="str", na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a workbook ({error}). Save it again as .xlsx.") from None
    if hints.sheet is not None:
        if str(hints.sheet) not in tabs:
            raise unknown(f"sheet of {path}", hints.sheet, tabs)
        tabs = {hints.sheet: tabs[str(hints.sheet)]}
    check_limit(path, max(grid.shape[1] for grid in tabs.values()), MAX_COLUMNS, "columns")
    headers = {
        tab: _header(grid.head(_HEADER_WITHIN).to_numpy().tolist(), is_header)
        for tab, grid in tabs.items()
        if not grid.empty
    }
    if not headers:
        raise UserError(f"{path} is empty. It needs a header and at least one row.")
    most = max(known for (known, _), _ in headers.values())
    best = [tab for tab, ((known, _), _) in headers.items() if known == most]
    if len(best) > 1:
        raise UserError(
            f"{path} has several sheets that could be the table ({', '.join(best)}). "
            f"Pick one, as in {hints.advice('sheet', repr(best[0]))}."
        )
    grid = tabs[best[0]]
    return grid.set_axis(range(1, len(grid) + 1)).iloc[headers[best[0]][1] :]


def parquet_table(path: Path, content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        about = pyarrow.parquet.read_metadata(io.BytesIO(content))
        check_limit(path, about.num_rows, MAX_ROWS, "rows")
        check_limit(path, about.num_columns, MAX_COLUMNS, "columns")
        return pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a Parquet file ({error}). Export it again.") from None
