"""`ballotbench rerun`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import note, office_option
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted

if TYPE_CHECKING:
    from ballotbench.runs.store.store import Store
    from ballotbench.runs.sweep.rerun import Repeats


@click.command(short_help="Repeat stored runs with today's code.")
@click.argument("wanted", metavar="[RUN]...", nargs=-1)
@click.option(
    "--config-dir",
    "-cd",
    "config_dirs",
    multiple=True,
    help="Look for your modules in this folder and beside it, before where they were.",
)
@office_option
def command(wanted: tuple[str, ...], config_dirs: tuple[str, ...], office: str | None) -> None:
    """Repeat each RUN, a name or the start of an id, from its stored config and under its name.

    With no RUN, repeat every backtest that is outdated or that today's code did not make, in
    every office unless --office names one.
    """
    from ballotbench.runs.configs.composer import Composer
    from ballotbench.runs.store.store import Store
    from ballotbench.runs.sweep.rerun import Repeats, current_backtests

    store = Store()
    composer = Composer(config_dirs)
    composer.check_folders()
    store.check_writable()
    history = store.history()
    current_runs = current_backtests(history)
    if wanted:
        # Two names may mean the same run, which is then repeated once.
        runs = list(dict.fromkeys(store.find(name, office, among=history) for name in wanted))
    else:
        runs = [run for run in current_runs if office is None or run.office == office]
    if not runs:
        for_office = f" for {office}" if office else ""
        raise UserError(
            f"There are no backtests{for_office} in {store}. Make one with `ballotbench run`."
        )

    repeats = Repeats(store, composer, current_runs)
    for run in runs:
        repeats.add(run, only_if_stale=not wanted)
    if repeats.jobs or repeats.failures:
        _run_repeats(repeats, store)
    else:
        note("Every run is up to date.")


def _run_repeats(repeats: "Repeats", store: "Store") -> None:
    """Backtest stored configs again with today's code, and store and print the new runs.

    `repeats` has the jobs, and the runs for which no job could be made. All failures are named at
    the end, so that one does not stop the rest. As in `run`, a large number of runs is saved from a
    second process, and without the readable CSV files.
    """
    from ballotbench.cli import run_tables
    from ballotbench.runs.configs.composer import LARGE_SWEEP
    from ballotbench.runs.store.background_saver import BackgroundSaver
    from ballotbench.runs.store.saver import Saver
    from ballotbench.runs.sweep.task import finish_sweep, run_sweep

    is_large = len(repeats.jobs) > LARGE_SWEEP
    saver_class = BackgroundSaver if is_large else Saver
    saver = saver_class(store, Path.cwd(), note)
    if repeats.jobs:
        note(f"Repeating {counted(len(repeats.jobs), 'run')} with today's code.")

    # A sweep's closing tables are of one office, so each office gets a sweep of its own.
    jobs_by_office = defaultdict(list)
    for job in repeats.jobs:
        jobs_by_office[job.office].append(replace(job, compact=is_large))
    failures = list(repeats.failures)
    for jobs in jobs_by_office.values():
        sweep = run_sweep(jobs, saver, run_tables)
        # Each of these configs ran before, so none is excused as not fitting its office.
        failures += [replace(failure, inapplicable=False) for failure in sweep.failures]
    finish_sweep(saver, failures, len(repeats.jobs) + len(repeats.failures))
