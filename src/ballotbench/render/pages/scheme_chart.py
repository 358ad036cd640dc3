"""The chart that sets each config's leave-one-out error beside its forward error."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.leaderboard.entry import Entry
from ballotbench.render.charts import overview as charts
from ballotbench.render.pages.about import days_out, run_command
from ballotbench.render.pages.boards import rmse_in
from ballotbench.render.pages.families import (
    Families,
    group_into_families,
    shared_elections,
    years_of,
)
from ballotbench.render.pages.view import Caption, View

_MOST_PAIRS = 12
_ROUNDING = 1e-9


def add_schemes(view: View, entries: Sequence[Entry]) -> None:
    """Add the chart that sets each config's leave-one-out error beside its forward error.

    It shows how much a model gains from training on later elections. The nearest horizon at which
    some config was run both ways is used. Without one, the caption says what to run.
    """
    for horizon in sorted({entry.horizon for entry in entries}):
        runs = [entry for entry in entries if entry.horizon == horizon]
        if pairs := group_into_families(runs, "validation"):
            errors = _errors_by_scheme(pairs)
            view.tables["schemes"] = errors.head(_MOST_PAIRS)
            view.captions["schemes"] = _caption(errors, horizon)
            return
    command = run_command(entries[0].races, "-m validation=loeo,forward")
    view.captions["schemes"] = Caption(f"To set the schemes side by side, run both: {command}")


def _errors_by_scheme(pairs: Families) -> pd.DataFrame:
    """Return each config's leave-one-out (`loeo`) and `forward` RMSE, from its pair of runs.

    Forward validation cannot forecast the earliest elections, so both are scored on the `n`
    elections that they share. The pairs with the most come first, and among them the best.
    """
    records = []
    for name, pair in pairs.items():
        years = years_of(shared_elections(pair))
        errors = {str(entry.validation): rmse_in(entry, years) for entry in pair}
        span = pair[0].races.span(years)
        records.append({"entry": name, "elections": span, "n": len(years), **errors})
    return pd.DataFrame(records).sort_values(["n", "loeo"], ascending=[False, True])


def _caption(errors: pd.DataFrame, horizon: int) -> Caption:
    """Return the chart, headed by how many models did worse under forward validation."""
    worse = int((errors["forward"] > errors["loeo"] + _ROUNDING).sum())
    note = (
        f"RMSE {days_out(horizon)}. Leave-one-out also trains on later elections, and forward "
        "does not. Each pair covers the elections under its name."
    )
    if len(errors) > _MOST_PAIRS:
        note += f" The first {_MOST_PAIRS} are shown."
    finding = f"{worse} of {len(errors)} models did worse"
    if len(errors) == 1:
        finding = f"{errors['entry'].iloc[0]} did {'worse' if worse else 'no worse'}"
    return Caption(f"{finding} with only the past to learn from", note, charts.schemes())
