"""Error sizes learnt from out-of-sample residuals, for many folds at once.

Arrays run over folds, then inner elections, then the races' local units.
"""

from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice, check_number
from ballotbench.offices.races import Races

MIN_INNER_ELECTIONS = 3
_CORRELATED = ("auto", "correlated")
UNINFORMED = 5.3
"""How far the national share has lain from 50 since 1948, as a root mean square."""
_LOPSIDED = 25
"""The lead, in points of share, beyond which a safe state's error grows no more."""
_FLOOR = 0.25
"""The least fraction that keeps a part of the error from vanishing by chance."""
_SMALLEST = 1e-6
_NATIONAL_MEMORY = 4
"""An election gives one national error but fifty local ones, so it is remembered longer."""
_CALIBRATION_STEPS = 5
_BIN = 1.0


@dataclass(frozen=True)
class Residuals:
    """Forecasts of the inner elections, and their errors; missing where hidden or purged."""

    share: Array
    error: Array
    gap: Array
    apart: Array
    """How many elections lie between each inner election and the fold's own."""

    def elections(self, races: Races) -> Array:
        """How many inner elections each fold has."""
        return np.asarray(((~np.isnan(self.error[..., races.main])).sum(axis=2) > 1).sum(axis=1))

    def where(self, keep: Array, other: "Residuals") -> "Residuals":
        """These residuals in the folds to `keep`, and the other's elsewhere."""
        pairs = ((self.share, other.share), (self.error, other.error), (self.gap, other.gap))
        share, error, gap = (np.where(keep[:, None, None], *pair) for pair in pairs)
        return Residuals(share, error, gap, self.apart)


@dataclass(frozen=True)
class Sizes:
    """Variances by fold. `own` is by unit too; a district's is that around its state."""

    national: Array
    shared: Array
    own: Array

    def of_units(self, races: Races, voters: Array, alike: Array) -> Array:
        """Each unit's variance. The nation's is that of the states' mean, weighted by `voters`."""
        own, variance = self.own[:, races.main], np.empty((len(voters), len(races.units)))
        variance[:, races.main] = (self.national + self.shared)[:, None] + own
        parents = variance[:, races.head[races.districts]]
        variance[:, races.districts] = parents + self.own[:, races.districts]
        overlap = (voters[:, None] @ alike @ voters[..., None])[:, 0, 0]
        variance[:, races.nation] = self.national + self.shared * overlap + (voters**2 * own).sum(1)
        return variance


@dataclass(frozen=True)
class Uncertainty:
    """How a model's errors are modelled.

    Args:
        kind: `correlated`, `independent` or `win_rate`. `auto` is the model's own uncertainty
            if it gives one and `df` and `memory` are left alone, and else `correlated`.
        df: The Student-t's degrees of freedom, for `correlated`.
        memory: A residual's weight is exp(-elections apart / memory).
        voters: What weighs the states in the nation: `eligible` voters, or the `last` votes.
    """

    kind: str = "auto"
    df: float = 10.0
    memory: float = 1.5
    voters: str = "eligible"

    def __post_init__(self) -> None:
        check_choice("uncertainty", self.kind, ["auto", "correlated", "independent", "win_rate"])
        check_choice("uncertainty.voters", self.voters, ["eligible", "last"])
        check_number("uncertainty.df", self.df, 2.5, 300)
        check_number("uncertainty.memory", self.memory, 0.5)

    @property
    def tails(self) -> float:
        return self.df if self.kind in _CORRELATED else np.inf

    @property
    def leaves_it_to_the_model(self) -> bool:
        return self == Uncertainty(voters=self.voters)

    def national_sd(self, errors: Array, apart: Array) -> Array:
        """For a model of the nation alone, from its errors by fold and inner election."""
        weights = np.exp(-apart / self.memory / _NATIONAL_MEMORY) * ~np.isnan(errors)
        lacking = np.maximum(MIN_INNER_ELECTIONS - (weights > 0).sum(axis=1), 0)
        squares = np.nansum(weights * np.square(errors), axis=1) + lacking * UNINFORMED**2
        return np.asarray(np.sqrt(squares / (weights.sum(axis=1) + lacking)))

    def fit(
        self,
        races: Races,
        residuals: Residuals,
        alike: Array,
        share: Array,
        gap: Array,
        extra: Sizes | None = None,
    ) -> Sizes:
        """The error sizes of forecasts `share`, whose states are similar as in `alike`.

        `extra` is added for what the residuals cannot show.
        """
        main = races.main
        known = ~np.isnan(residuals.error[..., main])
        known &= known.sum(axis=2, keepdims=True) > 1
        count = np.maximum(known.sum(axis=2, keepdims=True), 1)
        error = np.where(known, residuals.error[..., main], 0)
        mean = error.sum(axis=2, keepdims=True) / count
        drivers = _drivers(residuals.share[..., main], residuals.gap[..., main])
        drivers = np.where(known[:, :, None], drivers, 0)
        recency = np.exp(-residuals.apart / self.memory)

        shared, rates = _pattern(known * (error - mean), drivers, alike, recency)
        own = (rates[:, None] @ np.nan_to_num(_drivers(share[:, main], gap[:, main])))[:, 0]

        # The mean error is not all national: the other parts do not quite cancel.
        overlap = ((known @ alike) * known).sum(axis=2)
        leftover = shared[:, None] * overlap + (drivers.sum(axis=3) * rates[:, None]).sum(axis=2)
        weights = recency ** (1 / _NATIONAL_MEMORY) * known.sum(axis=2)
        weights /= weights.sum(axis=1, keepdims=True)
        squared = (weights * np.square(mean[..., 0])).sum(axis=1)
        rest = (weights * leftover / np.square(count[..., 0])).sum(axis=1)
        national = np.maximum(squared - rest, _FLOOR * squared)

        inner = (national + shared)[:, None, None] + (rates[:, None, None] @ drivers)[:, :, 0]
        stretch = _calibration(
            np.square(error) / (inner + _SMALLEST), known * recency[..., None], self.tails
        )
        national, shared, own = stretch * national, stretch * shared, stretch[:, None] * own

        districts = _district_variance(races, residuals.error, recency, rates[:, 0])
        own = np.hstack([own, np.repeat(districts[:, None], len(races.sibling_mean), axis=1)])
        if extra:
            national, shared, own = (
                national + extra.national,
                shared + extra.shared,
                own + extra.own,
            )
        if self.kind in _CORRELATED:
            return Sizes(national, shared, own)
        own[:, main] += (national + shared)[:, None]
        return Sizes(0 * national, 0 * shared, own)


def _drivers(share: Array, gap: Array) -> Array:
    """What a state's own variance grows with: nothing, thin inputs, and a lopsided race."""
    lead = np.minimum(np.abs(share - 50) / _LOPSIDED, 1)
    return np.stack([np.ones_like(lead), gap, np.square(lead)], axis=-2)


def _pattern(error: Array, drivers: Array, alike: Array, recency: Array) -> tuple[Array, Array]:
    """The shared variance and each driver's, from errors with their election's mean removed.

    In one election, with n states and C = I - 11'/n, the centred errors e should have

        E[e e'] = sum over parts k of v_k C M_k C,  M = (alike, diag(driver 1), ...).

    Least squares on e e' (Rao's MINQUE) solves N v = b with v >= 0, where N_jk = tr(C M_j C M_k)
    and b_k = e' M_k e are averaged over the elections by `recency`. The traces are written out,
    so that no matrix is made for each election. `error` is folds by elections by states,
    `drivers` has its 3 parts before the states, and `alike` is folds by states by states.
    """
    from scipy.optimize import nnls

    known = drivers[:, :, 0]
    count = np.maximum(known.sum(axis=2, keepdims=True), 1)
    near = known @ alike / count
    overall = (near * known).sum(axis=2, keepdims=True) / count
    totals = drivers.sum(axis=3) / count

    normal = np.empty((*error.shape[:2], 4, 4))
    normal[..., 0, 0] = (known * (known @ np.square(alike) - 2 * count * np.square(near))).sum(
        axis=2
    ) + np.square(count * overall)[..., 0]
    normal[..., 0, 1:] = normal[..., 1:, 0] = (drivers @ (1 - 2 * near + overall)[..., None])[
        ..., 0
    ]
    normal[..., 1:, 1:] = (1 - 2 / count)[..., None] * (drivers @ drivers.swapaxes(2, 3))
    normal[..., 1:, 1:] += totals[..., None] * totals[..., None, :]
    observed = np.concatenate(
        [
            ((error @ alike) * error).sum(axis=2, keepdims=True),
            (drivers @ np.square(error)[..., None])[..., 0],
        ],
        axis=2,
    )
    weights = recency * known.any(axis=2)
    weights /= weights.sum(axis=1, keepdims=True)
    roots = np.linalg.cholesky(np.einsum("fe,feij->fij", weights, normal) + _SMALLEST * np.eye(4))
    targets = np.linalg.solve(roots, (weights[:, None] @ observed).swapaxes(1, 2))[..., 0]
    parts = np.array([nnls(root.T, target)[0] for root, target in zip(roots, targets, strict=True)])

    typical = (weights * np.square(error).sum(axis=2) / count[..., 0]).sum(axis=1)
    parts[:, 1] = np.maximum(parts[:, 1], _FLOOR**2 * typical + _SMALLEST)
    parts[:, 2] = np.maximum(parts[:, 2], _FLOOR * typical)
    return parts[:, 0], parts[:, 1:]


def _calibration(squares: Array, weights: Array, df: float) -> Array:
    """The factor on the variances under which the standardised errors are likeliest.

    It iterates s = sum(w z^2) / sum(w) / (1 - 2/df), with w = weight / (1 + z^2 / ((df - 2) s)).
    Mean squares alone would let one wild election, such as 1968, widen every interval.
    """
    squares, weights = squares.reshape(len(squares), -1), weights.reshape(len(squares), -1)
    weights = weights / weights.sum(axis=1, keepdims=True)
    stretch = np.ones((len(squares), 1))
    for _ in range(_CALIBRATION_STEPS):
        trust = weights / (1 + squares / ((df - 2) * stretch))
        mean = (trust * squares).sum(axis=1, keepdims=True) / trust.sum(axis=1, keepdims=True)
        stretch = mean / (1 - 2 / df) + _SMALLEST
    return stretch[:, 0]


def _district_variance(races: Races, error: Array, recency: Array, prior: Array) -> Array:
    """How far districts stray from their siblings. A state's own variance counts as one case."""
    error = error[..., races.districts]
    blank = np.isnan(error) @ races.sibling_mean > 0
    error = np.where(blank, 0, error)
    squares = np.square(error - error @ races.sibling_mean).sum(axis=2)
    cases = (~blank).sum(axis=2)
    return np.asarray(
        ((recency * squares).sum(axis=1) + prior) / ((recency * cases).sum(axis=1) + 1)
    )


def win_rates(races: Races, residuals: Residuals, share: Array, prior: Array) -> Array:
    """How often past leads in the same one-point bin held, either party's alike.

    The `prior` probability counts as one case, so an empty bin needs no rule of its own.
    """
    past, error = (
        a[..., races.main].reshape(len(share), 1, -1) for a in (residuals.share, residuals.error)
    )
    lead = (share - 50)[..., None]
    same_bin = (np.abs(past - 50) // _BIN == np.abs(lead) // _BIN) & ~np.isnan(error)
    held = (past - 50) * (past - error - 50) > 0
    won = np.where(lead == 0, 0.5, held == (lead > 0))
    return np.asarray(((won * same_bin).sum(axis=2) + prior) / (same_bin.sum(axis=2) + 1))
