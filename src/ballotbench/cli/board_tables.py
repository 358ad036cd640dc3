"""Print leaderboards, and the table of entries by horizons, in each `--format`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import nan
from typing import Any

from ballotbench.cli.output import (
    echo,
    is_verbose,
    note,
    paragraph,
    print_described,
    print_records,
    prose_printer,
)
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.advice import Advice, Detail, board_flags, office_flag
from ballotbench.leaderboard.board import Board, Row, describe_setting
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.leaderboard.trust import RERUN
from ballotbench.render.tables import latex, markdown, terminal
from ballotbench.render.tables.board_columns import SCREEN_WIDTH
from ballotbench.render.tables.boards import (
    MOST_NAMES_LISTED,
    board_notes,
    board_table,
    further_scores_table,
    horizons_table,
)
from ballotbench.render.tables.table import Column, Record, Table
from ballotbench.scoring.summary import HEADLINE

MOST_NOTE_LINES = 6
_ONE_ELECTION = "One election cannot show which is really better. Pool some with --elections."


def print_boards(
    boards: Sequence[Board], output_format: str, *, swing: bool, note_lines_used: int = 0
) -> None:
    """Print one or more leaderboards, followed by their notes, each only once.

    There are several if each election, or a second metric, has its own. `swing` says that only the
    swing states were scored, for the caption. Sentences go to standard error unless the format is
    `table`, so that the data can be piped to a file. A LaTeX table also holds its own notes.
    `note_lines_used` counts the notes that the command has printed already.
    """
    if _is_by_election(boards):
        shown = [board for board in boards if board.ranked]
    else:
        # Boards of single elections that follow the main one are there only for JSON and CSV.
        shown = [board for board in boards if board.rows and board.election is None]
    for board in shown:
        _print_board(board, output_format, swing)
    if output_format == "markdown" and any(board.rows for board in boards):
        echo(markdown.draw(_as_one_table(boards), titled=True))
    elif output_format in ("json", "csv"):
        print_records(_board_records(boards), output_format)

    print_prose = prose_printer(output_format)
    in_full = is_verbose() or not shown
    notes = board_notes(shown, [] if in_full else _other_boards_in_brief(boards[0]))
    if _is_by_election(boards):
        notes = [*_elections_without_metric(boards), _ONE_ELECTION, *notes]
    scored_entries = [row.entry for board in shown for row in board.rows if row.elections]
    scored_entries = list(dict.fromkeys(scored_entries))
    if in_full:
        for text in notes:
            print_prose(paragraph(text, "  "))
        print_entry_notes(scored_entries)
        for line in _directions_to_other_boards(boards[0]):
            print_prose(paragraph(line, "    "))
        return
    notes += [Detail(text) for entry in scored_entries for text in entry.notes]
    for text in brief_notes(notes, "more scores", note_lines_used):
        print_prose(paragraph(text, "  "))


def print_horizons(horizons: Horizons, output_format: str, *, swing: bool) -> None:
    """Print each entry's score at each horizon, that is, each number of days before the vote.

    CSV has a row for each entry, and JSON a record for each entry and horizon.
    """
    if output_format == "json":
        records = [row.to_dict() for board in horizons.boards for row in board.rows]
    else:
        records = _horizon_records(horizons)
    table = horizons_table(horizons, swing=swing)
    if not is_verbose() and output_format != "latex":
        table = replace(table, notes=brief_notes(table.notes))
    print_described(table, output_format, records)


def brief_notes(notes: Sequence[str], more: str = "", lines_used: int = 0) -> list[str]:
    """Return the first notes that fit in a few lines, and then one that says what is held back.

    Background is always held back. `more` is what else `--verbose` would add.
    """
    kept = []
    lines_left = MOST_NOTE_LINES - lines_used - 1
    for text in sorted(notes, key=_is_optional_advice):
        line_count = len(terminal.wrap(text, "  ", SCREEN_WIDTH).splitlines())
        if not isinstance(text, Detail) and line_count <= lines_left:
            kept.append(text)
            lines_left -= line_count
    additions = [more] if more else []
    if len(kept) < len(notes):
        additions.append(counted(len(notes) - len(kept), "more note"))
    if additions:
        kept.append(f"--verbose adds {listed(additions)}.")
    return kept


def _is_optional_advice(text: str) -> bool:
    return isinstance(text, Advice) and text != RERUN


def print_entry_notes(entries: Sequence[Entry]) -> None:
    """Print on standard error the notes that these entries were made with."""
    for entry in entries:
        if entry.notes:
            note(paragraph(f"{entry.name}: {' '.join(entry.notes)}", "  "))


def _is_by_election(boards: Sequence[Board]) -> bool:
    """Return whether these boards are a series with one board for each election."""
    return boards[0].election is not None


def _print_board(board: Board, output_format: str, swing: bool) -> None:
    """Print one leaderboard, under its verdict on whether the leader's lead is more than luck.

    In JSON, CSV and Markdown the caller prints all the leaderboards' rows together, so only the
    caption and the verdict are printed here.
    """
    table = board_table(board, swing=swing)
    if output_format == "latex":
        if not is_verbose():
            notes = [text for text in table.notes if not isinstance(text, Detail)]
            table = replace(table, notes=notes)
        echo(latex.draw(table))
        return
    print_prose = prose_printer(output_format)
    print_prose(paragraph(" ".join(table.caption)))
    # In a board for each election, the verdict would be much the same every time.
    if board.verdict and board.election is None:
        print_prose("")
        print_prose(paragraph(board.verdict))
    print_prose("")
    if output_format == "table":
        tables = [table, further_scores_table(board)] if is_verbose() else [table]
        for figures in tables:
            if figures.rows_with_figures:
                terminal.draw_rows(figures)
                echo()


def _as_one_table(boards: Sequence[Board]) -> Table:
    """Stack several leaderboards in one table for Markdown, with any election as a column."""
    columns = {}
    if _is_by_election(boards):
        columns["election"] = Column("election", "election")
    rows = []
    for board in boards:
        table = board_table(board, every_column=is_verbose())
        columns |= {column.key: column for column in table.columns}
        for row in table.rows:
            rows.append(replace(row, values={**row.values, "election": board.election}))
    return Table(list(columns.values()), rows)


def _board_records(boards: Sequence[Board]) -> list[Record]:
    """Return the leaderboards' rows as records for JSON and CSV.

    A run of another validation scheme or horizon cannot be ranked here. So that it does not
    silently vanish, it gets a record with no scores, and with the flags that would rank it.
    """
    records: list[Record] = []
    for board in boards:
        election = {"election": board.election} if boards[-1].election else {}
        records += [election | row.to_dict() for row in board.rows]
    no_scores = dict.fromkeys(HEADLINE, nan)
    for entry in boards[0].elsewhere:
        reason = Reason(Cause.OTHER_BOARD, flags=_flags_to_rank(entry, boards[0].units))
        records.append(Row(entry, entry.name, [], no_scores, why_unranked=reason).to_dict())
    return records


def _horizon_records(horizons: Horizons) -> list[dict[str, Any]]:
    """Return a CSV row for each entry, with four columns for each horizon, such as `rmse_30`."""
    keys = (horizons.boards[0].metric.name, "tied_with_leader", "filled", "verified")
    records = []
    for name, row_by_horizon in horizons.rows.items():
        record: dict[str, Any] = {"name": name}
        for board in horizons.boards:
            row = row_by_horizon.get(board.horizon)
            fields = row.to_dict() if row else {}
            record |= {f"{key}_{board.horizon}": fields.get(key) for key in keys}
        records.append(record)
    return records


def _elections_without_metric(boards: Sequence[Board]) -> list[str]:
    """Return the note that names the elections in which no forecast has the metric, if any.

    When each election has its own leaderboard, those are not printed, and this says why. The usual
    cause is that the publishers gave only probabilities that year, which have no RMSE.
    """
    years = [board.election for board in boards if board.election and not board.ranked]
    if not years:
        return []
    metric = boards[0].metric.name
    remedy = "" if metric == "brier" else ": `--metric brier` ranks their probabilities"
    return [f"The forecasts of {boards[0].races.span(years)} have no {metric} here{remedy}."]


def _other_boards_in_brief(board: Board) -> list[str]:
    """Return the note that gives the flags of the stored runs' other boards, if there are any."""
    entries = sorted(board.elsewhere, key=lambda entry: (entry.horizon, entry.name))
    flags = list(dict.fromkeys(_flags_to_rank(entry, board.units) for entry in entries))
    return [f"Other runs are ranked by {listed(flags, 3)}."] if flags else []


def _directions_to_other_boards(board: Board) -> list[str]:
    """Return lines that tell the user how to see the stored runs that this leaderboard omits.

    A leaderboard ranks the runs of one validation scheme and horizon. The others are counted here
    under the command-line flags that would show them.
    """
    if not board.elsewhere:
        return []
    models_by_flags = defaultdict(list)
    for entry in sorted(board.elsewhere, key=lambda entry: (entry.horizon, entry.name)):
        models_by_flags[_flags_to_rank(entry, board.units)].append(entry.model or entry.name)
    lines = []
    if not board.rows:
        setting = describe_setting(board.validation, board.horizon)
        lines.append(f"No run is on this board ({setting}).")
    lines.append("Runs of another scheme or horizon are on other boards. Ask for them with:")
    for flags, models in models_by_flags.items():
        distinct_models = listed(list(dict.fromkeys(models)), MOST_NAMES_LISTED)
        lines.append(f"  {flags}: {counted(len(models), 'run')} of {distinct_models}")
    return lines


def _flags_to_rank(entry: Entry, units: str) -> str:
    """Return the flags with which `ballotbench leaderboard` would rank this entry.

    `units` is what the user is ranking now, `states` or `nation`. It is kept unless the entry
    forecasts only the nation.
    """
    units = "nation" if entry.national else units
    flags = board_flags(entry.validation, entry.horizon, units) + office_flag(entry.races)
    # The default board needs no flags, but an empty string would tell the reader nothing.
    return flags.strip() or "--validation loeo --horizon 1"
