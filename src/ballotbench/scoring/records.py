"""Tables as lists of plain dictionaries, which can be printed or written as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array

Fields = dict[str, Any]
"""One row of a table: Python values by the name of their column."""


def to_records(
    table: Mapping[str, Array] | pd.DataFrame, rows: Array | slice = slice(None)
) -> list[Fields]:
    """Return a dictionary of Python values for each row that a mask or positions pick."""
    columns = {name: np.asarray(column)[rows].tolist() for name, column in table.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
