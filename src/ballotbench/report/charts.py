"""Every chart by name, as the Vega-Lite that both the page and the saved images draw."""

from functools import lru_cache
from typing import Any

from ballotbench.core.races import Races
from ballotbench.report import entry_charts, maps, overview_charts
from ballotbench.report.style import CONFIG, WIDTH
from ballotbench.report.view import Json

CHARTS: dict[str, Any] = {
    draw.__name__: draw
    for draw in (
        overview_charts.by_election,
        overview_charts.by_horizon,
        overview_charts.schemes,
        overview_charts.sweep,
        overview_charts.coefficient_paths,
        maps.share_map,
        maps.chance_map,
        maps.error_map,
        maps.calls_map,
        entry_charts.intervals,
        entry_charts.scatter,
        entry_charts.confidence,
        entry_charts.electors,
        entry_charts.expected_calls,
        entry_charts.reliability,
        entry_charts.coefficients,
    )
} | {"nation": entry_charts.intervals}


@lru_cache(64)
def specification(name: str, races: Races) -> Json:
    """A chart without its tables."""
    drawn: Json = (CHARTS[name](races) if name.endswith("_map") else CHARTS[name]()).to_dict(
        validate=False
    )
    fitted = {"width": WIDTH, "autosize": {"type": "fit-x", "contains": "padding"}}
    return drawn | fitted | {"config": CONFIG}
