"""The user's files in an export: where each goes, and what must not go with it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ballotbench.core.errors import UserError
from ballotbench.readers.elections.folder_files import office_of_folder

_TOP_FOLDER = PurePosixPath("files")
_NEVER_INCLUDED = (".", "~$", "__pycache__", "mlflow.db", "mlruns", "ballotbench-unsaved")
"""An included folder's files and subfolders whose names begin like this are passed over."""
_MOST_FILES = 10_000
_MOST_BYTES = 2 * 10**9
_CODE_SUFFIXES = (".py", ".r", ".jl", ".sh", ".do", ".stan", ".yaml", ".yml", ".toml")
_START_OF_ABSOLUTE_PATH = r"(?:~?/|[A-Za-z]:[\\/])"
_QUOTED_ABSOLUTE_PATH = re.compile(rf"""["']({_START_OF_ABSOLUTE_PATH}[^"'\n]+)["']""")
# In "run data.dir=/home/ana/polls", this is "/home/ana/". A quoted path may hold spaces.
_FOLDERS_OF_A_PATH = re.compile(
    rf"""(?<=['"]){_START_OF_ABSOLUTE_PATH}[^'"]*[\\/](?=[^'"])"""
    rf"""|(?<![^\s=,\[(]){_START_OF_ABSOLUTE_PATH}[^\s,\]]*[\\/](?=[^\s,\]])"""
)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:[^/\s@{}$]+@")


class UserFiles:
    """Collects the user's files, each under its path in the export.

    The `project` folder becomes `files/project`, and its neighbours stay its neighbours, so that
    relative paths in the user's code still lead to the right files. Any other folder becomes
    `files/elsewhere-N/NAME`, which does not tell where it was.

    Attributes:
        by_place: Each file on this machine, by its path in the export.
    """

    def __init__(self, project: Path) -> None:
        self.by_place: dict[str, Path] = {}
        self._project = project
        # A data folder that is named for an office holds that office's tables.
        self._project_name = project.name if office_of_folder(project) else "project"
        self._other_folders: dict[Path, PurePosixPath] = {}
        self._byte_count = 0

    def place_of_folder(self, folder: Path) -> PurePosixPath:
        """Return the path in the export that stands for a folder on this machine."""
        if folder.is_relative_to(self._project):
            return _TOP_FOLDER / self._project_name / folder.relative_to(self._project).as_posix()
        parent = self._project.parent
        # The way down from a folder above the user's home would give their name.
        is_above_home = parent in Path.home().parents
        has_projects_name = folder.is_relative_to(parent / self._project_name)
        if folder.is_relative_to(parent) and not is_above_home and not has_projects_name:
            return _TOP_FOLDER / folder.relative_to(parent).as_posix()
        for other_folder, place in self._other_folders.items():
            if folder.is_relative_to(other_folder):
                return place / folder.relative_to(other_folder).as_posix()
        name = "home" if folder == Path.home() else folder.name
        place = _TOP_FOLDER / f"elsewhere-{len(self._other_folders) + 1}" / name
        self._other_folders[folder] = place
        return place

    def add(self, file: Path, within: Path | None = None) -> PurePosixPath:
        """Add a file, keeping its position `within` a folder, and return its path in the export."""
        folder = within or file.parent
        place = self.place_of_folder(folder) / file.relative_to(folder).as_posix()
        if str(place) not in self.by_place:
            self.by_place[str(place)] = file
            self._byte_count += file.stat().st_size
        if len(self.by_place) > _MOST_FILES or self._byte_count > _MOST_BYTES:
            raise UserError(
                f"An export holds at most {_MOST_FILES:,} of your files, and "
                f"{_MOST_BYTES // 10**9} GB, which {file} would exceed. Include less."
            )
        return place

    def include(self, path: Path) -> None:
        """Add a file, or all that a folder holds but hidden files, stores and environments."""
        if path.is_dir():
            for file in _files_in(path):
                self.add(file, within=path)
        elif path.is_file():
            self.add(path)
        else:
            raise UserError(f"{path} does not exist, so it cannot be included. Check the path.")

    def check_code(self) -> None:
        """Raise if any code holds a password, or names a file that only this machine has."""
        for file in self.by_place.values():
            if file.suffix.lower() not in _CODE_SUFFIXES:
                continue
            code = file.read_text(encoding="utf-8", errors="replace")
            for number, line in enumerate(code.splitlines(), start=1):
                check_for_password(line, f"Line {number} of {file}")
                if line.lstrip().startswith("#"):
                    continue
                paths = [path for path in _QUOTED_ABSOLUTE_PATH.findall(line) if _is_private(path)]
                if paths:
                    raise UserError(
                        f"Line {number} of {file} names {paths[0]}, which a reviewer will not "
                        "have. Make the path relative, and add what it names with --include."
                    )


def absolute(path: str | Path, working_folder: Path) -> Path:
    """Return the absolute path that is meant in a folder. Links are not followed."""
    return Path(os.path.normpath(working_folder / os.path.expanduser(path)))  # noqa: PTH111


def without_folders(text: str) -> str:
    """Return a run's name, or a note, with each absolute path cut down to its last part."""
    return _FOLDERS_OF_A_PATH.sub("", text)


def check_for_password(text: str, where: str) -> None:
    """Raise if the text has an address with a password, such as a tracking URI."""
    if _PASSWORD_IN_ADDRESS.search(text):
        raise UserError(
            f"{where} has an address with a password, which an export would give away. "
            "Have your code read it from an environment variable."
        )


def is_program(path: Path) -> bool:
    """Return whether a file is an installed program, such as `/usr/bin/Rscript`."""
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):  # noqa: PTH113
        return False
    is_in_environment = (path.parents[1] / "pyvenv.cfg").exists() if path.parent.name else False
    return is_in_environment or path.suffix == ".exe" or _is_among_programs(path)


def _is_among_programs(path: Path) -> bool:
    """Return whether a file is in a folder of programs, and is no script of the user's."""
    is_in_bin = path.parent.name == "bin" or str(path.parent) in os.get_exec_path()
    return is_in_bin and path.suffix.lower() not in _CODE_SUFFIXES


def _is_private(text: str) -> bool:
    """Return whether an absolute path names a user's file or folder, and not the system's."""
    path = absolute(text, Path.cwd())
    is_systems = len(path.parts) < 3 or path.parts[1] in ("dev", "proc", "sys", "usr", "etc")
    return not is_systems and os.path.exists(path) and not is_program(path)  # noqa: PTH110


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_NEVER_INCLUDED):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
            yield from _files_in(path)
