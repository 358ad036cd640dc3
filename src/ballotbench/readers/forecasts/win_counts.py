"""Chances that are given as the number of simulations that a side won."""

import math

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import PARTY_WORDS, party_of, words
from ballotbench.readers.cells.vocabulary.headers import WORD_MEANINGS
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.offers import Offer

_HINT = "simulations"
_FEWEST_ROWS_TO_SHOW_A_SUM = 3
_MOST_TIES = 0.01
"""The part of the simulations that may be won by neither side."""


def read_wins_as_chances(context: Context) -> None:
    """Replace counts of wins by chances, if the user or the file says out of how many they are.

    The file says so if the two sides' wins add up to the same round number in every row.
    """
    sheet = context.sheet
    is_hinted = _HINT in sheet.hints.value or _HINT in sheet.hints.column
    wins = _counts_of_wins(context, is_hinted)
    if wins.empty and not is_hinted:
        wins = _counts_under_parties(context)
    if wins.empty:
        return
    if is_hinted:
        totals = values.counts(sheet, _HINT)
        sheet.used[_HINT] = "the number of simulations"
        for column in wins:
            too_many = (wins[column] > totals) | ~(totals > 0)
            sheet.complain(too_many, column, "is more than the number of simulations.")
        sheet.check()
    else:
        totals = pd.Series(_round_up(wins.sum(axis="columns").max()), wins.index)
        sums = wins.dropna().sum(axis="columns")
        if wins.shape[1] < 2 or (sums < (1 - _MOST_TIES) * totals[sums.index]).mean() > 0.25:
            return
    sheet.cells = sheet.cells.assign(**dict(wins.div(totals, axis="index")))
    headers = " and ".join(map(sheet.typed, wins))
    sheet.notes.append(f"{headers}: taken as wins out of {totals.max():,.0f} simulations")


def offers_of_simulations(context: Context) -> list[Offer]:
    """Offer a number of simulations for a column that counts wins: the next round number."""
    wins = _counts_of_wins(context, is_hinted=False)
    if wins.empty:
        return []
    total = _round_up(wins.max().max())
    header = context.sheet.typed(wins.columns[0])
    meaning = (
        f"{header} counts the wins in {total:,} simulations. Change the number if it is another."
    )
    return [Offer({"value": {_HINT: total}}, meaning)]


def _counts_of_wins(context: Context, is_hinted: bool) -> pd.DataFrame:
    """Return the unread columns that are headed as wins, and hold whole numbers.

    Numbers up to 100 could be per cents, so they count only if the user has given the hint.
    """
    sheet = context.sheet
    flagged = sheet.named(context.options.win_prob) if context.options.win_prob else None
    wins = {}
    for column in contents.unread_columns(context):
        header = sheet.typed(column)
        meanings = {WORD_MEANINGS.get(word) for word in words(header, context.nominees)}
        if column != flagged and ("prob" not in meanings or meanings & {"margin", "electors"}):
            continue
        counts = values.numbers(sheet.trial(), column, "whole")
        known = counts.dropna()
        # One number over 100 is more likely a slip in a column of per cents.
        is_large = is_hinted or (known > 100).mean() > 0.25
        if len(known) and is_large and ((known % 1 == 0) & (known >= 0)).all():
            wins[column] = counts
    parties = [party_of(sheet.typed(column), context.nominees, anywhere=True) for column in wins]
    if len(set(parties)) < len(parties):  # These are several models' counts, which have no sum.
        return pd.DataFrame({flagged: wins[flagged]} if flagged in wins else {})
    return pd.DataFrame(wins)


def _counts_under_parties(context: Context) -> pd.DataFrame:
    """Return two columns headed only by the parties, if they add up to one count in every row."""
    sheet = context.sheet
    columns = [
        column
        for column in contents.unread_columns(context)
        if column in PARTY_WORDS or column in context.nominees
    ]
    if len(columns) != 2 or len(sheet.cells) < _FEWEST_ROWS_TO_SHOW_A_SUM:
        return pd.DataFrame()
    counts = pd.DataFrame({name: values.numbers(sheet.trial(), name, "whole") for name in columns})
    sums = counts.sum(axis="columns")
    return counts if sums.nunique() == 1 and sums.iloc[0] > 100 else pd.DataFrame()


def _round_up(count: float) -> int:
    """Return the least number with one significant digit that is no less, as 10,000 for 9,987."""
    step = 10 ** math.floor(math.log10(max(count, 1)))
    return int(step * math.ceil(count / step))
