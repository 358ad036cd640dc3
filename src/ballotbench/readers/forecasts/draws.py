"""Forecasts given as simulations: a column for each state, or a row for each draw of it."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ballotbench.forecasts.joint import Draws, summary_of
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import mark_of
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, Role
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.forecasts.figures import Context, read_centres
from ballotbench.readers.forecasts.forecast_file import ISSUE, Issue

Simulated: TypeAlias = tuple[pd.DataFrame, dict[Issue, Draws]]


def state_columns(sheet: Sheet) -> dict[str, str]:
    """The unit of each column that is named for one."""
    found = {
        column: keys.finder(sheet)(column) for column in sheet.cells if not column[0].isdigit()
    }
    # Beside ID for Idaho's draws, `id` is more often the number of the row.
    if "id" in found and sheet.typed("id") != "ID" and not {"oh", "ut"} <= found.keys():
        del found["id"]
    return {column: unit for column, unit in found.items() if unit}


def wide_draws(context: Context, columns: dict[str, str]) -> Simulated:
    sheet = context.sheet
    columns = _races_of_columns(context, columns)
    if len(set(columns.values())) < len(columns):
        raise sheet.error("two columns are named for the same state. Remove one.")
    if column := sheet.use("draw"):
        sheet.refuse_repeats(context.keys.assign(draw=sheet.cells[column]))
    for column in columns:
        values.require(sheet, column)
    shares = pd.DataFrame(
        {unit: values.points(sheet, column, tiny=True) for column, unit in columns.items()}
    )
    sheet.check()
    sheet.used |= dict.fromkeys(columns, f"{PARTY_NAMES[context.party]} share in each draw")
    groups = shares.groupby([context.keys[key] for key in ISSUE], dropna=False)
    return _summarise(context, dict(iter(groups)), context.party)


def _races_of_columns(context: Context, columns: dict[str, str]) -> dict[str, str]:
    sheet, rows = context.sheet, pd.DataFrame({"unit": columns, "election": context.elections[-1]})
    headers = replace(sheet, cells=pd.DataFrame({"unit": list(columns)}, rows.index), used={})
    if not keys.office_column(sheet):
        refuse_other_office(headers, rows)
    if sheet.data.races.national:
        return columns
    rows["mark"] = rows.index.map(mark_of)
    units = contests.races_of(sheet, rows.set_axis(rows.index.map(sheet.typed)))
    return {at: unit for at, unit in zip(columns, units, strict=True) if unit != contests.UNLISTED}


def long_draws(context: Context, draw: str, role: Role) -> Simulated:
    sheet, value, party = context.sheet, role.column, str(role.party)
    values.require(sheet, draw)
    values.require(sheet, value)
    rows = context.keys.assign(draw=sheet.cells[draw])
    sheet.refuse_repeats(rows)
    rows["value"] = read_centres(context, sheet, role)
    sheet.check()
    issues, tied = {}, rows["unit"].nunique() < 2 or rows.duplicated([*ISSUE, "draw"]).any()
    if not tied:
        rows["draw"] = rows.groupby([*ISSUE, "unit"], dropna=False).cumcount()
        sheet.notes.append("Each state has draws of its own, so there are no scores of whole maps")
    for issue, part in rows.groupby(ISSUE, dropna=False):
        if part["draw"].nunique() * part["unit"].nunique() > len(part):
            unit = part["unit"].value_counts().idxmin()
            raise sheet.error(
                f"some draws lack {unit}. Give every state in every draw, under the same "
                f"{sheet.typed(draw)}."
            )
        issues[issue] = part.pivot(index="draw", columns="unit", values="value").set_axis(
            np.repeat(part.index[0], part["draw"].nunique())
        )
    kind = "margin" if role.kind == "margin" else "share"
    sheet.used |= {draw: "draw", value: f"{PARTY_NAMES[party]} {kind} in each draw"}
    return _summarise(context, issues, party, tied=bool(tied))


def _summarise(
    context: Context, issues: dict[Issue, pd.DataFrame], party: str, *, tied: bool = True
) -> Simulated:
    """Each unit's mean, win probability and intervals, beside the draws themselves."""
    if context.options.basis == "all-vote":
        raise context.sheet.error(
            "draws of one party's share of all votes do not say who wins. Give two-party shares."
        )
    tables, joint = [], {}
    for issue, draws in issues.items():
        shares = draws.to_numpy() if party == "D" else 100 - draws.to_numpy()
        columns = {"unit": draws.columns, "share": shares.mean(axis=0)}
        if len(shares) > 1:
            joint[tuple(pd.NaT if pd.isna(key) else key for key in issue)] = Draws(
                tuple(draws.columns), shares, tied=tied
            )
            columns |= summary_of(shares)
        table = pd.DataFrame(dict(zip(ISSUE, issue, strict=True)) | columns)
        tables.append(table.set_axis([draws.index[0]] * len(table)))
    if joint:
        most = max(len(draws.shares) for draws in joint.values())
        context.sheet.notes.append(f"Intervals and probabilities come from the {most:,} draws")
    context.sheet.notes.append("Shares are of the two-party vote")
    return pd.concat(tables).astype(context.keys[ISSUE].dtypes), joint
