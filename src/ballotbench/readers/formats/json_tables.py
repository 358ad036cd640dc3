"""Find the table in a JSON or JSON Lines file."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.readers.formats.content import decode, read_bytes
from ballotbench.readers.formats.nested_json import (
    Record,
    is_keyed_by_unit,
    is_list_of_records,
    parts_about_states,
    with_a_row_for_each_item,
    with_shared_keys,
)
from ballotbench.readers.offers import Offer, UnclearFile

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_GIVE_RECORDS = 'Give a list of records: [{"state": "OH", ...}].'


def read_json(path: Path, encoding: str | None = None) -> Any:
    """Return the document in a JSON file, or a list of the documents in a JSON Lines file."""
    text = decode(path, read_bytes(path), encoding)
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Export it again.") from None


def json_table(document: Any, name: str, part: str | None = None) -> pd.DataFrame:
    """Return the table in a parsed JSON document. `name` is what messages call the file.

    The document is a list of records, or an object that holds one such list, or has records about
    states at any depth, or is keyed by column, or is itself a single record. If several of its
    parts are about states, the user names the `part` with the `sheet` hint.
    """
    if isinstance(document, dict) and "columns" in document and "data" in document:
        # This is as pandas writes with orient="split".
        records = [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
        return _table_of_records(records, name)
    if _is_list_of_rows(document):
        records = [dict(zip(document[0], row, strict=False)) for row in document[1:]]
        return _table_of_records(records, name)
    if isinstance(document, dict) and _is_keyed_by_column(document):
        return _table_of_columns(document, name)
    if parts := parts_about_states(document):
        return _table_of_records(_choose_part(parts, name, part), name)
    if not isinstance(document, dict):
        return _table_of_records(document, name)
    record_lists = [value for value in document.values() if is_list_of_records(value)]
    if len(record_lists) == 1:
        return _table_of_records(with_shared_keys(record_lists[0], document), name)
    if all(isinstance(value, list | dict) for value in document.values()):
        return _table_of_columns(document, name)
    return _table_of_records([document], name)


def _is_list_of_rows(document: Any) -> bool:
    """Return whether a document is like `[["state", "share"], ["OH", 47]]`."""
    if not isinstance(document, list) or not all(isinstance(row, list) for row in document):
        return False
    return len(document) > 1 and all(isinstance(header, str) for header in document[0])


def _is_keyed_by_column(document: dict[str, Any]) -> bool:
    """Return whether an object is like `{"share": {"OH": 47}, "win_prob": {"OH": 0.2}}`."""
    if is_keyed_by_unit(document) or any(key[:1].isdigit() for key in document):
        return False
    return all(
        is_keyed_by_unit(cells)
        and not any(isinstance(cell, list | dict) for cell in cells.values())
        for cells in document.values()
    )


def _choose_part(parts: dict[str, list[Record]], name: str, wanted: str | None) -> list[Record]:
    """Return the records of the only part that is about states, or of the one that is `wanted`."""
    if wanted in parts:
        return parts[wanted]
    if wanted is None and len(parts) == 1:
        return next(iter(parts.values()))
    # Beside a list of records, an object such as {"OH": 17} is only a table to look things up in.
    tables = [rows for rows in parts.values() if "value" not in rows[0] or "unit" not in rows[0]]
    if wanted is None and len(tables) == 1 and "unit" not in tables[0][0]:
        return tables[0]
    fault = "several lists of states" if wanted is None else f"no part {wanted!r}, but these"
    raise UnclearFile(
        f"{name} has {fault}: {listed(list(parts))}. Pick one, as a workbook's sheet is picked.",
        [Offer({"sheet": path}, f"Only {path} is read.") for path in parts],
    )


def _table_of_records(records: Any, name: str) -> pd.DataFrame:
    """Return a row for each record, with nested objects flattened. Refuse anything but records."""
    if not is_list_of_records(records):
        raise UserError(f"{name} holds no table. {_GIVE_RECORDS}")
    return pd.json_normalize(with_a_row_for_each_item(records))


def _table_of_columns(columns: dict[str, Any], name: str) -> pd.DataFrame:
    """Return the table in an object such as `{"state": ["OH", "UT"], "share": [47, 39]}`."""
    table = pd.DataFrame({header: pd.Series(cells) for header, cells in columns.items()})
    if table.map(lambda cell: isinstance(cell, dict)).any(axis=None):
        raise UserError(f"{name} is nested too deeply to be one table. {_GIVE_RECORDS}")
    return table
