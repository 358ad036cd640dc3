"""A nominee whom a list of polls calls by a nickname that shares no initial with their name."""

import pandas as pd

from ballotbench.core.names import name_parts
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import contests
from ballotbench.readers.elections.contests import RACE


def restore_nominees_names(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Give a nominee's name to the one candidate of their party and surname, with a note.

    This is done only if no row of the race names the nominee already. `rows` has each row's race.
    """
    column = sheet.column("candidate")
    if not column:
        return
    names = sheet.text("candidate").loc[rows.index]
    rows = rows[RACE].assign(party=contests.parties(sheet))
    is_nominee = contests.nominated(sheet, rows, names).notna()
    has_nominee = is_nominee.groupby([rows[name] for name in rows]).transform("any").eq(True)
    for (year, unit, party), unmatched in rows[~has_nominee].groupby([*RACE, "party"]):
        nominee = contests.nominees_in(sheet.data, year, unit).get(party)
        if not nominee:
            continue
        surnames = names[unmatched.index].map(lambda name: "".join(name_parts(name)[-1:]))
        namesakes = names[unmatched.index][surnames == name_parts(nominee)[-1]]
        if namesakes.nunique() == 1:
            sheet.cells.loc[namesakes.index, column] = nominee
            sheet.notes.append(
                f"{namesakes.iloc[0]} is taken as {nominee}, the nominee in {unit} {year}."
            )
