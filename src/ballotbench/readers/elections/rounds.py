"""The rounds of a count: November's first choices, later ranked-choice rounds, and run-offs."""

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections import row_offices
from ballotbench.readers.elections.contests import RACE

FIRST_ROUND = 1
_RUN_OFF_ROUND = 99
"""The number given to a run-off, so that it comes after any round of ranked choice."""


def read_rounds(sheet: Sheet) -> pd.Series:
    """Return each row's round of the count. A row that states none is of the first round."""
    stated = pd.to_numeric(sheet.text("round"), errors="coerce")
    rounds = stated.fillna(FIRST_ROUND).clip(lower=FIRST_ROUND)
    for column in sheet.find([*HEADERS["stage"], *HEADERS["office"], "round"]):
        is_run_off = values.matching(sheet, column, row_offices.RUN_OFF).eq(True)
        rounds = rounds.mask(is_run_off, _RUN_OFF_ROUND)
    return rounds


def with_unlabelled_run_offs(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `vote_rows` with the run-offs that their file does not call so.

    The MIT Election Lab calls November's round `pre` where a run-off followed, and the run-off
    `gen`. After a jungle primary it may just list the two finalists twice. Their larger figures
    are then taken for the run-off, but only in a race that is not scored.
    """
    by_race = [rows["election"], rows["unit"]]
    stages = sheet.text("stage").str.lower()[rows.index]
    is_run_off = stages.eq("gen") & stages.eq("pre").groupby(by_race).transform("any")

    unscored = sheet.data["races"].query("not scored").set_index(RACE).index
    is_unscored = pd.MultiIndex.from_frame(rows[RACE]).isin(unscored)
    is_statewide = (rows[["county", "precinct"]] == "").all(axis=1)
    by_line = rows.groupby([*RACE, "round", "mode", "recipient", "party_line"])["votes"]
    is_larger = (by_line.transform("size") == 2) & (rows["votes"] > by_line.transform("min"))
    is_larger &= is_unscored & is_statewide & rows["party"].notna()
    is_run_off |= is_larger & (is_larger.groupby(by_race).transform("sum") == 2)
    if is_run_off.any():
        first_row = is_run_off.idxmax()
        sheet.notes.append(f"Taken as run-offs: {is_run_off.sum()} rows from row {first_row}.")
    return rows.assign(round=rows["round"].mask(is_run_off, _RUN_OFF_ROUND))


def backdate_january_run_offs(sheet: Sheet) -> None:
    """Move run-offs of an odd year to the election before, as Georgia's of 2021 belong to 2020."""
    column = sheet.column("election")
    if not column:
        return
    years = values.each_distinct(sheet.cells[column], values.year_of).astype(float)
    in_january = (years % 2 == 1) & (read_rounds(sheet) == _RUN_OFF_ROUND)
    if in_january.any():
        sheet.cells[column] = sheet.cells[column].astype(object).mask(in_january, years - 1)
