"""What the user can say about a forecast file, and what is known of a publisher's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ballotbench.core.errors import check_choice, check_number
from ballotbench.readers.cells.sheet import Sheet


@dataclass(frozen=True)
class Options:
    """The flags of `ballotbench score` that say how to read a file."""

    election: int | None = None
    forecaster: str | None = None
    party: str | None = None
    basis: str | None = None
    level: float | None = None
    share: str | None = None
    rep_share: str | None = None
    margin: str | None = None
    win_prob: str | None = None
    sd: str | None = None
    lower: str | None = None
    upper: str | None = None

    def __post_init__(self) -> None:
        check_choice("--party", self.party or "dem", ("dem", "rep"))
        check_choice("--basis", self.basis or "two-party", ("two-party", "all-vote"))
        if self.level is not None:
            check_number("--level", self.level, 0.01, 99.99)
        if self.election is not None:
            check_number("--election", self.election, 1788, 2200, whole=True)

    @property
    def figure_columns(self) -> dict[str, str]:
        """The columns of figures that the user has named, by flag."""
        flags = ("share", "rep_share", "margin", "win_prob", "sd", "lower", "upper")
        return {flag: getattr(self, flag) for flag in flags if getattr(self, flag) is not None}


@dataclass(frozen=True)
class Layout:
    """A publisher's layout: the headers that mark it, and how to put it in common terms."""

    title: str
    headers: tuple[str, ...]
    adapt: Callable[[Sheet], None]
    """Rewrites the sheet's columns, keeping its row numbers."""
    options: dict[str, Any] = field(default_factory=dict)


def keep(sheet: Sheet, names: dict[str, str]) -> None:
    """Keep only these columns, under new names. Messages still use the publisher's."""
    present = {found[0]: new for old, new in names.items() if (found := sheet.find([old]))}
    sheet.headers = {new: sheet.typed(old) for old, new in present.items()}
    sheet.cells = sheet.cells[list(present)].rename(columns=present)
