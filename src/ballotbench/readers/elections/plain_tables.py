"""The tables that have only one layout, such as `markets`, read column by column."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.states import is_state
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import ECONOMY_SERIES, NATIONAL, TABLES, Kind, Table
from ballotbench.offices.president import PRESIDENT, is_midterm
from ballotbench.readers.cells import column_offers, values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import SPECIAL, find_state, race_mark_of
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    PARTY_WORDS,
    nominees_of,
    normalise,
    rating_of,
)
from ballotbench.readers.elections import (
    contests,
    districts,
    row_offices,
    row_parties,
    row_units,
)
from ballotbench.readers.elections.contests import RACE

ColumnParser = Callable[[Sheet, str], pd.Series]

CAMPAIGN_TABLES = ("polls", "poll_averages", "poll_pools", "markets")
"""The tables whose rows are of no use once their election is over."""
RUNNING_MATE = "vice"
"""The `office` of a running mate in the `nominees` table."""
_SERIES_LISTED = 20

_NUMBER_KINDS = ("count", "number", "percent", "probability")
_PARSER_BY_KIND: dict[Kind, ColumnParser] = {
    "election": values.elections,
    "unit": row_units.unit_cells,
    "date": dates,
    "count": values.counts,
    "number": values.numbers,
    "percent": values.points,
    "probability": values.probabilities,
    "party": lambda sheet, column: values.choices(sheet, column, PARTY_WORDS, "Give D or R."),
    "flag": values.flags,
    "text": lambda sheet, column: sheet.cells[column].astype("str"),
}


_DISTRICT_CALENDAR_COLUMNS = replace(
    TABLES["races"],
    required={name: TABLES["races"].required[name] for name in RACE},
    optional={"scored": "flag", **TABLES["races"].optional},
)
"""A district is its own seat, and is scored unless it is settled, so it needs neither column."""


def parse_plain_table(sheet: Sheet, name: str, table: Table) -> pd.DataFrame:
    """Return a file's rows in the columns of `table`, whose name in the data folder is `name`.

    This serves the tables that have one layout, such as `markets`. Each column is parsed by its
    declared type, and a missing election is inferred from the date. Bad cells are recorded in
    `sheet.problems`.
    """
    rows = pd.DataFrame(index=sheet.cells.index)
    if "unit" in table.required:
        row_offices.keep_general_election(sheet)
        # A table that serves every office may have DC, which only the president's races know.
        unit_sheet = replace(sheet, data=bundled(PRESIDENT)) if name in NATIONAL else sheet
        rows = pd.DataFrame({"unit": row_units.units(unit_sheet)})

    if name == "races" and sheet.data.races.office.has_districts:
        table = _DISTRICT_CALENDAR_COLUMNS
    columns = _find_columns(sheet, table)
    parsers = _choose_parsers(sheet, name, table, columns)
    for field, column in columns.items():
        sheet.used[column] = field
        rows[field] = parsers[field](sheet, column)
        if field in table.required:
            values.require(sheet, column)
    election_source = "election" if "election" in rows else "date"
    if rows[election_source].isna().all():
        # No row has an election, so stop at the problems found so far.
        sheet.check()
    if election_source == "date":
        rows["election"] = _elections_by_date(sheet, name, rows["date"])

    if name == "nominees":
        rows["office"] = _read_ticket_offices(sheet, columns["office"])
    elif name == "approval":
        _record_impossible_approval(sheet, rows)
    elif name == "markets":
        _record_prices_of_others(sheet, rows)
    elif name == "economy":
        rows["series"] = values.each_distinct(rows["series"], normalise)
        _note_unknown_series(sheet, rows["series"])
    return _assign_to_races(sheet, name, rows)


def _find_columns(sheet: Sheet, table: Table) -> dict[str, str]:
    """Return the file's column for each of a table's fields, and refuse a file that lacks one.

    A required `unit` is left out, since `row_units.units` finds it by its contents.
    """
    columns = {}
    for field in table.columns:
        if field == "unit" and field in table.required:
            continue
        matches = sheet.find(HEADERS.get(field, [field]))
        follows_from_date = field == "election" and "date" in table.required
        if matches:
            columns[field] = matches[0]
        elif field in table.required and not follows_from_date:
            # The fields that were found are no candidates for this one.
            for other in table.columns:
                sheet.use(other)
            is_number = field != "rating" and table.columns[field] in _NUMBER_KINDS
            name_it = sheet.hints.advice("column", field, "HEADER")
            raise sheet.error(
                f"there is no column {field}. Add one, or name it with {name_it}.",
                column_offers.for_field(sheet, field, is_number=is_number),
            )
    return columns


def _choose_parsers(
    sheet: Sheet, name: str, table: Table, columns: dict[str, str]
) -> dict[str, ColumnParser]:
    """Return the function that parses each of a table's fields.

    Most follow from the field's declared type. `name` is the table's name, and `columns` maps each
    field to the file's column for it.
    """
    parsers = {field: _PARSER_BY_KIND[kind] for field, kind in table.columns.items()}
    parsers |= {"rating": _read_ratings, "seat": _read_seats, "previous_unit": _read_race_names}
    # An office's first calendar has no earlier one to check its years against.
    is_first_calendar = name == "races" and len(sheet.data.races.elections) == 0
    if name in NATIONAL or is_first_calendar:
        parsers["election"] = partial(values.elections, any_office=True)
    if name == "presidential_by_district":
        # These are presidential elections, of which the first is older than the office's calendar.
        parsers["election"] = partial(values.elections, any_office=True)
    if name == "demographics":
        # A group can be under 1% of a state, so all the groups together decide the scale.
        groups = [field for field in columns if field in table.optional]
        numbers = [values.numbers_and_unitless(sheet, columns[group])[1] for group in groups]
        for group in groups:
            parsers[group] = partial(
                values.points, fractions=values.in_fractions(pd.concat(numbers))
            )
    return parsers


def _elections_by_date(sheet: Sheet, name: str, days: pd.Series) -> pd.Series:
    """Return the election that each row of the named table belongs to, by the row's date.

    A figure from the weeks after an election, such as of the economy, belongs to the next one.
    A poll or a price from those weeks is still about the election that is over.
    """
    races = sheet.data.races
    elections = races.election_of(days)
    if name in CAMPAIGN_TABLES:
        return elections
    next_elections = races.election_of(days + pd.DateOffset(years=1))
    return elections.mask(days > election_days(elections), next_elections)


def _assign_to_races(sheet: Sheet, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the named table that this office can use, with their race as `unit`.

    Where a state can hold two races, its code is replaced by the race's, such as GA-special. The
    `NATIONAL` tables, such as the economy, serve every office and have no races.
    """
    races = sheet.data.races
    if name in NATIONAL:
        if not races.office.has_midterms:
            sheet.set_aside(is_midterm(rows["election"]), "of a midterm")
        return rows.loc[sheet.cells.index]
    if races.office.has_districts and "unit" in rows:
        if name == "races":
            return _calendar_of_districts(sheet, rows)
        if name == "presidential_by_district":
            # A district is one of the year of its lines, and may be newer than the vote.
            on_lines = contests.with_races(sheet, rows.assign(election=rows["lines"]))
            return on_lines.assign(election=rows["election"])
        return contests.with_races(sheet, rows)
    if not races.office.named_by_state or "unit" not in rows:
        return rows
    if name == "races":
        return rows.assign(unit=_read_race_names(sheet, str(row_units.unit_column(sheet))))
    if name in ("features", "voters"):
        # A figure may be given for every state, whether or not it has a race.
        calendar = pd.MultiIndex.from_frame(races.table[RACE])
        has_race = pd.MultiIndex.from_frame(rows[RACE]).isin(calendar)
        sheet.set_aside(rows[RACE].notna().all(axis=1) & ~has_race, "of a state with no race")
    return contests.with_races(sheet, rows.loc[sheet.cells.index])


def _calendar_of_districts(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Return a calendar's rows with their seats, and with `scored` filled in where it is blank."""
    if "scored" not in rows and "settled" not in rows:
        raise sheet.error(
            "there is no column settled, which has D or R for an uncontested district. Add one.",
            column_offers.for_field(sheet, "settled", is_number=False),
        )
    # A new election brings its own districts, so only those of a known one are looked up.
    units = rows["unit"].mask(rows["unit"].map(is_state), rows["unit"] + "-1")
    units.update(
        districts.in_calendar(sheet, rows[rows["election"].isin(sheet.data.races.elections)])
    )
    given = rows.reindex(columns=["scored", "settled"])
    scored = given["scored"].astype("boolean").fillna(given["settled"].isna())
    return rows.assign(unit=units, seat=units, scored=scored.astype(bool))


def ratings_in_words(sheet: Sheet, column: str) -> pd.Series:
    """Return each rating such as "Lean D" as a number from -3 to 3, and NaN for any other cell."""
    to_number = partial(rating_of, nominees=nominees_of(sheet.data))
    return values.each_distinct(sheet.cells[column], to_number).astype(float)


def _read_ratings(sheet: Sheet, column: str) -> pd.Series:
    """Return ratings from -3 for Safe R to 3 for Safe D, which are given in words or as numbers."""
    ratings = ratings_in_words(sheet, column).fillna(values.numbers(sheet.trial(), column, "small"))
    fault = "is no rating. Give one such as Lean D, or a number from -3 to 3."
    sheet.complain(sheet.cells[column].notna() & ~ratings.between(-3, 3), column, fault)
    return ratings


def _read_race_names(sheet: Sheet, column: str) -> pd.Series:
    """Return units such as GA and GA-special as they are written, without asking the calendar.

    This reads the calendar itself, which may list races that are not known yet.
    """
    is_special = values.each_distinct(sheet.cells[column], race_mark_of).eq(SPECIAL)
    states = row_units.unit_cells(sheet, column)
    return states.mask(is_special, states + f"-{SPECIAL}")


def _read_seats(sheet: Sheet, column: str) -> pd.Series:
    """Return each cell as a seat: its district, or its state and any class that it has."""
    if sheet.data.races.office.has_districts:
        return row_units.unit_cells(sheet, column)
    cells = sheet.cells[column]
    seats = values.each_distinct(cells, find_state).astype("str")
    fix = "Give the state."
    if sheet.data.races.office.has_seat_classes:
        classes = values.each_distinct(cells, race_mark_of).astype("str").str.extract(r"(\d)")[0]
        seats = seats + "-" + classes
        fix = "Give the state and the class, as in GA-3."
    sheet.complain(cells.notna() & seats.isna(), column, f"is no seat. {fix}")
    return seats


def _read_ticket_offices(sheet: Sheet, column: str) -> pd.Series:
    """Return each nominee's place on the ticket: the office's name, or `RUNNING_MATE`."""
    name = sheet.data.races.office.name
    meanings = dict.fromkeys(("vice", "vice_president", "vp"), RUNNING_MATE)
    meanings[normalise(name)] = name
    return values.choices(sheet, column, meanings, f"Give {name} or {RUNNING_MATE}.")


def _record_impossible_approval(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Record a problem for each row whose two shares add up to more than rounding explains."""
    # A published poll of the 1998 midterm adds up to 102.
    largest_sum = 102 if sheet.data.races.office.has_midterms else 101
    too_high = rows["approve"] + rows["disapprove"] > largest_sum
    fault = "approve and disapprove add up to over 100. Correct them."
    sheet.problems += sheet.by_row(too_high, fault)


def _record_prices_of_others(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Record a problem for each market price that is on anybody but the Democrat.

    The `markets` table holds the Democrat's chance of winning, so a price on the Republican would
    be read backwards.
    """
    column = sheet.column("party") or sheet.column("candidate")
    if not column:
        return
    nominees = nominees_of(sheet.data, *rows["election"].dropna().unique())
    is_other = row_parties.sides(sheet, column, nominees) != "D"
    fix = sheet.hints.advice("where", sheet.typed(column), "NAME")
    sheet.complain(is_other, column, f"is not the Democrat. Keep those rows with {fix}.")


def _note_unknown_series(sheet: Sheet, series: pd.Series) -> None:
    """Note the economic series that no built-in model reads, since they may be misspelt."""
    known = (*ECONOMY_SERIES, "quarter_gdp")
    unknown = sorted(set(series.dropna()) - set(known))
    if unknown:
        sheet.notes.append(
            f"no built-in model reads the series {', '.join(unknown[:_SERIES_LISTED])}. "
            f"They read {', '.join(known)}."
        )
