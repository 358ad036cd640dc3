"""The columns of a user's list that mark a poll as partisan or internal."""

import pandas as pd

from ballotbench.data.sponsors import OTHER_SPONSOR, marks_in_names, sponsors
from ballotbench.readers.cells.sheet import Sheet

_HEADERS = (
    "partisan",
    "partisan_affiliation",
    "partisan_flag",
    "partisan_party",
    "sponsor_candidate_party",
    "sponsor_party",
    "pollster_party",
    "partisanship",
    "is_partisan",
    "internal",
    "internal_poll",
    "is_internal",
)
"""Where two of these name different parties, the earlier one decides."""


def read_sponsors(sheet: Sheet) -> pd.Series:
    """Return the side for which each row's poll was taken, which is blank if it is not partisan."""
    columns = [column for column in sheet.find(_HEADERS) if sheet.cells[column].count()]
    for column in columns:
        sheet.used[column] = "partisan"
    marks = [sheet.cells[column] for column in columns]
    sponsor = sponsors(*marks, marks_in_names(sheet.text("pollster")))
    has_no_side = sponsor == OTHER_SPONSOR
    if has_no_side.any():
        sheet.notes.append(
            f"{has_no_side.sum():,} row(s), from row {has_no_side.idxmax()}, are partisan or "
            "internal, but not marked D or R. Such a poll counts for less, and is not shifted."
        )
    return sponsor
