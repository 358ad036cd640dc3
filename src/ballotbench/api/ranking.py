"""Setting forecasts side by side: the leaderboard as a DataFrame."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ballotbench.api.datasets import Data
from ballotbench.api.displays import (
    shown_as_boards,
    shown_as_groups,
    shown_as_horizons,
    shown_as_offices,
)
from ballotbench.api.entries import (
    BoardSetting,
    entries_from_python,
    is_backtest,
    office_of,
    require_dict,
)
from ballotbench.api.grouped_boards import (
    grouped_frame,
    make_grouped_leaderboard,
    make_offices_leaderboard,
    offices_frame,
)
from ballotbench.api.groupings import check_grouping_options
from ballotbench.api.leaderboards import (
    LeaderboardRequest,
    make_horizon_leaderboard,
    make_leaderboard,
)
from ballotbench.api.results import ForecastLike
from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.leaderboard.board import Board
from ballotbench.leaderboard.entry import Entry
from ballotbench.offices import ALL_OFFICES
from ballotbench.readers.formats.files import Source
from ballotbench.scoring.metrics import MetricLike

Elections: TypeAlias = Collection[int] | int | str | None
Paths: TypeAlias = str | Path | Sequence[str | Path]

_LONGEST_HORIZON = 1461
"""The days in four years."""


class _Inputs(NamedTuple):
    """The `entries` argument of `rank` or `by_horizon`, sorted by kind."""

    in_memory: list[tuple[str, ForecastLike]]
    """Backtests and forecasts, each with its name."""
    files: dict[str, Source]
    """Files and DataFrames, by name."""
    paths: list[str | Path]
    """Files and folders that were given without names."""


def rank(
    entries: Mapping[str, ForecastLike | Sequence[ForecastLike] | Source] | Paths,
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    swing: bool = False,
    common: bool = False,
    units: str = "states",
    fill: str | None = None,
    published: bool | None = None,
    each_election: bool = False,
    models: str | None = None,
    fold: bool = False,
    validation: str | None = None,
    horizon: int | None = None,
    office: str | None = None,
    by: str | None = None,
    data: Data = None,
    **hints: Any,
) -> pd.DataFrame:
    """Make the leaderboard.

    Args:
        entries: By name: backtests of one scheme and horizon, published forecasts, files and
            DataFrames. Or a folder or a list of files.
        metric: A built-in's name, or your own: see `Metric`.
        elections: Rank on these only. A single year is also that of a file that names none.
        swing: Rank on the races that were close in the election before.
        common: Rank on the races that every entry covers.
        units: `states`, or `nation` to rank every entry's national forecast.
        fill: `poll_average`, or an entry's name, whose forecasts complete the partial ones.
        published: Whether the fetched professionals join. By default they join a folder or a
            list of files.
        each_election: Rank each election by itself.
        models: Of the backtests and forecasts, rank only those of these names, as in `"a,b"`.
            With `fold`, name them by their first word.
        fold: Keep only the best of a sweep, as the command does without `--all`. A sweep is over
            ten backtests whose names begin with the same word, such as `net alpha=1`.
        validation, horizon: Rank only the backtests of this scheme and horizon, and take dated
            files as of this horizon. By default they are those of the first backtest.
        office: The office that the files forecast. By default the other entries', or president.
            `all` ranks across offices, and each name then has a list of backtests, one for each.
        by: Rank within groups of races: `polled`, `closeness`, `region`, `era` or a feature's
            name. There is then a row for each `group` and `name`, with the group's `leader`.
        data: Your own dataset or folder, from which `by` takes its groups.
        hints: How to read every one of the files, as for `score`: `ignore=["notes"]`, for one.

    Returns:
        A row for each entry: `rank` (or the `reason` for none), `name`, `elections`, each metric,
        `n`, `skill` from `skill_low` to `skill_high`, `won`, `tied_with_leader` (above the line),
        `p_value`, `filled`, `left_out`, `verified` and `based_on`, after the `election` if each is
        ranked by itself. To compare rows with different races, use `shared_score` and
        `leader_score`, which are of the `shared_n` races that a row shares with the leader, their
        gap `vs_leader`, and `could_be_luck`. Its `attrs` hold the `scope`, the `verdict`, the
        `caveats`, the `reading` of any files, and why any of a folder are `unread`.
    """
    check_grouping_options(by, data, units, office)
    inputs = _sort_inputs(entries, allow_lists=office == ALL_OFFICES)
    ready, setting = _entries_in_setting(inputs.in_memory, validation, horizon)
    reading: list[str] = []
    request = LeaderboardRequest(
        entries=_grouped_into_sweeps(ready) if fold else ready,
        files=inputs.files,
        paths=inputs.paths,
        hints=hints,
        office=office_of(ready, office),
        validation=setting.validation,
        metric=metric,
        elections=elections,
        swing=swing,
        units=units,
        common=common,
        fold=fold,
        models=models,
        published=published,
        fill=fill,
        each_election=each_election,
        report_reading=reading.append,
    )
    _check_one_setting(ready, setting)
    unread: list[str] = []
    if office == ALL_OFFICES:
        _check_one_entry_per_office(ready)
        board = make_offices_leaderboard(request, setting.horizon)
        table = shown_as_offices(offices_frame(board, swing=swing), board, swing)
    elif by is not None:
        grouped, unread = make_grouped_leaderboard(request, setting.horizon, by, data)
        table = shown_as_groups(grouped_frame(grouped, swing=swing), grouped, swing)
    else:
        boards, unread = make_leaderboard(request, setting.horizon)
        table = shown_as_boards(_table_of_boards(boards), boards, swing)
    _warn_of_unread(unread)
    table.attrs |= {"reading": reading, "unread": unread}
    return table


def by_horizon(
    entries: Mapping[str, Sequence[ForecastLike] | Source] | Paths,
    metric: MetricLike = "rmse",
    *,
    horizons: Sequence[int] | None = None,
    elections: Elections = None,
    swing: bool = False,
    common: bool = False,
    units: str = "states",
    fill: str | None = None,
    published: bool | None = None,
    models: str | None = None,
    fold: bool = False,
    validation: str | None = None,
    office: str | None = None,
    **hints: Any,
) -> pd.DataFrame:
    """Score models at several horizons, all on the same races.

    Args:
        entries: By name, a list of backtests of one scheme, one for each horizon, or a dated
            file. Or a folder or a list of dated files.
        metric: As for `rank`. `in_sample_rmse` is a metric too.
        horizons: The days before the election to score at. By default those of the backtests.
        elections, swing, common, units, fill, published, models, fold, validation, office, hints:
            As for `rank`.

    Returns:
        The metric, with a row for each name and a column for each horizon. Its `attrs` hold the
        `scope`, the `caveats`, by horizon the `verdicts`, and `reading` and `unread` as for `rank`.
    """
    for horizon in horizons or ():
        check_number("horizon", horizon, 1, _LONGEST_HORIZON, whole=True)
    inputs = _sort_inputs(entries, allow_lists=True)
    ready, setting = _entries_in_setting(inputs.in_memory, validation, None)
    _check_one_backtest_per_cell(ready, setting.validation)
    reading: list[str] = []
    request = LeaderboardRequest(
        entries=_grouped_into_sweeps(ready) if fold else ready,
        files=inputs.files,
        paths=inputs.paths,
        hints=hints,
        office=office_of(ready, office),
        validation=setting.validation,
        metric=metric,
        elections=elections,
        swing=swing,
        units=units,
        common=common,
        fold=fold,
        models=models,
        published=published,
        fill=fill,
        report_reading=reading.append,
    )
    ranked, unread = make_horizon_leaderboard(request, sorted(set(horizons or ())) or None)
    _warn_of_unread(unread)
    table = ranked.table
    table.attrs = {
        "scope": ranked.scope,
        "caveats": ranked.caveats,
        "verdicts": {board.horizon: board.verdict for board in ranked.boards},
        "metric": ranked.boards[0].metric.name,
        "reading": reading,
        "unread": unread,
    }
    return shown_as_horizons(table, ranked, swing)


def _sort_inputs(entries: Any, *, allow_lists: bool = False) -> _Inputs:
    """Sort what the user asked to rank into objects in memory, named files, and bare paths.

    With `allow_lists`, one name may stand for a list of backtests.
    """
    paths = list(entries) if isinstance(entries, list | tuple) else [entries]
    if paths and all(isinstance(path, str | Path) for path in paths):
        return _Inputs(in_memory=[], files={}, paths=paths)
    inputs = _Inputs(in_memory=[], files={}, paths=[])
    for name, value in require_dict(entries).items():
        if isinstance(value, Source):
            inputs.files[name] = value
        elif allow_lists and isinstance(value, list | tuple):
            inputs.in_memory.extend((name, backtest) for backtest in value)
        else:
            inputs.in_memory.append((name, value))
    return inputs


def _entries_in_setting(
    named: Sequence[tuple[str, ForecastLike]], validation: str | None, horizon: int | None
) -> tuple[list[Entry], BoardSetting]:
    """Make the entries to rank, leaving out backtests of another `validation` or `horizon`.

    Scores can be compared only at one validation scheme and horizon, and that setting is returned
    too. None for either one filters nothing. A forecast that is no backtest is always kept.
    """
    default = BoardSetting()
    if validation is not None:
        check_choice("validation", validation, ("loeo", "forward"))
        default = default._replace(validation=validation)
    if horizon is not None:
        check_number("horizon", horizon, 1, _LONGEST_HORIZON, whole=True)
        default = default._replace(horizon=horizon)

    def is_asked_for(backtest: ForecastLike) -> bool:
        return validation in (None, backtest.validation) and horizon in (None, backtest.horizon)

    backtests = [value for _, value in named if is_backtest(value)]
    if backtests and not any(map(is_asked_for, backtests)):
        raise UserError("No backtest has that validation and horizon. Ask for those of one.")
    kept = [(name, value) for name, value in named if not is_backtest(value) or is_asked_for(value)]
    return entries_from_python(kept, default)


def _grouped_into_sweeps(entries: Sequence[Entry]) -> list[Entry]:
    """Mark the backtests whose names begin with the same word as variants of one model.

    With `fold`, a leaderboard shows only the best of a model's many variants, such as `net alpha=1`
    and `net alpha=2`. A stored run records its model, but here there is only the name to go by.
    """
    return [
        replace(entry, model=entry.name.partition(" ")[0]) if entry.validation else entry
        for entry in entries
    ]


def _check_one_setting(entries: Sequence[Entry], setting: BoardSetting) -> None:
    """Raise if a backtest belongs on the board of another scheme or horizon."""
    for entry in entries:
        if entry.validation not in (None, setting.validation) or entry.horizon != setting.horizon:
            raise UserError(
                f"{entry.name} has another validation or horizon than the first "
                "backtest. Rank each setting by itself, or use by_horizon."
            )


def _check_one_entry_per_office(entries: Sequence[Entry]) -> None:
    """Raise if a name's list has two entries of one office, since only one could be ranked."""
    if len({(entry.name, entry.races.office.name) for entry in entries}) < len(entries):
        raise UserError("A name has two backtests of one office. Give each model its own name.")


def _check_one_backtest_per_cell(entries: Sequence[Entry], validation: str) -> None:
    """Raise unless the entries fit a table with a row for each name and a column per horizon.

    All backtests must have this validation scheme, and no two may have the same name and horizon.
    """
    for entry in entries:
        if entry.validation not in (None, validation):
            raise UserError(
                f"{entry.name} has another validation than the first backtest. Give one."
            )
    if len({(entry.name, entry.horizon) for entry in entries}) < len(entries):
        raise UserError("A name has two backtests at one horizon. Give each model its own name.")


def _table_of_boards(boards: Sequence[Board]) -> pd.DataFrame:
    """Return the DataFrame that `rank` gives: one leaderboard, or one per election, stacked.

    The sentences that qualify it go in its `attrs`: what was scored (`scope`), whether the leader's
    lead is more than luck (`verdict`), and any `caveats`.
    """
    if boards[0].election is None:
        table = boards[0].table
    else:
        by_election = {board.election: board.table for board in boards}
        table = pd.concat(by_election, names=["election"]).reset_index("election")
        table = table.reset_index(drop=True)
    verdicts = dict.fromkeys(board.verdict for board in boards if board.verdict)
    table.attrs = {
        "scope": " ".join(board.scope for board in boards),
        "verdict": " ".join(verdicts),
        "caveats": list(dict.fromkeys(line for board in boards for line in board.caveats)),
    }
    return table


def _warn_of_unread(errors: Sequence[str]) -> None:
    for error in errors:
        logging.getLogger("ballotbench").warning(f"Not ranked: {error}")
