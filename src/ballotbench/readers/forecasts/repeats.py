"""A forecast that lists a race more than once, and what could tell those rows apart."""

import re

import pandas as pd

from ballotbench.readers.cells import row_offers, values
from ballotbench.readers.cells.sheet import first_rows
from ballotbench.readers.cells.units import SPECIAL
from ballotbench.readers.cells.vocabulary import Role
from ballotbench.readers.elections import contests, row_parties, row_units
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.offers import Offer

BY_ORDER = "order"
"""The `value` of `draw` for simulations that have no numbers."""
_REPEATS_AMONG_DRAWS = 0.9
"""The part of the rows that repeat a race, if each race has ten draws."""
_STEP_IN_TIME = re.compile(r"(^|_)(weeks?|days?|months?|t|time|step|period|horizon)(_|$)")
_COUNTDOWN = re.compile(r"(^|_)(to|until|till?|before|left|out|ahead|horizon)(_|$)")


def record_repeats(context: Context, row_keys: pd.DataFrame, roles: list[Role]) -> None:
    """Record a problem if rows have the same `row_keys`, and offer the ways to tell them apart."""
    if not row_keys.duplicated().any():
        return
    if not context.side_column:
        _offer_party_columns(context, row_keys)
    _offer_special_races(context, row_keys)
    if not _offer_last_step(context, row_keys):
        _offer_draw_columns(context, row_keys, roles)
    context.sheet.refuse_repeats(row_keys, may_be="forecaster")


def _offer_last_step(context: Context, row_keys: pd.DataFrame) -> bool:
    """Offer the final forecast of a series that is numbered in weeks or days, if there is one.

    The numbers may count up to the election or down. Unless the header says which, the file's last
    row is taken to be the latest, and the other end is offered after it.
    """
    sheet = context.sheet
    for column in filter(_STEP_IN_TIME.search, contents.unread_columns(context)):
        steps = values.numbers(sheet.trial(), column, "small")
        if steps.hasnans or row_keys.assign(step=steps).duplicated().any():
            continue
        ends = [steps.idxmin(), steps.idxmax()]
        if _COUNTDOWN.search(column):
            ends = [steps.abs().idxmin()]
        elif steps.iloc[-1] > steps.iloc[0]:
            ends.reverse()
        header = sheet.typed(column)
        for step in sheet.cells[column].astype("str").str.removesuffix(".0")[ends]:
            sheet.offer({"where": {header: step}}, f"{header} {step} is the final forecast.")
        return True
    return False


def _offer_party_columns(context: Context, row_keys: pd.DataFrame) -> None:
    """If a race has several rows, offer any unread column that gives them to different parties."""
    sheet = context.sheet
    for column, sides in contents.side_columns(context).items():
        if sides.groupby(first_rows(row_keys)).nunique().mean() > 1.5:
            header = sheet.typed(column)
            has_parties = row_parties.sides(sheet, column, {}).notna().any()
            holds = "party" if has_parties else "candidate"
            sheet.offer({"column": {holds: header}}, f"{header} says whose figures a row holds.")


def _offer_special_races(context: Context, row_keys: pd.DataFrame) -> None:
    """If a state with two races has rows that seem to repeat, offer ways to tell them apart.

    Either of two texts in which the rows differ, such as incumbents' names, may mark the special.
    """
    sheet = context.sheet
    repeated = row_keys.duplicated(keep=False)
    if not sheet.data.races.office.has_seat_classes:
        return
    states = context.keys["unit"].str[:2]
    specials = context.keys.assign(unit=states + f"-{SPECIAL}")
    unclear = repeated & contests.has_race(sheet, specials)
    if not unclear.any():
        return
    state = states[unclear].iloc[0]
    unit_column = str(row_units.unit_column(sheet))
    for column in [unit_column, *contents.unread_columns(context)]:
        cells = sheet.cells[column]
        labels = cells[unclear & (states == state)].dropna().unique()
        if (
            len(labels) != 2
            or not contents.holds_words(cells)
            or cells[~unclear].isin(labels).any()
        ):
            continue
        # A label says more than the order of the rows does.
        sheet.offers[:] = [
            offer for offer in sheet.offers if "special" not in offer.hints.get("value", {})
        ]
        for label in reversed(labels):
            hints = {"rename": {label: f"{state}-{SPECIAL}"}}
            if column != unit_column:
                hints["column"] = {"class": sheet.typed(column)}
            sheet.offer(hints, f"{label} marks the special election in {state}.")
        break
    sheet.offers += row_offers.leaving_out(sheet.cells, sheet.headers, unclear.index[unclear])


def _offer_draw_columns(context: Context, row_keys: pd.DataFrame, roles: list[Role]) -> None:
    """If each race has very many rows, offer to read them as simulations."""
    if row_keys.duplicated().mean() < _REPEATS_AMONG_DRAWS:
        return
    sheet = context.sheet
    figure_columns = {role.column for role in roles}
    for column in contents.unread_columns(context):
        cells = sheet.cells[column]
        if column in figure_columns or not cells.astype("str").str.fullmatch(r"\D*\d+").all():
            continue
        if not row_keys.assign(draw=cells).duplicated().any():
            header = sheet.typed(column)
            sheet.offer({"column": {"draw": header}}, f"{header} numbers the simulations.")
            return
    meaning = "Each of a race's rows is one simulation, and all races list them in the same order."
    sheet.offers.append(Offer({"value": {"draw": BY_ORDER}}, meaning, last_resort=True))
