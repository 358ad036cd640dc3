"""`ballotbench run`, which is also `python run.py`."""

from pathlib import Path

import click

from ballotbench.cli.output import note


@click.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": []},
    short_help="Backtest a model, or sweep over many with -m.",
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Backtest the config that Hydra's overrides describe, or each config of a sweep."""
    from ballotbench.runs.configs.application import Invocation
    from ballotbench.runs.configs.composer import LARGE_SWEEP
    from ballotbench.runs.store.background_saver import BackgroundSaver
    from ballotbench.runs.store.saver import Saver
    from ballotbench.runs.store.store import Store

    invocation = Invocation(arguments)
    # A launcher's jobs each save their own run, so they have no use for a saving process.
    in_background = len(invocation.configs) > LARGE_SWEEP and invocation.expansion.launches_here
    saver_class = BackgroundSaver if in_background else Saver
    saver = saver_class(Store(), Path.cwd(), note)

    # Imported only now, so that scikit-learn loads here while MLflow loads in the saver.
    from ballotbench.cli import run_tables
    from ballotbench.runs.sweep.task import Task

    task = Task(invocation.composer, invocation.configs, saver, run_tables)
    invocation.run(task.run_one, task.run_all)
