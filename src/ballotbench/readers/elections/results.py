"""Results as they are published: votes or shares, by state or by county, wide or long."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset, outcomes
from ballotbench.offices.president import is_midterm
from ballotbench.offices.races import Races
from ballotbench.readers.cells import values
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import nominees_of
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.elections.party_columns import find_party_columns
from ballotbench.readers.elections.rounds import FIRST_ROUND, backdate_january_run_offs, read_rounds
from ballotbench.readers.elections.top_two import decide_races
from ballotbench.readers.elections.vote_rows import MOST_POINTS, PLACE_PARTS, read_long, read_wide
from ballotbench.readers.elections.vote_sums import add_up_tickets, rows_to_add_up
from ballotbench.readers.formats.files import Source, read_sheet
from ballotbench.readers.offers import about_results

_LEAST_TURNOUT = 0.8
"""Counties that add up to less than this part of a state's usual vote are probably not all."""
_LEAST_TURNOUT_IN_A_MIDTERM = 0.5
"""Lower, since a midterm may be compared with a presidential year, in which more people vote."""
_LEAST_TWO_PARTY_SUM = 99.8
"""Two shares of the two-party vote add up to at least this after rounding."""


@about_results()
def read_results(
    source: Source, data: Dataset, elections: Sequence[int] = (), **hints: object
) -> tuple[pd.DataFrame, list[str]]:
    """Return a file's results, laid out as `Dataset.outcomes`, and lines on how it was read."""
    reading_hints = Hints(**hints, form="--results-{} {}")  # type: ignore[arg-type]
    sheet = read_sheet(source, data, reading_hints, "The results")
    table, are_counts = parse_results(sheet, elections)
    results = outcomes(table, data.races)
    if not are_counts:
        # `outcomes` adds the states up to the nation, which is wrong for shares.
        results = results.loc[pd.MultiIndex.from_frame(table[RACE])]
    return results, sheet.description


def races_with_results(data: Dataset, results: pd.DataFrame) -> Races:
    """Return the races as they stand once the results of new elections are added to the data.

    A race whose top two turn out not to be a Democrat and a Republican is then no longer scored.
    """
    if not data.races.office.nominees_by_race:
        return data.races
    votes = results.reset_index().filter([*RACE, "dem", "rep"])
    new_votes = votes[~votes["election"].isin(data.elections)]
    if new_votes.empty:
        return data.races
    return data.replace(results=pd.concat([data["results"], new_votes])).races


def parse_results(sheet: Sheet, wanted: Sequence[int] = ()) -> tuple[pd.DataFrame, bool]:
    """Return each race's `dem`, `rep` and `total`, and whether they are counts rather than shares.

    If the file has any of the `wanted` elections, its other elections are set aside.
    """
    office = sheet.data.races.office
    keys.keep_general_election(sheet, run_offs=office.has_runoffs)
    if office.has_january_runoffs:
        backdate_january_run_offs(sheet)
    years = _read_elections(sheet, wanted)

    elections = years.unique().tolist()
    columns = find_party_columns(sheet, nominees_of(sheet.data, *elections), elections)
    names_candidates = bool(sheet.column("party") or sheet.column("candidate"))
    is_long = names_candidates and not all(columns.values())
    if is_long:
        _set_aside_headings(sheet, [sheet.column("votes")])
    else:
        _set_aside_headings(sheet, [*columns["D"], *columns["R"]])

    places = _read_places(sheet, years)
    rows, are_counts = read_long(sheet, places) if is_long else read_wide(sheet, places, columns)
    has_counties = (places[["county", "precinct"]] != "").any(axis=None)
    if has_counties and not are_counts:
        raise sheet.error("shares of counties cannot be added up to a state's. Give the votes.")
    _record_repeats(sheet, rows, is_long)
    sheet.check()

    rows = rows_to_add_up(sheet, rows, are_counts)
    if office.nominees_by_race:
        table = decide_races(sheet, rows, are_counts)
    else:
        table = add_up_tickets(rows)
    _record_impossible_results(sheet, table, are_counts)
    sheet.check()
    if not are_counts:
        table["total"] = _total_of_shares(sheet, table)
    if has_counties:
        _note_missing_counties(sheet, table)
    return table, are_counts


def _read_elections(sheet: Sheet, wanted: Sequence[int]) -> pd.Series:
    """Return each row's election year: from a column, or else the one that the file implies."""
    years = keys.stated_elections(sheet, wanted)
    if years is None:
        years = pd.Series(keys.implied_election(sheet, wanted), sheet.cells.index)
    sheet.check()
    return years.astype(int)


def _set_aside_headings(sheet: Sheet, vote_columns: Sequence[str | None]) -> None:
    """Set aside rows that have neither a known unit nor any votes, such as a footnote."""
    unit_column = keys.unit_column(sheet)
    if not unit_column:
        return
    # If the column of votes is not known, only a row with a blank unit counts as empty.
    columns = [column or unit_column for column in vote_columns]
    has_no_unit = values.each_distinct(sheet.cells[unit_column], keys.finder(sheet)).isna()
    sheet.set_aside(has_no_unit & sheet.cells[columns].isna().all(axis=1), "of no state")


def _read_places(sheet: Sheet, years: pd.Series) -> pd.DataFrame:
    """Return where and when each row's votes were cast, without the votes themselves.

    The columns are `election`, `unit`, the `round` of counting, and the `PLACE_PARTS`, such as the
    county. They are needed to add the rows up without counting any vote twice.
    """
    places = pd.DataFrame({"election": years.loc[sheet.cells.index]})
    places["unit"] = keys.units(sheet, parts=True)
    refuse_other_office(sheet, places)
    places = contests.with_races(sheet, places)
    places["round"] = (
        read_rounds(sheet) if sheet.data.races.office.nominees_by_race else FIRST_ROUND
    )
    for part in PLACE_PARTS:
        places[part] = sheet.text(part)
    return places


def _record_repeats(sheet: Sheet, rows: pd.DataFrame, is_long: bool) -> None:
    """Record a problem for each Democrat or Republican who is listed twice in the same place.

    Their votes would otherwise be added twice. `is_long` says that the file has a row for each
    candidate. A row's `recipient` is whoever its votes are credited to.
    """
    key_columns = [*RACE, *PLACE_PARTS, "name", "party_line", "write_in"]
    # The message quotes the keys, so leave out a recipient that only repeats the name.
    recipient_is_name = is_long and sheet.data.races.office.nominees_by_race
    if not recipient_is_name:
        key_columns.append("recipient")
    later_round = rows["round"].where(rows["round"] > FIRST_ROUND)
    row_keys = rows.filter(key_columns).assign(round=later_round)
    sheet.refuse_repeats(row_keys[rows["party"].notna()].replace("", None), "county")


def _needs_both_sides(sheet: Sheet, table: pd.DataFrame) -> pd.Series:
    """Return which races must have sound figures for two sides: all but those known to lack one."""
    if sheet.data.races.office.nominees_by_race:
        return (table["dem"] > 0) & (table["rep"] > 0)
    return pd.Series(True, table.index)


def _record_impossible_results(sheet: Sheet, table: pd.DataFrame, are_counts: bool) -> None:
    """Record a problem for each race whose figures are missing or do not add up."""
    two_party = table["dem"] + table["rep"]
    contested = _needs_both_sides(sheet, table)
    if are_counts:
        no_votes = contested & (two_party == 0)
        sheet.problems += sheet.by_row(no_votes, "nobody has a vote. Remove the row until they do.")
        sheet.problems += sheet.by_row(
            table["total"] < two_party,
            "the total is less than the two nominees' votes. Correct it.",
        )
    else:
        too_high = two_party > MOST_POINTS
        too_low_or_missing = contested & ~(two_party >= 1)
        sheet.problems += sheet.by_row(
            too_high | too_low_or_missing, "the shares do not add up to 100 or less. Give votes."
        )
    sheet.problems += sheet.by_row(two_party.isna(), "a nominee has no result. Add it.")


def _total_of_shares(sheet: Sheet, table: pd.DataFrame) -> float:
    """Return 100 for shares of all votes, and NaN for two-party shares, which hide the total."""
    contested = table[_needs_both_sides(sheet, table)]
    leaves_room_for_others = contested["dem"] + contested["rep"] < _LEAST_TWO_PARTY_SUM
    return 100 if leaves_room_for_others.any() else np.nan


def _note_missing_counties(sheet: Sheet, table: pd.DataFrame) -> None:
    """Note each state whose counties add up to far less than its usual vote.

    Nothing else in a file shows that some counties are missing.
    """
    part_of_usual = (table["dem"] + table["rep"]) / latest_turnout(sheet.data, table)
    least = np.where(is_midterm(table["election"]), _LEAST_TURNOUT_IN_A_MIDTERM, _LEAST_TURNOUT)
    note = "PARTIAL: its counties hold {:.0%} of the state's usual vote, and stand for it all."
    sheet.notes += sheet.by_row(
        part_of_usual < least, lambda row: note.format(part_of_usual.loc[[row]].iloc[0])
    )


def latest_turnout(data: Dataset, rows: pd.DataFrame) -> Array:
    """Return the two-party vote in each row's unit, in its election or else the latest before.

    It serves to weigh states whose results are only shares, and to notice missing counties.

    If the unit has no earlier result, its first result is used.
    """
    races = data.races
    votes = races.grid(data.outcomes["dem"] + data.outcomes["rep"])  # (elections, units)
    votes = pd.DataFrame(votes).ffill().bfill().to_numpy()
    return np.asarray(votes[races.cycles(rows["election"]), races.positions(rows["unit"])])
