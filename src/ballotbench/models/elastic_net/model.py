"""Three stages: elasticity, each state's lean, and the national margin."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, check_flag, check_number
from ballotbench.core.races import Races
from ballotbench.core.states import NATION
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.national import DECAY
from ballotbench.models.base import Batch, BatchModel
from ballotbench.models.elastic_net.solver import solve_elastic_nets
from ballotbench.models.elastic_net.stages import (
    LeanTerms,
    Moments,
    NationalTerms,
    lean_moments,
    national_shares,
)

T = TypeVar("T")
_POLL_FEATURES = (
    *("poll", "polled", "poll_lean", "poll_lean_weeks", "national_poll", "national_poll_weeks"),
)
_LEAN_FEATURES = ("lean", "lean_1", "lean_2", "last_national", "elasticity", "home", "residence")
_TERMS = (
    *("lean", "poll_lean", "poll_lean_weeks", "reversion", "trend", "elasticity"),
    *("home", "residence", *ECONOMY_SERIES, "approval", "president_running", "first_term"),
    *("national_poll_weeks", "tightening"),
)
POSITIVE = (
    *("lean", "poll_lean", "poll_lean_weeks", "elasticity"),
    *("national_poll_weeks", "tightening", "approval"),
)
_NATIONAL_PENALTY = 7
"""Chance fits grow as the root of the rows shrinks, and the nation has one row to 51 states."""


class ElasticNet(BatchModel):
    """A state's margin is the forecast national margin plus its forecast lean.

    Both start from the polls, so the larger the penalty, the nearer it is to `PollAverage`.

    Args:
        alpha: The penalty's strength, as in scikit-learn.
        l1_ratio: Its mix: 1 is the lasso, and 0 is ridge.
        decay: An approval poll's weight is exp(-decay x its age in days).
        polls: False leaves the fundamentals alone.
        fixed_effects: A term for each state.
        positive: The terms that cannot turn negative.
        unpenalised: The terms that are not shrunk.
        lean: An `alpha` or `l1_ratio` for the stage of each state's lean.
        national: The same for the stage of the national margin. With polls, its `alpha` is
            otherwise 7 times the model's.
    """

    min_elections = 4

    def __init__(
        self,
        alpha: float = 0.7,
        l1_ratio: float = 0.5,
        decay: float = DECAY,
        polls: bool = True,
        fixed_effects: bool = False,
        positive: Sequence[str] = POSITIVE,
        unpenalised: Sequence[str] = (),
        lean: Mapping[str, float | None] | None = None,
        national: Mapping[str, float | None] | None = None,
    ) -> None:
        self.alpha, self.l1_ratio, self.decay = alpha, l1_ratio, decay
        self.polls, self.fixed_effects = polls, fixed_effects
        self.positive, self.unpenalised = positive, unpenalised
        self.lean, self.national = lean, national

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        fundamentals = ("incumbent_party", "president_running", "first_term", *_LEAN_FEATURES)
        return (*fundamentals, *(_POLL_FEATURES if self.polls else ("approval_weeks", "gdp")))

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        return [name for name in ("approval_weeks", *ECONOMY_SERIES) if name not in self.features]

    def check(self) -> None:
        check_number("model.decay", self.decay, 0)
        check_flag("model.polls", self.polls)
        check_flag("model.fixed_effects", self.fixed_effects)
        penalties = {"": {"alpha": self.alpha, "l1_ratio": self.l1_ratio}}
        for stage in ("lean", "national"):
            penalties[f"{stage}."] = self._overrides(stage)
        for prefix, settings in penalties.items():
            for name, value in settings.items():
                check_choice(f"key of model.{prefix[:-1]}", name, ["alpha", "l1_ratio"])
                check_number(f"model.{prefix}{name}", value, 0, 1 if name == "l1_ratio" else np.inf)
        for name, terms in {"positive": self.positive, "unpenalised": self.unpenalised}.items():
            if not isinstance(terms, list | tuple):
                raise UserError(f"model.{name} is {terms!r}. Give a list, such as [lean] or [].")
            for term in terms:
                check_choice(f"term in model.{name}", term, _TERMS)

    def training_rows(self, X: pd.DataFrame) -> Array:
        return np.asarray(super().training_rows(X) | X.index.isin([NATION], level="unit"))

    def batch_key(self) -> Hashable:
        return self.polls, self.fixed_effects

    def shared_work(self) -> Sequence[Hashable]:
        return self.batch_key(), self._penalty("lean")

    def predict_batch(self, batch: Batch) -> tuple[Array, pd.DataFrame]:
        signs = (tuple(self.positive), tuple(self.unpenalised))
        lean, lean_coefs = _last(
            batch, "lean", (self._penalty("lean"), signs), lambda: self._lean_stage(batch)
        )
        national, national_coefs = _last(
            batch,
            "national",
            (self._penalty("national"), signs, self.decay),
            lambda: self._national_stage(batch),
        )
        shares, coefs = (50 + (national + lean) / 2).clip(0, 100), lean_coefs | national_coefs
        return shares, pd.DataFrame(np.array([*coefs.values()]).T, columns=[*coefs])

    def _lean_stage(self, batch: Batch) -> tuple[Array, dict[str, Array]]:
        layout = self.races, self.fixed_effects
        terms = _last(batch, "terms", (), lambda: LeanTerms(batch.wanted, *layout))
        first, excess, moments = _last(batch, "sums", (), lambda: lean_moments(batch, *layout))
        coefs = self._solve(batch, "lean", moments, terms.names)
        lags = dict(zip(("intercept", "elasticity_1", "elasticity_2"), first.T, strict=True))
        learnt = _of_stage("elasticity", lags) | _of_stage("lean", terms.learnt(coefs))
        return terms.predict(coefs, excess), learnt

    def _national_stage(self, batch: Batch) -> tuple[Array, dict[str, Array]]:
        target, election_of_row = _last(batch, "target", (), lambda: _by_election(batch.wanted))
        past, margins, weights = _last(
            batch, "past", (), lambda: _national_history(batch, self.races)
        )
        training = past.design(self.decay)
        centre, level, moments = past.moments(training, margins, weights)
        coefs = self._solve(batch, "national", moments, past.names)
        intercept = level - (coefs * centre).sum(axis=1)

        # The economy of 2020 lies far outside anything fitted, so it is not extrapolated.
        economy = slice(len(ECONOMY_SERIES))
        seen = np.where(weights[..., None] > 0, training[:, economy], np.nan)
        values = np.repeat(target.design(self.decay)[None], len(coefs), axis=0)
        values[..., economy] = values[..., economy].clip(
            np.fmin.reduce(seen, axis=1, keepdims=True), np.fmax.reduce(seen, axis=1, keepdims=True)
        )
        values = np.where(np.isnan(values), centre[:, None], values)
        margin = target.start + intercept[:, None] + (values @ coefs[..., None])[..., 0]
        learnt = _of_stage("national", {"intercept": intercept} | past.learnt(coefs))
        return (target.party * margin)[:, election_of_row], learnt

    def _solve(self, batch: Batch, stage: str, moments: Moments, names: Sequence[str]) -> Array:
        """The slopes of each training set, in the terms' own units."""
        alpha, l1_ratio = self._penalty(stage)
        terms = [_term_of(name) for name in names]
        strength = alpha * np.array([term not in self.unpenalised for term in terms])
        beta = batch.memo[f"{stage} start"] = solve_elastic_nets(
            moments.gram,
            moments.moment,
            l1=strength * l1_ratio,
            l2=strength * (1 - l1_ratio),
            positive=np.array([term in self.positive for term in terms]),
            start=batch.memo.get(f"{stage} start"),
        )
        return np.asarray(beta / moments.scale)

    def _overrides(self, stage: str) -> dict[str, Any]:
        settings = getattr(self, stage) or {}
        if not isinstance(settings, Mapping):
            raise UserError(f"model.{stage} is {settings!r}. Set model.{stage}.alpha or .l1_ratio.")
        return {name: value for name, value in settings.items() if value is not None}

    def _penalty(self, stage: str) -> tuple[float, float]:
        settings = self._overrides(stage)
        alpha = self.alpha * (_NATIONAL_PENALTY if stage == "national" and self.polls else 1)
        return settings.get("alpha", alpha), settings.get("l1_ratio", self.l1_ratio)


def _of_stage(stage: str, coefs: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{stage}/{name}": values for name, values in coefs.items()}


def _term_of(column: str) -> str:
    stem, _, week = column.rpartition("_w")
    return f"{stem}_weeks" if week.isdigit() else column


def _last(batch: Batch, name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """Reuse the batch's last result of this name if its parameters have not changed."""
    if name not in batch.memo or batch.memo[name][0] != key:
        batch.memo[name] = (key, compute())
    value: T = batch.memo[name][1]
    return value


def _by_election(X: pd.DataFrame) -> tuple[NationalTerms, Array]:
    """One row for each election, and the election of each row of `X`."""
    years = X.index.get_level_values("election")
    _, first, position = np.unique(years, return_index=True, return_inverse=True)
    return NationalTerms(X.iloc[first]), position


def _national_history(batch: Batch, races: Races) -> tuple[NationalTerms, Array, Array]:
    """The elections' terms, the incumbent party's margins, and each fold's weights."""
    rows, shares = national_shares(batch, races)
    terms = NationalTerms(batch.X.iloc[rows])
    return terms, terms.party * 2 * (shares - 50), batch.weights[:, rows]
