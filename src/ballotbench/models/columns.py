"""Fast ways to read a feature table, which is indexed by election and unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.states import NATION
from ballotbench.offices.races import Races

Columns = Mapping[str, Array]
"""A table's columns by name, as arrays."""


def columns_of(X: pd.DataFrame) -> dict[str, Array]:
    """Return the table's columns as arrays, which is far quicker than asking pandas for each."""
    return dict(zip(X.columns.tolist(), X.to_numpy().T, strict=True))


def election_codes(X: pd.DataFrame) -> Array:
    """Return an integer for each row, which is the same for all the rows of one election."""
    return np.asarray(X.index.codes[0])


def unit_positions(X: pd.DataFrame, races: Races) -> Array:
    """Return the position of each row's unit in `races.units`."""
    distinct_units, unit_codes = X.index.levels[1], X.index.codes[1]
    return np.asarray(races.positions(distinct_units)[unit_codes])


def is_nation(X: pd.DataFrame) -> Array:
    """Return a mask of the rows that are the nation's, and not a state's or a district's."""
    return np.asarray(X.index.isin([NATION], level="unit"))
