"""Adding up the rows of `vote_rows`, without counting both a total and its parts."""

import re

import numpy as np
import pandas as pd

from ballotbench.offices.races import Races
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import row_units
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.vote_rows import OTHERS, PLACE_PARTS, TOTAL, TOTAL_PATTERN

_TEXT_COLUMNS = ("party", "stands_for", "name", "party_line")
_FEWEST_VOTES_IN_A_TOTAL = 100


def rows_to_add_up(sheet: Sheet, rows: pd.DataFrame, are_counts: bool) -> pd.DataFrame:
    """Return rows that hold each unit's votes exactly once, with their row number as `row`.

    A file may give both a state's total and its counties, or only its districts. Parts that a total
    already includes are dropped, and a state's districts are copied to stand for it.
    """
    rows = rows.reindex(
        columns=[*RACE, "round", *PLACE_PARTS, "recipient", "votes", *_TEXT_COLUMNS]
    )
    rows = rows.astype(dict.fromkeys(_TEXT_COLUMNS, "str")).fillna({"name": "", "party_line": ""})
    rows = rows.reset_index(names="row")
    if are_counts:
        rows = pd.concat([rows, _districts_as_states(sheet.data.races, rows)], ignore_index=True)
    return _drop_parts_of_totals(sheet, rows)


def _districts_as_states(races: Races, rows: pd.DataFrame) -> pd.DataFrame:
    """Return districts' rows again under their state, so that ME-1 and ME-2 add up to ME.

    That is done for a state that has no row of its own, and has a row for each of its districts.
    """
    states = pd.Series(races.units[races.parent_position[races.positions(rows["unit"])]])
    is_district = states != rows["unit"]
    copies = rows.assign(unit=states, district=rows["unit"])[is_district]

    whole_states = rows[~is_district & (rows["district"] == "")].set_index(RACE).index
    has_state_row = copies.set_index(RACE).index.isin(whole_states)
    # A state is the parent of each of its districts and also of itself, hence the minus one.
    districts_in_state = np.bincount(races.parent_position)[races.positions(copies["unit"])] - 1
    has_every_district = copies.groupby(RACE)["district"].transform("nunique") == districts_in_state
    return copies[has_every_district & ~has_state_row]


def _drop_parts_of_totals(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that a total includes, such as the counties beside an "All counties" row.

    Their votes would otherwise count twice. The columns are taken from the coarsest to the finest,
    so that a county's total replaces only that county's precincts.
    """
    group_columns = [*RACE, "round", "recipient"]
    for part in (*PLACE_PARTS, "party_line"):
        if part == "party_line":
            # A total over party lines is one candidate's, but OTHERS can be several people.
            group_columns.append("name")
        is_total = _is_total_over(part, rows) | _is_sum_of_others(part, rows, group_columns)
        has_total = is_total.groupby([rows[column] for column in group_columns]).transform("any")
        covered = has_total & ~is_total
        if covered.any():
            part_name = part.removeprefix("party_")
            example = rows["row"][covered].iloc[0]
            sheet.notes.append(f"Totals stand for their parts by {part_name}, as in row {example}.")
        rows = rows[~covered]
        group_columns.append(part)
    return rows


def _is_total_over(part: str, rows: pd.DataFrame) -> pd.Series:
    """Return which rows are a total over this column, as "All counties" is over `county`."""
    if part == "district":
        return rows[part].str.fullmatch(row_units.WHOLE_STATE) & (rows["county"] == "")
    is_total = values.each_distinct(
        rows[part], lambda cell: bool(re.fullmatch(TOTAL_PATTERN, cell))
    )
    return is_total.astype(bool)


def _is_sum_of_others(part: str, rows: pd.DataFrame, group_columns: list[str]) -> pd.Series:
    """Return which rows are of a place that has exactly the votes of all the others together.

    Such a place is their total under another name, as a blank precinct or the state's name among
    its counties. To rule out chance, this must hold for both parties, and for many votes.
    """
    if part not in ("county", "town", "precinct") or rows[part].nunique() < 2:
        return pd.Series(False, rows.index)
    whole = [column for column in group_columns if column != "recipient"]
    votes = rows.groupby([*whole, part, "party"])["votes"].sum()
    by_whole = votes.groupby([*whole, "party"])
    is_half = (2 * votes == by_whole.transform("sum")) & (votes >= _FEWEST_VOTES_IN_A_TOTAL)
    # Of two equal places, neither is the other's total.
    is_half &= is_half.groupby([*whole, "party"]).transform("sum") == 1
    parties_matched = is_half.groupby([*whole, part]).sum()
    totals = parties_matched.index[parties_matched == 2]
    return pd.Series(pd.MultiIndex.from_frame(rows[[*whole, part]]).isin(totals), rows.index)


def add_up_tickets(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each unit's `dem`, `rep` and `total`, indexed by the unit's first row in the file.

    This is for an office whose two nominees (tickets) run in every state, so that each row's
    `recipient` is D, R, `OTHERS` or `TOTAL`. The index lets messages point to the file.
    """
    sums = rows.groupby([*RACE, "recipient"])["votes"].sum(min_count=1).unstack()
    sums = sums.reindex(columns=["D", "R", OTHERS, TOTAL])
    total = sums[TOTAL]
    # The candidates add up to the total only in a file that lists the minor ones too.
    if sums[OTHERS].notna().any():
        total = total.fillna(sums["D"] + sums["R"] + sums[OTHERS].fillna(0))
    table = pd.DataFrame({"dem": sums["D"], "rep": sums["R"], "total": total}).reset_index()
    return table.set_axis(rows.groupby(RACE)["row"].min().to_numpy())
