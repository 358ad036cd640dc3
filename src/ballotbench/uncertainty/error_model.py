"""The sizes of a model's errors, learnt from its out-of-sample residuals, for all folds at once.

A state's error has three parts: a national one, one that it shares with similar states, and one
of its own. In the shapes below, F is folds, E inner elections, S states, and U the local units
(the states, and then the districts).
"""

from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.forecasts.joint import regional_covariance
from ballotbench.offices.races import Races
from ballotbench.uncertainty.settings import Uncertainty

MIN_INNER_ELECTIONS = 3
UNINFORMED_SD = 5.3
"""How far the national share has lain from 50 since 1948, as a root mean square."""
_LOPSIDED_LEAD = 25
"""The lead, in points of share, beyond which a safe state's error grows no more."""
_LEAST_FRACTION = 0.25
"""Keeps a part of the error from being estimated as nothing by chance."""
_TINY = 1e-6
_NATIONAL_MEMORY = 4
"""An election gives one national error but fifty local ones, so it is remembered longer."""
_CALIBRATION_STEPS = 5


@dataclass(frozen=True)
class Residuals:
    """A model's out-of-sample errors, from which the width of its intervals is learnt.

    Each fold holds out one election, and forecasts each of its training ("inner") elections in turn
    from the others. Values are missing for races that the fold may not see.
    """

    share: Array
    """(F, E, U): the forecast."""
    error: Array
    """(F, E, U): the forecast minus the result."""
    gap: Array
    """(F, E, U): how far the forecast rested on stand-ins for missing inputs, from 0 to 1."""
    apart: Array
    """(F, E): how many elections lie between the inner election and the fold's own."""

    def election_counts(self, races: Races) -> Array:
        """Return how many inner elections each fold has with errors for two states or more."""
        state_counts = (~np.isnan(self.error[..., races.whole_states])).sum(axis=2)
        return np.asarray((state_counts > 1).sum(axis=1))

    def take(self, folds: Array) -> "Residuals":
        return Residuals(self.share[folds], self.error[folds], self.gap[folds], self.apart[folds])

    def where(self, folds: Array, other: "Residuals") -> "Residuals":
        """Return these residuals in the folds that the mask picks, and the other's elsewhere."""
        mask = folds[:, None, None]
        return Residuals(
            np.where(mask, self.share, other.share),
            np.where(mask, self.error, other.error),
            np.where(mask, self.gap, other.gap),
            self.apart,
        )


@dataclass(frozen=True)
class ErrorVariances:
    """The variances of the three parts of a state's error, in points of share squared.

    The `national` part hits every state alike, the `shared` part hits similar states together, and
    the `own` part hits one state alone.
    """

    national: Array
    """(F)"""
    shared: Array
    """(F)"""
    own: Array
    """(F, U). A district's is the variance of its distance from its state."""
    regional: Array | None = None
    """(F, U). How much of `own` an unpolled state shares with similar unpolled ones, if any."""

    def made_independent(self, races: Races) -> "ErrorVariances":
        """Return the same total for each state, but all of it the state's own."""
        own = self.own.copy()
        own[:, races.whole_states] += (self.national + self.shared)[:, None]
        return ErrorVariances(np.zeros_like(self.national), np.zeros_like(self.shared), own)

    def totals(self, races: Races, voters: Array, similarity: Array) -> Array:
        """Return the whole variance of every unit, the nation included, as folds by units.

        With the states' parts of the vote v (F, S) and their similarity K (F, S, S), the nation's
        is national + shared x v'Kv + sum of v^2 x own, and what `regional` adds between states.
        """
        own = self.own[:, races.whole_states]
        variance = np.empty((len(voters), len(races.units)))
        variance[:, races.whole_states] = (self.national + self.shared)[:, None] + own
        of_their_states = variance[:, races.parent_position[races.districts]]
        variance[:, races.districts] = of_their_states + self.own[:, races.districts]
        mean_similarity = (voters[:, None] @ similarity @ voters[..., None])[:, 0, 0]
        variance[:, races.nation] = (
            self.national + self.shared * mean_similarity + (voters**2 * own).sum(axis=1)
        )
        if self.regional is not None:
            between = regional_covariance(races, self.regional, similarity)
            variance[:, races.nation] += (voters[:, None] @ between @ voters[..., None])[:, 0, 0]
        return variance


def fit_national_variance(errors: Array, apart: Array, uncertainty: Uncertainty) -> Array:
    """Return each fold's error variance, for a model that forecasts only the nation.

    It is the mean of the squared `errors` on the fold's training elections, with less weight for
    those that are more elections `apart` from the held-out one. Both are folds by elections. So
    that one or two lucky errors cannot make an interval narrow, a fold with too few is topped up
    with the error of always guessing 50.
    """
    weights = np.exp(-apart / uncertainty.memory / _NATIONAL_MEMORY) * ~np.isnan(errors)
    shortfall = np.maximum(MIN_INNER_ELECTIONS - (weights > 0).sum(axis=1), 0)
    squares = np.nansum(weights * np.square(errors), axis=1) + shortfall * UNINFORMED_SD**2
    return np.asarray(squares / (weights.sum(axis=1) + shortfall))


def fit_variances(
    races: Races,
    residuals: Residuals,
    similarity: Array,
    share: Array,
    gap: Array,
    uncertainty: Uncertainty,
) -> ErrorVariances:
    """Estimate how large each fold's forecast errors will be, from its training errors.

    The variance is split into a national part, a part shared by similar states, and each state's
    own, since seat totals depend on how the states err together. A state's own part grows with its
    forecast lead, read from `share`, and with `gap`: how far its inputs were imputed, from 0 to 1.
    Both are folds by units, and `similarity` is folds by states by states.
    """
    states = races.whole_states
    known = ~np.isnan(residuals.error[..., states])
    known &= known.sum(axis=2, keepdims=True) > 1  # One state cannot show what is national.
    state_count = np.maximum(known.sum(axis=2, keepdims=True), 1)
    error = np.where(known, residuals.error[..., states], 0)
    mean_error = error.sum(axis=2, keepdims=True) / state_count
    drivers = _drivers(residuals.share[..., states], residuals.gap[..., states])
    drivers = np.where(known[:, :, None], drivers, 0)
    recency = np.exp(-residuals.apart / uncertainty.memory)

    shared, slopes = _fit_pattern(known * (error - mean_error), drivers, similarity, recency)
    forecast_drivers = np.nan_to_num(_drivers(share[:, states], gap[:, states]))
    own = (slopes[:, None] @ forecast_drivers)[:, 0]

    # The other two parts do not quite cancel in an election's mean error: they give it a variance
    # of (shared x the sum of all similarities + the sum of the own variances) / states^2.
    similarity_sum = ((known @ similarity) * known).sum(axis=2)
    own_sum = (drivers.sum(axis=3) * slopes[:, None]).sum(axis=2)
    not_national = (shared[:, None] * similarity_sum + own_sum) / np.square(state_count[..., 0])
    national = _national_variance(mean_error[..., 0], not_national, known.sum(axis=2), recency)

    # Rescale the three parts together, so that they suit the training errors as a Student-t.
    inner_variance = (national + shared)[:, None, None] + (slopes[:, None, None] @ drivers)[:, :, 0]
    factor = _calibration_factor(
        np.square(error) / (inner_variance + _TINY),
        known * recency[..., None],
        uncertainty.degrees_of_freedom,
    )
    district = _district_variance(races, residuals.error, recency, prior=slopes[:, 0])
    districts = np.repeat(district[:, None], len(races.sibling_mean), axis=1)
    return ErrorVariances(
        factor * national, factor * shared, np.hstack([factor[:, None] * own, districts])
    )


def _drivers(share: Array, gap: Array) -> Array:
    """Return the three predictors of a state's own error variance, on a new axis.

    They are a constant, the `gap` (how far its inputs were imputed, from 0 to 1), and the square of
    its forecast lead, since unpolled and lopsided states are missed by more.
    """
    lead = np.minimum(np.abs(share - 50) / _LOPSIDED_LEAD, 1)
    return np.stack([np.ones_like(lead), gap, np.square(lead)], axis=-2)


def _national_variance(
    mean_error: Array, not_national: Array, state_count: Array, recency: Array
) -> Array:
    """Estimate each fold's variance of the error that hits all states alike.

    An election's `mean_error` over the states is mostly that error, but local errors do not quite
    cancel in it, so their variance, `not_national`, is taken off. Every argument is folds by
    elections. An election counts by its recency and by its number of states.
    """
    weights = recency ** (1 / _NATIONAL_MEMORY) * state_count
    weights /= weights.sum(axis=1, keepdims=True)
    mean_square = (weights * np.square(mean_error)).sum(axis=1)
    explained = (weights * not_national).sum(axis=1)
    return np.asarray(np.maximum(mean_square - explained, _LEAST_FRACTION * mean_square))


def _fit_pattern(
    centred_error: Array, drivers: Array, similarity: Array, recency: Array
) -> tuple[Array, Array]:
    """Split the states' errors into what similar states share and what is each state's own.

    The errors come with each election's mean taken off. For each of F folds, this returns the
    shared variance (F), and the slopes (F, 3) of a state's own variance on its three `drivers`,
    or predictors. E is the number of training elections, and S that of the states.

    In one election, with n states and C = I - 11'/n, the centred errors e should have

        E[e e'] = sum over parts k of v_k C M_k C,  M = (similarity, diag(driver 1), ...).

    Least squares on e e' (Rao's MINQUE) solves N v = b with v >= 0, where N_jk = tr(C M_j C M_k)
    and b_k = e' M_k e are averaged over the elections by `recency`.
    `centred_error` is (F, E, S), `drivers` (F, E, 3, S) and `similarity` (F, S, S).
    """
    from scipy.optimize import nnls

    known = drivers[:, :, 0]  # The constant is 1 for a state that has an error, and else 0.
    weights = recency * known.any(axis=2)
    weights /= weights.sum(axis=1, keepdims=True)
    normal = np.einsum("fe,feij->fij", weights, _normal_matrices(drivers, similarity))
    shared_square = ((centred_error @ similarity) * centred_error).sum(axis=2, keepdims=True)
    own_squares = (drivers @ np.square(centred_error)[..., None])[..., 0]
    observed = weights[:, None] @ np.concatenate([shared_square, own_squares], axis=2)

    # With N = L L', minimising |L'v - L^-1 b| over v >= 0 solves the equations as far as it can.
    roots = np.linalg.cholesky(normal + _TINY * np.eye(4))
    targets = np.linalg.solve(roots, observed.swapaxes(1, 2))[..., 0]
    parts = np.array([nnls(root.T, target)[0] for root, target in zip(roots, targets, strict=True)])

    state_count = np.maximum(known.sum(axis=2), 1)
    mean_square = (weights * np.square(centred_error).sum(axis=2) / state_count).sum(axis=1)
    shared, constant, for_stand_ins, for_lead = parts.T
    constant = np.maximum(constant, _LEAST_FRACTION**2 * mean_square + _TINY)
    for_stand_ins = np.maximum(for_stand_ins, _LEAST_FRACTION * mean_square)
    return shared, np.column_stack([constant, for_stand_ins, for_lead])


def _normal_matrices(drivers: Array, similarity: Array) -> Array:
    """Return the left side of the least-squares equations that `_fit_pattern` solves.

    That is N_jk = tr(C M_j C M_k), as folds by elections by 4 by 4. C subtracts the mean over
    states, and M is the states' similarity or the diagonal matrix of a predictor (a "driver").

    The traces are written out, so that no matrix of states by states is made for each election.
    With K the similarity among an election's n states, r its row means, m its overall mean and
    d a driver:

        tr(C K C K) = sum of K^2 - 2n sum of r^2 + (n m)^2
        tr(C K C d) = sum of d (1 - 2r + m)
        tr(C d C d') = (1 - 2/n) sum of d d' + mean(d) mean(d')
    """
    known = drivers[:, :, 0]
    n = np.maximum(known.sum(axis=2, keepdims=True), 1)
    row_means = known @ similarity / n
    overall_mean = (row_means * known).sum(axis=2, keepdims=True) / n
    driver_means = drivers.sum(axis=3) / n

    normal = np.empty((*known.shape[:2], 4, 4))
    by_state = known @ np.square(similarity) - 2 * n * np.square(row_means)
    normal[..., 0, 0] = (known * by_state).sum(axis=2) + np.square(n * overall_mean)[..., 0]
    with_drivers = (drivers @ (1 - 2 * row_means + overall_mean)[..., None])[..., 0]
    normal[..., 0, 1:] = normal[..., 1:, 0] = with_drivers
    normal[..., 1:, 1:] = (1 - 2 / n)[..., None] * (drivers @ drivers.swapaxes(2, 3))
    normal[..., 1:, 1:] += driver_means[..., None] * driver_means[..., None, :]
    return normal


def _calibration_factor(squared_z: Array, weights: Array, df: float) -> Array:
    """Return each fold's factor on the variances that makes its inner errors likeliest.

    For standardised errors z (F, E, S) of a Student-t, it iterates
    s = sum(w z^2) / sum(w) / (1 - 2/df), with w = weight / (1 + z^2 / ((df - 2) s)).
    Mean squares alone would let one wild election, such as 1968, widen every interval.
    """
    fold_count = len(squared_z)
    squared_z, weights = squared_z.reshape(fold_count, -1), weights.reshape(fold_count, -1)
    weights = weights / weights.sum(axis=1, keepdims=True)
    factor = np.ones(fold_count)
    for _ in range(_CALIBRATION_STEPS):
        robust_weights = weights / (1 + squared_z / ((df - 2) * factor[:, None]))
        mean_square = (robust_weights * squared_z).sum(axis=1) / robust_weights.sum(axis=1)
        factor = mean_square / (1 - 2 / df) + _TINY
    return factor


def _district_variance(races: Races, error: Array, recency: Array, prior: Array) -> Array:
    """Estimate how far a district's error strays from its state's, as a variance by fold.

    This is for the districts of Maine and Nebraska, which award electors. The state's error is
    taken as the mean of its districts'. Few districts have results, so the `prior` variance counts
    as one more case.
    """
    error = error[..., races.districts]
    state_is_incomplete = np.isnan(error) @ races.sibling_mean > 0
    error = np.where(state_is_incomplete, 0, error)
    squares = np.square(error - error @ races.sibling_mean).sum(axis=2)
    cases = (~state_is_incomplete).sum(axis=2)
    weighted_squares = (recency * squares).sum(axis=1) + prior
    return np.asarray(weighted_squares / ((recency * cases).sum(axis=1) + 1))
