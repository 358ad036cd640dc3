"""The shapes of a forecast: a row for each state, or for each party, level or quantile of it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import first_rows
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, Role, as_per_cent, rating_of, role_of
from ballotbench.readers.elections import contests
from ballotbench.readers.forecasts.figures import (
    Context,
    describe_roles,
    read_centres,
    read_figures,
    with_levels,
    with_parties,
)
from ballotbench.readers.forecasts.headers import one_of_each

_POINTS = ("mean", "point", "median")
_CALLS = ("rating", "winner", "favourite")
_FROM_CDF = (2.5, 10, 25, 50, 75, 90, 97.5)
_BEHIND = {"prob": 0.5, "margin": 50, "share": 50}
"""No favourite has a figure below these."""


def by_state(context: Context, roles: list[Role]) -> pd.DataFrame:
    """The keys and figures of each forecast, from however many rows it takes in the file."""
    sheet, apart = context.sheet, []
    favoured = _favourites(context, roles)
    if parties := favoured or _party_column(context, roles):
        column, sides = parties
        sheet.used[column] = "whose figures a row holds"
        apart += [] if favoured else [sides.fillna(sheet.cells[column])]
        groups = [(sides == side, [replace(role, party=side) for role in roles]) for side in "DR"]
    else:
        groups = [(pd.Series(True, sheet.cells.index), roles := with_parties(context, roles))]
    if levels := _level_column(context, roles):
        column, level = levels
        sheet.used[column] = "the interval's level"
        apart.append(level)
        groups = [
            (rows & (level == number), [_at_level(role, number) for role in group])
            for rows, group in groups
            for number in level.dropna().unique()
        ]
    sheet.refuse_repeats(pd.concat([context.keys, *apart], axis=1, ignore_index=True), "forecaster")
    groups = [(rows, with_levels(context, one_of_each(sheet, group))) for rows, group in groups]
    parts = [
        read_figures(context, sheet, group)[rows]
        if favoured
        else read_figures(context, sheet.part(rows), group)
        for rows, group in groups
        if rows.any()
    ]
    if not context.options.basis and any(role.basis == "all-vote" for role in groups[0][1]):
        context.options = replace(context.options, basis="all-vote")
    shown = {role.column: role for role in groups[0][1]}.values()
    varying = {"party": None} if parties else {}
    varying |= {"number": None} if levels else {}
    describe_roles(context, [replace(role, **varying) for role in shown])  # type: ignore[arg-type]
    sheet.check()
    return _gather(context, parts) if apart or favoured else context.keys.join(parts[0])


def calls(context: Context) -> pd.DataFrame | None:
    """Who is to win each state, from a column of names or of ratings."""
    sheet, nominees = context.sheet, context.nominees
    found: dict[str, pd.Series] = {}
    named = [*sheet.find(["prediction", "forecast"]), *map(sheet.column, _CALLS)]
    for at in (at for at in sheet.cells.select_dtypes("str") if at not in sheet.used):
        rated = values.each_distinct(sheet.cells[at], partial(rating_of, nominees=nominees))
        rated = rated.astype(float)
        called = np.sign(rated).fillna(context.sides(sheet, at).map({"D": 1, "R": -1}))
        if called.count() > sheet.cells[at].count() / 2 and (at in named or rated.any()):
            found[at] = called
    for preferred in (sheet.hints.column, named):
        found = {at: found[at] for at in found if at in preferred} or found
    if len(found) > 1:
        fix = sheet.hints.advice("column", "rating", "HEADER")
        raise sheet.error(f"several columns could be the calls. Name one with {fix}.")
    for at, called in found.items():
        sheet.used[at] = "the call"
        sheet.complain(
            sheet.cells[at].notna() & called.isna() & context.scored,
            at,
            "is no nominee, party or rating.",
        )
        sheet.refuse_repeats(context.keys, "forecaster")
        return context.keys.assign(call=called)
    return None


def targets(context: Context, role: Role) -> dict[Role, pd.Series]:
    """The rows of each quantity that a hubverse `target` names."""
    sheet = context.sheet
    if context.options.figure_columns or not sheet.column("target"):
        return {role: pd.Series(True, sheet.cells.index)}
    found: dict[Role, pd.Series] = {}
    cells = sheet.text("target")
    for target in cells.unique():
        said = role_of(role.column, target.replace("winner", "win"), context.nominees)
        if not said or said.kind in ("votes", "electors"):
            only = sheet.hints.advice("where", "target", "NAME")
            raise sheet.error(
                f"the target {target[:60]!r} is not understood. Keep some rows with {only}, and "
                "say what they hold with --share, --margin or --win-prob, and --party."
            )
        said = replace(said, party=said.party or role.party)
        found[said] = found.get(said, False) | (cells == target)
    return found


def by_output_type(context: Context, role: Role, identifier: str) -> pd.DataFrame:
    """The hubverse layout: a `value` in each row, which is a quantile, a mean or a probability."""
    sheet = context.sheet
    kinds = sheet.cells[identifier].notna().map({True: "quantile", False: "mean"})
    if column := sheet.use("output_type"):
        known = {name: name for name in ("quantile", "pmf", "cdf", *_POINTS)}
        values.require(sheet, column)
        kinds = values.choices(sheet, column, known, f"Give {', '.join(known)} or sample.")
    values.require(sheet, role.column)
    parts = {
        one: _one_target(context, one, identifier, kinds[rows])
        for one, rows in targets(context, role).items()
    }
    said = " and ".join(
        f"{PARTY_NAMES[str(r.party)]} {'share' if r.kind == 'figure' else r.kind}" for r in parts
    )
    sheet.used |= {identifier: "output type id", role.column: said}
    return _gather(context, list(parts.values()))


def _one_target(context: Context, role: Role, identifier: str, kinds: pd.Series) -> pd.DataFrame:
    sheet = replace(context.sheet, cells=context.sheet.cells.loc[kinds.index])
    party, value = role.party, role.column
    centre, names = "margin" if role.kind == "margin" else "share", kinds.astype("str")
    if role.kind == "prob":
        names = names.mask(kinds.isin(_POINTS), f"{party} prob")
    quantiles, chances, below = (sheet.part(kinds == kind) for kind in ("quantile", "pmf", "cdf"))
    values.require(quantiles, identifier)
    levels = (100 * values.probabilities(quantiles, identifier)).round(6)
    names[levels.index] = values.each_distinct(levels, lambda level: f"{party} q{level:g}")
    sides = context.sides(chances, identifier)
    chances.complain(sides.isna(), identifier, "is not a party. Give dem or rep.")
    names[sides.index] = sides + " prob"
    names[below.cells.index] = below.cells[identifier].astype("str")
    if role.kind == "prob" and len(levels) + len(below.cells):
        raise sheet.error("a probability's quantiles cannot be scored. Give its mean.")
    sheet.refuse_repeats(context.keys.loc[kinds.index].assign(name=names), "forecaster")
    chance = names.str.endswith("prob") | (kinds == "cdf")
    shares = read_centres(context, sheet.part(~chance), role) if (~chance).any() else None
    numbers = pd.concat([shares, values.probabilities(sheet.part(chance), value)]).sort_index()
    sheet.check()
    first = first_rows(context.keys)[kinds.index]
    numbers_by_name = numbers.set_axis(pd.MultiIndex.from_arrays([first, names]))
    wide = numbers_by_name[(kinds != "cdf").to_numpy()].unstack()
    if len(below.cells):
        shares = read_centres(context, below, replace(role, column=identifier))
        points = pd.DataFrame({"x": shares, "p": numbers}).dropna().sort_values("x")
        read_off = points.groupby(first).apply(_from_cdf).add_prefix(f"{party} ")
        wide = wide.combine_first(read_off.dropna(axis=1, how="all"))
        sheet.notes.append(
            "Quantiles and the chance of a win are read off the cdf, in straight lines"
        )
    if "median" in wide and f"{party} q50" not in wide and len(levels):
        wide[f"{party} q50"] = wide["median"]
    if given := [name for name in (*_POINTS, f"{party} q50") if name in wide]:
        wide[f"{party} {centre}"] = wide[given].bfill(axis="columns").iloc[:, 0]
    elif centre == "margin" and len(levels):
        raise sheet.error("quantiles of a margin need its median. Add the 0.5 quantile.")
    return wide.drop(columns=list(_POINTS), errors="ignore")


def _from_cdf(points: pd.DataFrame) -> pd.Series:
    x, p = points["x"], points["p"]
    found = {f"q{level:g}": np.interp(level / 100, p, x, np.nan, np.nan) for level in _FROM_CDF}
    return pd.Series(found | {"prob": 1 - np.interp(50, x, p, np.nan, np.nan)})


def _favourites(context: Context, roles: list[Role]) -> tuple[str, pd.Series] | None:
    """The column of favourites, if the figures are theirs and not one party's."""
    sheet, trial = context.sheet, context.sheet.trial()
    column = sheet.column("favourite") or sheet.column("winner")
    if not column or context.options.party or all(role.party for role in roles):
        return None
    sides = context.sides(sheet, column)
    own = [replace(role, party="D") for role in roles if not role.party and role.kind in _BEHIND]
    behind = [read_figures(context, trial, [one]).iloc[:, 0] < _BEHIND[one.kind] for one in own]
    told, low = "favourite" in sheet.hints.column, [rows.any() for rows in behind]
    if not told and (not (sides == "R").any() or all(low)):
        return None
    if not told and (any(low) or any(r.party for r in roles) or not sheet.column("favourite")):
        theirs = sheet.hints.advice("column", "favourite", sheet.typed(column))
        raise sheet.error(
            f"the figures could be those of each row's {sheet.typed(column)}, or one party's. "
            f"Say which with {theirs} or --party dem, or put the party in their headers."
        )
    sheet.complain(
        sides.isna() & context.scored, column, "is no nominee or party. Name the favourite."
    )
    return column, sides


def _party_column(context: Context, roles: list[Role]) -> tuple[str, pd.Series] | None:
    sheet = context.sheet
    for column in filter(None, map(sheet.column, ("party", "candidate"))):
        national = sheet.data.races.national
        sides = context.sides(sheet, column) if national else _one_a_side(context, roles)
        if sides.isna().all():
            if not (national or context.options.party or all(role.party for role in roles)):
                raise sheet.error(
                    f"{sheet.typed(column)} names no party, and no nominee that is known. "
                    "Add a party column, or give --party."
                )
            continue
        if any(role.party for role in roles):
            if context.options.party or all(role.party for role in roles):
                return None
            raise sheet.error(
                f"{sheet.typed(column)} and the headers both name parties. Give --party."
            )
        if not national:
            column = sheet.column("candidate") or column
        values.require(sheet.part(sides.isna() | national), column)
        if len(others := sheet.cells[column][sides.isna()].dropna().astype("str")):
            names = ", ".join(others.unique()[:8])
            sheet.notes.append(f"Other candidates, not scored, from row {others.index[0]}: {names}")
        return column, sides
    return None


def _one_a_side(context: Context, roles: list[Role]) -> pd.Series:
    """In each race a side's row is its nominee's, or else its strongest candidate's."""
    sheet, race = context.sheet, first_rows(context.keys)
    names, trial = sheet.text("candidate"), sheet.trial()
    nominated = context.nominated(names)
    sides = nominated.fillna(contests.parties(sheet))
    figure = min(roles, key=lambda role: role.kind not in ("share", "figure", "prob")).column
    rank = values.numbers(trial, figure, "small").fillna(0).mask(nominated.notna(), np.inf)
    best = names[rank.sort_values(ascending=False, kind="stable").index]
    return sides.where(names == best.groupby([race, sides]).transform("first").reindex(names.index))


def _level_column(context: Context, roles: list[Role]) -> tuple[str, pd.Series] | None:
    sheet = context.sheet
    columns = list(filter(None, [sheet.column("level")]))
    unstated = any(role.kind == "lo" and role.number is None for role in roles)
    if not (columns and unstated) or context.options.level is not None:
        return None
    values.require(sheet, columns[0])
    level = values.each_distinct(values.numbers(sheet, columns[0], "small"), as_per_cent)
    sheet.complain((level <= 0) | (level >= 100), columns[0], "is not a level. Give 0.8 or 80.")
    sheet.check()
    if level.nunique() > 50:
        raise sheet.error(f"{sheet.typed(columns[0])} is not a few levels. Give one with --level.")
    return columns[0], level


def _at_level(role: Role, level: float) -> Role:
    return replace(role, number=level) if role.kind in ("lo", "hi") else role


def _gather(context: Context, parts: list[pd.DataFrame]) -> pd.DataFrame:
    figures = pd.concat(parts)
    groups = figures.groupby(first_rows(context.keys)[figures.index].to_numpy())
    differs = (groups.max() - groups.min() > 1e-9).any(axis="columns")
    fault = "the rows of this state's intervals disagree on the forecast. Make them the same."
    context.sheet.problems += context.sheet.by_row(differs, fault)
    return context.keys.join(groups.first(), how="right")
