"""The algebra of the state-space model. Vectors run over one election's units, as leads over 50."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ballotbench.core.arrays import Array

_LEAST_INFORMATION = 1e-10
"""A direction in which the polls' precision is below this is one that they say nothing of."""


@dataclass(frozen=True)
class Evidence:
    """All that some readings say of a vector z: `values` = `design` z + standard normal noise."""

    design: Array
    values: Array


def filter_polls(
    measures: Array, precision: Array, weighted_leads: Array, ages: Array, daily_drift: Array
) -> Evidence:
    """Combine polls of all ages into what they say of z, the units' polled leads at age 0.

    Opinion follows a random walk, so an old poll says less of z than a new one.

    This is an information filter. The log-likelihood -z'Jz/2 + h'z gains each age's polls, oldest
    first, and then t days of drift with covariance Q turn (J, h) into (I + tJQ)^-1 (J, h).

    Args:
        measures: Kinds of poll x units: the mix of the units that each kind of poll measures.
        precision: Ages x kinds: the polls' total precision, which is 0 where there is none.
        weighted_leads: Ages x kinds: the polls' leads, each times its precision, added up.
        ages: The ages in days, youngest first.
        daily_drift: Units x units: Q.
    """
    unit_count = len(daily_drift)
    information = np.zeros((unit_count, unit_count + 1))  # J, with h as a last column
    oldest_first = np.flatnonzero(precision.any(axis=1))[::-1]
    days_to_next = -np.diff(ages[oldest_first], append=0)
    for step, days in zip(oldest_first, days_to_next, strict=True):
        polls = np.column_stack([precision[step, :, None] * measures, weighted_leads[step]])
        information += measures.T @ polls
        drift = np.eye(unit_count) + days * information[:, :-1] @ daily_drift
        information = np.linalg.solve(drift, information)
    return _as_evidence(information[:, :-1], information[:, -1])


def _as_evidence(information_matrix: Array, information_vector: Array) -> Evidence:
    """Rewrite the log-likelihood -z'Jz/2 + h'z, given J and h, as independent readings of z.

    In that form, values = design z + standard normal noise, the polls can go into an ordinary
    Kalman update, even if J is singular because some units have no poll.

    With J = V diag(s) V', the design is diag(sqrt(s)) V' and the values are V'h / sqrt(s).
    """
    eigenvalues, eigenvectors = np.linalg.eigh(information_matrix)
    informed = eigenvalues > _LEAST_INFORMATION
    roots = np.sqrt(eigenvalues[informed])
    directions = eigenvectors[:, informed].T
    return Evidence(roots[:, None] * directions, directions @ information_vector / roots)


def posterior(
    prior_mean: Array, prior_covariance: Array, bias_covariance: Array, polls: Evidence
) -> tuple[Array, Array]:
    """Return the mean and covariance of the result given the polls, by a Kalman update.

    The result has a normal prior, and the polls measure the result plus a normal bias of mean 0.
    """
    design = polls.design
    noise = np.eye(len(design))
    covariance_of_polls = design @ (prior_covariance + bias_covariance) @ design.T + noise
    gain = np.linalg.solve(covariance_of_polls, design @ prior_covariance).T
    mean = prior_mean + gain @ (polls.values - design @ prior_mean)
    covariance = prior_covariance - gain @ design @ prior_covariance
    # Rounding leaves the covariance slightly asymmetric.
    return mean, (covariance + covariance.T) / 2


@dataclass(frozen=True)
class VarianceEquations:
    """Linear equations for the sizes of variance components, by Rao's MINQUE.

    Errors e have the covariance S = noise + sum of s_k C_k, with known components C_k and unknown
    factors s_k. With W the inverse of S at s = 1,

        E[e'W C_k W e] - tr(W C_k W noise) = sum over j of tr(W C_k W C_j) s_j.
    """

    inverse_covariance: Array
    """W."""
    quadratic_forms: Array
    """Components x errors x errors: W C_k W."""
    matrix: Array
    """Components x components: tr(W C_k W C_j)."""
    from_noise: Array
    """For each component, tr(W C_k W noise)."""

    @classmethod
    def from_components(cls, components: Array, noise_variance: float) -> Self:
        """Set up the equations for the components C_k (k x errors x errors) and white noise."""
        noise = noise_variance * np.eye(components.shape[1])
        inverse = np.linalg.inv(components.sum(axis=0) + noise)
        forms = inverse @ components @ inverse
        return cls(
            inverse_covariance=inverse,
            quadratic_forms=forms,
            matrix=np.einsum("kab,jab->kj", forms, components),
            from_noise=noise_variance * forms.trace(axis1=1, axis2=2),
        )

    def observed(self, errors: Array) -> Array:
        """Return what `matrix @ factors` should equal, as estimated from one vector of errors.

        For each component that is the errors' quadratic form, less what noise alone adds to it.
        """
        return np.asarray(self.quadratic_forms @ errors @ errors - self.from_noise)
