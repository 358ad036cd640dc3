"""Why an entry is shown on a leaderboard without a rank."""

from dataclasses import dataclass
from enum import Enum, auto


class Cause(Enum):
    """What keeps an entry from being ranked."""

    SUPERSEDED = auto()
    OUTDATED = auto()
    TOO_GOOD = auto()
    NATION_ONLY = auto()
    NO_NATIONAL_FORECAST = auto()
    LACKS_METRIC = auto()
    OTHER_RESULTS = auto()
    OTHER_TARGETS = auto()
    OTHER_BOARD = auto()


EXCLUSIONS = frozenset({Cause.SUPERSEDED, Cause.OUTDATED, Cause.TOO_GOOD})
"""The causes that lie in the entry itself, so that no choice of metric or races ranks it."""

_WORDING = {
    Cause.SUPERSEDED: "superseded by a newer run of this name",
    Cause.OUTDATED: "outdated, since its model has changed",
    Cause.TOO_GOOD: "too good to be true",
    Cause.NATION_ONLY: "forecasts only the nation: `ballotbench leaderboard {flags}` ranks it",
    Cause.NO_NATIONAL_FORECAST: "has no national forecast",
    Cause.LACKS_METRIC: "has no {metric}",
    Cause.OTHER_RESULTS: "scored against different results in {years}",
    Cause.OTHER_TARGETS: "covers {covered:,} of {required:,} races",
    Cause.OTHER_BOARD: "on another board: {flags}",
}


@dataclass(frozen=True)
class Reason:
    """A cause, with the details that its wording needs. `str(reason)` gives that wording."""

    cause: Cause
    metric: str = ""
    """The metric that the entry lacks."""
    flags: str = ""
    """The flags of the board that does rank the entry."""
    years: str = ""
    """The elections whose results differ, or those covered if they are not the board's."""
    covered: int = 0
    """How many of the board's targets the entry covers."""
    required: int = 0
    """How many targets the board has."""
    extra: int = 0
    """How many targets the entry covers that the board does not have."""

    def __str__(self) -> str:
        words = _WORDING[self.cause].format_map(vars(self))
        if self.extra:
            words += f", and {self.extra:,} others"
        if self.cause is Cause.OTHER_TARGETS and self.years:
            words += f" ({self.years})"
        return words
