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

_POINT_FORECASTS = ("share", "dem_share", "margin")
_FORECAST_COLUMN = r"^(share|dem_share|margin|win_prob|call|(q|lo)[\d.]+)$"
"""Matches the columns that forecast something, such as `share`, `q2.5` and `lo80`."""
_DRAWS = 10_000


def default_units(forecast: Forecast) -> str:
    """Return the units to score by default: `nation` if nothing else is forecast, else `states`."""
    only_national = len(forecast) > 0 and (forecast["unit"] == NATION).all()
    return "nation" if only_national else "states"


def turnout(data: Dataset) -> dict[str, Array]:
    """Return two estimates of each state's fraction of the national vote, as known beforehand.

    They are the weights for adding state forecasts up to the nation, where the real turnout would
    be a leak. Both are shaped (elections, states). `eligible` goes by eligible voters, and `last`
    by the votes of the race before. In an election that lacks the figure for any state, `eligible`
    falls back on `last`, and `last` on the seats.
    """
    races = data.races

    def fractions(sizes: Array, fallback: Array | float) -> Array:
        """Divide each election's sizes by their total. One NaN makes that election fall back."""
        sizes = np.where(races.held, sizes, 0)[:, races.whole_states]
        with np.errstate(invalid="ignore"):
            return filled(sizes / sizes.sum(axis=1, keepdims=True), fallback)

    votes = races.grid(data.outcomes["dem"]) + races.grid(data.outcomes["rep"])
    by_seats = fractions(races.seats, fallback=0)
    by_last_votes = fractions(races.lagged(votes, 1), fallback=by_seats)
    by_eligible = fractions(races.grid(data.eligible), fallback=by_last_votes)
    return {"last": by_last_votes, "eligible": by_eligible}


def with_nation(forecast: Forecast, data: Dataset) -> tuple[Forecast, list[str]]:
    """Add a `US` row wherever the forecast lacks one, as the turnout-weighted mean of the states.

    Return the forecast, and a list with a sentence on how rows were added, if any were. A table
    of several forecasters or days is added up for each of them.
    """
    table = _without_empty_national_rows(forecast.table)
    lacking = [rows for rows in _separate_forecasts(table) if not rows["unit"].eq(NATION).any()]
    if not lacking:
        return forecast, []
    races, office = forecast.races, forecast.races.office
    if not office.has_national_vote:
        raise UserError(f"The races for {office} add up to no national vote. Leave out the units.")
    if office.name != data.races.office.name:
        raise UserError(f"No turnout is known for {office}. Add a row for US.")

    turnouts = turnout(data)
    states = data.races.units[data.races.whole_states]
    joints: dict[int, Joint] = {**forecast.draws, **forecast.joint}
    national_rows = []
    for rows in lacking:
        year = int(rows["election"].iloc[0])
        weights = pd.Series(turnouts["eligible"][data.races.cycles([year])[0]], states)
        weights = weights[weights > 0]
        national_row = _national_row(rows, weights)
        draws = _draws_with_nation(forecast.joint.get(year), weights)
        if draws is not None:
            joints[year] = draws
            spread = summary_of(draws.shares[:, -1:])
            national_row = {name: values[0] for name, values in spread.items()} | national_row
        national_rows.append(national_row)
    table = pd.concat([table, pd.DataFrame(national_rows)], ignore_index=True)
    method = _describe_method(national_rows, turnouts, data)
    return Forecast(table, joints, races, check=False), [method]


def _without_empty_national_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the `US` rows that forecast nothing, which a model of probabilities alone has."""
    forecasts_something = table.filter(regex=_FORECAST_COLUMN).notna().any(axis="columns")
    return table[table["unit"].ne(NATION) | forecasts_something]


def _separate_forecasts(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Split a table by forecaster and election, and by day too if a race is forecast twice."""
    keys = table.filter(["forecaster", "election"])
    if table.duplicated([*keys.columns, "unit"]).any():
        keys = keys.assign(day=table["date"].dt.normalize())
    return [rows for _, rows in table.groupby([keys[name] for name in keys.columns])]


def _national_row(rows: pd.DataFrame, weights: pd.Series) -> dict[str, Any]:
    """Return the `US` row of one forecast: its states' shares, averaged with turnout `weights`.

    Each kind of figure (two-party share, share of all votes, margin) is averaged only if every
    state has it. If none is complete, a UserError names the states that lack the fullest one.
    """
    # States can be dated differently, and the nation takes the latest date.
    labels = rows.filter(["forecaster", "election", "date"]).max().to_dict()
    shares = rows.set_index("unit").reindex(index=weights.index, columns=_POINT_FORECASTS)
    fullest_column = shares[shares.count().idxmax()]
    absent = fullest_column.index[fullest_column.isna()].tolist()
    if absent:
        day = f" on {labels['date']:%Y-%m-%d}" if pd.notna(labels.get("date")) else ""
        lacks = "any state" if len(absent) == len(weights) else listed(absent)
        raise UserError(
            f"The forecast of {labels['election']}{day} has no US row, and no share for {lacks} "
            "to add up to one. Give a share for every state, or score it with --units states."
        )
    national_shares = weights @ shares.dropna(axis="columns")
    return {**labels, "unit": NATION, **national_shares.to_dict()}


def _draws_with_nation(joint: Joint | None, weights: pd.Series) -> Draws | None:
    """Return simulated state shares with their turnout-weighted mean, the nation, added last.

    Adding up each draw gives the nation its intervals and its win probability. Return None unless
    the joint forecast gives a share for every state in `weights`.
    """
    if joint is None or joint.winners_only or not set(weights.index) <= set(joint.units):
        return None
    shares = np.concatenate(list(joint.chunks(_DRAWS, 0)))  # (draws, units)
    national = shares @ weights.reindex(joint.units, fill_value=0).to_numpy()
    return Draws((*joint.units, NATION), np.column_stack([shares, national]))


def _describe_method(
    national_rows: list[dict[str, Any]], turnouts: dict[str, Array], data: Dataset
) -> str:
    """Return the note that tells the user how we added their states up to a national forecast.

    It says which estimate of turnout weighted the states in which years, and whether the added `US`
    rows have intervals.
    """
    years = np.unique([row["election"] for row in national_rows])
    # Where eligible voters are not known, `turnout` has copied the last election's weights.
    fell_back = (turnouts["eligible"] == turnouts["last"]).all(axis=1)[data.races.cycles(years)]
    weights = []
    if not fell_back.all():
        weights.append(f"eligible voters ({data.races.span(years[~fell_back])})")
    if fell_back.any():
        weights.append(f"the last election's votes ({data.races.span(years[fell_back])})")
    if any("win_prob" in row for row in national_rows):
        spread = "Its intervals and probability come from adding up each draw"
    else:
        spread = "Without joint draws, it has no intervals or probability"
    return f"No US row: the nation is the states added up by {' and '.join(weights)}. {spread}"
