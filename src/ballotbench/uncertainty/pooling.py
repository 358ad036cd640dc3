"""The mixture of several models' forecasts of one election, for an ensemble."""

from collections.abc import Sequence

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.forecasts.forecast import Forecast
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.uncertainty.model_given import SUMMARY_DRAWS


def pooled(members: Sequence[Forecast], weights: Array) -> CheckedPrediction:
    """Return the win probabilities, the mean and the covariance of the members' mixture.

    Each figure is pooled over the members that give it. Members that give only calls vote.
    """
    columns = {}
    for name in ("share", "win_prob"):
        values = [None if np.isnan(member[name]).all() else member[name] for member in members]
        mean = _weighted_mean(values, weights)
        if mean is not None:
            columns[name] = mean
    covariance = _mixture_covariance(members, weights, columns.get("share"))
    if covariance is not None:
        heaviest_tails = np.fmin.reduce([member["df"][0] for member in members], initial=np.inf)
        columns["sd"] = np.sqrt(np.diag(covariance))
        columns["df"] = np.full(len(covariance), heaviest_tails)
    if not columns:
        columns["call"] = np.sign(weights @ [member["call"] for member in members])
    return CheckedPrediction(columns, covariance)


def _mixture_covariance(
    members: Sequence[Forecast], weights: Array, mean: Array | None
) -> Array | None:
    """Return the covariance of an ensemble: its members' own, plus their disagreement.

    That is the weighted mean of C + (m - mean)(m - mean)' over members of mean m and covariance C.
    It is None if no member has a covariance.
    """
    second_moments = []
    for member in members:
        covariance = _covariance_of(member)
        if covariance is not None and mean is not None:
            distance = member["share"] - mean
            covariance = covariance + np.outer(distance, distance)
        second_moments.append(covariance)
    return _weighted_mean(second_moments, weights)


def _weighted_mean(values: Sequence[Array | None], weights: Array) -> Array | None:
    """Return the weighted mean of the values that are not None, or None if there are none."""
    present = [i for i, value in enumerate(values) if value is not None and weights[i] > 0]
    if not present:
        return None
    return np.asarray(np.average(np.array([values[i] for i in present]), 0, weights[present]))


def _covariance_of(member: Forecast) -> Array | None:
    """Return the covariance of a forecast's units, or None if it says only who wins."""
    if not member.joint:
        return np.diag(member["sd"] ** 2) if "sd" in member else None
    (joint,) = member.joint.values()
    if joint.winners_only:
        return None
    draws = np.concatenate([*joint.chunks(SUMMARY_DRAWS, 0)])[:, : len(member)]
    covariance = np.cov(draws, rowvar=False)
    # The draws give the correlations, and the member its exact sd if it has one.
    to_exact_sd = np.nan_to_num(member["sd"] / np.sqrt(np.diag(covariance)), nan=1)
    return np.asarray(to_exact_sd[:, None] * covariance * to_exact_sd)
