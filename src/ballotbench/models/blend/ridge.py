"""The blend's ridge regression, for every training set at once."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.batch import Batch
from ballotbench.models.blend.grid import ElectionGrid

_PRIOR_COEFFICIENTS = {
    "lean/last": 1.0,
    "states/lean": 1.0,
    "states/polls": 0.5,
    "nation/state_polls": 1.0,
}
"""The values that the coefficients are drawn towards. For all the others it is 0."""
_PENALTY_BY_STAGE = {"lean": 1, "states": 10, "nation": 3}
"""The ridge penalty that holds each stage's coefficients to their prior values."""


class TrainingWeights(NamedTuple):
    """The weight of a row in a set, as the product `by_election[set] * within_election[row]`.

    A set has all of an election's rows or none, so all sets agree on how they share its weight.
    """

    by_election: Array
    """Sets x elections."""
    within_election: Array
    """Elections x rows, where the rows are the units, or a single one for the nation."""


def state_weights(batch: Batch, grid: ElectionGrid) -> TrainingWeights:
    """Split the training weights into each election's total and each state's fraction of it.

    Training sets differ only in the elections' totals. So a regression can sum over each election's
    states once, and reuse those sums for every set.
    """
    row_is_in_election = np.eye(grid.shape[0])[grid.election_of_row]  # rows x elections
    by_election = batch.weights @ row_is_in_election
    # Any set that trains on an election gives the same parts, so all the sets are added up.
    election_total = by_election.sum(axis=0)[grid.election_of_row]
    part_of_election = batch.weights.sum(axis=0) / election_total.clip(min=np.finfo(float).tiny)
    return TrainingWeights(by_election, grid.from_rows(part_of_election) * grid.is_state)


def national_weights(states: TrainingWeights, state_count: int) -> TrainingWeights:
    """Return the weights for the national regression, which has one row for each election.

    An election with results in few states says little of the national level, so its weight is in
    proportion to how many states it has.
    """
    within_election = states.within_election.sum(axis=1, keepdims=True) / state_count
    return TrainingWeights(states.by_election, within_election)


def fit_ridge(
    stage: str, terms: Mapping[str, Array], target: Array, mix: Array, weights: TrainingWeights
) -> dict[str, Array]:
    """Fit a ridge regression on each training set, and return its coefficients as `stage/term`.

    `stage` names one of the blend's three regressions. With few elections to learn from, the
    coefficients are drawn towards prior values: b = prior + (X'WX + penalty I)^-1 X'W (y - X
    prior), with no intercept.

    A term may differ between training sets, so it comes in a few versions, and a set's X and y are
    the sums of those versions weighted by `mix` (sets x versions). Each term and the target
    broadcast to versions x elections x rows.
    """
    names = [f"{stage}/{name}" for name in terms]
    products = _sums_of_products([*terms.values(), target], mix, weights)
    xx, xy = products[:, :-1, :-1], products[:, :-1, -1:]
    prior = np.array([_PRIOR_COEFFICIENTS.get(name, 0.0) for name in names])
    penalised_xx = xx + _PENALTY_BY_STAGE[stage] * np.eye(len(names))
    coefs = prior + np.linalg.solve(penalised_xx, xy - xx @ prior[:, None])[:, :, 0]
    return dict(zip(names, coefs.T, strict=True))


def _sums_of_products(columns: list[Array], mix: Array, weights: TrainingWeights) -> Array:
    """Return Z'WZ for each training set, where Z holds the columns: sets x columns x columns.

    With the regressors and then the target as columns, it contains a regression's X'WX and X'Wy.
    Each column comes in a few versions (it broadcasts to versions x elections x rows), and a set's
    column is their sum weighted by `mix` (sets x versions). Summing the products of all versions
    once, and then mixing them, is far faster than building each set's Z.
    """
    set_count, version_count = mix.shape
    election_count, row_count = weights.within_election.shape
    shape = (version_count, election_count, row_count)
    stacked = np.stack([np.broadcast_to(column, shape) for column in columns], axis=-1)
    # Every version of every column, side by side: elections x rows x (versions x columns).
    design = stacked.transpose(1, 2, 0, 3).reshape(election_count, row_count, -1)

    by_election = (design * weights.within_election[:, :, None]).swapaxes(1, 2) @ design
    by_set = np.tensordot(weights.by_election, by_election, axes=1)
    by_set = by_set.reshape(set_count, version_count, len(columns), version_count, len(columns))
    # s is the set, i and j are columns, and a and b are their versions.
    first_mixed = np.einsum("sa,saibj->sibj", mix, by_set)
    return np.asarray(np.einsum("sb,sibj->sij", mix, first_mixed))
