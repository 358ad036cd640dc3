"""Which display draws each kind of result."""

from collections.abc import Callable
from typing import Any

from ballotbench.backtesting.result import Backtest
from ballotbench.explaining.explanation import Explanation
from ballotbench.leaderboard.comparison import Comparison
from ballotbench.leaderboard.grouped_comparison import GroupedComparison
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.render.notebook.comparisons import ComparisonDisplay, GroupedComparisonDisplay
from ballotbench.render.notebook.display import ResultDisplay
from ballotbench.render.notebook.explanations import ExplanationDisplay
from ballotbench.render.notebook.forecasts import BacktestDisplay, LiveDisplay, PostmortemDisplay
from ballotbench.scoring.postmortem import Postmortem

_DISPLAYS: dict[type, Callable[[Any], ResultDisplay]] = {
    Backtest: BacktestDisplay,
    Comparison: ComparisonDisplay,
    Explanation: ExplanationDisplay,
    GroupedComparison: GroupedComparisonDisplay,
    LiveForecast: LiveDisplay,
    Postmortem: PostmortemDisplay,
}


def display_of(result: object) -> ResultDisplay:
    """Return what draws this result."""
    for kind, display in _DISPLAYS.items():
        if isinstance(result, kind):
            return display(result)
    raise TypeError(f"A {type(result).__name__} has no display.")
