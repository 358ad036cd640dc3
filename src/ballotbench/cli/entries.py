"""Stored runs as entries to rank, compare or chart."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import isnan
from statistics import fmean

import pandas as pd

from ballotbench.api.bundles import poll_average
from ballotbench.api.entries import with_in_sample_shares
from ballotbench.api.publishers import published_entries
from ballotbench.cli.output import note
from ballotbench.core.errors import UserError, unknown
from ballotbench.core.states import NATION
from ballotbench.core.text import counted
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.tally import Tally, Targets
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.runs.store.names import OtherHorizon
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun
from ballotbench.runs.store.versions import package_of

_LOST_RUNS_NAMED = 5
_ROUNDING_ERROR = 1e-12


def runs_for(store: Store, office: str) -> list[StoredRun]:
    """Return the stored runs of one office, and tell the user how to see the other offices'."""
    runs = store.runs()
    for other_office, count in Counter(run.office for run in runs if run.office != office).items():
        note(f"For the {counted(count, 'run')} of another office, add --office {other_office}.")
    return [run for run in runs if run.office == office]


def stored_entries(
    runs: Sequence[StoredRun],
    validation: str,
    *,
    needs_forecasts: bool = False,
    units: str = "states",
) -> list[Entry]:
    """Turn stored runs into leaderboard entries, and tell the user of any that are unreadable.

    A run keeps its scores in the database and its forecasts in a file. Most runs can be ranked from
    the scores alone, even if the file is lost. Pass `needs_forecasts` if the ranking must score the
    races afresh, as for the swing states: every run without its file is then left out. `validation`
    is as for `entry_of`, and `units` says whether the `states` or the `nation` will be ranked.
    """
    entries, problems = [], []
    for run in runs:
        entry = entry_of(run, validation)
        must_open_forecasts = needs_forecasts or not entry.within(None, units=units).stored_tally
        problem = entry.problem() if must_open_forecasts else None
        if problem:
            problems.append(problem)
        else:
            entries.append(entry)
    for problem in problems[:_LOST_RUNS_NAMED]:
        note(f"Left out: {problem}")
    if len(problems) > _LOST_RUNS_NAMED:
        note(f"Left out for the same reason: {len(problems) - _LOST_RUNS_NAMED:,} more runs.")
    return entries


def entry_of(run: StoredRun, validation: str = "loeo") -> Entry:
    """Turn a stored run into a leaderboard entry that opens its forecasts only when needed.

    Opening thousands of runs' files would be slow, and their stored scores are usually enough. A
    forecast recorded by `score --name` has no baseline to measure its skill against. It gets the
    poll average, backtested under the `validation` scheme.
    """

    def load() -> tuple[Forecast, Forecast | None, pd.DataFrame]:
        backtest, _ = run.load()
        if run.validation:
            baseline = backtest.baseline.forecast if backtest.baseline else None
        else:
            baseline = poll_average(run.horizon, validation, run.office)
        return with_in_sample_shares(backtest.forecast, backtest), baseline, backtest.coefficients

    return Entry(
        run.name,
        run.races,
        load,
        validation=run.validation,
        horizon=run.horizon,
        model=run.model,
        id=run.id,
        params=run.params,
        notes=run.notes,
        stored_tally=_tally_from_stored_scores(run),
        stored_national_tally=lambda: _national_tally_from_stored_scores(run),
        started=run.started,
        problem=lambda: run.problem,
        national=run.units == "nation",
        origin=run.origin,
        based_on=run.based_on,
        left_out=run.left_out,
        overrides=run.overrides,
        outdated=run.outdated,
        package=package_of(run),
    )


def _tally_from_stored_scores(run: StoredRun) -> Tally | None:
    """Return a backtest's stored scores by election (a `Tally`), if it can be ranked on them.

    That saves opening its forecasts. Entries are compared on the same races, and a stored mean does
    not say which races it covers unless it covers all those of its election. If any does not, the
    result is None, and the caller must score the forecasts again.
    """
    if not run.validation or run.units != "states":
        return None
    yearly, races = run.yearly, run.races
    races_held = [len(races.targets[int(year)]) for year in yearly["election"]]
    if yearly["n"] != races_held:
        return None
    # A toss-up makes no call, so accuracy then covers fewer races. That shows as a gap between the
    # overall accuracy and the mean of the elections'.
    if abs(fmean(yearly["accuracy"]) - run.metrics["accuracy"]) < _ROUNDING_ERROR:
        # `races.targets[year]` is the set of states that are scored in that year.
        all_races = {
            year: Targets(races.targets[year], results) for year, results in run.targets.items()
        }
        return Tally.of_summary(yearly, run.baseline_yearly, all_races)
    return None


def _national_tally_from_stored_scores(run: StoredRun) -> Tally | None:
    """Return the stored scores of a backtest's national forecast, or None if it has none.

    A forecast of an exact tie has no accuracy, though it counts as a forecast. The stored scores
    cannot express that, so such a run is scored from its forecasts.
    """
    stored = run.national_scores
    if not stored or not stored["yearly"]["election"]:
        return None
    yearly = stored["yearly"]
    for accuracy, mse in zip(yearly["accuracy"], yearly["mse"], strict=True):
        if isnan(accuracy) and not isnan(mse):
            return None
    all_races = {
        year: Targets(frozenset([NATION]), results)
        for year, results in zip(yearly["election"], yearly["results"], strict=True)
    }
    return Tally.of_summary(yearly, stored["baseline"], all_races)


def find_entries(
    names: Sequence[str], store: Store, horizon: int | None = None, office: str | None = None
) -> list[Entry]:
    """Return the entry that each name means: a run's name, the start of its id, or a publisher.

    With a `horizon`, every entry is of that horizon. Without one, a publisher's forecast is taken
    at the first run's horizon. Without an `office`, all are of the first run's office.
    """
    entries: dict[str, Entry] = {}
    why_no_run: dict[str, UserError] = {}
    history = cache(store.history)
    for name in names:
        try:
            run = store.find_without_listing(name, office, horizon)
            run = run or store.find(name, office, horizon, history())
            entries[name] = entry_of(run)
            office = run.office
        except OtherHorizon:
            # The name is a run's, so looking among the publishers would only confuse.
            raise
        except UserError as error:
            why_no_run[name] = error
    if why_no_run:
        horizon = horizon or next((entry.horizon for entry in entries.values()), 1)
        entries |= _find_publishers(why_no_run, horizon, office or DEFAULT_OFFICE)
    return [entries[name] for name in names]


def _find_publishers(
    why_no_run: dict[str, UserError], horizon: int, office: str
) -> dict[str, Entry]:
    """Return the publisher's entry for each name that matched no stored run, ignoring case.

    `why_no_run` has each name's error from the store. It is shown if no publisher matches either.
    """
    try:
        publishers = published_entries([horizon], office=office)
    except UserError:
        first_error = next(iter(why_no_run.values()))
        fix = "For a publisher, run `ballotbench data fetch published` first."
        raise UserError(f"{first_error} {fix}") from None
    by_name = {entry.name.casefold(): entry for entry in publishers}
    for name, error in why_no_run.items():
        if name.casefold() in by_name:
            continue
        if not publishers:
            raise error
        choices = [entry.name for entry in publishers]
        raise UserError(f"{error}\n{unknown(f'publisher at horizon {horizon}', name, choices)}")
    return {name: by_name[name.casefold()] for name in why_no_run}


def no_runs_message(store: Store, office: str | None, advice: str) -> str:
    """Say that the store has no runs, of the `office` if the user named one, and how to make some.

    `advice` has `{keys}` where its command would name the office.
    """
    if office:
        advice = advice.format(keys=f" office={office}")
        return f"There are no runs for {office} in {store}. {advice}"
    return f"There are no runs in {store}. {advice.format(keys='')}"
