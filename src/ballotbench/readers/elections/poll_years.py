"""Which election a poll is for, when it was taken before the year of that election."""

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.core.text import counted
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import contests, keys


def advance_calendar_years(sheet: Sheet) -> None:
    """Read an odd year under the header `year` as the year of the poll, and not of its election.

    A poll of Ohio in 2025 is then for 2026. One of Virginia's governor in 2025 is not, as that
    state has no such race in 2026. A header such as `cycle` always gives the election itself.
    """
    unit_column = keys.unit_column(sheet)
    if sheet.column("election") != "year" or not unit_column or sheet.column("election_date"):
        return
    races = sheet.data.races
    years = values.each_distinct(sheet.cells["year"], values.year_of).astype(float)
    units = values.each_distinct(sheet.cells[unit_column], keys.finder(sheet))
    next_year = pd.DataFrame({"election": years + 1, "unit": units})
    is_for_next = contests.has_race(sheet, next_year) | (units == NATION)
    is_early = is_for_next & ~years.isin(races.elections) & (years + 1).isin(races.elections)
    if is_early.any():
        elections = (years[is_early] + 1).astype(int).astype("str")
        sheet.cells["year"] = sheet.cells["year"].astype("str").mask(is_early, elections)
        sheet.notes.append(
            f"Taken for the next year's election: {counted(len(elections), 'row')} of an odd year."
        )


def offer_latest_election(sheet: Sheet, polls: pd.DataFrame) -> None:
    """Offer to take all polls for the latest election, if only their dates gave them earlier ones.

    The offer is shown only if the file is refused, as when a state had no race in the earlier year.
    """
    latest = int(polls["election"].max())
    earlier = polls[(polls["election"] < latest) & (polls["unit"] != NATION)]
    if not sheet.column("election") and not contests.has_race(sheet, earlier).all():
        sheet.offer({"value": {"election": latest}}, f"Every poll is for the election of {latest}.")
