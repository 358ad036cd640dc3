"""Each election's tables as they stood on a day. This is what keeps later rows from a feature."""

from functools import lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice
from ballotbench.data.dataset import Dataset
from ballotbench.data.frozen_table import FrozenTable
from ballotbench.data.tables import RESULTS, TABLES

_READABLE_TABLES = [name for name in TABLES if name not in RESULTS]
_KNOWN_IN_ADVANCE = ("elections", "conventions")
"""These are not cut by date: conventions are announced long before, and election day is law."""
_TABLES_TO_KEEP = 2048


class KnownTables:
    """Cuts a dataset's tables down to the rows of one election that were known on a day.

    Most tables stay the same for weeks, so the cut tables are cached. All panels share them,
    whatever their horizon, if their datasets have the same table.
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def table(self, election: int, day: pd.Timestamp, name: str) -> pd.DataFrame:
        """Return an election's rows of the named table that are dated on or before `day`.

        Tables of results are refused. The caller gets a copy, so a feature that edits it spoils
        nothing for the other features.
        """
        check_choice("campaign table", name, _READABLE_TABLES)
        table = self.data.frozen(name)
        positions, dates = _election_rows(table, election)
        if dates is not None and name not in _KNOWN_IN_ADVANCE:
            positions = positions[dates <= day.to_datetime64()]
        return _take_rows(table, positions.tobytes()).copy(deep=False)


def rows_of_election(data: Dataset, name: str, election: int) -> pd.DataFrame:
    """Return a copy of all of an election's rows in the named table, whatever their dates."""
    table = data.frozen(name)
    positions, _ = _election_rows(table, election)
    return _take_rows(table, positions.tobytes()).copy(deep=False)


@lru_cache(_TABLES_TO_KEEP)
def _election_rows(table: FrozenTable, election: int) -> tuple[Array, Array | None]:
    """Return the positions of an election's rows in a table, and their dates if it has any."""
    rows = table.rows()
    positions = np.flatnonzero(rows["election"].to_numpy() == election)
    return positions, rows["date"].to_numpy()[positions] if "date" in rows else None


@lru_cache(_TABLES_TO_KEEP)
def _take_rows(table: FrozenTable, positions: bytes) -> pd.DataFrame:
    """Return a table's rows by position. An array cannot be a cache key, but its bytes can."""
    return table.rows().take(np.frombuffer(positions, np.intp))
