"""A leaderboard's verdict: who leads, and whom it beats by more than luck."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ballotbench.core.text import listed
from ballotbench.leaderboard.wording import words_for

if TYPE_CHECKING:
    from ballotbench.leaderboard.board import Board, PatternStanding, Row

_LONGEST_LIST = 90
"""Entries are counted, and not named, if their names take more characters than this."""


def board_verdict(board: Board) -> str:
    """Say in two sentences who leads, and whom it beats significantly in the typical election.

    The verdict is empty if the leader has nobody to be compared with.
    """
    if len(board.compared) < 2:
        return ""
    return f"{_who_leads(board)} {_whom_it_beats(board)}"


def pattern_note(standing: PatternStanding, rivals: int) -> str:
    """Say who leads on the state pattern, and how many of its rivals are significantly worse.

    The pattern is each state's error less the mean error of its election, the national miss.
    """
    beats = f"significantly beats {standing.below_line:,} of the {rivals:,} others"
    if rivals == 1:
        beats = "significantly beats the other" if standing.below_line else "that could be luck"
    return (
        f"Apart from each year's shared miss (pattern_rmse), {standing.leader} leads, and {beats}."
    )


def _who_leads(board: Board) -> str:
    """Name the leader and its score, with any entry that ties it or does better on fewer races."""
    leader, *equals = (row for row in board.ranked if row.rank == 1)
    score = f"{words_for(board.metric.name).name} {leader.cells[board.metric.name]}"
    sentence = f"{leader.label} leads ({score})"
    if len(board.ranked) == 1:
        sentence += " as the only entry with every race"
    if equals:
        sentence += f", tied with {_names(equals, 'others')}"
    ahead = [row for row in board.partial if row.is_ahead_of_leader]
    if ahead:
        verb = "does" if len(ahead) == 1 else "do"
        sentence += f", though {_names(ahead, 'entries')} {verb} better on the races they share"
    return f"{sentence}."


def _whom_it_beats(board: Board) -> str:
    """Name the entries whose gap to the leader is significant, and count those whose is not."""
    if len(board.elections) == 1:
        return "One election cannot show that any of these is really better."
    rivals = [row for row in board.compared if row.rank != 1]
    if not rivals:
        return "None of them beats another."
    significant = [row for row in rivals if not row.could_be_luck]
    if not significant:
        return "In the typical election it beats no entry significantly: any gap could be luck."

    beaten = [row for row in significant if not row.is_ahead_of_leader]
    better = [row for row in significant if row.is_ahead_of_leader]
    findings = []
    if len(beaten) == len(board.compared) - 1 > 2:
        findings.append(f"beats all {len(rivals):,} of its rivals")
    elif beaten:
        findings.append(f"beats {_names(beaten, 'entries')}")
    if better:
        findings.append(f"loses to {_names(better, 'entries')}")
    sentence = f"In the typical election it significantly {', and '.join(findings)}"
    undecided = [row for row in rivals if row.could_be_luck]
    if len(undecided) == 1:
        sentence += f"; its gap to {undecided[0].label} could be luck"
    elif undecided:
        sentence += f"; the other {len(undecided):,} gaps could be luck"
    return f"{sentence}."


def _names(rows: Sequence[Row], plural: str) -> str:
    """Name the rows as in "A, B and C", or count them, as in "12 entries", if that is too long."""
    names = listed([row.label for row in rows], len(rows))
    if len(rows) > 1 and len(names) > _LONGEST_LIST:
        return f"{len(rows):,} {plural}"
    return names
