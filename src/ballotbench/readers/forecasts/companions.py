"""A forecast's share or chance under an unusual header, found by how it goes with the other.

A model's own share favours the same side as its chance in every race, and orders the close races
as the chance does. Its inputs, such as a polling average or a past result, do both less well.
A share also lies in the middle of its own interval.
"""

from dataclasses import replace
from itertools import permutations

import pandas as pd

from ballotbench.core.shell import command_line
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.vocabulary import Kind, Role
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.contents import FLAG_BY_KIND, Candidate
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.democratic import FULL_TOTAL
from ballotbench.readers.forecasts.headers import INTERVAL_ENDS, POINT_FORECASTS, with_parties

_FEWEST_RACES_TO_NOTE = 5
_FEWEST_TO_READ, _FEWEST_IF_HEADED = 8, 4
"""The races in doubt that must agree. Fewer do if the header names the party and a figure."""
_SAME_FAVOURITE_TO_NOTE = 0.95
_LEAST_RANK_CORRELATION = 0.95
_ROUNDING_OF_A_MARGIN = 0.11
_LEAST_TOTAL = 80
_MIDDLE = (0.4, 0.6)
_NEARLY_EVEN_CHANCE = 5
"""Within this many points of 50%, a mean share and a chance may favour different sides."""
_NEARLY_CERTAIN = 49.5
"""Chances this far from 50% are mostly rounding, and no longer put the races in order."""


def name_companion(context: Context, roles: list[Role]) -> bool:
    """Name the one unread column that clearly holds the figure that the forecast lacks.

    It is added to `context.options`, as if the user had named it. Return whether there was one.
    """
    if context.options.party or context.keys.duplicated().any():
        return False
    roles = with_parties(context, roles)
    if _name_shares_behind_margin(context, roles):
        return True
    companions = [
        candidate
        for candidate in _candidates_for_missing_figure(context, roles)
        if candidate.party == "D"
        and not candidate.is_headed_as_input
        and (
            _is_middle_of_interval(context, candidate, roles)
            or _agree_closely(candidate, _shares_and_chances(context, candidate, roles))
        )
    ]
    if len(companions) != 1:
        return False
    companion = companions[0]
    context.options = replace(context.options, **companion.hints)
    context.sheet.notes.append(
        f"{companion.meaning}, to judge by how it agrees with the other figures "
        f"(else use {command_line(['--ignore', companion.header])})"
    )
    return True


def _name_shares_behind_margin(context: Context, roles: list[Role]) -> bool:
    """Name two unread columns as the parties' shares, if the margin is exactly their difference.

    A margin alone is taken to be of the two-party vote, which is wrong if others have a part.
    """
    kinds = [role.kind for role in roles if role.kind is not Kind.PROBABILITY]
    if kinds != [Kind.MARGIN] or context.options.margin or context.options.basis:
        return False
    sheet = context.sheet
    margin = next(role for role in roles if role.kind is Kind.MARGIN)
    lead = _lead(context, margin)
    shares = {
        sheet.typed(column): contents.in_points(context, column)
        for column in contents.unread_columns(context)
        if holds_numbers(sheet.cells[column]) and column != margin.column
    }
    for dem, rep in permutations(shares, 2):
        is_difference = (shares[dem] - shares[rep] - lead).abs() < _ROUNDING_OF_A_MARGIN
        if len(lead) < _FEWEST_RACES_TO_NOTE or not is_difference.all():
            continue
        if _LEAST_TOTAL < (shares[dem] + shares[rep]).median() < FULL_TOTAL:
            context.options = replace(context.options, share=dem, rep_share=rep)
            sheet.notes.append(
                f"{dem} and {rep} are the Democratic and the Republican share, since "
                f"{sheet.typed(margin.column)} is the gap between them"
            )
            return True
    return False


def note_unread_figures(context: Context) -> None:
    """Tell the user of an unread column that may hold a figure which the forecast lacks."""
    roles = context.roles
    candidates = _candidates_for_missing_figure(context, roles)
    likely = [each for each in candidates if each.is_headed_as_forecast]
    if not likely:
        correlations = {}
        for candidate in candidates:
            pairs = _shares_and_chances(context, candidate, roles)
            if candidate.kind is Kind.SHARE and _mostly_agree(pairs):
                correlations[candidate] = _rank_correlation(pairs)
        likely = sorted(correlations, key=lambda candidate: -correlations[candidate])
    if likely:
        flag = "--" + FLAG_BY_KIND[likely[0].kind].replace("_", "-")
        context.sheet.notes.append(f"If {likely[0].meaning}, name it with {flag} to score it too.")


def _candidates_for_missing_figure(context: Context, roles: list[Role]) -> list[Candidate]:
    """Return the readings of other columns as a share or margin, or a chance, if there is none."""
    kinds = {role.kind for role in roles}
    missing = {Kind.PROBABILITY} - kinds
    if kinds.isdisjoint(POINT_FORECASTS):
        missing |= set(POINT_FORECASTS)
    has_role = {role.column for role in roles}
    unread = [column for column in contents.unread_columns(context) if column not in has_role]
    if not missing or not unread:
        return []
    return [each for each in contents.figure_candidates(context, unread) if each.kind in missing]


def _shares_and_chances(context: Context, candidate: Candidate, roles: list[Role]) -> pd.DataFrame:
    """Return the candidate column beside the figure that it would go with, both as leads.

    The columns are `share` and `chance`, and are above 0 where the Democrat is ahead. There are no
    rows if the forecast has no such figure.
    """
    is_chance = candidate.kind is Kind.PROBABILITY
    partner_kinds = POINT_FORECASTS if is_chance else (Kind.PROBABILITY,)
    partners = [role for role in roles if role.kind in partner_kinds]
    if not partners:
        return pd.DataFrame({"share": [], "chance": []})
    as_role = Role(context.sheet.named(candidate.header), candidate.kind, candidate.party)
    share, chance = (partners[0], as_role) if is_chance else (as_role, partners[0])
    return pd.DataFrame({"share": _lead(context, share), "chance": _lead(context, chance)}).dropna()


def _lead(context: Context, role: Role) -> pd.Series:
    """Return how far a column's figures are from an even race, in the Democrat's favour."""
    lead = contents.in_points(context, role.column) - (0 if role.kind is Kind.MARGIN else 50)
    return -lead if role.party == "R" else lead


def _is_middle_of_interval(context: Context, candidate: Candidate, roles: list[Role]) -> bool:
    """Return whether a column lies near the middle of the Democrat's interval in every row."""
    ends = [role.column for role in roles if role.kind in INTERVAL_ENDS and role.party == "D"]
    if candidate.kind is Kind.PROBABILITY or len(ends) < 2:
        return False
    bounds = pd.DataFrame({column: contents.in_points(context, column) for column in ends})
    lower, upper = bounds.min(axis="columns"), bounds.max(axis="columns")
    points = contents.in_points(context, context.sheet.named(candidate.header))
    places = ((points - lower) / (upper - lower)).dropna()
    return len(places) >= _FEWEST_RACES_TO_NOTE and bool(places.between(*_MIDDLE).all())


def _mostly_agree(pairs: pd.DataFrame) -> bool:
    same_favourite = (pairs["share"] > 0) == (pairs["chance"] > 0)
    is_enough = pairs.nunique().min() >= _FEWEST_RACES_TO_NOTE
    return bool(is_enough and same_favourite.mean() >= _SAME_FAVOURITE_TO_NOTE)


def _agree_closely(candidate: Candidate, pairs: pd.DataFrame) -> bool:
    """Return whether shares and chances pick the same favourites, and order the races alike."""
    has_favourite = pairs[pairs["chance"].abs() > _NEARLY_EVEN_CHANCE]
    in_doubt = pairs[pairs["chance"].abs() < _NEARLY_CERTAIN]
    is_plainly_headed = candidate.is_headed_as_forecast and candidate.header_names_party
    if in_doubt.nunique().min() < (_FEWEST_IF_HEADED if is_plainly_headed else _FEWEST_TO_READ):
        return False
    # Two columns of chances, or of shares, would agree too. Chances lie further from an even race.
    if not (in_doubt["chance"].abs() - in_doubt["share"].abs()).median() > _NEARLY_EVEN_CHANCE:
        return False
    shows_both_sides = (pairs["share"] > 0).nunique() == 2
    same_favourites = (has_favourite["share"] * has_favourite["chance"] > 0).all()
    is_in_order = _rank_correlation(in_doubt) >= _LEAST_RANK_CORRELATION
    return bool(shows_both_sides and same_favourites and is_in_order)


def _rank_correlation(pairs: pd.DataFrame) -> float:
    return float(pairs["share"].rank().corr(pairs["chance"].rank()))
