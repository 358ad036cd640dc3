"""The restrictions on a model's training that users set as `model.train`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ballotbench.core.errors import check_choice, check_number


@dataclass(frozen=True)
class Training:
    """Which of the visible elections a model learns from, and with what weight.

    Args:
        window: Learn from only this many elections, the nearest in time. The earlier wins a tie.
        since: Learn from no election before this year.
        decay: Weigh each election by exp(-decay x the number of elections to the target).
        only: `incumbency` keeps the elections that are like the target in whether the president
            is running.
    """

    window: int | None = None
    since: int | None = None
    decay: float | None = None
    only: str | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            check_number("model.train.window", self.window, 1, whole=True)
        if self.since is not None:
            check_number("model.train.since", self.since, 1788, 2100, whole=True)
        if self.only is not None:
            check_choice("model.train.only", self.only, ["incumbency"])
        if self.decay is not None:
            check_number("model.train.decay", self.decay, 0, 20)

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """Return a copy with these settings. A setting that is None changes nothing."""
        changes = {name: value for name, value in settings.items() if value is not None}
        return replace(self, **changes)
