"""The algebra of the state-space model. Vectors run over one election's units, as leads over 50."""

from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array


@dataclass(frozen=True)
class Evidence:
    """All that some readings say of a vector z: `values` = `design` z + standard normal noise."""

    design: Array
    values: Array


def filter_polls(
    reads: Array, precision: Array, weighted: Array, ages: Array, daily_drift: Array
) -> Evidence:
    """What polls of all ages say of where the polls will stand at age 0: an information filter.

    `reads` maps the units to what each kind of poll measures. `precision` and `weighted`
    (precision x lead) are ages by kinds. The log-likelihood -z'Jz/2 + h'z gains each age's
    polls, oldest first, and t days of drift Q turn (J, h) into (I + tJQ)^-1 (J, h).
    """
    size = len(daily_drift)
    known = np.zeros((size, size + 1))
    steps = np.flatnonzero(precision.any(axis=1))[::-1]
    for step, days in zip(steps, -np.diff(ages[steps], append=0), strict=True):
        known += reads.T @ np.column_stack([precision[step, :, None] * reads, weighted[step]])
        known = np.linalg.solve(np.eye(size) + days * known[:, :-1] @ daily_drift, known)
    strengths, directions = np.linalg.eigh(known[:, :-1])
    seen = strengths > 1e-10
    roots, directions = np.sqrt(strengths[seen]), directions[:, seen].T
    return Evidence(roots[:, None] * directions, directions @ known[:, -1] / roots)


def posterior(mean: Array, prior: Array, miss: Array, polls: Evidence) -> tuple[Array, Array]:
    """The mean and covariance of the result, if the polls stand at the result plus a `miss`."""
    design = polls.design
    spread = design @ (prior + miss) @ design.T + np.eye(len(design))
    gain = np.linalg.solve(spread, design @ prior).T
    covariance = prior - gain @ design @ prior
    return mean + gain @ (polls.values - design @ mean), (covariance + covariance.T) / 2


@dataclass(frozen=True)
class Moments:
    """For errors e of covariance S = noise + sum of s_k parts_k, equations in the factors s.

    With W the inverse of S at s = 1, E[e'W parts_k W e] = floor_k + sum of normal_kj s_j, where
    normal_kj = tr(W parts_k W parts_j) and floor_k = tr(W parts_k W noise). This is Rao's MINQUE.
    """

    inverse: Array
    forms: Array
    normal: Array
    floor: Array

    @classmethod
    def of(cls, parts: Array, noise: float) -> "Moments":
        inverse = np.linalg.inv(parts.sum(axis=0) + noise * np.eye(parts.shape[1]))
        forms = inverse @ parts @ inverse
        return cls(
            inverse, forms, np.einsum("kab,jab->kj", forms, parts), noise * forms.trace(0, 1, 2)
        )

    def observed(self, errors: Array) -> Array:
        return np.asarray(self.forms @ errors @ errors - self.floor)
