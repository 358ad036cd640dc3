"""What moved a forecast since an earlier day.

The later forecast's model is asked again with only the evidence of the earlier day, and the new
evidence is then added, one kind at a time. Each step's change is put down to that kind. What is
left is the passing of time: evidence ages, and the model is fitted for a nearer horizon.
"""

from datetime import date

import numpy as np
import pandas as pd

from ballotbench.backtesting.fitting import Fitter
from ballotbench.core.arrays import Array
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.explaining.breakdown import FittedElection, figures_of
from ballotbench.explaining.movement import OTHER_EVIDENCE, POLL_EVIDENCE, TIME, Movement
from ballotbench.features.panel import Panel
from ballotbench.forecasts.forecast import Forecast
from ballotbench.uncertainty.assembly import made_consistent

_POLL_TABLES = ("polls", "poll_pools", "poll_averages")
_NEGLIGIBLE = 1e-9

NewRows = dict[str, pd.DataFrame]
"""The rows of one kind of evidence, by table. They keep their index in the dataset."""


def what_moved(
    fitted: FittedElection, earlier_forecast: Forecast, since: date, unit: str | None = None
) -> Movement:
    """Split each race's change since an earlier forecast among the kinds of new evidence.

    `fitted` made the later forecast. The polls of a `unit` are told from those of other races.
    """
    panel = fitted.fitter.panel
    arrived = _new_evidence(panel.data, fitted.election, since, panel.days[fitted.election], unit)
    # Going back from the later forecast, the evidence that is added last is taken away first.
    causes: dict[str, pd.Series] = {}
    data, later = panel.data, _settled(fitted, [member.forecast for member in fitted.members])
    needed = []
    for cause, tables in reversed(arrived.items()):
        fewer = {name: _without(data[name], rows) for name, rows in tables.items()}
        reduced = data.replace(**fewer)
        earlier = _forecast_from(reduced, fitted)
        if earlier is None:
            needed.append(cause)
            continue
        # Evidence that the model does not read is not listed.
        if ((later - earlier).abs() > _NEGLIGIBLE).any():
            causes[cause] = later - earlier
        data, later = reduced, earlier

    after = fitted.figures
    before = figures_of(earlier_forecast, fitted.measure).reindex(after.index)
    table = pd.DataFrame(dict(reversed(causes.items())), after.index, dtype=float)
    table.insert(0, TIME, after - before - table.sum(axis=1))
    new_rows = {cause: _as_one_table(tables) for cause, tables in arrived.items()}
    return Movement(
        since, fitted.measure, earlier_forecast, fitted.forecast, table, new_rows, needed, unit
    )


def _new_evidence(
    data: Dataset, election: int, since: date, day: pd.Timestamp, unit: str | None
) -> dict[str, NewRows]:
    """Return the rows dated after `since` and up to `day`, by kind, in the order of adding."""

    def new_rows(name: str) -> pd.DataFrame:
        rows = data[name]
        is_new = (rows["date"] > pd.Timestamp(since)) & (rows["date"] <= day)
        return rows[is_new & (rows["election"] == election)]

    arrived: dict[str, NewRows] = {name: {name: new_rows(name)} for name in OTHER_EVIDENCE}
    arrived |= {cause: {} for cause in POLL_EVIDENCE}
    for name in _POLL_TABLES:
        polls = new_rows(name)
        of_others = "state_polls" if unit in (None, NATION) else "other_polls"
        whose = [polls["unit"] == NATION, polls["unit"] == unit]
        kinds = np.select(whose, ["national_polls", "own_polls"], of_others)
        for cause in POLL_EVIDENCE:
            arrived[cause][name] = polls[kinds == cause]
    with_rows = {
        cause: {name: rows for name, rows in tables.items() if len(rows)}
        for cause, tables in arrived.items()
    }
    return {cause: tables for cause, tables in with_rows.items() if tables}


def _without(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the table without these rows. They are found by content, as a dataset renumbers."""
    hashes = [pd.util.hash_pandas_object(frame, index=False) for frame in (table, rows)]
    return table[~hashes[0].isin(hashes[1])]


def _forecast_from(data: Dataset, fitted: FittedElection) -> pd.Series | None:
    """Return the fitted model's forecasts from other data, or None if those lack what it needs."""
    panel, election = fitted.fitter.panel, fitted.election
    other = Panel(data, panel.horizon, panel.averaging, {election: panel.days[election]}, election)
    fitter, position = Fitter(other, fitted.fitter.seed), other.years.tolist().index(election)
    forecasts = []
    for member in fitted.members:
        inputs = fitter.inputs(member.fitted)
        if position in inputs.missing:
            return None
        X = inputs.X.reindex(index=member.X.index, columns=member.X.columns)
        forecasts.append(member.forecast if X.equals(member.X) else member.predict(X))
    return _settled(fitted, forecasts)


def _settled(fitted: FittedElection, forecasts: list[Array]) -> pd.Series:
    """Turn the members' forecasts into figures as the harness does, with the nation's added."""
    figures, races = fitted.combined(forecasts), fitted.forecast.races
    if fitted.measure == "share":
        figures = figures.clip(0, 100)
        if NATION not in figures:
            by_unit = figures.reindex(races.units).to_numpy()[None]
            agreed = made_consistent(races, by_unit, voters=np.zeros(1))[0]
            figures = pd.Series(agreed, races.units)[figures.index]
    return fitted.with_whole(figures.to_frame("figure"))["figure"]


def _as_one_table(tables: NewRows) -> pd.DataFrame:
    frames = [rows.assign(table=name) for name, rows in tables.items()]
    return pd.concat(frames, ignore_index=True).dropna(axis="columns", how="all")
