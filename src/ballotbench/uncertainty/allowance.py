"""The allowance for thin evidence, added to the uncertainty that a model gave for itself.

A model that learnt its standard deviations on well-polled campaigns gives the same ones for a poll
of ten people. Unless it declares `weighs_evidence`, its forecast gets the extra variance that the
harness's own errors would get.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ballotbench.core.arrays import Array
from ballotbench.forecasts.bounds import kept_inside
from ballotbench.forecasts.joint import regional_covariance, summary_of, uncertain
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import ErrorVariances
from ballotbench.uncertainty.model_given import assumed_correlation, matrix_root, quantile_levels
from ballotbench.uncertainty.widening import regional_part

_USUAL_ERROR_SD = 3.0
"""Stands in for the sd of a model that gives only win probabilities: about a poll average's."""
_NOISE_SEED = 734_119_852
"""Not a usual seed, since noise made from the model's own would repeat its draws' errors."""


def extra_covariance(
    extra: ErrorVariances, fold: int, races: Races, units: Array, similarity: Array
) -> Array:
    """Return one fold's extra variances as a covariance of these units, the nation or local ones.

    A district moves with its state. `similarity` is states by states.
    """
    if races.nation in units:
        return np.full((1, 1), extra.national[fold])
    own = extra.own[fold]
    between_states = extra.national[fold] + extra.shared[fold] * similarity
    between_states = between_states + np.diag(own[races.whole_states])
    regional = regional_part(extra, extra.own, races)
    if regional is not None:
        between_states += regional_covariance(races, regional[fold], similarity)
    states = races.parent_position[units]
    of_districts = np.where(states == units, 0, own[units])
    return np.asarray(between_states[np.ix_(states, states)] + np.diag(of_districts))


def with_allowance(
    prediction: CheckedPrediction, extra: Array, races: Races, units: Array, similarity: Array
) -> CheckedPrediction:
    """Return the prediction with an independent error added, whose covariance is `extra`.

    The shares stay as they are. Standard deviations, quantiles and draws spread out, and win
    probabilities move towards a half.
    """
    columns = dict(prediction.columns)
    sd = _stated_sd(prediction)
    stretch = np.sqrt(1 + np.diag(extra) / np.square(sd))
    for name in quantile_levels(columns):
        stretched = columns["share"] + stretch * (columns[name] - columns["share"])
        columns[name] = stretched.clip(0, 100)
    if "win_prob" in columns:
        columns["win_prob"] = ndtr(ndtri(uncertain(columns["win_prob"])) / stretch)
    if "sd" in columns:
        columns["sd"] = stretch * sd

    if prediction.draws is not None:
        noise = np.random.default_rng(_NOISE_SEED).standard_normal(prediction.draws.shape)
        draws = prediction.draws + (noise - noise.mean(axis=0)) @ matrix_root(extra)
        draws = kept_inside(draws, columns["share"])
        return CheckedPrediction(
            columns | summary_of(draws) | {"share": columns["share"]}, None, draws
        )
    covariance = prediction.covariance
    if covariance is None and "sd" in columns and races.nation not in units:
        covariance = sd[:, None] * assumed_correlation(races, units, similarity) * sd
    return CheckedPrediction(columns, None if covariance is None else covariance + extra)


def _stated_sd(prediction: CheckedPrediction) -> Array:
    """Return each unit's sd as the model gave it, or as its draws or quantiles imply."""
    columns = prediction.columns
    if "sd" in columns:
        return columns["sd"]
    levels = {name: level for name, level in quantile_levels(columns).items() if level != 50}
    if prediction.draws is not None:
        sd = prediction.draws.std(axis=0)
    elif levels:
        distances = [np.abs(columns[name] - columns["share"]) for name in levels]
        sd = np.sum(distances, axis=0) / np.abs(ndtri(np.array([*levels.values()]) / 100)).sum()
    else:
        sd = np.full(len(next(iter(columns.values()))), _USUAL_ERROR_SD)
    return np.asarray(np.maximum(sd, 1e-6))
