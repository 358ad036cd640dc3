"""Work out which shape a forecast file has, and hand it to the reader for that shape."""

from dataclasses import replace

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import HEADERS, Kind, Role
from ballotbench.readers.elections import row_parties
from ballotbench.readers.forecasts import companions, contents, win_counts
from ballotbench.readers.forecasts.by_state import read_by_state
from ballotbench.readers.forecasts.calls import call_offers, read_calls
from ballotbench.readers.forecasts.checks import refuse_unread_opponent
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.democratic import FULL_TOTAL, to_democratic_figures
from ballotbench.readers.forecasts.draws import read_long_draws, read_wide_draws
from ballotbench.readers.forecasts.forecast_file import TableAndDraws
from ballotbench.readers.forecasts.headers import (
    POINT_FORECASTS,
    find_roles,
    share_or_probability,
    with_parties,
    without_redundant_roles,
)
from ballotbench.readers.forecasts.hubverse import (
    read_hubverse,
    refuse_unread_targets,
    rows_by_target,
    target_offers,
)
from ballotbench.readers.forecasts.match_ups import refuse_other_match_ups
from ballotbench.readers.forecasts.options import ALL_VOTE
from ballotbench.readers.forecasts.repeats import BY_ORDER
from ballotbench.readers.offers import Offer, UnclearFile

_ROWS_SAMPLED = 200
_MOST_HEADERS_NAMED = 30
_LOOKS_LIKE_A_FIGURE = r"(?i)\d|\b(?:inf|even|tied?)\b"  # "52", "inf" or a margin of "Even".


def read_any_shape(context: Context) -> TableAndDraws:
    """Work out how a forecast file is laid out, and read it into the columns of a `Forecast`.

    It may hold simulations (draws) with a column for each state or a row for each draw of a state,
    only the predicted winners or ratings (calls), one value in each row as forecast hubs have it
    (hubverse), or a column for each figure. Any draws are returned beside the table.
    """
    if "unit" not in context.keys:
        return read_wide_draws(context)
    sheet = context.sheet
    id_columns = sheet.find(HEADERS["output_type_id"])
    if sheet.hints.value.get("draw") == BY_ORDER:
        sheet.cells["draw"] = context.keys.groupby(first_rows(context.keys)).cumcount()
    draw_column = sheet.column("draw")
    win_counts.read_wins_as_chances(context)
    header_roles = _header_roles(context, id_columns)
    refuse_other_match_ups(context)
    roles = find_roles(context, header_roles)
    if not roles:
        return TableAndDraws(_read_calls_or_refuse(context, list(header_roles)), {})

    if id_columns and _keep_only_samples(context):
        draw_column = id_columns[0]
    point_kinds = (*POINT_FORECASTS, Kind.SHARE_OR_PROBABILITY)
    point_roles = [role for role in roles if role.kind in point_kinds]
    if draw_column and context.keys.duplicated().any():
        if not point_roles:
            raise _draws_without_shares_error(context, roles)
        point_roles = _as_two_party_draws(context, point_roles)
        return read_long_draws(context, draw_column, _role_of_draws(context, point_roles))

    has_one_vague_column = len(roles) == 1 and roles[0].kind is Kind.SHARE_OR_PROBABILITY
    if id_columns and (point_roles or context.options.win_prob):
        figures = read_hubverse(context, _value_role(context, point_roles or roles), id_columns[0])
    elif has_one_vague_column and sheet.column("target"):
        # A `target` and a `value` make a hubverse file in which every row is a mean.
        sheet.cells = sheet.cells.assign(output_type_id=None)
        figures = read_hubverse(context, _value_role(context, roles), "output_type_id")
    else:
        refuse_unread_targets(context, roles[0].column)
        _refuse_votes_as_shares(context, roles)
        _refuse_impossible_shares(context, roles)
        _refuse_counts_as_chances(context, roles)
        roles = _with_definite_kinds(context, roles)
        if companions.name_companion(context, roles):
            roles = _with_definite_kinds(context, find_roles(context, header_roles))
        figures = read_by_state(context, roles)
        unrecognised = [column for column, role in header_roles.items() if not role]
        refuse_unread_opponent(context, figures, unrecognised)
        companions.note_unread_figures(context)
    return TableAndDraws(to_democratic_figures(context, figures), {})


def _header_roles(context: Context, id_columns: list[str]) -> dict[str, Role | None]:
    """Return what each unread column holds (its role) by its header, or None if that is unclear.

    Two kinds of column are left out, since their headers look like a figure's although they hold
    none: the `id_columns` of a hubverse file, such as `quantile`, and a column of winners' names
    under a header such as `prediction`.
    """
    sheet = context.sheet
    roles = {}
    for column, role in row_parties.roles(sheet, context.nominees, context.elections).items():
        if column not in id_columns and (role is None or _could_hold_figures(sheet, column)):
            roles[column] = role
    return roles


def _could_hold_figures(sheet: Sheet, column: str) -> bool:
    """Return whether a column is empty or has a figure among its first cells."""
    cells = sheet.cells[column].dropna().head(_ROWS_SAMPLED).astype("str")
    return bool(cells.empty or cells.str.contains(_LOOKS_LIKE_A_FIGURE).any())


def _read_calls_or_refuse(context: Context, unused_columns: list[str]) -> pd.DataFrame:
    """Return the calls in a file that has no column of figures. Refuse it if it has no calls.

    A call is a predicted winner, or a rating such as Lean D. It is the last thing that such a file
    could hold, so the error lists the `unused_columns` for the user to choose from.
    """
    sheet = context.sheet
    unread = contents.unread_columns(context)
    offers = contents.figure_offers(context, unread)
    # Beside a column of numbers that is headed as a forecast, the winners may be the real ones.
    has_figures = any(
        each.is_headed_as_forecast for each in contents.figure_candidates(context, unread)
    )
    if "rating" in sheet.hints.column or not has_figures:
        calls = read_calls(context)
        if calls is not None:
            return calls
    offers = _offers_of_candidate_column(context) or offers + call_offers(context)
    if not unused_columns:
        raise sheet.error("there is no forecast. Add a column headed share or win_prob.")
    headers = ", ".join(map(sheet.typed, unused_columns[:_MOST_HEADERS_NAMED]))
    if len(unused_columns) > _MOST_HEADERS_NAMED:
        headers += f" and {len(unused_columns) - _MOST_HEADERS_NAMED} more"
    raise sheet.error(
        f"no column is recognised as a forecast among {headers}. "
        "Name one with --share, --margin or --win-prob.",
        win_counts.offers_of_simulations(context)
        + (offers or contents.offers_of_any_numbers(context, unread)),
    )


def _offers_of_candidate_column(context: Context) -> list[Offer]:
    """Offer the columns that name both sides in each race, as that of each row's candidate."""
    sheet = context.sheet
    if sheet.column("candidate") or sheet.column("party"):
        return []
    race = [context.keys[name] for name in ("election", "unit")]
    headers = [
        sheet.typed(column)
        for column, sides in contents.side_columns(context).items()
        if sides.groupby(race).nunique().median() == 2
    ]
    return [
        Offer({"column": {"candidate": header}}, f"{header} says whose figures each row holds.")
        for header in headers
    ]


def _refuse_votes_as_shares(context: Context, roles: list[Role]) -> None:
    """Refuse both parties' numbers of votes under headers such as `Harris`, and offer to use them.

    They are read only once the user has named them, since a file of results looks the same.
    """
    if context.options.share and context.options.rep_share:
        return
    share_kinds = (Kind.SHARE, Kind.SHARE_OR_PROBABILITY)
    columns = [role.column for role in roles if role.kind in share_kinds]
    offers = contents.offers_of_counts(context, columns)
    if offers:
        headers = " and ".join(offers[0].hints.values())
        raise context.sheet.error(
            f"{headers} hold numbers of votes, not shares. If they are a forecast, name them with "
            "--share and --rep-share.",
            offers,
        )


def _refuse_counts_as_chances(context: Context, roles: list[Role]) -> None:
    """Refuse a column of chances that counts the simulations won, out of an unknown number."""
    sheet = context.sheet
    for role in roles:
        if role.kind is not Kind.PROBABILITY:
            continue
        is_over_100 = contents.in_points(context, role.column).max() > 100
        if is_over_100 and (offers := win_counts.offers_of_simulations(context)):
            header = sheet.typed(role.column)
            raise sheet.error(f"{header} counts wins. Say out of how many simulations.", offers)


def _refuse_impossible_shares(context: Context, roles: list[Role]) -> None:
    """Refuse a column that would be read as shares, if its cells are margins or only 0 and 1."""
    sheet = context.sheet
    for role in roles:
        if role.kind not in (Kind.SHARE, Kind.SHARE_OR_PROBABILITY):
            continue
        cells = sheet.cells[role.column].dropna()
        numbers = values.numbers(sheet.trial(), role.column, "small").dropna()
        header = sheet.typed(role.column)
        without_it = [contents.offer_to_ignore(context, role.column)]
        has_leads = numbers.empty and cells.astype("str").str.contains(r"\+| by ").any()
        if has_leads or (numbers < 0).sum() > max(1, len(numbers) / 10):
            cause = "has margins"
            offers = [*contents.figure_offers(context, [role.column]), *without_it]
        elif len(numbers) > 1 and numbers.isin([0, 1]).all():
            cause = "is all 0 and 1"
            as_chances = Offer({"win_prob": header}, f"{header} is a chance of 0 or 100%.")
            unread = [name for name in contents.unread_columns(context) if name != role.column]
            rivals = contents.figure_candidates(context, unread)
            has_rival = len(roles) > 1 or any(not each.is_headed_as_input for each in rivals)
            offers = [*without_it, as_chances] if has_rival else [as_chances, *without_it]
        else:
            continue
        raise sheet.error(
            f"{header} {cause}, so it is no share. Say what it is with --margin or --win-prob.",
            offers,
        )


def _keep_only_samples(context: Context) -> bool:
    """Return whether a hubverse file has `sample` rows and, if so, set its other rows aside.

    The samples are draws, which say all that the means and quantiles beside them do.
    """
    is_sample = context.sheet.text("output_type").str.lower() == "sample"
    if not is_sample.any():
        return False
    context.sheet.set_aside(~is_sample, "only the samples are scored")
    context.keys = context.keys[is_sample]
    return True


def _draws_without_shares_error(context: Context, roles: list[Role]) -> UnclearFile:
    """Return the refusal of simulations in which no column is known to hold the share or margin."""
    has_role = {role.column for role in roles}
    unread = [column for column in contents.unread_columns(context) if column not in has_role]
    candidates = contents.figure_candidates(context, unread)
    return context.sheet.error(
        "no column is recognised as the simulated share. Name it with --share or --margin.",
        [each.offer for each in candidates if each.kind is not Kind.PROBABILITY],
    )


def _as_two_party_draws(context: Context, point_roles: list[Role]) -> list[Role]:
    """If draws give both parties' shares, rewrite the Democrat's as that of the two-party vote.

    Return the roles that are left to read. Shares of all votes would not say who wins a draw.
    """
    sheet = context.sheet
    shares = [role for role in point_roles if role.kind is not Kind.MARGIN and role.party]
    shares.sort(key=lambda role: str(role.party))
    if [role.party for role in shares] != ["D", "R"] or sheet.column("target"):
        return point_roles
    dem, rep = (values.points(sheet, role.column, tiny=True) for role in shares)
    values.require(sheet, shares[1].column)
    sheet.cells[shares[0].column] = 100 * dem / (dem + rep)
    sheet.used[shares[1].column] = "Republican share in each draw"
    sheet.notes.append("Each draw is scored by the Democrat's part of the two parties' shares.")
    context.options = replace(context.options, basis="two-party")
    return [replace(shares[0], kind=Kind.SHARE, basis="two-party")]


def _role_of_draws(context: Context, point_roles: list[Role]) -> Role:
    """Return what the values in a long file of simulations are, such as the Democrat's share.

    `point_roles` describe the columns that could hold them, and a `target` column may say more.
    Draws of several quantities, or of a probability, cannot be summarised and are refused.
    """
    sheet = context.sheet
    target_roles = list(rows_by_target(context, _value_role(context, point_roles)))
    if len(target_roles) > 1 or target_roles[0].kind is Kind.PROBABILITY:
        hint = sheet.hints.advice("where", "target", "NAME")
        raise sheet.error(
            f"draws must be of one share or margin. Keep its rows with {hint}.",
            target_offers(context, point_roles[0].column),
        )
    return _value_role(context, target_roles)


def _value_role(context: Context, roles: list[Role]) -> Role:
    """Choose the one column to read draws or quantiles from, and return its role with a party.

    `roles` say what each possible column holds. If the chosen header says that shares are of all
    votes, or if two parties' shares add up to less than 100, `context` is also told that they are
    not two-party shares.
    """
    sheet = context.sheet
    roles = without_redundant_roles(context, with_parties(context, roles))
    share_columns = [role.column for role in roles if role.kind is Kind.SHARE]
    if len(share_columns) > 1:
        total = sum(values.numbers(sheet, column).mean() for column in share_columns)
        # Two fractions add up to about 1, and two shares in points to about 100.
        total_in_points = total if total > 2 else 100 * total
        if total_in_points < FULL_TOTAL:
            context.assume_all_vote_basis()
    if roles[0].basis == ALL_VOTE:
        context.assume_all_vote_basis()
    return roles[0]


def _with_definite_kinds(context: Context, roles: list[Role]) -> list[Role]:
    """Decide, for each column with a vague header such as `Biden`, if it is a share or a chance.

    A role says what a column holds. Those of the other columns are returned unchanged.
    """
    return [
        replace(role, kind=share_or_probability(context, role, roles))
        if role.kind is Kind.SHARE_OR_PROBABILITY
        else role
        for role in roles
    ]
