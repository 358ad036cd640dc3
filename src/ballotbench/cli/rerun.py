"""`ballotbench rerun`."""

from dataclasses import replace
from pathlib import Path

import click

from ballotbench.cli.output import note, office_option
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted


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
    from ballotbench.cli import run_tables
    from ballotbench.runs.configs.composer import LARGE_SWEEP, Composer
    from ballotbench.runs.store.saver import BackgroundSaver, Saver
    from ballotbench.runs.store.store import Store
    from ballotbench.runs.sweep.jobs import JobMaker
    from ballotbench.runs.sweep.rerun import Repeats, current_backtests
    from ballotbench.runs.sweep.task import finish_sweep, run_sweep

    store, composer = Store(), Composer(config_dirs)
    composer.check_folders()
    store.check_writable()
    stored = store.history()
    current = current_backtests(stored)
    if wanted:
        runs = list(dict.fromkeys(store.find(name, office, among=stored) for name in wanted))
    else:
        runs = [run for run in current if office in (None, run.office)]
    if not runs:
        whose = f" for {office}" if office else ""
        raise UserError(
            f"There are no backtests{whose} in {store}. Make one with `ballotbench run`."
        )

    names = {run.fingerprint: run.name for run in current}
    repeats = Repeats(store, composer, JobMaker(), names)
    for run in runs:
        repeats.add(run, only_if_stale=not wanted)
    if not (repeats.jobs or repeats.failures):
        note("Every run is up to date.")
        return

    large = len(repeats.jobs) > LARGE_SWEEP
    jobs = [replace(job, compact=large) for job in repeats.jobs]
    saver = (BackgroundSaver if large else Saver)(store, Path.cwd(), note)
    if jobs:
        note(f"Repeating {counted(len(jobs), 'run')} with today's code.")
    failures = list(repeats.failures)
    # A sweep's closing tables are of one office.
    for name in dict.fromkeys(job.config.values["office"] for job in jobs):
        of_office = [job for job in jobs if job.config.values["office"] == name]
        sweep = run_sweep(of_office, saver, run_tables)
        failures += [replace(failure, inapplicable=False) for failure in sweep.failures]
    finish_sweep(saver, failures, len(jobs) + len(repeats.failures))
