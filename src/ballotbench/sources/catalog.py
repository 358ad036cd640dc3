"""The publishers' files: where each one comes from, and where it is kept."""

import csv
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ballotbench.core.errors import UserError

SourcesStamp = tuple[tuple[Path, int, int, int], ...]
"""For each fetched file, its path, its size and the times at which it last changed."""


class MissingSourceError(UserError):
    """A source file has not been fetched."""


@dataclass(frozen=True)
class SourceFile:
    """A file's name inside the sources folder, its address at a pinned commit, and its hash.

    `group` is the job that reads it, or empty if only the studies and the tests do.
    """

    name: str
    url: str
    sha256: str
    group: str = ""

    def is_intact(self, folder: Path) -> bool:
        """Return whether the folder holds this file, byte for byte."""
        path = folder / self.name
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def catalog() -> list[SourceFile]:
    """Return every file that `ballotbench data fetch` downloads."""
    with Path(__file__).with_name("catalog.csv").open(encoding="utf-8", newline="") as rows:
        return [SourceFile(**row) for row in csv.DictReader(rows)]


def fetch_command(*groups: str) -> str:
    """Return the command that downloads these groups of files, for use in a message."""
    return " ".join(["ballotbench data fetch", *groups]).strip()


def sources_dir() -> Path:
    """Return the folder of fetched files: `BALLOTBENCH_SOURCES`, or the user's cache folder."""
    if folder := os.environ.get("BALLOTBENCH_SOURCES"):
        return Path(folder).expanduser()
    import pooch  # Slow to import, and most callers never get here.

    return Path(pooch.os_cache("ballotbench"))


def sources_stamp() -> SourcesStamp:
    """Return a key for a cache, which changes when a source file is fetched, edited or removed."""
    folder = sources_dir().absolute()
    stamps = []
    for file in catalog():
        path = folder / file.name
        with suppress(OSError):  # Whoever needs a missing file reports it.
            status = path.stat()
            stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return tuple(stamps)


def source(name: str) -> Path:
    """Return the path of a fetched file or folder, such as `polls/avg_2020.csv`.

    If it is missing, the error says how to fetch it. A folder must be complete, since an
    interrupted fetch would otherwise lose states silently.
    """
    folder = sources_dir()
    group_of_file = {file.name: file.group for file in catalog()}
    files_inside = [file for file in group_of_file if file.startswith(f"{name.rstrip('/')}/")]
    for needed in files_inside or [name]:
        if not (folder / needed).exists():
            command = fetch_command(group_of_file.get(needed, ""))
            raise MissingSourceError(
                f"The source file {needed} is not in {folder}. Run `{command}`, "
                "or set BALLOTBENCH_SOURCES to the folder that holds it."
            )
    return folder / name
