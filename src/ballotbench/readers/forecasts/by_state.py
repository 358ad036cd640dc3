"""Forecasts with a column for each figure, and a row for each state or each candidate in it."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import Kind, Role, as_per_cent
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.figures import read_figures
from ballotbench.readers.forecasts.headers import (
    INTERVAL_ENDS,
    describe_role,
    with_levels,
    with_parties,
    without_redundant_roles,
)
from ballotbench.readers.forecasts.options import ALL_VOTE
from ballotbench.readers.forecasts.repeats import record_repeats
from ballotbench.readers.forecasts.row_sides import RowLabels, find_favourites, find_party_column

_MAX_LEVELS = 50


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
    favourites = find_favourites(context, roles)
    parties = favourites or find_party_column(context, roles)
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
    record_repeats(context, all_keys, roles)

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


def _party_group(parties: RowLabels, party: str, roles: list[Role]) -> _RowGroup:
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


def _find_level_column(context: Context, roles: list[Role]) -> RowLabels | None:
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
    return RowLabels(column, levels)
