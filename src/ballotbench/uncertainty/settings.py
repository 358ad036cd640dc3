"""The user's choices of how errors are modelled."""

from dataclasses import dataclass

import numpy as np

from ballotbench.core.errors import check_choice, check_number


@dataclass(frozen=True)
class Uncertainty:
    """How a model's errors are modelled.

    Args:
        kind: `correlated`, `independent` or `win_rate`. `auto` is the model's own uncertainty
            if it gives one and `df` and `memory` are left alone, and else `correlated`.
        df: The Student-t's degrees of freedom, for `correlated`.
        memory: A residual's weight is exp(-elections apart / memory).
        voters: What weighs the states in the nation: `eligible` voters, or the `last` votes.
    """

    kind: str = "auto"
    df: float = 10.0
    memory: float = 1.5
    voters: str = "eligible"

    def __post_init__(self) -> None:
        check_choice("uncertainty", self.kind, ["auto", "correlated", "independent", "win_rate"])
        check_choice("uncertainty.voters", self.voters, ["eligible", "last"])
        check_number("uncertainty.df", self.df, 2.5, 300)
        check_number("uncertainty.memory", self.memory, 0.5)

    @property
    def is_correlated(self) -> bool:
        """Whether the states share part of their errors."""
        return self.kind in ("auto", "correlated")

    @property
    def degrees_of_freedom(self) -> float:
        """Those of the errors' Student-t. The simpler kinds are normal, which is infinite."""
        return self.df if self.is_correlated else np.inf

    @property
    def leaves_it_to_the_model(self) -> bool:
        """Whether nothing was chosen that would overrule a model's own uncertainty."""
        return self == Uncertainty(voters=self.voters)
