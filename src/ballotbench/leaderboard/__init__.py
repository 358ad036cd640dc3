"""Ranking and paired comparison, with the election as the unit of evidence."""

from ballotbench.leaderboard.board import Board, Row
from ballotbench.leaderboard.comparison import Comparison, compare
from ballotbench.leaderboard.entry import Entry, swing_states
from ballotbench.leaderboard.ranking import rank, rank_each_election
from ballotbench.leaderboard.tally import Tally

__all__ = [
    "Board",
    "Comparison",
    "Entry",
    "Row",
    "Tally",
    "compare",
    "rank",
    "rank_each_election",
    "swing_states",
]
