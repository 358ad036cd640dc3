"""The third stage: the incumbent party's national margin, from the polls and the fundamentals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.national import decayed_approval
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
        start: The incumbent party's margin in the latest national poll, or 0 without polls.
        names: The names of the terms. The economic series come first, and `approval` last.
        is_rival: For each term, whether it is a rival of the start, and not a fundamental.
    """

    def __init__(self, X: pd.DataFrame) -> None:
        """Build the regressors for the incumbent party's national margin.

        The forecast starts from the latest national poll, or from a tie without polls. A rival is
        another estimate of the margin, such as an earlier week's poll. It enters as its difference
        from the start, so that its coefficient is the weight that moves from the start to it.
        """
        features = columns_of(X)
        self.incumbent_party = features["incumbent_party"]
        self.has_polls = "national_poll" in features

        rival_margins = {}
        for name, shares in features.items():
            if "national_poll" in name:
                rival_margins[name] = self.incumbent_party * 2 * (shares - 50)
        if self.has_polls:
            self.start = rival_margins.pop("national_poll")
            rival_margins["tightening"] = np.zeros(len(X))  # This rival forecasts a tie.
        else:
            self.start = np.zeros(len(X))

        fundamentals = (*ECONOMY_SERIES, "president_running", "first_term")
        terms = {name: features[name] for name in fundamentals}
        for name, margin in rival_margins.items():
            terms[name] = margin - self.start

        self.names = [*terms, "approval"]
        self.is_rival = np.array([name in rival_margins for name in self.names])
        self._all_but_approval = np.array(list(terms.values())).T
        weekly_approval = [features[name] for name in features if name.startswith("approval_")]
        self._weekly_approval = np.array(weekly_approval).T

    def design(self, decay: float) -> Array:
        """Return elections x terms, with approval polls weighted by exp(-decay x age in days)."""
        approval = decayed_approval(self._weekly_approval, decay)
        return np.column_stack([self._all_but_approval, approval])


class _Problem(NamedTuple):
    """The third stage's regression at one `decay`, for every training set."""

    decay: float
    equations: NormalEquations
    term_centres: Array
    """Sets x terms: what was taken off each term before fitting."""
    target_centre: Array
    """For each set, what was taken off the target."""
    wanted_design: Array
    """Sets x wanted elections x terms, not centred."""


class NationalStage:
    """The third stage on every training set of a batch, ready to be fitted at any penalty."""

    def __init__(self, batch: Batch, races: Races) -> None:
        """Prepare the regression for the national margin, which has one row for each election.

        National features are the same in all of an election's rows, so any one of them serves. The
        target is the incumbent party's margin less its margin in the latest poll, if any.
        """
        results = national_results(batch, races)
        self._training = NationalTerms(batch.rows.X.take(results.rows))
        self._weights = batch.weights[:, results.rows]  # sets x training elections
        incumbent_margin = self._training.incumbent_party * 2 * (results.shares - 50)
        self._error_of_start = incumbent_margin - self._training.start

        _, first_rows, self._election_of_wanted_row = np.unique(
            election_codes(batch.rows.wanted), return_index=True, return_inverse=True
        )
        self._wanted = NationalTerms(batch.rows.wanted.take(first_rows))
        self._regression = PenalisedRegression(self._training.names)
        self._latest_problem: _Problem | None = None

    def fit(self, penalty: Penalty, decay: float) -> StageFit:
        """Fit the elastic net for the national margin on every training set, and forecast it.

        The regression is of the incumbent party's margin, since approval and growth help whichever
        party holds office. Each row to forecast gets its election's margin, turned into the
        Democrats'. `decay` is how fast an approval poll loses weight with age.
        """
        # A sweep runs all the penalties of one decay in a row, so only the latest is kept.
        if self._latest_problem is None or self._latest_problem.decay != decay:
            self._latest_problem = self._set_up(decay)
        problem = self._latest_problem

        coefs = self._regression.solve(problem.equations, penalty)  # sets x terms
        intercept = problem.target_centre - (coefs * problem.term_centres).sum(axis=1)
        effect_of_terms = (problem.wanted_design @ coefs[:, :, None])[:, :, 0]
        incumbent_margin = self._wanted.start + intercept[:, None] + effect_of_terms
        democratic_margin = self._wanted.incumbent_party * incumbent_margin  # sets x elections
        return StageFit(
            democratic_margin[:, self._election_of_wanted_row],
            self._named_coefficients(intercept, coefs),
        )

    def _set_up(self, decay: float) -> _Problem:
        """Build each training set's normal equations for the national margin, at one `decay`.

        The terms of the elections to forecast are prepared too. The fundamentals are centred on the
        set's means, so that an average year moves nothing, and a missing value counts as average.
        The rivals (other estimates of the margin, less the latest poll) are not centred, since
        their coefficients are weights. Nor is the target, if there is a poll to start from:
        centring it would learn a bias of the polls towards the incumbent party.
        """
        design = self._training.design(decay)
        columns = np.column_stack([design, self._error_of_start])  # elections x (terms + 1)
        weights = self._weights / self._weights.sum(axis=1, keepdims=True)

        stays_uncentred = np.append(self._training.is_rival, self._training.has_polls)
        centres = np.where(stays_uncentred, 0, _weighted_means(columns, weights))
        centred = np.where(np.isnan(columns), 0, columns - centres[:, None, :])
        products = (centred.swapaxes(1, 2) * weights[:, None, :]) @ centred
        term_centres, target_centre = centres[:, :-1], centres[:, -1]

        wanted = _clip_economy(self._wanted.design(decay), design, in_set=self._weights > 0)
        wanted = np.where(np.isnan(wanted), term_centres[:, None, :], wanted)
        equations = NormalEquations.from_products(products, term_centres)
        return _Problem(decay, equations, term_centres, target_centre, wanted)

    def _named_coefficients(self, intercept: Array, coefs: Array) -> dict[str, Array]:
        """Return the national regression's coefficients under the names that users see.

        The forecast starts from the latest poll, and rival estimates such as older polls take
        weight from it. It has no coefficient, so its weight is reported as 1 less the sum of
        theirs.
        """
        named = {"national/intercept": intercept}
        if self._training.has_polls:
            named["national/national_poll"] = 1 - coefs[:, self._training.is_rival].sum(axis=1)
        for name, values in zip(self._training.names, coefs.T, strict=True):
            named[f"national/{name}"] = values
        return named


def _weighted_means(columns: Array, weights: Array) -> Array:
    """Return each set's weighted mean of each column, skipping NaN, or 0 if all are NaN.

    `columns` is rows x columns, `weights` is sets x rows, and the result is sets x columns.
    """
    known = ~np.isnan(columns)
    totals = weights @ np.where(known, columns, 0)
    return np.asarray(totals / np.maximum(weights @ known, np.finfo(float).tiny))


def _clip_economy(wanted: Array, training: Array, in_set: Array) -> Array:
    """Return a copy of `wanted` for each set, with the economy held to the set's training range.

    The economy of 2020 lies far outside anything fitted, and must not be extrapolated. Both
    designs are elections x terms, with the economic series first. `in_set` is sets x training
    elections, and the result is sets x wanted elections x terms.
    """
    economy = slice(len(ECONOMY_SERIES))
    trained_on = np.where(in_set[:, :, None], training[:, economy], np.nan)
    # Unlike nanmin and nanmax, these give NaN without a warning for a series that a set lacks.
    lowest = np.fmin.reduce(trained_on, axis=1, keepdims=True)
    highest = np.fmax.reduce(trained_on, axis=1, keepdims=True)
    by_set = np.repeat(wanted[np.newaxis], len(in_set), axis=0)
    by_set[:, :, economy] = by_set[:, :, economy].clip(lowest, highest)
    return by_set
