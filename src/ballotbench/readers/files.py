"""The one reader of users' files: forecasts, results and data folders."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError, unknown
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.readers.sheet import Hints, Sheet
from ballotbench.readers.units import find_unit
from ballotbench.readers.vocabulary import (
    HEADERS,
    nominees_of,
    normalise,
    party_of,
    role_of,
    year_in,
)

Source: TypeAlias = str | Path | pd.DataFrame
IsHeader = Callable[[str], object]

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES, *_WORKBOOKS)

_KNOWN = {
    n.replace("_", "")
    for names in (*HEADERS.values(), *(t.columns for t in TABLES.values()))
    for n in names
}
_HEADER_WITHIN = 50
_BLANKS = ("", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "--")
_TOTALS = ("total", "totals", "grand_total", "sum", "average", "mean")
_NUMBER = "[-+\u2212<>]?[.,]?\\d"
_DASHES = ("\u2013", "\u2014")
_SPACES = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def read_sheet(source: Source, data: Dataset, hints: Hints, name: str = "The table") -> Sheet:
    """Read a file or a DataFrame. The header is the row with most cells in the vocabulary."""
    named = {*_KNOWN, *map(normalise, [*hints.column.values(), *hints.where])}

    @cache
    def is_header(text: str) -> object:
        quantity = not text[0].isdigit() and (
            find_unit(text) or role_of("", text, nominees_of(data))
        )
        return (
            quantity
            or party_of(text, nominees_of(data))
            or not named.isdisjoint([text, text.replace("_", "")])
        )

    if not isinstance(source, pd.DataFrame):
        name = str(path := Path(source).expanduser())
        if (suffix := path.suffix.lower()) in JSON_SUFFIXES:
            source = json_table(read_json(path), name)
        elif suffix == ".parquet":
            source = _parquet(path, _content(path))
    sheet = Sheet(name, pd.DataFrame(), data, hints)
    if isinstance(source, pd.DataFrame):
        _tidy(sheet, *_from_frame(source))
    elif suffix in _WORKBOOKS:
        _tidy(sheet, *_split_header(_workbook(path, _content(path), is_header, hints)))
    else:
        _tidy(sheet, *_split_header(_delimited(path, _content(path), is_header)))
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
    # Labels that repeat, such as Votes, belong to the names above them.
    above = position > 0 and len(row := names[position - 1]) > 1
    above = above and all(year_in(name) or not name[0].isdigit() for name in row)
    upper = position - (above and len(set(names[position])) < len(names[position]))
    return (max(known), len(names[position])), upper


def _split_header(grid: pd.DataFrame) -> tuple[list[object], pd.DataFrame]:
    """The header, from two rows where the first has a name over several columns, and the rest."""
    top, under = (grid.iloc[row].fillna("").str.strip() for row in (0, min(1, len(grid) - 1)))
    spanned = (top.eq("") | top.duplicated()) & top.ne("").cummax() & under.ne("")
    if len(grid) < 3 or not spanned.any() or under.str.match(_NUMBER).any():
        return top.tolist(), grid.iloc[1:]
    top = top.mask(spanned).ffill()
    under = under.str.replace("%", "pct").mask(under == top, "")
    return (top + " " + under).str.strip().tolist(), grid.iloc[2:]


def _delimited(path: Path, content: bytes, is_header: IsHeader) -> pd.DataFrame:
    _limit(path, content.count(b"\n") - _HEADER_WITHIN, MAX_ROWS, "rows")
    # No cell of this sample can pass the csv module's limit on a field.
    top = io.StringIO(_decode(path, content)[:131_000], newline=None).readlines()[:_HEADER_WITHIN]
    splits = {
        separator: list(csv.reader(top, delimiter=separator, skipinitialspace=True))
        for separator in ",;\t|"
    }
    widest = max(len(row) for rows in splits.values() for row in [[], *rows])
    _limit(path, widest, MAX_COLUMNS, "columns")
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


def _workbook(path: Path, content: bytes, is_header: IsHeader, hints: Hints) -> pd.DataFrame:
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
    if hints.sheet is not None:
        if str(hints.sheet) not in tabs:
            raise unknown(f"sheet of {path}", hints.sheet, tabs)
        tabs = {hints.sheet: tabs[str(hints.sheet)]}
    _limit(path, max(grid.shape[1] for grid in tabs.values()), MAX_COLUMNS, "columns")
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


def _parquet(path: Path, content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        about = pyarrow.parquet.read_metadata(io.BytesIO(content))
        _limit(path, about.num_rows, MAX_ROWS, "rows")
        _limit(path, about.num_columns, MAX_COLUMNS, "columns")
        return pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a Parquet file ({error}). Export it again.") from None


def _from_frame(frame: pd.DataFrame) -> tuple[list[object], pd.DataFrame]:
    labels = [level for level in frame.index.names if level is not None and level not in frame]
    if labels:
        frame = frame.reset_index(labels)
    elif len(frame) and isinstance(frame.index[0], str) and not frame.index[0].isdigit():
        frame = frame.reset_index(names="")
    return list(frame.columns), frame.set_axis(range(1, len(frame) + 1))


def _tidy(sheet: Sheet, header: list[object], body: pd.DataFrame) -> None:
    """Name the columns, trim the cells, and leave out what is not a row of the table."""
    _limit(sheet.name, len(body), MAX_ROWS, "rows")
    _limit(sheet.name, len(header), MAX_COLUMNS, "columns")
    figures = sum(bool(re.fullmatch(r"[1-9]\d*(\.\d+)?", str(text))) for text in header)
    if figures > 1 and _KNOWN.isdisjoint(map(normalise, header)):
        raise sheet.error("there is no header: the first row holds figures. Add a row of names.")
    last_named = max((place for place, text in enumerate(header) if normalise(text)), default=-1)
    columns: dict[str, pd.Series] = {}
    for place, typed in enumerate(header):
        cells, key = body.iloc[:, place], normalise(typed)
        cells = _trimmed(cells.replace("--", NATION) if key in HEADERS["unit"] else cells)
        # Two columns of one name are a fault only if the name is looked up.
        while key and key in columns and not cells.equals(columns[key]):
            key += "'"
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
        numbers = [row.str.match(_NUMBER).any() for row in top]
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
