"""Finding the two parties' columns in a wide file of polls or results."""

from collections.abc import Sequence

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import PARTY_WORDS, Nominees, party_of, words
from ballotbench.readers.elections import row_parties
from ballotbench.readers.elections.candidate_columns import holds_names

SIDE_COLUMNS = {"D": "dem", "R": "rep"}
"""The name of each side's column in our own tables, and in the user's hints."""


def find_party_columns(
    sheet: Sheet, nominees: Nominees, elections: Sequence[int]
) -> dict[str, list[str]]:
    """Return, for D and for R, the columns that may hold the party's votes or its share.

    Only the best kind of match is returned: a column that the user names, or else headers that are
    fully understood, such as `dem_votes`, or else headers that merely name a nominee.
    """
    roles = row_parties.roles(sheet, nominees, elections)
    columns_by_party = {}
    for party, hint_name in SIDE_COLUMNS.items():
        understood = []
        naming_nominee = []
        for column, role in roles.items():
            if holds_names(sheet.cells[column]):
                continue  # A column headed "Democrat" may hold the candidate's name.
            if role is None:
                if _names_nominee(sheet.header(column), party, nominees):
                    naming_nominee.append(column)
            elif role.party == party and role.kind in ("votes", "share", "figure"):
                understood.append(column)
        columns = [hint_name] if hint_name in sheet.hints.column else understood or naming_nominee
        if len(columns) > 1:
            columns = [column for column in columns if sheet.cells[column].notna().any()]
        columns_by_party[party] = columns
    return columns_by_party


def _names_nominee(header: str, party: str, nominees: Nominees) -> bool:
    """Return whether a header names the party's nominee, unlike one such as "Dem turnout"."""
    return party_of(header, nominees) == party and words(header, nominees)[0] not in PARTY_WORDS
