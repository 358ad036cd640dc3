"""Which stored run a user's words mean."""

import re
from collections.abc import Sequence

from ballotbench.core.errors import UserError, unknown
from ballotbench.core.text import counted, listed
from ballotbench.offices import office_names
from ballotbench.runs.store.stored_run import StoredRun

_SHORTEST_ID = 4
"""A user must type at least this many characters of an id."""
_MOST_RUNS_LISTED = 10
_HORIZON_IN_NAME = re.compile(r" horizon=\d+")  # As in "polls_ols horizon=30".


class OtherHorizon(UserError):
    """The run is stored, but not at the horizon that was asked for."""


def find_run(newest_first: Sequence[StoredRun], query: str, horizon: int | None) -> StoredRun:
    """Return the stored run that `query` means: a name, part of one, or part of an id.

    Of several runs with one name, the newest is taken. It is an error if runs of different names
    fit equally well. With a `horizon`, the run must be of that horizon, and `query` may leave out
    the `horizon=30` in its name.
    """
    matches = _best_matches(newest_first, query, horizon)
    if not matches:
        raise unknown("run", query, dict.fromkeys(run.name for run in newest_first))
    matches = _of_first_office(matches)
    if horizon is not None:
        matches = _at_horizon(matches, query, horizon)
    _check_unambiguous(matches, query)
    return matches[0]


def _best_matches(runs: Sequence[StoredRun], query: str, horizon: int | None) -> list[StoredRun]:
    """Return the runs that fit what the user typed, in the most exact way in which any does."""
    words = set(query.split())
    by_name = [run for run in runs if _has_name(run, query, horizon)]
    # Our own name goes first, since anyone can edit the one that MLflow shows.
    by_mlflow_name = [run for run in runs if run.tags.get("mlflow.runName") == query]
    by_id = [run for run in runs if len(query) >= _SHORTEST_ID and run.id.startswith(query)]
    by_some_words = [run for run in runs if words and words <= set(run.name.split())]
    by_all_words = [run for run in by_some_words if words == set(run.name.split())]
    # `or` gives the first list that is not empty.
    return by_name or by_mlflow_name or by_id or by_all_words or by_some_words


def _has_name(run: StoredRun, name: str, horizon: int | None) -> bool:
    """Return whether a run has the name that the user typed.

    A user who gave `--horizon 30` need not repeat it, so with a `horizon`, `polls_ols` also fits
    the run `polls_ols horizon=30`. The caller checks that the horizon is the right one.
    """
    if run.name == name:
        return True
    if not horizon:
        return False
    name_without_horizon = _HORIZON_IN_NAME.sub("", run.name)
    return set(name_without_horizon.split()) == set(name.split())


def _of_first_office(runs: list[StoredRun]) -> list[StoredRun]:
    """Keep the runs of one office, since a name such as `polls_ols` may be in several.

    The known offices go first, in their usual order, and then the unregistered ones by name.
    """
    offices_of_runs = {run.office for run in runs}
    known_offices = [office for office in office_names() if office in offices_of_runs]
    first_office = known_offices[0] if known_offices else min(offices_of_runs)
    return [run for run in runs if run.office == first_office]


def _at_horizon(runs: list[StoredRun], query: str, horizon: int) -> list[StoredRun]:
    """Keep the runs of this horizon. If there is none, raise with the horizons that are stored."""
    at_horizon = [run for run in runs if run.horizon == horizon]
    if at_horizon:
        return at_horizon
    stored_horizons = listed([str(days) for days in sorted({run.horizon for run in runs})])
    raise OtherHorizon(
        f"'{query}' has no run at a horizon of {counted(horizon, 'day')}, only at "
        f"{stored_horizons}. Run it with horizon={horizon}, or leave out --horizon."
    )


def _check_unambiguous(newest_first: list[StoredRun], query: str) -> None:
    """Raise, with a list to choose from, if what the user typed fits runs of different names.

    Names with the same words in another order count as one, since the words are a run's settings.
    """
    distinct_names = {frozenset(run.name.split()) for run in newest_first}
    if len(distinct_names) == 1:
        return
    # Going from oldest to newest, this keeps the newest run of each name.
    candidates = list({run.name: run for run in reversed(newest_first)}.values())
    listing = "; ".join(f"{run.name} ({run.short_id})" for run in candidates[:_MOST_RUNS_LISTED])
    raise UserError(f"'{query}' fits {len(candidates):,} runs: {listing}. Give more, or an id.")
