"""What a part of the page shows, as plain data that a browser or an image can be drawn from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ballotbench.core.arrays import Array

Json = dict[str, Any]
Table = Mapping[str, Any]
"""Columns by name, such as a DataFrame."""


@dataclass(frozen=True)
class Caption:
    """A finding, how to read its chart, and the chart. Without one, the title says why not."""

    title: str
    note: str = ""
    chart: str | None = None


class Pool:
    """The values that a page carries, each once. Entries share results, names and charts."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}

    def add(self, value: object) -> int:
        return self.add_json(to_json(value))

    def add_json(self, text: str) -> int:
        return self._places.setdefault(text, len(self._places))

    def to_json(self) -> str:
        return f"[{','.join(self._places)}]"


@dataclass
class View:
    """Captions by the name of their chart, and the tables that those charts read."""

    captions: dict[str, Caption] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Headline numbers, each with its label."""
    notes: list[str] = field(default_factory=list)
    """What qualifies them. A saved chart carries these too."""
    columns: Sequence[Json] = ()
    """How to show the table `units` to a reader."""

    def pooled(self, pool: Pool) -> Json:
        """With places in the pool for whatever another view may share."""
        return {
            "captions": {
                name: [
                    pool.add(one.title),
                    pool.add(one.note),
                    one.chart and pool.add_json(one.chart),
                ]
                for name, one in self.captions.items()
            },
            "tables": {
                name: [pool.add(list(table)), *(pool.add(plain(table[key])) for key in table)]
                for name, table in self.tables.items()
            },
            "figures": [[value, pool.add(label)] for value, label in self.figures],
            "notes": pool.add(self.notes),
            "columns": pool.add(self.columns),
        }


to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def plain(column: Any) -> list[Any]:
    """A column as JSON holds it: to six decimals, with None for what is missing."""
    values = np.asarray(column)
    if values.dtype.kind == "f":
        values = np.where(np.isfinite(values), values.round(6), np.array(None))
    found: list[Any] = values.tolist()
    return found


def shortened(values: Array, decimals: int) -> Array:
    """To so many decimals, such that rounding to fewer gives what the full figure would.

    A figure that was not exactly 50.25 or 50 is kept off it, on its own side.
    """
    scaled = values * 10.0**decimals
    whole = np.round(scaled)
    crossed = (whole % 5 == 0) & (np.abs(scaled - whole) > 1e-9)
    return np.asarray((whole + crossed * np.sign(scaled - whole)) / 10.0**decimals + 0.0)
