"""What each metric is the mean of, and which value of it is best."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ballotbench.errors import UserError, check_choice
from ballotbench.scoring.summary import METRICS

_IDEALS = {"accuracy": 1.0, "coverage_80": 0.8, "coverage_95": 0.95}


@dataclass(frozen=True)
class Metric:
    name: str

    @property
    def score(self) -> str:
        """The score of a target, whose mean gives this metric."""
        return "mse" if self.name == "rmse" else self.name

    @property
    def ideal(self) -> float:
        return _IDEALS.get(self.name, 0.0)

    @property
    def two_sided(self) -> bool:
        """Whether it can be too high as well as too low."""
        return self.name.startswith(("bias", "coverage"))

    @property
    def description(self) -> str:
        if not self.two_sided:
            return self.name
        return f"distance of {self.name} from {self.ideal:g}" if self.ideal else "size of bias"

    def value(self, mean: Any) -> Any:
        return np.sqrt(mean) if self.name == "rmse" else mean

    def loss(self, mean: Any) -> Any:
        """The distance from the ideal, so that less is always better."""
        return np.abs(self.value(mean) - self.ideal)


RANKABLE = {name: Metric(name) for name in METRICS if name != "n"}


def find_metric(name: str) -> Metric:
    if name == "n":
        raise UserError(
            "n counts the targets, which are the same for all that is ranked. "
            f"Choose from: {', '.join(RANKABLE)}."
        )
    check_choice("metric", name, RANKABLE)
    return RANKABLE[name]
