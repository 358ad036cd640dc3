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
    from ballotbench.runs.configs import LARGE_SWEEP
    from ballotbench.runs.hydra_app import Invocation
    from ballotbench.runs.saver import BackgroundSaver, Saver
    from ballotbench.runs.store import Store

    invocation = Invocation(arguments)
    large = len(invocation.configs) > LARGE_SWEEP and invocation.expansion.launches_here
    saver = (BackgroundSaver if large else Saver)(Store(), Path.cwd(), note)
    # Imported only now, so that scikit-learn loads here while MLflow loads in the saver.
    from ballotbench.cli.task import Task

    invocation.run(Task(invocation.composer, invocation.configs, saver))
