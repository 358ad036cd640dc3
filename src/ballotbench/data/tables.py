"""The layout of each table in a data folder."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Kind = Literal[
    "election", "unit", "date", "count", "number", "percent", "probability", "party", "flag", "text"
]
_DTYPES = {"election": "int64", "date": "datetime64[s]", "flag": "bool"}
_TEXT = ("unit", "party", "text")


@dataclass(frozen=True)
class Table:
    """A table's columns with their kinds, and the columns that tell its rows apart."""

    required: dict[str, Kind]
    key: tuple[str, ...]
    optional: dict[str, Kind] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, Kind]:
        return self.required | self.optional

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with every column in its type and its rows in one fixed order."""
        dtypes = {
            name: "str" if kind in _TEXT else _DTYPES.get(kind, "float64")
            for name, kind in self.columns.items()
        }
        typed = frame.reindex(columns=list(dtypes)).astype(dtypes)
        return typed.sort_values(list(self.key or dtypes), ignore_index=True)


_PLACE: dict[str, Kind] = {"election": "election", "unit": "unit"}
_DATED: dict[str, Kind] = {**_PLACE, "date": "date"}

TABLES = {
    "elections": Table(
        {"election": "election", "incumbent_party": "party", "terms": "count"},
        key=("election",),
        optional={"date": "date", "vice_president": "party"},
    ),
    "results": Table(
        {**_PLACE, "dem": "count", "rep": "count"},
        key=tuple(_PLACE),
        optional={"total": "count", "electors": "count", "winner": "party"},
    ),
    "presidential_results": Table(
        {**_PLACE, "dem": "count", "rep": "count"}, key=tuple(_PLACE), optional={"total": "count"}
    ),
    "races": Table(
        {**_PLACE, "seat": "text", "scored": "flag"},
        key=tuple(_PLACE),
        optional={"settled": "party", "previous": "count", "previous_unit": "unit"},
    ),
    "seat_changes": Table(
        {"election": "election", "seat": "text", "party": "party"},
        key=("election", "seat"),
        optional={"source": "text"},
    ),
    "electors": Table({**_PLACE, "electors": "count"}, key=tuple(_PLACE)),
    "voters": Table({**_PLACE, "eligible": "count"}, key=tuple(_PLACE)),
    "poll_averages": Table(
        {**_DATED, "dem": "percent", "rep": "percent"}, key=tuple(_DATED), optional={"age": "count"}
    ),
    "poll_pools": Table(
        {**_DATED, "dem": "percent", "rep": "percent", "precision": "count"},
        key=tuple(_DATED),
        optional={"age": "count"},
    ),
    "polls": Table(
        {**_DATED, "dem": "percent", "rep": "percent"},
        key=(),
        optional={
            "pollster": "text",
            "sample_size": "count",
            "population": "text",
            "grade": "number",
            "end_date": "date",
            "poll_id": "text",
        },
    ),
    "generic_ballot": Table(
        {"election": "election", "date": "date", "dem": "percent", "rep": "percent"},
        key=("election", "date"),
    ),
    "ratings": Table({**_DATED, "rating": "number"}, key=tuple(_DATED)),
    "conventions": Table(
        {"election": "election", "party": "party", "date": "date"}, key=("election", "party")
    ),
    "markets": Table({**_DATED, "price": "probability"}, key=tuple(_DATED)),
    "approval": Table(
        {"election": "election", "date": "date", "approve": "percent", "disapprove": "percent"},
        key=("election", "date"),
        optional={"polls": "count"},
    ),
    "economy": Table(
        {"election": "election", "date": "date", "series": "text", "value": "number"},
        key=("election", "date", "series"),
        optional={"vintage": "text"},
    ),
    "nominees": Table(
        {
            "election": "election",
            "date": "date",
            "party": "party",
            "office": "text",
            "name": "text",
            "home": "unit",
            "incumbent": "flag",
        },
        key=("election", "date", "party", "office", "unit"),
        optional={"residence": "unit", "source": "text", "unit": "unit"},
    ),
    "demographics": Table(
        _DATED,
        key=tuple(_DATED),
        optional={
            "white": "percent",
            "black": "percent",
            "hispanic": "percent",
            "college": "percent",
        },
    ),
    "features": Table(
        {**_DATED, "name": "text", "value": "number"},
        key=(*_DATED, "name"),
        optional={"lags": "text"},
    ),
}

RESULTS = ("results", "presidential_results", "races", "seat_changes")
"""The tables that tell of results, which no campaign may read."""
NATIONAL = ("elections", "generic_ballot", "approval", "economy", "demographics")
"""The tables that are the same for every office."""

ECONOMY_SERIES = (
    "gdp", "jobs", "income", "consumption", "prices", "unemployment", "sentiment", "stocks",
)  # fmt: skip
"""The series of `economy` that the elastic net reads. Time for Change reads `quarter_gdp`."""
