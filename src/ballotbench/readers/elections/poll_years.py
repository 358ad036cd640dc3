"""Which election a poll is for, where its file does not say so plainly."""

from collections import Counter

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION
from ballotbench.core.text import counted
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import fieldwork_ends
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import normalise, surname, year_in
from ballotbench.readers.elections import contests, row_units, row_years
from ballotbench.readers.offers import Offer, UnclearFile

_DAYS_OF_AUTUMN = 100
_DAYS_IN_A_WEEK = 7


def refuse_election_column_without_years(sheet: Sheet) -> None:
    """Refuse a column headed `election` that holds no year at all, as one of races' names does."""
    column = sheet.column("election")
    if not column or column in sheet.hints.value:
        return
    if values.each_distinct(sheet.cells[column], values.year_of).isna().all():
        header = sheet.typed(column)
        raise sheet.error(
            f"{header} holds no year. Give years such as 2024 in it, or leave it out.",
            [Offer({"ignore": [header]}, f"{header} is not used, and the dates give the year.")],
        )


def election_of_undated_polls(sheet: Sheet, units: pd.Series, column: str) -> int:
    """Return the election of a list whose dates have no year, or refuse the list.

    Such a list reads equally well as any year's, so a trial cannot tell a wrong year from the right
    one. A year is therefore offered only if the list names that year's nominees.
    """
    try:
        year = row_years.implied_election(sheet)
    except UnclearFile:
        offers = [
            Offer(
                {"value": {"election": year}},
                f"The file names nominees of {year}, so this supposes that it is about that year.",
            )
            for year in _elections_of_named_nominees(sheet, units)
        ]
        fix = sheet.hints.advice("value", "election", "YEAR")
        raise sheet.error(
            f"nothing says which election this is, as no date has a year. Give it, as in {fix}.",
            offers,
        ) from None
    if rematch := _rematch_of(sheet, year):
        ends = fieldwork_ends(sheet.trial(), column, units, lambda: year).dropna()
        days_left = (pd.Timestamp(election_day(year)) - ends).dt.days
        # A nominee who withdrew was not polled in the autumn.
        is_of_autumn = (days_left < _DAYS_OF_AUTUMN).mean() > 1 / 3
        if not is_of_autumn or days_left.min() > _DAYS_IN_A_WEEK:
            fix = sheet.hints.advice("value", "election", "YEAR")
            raise sheet.error(
                f"no date has a year, and these candidates were polled for both {year} and "
                f"{rematch}. Give the election, as in {fix}.",
                [
                    Offer({"value": {"election": each}}, f"The polls are for {each}.")
                    for each in sorted([year, rematch], reverse=not is_of_autumn)
                ],
            )
    return year


def _rematch_of(sheet: Sheet, year: int) -> int | None:
    """Return a later election in which the same two ran for a time, as Biden and Trump did."""
    office = sheet.data.races.office
    if office.nominees_by_race or any(map(year_in, sheet.headers.values())):
        return None
    nominees = sheet.data["nominees"]
    nominees = nominees[nominees["office"] == office.name]
    surnames = nominees["name"].map(surname).groupby(nominees["election"]).agg(set)
    if year not in surnames:
        return None
    return next(
        (
            int(later)
            for later in surnames.index
            if later > year and surnames[year] < surnames[later]
        ),
        None,
    )


def _elections_of_named_nominees(sheet: Sheet, units: pd.Series) -> list[int]:
    """Return the elections with the most races whose two nominees are named in their state's rows.

    One name shows too little, since an incumbent runs in several elections.
    """
    if not sheet.data.races.office.nominees_by_race:
        return []
    words_by_state = {}
    for state, rows in sheet.cells.select_dtypes("str").groupby(units.str[:2]):
        texts = {*rows.melt()["value"].dropna(), *sheet.headers.values()}
        words_by_state[state] = {word for text in texts for word in normalise(text).split("_")}
    races_named: Counter[int] = Counter()
    for (year, unit), nominees in sheet.data["nominees"].groupby(contests.RACE):
        surnames = set(map(surname, nominees["name"]))
        if len(surnames & words_by_state.get(unit[:2], set())) > 1:
            races_named[int(year)] += 1
    return [year for year, count in races_named.items() if count == max(races_named.values())]


def advance_calendar_years(sheet: Sheet) -> None:
    """Read an odd year under the header `year` as the year of the poll, and not of its election.

    A poll of Ohio in 2025 is then for 2026. One of Virginia's governor in 2025 is not, as that
    state has no such race in 2026. A header such as `cycle` always gives the election itself.
    """
    unit_column = row_units.unit_column(sheet)
    if sheet.column("election") != "year" or not unit_column or sheet.column("election_date"):
        return
    races = sheet.data.races
    years = values.each_distinct(sheet.cells["year"], values.year_of).astype(float)
    units = values.each_distinct(sheet.cells[unit_column], row_units.finder(sheet))
    next_year = pd.DataFrame({"election": years + 1, "unit": units})
    is_for_next = contests.has_race(sheet, next_year) | (units == NATION)
    is_early = is_for_next & ~years.isin(races.elections) & (years + 1).isin(races.elections)
    if is_early.any():
        if len(sheet.find(["month", "day"])) == 2:  # The date is still to be made from its parts.
            sheet.cells["year_of_poll"] = years
            sheet.used["year_of_poll"] = "the year of the date"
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
