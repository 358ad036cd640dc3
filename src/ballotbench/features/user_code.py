"""Telling a user's code from ours and from the libraries'."""

import sys
import sysconfig
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ballotbench.offices.races import Races

TRUSTED = ("ballotbench", "sklearn")
"""Packages whose results depend on nothing but their arguments and their versions."""
PLAIN_VALUES = (str, bytes, int, float, range, type(None), np.generic, Races)
"""Values that never change and hold no code."""
_SITE_FOLDER_NAMES = frozenset({"site-packages", "dist-packages"})


def installed_outside_site_folders(import_path: Iterable[str]) -> set[Path]:
    """Return the packages and modules that an installer put in other folders of Python's path.

    `pip install --target` does that. Such a folder may hold the user's files too, so only those
    that a distribution's RECORD lists count. That of an editable install lists no source file.
    """
    installed = set()
    for entry in import_path:
        folder = Path(entry).absolute()
        if folder.name in _SITE_FOLDER_NAMES:
            continue
        for record in folder.glob("*.dist-info/RECORD"):
            # A line is "numpy/linalg/__init__.py,hash,size". Scripts are listed as "../../bin/...".
            lines = record.read_text(encoding="utf-8", errors="replace").splitlines()
            names = {line.partition(",")[0].partition("/")[0] for line in lines}
            installed |= {folder / name for name in names - {"", ".", ".."}}
    return installed


_LIBRARIES = {
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    *installed_outside_site_folders(sys.path),
}


def has_user_code(value: Any) -> bool:
    """Return whether a model or a feature holds code from outside ballotbench and scikit-learn.

    Such code may depend on variables that change between runs, so its output is not cached and it
    gets extra leak checks. The search goes through containers and attributes to any depth.
    """
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if isinstance(part, PLAIN_VALUES) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, dict):
            pending += part.values()
        elif isinstance(part, list | tuple | set | frozenset | deque):
            pending += part
        elif package_of(part) not in TRUSTED or getattr(part, "runs_user_program", False):
            return True
        elif not isinstance(part, type | FunctionType):
            pending += getattr(part, "__dict__", {}).values()
    return False


def is_installed(path: str | Path) -> bool:
    """Whether a file belongs to Python, to a library or to ballotbench.

    Any site-packages folder counts, since `pip install --user` and `.pth` files bring in other
    folders than this environment's. An editable install leaves its code outside them all.
    """
    path = Path(path)
    if not _SITE_FOLDER_NAMES.isdisjoint(path.parts):
        return True
    return not _LIBRARIES.isdisjoint([path, *path.parents])


def is_users_module(name: str) -> bool:
    """Return whether a module is a notebook, a script or another of the user's own files.

    The leak checks copy the user's code, but leave installed libraries alone.
    """
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__file__", None)
    return file is not None and not is_installed(file)


def module_of(value: Any) -> str:
    """The name of the module that defines a function or a class, or else the value's class."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type | FunctionType) or is_cached_function(value):
        return str(value.__module__)
    return type(value).__module__


def package_of(value: Any) -> str:
    return module_of(value).partition(".")[0]


def is_cached_function(value: Any) -> bool:
    """Whether `functools.cache` or `functools.lru_cache` made it."""
    return hasattr(type(value), "cache_clear") and hasattr(value, "cache_parameters")
