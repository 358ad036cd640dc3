"""Polls or results with a first and a second candidate in each row, of whichever party."""

import re
from functools import partial

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import first_cells, holds_numbers, mostly
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import nominees_of, party_of, surname

_MARKS = {
    "1": ["2"],
    "a": ["b"],
    "first": ["second"],
    "winner": ["loser", "runner_up", "runnerup", "second"],
    "winning": ["losing"],
    "leading": ["trailing"],
    "incumbent": ["challenger", "opponent"],
}
"""What tells the first candidate's headers from the second's, as in `party_a` and `party_b`."""
_FIRST_MARK = re.compile(rf"(?<!\d)1(?!\d)|(?<![a-z])({'|'.join(list(_MARKS)[1:])})(?![a-z])")
_NOT_OF_THE_POLL = re.compile(r"(^|_)id($|_)|actual|result|final|winn")
_NOT_OF_THE_RESULT = re.compile(r"(^|_)(id|ev)($|_)|elector|poll|pred|prob|spen|raised|money")


def split_candidate_pairs(sheet: Sheet, *, of_results: bool = False) -> None:
    """Turn each row with columns such as `cand1_party` and `cand2_party` into two rows.

    The first candidate may be the Democrat in one row and the Republican in the next, so no one
    column holds a party's share. The second candidate of row 7 gets the row number 7.5, which
    keeps the two together.
    """
    pairs: dict[str, tuple[str, str]] = {}
    unwanted = _NOT_OF_THE_RESULT if of_results else _NOT_OF_THE_POLL
    for first in sheet.cells:
        mark = _FIRST_MARK.search(first)
        if not mark or unwanted.search(first):
            continue
        for second_mark in _MARKS[mark[0]]:
            second = first[: mark.start()] + second_mark + first[mark.end() :]
            if second in sheet.cells:
                holds = _what_it_holds(sheet.cells[first])
                if of_results and holds == "pct" and _holds_counts(sheet, first):
                    holds = "votes"
                pairs.setdefault(holds, (first, second))
    if pairs.keys().isdisjoint({"pct", "votes"}):
        return
    if "party" not in pairs:
        if "candidate" not in pairs:
            return
        names = first_cells(sheet.cells[pairs["candidate"][0]])
        if mostly(partial(party_of, nominees={}), names):  # As in "Brown (D)".
            pairs["party"] = pairs["candidate"]
        elif not mostly(lambda name: surname(name) in nominees_of(sheet.data), names):
            return

    def rows_of(position: int) -> pd.DataFrame:
        cells = sheet.cells.drop(
            columns=list({column for pair in pairs.values() for column in pair})
        )
        return cells.assign(**{name: sheet.cells[pair[position]] for name, pair in pairs.items()})

    cells = pd.concat([rows_of(0), rows_of(1).set_axis(sheet.cells.index + 0.5)]).sort_index()
    sheet.headers |= {name: " and ".join(map(sheet.typed, pair)) for name, pair in pairs.items()}
    if "polldate" in cells:
        # FiveThirtyEight's list: this date is of the fieldwork, and `type_simple` is the office.
        cells = cells.rename(columns={"polldate": "end_date"}).drop(columns="race", errors="ignore")
    sheet.cells = cells


def _what_it_holds(cells: pd.Series) -> str:
    """Return `pct`, `party` or `candidate`, by the cells of one of a candidate's columns."""
    if holds_numbers(cells):
        return "pct"
    is_party = values.each_distinct(cells, partial(party_of, nominees={})).notna()
    is_one_word = ~cells.astype("str").str.contains(" ")
    return "party" if (is_party & is_one_word).mean() > 0.5 else "candidate"


def _holds_counts(sheet: Sheet, column: str) -> bool:
    return bool(values.numbers(sheet.trial(), column, "whole").median() > 100)
