"""The commands. Each imports its work when it runs, so that `--help` is instant."""

import logging
import os
import sys
from importlib import import_module

import click

from ballotbench.cli.output import note
from ballotbench.cli.portability import print_any_character, with_paths_expanded
from ballotbench.core.errors import UserError
from ballotbench.runs.process import collect_garbage_rarely

COMMANDS = (
    "run", "rerun", "leaderboard", "show", "compare", "score", "forecast", "campaign", "report",
    "export", "verify", "explain", "ablate", "check-model", "data",
)  # fmt: skip
_STORE_READERS = ("leaderboard", "show", "compare", "report")
"""These commands keep nearly all that they load, so there is little garbage to look for."""
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class _Commands(click.Group):
    """A group of commands that imports the module of each only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name = cmd_name.replace("-", "_")
        command: click.Command = import_module(f"{__name__}.{module_name}").command
        return command


class _Notes(logging.Handler):
    """Prints the library's logged warnings to standard error, with no prefix."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ballotbench")
@click.pass_context
def cli(context: click.Context) -> None:
    """Backtest, score and compare forecasts of US presidential, Senate, House and governor
    elections.
    """
    if context.invoked_subcommand in _STORE_READERS:
        collect_garbage_rarely(_OBJECTS_BETWEEN_COLLECTIONS)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake or a failing disk ends in one message, with no traceback."""
    collect_garbage_rarely()
    print_any_character()
    if arguments is None:
        arguments = sys.argv[1:]
        if sys.platform == "win32":
            arguments = with_paths_expanded(arguments)
    # Our arrays are too small to gain from threads. This must be set before NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.getLogger("ballotbench").handlers = [_Notes()]
    logging.getLogger("ballotbench").setLevel(logging.NOTSET)  # Until `--verbose` says otherwise.
    try:
        cli.main(arguments, prog_name="ballotbench")
    except UserError as error:
        _exit_with_error(str(error))
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        _exit_with_error(
            f"{error.strerror or error}{place}. Check the path, its permissions and free space."
        )


def _exit_with_error(message: str) -> None:
    note(f"Error: {message}")
    sys.exit(1)
