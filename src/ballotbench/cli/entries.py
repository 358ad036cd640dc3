"""Stored runs and published forecasts, as entries to rank, compare or chart."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ballotbench.api.entries import forecast_parts, poll_average, published_entries
from ballotbench.cli.output import note
from ballotbench.core.errors import UserError, unknown
from ballotbench.core.text import counted
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.tally import Tally
from ballotbench.runs.store.names import OtherHorizon
from ballotbench.runs.store.store import Store, StoredRun
from ballotbench.runs.store.versions import package_of
from ballotbench.sources.published import Fetched

_NAMED = 5
_FACTS = (
    "validation", "horizon", "model", "id", "params", "notes", "started", "origin", "left_out",
    "overrides", "outdated",
)  # fmt: skip


def runs_for(store: Store, office: str) -> list[StoredRun]:
    """The office's runs, with a word on the others'."""
    runs = store.runs()
    for other, count in Counter(run.office for run in runs if run.office != office).items():
        note(f"For the {counted(count, 'run')} of another office, add --office {other}.")
    return [run for run in runs if run.office == office]


def stored_entries(
    runs: Sequence[StoredRun], validation: str, *, rows: bool = False
) -> list[Entry]:
    """`validation` is that of a published forecast's baseline.

    A run whose forecasts are lost is left out if they are needed, as they are for `rows`.
    """
    entries = [entry_of(run, validation) for run in runs]
    lost = {
        one: why for one in entries if (rows or not one.stored_tally) and (why := one.problem())
    }
    for problem in list(lost.values())[:_NAMED]:
        note(f"Left out: {problem}")
    if len(lost) > _NAMED:
        note(f"Left out for the same reason: {len(lost) - _NAMED:,} more runs.")
    return [entry for entry in entries if entry not in lost]


def entry_of(run: StoredRun, validation: str = "loeo") -> Entry:
    def load() -> Any:
        made, _ = run.load()
        forecast, own, coefficients = forecast_parts(made, made.forecast)
        baseline = own if run.validation else poll_average(run.horizon, validation, run.office)
        return forecast, baseline, coefficients

    yearly, races, tally = run.yearly, run.races, None
    # The tags do if every score is a mean over all the states. A toss-up, for one, makes no call.
    whole = yearly["n"] == [len(races.targets[int(year)]) for year in yearly["election"]]
    if (
        run.validation
        and run.units == "states"
        and whole
        and abs(fmean(yearly["accuracy"]) - run.metrics["accuracy"]) < 1e-12
    ):
        tally = Tally.of_summary(yearly, run.baseline_yearly, run.targets, races)
    facts = {name: getattr(run, name) for name in _FACTS}
    return Entry(
        run.name,
        races,
        load,
        stored_tally=tally,
        problem=lambda: run.problem,
        national=run.units == "nation",
        package=package_of(run),
        **facts,
    )


def professionals(
    horizons: Sequence[int], validation: str, office: str, read: Callable[[], Fetched] | None
) -> list[Entry]:
    entries = published_entries(horizons, validation, office, read)
    for horizon in sorted(set(horizons) - {entry.horizon for entry in entries}):
        note(f"No publisher has a forecast from {horizon} days before an election.")
    return entries


def find_entries(
    wanted: Sequence[str], store: Store, horizon: int | None = None, office: str | None = None
) -> list[Entry]:
    """The entry that each word means: a run's name, the start of its id, or a publisher.

    With a `horizon`, every entry is of that horizon. Without, a publisher's forecast is that of
    the first run's. With no `office`, it is that of the first run too.
    """
    found: dict[str, Entry] = {}
    not_runs: dict[str, UserError] = {}
    history = store.history() if wanted else []
    for name in wanted:
        try:
            found[name] = entry_of(run := store.find(name, office, horizon, history))
            office = run.office
        except OtherHorizon:
            raise
        except UserError as error:
            not_runs[name] = error
    if not_runs:
        horizon = horizon or next((entry.horizon for entry in found.values()), 1)
        found |= _find_publishers(not_runs, horizon, office or "president")
    return [found[name] for name in wanted]


def _find_publishers(not_runs: dict[str, UserError], horizon: int, office: str) -> dict[str, Entry]:
    try:
        publishers = {
            one.name.casefold(): one for one in published_entries([horizon], office=office)
        }
    except UserError:
        fix = "For a publisher, run `ballotbench data fetch published` first."
        raise UserError(f"{next(iter(not_runs.values()))} {fix}") from None
    for name, error in not_runs.items():
        if name.casefold() not in publishers:
            names = [entry.name for entry in publishers.values()]
            raise UserError(f"{error}\n{unknown(f'publisher at horizon {horizon}', name, names)}")
    return {name: publishers[name.casefold()] for name in not_runs}
