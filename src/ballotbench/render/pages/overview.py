"""The report's section on whether the scores hold up across horizons, schemes and settings."""

from collections.abc import Collection, Sequence

from ballotbench.leaderboard.entry import Entry, contenders
from ballotbench.render.pages.families import shared_elections
from ballotbench.render.pages.horizon_chart import add_horizons
from ballotbench.render.pages.penalty import add_coefficient_paths
from ballotbench.render.pages.scheme_chart import add_schemes
from ballotbench.render.pages.sweep_chart import add_sweep
from ballotbench.render.pages.view import View


def overview(entries: Sequence[Entry], picked: Collection[Entry] | None = None) -> View:
    """Return the report's section on how errors vary with horizon, validation and settings.

    It uses the backtests that may be ranked and have an RMSE, since published forecasts have no
    settings to vary. `picked` narrows them to those that the user chose.
    """
    backtests = [
        entry for entry in contenders(entries) if entry.validation and shared_elections([entry])
    ]
    if picked is not None:
        backtests = [entry for entry in backtests if entry in picked]
    view = View()
    if backtests:
        add_horizons(view, backtests, show_every_model=picked is not None)
        add_schemes(view, backtests)
        add_sweep(view, backtests)
        add_coefficient_paths(view, backtests)
    return view
