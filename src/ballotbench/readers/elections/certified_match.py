"""Recognising the election or the state of a file of results that does not state it.

The file's votes are added up and compared with the bundled certified counts. A match is only
offered to the user, and none of the certified figures enters the result.
"""

from functools import partial

import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state
from ballotbench.readers.cells.vocabulary import party_of
from ballotbench.readers.elections import row_offices, row_units
from ballotbench.readers.elections.certified_shares import matching_elections
from ballotbench.readers.elections.completeness import FEWEST_CERTIFIED_VOTES
from ballotbench.readers.elections.likely_columns import number_columns, read_numbers
from ballotbench.readers.offers import Offer

_TOLERANCE_IN_A_KNOWN_STATE = 0.005
_TOLERANCE_IN_ANY_STATE = 0.0002
"""A file without states is compared with every race, so a match must be too close for chance."""
_MOST_PARTIES = 100
_MANY_STATES = 5
_ANY_STATE = ""


def certified_offers(sheet: Sheet, years: pd.Series | None = None) -> list[Offer]:
    """Offer the election, and the state if none is named, whose certified count the file holds.

    `years` has each row's election, if that is known.
    """
    unit_column = row_units.unit_column(sheet)
    if not unit_column and sum(bool(find_state(name)) for name in sheet.cells) >= _MANY_STATES:
        return []  # Each column is a state, so no one state is the file's.
    if years is None and (elections := matching_elections(sheet)):
        return [_offer_of_election(sheet, year) for year in elections]
    if unit_column:
        states = values.each_distinct(sheet.cells[unit_column], row_units.finder(sheet))
        tolerance = _TOLERANCE_IN_A_KNOWN_STATE
    else:
        states = pd.Series(_ANY_STATE, sheet.cells.index)
        tolerance = _TOLERANCE_IN_ANY_STATE
    races = _matching_races(sheet, _sums_by_state(sheet, states), tolerance)
    if years is not None:
        races = races[races["election"].isin(years)]

    offers = []
    if unit_column:
        for year, matches in races["election"].value_counts().items():
            if matches > states.nunique() / 2:
                offers.append(_offer_of_election(sheet, int(str(year))))
        return offers
    for year, unit in races.itertuples(index=False):
        given = _election_hints(sheet, int(year)) if years is None else {}
        meaning = f"The file is of {unit} in {year}, as its votes match the certified count."
        offers.append(Offer({"value": {**given, "state": unit}}, meaning))
    return offers


def _offer_of_election(sheet: Sheet, year: int) -> Offer:
    meaning = f"The file is of {year}, as its votes match that year's certified count."
    return Offer({"value": _election_hints(sheet, year)}, meaning)


def _election_hints(sheet: Sheet, year: int) -> dict[str, object]:
    """Return the `value` hints that date a file.

    A folder's file of a presidential year is taken as the president's, unless it names its office.
    """
    office = sheet.data.races.office
    could_be_mistaken = office.nominees_by_race and sheet.hints.from_yaml and not is_midterm(year)
    if could_be_mistaken and not row_offices.office_column(sheet):
        return {"election": year, "office": office.name}
    return {"election": year}


def _sums_by_state(sheet: Sheet, states: pd.Series) -> dict[str, list[float]]:
    """Return each state's sums that could be a party's vote, in a wide file or in a long one."""
    figures = read_numbers(sheet, number_columns(sheet))
    tables = [figures.groupby(states).sum()]
    for _, cells in sheet.cells.select_dtypes("str").items():
        if cells.nunique() <= _MOST_PARTIES:
            parties = values.each_distinct(cells, partial(party_of, nominees={}))
            if parties.nunique() == 2:
                by_party = figures.groupby([states, parties])
                # If the file has totals among its rows, a party's largest figure is its vote.
                tables += [by_party.sum().droplevel(1), by_party.max().droplevel(1)]
    by_state = pd.concat(tables).groupby(level=0)
    return {str(state): sums.to_numpy().ravel().tolist() for state, sums in by_state}


def _matching_races(sheet: Sheet, sums: dict[str, list[float]], tolerance: float) -> pd.DataFrame:
    """Return the election and unit of each race whose two counts are both among the `sums`."""
    office = sheet.data.races.office
    certified = bundled(office).outcomes[["dem", "rep"]]
    certified = certified[certified.min(axis=1) >= FEWEST_CERTIFIED_VOTES].reset_index()
    matches = []
    for year, unit, dem, rep in certified.itertuples(index=False):
        state = unit[:2] if office.named_by_state else unit
        found = sums.get(state) or sums.get(_ANY_STATE, [])
        if all(any(abs(one / votes - 1) < tolerance for one in found) for votes in (dem, rep)):
            matches.append((year, unit))
    return pd.DataFrame(matches, columns=["election", "unit"])
