"""Decide what each column of a forecast holds, from its header and the user's flags."""

from dataclasses import replace

import pandas as pd

from ballotbench.core.shell import quoted
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import (
    PARTY_NAMES,
    Kind,
    Nominees,
    Role,
    as_per_cent,
    party_of,
    words,
)
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.offers import Offer, UnclearFile

POINT_FORECASTS = (Kind.SHARE, Kind.MARGIN)
INTERVAL_ENDS = (Kind.LOWER, Kind.UPPER)
COUNTS = (Kind.VOTES, Kind.ELECTORS)
"""A forecast may hold these, but they are not scored."""

_KIND_BY_FLAG = {
    "share": Kind.SHARE,
    "rep_share": Kind.SHARE,
    "margin": Kind.MARGIN,
    "win_prob": Kind.PROBABILITY,
    "sd": Kind.SD,
    "lower": Kind.LOWER,
    "upper": Kind.UPPER,
}
_FLAG_BY_KIND = {
    Kind.SHARE: "--share",
    Kind.SHARE_OR_PROBABILITY: "--share",
    Kind.MARGIN: "--margin",
    Kind.PROBABILITY: "--win-prob",
    Kind.SD: "--sd",
    Kind.LOWER: "--lower",
    Kind.UPPER: "--upper",
}
_KIND_IN_WORDS = {
    Kind.SHARE: "share",
    Kind.MARGIN: "margin",
    Kind.PROBABILITY: "win probability",
    Kind.SD: "standard deviation",
    Kind.DEGREES_OF_FREEDOM: "degrees of freedom",
    Kind.LOWER: "lower end",
    Kind.UPPER: "upper end",
}
_USUAL_LEVELS = [95, 80, 90]
_OTHER_PARTY = {"D": "R", "R": "D"}


def find_roles(context: Context, header_roles: dict[str, Role | None]) -> list[Role]:
    """Choose the columns of a forecast to read, and return what each holds (its role).

    Columns that the user names with a flag, such as `--share`, come first. A column with a
    recognised header is added unless a flagged one already gives its figure. `header_roles` has the
    role that each column's header describes, or None if the header is not understood.
    """
    sheet = context.sheet
    role_by_column = {
        column: role for column, role in header_roles.items() if not role or role.kind not in COUNTS
    }
    flagged = []
    for flag, header in context.options.figure_columns.items():
        column = sheet.named(header)
        role = _flagged_role(context, flag, column, role_by_column.get(column))
        flagged.append(role)
        unclear = [
            name
            for name, known_role in role_by_column.items()
            if not known_role or known_role.kind is Kind.SHARE_OR_PROBABILITY
        ]
        role_by_column |= _opponent_roles(sheet, role, unclear, context.nominees)

    roles = list(flagged)
    flagged_columns = {role.column for role in flagged}
    for column, header_role in role_by_column.items():
        if header_role and column not in flagged_columns and sheet.cells[column].count():
            added_role = _role_beside_flagged(header_role, flagged, context.options)
            if added_role:
                roles.append(added_role)
    return roles


def _flagged_role(context: Context, flag: str, column: str, header_role: Role | None) -> Role:
    """Return the role of a column that a flag such as `--margin` names.

    The flag sets the kind of figure. The header can still supply the party and the level.
    """
    kind = _KIND_BY_FLAG[flag]
    party = party_of(context.sheet.typed(column), context.nominees, anywhere=True)
    role = header_role or Role(column, kind, party)
    if flag == "rep_share":
        role = replace(role, party="R")
    return replace(role, kind=kind, of_margin=kind is Kind.MARGIN)


def _opponent_roles(
    sheet: Sheet, flagged: Role, unclear_columns: list[str], nominees: Nominees
) -> dict[str, Role]:
    """Find the other party's counterpart of a column that the user has named with a flag.

    If the user names `Biden blend` as a share, then `Trump blend` is the opponent's share, although
    its header is not understood either. Return each such column with what it holds (its role).
    """
    if not flagged.party:
        return {}
    flagged_words = set(words(sheet.typed(flagged.column), nominees))
    roles = {}
    for column in unclear_columns:
        differing_words = flagged_words ^ set(words(sheet.typed(column), nominees))
        parties = {party_of(word, nominees) for word in differing_words}
        if len(differing_words) == 2 and parties == {"D", "R"}:
            roles[column] = Role(column, flagged.kind, _OTHER_PARTY[flagged.party])
    return roles


def _role_beside_flagged(role: Role, flagged: list[Role], options: Options) -> Role | None:
    """Decide whether to read a column that the user did not name, given those that they did.

    `role` is what its header says that it holds, and `flagged` has the same for the columns named
    by flags such as `--share`. The user's choice wins, so the result is None if a flagged column
    has the same sort of figure, unless the two are for opposite parties. Otherwise it is the role
    in which to read the column.
    """
    could_be_point_forecast = role.kind in (*POINT_FORECASTS, Kind.SHARE_OR_PROBABILITY)
    rival_kinds = POINT_FORECASTS if could_be_point_forecast else (role.kind,)
    rivals = [other for other in flagged if other.kind in rival_kinds]
    if not role.party and options.rep_share and not options.share:
        # Beside the Republican's share, a column that names no party is the Democrat's.
        rivals = [rival for rival in rivals if rival.party != "R"]
    if not rivals:
        return role
    rival = rivals[0]
    is_opponent = len(rivals) == 1 and {rival.party, role.party} == {"D", "R"}
    if is_opponent and role.kind in (rival.kind, Kind.SHARE_OR_PROBABILITY):
        return replace(role, kind=rival.kind)
    return None


def without_redundant_roles(context: Context, roles: list[Role]) -> list[Role]:
    """Keep one column for each figure, and refuse the file if two are equally good.

    A share is preferred to a margin, a two-party share to any other, and a mean to a median.
    """
    if any(role.kind is Kind.SHARE for role in roles):
        roles = [role for role in roles if not role.of_margin]
    if any(role.kind is Kind.SHARE and role.basis == "two-party" for role in roles):
        roles = [role for role in roles if role.kind is not Kind.SHARE or role.basis == "two-party"]
    if any(role.kind in POINT_FORECASTS and not role.median for role in roles):
        roles = [role for role in roles if not role.median]
    columns_by_figure: dict[tuple[Kind, str | None, float | None], list[str]] = {}
    for role in roles:
        columns_by_figure.setdefault((role.kind, role.party, role.level), []).append(role.column)
    for (kind, _, _), columns in columns_by_figure.items():
        if len(columns) > 1:
            raise _rival_columns_error(context, kind, columns)
    return roles


def _rival_columns_error(context: Context, kind: Kind, columns: list[str]) -> UnclearFile:
    """Return the refusal of several columns that give the same figure, with an offer of each."""
    sheet = context.sheet
    flag = _FLAG_BY_KIND.get(kind)
    fix = f"Name the right one with {flag}, and its side with --party" if flag else "Remove one"
    offers = []
    if kind in (*POINT_FORECASTS, Kind.SHARE_OR_PROBABILITY, Kind.PROBABILITY):
        offers = contents.figure_offers(context, columns)
    if not offers:
        for kept in columns:
            others = [column for column in columns if column != kept]
            offers.append(contents.offer_to_ignore(context, *others))
    headers = " and ".join(map(sheet.typed, columns))
    return sheet.error(f"{headers} could each be the forecast. {fix}.", offers)


def share_or_probability(context: Context, role: Role, roles: list[Role]) -> Kind:
    """Tell whether a column with a header such as `Biden` holds shares or win probabilities.

    `role` describes that column, and `roles` all the columns to be read. The other columns decide
    if they can, and otherwise the figures do: probabilities often come near 0 or 100%, and shares
    seldom do. If doubt remains, the file is refused.
    """
    # Only a share goes with an interval, and a file does not give its probabilities twice.
    kinds = {other.kind for other in roles}
    if kinds & {Kind.PROBABILITY, Kind.LOWER, Kind.SD, Kind.QUANTILE}:
        return Kind.SHARE
    sheet = context.sheet
    points_from_even = (values.points(sheet.trial(), role.column, tiny=True).dropna() - 50).abs()
    if _leave_room_for_third_parties(sheet, roles):
        return Kind.SHARE

    fraction_lopsided = (points_from_even > 40).mean()
    looks_like_probability = fraction_lopsided > 0.1 and (points_from_even > 48).any()
    if looks_like_probability and role.party:
        return Kind.PROBABILITY
    if not looks_like_probability and not role.party:
        return Kind.SHARE
    # Moderate figures show a share only if some state is safe, where a chance would be lopsided.
    has_safe_state = ((benchmark_shares(sheet.data, context.keys) - 50).abs() > 8).any()
    if has_safe_state and fraction_lopsided < 0.1:
        return Kind.SHARE
    header = sheet.typed(role.column)
    argument = quoted(header, always=True)
    vague_columns = [other.column for other in roles if other.kind is Kind.SHARE_OR_PROBABILITY]
    raise sheet.error(
        f"{header} could be a share of the vote or a chance of winning. Say which with "
        f"--share {argument} or --win-prob {argument}.",
        contents.figure_offers(context, vague_columns),
    )


def _leave_room_for_third_parties(sheet: Sheet, roles: list[Role]) -> bool:
    """Return whether two columns such as `Biden` and `Trump` add up to somewhat less than 100.

    Two nominees' shares can do that, whereas their chances of winning add up to 100.
    """
    columns = [
        role.column for role in roles if role.kind is Kind.SHARE_OR_PROBABILITY and role.party
    ]
    trial = sheet.trial()
    figures = pd.DataFrame({column: values.points(trial, column, tiny=True) for column in columns})
    return len(columns) == 2 and bool(70 < figures.sum(axis="columns").median() < 98)


def with_parties(context: Context, roles: list[Role]) -> list[Role]:
    """Decide whose figure each column holds, and return the columns' roles with that party set.

    `--party` overrides the headers if they all agree. Otherwise a column that names no party takes
    the one in `--party`, or else that of the share or margin, or else the Democrats.
    """
    if context.options.party in ("dem", "rep") and len({role.party for role in roles}) == 1:
        return [replace(role, party=context.default_party) for role in roles]
    point_forecast_parties = {role.party for role in roles if role.kind in POINT_FORECASTS}
    default_party = context.default_party
    if point_forecast_parties == {"R"} and not context.options.party:
        default_party = "R"
    return [replace(role, party=role.party or default_party) for role in roles]


def with_levels(context: Context, roles: list[Role]) -> list[Role]:
    """Return the roles with a level, such as 80, for each end of an interval."""
    ends = [role for role in roles if role.kind in INTERVAL_ENDS]
    return [
        replace(role, level=_interval_level(context, role, ends)) if role in ends else role
        for role in roles
    ]


def _interval_level(context: Context, end: Role, all_ends: list[Role]) -> float:
    """Return the level of the interval that a column is one end of, from headers or `--level`.

    `lo80` and `hi80` state the level. `lower_10` and `upper_90` are the same interval, named for
    its percentiles. An end that has no partner among `all_ends` is refused.
    """
    sheet = context.sheet
    opposite_levels = [
        other.level for other in all_ends if other.kind != end.kind and other.party == end.party
    ]
    if end.level in opposite_levels:
        level = end.level
    elif end.level is not None and round(100 - end.level, 6) in opposite_levels:
        level = round(abs(100 - 2 * end.level), 6)
    else:
        raise sheet.error(
            f"{sheet.typed(end.column)} is one end of an interval, and no column is the other. "
            "Name both with --lower and --upper.",
            [contents.offer_to_ignore(context, end.column)],
        )
    if level is None and context.options.level is None:
        raise sheet.error(
            f"nothing says at what level {sheet.typed(end.column)} is. Give it, as in "
            "--level 80, or head the columns lo80 and hi80.",
            _level_offers(context),
        )
    return level or as_per_cent(context.options.level or 0)


def _level_offers(context: Context) -> list[Offer]:
    """Offer the level that an unread column has in every row, as in "80pct", or else each usual."""
    levels = _USUAL_LEVELS
    for column in contents.unread_columns(context):
        cells = context.sheet.cells[column].astype("str")
        stated = [level for level in _USUAL_LEVELS if cells.str.match(rf"(0\.)?{level}\D*$").all()]
        levels = stated or levels
    return [Offer({"level": level}, f"The intervals are {level}% ones.") for level in levels]


def describe_role(role: Role) -> str:
    """Return what a column was taken for, in words such as "Democratic lower end, 80%"."""
    figure = _KIND_IN_WORDS.get(role.kind, "quantile")
    if role.level is not None:
        figure += f", {role.level:g}%"
    if role.kind is Kind.DEGREES_OF_FREEDOM:
        return figure
    whose = PARTY_NAMES[role.party] if role.party else "each row's"
    return f"{whose} {figure}"
