"""A leaderboard and its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, nan
from typing import Any, NamedTuple, Self

import pandas as pd

from ballotbench.core.text import cell, counted
from ballotbench.leaderboard.advice import Advice, Detail, office_flag
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.paired import ROUNDING
from ballotbench.leaderboard.reasons import EXCLUSIONS, Cause, Reason
from ballotbench.leaderboard.tally import ScoredRaces
from ballotbench.leaderboard.trust import RERUN, provenance_notes, why_excluded
from ballotbench.leaderboard.verdict import board_verdict, pattern_note
from ballotbench.leaderboard.wording import ranking_criterion
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import IN_SAMPLE, Metric

LINE = "Below the line: significantly worse than the leader in the typical election."
IN_SAMPLE_NOTE = "In-sample error shows how closely a model fits, and not how well it forecasts."
SCHEMES = {"loeo": "leave-one-election-out", "forward": "forward"}
_HOW_TO_RANK_PARTIAL = Advice(
    "To rank those that cover less, complete them with `leaderboard --fill poll_average`, "
    "or narrow the races with --elections or --common."
)


def describe_setting(
    validation: str | None, horizon: int, when: str = "", *, source: str = "unverified"
) -> str:
    """Return a scheme and a horizon in words, such as "forward, 30 days before the election".

    `when` replaces the words for the horizon. `source` stands in place of the scheme for a
    forecast that was made elsewhere, which has none.
    """
    scheme = SCHEMES[validation] if validation else source
    when = when or f"{counted(horizon, 'day')} before the election"
    return f"{scheme}, {when}"


def describe_targets(
    count: int, races: Races, elections: Sequence[int], units: str, *, swing: bool = False
) -> str:
    """Return what was scored in words, such as "102 races (states of 2020, 2024)"."""
    places = "the nation in" if units == "nation" else f"{races.office.words.places} of"
    if swing:
        places = f"swing {places}"
    return f"{counted(count, 'race')} ({places} {races.span(elections)})"


class Versus(NamedTuple):
    """An entry's score and the leader's, both on the races that the two share."""

    score: float = nan
    leader_score: float = nan
    gap: float = nan
    """How much more error the entry has: as a fraction of the leader's, so that 0.1 is 10% more,
    or for a bias or a coverage as a difference in the distance from the ideal."""
    elections: Sequence[int] = ()
    n: int = 0

    @classmethod
    def of(
        cls, metric: Metric, score: float, leader_score: float, elections: Sequence[int], n: int
    ) -> Self:
        loss, leader_loss = float(metric.loss(score)), float(metric.loss(leader_score))
        if loss == leader_loss or abs(loss - leader_loss) < ROUNDING:
            gap = 0.0
        elif metric.best == "near":
            # The leader's bias or coverage can be ideal by chance, so a ratio to it means nothing.
            gap = loss - leader_loss
        elif leader_loss == inf:
            gap = -1.0
        elif leader_loss == 0:
            gap = inf if loss > 0 else -inf
        else:
            # A user's metric may be negative.
            gap = (loss - leader_loss) / abs(leader_loss)
        return cls(score, leader_score, gap, elections, n)


_NOT_COMPARED = Versus()


@dataclass(frozen=True, eq=False)
class Row:
    """One entry on a leaderboard, with its scores and either its rank or why it has none."""

    entry: Entry
    label: str
    """The entry's name, with its short id where two entries share the name."""
    elections: Sequence[int]
    metrics: Mapping[str, float]
    """The scores on the targets that the entry covers, which are the board's if it is ranked."""
    skill: float = nan
    """One minus its score over the baseline's. The next two are the ends of its 95% interval."""
    skill_low: float = nan
    skill_high: float = nan
    rank: int | None = None
    why_unranked: Reason | None = None
    won: int | None = None
    """The number of elections in which no ranked row scored better."""
    tied_with_leader: bool | None = None
    """Whether it is above the line: it is the leader, or is not shown to be worse."""
    p_value: float = nan
    """The p-value of its paired test against the leader, as `compare` gives it."""
    best_of: int = 1
    """If above 1, the row stands for a sweep of so many configs, and was chosen with hindsight."""
    filled: int = 0
    """How many of its targets were forecast by the board's filler, and not by the entry."""
    has_board_races: bool = False
    """Whether its `metrics` are of the board's races, and so compare with the ranked rows'."""
    versus: Versus = _NOT_COMPARED
    """How it compares with the leader. It is empty if they share no race with the metric."""
    could_be_luck: bool | None = None
    """Whether luck can explain its gap to the leader, allowing for the number of entries."""

    @property
    def is_partial(self) -> bool:
        """Whether it has other races than the board, and is compared with the leader on some."""
        return self.cause is Cause.OTHER_TARGETS and self.versus.n > 0

    @property
    def is_ahead_of_leader(self) -> bool:
        """Whether it scores better than the leader on the races that they share."""
        return self.versus.gap < 0

    @property
    def cause(self) -> Cause | None:
        """What keeps the row from being ranked; None if it is ranked."""
        return self.why_unranked.cause if self.why_unranked else None

    @property
    def reason(self) -> str | None:
        """Why the row has no rank, in words for a reader. Code should ask for the `cause`."""
        return str(self.why_unranked) if self.why_unranked else None

    @property
    def lacks_metric(self) -> bool:
        """Whether the row is unranked because the entry has no score on the board's metric."""
        return self.cause is Cause.LACKS_METRIC

    @property
    def is_excluded(self) -> bool:
        """Whether the entry would stay unranked with any choice of metric or targets."""
        return self.cause in EXCLUSIONS

    @property
    def cells(self) -> dict[str, str]:
        """Each metric as text, with the digits that a table gives it."""
        return {name: cell(name, value) for name, value in self.metrics.items()}

    @property
    def remarks(self) -> list[str]:
        """Phrases that qualify the row's scores: hindsight, borrowed forecasts or no rank."""
        remarks = []
        if self.best_of > 1:
            remarks.append(f"best of {self.best_of:,}, chosen with hindsight")
        if self.filled:
            remarks.append(f"{counted(self.filled, 'race')} filled")
        if self.why_unranked:
            remarks.append(f"unranked: {self.reason}")
        return remarks

    def to_dict(self) -> dict[str, Any]:
        """Return the row as JSON, CSV and `Board.table` give it."""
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
            "verified": entry.known_to_be_live,
            "based_on": entry.based_on or None,
            "shared_n": self.versus.n,
            "shared_score": self.versus.score,
            "leader_score": self.versus.leader_score,
            "vs_leader": self.versus.gap,
            "could_be_luck": self.could_be_luck,
        }


class PatternStanding(NamedTuple):
    """How a board's entries stand when they are ranked on the state pattern alone."""

    leader: str
    below_line: int
    """How many entries are significantly worse than that leader."""


@dataclass(frozen=True, eq=False)
class Board:
    """The leaderboard of one office, validation scheme and horizon. `ranking.rank` makes it."""

    metric: Metric
    races: Races
    validation: str
    horizon: int
    elections: Sequence[int]
    n: int
    """The number of targets on which the entries are ranked."""
    rows: Sequence[Row]
    """The ranked rows in order, and then the unranked."""
    elsewhere: Sequence[Entry]
    """The entries of another scheme or horizon."""
    incomplete: Sequence[int] = ()
    """The elections that are left out because only some of their states are scored."""
    units: str = "states"
    pattern: PatternStanding | None = None
    """The standing on the state pattern, which goes with a ranking of the states by RMSE."""
    scored_races: ScoredRaces = field(default_factory=dict, repr=False)
    """The races on which the entries are ranked."""
    race_counts: Mapping[int, int] = field(default_factory=dict)
    """The number of the board's races in each election."""
    ties: Sequence[str] = ()
    """Sentences on the swept settings that make no difference to the score."""
    notes: Sequence[str] = ()
    """Sentences on the elections that runs left out, and on what else makes the contest uneven."""
    fill: str | None = None
    """The name of the entry whose forecasts complete the partial ones."""
    election: int | None = None
    """The board's year, if it is one of a series with a board for each election."""

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank]

    @property
    def unranked(self) -> list[Row]:
        return [row for row in self.rows if not row.rank]

    @cached_property
    def partial(self) -> list[Row]:
        """The rows that have fewer races, in the order of their gaps to the leader."""
        return [row for row in self.rows if row.is_partial]

    @cached_property
    def compared(self) -> list[Row]:
        """The leader and its rivals: the ranked rows, and then those with fewer races."""
        return [*self.ranked, *self.partial]

    @cached_property
    def below(self) -> list[Row]:
        """The ranked rows below the line, which are significantly worse than the leader."""
        return [row for row in self.ranked if not row.tied_with_leader]

    @property
    def line(self) -> int:
        """The number of rows above the line, or 0 if there is no line since none is below it."""
        return len(self.ranked) - len(self.below) if self.below else 0

    @property
    def winner(self) -> Row | None:
        """The leader, if it has rivals and stands alone above the line."""
        return self.ranked[0] if self.line == 1 else None

    @property
    def tested(self) -> bool:
        """Whether there are enough elections and rivals to tell a lead from luck."""
        return len(self.elections) > 1 and len(self.compared) > 1

    @property
    def all_excluded(self) -> bool:
        """Whether the board has entries, and no choice of metric or targets would rank any."""
        return bool(self.rows) and all(row.is_excluded for row in self.rows)

    @property
    def table(self) -> pd.DataFrame:
        """The rows as a DataFrame."""
        table = pd.DataFrame([row.to_dict() for row in self.rows])
        return table.astype({"rank": "Int64", "won": "Int64"}) if self.rows else table

    @property
    def scope(self) -> str:
        """The sentence that says by what metric and on which targets the entries are ranked."""
        return self.describe_scope(swing=False)

    def describe_scope(self, *, swing: bool) -> str:
        """Return the `scope`, in which `swing` says that the targets are the swing states."""
        targets = describe_targets(self.n, self.races, self.elections, self.units, swing=swing)
        return f"Ranked by {ranking_criterion(self.metric)} on {targets}."

    @property
    def verdict(self) -> str:
        """Who leads, and whom it beats significantly; empty if the leader has no rival."""
        return board_verdict(self)

    @property
    def caveats(self) -> list[str]:
        """The sentences that a reader of this board should bear in mind."""
        caveats = [*self.ties, *self.notes]
        for year in self.incomplete:
            caveats.append(
                f"{year} is left out, since only some of its states are scored: "
                f"`ballotbench leaderboard --elections {year}{office_flag(self.races)}` ranks it."
            )
        if any(row.filled for row in self.rows):
            caveats.append(f"Filled races are scored on the forecasts of {self.fill}.")
        caveats += self._notes_on_unranked()
        if self.metric == IN_SAMPLE:
            caveats.append(IN_SAMPLE_NOTE)
        scored_entries = {row.entry: row.label for row in self.rows if row.elections}
        return provenance_notes(scored_entries) + caveats

    @property
    def pattern_notes(self) -> list[str]:
        """The note on who leads on the state pattern, if the board has that standing."""
        if not self.pattern:
            return []
        return [Detail(pattern_note(self.pattern, rivals=len(self.ranked) - 1))]

    @property
    def caveat(self) -> str:
        """The `caveats` as one paragraph."""
        return " ".join(self.caveats)

    def _notes_on_unranked(self) -> list[str]:
        """Return the notes under a board that help a user whose entry got no rank.

        They say how to get a partial entry or an outdated run ranked, and why a forecast was judged
        too good to be true.
        """
        rows = self.unranked
        notes: list[str] = []
        # Such a row was scored, but on other races than the board's.
        if any(row.cause is Cause.OTHER_TARGETS and row.elections for row in rows):
            notes.append(_HOW_TO_RANK_PARTIAL)
        if any(row.cause is Cause.OUTDATED for row in rows):
            notes.append(RERUN)
        for row in rows:
            if row.cause is Cause.TOO_GOOD:
                notes.append(why_excluded(row.entry, row.label))
        return notes
