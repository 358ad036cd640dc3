"""Rows that hold no forecast, as those of a map's states that have no race."""

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.offices.races import Races
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import nominees_of, role_of
from ballotbench.readers.elections import contests, row_units
from ballotbench.readers.forecasts.headers import COUNTS
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.offers import Offer

_FEW_ROWS = 0.25
_NO_RACE = r"(?i)none|not up|uncontested|unopposed|no .*(race|election|contest|seat).*"


def set_aside_blanks_of_no_place(sheet: Sheet, options: Options) -> None:
    """Set aside the rows that have neither a forecast nor a place where the office is elected."""
    column = row_units.unit_column(sheet)
    if column:
        has_no_place = values.each_distinct(sheet.cells[column], row_units.finder(sheet)).isna()
        _set_aside_if_blank(sheet, options, has_no_place)


def without_blanks_of_no_race(sheet: Sheet, options: Options, rows: pd.DataFrame) -> pd.DataFrame:
    """Set aside the rows with no forecast whose state has no race, and return the others' keys."""
    races = sheet.data.races
    if races.office.has_districts:
        _set_aside_if_blank(sheet, options, _is_uncontested(races, rows), "uncontested")
        return rows.loc[sheet.cells.index]
    if not races.office.named_by_state:
        return rows
    has_race = contests.has_race(sheet, rows)
    has_no_race = (rows["unit"] != NATION) & ~has_race
    _set_aside_if_blank(sheet, options, has_no_race)
    _offer_to_drop_states(sheet, options, has_no_race[sheet.cells.index])
    return rows.loc[sheet.cells.index]


def _is_uncontested(races: Races, rows: pd.DataFrame) -> pd.Series:
    """Return whether only one party can win each row's district."""
    is_uncontested = pd.Series(False, rows.index)
    for year, labels in rows.groupby("election").groups.items():
        units = [*races.uncontested(int(year))]
        # A seat at large still has its state's code here.
        units += [unit.removesuffix("-1") for unit in units]
        is_uncontested[labels] = rows["unit"][labels].isin(units)
    return is_uncontested


def _offer_to_drop_states(sheet: Sheet, options: Options, has_no_race: pd.Series) -> None:
    """Offer to drop the states with no race, if they are few or all have one figure, such as 0.

    Otherwise the file is more likely to be about another office or year.
    """
    if not has_no_race.any():
        return
    column = str(row_units.unit_column(sheet))
    states = sheet.cells[column][has_no_race].unique().tolist()
    is_placeholder = (
        sheet.cells[_figure_columns(sheet, options)][has_no_race].nunique() <= 1
    ).all()
    has_race_in_some_year = sheet.cells[column][~has_no_race].isin(states).any()
    if (is_placeholder or has_no_race.mean() < _FEW_ROWS) and not has_race_in_some_year:
        meaning = f"This leaves out the states with no race: {listed(list(map(str, states)))}."
        hints = {"drop": {sheet.typed(column): states}}
        sheet.offers.append(Offer(hints, meaning, last_resort=True))


def _set_aside_if_blank(
    sheet: Sheet, options: Options, has_no_race: pd.Series, why: str = "no race"
) -> None:
    """Set aside those of these rows in which each column of figures is blank, or says "No race"."""
    if not has_no_race.any():
        return
    cells = sheet.cells[_figure_columns(sheet, options)].astype("str")
    is_blank = cells.apply(lambda column: column.isna() | column.str.fullmatch(_NO_RACE))
    unwanted = has_no_race & is_blank.all(axis="columns")
    if not unwanted.all():
        sheet.set_aside(unwanted, f"{why}, and no forecast")


def _figure_columns(sheet: Sheet, options: Options) -> list[str]:
    """Return the columns that may hold the forecast: all unread ones, if no header shows which."""
    unit_column = row_units.unit_column(sheet)
    unread = [column for column in sheet.cells if column not in (*sheet.used, unit_column)]
    columns = [sheet.named(header) for header in options.figure_columns.values()]
    for column in unread:
        role = role_of(column, sheet.header(column), nominees_of(sheet.data))
        if role and role.kind not in COUNTS and column not in columns:
            columns.append(column)
    calls = [column for column in map(sheet.column, ("rating", "winner")) if column]
    return columns or calls or unread
