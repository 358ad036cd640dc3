"""The layout of each table in a data folder."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Kind = Literal[
    "election", "unit", "date", "count", "number", "percent", "probability", "party", "flag", "text"
]
"""What a column holds, which decides how its cells are read and checked."""

_DTYPES: dict[Kind, str] = {
    "election": "int64",
    "unit": "str",
    "date": "datetime64[s]",
    "count": "float64",
    "number": "float64",
    "percent": "float64",
    "probability": "float64",
    "party": "str",
    "flag": "bool",
    "text": "str",
}


@dataclass(frozen=True)
class Table:
    """The layout of one table.

    Attributes:
        required: The columns that every row must fill, each with its kind.
        key: The columns that tell the rows apart. It is empty if rows may repeat, as polls do.
        optional: The columns that may be blank or absent, each with its kind.
    """

    required: dict[str, Kind]
    key: tuple[str, ...]
    optional: dict[str, Kind] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, Kind]:
        """All the columns with their kinds, the required ones first."""
        return self.required | self.optional

    @property
    def sort_columns(self) -> list[str]:
        """The columns by which the rows are ordered: the key, or every column if there is none."""
        return list(self.key or self.columns)

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the frame with exactly this table's columns, in their types, and its rows sorted.

        The same data thus always make the same frame, however a file ordered them.
        """
        return self.typed(frame).sort_values(self.sort_columns, ignore_index=True)

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the frame with exactly this table's columns, in their types, and a new index."""
        dtypes = {name: _DTYPES[kind] for name, kind in self.columns.items()}
        frame = frame.reindex(columns=list(dtypes)).reset_index(drop=True)
        # Most columns have their type already, and converting each takes time even so.
        found = frame.dtypes.to_dict()
        to_convert = {name: dtype for name, dtype in dtypes.items() if found[name] != dtype}
        return frame.astype(to_convert) if to_convert else frame


_RACE: dict[str, Kind] = {"election": "election", "unit": "unit"}
_RACE_AND_DATE: dict[str, Kind] = {**_RACE, "date": "date"}

TABLES = {
    "elections": Table(
        {"election": "election", "incumbent_party": "party", "terms": "count"},
        key=("election",),
        optional={"date": "date", "vice_president": "party"},
    ),
    "results": Table(
        {**_RACE, "dem": "count", "rep": "count"},
        key=tuple(_RACE),
        optional={"total": "count", "electors": "count", "winner": "party"},
    ),
    "presidential_results": Table(
        {**_RACE, "dem": "count", "rep": "count"}, key=tuple(_RACE), optional={"total": "count"}
    ),
    "presidential_by_district": Table(
        {**_RACE, "lines": "election", "share": "percent"}, key=("election", "lines", "unit")
    ),
    "districts": Table({**_RACE, "redrawn": "flag"}, key=tuple(_RACE)),
    "races": Table(
        {**_RACE, "seat": "text", "scored": "flag"},
        key=tuple(_RACE),
        optional={"settled": "party", "previous": "count", "previous_unit": "unit"},
    ),
    "seat_changes": Table(
        {"election": "election", "seat": "text", "party": "party"},
        key=("election", "seat"),
        optional={"source": "text"},
    ),
    "electors": Table({**_RACE, "electors": "count"}, key=tuple(_RACE)),
    "voters": Table({**_RACE, "eligible": "count"}, key=tuple(_RACE)),
    "poll_averages": Table(
        {**_RACE_AND_DATE, "dem": "percent", "rep": "percent"},
        key=tuple(_RACE_AND_DATE),
        optional={"age": "count"},
    ),
    "poll_pools": Table(
        {**_RACE_AND_DATE, "dem": "percent", "rep": "percent", "precision": "count"},
        key=tuple(_RACE_AND_DATE),
        optional={"age": "count"},
    ),
    "polls": Table(
        {**_RACE_AND_DATE, "dem": "percent", "rep": "percent"},
        key=(),
        optional={
            "pollster": "text",
            "sample_size": "count",
            "population": "text",
            "grade": "number",
            "end_date": "date",
            "poll_id": "text",
            "partisan": "text",
        },
    ),
    "generic_ballot": Table(
        {"election": "election", "date": "date", "dem": "percent", "rep": "percent"},
        key=("election", "date"),
    ),
    "ratings": Table({**_RACE_AND_DATE, "rating": "number"}, key=tuple(_RACE_AND_DATE)),
    "conventions": Table(
        {"election": "election", "party": "party", "date": "date"}, key=("election", "party")
    ),
    "markets": Table({**_RACE_AND_DATE, "price": "probability"}, key=tuple(_RACE_AND_DATE)),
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
        _RACE_AND_DATE,
        key=tuple(_RACE_AND_DATE),
        optional={
            "white": "percent",
            "black": "percent",
            "hispanic": "percent",
            "college": "percent",
        },
    ),
    "features": Table(
        {**_RACE_AND_DATE, "name": "text", "value": "number"},
        key=(*_RACE_AND_DATE, "name"),
        optional={"lags": "text"},
    ),
}

RESULTS = ("results", "presidential_results", "presidential_by_district", "races", "seat_changes")
"""The tables that reveal results, which a feature may therefore not read from its campaign."""
OF_DISTRICTS = ("presidential_by_district", "districts")
"""The tables that only an office with districts fills."""
NATIONAL = ("elections", "generic_ballot", "approval", "economy", "demographics")
"""The tables that are the same for every office."""

ECONOMY_SERIES = (
    "gdp", "jobs", "income", "consumption", "prices", "unemployment", "sentiment", "stocks",
)  # fmt: skip
"""The series of `economy` that the elastic net reads. Time for Change reads `quarter_gdp`."""
