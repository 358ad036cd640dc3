"""Which code a result came from, so that a sweep resumes only while none of it has changed."""

import ast
import json
import os
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ballotbench.backtesting.model_parts import parts_of
from ballotbench.features.user_code import is_installed
from ballotbench.models import Command, Model
from ballotbench.models.command.files import CommandFiles
from ballotbench.runs.store.record import short_hash
from ballotbench.runs.store.versions import LIBRARIES, PACKAGE, top_module

_PACKAGE_FOLDER = Path(__file__).parents[2]
_NOT_COMPUTING = (
    "__init__.py",
    "__main__.py",
    "api",
    "cli",
    "leaderboard",
    "render",
    "report",
    "runs",
    # What these two read reaches a run as its data, which has a hash of its own.
    "readers",
    "sources",
)
"""The parts of the package that cannot change a result.

Everything else counts, so that a new or a moved folder cannot be forgotten.
"""
_BUILDS_MODELS = _PACKAGE_FOLDER / "runs/configs/build.py"
_SCRIPT_PREFIX = "./"
_COMPUTING_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "properscoring", "scoringrules")


@cache
def package_hash() -> str:
    """Return a hash of the ballotbench modules that compute results, and of library versions.

    A stored run is reused only while this stays the same. Code that only shows or stores results is
    left out, so that a change to it does not force every backtest to be run again.
    """
    contents = [version(library).encode() for library in _COMPUTING_LIBRARIES]
    for path in sorted(_PACKAGE_FOLDER.rglob("*.py")):
        subpackage = path.relative_to(_PACKAGE_FOLDER).parts[0]
        if subpackage not in _NOT_COMPUTING or path == _BUILDS_MODELS:
            contents.append(path.read_bytes())
    return _hash_together(contents)


def code_tags(modules: frozenset[str], store_home: Path) -> dict[str, str]:
    """Return the tags that identify the code of a run whose model is defined in these modules.

    `code` is the hash of all of it, `code_parts` has the hash of ballotbench and of each of the
    user's modules, and `module_folders` says where those are, relative to the store.
    """
    sources = []
    hash_by_part = {PACKAGE: package_hash()}
    folder_by_module = {}
    for name, path in user_files(modules).items():
        source = path.read_bytes()
        sources.append(source)
        hash_by_part[name] = short_hash(source)
        if not is_installed(path):
            folder = _import_folder(name, path)
            folder_by_module[top_module(name)] = relative_to_store(folder, store_home)
    return {
        "code": package_hash() + _hash_together(sources),
        "code_parts": json.dumps(hash_by_part),
        "module_folders": json.dumps(folder_by_module),
    }


def with_script_tags(tags: dict[str, str], model: Model, store_home: Path) -> dict[str, str]:
    """Return the tags of `code_tags`, with the scripts of any `Command` in the model added.

    Each script, and each entry of `files`, is a part of the code. It is named by its path from the
    store, so that two scripts of one name in different folders do not outdate each other's runs.
    """
    commands = _files_of_commands(model)
    if not commands:
        return tags
    hash_by_part = json.loads(tags["code_parts"])
    folder_by_part = json.loads(tags["module_folders"])
    hashes = [tags["code"].encode()]
    for files in commands:
        scripts = {path: [path] for path in files.path_by_word.values()}
        for name, paths in (scripts | files.paths_by_pattern).items():
            part = _SCRIPT_PREFIX + relative_to_store(files.source_of(name), store_home)
            hash_by_part[part] = _hash_of_files(files, paths, files.source_of(name).parent)
            folder_by_part[part] = relative_to_store(files.folder, store_home)
            hashes.append(hash_by_part[part].encode())
    return {
        "code": package_hash() + _hash_together(hashes),
        "code_parts": json.dumps(hash_by_part),
        "module_folders": json.dumps(folder_by_part),
    }


def is_script(part: str) -> bool:
    """Return whether a part of a run's code is a command's file, and not a Python module."""
    return part.startswith(_SCRIPT_PREFIX)


def _hash_of_files(files: CommandFiles, paths: list[str], parent: Path) -> str:
    """Return a hash of some of a command's files, and of their paths from a `parent` folder."""
    items = []
    for path in paths:
        name = Path(os.path.relpath(files.source_of(path), parent)).as_posix()
        items += [name.encode(), _hash_of_content(files.contents[path]).encode()]
    return _hash_together(items)


@lru_cache(64)
def _hash_of_content(content: bytes) -> str:
    """Hash a file once, however many of a sweep's configs use it."""
    return short_hash(content)


def code_files(model: Model, modules: frozenset[str]) -> dict[Path, str]:
    """Return every file of the user's that a job's model depends on, with its relative path.

    They are the user's modules, and the scripts and `files` of each `Command` in the model. The
    relative path starts where a copy of the file would be looked for: in a folder on Python's path,
    or in the command's folder. A script's may begin with `..`. Installed libraries are left out.
    """
    files = {}
    for name, path in user_files(modules).items():
        if not is_installed(path):
            files[path] = path.relative_to(_import_folder(name, path)).as_posix()
    for command_files in _files_of_commands(model):
        files |= {command_files.source_of(path): path for path in command_files.contents}
    return files


def _files_of_commands(model: Model) -> list[CommandFiles]:
    return [part.read_files() for part in parts_of(model) if isinstance(part, Command)]


def module_hash_in(folder: Path, module: str) -> str | None:
    """Return the hash of a module's file in this folder, without importing it; None if absent."""
    stem = folder.joinpath(*module.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        if path.is_file():
            return short_hash(path.read_bytes())
    return None


def relative_to_store(folder: Path, store_home: Path) -> str:
    """Return the path from the store to a folder, so that a project can be moved with its store."""
    try:
        return Path(os.path.relpath(folder.resolve(), store_home.resolve())).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return str(folder)


def user_files(modules: frozenset[str]) -> dict[str, Path]:
    """Return, by module, the source files of these modules and of the user's that they import.

    Imports are followed to any depth. Ballotbench and its own libraries are left out.

    An edit to any of these files may change a model's results, so they are hashed with its run.
    """
    path_by_module: dict[str, Path] = {}
    to_visit = [name for name in modules if top_module(name) not in LIBRARIES]
    while to_visit:
        name = to_visit.pop()
        if name in path_by_module:
            continue
        path = _source_file(name)
        if path is not None:
            path_by_module[name] = path
            to_visit += filter(is_local, _imported_names(name, path))
    return dict(sorted(path_by_module.items()))


def is_local(module: str) -> bool:
    """Return whether a module is among the user's own files, and not an installed library."""
    # A folder without __init__.py has no source file of its own, but its modules do.
    path = _source_file(top_module(module)) or _source_file(module)
    return path is not None and not is_installed(path)


def _source_file(module: str) -> Path | None:
    """Return the `.py` file that importing this name would load, or None if there is none."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    if spec and spec.origin and spec.origin.endswith(".py"):
        return Path(spec.origin)
    return None


def _import_folder(module: str, path: Path) -> Path:
    """Return the folder that must be on Python's path for the module in this file to be found.

    For `mine.models` in `project/mine/models.py`, it is `project`.
    """
    depth = module.count(".")
    if path.name == "__init__.py":
        depth += 1
    return path.parents[depth]


def _imported_names(module: str, path: Path) -> list[str]:
    """Return the absolute names of all that a module's source imports, even inside functions.

    `from a import b` gives both `a` and `a.b`, since `b` may be a module too.

    The caller follows these names to find every file of the user's that a model depends on.
    """
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            leading_dots = "." * node.level
            source = resolve_name(leading_dots + (node.module or ""), package)
            names.append(source)
            names += [f"{source}.{alias.name}" for alias in node.names]
    return names


def _hash_together(contents: Iterable[bytes]) -> str:
    """Return one hash of several files' contents, in which their order and their ends count."""
    return short_hash(b"\0".join(contents))
