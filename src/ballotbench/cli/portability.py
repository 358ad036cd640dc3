"""Making the command line read its arguments and print its text alike on every system."""

import codecs
import glob
import io
import os
import sys
from collections.abc import Iterable

_HOME_FOLDER = ("~/", "~\\")


def print_any_character() -> None:
    """Make pipes and files get UTF-8, and a terminal an escape for a character that it lacks.

    Windows gives a pipe an encoding such as cp1252, which has no Ł and none of our tables' rules.
    """
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if codecs.lookup(stream.encoding).name == "utf-8":
            continue
        encoding = stream.encoding if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")
        # Our workers, and a user's model in them, write to the same streams.
        os.environ["PYTHONIOENCODING"] = f"{encoding}:backslashreplace"


def with_paths_expanded(arguments: Iterable[str]) -> list[str]:
    """Expand `~/` and wildcards in file names, which Windows' shells leave to each program.

    Click would do it, but to every argument. It takes Hydra's `~model.alpha` for somebody's home
    folder, and the `${seed}` in an override for an environment variable.
    """
    expanded = []
    for argument in arguments:
        if argument == "~" or argument.startswith(_HOME_FOLDER):
            argument = os.path.expanduser(argument)  # noqa: PTH111
        is_pattern = "=" not in argument and ("*" in argument or "?" in argument)
        matches = sorted(glob.glob(argument, recursive=True)) if is_pattern else []  # noqa: PTH207
        expanded += matches or [argument]
    return expanded
