"""Whose figures a column holds by its header, and which side a cell names."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import (
    Nominees,
    Role,
    party_of,
    role_of,
    words,
    year_in,
)


def roles(sheet: Sheet, nominees: Nominees, elections: Sequence[int]) -> dict[str, Role | None]:
    """Return what each column that has not been read yet holds, judging by its header.

    That is its `Role`, such as the Democrat's share, or None if the header is not understood. A
    column whose header has a year outside `elections` is left out, so that a past result such as
    `dem_2016` is not read as this election's figure.
    """
    role_by_column = {}
    for column in sheet.cells:
        header = sheet.header(column)
        if column not in sheet.used and year_in(header) in (None, *elections):
            role_by_column[column] = role_of(column, header, nominees)
    return role_by_column


def sides(sheet: Sheet, column: str, nominees: Nominees) -> pd.Series:
    """Return D or R for each cell that names a party or a nominee, and NaN for any other.

    A cell that adds three or more words to another such cell is a phrase about the nominee, as
    "Convention bounce for Joe Biden" is beside "Joe Biden", and gets no side.
    """
    party_by_cell = {}
    words_by_cell = {}
    for cell in sheet.cells[column].dropna().unique():
        if party := party_of(cell, nominees):
            party_by_cell[cell] = party
            # Initials and words such as "of" do not count.
            words_by_cell[cell] = {word for word in words(cell, nominees) if len(word) > 2}
    for cell, cell_words in words_by_cell.items():
        shorter_cells = [other for other in words_by_cell.values() if other and other < cell_words]
        if any(len(cell_words - shorter - set(nominees)) >= 3 for shorter in shorter_cells):
            del party_by_cell[cell]
    return sheet.cells[column].map(party_by_cell).astype("str")
