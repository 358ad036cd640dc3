"""The settings of the poll aggregator."""

from dataclasses import dataclass

from ballotbench.core.errors import check_flag, check_number

_FLAGS = ("one_question", "sample_size", "house_effects", "likely_voters", "trend", "partisan")
_UPPER_LIMITS = {"decay": 1, "grade": 5, "cap": 1000, "bounce": 10}


@dataclass(frozen=True)
class Averaging:
    """How polls are averaged, as chosen on 2004-2012. False or 0 turns an ingredient off.

    Args:
        one_question: Count each poll once, by the population most likely to vote.
        decay: A poll's weight is exp(-decay x days since its fieldwork).
        sample_size: Weight a poll by the inverse of its sampling and non-sampling variance.
        grade: A poll's weight is exp(grade x its pollster's grade, from 0 to 3).
        cap: The most polls that one pollster counts for in one unit.
        house_effects: Take out each pollster's lean from the average pollster.
        likely_voters: Move polls of registered voters and adults by their gap from likely voters.
        trend: Move each poll by the national swing since its fieldwork.
        bounce: The points of two-party share taken from a party as its convention ends.
        partisan: Shift a partisan or internal poll against its sponsor, and give it less weight.
    """

    one_question: bool = True
    decay: float = 0.01
    sample_size: bool = True
    grade: float = 0.0
    cap: float = 0.0
    house_effects: bool = True
    likely_voters: bool = True
    trend: bool = True
    bounce: float = 2.0
    partisan: bool = True

    def __post_init__(self) -> None:
        """Refuse a bad setting, and name it by its config key, such as `polls.decay`."""
        for name in _FLAGS:
            check_flag(f"polls.{name}", getattr(self, name))
        for name, upper_limit in _UPPER_LIMITS.items():
            check_number(f"polls.{name}", getattr(self, name), 0, upper_limit)
