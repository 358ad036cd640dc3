"""Describe a leaderboard by group, and one across offices."""

from dataclasses import replace
from functools import partial
from typing import Any

from ballotbench.core.text import cell
from ballotbench.leaderboard.advice import Detail
from ballotbench.leaderboard.board import Board, Row, describe_setting
from ballotbench.leaderboard.grouped_board import GroupedBoard, rows_to_group
from ballotbench.leaderboard.offices_board import OfficesBoard
from ballotbench.leaderboard.wording import words_for
from ballotbench.render.tables.board_columns import NAME, gap_column
from ballotbench.render.tables.boards import board_notes, board_table, legend
from ballotbench.render.tables.table import Column, Table, TableRow

_COVERAGE = "coverage_80"
_OFFICES_WITH_ROOM = 3
"""With more offices, the leader's score on the shared races would not fit in 80 characters."""
_STARS = "*: the leader, or its gap could be luck."
_GAPS = "{}: error vs the leader, on the races they share."
_COVERAGE_MEANING = "in 80%: the fraction of results in the 80% interval."
_MANY_GROUPS = Detail(
    "Each group is tested by itself at 5%, allowing for many entries but not for many groups."
)
_FEWER_RACES = "Fewer races"


def grouped_table(grouped: GroupedBoard, *, swing: bool = False) -> Table:
    """Describe a row for each entry, with its score and its coverage in each group.

    An entry that lacks some of a group's races shows only its gap to the group's leader, so that
    the scores in one column are all of the same races.
    """
    whole = grouped.whole
    metric = whole.metric.name
    compared = {row.entry for row in [*whole.ranked, *whole.partial]}
    shown = [row for row in rows_to_group(whole) if row.entry in compared]
    table_row_of = dict(zip(whole.rows, board_table(whole).rows, strict=True))
    values: list[dict[str, Any]] = [{"name": row.label} for row in shown]
    columns = [NAME]
    for label, board in grouped.boards.items():
        row_of = {row.entry: row for row in board.rows}
        for row, cells in zip(shown, values, strict=True):
            in_group = row_of[row.entry]
            cells[f"{metric} {label}"] = _score_text(in_group, board)
            if in_group.rank and metric != _COVERAGE:
                cells[f"{_COVERAGE} {label}"] = in_group.metrics[_COVERAGE]
        title = "\n".join([*label.split(" "), f"n={board.n:,}", words_for(metric).title])
        # The scores are aligned to the left, so that their stars do not push them out of line.
        columns.append(Column(f"{metric} {label}", title, left_aligned=True, fold_at=12))
        coverage = Column(f"{_COVERAGE} {label}", "in\n80%", "{:.2f}".format)
        if any(coverage.text(cells.get(coverage.key)) for cells in values):
            columns.append(coverage)
    rows = [
        TableRow(cells, {"name": table_row_of[row].marks["name"] + _years_mark(row, whole)})
        for row, cells in zip(shown, values, strict=True)
    ]

    key = _grouped_legend(grouped)
    if len(columns) > 1 + len(grouped.boards):
        key.append(_COVERAGE_MEANING)
    notes = _grouped_notes(grouped)
    if key:
        notes.insert(0, " ".join(key))
    has_backtests = any(row.entry.validation for row in shown)
    validation = whole.validation if has_backtests else None
    setting = describe_setting(validation, whole.horizon, source="forecasts").capitalize()
    return Table(
        columns,
        rows,
        caption=[f"{setting}. {grouped.describe_scope(swing=swing)}"],
        headings={len(whole.ranked): _FEWER_RACES} if whole.partial else {},
        notes=notes,
    )


def _grouped_notes(grouped: GroupedBoard) -> list[str]:
    """Return the whole board's notes, without those on columns and rankings that it alone has."""
    whole = grouped.whole
    of_whole_only = {*legend([whole]), *whole.pattern_notes, *whole.ties}
    notes = [note for note in board_notes([whole]) if note not in of_whole_only]
    if any(board.tested for board in grouped.boards.values()):
        notes.append(_MANY_GROUPS)
    return notes


def offices_table(board: OfficesBoard, *, swing: bool = False, every_column: bool = False) -> Table:
    """Describe the leaderboard of several offices, with each model's score in each of them."""
    table = board_table(board, swing=swing, every_column=every_column)
    metric = board.metric.name
    answer = {"rank", "name", metric, "leader_score", "vs_leader", "could_be_luck"}
    if len(board.offices) > _OFFICES_WITH_ROOM:
        answer.remove("leader_score")
    by_office = [
        Column(f"{metric}_{office}", office, partial(cell, metric)) for office in board.offices
    ]
    columns = [column for column in table.columns if column.key in answer] + by_office
    if every_column:
        columns += [column for column in table.columns if column.key not in answer]
    # The legend is mostly of columns that this table has no room for.
    background = legend([board])
    notes = [Detail(note) if note in background else note for note in table.notes]
    return replace(table, columns=columns, notes=notes)


def _grouped_legend(grouped: GroupedBoard) -> list[str]:
    """Return the lines that explain the stars and the gaps, if the table has any."""
    boards = grouped.boards.values()
    lines = []
    if any(board.tested for board in boards):
        lines.append(_STARS)
    if any(board.partial for board in boards):
        lines.append(_GAPS.format(_gap_prefix(grouped.whole).strip() or "+10%"))
    if any(len(board.elections) == 1 for board in boards) and grouped.verdict:
        lines.append("A group with one election cannot show which entry is really better.")
    return lines


def _years_mark(row: Row, board: Board) -> str:
    """Return the years of a publisher with fewer races. The notes give those of other entries."""
    if row.entry.verified and row.is_partial:
        return f" {board.races.span(row.versus.elections)}"
    return ""


def _score_text(row: Row, board: Board) -> str:
    """Return an entry's score in one group, or its gap to the leader if it has fewer races."""
    star = "*" if board.tested and row.could_be_luck else ""
    if row.rank:
        return row.cells[board.metric.name] + star
    if not row.is_partial:
        return ""
    return _gap_prefix(board) + gap_column(board.metric).text(row.versus.gap) + star


def _gap_prefix(board: Board) -> str:
    """Return the word that marks a gap in a bias or a coverage, which has no per cent sign."""
    return "gap " if board.metric.best == "near" else ""
