"""The columns whose cells could be what a file of polls or results lacks, to offer as hints."""

import re
from collections.abc import Iterable
from itertools import pairwise, permutations, product
from pathlib import Path

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import are_field_dates, dates
from ballotbench.readers.cells.names import alike
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, party_of
from ballotbench.readers.elections import keys
from ballotbench.readers.elections.party_columns import SIDE_COLUMNS
from ballotbench.readers.offers import Offer

_MOST_OFFERS = 4
_MOST_NAMES = 20
_LEAST_TYPICAL_SUM, _LARGEST_TYPICAL_SUM = 70, 101
"""The bounds of what the two major candidates usually have together, in points."""


def column_offers(sheet: Sheet, holds: str, columns: Iterable[str]) -> list[Offer]:
    """Return an offer to read each of these columns as `holds`, such as `votes`."""
    headers = [sheet.typed(column) for column in columns][:_MOST_OFFERS]
    return [Offer({"column": {holds: name}}, f"{name} is read as {holds}.") for name in headers]


def number_columns(sheet: Sheet) -> list[str]:
    """Return the unused columns that mostly hold numbers, leaving out any that count the rows."""
    columns = []
    for column in sheet.cells.columns.difference(list(sheet.used), sort=False):
        numbers = values.numbers(sheet.trial(), column, "small").fillna(
            values.numbers(sheet.trial(), column, "whole")
        )
        counts_rows = len(numbers) > 2 and numbers.diff().dropna().eq(1).all()
        is_identifier = any(word in column.split("_") for word in ("id", "fips", "code"))
        if numbers.notna().mean() > 0.5 and not counts_rows and not is_identifier:
            columns.append(str(column))
    return columns


def date_columns(sheet: Sheet) -> list[str]:
    """Return the unused columns that hold dates, with the latest first.

    Of the first and the last day of a poll's fieldwork, the last is the one that is wanted.
    """
    latest = {}
    field_dates = []
    numbers = number_columns(sheet)
    for column in sheet.cells.columns.difference([*sheet.used, *numbers], sort=False):
        days = dates(sheet.trial(), column)
        if days.notna().mean() > 0.5:
            latest[column] = days.mean()
        elif are_field_dates(sheet.cells[column]):
            field_dates.append(column)
    by_date = sorted(latest, key=lambda column: latest[column], reverse=True)
    # The day of the election is later still, but is the same in every row.
    by_date.sort(key=lambda column: sheet.cells[column].nunique() == 1)
    return [*by_date, *field_dates]


def side_offers(sheet: Sheet, found: dict[str, list[str]]) -> list[Offer]:
    """Return offers of a column for each party, given the ones that were `found` for each.

    Headers that mention a party come first. Without any, the cells cannot show which of two
    columns is the Democrat's, so both orders are offered.
    """
    numbers = number_columns(sheet)
    options = {}
    for party in PARTY_NAMES:
        mentioning = [c for c in numbers if party_of(sheet.header(c), {}, anywhere=True) == party]
        options[party] = found.get(party) or mentioning
    if all(options.values()):
        # Columns such as `dem_poll` and `rep_poll` come in the same order for both parties.
        pairs = list(zip(options["D"], options["R"], strict=False))
    elif any(options.values()):
        pairs = list(product(options["D"] or numbers, options["R"] or numbers))
        pairs = [pair for pair in pairs if pair[0] != pair[1] and _could_be_rivals(sheet, *pair)]
    else:
        pairs = [pair for pair in permutations(numbers[:12], 2) if _could_be_rivals(sheet, *pair)]
    offers = []
    for pair in pairs[:_MOST_OFFERS]:
        dem, rep = map(sheet.typed, pair)
        hint = {SIDE_COLUMNS["D"]: dem, SIDE_COLUMNS["R"]: rep}
        offers.append(Offer({"column": hint}, f"{dem} is the Democrat and {rep} the Republican."))
    return offers


def require_states(sheet: Sheet, years: pd.Series | None) -> None:
    """Refuse a file that has no column of states, and offer the state that it seems to be of."""
    if not keys.unit_column(sheet) and (offers := _state_offers(sheet, years)):
        raise sheet.error("no column names the states. Give the file's state.", offers)


def _state_offers(sheet: Sheet, years: pd.Series | None) -> list[Offer]:
    """Return offers of the state of a file that has no column for it.

    The file's name may hold the state, as `20181106__wv__general.csv` does. Where each race has
    its own nominees, so may the candidates' names.
    """
    stem = Path(sheet.name).stem.lower()
    pieces = re.findall("[a-z]+", stem)
    pairs = map(" ".join, pairwise(pieces))  # "west virginia" must come before "virginia".
    states = [find_state(piece) for piece in (*pairs, *pieces)]
    if sheet.data.races.office.nominees_by_race:
        names = list(sheet.headers.values())
        if column := sheet.column("candidate"):
            names += sheet.cells[column].astype("str").value_counts().index[:_MOST_NAMES].tolist()
        nominees = sheet.data["nominees"].dropna(subset="unit")
        if years is not None:
            nominees = nominees[nominees["election"].isin(years)]
        is_named = nominees["name"].map(lambda nominee: any(alike(nominee, n) for n in names))
        named_in_race = is_named.groupby([nominees["unit"], nominees["election"]]).sum()
        states = [unit for unit, _ in named_in_race.index[named_in_race >= 2]] or states
    return [
        Offer({"value": {"state": state}}, f"The whole file is of {state}.")
        for state in dict.fromkeys(filter(None, states))
    ]


def _could_be_rivals(sheet: Sheet, column: str, other_column: str) -> bool:
    """Return whether two columns typically hold what the two major candidates of a race get."""
    first, second = (
        values.numbers(sheet.trial(), name, "whole").median() for name in (column, other_column)
    )
    if not min(first, second) > 0.25 * max(first, second):
        return False
    if min(first, second) > 100:
        return True
    points = 100 * (first + second) if max(first, second) < 1 else first + second
    return bool(_LEAST_TYPICAL_SUM <= points <= _LARGEST_TYPICAL_SUM)
