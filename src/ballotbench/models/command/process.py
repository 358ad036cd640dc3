"""Running a user's program, so that it can neither wait for input nor outlive its caller."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ballotbench.core.errors import UserError
from ballotbench.core.shell import quoted

_LINES_SHOWN = 15
_BYTES_SHOWN = 3_000
_WATCHER = 'read line; kill -s KILL -- "-$0"; rm -rf -- "$1"'
"""A shell script that waits for its input to close, then ends a process group and tidies up."""


def find_program(name: str, folder: Path) -> str:
    """Return the full path of a program that is on the PATH, or has a path from the folder."""
    has_folder = os.path.dirname(name) != ""  # noqa: PTH120
    path = shutil.which(str(folder / name) if has_folder else name)
    if path is not None:
        # Links are not followed, since a virtual environment's Python is one.
        return str(Path(path).absolute())
    if (folder / name).is_file():
        example = quoted(f"model.command=[Rscript,{name}]")
        fix = f"Put the program that runs it first, as in {example}"
    elif " " in name and not has_folder:
        fix = "Put a comma between the words, as in 'model.command=[Rscript,fit.R]'"
    else:
        fix = "Install it and put it on the PATH, or give its full path in model.command"
    raise UserError(f"No program {name} was found. {fix}.")


def run_program(
    words: Sequence[str], working_folder: Path, variables: Mapping[str, str], log: Path
) -> int:
    """Run a program with these further environment variables, and return its exit status.

    All that it prints goes to the file `log`, whose folder is deleted if this process is killed.
    Whatever the program started ends with it, so that nothing lives on into the next fit.
    """
    with log.open("wb") as output:
        process = subprocess.Popen(
            words,
            cwd=working_folder,
            env={**os.environ, "PWD": str(working_folder), **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Its children then form one group. Windows ignores this.
        )
    try:
        with _ending_with_this_process(process.pid, log.parent):
            return process.wait()
    finally:
        _end_with_children(process)


def last_lines(log: Path) -> list[str]:
    """Return the last lines of a file of any size."""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _BYTES_SHOWN, 0))
        text = file.read().decode(errors="replace")
    return [line for line in text.splitlines() if line.strip()][-_LINES_SHOWN:]


@contextmanager
def _ending_with_this_process(group: int, temporary_folder: Path) -> Iterator[None]:
    """End a process group, and delete its folder, if this process dies inside the block.

    A worker is stopped without a chance to tidy up, and a fit may have an hour left to run.
    """
    if sys.platform == "win32":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, str(group), temporary_folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # They have all ended already.
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.wait()
