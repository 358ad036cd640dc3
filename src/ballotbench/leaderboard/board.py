"""A leaderboard and its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from ballotbench.core.text import cell, counted, listed
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.exclusion import Exclusion
from ballotbench.leaderboard.paired import ALPHA
from ballotbench.leaderboard.trust import RERUN, provenance_notes, why_excluded
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import IN_SAMPLE, Metric

LINE = "Below the line: shown to be worse than the leader, allowing for the number of entries."
PARTIAL = (
    "To rank those that cover less, complete them with `leaderboard --fill poll_average`, "
    "or narrow the targets with --elections or --common."
)
FITTED = "In-sample error shows how closely a model fits, and not how well it forecasts."
SCHEMES = {"loeo": "leave-one-election-out", "forward": "forward"}


def describe(
    validation: str | None, horizon: int, when: str = "", *, source: str = "unverified"
) -> str:
    """The `source` stands in place of a scheme, for a forecast that was made elsewhere."""
    scheme = SCHEMES[validation] if validation else source
    return f"{scheme}, " + (when or f"{counted(horizon, 'day')} before the election")


def places(units: str, years: str, races: Races) -> str:
    whole = (
        "states"
        if races.office.name == "president"
        else races.office.words.all_races.removeprefix("the ")
    )
    return f"{'the nation in' if units == 'nation' else f'{whole} of'} {years}"


def office_flag(races: Races) -> str:
    """What a command needs to mean these races."""
    return f" --office {races.office.name}" * (races.office.name != "president")


def flags(validation: str | None, horizon: int, units: str = "states") -> str:
    """What to ask `ballotbench leaderboard` for to see this board; empty for the default."""
    given = {"units": units, "validation": validation or "loeo", "horizon": horizon}
    usual = ("states", "loeo", 1)
    return " ".join(f"--{name} {value}" for name, value in given.items() if value not in usual)


def for_print(notes: Iterable[str]) -> list[str]:
    """Without those that only tell the user what to type, which have no place in a paper."""
    return [note for note in notes if note and not note.startswith(("To rank", "For like with"))]


@dataclass(frozen=True, eq=False)
class Row:
    entry: Entry
    label: str
    """The name, with the short id where two entries share it."""
    elections: Sequence[int]
    metrics: Mapping[str, float]
    """On the entry's own targets, which are the board's if it is ranked."""
    skill: float = nan
    """One minus its score over the baseline's, with a 95% interval."""
    skill_low: float = nan
    skill_high: float = nan
    rank: int | None = None
    reason: str | None = None
    """Why it has no rank."""
    exclusion: Exclusion | None = None
    """Set if that reason lies in the entry itself, and not in its targets or its scores."""
    won: int | None = None
    """In how many elections no ranked row scored better."""
    tied_with_leader: bool | None = None
    """True above the line: for the leader, and those that are not shown to be worse."""
    p_value: float = nan
    """Of its paired test against the leader, as `compare` gives it."""
    best_of: int = 1
    """Above 1, it stands for a sweep of so many configs, and was chosen with hindsight."""
    filled: int = 0
    """How many of its targets were forecast by the board's filler, and not by itself."""
    lacks_metric: bool = False
    """Whether it is unranked because it has no score on the board's metric."""

    @property
    def cells(self) -> dict[str, str]:
        """The figures as every board prints them, on a terminal or a page."""
        ranged = isfinite(self.skill_low) and self.skill_low < self.skill_high
        return {name: cell(name, value) for name, value in self.metrics.items()} | {
            "skill": "" if isnan(self.skill) else f"{self.skill:+z.0%}".replace("inf%", "inf"),
            # An end keeps its sign at 0, since that says whether the interval holds 0.
            "95%": f"{100 * self.skill_low:+.0f}..{100 * self.skill_high:+.0f}" * ranged,
            "won": cell("won", self.won),
        }

    @property
    def remarks(self) -> list[str]:
        hindsight = f"best of {self.best_of:,}, chosen with hindsight" * (self.best_of > 1)
        filled = f"{counted(self.filled, 'target')} filled" * bool(self.filled)
        return list(filter(None, [hindsight, filled, self.reason and f"unranked: {self.reason}"]))

    def to_dict(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "rank": self.rank,
            "name": entry.name,
            "id": entry.short_id or None,
            "kind": entry.kind,
            "model": entry.model,
            "validation": entry.validation,
            "horizon": entry.horizon,
            "elections": list(self.elections),
            **self.metrics,
            "skill": self.skill,
            "skill_low": self.skill_low,
            "skill_high": self.skill_high,
            "won": self.won,
            "tied_with_leader": self.tied_with_leader,
            "p_value": self.p_value,
            "best_of": self.best_of,
            "reason": self.reason,
            "filled": self.filled,
            "left_out": sorted(year for years in entry.left_out.values() for year in years),
            "file": entry.file,
            "outdated": entry.outdated,
            "verified": None if entry.validation else entry.verified,
        }


class Part(NamedTuple):
    """How the same entries stand on one part of their error."""

    leader: str
    worse: int
    """How many are below that board's line."""


@dataclass(frozen=True, eq=False)
class Board:
    metric: Metric
    races: Races
    validation: str
    horizon: int
    elections: Sequence[int]
    n: int
    """The number of targets on which the entries are ranked."""
    rows: Sequence[Row]
    """In rank order, and then the unranked."""
    elsewhere: Sequence[Entry]
    """The entries of another scheme or horizon."""
    incomplete: Sequence[int] = ()
    """The elections that are left out because only some of their states are scored."""
    units: str = "states"
    pattern: Part | None = None
    """Beside a ranking by RMSE, that by the state pattern."""
    notes: Sequence[str] = ()
    """The elections that runs left out, and what else makes the contest uneven."""
    fill: str | None = None
    """Whose forecasts complete the partial ones."""
    election: int | None = None
    """Its year, if it is one of a board for each election."""

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank]

    @property
    def scope(self) -> str:
        where = places(self.units, self.races.span(self.elections), self.races)
        return f"Ranked by {self.metric.description} on {counted(self.n, 'target')} ({where})."

    @property
    def tested(self) -> bool:
        """Whether there are elections and rivals enough to tell a lead from luck."""
        return len(self.elections) > 1 and len(self.ranked) > 1

    @cached_property
    def below(self) -> list[Row]:
        """The last of the ranked rows: those under the line, shown to be worse than the leader."""
        return [row for row in self.ranked if not row.tied_with_leader]

    @property
    def line(self) -> int:
        """How many rows stand above the line; 0 if none is below it."""
        return len(self.ranked) - len(self.below) if self.below else 0

    @property
    def unranked(self) -> list[Row]:
        return [row for row in self.rows if not row.rank]

    @property
    def all_excluded(self) -> bool:
        """Whether it has entries, and no choice of metric or targets would rank any of them."""
        return bool(self.rows) and all(row.exclusion for row in self.rows)

    @property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame([row.to_dict() for row in self.rows])
        return table.astype({"rank": "Int64", "won": "Int64"}) if self.rows else table

    @property
    def winner(self) -> Row | None:
        """The leader, if it stands alone above the line."""
        return self.ranked[0] if 0 < len(self.below) == len(self.ranked) - 1 else None

    @property
    def verdict(self) -> str:
        """What the elections show and what they do not; empty if nothing competes."""
        if len(self.ranked) < 2:
            return ""
        if len(self.elections) == 1:
            return "One election cannot show that any of these is really better."
        leader, *level = (row for row in self.ranked if row.tied_with_leader)
        years = f"{len(self.elections)} elections"
        joint = "joint " * (self.ranked[1].rank == 1)
        first = f"{leader.label} comes {joint}first on {self.metric.description}"
        if not level:
            said = [f"{first}, and {years} show that it is better than {_all(self.below)}."]
        elif not self.below:
            said = [f"{first}, but {years} do not show that it is better than {_any(level)}."]
        else:
            said = [
                f"{first}. {years} show that it is better than {_all(self.below)}, below the "
                f"line, but not that it is better than {_any(level)} above it."
            ]
        if paired := [row.label for row in level if row.p_value < ALPHA]:
            said.append(
                f"Pair by pair it also beats {listed(paired, 3)}, but the line must allow for "
                "the number of entries, and hold for everyone below it."
            )
        if self.pattern:
            first, worse = self.pattern
            others = len(self.ranked) - 1
            who = {0: "no other is", others: "every other is"}.get(
                worse, f"{worse:,} of the {others:,} others {'is' if worse == 1 else 'are'}"
            )
            said.append(
                f"On the state pattern alone (pattern_rmse), {first} comes first, "
                f"and {who} shown to be worse."
            )
        return " ".join(said)

    @property
    def caveats(self) -> list[str]:
        """What to bear in mind, a sentence each."""
        caveats = [
            f"{year} is left out, since only some of its states are scored: "
            f"`ballotbench leaderboard --elections {year}{office_flag(self.races)}` ranks it."
            for year in self.incomplete
        ]
        if any(row.filled for row in self.rows):
            caveats.append(f"Filled targets are scored on the forecasts of {self.fill}.")
        if any(row.elections and str(row.reason).startswith("covers") for row in self.rows):
            caveats.append(PARTIAL)
        if any(row.exclusion is Exclusion.OUTDATED for row in self.rows):
            caveats.append(RERUN)
        for row in self.rows:
            if row.exclusion is Exclusion.TOO_GOOD:
                caveats.append(why_excluded(row.entry, row.label))
        if self.metric == IN_SAMPLE:
            caveats.append(FITTED)
        scored = {row.entry: row.label for row in self.rows if row.elections}
        return [*self.notes, *caveats, *provenance_notes(scored)]

    @property
    def caveat(self) -> str:
        return " ".join(self.caveats)


def _all(rows: Sequence[Row]) -> str:
    return listed([row.label for row in rows]) if len(rows) <= 3 else f"{len(rows):,} entries"


def _any(rows: Sequence[Row]) -> str:
    return " or ".join(row.label for row in rows) if len(rows) <= 2 else f"the {len(rows):,} others"
