"""Making leaderboards by group and across offices, for Python and for the command alike."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ballotbench.api.bundles import swing_targets
from ballotbench.api.datasets import Data
from ballotbench.api.groupings import find_grouping, other_data_notes
from ballotbench.api.leaderboards import (
    LeaderboardRequest,
    chosen_entries,
    find_filler,
    make_leaderboard,
)
from ballotbench.api.publishers import published_entries
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.leaderboard.across_offices import rank_across_offices
from ballotbench.leaderboard.board import describe_setting
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.grouped_board import GroupedBoard, rank_by_group, rows_to_group
from ballotbench.leaderboard.offices_board import OfficesBoard
from ballotbench.offices import office_names
from ballotbench.scoring.metrics import find_metric


class GroupedLeaderboard(NamedTuple):
    """The boards of the groups, and the error of each file that could not be read."""

    grouped: GroupedBoard
    unread: list[str]


def make_grouped_leaderboard(
    request: LeaderboardRequest, horizon: int, by: str, data: Data = None
) -> GroupedLeaderboard:
    """Rank the requested runs, files and publishers within each group of the board's races."""
    if request.each_election:
        raise UserError("--by and --each-election both split the races. Give one of them.")
    (board,), unread = make_leaderboard(request, horizon)
    # A run whose file is lost can be ranked on its stored scores, but not on a part of its races.
    lost = {row.entry: row.entry.problem() for row in rows_to_group(board) if row.entry.problem()}
    if lost:
        for problem in lost.values():
            request.report_reading(f"Left out: {problem}")
        readable = [entry for entry in chosen_entries(request) if not entry.problem()]
        request = replace(request, entries=readable, models=None)
        (board,), unread = make_leaderboard(request, horizon)
    if not board.ranked:
        setting = describe_setting(board.validation, horizon)
        problem = f"No entry is ranked by {board.metric.name} here ({setting}), so none is grouped."
        raise UserError("\n".join([f"{problem} The board without --by says why.", *unread]))

    entries = [row.entry for row in rows_to_group(board)]
    filler = find_filler(request, entries, horizon) if request.fill else None
    grouping = find_grouping(by, entries, data)
    board = replace(board, notes=[*other_data_notes(by, entries, data), *board.notes])
    return GroupedLeaderboard(rank_by_group(board, grouping, filler), unread)


def make_offices_leaderboard(request: LeaderboardRequest, horizon: int) -> OfficesBoard:
    """Rank the models that ran in every office of which the request has a run on this board."""
    _refuse_options_of_one_office(request)
    setting = describe_setting(request.validation, horizon)

    def is_on_board(entry: Entry) -> bool:
        return entry.validation in (None, request.validation) and entry.horizon == horizon

    # The offices are those of all the runs, so that choosing models does not change the races.
    with_runs = {entry.races.office.name for entry in request.entries}
    on_board = {entry.races.office.name for entry in request.entries if is_on_board(entry)}
    offices = [name for name in office_names() if name in on_board]
    offices += sorted(on_board - set(offices))
    if not offices:
        raise UserError(f"No run is on this board ({setting}). Make some, or choose another.")

    chosen = defaultdict(list)
    for entry in filter(is_on_board, chosen_entries(request)):
        chosen[entry.races.office.name].append(entry)
    if missing := [office for office in offices if office not in chosen]:
        raise UserError(
            f"None of those models has a run for {' or '.join(missing)}. "
            "Run one there, or choose one --office."
        )
    if request.published:
        for office in offices:
            chosen[office] += published_entries([horizon], request.validation, office)
    board = rank_across_offices(
        {office: chosen[office] for office in offices},
        find_metric(request.metric),
        validation=request.validation,
        horizon=horizon,
        elections=request.elections,
        targets={office: swing_targets(office) for office in offices} if request.swing else None,
        common=request.common,
        fold=request.fold,
    )
    if elsewhere := sorted(with_runs - on_board):
        note = f"The runs for {listed(elsewhere)} have another scheme or horizon, and do not count."
        board = replace(board, notes=[note, *board.notes])
    return board


def grouped_frame(grouped: GroupedBoard, *, swing: bool) -> pd.DataFrame:
    """Return the DataFrame that `rank` gives with `by`: a row for each group and name."""
    table = pd.DataFrame(grouped.records()).astype({"rank": "Int64", "won": "Int64"})
    scope = grouped.describe_scope(swing=swing)
    table.attrs = {"scope": scope, "verdict": grouped.verdict, "caveats": grouped.whole.caveats}
    return table


def offices_frame(board: OfficesBoard, *, swing: bool) -> pd.DataFrame:
    """Return the DataFrame that `rank` gives across offices, with a row for every name."""
    table = pd.DataFrame(board.records()).astype({"rank": "Int64", "won": "Int64", "n": "Int64"})
    scope = board.describe_scope(swing=swing)
    table.attrs = {"scope": scope, "verdict": board.verdict, "caveats": board.caveats}
    return table


def _refuse_options_of_one_office(request: LeaderboardRequest) -> None:
    """Raise a UserError for an option that has a meaning only within a single office."""
    if request.files or request.paths:
        raise UserError(
            "A file forecasts one office. Choose that --office, or record a file for each with "
            "`ballotbench score FILE --office OFFICE --name NAME`, under one name."
        )
    is_given = {
        "--units nation": request.units != "states",
        "--fill": request.fill is not None,
        "--each-election": request.each_election,
    }
    for option, given in is_given.items():
        if given:
            raise UserError(f"{option} works within one office. Drop it, or choose one --office.")
