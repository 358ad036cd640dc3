"""What the user can say about a forecast file."""

from dataclasses import dataclass, fields, replace
from typing import Any

from ballotbench.core.errors import check_choice, check_number
from ballotbench.readers.cells.hints import HINT_NAMES, Hints

ALL_VOTE = "all-vote"
LEADER = "leader"
"""The `party` of probabilities that belong to whoever leads by the row's share or margin."""

_FIGURE_FLAGS = ("share", "rep_share", "margin", "win_prob", "sd", "lower", "upper")
_KEY_COLUMN_FLAGS = ("unit_column", "date_column", "forecaster_column")


@dataclass(frozen=True)
class Options:
    """The flags of `ballotbench score` that say what a forecast file's rows and columns mean."""

    election: int | None = None
    forecaster: str | None = None
    party: str | None = None
    """Whose figures they are, `dem`, `rep` or `leader`, where the file does not say."""
    basis: str | None = None
    """Whether shares are `two-party` or `all-vote`."""
    level: float | None = None
    """The level of intervals whose headers do not state it."""
    margin_scale: str | None = None
    """Whether margins are in `points` or in `fractions`, where their size does not show it."""
    # Each of the others is the header of the column that holds that figure.
    share: str | None = None
    rep_share: str | None = None
    margin: str | None = None
    win_prob: str | None = None
    sd: str | None = None
    lower: str | None = None
    upper: str | None = None

    def __post_init__(self) -> None:
        check_choice("--party", self.party or "dem", ("dem", "rep", LEADER))
        check_choice("--basis", self.basis or "two-party", ("two-party", ALL_VOTE))
        check_choice("--margin-scale", self.margin_scale or "points", ("points", "fractions"))
        if self.level is not None:
            check_number("--level", self.level, 0.01, 99.99)
        if self.election is not None:
            check_number("--election", self.election, 1788, 2200, whole=True)

    @property
    def figure_columns(self) -> dict[str, str]:
        """The headers that the user has named as columns of figures, by flag."""
        headers = {flag: getattr(self, flag) for flag in _FIGURE_FLAGS}
        return {flag: header for flag, header in headers.items() if header is not None}


def split_flags(flags: dict[str, Any]) -> tuple[Hints, Options]:
    """Sort the user's flags into hints, which suit any file, and a forecast's options.

    An unknown flag is refused, and one whose value is None counts as not given.
    """
    option_names = [option.name for option in fields(Options)]
    for name in flags:
        check_choice("option", name, [*option_names, *HINT_NAMES, *_KEY_COLUMN_FLAGS])
    stated = {name: value for name, value in flags.items() if value is not None}
    hints = Hints(**{name: stated[name] for name in HINT_NAMES if name in stated})
    # `date_column="day"` is short for the hint `column={"date": "day"}`.
    key_columns = {
        flag.removesuffix("_column"): stated[flag] for flag in _KEY_COLUMN_FLAGS if flag in stated
    }
    hints = replace(hints, column={**hints.column, **key_columns})
    options = Options(**{name: stated[name] for name in option_names if name in stated})
    return hints, options
