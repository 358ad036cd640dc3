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
    from ballotbench.runs.configs.application import Invocation
    from ballotbench.runs.configs.composer import LARGE_SWEEP
    from ballotbench.runs.store.saver import BackgroundSaver, Saver
    from ballotbench.runs.store.store import Store

    invocation = Invocation(arguments)
    large = len(invocation.configs) > LARGE_SWEEP and invocation.expansion.launches_here
    saver = (BackgroundSaver if large else Saver)(Store(), Path.cwd(), note)
    # Imported only now, so that scikit-learn loads here while MLflow loads in the saver.
    from ballotbench.cli import run_tables
    from ballotbench.runs.sweep.task import Task

    task = Task(invocation.composer, invocation.configs, saver, run_tables)
    invocation.run(task.run, task.sweep)
