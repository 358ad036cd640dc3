"""Forecasts with a column for each figure, and a row for each state or each candidate in it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.readers.cells import row_offers, values
from ballotbench.readers.cells.sheet import first_rows
from ballotbench.readers.cells.units import SPECIAL
from ballotbench.readers.cells.vocabulary import Kind, Role, as_per_cent
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.figures import read_figures
from ballotbench.readers.forecasts.headers import (
    INTERVAL_ENDS,
    POINT_FORECASTS,
    describe_role,
    with_levels,
    with_parties,
    without_redundant_roles,
)
from ballotbench.readers.forecasts.options import ALL_VOTE
from ballotbench.readers.offers import Offer, UnclearFile

_EVEN_RACE = {Kind.PROBABILITY: 0.5, Kind.MARGIN: 50, Kind.SHARE: 50}
"""Each figure in a tied race, as `read_figures` returns it. A favourite's is never lower."""
_REPEATS_AMONG_DRAWS = 0.9
"""The part of the rows that repeat a race, if each race has ten draws."""
_MAX_LEVELS = 50
_MAX_OTHER_CANDIDATES_NAMED = 8


class _Labels(NamedTuple):
    """A column that says what each row's figures are: whose they are, or at what level."""

    column: str
    by_row: pd.Series


class _RowGroup(NamedTuple):
    """Rows in which the columns have the same roles, such as the Democrat's rows."""

    rows: pd.Series
    roles: list[Role]


def read_by_state(context: Context, roles: list[Role]) -> pd.DataFrame:
    """Return a row for each forecast of a race, with its keys and figures such as `D share`.

    The file may spread one forecast over a row for each party and a row for each level of its
    intervals. Or each row may hold the figures of whichever party it names as the favourite.
    """
    sheet = context.sheet
    favourites = _find_favourites(context, roles)
    parties = favourites or _find_party_column(context, roles)
    row_keys = [context.keys]
    if parties:
        sheet.used[parties.column] = "whose figures a row holds"
        context.side_column = parties.column
        groups = [_party_group(parties, party, roles) for party in ("D", "R")]
        if not favourites:
            row_keys.append(parties.by_row.fillna(sheet.cells[parties.column]))
    else:
        groups = [_RowGroup(pd.Series(True, sheet.cells.index), with_parties(context, roles))]
    levels = _find_level_column(context, roles)
    if levels:
        sheet.used[levels.column] = "the interval's level"
        groups = _split_by_level(groups, levels.by_row)
        row_keys.append(levels.by_row)
    all_keys = pd.concat(row_keys, axis=1, ignore_index=True)
    if not parties:
        _offer_party_columns(context, all_keys)
    _offer_special_races(context, all_keys)
    _offer_draw_columns(context, all_keys, roles)
    sheet.refuse_repeats(all_keys, may_be="forecaster")

    groups = [
        _RowGroup(group.rows, with_levels(context, without_redundant_roles(context, group.roles)))
        for group in groups
    ]
    parts = _read_groups(context, groups, scale_by_whole_column=bool(favourites))
    _record_roles(context, groups[0].roles, party_varies=bool(parties), level_varies=bool(levels))
    sheet.check()
    if parties or levels:
        return context.merge_rows(parts)
    return context.keys.join(parts[0])


def _offer_party_columns(context: Context, row_keys: pd.DataFrame) -> None:
    """If a race has several rows, offer any unread column that gives them to different parties."""
    if not row_keys.duplicated().any():
        return
    sheet = context.sheet
    for column, sides in contents.side_columns(context).items():
        if sides.groupby(first_rows(row_keys)).nunique().mean() > 1.5:
            header = sheet.typed(column)
            has_parties = keys.sides(sheet, column, {}).notna().any()
            holds = "party" if has_parties else "candidate"
            sheet.offer({"column": {holds: header}}, f"{header} says whose figures a row holds.")


def _offer_special_races(context: Context, row_keys: pd.DataFrame) -> None:
    """If a state with two races has rows that seem to repeat, offer ways to tell them apart.

    Either of two texts in which the rows differ, such as incumbents' names, may mark the special.
    """
    sheet = context.sheet
    repeated = row_keys.duplicated(keep=False)
    if not repeated.any() or not sheet.data.races.office.has_seat_classes:
        return
    states = context.keys["unit"].str[:2]
    specials = context.keys.assign(unit=states + f"-{SPECIAL}")
    unclear = repeated & contests.has_race(sheet, specials)
    if not unclear.any():
        return
    state = states[unclear].iloc[0]
    unit_column = str(keys.unit_column(sheet))
    for column in [unit_column, *contents.unread_columns(context)]:
        cells = sheet.cells[column]
        labels = cells[unclear & (states == state)].dropna().unique()
        if (
            len(labels) != 2
            or not contents.holds_words(cells)
            or cells[~unclear].isin(labels).any()
        ):
            continue
        # A label says more than the order of the rows does.
        sheet.offers[:] = [
            offer for offer in sheet.offers if "special" not in offer.hints.get("value", {})
        ]
        for label in reversed(labels):
            hints = {"rename": {label: f"{state}-{SPECIAL}"}}
            if column != unit_column:
                hints["column"] = {"class": sheet.typed(column)}
            sheet.offer(hints, f"{label} marks the special election in {state}.")
        break
    sheet.offers += row_offers.leaving_out(sheet.cells, sheet.headers, unclear.index[unclear])


def _offer_draw_columns(context: Context, row_keys: pd.DataFrame, roles: list[Role]) -> None:
    """If each race has very many rows, offer a column that numbers them as that of simulations."""
    if row_keys.duplicated().mean() < _REPEATS_AMONG_DRAWS:
        return
    sheet = context.sheet
    figure_columns = {role.column for role in roles}
    for column in contents.unread_columns(context):
        cells = sheet.cells[column]
        if column in figure_columns or not cells.astype("str").str.fullmatch(r"\D*\d+").all():
            continue
        if not row_keys.assign(draw=cells).duplicated().any():
            header = sheet.typed(column)
            sheet.offer({"column": {"draw": header}}, f"{header} numbers the simulations.")
            return


def _party_group(parties: _Labels, party: str, roles: list[Role]) -> _RowGroup:
    """Return the rows that hold one party's figures, with every column's role given that party."""
    return _RowGroup(parties.by_row == party, [replace(role, party=party) for role in roles])


def _split_by_level(groups: list[_RowGroup], row_levels: pd.Series) -> list[_RowGroup]:
    """Split each group of rows into one group for each level of interval, such as 80% or 95%.

    This is for a file with the columns `lower`, `upper` and `level`. A group is a set of rows in
    which the columns mean the same (have the same roles), and the meaning of `lower` and `upper`
    depends on the row's level.
    """
    level_groups = []
    for group in groups:
        for level in row_levels.dropna().unique():
            roles = [
                replace(role, level=level) if role.kind in INTERVAL_ENDS else role
                for role in group.roles
            ]
            level_groups.append(_RowGroup(group.rows & (row_levels == level), roles))
    return level_groups


def _read_groups(
    context: Context, groups: list[_RowGroup], scale_by_whole_column: bool
) -> list[pd.DataFrame]:
    """Return the numbers in each group of rows, such as the Democrat's and the Republican's.

    Whether a column is in fractions or per cent is judged from the group's rows alone, unless
    `scale_by_whole_column` is true. That is for a file of the favourites' figures, in which all
    rows are alike and one party may have too few to judge by.
    """
    parts = []
    for rows, roles in groups:
        if not rows.any():
            continue
        if scale_by_whole_column:
            parts.append(read_figures(context, context.sheet, roles)[rows])
        else:
            parts.append(read_figures(context, context.sheet.part(rows), roles))
    return parts


def _record_roles(
    context: Context, roles: list[Role], party_varies: bool, level_varies: bool
) -> None:
    """Record what each column was read as, for the account of the file that the user is shown.

    A party or a level that varies from row to row is left out of a column's description. If a
    header says that its shares are of all votes, that is also assumed for the whole file.
    """
    context.roles = roles
    for role in roles:
        if role.basis == ALL_VOTE:
            context.assume_all_vote_basis()
        party = None if party_varies else role.party
        level = None if level_varies else role.level
        context.sheet.used[role.column] = describe_role(replace(role, party=party, level=level))


def _find_favourites(context: Context, roles: list[Role]) -> _Labels | None:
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
    return _Labels(column, parties)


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


def _find_party_column(context: Context, roles: list[Role]) -> _Labels | None:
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
    return _Labels(column, parties)


def _first_column_naming_parties(
    context: Context, roles: list[Role], party_is_stated: bool
) -> _Labels | None:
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
            return _Labels(column, parties)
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


def _find_level_column(context: Context, roles: list[Role]) -> _Labels | None:
    """Return the column that gives each row's level of interval, and those levels in per cent.

    This is for a file with plain `lower` and `upper` columns and a row for each level, such as 80
    and 95. Return None if there is no such column, or if the headers or `--level` give the level.
    """
    sheet = context.sheet
    column = sheet.column("level")
    header_lacks_level = any(role.kind is Kind.LOWER and role.level is None for role in roles)
    if not column or not header_lacks_level or context.options.level is not None:
        return None
    values.require(sheet, column)
    levels = values.each_distinct(values.numbers(sheet, column, "small"), as_per_cent)
    sheet.complain((levels <= 0) | (levels >= 100), column, "is not a level. Give 0.8 or 80.")
    sheet.check()
    if levels.nunique() > _MAX_LEVELS:
        raise sheet.error(
            f"{sheet.typed(column)} is not a few levels. Give one with --level.",
            [contents.offer_to_ignore(context, column)],
        )
    return _Labels(column, levels)
