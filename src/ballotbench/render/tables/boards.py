"""Describe a leaderboard, and the table of entries by horizons."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from math import isfinite, isnan
from string import ascii_lowercase

from ballotbench.core.text import cell, counted, listed
from ballotbench.leaderboard.advice import Advice
from ballotbench.leaderboard.board import LINE, Board, Row, describe_setting
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.reasons import Reason
from ballotbench.render.tables.table import Column, Shade, Table, TableRow
from ballotbench.scoring.metrics import IN_SAMPLE, PATTERN, Metric

MOST_NAMES_LISTED = 8
_HORIZON_STARS = "*: the leader at that horizon, and those that cannot be told apart from it."
_LEADER = Shade("level")
_TIED = Shade("level", "cannot be told apart from the leader")
_WORSE = Shade("worse", "worse than the leader")
_UNRANKED = Shade("unranked")


def _skill_text(skill: float) -> str:
    """Return a skill as a signed percentage, such as +14%."""
    return f"{skill:+z.0%}".replace("inf%", "inf")


def _interval_text(ends: tuple[float, float]) -> str:
    """Return a skill's interval in per cent, such as -1..+9; empty if it is unknown or a point."""
    low, high = ends
    if not (isfinite(low) and low < high):
        return ""
    # An end keeps its sign at 0, since that says whether the interval holds 0.
    return f"{100 * low:+.0f}..{100 * high:+.0f}"


_COLUMNS = {
    column.key: column
    for column in (
        Column("rank", "#", left_aligned=True, hint="Rank"),
        Column("name", "name", left_aligned=True, page_title="Entry", hint="Name"),
        Column("rmse", "rmse", page_title="RMSE", hint="Root mean squared error, in points"),
        Column(
            "brier", "brier", page_title="Brier", hint="Mean squared error of the win probabilities"
        ),
        Column(
            "bias", "bias", page_title="Bias", hint="Forecast minus result: plus is too Democratic"
        ),
        Column(
            "coverage_80",
            "cov80",
            page_title="In 80%",
            hint="How often the result fell inside the 80% interval",
        ),
        Column("coverage_95", "cov95"),
        Column("accuracy", "acc."),
        Column("log_loss", "log"),
        Column("pattern_rmse", "pattern"),
        Column("in_sample_rmse", "in-sample"),
        Column(
            "skill",
            "skill",
            _skill_text,
            page_title="Skill",
            hint="How much lower its error is than that of poll_average",
        ),
        Column(
            "95%",
            "95%",
            _interval_text,
            page_title="95% interval",
            hint="Of the skill, with the election as the unit of evidence",
        ),
        Column(
            "won", "won", page_title="Won", hint="Elections in which no ranked entry scored better"
        ),
    )
}


def board_table(board: Board, *, swing: bool = False) -> Table:
    """Describe a leaderboard. `swing` says that its targets are the swing states.

    The unranked rows come last, each with a letter in place of a rank and its reason as a footnote.
    """
    labels_by_reason = defaultdict(list)
    for row in board.unranked:
        labels_by_reason[row.why_unranked].append(row.label)
    letters = {reason: _footnote_letter(number) for number, reason in enumerate(labels_by_reason)}
    footnotes = {
        letters[reason]: f"{listed(labels, MOST_NAMES_LISTED)}: not ranked, {reason}."
        for reason, labels in labels_by_reason.items()
    }
    rows = [_board_row(row, board, letters) for row in board.rows]
    notes = [board.verdict, *legend([board]), *board.caveats]
    return Table(
        _board_columns(board, rows),
        rows,
        caption=[_caption(board, swing)],
        rules=[board.line],
        gaps=[len(board.ranked)],
        footnotes=footnotes,
        notes=[note for note in notes if note],
    )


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
    return Table(columns, rows, caption=[caption], notes=notes)


def legend(boards: Sequence[Board]) -> list[str]:
    """Return the lines that explain the marks and columns that these boards use."""
    rows = [row for board in boards for row in board.rows]
    has_several_elections = any(len(board.elections) > 1 for board in boards)
    lines = []
    if any(board.tested for board in boards):
        lines.append("*: the leader, and those that cannot be told apart from it.")
    if any(board.below for board in boards):
        lines.append(LINE)
    if not all(isnan(row.skill) for row in rows):
        interval = ", and its 95% interval" if has_several_elections else ""
        lines.append(f"skill: the gain over poll_average on the same targets{interval}.")
    if has_several_elections:
        lines.append("won: the elections in which it scored best.")
    if any(row.best_of > 1 for row in rows):
        lines.append("[best of N]: chosen from a sweep with hindsight. --all shows every config.")
    return [*lines, *_advice_on_metrics(boards)]


def _advice_on_metrics(boards: Sequence[Board]) -> list[Advice]:
    """Suggest another `--metric` if some entries are unranked for lack of vote shares.

    An entry with a Brier score and no RMSE gives only probabilities, and one with neither gives
    only calls. A metric that a board already ranks by is not suggested.
    """
    ranked_by = {board.metric.name for board in boards}
    unranked = [row for board in boards for row in board.unranked if not row.is_excluded]
    scores = [(row.metrics["brier"], row.metrics["rmse"]) for row in unranked if row.elections]
    only_probabilities = any(isfinite(brier) and not isfinite(rmse) for brier, rmse in scores)
    only_calls = any(isnan(brier) and isnan(rmse) for brier, rmse in scores)
    advice = []
    if only_probabilities and "brier" not in ranked_by:
        advice.append(Advice("To rank those that give only probabilities, use --metric brier."))
    if only_calls and "accuracy" not in ranked_by:
        advice.append(Advice("To rank those that give only calls, use --metric accuracy."))
    return advice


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
    return f"{setting}. {board.describe_scope(swing=swing)}"


def _board_columns(board: Board, rows: Sequence[TableRow]) -> list[Column]:
    """Return the rank, the name, and each column of figures in which some row has a figure."""
    keys = [*_metrics_shown(board.metric), "skill"]
    if len(board.elections) > 1:
        keys += ["95%", "won"]
    columns = [_COLUMNS["rank"], _COLUMNS["name"]]
    for key in keys:
        column = _COLUMNS.get(key, Column(key, key))
        if any(column.text(row.values.get(key)) for row in rows):
            columns.append(column)
    return columns


def _metrics_shown(ranked_by: Metric) -> list[str]:
    """Return the metric that ranks the board, and as many of the usual ones as fit 80 columns."""
    if ranked_by in (PATTERN, IN_SAMPLE):
        return [ranked_by.name, "rmse", "brier", "bias"]
    coverage = "coverage_95" if ranked_by.name == "coverage_95" else "coverage_80"
    return list(dict.fromkeys([ranked_by.name, "rmse", "brier", "bias", coverage]))


def _board_row(row: Row, board: Board, letters: Mapping[Reason | None, str]) -> TableRow:
    """Turn an entry's row of a leaderboard into a table row that any medium can draw.

    Its rank gets a star if it is not significantly worse than the leader. An unranked row gets a
    footnote's letter instead, which `letters` holds for each reason.
    """
    values = {
        **row.metrics,
        "rank": row.rank,
        "name": row.label,
        "skill": row.skill,
        "95%": (row.skill_low, row.skill_high),
        "won": row.won,
    }
    marks = {"name": _name_marks(row)}
    if row.why_unranked:
        marks["rank"] = letters[row.why_unranked]
    elif board.tested and row.tied_with_leader:
        marks["rank"] = "*"
    # That a run is outdated is already among its remarks, as its reason for having no rank.
    provenance = [] if row.entry.validation else row.entry.marks
    remarks = provenance + row.remarks
    return TableRow(values, marks, remarks, _shade(row, board), footnote_only=not row.elections)


def _shade(row: Row, board: Board) -> Shade | None:
    """Return how a page shades a leaderboard's row: as leader, tied, worse or unranked.

    Tied means not significantly worse than the leader. Ranked rows get no shade if there are too
    few elections or rivals for a test.
    """
    if row.why_unranked:
        return _UNRANKED
    if not board.tested:
        return None
    if row is board.ranked[0]:
        return _LEADER
    return _TIED if row.tied_with_leader else _WORSE


def _name_marks(row: Row) -> str:
    """Return the brackets that follow a row's name, such as " [outdated] [best of 12]"."""
    marks = "".join(f" [{mark}]" for mark in row.entry.marks)
    if row.best_of > 1:
        marks += f" [best of {row.best_of:,}]"
    return marks + _filled_mark(row)


def _filled_mark(row: Row) -> str:
    """Return a mark such as " [48 filled]" if the row has forecasts that are not its own."""
    return f" [{row.filled:,} filled]" if row.filled else ""


def _footnote_letter(number: int) -> str:
    """Return the mark of a footnote, counted from 0: a to z, then aa to zz, and so on."""
    rounds, position = divmod(number, len(ascii_lowercase))
    return ascii_lowercase[position] * (rounds + 1)
