"""A model's coefficients along a sweep of its penalty, alpha."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from ballotbench.core.text import counted
from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry
from ballotbench.render.charts import overview as charts
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.boards import RMSE, rmse_in
from ballotbench.render.pages.view import Caption, View

MOST_ALPHAS, MOST_TERMS = 12, 28
_ROUNDING = 1e-9

Sweep = dict[float, Entry]


def add_coefficient_paths(view: View, entries: Sequence[Entry]) -> None:
    """Chart the longest sweep of alpha that has coefficients; of equals, that of the best run."""
    barren = set()
    for setting, sweep in sorted(_sweeps(entries), key=lambda one: _merit(one[1])):
        first = next(iter(sweep.values()))
        if (first.model, setting) in barren:
            continue
        # Only the runs that are shown are opened, however long the sweep.
        places = np.linspace(0, len(sweep) - 1, MOST_ALPHAS).round().astype(int)
        alphas = np.unique(np.sort([*sweep])[places]).tolist()
        shown = {alpha: sweep[alpha] for alpha in alphas if not sweep[alpha].problem()}
        paths = pd.DataFrame({alpha: _medians(entry) for alpha, entry in shown.items()})
        paths = paths[paths.max(axis=1) - paths.min(axis=1) > _ROUNDING]
        if len(paths):
            _add(view, setting.removeprefix("model."), paths, shown, len(sweep))
            return
        if len(shown) > 1:
            barren.add((first.model, setting))
    view.captions["coefficient_paths"] = Caption(
        "Coefficients by penalty need a sweep of alpha: "
        + run_command(entries[0].races, "-m model.alpha=0.1,1,10")
    )


def _sweeps(entries: Sequence[Entry]) -> list[tuple[str, Sweep]]:
    """The runs that differ only in one setting named alpha, with that setting's full name."""
    sweeps: dict[tuple[str, Hashable], Sweep] = defaultdict(dict)
    for entry in entries:
        for setting in (name for name in entry.params if name.rpartition(".")[2] == "alpha"):
            try:
                alpha = float(entry.params[setting])
            except ValueError:
                continue
            rest = frozenset(item for item in entry.params.items() if item[0] != setting)
            targets = frozenset(entry.tally.targets[RMSE.column].items())
            alike = entry.model, entry.validation, entry.horizon, rest, targets
            sweeps[setting, alike].setdefault(alpha, entry)
    return [(setting, sweep) for (setting, _), sweep in sweeps.items() if len(sweep) > 1]


def _rmse(entry: Entry) -> float:
    return rmse_in(entry, sorted(entry.tally.targets[RMSE.column]))


def _merit(sweep: Sweep) -> tuple[int, float]:
    return -len(sweep), min(map(_rmse, sweep.values()))


def _medians(entry: Entry) -> pd.Series:
    """Over the folds. A term's weeks are summed first, since they stand in for one another."""
    terms = entry.coefficients.rename(columns=lambda name: re.sub(r"_w\d+$", "_weeks", str(name)))
    return terms.T.groupby(level=0, sort=False).sum(min_count=1).median(axis=1).astype(float)


def _add(view: View, setting: str, paths: pd.DataFrame, shown: Sweep, swept: int) -> None:
    alive = paths.abs() > _ROUNDING
    lasting = alive.sum(axis=1).nlargest(MOST_TERMS).index
    kept = paths[paths.index.isin(lasting)].rename_axis("term")
    table = kept.melt(var_name="alpha", ignore_index=False).dropna().reset_index()
    errors = {alpha: _rmse(entry) for alpha, entry in shown.items()}
    view.tables["coefficient_paths"] = table.assign(
        relative=table["value"] / table["term"].map(kept.abs().max(axis=1)),
        rmse=table["alpha"].map(errors),
    )
    low, best, high = min(shown), min(errors, key=errors.__getitem__), max(shown)
    entry = shown[best]
    view.captions["coefficient_paths"] = Caption(
        f"{entry.model or entry.name} used {counted(int(alive[low].sum()), 'term')} at {setting} "
        f"{low:g}, and {alive[high].sum()} at {high:g}",
        f"Each coefficient's median over the folds, in its own units, "
        f"{SCHEMES[str(entry.validation)]}, {days_out(entry.horizon)}. Weekly terms are summed, "
        f"and terms that {setting} does not move are left out. "
        f"The least error here is {errors[best]:.2f}, by {entry.name}."
        + f" Shown: {len(shown)} of {swept:,} values." * (len(shown) < swept)
        + f" Shown: the {MOST_TERMS} terms that last longest." * (len(paths) > MOST_TERMS),
        charts.coefficient_paths(setting),
    )
