"""Draw a table for a page, as the JSON from which `web/table.js` makes a sortable table."""

from typing import Any

from ballotbench.core.text import is_missing
from ballotbench.render.tables.table import Column, Table

_LARGEST_SORT_KEY = 1e9
"""It stands for an infinite score, which JSON cannot hold."""
_SORT_KEY_DIGITS = 7


def draw_columns(table: Table) -> list[dict[str, str]]:
    """Return each column's `key`, its `title`, and the `hint` that says what it means."""
    return [
        {"key": column.key, "title": _title(column), "hint": column.hint}
        for column in table.columns
    ]


def _title(column: Column) -> str:
    return column.page_title or column.title.replace("\n", " ")


def draw_rows(table: Table) -> list[dict[str, Any]]:
    """Return each row's `cells` to show, `values` to sort by, `remark`, and CSS class (`kind`)."""
    return [
        {
            "cells": row.texts(table.columns),
            "values": [_sort_key(row.values.get(column.key)) for column in table.columns],
            "remark": "; ".join(row.remarks),
            "kind": row.shade.name if row.shade else "",
        }
        for row in table.rows
    ]


def _sort_key(value: Any) -> Any:
    """Return a value as JSON can hold it for sorting. An interval sorts by its lower end."""
    if isinstance(value, tuple):
        value = value[0]
    if is_missing(value):
        return None
    if isinstance(value, float):
        finite = min(max(value, -_LARGEST_SORT_KEY), _LARGEST_SORT_KEY)
        return round(finite, _SORT_KEY_DIGITS)
    return value
