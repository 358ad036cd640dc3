"""The commands. Each imports its work when it runs, so that `--help` is instant."""

import logging
import os
import sys
from importlib import import_module

import click

from ballotbench.cli.output import note
from ballotbench.core.errors import UserError
from ballotbench.runs.process import collect_garbage_rarely

COMMANDS = (
    "run", "rerun", "leaderboard", "show", "compare", "score", "forecast", "campaign", "report",
    "check-model", "data",
)  # fmt: skip
_READERS = ("leaderboard", "show", "compare", "report")
"""They keep nearly all that they load, so there is little garbage to look for."""
_MODULES = {"check-model": "check_model"}


class _Commands(click.Group):
    """Finds each command as `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{_MODULES.get(cmd_name, cmd_name)}")
        found: click.Command = module.command
        return found


class _Notes(logging.Handler):
    """Prints what the library has to say on the way."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ballotbench")
@click.pass_context
def cli(context: click.Context) -> None:
    """Backtest, score and compare forecasts of US presidential elections."""
    if context.invoked_subcommand in _READERS:
        collect_garbage_rarely(1_000_000)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake or a failing disk ends in one message."""
    collect_garbage_rarely()
    # NumPy is not loaded yet, so it starts no threads that small arrays would only wait for.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.getLogger("ballotbench").handlers = [_Notes()]
    try:
        cli.main(arguments, prog_name="ballotbench")
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{place}. Check the path, its permissions and free space.")


def _fail(message: str) -> None:
    note(f"Error: {message}")
    sys.exit(1)
