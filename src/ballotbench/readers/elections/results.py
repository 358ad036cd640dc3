"""Results as they are published: votes or shares, by state or by county, wide or long."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset, outcomes
from ballotbench.offices.races import Races
from ballotbench.readers.cells import column_offers, row_offers, values
from ballotbench.readers.cells.content_kinds import holds_dates, holds_numbers
from ballotbench.readers.cells.dates import dates, moments
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import nominees_of
from ballotbench.readers.elections import contests, row_offices, row_units, row_years
from ballotbench.readers.elections.candidate_columns import adopt_candidate_column
from ballotbench.readers.elections.candidate_lists import spread_candidate_lists
from ballotbench.readers.elections.candidate_pairs import split_candidate_pairs
from ballotbench.readers.elections.certified_match import certified_offers
from ballotbench.readers.elections.certified_shares import (
    names_figure_columns,
    offers_of_matching_columns,
    refuse_misread_results,
)
from ballotbench.readers.elections.completeness import keep_complete_counts, part_of_certified
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.county_codes import take_states_from_county_codes
from ballotbench.readers.elections.leads import find_margin
from ballotbench.readers.elections.likely_columns import (
    has_party_figures,
    offers_of_named_races,
    state_offers,
)
from ballotbench.readers.elections.mixed_contests import adopt_office_column, refuse_mixed_contests
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.elections.party_columns import find_party_columns
from ballotbench.readers.elections.rounds import FIRST_ROUND, backdate_january_run_offs, read_rounds
from ballotbench.readers.elections.top_two import decide_races
from ballotbench.readers.elections.vote_rows import (
    MOST_POINTS,
    PLACE_PARTS,
    VoteRows,
    read_long,
    read_margin_rows,
    read_wide,
    shares_as_votes,
)
from ballotbench.readers.elections.vote_sums import add_up_tickets, rows_to_add_up
from ballotbench.readers.elections.winners import with_every_winner
from ballotbench.readers.formats.files import Source, read_sheet
from ballotbench.readers.offers import UnclearFile, about_results

_NOVEMBER = 11
_TOWN_HEADERS = ("town", "township", "municipality", "city", "locality", "jurisdiction_name")
_FEWEST_ROWS_OF_PLACES, _LAST_PLACE = 3, 9
_CLOSEST_TO_CERTIFIED = 0.002
"""A sum that is within this part of the certified vote has counted nothing of weight twice."""
_LEAST_PART_DIVIDED = 0.1
"""A column that divides the vote, as by town, does so in at least this part of a file's rows."""
_FEWEST_TIES = 3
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
    results.attrs["incomplete"] = table.attrs.get("incomplete", [])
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


def parse_results(
    sheet: Sheet, wanted: Sequence[int] = (), *, needs_winners: bool = False
) -> tuple[pd.DataFrame, bool]:
    """Return each race's `dem`, `rep` and `total`, and whether they are counts rather than shares.

    If the file has any of the `wanted` elections, its other elections are set aside. With
    `needs_winners`, a race that shows no `winner` is a problem.
    """
    office = sheet.data.races.office
    adopt_office_column(sheet)
    take_states_from_county_codes(sheet)
    row_offices.keep_general_election(sheet, run_offs=office.has_runoffs)
    if office.has_january_runoffs:
        backdate_january_run_offs(sheet)
    spread_candidate_lists(sheet)
    if not has_party_figures(sheet):
        split_candidate_pairs(sheet, of_results=True)
    years = _read_elections(sheet, wanted)

    _require_states(sheet, years)
    try:
        rows, are_counts = _read_rows(sheet, years)
    except UnclearFile as refusal:
        if sheet.data.races.office.has_districts and sheet.offers:
            sheet.check()  # No column can be matched with the results until the districts are.
        _offer_matching_columns_first(sheet, years, refusal)
        raise
    refuse_mixed_contests(sheet)
    has_counties = (rows[["county", "precinct"]] != "").any(axis=None)
    if has_counties and not are_counts:
        rows, are_counts = shares_as_votes(sheet, rows), True
    if sheet.problems or (
        _repeats_would_count(sheet, rows, are_counts) and not _repeats_are_parts(sheet, rows)
    ):
        _record_repeats(sheet, rows)
    sheet.check()

    race_by_row = rows[RACE]
    rows = rows_to_add_up(sheet, rows, are_counts)
    table = _add_up(sheet, rows, are_counts)
    _record_impossible_results(sheet, table, race_by_row, are_counts)
    sheet.check()
    refuse_misread_results(sheet, table, years)
    if not are_counts:
        table["total"] = _total_of_shares(sheet, table)
    table = keep_complete_counts(sheet, table, rows, are_counts)
    if needs_winners and "winner" in table:
        table = with_every_winner(sheet, table, race_by_row)
    return table, are_counts


def _read_rows(sheet: Sheet, years: pd.Series) -> VoteRows:
    """Return a row for each figure, from a file of any layout: long, wide, or of margins."""
    elections = years.unique().tolist()
    nominees = nominees_of(sheet.data, *elections)
    _pass_over_finishing_places(sheet, find_party_columns(sheet, nominees, elections))
    columns = find_party_columns(sheet, nominees, elections)
    if not all(columns.values()):
        adopt_candidate_column(sheet)
    names_candidates = bool(sheet.column("party") or sheet.column("candidate"))
    long_figures = sheet.column("votes") or sheet.column("pct")
    has_figures = any(columns.values()) or long_figures or sheet.column("actual")
    if not has_figures and (margin := find_margin(sheet, elections)):
        _set_aside_empty_rows(sheet, years, [margin.column])
        return read_margin_rows(sheet, _read_places(sheet, years), margin)
    if (
        names_candidates
        and not all(columns.values())
        and (long_figures or _lists_rivals(sheet, years))
    ):
        _set_aside_empty_rows(sheet, years, [long_figures])
        return read_long(sheet, _read_places(sheet, years))
    _set_aside_empty_rows(sheet, years, [*columns["D"], *columns["R"]] or [sheet.column("actual")])
    return read_wide(sheet, _read_places(sheet, years), columns)


def _offer_matching_columns_first(sheet: Sheet, years: pd.Series, refusal: UnclearFile) -> None:
    """Put the columns that give the certified shares before a refusal's other offers."""
    if names_figure_columns(sheet):
        return
    matching = offers_of_matching_columns(sheet, years)
    if not matching and not sheet.column("election"):
        # Rows of several elections match nothing until they are told apart.
        matching = [
            offer
            for offer in column_offers.for_years(sheet)
            if offers_of_matching_columns(
                sheet, _years_in(sheet, offer.hints["column"]["election"])
            )
        ]
    if matching:
        refusal.offers = matching + [replace(offer, last_resort=True) for offer in refusal.offers]


def _years_in(sheet: Sheet, header: str) -> pd.Series:
    return values.each_distinct(sheet.cells[sheet.named(header)], values.year_of).astype(int)


def _lists_rivals(sheet: Sheet, years: pd.Series) -> bool:
    """Return whether a race has several rows. If none has, a column of parties names its winner."""
    unit_column = row_units.unit_column(sheet)
    if not unit_column:
        return True
    races = pd.DataFrame({"election": years, "unit": sheet.cells[unit_column]})
    return bool(races.loc[sheet.cells.index].duplicated().any())


def _require_states(sheet: Sheet, years: pd.Series) -> None:
    """Refuse a file that has no column of states, if its names or its votes suggest the state."""
    if row_units.unit_column(sheet):
        return
    if offers := state_offers(sheet, years) or certified_offers(sheet, years):
        raise sheet.error("no column names the states. Name one, or give the file's state.", offers)


def _pass_over_finishing_places(sheet: Sheet, columns: dict[str, list[str]]) -> None:
    """Mark as used the parties' columns that say who came first and second, and hold no votes."""
    if len(sheet.cells) < _FEWEST_ROWS_OF_PLACES:
        return
    for pair in product(columns["D"], columns["R"]):
        dem, rep = (values.numbers(sheet.trial(), column, "whole") for column in pair)
        places = pd.concat([dem, rep], axis=1).fillna(0)
        one_came_first = (places == 1).sum(axis=1) == 1
        if places.isin(range(_LAST_PLACE + 1)).all(axis=None) and one_came_first.mean() > 0.5:
            sheet.used |= dict.fromkeys(pair, "who came first, and no votes")


def _add_up(sheet: Sheet, rows: pd.DataFrame, are_counts: bool) -> pd.DataFrame:
    """Return each race's result, from the rows that hold its votes exactly once."""
    if sheet.data.races.office.nominees_by_race:
        return decide_races(sheet, rows, are_counts)
    return add_up_tickets(rows)


def _read_elections(sheet: Sheet, wanted: Sequence[int]) -> pd.Series:
    """Return each row's election year: from a column, or else the one that the file implies."""
    if not sheet.column("election"):
        _take_years_from_dates(sheet)
    row_years.set_aside_years_before_calendar(sheet)
    years = row_years.stated_elections(sheet, wanted)
    if years is None:
        years = pd.Series(_implied_election(sheet, wanted), sheet.cells.index)
    sheet.check()
    return years.astype(int)


def _implied_election(sheet: Sheet, wanted: Sequence[int]) -> int:
    """Return the election of a file with no years, or refuse it with the one that its votes fit."""
    try:
        return row_years.implied_election(sheet, wanted)
    except UnclearFile as refusal:
        refusal.offers = certified_offers(sheet) or offers_of_named_races(sheet) or refusal.offers
        raise


def _take_years_from_dates(sheet: Sheet) -> None:
    """Add a column of elections, if the file has one of dates that lie near election days."""
    column = sheet.column("election_date") or sheet.column("date")
    if not column:
        return
    days = dates(replace(sheet.trial(), hints=replace(sheet.hints, day_first=False)), column)
    if days.notna().all() and (days.dt.month == _NOVEMBER).mean() > 0.5:
        sheet.cells["election"] = days.dt.year
        sheet.headers["election"] = f"the year of {sheet.typed(column)}"


def _set_aside_empty_rows(
    sheet: Sheet, years: pd.Series, vote_columns: Sequence[str | None]
) -> None:
    """Set aside the rows without votes that are of no state, or of a state that had no race."""
    unit_column = row_units.unit_column(sheet)
    if not unit_column:
        return
    units = values.each_distinct(sheet.cells[unit_column], row_units.finder(sheet))
    # If the column of votes is not known, only a row with a blank unit counts as empty.
    figures = sheet.cells[[column or unit_column for column in vote_columns]]
    sheet.set_aside(units.isna() & figures.isna().all(axis=1), "of no state")
    if all(vote_columns) and sheet.data.races.office.named_by_state:
        contests.set_aside_states_without_race(sheet, years, units, _has_votes(figures))


def _has_votes(figures: pd.DataFrame) -> pd.Series:
    """Return which rows have a figure above 0, and not just blanks or words such as "No race"."""
    return figures.apply(lambda cells: cells.astype("str").str.contains("[1-9]")).any(axis=1)


def _read_places(sheet: Sheet, years: pd.Series) -> pd.DataFrame:
    """Return where and when each row's votes were cast, without the votes themselves.

    The columns are `election`, `unit`, the `round` of counting, and the `PLACE_PARTS`, such as the
    county. They are needed to add the rows up without counting any vote twice.
    """
    places = pd.DataFrame({"election": years.loc[sheet.cells.index]})
    places["unit"] = row_units.units(sheet, parts=True)
    refuse_other_office(sheet, places)
    places = contests.with_races(sheet, places)
    places["round"] = (
        read_rounds(sheet) if sheet.data.races.office.nominees_by_race else FIRST_ROUND
    )
    for part in ("district", "county", "precinct", "mode"):
        places[part] = sheet.text(part)
    # A town stands in for the county where a file has only one of the two.
    towns = [column for column in sheet.find(_TOWN_HEADERS) if column not in sheet.used]
    places["town"] = sheet.text(towns[0]) if towns else ""
    return places


def _repeat_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """Return what must differ between any two rows of Democrats' or Republicans' votes."""
    row_keys = rows.filter([*RACE, *PLACE_PARTS, "name", "party_line", "write_in", "recipient"])
    if "name" in rows:
        # One person's spellings are one key, which messages quote as it was first typed.
        by_person = rows.groupby([*RACE, "recipient"])["name"]
        is_ticket = rows["recipient"].isin(["D", "R"])
        row_keys["name"] = rows["name"].where(is_ticket, by_person.transform("first"))
        row_keys["recipient"] = rows["recipient"].where(is_ticket, "")
    later_round = rows["round"].where(rows["round"] > FIRST_ROUND)
    # Rows whose unit was not understood are refused for that, and are no repeats of each other.
    is_compared = rows["party"].notna() & rows["unit"].notna()
    return row_keys.assign(round=later_round)[is_compared].replace("", None)


def _repeats_would_count(sheet: Sheet, rows: pd.DataFrame, are_counts: bool) -> bool:
    """Return whether any repeated row would be added up, as it is not if a total stands for it."""
    row_keys = _repeat_keys(rows)
    repeated_rows = row_keys.index[row_keys.duplicated(keep=False)]
    if repeated_rows.empty:
        return False
    return bool(rows_to_add_up(sheet.trial(), rows, are_counts)["row"].isin(repeated_rows).any())


def _repeats_are_parts(sheet: Sheet, rows: pd.DataFrame) -> bool:
    """Return whether places that are listed twice add up to the certified count, and note it.

    Two precincts can share a name, and a file may not say which rows are of votes by mail.
    """
    row_keys = _repeat_keys(rows)
    repeats = row_keys[row_keys.duplicated()]
    if repeats.empty or repeats[["county", "precinct"]].isna().all(axis=1).any():
        return False
    trial = replace(sheet.trial(), used={})
    table = _add_up(trial, rows_to_add_up(trial, rows, are_counts=True), are_counts=True)
    table = table.merge(repeats[RACE].drop_duplicates())
    if not ((part_of_certified(sheet.data, table) - 1).abs() < _CLOSEST_TO_CERTIFIED).all():
        return False
    sheet.notes.append(
        f"Places that are listed twice, as in row {repeats.index[0]}, are added up, since that "
        "gives the certified count."
    )
    return True


def _record_repeats(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Record a problem for each Democrat or Republican who is listed twice in the same place.

    Their votes would otherwise be added twice. An unused column that tells all such rows apart is
    offered as a further division of the vote, unless the repeats are too few for that to be why.
    """
    row_keys = _repeat_keys(rows)
    if not row_keys.duplicated().any():
        return
    if row_keys.duplicated(keep=False).mean() < _LEAST_PART_DIVIDED:
        sheet.refuse_repeats(row_keys)
        return
    free_parts = [part for part in ("county", "precinct", "mode") if not sheet.column(part)]
    unused = sheet.cells.columns.difference(list(sheet.used), sort=False)
    for column in unused if free_parts else []:
        cells = sheet.cells[column]
        is_label = not holds_numbers(cells) or re.search("fips|code|id$|name", column)
        labelled = row_keys.assign(label=cells[row_keys.index].to_numpy())
        if not is_label or labelled.duplicated().any():
            continue
        header = sheet.typed(column)
        if holds_dates(cells):
            _offer_latest_count(sheet, rows, column)
        else:
            sheet.offer({"column": {free_parts[0]: header}}, f"Votes are added up over {header}.")
    sheet.refuse_repeats(row_keys, "county")


def _offer_latest_count(sheet: Sheet, rows: pd.DataFrame, column: str) -> None:
    """Offer to keep the last report from each place, in a file that follows a count as it grows."""
    times = moments(sheet.trial(), column)[rows.index].set_axis(range(len(rows)))
    places = rows[[*RACE, *PLACE_PARTS]].reset_index(drop=True)
    is_outdated = times < times.groupby(first_rows(places)).transform("max")
    meaning = f"Only the latest {sheet.typed(column)} of each place is read."
    sheet.offers += row_offers.skipping(rows.index[is_outdated].unique(), meaning)


def _needs_both_sides(sheet: Sheet, table: pd.DataFrame) -> pd.Series:
    """Return which races must have sound figures for two sides: all but those known to lack one."""
    if sheet.data.races.office.nominees_by_race:
        return (table["dem"] > 0) & (table["rep"] > 0)
    return pd.Series(True, table.index)


def _record_impossible_results(
    sheet: Sheet, table: pd.DataFrame, race_by_row: pd.DataFrame, are_counts: bool
) -> None:
    """Record a problem for each race whose figures are missing or do not add up."""

    def record(is_faulty: pd.Series, fault: str) -> None:
        races = table.loc[is_faulty, RACE].itertuples(False, None)
        contests.record_race_faults(sheet, race_by_row, dict.fromkeys(races, fault))

    two_party = table["dem"] + table["rep"]
    contested = _needs_both_sides(sheet, table)
    if are_counts:
        is_tie = (table["dem"] == table["rep"]) & (two_party > 0)
        if is_tie.sum() >= _FEWEST_TIES and is_tie.mean() > 0.5:
            # The fault is in the column, so leaving out these rows would be no way past it.
            sheet.problems.append(
                f"{sheet.name}, row {int(is_tie.idxmax())}: both parties have the same votes, as "
                "if a total were read. Give their own."
            )
        record(contested & (two_party == 0), "nobody has a vote. Remove the row until they do.")
        is_too_small = table["total"] < two_party
        record(is_too_small, "the total is less than the two nominees' votes. Correct it.")
    else:
        is_impossible = (two_party > MOST_POINTS) | (contested & ~(two_party >= 1))
        record(is_impossible, "the shares do not add up to 100 or less. Give votes.")
    record(two_party.isna(), "a nominee has no result. Add it.")


def _total_of_shares(sheet: Sheet, table: pd.DataFrame) -> float:
    """Return 100 for shares of all votes, and NaN for two-party shares, which hide the total."""
    contested = table[_needs_both_sides(sheet, table)]
    leaves_room_for_others = contested["dem"] + contested["rep"] < _LEAST_TWO_PARTY_SUM
    return 100 if leaves_room_for_others.any() else np.nan


def latest_turnout(data: Dataset, rows: pd.DataFrame) -> Array:
    """Return the two-party vote in each row's unit, in its election or else the latest before.

    It serves to weigh states whose results are only shares. If the unit has no earlier result, its
    first result is used.
    """
    races = data.races
    votes = races.grid(data.outcomes["dem"] + data.outcomes["rep"])  # (elections, units)
    votes = pd.DataFrame(votes).ffill().bfill().to_numpy()
    return np.asarray(votes[races.cycles(rows["election"]), races.positions(rows["unit"])])
