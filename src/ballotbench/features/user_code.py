"""Telling users' code from ours, and finding what it keeps from one call to the next.

A dict on a class or a cache in a module outlives the fold or the horizon that filled it.
"""

import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.races import Races

TRUSTED = ("ballotbench", "sklearn")
"""Packages whose results depend on nothing but their arguments and their versions."""
_PLAIN = (str, bytes, int, float, range, type(None), np.generic)
_SEQUENCES = (list, tuple, set, frozenset, deque)
_LIBRARIES = (Path(__file__).parents[1], *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_ITEMS_SEARCHED = 1_000
_LARGEST_ARRAY = 1_000_000
_ABSENT = object()

Snapshot = dict[tuple[int, Any], Any]
"""Values by the id of what holds them and their key there."""
_left_behind: dict[tuple[int, Any], tuple[Any, Any, Any]] = {}
"""By the same key: the holder, and the value before and after the user's code last ran."""


def has_user_code(value: Any) -> bool:
    """Whether a model or a feature holds a class, function or object of an untrusted package."""
    if isinstance(value, (*_PLAIN, Races)):
        return False
    if isinstance(value, (dict, *_SEQUENCES)):
        return any(map(has_user_code, value.values() if isinstance(value, dict) else value))
    if _package(value) not in TRUSTED:
        return True
    return not isinstance(value, type | FunctionType) and has_user_code(_attributes(value))


def is_installed(path: str | Path) -> bool:
    """Whether a file belongs to Python, to a library or to ballotbench."""
    return any(Path(path).is_relative_to(str(folder)) for folder in _LIBRARIES)


class Memory:
    """The variables of modules, classes and closures that some of the user's code can reach."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._holders: dict[int, tuple[str, Any]] = {}
        self._seen: dict[int, Any] = {}
        roots = list(roots)
        # A user may have installed their own model as a package.
        self._packages = {_package(root) for root in roots} - set(TRUSTED)
        for root in roots:
            self._search(root, type(root).__name__)

    def snapshot(self) -> Snapshot:
        return {
            (place, key): value
            for place, (_, holder) in self._holders.items()
            for key, value in _read(holder).items()
        }

    def restore(self, wanted: Snapshot) -> None:
        for place, key in _differences(self.snapshot(), wanted):
            _write(self._holders[place][1], key, wanted.get((place, key), _ABSENT))

    def changed(self, before: Snapshot) -> list[str]:
        """The names of the variables that are no longer as they were."""
        places = ((self._holders[at][0], key) for at, key in _differences(before, self.snapshot()))
        return sorted({f"{name}{key}" if name.endswith(".") else name for name, key in places})

    @contextmanager
    def fresh(self) -> Iterator[Snapshot]:
        """Undo what the code stored when it last ran, but nothing that the user has set since."""
        now = self.snapshot()
        for place in [place for place in _left_behind if place[0] in self._holders]:
            holder, old, new = _left_behind.pop(place)
            if _same(now.get(place, _ABSENT), new):
                _write(holder, place[1], old)
        before = self.snapshot()
        try:
            yield before
        finally:
            after = self.snapshot()
            for place in _differences(before, after):
                old, new = before.get(place, _ABSENT), after.get(place, _ABSENT)
                _left_behind[place] = self._holders[place[0]][1], old, new

    def _search(self, value: Any, name: str) -> None:
        if isinstance(value, _PLAIN) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        inside: Iterable[tuple[str, Any]] = ()
        if isinstance(value, (dict, *_SEQUENCES)):
            self._hold(value, name)
            items = value.values() if isinstance(value, dict) else value
            inside = [(name, item) for item in islice(items, _ITEMS_SEARCHED)]
        elif isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
            if value.size <= _LARGEST_ARRAY:
                self._hold(value, name)
        elif isinstance(value, partial):
            inside = [(name, part) for part in (value.func, value.args, value.keywords)]
        elif isinstance(value, property):
            inside = [(name, value.fget)]
        elif isinstance(value, staticmethod | classmethod | MethodType):
            inside = [(name, getattr(value, part, None)) for part in ("__func__", "__self__")]
        elif isinstance(value, FunctionType):
            inside = self._reached_by(value) if self._is_users(value) else ()
        elif self._is_users(value) or self._is_library_object(value):
            name = getattr(value, "__name__", name)
            self._hold(value, name if _is_cache(value) else f"{name}.")
            kinds = value.__bases__ if isinstance(value, type) else [type(value)]
            inside = [(f"{name}.{key}", item) for key, item in _attributes(value).items()]
            inside += [(name, part) for part in (*kinds, getattr(value, "__wrapped__", None))]
        for label, item in inside:
            self._search(item, label)

    def _reached_by(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code, variables, name = function.__code__, function.__globals__, function.__name__
        self._hold(variables, f"{function.__module__}.")
        self._hold(function, f"{name}.")
        for key in _names(code):
            yield key, variables.get(key)
            # A module that is imported inside the function.
            yield key, sys.modules.get(key)
        for key, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._hold(cell, key)
            yield key, _read(cell).get(None)
        yield f"a default argument of {name}", (function.__defaults__, function.__kwdefaults__)
        yield from ((f"{name}.{key}", item) for key, item in vars(function).items())

    def _hold(self, holder: Any, name: str) -> None:
        if not isinstance(holder, tuple | frozenset):
            self._holders.setdefault(id(holder), (name, holder))

    def _is_users(self, value: Any) -> bool:
        module = _module(value)
        if _package(value) in self._packages or module == "__main__":
            return True
        if module not in sys.modules:
            return True
        file = getattr(sys.modules[module], "__file__", None)
        return file is not None and not is_installed(file)

    def _is_library_object(self, value: Any) -> bool:
        """Estimators and features may hold the user's code, or keep what they were fitted to."""
        is_instance = not isinstance(value, type | ModuleType)
        return isinstance(value, SimpleNamespace) or (is_instance and _package(value) in TRUSTED)


def _module(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    named = isinstance(value, type | FunctionType) or _is_cache(value)
    return str((value if named else type(value)).__module__)


def _package(value: Any) -> str:
    return _module(value).partition(".")[0]


def _is_cache(value: Any) -> bool:
    return hasattr(type(value), "cache_clear")


def _names(code: CodeType) -> set[str]:
    nested = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)


def _attributes(value: Any) -> dict[Any, Any]:
    return _without_dunders(getattr(value, "__dict__", {}), keep=callable)


def _without_dunders(items: Any, keep: Callable[[Any], bool] = lambda _: False) -> dict[Any, Any]:
    """Python itself writes to names such as `__warningregistry__`."""
    return {
        key: item
        for key, item in items.items()
        if not (isinstance(key, str) and key.startswith("__")) or keep(item)
    }


def _read(holder: Any) -> dict[Any, Any]:
    """What a holder holds, by key. One that has no keys is read whole, under None."""
    if isinstance(holder, dict):
        return _without_dunders(holder)
    if isinstance(holder, _SEQUENCES):
        return {None: _Items(holder)}
    if isinstance(holder, np.ndarray | pd.Series | pd.DataFrame):
        return {None: _Array(holder.copy())}
    if isinstance(holder, CellType):
        return {None: holder.cell_contents} if holder != CellType() else {}
    if _is_cache(holder):
        return {None: str(holder.cache_info().currsize)}
    return _attributes(holder)


def _write(holder: Any, key: Any, value: Any) -> None:
    if isinstance(holder, dict) and value is _ABSENT:
        del holder[key]
    elif isinstance(holder, dict):
        holder[key] = value
    elif isinstance(holder, list | set | deque):
        holder.clear()
        (holder.update if isinstance(holder, set) else holder.extend)(value)
    elif isinstance(holder, np.ndarray):
        holder[...] = value.copy
    elif isinstance(holder, pd.Series | pd.DataFrame):
        type(holder).__init__(holder, value.copy.copy())
    elif isinstance(holder, CellType):
        holder.cell_contents = None if value is _ABSENT else value
    elif _is_cache(holder):
        holder.cache_clear()
    elif value is _ABSENT:
        delattr(holder, key)
    else:
        setattr(holder, key, value)


class _Items(list[Any]):
    """A copy of a list or a set, as against a variable whose value is one."""


class _Array:
    """The same for an array or a table."""

    def __init__(self, copy: Any) -> None:
        self.copy = copy


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, _Items) and isinstance(other, _Items):
        return list(map(id, one)) == list(map(id, other))
    if isinstance(one, _Array) and isinstance(other, _Array):
        if isinstance(one.copy, np.ndarray):
            return bool(one.copy.tobytes() == other.copy.tobytes())
        return bool(one.copy.equals(other.copy))
    return one is other or (type(one) is type(other) is str and one == other)


def _differences(one: Snapshot, other: Snapshot) -> list[tuple[int, Any]]:
    return [key for key in one | other if not _same(one.get(key, _ABSENT), other.get(key, _ABSENT))]
