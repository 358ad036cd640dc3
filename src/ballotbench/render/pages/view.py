"""What a part of the page shows, as plain data that a browser or an image can be drawn from."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ballotbench.core.arrays import Array

Json = dict[str, Any]
Table = Mapping[str, Any]
"""Columns by name, such as a DataFrame."""

to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class Caption:
    """A finding, a note on how to read its chart, and the chart as Vega-Lite JSON.

    Where there is no chart to draw, the title says why not.
    """

    title: str
    note: str = ""
    chart: str | None = None


class Pool:
    """A list of JSON values that the page carries once each, and refers to by position.

    Entries share their results, names and charts, so this keeps the page small.
    """

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}

    def add(self, value: object) -> int:
        """Return a value's position in the pool, adding it if it is new."""
        return self.add_json(to_json(value))

    def add_json(self, text: str) -> int:
        """Return the position of a value that is already JSON, adding it if it is new."""
        return self._positions.setdefault(text, len(self._positions))

    def to_json(self) -> str:
        """Return all the values as one JSON array, in the order of their positions."""
        return f"[{','.join(self._positions)}]"


@dataclass
class View:
    """One section of a page: captions by the name of their chart, and the tables that they draw."""

    captions: dict[str, Caption] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Headline numbers, each with its label."""
    notes: list[str] = field(default_factory=list)
    """What qualifies the numbers. A saved chart carries these too."""
    columns: Sequence[Json] = ()
    """How to show the table `units` to a reader."""

    def pooled(self, pool: Pool) -> Json:
        """Return this section of the page as JSON, with each text and column replaced by a
        number.

        The number is its position in the `pool`, which holds each distinct value once and so keeps
        the page small. web/data.js looks the values up again.
        """
        return {
            "captions": {
                name: _pooled_caption(caption, pool) for name, caption in self.captions.items()
            },
            "tables": {name: _pooled_table(table, pool) for name, table in self.tables.items()},
            "figures": [[value, pool.add(label)] for value, label in self.figures],
            "notes": pool.add(self.notes),
            "columns": pool.add(self.columns),
        }


def _pooled_caption(caption: Caption, pool: Pool) -> list[int | None]:
    """Return the positions in the pool of a caption's title, its note and its chart, if any."""
    return [
        pool.add(caption.title),
        pool.add(caption.note),
        None if caption.chart is None else pool.add_json(caption.chart),
    ]


def _pooled_table(table: Table, pool: Pool) -> list[int]:
    """Return the positions in the pool of a table's list of column names, then of each column."""
    names = list(table)
    return [pool.add(names), *(pool.add(json_values(table[name])) for name in names)]


def compressed(contents: bytes) -> str:
    """Return bytes as compressed text, which `inflate` in web/inflate.js turns back."""
    return b64encode(zlib.compress(contents)).decode()


def json_values(column: Any) -> list[Any]:
    """Return a column as a list that JSON can hold: to six decimals, and None for NaN."""
    values = np.asarray(column)
    if values.dtype.kind == "f":
        values = np.where(np.isfinite(values), values.round(6), np.array(None))
    return list(values.tolist())


def round_for_page(values: Array, decimals: int) -> Array:
    """Round so that the page, which rounds again, shows what the full figure would have given.

    Plain rounding takes 50.2496 to 50.250, which may then be shown as 50.3, and 49.9999 to a
    tie. So a figure whose last digit would become 0 or 5 is moved one step back to its own side.
    """
    scaled = values * 10.0**decimals
    rounded = np.round(scaled)
    remainder = scaled - rounded
    lands_on_boundary = (rounded % 5 == 0) & (np.abs(remainder) > 1e-9)
    rounded = np.where(lands_on_boundary, rounded + np.sign(remainder), rounded)
    return np.asarray(rounded / 10.0**decimals + 0.0)  # Adding 0 turns -0.0 into 0.0.
