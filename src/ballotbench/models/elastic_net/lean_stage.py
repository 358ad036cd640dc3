"""The first two stages: each state's elasticity, and its lean, which is its margin less the US's.

A state's elasticity is its swing over the nation's. The first stage forecasts it by least squares
on its last two values. The second is an elastic net, in which that forecast makes one term.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.features.history import shrunk_elasticity
from ballotbench.models.batch import Batch
from ballotbench.models.columns import (
    Columns,
    columns_of,
    election_codes,
    is_nation,
    unit_positions,
)
from ballotbench.models.elastic_net.penalised import (
    ROUNDING,
    NormalEquations,
    PenalisedRegression,
    Penalty,
    StageFit,
)
from ballotbench.offices.races import Races

_LAG_WEIGHTS = {"lean_1": 0.75, "lean_2": 0.25}
"""The feature `lean` is three parts the last election's lean to one part the one before."""
_ELASTICITY_COEFFICIENTS = ("intercept", "elasticity_1", "elasticity_2")


class NationalResults(NamedTuple):
    """The national result of each training election."""

    rows: Array
    """The position of one training row of the election, from which to read national features."""
    shares: Array
    """The Democratic share of the national vote."""


def national_results(batch: Batch, races: Races) -> NationalResults:
    """Return the nation's Democratic share in each of the batch's training elections.

    The model forecasts the nation and each state's lean from it apart, so both need this figure. An
    office such as the Senate has no national vote. There it is the mean of what the races imply for
    the nation: each result less the race's lean by its polls or past results.
    """
    X, y = batch.rows.X, batch.rows.y
    if races.office.has_national_vote:
        rows = np.flatnonzero(is_nation(X))
        return NationalResults(rows, y[rows])
    implied_shares = y - _starting_lean(columns_of(X)) / 2
    elections = election_codes(X)
    _, first_rows = np.unique(elections, return_index=True)
    _, mean_shares, _ = group_means(implied_shares, elections)
    return NationalResults(first_rows, mean_shares)


def _starting_lean(features: Columns) -> Array:
    """Return the lean that each row's forecast starts from: by its polls, or else by past results.

    The lean is in points of margin, which are twice the features' points of share.
    """
    if "poll" in features:
        return np.asarray(2 * (features["poll"] - features["national_poll"]))
    return np.asarray(2 * features["lean"])


class LeanTerms:
    """The regressors of the first two stages for some rows, in points of margin.

    The second stage's last term, `elasticity`, differs between training sets, since the first
    stage forecasts it. For one set it is `lags_times_swing @ ElasticityFit.deviation_coefs[set]`.

    Attributes:
        start: The lean that each row's forecast starts from.
        names: The names of the second stage's terms. The rivals of the start come first.
        rival_count: How many of the terms are rivals of the start.
        design: Rows x terms, without `elasticity`.
        lags: Rows x 3, the first stage's regressors: a constant and the last two elasticities.
        lags_times_swing: Rows x 3, the `lags` times the national swing that the polls expect.
    """

    def __init__(self, X: pd.DataFrame, races: Races, fixed_effects: bool) -> None:
        """Build the regressors for a state's lean, which is its margin less the nation's.

        The forecast starts from the lean in the latest polls, or from past results in a model
        without polls. A rival is another estimate of the lean, such as an earlier week's polls, or
        0 for reversion to the nation. It enters as its difference from the start, so that its
        coefficient is the weight that moves from the start to it.
        """
        features = columns_of(X)
        if "poll" in features:
            expected_national = features["national_poll"]
            unpolled = features["polled"] == 0
            rival_names = [name for name in features if name == "lean" or "poll_lean" in name]
            rival_leans = {name: features[name] for name in rival_names}
        else:
            expected_national = np.full(len(X), 50.0)
            unpolled = np.ones(len(X), bool)
            rival_leans = {"reversion": np.zeros(len(X))}

        self.start = _starting_lean(features)
        terms = {name: 2 * lean - self.start for name, lean in rival_leans.items()}
        # A state's own polls already show its trend, and how it takes the nation's swing.
        terms["trend"] = np.where(unpolled, 2 * (features["lean_1"] - features["lean_2"]), 0)
        swing = np.where(unpolled, 2 * (expected_national - features["last_national"]), 0)
        terms["home"] = features["home"]
        terms["residence"] = features["residence"]
        if fixed_effects:
            state_of_row = races.states[unit_positions(X, races)]
            for state in races.states[races.whole_states]:
                terms[f"state_{state}"] = state_of_row == state

        self.names = [*terms, "elasticity"]
        self.rival_count = len(rival_leans)
        self.design = np.array(list(terms.values())).T
        constant = np.ones(len(X))
        self.lags = np.column_stack([constant, features["elasticity_1"], features["elasticity_2"]])
        self.lags_times_swing = self.lags * swing[:, None]


class _TrainingStates:
    """The states' rows of a batch, grouped by election, to average over each training set quickly.

    An election's states all read the same earlier results, so a set has all of them or none, at
    one weight. A sum over a set's rows is therefore a weighted sum of its elections' totals.
    """

    def __init__(self, batch: Batch, usable: Array) -> None:
        """Group the `usable` rows by election, and scale each set's row weights to sum to 1."""
        elections = election_codes(batch.rows.X)
        self._rows_by_election = [
            np.flatnonzero(usable & (elections == election))
            for election in np.unique(elections[usable])
        ]
        row_weights = batch.weights[:, [rows[0] for rows in self._rows_by_election]]
        total_weight = row_weights @ [len(rows) for rows in self._rows_by_election]
        self._row_weights = row_weights / total_weight[:, None]  # sets x elections

    def mean_products(self, columns: Array) -> Array:
        """Return each set's weighted mean of the products of every pair of the `columns`.

        `columns` is training rows x k, and the result is sets x k x k.
        """
        by_election = [columns[rows].T @ columns[rows] for rows in self._rows_by_election]
        return np.tensordot(self._row_weights, by_election, axes=1)


class ElasticityFit(NamedTuple):
    """The first stage on each training set. Both arrays are sets x 3, to multiply the `lags`."""

    coefs: Array
    """These give a state's forecast elasticity."""
    deviation_coefs: Array
    """These give its forecast elasticity less the set's mean. Only the intercept differs."""


def _fit_elasticity(states: _TrainingStates, lags: Array, elasticity: Array) -> ElasticityFit:
    """Regress each state's elasticity on its last two, by least squares in every training set.

    Elasticity is a state's swing per point of national swing, and forecasting it tells how an
    unpolled state will follow the nation. The columns of `lags` are a constant of 1 and the two
    earlier elasticities.
    """
    products = states.mean_products(np.column_stack([lags, elasticity]))
    # The mean product with the constant is the mean. The columns are now: lag 1, lag 2, target.
    means = products[:, 0, 1:]
    covariance = products[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
    # A tiny ridge keeps the equations solvable when a lag does not vary.
    lag_covariance = covariance[:, :2, :2] + ROUNDING * np.eye(2)
    slopes = np.linalg.solve(lag_covariance, covariance[:, :2, 2:])[:, :, 0]
    value_at_means = (slopes * means[:, :2]).sum(axis=1)
    return ElasticityFit(
        coefs=np.column_stack([means[:, 2] - value_at_means, slopes]),
        deviation_coefs=np.column_stack([-value_at_means, slopes]),
    )


def _merge_swing_columns(products: Array, deviation_coefs: Array) -> Array:
    """Collapse three columns of each training set's cross-products into one regressor's.

    That regressor is a state's forecast elasticity, less the mean, times the national swing. It
    differs between sets, but is always a weighted sum of three fixed columns, with the set's
    `deviation_coefs` as the weights. So its cross-products are the same weighted sum of theirs, and
    no set needs a design matrix of its own. The last axis of `products` (sets x any x columns) runs
    over the other regressors, those three, and the target.
    """
    other_terms, swing_columns, target = np.split(products, [-4, -1], axis=2)
    elasticity_term = swing_columns @ deviation_coefs[:, :, None]
    return np.concatenate([other_terms, elasticity_term, target], axis=2)


class LeanStage:
    """The first two stages on every training set of a batch, ready to be fitted at any penalty."""

    def __init__(self, batch: Batch, races: Races, fixed_effects: bool) -> None:
        """Do the work of forecasting states' leans that is the same at every penalty.

        The first stage, least squares for each state's elasticity, is fitted here. For the second,
        an elastic net for its lean, the normal equations are set up, so a sweep can reuse them.
        """
        X, y = batch.rows.X, batch.rows.y
        features = columns_of(X)
        terms = LeanTerms(X, races, fixed_effects)
        national = _national_share_by_row(batch, races)
        states = _TrainingStates(batch, usable=~is_nation(X) & ~np.isnan(national))

        last_national = features["last_national"]
        state_swing = y - last_national - features["lean_1"]
        elasticity = shrunk_elasticity(state_swing, national - last_national)
        self._elasticity = _fit_elasticity(states, terms.lags, elasticity)

        error_of_start = 2 * (y - national) - terms.start
        columns = np.column_stack([terms.design, terms.lags_times_swing, error_of_start])
        products = states.mean_products(columns)
        # The matrices are symmetric: merge their columns, and then their rows.
        deviation_coefs = self._elasticity.deviation_coefs
        products = _merge_swing_columns(products, deviation_coefs)
        products = _merge_swing_columns(products.swapaxes(1, 2), deviation_coefs)

        self._equations = NormalEquations.from_products(products)
        self._regression = PenalisedRegression(terms.names)
        self._wanted = LeanTerms(batch.rows.wanted, races, fixed_effects)

    def fit(self, penalty: Penalty) -> StageFit:
        """Fit the elastic net for the states' leans at this penalty, on every training set.

        Return each set's coefficients, and its lean for every row that is to be forecast.
        """
        if penalty in self._regression.solutions:
            # This stage's equations never change, so an earlier solution still holds.
            coefs = self._regression.solutions[penalty] / self._equations.scale
        else:
            coefs = self._regression.solve(self._equations, penalty)
        return StageFit(self._forecast(coefs), self._named_coefficients(coefs))

    def _forecast(self, coefs: Array) -> Array:
        """Return each training set's forecast lean for the rows to forecast, as sets x rows.

        It is the starting lean, from polls or past results, plus the regression's correction.
        `coefs` is sets x terms.
        """
        wanted = self._wanted
        # The last term, elasticity, is spread over the three columns that it is made from.
        swing_slopes = coefs[:, -1:] * self._elasticity.deviation_coefs
        slopes = np.hstack([coefs[:, :-1], swing_slopes])
        design = np.hstack([wanted.design, wanted.lags_times_swing])
        return np.asarray(wanted.start + slopes @ design.T)

    def _named_coefficients(self, coefs: Array) -> dict[str, Array]:
        """Return the coefficients for elasticity and for lean, under the names that users see.

        The forecast lean is a weighted mean of a starting estimate (the polls, or else partisan
        lean) and some rival estimates. Only the rivals have coefficients, so the start's weight is
        reported as 1 less their sum. The weight of partisan lean is split between the two elections
        that it is made from.
        """
        by_term = dict(zip(self._wanted.names, coefs.T, strict=True))
        weight_of_start = 1 - coefs[:, : self._wanted.rival_count].sum(axis=1)
        named = {}
        for name, values in zip(_ELASTICITY_COEFFICIENTS, self._elasticity.coefs.T, strict=True):
            named[f"elasticity/{name}"] = values
        if "lean" in by_term:  # The start is the polls, and partisan lean is a rival.
            named["lean/poll"] = weight_of_start
            weight_of_lean = by_term.pop("lean")
        else:
            weight_of_lean = weight_of_start
        for lag, fraction in _LAG_WEIGHTS.items():
            named[f"lean/{lag}"] = fraction * weight_of_lean
        for name, values in by_term.items():
            named[f"lean/{name}"] = values
        return named


def _national_share_by_row(batch: Batch, races: Races) -> Array:
    """Return, for each training row, the nation's share in its election, or NaN if it has none."""
    elections = election_codes(batch.rows.X)
    results = national_results(batch, races)
    by_election = pd.Series(results.shares, index=elections[results.rows])
    return np.asarray(by_election.reindex(elections))
