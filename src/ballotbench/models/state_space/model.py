"""The state-space model. Nothing in it has an intercept, so it treats the parties alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_flag, check_number
from ballotbench.models.base import Model, Training
from ballotbench.models.prediction import Prediction
from ballotbench.models.state_space.election import Election, Polls, elections_in
from ballotbench.models.state_space.gaussian import Moments, posterior
from ballotbench.models.state_space.stated import PARTS, stated_for

_CASES = np.array([3.0, 15.0, 30.0])
"""How many observations each stated size counts as."""
_NATIONAL_MEMORY = 4
"""An election gives one national error but fifty local ones, so it is remembered longer."""
_LEAST = 0.2
"""No fitted variance is a smaller part of the stated one."""
_TILT_SD = 0.05


class StateSpace(Model):
    """A normal prior for election day, updated by polls that drift and share a bias.

    Args:
        fundamentals: Whether approval, growth and incumbency move the prior from 50.
        fitted: False keeps every size and coefficient at its stated value.
        drift: A factor on how far opinion moves in a day.
        df: The degrees of freedom of the forecast's Student-t.
        ratings: Whether experts' ratings move the prior of a race for the Senate or for governor.
    """

    train = Training(decay=0.7)
    training_horizon = 1

    def __init__(
        self,
        fundamentals: bool = True,
        fitted: bool = True,
        drift: float = 1.0,
        df: float = 10.0,
        ratings: bool = False,
    ) -> None:
        self.fundamentals, self.fitted, self.drift, self.df = fundamentals, fitted, drift, df
        self.ratings = ratings

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        own = ["voter_weight"] if self.races.national else ["incumbency", "incumbent_margin"]
        if self.ratings and self.races.national:
            raise UserError("model.ratings is for office=senate or office=governor. Leave it out.")
        # Required, since a prior that was fitted with ratings is wrong without them.
        own += ["rating"] * self.ratings
        return ["lean_1", "lean_2", "home_change", "traits", "fundamentals_age", "midterm", *own]

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        own = [] if self.races.national else ["generic_ballot", "generic_age"]
        shared = ["poll_readings", "approval", "gdp", "first_term", "incumbent_party"]
        return [*shared, *own]

    def check(self) -> None:
        check_flag("model.fundamentals", self.fundamentals)
        check_flag("model.fitted", self.fitted)
        check_flag("model.ratings", self.ratings)
        check_number("model.drift", self.drift, 0, 100)
        check_number("model.df", self.df, 2.5, 300)

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        weight = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight)
        elections, rows = zip(*elections_in(X, self.races), strict=True)
        every_lead = np.asarray(y) - 50
        leads = [every_lead[own] for own in rows]
        self.stated_ = stated = stated_for(self.races)
        # The decay is for four years, however often these races are held.
        local = np.array([weight[own].max() for own in rows]) ** (stated.years_apart / 4)
        local *= self.fitted
        weights = np.column_stack([local ** (1 / _NATIONAL_MEMORY), local, local])
        self._fit_prior(elections, leads, weights)
        self.tilt_, self.bias_ = _miss([one.final_polls for one in elections], leads, weights)
        _, early = _miss([one.early_polls for one in elections], leads, weights)
        drift = np.maximum((early - self.bias_) / stated.early, _LEAST * stated.drift_sd**2)
        self.drift_ = self.drift**2 * drift
        return self

    def _fit_prior(self, elections: Sequence[Election], leads: list[Array], weights: Array) -> None:
        past = list(zip(elections, leads, strict=True))
        levels = np.array([one.weights @ lead - one.offset for one, lead in past])
        terms = np.array([one.fundamentals[0] for one in elections]) * self.fundamentals
        self.fundamentals_, leverage = _ridge(
            terms, levels, weights[:, 0], self.stated_.fundamentals
        )
        self.fundamentals_ *= self.fundamentals
        # Each election's national error is what it would be with that election left out.
        surprises = (levels - terms @ self.fundamentals_) / (1 - leverage)

        patterns = [lead - one.weights @ lead for one, lead in past]
        self.lean_, _ = _ridge(
            np.concatenate([one.lean_terms for one in elections]),
            np.concatenate(patterns),
            np.repeat(weights[:, 1], [len(lead) for lead in leads]),
            self.stated_.lean,
        )
        errors = [
            surprise + pattern - one.lean_terms @ self.lean_
            for one, surprise, pattern in zip(elections, surprises, patterns, strict=True)
        ]
        moments = [one.prior_moments for one in elections]
        self.prior_ = self.stated_.prior_sd**2 * _factors(moments, errors, weights)

    def predict(self, X: pd.DataFrame) -> Any:
        ((election, rows),) = elections_in(X, self.races)
        terms, known = election.fundamentals
        mean = terms @ self.fundamentals_ + election.offset + election.lean_terms @ self.lean_
        # What is not yet known of the fundamentals is uncertain too.
        prior = election.covariance(self.prior_) + self.fundamentals_**2 @ (1 - known**2)
        polls = election.evidence(self.drift_)
        understated = self.tilt_ * polls.design @ election.lean_terms[:, 0]
        polls = replace(polls, values=polls.values + understated)
        lead, covariance = posterior(
            mean, prior, np.tensordot(self.bias_, election.miss_parts, 1), polls
        )
        order = np.argsort(rows)
        columns = {"share": (50 + lead[order]).clip(0, 100), "df": self.df}
        return Prediction(columns, covariance[np.ix_(order, order)])

    def coefficients(self) -> Mapping[str, float]:
        sizes = {"prior_sd": self.prior_, "bias_sd": self.bias_, "drift_sd": self.drift_}
        learnt = {
            "fundamentals": zip(self.stated_.fundamentals, self.fundamentals_, strict=True),
            "lean": zip(self.stated_.lean, self.lean_, strict=True),
            "polls": [("understate_lean", self.tilt_)],
        } | {kind: zip(PARTS, np.sqrt(values), strict=True) for kind, values in sizes.items()}
        return {f"{kind}/{name}": float(v) for kind, pairs in learnt.items() for name, v in pairs}


def _ridge(
    terms: Array, target: Array, weights: Array, stated: Mapping[str, tuple[float, float]]
) -> tuple[Array, Array]:
    """Coefficients drawn towards their stated values, and each row's leverage."""
    start, firmness = np.transpose([*stated.values()])
    solver = np.linalg.solve((terms.T * weights) @ terms + np.diag(firmness), terms.T * weights)
    return start + solver @ (target - terms @ start), (terms * solver.T).sum(axis=1)


def _miss(polls: Sequence[Polls], leads: Sequence[Array], weights: Array) -> tuple[float, Array]:
    """The part of a lean that the polls understate, and the variances of their other misses."""
    misses = [p.evidence.values - p.evidence.design @ y for p, y in zip(polls, leads, strict=True)]
    # Generalised least squares, since the misses are correlated.
    solved = [one.moments.inverse @ one.tilt for one in polls]
    precision = weights[:, 1] @ [*map(np.dot, solved, (one.tilt for one in polls))] + _TILT_SD**-2
    tilt = weights[:, 1] @ [*map(np.dot, solved, misses)] / precision
    errors = [miss - tilt * one.tilt for miss, one in zip(misses, polls, strict=True)]
    return tilt, polls[0].stated * _factors([one.moments for one in polls], errors, weights)


def _factors(moments: Sequence[Moments], errors: Sequence[Array], weights: Array) -> Array:
    """The factors on the stated variances, from the elections' equations and `_CASES` of 1."""
    normal = np.einsum("ek,ekj->kj", weights, [one.normal for one in moments])
    observed = [one.observed(error) for one, error in zip(moments, errors, strict=True)]
    factors = np.linalg.solve(normal + np.diag(_CASES), (weights * observed).sum(axis=0) + _CASES)
    return np.asarray(np.maximum(factors, _LEAST))
