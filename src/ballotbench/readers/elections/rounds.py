"""The rounds of a count: November's first choices, later ranked-choice rounds, and run-offs."""

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections import keys

FIRST_ROUND = 1
_RUN_OFF_ROUND = 99
"""The number given to a run-off, so that it comes after any round of ranked choice."""


def read_rounds(sheet: Sheet) -> pd.Series:
    """Return each row's round of the count. A row that states none is of the first round."""
    stated = pd.to_numeric(sheet.text("round"), errors="coerce")
    rounds = stated.fillna(FIRST_ROUND).clip(lower=FIRST_ROUND)
    for column in sheet.find([*HEADERS["stage"], *HEADERS["office"], "round"]):
        is_run_off = keys.matching(sheet, column, keys.RUN_OFF).eq(True)
        rounds = rounds.mask(is_run_off, _RUN_OFF_ROUND)
    return rounds


def backdate_january_run_offs(sheet: Sheet) -> None:
    """Move run-offs of an odd year to the election before, as Georgia's of 2021 belong to 2020."""
    column = sheet.column("election")
    if not column:
        return
    years = values.each_distinct(sheet.cells[column], values.year_of).astype(float)
    in_january = (years % 2 == 1) & (read_rounds(sheet) == _RUN_OFF_ROUND)
    if in_january.any():
        sheet.cells[column] = sheet.cells[column].astype(object).mask(in_january, years - 1)
