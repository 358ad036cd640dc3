"""The elastic net as a model: its parameters, its features, and the sum of its stages."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, check_flag, check_number
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.approval import APPROVAL_DECAY
from ballotbench.models.base import BatchedModel
from ballotbench.models.base.parts import START, Part, Parts, add_points
from ballotbench.models.batch import Batch, BatchFit
from ballotbench.models.columns import is_nation
from ballotbench.models.elastic_net.lean_stage import LeanStage
from ballotbench.models.elastic_net.national_stage import NationalStage
from ballotbench.models.elastic_net.penalised import Penalty
from ballotbench.offices.races import Races

_COMMON_FEATURES = (
    "incumbent_party", "president_running", "first_term",
    "lean", "lean_1", "lean_2", "last_national", "elasticity", "home", "residence",
)  # fmt: skip
_POLL_FEATURES = (
    "poll", "polled", "poll_lean", "poll_lean_weeks", "national_poll", "national_poll_weeks",
)  # fmt: skip
_TERMS = (
    "lean", "poll_lean", "poll_lean_weeks", "reversion", "trend", "elasticity", "home", "residence",
    *ECONOMY_SERIES, "approval", "president_running", "first_term", "national_poll_weeks",
    "tightening",
)  # fmt: skip
"""The terms that `positive` and `unpenalised` may name."""
POSITIVE = (
    "lean", "poll_lean", "poll_lean_weeks", "elasticity",
    "national_poll_weeks", "tightening", "approval",
)  # fmt: skip
_NATIONAL_PENALTY_FACTOR = 7
"""The nation has one row to the states' 51, so its chance fits are about sqrt(51) times as big."""


class ElasticNet(BatchedModel):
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
        decay: float = APPROVAL_DECAY,
        polls: bool = True,
        fixed_effects: bool = False,
        positive: Sequence[str] = POSITIVE,
        unpenalised: Sequence[str] = (),
        lean: Mapping[str, float | None] | None = None,
        national: Mapping[str, float | None] | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.decay = decay
        self.polls = polls
        self.fixed_effects = fixed_effects
        self.positive = positive
        self.unpenalised = unpenalised
        self.lean = lean
        self.national = national

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        """The features that an election must have: its polls, or else approval and growth."""
        if self.polls:
            return (*_COMMON_FEATURES, *_POLL_FEATURES)
        return (*_COMMON_FEATURES, "approval_weeks", "gdp")

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        """The fundamentals that are not required. A missing one counts as an average year's."""
        return [name for name in ("approval_weeks", *ECONOMY_SERIES) if name not in self.features]

    def check(self) -> None:
        check_number("model.decay", self.decay, 0)
        check_flag("model.polls", self.polls)
        check_flag("model.fixed_effects", self.fixed_effects)
        _check_penalty("model", {"alpha": self.alpha, "l1_ratio": self.l1_ratio})
        for stage in ("lean", "national"):
            _check_penalty(f"model.{stage}", self._stage_settings(stage))
        _check_terms("model.positive", self.positive)
        _check_terms("model.unpenalised", self.unpenalised)

    def training_rows(self, X: pd.DataFrame) -> Array:
        """Learn from the states' rows, and from the nation's too, for the national stage."""
        return np.asarray(super().training_rows(X) | is_nation(X))

    def shared_work(self) -> Sequence[Hashable]:
        """Return the settings on which the stages' cached equations depend, the costliest first."""
        return (self.polls, self.fixed_effects), self.decay

    def fit_batch(self, batch: Batch) -> BatchFit:
        """Fit the stages on each training set. A row's margin is the nation's plus its lean."""
        lean_stage, national_stage = _stages(batch, self.races, self.fixed_effects)
        lean = lean_stage.fit(self._penalty("lean"))
        national = national_stage.fit(self._penalty("national"), self.decay)
        # A margin is the Democrat's share less the Republican's, so share = 50 + margin / 2.
        shares = 50 + (national.margins + lean.margins) / 2
        return BatchFit(shares, lean.coefficients | national.coefficients)

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the terms of both stages in points of share, with related ones taken together."""
        batch = Batch.of_one(*self.training_, wanted=X)
        lean_stage = LeanStage(batch, self.races, self.fixed_effects)
        lean = lean_stage.margins_by_term(self._penalty("lean"))
        national_stage = NationalStage(batch, self.races)
        national = national_stage.margins_by_term(self._penalty("national"), self.decay)

        parts, national_guess = {START: Part(50.0)}, national.pop("first_guess")
        if self.polls:
            parts["national_polls"] = Part(national_guess / 2, X["national_poll"].to_numpy())
            parts["poll_lean"] = Part(lean.pop("first_guess") / 2)
        else:
            parts["lean"] = Part(lean.pop("first_guess") / 2)
        for margins in (lean, national):
            for term, margin in margins.items():
                add_points(parts, _part_of_term(term), margin / 2)
        return parts

    def _stage_settings(self, stage: str) -> dict[str, Any]:
        """Return the `alpha` or `l1_ratio` that the user set for the `lean` or `national` stage."""
        settings = getattr(self, stage) or {}
        if not isinstance(settings, Mapping):
            raise UserError(f"model.{stage} is {settings!r}. Set model.{stage}.alpha or .l1_ratio.")
        return {name: value for name, value in settings.items() if value is not None}

    def _penalty(self, stage: str) -> Penalty:
        """Return the penalty for one of the model's two elastic nets: `lean` or `national`.

        A setting for that stage, such as `model.lean.alpha`, overrides the model's. With polls, the
        national stage has a stronger default, since one row an election is easily overfitted.
        """
        default_alpha = self.alpha
        if stage == "national" and self.polls:
            default_alpha = self.alpha * _NATIONAL_PENALTY_FACTOR
        settings = self._stage_settings(stage)
        return Penalty(
            alpha=settings.get("alpha", default_alpha),
            l1_ratio=settings.get("l1_ratio", self.l1_ratio),
            positive=tuple(self.positive),
            unpenalised=tuple(self.unpenalised),
        )


def _part_of_term(term: str) -> str:
    """Return the part of an explanation that a term of either stage counts towards."""
    if term.startswith("poll_lean"):
        return "poll_lean"
    if term.startswith("national_poll"):
        return "national_polls"
    if term.startswith("state_"):
        return "fixed_effect"
    if term in ECONOMY_SERIES:
        return "economy"
    return "lean" if term in ("reversion", "trend") else term


@lru_cache(4)
def _stages(batch: Batch, races: Races, fixed_effects: bool) -> tuple[LeanStage, NationalStage]:
    """Set up the stages for a batch. They are cached, since a sweep fits many penalties to one."""
    return LeanStage(batch, races, fixed_effects), NationalStage(batch, races)


def _check_penalty(key: str, settings: Mapping[str, Any]) -> None:
    """Raise `UserError` unless the settings under this config key are a valid alpha or l1_ratio."""
    for name, value in settings.items():
        check_choice(f"key of {key}", name, ["alpha", "l1_ratio"])
        highest = 1 if name == "l1_ratio" else np.inf
        check_number(f"{key}.{name}", value, 0, highest)


def _check_terms(key: str, terms: Any) -> None:
    """Raise `UserError` unless the value of this config key is a list of the model's terms."""
    if not isinstance(terms, list | tuple):
        raise UserError(f"{key} is {terms!r}. Give a list, such as [lean] or [].")
    for term in terms:
        check_choice(f"term in {key}", term, _TERMS)
