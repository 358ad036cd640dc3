"""Forecasts that only call each race, by naming a winner or giving a rating such as Lean D."""

from functools import partial

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import rating_of
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.offers import Offer


def read_calls(context: Context) -> pd.DataFrame | None:
    """Return each row's keys and its `call`, or None if no column holds calls.

    A call is 1 for the Democrat, -1 for the Republican and 0 for a toss-up.
    """
    sheet = context.sheet
    calls_by_column = _possible_call_columns(context)
    if not calls_by_column:
        return None
    rivals = _rivals_of_real_winners(context, calls_by_column)
    if len(calls_by_column) > 1 or rivals:
        fix = sheet.hints.advice("column", "rating", "HEADER")
        raise sheet.error(
            f"several columns could be the calls. Name one with {fix}.",
            [offer_of_calls(context, column) for column in [*rivals, *calls_by_column]],
        )
    column, calls = calls_by_column.popitem()
    sheet.used[column] = "the call"
    not_understood = sheet.cells[column].notna() & calls.isna() & context.needs_a_side
    sheet.complain(not_understood, column, "is no nominee, party or rating.")
    sheet.refuse_repeats(context.keys, may_be="forecaster")
    return context.keys.assign(call=calls)


def offer_of_calls(context: Context, column: str) -> Offer:
    """Return the offer to score a column of winners or ratings as the forecast."""
    header = context.sheet.typed(column)
    return Offer({"column": {"rating": header}}, f"{header} is the forecast: a call of each race.")


def call_offers(context: Context) -> list[Offer]:
    """Offer each unread column that names sides, or has two words such as "blue" and "red"."""
    sheet = context.sheet
    side_columns = contents.side_columns(context)
    offers = [offer_of_calls(context, column) for column in side_columns]
    benchmark = benchmark_shares(sheet.data, context.keys)
    for column in contents.unread_columns(context):
        cells = sheet.cells[column]
        if column in side_columns or not contents.holds_words(cells) or cells.nunique() != 2:
            continue
        rep, dem = benchmark.groupby(cells).mean().sort_values().index
        offer = offer_of_calls(context, column)
        hints = {**offer.hints, "rename": {dem: "D", rep: "R"}}
        meaning = f"{offer.meaning} {dem!r} is the Democrat, and {rep!r} the Republican."
        offers.append(Offer(hints, meaning, last_resort=True))
    return offers


def _rivals_of_real_winners(context: Context, calls_by_column: dict[str, pd.Series]) -> list[str]:
    """Return the other columns that name sides, if a `winner` column has every real winner."""
    column = context.sheet.column("winner")
    if column not in calls_by_column or column in context.sheet.hints.column:
        return []
    real_lead = benchmark_shares(context.sheet.data, context.keys) - 50
    if (calls_by_column[column] * real_lead < 0).any():
        return []
    return [name for name in contents.side_columns(context) if name not in calls_by_column]


def _possible_call_columns(context: Context) -> dict[str, pd.Series]:
    """Return the calls in each column that is headed as calls, and mostly holds them.

    Under any other header, ratings could be somebody else's, and parties the incumbents'. If a hint
    names one of the columns, it is the only one.
    """
    sheet = context.sheet
    headed_as_calls = [
        *sheet.find(["prediction", "forecast"]),
        *map(sheet.column, ("rating", "winner", "favourite")),
    ]
    to_rating = partial(rating_of, nominees=context.nominees)
    calls_by_column = {}
    for column in filter(None, headed_as_calls):
        if column in sheet.used or values.is_numeric(sheet.cells[column]):
            continue
        ratings = values.each_distinct(sheet.cells[column], to_rating).astype(float)
        named_winners = context.parties_named(sheet, column).map({"D": 1, "R": -1})
        calls = np.sign(ratings).fillna(named_winners)
        if calls.count() > sheet.cells[column].count() / 2:
            calls_by_column[column] = calls
    named = {name: calls for name, calls in calls_by_column.items() if name in sheet.hints.column}
    return named or calls_by_column
