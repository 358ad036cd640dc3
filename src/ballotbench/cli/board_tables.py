"""How leaderboards are printed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isfinite, isnan
from string import ascii_lowercase
from typing import Any

from ballotbench.cli.output import echo, note, paragraph, print_records, print_table
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.board import LINE, Board, Row, describe, flags, for_print, office_flag
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.render.tables.latex import latex_table
from ballotbench.scoring.metrics import IN_SAMPLE, PATTERN
from ballotbench.scoring.summary import HEADLINE

_TITLES = {
    "coverage_80": "cov80",
    "coverage_95": "cov95",
    "accuracy": "acc.",
    "log_loss": "log",
    "pattern_rmse": "pattern",
    "in_sample_rmse": "in-sample",
}
_STARS = "*: the leader at that horizon, and those that cannot be told apart from it."
_NAMES_LISTED = 8


def print_boards(boards: Sequence[Board], output_format: str, *, swing: bool) -> None:
    """Only a table and LaTeX hold their prose. With the other formats it goes to standard error."""
    tell, yearly = echo if output_format == "table" else note, boards[0].election is not None
    shown = [board for board in boards if (board.ranked if yearly else board.rows)]
    for board in shown:
        if output_format == "latex":
            echo(_latex(board, swing))
            continue
        tell(paragraph(_heading(board, swing)))
        if output_format == "table":
            _print_table(board)
        if board.verdict and not yearly:
            tell(paragraph(board.verdict))
        tell("")
    if output_format == "markdown":
        if rows := [_of(b) | _markdown_row(row, b) for b in boards for row in b.rows]:
            print_records(rows, output_format)
    elif output_format in ("json", "csv"):
        print_records(list(_records(boards)), output_format)
    if years := [board.election for board in boards if yearly and not board.ranked]:
        span, metric = boards[0].races.span(filter(None, years)), boards[0].metric.name
        other = ": `--metric brier` ranks their probabilities" * (metric != "brier")
        tell(paragraph(f"The forecasts of {span} have no {metric} here{other}."))
    for line in _legend(shown, yearly) if output_format == "table" else []:
        echo(paragraph(line, "  "))
    for line in dict.fromkeys(line for board in shown for line in board.caveats):
        tell(paragraph(line, "  "))
    for line in _remarks(shown):
        note(paragraph(line, "  "))
    for line in _other_boards(boards[0]):
        tell(paragraph(line, "    "))


def print_horizons(found: Horizons, output_format: str, *, swing: bool) -> None:
    """Entries by horizons. JSON has a board's row for each cell."""
    boards, metric = found.boards, found.boards[0].metric.name
    tested = {board.horizon: board.tested for board in boards}
    heading = _heading(max(boards, key=lambda board: board.n), swing, "by days before the election")
    notes = [_STARS] * any(tested.values())
    records = []
    for name, rows in found.rows.items():
        record: dict[str, Any] = {"name": name}
        unverified = any(one.entry.unverified for one in rows.values())
        if unverified and output_format != "csv":
            record["name"] += " [unverified]"
        for horizon in tested:
            row, title = rows.get(horizon), counted(horizon, "day")
            if output_format == "csv":
                record[f"{metric}_{horizon}"] = row and row.metrics[metric]
                record[f"tied_with_leader_{horizon}"] = row and row.tied_with_leader
                record[f"filled_{horizon}"] = row and row.filled
                record[f"verified_{horizon}"] = row and row.to_dict()["verified"]
            elif row:
                star = "*" * bool(tested[horizon] and row.tied_with_leader)
                record[title] = row.cells[metric] + star + _filled(row)
            else:
                record[title] = ""
        records.append(record)
    if output_format == "latex":
        echo(latex_table(records, heading, for_print(notes + found.caveats)))
        return
    tell = echo if output_format == "table" else note
    tell(paragraph(heading) + "\n")
    if output_format == "json":
        records = [row.to_dict() for board in boards for row in board.rows]
    if records or output_format == "json":
        print_records(records, output_format)
    tell("")
    for line in notes + found.caveats:
        tell(paragraph(line, "  "))


def _heading(board: Board, swing: bool, when: str = "") -> str:
    scheme = board.validation if any(row.entry.validation for row in board.rows) else None
    source = "forecasts" if any(row.entry.unverified for row in board.rows) else "published"
    setting = describe(scheme, board.horizon, when, source=source).capitalize()
    if board.all_excluded:
        return f"{setting}. No entry here can be ranked."
    if board.units == "states" and all(row.entry.national for row in board.rows):
        return f"{setting}. No entry here forecasts the states."
    if not board.ranked:
        years = board.races.span(year for row in board.rows for year in row.elections)
        place = f"for {years}" if years else "here"
        return f"{setting}. No entry has a {board.metric.name} {place}: choose another --metric."
    return f"{setting}. {board.scope.replace(' (', ' (swing ') if swing else board.scope}"


def _lines(board: Board) -> tuple[list[dict[str, str]], list[str]]:
    """The ranked rows, then the others with a letter; and what each letter means."""
    reasons = defaultdict(list)
    for row in board.unranked:
        reasons[row.reason].append(row)
    marks = {reason: ascii_lowercase[i % 26] * (i // 26 + 1) for i, reason in enumerate(reasons)}
    rows = [
        {"#": f"{row.rank}{'*' * bool(board.tested and row.tied_with_leader)}"} | _cells(row)
        for row in board.ranked
    ]
    rows += [{"#": marks[row.reason]} | _cells(row) for row in board.unranked if row.elections]
    columns = ["#", "name", *_metrics_shown(board), "skill"]
    columns += ["95%", "won"] * (len(board.elections) > 1)
    columns = [key for key in columns if key not in ("skill", "95%") or any(r[key] for r in rows)]
    names = {why: listed([r.label for r in own], _NAMES_LISTED) for why, own in reasons.items()}
    notes = [f"{marks[why]}  {names[why]}: not ranked, {why}." for why in reasons]
    return [{_TITLES.get(key, key): row.get(key, "") for key in columns} for row in rows], notes


def _print_table(board: Board) -> None:
    records, reasons = _lines(board)
    if records:
        for key in list(records[0])[2:]:
            width = max(len(key), *(len(record[key]) for record in records))
            for record in records:
                record[key] = record[key].rjust(width)
        if 0 < len(board.ranked) < len(records):
            records.insert(len(board.ranked), {})
        echo()
        print_table(records, line=board.line)
    echo()
    for line in reasons:
        echo(paragraph(line, "   "))


def _latex(board: Board, swing: bool) -> str:
    records, reasons = _lines(board)
    reasons = [re.sub(r"^(\w+)  ", r"(\1) ", line) for line in reasons]
    notes = for_print([board.verdict, *_legend([board], False), *reasons, *board.caveats])
    return latex_table(records, _heading(board, swing), notes, [board.line, len(board.ranked)])


def _metrics_shown(board: Board) -> list[str]:
    if board.metric in (PATTERN, IN_SAMPLE):
        return [board.metric.name, "rmse", "brier", "bias"]
    coverage = "coverage_95" if board.metric.name == "coverage_95" else "coverage_80"
    return list(dict.fromkeys([board.metric.name, "rmse", "brier", "bias", coverage]))


def _cells(row: Row) -> dict[str, Any]:
    marks = [f" [{mark}]" for mark in row.entry.marks]
    marks += [f" [best of {row.best_of:,}]"] * (row.best_of > 1)
    return {"name": row.label + "".join(marks) + _filled(row), **row.cells}


def _filled(row: Row) -> str:
    return f" [{row.filled:,} filled]" * bool(row.filled)


def _markdown_row(row: Row, board: Board) -> dict[str, Any]:
    cells, remarks = row.cells, row.remarks
    if row.entry.unverified:
        remarks.insert(0, "unverified")
    if board.tested and row.rank and row is not board.ranked[0]:
        level = row.tied_with_leader
        remarks.append("cannot be told apart from the leader" if level else "worse than the leader")
    return {
        "rank": row.rank,
        "name": row.label,
        "kind": "file" if row.entry.unverified else row.entry.kind,
        **{key: cells[key] for key in [*_metrics_shown(board), "skill", "95%", "won"]},
        "note": "; ".join(remarks),
    }


def _of(board: Board) -> dict[str, int]:
    return {"election": board.election} if board.election else {}


def _records(boards: Sequence[Board]) -> Iterator[dict[str, Any]]:
    for board in boards:
        for row in board.rows:
            yield _of(board) | row.to_dict()
    for entry in boards[0].elsewhere:
        blank = dict.fromkeys(HEADLINE, float("nan"))
        reason = f"on another board: {_flags(entry, boards[0])}"
        yield Row(entry, entry.name, [], blank, reason=reason).to_dict()


def _legend(boards: Sequence[Board], yearly: bool) -> Iterator[str]:
    rows = [row for board in boards for row in board.rows]
    several = any(len(board.elections) > 1 for board in boards)
    if yearly and boards:
        yield "One election cannot show which is really better. Pool some with --elections."
    if any(board.tested for board in boards):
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
    rows = [row for row in rows if not row.exclusion]
    ranked_by = {board.metric.name for board in boards}
    if "brier" not in ranked_by and any(
        row.reason and isfinite(row.metrics["brier"]) and not isfinite(row.metrics["rmse"])
        for row in rows
    ):
        yield "To rank those that give only probabilities, use --metric brier."
    if "accuracy" not in ranked_by and any(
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
    asked = flags(entry.validation, entry.horizon, units) + office_flag(entry.races)
    return asked.strip() or "--validation loeo --horizon 1"
