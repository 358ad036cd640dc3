"""Whose forecast each row is, of which election and unit, and when it was made."""

from pathlib import Path

import pandas as pd

from ballotbench.core.calendar import election_day, election_days
from ballotbench.core.errors import unknown
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import adopt_only_dates, moments
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import contests, row_units, row_years
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.forecasts import blank_rows
from ballotbench.readers.forecasts.draws import state_columns
from ballotbench.readers.forecasts.forecast_file import FORECAST_KEYS
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.offers import Offer


def read_row_keys(sheet: Sheet, options: Options) -> pd.DataFrame:
    """Return each row's `forecaster`, `election`, `date` and `unit`.

    There is no `unit` if the file has a column for each state. Rows of another forecaster or
    election than the options ask for are removed from the sheet.
    """
    blank_rows.set_aside_blanks_of_no_place(sheet, options)
    years = row_years.stated_elections(sheet, [options.election] if options.election else [])
    forecaster_column = _choose_forecaster(sheet, options.forecaster)
    rows = pd.DataFrame({"forecaster": Path(sheet.name).stem, "date": pd.NaT}, sheet.cells.index)
    if forecaster_column:
        rows["forecaster"] = sheet.text("forecaster")
    if row_units.unit_column(sheet) or not state_columns(sheet):
        rows["unit"] = row_units.units(sheet)
    adopt_only_dates(sheet)
    date_column = sheet.use("date")
    if date_column:
        values.require(sheet, date_column)
        rows["date"] = moments(sheet, date_column, options.election)
    sheet.check()

    if years is not None:
        rows["election"] = years
    elif date_column:
        rows["election"] = _elections_of_dates(sheet, rows["date"], options)
    else:
        rows["election"] = options.election or row_years.implied_election(sheet)
    rows = rows.astype({"election": "int64"}).filter([*FORECAST_KEYS, "unit"])
    if options.election:
        if date_column:
            _refuse_dates_after_election(sheet, rows["date"], options.election)
        _keep_only(sheet, "election", rows["election"], options.election)
        rows = rows.loc[sheet.cells.index]

    if "unit" in rows:
        rows = blank_rows.without_blanks_of_no_race(sheet, options, rows)
        refuse_other_office(sheet, rows)
        rows = contests.with_races(sheet, rows)
        sheet.check()
    _note_rows_after_election(sheet, rows)
    return rows


def _choose_forecaster(sheet: Sheet, wanted: str | None) -> str | None:
    """Return the column that names each row's forecaster, or None if the file has none.

    If the user asked for one forecaster (`wanted`), the rows of all others are removed from the
    sheet.
    """
    column = sheet.use("forecaster")
    if column:
        values.require(sheet, column)
    if wanted is not None:
        if not column:
            raise sheet.error(
                "no column names the forecasters. Name one with --forecaster-column.",
                _offers_of_forecaster_column(sheet, wanted),
            )
        _keep_only(sheet, "forecaster", sheet.text("forecaster"), wanted)
    return column


def _offers_of_forecaster_column(sheet: Sheet, wanted: str) -> list[Offer]:
    """Offer each column that has the wanted forecaster's name, or else to do without the name."""
    offers = [
        Offer({"forecaster_column": sheet.typed(column)}, f"{sheet.typed(column)} names them.")
        for column in sheet.cells
        if sheet.cells[column].astype("str").eq(wanted).any()
    ]
    return offers or [Offer({"forecaster": None}, "The whole file is one forecaster's.")]


def _keep_only(sheet: Sheet, key_name: str, row_values: pd.Series, wanted: object) -> None:
    """Keep the sheet's rows that have the wanted value of a key. Refuse a value that none has."""
    is_wanted = row_values == wanted
    if not is_wanted.any():
        choices = row_values.dropna().unique().tolist()
        offers = [Offer({key_name: each}, f"The {key_name} is {each}.") for each in choices]
        raise sheet.error(str(unknown(key_name, wanted, choices)), offers)
    sheet.cells = sheet.cells[is_wanted]


def _elections_of_dates(sheet: Sheet, days: pd.Series, options: Options) -> pd.Series:
    """Return the election that each date leads up to, for a file that states no year.

    Dates that stop in a midterm campaign are refused for an office that has no midterms, unless
    the user names the election, since the file is far more likely to be about another office.
    """
    sheet.notes.append("The election is that of the dates")
    races = sheet.data.races
    last_day = days.max()
    year = last_day.year
    ends_before_midterm = is_midterm(year) and last_day.date() <= election_day(year)
    if ends_before_midterm and not races.office.has_midterms and not options.election:
        raise sheet.error(
            f"its dates end in {year}, a midterm year. Give {values.midterm_office_flags(sheet)}, "
            f"or --election {year + 2} if it is the {races.office}'s.",
            values.office_offers(sheet, values.midterm_offices()),
        )
    return races.election_of(days)


def _refuse_dates_after_election(sheet: Sheet, days: pd.Series, election: int) -> None:
    """Refuse a file whose dates are all after its election, as those of a later run are."""
    if days.min().date() <= election_day(election):
        return
    header = sheet.typed(str(sheet.column("date")))
    raise sheet.error(
        f"every {header} is after the election of {election}, and such rows are never scored. "
        "Check the election, or leave out that column.",
        [Offer({"ignore": [header]}, f"It is scored as a final forecast, whatever its {header}.")],
    )


def _note_rows_after_election(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Tell the user about rows that are dated after their election, since none will be scored."""
    late = rows["date"].dt.normalize() > election_days(rows["election"])
    if late.any():
        sheet.notes.append(
            f"Dated after the election, never scored: {late.sum():,} rows from row {late.idxmax()}"
        )
