"""Which code a result came from, so that a sweep resumes only while none of it has changed."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ballotbench.features.user_code import is_installed

_PACKAGE = Path(__file__).parents[2]
_COMPUTING = (
    "core",
    "data",
    "features",
    "models",
    "scoring",
    "backtesting",
    "runs/configs/build.py",
)
_VERSIONED = ("scikit-learn", "numpy", "scipy", "pandas", "properscoring", "scoringrules")
_LIBRARIES = ("sklearn", "numpy", "scipy", "pandas", "ballotbench", "builtins")


@cache
def package_hash() -> str:
    parts = [_PACKAGE / part for part in _COMPUTING]
    files = [path for part in parts for path in sorted(part.rglob("*.py")) or [part]]
    return _hash(
        [*(version(name).encode() for name in _VERSIONED), *(path.read_bytes() for path in files)]
    )


@cache
def user_hash(names: frozenset[str]) -> str:
    return _hash(path.read_bytes() for path in user_files(names).values())


@cache
def user_files(names: frozenset[str]) -> dict[str, Path]:
    """The source of each of these modules that is not ours, and of the user's that they import."""
    found: dict[str, Path] = {}
    pending = [name for name in names if name.partition(".")[0] not in _LIBRARIES]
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
