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

    The model forecasts the national vote and each state's lean (its margin less the nation's)
    separately, and both regressions need this figure. An office such as the Senate has no national
    vote. There each race implies one, its result less its expected lean, and we take their mean.
    """
    X, y = batch.rows.X, batch.rows.y
    if races.office.has_national_vote:
        rows = np.flatnonzero(is_nation(X))
        return NationalResults(rows, y[rows])
    # The lean is in points of margin, so it is halved to give points of share.
    implied_shares = y - _first_guess_of_lean(columns_of(X)) / 2
    elections = election_codes(X)
    _, first_rows = np.unique(elections, return_index=True)
    _, mean_shares, _ = group_means(implied_shares, elections)
    return NationalResults(first_rows, mean_shares)


def _first_guess_of_lean(features: Columns) -> Array:
    """Return each state's margin less the nation's, by the latest polls or else by past results.

    The features are in points of vote share. A point of share gained by one party is lost by the
    other, so they are doubled to give points of margin.
    """
    if "poll" in features:
        return np.asarray(2 * (features["poll"] - features["national_poll"]))
    return np.asarray(2 * features["lean"])


class LeanTerms:
    """The regressors of the first two stages for some rows, in points of margin.

    The second stage's last regressor, which users see as `elasticity`, is (the state's forecast
    elasticity - the mean elasticity) x the expected national swing. It differs between training
    sets, since each fits its own first stage, so it is not in `design`. For one set it is
    `swing_columns @ ElasticityFit.centred_coefs[set]`.

    Attributes:
        first_guess: Each row's lean before the regression corrects it.
        names: The names of the second stage's regressors. The alternative guesses come first.
        alternative_count: How many of them are alternative guesses of the lean.
        design: Rows x regressors, without `elasticity`.
        elasticity_regressors: Rows x 3, for the first stage: 1 and the last two elasticities.
        swing_columns: Rows x 3: those three, each times the expected national swing.
    """

    def __init__(self, X: pd.DataFrame, races: Races, fixed_effects: bool) -> None:
        """Build the regressors for a state's lean, which is its margin less the nation's.

        The first guess of the lean is that of the latest polls, or of past results in a model
        without polls. An alternative guess is an earlier week's polls, past results, or a lean of 0
        ("reversion" to the nation). It enters as (alternative - first guess), so that its
        coefficient is its weight in a weighted mean of the guesses.
        """
        features = columns_of(X)
        if "poll" in features:
            expected_national = features["national_poll"]
            is_unpolled = features["polled"] == 0
            alternative_names = [name for name in features if name == "lean" or "poll_lean" in name]
            alternatives = {name: features[name] for name in alternative_names}
        else:
            expected_national = np.full(len(X), 50.0)
            is_unpolled = np.ones(len(X), bool)
            alternatives = {"reversion": np.zeros(len(X))}

        # Here and below, the factor 2 turns points of vote share into points of margin.
        self.first_guess = _first_guess_of_lean(features)
        terms = {name: 2 * lean - self.first_guess for name, lean in alternatives.items()}
        # A state's own polls already show its trend and its response to the national swing, so
        # those two regressors are 0 in a polled state.
        terms["trend"] = np.where(is_unpolled, 2 * (features["lean_1"] - features["lean_2"]), 0)
        national_swing = 2 * (expected_national - features["last_national"])
        expected_swing = np.where(is_unpolled, national_swing, 0)
        terms["home"] = features["home"]
        terms["residence"] = features["residence"]
        if fixed_effects:
            state_of_row = races.states[unit_positions(X, races)]
            for state in races.states[races.whole_states]:
                terms[f"state_{state}"] = state_of_row == state

        self.names = [*terms, "elasticity"]
        self.alternative_count = len(alternatives)
        self.design = np.array(list(terms.values())).T
        constant = np.ones(len(X))
        self.elasticity_regressors = np.column_stack(
            [constant, features["elasticity_1"], features["elasticity_2"]]
        )
        self.swing_columns = self.elasticity_regressors * expected_swing[:, None]


class _TrainingStates:
    """The states' rows of a batch, grouped by election, to average over each training set quickly.

    An election's states all read the same earlier results, so a set has all of them or none, at
    one weight. A sum over a set's rows is therefore a weighted sum of its elections' totals.
    """

    def __init__(self, batch: Batch, is_usable: Array) -> None:
        """Group the usable rows by election, and scale each training set's weights to sum to 1."""
        elections = election_codes(batch.rows.X)
        self._rows_by_election = [
            np.flatnonzero(is_usable & (elections == election))
            for election in np.unique(elections[is_usable])
        ]
        # All rows of an election have the same weight, so its first row stands for them.
        weight_per_row = batch.weights[:, [rows[0] for rows in self._rows_by_election]]
        total_weight = weight_per_row @ [len(rows) for rows in self._rows_by_election]
        self._weight_per_row = weight_per_row / total_weight[:, None]  # sets x elections

    def mean_products(self, columns: Array) -> Array:
        """Return each set's weighted mean of the products of every pair of the `columns`.

        `columns` is training rows x k, and the result is sets x k x k.
        """
        by_election = [columns[rows].T @ columns[rows] for rows in self._rows_by_election]
        return np.tensordot(self._weight_per_row, by_election, axes=1)


class ElasticityFit(NamedTuple):
    """The first stage on each training set. Both arrays are sets x 3: intercept, two slopes."""

    coefs: Array
    """These give a state's forecast elasticity."""
    centred_coefs: Array
    """These give its forecast elasticity less the set's mean. Only the intercept differs."""


def _fit_elasticity(states: _TrainingStates, regressors: Array, elasticity: Array) -> ElasticityFit:
    """Fit elasticity = a + b1 x elasticity_1 + b2 x elasticity_2, on every training set.

    Elasticity is a state's swing per point of national swing, and forecasting it tells how an
    unpolled state will follow the nation. The columns of `regressors` are a constant of 1 and the
    state's elasticities one and two elections earlier. The fit is weighted least squares:
    b = Cov(lags)^-1 Cov(lags, elasticity), and a = mean(elasticity) - b . mean(lags).
    """
    products = states.mean_products(np.column_stack([regressors, elasticity]))
    # A column's mean product with the constant is its mean, and Cov(u, v) = E[uv] - E[u] E[v].
    # With the constant dropped, the columns are lag 1, lag 2 and the elasticity.
    means = products[:, 0, 1:]
    covariance = products[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
    mean_lags, mean_elasticity = means[:, :2], means[:, 2]
    # A tiny ridge keeps the equations solvable when a lag does not vary.
    lag_covariance = covariance[:, :2, :2] + ROUNDING * np.eye(2)
    covariance_with_elasticity = covariance[:, :2, 2:]
    slopes = np.linalg.solve(lag_covariance, covariance_with_elasticity)[:, :, 0]
    effect_of_mean_lags = (slopes * mean_lags).sum(axis=1)
    return ElasticityFit(
        coefs=np.column_stack([mean_elasticity - effect_of_mean_lags, slopes]),
        centred_coefs=np.column_stack([-effect_of_mean_lags, slopes]),
    )


def _observed_elasticity(features: Columns, shares: Array, national_shares: Array) -> Array:
    """Return how far each state swung since the last election, per point of national swing.

    The ratio is shrunk towards 1, since it is mostly noise when the nation hardly moved.
    """
    last_national = features["last_national"]
    # The state's last share was the nation's last share plus the state's lean then, `lean_1`.
    state_swing = shares - last_national - features["lean_1"]
    national_swing = national_shares - last_national
    return shrunk_elasticity(state_swing, national_swing)


def _lean_equations(
    states: _TrainingStates, terms: LeanTerms, response: Array, centred_coefs: Array
) -> NormalEquations:
    """Return each training set's X'X and X'y for the regression of `response` on the `terms`.

    One regressor differs between sets: z = S c, where S is the three `terms.swing_columns` and c is
    the set's row of `centred_coefs`. To avoid a design matrix for each set, we take cross-products
    with S in the place of z, and then use v'z = (v'S) c, which holds for any column v.
    """

    def replace_swing_columns_by_z(products: Array) -> Array:
        """Turn the last axis from (other regressors, S, response) into (others, z, response)."""
        with_others, with_swing_columns, with_response = np.split(products, [-4, -1], axis=2)
        with_z = with_swing_columns @ centred_coefs[:, :, None]
        return np.concatenate([with_others, with_z, with_response], axis=2)

    products = states.mean_products(np.column_stack([terms.design, terms.swing_columns, response]))
    # S is among both the columns and the rows of each set's matrix. The transpose reaches the rows.
    products = replace_swing_columns_by_z(products)
    products = replace_swing_columns_by_z(products.swapaxes(1, 2))
    return NormalEquations.from_products(products)


class LeanStage:
    """The first two stages on every training set of a batch, ready to be fitted at any penalty."""

    def __init__(self, batch: Batch, races: Races, fixed_effects: bool) -> None:
        """Prepare the regression of states' leans, as far as it does not depend on the penalty.

        A state's lean is its margin less the nation's. The regression, with no intercept, is

            lean - first guess = sum of w_k x (alternative guess k - first guess)
                + b1 x trend in past leans + b2 x nominee's home + b3 x nominee's residence
                + b4 x (forecast elasticity - mean elasticity) x expected national swing

        plus a dummy for each state if `fixed_effects`. The first guess is the lean in the latest
        polls, or else in past results. Elasticity is a state's swing per point of national swing,
        and its forecast comes from a least-squares fit, which is made here. The terms of b1 and b4
        are 0 in a polled state. `fit` then solves the regression for one penalty after another.
        """
        X, shares = batch.rows.X, batch.rows.y
        terms = LeanTerms(X, races, fixed_effects)
        national_shares = _national_share_by_row(batch, races)
        states = _TrainingStates(batch, is_usable=~is_nation(X) & ~np.isnan(national_shares))

        observed_elasticity = _observed_elasticity(columns_of(X), shares, national_shares)
        self._elasticity_fit = _fit_elasticity(
            states, terms.elasticity_regressors, observed_elasticity
        )

        # A margin is 2 x (share - 50), so a gap between margins is twice the gap between shares.
        observed_lean = 2 * (shares - national_shares)
        response = observed_lean - terms.first_guess
        self._equations = _lean_equations(
            states, terms, response, self._elasticity_fit.centred_coefs
        )
        self._regression = PenalisedRegression(terms.names)
        # `wanted` holds the features of the rows that are to be forecast.
        self._forecast_terms = LeanTerms(batch.rows.wanted, races, fixed_effects)

    def fit(self, penalty: Penalty) -> StageFit:
        """Fit the elastic net for the states' leans at this penalty, on every training set.

        Return each set's coefficients, and its lean for every row that is to be forecast.
        """
        coefs = self._solve(penalty)
        return StageFit(self._forecast(coefs), self._named_coefficients(coefs))

    def margins_by_term(self, penalty: Penalty) -> dict[str, Array]:
        """Return the first training set's forecast lean, as its `first_guess` and each term."""
        terms, coefs = self._forecast_terms, self._solve(penalty)[0]
        elasticity = terms.swing_columns @ self._elasticity_fit.centred_coefs[0]
        effects = np.column_stack([terms.design, elasticity]) * coefs
        return {"first_guess": terms.first_guess, **dict(zip(terms.names, effects.T, strict=True))}

    def _solve(self, penalty: Penalty) -> Array:
        """Return the coefficients at this penalty, as sets x regressors."""
        if penalty in self._regression.solutions:
            # This stage's equations never change, so an earlier solution still holds. It is for
            # standardised regressors, and dividing by their scale restores their own units.
            return np.asarray(self._regression.solutions[penalty] / self._equations.scale)
        return self._regression.solve(self._equations, penalty)

    def _forecast(self, coefs: Array) -> Array:
        """Return each training set's forecast lean for the rows to forecast, as sets x rows.

        A lean is a state's margin less the nation's. Its forecast is the first guess, from polls or
        past results, plus the regression's fitted value. `coefs` is sets x regressors.
        """
        terms = self._forecast_terms
        # The last regressor is `swing_columns @ centred_coefs`. So a coefficient b on it is the
        # same as the coefficients b x `centred_coefs` on those three columns.
        swing_slopes = coefs[:, -1:] * self._elasticity_fit.centred_coefs
        slopes = np.hstack([coefs[:, :-1], swing_slopes])
        design = np.hstack([terms.design, terms.swing_columns])
        return np.asarray(terms.first_guess + slopes @ design.T)

    def _named_coefficients(self, coefs: Array) -> dict[str, Array]:
        """Return the coefficients for elasticity and for lean, under the names that users see.

        The forecast lean is a weighted mean of a first guess (the polls, or else past results) and
        some alternative guesses. Only the alternatives have coefficients, so the first guess's
        weight is 1 less their sum. The feature `lean` averages the last two elections, so its
        weight is reported in two parts, one for each.
        """
        by_term = dict(zip(self._forecast_terms.names, coefs.T, strict=True))
        weight_of_first_guess = 1 - coefs[:, : self._forecast_terms.alternative_count].sum(axis=1)
        named = {}
        elasticity_coefs = self._elasticity_fit.coefs.T
        for name, values in zip(_ELASTICITY_COEFFICIENTS, elasticity_coefs, strict=True):
            named[f"elasticity/{name}"] = values
        if "lean" in by_term:  # The polls are the first guess, and past results an alternative.
            named["lean/poll"] = weight_of_first_guess
            weight_of_lean = by_term.pop("lean")
        else:
            weight_of_lean = weight_of_first_guess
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
