"""Which code a result came from, so that a sweep resumes only while none of it has changed."""

import hashlib
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

_PACKAGE = Path(__file__).parents[1]
_COMPUTING = ("data", "features", "forecast", "models", "scoring", "validation")
_LIBRARIES = ("sklearn", "numpy", "scipy", "pandas", "ballotbench", "builtins")


@cache
def package_hash() -> str:
    files = [path for folder in _COMPUTING for path in sorted((_PACKAGE / folder).rglob("*.py"))]
    return _hash([version("scikit-learn").encode(), *(path.read_bytes() for path in files)])


@cache
def user_hash(names: frozenset[str]) -> str:
    return _hash(Path(str(module.__file__)).read_bytes() for module in user_modules(names))


@cache
def user_modules(names: frozenset[str]) -> list[ModuleType]:
    """The modules of these names that are not ours, and the user's modules that they import."""
    found: dict[str, ModuleType] = {}
    todo = [name for name in names if name.partition(".")[0] not in _LIBRARIES]
    while todo:
        module = sys.modules.get(name := todo.pop())
        if (
            name in found
            or module is None
            or not str(getattr(module, "__file__", "")).endswith(".py")
        ):
            continue
        found[name] = module
        todo += [imported for imported in _imports(module) if is_local(imported)]
    return [found[name] for name in sorted(found)]


def is_local(name: str) -> bool:
    """Whether a loaded module is a file of the user's, and not an installed library."""
    file = getattr(sys.modules.get(name), "__file__", None)
    libraries = (
        str(_PACKAGE),
        *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    )
    return bool(file) and not any(Path(str(file)).is_relative_to(folder) for folder in libraries)


def _imports(module: ModuleType) -> list[str]:
    """Read from the source, since a constant that was imported does not say where from."""
    import ast
    from importlib.util import resolve_name

    names = []
    for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.__package__)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return names


def _hash(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
