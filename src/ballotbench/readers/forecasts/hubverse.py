"""Forecasts in the long layout of forecast hubs (hubverse), which has one `value` in each row.

A row's `target` says what is forecast, such as `dem_share`. Its `output_type` says what the value
is: a `mean`, `point` or `median`, a `quantile`, a party's chance (`pmf`) or a point of the `cdf`.
Its `output_type_id` holds the quantile's level, the party, or the share at which the cdf is taken.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, Kind, Role, role_of
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.figures import read_as_shares
from ballotbench.readers.forecasts.headers import COUNTS
from ballotbench.readers.offers import Offer

_POINT_TYPES = ("mean", "point", "median")
"""The output types that are point forecasts, in order of preference."""
_OUTPUT_TYPES = ("quantile", "pmf", "cdf", *_POINT_TYPES)
_MOST_TARGETS_OFFERED = 5
_LEVELS_READ_FROM_CDF = (2.5, 10, 25, 50, 75, 90, 97.5)
"""The median, and the ends of the 50%, 80% and 95% intervals."""


def rows_by_target(context: Context, value_role: Role) -> dict[Role, pd.Series]:
    """Split the rows of a forecast hub's long file by what they forecast, such as `dem_share`.

    The `target` column says that. The result maps each target's role, such as the Democrat's share,
    to a mask of its rows. If there is no such column, or a flag says what the values are, all rows
    get `value_role`, which is the role of the column of values.
    """
    sheet = context.sheet
    if context.options.figure_columns or not sheet.column("target"):
        return {value_role: pd.Series(True, sheet.cells.index)}
    rows_by_role: dict[Role, pd.Series] = {}
    targets = sheet.text("target")
    for target in targets.unique():
        role = role_of(value_role.column, target.replace("winner", "win"), context.nominees)
        if not role or role.kind in COUNTS:
            hint = sheet.hints.advice("where", "target", "NAME")
            raise sheet.error(
                f"the target {target[:60]!r} is not understood. Keep some rows with {hint}, and "
                "say what they hold with --share, --margin or --win-prob, and --party.",
                target_offers(context, value_role.column),
            )
        role = replace(role, party=role.party or value_role.party)
        # Two spellings of a target have the same role.
        rows_by_role[role] = rows_by_role.get(role, False) | (targets == target)
    return rows_by_role


def refuse_unread_targets(context: Context, value_column: str) -> None:
    """Refuse a file if an unread column says that some rows are shares, and others chances."""
    sheet = context.sheet
    if not context.keys.duplicated().any():
        return
    for column in contents.unread_columns(context):
        cells = sheet.cells[column]
        if contents.holds_words(cells) and contents.names_several_figures(cells):
            header = sheet.typed(column)
            offers = target_offers(context, value_column, column)
            if column != sheet.column("target") and not context.options.figure_columns:
                meaning = f"{header} says what each row's figure is."
                offers.insert(0, Offer({"column": {"target": header}}, meaning))
            raise sheet.error(
                f"{header} shows that the rows hold different figures. Keep the rows of one.",
                offers,
            )


def target_offers(context: Context, value_column: str, column: str | None = None) -> list[Offer]:
    """Return an offer to read each `target` alone, as the figure that its values seem to be.

    `column` holds the targets, if it is not headed so.
    """
    sheet = context.sheet
    column = column or sheet.column("target")
    if not column:
        return []
    offers = []
    for target in sheet.cells[column].dropna().unique()[:_MOST_TARGETS_OFFERED]:
        rows = sheet.cells[column] == target
        part = replace(context, sheet=sheet.part(rows), keys=context.keys[rows])
        for offer in contents.figure_offers(part, [value_column]):
            hints = {"where": {sheet.typed(column): target}, **offer.hints}
            offers.append(Offer(hints, f"Only {target} is read. {offer.meaning}"))
    return offers


def read_hubverse(context: Context, value_role: Role, id_column: str) -> pd.DataFrame:
    """Return a row for each forecast of a race, with its keys and figures such as `D q10`.

    `value_role` is the role of the `value` column, and `id_column` holds the `output_type_id`.
    """
    sheet = context.sheet
    output_types = _read_output_types(sheet, id_column)
    values.require(sheet, value_role.column)
    figures_by_role = {
        role: _read_target(context, role, id_column, output_types[rows])
        for role, rows in rows_by_target(context, value_role).items()
    }
    descriptions = []
    for role in figures_by_role:
        kind = Kind.SHARE if role.kind is Kind.SHARE_OR_PROBABILITY else role.kind
        descriptions.append(f"{PARTY_NAMES[str(role.party)]} {kind}")
    sheet.used[id_column] = "output type id"
    sheet.used[value_role.column] = " and ".join(descriptions)
    return context.merge_rows(list(figures_by_role.values()))


def _read_output_types(sheet: Sheet, id_column: str) -> pd.Series:
    """Return what kind of value each row of a hubverse file holds, such as `mean` or `quantile`.

    If no column states it, a row with a cell in `id_column` is the quantile at that level, and any
    other row is a mean.
    """
    column = sheet.use("output_type")
    if not column:
        return sheet.cells[id_column].notna().map({True: "quantile", False: "mean"})
    values.require(sheet, column)
    fix = f"Give {', '.join(_OUTPUT_TYPES)} or sample."
    return values.choices(sheet, column, {name: name for name in _OUTPUT_TYPES}, fix)


def _read_target(
    context: Context, role: Role, id_column: str, output_types: pd.Series
) -> pd.DataFrame:
    """Pivot the hubverse rows that forecast one quantity to a column for each figure.

    `role` describes the quantity, such as the Democrat's share. `output_types` has just its rows,
    and says whether each is a mean, a quantile and so on. The result has columns such as `D share`
    and `D q10`, and a row for each forecast of a race, indexed by its first row in the file.
    """
    sheet = replace(context.sheet, cells=context.sheet.cells.loc[output_types.index])
    names = _figure_names(context, sheet, role, id_column, output_types)
    is_cdf = output_types == "cdf"
    has_quantiles = bool((output_types == "quantile").any())
    if role.kind is Kind.PROBABILITY and (has_quantiles or is_cdf.any()):
        raise sheet.error(
            "a probability's quantiles cannot be scored. Give its mean.",
            target_offers(context, role.column),
        )
    sheet.refuse_repeats(context.keys.loc[names.index].assign(name=names), may_be="forecaster")

    is_probability = names.str.endswith("prob") | is_cdf
    parts = []
    if not is_probability.all():
        parts.append(read_as_shares(context, sheet.part(~is_probability), role))
    parts.append(values.probabilities(sheet.part(is_probability), role.column))
    numbers = pd.concat(parts).sort_index()
    sheet.check()

    forecast_rows = first_rows(context.keys)[names.index]
    labelled = numbers.set_axis(pd.MultiIndex.from_arrays([forecast_rows, names]))
    figures = labelled[~is_cdf.to_numpy()].unstack()
    if is_cdf.any():
        shares = read_as_shares(context, sheet.part(is_cdf), replace(role, column=id_column))
        cdf = pd.DataFrame({"share": shares, "probability": numbers}).dropna().sort_values("share")
        from_cdf = cdf.groupby(forecast_rows).apply(_summarise_cdf).add_prefix(f"{role.party} ")
        figures = figures.combine_first(from_cdf.dropna(axis=1, how="all"))
        sheet.notes.append(
            "Quantiles and the chance of a win are read off the cdf, in straight lines"
        )
    return _with_point_forecast(sheet, figures, role, has_quantiles)


def _figure_names(
    context: Context, sheet: Sheet, role: Role, id_column: str, output_types: pd.Series
) -> pd.Series:
    """Name the figure in each row of a hubverse file, as in `D q10` or `R prob`.

    The names become columns when the rows are pivoted. A point forecast of a share keeps its output
    type, such as `mean`, as its name. A point of a cdf is named by the share at which it is taken.
    """
    names = output_types.astype("str")
    if role.kind is Kind.PROBABILITY:
        names = names.mask(output_types.isin(_POINT_TYPES), f"{role.party} prob")

    quantile_rows = sheet.part(output_types == "quantile")
    values.require(quantile_rows, id_column)
    levels = (100 * values.probabilities(quantile_rows, id_column)).round(6)
    names[levels.index] = values.each_distinct(levels, lambda level: f"{role.party} q{level:g}")

    pmf_rows = sheet.part(output_types == "pmf")
    parties = context.parties_named(pmf_rows, id_column)
    pmf_rows.complain(parties.isna(), id_column, "is not a party. Give dem or rep.")
    names[parties.index] = parties + " prob"

    cdf_ids = sheet.cells[id_column][output_types == "cdf"]
    names[cdf_ids.index] = cdf_ids.astype("str")
    return names


def _summarise_cdf(cdf: pd.DataFrame) -> pd.Series:
    """Return quantiles and the chance of a share over 50, by linear interpolation of a cdf.

    `cdf` has the `probability` of at most each `share`, in order. Nothing is extrapolated.
    """
    shares = cdf["share"]
    probabilities = cdf["probability"]
    summary = {
        f"q{level:g}": np.interp(level / 100, probabilities, shares, left=np.nan, right=np.nan)
        for level in _LEVELS_READ_FROM_CDF
    }
    summary["prob"] = 1 - np.interp(50, shares, probabilities, left=np.nan, right=np.nan)
    return pd.Series(summary)


def _with_point_forecast(
    sheet: Sheet, figures: pd.DataFrame, role: Role, has_quantiles: bool
) -> pd.DataFrame:
    """Replace the `mean`, `point` and `median` columns by one point forecast, such as `D share`.

    Each row takes the first of the three that it has, or else its 50% quantile.
    """
    median_quantile = f"{role.party} q50"
    if has_quantiles and "median" in figures and median_quantile not in figures:
        figures[median_quantile] = figures["median"]
    is_margin = role.kind is Kind.MARGIN
    sources = [name for name in (*_POINT_TYPES, median_quantile) if name in figures]
    if sources:
        name = f"{role.party} margin" if is_margin else f"{role.party} share"
        figures[name] = figures[sources].bfill(axis="columns").iloc[:, 0]
    elif is_margin and has_quantiles:
        raise sheet.error("quantiles of a margin need its median. Add the 0.5 quantile.")
    return figures.drop(columns=list(_POINT_TYPES), errors="ignore")
