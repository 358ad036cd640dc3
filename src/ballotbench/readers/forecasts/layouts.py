"""The shapes of a forecast: a row for each state, or for each party, level or quantile of it."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ballotbench.readers import values
from ballotbench.readers.forecasts.figures import (
    Context,
    describe_roles,
    read_centres,
    read_figures,
    with_levels,
    with_parties,
)
from ballotbench.readers.forecasts.headers import Role, one_of_each
from ballotbench.readers.parties import PARTY_NAMES, party_of
from ballotbench.readers.sheet import Sheet

PARTY_HEADERS = ("party", "candidate_party", "candidate", "candidate_name")
LEVEL_HEADERS = ("level", "width", "interval_level", "interval_range", "interval")
TYPE_HEADERS = ("output_type", "type")
ID_HEADERS = ("output_type_id", "quantile_level", "quantile")

_REPEATED = (
    "Keep one, or name the column that tells them apart with --forecaster-column or --date-column."
)
_POINTS = ("mean", "point", "median")


def by_state(context: Context, roles: list[Role]) -> pd.DataFrame:
    """The keys and figures of each forecast, from however many rows it takes in the file."""
    sheet, apart = context.sheet, []
    groups = [(pd.Series(True, sheet.cells.index), roles)]
    if parties := _party_column(context, roles):
        column, sides = parties
        context.describe(column, "whose figures a row holds")
        apart.append(sides.fillna(sheet.cells[column]))
        groups = [(sides == side, [replace(role, party=side) for role in roles]) for side in "DR"]
    else:
        roles = with_parties(context, roles)
        groups = [(groups[0][0], roles)]
    if levels := _level_column(context, roles):
        column, level = levels
        context.describe(column, "the interval's level")
        apart.append(level)
        groups = [
            (rows & (level == number), [_at_level(role, number) for role in group])
            for rows, group in groups
            for number in level.dropna().unique()
        ]
    sheet.refuse_repeats(pd.concat([context.keys, *apart], axis=1, ignore_index=True), _REPEATED)
    groups = [(rows, with_levels(context, one_of_each(sheet, group))) for rows, group in groups]
    parts = [read_figures(context, sheet.part(rows), group) for rows, group in groups if rows.any()]
    if not context.options.basis and any(role.basis == "all-vote" for role in groups[0][1]):
        context.options = replace(context.options, basis="all-vote")
    shown = {role.column: role for role in groups[0][1]}.values()
    describe_roles(
        context,
        [
            replace(
                role, party=None if parties else role.party, number=None if levels else role.number
            )
            for role in shown
        ],
    )
    sheet.check()
    return _gather(context, parts) if apart else context.keys.join(parts[0])


def by_output_type(context: Context, role: Role, identifier: str) -> pd.DataFrame:
    """The hubverse layout: a `value` in each row, which is a quantile, a mean or a probability."""
    sheet, value, party = context.sheet, role.column, role.party
    centre = "margin" if role.kind == "margin" else "share"
    ids = sheet.cells[identifier]
    kinds = ids.notna().map({True: "quantile", False: "mean"})
    for column in sheet.find(TYPE_HEADERS)[:1]:
        known = {name: name for name in ("quantile", "pmf", *_POINTS)}
        values.require(sheet, column)
        kinds = values.choices(sheet, column, known, f"Give {', '.join(known)} or sample.")
        context.used.add(column)
    values.require(sheet, value)
    names = kinds.astype("str")

    quantiles = sheet.part(kinds == "quantile")
    values.require(quantiles, identifier)
    levels = (100 * values.probabilities(quantiles, identifier)).round(6)
    names[levels.index] = values.each_distinct(levels, lambda level: f"{party} q{level:g}")
    chances = sheet.part(kinds == "pmf")
    sides = _sides(context, chances, identifier)
    chances.complain(sides.isna(), identifier, "is not a party. Give dem or rep.")
    names[sides.index] = sides + " prob"
    sheet.check()

    sheet.refuse_repeats(context.keys.assign(name=names), _REPEATED)
    shares = read_centres(context, sheet.part(kinds != "pmf"), role)
    numbers = pd.concat([shares, values.probabilities(chances, value)]).sort_index()
    sheet.check()
    first = _first_rows(context.keys)
    wide = numbers.set_axis(pd.MultiIndex.from_arrays([first, names])).unstack()
    if "median" in wide and f"{party} q50" not in wide and len(levels):
        wide[f"{party} q50"] = wide["median"]
    if points := [name for name in (*_POINTS, f"{party} q50") if name in wide]:
        wide[f"{party} {centre}"] = wide[points].bfill(axis="columns").iloc[:, 0]
    elif centre == "margin":
        raise sheet.error("quantiles of a margin need its median. Add the 0.5 quantile.")
    context.used.add(identifier)
    context.describe(value, f"{PARTY_NAMES[str(party)]} {centre}, by {sheet.typed(identifier)}")
    return context.keys.join(wide.drop(columns=list(_POINTS), errors="ignore"), how="right")


def _party_column(context: Context, roles: list[Role]) -> tuple[str, pd.Series] | None:
    if any(role.party for role in roles):
        return None
    for column in context.sheet.find(PARTY_HEADERS):
        sides = _sides(context, context.sheet, column)
        if sides.notna().any():
            values.require(context.sheet, column)
            others = context.sheet.cells[column][sides.isna()].dropna().astype("str").unique()
            if len(others):
                context.description.append(f"Other candidates, not scored: {', '.join(others[:8])}")
            return column, sides
    return None


def _sides(context: Context, sheet: Sheet, column: str) -> pd.Series:
    side = partial(party_of, nominees=context.nominees)
    return values.each_distinct(sheet.cells[column], side).astype("str")


def _level_column(context: Context, roles: list[Role]) -> tuple[str, pd.Series] | None:
    sheet = context.sheet
    columns = sheet.find(LEVEL_HEADERS)
    unstated = any(role.kind == "lo" and role.number is None for role in roles)
    if not (columns and unstated) or context.options.level is not None:
        return None
    values.require(sheet, columns[0])
    level = values.each_distinct(values.numbers(sheet, columns[0], "small"), values.as_per_cent)
    sheet.complain((level <= 0) | (level >= 100), columns[0], "is not a level. Give 0.8 or 80.")
    sheet.check()
    if level.nunique() > 50:
        raise sheet.error(f"{sheet.typed(columns[0])} is not a few levels. Give one with --level.")
    return columns[0], level


def _at_level(role: Role, level: float) -> Role:
    return replace(role, number=level) if role.kind in ("lo", "hi") else role


def _first_rows(keys: pd.DataFrame) -> pd.Series:
    """For each row, the first row with the same keys."""
    groups = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
    return keys.index.to_series().groupby(groups).transform("first")


def _gather(context: Context, parts: list[pd.DataFrame]) -> pd.DataFrame:
    figures = pd.concat(parts)
    groups = figures.groupby(_first_rows(context.keys)[figures.index].to_numpy())
    differs = (groups.max() - groups.min() > 1e-9).any(axis="columns")
    fault = "the rows of this state's intervals disagree on the forecast. Make them the same."
    context.sheet.problems += context.sheet.by_row(differs, fault)
    return context.keys.join(groups.first(), how="right")
