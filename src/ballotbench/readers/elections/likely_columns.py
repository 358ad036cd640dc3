"""The columns whose cells could be what a file of polls or results lacks, to offer as hints."""

import re
from collections.abc import Iterable
from itertools import pairwise, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd

from ballotbench.core.names import alike, name_parts
from ballotbench.data.dataset import bundled
from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.dates import date_columns, dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import find_state
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, nominees_of, party_of
from ballotbench.readers.elections import row_parties, row_units
from ballotbench.readers.elections.candidate_columns import holds_names
from ballotbench.readers.elections.party_columns import SIDE_COLUMNS
from ballotbench.readers.offers import Offer

_MOST_OFFERS = 4
_MOST_NAMES = 20
_ROWS_SAMPLED = 200
_LEAST_CORRELATION_WITH_MAP = 0.4
_LARGEST_TYPICAL_SWING = 8
_FEWEST_STATES_IN_A_LIST = 8
_LEAST_TYPICAL_SUM, _LARGEST_TYPICAL_SUM = 70, 101
"""The bounds of what the two major candidates usually have together, in points."""


def column_offers(sheet: Sheet, holds: str, columns: Iterable[str]) -> list[Offer]:
    """Return an offer to read each of these columns as `holds`, such as `votes`."""
    headers = [sheet.typed(column) for column in columns][:_MOST_OFFERS]
    return [Offer({"column": {holds: name}}, f"{name} is read as {holds}.") for name in headers]


def number_columns(sheet: Sheet, among: Iterable[str] | None = None) -> list[str]:
    """Return the unused columns of numbers, leaving out codes and any that count the rows."""
    columns = []
    for column in sheet.cells if among is None else among:
        cells = sheet.cells[column]
        is_code = not {"id", "fips", "code"}.isdisjoint(str(column).split("_"))
        if column in sheet.used or is_code or not holds_numbers(cells):
            continue
        if not _counts_rows(cells):
            columns.append(str(column))
    return columns


def read_numbers(sheet: Sheet, columns: Iterable[str]) -> pd.DataFrame:
    """Return these columns as numbers, with no complaint about the cells that are none."""
    trial = sheet.trial()
    figures = {column: values.numbers(trial, column, "whole") for column in columns}
    return pd.DataFrame(figures, sheet.cells.index)


def _counts_rows(cells: pd.Series) -> bool:
    """Return whether a column goes up by one from each row to the next."""
    first_cells = cells.head(_ROWS_SAMPLED).to_numpy()
    steps = np.diff(pd.to_numeric(first_cells, errors="coerce"))
    steps = steps[~np.isnan(steps)]
    return len(steps) >= 2 and bool((steps == 1).all())


def share_columns(sheet: Sheet) -> list[str]:
    """Return the unused columns of numbers, or if any are as large as candidates' shares, those."""
    figures = read_numbers(sheet, number_columns(sheet))
    points = figures.mul(np.where(figures.max() <= 1, 100, 1))
    in_range = points.gt(_LEAST_TYPICAL_SUM / 2).mul(points.lt(_LEAST_TYPICAL_SUM)).mean()
    if in_range.any():
        in_range = in_range[in_range > 0]
    return list(in_range.sort_values(ascending=False, kind="stable").index)


def latest_dates_first(sheet: Sheet) -> list[str]:
    """Return the unused columns of dates. The last day of fieldwork is wanted, not the first."""
    typical = {column: dates(sheet.trial(), column).mean() for column in date_columns(sheet)}
    return list(pd.Series(typical, dtype="datetime64[s]").sort_values(ascending=False).index)


def side_offers(sheet: Sheet, found: dict[str, list[str]]) -> list[Offer]:
    """Return offers of a column for each party, given the ones that were `found` for each.

    Headers that mention a party come first. Without any, the cells cannot show which of two
    columns is the Democrat's, so both orders are offered.
    """
    numbers = of_this_office(sheet, number_columns(sheet))
    # A total may be a party's, as in `dem_total`, but is otherwise no candidate's.
    numbers = [
        column
        for column in numbers
        if "total" not in column or party_of(sheet.header(column), {}, anywhere=True)
    ]
    options = {}
    for party in PARTY_NAMES:
        mentioning = [c for c in numbers if party_of(sheet.header(c), {}, anywhere=True) == party]
        options[party] = found.get(party) or mentioning
    figures = read_numbers(sheet, {*numbers, *options["D"], *options["R"]})
    if all(options.values()):
        # Columns such as `dem_poll` and `rep_poll` come in the same order for both parties.
        pairs = list(zip(options["D"], options["R"], strict=False))
    elif any(options.values()):
        pairs = list(product(options["D"] or numbers, options["R"] or numbers))
        pairs = _possible_rivals(figures, [pair for pair in pairs if pair[0] != pair[1]])
    else:
        pairs = _possible_rivals(figures, list(permutations(numbers[:12], 2)))
    part_offers = []
    usual = _usual_shares(sheet)
    if not any(options.values()):
        part_offers = _part_and_total_offers(sheet, figures, pairs, usual)
        if part_offers and usual is not None:
            return part_offers
    if len(pairs) > 1 and usual is not None:
        pairs = _following_the_map(figures, pairs, usual)
    offers = []
    for pair in pairs[:_MOST_OFFERS]:
        dem, rep = map(sheet.typed, pair)
        hint = {SIDE_COLUMNS["D"]: dem, SIDE_COLUMNS["R"]: rep}
        offers.append(Offer({"column": hint}, f"{dem} is the Democrat and {rep} the Republican."))
    return offers + part_offers


def _part_and_total_offers(
    sheet: Sheet, figures: pd.DataFrame, pairs: list[tuple[str, str]], usual: pd.Series | None
) -> list[Offer]:
    """Offer the pairs of counts of which the second may be both parties' total, and not a rival.

    It must be the larger in every row. If there are enough states to tell, the part must also be
    near the party's usual share of the total.
    """
    offers = []
    for pair in pairs:
        part, total = (figures[column] for column in pair)
        if part.median() <= 100 or (part >= total).any():
            continue
        for party, dem_shares in (("D", 100 * part / total), ("R", 100 - 100 * part / total)):
            if usual is not None and not (
                dem_shares.corr(usual) > _LEAST_CORRELATION_WITH_MAP
                and (dem_shares - usual).abs().median() < _LARGEST_TYPICAL_SWING
            ):
                continue
            part_header, total_header = map(sheet.typed, pair)
            columns = {SIDE_COLUMNS[party]: part_header, "total": total_header}
            meaning = (
                f"{part_header} is the {PARTY_NAMES[party]} count, and {total_header} that of "
                "both parties together."
            )
            offers.append(Offer({"column": columns, "value": {"basis": "two-party"}}, meaning))
    return offers


def _usual_shares(sheet: Sheet) -> pd.Series | None:
    """Return the latest presidential result in each row's state, or None if there are few."""
    unit_column = row_units.unit_column(sheet)
    if not unit_column:
        return None
    states = values.each_distinct(sheet.cells[unit_column], row_units.finder(sheet))
    usual = states.map(bundled().outcomes["actual"].groupby("unit").last()).astype(float)
    return usual if usual.nunique() >= _FEWEST_STATES_IN_A_LIST else None


def _following_the_map(
    figures: pd.DataFrame, pairs: list[tuple[str, str]], usual: pd.Series
) -> list[tuple[str, str]]:
    """Keep the pairs of columns in which the first is stronger where Democrats usually are.

    All are kept if none does, as may be so for governors.
    """
    following = []
    for pair in pairs:
        dem, rep = (figures[column] for column in pair)
        shares = dem / (dem + rep)
        if shares.nunique() > 1 and shares.corr(usual) > _LEAST_CORRELATION_WITH_MAP:
            following.append(pair)
    return following or pairs


def party_offers(sheet: Sheet) -> list[Offer]:
    """Offer the unused columns whose cells name both parties, as that of each row's party."""
    if has_party_figures(sheet):  # Such a column then says who won a county, or holds its seat.
        return []
    unit_column = row_units.unit_column(sheet)
    columns = []
    for column in sheet.cells.select_dtypes("str").columns.difference(list(sheet.used)):
        parties = row_parties.sides(sheet, column, {})
        # A column of winners or incumbents has one party for each state, and not both.
        has_both = parties.groupby(sheet.cells[unit_column]).nunique().mean() > 1.5
        if has_both and parties.count() > len(parties) / 4:
            columns.append(column)
    return column_offers(sheet, "party", columns)


def candidate_offers(sheet: Sheet) -> list[Offer]:
    """Offer the unused columns whose cells are mostly nominees' names."""
    if has_party_figures(sheet):
        return []
    nominees = nominees_of(sheet.data)
    columns = []
    for column in sheet.cells.select_dtypes("str").columns.difference(list(sheet.used)):
        cells = sheet.cells[column]
        if not holds_names(cells) or row_units.unit_column(sheet) == column:
            continue
        surnames = values.each_distinct(cells, lambda cell: "".join(name_parts(cell)[-1:]))
        if surnames.nunique() > 1 and surnames.isin(nominees).mean() > 0.5:
            columns.append(column)
    return column_offers(sheet, "candidate", columns)


def has_party_figures(sheet: Sheet) -> bool:
    """Return whether both parties are named in the headers of columns of numbers."""
    parties = {column: party_of(sheet.header(column), {}, anywhere=True) for column in sheet.cells}
    naming_a_party = [column for column, party in parties.items() if party]
    return {parties[column] for column in number_columns(sheet, naming_a_party)} >= set(PARTY_NAMES)


def of_this_office(sheet: Sheet, columns: list[str]) -> list[str]:
    """Narrow the columns of a file that has several offices side by side, as in `gov_dem`.

    If two or more name the office being read, only those are kept. Else all are, but for those
    that name another office.
    """
    office = sheet.data.races.office
    named = {}
    for column in columns:
        # A single letter, as in `dem_p`, is too short to show an office.
        header_words = [word for word in column.split("_") if len(word) > 1]
        named[column] = [found for word in header_words for found in values.offices_in(word)]
    of_office = [column for column in columns if office in named[column]]
    if len(of_office) >= 2:
        return of_office
    return [column for column in columns if column in of_office or not named[column]]


def state_offers(sheet: Sheet, years: pd.Series | None) -> list[Offer]:
    """Offer the states that a file with no column of them seems to be of."""
    return _state_row_offers(sheet) or _offers_of_one_state(sheet, years)


def _state_row_offers(sheet: Sheet) -> list[Offer]:
    """Return an offer to keep the states' rows of a column that lists counties among them.

    Another column must tell the two apart, with one value that marks the rows of states only.
    """
    for column in sheet.cells.select_dtypes("str"):
        states = values.each_distinct(sheet.cells[column], row_units.finder(sheet))
        if not holds_names(sheet.cells[column]) or states.nunique() < _FEWEST_STATES_IN_A_LIST:
            continue
        for label in sheet.cells.columns.drop(column):
            groups = states.groupby(sheet.cells[label].astype("str"))
            only_states = groups.count() > 0.9 * groups.size()
            chosen = groups.nunique()[only_states]
            if chosen.max() >= _FEWEST_STATES_IN_A_LIST:
                header, value = sheet.typed(label), chosen.idxmax()
                hints = {"column": {"state": sheet.typed(column)}, "where": {header: value}}
                return [Offer(hints, f"The rows in which {header} is {value} are whole states.")]
    return []


def _offers_of_one_state(sheet: Sheet, years: pd.Series | None) -> list[Offer]:
    """Return offers of the state of a file that has no column for it.

    The file's name may hold the state, as `20181106__wv__general.csv` does. Where each race has
    its own nominees, so may the candidates' names.
    """
    stem = Path(sheet.name).stem.lower()
    pieces = re.findall("[a-z]+", stem)
    pairs = map(" ".join, pairwise(pieces))  # "west virginia" must come before "virginia".
    states = [find_state(piece) for piece in (*pairs, *pieces)]
    return offers_of_named_races(sheet, years) or [
        Offer({"value": {"state": state}}, f"The whole file is of {state}.")
        for state in dict.fromkeys(filter(None, states))
    ]


def offers_of_named_races(sheet: Sheet, years: pd.Series | None = None) -> list[Offer]:
    """Offer the races whose two nominees a file names, if it has no column of states."""
    if not sheet.data.races.office.nominees_by_race or row_units.unit_column(sheet):
        return []
    names = list(sheet.headers.values())
    for _, cells in sheet.cells.select_dtypes("str").items():
        if holds_names(cells):
            names += cells.value_counts().index[:_MOST_NAMES].tolist()
    nominees = sheet.data["nominees"].dropna(subset="unit")
    if years is not None:
        nominees = nominees[nominees["election"].isin(years)]
    is_named = nominees["name"].map(lambda nominee: any(alike(nominee, name) for name in names))
    named_in_race = is_named.groupby([nominees["unit"], nominees["election"]]).sum()
    races = named_in_race.index[named_in_race >= 2].tolist()
    return [_offer_of_race(unit, year, years is None) for unit, year in races]


def _offer_of_race(unit: str, year: int, lacks_year: bool) -> Offer:
    """Return the offer that the whole file is of the race whose nominees it names."""
    given = {"state": unit, "election": int(year)} if lacks_year else {"state": unit}
    return Offer({"value": given}, f"The whole file is of {unit} in {year}, by the nominees.")


def _possible_rivals(figures: pd.DataFrame, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Keep the pairs of columns that typically hold what a race's two major candidates get."""
    medians = figures.median()
    return [pair for pair in pairs if _could_be_rivals(medians[pair[0]], medians[pair[1]])]


def _could_be_rivals(first: float, second: float) -> bool:
    if not min(first, second) > 0.25 * max(first, second):
        return False
    if min(first, second) > 100:
        return True
    points = 100 * (first + second) if max(first, second) < 1 else first + second
    return bool(_LEAST_TYPICAL_SUM <= points <= _LARGEST_TYPICAL_SUM)
