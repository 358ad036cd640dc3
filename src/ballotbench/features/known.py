"""Each election's tables as they stood on a day. This is what keeps later rows from a feature."""

from functools import cache, lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import RESULTS, TABLES

_READABLE_TABLES = [name for name in TABLES if name not in RESULTS]
_KNOWN_IN_ADVANCE = ("elections", "conventions")
"""These are not cut by date: conventions are announced long before, and election day is law."""
_TABLES_TO_KEEP = 1024


class KnownTables:
    """Cuts a dataset's tables down to the rows of one election that were known on a day.

    Most tables stay the same for weeks, so the cut tables are cached, and the panels of one
    dataset share them whatever their horizon.
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._cached_election_rows = cache(self._election_rows)
        self._cached_take_rows = lru_cache(_TABLES_TO_KEEP)(self._take_rows)

    def table(self, election: int, day: pd.Timestamp, name: str) -> pd.DataFrame:
        """Return an election's rows of the named table that are dated on or before `day`.

        Tables of results are refused. The caller gets a copy, so a feature that edits it spoils
        nothing for the other features.
        """
        check_choice("campaign table", name, _READABLE_TABLES)
        positions, dates = self._cached_election_rows(election, name)
        if dates is not None:
            positions = positions[dates <= day.to_datetime64()]
        return self._cached_take_rows(name, positions.tobytes()).copy(deep=False)

    def _election_rows(self, election: int, name: str) -> tuple[Array, Array | None]:
        """Return the positions of an election's rows in a table, and the rows' dates.

        The dates are None for a table whose rows are all known from the start of the campaign.
        """
        table = self.data[name]
        positions = np.flatnonzero(table["election"].to_numpy() == election)
        if "date" not in table or name in _KNOWN_IN_ADVANCE:
            return positions, None
        return positions, table["date"].to_numpy()[positions]

    def _take_rows(self, name: str, positions: bytes) -> pd.DataFrame:
        """Return a table's rows by position. An array cannot be a cache key, but its bytes can."""
        return self.data[name].take(np.frombuffer(positions, np.intp))
