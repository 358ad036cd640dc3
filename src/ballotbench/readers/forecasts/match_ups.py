"""Refusing a forecast that has several match-ups of a race, of which only one took place."""

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import party_of, words
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.offers import Offer

_VERSUS = r"(?i)[\s_](?:vs?\.?|versus)[\s_]"
_MOST_NAMED = 5


def refuse_other_match_ups(context: Context) -> None:
    """Refuse a file in which an unread column shows that some rows are about other candidates.

    Such a column has match-ups, as in "Smith vs Jones", or one party's candidates. A row is about
    others if it names fewer of the nominees than another row of the same race does.
    """
    sheet = context.sheet
    nominees = context.nominees
    races = [context.keys["election"], context.keys["unit"]]

    def count_nominees(cell: str) -> int:
        return sum(bool(nominees.get(word)) for word in words(cell, nominees))

    for column in contents.unread_columns(context):
        cells = sheet.cells[column]
        header = sheet.typed(column)
        if not _could_hold_match_ups(cells, header):
            continue
        counts = values.each_distinct(cells, count_nominees).astype(float)
        is_other = counts < counts.groupby(races).transform("max")
        # Rows from before the nominees were known are the forecast as it then stood.
        days = context.keys["date"]
        is_early = days < days.mask(is_other).groupby(races).transform("min")
        others = cells[is_other & ~is_early].unique().tolist()
        if others:
            raise sheet.error(
                f"{header} shows match-ups that are not the nominees': "
                f"{', '.join(others[:_MOST_NAMED])}. Leave out their rows.",
                [
                    Offer({"drop": {header: others}}, "Only the nominees' match-ups are read."),
                    contents.offer_to_ignore(context, column, last_resort=True),
                ],
            )


def _could_hold_match_ups(cells: pd.Series, header: str) -> bool:
    """Return whether a column has cells such as "Smith vs Jones", or names under a party's."""
    if not contents.holds_words(cells):
        return False
    is_one_partys = party_of(header, {}, anywhere=True) is not None
    return is_one_partys or bool(cells.dropna().str.contains(_VERSUS).mean() > 0.5)
