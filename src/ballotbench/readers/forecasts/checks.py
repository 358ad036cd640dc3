"""Checks of a forecast's content: figures that can be read, but cannot mean what they seem to."""

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import as_per_cent, party_of
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.forecasts.democratic import FULL_TOTAL

_EVEN_RACE = {"share": 50, "dem_share": 46, "margin": 0, "win_prob": 0.5}
"""Each figure in a tied race. `dem_share` is of all votes, of which others take a few points."""
_FIGURES_IN_WORDS = {
    "share": "shares",
    "dem_share": "shares",
    "margin": "margins",
    "win_prob": "probabilities",
}
_SAFE_LEAD = 5
"""Hardly anybody calls a state wrongly if its result is this many points from 50."""
_CLEAR_SHARE_LEAD = 2
_CLEAR_PROBABILITY_LEAD = 0.1
_LOWEST_MAJOR_PARTY_TOTAL = 80


def check_content(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast, in the columns of a `Forecast`, whose figures seem to be mislabelled."""
    _refuse_shares_against_probabilities(context, table)
    if not context.options.party:
        _refuse_mirrored_forecast(context, table)


def _refuse_shares_against_probabilities(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast whose shares seem to be one party's, and its probabilities the other's."""
    if "share" not in table or "win_prob" not in table:
        return
    share_lead = table["share"] - _EVEN_RACE["share"]
    probability_lead = table["win_prob"] - _EVEN_RACE["win_prob"]
    clear_share_lead = share_lead.where(share_lead.abs() > _CLEAR_SHARE_LEAD)
    clear_probability_lead = probability_lead.where(
        probability_lead.abs() > _CLEAR_PROBABILITY_LEAD
    )
    if _systematically_opposed(table, clear_share_lead, clear_probability_lead).any():
        raise context.sheet.error(
            "the shares favour one party where the probabilities favour the other. Put the "
            "party in each header, as in rep_share and dem_win_prob."
        )


def _refuse_mirrored_forecast(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast that gives most safe states to the wrong party.

    Its figures are then almost surely the Republican's, under a header that does not say so.
    """
    real_lead = benchmark_shares(context.sheet.data, table) - 50
    safe_lead = real_lead.where(real_lead.abs() > _SAFE_LEAD)
    for name, even in _EVEN_RACE.items():
        if name not in table:
            continue
        mirrored = _systematically_opposed(table, table[name] - even, safe_lead)
        if mirrored.any():
            example = table[mirrored].iloc[0]
            raise context.sheet.error(
                f"the {_FIGURES_IN_WORDS[name]} look mirrored: they give the safe states, such as "
                f"{example['unit']} in row {example.name}, to the wrong party. Pass --party rep if "
                "they are the Republican's, or --party dem if they really are the Democrat's."
            )


def _systematically_opposed(
    table: pd.DataFrame, lead: pd.Series, other_lead: pd.Series
) -> np.ndarray:
    """Return a mask of the rows in which two leads favour opposite parties, if most rows do.

    A lead is positive where the Democrat is ahead. A few disagreements are ordinary, but a pattern
    of them means that a column is the other party's. There is a pattern, for a forecaster and an
    election, if the signs differ in at least three rows, and in over three times as many rows as
    they agree in. Missing leads count for neither.
    """
    product = (lead * other_lead).to_numpy()
    opposed = product < 0
    agreed = product > 0
    group_of_row = table.groupby(["forecaster", "election"]).ngroup().to_numpy()
    opposed_counts = np.bincount(group_of_row, weights=opposed)
    agreed_counts = np.bincount(group_of_row, weights=agreed)
    is_the_rule = (opposed_counts >= 3) & (opposed_counts > 3 * agreed_counts)
    return np.asarray(opposed & is_the_rule[group_of_row])


def refuse_unread_opponent(
    context: Context, figures: pd.DataFrame, unrecognised_columns: list[str]
) -> None:
    """Refuse a file if one nominee's share was read, and an unread column seems to be the other's.

    If the two add up to somewhat less than 100, they are shares of all votes. Scoring the one
    that was read as a two-party share would then be wrong.
    """
    sheet = context.sheet
    parties_read = [party for party in ("D", "R") if f"{party} share" in figures]
    if len(parties_read) != 1 or context.options.basis:
        return
    party_read = parties_read[0]
    for column in unrecognised_columns:
        party = party_of(sheet.typed(column), context.nominees, anywhere=True)
        if column in sheet.used or party in (None, party_read):
            continue
        opponent_share = values.numbers(sheet.trial(), column, "small").map(as_per_cent)
        typical_total = (figures[f"{party_read} share"] + opponent_share).median()
        if _LOWEST_MAJOR_PARTY_TOTAL < typical_total < FULL_TOTAL:
            raise sheet.error(
                f"{sheet.typed(column)} looks like the other nominee's share. Name both with "
                "--share and --rep-share, or give --basis two-party to leave it out."
            )
