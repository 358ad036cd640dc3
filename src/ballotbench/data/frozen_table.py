"""One table of a dataset, which all the datasets that have the same rows share.

A what-if, a user's folder or a check for leaks makes a new dataset, in which most tables are as
they were. What was worked out from those, such as their hashes, is then not worked out again.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from weakref import WeakValueDictionary

import pandas as pd

from ballotbench.data.tables import TABLES


@dataclass(frozen=True, eq=False)
class FrozenTable:
    """A table in its layout, with its rows sorted. It is hashed by identity, as a cache's key."""

    _frame: pd.DataFrame
    row_hashes: bytes

    def rows(self) -> pd.DataFrame:
        """Return a copy. Under pandas' copy-on-write, an edit to it leaves the original alone."""
        return self._frame.copy(deep=False)


_in_use: WeakValueDictionary[tuple[str, bytes], FrozenTable] = WeakValueDictionary()
"""The tables that some dataset holds, by name and by a hash of their rows in order."""


def freeze(name: str, frame: pd.DataFrame | None) -> FrozenTable:
    """Return the named table with the frame's rows, or with none if there is no frame."""
    if frame is None or len(frame) == 0:
        return _empty(name)
    layout = TABLES[name]
    frame = layout.typed(frame)
    row_hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    if table := _in_use.get(_key(name, row_hashes.tobytes())):
        return table
    in_order = frame.sort_values(layout.sort_columns)
    table = FrozenTable(in_order.reset_index(drop=True), row_hashes[in_order.index].tobytes())
    return _in_use.setdefault(_key(name, table.row_hashes), table)


def _key(name: str, row_hashes: bytes) -> tuple[str, bytes]:
    return name, hashlib.sha256(row_hashes).digest()


@cache
def _empty(name: str) -> FrozenTable:
    return FrozenTable(TABLES[name].conform(pd.DataFrame()), b"")
