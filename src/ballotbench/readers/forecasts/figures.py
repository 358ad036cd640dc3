"""Read a forecast's cells as numbers: shares in points, and probabilities as fractions.

Each column of figures is named for its party and its kind, as in `D share`, `R prob`, `D lo80` or
`D q2.5`. A margin is put on the scale of shares, as 50 plus half the lead.
"""

from functools import partial

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.margins import as_signed_leads
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import Kind, Role, party_of
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.headers import POINT_FORECASTS
from ballotbench.readers.offers import Offer

_CHANCE = r"([<>]?\.?\d[\d.,]* ?%?)"  # The number in "Vance 82%" or ">99% D".
_SPREADS = (Kind.LOWER, Kind.UPPER, Kind.SD, Kind.DEGREES_OF_FREEDOM, Kind.QUANTILE)
_FEWEST_UNITS_FOR_FRACTIONS = 10
"""With fewer races, margins that are all within 1 could be close races given in points."""
_LARGEST_SD_AS_FRACTION = 0.5
_SMALLEST_SD_IN_POINTS = 0.15
_POINTS_ALLOWED_OUTSIDE_INTERVAL = 2
"""The mean of a skewed forecast can lie a little outside a narrow interval."""


def read_figures(context: Context, sheet: Sheet, roles: list[Role]) -> pd.DataFrame:
    """Read a forecast's columns as numbers: shares in points, and probabilities as fractions.

    Each role names a column and says what it holds. `sheet` may have only some of the file's rows.
    The result has columns such as `D share`, `R prob` and `D lo80`. If the forecast is of a margin,
    its intervals, quantiles and standard deviation are taken to be the margin's too.
    """
    is_margin_forecast = any(role.kind is Kind.MARGIN for role in roles)
    point_columns = [role.column for role in roles if role.kind in POINT_FORECASTS]
    if not is_margin_forecast and any(role.of_margin for role in roles):
        of_margin = [role.column for role in roles if role.of_margin]
        offers = _offers_of_a_point_forecast(context, roles, of_margin)
        only_quantiles = all(role.kind in (Kind.QUANTILE, Kind.PROBABILITY) for role in roles)
        if not only_quantiles or any("margin" in offer.hints for offer in offers):
            raise sheet.error(
                "a margin's interval needs the margin itself. Name it with --margin.", offers
            )
        # Quantiles are a forecast by themselves. The first shows the scale of all.
        is_margin_forecast, point_columns = True, of_margin
    sd_columns = [role.column for role in roles if role.kind is Kind.SD]
    if sd_columns and not point_columns:
        raise sheet.error(
            f"{sheet.typed(sd_columns[0])} has no share to go with. Name one with --share.",
            _offers_of_a_point_forecast(context, roles, sd_columns),
        )
    problems_before = len(sheet.problems)
    columns = {}
    for role in roles:
        if role.kind is Kind.PROBABILITY:
            column = _read_chances(context, sheet, role)
        elif role.kind is Kind.DEGREES_OF_FREEDOM:
            column = _read_degrees_of_freedom(sheet, role.column)
        elif role.kind is Kind.SD:
            in_fractions = _is_in_fractions(sheet, point_columns[0])
            if is_margin_forecast and context.options.margin_scale:
                in_fractions = context.options.margin_scale == "fractions"
            sd = _read_standard_deviations(sheet, role.column, in_fractions)
            column = sd / 2 if is_margin_forecast else sd  # A share moves half as far as a margin.
        elif is_margin_forecast:
            column = _read_margins(context, sheet, role, point_columns[0])
        elif role.kind is Kind.SHARE and _names_numbers_of_votes(context, point_columns):
            votes = {name: values.counts(sheet, name) for name in point_columns}
            column = 100 * votes[role.column] / sum(votes.values())
        else:
            column = values.points(sheet, role.column, tiny=role.kind is not Kind.SHARE)
        columns[_figure_name(role)] = column
    figures = pd.DataFrame(columns)
    if not sheet.problems:  # An unreadable cell would be reported again, as a missing end.
        _check_intervals(sheet, figures)
    spread_columns = [role.column for role in roles if role.kind in _SPREADS]
    if spread_columns and len(sheet.problems) > problems_before:
        offer = contents.offer_to_ignore(context, *spread_columns)
        sheet.offer(offer.hints, offer.meaning)
    return figures


def _offers_of_a_point_forecast(
    context: Context, roles: list[Role], spread_columns: list[str]
) -> list[Offer]:
    """Return the offers to find the share or margin that a spread lacks, or to do without both."""
    has_role = {role.column for role in roles}
    unread = [column for column in contents.unread_columns(context) if column not in has_role]
    offers = contents.figure_offers(context, unread)
    if any(role.kind is Kind.PROBABILITY for role in roles):
        offers = [offer for offer in offers if "win_prob" not in offer.hints]
    return [*offers, contents.offer_to_ignore(context, *spread_columns, last_resort=True)]


def _names_numbers_of_votes(context: Context, columns: list[str]) -> bool:
    """Return whether the user has named both parties' columns, and they hold votes, not shares."""
    both_are_named = context.options.share and context.options.rep_share
    return bool(both_are_named) and all(contents.holds_votes(context, name) for name in columns)


def _figure_name(role: Role) -> str:
    """Return the name of a role's column of figures, such as `D share`, `R lo80` or `D q2.5`."""
    kind = "q" if role.kind is Kind.QUANTILE else role.kind
    level = "" if role.level is None else f"{role.level:g}"
    return f"{role.party} {kind}{level}"


def read_as_shares(context: Context, sheet: Sheet, role: Role) -> pd.Series:
    """Read a column of draws or quantiles, of a share or a margin, on the scale of shares."""
    if role.kind is Kind.MARGIN:
        return _read_margins(context, sheet, role, role.column)
    return values.points(sheet, role.column, tiny=True)


def _read_chances(context: Context, sheet: Sheet, role: Role) -> pd.Series:
    """Read the chances of the role's party, from cells that may name a side, as in "82% R"."""
    cells = sheet.cells[role.column]
    if not contents.holds_words(cells, anywhere=True):
        return values.probabilities(sheet, role.column)
    names = cells.str.replace(_CHANCE, "", regex=True).str.strip(" :()")
    sides = _parties_of_leaders(context, names)
    numbers = cells.mask(sides.notna(), cells.str.extract(_CHANCE)[0].fillna(cells))
    chances = values.probabilities(sheet.with_column(role.column, numbers), role.column)
    return chances.mask(sides.notna() & (sides != role.party), (1 - chances).round(12))


def _read_margins(context: Context, sheet: Sheet, role: Role, point_column: str) -> pd.Series:
    """Read a column of margins as 50 plus half the lead, which is the scale of shares.

    The column may be an end of an interval around the margin in `point_column`. It is then in
    fractions only if that column is too.
    """
    column = role.column
    if not values.is_numeric(sheet.cells[column]):
        parties_of = partial(_parties_of_leaders, context)
        signed_leads = as_signed_leads(sheet.cells[column], role.party, parties_of)
        sheet = sheet.with_column(column, signed_leads)
    leads, bare = values.numbers_and_unitless(sheet, column)
    fractions = values.in_fractions(bare, signed=True)
    has_few_races = context.keys["unit"].nunique() < _FEWEST_UNITS_FOR_FRACTIONS
    if context.options.margin_scale:
        fractions = context.options.margin_scale == "fractions"
    elif column != point_column:
        fractions = fractions and _is_in_fractions(sheet, point_column)
    elif fractions and has_few_races and bare.abs().max() > 0:
        raise sheet.error(
            f"{sheet.typed(column)} could be in points or in fractions. Say which with "
            "--margin-scale, or write each with its unit, as in 0.5% or D+0.5.",
            [
                Offer({"margin_scale": "fractions"}, "A margin of 0.05 is five points."),
                Offer({"margin_scale": "points"}, "A margin of 0.5 is half a point."),
            ],
        )
    leads = values.to_per_cent(leads, bare, fractions)
    sheet.complain(leads.abs() > 100, column, "is out of range. Give -100 to 100, or -1 to 1.")
    return 50 + leads / 2


def _parties_of_leaders(context: Context, names: pd.Series) -> pd.Series:
    """Return D or R for each name of a party, or of a nominee in the row's race."""
    by_name = values.each_distinct(names, partial(party_of, nominees=context.nominees))
    return context.race_nominee_parties(names).fillna(by_name)


def _is_in_fractions(sheet: Sheet, column: str) -> bool:
    """Return whether a column of shares or margins is in fractions, recording no problems."""
    _, bare = values.numbers_and_unitless(sheet.trial(), column)
    return values.in_fractions(bare, signed=True)


def _read_standard_deviations(sheet: Sheet, column: str, point_in_fractions: bool) -> pd.Series:
    """Read standard deviations in points.

    Their own size does not show their scale, so they are taken as fractions only if the share or
    margin is in fractions too (`point_in_fractions`).
    """
    sd, bare = values.numbers_and_unitless(sheet, column)
    largest = bare.max()
    if point_in_fractions and largest <= _LARGEST_SD_AS_FRACTION:
        sd = values.to_per_cent(sd, bare, fractions=True)
    elif 0 < largest < _SMALLEST_SD_IN_POINTS:
        fault = "looks like a fraction, but the share is in points. Use one scale, or add %."
        sheet.complain(sd == largest, column, fault)
    sheet.complain((sd < 0) | (sd > 100), column, "is out of range. Give 0 to 100 points.")
    return sd


def _read_degrees_of_freedom(sheet: Sheet, column: str) -> pd.Series:
    """Read the degrees of freedom of a t distribution. A blank or "inf" stands for a normal."""
    is_infinite = sheet.cells[column].astype("str").str.lower().str.startswith("inf")
    finite_rows = sheet.part(~is_infinite)
    degrees = values.numbers(finite_rows, column, "small")
    finite_rows.complain(degrees <= 2, column, "leaves no standard deviation. Give more than 2.")
    return degrees


def _check_intervals(sheet: Sheet, figures: pd.DataFrame) -> None:
    """Record a problem for each interval that is reversed, lacks an end or misses its forecast."""
    for name in figures.filter(like=" lo"):
        party, level = name.split(" lo")
        lower = figures[name]
        upper = figures[f"{party} hi{level}"]
        forecast = figures.get(f"{party} share", figures.get(f"{party} margin", np.nan))
        far_below = forecast < lower - _POINTS_ALLOWED_OUTSIDE_INTERVAL
        far_above = forecast > upper + _POINTS_ALLOWED_OUTSIDE_INTERVAL
        rows_by_fault = {
            "is reversed: its lower end is above its upper end. Swap them.": lower > upper,
            "has only one end. Give both, or neither.": lower.isna() != upper.isna(),
            "lies far from the forecast itself. Check that both are for one party and scale.": (
                (lower <= upper) & (far_below | far_above)
            ),
        }
        for fault, rows in rows_by_fault.items():
            sheet.problems += sheet.by_row(rows, f"the {level}% interval {fault}")
