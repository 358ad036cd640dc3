"""Setting forecasts side by side."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.api.entries import Contest, filler, hand_out_published, made_entries
from ballotbench.api.scoring import Made
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard import comparison, horizons, ranking
from ballotbench.leaderboard.entry import Entry
from ballotbench.readers.formats.files import Source
from ballotbench.scoring.metrics import MetricLike

Elections = Collection[int] | int | str | None


def published(horizon: int = 1, *, office: str = "president") -> dict[str, Forecast]:
    """Read the professionals' forecasts, after `ballotbench data fetch published`.

    Args:
        horizon: The days before the election. A final forecast counts as 1.
        office: `president`, `senate` or `governor`.

    Returns:
        A `Forecast` for each publisher, by name. On a board, these and any selection of their
        rows count as published. Every other `Forecast` is unverified.
    """
    return hand_out_published(horizon, office)


def rank(
    entries: Mapping[str, Made | Source] | str | Path | Sequence[str | Path],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    common: bool = False,
    units: str = "states",
    fill: str | None = None,
    office: str | None = None,
) -> pd.DataFrame:
    """Make the leaderboard.

    Args:
        entries: By name: backtests of one scheme and horizon, published forecasts, files and
            DataFrames. Or a folder or a list of files, which the fetched professionals join.
        metric: A built-in's name, or your own: see `Metric`.
        elections: Only these. One year is also that of a file that names none.
        common: Only the targets that every entry covers.
        units: `states`, or `nation` to rank every entry's national forecast.
        fill: `poll_average`, or an entry's name, whose forecasts complete the partial ones.
        office: That of the files. By default the other entries', or else the president.

    Returns:
        A row for each entry: `rank` (or the `reason` for none), `name`, `elections`, each metric,
        `n`, `skill` from `skill_low` to `skill_high`, `won`, `tied_with_leader` (above the line),
        `p_value`, `filled`, `left_out` and `verified`. Its `attrs` hold the `scope`, the `verdict`,
        the `caveats`, the `reading` of any files, and why any of a folder are `unread`.
    """
    named = entries if isinstance(entries, Mapping) else {}
    files = {name: one for name, one in named.items() if isinstance(one, Source)}
    made, setting = made_entries(item for item in named.items() if item[0] not in files)
    office = office or next((entry.races.office.name for entry in made), "president")
    contest = Contest(None, [setting["horizon"]], setting["validation"], units, office)
    if files or not isinstance(entries, Mapping):
        contest.elections = bundled(office).races.parse_elections(elections)
        for name, source in files.items():
            contest.add(name, source)
        if not isinstance(entries, Mapping):
            contest.add_paths(_paths(entries))
            made += contest.professionals()
        made, elections = made + contest.entries, contest.years
    for problem in contest.unread:
        logging.getLogger("ballotbench").warning(f"Not ranked: {problem}")
    setting["fill"] = filler(fill, made, **setting, office=office) if fill else None
    board = ranking.rank(made, metric, elections=elections, common=common, units=units, **setting)
    for entry in board.elsewhere:
        raise UserError(
            f"{entry.name} has another validation or horizon than the first "
            "backtest. Rank each setting by itself, or use by_horizon."
        )
    table = board.table
    table.attrs = {"scope": board.scope, "verdict": board.verdict, "caveats": board.caveats}
    table.attrs |= {"reading": contest.reading, "unread": contest.unread}
    return table


def by_horizon(
    entries: Mapping[str, Sequence[Made]],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    common: bool = False,
    units: str = "states",
) -> pd.DataFrame:
    """Score models at several horizons, all on the same targets.

    Args:
        entries: By name, a list of backtests of one scheme, one for each horizon.
        metric, elections, common, units: As for `rank`. `in_sample_rmse` is a metric too.

    Returns:
        The metric, with a row for each name and a column for each horizon. Its `attrs` hold the
        `scope`, the `caveats`, and by horizon the `verdicts`.
    """
    lists = {
        name: one if isinstance(one, list | tuple) else [one]
        for name, one in _dict(entries).items()
    }
    made, setting = made_entries((name, one) for name, runs in lists.items() for one in runs)
    for entry in (entry for entry in made if entry.validation not in (None, setting["validation"])):
        raise UserError(f"{entry.name} has another validation than the first backtest. Give one.")
    if len({(entry.name, entry.horizon) for entry in made}) < len(made):
        raise UserError("A name has two backtests at one horizon. Give each model its own name.")
    options: Any = {"elections": elections, "common": common, "units": units}
    found = horizons.by_horizon(made, metric, validation=setting["validation"], **options)
    table, verdicts = found.table, {board.horizon: board.verdict for board in found.boards}
    table.attrs = {"scope": found.scope, "caveats": found.caveats, "verdicts": verdicts}
    table.attrs["metric"] = found.boards[0].metric.name
    return table


def compare(
    entries: Mapping[str, Made],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    units: str = "states",
) -> comparison.Comparison:
    """Compare two entries on the targets that both cover.

    Args:
        entries: Two backtests or published forecasts, by name.
        metric, elections, units: As for `rank`.

    Returns:
        A `Comparison`, with a `verdict`.
    """
    if len(made := _entries(entries)) != 2:
        raise UserError(f"compare takes two entries, not {len(made)}. Use rank for more.")
    return comparison.compare(made[0], made[1], metric, elections=elections, units=units)


def write_report(entries: Mapping[str, Made], path: str | Path = "report.html") -> None:
    """Write the leaderboards and the charts as one HTML file that works offline.

    Args:
        entries: Backtests and published forecasts by name, with any schemes and horizons.
        path: The file.
    """
    from ballotbench.render.pages import Report

    Report(_entries(entries)).write(path)


def _entries(named: Mapping[str, Made]) -> list[Entry]:
    return made_entries(_dict(named).items())[0]


def _dict(named: Any) -> Mapping[str, Any]:
    if not isinstance(named, Mapping):
        raise UserError('Give the entries as a dict by name, as in {"mine": a, "polls": b}.')
    return named


def _paths(given: Any) -> list[str | Path]:
    paths = list(given) if isinstance(given, list | tuple) else [given]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        _dict(given)
    return paths
