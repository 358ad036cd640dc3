"""Find the table in a JSON or JSON Lines file."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.readers.cells.units import find_state, find_unit
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.formats.content import decode, read_bytes

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_SHARED_KEYS = {*HEADERS["date"], *HEADERS["election"], *HEADERS["office"], *HEADERS["forecaster"]}
"""What an object may say once for all the races in it."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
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


def json_table(document: Any, name: str) -> pd.DataFrame:
    """Return the table in a parsed JSON document. `name` is what messages call the file.

    The document is a list of records, or an object that holds one such list, or is keyed by
    state, or holds one object that is, or is keyed by date and then by state, or is keyed by
    column, or is itself a single record. Of several lists, the only one about states is taken.
    """
    if not isinstance(document, dict):
        return _table_of_records(document, name)
    if "columns" in document and "data" in document:  # As pandas writes with orient="split".
        records = [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
        return _table_of_records(records, name)
    record_lists = [value for value in document.values() if _is_list_of_records(value)]
    if len(record_lists) == 1:
        return _table_of_records(record_lists[0], name)
    if _is_keyed_by_unit(document):
        return _table_of_records(_records_by_unit(document), name)
    if _is_keyed_by_date_and_unit(document):
        records = [
            {"date": day} | row
            for day, units in document.items()
            for row in _records_by_unit(units)
        ]
        return _table_of_records(records, name)
    by_unit = [value for value in document.values() if _is_records_by_unit(value)]
    if len(by_unit) == 1:
        return _table_with_shared_keys(_records_by_unit(by_unit[0]), document, name)
    state_lists = [key for key, value in document.items() if _is_list_of_states(value)]
    if len(state_lists) == 1:
        return _table_with_shared_keys(document[state_lists[0]], document, name)
    if state_lists:
        raise UserError(
            f"{name} has several lists of states: {', '.join(state_lists)}. "
            "Save the one to be read as a file of its own."
        )
    if all(isinstance(value, list | dict) for value in document.values()):
        return _table_of_columns(document, name)
    for key, value in document.items():
        if _is_keyed_by_unit(value):
            raise UserError(
                f"{name} has states under {key!r}, beside other things. {_GIVE_RECORDS}"
            )
    return _table_of_records([document], name)


def _is_keyed_by_unit(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return sum(bool(find_unit(key) or find_state(key)) for key in value) > len(value) / 2


def _is_records_by_unit(value: Any) -> bool:
    """Return whether a value is like `{"OH": {"share": 47}}`, and not like `{"OH": 47}`."""
    return _is_keyed_by_unit(value) and all(isinstance(row, dict) for row in value.values())


def _is_keyed_by_date_and_unit(document: dict[str, Any]) -> bool:
    """Return whether an object is like `{"2020-11-02": {"OH": 47}, "2020-11-03": {"OH": 48}}`."""
    return bool(document) and all(
        _ISO_DATE.match(key) and _is_keyed_by_unit(value) for key, value in document.items()
    )


def _is_list_of_states(value: Any) -> bool:
    """Return whether a value is a list of records, most of which name a state in some field."""
    if not _is_list_of_records(value):
        return False
    names_a_state = [
        any(
            isinstance(cell, str) and not cell.isdigit() and find_unit(cell)
            for cell in row.values()
        )
        for row in value
    ]
    return sum(names_a_state) > len(value) / 2


def _table_with_shared_keys(
    records: list[dict[str, Any]], document: dict[str, Any], name: str
) -> pd.DataFrame:
    """Return the records' table, with what the document says once for all, such as the election.

    The document's date is left out if the records have dates of their own, as polls do.
    """
    shared = {key: cell for key, cell in document.items() if _is_shared(key, cell)}
    fields = {normalise(field) for row in records for field in row}
    if fields & {*HEADERS["date"], *HEADERS["end_date"], *HEADERS["released"]}:
        shared = {
            key: cell for key, cell in shared.items() if normalise(key) not in HEADERS["date"]
        }
    return _table_of_records([shared | row for row in records], name)


def _is_shared(key: str, value: Any) -> bool:
    return normalise(key) in _SHARED_KEYS and not isinstance(value, list | dict)


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _records_by_unit(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Turn `{"OH": {"share": 47}}` or `{"OH": 47}` into records that have a `unit`."""
    records = []
    for unit, content in document.items():
        fields = content if isinstance(content, dict) else {"value": content}
        records.append({"unit": unit, **fields})
    return records


def _table_of_records(records: Any, name: str) -> pd.DataFrame:
    """Return a row for each record, with nested objects flattened. Refuse anything but records."""
    if not _is_list_of_records(records):
        raise UserError(f"{name} holds no table. {_GIVE_RECORDS}")
    return pd.json_normalize(records)


def _table_of_columns(columns: dict[str, Any], name: str) -> pd.DataFrame:
    """Return the table in an object such as `{"state": ["OH", "UT"], "share": [47, 39]}`."""
    table = pd.DataFrame({header: pd.Series(cells) for header, cells in columns.items()})
    if table.map(lambda cell: isinstance(cell, dict)).any(axis=None):
        raise UserError(f"{name} is nested too deeply to be one table. {_GIVE_RECORDS}")
    return table
