"""The third stage: the incumbent party's national margin, from the polls and the fundamentals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.approval import decayed_approval
from ballotbench.models.batch import Batch
from ballotbench.models.columns import columns_of, election_codes
from ballotbench.models.elastic_net.lean_stage import national_results
from ballotbench.models.elastic_net.penalised import (
    NormalEquations,
    PenalisedRegression,
    Penalty,
    StageFit,
)
from ballotbench.offices.races import Races


class NationalTerms:
    """The third stage's regressors, from one row of features for each election.

    Attributes:
        incumbent_party: +1 where the president is a Democrat, and -1 where a Republican.
        has_polls: Whether the model uses polls.
        first_guess: The incumbent party's margin in the latest national poll, or 0 without polls.
        names: The names of the terms. The economic series come first, and `approval` last.
        is_alternative: For each term, whether it is another guess of the margin.
    """

    def __init__(self, X: pd.DataFrame) -> None:
        """Build the regressors for the incumbent party's national margin.

        The first guess of the margin is the latest national poll, or a tie without polls. An
        alternative guess, such as an earlier week's poll, enters as (alternative - first guess), so
        that its coefficient is its weight in a weighted mean of the guesses. The other regressors
        are the fundamentals: the economy, incumbency and the president's approval.
        """
        features = columns_of(X)
        self.incumbent_party = features["incumbent_party"]
        self.has_polls = "national_poll" in features

        alternatives = {}
        for name, shares in features.items():
            if "national_poll" in name:
                # 2 x (share - 50) is the Democrats' margin. The sign makes it the incumbents'.
                alternatives[name] = self.incumbent_party * 2 * (shares - 50)
        if self.has_polls:
            self.first_guess = alternatives.pop("national_poll")
            # Any weight on a guess of a tie shrinks the polls' lead, as if the race will tighten.
            alternatives["tightening"] = np.zeros(len(X))
        else:
            self.first_guess = np.zeros(len(X))

        fundamentals = (*ECONOMY_SERIES, "president_running", "first_term")
        terms = {name: features[name] for name in fundamentals}
        for name, margin in alternatives.items():
            terms[name] = margin - self.first_guess

        self.names = [*terms, "approval"]
        self.is_alternative = np.array([name in alternatives for name in self.names])
        self._all_but_approval = np.array(list(terms.values())).T
        weekly_approval = [features[name] for name in features if name.startswith("approval_")]
        self._weekly_approval = np.array(weekly_approval).T

    def design(self, decay: float) -> Array:
        """Return elections x terms, with approval polls weighted by exp(-decay x age in days)."""
        approval = decayed_approval(self._weekly_approval, decay)
        return np.column_stack([self._all_but_approval, approval])


class _PreparedRegression(NamedTuple):
    """The third stage's regression at one `decay`, for every training set."""

    decay: float
    equations: NormalEquations
    term_centres: Array
    """Sets x terms: what was taken off each term before fitting."""
    response_centre: Array
    """For each set, what was taken off the response."""
    forecast_design: Array
    """Sets x elections to forecast x terms, not centred."""


class NationalStage:
    """The third stage on every training set of a batch, ready to be fitted at any penalty."""

    def __init__(self, batch: Batch, races: Races) -> None:
        """Prepare the regression for the national margin, which has one row for each election.

        The response is the incumbent party's margin less a first guess of it, which is the latest
        national poll, or 0 without polls. National features are the same in all of an election's
        rows, so any one row serves.
        """
        results = national_results(batch, races)
        self._training_terms = NationalTerms(batch.rows.X.take(results.rows))
        self._weights = batch.weights[:, results.rows]  # sets x training elections
        incumbent_margin = self._training_terms.incumbent_party * 2 * (results.shares - 50)
        self._response = incumbent_margin - self._training_terms.first_guess

        # The rows to forecast (`wanted`) are states. Each election's national margin is forecast
        # once, from its first row, and is later copied to its other rows.
        _, first_rows, self._election_of_forecast_row = np.unique(
            election_codes(batch.rows.wanted), return_index=True, return_inverse=True
        )
        self._forecast_terms = NationalTerms(batch.rows.wanted.take(first_rows))
        self._regression = PenalisedRegression(self._training_terms.names)
        self._latest_prepared: _PreparedRegression | None = None

    def fit(self, penalty: Penalty, decay: float) -> StageFit:
        """Fit the elastic net for the national margin on every training set, and forecast it.

        The regression is of the incumbent party's margin, since approval and growth help whichever
        party holds office. Each row to forecast gets its election's margin, turned into the
        Democrats'. `decay` is how fast an approval poll loses weight with age.
        """
        # A sweep runs all the penalties of one decay in a row, so only the latest is kept.
        if self._latest_prepared is None or self._latest_prepared.decay != decay:
            self._latest_prepared = self._prepare(decay)
        prepared = self._latest_prepared

        coefs = self._regression.solve(prepared.equations, penalty)  # sets x terms
        # The fit was on centred columns, so the intercept is centre(y) - b . centre(X).
        intercept = prepared.response_centre - (coefs * prepared.term_centres).sum(axis=1)
        effect_of_terms = (prepared.forecast_design @ coefs[:, :, None])[:, :, 0]
        incumbent_margin = self._forecast_terms.first_guess + intercept[:, None] + effect_of_terms
        # The party is +1 for the Democrats and -1 for the Republicans. This is sets x elections.
        democratic_margin = self._forecast_terms.incumbent_party * incumbent_margin
        return StageFit(
            democratic_margin[:, self._election_of_forecast_row],
            self._named_coefficients(intercept, coefs),
        )

    def margins_by_term(self, penalty: Penalty, decay: float) -> dict[str, float]:
        """Return the first set's Democratic margin in the first election to forecast, by term.

        A fundamental counts from its training mean. `incumbent_party` is what is left: the margin
        of the president's party in an average year, which is 0 in a model with polls.
        """
        prepared, terms = self._prepare(decay), self._forecast_terms
        coefs = self._regression.solve(prepared.equations, penalty)[0]
        effects = coefs * (prepared.forecast_design[0, 0] - prepared.term_centres[0])
        of_incumbents = {
            "first_guess": terms.first_guess[0],
            "incumbent_party": prepared.response_centre[0],
            **dict(zip(terms.names, effects, strict=True)),
        }
        return {name: terms.incumbent_party[0] * margin for name, margin in of_incumbents.items()}

    def _prepare(self, decay: float) -> _PreparedRegression:
        """Build each training set's normal equations for the national margin, at one `decay`.

        `decay` is how fast an approval poll loses weight with age. The fundamentals, such as
        growth, are centred on the set's means, so that an average year moves nothing and a missing
        value counts as average. The alternative guesses of the margin are not centred, since their
        coefficients are weights in a mean. Nor is the response, if it is the error of the polls:
        centring it would learn a bias of the polls towards the incumbent party.
        """
        design = self._training_terms.design(decay)
        columns = np.column_stack([design, self._response])  # elections x (terms + 1)
        weights = self._weights / self._weights.sum(axis=1, keepdims=True)

        # There is one flag for each regressor, and a last one for the response.
        stays_uncentred = np.append(
            self._training_terms.is_alternative, self._training_terms.has_polls
        )
        centres = np.where(stays_uncentred, 0, _weighted_means(columns, weights))
        centred = np.where(np.isnan(columns), 0, columns - centres[:, None, :])
        # This is Z'WZ for each set, where Z is its centred columns and W its weights.
        products = (centred.swapaxes(1, 2) * weights[:, None, :]) @ centred
        term_centres, response_centre = centres[:, :-1], centres[:, -1]

        # The elections to forecast get the same treatment: a missing value counts as average.
        clipped = _clip_economy(self._forecast_terms.design(decay), design, self._weights > 0)
        forecast_design = np.where(np.isnan(clipped), term_centres[:, None, :], clipped)
        equations = NormalEquations.from_products(products, term_centres)
        return _PreparedRegression(decay, equations, term_centres, response_centre, forecast_design)

    def _named_coefficients(self, intercept: Array, coefs: Array) -> dict[str, Array]:
        """Return the national regression's coefficients under the names that users see.

        The forecast includes a weighted mean of the latest poll and of alternative guesses, such as
        older polls. Only the alternatives have coefficients, so the latest poll's weight is 1 less
        their sum.
        """
        named = {"national/intercept": intercept}
        if self._training_terms.has_polls:
            weight_of_alternatives = coefs[:, self._training_terms.is_alternative].sum(axis=1)
            named["national/national_poll"] = 1 - weight_of_alternatives
        for name, values in zip(self._training_terms.names, coefs.T, strict=True):
            named[f"national/{name}"] = values
        return named


def _weighted_means(columns: Array, weights: Array) -> Array:
    """Return each set's weighted mean of each column, skipping NaN, or 0 if all are NaN.

    `columns` is rows x columns, `weights` is sets x rows, and the result is sets x columns.
    """
    is_known = ~np.isnan(columns)
    totals = weights @ np.where(is_known, columns, 0)
    return np.asarray(totals / np.maximum(weights @ is_known, np.finfo(float).tiny))


def _clip_economy(to_forecast: Array, training: Array, in_set: Array) -> Array:
    """Clip the economy of the elections to forecast to the range that each training set has seen.

    The economy of 2020 lies far outside anything fitted, and must not be extrapolated.
    `to_forecast` and `training` are design matrices of elections x terms, with the economic series
    first. The mask `in_set` (sets x training elections) says which elections each set trains on.
    The result holds a clipped copy of `to_forecast` for each set.
    """
    economy = slice(len(ECONOMY_SERIES))
    economy_in_set = np.where(in_set[:, :, None], training[:, economy], np.nan)
    # Unlike nanmin and nanmax, these give NaN without a warning for a series that a set lacks.
    lowest = np.fmin.reduce(economy_in_set, axis=1, keepdims=True)
    highest = np.fmax.reduce(economy_in_set, axis=1, keepdims=True)
    clipped = np.repeat(to_forecast[np.newaxis], len(in_set), axis=0)
    clipped[:, :, economy] = clipped[:, :, economy].clip(lowest, highest)
    return clipped
