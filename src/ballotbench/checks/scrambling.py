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
    generator = np.random.default_rng(seed)
    forecast_date = pd.Timestamp(election_day(election)) - pd.Timedelta(days=horizon)
    states = data.races.states[data.races.whole_states]
    tables = {}
    for name, table in data.tables.items():
        # The tables that say which races there are must stay, or other races would be forecast.
        if name in _CALENDARS:
            continue
        is_hidden = (table["election"] > election) & later
        if name in RESULTS:
            is_hidden |= table["election"] == election
        # A table of scheduled events, such as conventions, has dates that are known long before.
        elif "date" in table and name not in _ANNOUNCED:
            is_hidden |= (table["election"] == election) & (table["date"] > forecast_date)
        tables[name] = _with_noise(name, table, is_hidden, states, generator)
    return data.replace(**tables)


def _with_noise(
    table_name: str,
    table: pd.DataFrame,
    is_hidden: pd.Series,
    states: Array,
    generator: np.random.Generator,
) -> pd.DataFrame:
    """Return a copy of the table whose hidden rows hold other values that are still valid.

    Numbers shrink by a random factor, which keeps a percentage or a probability in range. Nominees'
    home states and winners are drawn at random, and flags are flipped. Electors are kept, since
    they are known beforehand.
    """
    noisy, hidden_count = table.copy(), is_hidden.sum()
    for column, kind in TABLES[table_name].columns.items():
        if kind in _MEASURES and column != "electors":
            noisy.loc[is_hidden, column] *= generator.uniform(0.3, 1, hidden_count)
        elif column in ("home", "residence"):
            noisy.loc[is_hidden, column] = generator.choice(states, hidden_count)
        elif column == "winner":
            noisy.loc[is_hidden, column] = generator.choice(["D", "R"], hidden_count)
        elif kind == "flag":
            noisy[column] ^= is_hidden
    return noisy
