"""Print leaderboards, and the table of entries by horizons, in each `--format`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import nan
from typing import Any

from ballotbench.cli.output import (
    echo,
    note,
    paragraph,
    print_described,
    print_records,
    prose_printer,
)
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.advice import board_flags, office_flag
from ballotbench.leaderboard.board import Board, Row, describe_setting
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.render.tables import latex, markdown, terminal
from ballotbench.render.tables.boards import MOST_NAMES_LISTED, board_table, horizons_table, legend
from ballotbench.render.tables.table import Column, Record, Table
from ballotbench.scoring.summary import HEADLINE

_ONE_ELECTION = "One election cannot show which is really better. Pool some with --elections."


def print_boards(boards: Sequence[Board], output_format: str, *, swing: bool) -> None:
    """Print one or more leaderboards, followed by their legend and caveats, each only once.

    There are several if each election, or a second metric, has its own. `swing` says that only the
    swing states were scored, for the caption. Sentences go to standard error unless the format is
    `table`, so that the data can be piped to a file. A LaTeX table also holds its own notes.
    """
    if _is_by_election(boards):
        shown = [board for board in boards if board.ranked]
    else:
        shown = [board for board in boards if board.rows]
    for board in shown:
        _print_board(board, output_format, swing)
    if output_format == "markdown" and any(board.rows for board in boards):
        echo(markdown.draw(_as_one_table(boards)))
    elif output_format in ("json", "csv"):
        print_records(_board_records(boards), output_format)

    print_prose = prose_printer(output_format)
    if sentence := _elections_without_metric(boards):
        print_prose(paragraph(sentence))
    for text in _shared_notes(shown, with_legend=output_format == "table"):
        print_prose(paragraph(text, "  "))
    scored_entries = [row.entry for board in shown for row in board.rows if row.elections]
    print_entry_notes(list(dict.fromkeys(scored_entries)))
    for line in _directions_to_other_boards(boards[0]):
        print_prose(paragraph(line, "    "))


def print_horizons(horizons: Horizons, output_format: str, *, swing: bool) -> None:
    """Print each entry's score at each horizon, that is, each number of days before the vote.

    CSV has a row for each entry, and JSON a record for each entry and horizon.
    """
    if output_format == "json":
        records = [row.to_dict() for board in horizons.boards for row in board.rows]
    else:
        records = _horizon_records(horizons)
    print_described(horizons_table(horizons, swing=swing), output_format, records)


def print_entry_notes(entries: Sequence[Entry]) -> None:
    """Print on standard error the notes that these entries were made with."""
    for entry in entries:
        if entry.notes:
            note(paragraph(f"{entry.name}: {' '.join(entry.notes)}", "  "))


def _is_by_election(boards: Sequence[Board]) -> bool:
    """Return whether these boards are a series with one board for each election."""
    return any(board.election is not None for board in boards)


def _print_board(board: Board, output_format: str, swing: bool) -> None:
    """Print one leaderboard, and its verdict on whether the leader's lead is more than luck.

    In JSON, CSV and Markdown the caller prints all the leaderboards' rows together, so only the
    caption and the verdict are printed here.
    """
    table = board_table(board, swing=swing)
    if output_format == "latex":
        echo(latex.draw(table))
        return
    print_prose = prose_printer(output_format)
    if output_format == "table":
        # The notes are printed once, after the last board.
        terminal.draw(replace(table, notes=()))
        if not table.footnotes:
            echo()
    else:
        print_prose(paragraph(" ".join(table.caption)))
    # In a board for each election, the verdict would be the same sentence every time.
    if board.verdict and board.election is None:
        print_prose(paragraph(board.verdict))
    print_prose("")


def _as_one_table(boards: Sequence[Board]) -> Table:
    """Stack several leaderboards in one table for Markdown, with any election as a column."""
    columns = {}
    if _is_by_election(boards):
        columns["election"] = Column("election", "election")
    rows = []
    for board in boards:
        table = board_table(board)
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
        election = {"election": board.election} if board.election else {}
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


def _elections_without_metric(boards: Sequence[Board]) -> str:
    """Return a sentence naming the elections in which no forecast has the chosen metric, or "".

    When each election has its own leaderboard, those are not printed, and this says why. The usual
    cause is that the publishers gave only probabilities that year, which have no RMSE.
    """
    years = [board.election for board in boards if board.election and not board.ranked]
    if not years:
        return ""
    metric = boards[0].metric.name
    remedy = "" if metric == "brier" else ": `--metric brier` ranks their probabilities"
    return f"The forecasts of {boards[0].races.span(years)} have no {metric} here{remedy}."


def _shared_notes(boards: Sequence[Board], with_legend: bool) -> list[str]:
    """Return the notes to print once under all the leaderboards, and not under each.

    They are the legend of marks and columns, if it is wanted, and every distinct caveat.
    """
    notes = []
    if with_legend:
        if _is_by_election(boards):
            notes.append(_ONE_ELECTION)
        notes += legend(boards)
    return [*notes, *dict.fromkeys(caveat for board in boards for caveat in board.caveats)]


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
