"""A leaderboard whose entries are ranked again within each group of its races."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ballotbench.core.text import listed
from ballotbench.leaderboard.board import Board, Row, describe_targets
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.groups import Grouping
from ballotbench.leaderboard.ranking import rank
from ballotbench.leaderboard.targets import targets_of
from ballotbench.leaderboard.wording import ranking_criterion


@dataclass(frozen=True, eq=False)
class GroupedBoard:
    """A leaderboard, and a board of the same entries for each group of its races."""

    whole: Board
    grouping: Grouping
    boards: Mapping[str, Board]
    """The board of each group, by the group's label."""

    def describe_scope(self, *, swing: bool) -> str:
        """Say by what metric, on which races and in what groups the entries are ranked."""
        whole = self.whole
        races = describe_targets(whole.n, whole.races, whole.elections, whole.units, swing=swing)
        criterion = ranking_criterion(whole.metric)
        scope = f"{criterion[0].upper()}{criterion[1:]} on {races}, by {self.grouping.name}."
        return f"{scope} {self.grouping.meaning}".rstrip()

    @property
    def verdict(self) -> str:
        """Who leads in each group, and where beyond doubt; empty if there is a single entry."""
        if len(self.whole.ranked) + len(self.whole.partial) < 2:
            return ""
        groups_by_leader = defaultdict(list)
        for label, board in self.boards.items():
            leaders = [row.label for row in board.ranked if row.rank == 1]
            verb = "leads" if len(leaders) == 1 else "tie"
            groups_by_leader[f"{listed(leaders, 3)} {verb}"].append(label)
        where = self.grouping.where
        clauses = [f"{who} {where(groups)}" for who, groups in groups_by_leader.items()]
        clear = [label for label, board in self.boards.items() if _beats_every_rival(board)]
        if clear:
            luck = f"The leader significantly beats every rival {where(clear)}."
        else:
            luck = "No group's leader significantly beats every rival."
        return f"{'; '.join(clauses)}. {luck}"

    def records(self) -> list[dict[str, Any]]:
        """Return each group's rows as JSON and CSV give them, with the `group` and its `leader`."""
        return [
            {"group": label, **row.to_dict(), "leader": board.ranked[0].label}
            for label, board in self.boards.items()
            for row in board.rows
        ]


def _beats_every_rival(board: Board) -> bool:
    """Return whether the board's leader has rivals, and is significantly ahead of them all."""
    rivals = [*board.ranked[1:], *board.partial]
    return board.tested and not any(row.could_be_luck or row.is_ahead_of_leader for row in rivals)


def rows_to_group(board: Board) -> list[Row]:
    """Return the rows that have scores, and that nothing keeps from being ranked in a group."""
    return [row for row in board.rows if row.elections and not row.is_excluded]


def rank_by_group(board: Board, grouping: Grouping, fill: Entry | None = None) -> GroupedBoard:
    """Rank a board's entries within each group of the board's races.

    Only the rows that the board shows are scored again. A large sweep is thus represented by the
    config that is best on all races, and the other configs' forecasts are never opened. `fill` is
    the entry that completed the partial ones on the board.
    """
    row_of = {row.entry: row for row in rows_to_group(board)}
    boards = {}
    for label, targets in grouping.split(targets_of(board.scored_races)).items():
        of_group = rank(
            row_of,
            board.metric,
            validation=board.validation,
            horizon=board.horizon,
            elections=sorted({year for year, _ in targets}),
            targets=targets,
            fold=False,
            fill=fill,
        )
        rows = [replace(row, best_of=row_of[row.entry].best_of) for row in of_group.rows]
        boards[label] = replace(of_group, rows=rows)
    return GroupedBoard(board, grouping, boards)
