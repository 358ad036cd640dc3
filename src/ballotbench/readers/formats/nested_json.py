"""Find the records about states in a JSON document, however deep they lie."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

from ballotbench.core.states import NATION
from ballotbench.readers.cells.units import find_state, find_unit
from ballotbench.readers.cells.vocabulary import HEADERS, normalise

Record: TypeAlias = dict[str, Any]
KeyPath: TypeAlias = tuple[str, ...]

_SHARED_KEYS = {*HEADERS["date"], *HEADERS["election"], *HEADERS["office"], *HEADERS["forecaster"]}
"""What an object may say once for all the races in it."""
_DATE_KEYS = {*HEADERS["date"], *HEADERS["end_date"], *HEADERS["released"]}
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d\d(\d\d)?|(19|20)\d\d[01]\d[0-3]\d")
_YEAR = re.compile(r"(19|20)\d\d")
_MOST_FIGURES_IN_A_LIST = 25
"""A state's list of more numbers than this holds simulations, and not a few named figures."""
_DEEPEST = 8


def parts_about_states(document: Any) -> dict[str, list[Record]]:
    """Return the records of each part of a document that is about states, by its path of keys.

    A key that is a date or a year is no part of the path. It becomes a field of the records.
    """
    # A path may recur, as under each day. The second walk takes all that it holds, so that a day
    # whose list names few states is not lost.
    paths = {path for path, _ in _walk(document, (), known=())}
    parts: dict[str, list[Record]] = {}
    for path, records in _walk(document, (), known=paths):
        parts.setdefault("/".join(path), []).extend(records)
    return parts


def _walk(
    value: Any, path: KeyPath, known: Collection[KeyPath], depth: int = 0
) -> Iterator[tuple[KeyPath, list[Record]]]:
    """Yield the path and the records of each list of states, and each object keyed by state.

    A list of records at one of the `known` paths counts as a list of states, whatever it holds.
    """
    is_known = depth > 0 and path in known
    if is_keyed_by_unit(value) and (is_known or not path or _names_a_state(value)):
        yield path, _records_by_unit(value)
    elif _is_list_of_states(value) or (is_known and is_list_of_records(value)):
        yield path, value
    elif depth < _DEEPEST and is_list_of_records(value):
        for record in value:
            outer = {key: cell for key, cell in record.items() if not isinstance(cell, list | dict)}
            for inner_path, records in _walk(record, path, known, depth + 1):
                yield inner_path, [outer | row for row in records]
    elif depth < _DEEPEST and isinstance(value, dict):
        for key, content in value.items():
            if not isinstance(content, list | dict):
                continue
            when = _field_of_key(key)
            inner = _walk(content, path if when else (*path, key), known, depth + 1)
            for inner_path, records in inner:
                yield inner_path, with_shared_keys([when | row for row in records], value)


def _names_a_state(keys: Record) -> bool:
    """Return whether any key is a state in letters, unlike those of a histogram or of totals."""
    return any(not key.isdigit() and find_state(key) not in (None, NATION) for key in keys)


def _field_of_key(key: str) -> Record:
    """Return the field that a key such as "2020-11-03" or "2020" stands for, or else none."""
    if _DATE.fullmatch(key):
        return {"date": key}
    return {"election": key} if _YEAR.fullmatch(key) else {}


def is_list_of_records(value: Any) -> bool:
    """Return whether a value is a list of objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def is_keyed_by_unit(value: Any) -> bool:
    """Return whether most of an object's keys name a state, a district or the nation."""
    if not isinstance(value, dict):
        return False
    # pandas keys a column by its rows' numbers, from 0, and those are no FIPS numbers.
    if "0" in value and "3" in value:
        return False
    return sum(map(_is_unit, value)) > len(value) / 2


@lru_cache(4096)  # Thousands of records may have the same keys.
def _is_unit(key: str) -> bool:
    return bool(find_unit(key) or find_state(key))


def _is_list_of_states(value: Any) -> bool:
    """Return whether a value is a list of records, most of which name a state in some field.

    A field called `state` is enough, since a feed of polls may leave it out of the national ones.
    """
    if not is_list_of_records(value):
        return False
    if any(isinstance(row.get("state"), str) and find_state(row["state"]) for row in value):
        return True
    texts_by_row = [{cell for cell in row.values() if isinstance(cell, str)} for row in value]
    states = {
        text for text in set().union(*texts_by_row) if not text.isdigit() and find_state(text)
    }
    return sum(not states.isdisjoint(texts) for texts in texts_by_row) > len(value) / 2


def _records_by_unit(document: Record) -> list[Record]:
    """Turn an object that is keyed by state into records that have a `unit`."""
    return [{"unit": unit} | row for unit, content in document.items() for row in _records(content)]


def _records(content: Any) -> list[Record]:
    """Return what one state's key holds as records: one, or one for each date or simulation."""
    if is_list_of_records(content):
        return list(content)
    if isinstance(content, list):
        numbered = enumerate(content, start=1)
        if len(content) > _MOST_FIGURES_IN_A_LIST:
            return [{"draw": number, "value": figure} for number, figure in numbered]
        return [{f"item {number}": figure for number, figure in numbered}]
    if not isinstance(content, dict):
        return [{"value": content}]
    if content and all(map(_field_of_key, content)):
        return [_field_of_key(key) | row for key in content for row in _records(content[key])]
    return [content]


def with_shared_keys(records: list[Record], document: Record) -> list[Record]:
    """Add what a document says once for all its records, such as the election.

    The document's date is left out if the records have dates of their own, as polls do.
    """
    shared = {
        key: cell
        for key, cell in document.items()
        if normalise(key) in _SHARED_KEYS and cell is not None and not isinstance(cell, list | dict)
    }
    if not shared:
        return records
    if _DATE_KEYS & set(map(normalise, {field for row in records for field in row})):
        shared = {key: cell for key, cell in shared.items() if normalise(key) not in _DATE_KEYS}
    return [shared | row for row in records]


def with_a_row_for_each_item(records: list[Record]) -> list[Record]:
    """Give a row to each item, if records hold a list of them, as a race may hold its candidates.

    A poll's list of answers stays whole, since it marks which answers belong to one question.
    """
    lists = [key for key, value in records[0].items() if is_list_of_records(value)]
    is_poll = {*HEADERS["pollster"], *HEADERS["end_date"]} & set(map(normalise, records[0]))
    if len(lists) != 1 or is_poll:
        return records
    key = lists[0]
    rows = []
    for record in records:
        outer = {field: value for field, value in record.items() if field != key}
        for item in record[key] if is_list_of_records(record.get(key)) else [{}]:
            inner = {f"{key} {field}" if field in outer else field: item[field] for field in item}
            rows.append(outer | inner)
    return rows
