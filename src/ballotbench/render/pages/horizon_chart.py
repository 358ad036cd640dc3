"""The chart of error by horizon, with a line for each config that was run at several."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ballotbench.core.text import listed
from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ties import best_first
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import MOST_SERIES
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.boards import choose_chart_lines, rmse_in
from ballotbench.render.pages.families import (
    Families,
    ScoredElections,
    group_into_families,
    overall_rmse,
    shared_elections,
    years_of,
)
from ballotbench.render.pages.view import Caption, View


def add_horizons(view: View, entries: Sequence[Entry], *, show_every_model: bool) -> None:
    """Add the chart of RMSE by horizon, or say which runs it needs.

    The lines share one validation scheme and the same elections, so that they compare.
    `show_every_model` is for models that the user named: each is drawn if it can be, even as a
    single point or at the cost of some elections.
    """
    races = entries[0].races
    scheme = _choose_scheme(entries, show_every_model)
    if scheme is None:
        command = run_command(races, "-m horizon=1,30,90")
        view.captions["by_horizon"] = Caption(
            f"Error by horizon needs one model at several: {command}"
        )
        return
    runs = [entry for entry in entries if entry.validation == scheme]
    families = group_into_families(runs, "horizon")
    if show_every_model:
        families |= _single_points(runs, families)
    elections = _choose_elections(families, show_every_model)
    errors = _errors_by_horizon(families, elections)

    model_by_line = {name: families[name][0].model or name for name in errors["entry"]}
    lines = (
        choose_chart_lines(model_by_line) if show_every_model else list(model_by_line)[:MOST_SERIES]
    )
    view.tables["by_horizon"] = errors[errors["entry"].isin(lines)]

    not_shown = [name for name in families if name not in lines]
    if show_every_model:
        models = {entry.model or entry.name for entry in entries}
        not_shown += sorted(models - set(model_by_line.values()) - set(not_shown))
    note = f"RMSE by horizon over {races.span(years_of(elections))}, validated {SCHEMES[scheme]}."
    if not_shown:
        note += f" Not shown, for room or other elections or schemes: {listed(not_shown, 3)}."
    # The title is about the best line that is more than a single point.
    featured = next((name for name in lines if len(families[name]) > 1), lines[0])
    view.captions["by_horizon"] = Caption(_title(featured, errors), note, charts.by_horizon())


def _choose_scheme(entries: Sequence[Entry], show_every_model: bool) -> str | None:
    """Choose the validation scheme for the chart of error by horizon, or None if none will do.

    Errors under different schemes do not compare, so the chart uses one, under which some config
    was run at several horizons. It is the first such scheme or, to show every model, the one that
    has the most models.
    """
    model_counts = {}
    for scheme in SCHEMES:
        runs = [entry for entry in entries if entry.validation == scheme]
        if group_into_families(runs, "horizon"):
            model_counts[scheme] = len({entry.model for entry in runs})
    if not model_counts:
        return None
    if show_every_model:
        return max(model_counts, key=lambda scheme: model_counts[scheme])
    return next(iter(model_counts))


def _single_points(runs: Sequence[Entry], families: Families) -> Families:
    """Return the best run of each model that has no line in the chart of error by horizon.

    A model that the user named is then still drawn, as one point. `families` holds the lines, each
    a list of one config's runs, and the points are returned in the same form.
    """
    models_with_lines = {family[0].model for family in families.values()}
    candidates = [entry for entry in runs if entry.model not in models_with_lines]
    # The worst come first, so that each model's best run is the one left in the dictionary.
    worst_first = sorted(candidates, key=overall_rmse, reverse=True)
    best_by_model = {entry.model: entry for entry in worst_first}
    return group_into_families(best_by_model.values(), "horizon", fewest=1)


def _choose_elections(families: Families, show_every_model: bool) -> ScoredElections:
    """Choose the elections on which every line of the chart of error by horizon is scored.

    `families` groups the runs by line: one model with fixed settings, backtested at several
    horizons. A model that was run with two settings has two lines. Lines compare only on the same
    elections, so a line that lacks a chosen election is not drawn: more elections mean fewer lines.
    """
    elections_of_line = {name: shared_elections(runs) for name, runs in families.items()}

    if show_every_model:
        # Each model keeps at least its line with the most elections.
        most_of_model: dict[str | None, ScoredElections] = {}
        for name, elections in elections_of_line.items():
            model = families[name][0].model
            if len(elections) >= len(most_of_model.get(model, ())):
                most_of_model[model] = elections
        shared_by_all_models = frozenset.intersection(*most_of_model.values())
        if shared_by_all_models:
            return shared_by_all_models

    def amount_shown(chosen: ScoredElections) -> int:
        """Return the number of lines that could be drawn, times the number of elections."""
        line_count = sum(chosen <= elections for elections in elections_of_line.values())
        return line_count * len(chosen)

    # Otherwise take the elections of whichever line lets the chart show the most.
    candidates = dict.fromkeys(elections_of_line.values())  # Each set once, in order.
    return max(candidates, key=amount_shown)


def _errors_by_horizon(families: Families, elections: ScoredElections) -> pd.DataFrame:
    """Return the points of the chart of error by horizon: each run's RMSE in these elections.

    A family, the runs of one config, is left out unless it has all the elections, so that the lines
    compare. The nearest horizon comes first, and within a horizon the lowest error.
    """
    years = years_of(elections)
    records: list[dict[str, Any]] = []
    for name, family in families.items():
        if elections <= shared_elections(family):
            for entry in family:
                rmse = rmse_in(entry, years)
                records.append({"entry": name, "horizon": entry.horizon, "rmse": rmse})
    records = best_first(records, lambda point: point["rmse"], lambda point: point["entry"])
    return pd.DataFrame(records).sort_values("horizon", kind="stable")


def _title(name: str, errors: pd.DataFrame) -> str:
    """Give one line's error at its furthest and nearest horizons, from errors sorted by horizon."""
    nearest, furthest = errors[errors["entry"] == name].iloc[[0, -1]].itertuples()
    when = "on the eve" if nearest.horizon == 1 else days_out(nearest.horizon)
    return (
        f"The error of {name} was {furthest.rmse:.1f} points {days_out(furthest.horizon)}, "
        f"and {nearest.rmse:.1f} {when}"
    )
