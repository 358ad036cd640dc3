"""Making leaderboards from entries, files and publishers, for Python and for the command alike."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from ballotbench.api.bundles import poll_average, swing_targets
from ballotbench.api.forecast_files import FileEntries
from ballotbench.api.publishers import published_entries
from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.text import listed
from ballotbench.data.dataset import bundled
from ballotbench.leaderboard.board import Board
from ballotbench.leaderboard.entry import Entry, of_models
from ballotbench.leaderboard.horizons import Horizons, by_horizon
from ballotbench.leaderboard.ranking import rank, rank_each_election
from ballotbench.leaderboard.skill import BASELINE
from ballotbench.leaderboard.trust import why_excluded
from ballotbench.readers.cells.hints import HINT_NAMES
from ballotbench.readers.formats.files import Source
from ballotbench.scoring.metrics import MetricLike
from ballotbench.sources.catalog import MissingSourceError
from ballotbench.sources.published import PublishersFiles

_FILLERS_LISTED = 8


@dataclass(frozen=True, kw_only=True)
class LeaderboardRequest:
    """What to rank, and how. The fields without a note are the keywords of `ballotbench.rank`."""

    entries: Sequence[Entry]
    """Stored runs, or the backtests and forecasts of a Python session."""
    files: Mapping[str, Source] = field(default_factory=dict)
    """Forecast files and DataFrames by name. Each must be readable."""
    paths: Sequence[str | Path] = ()
    """Forecast files and folders. One that cannot be read does not stop the others."""
    hints: Mapping[str, Any] = field(default_factory=dict)
    """How to read every one of the files."""
    verbose: bool = True
    """Whether to report all of how each file was read, or only what was guessed or left out."""
    office: str
    validation: str
    metric: MetricLike
    elections: Collection[int] | int | str | None
    swing: bool
    units: str
    common: bool
    fold: bool
    models: str | None
    published: bool | None
    fill: str | None
    each_election: bool = False
    report_reading: Callable[[str], None]
    """Is called with each note on how a file was read, before any ranking can fail."""
    wait_for_publishers: Callable[[], PublishersFiles] | None = None
    """Returns the publishers' files, if another process is already reading them."""

    def __post_init__(self) -> None:
        for name in self.hints:
            check_choice("keyword", name, HINT_NAMES)
        if self.hints and not (self.files or self.paths):
            hint = next(iter(self.hints))
            raise UserError(f"The hint {hint} says how to read files. Name some, or leave it out.")


class Leaderboard(NamedTuple):
    """The boards of one horizon, and the error of each file that could not be read."""

    boards: list[Board]
    unread: list[str]


class HorizonLeaderboard(NamedTuple):
    """The boards of several horizons, and the error of each file that could not be read."""

    horizons: Horizons
    unread: list[str]


class _Competitors(NamedTuple):
    """All the entries to rank, the elections to rank them on, and the unreadable files' errors."""

    entries: list[Entry]
    elections: Collection[int] | int | str | None
    unread: list[str]


def make_leaderboard(
    request: LeaderboardRequest,
    horizon: int,
    fallback_metrics: Sequence[str] = (),
    *,
    add_published_years: bool = False,
) -> Leaderboard:
    """Rank the requested runs, files and publishers at one horizon, in days before the election.

    There is one ranked table, or board, unless the request asks for one for each election. With
    `add_published_years`, those follow the one board if the publishers were asked for and no
    elections were.

    A file of probabilities alone has no RMSE, for example. So each of the `fallback_metrics` adds a
    board if it ranks a file that the boards before it could not.
    """
    entries, elections, unread = _gather_competitors(request, [horizon])
    options = _ranking_options(request)
    options.update(horizon=horizon, elections=elections)
    if request.fill:
        options["fill"] = find_filler(request, entries, horizon)
    if request.each_election:
        boards = rank_each_election(entries, request.metric, **options)
        if boards:
            return Leaderboard(boards, unread)
    boards = [rank(entries, request.metric, **options)]
    has_publishers = any(row.entry.verified for row in boards[0].rows)
    if add_published_years and request.published and has_publishers and elections is None:
        boards += rank_each_election(entries, request.metric, **options)
    for metric in fallback_metrics:
        if _would_rank_another_file(metric, boards):
            boards.append(rank(entries, metric, **options))
    return Leaderboard(boards, unread)


def make_horizon_leaderboard(
    request: LeaderboardRequest, horizons: Sequence[int] | None
) -> HorizonLeaderboard:
    """Rank the requested entries at several horizons, to show how they gain as the vote nears.

    Every horizon is scored on the same races, so that the scores can be compared. Without
    `horizons`, all those at which the request has a backtest or a forecast are taken.
    """
    if request.each_election:
        raise UserError("--each-election needs a single horizon. Give one, as in --horizon 30.")
    in_scheme = [e for e in chosen_entries(request) if e.validation in (None, request.validation)]
    file_horizons = horizons or sorted({entry.horizon for entry in in_scheme}) or [1]
    entries, elections, unread = _gather_competitors(request, file_horizons)
    ranked = by_horizon(
        entries,
        request.metric,
        horizons=horizons,
        elections=elections,
        fill=partial(find_filler, request, entries) if request.fill else None,
        **_ranking_options(request),
    )
    return HorizonLeaderboard(ranked, unread)


def _ranking_options(request: LeaderboardRequest) -> dict[str, Any]:
    """Return the keywords that ranking at one horizon and at several have in common."""
    return {
        "validation": request.validation,
        # The races to score, where None means all of them.
        "targets": swing_targets(request.office) if request.swing else None,
        "units": request.units,
        "common": request.common,
        "fold": request.fold,
    }


def chosen_entries(request: LeaderboardRequest) -> list[Entry]:
    """Return the request's entries, or only those of the models that it names."""
    if request.entries and request.models is not None:
        return of_models(request.entries, request.models)
    return list(request.entries)


def _gather_competitors(request: LeaderboardRequest, horizons: Sequence[int]) -> _Competitors:
    """Collect all that is to be ranked at these horizons: runs, forecast files and publishers.

    If there are files and the user named no elections, the files decide them: students' forecasts
    of 2024 are ranked on 2024. Files given as paths are joined by the publishers of those
    elections, unless the user said otherwise.
    """
    entries = chosen_entries(request)
    elections = request.elections
    unread = []
    if request.files or request.paths:
        files = _read_files(request, horizons)
        entries += files.entries
        elections = files.elections_to_rank()
        unread = files.unread
        if request.paths and request.published is None:
            entries += _publishers_if_fetched(request, horizons, elections)
    if request.published:
        entries += _all_publishers(request, horizons)
    return _Competitors(entries, elections, unread)


def _read_files(request: LeaderboardRequest, horizons: Sequence[int]) -> FileEntries:
    """Read the request's files and folders into entries, and report how each file was read."""
    elections = bundled(request.office).races.parse_elections(request.elections)
    files = FileEntries(
        request.office,
        request.validation,
        horizons,
        request.units,
        elections,
        request.hints,
        request.verbose,
    )
    for name, source in request.files.items():
        files.add_file(name, source)
    if request.paths:
        files.add_paths(request.paths)
    for line in files.reading:
        request.report_reading(line)
    return files


def _publishers_if_fetched(
    request: LeaderboardRequest, horizons: Sequence[int], elections: Collection[int]
) -> list[Entry]:
    """Return the professionals' forecasts of these elections, to set beside a user's files.

    The user did not ask for them, so if they are not downloaded there is only a hint, and no error.
    """
    try:
        publishers = published_entries(
            horizons, request.validation, request.office, request.wait_for_publishers
        )
    except MissingSourceError:
        request.report_reading("To add the professionals, run `ballotbench data fetch published`.")
        return []
    return [entry for entry in publishers if set(entry.forecast.elections) & set(elections)]


def _all_publishers(request: LeaderboardRequest, horizons: Sequence[int]) -> list[Entry]:
    """Return every publisher's entries, with a warning for each horizon at which there is none."""
    publishers = published_entries(
        horizons, request.validation, request.office, request.wait_for_publishers
    )
    for horizon in sorted(set(horizons) - {entry.horizon for entry in publishers}):
        logging.getLogger("ballotbench").warning(
            f"No publisher has a forecast from {horizon} days before an election."
        )
    return publishers


def find_filler(request: LeaderboardRequest, competitors: Sequence[Entry], horizon: int) -> Entry:
    """Return the entry named by `request.fill`, whose forecasts go where another entry has none.

    That lets a forecast of only some states be ranked on all of them. The entry is the newest of
    that name at this horizon and validation scheme, even one that `request.models` keeps off the
    leaderboard. The poll average need not have been run, since it can be computed here.
    """
    name = request.fill
    candidates = [
        entry
        for entry in [*competitors, *request.entries]
        if entry.horizon == horizon and entry.validation in (None, request.validation)
    ]
    namesakes = [entry for entry in candidates if name in (entry.name, entry.family)]
    newest = max(namesakes, key=lambda entry: entry.started, default=None)
    if newest and not newest.exclusion:
        return newest
    if name == BASELINE:
        baseline = poll_average(horizon, request.validation, request.office)
        if baseline:
            return Entry.of(BASELINE, baseline, horizon=horizon, validation=request.validation)
    if newest:
        raise UserError(f"Cannot fill from '{name}'. {why_excluded(newest, newest.name)}")
    choices = listed(sorted({BASELINE, *(entry.family for entry in candidates)}), _FILLERS_LISTED)
    raise UserError(f"There is no '{name}' on this board to fill from. Choose from {choices}.")


def _would_rank_another_file(metric: str, boards: Sequence[Board]) -> bool:
    """Return whether one more leaderboard, by this metric, would rank a file that is left out.

    A file that gives only probabilities has no RMSE, for example, and so is unranked on the
    `boards` so far. It does have a Brier score.
    """
    already_compared = {row.entry for board in boards for row in board.compared}
    for row in boards[-1].unranked:
        is_unranked_file = bool(row.entry.file) and row.entry not in already_compared
        if is_unranked_file and row.lacks_metric and isfinite(row.metrics[metric]):
            return True
    return False
