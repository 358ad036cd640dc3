"""Three stages: elasticity, each state's lean, and the national margin."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, check_flag, check_number
from ballotbench.core.states import NATION
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.national import DECAY
from ballotbench.models.base import FittedTogether
from ballotbench.models.batch import Batch
from ballotbench.models.elastic_net.folds import Penalty, stages_of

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


class ElasticNet(FittedTogether):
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

    def shared_work(self) -> Sequence[Hashable]:
        return (self.polls, self.fixed_effects), self.decay

    def together(self, batch: Batch) -> tuple[Array, Mapping[str, Array]]:
        stages = stages_of(batch, self.races, self.fixed_effects)
        lean, lean_coefs = stages.lean(self._penalty("lean"))
        national, national_coefs = stages.national(self._penalty("national"), self.decay)
        return 50 + (national + lean) / 2, lean_coefs | national_coefs

    def _overrides(self, stage: str) -> dict[str, Any]:
        settings = getattr(self, stage) or {}
        if not isinstance(settings, Mapping):
            raise UserError(f"model.{stage} is {settings!r}. Set model.{stage}.alpha or .l1_ratio.")
        return {name: value for name, value in settings.items() if value is not None}

    def _penalty(self, stage: str) -> Penalty:
        settings = self._overrides(stage)
        alpha = self.alpha * (_NATIONAL_PENALTY if stage == "national" and self.polls else 1)
        sizes = settings.get("alpha", alpha), settings.get("l1_ratio", self.l1_ratio)
        return Penalty(*sizes, tuple(self.positive), tuple(self.unpenalised))
