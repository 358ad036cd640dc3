"""Which stored run a user's words mean."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ballotbench.core.errors import UserError, unknown
from ballotbench.core.text import counted, listed
from ballotbench.offices import SHIPPED_OFFICES

if TYPE_CHECKING:
    from ballotbench.runs.store.store import StoredRun


class OtherHorizon(UserError):
    """The run is stored, but not at the horizon that was asked for."""


def find_run(runs: Sequence["StoredRun"], wanted: str, horizon: int | None) -> "StoredRun":
    """The newest run of this name, or the only one with these words or this start of an id.

    The `runs` are newest first. With a `horizon`, the name may leave out its `horizon=`.
    """
    matches = _matches(runs, wanted, horizon)
    if not matches:
        raise unknown("run", wanted, dict.fromkeys(run.name for run in runs))
    office = next(name for name in SHIPPED_OFFICES if any(run.office == name for run in matches))
    matches = [run for run in matches if run.office == office]
    if horizon is not None:
        matches = _at_horizon(matches, wanted, horizon)
    newest_of_each_name = list({run.name: run for run in reversed(matches)}.values())
    if len({frozenset(run.name.split()) for run in matches}) > 1:
        names = "; ".join(f"{run.name} ({run.short_id})" for run in newest_of_each_name[:10])
        raise UserError(
            f"'{wanted}' fits {len(newest_of_each_name):,} runs: {names}. Give more, or an id."
        )
    return matches[0]


def _matches(runs: Sequence["StoredRun"], wanted: str, horizon: int | None) -> list["StoredRun"]:
    """Those that fit in the most exact way in which any does."""
    words = set(wanted.split())
    named = [
        run
        for run in runs
        if run.name == wanted or (horizon and words == _words_without_horizon(run.name))
    ]
    # Our own name goes first, since anyone can edit the one that MLflow shows.
    renamed = [run for run in runs if run.tags.get("mlflow.runName") == wanted]
    by_id = [run for run in runs if len(wanted) >= 4 and run.id.startswith(wanted)]
    holding = [run for run in runs if words and words <= set(run.name.split())]
    reordered = [run for run in holding if words == set(run.name.split())]
    return named or renamed or by_id or reordered or holding


def _words_without_horizon(name: str) -> set[str]:
    return set(re.sub(r" horizon=\d+", "", name).split())


def _at_horizon(matches: list["StoredRun"], wanted: str, horizon: int) -> list["StoredRun"]:
    if found := [run for run in matches if run.horizon == horizon]:
        return found
    stored = listed([str(days) for days in sorted({run.horizon for run in matches})])
    raise OtherHorizon(
        f"'{wanted}' has no run at a horizon of {counted(horizon, 'day')}, only at {stored}. "
        f"Run it with horizon={horizon}, or leave out --horizon."
    )
