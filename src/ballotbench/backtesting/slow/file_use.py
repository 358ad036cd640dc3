"""Which files a fit opens, as Python's audit hooks report it.

A kept fit is out of date once a file that it read has changed. And fits that write to the same
file cannot run at the same time, since one might read what another was trained on.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ballotbench.features.user_code import is_installed

Stamp = tuple[int, int]
"""A file's size, and the time at which it was last changed."""
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
_open_records: list[list[tuple[str, int, Stamp | None]]] = []
"""For each block that is being watched: the path, the flags and the stamp of each opened file."""


@dataclass
class FileUse:
    read: dict[str, Stamp] = field(default_factory=dict)
    """The files that were only read, and how they were then."""
    overwritten: set[str] = field(default_factory=set)
    """The files that were written to, other than by appending, as to a log."""

    @property
    def has_changed(self) -> bool:
        return any(_stamp_of(path) != stamp for path, stamp in self.read.items())


@contextmanager
def watching_files() -> Iterator[FileUse]:
    """Yield a `FileUse`, which is filled in as the block ends. Libraries' files are left out."""
    _install_hook()
    use = FileUse()
    opened: list[tuple[str, int, Stamp | None]] = []
    _open_records.append(opened)
    try:
        yield use
    finally:
        _open_records[:] = [record for record in _open_records if record is not opened]
        written = {path for path, flags, _ in opened if flags & (os.O_WRONLY | os.O_RDWR)}
        for path, flags, stamp in opened:
            if path.startswith(_SYSTEM_FOLDERS) or "__pycache__" in path or is_installed(path):
                continue
            if flags & (os.O_WRONLY | os.O_RDWR) and not flags & os.O_APPEND:
                use.overwritten.add(path)
            # A file that is gone by now was a temporary one.
            elif path not in written and stamp and Path(path).is_file():
                use.read[path] = stamp


@cache
def _install_hook() -> None:
    """A hook cannot be removed, so it is added only when first needed, and only once."""
    sys.addaudithook(_note_opened_file)


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _open_records:
        return
    name, _, flags = arguments
    with suppress(TypeError, OSError):  # The name may be the number of a file that is open already.
        path = str(Path(os.fsdecode(name)).absolute())
        for record in _open_records:
            record.append((path, flags, _stamp_of(path)))


def _stamp_of(path: str) -> Stamp | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
