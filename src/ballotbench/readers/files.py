"""The one reader of users' files: forecasts, results and data folders."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.readers.sheet import Sheet, normalise
from ballotbench.readers.units import find_unit

Source: TypeAlias = str | Path | pd.DataFrame
IsHeader = Callable[[str], object]

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES, *_WORKBOOKS)

_HEADER_WITHIN = 50
_BLANKS = ("", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "--")
_TOTALS = ("total", "totals", "grand_total", "sum", "average", "mean")
_DASHES = ("\u2013", "\u2014")
_SPACES = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def read_sheet(
    source: Source, data: Dataset, is_header: IsHeader, name: str = "The table"
) -> Sheet:
    """Read a file or a DataFrame. The header is the row with most cells that pass `is_header`."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(name, source, data)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        return _from_frame(str(path), json_table(read_json(path), str(path)), data)
    content = _content(path)
    if suffix == ".parquet":
        return _from_frame(str(path), _parquet(path, content), data)
    grid = (_workbook if suffix in _WORKBOOKS else _delimited)(path, content, cache(is_header))
    return _tidy(str(path), grid.iloc[0].fillna("").tolist(), grid.iloc[1:], data)


def read_json(path: Path) -> Any:
    """The document in a JSON file, or the list of those in a JSON Lines file."""
    text = _decode(path, _content(path))
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Export it again.") from None


def json_table(document: Any, name: str) -> pd.DataFrame:
    """A list of records, perhaps inside an object, or an object keyed by column or by state."""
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
            return pd.DataFrame({key: pd.Series(value) for key, value in document.items()})
        else:
            document = [document]
    if not _is_records(document):
        raise UserError(f'{name} holds no table. Give a list of records: [{{"state": "OH", ...}}].')
    return pd.json_normalize(document)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _content(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {fault}. Give the path of a CSV, xlsx, JSON or Parquet file.")
    _limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    content = path.read_bytes()
    if not content.strip():
        raise UserError(f"{path} is empty. It needs a header and at least one row.")
    return content


def _limit(name: object, size: int, limit: int, what: str) -> None:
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
    known = [sum(bool(is_header(name)) for name in row) * (len(row) > 1) for row in names]
    marks = known if any(known) else [len(row) for row in names]
    position = marks.index(max(marks))
    # Under a header that is not recognised, the first row of data can look more like one.
    numbered = [any(name[0].isdigit() for name in row) for row in names]
    if numbered[position] and known[position]:
        width = len(names[position])
        plain = (at for at in range(position) if len(names[at]) >= width and not numbered[at])
        position = next(plain, position)
    return (max(known), len(names[position])), position


def _delimited(path: Path, content: bytes, is_header: IsHeader) -> pd.DataFrame:
    _limit(path, content.count(b"\n") - _HEADER_WITHIN, MAX_ROWS, "rows")
    # No cell of this sample can pass the csv module's limit on a field.
    top = io.StringIO(_decode(path, content)[:131_000], newline=None).readlines()[:_HEADER_WITHIN]
    splits = {
        separator: list(csv.reader(top, delimiter=separator, skipinitialspace=True))
        for separator in ",;\t|"
    }
    headers = {separator: _header(rows, is_header) for separator, rows in splits.items()}
    separator = max(headers, key=lambda separator: headers[separator][0])
    width = max(map(len, splits[separator]), default=1)
    _limit(path, width, MAX_COLUMNS, "columns")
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


def _workbook(path: Path, content: bytes, is_header: IsHeader) -> pd.DataFrame:
    from python_calamine import CalamineError

    stream = io.BytesIO(content)
    try:
        if zipfile.is_zipfile(stream):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            _limit(path, unpacked, MAX_BYTES, "bytes when unpacked")
        tabs = pd.read_excel(
            stream, sheet_name=None, header=None, dtype="str", na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a workbook ({error}). Save it again as .xlsx.") from None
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
            "Save the one that you mean as a file of its own."
        )
    grid = tabs[best[0]]
    return grid.set_axis(range(1, len(grid) + 1)).iloc[headers[best[0]][1] :]


def _parquet(path: Path, content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_metadata(io.BytesIO(content)).num_rows
        _limit(path, rows, MAX_ROWS, "rows")
        return pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a Parquet file ({error}). Export it again.") from None


def _from_frame(name: str, frame: pd.DataFrame, data: Dataset) -> Sheet:
    labels = [level for level in frame.index.names if level is not None and level not in frame]
    if labels:
        frame = frame.reset_index(labels)
    elif len(frame) and isinstance(frame.index[0], str) and not frame.index[0].isdigit():
        frame = frame.reset_index(names="")
    return _tidy(name, list(frame.columns), frame.set_axis(range(1, len(frame) + 1)), data)


def _tidy(name: str, header: list[object], body: pd.DataFrame, data: Dataset) -> Sheet:
    """Name the columns, trim the cells, and leave out what is not a row of the table."""
    _limit(name, len(body), MAX_ROWS, "rows")
    _limit(name, len(header), MAX_COLUMNS, "columns")
    sheet = Sheet(name, pd.DataFrame(), data)
    last_named = max((place for place, text in enumerate(header) if normalise(text)), default=-1)
    columns: dict[str, pd.Series] = {}
    for place, typed in enumerate(header):
        cells, key = _trimmed(body.iloc[:, place]), normalise(typed)
        if key in columns and not cells.equals(columns[key]):
            raise sheet.error(f"two columns are named {str(typed)!r}. Rename or remove one.")
        if place > last_named:
            fault = "there are more cells than headers. Put quotes round a cell that holds a comma."
            sheet.problems += sheet.by_row(cells.notna(), fault)
        elif key or cells.notna().any():
            key = key or f"unnamed_{place + 1}"
            columns[key], sheet.headers[key] = cells, str(typed).strip() or f"column {place + 1}"
    sheet.check()
    sheet.cells = pd.DataFrame(columns).dropna(how="all")
    if not sheet.cells.empty:
        _leave_out_notes_and_totals(sheet)
    if sheet.cells.empty:
        raise sheet.error("there are no rows under the header. Add at least one.")
    return sheet


def _trimmed(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "iuf":
        return cells.astype("float64") if cells.hasnans else cells
    text = cells.astype("str").str.strip(_SPACES)
    blank = text.isin(_BLANKS + _DASHES)
    return text.mask(blank) if blank.any() else text


def _leave_out_notes_and_totals(sheet: Sheet) -> None:
    """Comments, rules, repeated or second headers, footnotes and a closing total."""
    cells = sheet.cells
    labels = list(cells.select_dtypes("str"))[:3]
    if not labels:
        return
    first = cells[labels[0]]
    alone = cells.notna().to_numpy().sum(axis=1) == 1
    note = first.str.match("#( |$)").to_numpy(copy=True)
    note[alone] |= first[alone].str.startswith("#").to_numpy()
    closing = np.logical_and.accumulate(alone[::-1])[::-1]
    note[closing] |= first[closing].str.contains(r":| \S+ \S+ ").to_numpy()
    rule = first.str.fullmatch(r"[-=_:*]{3,}|```\w*").to_numpy()
    repeated = np.all([cells[label] == sheet.typed(label) for label in labels], axis=0)
    rows = cells.index[~(note | rule | repeated)]
    kinds = {"a note": cells.index[note]}
    if len(rows) > 1:
        top = [cells.loc[row].dropna().astype("str") for row in rows[:2]]
        numbers = [row.str.match("[-+\u2212]?[.,]?\\d").any() for row in top]
        if numbers == [False, True] and not any(map(find_unit, top[0])):
            kinds["a second header"] = rows[:1]
        for label in labels:
            last = cells[label][rows[-1]]
            if normalise(last) in _TOTALS and (cells[label] == last).sum() == 1:
                kinds["a total"] = rows[-1:]
    for kind, left_out in kinds.items():
        sheet.notes += sheet.by_row(pd.Series(True, index=left_out), f"left out as {kind}.")
        rows = rows.difference(left_out)
    if len(rows) < len(cells):
        sheet.cells = cells.loc[rows]
