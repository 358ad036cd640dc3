"""Finding who a poll is about, in a file that has a column of shares for each party.

Such a file often names the candidates in other columns, under any header. If those were passed
over, polls of hypothetical match-ups would be pooled with those of the real race.
"""

import re
from functools import partial
from itertools import product

import pandas as pd

from ballotbench.core.names import alike, name_parts
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import PARTY_WORDS, normalise, party_of
from ballotbench.readers.elections import contests, row_units

NAME_COLUMNS = {"D": "dem_name", "R": "rep_name"}
"""The columns that hold each side's candidate, until the match-ups have been checked."""
CANDIDATES = "candidates"
"""What `Sheet.used` calls a column that names a poll's candidates."""

_VERSUS = re.compile(r"(?i)[\s_-](?:vs?|versus)\.?[\s_-]+")
_BETWEEN_NAMES = re.compile(rf"{_VERSUS.pattern}|\s*/\s*|\s[-\u2013]\s")
_LABEL = re.compile(r"^.*:\s*")  # The start of "Ohio Senate: Brown vs. Moreno".
_NAME = re.compile(r"[^\W\d_][^\d@]{1,80}")
_CELLS_SAMPLED = 200
_LEAST_PART_NAMING_NOMINEES = 0.2
_PLAIN_HEADERS_OF_NAMES = ("nominee", "cand", "cand_name", "last_name", "surname")
_HEADER_OF_PEOPLE = re.compile(r"cand|nominee|opponent|challenger|match_?up")
_HEADER_OF_OTHER_PEOPLE = re.compile(
    r"sponsor|endors|partisan|internal|party|lead|winner|spread|margin|ahead|note|url|source"
    r"|advantage|favo|incumb|poll|firm|survey"
    r"|third|other|(^|_)(ind|lib|green)(ependent|ertarian)?(_|$)"
)
"""A column may name a candidate without saying who was polled, as the poll's leader does."""


def people_in(cell: object) -> list[str]:
    """Return the names in a cell: one, or several in a match-up such as "Brown vs. Moreno"."""
    text = _LABEL.sub("", str(cell))
    return [name.strip() for name in _BETWEEN_NAMES.split(text) if name.strip()]


def holds_names(cells: pd.Series) -> bool:
    """Return whether most of a column's filled cells are words, and not figures."""
    filled = cells.dropna()
    sample = filled.iloc[:: 1 + len(filled) // _CELLS_SAMPLED].tolist()
    return (
        sum(bool(_NAME.fullmatch(_LABEL.sub("", str(cell)))) for cell in sample) > len(sample) / 2
    )


def match_up_column(sheet: Sheet) -> str | None:
    """Return a column in which most cells read as "Brown vs. Moreno" does, if there is one."""
    for column in sheet.cells.select_dtypes("str"):
        cells = sheet.cells[column].dropna()
        if cells.str.contains(_VERSUS).mean() > 0.5 and holds_names(cells):
            return str(column)
    return None


def adopt_candidate_column(sheet: Sheet) -> None:
    """Take an unused column for the candidates of a long file, if its cells name the nominees.

    Without it, a nominee's votes on a minor party's line would be lost, and rivals of one party
    could not be told apart. A surname alone is weak evidence, as counties bear such names too, so
    most of its rows must also have the nominee's party.
    """
    if sheet.column("candidate"):
        return
    party_column = sheet.column("party")
    office = sheet.data.races.office
    nominees = sheet.data["nominees"]
    nominees = nominees[nominees["office"] == office.name]
    known = set(zip(nominees["name"].map(_surname), nominees["party"], strict=True))
    parties = pd.Series()
    if party_column:
        parties = values.each_distinct(sheet.cells[party_column], partial(party_of, nominees={}))
    for column in sheet.cells.select_dtypes("str").columns.difference(list(sheet.used)):
        cells = sheet.cells[column]
        is_candidate = column in _PLAIN_HEADERS_OF_NAMES and column != row_units.unit_column(sheet)
        if not is_candidate and parties.nunique() == 2:
            surnames = values.each_distinct(cells, _surname)[parties.notna()]
            fits = pd.Series(
                [pair in known for pair in zip(surnames, parties.dropna(), strict=True)]
            )
            # A place has rows of both parties, and a person of only one.
            is_partisan = parties.dropna().groupby(cells).nunique().eq(1).mean() > 0.9
            is_candidate = fits.mean() > 0.5 and is_partisan
        if is_candidate and holds_names(cells):
            sheet.cells = sheet.cells.rename(columns={column: "candidate"})
            sheet.headers["candidate"] = sheet.typed(column)
            sheet.notes.append(f"{sheet.typed(column)} is taken for the candidates' names.")
            return


def _surname(name: str) -> str:
    return "".join(name_parts(name)[-1:])


def read_candidates(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Return each row's `NAME_COLUMNS`, which are blank where no column names the candidate."""
    races = polls[contests.RACE].dropna()
    nominees = {race: _nominees(sheet, *race) for race in set(races.itertuples(False, None))}
    columns = _find_candidate_columns(sheet, races, nominees)
    sheet.used |= dict.fromkeys(columns, CANDIDATES)
    header_sides = [party_of(sheet.header(column), {}, anywhere=True) for column in columns]

    names = {}
    with_cells = pd.concat([races, sheet.cells.loc[races.index, columns]], axis=1)
    for row, year, unit, *cells in with_cells.itertuples():
        people = [
            (name, side)
            for cell, side in zip(cells, header_sides, strict=True)
            if pd.notna(cell)
            for name in people_in(cell)
        ]
        names[row] = _by_side(people, nominees[year, unit])
    table = pd.DataFrame(list(names.values()), list(names), list(NAME_COLUMNS), "str")
    return table.rename(columns=NAME_COLUMNS).reindex(polls.index)


def _nominees(sheet: Sheet, year: int, unit: str) -> list[tuple[str, str]]:
    """Return the name and the side of everybody who has been a nominee in a race."""
    office = sheet.data.races.office
    if office.nominees_by_race:
        return [(name, side) for side, name in contests.nominees_in(sheet.data, year, unit).items()]
    rows = sheet.data["nominees"]
    rows = rows[(rows["election"] == year) & (rows["office"] == office.name)]
    return list(zip(rows["name"], rows["party"], strict=True))


def _find_candidate_columns(
    sheet: Sheet, races: pd.DataFrame, nominees: dict[tuple[int, str], list[tuple[str, str]]]
) -> list[str]:
    """Return the unused columns that name the candidates, as their cells or headers show."""
    match_ups = match_up_column(sheet)
    columns = []
    for column in sheet.cells.select_dtypes("str"):
        cells = sheet.cells[column]
        header = normalise(sheet.header(column))
        # A column such as "Race" may give both the office and the match-up.
        is_free = column not in sheet.used or column == match_ups
        if not is_free or _HEADER_OF_OTHER_PEOPLE.search(header) or not holds_names(cells):
            continue
        if cells.dropna().str.lower().isin([*values.TRUE_WORDS, "no", "false"]).any():
            continue  # A flag, such as `dem_incumbent`.
        rows_by_entry = races.assign(cell=cells).dropna().value_counts()
        naming_nominee = sum(
            count
            for (year, unit, cell), count in rows_by_entry.items()
            if any(alike(*pair) for pair in product(people_in(cell), dict(nominees[year, unit])))
        )
        # One cell shows little, since a pollster can share a nominee's name, as Harris does.
        names_nominees = naming_nominee > _LEAST_PART_NAMING_NOMINEES * rows_by_entry.sum()
        is_party = header.removesuffix("_name") in PARTY_WORDS
        if column == match_ups or names_nominees or is_party or _HEADER_OF_PEOPLE.search(header):
            columns.append(str(column))
    return columns


def _by_side(
    people: list[tuple[str, str | None]], nominees: list[tuple[str, str]]
) -> dict[str, str]:
    """Return the candidate of each side, from a poll's names and the side of each one's header.

    A name whose side nothing shows takes a side that is left, so that it is compared with that
    side's nominee. Any further name is a third candidate's.
    """
    by_side: dict[str, str] = {}
    unplaced = []
    for name, header_side in people:
        nominee_side = next((side for nominee, side in nominees if alike(name, nominee)), None)
        if side := header_side or nominee_side or party_of(name, {}):
            by_side.setdefault(side, name)
        else:
            unplaced.append(name)
    free_sides = [side for side in NAME_COLUMNS if side not in by_side]
    return by_side | dict(zip(free_sides, unplaced, strict=False))
