"""The heat map of a model's error over two of its settings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ties import best_first, idle_setting_notes
from ballotbench.render.charts import overview as charts
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.families import overall_rmse, shared_elections
from ballotbench.render.pages.view import Caption, View

_FEWEST_CELLS = 4
"""The smallest grid is two by two."""


class _Grid(NamedTuple):
    """The RMSE of some runs, indexed by the values of the two settings in which they differ."""

    rmse: pd.Series
    runs: Sequence[Entry]
    """The run of each value of `rmse`, in the same order."""


def add_sweep(view: View, entries: Sequence[Entry]) -> None:
    """Add a heat map of a model's RMSE over two of its settings, to show how much they matter.

    The runs may hold several such grids. The largest is drawn, and of equal ones that with the
    lowest error. Without any, the caption says what to run.
    """
    sweeps = defaultdict(list)
    for entry in entries:
        comparable = (entry.model, entry.validation, entry.horizon, shared_elections([entry]))
        sweeps[comparable].append(entry)
    grids = [grid for sweep in sweeps.values() for grid in _grids_in(sweep)]
    if not grids:
        command = run_command(entries[0].races, "experiment=alpha_decay")
        view.captions["sweep"] = Caption(f"A heat map needs a sweep of two settings: {command}")
        return
    rmse, runs = max(grids, key=lambda grid: (len(grid.rmse), -grid.rmse.min()))

    x_name, y_name = (name.removeprefix("model.") for name in rmse.index.names)
    cells = rmse.rename_axis(["x", "y"]).rename("rmse").reset_index()
    for axis in ("x", "y"):
        # Settings are stored as text, in which "10" would come before "2".
        numbers = pd.to_numeric(cells[axis], errors="coerce")
        cells[f"{axis}_order"] = numbers.rank(method="dense", na_option="bottom")
    example = runs[0]
    order = best_first(range(len(runs)), lambda row: rmse.iloc[row], lambda row: runs[row].name)
    best = cells.loc[order[0]]
    scores = {run.name: score for run, score in zip(runs, rmse, strict=True)}
    ties = "".join(f" {note}" for note in idle_setting_notes(scores, "RMSE"))
    view.tables["sweep"] = cells.assign(
        best=cells.index == best.name,
        settings=f"{x_name}=" + cells["x"] + f", {y_name}=" + cells["y"],
    )
    view.captions["sweep"] = Caption(
        f"Across {len(cells):,} settings of {example.model}, the error ran from "
        f"{rmse.min():.2f} to {rmse.max():.2f}",
        f"RMSE by {x_name} and {y_name}, {SCHEMES[str(example.validation)]}, "
        f"{days_out(example.horizon)}. The best, {best['x']} and {best['y']}, is outlined. "
        f"It was picked with hindsight, which flatters it.{ties}",
        charts.sweep(x_name, y_name),
    )


def _grids_in(sweep: Sequence[Entry]) -> Iterator[_Grid]:
    """Yield each set of one model's runs that could be drawn as a heat map of two settings.

    In such a set those two vary and all the others are fixed, so that each cell is one run.
    """
    if len(sweep) < _FEWEST_CELLS:
        return
    settings = pd.DataFrame([entry.params for entry in sweep]).fillna("unset").drop_duplicates()
    rmse = pd.Series({row: overall_rmse(sweep[row]) for row in settings.index})
    varying = sorted(settings.columns[settings.nunique() > 1])
    for axes in combinations(varying, 2):
        fixed = [name for name in varying if name not in axes]
        # A lone run off the grid, such as the model's default, would add a nearly empty row.
        on_grid = settings
        for axis in axes:
            on_grid = on_grid[on_grid.duplicated([*fixed, axis], keep=False)]
        if len(on_grid) < _FEWEST_CELLS:
            continue
        slices = [runs for _, runs in on_grid.groupby(fixed)] if fixed else [on_grid]
        for runs in slices:
            if len(runs) >= _FEWEST_CELLS:
                cells = pd.MultiIndex.from_frame(runs[list(axes)])
                yield _Grid(
                    rmse.loc[runs.index].set_axis(cells), [sweep[row] for row in runs.index]
                )
