"""A leaderboard's verdict: the sentences that say which leads are more than luck."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ballotbench.core.text import listed
from ballotbench.leaderboard.paired import ALPHA

if TYPE_CHECKING:
    from ballotbench.leaderboard.board import Board, PatternStanding, Row


def board_verdict(board: Board) -> str:
    """Say who leads the board, and whom the elections show it to be better than.

    The verdict is empty if fewer than two entries are ranked.
    """
    if len(board.ranked) < 2:
        return ""
    if len(board.elections) == 1:
        return "One election cannot show that any of these is really better."
    leader, *tied = (row for row in board.ranked if row.tied_with_leader)
    sentences = [_leader_sentence(board, leader, tied)]
    # A rival can lose its own test against the leader (p < ALPHA), and still count as tied once the
    # board allows for the number of entries. That looks like a mistake, so we explain it.
    beaten_in_pairs = [row.label for row in tied if row.p_value < ALPHA]
    if beaten_in_pairs:
        sentences.append(
            f"Pair by pair it also beats {listed(beaten_in_pairs, 3)}, but the line must allow "
            "for the number of entries, and hold for everyone below it."
        )
    if board.pattern:
        sentences.append(_pattern_sentence(board.pattern, rivals=len(board.ranked) - 1))
    return " ".join(sentences)


def _leader_sentence(board: Board, leader: Row, tied: Sequence[Row]) -> str:
    """Say who leads the board, and which rivals it is and is not significantly better than.

    Those that are significantly worse stand below the board's line. `tied` are the other rivals.
    """
    place = "joint first" if board.ranked[1].rank == 1 else "first"
    leads = f"{leader.label} comes {place} on {board.metric.description}"
    elections = f"{len(board.elections)} elections"
    if not tied:
        return f"{leads}, and {elections} show that it is better than {_all_of(board.below)}."
    if not board.below:
        return f"{leads}, but {elections} do not show that it is better than {_any_of(tied)}."
    return (
        f"{leads}. {elections} show that it is better than {_all_of(board.below)}, below the "
        f"line, but not that it is better than {_any_of(tied)} above it."
    )


def _pattern_sentence(standing: PatternStanding, rivals: int) -> str:
    """Say who leads on the state pattern, and how many of its rivals are significantly worse.

    The pattern is each state's error less the mean error of its election, the national miss.
    """
    if standing.below_line == 0:
        who_is = "no other is"
    elif standing.below_line == rivals:
        who_is = "every other is"
    elif standing.below_line == 1:
        who_is = f"1 of the {rivals:,} others is"
    else:
        who_is = f"{standing.below_line:,} of the {rivals:,} others are"
    return (
        f"On the state pattern alone (pattern_rmse), {standing.leader} comes first, "
        f"and {who_is} shown to be worse."
    )


def _all_of(rows: Sequence[Row]) -> str:
    """Name the rows as in "A, B and C", or count them if there are more than three."""
    if len(rows) > 3:
        return f"{len(rows):,} entries"
    return listed([row.label for row in rows])


def _any_of(rows: Sequence[Row]) -> str:
    """Name the rows as in "A or B", or count them if there are more than two."""
    if len(rows) > 2:
        return f"the {len(rows):,} others"
    return " or ".join(row.label for row in rows)
