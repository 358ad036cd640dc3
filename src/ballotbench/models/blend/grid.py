"""A feature table as arrays of elections x units, in which to compare an election's states."""

from functools import lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.forecasts.joint import similarity
from ballotbench.models.columns import election_codes, unit_positions
from ballotbench.offices.races import Races


class ElectionGrid:
    """The rows of `X` as arrays of elections x units, with 0 where `X` has no row.

    The methods take any array whose last two axes are elections x units.

    Attributes:
        election_of_row: The position of each row of `X` along the first axis.
        unit_of_row: Its position along the second.
        features: Each column of `X`, by name, as a grid.
        is_state: A grid with 1 for each whole state that has a row, and otherwise 0.
    """

    def __init__(self, X: pd.DataFrame, races: Races) -> None:
        self.races = races
        elections, self.election_of_row = np.unique(election_codes(X), return_inverse=True)
        self.unit_of_row = unit_positions(X, races)
        self.shape = (len(elections), len(races.units))
        grid_by_column = np.moveaxis(self.from_rows(X.to_numpy()), 2, 0)
        self.features = dict(zip(X.columns.tolist(), grid_by_column, strict=True))
        self.is_state = np.where(races.group("states"), self.from_rows(np.ones(len(X))), 0)

    def from_rows(self, values: Array) -> Array:
        """Lay out values whose first axis is the rows of `X` as elections x units (x the rest)."""
        grid = np.zeros((*self.shape, *values.shape[1:]))
        grid[self.election_of_row, self.unit_of_row] = values
        return grid

    def to_rows(self, values: Array) -> Array:
        """Replace the last two axes, elections x units, by one that runs over the rows of `X`."""
        return values[..., self.election_of_row, self.unit_of_row]

    def state_mean(self, values: Array) -> Array:
        """Return the mean over each election's states, keeping the units' axis at length 1."""
        total = (values * self.is_state).sum(axis=-1, keepdims=True)
        return np.asarray(total / self.is_state.sum(axis=-1, keepdims=True))

    def centred(self, values: Array) -> Array:
        """Return the values less their mean over the states of the same election."""
        return np.asarray(values - self.state_mean(values))

    def similar_states_mean(self, values: Array, has_value: Array) -> Array:
        """Return, for each state, the mean of the other states' values, weighted by similarity.

        It lets a state with few polls borrow from states like it. `has_value` is 1 or 0, and
        `values` is 0 where it is 0. The mean counts one more value of 0 at full weight, which
        shrinks it where few similar states have a value. A district gets its state's mean.
        """
        states = self.races.whole_states
        similarities = self._similarities()

        def weighted_sum(grid: Array) -> Array:
            return np.asarray(similarities @ (grid * self.is_state)[..., states, None])[..., 0]

        means = np.zeros(values.shape)
        means[..., states] = weighted_sum(values) / (weighted_sum(has_value) + 1)
        return means[..., self.races.parent_position]

    def _similarities(self) -> Array:
        """Return elections x states x states: how alike two states are, with 0 on the diagonal."""
        trait_grids = [grid for name, grid in self.features.items() if name.startswith("trait_")]
        # Shape: elections x states x traits.
        traits = np.stack(trait_grids, axis=-1)[:, self.races.whole_states]
        return np.array([_similarity_to_others(self.races, year.tobytes()) for year in traits])


@lru_cache(64)
def _similarity_to_others(races: Races, trait_bytes: bytes) -> Array:
    """Return how alike each pair of states is in one election, with 0 for a state and itself.

    The traits (states x traits) come as bytes so that the result can be cached: every fit of a
    backtest or a sweep meets the same elections.
    """
    state_count = len(races.distance)
    traits = np.frombuffer(trait_bytes).reshape(state_count, -1)
    return np.asarray(similarity(races, traits) - np.eye(state_count))
