"""Results or polls that are given as margins, such as `D+4.2` or `-1.7`."""

from functools import partial

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.margins import as_signed_leads
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import (
    PARTY_NAMES,
    Kind,
    Role,
    nominees_of,
    party_of,
    year_in,
)
from ballotbench.readers.elections import contests, row_parties
from ballotbench.readers.offers import Offer

_FEWEST_ROWS_FOR_FRACTIONS = 10
"""With fewer races, margins that are all within 1 could be close races given in points."""
_SAFE_LEAD = 10
"""A party that led a state's last race by this many points seldom loses the next."""


def find_margin(sheet: Sheet, elections: list[int]) -> Role | None:
    """Return the column of margins, preferring one in points to one in votes, or None."""
    roles = row_parties.roles(sheet, nominees_of(sheet.data, *elections), elections).values()
    margins = [role for role in roles if role and role.kind is Kind.MARGIN]
    named = [role for role in margins if role.column in sheet.hints.column]
    in_points = [
        role
        for role in named or margins
        if not (values.numbers(sheet.trial(), role.column, "whole").abs() > 100).any()
    ]
    if len(in_points) > 1:
        headers = [sheet.typed(role.column) for role in in_points]
        offers = [
            Offer({"ignore": [other for other in headers if other != name]}, f"{name} is read.")
            for name in headers
        ]
        raise sheet.error(f"{' and '.join(headers)} could each be the result.", offers)
    return in_points[0] if in_points else None


def read_margins(sheet: Sheet, places: pd.DataFrame, role: Role) -> pd.Series:
    """Return the Democrat's share of the two-party vote, which is 50 plus half of the lead."""
    column = role.column
    party = role.party or "D"
    values.require(sheet, column)
    parties_of = partial(_parties_of_leaders, sheet, places)
    cells = sheet.cells[column].astype("str")
    signed = as_signed_leads(cells, party, parties_of)
    leads, bare = values.numbers_and_unitless(sheet.with_column(column, signed), column)
    fractions = values.in_fractions(bare, signed=True)
    if fractions and len(leads) < _FEWEST_ROWS_FOR_FRACTIONS and bare.abs().max() > 0:
        raise sheet.error(
            f"{sheet.typed(column)} could be in points or in fractions. Write each with its unit, "
            "as in 0.5% or D+0.5."
        )
    leads = values.to_per_cent(leads, bare, fractions)
    sheet.used[column] = f"{PARTY_NAMES[party]} lead"
    if role.party is None and not cells.str.contains(r"\w\s*\+").any():
        leads = _as_democratic_leads(sheet, places, column, leads)
    sheet.notes.append(
        f"{sheet.typed(column)} is taken as the {sheet.used[column]} in the two-party vote."
    )
    return 50 + leads / 2 if party == "D" else 50 - leads / 2


def _parties_of_leaders(sheet: Sheet, places: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Return D or R for each cell that names a party, or a nominee of the row's race."""
    if sheet.data.races.office.nominees_by_race:
        by_party = values.each_distinct(names, partial(party_of, nominees={})).astype("str")
        return contests.nominated(sheet, places, names).fillna(by_party)
    nominees = nominees_of(sheet.data, *places["election"].unique().tolist())
    return values.each_distinct(names, partial(party_of, nominees=nominees)).astype("str")


def _as_democratic_leads(
    sheet: Sheet, places: pd.DataFrame, column: str, leads: pd.Series
) -> pd.Series:
    """Return margins as the Democrat's, when neither their header nor their cells say whose.

    They are the winner's if none is negative and a column names the winners. Otherwise they are
    refused if they give a third or more of the safe states to the other party.
    """
    winner_column = sheet.use("winner") or sheet.use("party") or sheet.use("candidate")
    if winner_column and (leads.dropna() >= 0).all():
        winners = _winners_in(sheet, places, winner_column)
        sheet.complain(winners.isna(), winner_column, "is no party or nominee. Give D or R.")
        sheet.used[column] = "winner's lead"
        return leads.where(winners == "D", -leads)

    last_leads = 2 * sheet.data.outcomes["actual"].dropna().groupby("unit").last() - 100
    usual = places["unit"].map(last_leads).astype(float)
    is_safe = usual.abs() > _SAFE_LEAD
    is_upset = is_safe & (usual * leads < 0)
    if is_upset.any() and is_upset.sum() >= is_safe.sum() / 3:
        header = sheet.typed(column)
        offers = [] if (leads < 0).any() else _offers_of_winners(sheet, places)
        if (leads < 0).any() or is_upset.sum() == is_safe.sum():
            offers += [
                Offer({"column": {"rep_margin": header}}, "The margins are the Republican's."),
                Offer({"column": {"dem_margin": header}}, "The margins are the Democrat's."),
            ]
        raise sheet.error(
            f"as the Democrat's lead, {header} gives {is_upset.sum()} of {is_safe.sum()} safe "
            "states to the other party. Say whose lead it is, or add a column headed winner.",
            offers,
        )
    return leads


def _winners_in(sheet: Sheet, places: pd.DataFrame, column: str) -> pd.Series:
    """Return D or R from a column that names winners, or says yes and no under `dem_won`."""
    cells = sheet.cells[column].astype("str")
    party = party_of(sheet.typed(column), {}, anywhere=True)
    trial = sheet.trial()
    has_won = values.flags(trial, column)
    if party is None or trial.problems:
        return _parties_of_leaders(sheet, places, cells)
    opponent = "R" if party == "D" else "D"
    return has_won.map({True: party, False: opponent}).where(cells.notna()).astype("str")


def _offers_of_winners(sheet: Sheet, places: pd.DataFrame) -> list[Offer]:
    """Offer each unused column that could say who won, unless it is of another year."""
    offers = []
    for column in sheet.cells.columns.difference(list(sheet.used), sort=False):
        header = sheet.typed(column)
        if year_in(header) not in (None, *places["election"].unique()):
            continue
        winners = _winners_in(sheet, places, column)
        if winners.nunique() == 2 and winners.count() > len(winners) / 2:
            meaning = f"The margins are the winner's, and {header} says who that is."
            offers.append(Offer({"column": {"winner": header}}, meaning))
    return offers
