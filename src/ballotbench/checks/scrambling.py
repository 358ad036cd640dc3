"""Noise in place of everything that a fold must not see. Its forecast must then not move."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import RESULTS, TABLES

_CALENDARS = ("races", "seat_changes")
"""These say which races there are, so changing them would change what is forecast."""
_ANNOUNCED = ("elections", "conventions")
"""Their dates are those of events that are known long before."""
_MEASURES = ("count", "number", "percent", "probability")


def scramble(data: Dataset, election: int, horizon: int, *, later: bool, seed: int = 0) -> Dataset:
    """Return the data with noise in place of all that a forecast of `election` may not see.

    That is its results, and its rows dated less than `horizon` days before election day. If the
    forecast then changes, the model has a leak. With `later`, every row of the later elections is
    scrambled too, as `forward` validation hides them.
    """
    random = np.random.default_rng(seed)
    day = pd.Timestamp(election_day(election)) - pd.Timedelta(days=horizon)
    states = data.races.states[data.races.whole_states]
    tables = {}
    for name, table in data.tables.items():
        if name in _CALENDARS:
            continue
        hidden = (table["election"] > election) & later
        if name in RESULTS:
            hidden |= table["election"] == election
        elif "date" in table and name not in _ANNOUNCED:
            hidden |= (table["election"] == election) & (table["date"] > day)
        tables[name] = _with_noise(name, table, hidden, states, random)
    return data.replace(**tables)


def _with_noise(
    name: str, table: pd.DataFrame, hidden: pd.Series, states: Array, random: np.random.Generator
) -> pd.DataFrame:
    """Return a copy of the table whose `hidden` rows hold other values that are still valid."""
    noisy, count = table.copy(), hidden.sum()
    for column, kind in TABLES[name].columns.items():
        if kind in _MEASURES and column != "electors":
            noisy.loc[hidden, column] *= random.uniform(0.3, 1, count)
        elif column in ("home", "residence"):
            noisy.loc[hidden, column] = random.choice(states, count)
        elif column == "winner":
            noisy.loc[hidden, column] = random.choice(["D", "R"], count)
        elif kind == "flag":
            noisy[column] ^= hidden
    return noisy
