"""One feature's values for all the elections of a panel, and how they are put into one array."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.campaign import Feature


@dataclass(frozen=True, eq=False)
class Block:
    """One feature's values for all elections and units, with what a backtest must know of them.

    Attributes:
        name: The feature's name.
        needs: The input that a message names when an election has no values.
        columns: The names of the feature's columns. Most features have one.
        values: An array of elections by units by columns.
        reads: A mask of elections by units by elections. [i, u, j] is true if the value for unit
            u in election i depends on results of election j.
        gap: By election and unit, how far the value is imputed, from 0 (observed) to 1 (wholly).
        lacking: By election and unit, whether a missing value rules the election out for a model
            that requires this feature.
        is_users: Whether the feature is the user's, and not a built-in one.
        leaking_columns: The columns that were found to be made from the result of their own
            election, or of a later one. Each of them is a leak.
    """

    name: str
    needs: str
    columns: list[str]
    values: Array
    reads: Array
    gap: Array
    lacking: Array
    is_users: bool
    leaking_columns: list[str]


def as_columns(feature: Feature, computed: Any, units: pd.Index) -> dict[str, Any]:
    """Return what a feature computed for one election as a dict of columns by name.

    A feature may return a number, an array, a Series, a dict or a DataFrame, and the callers want
    one form. Each column becomes one number for all units, or an array in the order of `units`. An
    index label that is no unit is refused, since reindexing would drop it silently.
    """
    if isinstance(computed, dict | pd.DataFrame):
        columns = dict(computed.items())
    else:
        columns = {feature.name: computed}
    for name, values in columns.items():
        if not isinstance(values, pd.Series):
            continue
        unknown_units = [unit for unit in values.index if unit not in units]
        if unknown_units:
            raise UserError(
                f"The feature '{feature.name}' has a value for {unknown_units[0]!r}. "
                "Index its values by unit codes such as PA, ME-2 and US."
            )
        columns[name] = values.reindex(units).to_numpy(float)
    return columns


def stack_elections(
    columns_by_election: Mapping[int, Mapping[str, Any]], shape: tuple[int, ...]
) -> tuple[list[str], Array]:
    """Return the names of all the columns, and one array of elections by units by columns.

    `columns_by_election` is keyed by each election's position, and `shape` is the number of
    elections and of units. A column is NaN in any election that did not compute it.
    """
    names: dict[str, None] = {}
    for columns in columns_by_election.values():
        names |= dict.fromkeys(columns)
    values = np.full((*shape, len(names)), np.nan)
    for election, columns in columns_by_election.items():
        for position, name in enumerate(names):
            values[election, :, position] = columns.get(name, np.nan)
    return list(names), values
