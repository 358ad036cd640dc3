"""Distributions from a model's own uncertainty, completed with what it leaves unsaid.

The model's figures stand as they are. What is added is the intervals that they imply, a joint
forecast if the model gave none, and the nation.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from ballotbench.core.arrays import Array
from ballotbench.core.states import NATION
from ballotbench.forecasts.forecast import central_intervals
from ballotbench.forecasts.joint import (
    Correlated,
    Draws,
    Joint,
    marginals,
    scale_of,
    summary_of,
    uncertain,
)
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.offices.races import Races
from ballotbench.uncertainty.assembly import Distributions, HeldOutElections
from ballotbench.uncertainty.settings import Uncertainty

ASSUMED_CORRELATION = (
    "The model gives no joint forecast. For the totals, half of each "
    "state's variance is taken as national, and a quarter as shared with similar states."
)
SUMMARY_DRAWS = 4_000
"""How many draws stand for a joint forecast where there is no formula."""
_DISTRICT_SHARES_WITH_STATE = 0.75
_FAR_TAIL = 100
"""A normal deviate beyond any draw."""
_QUANTILE_COLUMN = re.compile(r"(?P<kind>q|lo|hi)(?P<level>[\d.]+)")
"""Such as `q10`, `lo80` or `hi95`."""

Columns = dict[str, Array]


@dataclass(frozen=True)
class _Election:
    """The units that a model forecast in one election, and what ties them together."""

    races: Races
    units: Array
    """Their positions among the races' units."""
    similarity: Array
    """States by states."""
    voters: Array
    """Each state's part of the national vote."""

    @property
    def unit_names(self) -> tuple[str, ...]:
        return tuple(self.races.units[self.units])

    @property
    def national_weights(self) -> Array:
        """Each unit's weight in the national share. A district has none, since its state counts."""
        weights = np.zeros(len(self.races.units))
        weights[self.races.whole_states] = self.voters
        return np.asarray(weights[self.units])

    @property
    def correlation(self) -> Array:
        return assumed_correlation(self.races, self.units, self.similarity)


def assumed_correlation(races: Races, units: Array, similarity: Array) -> Array:
    """Return the assumed correlation of these units' errors: 1/2 + similarity/4 between two states.

    A district shares three quarters of its variance with its state.
    """
    states = races.parent_position[units]
    between_states = 0.5 + similarity / 4 + races.same_state / 4
    loading = np.where(states == units, 1, np.sqrt(_DISTRICT_SHARES_WITH_STATE))
    through_states = loading[:, None] * between_states[np.ix_(states, states)] * loading
    return np.asarray(through_states + np.diag(1 - loading**2))


def given_distributions(
    elections: HeldOutElections,
    predictions: Sequence[tuple[Array, CheckedPrediction]],
    uncertainty: Uncertainty,
) -> Distributions:
    """Complete the predictions of a model that states its own uncertainty.

    `predictions` has, for each election, the positions of the units forecast and what the model
    said of them. Scoring and seat counts need more than most models give, so this adds the implied
    intervals, a joint distribution of the states, and the national vote. Each column comes back as
    an array of elections by units.
    """
    races, voters = elections.races, elections.voters[uncertainty.voters]
    is_forecast = np.zeros(elections.voting.shape, bool)
    grids: Columns = {}
    joints: dict[int, Joint] = {}
    for row, (units, prediction) in enumerate(predictions):
        columns = _with_implied_columns(prediction.columns)
        # The nation alone, or bare calls, say nothing of how the states move together.
        if races.nation not in units and columns.keys() != {"call"}:
            election = _Election(races, units, elections.similarity[row], voters[row])
            joint = _joint_forecast(election, prediction, columns)
            if races.office.has_national_vote:
                columns, joint = _with_nation(election, prediction, columns, joint)
                units = np.append(units, races.nation)
            joints[int(elections.years[row])] = joint
        is_forecast[row, units] = True
        for name, values in columns.items():
            if name not in grids:
                grids[name] = np.full(is_forecast.shape, np.nan)
            grids[name][row, units] = values
    return Distributions(is_forecast, grids, joints)


def _with_implied_columns(columns: Columns) -> Columns:
    """Add the intervals and probability that an sd or quantiles imply, unless they were given."""
    implied = {}
    if "sd" in columns:
        df = columns.get("df", np.full(len(columns["sd"]), np.inf))
        implied = marginals(columns["share"], columns["sd"], df[0]) | {"df": df}
    for interval_end, quantile in central_intervals(columns).items():
        implied[interval_end] = columns[quantile]
    return columns | {name: values for name, values in implied.items() if name not in columns}


def _with_nation(
    election: _Election, prediction: CheckedPrediction, columns: Columns, joint: Joint
) -> tuple[Columns, Joint]:
    """Add a forecast of the national vote, which a model of the states does not give.

    The nation is the states' mean, weighted by their voters. It is appended to every column, and to
    the model's own draws if it gave any. Its uncertainty comes from the `joint` distribution of the
    states: by formula if they have an sd, and else by simulation.
    """
    weights = election.national_weights
    nation: Columns = {}
    if "share" in columns:
        nation["share"] = columns["share"][None] @ weights
    if isinstance(joint, Correlated) and "sd" in columns:
        # With the covariance L L', the variance of w'x is |w'L|^2.
        nation["sd"] = np.linalg.norm(weights[None] @ joint.factor, axis=1)
        nation["df"] = columns["df"][:1]
        nation = _with_implied_columns(nation)
    elif not joint.winners_only:
        draws = np.concatenate([*joint.chunks(SUMMARY_DRAWS, 0)]) @ weights[:, None]
        if prediction.draws is None and "win_prob" in columns:
            # Our draws of the states were shifted to match the model's win probabilities. The
            # nation's are centred again on the share that the model's own shares add up to.
            draws += nation["share"] - np.median(draws)
        levels = quantile_levels(columns)
        quantiles = {name: np.percentile(draws, level, axis=0) for name, level in levels.items()}
        nation = summary_of(draws) | quantiles | nation
        if prediction.draws is not None:
            joint = Draws((*joint.units, NATION), np.hstack([prediction.draws, draws]))
    extended = {
        name: np.append(values, nation.get(name, np.nan)) for name, values in columns.items()
    }
    return extended, joint


def quantile_levels(columns: Columns) -> dict[str, float]:
    """Return the percentile that each quantile or end of an interval is: `lo80` is the 10th."""
    levels = {}
    for name in columns:
        match = _QUANTILE_COLUMN.fullmatch(name)
        if match:
            level = float(match["level"])
            levels[name] = {"q": level, "lo": 50 - level / 2, "hi": 50 + level / 2}[match["kind"]]
    return levels


def _joint_forecast(election: _Election, prediction: CheckedPrediction, columns: Columns) -> Joint:
    """Return a distribution of all the units together, from which to simulate seat totals.

    It uses the richest thing that the model gave: draws, then standard deviations, then quantiles,
    then win probabilities alone. Without draws or a covariance, the correlations are assumed.
    """
    if prediction.draws is not None:
        return Draws(election.unit_names, prediction.draws)
    if "sd" in columns:
        return _joint_from_sd(election, prediction, columns)
    levels = quantile_levels(columns)
    if any(level != 50 for level in levels.values()):
        return _joint_from_quantiles(election, prediction, columns)
    # With probabilities alone, a unit is won if a normal of sd 1 and this centre is over 50.
    centre = 50 + ndtri(uncertain(columns["win_prob"]))
    factor = matrix_root(election.correlation)
    return Correlated(election.unit_names, centre, factor, winners_only=True)


def _joint_from_sd(election: _Election, prediction: CheckedPrediction, columns: Columns) -> Joint:
    """Return a multivariate Student-t with the model's standard deviations or its covariance."""
    centre, sd, df = columns["share"], columns["sd"], float(columns["df"][0])
    if "win_prob" in prediction.columns:
        # Each unit is won as often as the model says, even if its share implies otherwise.
        centre = 50 + scale_of(sd, df) * stdtrit(df, uncertain(prediction.columns["win_prob"]))
    covariance = prediction.covariance
    if covariance is None:
        covariance = sd[:, None] * election.correlation * sd
    return Correlated(election.unit_names, centre, matrix_root(covariance), df, bounded=True)


def _joint_from_quantiles(
    election: _Election, prediction: CheckedPrediction, columns: Columns
) -> Joint:
    """Return a Gaussian copula: correlated normals, each mapped onto its unit's quantiles.

    The map runs in straight lines between the knots, which are the quantiles' normal deviates.
    """
    column_at = {50.0: "share"} | {level: name for name, level in quantile_levels(columns).items()}
    knots = ndtri(np.array(sorted(column_at)) / 100)
    shares = np.sort([columns[name] for name in column_at.values()], axis=0).T  # Units by knots.
    # Beyond the outer quantiles, the line through those two goes on, as a normal's would.
    lowest, highest = shares[:, :1], shares[:, -1:]
    slope = (highest - lowest) / np.ptp(knots) + 1e-12
    shares = np.hstack([lowest - _FAR_TAIL * slope, shares, highest + _FAR_TAIL * slope])
    knots = np.concatenate([knots[:1] - _FAR_TAIL, knots, knots[-1:] + _FAR_TAIL])
    centre = np.zeros(len(election.units))
    if "win_prob" in prediction.columns:
        # Each normal is moved until it passes a share of 50 as often as the model says.
        deviate_at_50 = [np.interp(50, unit_shares, knots) for unit_shares in shares]
        centre = ndtri(uncertain(prediction.columns["win_prob"])) + deviate_at_50
    factor = matrix_root(election.correlation)
    return Correlated(
        election.unit_names, centre, factor, knots=knots, quantiles=shares, bounded=True
    )


def matrix_root(covariance: Array) -> Array:
    """Return the symmetric L with L L' = covariance, which is unique even if that is singular."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(0)) @ vectors.T)
