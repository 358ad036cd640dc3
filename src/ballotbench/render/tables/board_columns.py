"""The columns of a leaderboard, and each row's values in them."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

from ballotbench.core.text import cell
from ballotbench.leaderboard.board import Board, Row
from ballotbench.leaderboard.wording import words_for
from ballotbench.render.tables.table import Column, TableRow
from ballotbench.scoring.metrics import Metric

SCREEN_WIDTH = 80
_COLUMN_GAP = 2
_OTHER_METRICS = ("rmse", "brier", "bias", "coverage_80")
_SMALLEST_P_VALUE = 0.001


def _percent_text(fraction: float) -> str:
    """Return a fraction as a signed percentage, such as +14%. One that rounds to 0 has no sign."""
    text = f"{fraction:+z.0%}".replace("inf%", "inf")
    return "0%" if text == "+0%" else text


def _interval_text(ends: tuple[float, float]) -> str:
    """Return an interval such as "-9% to +1%"; empty if it is unknown or a point."""
    low, high = ends
    if not (isfinite(high) and low < high):
        return ""
    return f"{_percent_text(low)} to {_percent_text(high)}"


def p_value_text(p_value: float) -> str:
    return f"<{_SMALLEST_P_VALUE}" if p_value < _SMALLEST_P_VALUE else f"{p_value:.3f}"


RANK = Column("rank", "#", left_aligned=True, hint="Rank")
NAME = Column("name", "name", left_aligned=True, page_title="Entry", hint="Name")
_BASED_ON = Column(
    "based_on", "based on", left_aligned=True, fold_at=19, hint="What the forecast uses"
)
_VS_POLLS = Column(
    "vs_polls",
    "error\nvs\npolls",
    _percent_text,
    hint="How much more (+) or less (-) error it has than poll_average, on the same races",
)
_LUCK = Column(
    "could_be_luck",
    "could\nbe\nluck?",
    hint="Whether luck can explain its gap to the leader, allowing for the number of entries",
)
_EVIDENCE = [
    Column(
        "vs_polls_interval",
        "error vs polls,\n95% interval",
        _interval_text,
        hint="For the typical election, with no allowance for the number of entries",
    ),
    Column(
        "p_value",
        "p-value\nvs leader",
        p_value_text,
        hint="Of this pair alone, with no allowance for the number of entries",
    ),
    Column("won", "years\nwon", hint="Elections in which no ranked entry scored better"),
]


def row_values(row: Row, board: Board) -> dict[str, Any]:
    """Return a row's figures by column, leaving out any that would invite a false comparison.

    A row with other races than the board shows only the board's metric, beside the leader's score
    on the same races.
    """
    metric = board.metric.name
    values: dict[str, Any] = {"rank": row.rank, "name": row.label, "based_on": _basis(row, board)}
    # If nothing is ranked, no score can be mistaken for a rival's.
    if row.has_board_races or not board.ranked:
        values |= row.metrics
    elif row.versus.n:
        values |= {metric: row.versus.score, "leader_score": row.versus.leader_score}
    if row.versus.n:
        values["vs_polls"] = -row.skill
        values["vs_polls_interval"] = (-row.skill_high, -row.skill_low)
    if row.versus.n and row is not board.ranked[0]:
        values["vs_leader"] = row.versus.gap
        values["p_value"] = row.p_value
        if board.tested and row.rank != 1 and row.could_be_luck is not None:
            values["could_be_luck"] = "yes" if row.could_be_luck else "no"
    if len(board.elections) > 1:
        values["won"] = row.won
    return values


def main_columns(board: Board, rows: Sequence[TableRow]) -> list[Column]:
    """Return the columns that answer who is best, and then more scores while they fit a screen."""
    metric = board.metric
    leader_score = Column(
        "leader_score",
        "leader\n(same\nraces)",
        lambda score: cell(metric.name, score),
        hint="The leader's score on the races that it shares with this entry",
    )
    figures = [_metric_column(metric.name), leader_score, gap_column(metric), _LUCK, _VS_POLLS]
    columns = [RANK, NAME, *_filled([_BASED_ON, *figures], rows)]
    if len(rows) > 1 and len({row.values["based_on"] for row in rows}) == 1:
        # A sweep of one model would repeat one phrase, and needs the room for its long names.
        columns = [column for column in columns if column is not _BASED_ON]
    if board.ranked and _would_break_a_name(columns, rows[: len(board.compared)]):
        # A name that is cut in two is hard to read, so the least needed column makes room.
        return [column for column in columns if column is not _VS_POLLS]
    for column in _other_metric_columns(board, rows):
        if board.ranked and _width([*columns, column], rows) > SCREEN_WIDTH:
            break
        columns.append(column)
    return columns


def further_columns(board: Board, rows: Sequence[TableRow]) -> list[Column]:
    """Return the scores for which `main_columns` has no room, and the evidence behind the tests."""
    shown = {column.key for column in main_columns(board, rows)}
    columns = [*_other_metric_columns(board, rows), *_filled([_VS_POLLS, *_EVIDENCE], rows)]
    return [column for column in columns if column.key not in shown]


def _basis(row: Row, board: Board) -> str:
    """Return what a model uses, or for a publisher the years in which it is compared."""
    if not row.entry.verified:
        return row.entry.based_on
    years = row.versus.elections or row.elections
    if len(board.elections) == 1 or not years:
        return "published"
    return f"published {board.races.span(years)}"


def _metric_column(name: str) -> Column:
    words = words_for(name)
    return Column(name, words.title, hint=words.meaning[:1].upper() + words.meaning[1:])


def _other_metric_columns(board: Board, rows: Sequence[TableRow]) -> list[Column]:
    names = [name for name in _OTHER_METRICS if name != board.metric.name]
    return _filled([_metric_column(name) for name in names], rows)


def gap_column(metric: Metric) -> Column:
    """Return the column of gaps to the leader: in per cent, unless the metric has an ideal."""
    column = Column(
        "vs_leader",
        "error\nvs\nleader",
        _percent_text,
        hint="How much more (+) or less (-) error it has than the leader, on the same races",
    )
    if metric.best != "near":
        return column

    def signed(gap: float) -> str:
        text = cell(metric.name, gap)
        return f"+{text}" if float(text) > 0 else text

    return replace(column, format=signed)


def _filled(columns: Sequence[Column], rows: Sequence[TableRow]) -> list[Column]:
    """Return those of the columns in which some row has something to show."""
    return [
        column for column in columns if any(column.text(row.values.get(column.key)) for row in rows)
    ]


def _would_break_a_name(columns: Sequence[Column], rows: Sequence[TableRow]) -> bool:
    """Return whether these columns leave too little of a screen for the longest word of a name."""
    longest_word = max(len(word) for row in rows for word in row.values["name"].split(" "))
    others = [column for column in columns if column is not NAME]
    return _width(others, rows) + _COLUMN_GAP + longest_word > SCREEN_WIDTH


def _width(columns: Sequence[Column], rows: Sequence[TableRow]) -> int:
    """Return the number of characters that these columns take if no cell is folded."""
    cells = [row.marked_texts(columns) for row in rows]
    widths = [
        column.width(texts[position] for texts in cells) for position, column in enumerate(columns)
    ]
    return sum(widths) + _COLUMN_GAP * (len(columns) - 1)
