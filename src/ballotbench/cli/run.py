"""`ballotbench run`, which is also `python run.py`."""

import click


@click.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": []},
    short_help="Backtest a model, or sweep over many with -m.",
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    from ballotbench.cli.task import Task
    from ballotbench.runs.hydra_app import run_with_hydra

    run_with_hydra(arguments, Task)
