"""Whose figures each row of a forecast holds: its candidate's, or its favourite's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import first_rows
from ballotbench.readers.cells.vocabulary import Kind, Role
from ballotbench.readers.elections import contests
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.figures import read_figures
from ballotbench.readers.forecasts.headers import (
    POINT_FORECASTS,
)
from ballotbench.readers.offers import Offer, UnclearFile

_EVEN_RACE = {Kind.PROBABILITY: 0.5, Kind.MARGIN: 50, Kind.SHARE: 50}
"""Each figure in a tied race, as `read_figures` returns it. A favourite's is never lower."""
_MAX_OTHER_CANDIDATES_NAMED = 8


class RowLabels(NamedTuple):
    """A column that says what each row's figures are: whose they are, or at what level."""

    column: str
    by_row: pd.Series


def find_favourites(context: Context, roles: list[Role]) -> RowLabels | None:
    """Return the party of each row's favourite, if the figures are the favourite's.

    In "Texas, Trump, 90%" the chance is the favourite's, but in "Texas, Trump, 10%" it is one
    party's throughout, and the result is None. A file that could be either is refused.
    """
    sheet = context.sheet
    column = sheet.column("favourite") or sheet.column("winner")
    if context.options.party or all(role.party for role in roles):
        return None
    if not column:
        _refuse_unread_favourites(context, roles)
        return None
    parties = context.sides_favoured(column)
    shows_underdog = [
        _falls_below_even(context, role)
        for role in roles
        if not role.party and role.kind in _EVEN_RACE
    ]
    if "favourite" not in sheet.hints.column:
        # If the Democrat is always the favourite, both readings give the same forecast.
        if not (parties == "R").any() or all(shows_underdog):
            return None
        headers_name_a_party = any(role.party for role in roles)
        if any(shows_underdog) or headers_name_a_party or not sheet.column("favourite"):
            raise _favourite_or_party_error(context, [column], roles)
    unknown_favourite = parties.isna() & context.needs_a_side
    sheet.complain(unknown_favourite, column, "is no nominee or party. Name the favourite.")
    return RowLabels(column, parties)


def _refuse_unread_favourites(context: Context, roles: list[Role]) -> None:
    """Refuse figures that never show an underdog, beside an unread column that names Republicans.

    Whatever its header, that column may say whose figures each row holds.
    """
    sheet = context.sheet
    if sheet.column("party") or sheet.column("candidate") or context.keys.duplicated().any():
        return
    columns = [
        column for column, sides in contents.side_columns(context).items() if (sides == "R").any()
    ]
    unnamed = [role for role in roles if not role.party and role.kind in _EVEN_RACE]
    if columns and not all(_falls_below_even(context, role) for role in unnamed):
        raise _favourite_or_party_error(context, columns, roles)


def _favourite_or_party_error(
    context: Context, columns: list[str], roles: list[Role]
) -> UnclearFile:
    """Return the refusal of figures that may be those of the side named in one of the columns."""
    sheet = context.sheet
    header = sheet.typed(columns[0])
    hint = sheet.hints.advice("column", "favourite", header)
    offers = [contents.offer_of_sides(context, column) for column in columns]
    # A margin with a sign, or a share under 50, is one party's even if the chance is the leader's.
    if any(role.kind in POINT_FORECASTS and _falls_below_even(context, role) for role in roles):
        offers.insert(0, contents.LEADERS_CHANCES)
    return sheet.error(
        f"the figures could be those of each row's {header}, or one party's. "
        f"Say which with {hint} or --party dem, or put the party in their headers.",
        [
            *offers,
            Offer({"party": "dem"}, "The figures are the Democrat's in every row."),
        ],
    )


def _falls_below_even(context: Context, role: Role) -> bool:
    """Return whether a column has a losing figure in any row, as a favourite's column cannot."""
    figures = read_figures(context, context.sheet.trial(), [replace(role, party="D")])
    return bool((figures.iloc[:, 0] < _EVEN_RACE[role.kind]).any())


def find_party_column(context: Context, roles: list[Role]) -> RowLabels | None:
    """Return the party whose figures each row holds, if a party or candidate column says so.

    Return None if there is no such column, or if the headers or `--party` say whose they are.
    """
    sheet = context.sheet
    party_is_stated = bool(context.options.party) or all(role.party for role in roles)
    labels = _first_column_naming_parties(context, roles, party_is_stated)
    if labels is None:
        return None
    column, parties = labels
    if any(role.party for role in roles):
        if party_is_stated:
            return None
        raise sheet.error(
            f"{sheet.typed(column)} and the headers both name parties. Give --party.",
            [contents.offer_to_ignore(context, column)],
        )
    if sheet.data.races.office.nominees_by_race:
        # A party can have several candidates in a race, so the names tell the rows apart.
        column = sheet.column("candidate") or column
    values.require(sheet.part(parties.isna()), column)
    _note_other_candidates(context, sheet.cells[column][parties.isna()])
    return RowLabels(column, parties)


def _first_column_naming_parties(
    context: Context, roles: list[Role], party_is_stated: bool
) -> RowLabels | None:
    """Return the column that says whose figures each row holds, and each row's party, or None.

    The party column is tried first, and then the candidate column. Where each race has its own
    nominees, unknown names could be of either party. The file is then refused, unless the headers
    or `--party` state whose figures they are (`party_is_stated`).
    """
    sheet = context.sheet
    nominees_by_race = sheet.data.races.office.nominees_by_race
    for column in filter(None, [sheet.column("party"), sheet.column("candidate")]):
        if nominees_by_race:
            parties = _leading_candidates(context, roles)
        else:
            parties = context.parties_named(sheet, column)
        if parties.notna().any():
            return RowLabels(column, parties)
        if nominees_by_race and not party_is_stated:
            raise sheet.error(
                f"{sheet.typed(column)} names no party, and no nominee that is known. "
                "Add a party column, or give --party.",
                [
                    *_party_column_offers(context),
                    contents.offer_to_ignore(context, column, last_resort=True),
                ],
            )
    return None


def _party_column_offers(context: Context) -> list[Offer]:
    """Return an offer for each unread column that could give the candidates' parties."""
    headers = map(context.sheet.typed, contents.side_columns(context))
    return [
        Offer({"column": {"party": header}}, f"{header} is each candidate's party.")
        for header in headers
    ]


def _note_other_candidates(context: Context, names: pd.Series) -> None:
    """Tell the user which candidates are not scored, since they stand for neither major party."""
    names = names.dropna().astype("str")
    if len(names):
        listed = ", ".join(names.unique()[:_MAX_OTHER_CANDIDATES_NAMED])
        context.sheet.notes.append(
            f"Other candidates, not scored, from row {names.index[0]}: {listed}"
        )


def _leading_candidates(context: Context, roles: list[Role]) -> pd.Series:
    """Return "D" or "R" for the rows of the one candidate who stands for each party in a race.

    A party can have several candidates, as in Louisiana, but only one is scored. That is its
    nominee if one is known, and otherwise its candidate with the highest forecast share or chance.
    The result is missing for all other candidates.
    """
    sheet = context.sheet
    names = sheet.text("candidate")
    nominees_parties = context.race_nominee_parties(names)
    parties = nominees_parties.fillna(contests.parties(sheet))

    measures_strength = (Kind.SHARE, Kind.SHARE_OR_PROBABILITY, Kind.PROBABILITY)
    ranking_role = next((role for role in roles if role.kind in measures_strength), roles[0])
    strength = values.numbers(sheet.trial(), ranking_role.column, "small").fillna(0)
    strength = strength.mask(nominees_parties.notna(), np.inf)
    strongest_first = names[strength.sort_values(ascending=False, kind="stable").index]
    leaders = strongest_first.groupby([first_rows(context.keys), parties]).transform("first")
    return parties.where(names == leaders.reindex(names.index))
