"""The state-space model. Nothing in it has an intercept, so it treats the parties alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_flag, check_number
from ballotbench.models.base import Model, Training
from ballotbench.models.base.parts import START, Part, Parts, add_points
from ballotbench.models.prediction import Prediction
from ballotbench.models.state_space.components import Covariance
from ballotbench.models.state_space.election import Election, split_elections
from ballotbench.models.state_space.estimation import (
    LEAST_FACTOR,
    ElectionWeights,
    fit_poll_errors,
    fit_ridge,
    fit_variance_factors,
)
from ballotbench.models.state_space.gaussian import PollSeries, filter_polls, posterior
from ballotbench.models.state_space.parts import PollEffects, lean_parts, poll_effects, poll_parts
from ballotbench.models.state_space.past_election import PastElection, with_results
from ballotbench.models.state_space.priors import COMPONENTS, priors_for
from ballotbench.offices import all_offices
from ballotbench.offices.office import Office

_NATIONAL_MEMORY = 4
"""An election gives one national error but fifty local ones, so it fades this much more slowly."""


class StateSpace(Model):
    """A normal prior for election day, updated by polls that drift and share a bias.

    Args:
        fundamentals: Whether approval, growth and incumbency move the prior from 50.
        fitted: False keeps every size and coefficient at its stated value.
        drift: A factor on how far opinion moves in a day.
        df: The degrees of freedom of the forecast's Student-t.
        ratings: Whether experts' ratings move the forecast of a race for Congress or for governor.
    """

    train = Training(decay=0.7)
    training_horizon = 1
    weighs_evidence = True

    def __init__(
        self,
        fundamentals: bool = True,
        fitted: bool = True,
        drift: float = 1.0,
        df: float = 10.0,
        ratings: bool = False,
    ) -> None:
        self.fundamentals = fundamentals
        self.fitted = fitted
        self.drift = drift
        self.df = df
        self.ratings = ratings

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        """The features that an election must have, which depend on the office."""
        office = self.races.office
        names = ["lean_1", "lean_2", "home_change", "traits", "fundamentals_age", "midterm"]
        if office.has_national_vote:
            names.append("voter_weight")
        if office.has_incumbents:
            record = "incumbent_record" if office.has_districts else "incumbent_margin"
            names += ["incumbency", record, "seat_variance"]
        if self.ratings:
            _check_has_ratings(office)
            # It is required, since a prior that was fitted with ratings is wrong without them.
            names.append("rating")
            if "rating_gap" in priors_for(office).lean:
                names += ["rated", "rating_age"]
        return names

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        """The features that an election may lack. With no polls, the forecast is the prior."""
        names = ["poll_readings", "approval", "gdp", "first_term", "incumbent_party"]
        if "growth" not in priors_for(self.races.office).fundamentals:
            names.remove("gdp")
        if self.races.office.uses_generic_ballot:
            names += ["generic_ballot", "generic_age"]
        return names

    def check(self) -> None:
        check_flag("model.fundamentals", self.fundamentals)
        check_flag("model.fitted", self.fitted)
        check_flag("model.ratings", self.ratings)
        check_number("model.drift", self.drift, 0, 100)
        check_number("model.df", self.df, 2.5, 300)

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        """Learn two things from past elections, which `predict` combines by Bayes' rule.

        The first is the prior: how well past results and fundamentals forecast a race with no
        polls. The second is how far polls are from the result, through their own bias and because
        opinion moves before election day. `y` is the Democratic two-party share, in per cent.
        """
        # The values that each estimate starts from, and keeps if there is little to learn from.
        self.priors_ = priors_for(self.races.office)
        elections = split_elections(X, self.races)
        leads = np.asarray(y) - 50  # Points above 50, which is half the margin.
        history = [with_results(election, leads[rows]) for election, rows in elections]
        row_weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight)
        # The harness gives all rows of an election one weight, which `max` picks out.
        weights = self._election_weights([row_weights[rows].max() for _, rows in elections])
        self.unrated_coefs_: dict[str, float] | None = None
        if self.ratings and "rating_gap" in self.priors_.lean:
            # A rating counts by its gap from what the other terms expect, so they are fitted first.
            others = [name for name in self.priors_.lean if name != "rating_gap"]
            coefs = self._fit_leans(history, weights, others)
            self.unrated_coefs_ = dict(zip(others, coefs.tolist(), strict=True))
            history = [PastElection(self._as_fitted(past.election), past.leads) for past in history]
        self._fit_prior(history, weights)
        self._fit_polls(history, weights)
        return self

    def _election_weights(self, sample_weights: Sequence[float]) -> ElectionWeights:
        """Return each training election's weight in national estimates, and in state-level ones.

        An election gives one national error but about fifty local ones, so old elections must keep
        more weight in the national estimates. A sample weight is exp(-decay x elections apart), so
        raising it to a power changes the decay. The first power sets the office's own pace: a
        Senate cycle of two years counts half as much as a president's four.
        """
        if self.fitted:
            local = np.array(sample_weights) ** self.priors_.decay_per_election
        else:
            local = np.zeros(len(sample_weights))  # Every estimate then stays at its prior value.
        return ElectionWeights(national=local ** (1 / _NATIONAL_MEMORY), local=local)

    def _fit_prior(self, history: Sequence[PastElection], weights: ElectionWeights) -> None:
        """Fit the forecast that uses no polls, which is the prior that the polls then update.

        One regression forecasts the national lead from the fundamentals, and another each unit's
        lean from its past. Their errors give the prior's variances.
        """
        self.fundamental_coefs_, national_errors = self._fit_fundamentals(history, weights.national)
        self.lean_coefs_ = self._fit_leans(history, weights, [*self.priors_.lean])

        # A unit's error is its lean + the national error - its lean terms x their coefficients.
        coefs = np.column_stack([-national_errors, np.tile(self.lean_coefs_, (len(history), 1))])
        factors = fit_variance_factors([past.prior_equations for past in history], coefs, weights)
        self.prior_variances_ = self.priors_.prior_sd**2 * factors

    def _fit_leans(
        self, history: Sequence[PastElection], weights: ElectionWeights, terms: Sequence[str]
    ) -> Array:
        """Regress the units' leans on these of the lean terms, and return the coefficients."""
        columns = [[*self.priors_.lean].index(name) for name in terms]
        return fit_ridge(
            design=np.concatenate([past.election.lean_terms for past in history])[:, columns],
            target=np.concatenate([past.leans for past in history]),
            weights=np.repeat(weights.local, [len(past.leans) for past in history]),
            priors={name: self.priors_.lean[name] for name in terms},
        ).coefs

    def _as_fitted(self, election: Election) -> Election:
        """Return the election with its ratings, if any, measured against the fit without them."""
        if self.unrated_coefs_ is None:
            return election
        return replace(election, unrated_coefs=self.unrated_coefs_)

    def _fit_fundamentals(
        self, history: Sequence[PastElection], weights: Array
    ) -> tuple[Array, Array]:
        """Regress the national lead on the fundamentals, and return the coefficients and errors.

        Each election's error is what it would be with that election left out of the regression,
        since with so few elections the residuals are too small.
        """
        priors = self.priors_.fundamentals
        national_leads = np.array([past.national_lead for past in history])
        if not self.fundamentals:
            return np.zeros(len(priors)), national_leads
        design = np.array([past.election.fundamentals.values for past in history])
        coefs, leverage = fit_ridge(design, national_leads, weights, priors)
        return coefs, (national_leads - design @ coefs) / (1 - leverage)

    def _fit_polls(self, history: Sequence[PastElection], weights: ElectionWeights) -> None:
        """Learn from past elections how biased the polls are, and how fast opinion drifts.

        The errors of the final polls give the variances of the bias. Early polls err by the bias
        plus the drift of the days that were left, so the difference of the two variances, divided
        by those days, is one day's drift.
        """
        final = fit_poll_errors([past.final_polls for past in history], weights)
        early = fit_poll_errors([past.early_polls for past in history], weights)
        self.understatement_ = final.understatement
        self.bias_variances_ = final.variances
        daily_drift = (early.variances - final.variances) / self.priors_.early_days
        least_drift = LEAST_FACTOR * self.priors_.drift_sd**2
        self.drift_variances_ = self.drift**2 * np.maximum(daily_drift, least_drift)

    def predict(self, X: pd.DataFrame) -> Any:
        """Update one election's prior by its polls, and return the shares and their covariance."""
        [(election, rows)] = split_elections(X, self.races)
        election = self._as_fitted(election)
        leads, covariance = self._after_ratings(election, *self._after_polls(election))

        order_of_X = np.argsort(rows)
        columns = {"share": (50 + leads[order_of_X]).clip(0, 100), "df": self.df}
        return Prediction(columns, covariance[np.ix_(order_of_X, order_of_X)])

    def _after_polls(self, election: Election) -> tuple[Array, Array]:
        """Return the mean and the covariance of the units' leads, given the prior and the polls."""
        prior_mean, prior_covariance = self._prior(election)
        polls = filter_polls(election.polls, election.covariance(self.drift_variances_))
        polls = polls._replace(leads=polls.leads + self._unshown_lean(election, election.polls))
        bias_covariance = election.bias_covariance(self.bias_variances_)
        return posterior(prior_mean, prior_covariance, bias_covariance, polls)

    def _after_ratings(
        self, election: Election, leads: Array, covariance: Array
    ) -> tuple[Array, Array]:
        """Update the leads and their covariance by the ratings of the races in play, if any."""
        readings = election.rating_readings(self.drift_variances_)
        if readings is None:
            return leads, covariance
        no_further_bias = np.zeros_like(covariance)
        return posterior(leads, covariance, no_further_bias, readings)

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the prior's parts, and how far each source of polls moves the forecast from it."""
        [(election, rows)] = split_elections(X, self.races)
        election = self._as_fitted(election)
        prior_mean, prior_covariance = self._prior(election)
        drift = election.covariance(self.drift_variances_)
        bias_covariance = election.bias_covariance(self.bias_variances_)

        def effects_of(polls: PollSeries) -> PollEffects:
            expected = polls.measures @ prior_mean - self._unshown_lean(election, polls)
            return poll_effects(polls, expected, drift, prior_covariance, bias_covariance)

        of_races = effects_of(election.polls_as_of(0, national=False))
        parts = {
            START: Part(50.0),
            **lean_parts(election, self.lean_coefs_),
            "fundamentals": Part(election.fundamentals.values @ self.fundamental_coefs_),
            **poll_parts(election, of_races, of_all=effects_of(election.polls)),
        }
        if "rated" in election.features:
            after_polls, covariance = self._after_polls(election)
            after_ratings, _ = self._after_ratings(election, after_polls, covariance)
            add_points(parts, "rating", after_ratings - after_polls)

        def in_order_of_rows(figures: Any) -> Any:
            return figures[np.argsort(rows)] if np.ndim(figures) else figures

        return {name: Part(*map(in_order_of_rows, part)) for name, part in parts.items()}

    def _unshown_lean(self, election: Election, polls: PollSeries) -> Array:
        """Return, for each series of polls, the part of its lean that polls usually miss."""
        return np.asarray(self.understatement_ * polls.measures @ election.last_lean)

    def _prior(self, election: Election) -> tuple[Array, Covariance]:
        """Return the mean and the covariance of the units' leads, before any poll is read."""
        fundamentals = election.fundamentals
        national_lead = fundamentals.values @ self.fundamental_coefs_
        mean = national_lead + election.mean_lean + election.lean_terms @ self.lean_coefs_
        # What is not yet known of the fundamentals adds to the national variance.
        unknown_variance = self.fundamental_coefs_**2 @ (1 - fundamentals.reliability**2)
        covariance = election.prior_covariance(self.prior_variances_)
        return mean, covariance.plus(unknown_variance, election.seat_variance)

    def coefficients(self) -> Mapping[str, float]:
        """Return the fitted coefficients and standard deviations, named like `bias_sd/shared`."""
        groups: list[tuple[str, Iterable[str], Iterable[float]]] = [
            ("fundamentals", self.priors_.fundamentals, self.fundamental_coefs_),
            ("lean", self.priors_.lean, self.lean_coefs_),
            ("polls", ["understate_lean"], [self.understatement_]),
            ("prior_sd", COMPONENTS, np.sqrt(self.prior_variances_)),
            ("bias_sd", COMPONENTS, np.sqrt(self.bias_variances_)),
            ("drift_sd", COMPONENTS, np.sqrt(self.drift_variances_)),
        ]
        named = {}
        for group, names, values in groups:
            for name, value in zip(names, values, strict=True):
                named[f"{group}/{name}"] = float(value)
        return named


def _check_has_ratings(office: Office) -> None:
    """Raise `UserError` if the model has no term for experts' ratings in this office's races."""
    if office.has_incumbents:
        return
    rated = [f"office={other}" for other in all_offices() if other.has_incumbents]
    raise UserError(f"model.ratings is for {' or '.join(rated)}. Leave it out.")
