"""How leaderboards are printed."""

import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isfinite, isnan
from string import ascii_lowercase
from typing import Any

from ballotbench.cli.output import echo, note, print_records, print_table
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.board import LINE, Board, Row, describe, flags
from ballotbench.leaderboard.entry import Entry
from ballotbench.scoring.metrics import PATTERN
from ballotbench.scoring.summary import HEADLINE

_TITLES = {
    "coverage_80": "cov80",
    "coverage_95": "cov95",
    "accuracy": "acc.",
    "log_loss": "log",
    "pattern_rmse": "pattern",
}
_NAMES_LISTED = 8


def paragraph(text: str, indent: str = "") -> str:
    """The text wrapped to the terminal, never inside a word."""
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def print_boards(boards: Sequence[Board], output_format: str, *, yearly: bool, swing: bool) -> None:
    """One board, or with `yearly` one for each election. Only a table is printed with its prose."""
    tell = echo if output_format == "table" else note
    for board in boards:
        if board.rows:
            tell(paragraph(_heading(board, swing)))
            if output_format == "table":
                _print_table(board)
            if board.verdict and not yearly:
                tell(paragraph(board.verdict))
            tell("")
    if output_format == "markdown":
        rows = [_of(b, yearly) | _markdown_row(row, b) for b in boards for row in b.rows]
        if rows:
            print_records(rows, output_format)
    elif output_format != "table":
        print_records(list(_records(boards, yearly)), output_format)
    for line in _legend(boards, yearly) if output_format == "table" else []:
        echo(paragraph(line, "  "))
    for line in dict.fromkeys(board.caveat for board in boards if board.caveat):
        tell(paragraph(line))
    for line in _remarks(boards):
        note(paragraph(line, "  "))
    for line in _other_boards(boards[0]):
        tell(paragraph(line, "    "))


def _heading(board: Board, swing: bool) -> str:
    scheme = board.validation if any(row.entry.validation for row in board.rows) else None
    setting = describe(scheme, board.horizon).capitalize()
    if board.units == "states" and all(row.entry.national for row in board.rows):
        return f"{setting}. No entry here forecasts the states."
    if not board.ranked:
        return f"{setting}. No entry has a {board.metric.name} here: choose another --metric."
    return f"{setting}. {board.scope.replace('(states', '(swing states') if swing else board.scope}"


def _print_table(board: Board) -> None:
    """The ranked rows, then the others with a letter that leads to their reason."""
    reasons = defaultdict(list)
    for row in board.unranked:
        reasons[row.reason].append(row)
    marks = {reason: ascii_lowercase[i % 26] * (i // 26 + 1) for i, reason in enumerate(reasons)}
    tested = board.tested
    records = [
        _cells(row) | {"#": f"{row.rank}{'*' * bool(tested and row.tied_with_leader)}"}
        for row in board.ranked
    ]
    if others := [row for row in board.unranked if row.elections]:
        records += [{}] * bool(records)
        records += [_cells(row) | {"#": marks[row.reason]} for row in others]
    columns = ["#", "name", *_metrics_shown(board), "skill", "95%", "won"]
    if len(board.elections) < 2:
        columns = columns[:-2]
    for key in columns[2:]:
        width = max((len(record.get(key, "")) for record in records), default=0)
        for record in records:
            record[key] = record.get(key, "").rjust(max(width, len(_TITLES.get(key, key))))
        if not width and key in ("skill", "95%"):
            columns.remove(key)
    if records:
        echo()
        print_table(records, {key: _TITLES.get(key, key) for key in columns}, board.line)
    echo()
    for reason, rows in reasons.items():
        names = listed([row.label for row in rows], _NAMES_LISTED)
        echo(paragraph(f"{marks[reason]}  {names}: not ranked, {reason}.", "   "))


def _metrics_shown(board: Board) -> list[str]:
    if board.metric == PATTERN:
        return [PATTERN.name, "rmse", "brier", "bias"]
    coverage = "coverage_95" if board.metric.name == "coverage_95" else "coverage_80"
    return list(dict.fromkeys([board.metric.name, "rmse", "brier", "bias", coverage]))


def _cells(row: Row) -> dict[str, Any]:
    marks = [" [published]"] * (row.entry.kind == "published")
    marks += [f" [best of {row.best_of:,}]"] * (row.best_of > 1)
    return {"name": row.label + "".join(marks), **row.cells}


def _markdown_row(row: Row, board: Board) -> dict[str, Any]:
    cells, remarks = row.cells, row.remarks
    if board.tested and row.rank and row is not board.ranked[0]:
        level = row.tied_with_leader
        remarks.append("cannot be told apart from the leader" if level else "worse than the leader")
    return {
        "rank": row.rank,
        "name": row.label,
        "kind": row.entry.kind,
        **{key: cells[key] for key in [*_metrics_shown(board), "skill", "95%", "won"]},
        "note": "; ".join(remarks),
    }


def _of(board: Board, yearly: bool) -> dict[str, int]:
    return (
        {"election": next(year for row in board.rows for year in row.elections)} if yearly else {}
    )


def _records(boards: Sequence[Board], yearly: bool) -> Iterator[dict[str, Any]]:
    for board in boards:
        for row in board.rows:
            yield _of(board, yearly) | row.to_dict()
    for entry in boards[0].elsewhere:
        blank = dict.fromkeys(HEADLINE, float("nan"))
        reason = f"on another board: {_flags(entry, boards[0])}"
        yield Row(entry, entry.name, [], blank, reason=reason).to_dict()


def _legend(boards: Sequence[Board], yearly: bool) -> Iterator[str]:
    rows = [row for board in boards for row in board.rows]
    several = any(len(board.elections) > 1 for board in boards)
    if yearly:
        yield "One election cannot show which is really better. Pool some with --elections."
    if several and len(boards[0].ranked) > 1:
        yield "*: the leader, and those that cannot be told apart from it."
    if any(board.below for board in boards):
        yield LINE
    if not all(isnan(row.skill) for row in rows):
        interval = ", and its 95% interval" * several
        yield f"skill: the gain over poll_average on the same targets{interval}."
    if several:
        yield "won: the elections in which it scored best."
    if any(row.best_of > 1 for row in rows):
        yield "[best of N]: chosen from a sweep with hindsight. --all shows every config."
    if any(row.reason and row.reason.startswith("covers") for row in rows):
        yield "To rank those that cover less, narrow the targets with --elections or --common."
    if any(
        row.reason and isfinite(row.metrics["brier"]) and not isfinite(row.metrics["rmse"])
        for row in rows
    ):
        yield "To rank those that give only probabilities, use --metric brier."
    if any(
        row.reason and row.elections and isnan(row.metrics["brier"]) and isnan(row.metrics["rmse"])
        for row in rows
    ):
        yield "To rank those that give only calls, use --metric accuracy."


def _remarks(boards: Sequence[Board]) -> Iterator[str]:
    for entry in dict.fromkeys(row.entry for b in boards for row in b.rows if row.elections):
        if entry.notes:
            yield f"{entry.name}: {' '.join(entry.notes)}"


def _other_boards(board: Board) -> Iterator[str]:
    boards = defaultdict(list)
    for entry in sorted(board.elsewhere, key=lambda entry: (entry.horizon, entry.name)):
        boards[_flags(entry, board)].append(entry.model or entry.name)
    if not boards:
        return
    if not board.rows:
        yield f"No run is on this board ({describe(board.validation, board.horizon)})."
    yield "Runs of another scheme or horizon are on other boards. Ask for them with:"
    for asked, names in boards.items():
        models = listed(list(dict.fromkeys(names)), _NAMES_LISTED)
        yield f"  {asked}: {counted(len(names), 'run')} of {models}"


def _flags(entry: Entry, board: Board) -> str:
    """What to ask for to see the entry ranked."""
    units = "nation" if entry.national else board.units
    return flags(entry.validation, entry.horizon, units) or "--validation loeo --horizon 1"
