"""Hints that might get past faulty or repeated rows. See `readers.offers`."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ballotbench.core.text import listed
from ballotbench.readers.cells.content_kinds import holds_dates, holds_numbers, holds_years
from ballotbench.readers.cells.row_numbers import as_ranges, name_rows
from ballotbench.readers.offers import Offer

_MAX_RANGES_SKIPPED = 100
_MAX_ROWS_ONLY_SKIPPED = 3
_MAX_VALUES_DROPPED = 12
_MAX_GROUPS_OFFERED = 3


def are_many(rows: pd.Index, cells: pd.DataFrame) -> bool:
    """Return whether faulty rows are too much of a table to be left out."""
    is_few = len(rows) <= 2 or len(rows) <= len(cells) / 4
    return not is_few or len(rows) > len(cells) / 2


def leaving_out(
    cells: pd.DataFrame, headers: Mapping[str, str], rows: pd.Index, fault: str = ""
) -> list[Offer]:
    """Return the ways to leave faulty rows out: by a value that marks them, or by their numbers.

    There are none if the rows are much of the table. The fault is then in how the table was
    understood, and the rows that happened to pass would give a wrong figure. `fault` is the message
    about the first of the rows.
    """
    if are_many(rows, cells):
        return []
    meaning = f"This leaves out {name_rows(rows)}, so every figure rests on the other rows alone."
    offers = []
    if len(rows) > _MAX_ROWS_ONLY_SKIPPED:
        is_faulty = cells.index.isin(rows)
        drops = []
        for column in cells:
            texts = cells[column].astype("str").fillna("")
            marks = texts[is_faulty].unique().tolist()
            # A value must stand for several rows, or their numbers would say it more briefly.
            most_labels = 0 if holds_numbers(cells[column]) else len(rows) / 4
            is_brief = len(marks) <= min(_MAX_VALUES_DROPPED, max(3, most_labels))
            if is_brief and not texts[~is_faulty].isin(marks).any():
                drops.append((headers.get(column, column), marks))
        if drops:
            header, marks = min(drops, key=lambda drop: len(drop[1]))
            offers.append(Offer({"drop": {header: marks}}, meaning, last_resort=True))
    offers += skipping(rows, meaning, last_resort=True)
    return [replace(offer, fault=fault) for offer in offers]


def skipping(rows: pd.Index, meaning: str, *, last_resort: bool = False) -> list[Offer]:
    """Return the offer to skip these rows, unless they are too many to write in a command."""
    if len(as_ranges(rows)) > _MAX_RANGES_SKIPPED:
        return []
    numbers = sorted({int(row) for row in rows})
    return [Offer({"skip_rows": numbers}, meaning, last_resort=last_resort)]


def telling_apart(cells: pd.Series, header: str, possible_key: str) -> list[Offer]:
    """Return the readings of an unused column in which rows that seem to be repeats differ.

    Dates may be the rows' dates, and years their elections. Labels may be a `possible_key`, such as
    "forecaster", or mark groups of which only one is wanted.
    """
    if holds_dates(cells):
        return [Offer({"column": {"date": header}}, f"{header} is taken as each row's date.")]
    if holds_years(cells):
        return [as_election(header)]
    labels = cells.dropna().astype("str").unique().tolist()
    offers = []
    if possible_key and not holds_numbers(cells):
        meaning = f"Each {header} ({listed(labels)}) is taken as a {possible_key} of its own."
        if possible_key == "county":
            meaning += " Their votes are added up."
        offers.append(Offer({"column": {possible_key: header}}, meaning))
    if len(labels) <= _MAX_GROUPS_OFFERED or holds_numbers(cells):
        for label in labels:
            meaning = f"Only the rows whose {header} is {label} are read."
            offers.append(Offer({"where": {header: label}}, meaning))
    return offers


def as_election(header: str) -> Offer:
    """Return the offer to read a column of years as that of the elections."""
    return Offer({"column": {"election": header}}, f"{header} is taken as each row's election.")


def keeping_one(cells: pd.DataFrame, keys: pd.DataFrame) -> list[Offer]:
    """Return the ways to keep one row of each set that has the same `keys`: the first, or the last.

    If the rows are the same in every cell, there is nothing to choose between. If most rows would
    go, they differ in something that was not understood, and neither choice is offered.
    """
    later = keys.index[keys.duplicated()]
    if cells.duplicated()[later].all():
        return skipping(later, f"This leaves out the exact copies in {name_rows(later)}.")
    if len(later) > len(keys) / 2:
        return []
    earlier = keys.index[keys.duplicated(keep="last")]
    offers = []
    for kept, rows in (("first", later), ("last", earlier)):
        meaning = f"The {kept} of the repeats is taken as right. This leaves out {name_rows(rows)}."
        offers += skipping(rows, meaning)
    return offers
