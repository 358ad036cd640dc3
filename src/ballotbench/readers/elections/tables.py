"""A user's file as one of the tables of a data folder: choosing its parser, and the last checks."""

from difflib import get_close_matches

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.states import NATION
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES, Table
from ballotbench.offices import all_offices
from ballotbench.offices.office import Control
from ballotbench.readers.cells import values
from ballotbench.readers.cells.row_numbers import name_rows
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS
from ballotbench.readers.elections import row_units
from ballotbench.readers.elections.district_votes import parse_district_votes
from ballotbench.readers.elections.feature_files import parse_long_features, parse_wide_features
from ballotbench.readers.elections.nominees import parse_nominees
from ballotbench.readers.elections.plain_tables import CAMPAIGN_TABLES, parse_plain_table
from ballotbench.readers.elections.polls import parse_polls
from ballotbench.readers.elections.results import latest_turnout, parse_results

_MOST_LATE_ROWS_DESCRIBED = 3


def parse_table(sheet: Sheet, name: str) -> pd.DataFrame:
    """Return a file's rows as the named table. They are sound only if `sheet.problems` is empty."""
    table = TABLES[name]
    if name == "features":
        is_long = len(sheet.find(["name", "value"])) == 2
        if not is_long:
            # Any header can name a feature, so the checks below do not apply.
            return parse_wide_features(sheet)
        rows = parse_long_features(sheet)
    elif name == "results":
        rows = _parse_results_table(sheet)
    elif name == "generic_ballot":
        rows = _parse_generic_ballot(sheet)
    elif name == "nominees" and sheet.data.races.office.nominees_by_race:
        rows = parse_nominees(sheet)
    elif name in ("polls", "poll_averages"):
        rows = parse_polls(sheet, averages=name == "poll_averages")
    elif name == "presidential_by_district":
        rows = parse_district_votes(sheet)
    else:
        rows = parse_plain_table(sheet, name, table)

    if table.key:
        row_keys = rows.filter(table.key).dropna(axis="columns", how="all")
        sheet.refuse_repeats(row_keys.dropna())
    _record_misspelt_headers(sheet, table, rows)
    if name in CAMPAIGN_TABLES:
        rows = _drop_rows_after_election(sheet, rows)
    return rows


def _record_misspelt_headers(sheet: Sheet, table: Table, rows: pd.DataFrame) -> None:
    """Record a problem for each unused header that is nearly the name of an absent column.

    An optional column with a misspelt header would otherwise be ignored without a word.
    """
    filled = rows.dropna(axis="columns", how="all").columns
    absent = [name for name in table.columns if name not in sheet.cells and name not in filled]
    for column in sheet.cells.columns.difference(list(sheet.used)):
        similar = get_close_matches(column, absent, n=1, cutoff=0.85)
        if similar:
            header = sheet.typed(column)
            fix = sheet.hints.advice("column", similar[0], header)
            sheet.problems.append(
                f"{sheet.name}: Did you mean {similar[0]} by {header!r}? Give {fix}, or rename it."
            )
            sheet.offer({"column": {similar[0]: header}}, f"{header} is taken as {similar[0]}.")
            sheet.offer({"ignore": [header]}, f"{header} is something else, and is not used.")


def _drop_rows_after_election(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that are dated after their election day, with a note that names them."""
    late = rows["date"] > election_days(rows["election"])
    late_rows = rows.index[late].unique()
    if len(late_rows) > _MOST_LATE_ROWS_DESCRIBED:
        sheet.notes.append(f"Never used, as known only after the election: {name_rows(late_rows)}.")
    else:
        note = "{date:%Y-%m-%d} is after the election of {election:.0f}, so the row is never used."
        sheet.notes += sheet.by_row(late, lambda row: note.format(**rows.loc[[row]].iloc[0]))
    return rows[~late]


def _parse_results_table(sheet: Sheet) -> pd.DataFrame:
    """Return a file of results as a data folder's `results` table, on which models are trained.

    That takes more than scoring a forecast does. Counting control of a chamber needs the party of
    every winner. Adding states up to a national vote needs counts, so shares are turned into votes
    by each state's latest turnout.
    """
    office = sheet.data.races.office
    rows, are_counts = parse_results(sheet, needs_winners=office.control is Control.CHAMBER)
    if electors_column := sheet.use("electors"):
        rows["electors"] = values.counts(sheet, electors_column).reindex(rows.index)
    if office.has_national_vote and not are_counts:
        votes_per_point = latest_turnout(sheet.data, rows) / (rows["dem"] + rows["rep"])
        for column in ("dem", "rep", "total"):
            rows[column] = rows[column] * votes_per_point
        sheet.notes.append(
            "The shares are weighed into the nation's by each state's latest turnout."
        )
    return rows


def _parse_generic_ballot(sheet: Sheet) -> pd.DataFrame:
    """Return the `generic_ballot` table: national averages of the vote for Congress."""
    # The table is the same for every office, so it is read by a calendar that has the midterms.
    sheet.data = bundled(next(office for office in all_offices() if office.uses_generic_ballot))
    # The dates give the election wherever a column of years has gaps.
    year_columns = sheet.find(HEADERS["election"])
    with_gaps = [column for column in year_columns if sheet.cells[column].hasnans]
    sheet.cells = sheet.cells.drop(columns=[*sheet.find(HEADERS["office"]), *with_gaps])
    if not row_units.unit_column(sheet):
        sheet.cells["unit"] = NATION
    rows = parse_polls(sheet, averages=True)
    sheet.problems += sheet.by_row(rows["unit"] != NATION, "is of a state. Move it to polls.csv.")
    return rows
