"""The national vote: forecasts of it alone, and adding the states up to it."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, Joint, summary_of

_CENTRES = ("share", "dem_share", "margin")
_DRAWS = 10_000


def own_units(forecast: Forecast) -> str:
    """What it is scored on unless told otherwise: `nation` if it has no other, else `states`."""
    return "nation" if len(forecast) and (forecast["unit"] == NATION).all() else "states"


def turnout(data: Dataset) -> dict[str, Array]:
    """Each state's part of the nation as known beforehand, by the races' elections and states.

    It is by `eligible` voters, or by the `last` votes. In an election that lacks any state's,
    the first falls back on the second, and the second on the seats.
    """
    races, outcomes = data.races, data.outcomes

    def parts(sizes: Array, fallback: Array | float) -> Array:
        sizes = np.where(races.held, sizes, 0)[:, races.main]
        with np.errstate(invalid="ignore"):
            return filled(sizes / sizes.sum(axis=1, keepdims=True), fallback)

    votes = races.lagged(races.grid(outcomes["dem"]) + races.grid(outcomes["rep"]), 1)
    eligible = races.grid(data.eligible)
    last = parts(votes, parts(races.seats, 0))
    return {"last": last, "eligible": parts(eligible, last)}


def with_nation(forecast: Forecast, data: Dataset) -> tuple[Forecast, list[str]]:
    """With the states added up wherever it has no `US` row, and a line to say how.

    A table of several forecasters or days is added up for each of them.
    """
    table, races = forecast.table, data.races
    figures = table.filter(regex=r"^(share|dem_share|margin|win_prob|call|(q|lo)[\d.]+)$")
    # A model of probabilities alone has a row for the nation, with nothing forecast in it.
    table = table[table["unit"].ne(NATION) | figures.notna().any(axis="columns")]
    issue = table.filter(["forecaster", "election"])
    if table.duplicated([*issue, "unit"]).any():
        issue = issue.assign(day=table["date"].dt.normalize())
    issues = (rows for _, rows in table.groupby([issue[key] for key in issue]))
    if not (lacking := [rows for rows in issues if not rows["unit"].eq(NATION).any()]):
        return forecast, []
    if not forecast.races.national:
        office = forecast.races.office.name
        raise UserError(f"The races for {office} add up to no national vote. Leave out the units.")
    if forecast.races.office.name != races.office.name:
        raise UserError(f"No turnout is known for {forecast.races.office.name}. Add a row for US.")

    parts, added = turnout(data), []
    joints: dict[int, Joint] = {**forecast.draws, **forecast.joint}
    for rows in lacking:
        year = int(rows["election"].iloc[0])
        weights = pd.Series(parts["eligible"][races.cycles([year])[0]], races.units[races.main])
        weights = weights[weights > 0]
        row = _added_up(rows, weights)
        joint = forecast.joint.get(year)
        if joint and not joint.winners_only and set(weights.index) <= set(joint.units):
            maps = np.concatenate(list(joint.chunks(_DRAWS, 0)))
            drawn = maps @ weights.reindex(joint.units, fill_value=0).to_numpy()
            joints[year] = Draws((*joint.units, NATION), np.column_stack([maps, drawn]))
            row = {name: value[0] for name, value in summary_of(drawn[:, None]).items()} | row
        added.append(row)
    whole = pd.concat([table, pd.DataFrame(added)], ignore_index=True)
    return Forecast(whole, joints, forecast.races, check=False), [_how(added, parts, data)]


def _added_up(rows: pd.DataFrame, weights: pd.Series) -> dict[str, Any]:
    """The nation's row, with each kind of share that every state has."""
    issue = rows.filter(["forecaster", "election", "date"]).max().to_dict()
    centres = rows.set_index("unit").reindex(index=weights.index, columns=_CENTRES)
    fullest = centres[centres.count().idxmax()]
    if absent := fullest.index[fullest.isna()].tolist():
        day = f" on {issue['date']:%Y-%m-%d}" if pd.notna(issue.get("date")) else ""
        lacks = "any state" if len(absent) == len(fullest) else listed(absent)
        raise UserError(
            f"The forecast of {issue['election']}{day} has no US row, and no share for {lacks} "
            "to add up to one. Give a share for every state, or score it with --units states."
        )
    return {**issue, "unit": NATION, **(weights @ centres.dropna(axis="columns")).to_dict()}


def _how(added: list[dict[str, Any]], parts: dict[str, Array], data: Dataset) -> str:
    years = np.unique([row["election"] for row in added])
    by_votes = (parts["eligible"] == parts["last"]).all(axis=1)[data.races.cycles(years)]
    weights = {"eligible voters": years[~by_votes], "the last election's votes": years[by_votes]}
    by = (f"{name} ({data.races.span(when)})" for name, when in weights.items() if len(when))
    spread = (
        "Its intervals and probability come from adding up each draw"
        if any("win_prob" in row for row in added)
        else "Without joint draws, it has no intervals or probability"
    )
    return f"No US row: the nation is the states added up by {' and '.join(by)}. {spread}"
