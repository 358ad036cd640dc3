"""Comparisons of two entries, on all their races or by group."""

from collections.abc import Mapping
from dataclasses import replace
from typing import overload

from ballotbench.api.bundles import swing_targets
from ballotbench.api.datasets import Data
from ballotbench.api.entries import entries_from_python, require_dict
from ballotbench.api.groupings import check_grouping_options, find_grouping, other_data_notes
from ballotbench.api.ranking import Elections
from ballotbench.api.results import ForecastLike
from ballotbench.core.errors import UserError
from ballotbench.leaderboard import comparison
from ballotbench.leaderboard.comparison import Comparison
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.grouped_comparison import GroupedComparison, compare_by_group
from ballotbench.render.tables.comparisons import describe_pair
from ballotbench.scoring.metrics import MetricLike


@overload
def compare(
    entries: Mapping[str, ForecastLike],
    metric: MetricLike = ...,
    *,
    elections: Elections = ...,
    swing: bool = ...,
    units: str = ...,
) -> Comparison: ...
@overload
def compare(
    entries: Mapping[str, ForecastLike],
    metric: MetricLike = ...,
    *,
    elections: Elections = ...,
    swing: bool = ...,
    by: str,
    data: Data = ...,
) -> GroupedComparison: ...
def compare(
    entries: Mapping[str, ForecastLike],
    metric: MetricLike = "rmse",
    *,
    elections: Elections = None,
    swing: bool = False,
    units: str = "states",
    by: str | None = None,
    data: Data = None,
) -> Comparison | GroupedComparison:
    """Compare two entries on the targets that both cover.

    Args:
        entries: Two backtests or published forecasts, by name.
        metric, elections, swing, units, by, data: As for `rank`.

    Returns:
        A `Comparison`, with a `verdict`. With `by`, a `GroupedComparison`, which has a `verdict`
        too, and a `table` with each group's scores and test.
    """
    pair, _ = entries_from_python(require_dict(entries).items())
    if len(pair) != 2:
        raise UserError(f"compare takes two entries, not {len(pair)}. Use rank for more.")
    return compare_entries(
        pair[0], pair[1], metric, elections=elections, swing=swing, units=units, by=by, data=data
    )


def compare_entries(
    first: Entry,
    second: Entry,
    metric: MetricLike,
    *,
    elections: Elections,
    swing: bool,
    units: str,
    by: str | None = None,
    data: Data = None,
) -> Comparison | GroupedComparison:
    """Test whether one entry's forecasts are really better than another's on the same races.

    The options are those of `compare`, which takes a dict by name. The command calls this function
    instead, since two stored runs may have the same name.
    """
    office = first.races.office.name
    check_grouping_options(by, data, units, office)
    targets = swing_targets(office) if swing else None
    whole = comparison.compare(
        first, second, metric, elections=elections, targets=targets, units=units
    )
    caption = describe_pair(whole, first, second, units, swing)
    whole = replace(whole, caption=caption, forecasts=(first.forecast, second.forecast))
    if by is None:
        return whole
    # The groups must not depend on which entry is named first.
    pair = sorted([first, second], key=lambda entry: entry.name)
    whole = replace(whole, notes=[*other_data_notes(by, pair, data), *whole.notes])
    return compare_by_group(first, second, metric, whole, find_grouping(by, pair, data))
