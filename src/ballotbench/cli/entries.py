"""Stored runs and published forecasts, as entries to rank, compare or chart."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ballotbench.cli.output import note
from ballotbench.data.dataset import bundled
from ballotbench.data.units import STATES
from ballotbench.errors import UserError, unknown
from ballotbench.forecast.forecast import Forecast
from ballotbench.leaderboard import Entry, Tally
from ballotbench.runs.store import OtherSchema, Store, StoredRun, StoreError

_NAMED = 5


def stored_entries(store: Store, validation: str = "loeo", *, rows: bool = False) -> list[Entry]:
    """Every finished run, newest first. `validation` is that of a published one's baseline.

    One whose forecasts are lost is left out if they are needed, as they are for `rows`.
    """
    return readable_entries(store.runs(), validation, rows=rows)


def readable_entries(runs: Sequence[StoredRun], validation: str, *, rows: bool) -> list[Entry]:
    lost = [run for run in runs if (rows or not _summary_suffices(run)) and run.problem]
    for run in lost[:_NAMED]:
        note(f"Left out: {run.problem}")
    if len(lost) > _NAMED:
        note(f"Left out for the same reason: {len(lost) - _NAMED:,} more runs.")
    return [entry_of(run, validation) for run in runs if run not in lost]


def entry_of(run: StoredRun, validation: str = "loeo") -> Entry:
    def load() -> tuple[Forecast, Forecast | None]:
        backtest, _ = run.load()
        if run.validation is None:
            return backtest.forecast, _poll_average(run.horizon, validation)
        return backtest.forecast, backtest.baseline.forecast if backtest.baseline else None

    tally = None
    if _summary_suffices(run):
        tally = Tally.of_summary(run.yearly, run.baseline_yearly, run.targets)
    facts = run.validation, run.horizon, run.model, run.id, run.params
    return Entry(run.name, load, *facts, stored_tally=tally, started=run.started)


def published_entries(horizon: int = 1, validation: str = "loeo") -> list[Entry]:
    """The professionals' forecasts among the fetched source files."""
    from ballotbench.sources.forecasts import published_forecasts

    return [
        Entry.of(
            one.name,
            one.forecast,
            _poll_average(horizon, validation),
            horizon=horizon,
            notes=one.notes,
        )
        for one in published_forecasts(horizon)
    ]


def find_entries(wanted: Sequence[str], store: Store, horizon: int | None = None) -> list[Entry]:
    """The entry that each word means: a run's name, the start of its id, or a publisher.

    A publisher's forecast is that of `horizon`, or else of the first run's horizon.
    """
    found: dict[str, Entry] = {}
    not_runs: dict[str, UserError] = {}
    for name in wanted:
        try:
            found[name] = entry_of(store.find(name))
        except (StoreError, OtherSchema):
            raise
        except UserError as error:
            not_runs[name] = error
    if not_runs:
        horizon = horizon or next((entry.horizon for entry in found.values()), 1)
        found |= _find_publishers(not_runs, horizon)
    return [found[name] for name in wanted]


def _find_publishers(not_runs: dict[str, UserError], horizon: int) -> dict[str, Entry]:
    try:
        publishers = {entry.name.casefold(): entry for entry in published_entries(horizon)}
    except UserError:
        error = next(iter(not_runs.values()))
        raise UserError(
            f"{error} For a publisher, run `ballotbench data fetch published` first."
        ) from None
    for name, error in not_runs.items():
        if name.casefold() not in publishers:
            names = [entry.name for entry in publishers.values()]
            raise UserError(f"{error}\n{unknown(f'publisher at horizon {horizon}', name, names)}")
    return {name: publishers[name.casefold()] for name in not_runs}


def _summary_suffices(run: StoredRun) -> bool:
    """Whether every score is a mean over all the states. A toss-up, for one, makes no call."""
    yearly = run.yearly
    calls = sum(yearly["accuracy"]) / len(yearly["accuracy"]) if run.validation else np.nan
    return set(yearly["n"]) == {len(STATES)} and abs(calls - run.metrics["accuracy"]) < 1e-12


@cache
def _poll_average(horizon: int, validation: str) -> Forecast | None:
    from ballotbench.features.panel import MAX_HORIZON, Panel
    from ballotbench.validation.backtest import Backtester

    if horizon > MAX_HORIZON:
        return None
    baseline = Backtester(Panel(bundled(), horizon), validation).baseline
    return baseline.forecast if baseline else None
