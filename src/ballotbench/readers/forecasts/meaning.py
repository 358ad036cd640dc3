"""From each party's figures to the Democrat's, with the checks that they mean what they say."""

import re

import numpy as np
import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.forecasts.forecast import central_intervals
from ballotbench.readers.forecasts.figures import Context
from ballotbench.readers.forecasts.forecast_file import ISSUE

_ROUNDING = 0.021
"""How far two rounded probabilities may be from adding up to 1."""
_SAFE = 5
"""Points from an even split at which nobody would call a state wrongly."""


def democratic(context: Context, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of a `Forecast`, from columns such as `D share` and `R lo80`."""
    blank = pd.Series(float("nan"), rows.index)
    figures = {name: rows[name] for name in rows if name[:2] in ("D ", "R ")}
    table = rows.drop(columns=list(figures))
    _check_probabilities(context, figures.get("D prob", blank), figures.get("R prob", blank))
    for side in "DR":
        if f"{side} q50" in figures and f"{side} margin" not in figures:
            figures.setdefault(f"{side} share", figures[f"{side} q50"])
    dem, rep = figures.get("D share", blank), figures.get("R share", blank)
    all_vote = _all_vote(
        context, table, dem + rep, margins=bool({"D margin", "R margin"} & figures.keys())
    )

    if not all_vote.any() and figures.keys() - {"D prob", "R prob"}:
        context.sheet.notes.append("Figures are of the two-party vote (else use --basis all-vote)")

    own = {name[2:]: column for name, column in figures.items() if name[0] == "D"}
    for name, column in figures.items():
        if name[0] == "R":
            name, mirrored = _mirror(name[2:], column)
            # The Republican's share of all votes says little of the Democrat's.
            mirrored = (
                mirrored if name == "prob" or "R margin" in figures else mirrored.mask(all_vote)
            )
            own[name] = own[name].fillna(mirrored) if name in own else mirrored
    if "margin" in own:
        centre = own.pop("margin")
        own |= {"share": centre.mask(all_vote), "margin": (2 * centre - 100).where(all_vote)}
    elif "share" in own:
        share = (100 * dem / (dem + rep)).fillna(own["share"].mask(all_vote))
        own |= {"share": share, "dem_share": dem.where(all_vote)}
    if all_vote.any() and not any(
        own.get(name, blank).notna().any() for name in ("dem_share", "margin")
    ):
        raise context.sheet.error(
            "on the all-vote basis the Democrat's own share or a margin is needed. "
            "Name it with --share, and the Republican's with --rep-share."
        )
    table = table.join(pd.DataFrame(own)).rename(columns={"prob": "win_prob"})
    empty = [name for name in own if name in table and table[name].isna().all()]
    return _with_quantile_intervals(context, table.drop(columns=empty))


def usual_shares(data: Dataset, keys: pd.DataFrame) -> pd.Series:
    """Each row's result. Without one, the president's in the nearest election."""
    if not data.races.national:
        own = data.outcomes["actual"].reindex(pd.MultiIndex.from_frame(keys[["election", "unit"]]))
        lean = keys["unit"].str[:2].map(data.presidential_outcomes["actual"].groupby("unit").last())
        return own.set_axis(keys.index).where(keys["election"].isin(data.elections), lean)
    years = keys["election"].clip(data.elections[0], data.elections[-1])
    targets = pd.MultiIndex.from_arrays([years, keys["unit"]])
    return data.outcomes["actual"].reindex(targets).set_axis(keys.index)


def check_direction(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast that looks like the other party's."""
    sheet = context.sheet
    leans = {
        name: table[name] - even
        for name, even in (("share", 50), ("dem_share", 46), ("margin", 0), ("win_prob", 0.5))
        if name in table
    }
    if "share" in leans and "win_prob" in leans:
        clear = (leans["share"].abs() > 2) & (leans["win_prob"].abs() > 0.1)
        if _opposed(table, leans["share"], leans["win_prob"], clear) is not None:
            raise sheet.error(
                "the shares favour one party where the probabilities favour the other. Put the "
                "party in each header, as in rep_share and dem_win_prob."
            )
    if context.options.party:
        return
    usual = usual_shares(sheet.data, table) - 50
    for name, lean in leans.items():
        row = _opposed(table, lean, usual, usual.abs() > _SAFE)
        if row is not None:
            what = "probabilities" if name == "win_prob" else f"{name.removeprefix('dem_')}s"
            raise sheet.error(
                f"the {what} look mirrored: they give the safe states, such as {row['unit']} in "
                f"row {row.name}, to the wrong party. Pass --party rep if they are the "
                "Republican's, or --party dem if they really are the Democrat's."
            )


def _opposed(
    table: pd.DataFrame, one: pd.Series, other: pd.Series, clear: pd.Series
) -> pd.Series | None:
    """A row to show, if in any forecast the two lean opposite ways in most clear cases."""
    product = (one * other).where(clear).to_numpy()
    if (product < 0).sum() < 3:
        return None
    forecast = table.groupby(ISSUE[:2]).ngroup().to_numpy()
    wrong, right = (np.bincount(forecast, cases) for cases in (product < 0, product > 0))
    opposed = (product < 0) & ((wrong >= 3) & (wrong > 3 * right))[forecast]
    return table[opposed].iloc[0] if opposed.any() else None


def _mirror(name: str, figures: pd.Series) -> tuple[str, pd.Series]:
    """A Republican figure as the Democratic one that it implies."""
    if name in ("sd", "df"):
        return name, figures
    if name[0] == "q":
        name = f"q{100 - float(name[1:]):g}"
    name = {"lo": "hi", "hi": "lo"}.get(name[:2], name[:2]) + name[2:]
    return name, ((1 if name == "prob" else 100) - figures).round(12)


def _check_probabilities(context: Context, dem: pd.Series, rep: pd.Series) -> None:
    total = dem + rep
    # A third candidate may have a real chance in a few states, though not in most.
    least = 0.5 if context.sheet.data.races.national else 0
    floor = least if total.median() > 1 - _ROUNDING else 1 - _ROUNDING
    fault = "the two win probabilities add up to {:.4g}, not 1. Correct them, or rescale them."
    context.sheet.problems += context.sheet.by_row(
        (total < floor) | (total > 1 + _ROUNDING), lambda row: fault.format(total[row])
    )


def _all_vote(context: Context, table: pd.DataFrame, total: pd.Series, margins: bool) -> pd.Series:
    """Which rows are of all votes: by the flag, or where both shares leave room for others."""
    sheet, basis = context.sheet, context.options.basis
    fault = "the two shares add up to {:g}. Correct them, or name the columns with --share."
    sheet.problems += sheet.by_row(
        (total > 101) | (total < 30), lambda row: fault.format(total[row])
    )
    all_vote = pd.Series(basis == "all-vote", table.index)
    if basis is None and total.count():
        issues = total.groupby([table[key] for key in ISSUE], dropna=False)
        all_vote = issues.transform("mean") < 99.8
    what = "Margins" if margins else "Shares"
    if all_vote.any():
        some = "" if all_vote.all() else " where the two add up to less than 100"
        scored = (
            "an error is half the error in the margin"
            if margins
            else "they are converted to two-party, and intervals are checked as published"
            if total.notna().any()
            else "with no Republican share to convert by, they are scored as published"
        )
        context.sheet.notes.append(f"{what} are of all votes{some}: {scored}")
    return all_vote


def _with_quantile_intervals(context: Context, table: pd.DataFrame) -> pd.DataFrame:
    """Add the central interval between each matching pair of quantiles."""
    levels = sorted(float(name[1:]) for name in table if re.fullmatch(r"q[\d.]+", name))
    if not levels:
        return table
    quantiles = table[[f"q{level:g}" for level in levels]]
    crossed = (quantiles < quantiles.cummax(axis="columns")).any(axis="columns")
    fault = "a higher quantile of this state is below a lower one. Put them in order."
    context.sheet.problems += context.sheet.by_row(crossed, fault)
    ends = {end: table[quantile] for end, quantile in central_intervals(table).items()}
    return table.join(pd.DataFrame({name: end for name, end in ends.items() if name not in table}))
