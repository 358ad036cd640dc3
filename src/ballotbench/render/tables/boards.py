"""Describe a leaderboard, and the table of entries by horizons."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isfinite

from ballotbench.core.text import cell, counted, listed
from ballotbench.leaderboard.advice import Detail
from ballotbench.leaderboard.board import Board, Row, describe_setting
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.reasons import Cause
from ballotbench.leaderboard.wording import words_for
from ballotbench.render.tables.board_columns import (
    NAME,
    further_columns,
    main_columns,
    row_values,
)
from ballotbench.render.tables.table import Column, Shade, Table, TableRow

MOST_NAMES_LISTED = 8
_HORIZON_STARS = "*: the leader at that horizon, and those whose gap to it could be luck."
_HOW_LUCK_IS_TESTED = Detail(
    "Each election counts once. A p-value is of one pair alone, and some of many pairs are small "
    "by chance, so a gap with a small p-value could still be luck."
)
_BELOW_THE_LINE = "Significantly worse than the leader"
_FEWER_RACES = "Fewer races: each is compared with the leader on the races they share"
_NOT_RANKED = "Not ranked: see below"
_TIED = Shade("level")
_WORSE = Shade("worse", "significantly worse than the leader")
_UNRANKED = Shade("unranked")


def board_table(board: Board, *, swing: bool = False, every_column: bool = False) -> Table:
    """Describe a leaderboard. `swing` says that its races are the swing states.

    The ranked rows come first, then those with fewer races, and then any others that have a figure
    to show. The columns fit a screen, unless `every_column` is asked for.
    """
    rows = [_board_row(row, board) for row in board.rows]
    columns = main_columns(board, rows)
    if every_column:
        columns += further_columns(board, rows)
    rows = [_without_row_if_empty(row, columns) for row in rows]
    notes = [board.verdict, *board_notes([board])]
    return Table(
        columns,
        rows,
        caption=[_caption(board, swing)],
        headings=_headings(board, rows),
        notes=[note for note in notes if note],
    )


def further_scores_table(board: Board) -> Table:
    """Describe the figures for which the leaderboard's own table has no room."""
    rows = [_board_row(row, board) for row in board.rows]
    columns = [NAME, *further_columns(board, rows)]
    return Table(columns, [_without_row_if_empty(row, columns) for row in rows])


def board_notes(boards: Sequence[Board], directions: Sequence[str] = ()) -> list[str]:
    """Return the notes that go under these boards, each once, and the most important first.

    `directions` say where to find the runs that are on other boards.
    """
    notes = [caveat for board in boards for caveat in board.caveats]
    notes += _hindsight_notes(boards)
    notes += _unranked_notes(boards)
    for board in boards:
        notes += _coverage_notes(board)
    notes += directions
    notes += legend(boards)
    notes += [note for board in boards for note in board.pattern_notes]
    return list(dict.fromkeys(notes))


def horizons_table(horizons: Horizons, *, swing: bool = False) -> Table:
    """Describe the table that has a row for each entry, and its score at each horizon."""
    metric = horizons.boards[0].metric.name
    columns = [Column("name", "name", left_aligned=True)]
    for board in horizons.boards:
        days = counted(board.horizon, "day")
        # The scores are aligned to the left, so that their marks do not push them out of line.
        columns.append(Column(days, days, partial(cell, metric), left_aligned=True))

    tested_horizons = {board.horizon for board in horizons.boards if board.tested}
    rows = []
    for name, row_by_horizon in horizons.rows.items():
        values: dict[str, object] = {"name": name}
        marks = {}
        if any(row.entry.unverified for row in row_by_horizon.values()):
            marks["name"] = " [unverified]"
        for horizon, row in row_by_horizon.items():
            days = counted(horizon, "day")
            star = "*" if horizon in tested_horizons and row.tied_with_leader else ""
            values[days] = row.metrics[metric]
            marks[days] = star + _filled_mark(row)
        rows.append(TableRow(values, marks))

    caption = _caption(horizons.widest_board, swing, when="by days before the election")
    notes = [_HORIZON_STARS, *horizons.caveats] if tested_horizons else horizons.caveats
    if horizons.leaders:
        notes = [horizons.leaders, *notes]
    return Table(columns, rows, caption=[caption], notes=notes)


def legend(boards: Sequence[Board]) -> list[str]:
    """Return the lines that explain the columns that these boards use."""
    rows = [row for board in boards for row in board.rows]
    is_tested = any(board.tested for board in boards)
    sentences = []
    if any(isfinite(row.skill) for row in rows):
        sentences.append("vs polls: against poll_average.")
    if is_tested:
        sentences.append("Luck: 5% level, corrected for multiple tests.")
    lines: list[str] = [" ".join(sentences)] if sentences else []
    bases = {row.entry.based_on for row in rows}
    if len(bases) > 1 and any("fundamentals" in basis for basis in bases):
        lines.append("Fundamentals: past results, incumbency, the economy or the national mood.")
    if is_tested:
        lines.append(_HOW_LUCK_IS_TESTED)
    return lines


def _hindsight_notes(boards: Sequence[Board]) -> list[str]:
    if any(row.best_of > 1 for board in boards for row in board.rows):
        return ["[best of N]: chosen from a sweep with hindsight. --all shows every config."]
    return []


def _coverage_notes(board: Board) -> list[str]:
    """Say which races each entry with fewer of them shares with the leader.

    A publisher needs no note, since its row gives its years, unless it lacks some of their races.
    """
    labels_by_races = defaultdict(list)
    for row in board.partial:
        years = board.races.span(row.versus.elections)
        races_in_years = sum(board.race_counts[year] for year in row.versus.elections)
        if row.versus.n < races_in_years:
            labels_by_races[f"{row.versus.n:,} of {races_in_years:,} in {years}"].append(row.label)
        elif not row.entry.verified:
            labels_by_races[years].append(row.label)
    if not labels_by_races:
        return []
    parts = [f"{listed(labels, 3)} {races}" for races, labels in labels_by_races.items()]
    return [f"Fewer races: {'; '.join(parts)}."]


def _unranked_notes(boards: Sequence[Board]) -> list[str]:
    """Say why each entry that is not compared with the leader has no rank, and what would rank it.

    An entry that one of the boards does compare, as by a second metric, needs no note.
    """
    is_one_contest = all(board.election is None for board in boards)
    placed = {row.entry for board in boards for row in board.compared} if is_one_contest else set()
    labels_by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for board in boards:
        for row in board.unranked:
            if not row.is_partial and row.entry not in placed:
                labels_by_reason[_why_unranked(row, board)][row.label] = None
    return [
        f"{listed(list(labels), MOST_NAMES_LISTED)}: {reason}."
        for reason, labels in labels_by_reason.items()
    ]


def _why_unranked(row: Row, board: Board) -> str:
    """Return an unranked row's reason, with the option that would rank it if there is one."""
    if row.why_unranked and row.cause is Cause.NATION_ONLY:
        return f"forecasts only the nation, so see {row.why_unranked.flags}"
    if not row.lacks_metric:
        return f"not ranked, {row.reason}"
    reason = f"no {words_for(board.metric.name).name}"
    for metric in ("brier", "rmse", "accuracy"):
        if isfinite(row.metrics[metric]) and metric != board.metric.name:
            return f"{reason}, so see --metric {metric}"
    return reason


def _headings(board: Board, rows: Sequence[TableRow]) -> dict[int, str]:
    """Return the words above each group of rows after the first, by the number of rows before."""
    headings = {}
    compared_count = len(board.compared)
    if board.below:
        headings[board.line] = _BELOW_THE_LINE
    if board.partial:
        headings[len(board.ranked)] = _FEWER_RACES
    if board.ranked and not all(row.footnote_only for row in rows[compared_count:]):
        headings[compared_count] = _NOT_RANKED
    return headings


def _without_row_if_empty(row: TableRow, columns: Sequence[Column]) -> TableRow:
    """Mark a row that has no figure in these columns, so that only the notes mention it."""
    figures = [column for column in columns if not column.left_aligned]
    return row if any(row.texts(figures)) else replace(row, footnote_only=True)


def _caption(board: Board, swing: bool, when: str = "") -> str:
    """Return the board's scheme and horizon, and then what it ranks or why it ranks nothing.

    `when` replaces the words for the horizon.
    """
    has_backtests = any(row.entry.validation for row in board.rows)
    source = "forecasts" if any(row.entry.unverified for row in board.rows) else "published"
    validation = board.validation if has_backtests else None
    setting = describe_setting(validation, board.horizon, when, source=source).capitalize()
    if board.all_excluded:
        return f"{setting}. No entry here can be ranked."
    if board.units == "states" and all(row.entry.national for row in board.rows):
        return f"{setting}. No entry here forecasts the states."
    if not board.ranked:
        years = board.races.span(year for row in board.rows for year in row.elections)
        where = f"for {years}" if years else "here"
        return f"{setting}. No entry has a {board.metric.name} {where}: choose another --metric."
    caption = f"{setting}. {board.describe_scope(swing=swing)}"
    words = words_for(board.metric.name)
    if words.meaning:
        caption += f" {words.name[0].upper()}{words.name[1:]} is {words.meaning}."
    return caption


def _board_row(row: Row, board: Board) -> TableRow:
    """Turn an entry's row of a leaderboard into a table row that any medium can draw."""
    # That a run is outdated is already among its remarks, as its reason for having no rank.
    provenance = [] if row.entry.validation else row.entry.marks
    marks = {"name": name_marks(row)}
    return TableRow(row_values(row, board), marks, provenance + row.remarks, _shade(row, board))


def _shade(row: Row, board: Board) -> Shade | None:
    """Return how a page shades a leaderboard's row: as tied, worse or unranked.

    Tied means not significantly worse than the leader. Ranked rows get no shade if there are too
    few elections or rivals for a test.
    """
    if row.why_unranked:
        return _UNRANKED
    if not board.tested:
        return None
    return _TIED if row.tied_with_leader else _WORSE


def name_marks(row: Row) -> str:
    """Return the brackets that follow a row's name, such as " [outdated] [best of 12]"."""
    # That a forecast was published is said in the next column.
    marks = "" if row.entry.verified else "".join(f" [{mark}]" for mark in row.entry.marks)
    if row.best_of > 1:
        marks += f" [best of {row.best_of:,}]"
    return marks + _filled_mark(row)


def _filled_mark(row: Row) -> str:
    """Return a mark such as " [48 filled]" if the row has forecasts that are not its own."""
    return f" [{row.filled:,} filled]" if row.filled else ""
