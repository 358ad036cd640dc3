"""Setting forecasts side by side."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.api.scoring import Made, forecast_of
from ballotbench.core.errors import UserError
from ballotbench.core.forecast import Forecast
from ballotbench.data.dataset import bundled
from ballotbench.leaderboard import comparison, ranking
from ballotbench.leaderboard.entry import Entry
from ballotbench.scoring.metrics import MetricLike
from ballotbench.sources.published import published_forecasts

Elections = Collection[int] | str | None


def published(horizon: int = 1) -> dict[str, Forecast]:
    """Read the professionals' forecasts, after `ballotbench data fetch published`.

    Args:
        horizon: The days before the election. A final forecast counts as 1.

    Returns:
        A `Forecast` for each publisher, by name.
    """
    return {one.name: one.forecast for one in published_forecasts(bundled(), horizon)}


def rank(
    entries: Mapping[str, Made],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    common: bool = False,
    units: str = "states",
) -> pd.DataFrame:
    """Make the leaderboard.

    Args:
        entries: By name, backtests of one scheme and horizon, and published forecasts.
        metric: A built-in's name, or your own: see `Metric`.
        elections: Only these.
        common: Only the targets that every entry covers.
        units: `states`, or `nation` to rank every entry's national forecast.

    Returns:
        A row for each entry: `rank` (or the `reason` for none), `name`, `elections`, each metric,
        `n`, `skill` from `skill_low` to `skill_high`, `won` and `tied_with_leader`.
    """
    made, setting = _entries(entries)
    board = ranking.rank(made, metric, elections=elections, common=common, units=units, **setting)
    for entry in board.elsewhere:
        raise UserError(
            f"{entry.name} has another validation or horizon than the first "
            "backtest. Rank each setting by itself."
        )
    return board.table


def compare(
    entries: Mapping[str, Made],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    units: str = "states",
) -> comparison.Comparison:
    """Compare two entries on the targets that both cover.

    Args:
        entries, metric, elections, units: As for `rank`.

    Returns:
        A `Comparison`, with a `verdict`.
    """
    if len(made := _entries(entries)[0]) != 2:
        raise UserError(f"compare takes two entries, not {len(made)}. Use rank for more.")
    return comparison.compare(made[0], made[1], metric, elections=elections, units=units)


def write_report(entries: Mapping[str, Made], path: str | Path = "report.html") -> None:
    """Write the leaderboards and the charts as one HTML file that works offline.

    Args:
        entries: As for `rank`, with any schemes and horizons.
        path: The file.
    """
    from ballotbench.report import Report

    Report(_entries(entries)[0]).write(path)


def published_entries(horizon: int = 1, validation: str = "loeo") -> list[Entry]:
    baseline = poll_average(horizon, validation)
    return [
        Entry.of(one.name, one.forecast, baseline, horizon=horizon, notes=one.notes)
        for one in published_forecasts(bundled(), horizon)
    ]


@cache
def poll_average(horizon: int, validation: str) -> Forecast | None:
    """What a published forecast's skill is measured against."""
    from ballotbench.backtesting.setting import MAX_HORIZON, Setting  # type: ignore[attr-defined]

    if horizon > MAX_HORIZON:
        return None
    baseline = Setting(bundled(), horizon, validation=validation).backtester().baseline
    return baseline.forecast if baseline else None


def _entries(named: Mapping[str, Made]) -> tuple[list[Entry], dict[str, Any]]:
    """The entries, and the first backtest's scheme and horizon, which published ones take."""
    if not isinstance(named, Mapping):
        raise UserError('Give the entries as a dict by name, as in {"mine": a, "polls": b}.')
    backtests = {name: one for name, one in named.items() if hasattr(one, "baseline")}
    settings = ((one.validation or "loeo", one.horizon) for one in backtests.values())
    validation, horizon = next(settings, ("loeo", 1))
    entries = []
    for name, one in named.items():
        if np.isnan((forecast := forecast_of(one))["actual"]).all():
            raise UserError(f"{name} has no results to be judged by. Leave it out.")
        if name in backtests:
            facts = {key: getattr(one, key) for key in ("validation", "horizon")}
            baseline = one.baseline and one.baseline.forecast
            entries.append(Entry.of(name, forecast, baseline, one.coefficients, **facts))
        else:
            same = forecast.races.office == bundled().races.office
            baseline = poll_average(horizon, validation) if same else None
            entries.append(Entry.of(name, forecast, baseline, horizon=horizon))
    return entries, {"validation": validation, "horizon": horizon}
