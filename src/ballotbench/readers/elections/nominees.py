"""A short list of each race's nominees, filled out to the `nominees` table."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.names import alike
from ballotbench.data.dataset import Dataset
from ballotbench.data.last_winners import LastWinner, Race, last_winners
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, PARTY_NAMES, PARTY_WORDS, normalise
from ballotbench.readers.elections import contests, row_offices, row_units, row_years

_NO_RACE = r"(?i)no (race|election)|none|\W*"
_FILLER_WORDS = {"nominee", "candidate", "name"}
"""The words that a header may have beside its party, as in "Democratic nominee"."""


def parse_nominees(sheet: Sheet) -> pd.DataFrame:
    """Return the `nominees` table, from a row for each nominee or a column for each side."""
    races = sheet.data.races
    row_offices.keep_general_election(sheet)
    years = row_years.stated_elections(sheet)
    rows = pd.DataFrame({"unit": row_units.units(sheet), "office": races.office.name})
    date_column = sheet.use("date")
    rows["date"] = dates(sheet, date_column) if date_column else pd.NaT
    rows["election"] = races.election_of(rows["date"]) if years is None else years
    if rows["election"].isna().any():
        sheet.check()
        fix = sheet.hints.advice("value", "election", "2026")
        raise sheet.error(f"nothing says which election this is. Add a column, or give {fix}.")
    others = sheet.cells.drop(columns=list(sheet.used), errors="ignore").astype("str")
    is_blank = others.isna() | others.apply(lambda cells: cells.str.fullmatch(_NO_RACE))
    contests.set_aside_states_without_race(
        sheet, rows["election"], rows["unit"], is_filled=~is_blank.all(axis=1)
    )
    rows = contests.with_races(sheet, rows.loc[sheet.cells.index])

    name_columns = sheet.find(["name", "nominee", *HEADERS["candidate"]])
    if name_columns and sheet.column("party"):
        rows = _read_long_names(sheet, rows, name_columns[0])
    else:
        rows = _read_wide_names(sheet, rows)
    sheet.check()

    # An undated nominee counts as known a year ahead, as in the bundled data.
    year_before = (rows["election"].astype(int) - 1).astype("str")
    rows["date"] = rows["date"].fillna(pd.to_datetime(year_before + "-11-01"))
    rows["incumbent"] = rows["incumbent"].fillna(_won_last_time(sheet.data, rows)).astype(bool)
    return rows


def _read_long_names(sheet: Sheet, rows: pd.DataFrame, name_column: str) -> pd.DataFrame:
    """Add `party`, `name` and `incumbent`, from a file with a row for each nominee."""
    party_column = str(sheet.use("party"))
    sheet.used[name_column] = "name"
    values.require(sheet, party_column)
    values.require(sheet, name_column)
    fix = "Give D or R: for an independent, the side that they stand for."
    incumbent_column = sheet.use("incumbent")
    return rows.assign(
        party=values.choices(sheet, party_column, PARTY_WORDS, fix),
        name=sheet.cells[name_column].astype("str"),
        incumbent=values.flags(sheet, incumbent_column) if incumbent_column else None,
    )


def _read_wide_names(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row with `party` and `name` for each nominee, from a column for each side."""
    nominees = []
    for column in sheet.cells:
        header_words = set(normalise(column).split("_")) - _FILLER_WORDS
        if side := PARTY_WORDS.get("_".join(header_words)):
            sheet.used[column] = f"{PARTY_NAMES[side]} nominee"
            names = sheet.cells[column].astype("str")
            nominees.append(rows.assign(party=side, name=names, incumbent=None))
    if not nominees:
        raise sheet.error("no column names the nominees. Give party and name, or dem and rep.")
    return pd.concat(nominees).dropna(subset="name")


def _won_last_time(data: Dataset, rows: pd.DataFrame) -> pd.Series:
    """Return whether each nominee has the name of the seat's latest known winner.

    This stands in for `incumbent` where the user's list of nominees does not give it. A member who
    runs in another district of their state, as after a redrawing, is an incumbent too.
    """
    # The list may hold several elections, and so name the winner of an earlier race itself.
    listed = rows.assign(incumbent=rows["incumbent"].ne(False))
    winners = last_winners(data.replace(nominees=pd.concat([data["nominees"], listed])))
    won = []
    for nominee in rows.itertuples():
        winner = winners.get((nominee.election, nominee.unit))
        won.append(winner is not None and alike(nominee.name, winner.name))
    won_here = pd.Series(won, rows.index, dtype=bool)
    if not data.races.office.has_districts:
        return won_here
    return won_here | _won_elsewhere(rows, winners, staying=rows[won_here.to_numpy()])


def _won_elsewhere(
    rows: pd.DataFrame, winners: Mapping[Race, LastWinner], staying: pd.DataFrame
) -> Array:
    """Return whether each nominee has the name and party of another district's last winner.

    The district must be of the same state, and its winner not among those `staying` in it.
    """
    defended = set(zip(staying["election"], staying["unit"], strict=True))
    free_to_move = defaultdict(list)
    for (election, unit), winner in winners.items():
        if (election, unit) not in defended:
            free_to_move[election, unit[:2], winner.party].append(winner.name)
    won = []
    for election, unit, party, name in rows[["election", "unit", "party", "name"]].to_numpy():
        members = free_to_move[election, unit[:2], party]
        won.append(any(alike(name, member) for member in members))
    return np.array(won, dtype=bool)
