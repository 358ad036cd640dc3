"""What a part of the page shows, as plain data that a browser or an image can be drawn from."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import pandas as pd

Json = dict[str, Any]


@dataclass(frozen=True)
class Caption:
    """A chart's finding and how to read it or, when it cannot be drawn, the reason."""

    title: str
    note: str = ""
    drawn: bool = True


def absent(reason: str) -> Caption:
    return Caption(reason, drawn=False)


@dataclass
class View:
    """Captions by the name of their chart, and the tables that those charts read."""

    captions: dict[str, Caption] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Headline numbers, each with its label."""

    def to_json(self) -> Json:
        return {
            "captions": {name: vars(caption) for name, caption in self.captions.items()},
            "tables": {name: _columns(table) for name, table in self.tables.items()},
            "figures": self.figures,
        }


def _columns(table: pd.DataFrame) -> Json:
    """By column and to six decimals, which is a third of the size of records in full."""
    return {name: list(map(_plain, column.tolist())) for name, column in table.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6) if isfinite(value) else None
    return value


def percent(chance: float) -> str:
    """A whole percentage that never rounds a doubt away."""
    if 0 < chance < 0.01:
        return "<1%"
    return ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"
