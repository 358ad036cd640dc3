"""Which code a result came from, so that a sweep resumes only while none of it has changed."""

import ast
import hashlib
import json
import os
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ballotbench.features.user_code import is_installed
from ballotbench.runs.store.versions import LIBRARIES, PACKAGE, top_module

_PACKAGE = Path(__file__).parents[2]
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
"""Everything else counts, so that a new or a moved folder cannot be forgotten."""
_BUILDS_MODELS = _PACKAGE / "runs/configs/build.py"
_VERSIONED = ("scikit-learn", "numpy", "scipy", "pandas", "properscoring", "scoringrules")


@cache
def package_hash() -> str:
    """Of the modules that compute results, and of the versions of the libraries that they use."""
    files = [
        path
        for path in sorted(_PACKAGE.rglob("*.py"))
        if path.relative_to(_PACKAGE).parts[0] not in _NOT_COMPUTING or path == _BUILDS_MODELS
    ]
    return _hash(
        [*(version(name).encode() for name in _VERSIONED), *(path.read_bytes() for path in files)]
    )


def code_tags(modules: frozenset[str], home: Path) -> dict[str, str]:
    """The hash of all of a run's code, that of each part, and where the user's modules are."""
    files = user_files(modules)
    sources = {name: path.read_bytes() for name, path in files.items()}
    parts = {PACKAGE: package_hash()} | {name: _hash([text]) for name, text in sources.items()}
    folders = {
        top_module(name): path_from(home, _import_folder(name, path))
        for name, path in files.items()
        if not is_installed(path)
    }
    return {
        "code": package_hash() + _hash(sources.values()),
        "code_parts": json.dumps(parts),
        "module_folders": json.dumps(folders),
    }


def hash_in(folder: Path, module: str) -> str | None:
    """The hash that a module in this folder has now, without importing it."""
    stem = folder.joinpath(*module.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        if path.is_file():
            return _hash([path.read_bytes()])
    return None


def path_from(home: Path, folder: Path) -> str:
    """Relative if it can be, so that a project can be moved with its store."""
    try:
        return Path(os.path.relpath(folder.resolve(), home.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return str(folder)


def _import_folder(name: str, path: Path) -> Path:
    """The folder that must be on Python's path for this module to be found."""
    depth = name.count(".")
    return path.parents[depth + 1 if path.name == "__init__.py" else depth]


def user_files(names: frozenset[str]) -> dict[str, Path]:
    """The source of each of these modules that is not ours, and of the user's that they import."""
    found: dict[str, Path] = {}
    pending = [name for name in names if name.partition(".")[0] not in LIBRARIES]
    while pending:
        name = pending.pop()
        if name not in found and (path := _source(name)):
            found[name] = path
            pending += filter(is_local, _imports(name, path))
    return dict(sorted(found.items()))


def is_local(name: str) -> bool:
    """Whether a module is among the user's own files, and not an installed library."""
    top = name.partition(".")[0]
    # A folder without __init__.py has no source of its own, but its modules do.
    path = _source(top) or _source(name)
    return path is not None and not is_installed(path)


def _source(name: str) -> Path | None:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imports(name: str, path: Path) -> list[str]:
    """Read from the source, so that constants and imports inside functions count too."""
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return names


def _hash(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
