"""A user's table of the presidential vote by district, which gives the districts' leans."""

import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.offices.president import PRESIDENT, is_midterm, last_presidential_year
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections.plain_tables import parse_plain_table

_NAME = "presidential_by_district"
_LAYOUT = (
    "Give the columns election (the presidential year, such as 2024), lines (the first election "
    "held on them, such as 2026), district, and share (the Democrat's per cent of the two-party "
    "vote for president)."
)
_LARGEST_GAP = 4
"""Districts differ in turnout, so their mean is only near their state's share. In the bundled
tables it is always within 3 points."""


def parse_district_votes(sheet: Sheet) -> pd.DataFrame:
    """Return the `presidential_by_district` table, and record the problems of a wrong one."""
    for field in ("election", "lines", "share"):
        if not sheet.find(HEADERS.get(field, [field])):
            name_it = sheet.hints.advice("column", field, "HEADER")
            raise sheet.error(f"there is no column {field}. {_LAYOUT} Or name it with {name_it}.")
    rows = parse_plain_table(sheet, _NAME, TABLES[_NAME])
    sheet.problems += sheet.by_row(
        rows["election"].notna() & is_midterm(rows["election"]),
        f"the election is not a presidential one. {_LAYOUT}",
    )
    if not sheet.problems:
        _record_states_that_do_not_add_up(sheet, rows)
        _note_lines_without_last_vote(sheet, rows)
    return rows


def _record_states_that_do_not_add_up(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Record a problem if all of a state's districts are given, and are far from its own vote.

    That catches the Republican's share, a margin, or a lean such as Cook's index.
    """
    seats = sheet.data.races.table.groupby(["election", "state"]).size()
    state_shares = bundled(PRESIDENT).outcomes["actual"]
    states = rows["unit"].str[:2]
    for (election, lines, state), shares in rows.groupby(["election", "lines", states])["share"]:
        state_share = state_shares.get((election, state))
        is_whole_state = len(shares) == seats.get((lines, state))
        if is_whole_state and state_share and abs(shares.mean() - state_share) > _LARGEST_GAP:
            sheet.problems.append(
                f"{sheet.name}: the districts of {state} average {shares.mean():.1f}, but the "
                f"Democrat won {state_share:.1f}% of its two-party vote in {election:.0f}. Give "
                "that share for each district, and not the Republican's or a margin."
            )
            return


def _note_lines_without_last_vote(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Say so if some lines have only older votes than the one that a district's lean comes from."""
    for lines, latest in rows.groupby("lines")["election"].max().items():
        needed = last_presidential_year(lines)
        if latest < needed:
            sheet.notes.append(
                f"A lean in {lines:.0f} comes from the vote of {needed:.0f}, but the latest on "
                f"those lines here is that of {latest:.0f}."
            )
