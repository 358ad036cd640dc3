"""Read the cells of a delimited text file, a workbook or a Parquet file.

A grid is a table of text whose first row is the header, indexed by the row's number in the file.
"""

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ballotbench.core.errors import UserError, unknown
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.units import find_state
from ballotbench.readers.formats.content import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    check_limit,
    decode,
    empty_file_error,
    read_bytes,
)
from ballotbench.readers.formats.header_row import (
    HEADER_SEARCH_ROWS,
    HeaderRow,
    IsHeader,
    find_header_row,
    numbered_from_one,
)
from ballotbench.readers.formats.json_tables import JSON_SUFFIXES
from ballotbench.readers.offers import Offer, UnclearFile

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES)

_SEPARATORS = (",", ";", "\t", "|", " ")
_PRINTED_ROW = re.compile(r"(?P<name>[A-Za-z][\w .()-]{1,40}?)(?P<figures>( +[-+.\d][-+.\de]*%?)+)")
_ROW_TOO_WIDE = re.compile(r"Expected \d+ fields in line \d+, saw (\d+)")
_SAMPLE_CHARACTERS = 131_000
"""Just under the `csv` module's limit on a field, so that no cell of a sample can exceed it."""
_FEWEST_STATES_IN_A_SHEET = 2


class Worksheet(NamedTuple):
    """The sheet of a workbook that is read, and the titles of the others that list states."""

    grid: pd.DataFrame
    title: str
    rivals: list[str]


def delimited_grid(path: Path, is_header: IsHeader, encoding: str | None) -> pd.DataFrame:
    """Read a CSV file or the like as text cells, from its header down.

    The separator is the one that gives the most known headers, and then the widest header. Spaces
    separate cells only if nothing else does, and the first rows all have as many words.
    """
    content = read_bytes(path)
    check_limit(path, content.count(b"\n") - HEADER_SEARCH_ROWS, MAX_ROWS, "rows")
    text = _with_tabs_if_printed(decode(path, content, encoding))
    sample = text[:_SAMPLE_CHARACTERS]
    top_lines = io.StringIO(sample, newline=None).readlines()[:HEADER_SEARCH_ROWS]
    widths = {}
    headers: dict[str, HeaderRow] = {}
    for separator in _SEPARATORS:
        if separator == " " and not _is_spaced_table(top_lines, headers):
            continue
        rows = list(csv.reader(top_lines, delimiter=separator, skipinitialspace=True))
        widths[separator] = max(map(len, rows), default=1)
        check_limit(path, widths[separator], MAX_COLUMNS, "columns")
        headers[separator] = find_header_row(rows, is_header)
    best = max(headers, key=lambda mark: (headers[mark].known_names, headers[mark].width))
    grid = _parse_delimited(path, text.encode(errors="replace"), best, widths[best])
    return numbered_from_one(grid).iloc[headers[best].position :]


def _with_tabs_if_printed(text: str) -> str:
    """Put tabs between the cells of a printed table, whose rows read as "New York  61.2  0.99".

    Its names have spaces in them, so each row is split at its figures, counting from the right.
    The header is split at colons or wide gaps, if it has more words than there are columns.
    """
    lines = text[:_SAMPLE_CHARACTERS].splitlines()[1:HEADER_SEARCH_ROWS]
    rows = [_PRINTED_ROW.fullmatch(line.strip()) for line in lines if line.strip()]
    widths = {len(row["figures"].split()) if row else 0 for row in rows}
    if len(widths) != 1 or 0 in widths or not any(row and " " in row["name"] for row in rows):
        return text
    width = widths.pop()
    header, *body = (line.strip() for line in text.splitlines())
    names = [name for name in re.split(r":\s*| {2,}", header) if name]
    if len(names) != width + 1:
        names = header.rsplit(maxsplit=width)
    return "\n".join(map("\t".join, [names, *(line.rsplit(maxsplit=width) for line in body)]))


def _is_spaced_table(lines: list[str], headers: dict[str, HeaderRow]) -> bool:
    """Return whether no other separator finds a header, and spaces give rows of equal width."""
    if any(header.known_names for header in headers.values()):
        return False
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    widths = {len(row) for row in csv.reader(filled, delimiter=" ", skipinitialspace=True)}
    return len(widths) == 1 and widths.pop() > max(header.width for header in headers.values())


def _parse_delimited(path: Path, content: bytes, separator: str, width: int) -> pd.DataFrame:
    """Parse a delimited file as text. Blank lines stay, so that rows keep their numbers."""
    try:
        return pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            names=range(width + 1),  # The spare column catches a row with a cell too many.
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        if too_wide := _ROW_TOO_WIDE.search(cause):
            # Make room for the row, so that it is refused by its number and can be skipped.
            check_limit(path, int(too_wide[1]), MAX_COLUMNS, "columns")
            return _parse_delimited(path, content, separator, max(int(too_wide[1]), 2 * width))
        raise UserError(
            f"{path} is not a regular table ({cause}). Close every quotation mark, and put quotes "
            f"round any cell that holds {separator!r}."
        ) from None


def choose_worksheet(path: Path, is_header: IsHeader, hints: Hints, office: Office) -> Worksheet:
    """Read one sheet of a workbook as text cells, from its header down.

    The sheet is the one that the hints name, or else the one with the most known headers. Among
    sheets that list states, a title that names the office counts for more than the headers do.
    """
    grids = _read_worksheets(path)
    if hints.sheet is not None:
        wanted = str(hints.sheet)
        if wanted not in grids:
            raise unknown(f"sheet of {path}", wanted, grids)
        grids = {wanted: grids[wanted]}
    check_limit(path, max(grid.shape[1] for grid in grids.values()), MAX_COLUMNS, "columns")
    headers = {
        title: find_header_row(grid.head(HEADER_SEARCH_ROWS).to_numpy().tolist(), is_header)
        for title, grid in grids.items()
        if not grid.empty
    }
    if not headers:
        raise empty_file_error(path)
    with_states = [title for title in headers if len(headers) > 1 and _has_states(grids[title])]
    fits = {title: _fit_of_title(title, office) for title in with_states}
    worst_fit = min(fits.values(), default=0)
    ranks = {title: (fits.get(title, worst_fit), headers[title].known_names) for title in headers}
    best_titles = [title for title, rank in ranks.items() if rank == max(ranks.values())]
    title = best_titles[0]
    rivals = [
        name
        for name in sorted(ranks, key=ranks.__getitem__, reverse=True)[1:]
        if name in (*best_titles, *with_states)
    ]
    if len(best_titles) > 1:
        raise UnclearFile(
            f"{path} has several sheets that could be the table ({', '.join(best_titles)}). "
            f"Pick one, as in {hints.advice('sheet', repr(title))}.",
            [
                Offer({"sheet": name}, f"Only the sheet {name} is read.")
                for name in (title, *rivals)
            ],
        )
    return Worksheet(numbered_from_one(grids[title]).iloc[headers[title].position :], title, rivals)


def _fit_of_title(title: str, office: Office) -> int:
    """Return 1 if a sheet's title names the office, -1 for another or a primary, and else 0."""
    title_words = [word for word in re.findall("[a-z]+", title.lower()) if len(word) > 1]
    named = [
        other
        for other in all_offices()
        if any(re.search(other.cell_pattern, word) for word in title_words)
    ]
    if "primary" in title_words and "general" not in title_words:
        return -1
    if not named:
        return 0
    return 1 if office in named else -1


def _has_states(grid: pd.DataFrame) -> bool:
    """Return whether the first rows of a sheet name states, as a table does and a note does not."""
    texts = {str(cell) for cell in grid.head(2 * HEADER_SEARCH_ROWS).to_numpy().ravel()}
    states = {find_state(text) for text in texts if text[:1].isalpha()} - {None}
    return len(states) >= _FEWEST_STATES_IN_A_SHEET


def _read_worksheets(path: Path) -> dict[str, pd.DataFrame]:
    """Return every sheet of a workbook as text cells, by the sheet's title."""
    from python_calamine import CalamineError

    stream = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(stream):
            unpacked_size = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            check_limit(path, unpacked_size, MAX_BYTES, "bytes when unpacked")
        worksheets: dict[str, pd.DataFrame] = pd.read_excel(
            stream, sheet_name=None, header=None, dtype="str", na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a workbook ({error}). Save it again as .xlsx.") from None
    return worksheets


def parquet_table(path: Path) -> pd.DataFrame:
    """Read a Parquet file, after checking from its metadata that the table is not too large."""
    import pyarrow.parquet

    content = read_bytes(path)
    try:
        metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
        check_limit(path, metadata.num_rows, MAX_ROWS, "rows")
        check_limit(path, metadata.num_columns, MAX_COLUMNS, "columns")
        return pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a Parquet file ({error}). Export it again.") from None
