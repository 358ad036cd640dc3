"""Each election's tables as they stood on a day."""

from functools import cache, lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import RESULTS, TABLES

_READABLE = [name for name in TABLES if name not in RESULTS]
# Convention dates are announced long before, and election day is fixed by law.
_ANNOUNCED = ("elections", "conventions")


class Known:
    """Most tables stay the same for weeks, so the panels of one dataset share their cuts."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._keys, self._take = cache(self._keys_of), lru_cache(1024)(self._rows)

    def table(self, election: int, day: pd.Timestamp, name: str) -> pd.DataFrame:
        """A copy, so that a feature which edits it spoils nothing for the others."""
        check_choice("campaign table", name, _READABLE)
        rows, dates = self._keys(election, name)
        if dates is not None:
            rows = rows[dates <= day.to_datetime64()]
        return self._take(name, rows.tobytes()).copy(deep=False)

    def _keys_of(self, election: int, name: str) -> tuple[Array, Array | None]:
        """The positions of the election's rows, and their dates if those decide."""
        table = self.data[name]
        rows = np.flatnonzero(table["election"].to_numpy() == election)
        dated = "date" in table and name not in _ANNOUNCED
        return rows, table["date"].to_numpy()[rows] if dated else None

    def _rows(self, name: str, positions: bytes) -> pd.DataFrame:
        return self.data[name].take(np.frombuffer(positions, np.intp))
