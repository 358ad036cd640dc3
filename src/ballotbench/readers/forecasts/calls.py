"""Forecasts that only call each race, by naming a winner or giving a rating such as Lean D."""

from functools import partial

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import rating_of
from ballotbench.readers.forecasts.context import Context


def read_calls(context: Context) -> pd.DataFrame | None:
    """Return each row's keys and its `call`, or None if no column holds calls.

    A call is 1 for the Democrat, -1 for the Republican and 0 for a toss-up.
    """
    sheet = context.sheet
    calls_by_column = _possible_call_columns(context)
    if not calls_by_column:
        return None
    if len(calls_by_column) > 1:
        fix = sheet.hints.advice("column", "rating", "HEADER")
        raise sheet.error(f"several columns could be the calls. Name one with {fix}.")
    column, calls = calls_by_column.popitem()
    sheet.used[column] = "the call"
    not_understood = sheet.cells[column].notna() & calls.isna() & context.needs_a_side
    sheet.complain(not_understood, column, "is no nominee, party or rating.")
    sheet.refuse_repeats(context.keys, may_be="forecaster")
    return context.keys.assign(call=calls)


def _possible_call_columns(context: Context) -> dict[str, pd.Series]:
    """Return the calls in each unused text column that could be the forecast.

    Most of such a column's cells are calls. Names of winners also need a header such as `winner`,
    since a column of parties could be the incumbents. Of several columns, those that a hint names
    are preferred, and then those with such a header.
    """
    sheet = context.sheet
    headed_as_calls = [
        *sheet.find(["prediction", "forecast"]),
        *map(sheet.column, ("rating", "winner", "favourite")),
    ]
    to_rating = partial(rating_of, nominees=context.nominees)
    calls_by_column = {}
    for column in sheet.cells.select_dtypes("str"):
        if column in sheet.used:
            continue
        ratings = values.each_distinct(sheet.cells[column], to_rating).astype(float)
        named_winners = context.parties_named(sheet, column).map({"D": 1, "R": -1})
        calls = np.sign(ratings).fillna(named_winners)
        mostly_calls = calls.count() > sheet.cells[column].count() / 2
        if mostly_calls and (column in headed_as_calls or ratings.any()):
            calls_by_column[column] = calls
    for preferred in (sheet.hints.column, headed_as_calls):
        narrowed = {name: calls for name, calls in calls_by_column.items() if name in preferred}
        if narrowed:
            calls_by_column = narrowed
    return calls_by_column
