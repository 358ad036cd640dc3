"""A model's coefficients along a sweep of its penalty, alpha."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.text import counted
from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ties import best_first
from ballotbench.render.charts import overview as charts
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.families import overall_rmse, shared_elections
from ballotbench.render.pages.view import Caption, View

MOST_ALPHAS = 12
MOST_TERMS = 28
_ROUNDING = 1e-9
_WEEK_SUFFIX = re.compile(r"_w\d+$")
"""Matches the "_w3" of a weekly term such as "poll_w3"."""


class _AlphaSweep(NamedTuple):
    """Runs that differ only in one setting, such as `model.alpha`, by their value of it."""

    setting: str
    runs: dict[float, Entry]


def add_coefficient_paths(view: View, entries: Sequence[Entry]) -> None:
    """Add the chart of how a model's coefficients shrink as its penalty, alpha, grows.

    It draws the largest set of runs that differ only in alpha, and in which some coefficient
    changes. If there is none, the caption gives the command that would make one.
    """
    # Opening runs is slow, so a model whose alpha moved nothing is not tried a second time.
    without_paths = set()
    for sweep in _longest_then_best(_alpha_sweeps(entries)):
        model = next(iter(sweep.runs.values())).model
        if (model, sweep.setting) in without_paths:
            continue
        shown = _runs_to_show(sweep)
        paths = pd.DataFrame({alpha: _median_coefficients(run) for alpha, run in shown.items()})
        paths = paths[paths.max(axis=1) - paths.min(axis=1) > _ROUNDING]
        if len(paths):
            errors = {alpha: overall_rmse(run) for alpha, run in shown.items()}
            view.tables["coefficient_paths"] = _paths_table(paths, errors)
            view.captions["coefficient_paths"] = _caption(sweep, paths, errors)
            return
        if len(shown) > 1:
            without_paths.add((model, sweep.setting))
    command = run_command(entries[0].races, "-m model.alpha=0.1,1,10")
    view.captions["coefficient_paths"] = Caption(
        f"Coefficients by penalty need a sweep of alpha: {command}"
    )


def _alpha_sweeps(entries: Sequence[Entry]) -> list[_AlphaSweep]:
    """Return each group of two or more runs that differ only in a penalty named alpha.

    Within such a group, any change in the coefficients is due to the penalty. An alpha that is not
    a number cannot go on an axis, and is skipped.
    """
    groups: dict[tuple[str, Hashable], dict[float, Entry]] = defaultdict(dict)
    for entry in entries:
        for setting, value in entry.params.items():
            if setting.rpartition(".")[2] != "alpha":
                continue
            try:
                alpha = float(value)
            except ValueError:
                continue
            other_settings = frozenset(entry.params.items()) - {(setting, value)}
            elections = shared_elections([entry])
            all_else = (entry.model, entry.validation, entry.horizon, other_settings, elections)
            groups[setting, all_else].setdefault(alpha, entry)
    return [_AlphaSweep(setting, runs) for (setting, _), runs in groups.items() if len(runs) > 1]


def _longest_then_best(sweeps: Sequence[_AlphaSweep]) -> list[_AlphaSweep]:
    """Sort the sweeps with the longest first, and of equals the one that has the best run."""
    runs = [run for sweep in sweeps for run in sweep.runs.values()]
    ordered = best_first(runs, overall_rmse, lambda run: run.name)
    places = {run: place for place, run in enumerate(ordered)}
    return sorted(
        sweeps,
        key=lambda sweep: (-len(sweep.runs), min(places[run] for run in sweep.runs.values())),
    )


def _runs_to_show(sweep: _AlphaSweep) -> dict[float, Entry]:
    """Pick a few runs evenly from the lowest alpha to the highest, less any that cannot be read."""
    alphas = np.sort(list(sweep.runs))
    positions = np.linspace(0, len(alphas) - 1, MOST_ALPHAS).round().astype(int)
    picked = np.unique(alphas[positions]).tolist()
    return {alpha: sweep.runs[alpha] for alpha in picked if not sweep.runs[alpha].problem()}


def _median_coefficients(entry: Entry) -> pd.Series:
    """Return each term's median coefficient over the folds.

    A feature's weekly terms are summed first, since they stand in for one another.
    """
    renamed = entry.coefficients.rename(columns=lambda term: _WEEK_SUFFIX.sub("_weeks", str(term)))
    terms_by_folds = renamed.T.groupby(level=0, sort=False).sum(min_count=1)
    return terms_by_folds.median(axis=1).astype(float)


def _paths_table(paths: pd.DataFrame, errors: dict[float, float]) -> pd.DataFrame:
    """Turn coefficients, shaped terms by alphas, into the chart's table with a row for each.

    It keeps the terms that are non-zero at the most alphas. `relative` is a coefficient over its
    term's largest size, and `rmse` is that alpha's value in `errors`.
    """
    longest_lasting = (paths.abs() > _ROUNDING).sum(axis=1).nlargest(MOST_TERMS).index
    kept = paths[paths.index.isin(longest_lasting)].rename_axis("term")
    table = kept.melt(var_name="alpha", ignore_index=False).dropna().reset_index()
    return table.assign(
        relative=table["value"] / table["term"].map(kept.abs().max(axis=1)),
        rmse=table["alpha"].map(errors),
    )


def _caption(sweep: _AlphaSweep, paths: pd.DataFrame, errors: dict[float, float]) -> Caption:
    """Return the chart, headed by how many terms are non-zero at the lowest and highest alpha.

    `paths` has the coefficients, shaped terms by alphas, and `errors` the RMSE at those alphas.
    """
    setting = sweep.setting.removeprefix("model.")
    terms_used = (paths.abs() > _ROUNDING).sum()
    lowest, highest = min(errors), max(errors)
    best_alpha = best_first(
        errors, lambda alpha: errors[alpha], lambda alpha: sweep.runs[alpha].name
    )[0]
    best = sweep.runs[best_alpha]
    title = (
        f"{best.model or best.name} used {counted(int(terms_used.loc[lowest]), 'term')} "
        f"at {setting} {lowest:g}, and {terms_used.loc[highest]} at {highest:g}"
    )
    note = (
        f"Each coefficient's median over the folds, in its own units, "
        f"{SCHEMES[str(best.validation)]}, {days_out(best.horizon)}. Weekly terms are summed, "
        f"and terms that {setting} does not move are left out. "
        f"The least error here is {errors[best_alpha]:.2f}, by {best.name}."
    )
    if len(errors) < len(sweep.runs):
        note += f" Shown: {len(errors)} of {len(sweep.runs):,} values."
    if len(paths) > MOST_TERMS:
        note += f" Shown: the {MOST_TERMS} terms that last longest."
    return Caption(title, note, charts.coefficient_paths(setting))
