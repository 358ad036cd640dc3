"""A hash of a model with all the code and the variables that it can reach.

A pickle does not serve: it holds only the names of most classes, and its bytes differ from one
process to the next. A hash of source files does not either, since a notebook has none.
"""

import hashlib
import sys
from collections import deque
from functools import cache, partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ballotbench.features.scratch_copy import names_in
from ballotbench.features.user_code import is_cached_function, is_users_module, module_of
from ballotbench.offices.races import Races

_PACKAGE_FOLDER = Path(__file__).parents[2]
_SET_BY_PYTHON = ("__dict__", "__weakref__", "_abc_impl", "__slotnames__", "__firstlineno__")


def fingerprint(value: Any) -> str:
    """Return a hash of the value, of ballotbench's code, and of the installed versions."""
    installed = sorted(
        path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")
    )
    hasher = _Hasher()
    hasher.add([sys.version, package_source_hash(), installed, value])
    return hasher.hash.hexdigest()[:32]


@cache
def package_source_hash() -> str:
    sources = [path.read_bytes() for path in sorted(_PACKAGE_FOLDER.rglob("*.py"))]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


class _Hasher:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        # Each object is kept beside its number, so that its id cannot pass to another.
        self._seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any) -> None:
        """Add a value and all its parts. One that was met before counts by its number."""
        pending = [value]
        while pending:
            part = pending.pop()
            if isinstance(part, str | bytes | int | float | complex | np.generic | None):
                self.hash.update(f"{part!r},".encode())
            elif isinstance(part, tuple):
                self.hash.update(f"tuple of {len(part)},".encode())
                pending += part
            elif id(part) in self._seen:
                self.hash.update(f"object {self._seen[id(part)][0]},".encode())
            else:
                self._seen[id(part)] = len(self._seen), part
                pending.append((type(part).__qualname__, *_parts_of(part)))


def _parts_of(value: Any) -> list[Any]:
    """Return what decides how a value behaves."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list | deque):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Races):
        return [value.fingerprint]
    if isinstance(value, pd.DataFrame):
        return [*value.columns, value.index, *(column.to_numpy() for _, column in value.items())]
    if isinstance(value, pd.Series):
        return [value.name, value.index, value.to_numpy()]
    if isinstance(value, pd.Index):
        return list(value)
    if isinstance(value, np.ndarray):
        return [value.shape, *value.flat] if value.dtype == object else [joblib.hash(value)]
    return _parts_of_code(value) or _parts_of_object(value)


def _parts_of_code(value: Any) -> list[Any]:
    """Return the parts of a function, a class or a module, and nothing for any other value.

    A library's code counts only by its name, since the library's version is hashed too.
    """
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, CellType):
        return [value.cell_contents if value != CellType() else None]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod) or is_cached_function(value):
        return [value.__wrapped__]
    if not isinstance(value, FunctionType | type | ModuleType):
        return []

    name = module_of(value), getattr(value, "__qualname__", "")
    if not is_users_module(module_of(value)):
        return [name, getattr(value, "__wrapped__", None)]
    if isinstance(value, ModuleType):
        return [name, *(item for item in vars(value).items() if not item[0].startswith("__"))]
    if isinstance(value, type):
        attributes = [item for item in vars(value).items() if item[0] not in _SET_BY_PYTHON]
        return [name, value.__bases__, *attributes]
    names = sorted(names_in(value.__code__))
    used_globals = [(key, value.__globals__[key]) for key in names if key in value.__globals__]
    imported = [sys.modules[key] for key in names if key in sys.modules and is_users_module(key)]
    arguments = value.__defaults__, value.__kwdefaults__
    return [name, value.__code__, arguments, value.__closure__, *used_globals, *imported]


def _parts_of_object(value: Any) -> list[Any]:
    """Return an object's class and the state that a pickle of it would hold.

    A lock or a connection has no such state, and counts by its class alone.
    """
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return [type(value)]
    if isinstance(reduced, str):  # The name of a compiled function.
        return [type(value), reduced]
    # After the constructor, its arguments and the state come iterators over any items.
    return [type(value), *reduced[1:3], *(tuple(items or ()) for items in reduced[3:5])]
