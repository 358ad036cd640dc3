"""The user's files that a command needs: finding them, and copying them for one call."""

import glob
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ballotbench.core.errors import UserError
from ballotbench.features.user_code import is_installed

MAX_MEGABYTES = 200
MAX_FILES = 2_000
_SCRIPT_SUFFIXES = (".r", ".py", ".jl", ".do", ".sh", ".js")


@dataclass(frozen=True)
class CommandFiles:
    """A copy in memory of a command's scripts, and of the other files that they read.

    Attributes:
        folder: Where the command's relative paths start.
        contents: Each file's bytes, by its path from `folder`.
        executable: The paths of those files that may be run as programs.
        path_by_word: The path of the file that each word of the command names, if it names one.
        paths_by_pattern: The paths that match each entry of the model's `files`.
    """

    folder: Path
    contents: dict[str, bytes]
    executable: tuple[str, ...]
    path_by_word: dict[str, str]
    paths_by_pattern: dict[str, list[str]]

    def source_of(self, path: str) -> Path:
        """Return where the user keeps one of the files."""
        return Path(os.path.normpath(self.folder / path))

    def copy_into(self, empty_folder: Path) -> Path:
        """Write the files as they lie around `folder`, and return the copy of that folder."""
        # A path such as ../shared/tools.R must also end inside the empty folder.
        levels_up = max((Path(path).parts.count("..") for path in self.contents), default=0)
        last_names = self.folder.parts[len(self.folder.parts) - levels_up :]
        working_folder = empty_folder.joinpath(*last_names)
        working_folder.mkdir(parents=True, exist_ok=True)
        for path, content in self.contents.items():
            copy = working_folder / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            if path in self.executable:
                copy.chmod(0o700)
        return working_folder


def read_files(words: Sequence[str], patterns: Sequence[str], folder: Path) -> CommandFiles:
    """Read the files that the words of a command name, and those that match the `patterns`."""
    paths_by_pattern = {pattern: _matching_files(pattern, folder) for pattern in patterns}
    paths = {path for matches in paths_by_pattern.values() for path in matches}
    path_by_word = {}
    for word in words[1:]:
        if _is_file(folder / word):
            path_by_word[word] = _path_from(folder, word)
        elif _looks_like_script(word):
            raise UserError(
                f"The script {word} was not found in {folder}. Correct model.command, or name "
                "the script's folder as model.folder."
            )
    # The program itself is copied only if it is the user's own. R or Python must stay where it is.
    program = words[0]
    is_file_here = _is_file(folder / program) and os.path.dirname(program) != ""  # noqa: PTH120
    if is_file_here and not Path(program).is_absolute():
        path = _path_from(folder, program)
        if path in paths or _starts_with_shebang(folder / program):
            path_by_word[program] = path
    paths.update(path_by_word.values())

    megabytes = sum((folder / path).stat().st_size for path in paths) / 1e6
    if megabytes > MAX_MEGABYTES:
        raise _too_much(f"{MAX_MEGABYTES} MB")
    contents = {path: _shared((folder / path).read_bytes()) for path in sorted(paths)}
    executable = tuple(path for path in contents if os.access(folder / path, os.X_OK))
    if program in path_by_word:
        executable += (path_by_word[program],)
    return CommandFiles(folder, contents, executable, path_by_word, paths_by_pattern)


def find_folder(words: Sequence[str]) -> Path:
    """Return the folder that has a command's script: the current one, unless only another has it.

    The others are those of the user's modules, which include the config folder and its parent.
    """
    scripts = [word for word in words if _looks_like_script(word)]
    users_folders = [Path(entry).resolve() for entry in sys.path if not is_installed(entry)]
    for folder in [Path.cwd(), *users_folders]:
        if all(_is_file(folder / script) for script in scripts):
            return folder
    return Path.cwd()


def _looks_like_script(word: str) -> bool:
    """Return whether a word of a command must be a file, as `fit.R` must and `--out=a.R` not."""
    return word.lower().endswith(_SCRIPT_SUFFIXES) and not word.startswith("-") and "=" not in word


def _is_file(path: Path) -> bool:
    # `Path.is_file` raises for a word that is too long to be a name, such as a line of code.
    return os.path.isfile(path)  # noqa: PTH113


def _starts_with_shebang(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _matching_files(pattern: str, folder: Path) -> list[str]:
    """Return the paths from `folder` of a file, of all in a folder, or of all that match a glob."""
    if (folder / pattern).is_dir():
        search = f"{glob.escape(pattern)}/**"
    elif (folder / pattern).exists():
        search = glob.escape(pattern)
    else:
        search = pattern
    paths = []
    # Unlike `Path.glob`, this takes absolute patterns, and passes over hidden files such as .git.
    for match in glob.iglob(search, root_dir=folder, recursive=True):  # noqa: PTH207
        if _is_file(folder / match) and "__pycache__" not in Path(match).parts:
            paths.append(_path_from(folder, match))
        if len(paths) > MAX_FILES:
            raise _too_much(f"{MAX_FILES:,} files")
    if not paths:
        raise UserError(f"model.files lists {pattern}, but no such file is in {folder}.")
    return sorted(paths)


def _path_from(folder: Path, name: str) -> str:
    """Return the shortest path from the folder to a file, with forward slashes."""
    try:
        return Path(os.path.relpath(folder / name, folder)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        raise UserError(
            f"{name} is on another drive than {folder}. Name its folder as model.folder."
        ) from None


def _too_much(limit: str) -> UserError:
    return UserError(
        f"The command's files come to more than {limit}, and they are copied for every fit. List "
        "only code and small inputs in model.files, and read large files by their full paths."
    )


@lru_cache(64)
def _shared(content: bytes) -> bytes:
    """Return an earlier object with the same bytes, so that a sweep's models hold one copy."""
    return content
