"""How leaderboards are printed."""

import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isfinite, isnan
from string import ascii_lowercase
from typing import Any

from ballotbench.cli.output import note, print_records, print_table, say
from ballotbench.data.elections import year_list
from ballotbench.leaderboard import Board, Entry, Row
from ballotbench.leaderboard.board import describe
from ballotbench.leaderboard.metrics import RANKABLE

_TITLES = {"coverage_80": "cov80", "coverage_95": "cov95", "accuracy": "acc.", "log_loss": "log"}
_NAMES_LISTED = 8


def paragraph(text: str, indent: str = "") -> str:
    """The text wrapped to the terminal, never inside a word."""
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def target_words(n: int, elections: Sequence[int], *, swing: bool) -> str:
    where = "swing states" if swing else "states"
    return f"{n:,} target{'s' * (n != 1)} ({where} of {year_list(elections)})"


def print_boards(boards: Sequence[Board], output_format: str, *, yearly: bool, swing: bool) -> None:
    """One board, or with `yearly` one for each election. Only a table is printed with its prose."""
    tell = say if output_format == "table" else note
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
        say(paragraph(line, "  "))
    for line in dict.fromkeys(board.caveat for board in boards if board.caveat):
        tell(paragraph(line))
    for line in _remarks(boards):
        note(paragraph(line, "  "))
    for line in _other_boards(boards[0]):
        tell(paragraph(line, "    "))


def _heading(board: Board, swing: bool) -> str:
    scheme = board.validation if any(row.entry.validation for row in board.rows) else None
    setting = describe(scheme, board.horizon).capitalize()
    if not board.ranked:
        return f"{setting}. No entry has a {board.metric} here: choose another --metric."
    targets = target_words(board.n, board.elections, swing=swing)
    return f"{setting}. Ranked by {RANKABLE[board.metric].description} on {targets}."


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
    for key in ("skill", "95%"):
        width = max((len(record.get(key, "")) for record in records), default=0)
        for record in records:
            record[key] = record.get(key, "").rjust(max(width, len(key)))
        if not width and key in columns:
            columns.remove(key)
    say()
    print_table(records, {key: _TITLES.get(key, key) for key in columns})
    say()
    for reason, rows in reasons.items():
        names = _listed([row.label for row in rows])
        say(paragraph(f"{marks[reason]}  {names}: not ranked, {reason}.", "   "))


def _metrics_shown(board: Board) -> list[str]:
    coverage = "coverage_95" if board.metric == "coverage_95" else "coverage_80"
    return list(dict.fromkeys([board.metric, "rmse", "brier", "bias", coverage]))


def _cells(row: Row) -> dict[str, Any]:
    marks = [" [published]"] * (row.entry.kind == "published")
    marks += [f" [best of {row.best_of:,}]"] * (row.best_of > 1)
    ranged = isfinite(row.skill_low) and row.skill_low < row.skill_high
    return {
        "name": row.label + "".join(marks),
        **row.metrics,
        "skill": "" if isnan(row.skill) else f"{row.skill:+z.0%}".replace("inf%", "inf"),
        "95%": f"{100 * row.skill_low:+.0f}..{100 * row.skill_high:+.0f}" if ranged else "",
        "won": row.won,
    }


def _markdown_row(row: Row, board: Board) -> dict[str, Any]:
    cells, remarks = _cells(row), [row.reason]
    if row.tied_with_leader and row is not board.ranked[0]:
        remarks.append("cannot be told apart from the leader")
    if row.best_of > 1:
        remarks.append(f"best of {row.best_of:,}, chosen with hindsight")
    return {
        "rank": row.rank,
        "name": row.label,
        "kind": row.entry.kind,
        **{key: cells[key] for key in [*_metrics_shown(board), "skill", "95%", "won"]},
        "note": "; ".join(filter(None, remarks)),
    }


def _of(board: Board, yearly: bool) -> dict[str, int]:
    return {"election": board.rows[0].elections[0]} if yearly else {}


def _records(boards: Sequence[Board], yearly: bool) -> Iterator[dict[str, Any]]:
    for board in boards:
        for row in board.rows:
            yield _of(board, yearly) | row.to_dict()
    for entry in boards[0].elsewhere:
        blank = dict.fromkeys([*RANKABLE, "n"], float("nan"))
        reason = f"on another board: {_flags(entry)}"
        yield Row(entry, entry.name, [], blank, reason=reason).to_dict()


def _legend(boards: Sequence[Board], yearly: bool) -> Iterator[str]:
    rows = [row for board in boards for row in board.rows]
    several = any(len(board.elections) > 1 for board in boards)
    if yearly:
        yield "One election cannot show which is really better. Pool some with --elections."
    if several and len(boards[0].ranked) > 1:
        yield "*: the leader, and those that cannot be told apart from it."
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


def _remarks(boards: Sequence[Board]) -> Iterator[str]:
    for entry in dict.fromkeys(row.entry for b in boards for row in b.rows if row.elections):
        if entry.notes:
            yield f"{entry.name}: {' '.join(entry.notes)}"


def _other_boards(board: Board) -> Iterator[str]:
    boards = defaultdict(list)
    for entry in sorted(board.elsewhere, key=lambda entry: (entry.horizon, entry.name)):
        boards[_flags(entry)].append(entry.model or entry.name)
    if not boards:
        return
    if not board.rows:
        yield f"No run is on this board ({describe(board.validation, board.horizon)})."
    yield "Runs of another scheme or horizon are on other boards. Ask for them with:"
    for flags, names in boards.items():
        runs = f"{len(names):,} run{'s' * (len(names) > 1)}"
        yield f"  {flags}: {runs} of {_listed(list(dict.fromkeys(names)))}"


def _flags(entry: Entry) -> str:
    """What to ask for to see the entry ranked."""
    flags = ["--validation forward"] * (entry.validation == "forward")
    flags += [f"--horizon {entry.horizon}"] * (entry.horizon != 1)
    return " ".join(flags) or "--validation loeo --horizon 1"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more
