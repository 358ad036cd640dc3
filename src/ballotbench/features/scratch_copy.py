"""A copy of a user's model or feature, with every variable that its code can reach.

The guards must refit a model from a clean start, and on made-up results. Doing that on a copy
leaves the user's own variables alone. `copy.deepcopy` does not serve, since it shares classes
and functions, and with them their class attributes, global variables, closures and caches.
"""

import builtins
import copy
import random
import sys
from abc import ABCMeta
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial, update_wrapper
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballotbench.features.campaign import Feature
from ballotbench.features.user_code import (
    PLAIN_VALUES,
    TRUSTED,
    is_cached_function,
    is_users_module,
    module_of,
    package_of,
)

_MOST_ITEMS = 20_000
"""The items of a larger dict or list are taken for data, and are not searched for code."""
_LARGEST_ARRAY = 1_000_000
_ABSENT = object()
"""The value of a variable that does not exist."""
_CONTENTS = object()
"""The key of a holder that counts as one variable, such as a list or an array."""
_MADE_BY_PYTHON = ("__dict__", "__weakref__", "_abc_impl")


class Variable(NamedTuple):
    name: str
    holder: Any
    """The dict, class, closure cell, list or array that has the value."""
    value: Any


Place = tuple[int, Any]
"""The id of a variable's holder, and the variable's key in it."""


class _Write(NamedTuple):
    holder: Any
    before: Any
    after: Any


_earlier_writes: dict[Place, _Write] = {}
"""What users' code has stored in its own variables during the backtests of this process."""


class ScratchCopy:
    """`value` is the copy of `original`. Libraries' code, files and connections are shared.

    Args:
        original: A model or a feature.
        shared: Objects to leave uncopied.
        forgetful: Leave out what the code stored during earlier backtests, such as its caches.
        unfitted: Put an unfitted estimator in place of each fitted one.
    """

    def __init__(
        self,
        original: Any,
        shared: Iterable[Any] = (),
        *,
        forgetful: bool = False,
        unfitted: bool = False,
    ) -> None:
        self.variables: dict[Place, Variable] = {}
        """The original's variables, as they were when it was copied."""
        self.fitted_estimators: list[tuple[str, Any]] = []
        """Those that the original can reach, each with the name of its variable."""
        self.forgot_something = False
        self._forgetful, self._unfitted = forgetful, unfitted
        # The original is kept beside its copy, so that its id cannot pass to another object.
        self._copies: dict[int, tuple[Any, Any]] = {id(one): (one, one) for one in shared}
        self._modules: dict[int, ModuleType] = {}
        self._users_packages: set[str] = set()
        self.value = self._copy(original, type(original).__name__)

    def _copy(self, value: Any, name: str) -> Any:
        if isinstance(value, PLAIN_VALUES) or value is _ABSENT:
            return value
        if id(value) not in self._copies:
            self._remember(value, self._copier_for(value)(value, name))
        return self._copies[id(value)][1]

    def _copier_for(self, value: Any) -> Callable[[Any, str], Any]:
        copiers: dict[Any, Callable[[Any, str], Any]] = {
            dict: self._copy_dict,
            (list, set, deque): self._copy_collection,
            tuple: self._copy_tuple,
            (np.ndarray, pd.Series, pd.DataFrame): self._copy_array,
            FunctionType: self._copy_function,
            CellType: self._copy_cell,
            (MethodType, staticmethod, classmethod, property, partial): self._copy_wrapper,
            type: self._copy_class,
            ModuleType: self._copy_module,
            (np.random.Generator, np.random.RandomState, random.Random): _new_generator,
        }
        for kinds, copier in copiers.items():
            if isinstance(value, kinds):
                return copier
        return self._copy_cache if is_cached_function(value) else self._copy_object

    def _remember(self, original: Any, duplicate: Any) -> None:
        """Called before an object's parts are copied, since they may refer back to it."""
        self._copies[id(original)] = original, duplicate

    def _read(self, holder: Any, key: Any, value: Any, name: str) -> Any:
        """Note one variable, and give the value that the copy should start from."""
        self.variables[id(holder), key] = Variable(name, holder, value)
        if self._forgetful and _was_stored_earlier(holder, key, value):
            self.forgot_something = True
            return _earlier_writes[id(holder), key].before
        return value

    def _copy_entries(self, holder: Any, entries: Mapping[Any, Any], name: str) -> dict[Any, Any]:
        """A `name` that ends in a dot is a namespace's, whose entries have names of their own."""
        copied = {}
        for key, value in list(entries.items()):
            entry_name = f"{name}{key}" if name.endswith(".") else name
            value = self._read(holder, key, value, entry_name)
            if value is not _ABSENT:
                copied[key] = self._copy(value, entry_name)
        return copied

    def _copy_dict(self, original: dict[Any, Any], name: str) -> Any:
        duplicate = copy.copy(original)
        self._remember(original, duplicate)
        if len(original) <= _MOST_ITEMS:
            duplicate.clear()
            for key, value in self._copy_entries(original, original, name).items():
                duplicate[key] = value
        return duplicate

    def _copy_collection(self, original: Any, name: str) -> Any:
        duplicate = copy.copy(original)
        self._remember(original, duplicate)
        if len(original) <= _MOST_ITEMS:
            items = self._read(original, _CONTENTS, tuple(original), name)
            duplicate.clear()
            add = duplicate.update if isinstance(duplicate, set) else duplicate.extend
            add([self._copy(item, name) for item in items])
        return duplicate

    def _copy_tuple(self, original: tuple[Any, ...], name: str) -> Any:
        items = [self._copy(item, name) for item in original]
        if all(new is old for new, old in zip(items, original, strict=True)):
            return original
        make = getattr(original, "_make", tuple)
        return make(items)

    def _copy_array(self, original: Any, name: str) -> Any:
        if original.size > _LARGEST_ARRAY:
            return original
        return self._read(original, _CONTENTS, original.copy(), name).copy()

    def _copy_cell(self, original: CellType, name: str) -> CellType:
        duplicate = CellType()
        self._remember(original, duplicate)
        if original != CellType():  # An empty cell raises when it is read.
            value = self._read(original, "cell_contents", original.cell_contents, name)
            duplicate.cell_contents = None if value is _ABSENT else self._copy(value, name)
        return duplicate

    def _copy_function(self, original: FunctionType, name: str) -> Any:
        code, variables = original.__code__, original.__globals__
        is_users = self._is_users(str(variables.get("__name__")))
        if not is_users and not hasattr(original, "__wrapped__"):
            return original
        # A library's decorator keeps its own globals, but the function that it wraps is copied.
        new_variables = vars(self._module_for(variables)) if is_users else variables
        cells = zip(original.__closure__ or (), code.co_freevars, strict=True)
        closure = tuple(self._copy(cell, cell_name) for cell, cell_name in cells)
        if id(original) in self._copies:  # Its closure led back to it.
            return self._copies[id(original)][1]
        duplicate = FunctionType(code, new_variables, original.__name__, None, closure)
        self._remember(original, duplicate)
        update_wrapper(duplicate, original, updated=())
        vars(duplicate).clear()
        vars(duplicate).update(self._copy_entries(original, vars(original), f"{code.co_name}."))
        defaults_name = f"a default argument of {code.co_name}"
        duplicate.__defaults__ = self._copy(original.__defaults__, defaults_name)
        duplicate.__kwdefaults__ = self._copy(original.__kwdefaults__, defaults_name)
        if is_users:
            names = _names_in(code)
            self._copy_globals(variables, names)
            for imported in names & sys.modules.keys():
                self._copy(sys.modules[imported], imported)
        return duplicate

    def _copy_cache(self, original: Any, name: str) -> Any:
        if not self._is_users(module_of(original)):
            return original
        size = original.cache_info().currsize
        self._read(original, _CONTENTS, size, original.__name__)
        function = self._copy(original.__wrapped__, name)
        if not self._forgetful and _was_stored_earlier(original, _CONTENTS, size):
            return original  # Python offers no way to copy a cache's entries.
        return lru_cache(**original.cache_parameters())(function)

    def _copy_wrapper(self, original: Any, name: str) -> Any:
        if isinstance(original, MethodType):
            return MethodType(*self._copy((original.__func__, original.__self__), name))
        if isinstance(original, property):
            return property(*self._copy((original.fget, original.fset, original.fdel), name))
        if isinstance(original, partial):
            parts = original.func, original.args, original.keywords
            function, arguments, keywords = self._copy(parts, name)
            return partial(function, *arguments, **keywords)
        return type(original)(self._copy(original.__func__, name))

    def _copy_class(self, original: type, name: str) -> type:
        is_ordinary = type(original) in (type, ABCMeta) and "__slots__" not in vars(original)
        if not is_ordinary or not self._is_users(original.__module__):
            return original
        bases = tuple(self._copy(base, name) for base in original.__bases__)
        if id(original) in self._copies:  # A method of one of its bases led back to it.
            return self._copies[id(original)][1]  # type: ignore[no-any-return]
        header = {"__module__": original.__module__, "__qualname__": original.__qualname__}
        duplicate: type = type(original)(original.__name__, bases, header)
        self._remember(original, duplicate)
        attributes = {k: v for k, v in vars(original).items() if k not in _MADE_BY_PYTHON}
        for key, value in self._copy_entries(original, attributes, f"{original.__name__}.").items():
            setattr(duplicate, key, value)
        return duplicate

    def _copy_module(self, original: ModuleType, name: str) -> ModuleType:
        if not self._is_users(original.__name__):
            return original
        duplicate = self._module_for(vars(original))
        self._remember(original, duplicate)
        self._copy_globals(vars(original), list(vars(original)))
        return duplicate

    def _module_for(self, variables: dict[str, Any]) -> ModuleType:
        """The copy of a module. It shares each variable until `_copy_globals` names it."""
        if id(variables) not in self._modules:
            module = self._modules[id(variables)] = ModuleType(str(variables.get("__name__")))
            own_builtins = vars(builtins) | {"__import__": self._import}
            vars(module).update(variables, __builtins__=own_builtins)
        return self._modules[id(variables)]

    def _copy_globals(self, variables: dict[str, Any], names: Iterable[str]) -> None:
        # Python itself writes to names such as `__warningregistry__`.
        used = {n: variables[n] for n in names if n in variables and not n.startswith("__")}
        copied = self._copy_entries(variables, used, f"{variables.get('__name__')}.")
        new_variables = vars(self._module_for(variables))
        for forgotten in used.keys() - copied.keys():
            new_variables.pop(forgotten, None)
        new_variables.update(copied)

    def _import(self, *arguments: Any, **keywords: Any) -> Any:
        """An import inside a copied function gives the copy of the user's module."""
        module = builtins.__import__(*arguments, **keywords)
        return self._copy(module, module.__name__)

    def _copy_object(self, original: Any, name: str) -> Any:
        self._note_package(original)
        is_users = self._is_users(module_of(original))
        is_estimator = hasattr(type(original), "get_params")
        source = original
        if _is_fitted(original, is_users=is_users):
            self.fitted_estimators.append((name, original))
            if self._unfitted:
                source = _without_learning(original)
        may_hold_state = is_users or is_estimator or isinstance(original, Feature | SimpleNamespace)
        if not may_hold_state or not _is_plain_object(source):
            return source
        duplicate = SimpleNamespace()
        if not isinstance(source, SimpleNamespace):
            duplicate = object.__new__(self._copy(type(source), name))
        self._remember(original, duplicate)
        vars(duplicate).update(self._copy_entries(source, vars(source), f"{name}."))
        return duplicate

    def _note_package(self, value: Any) -> None:
        """A model or a feature is the user's even if it was installed as a package."""
        if isinstance(value, Feature) and isinstance(value.compute, FunctionType):
            self._users_packages.add(package_of(value.compute))
        elif any(package_of(base) == "ballotbench" for base in type(value).__mro__):
            self._users_packages.add(package_of(value))

    def _is_users(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in TRUSTED:
            return False
        return package in self._users_packages or is_users_module(module)


def changed_variables(before: ScratchCopy, after: ScratchCopy) -> list[str]:
    """The names of the variables that differ between two copies of one original."""
    changes = _changes(before.variables, after.variables)
    return sorted({variable.name for _, variable, _, _ in changes})


@contextmanager
def noting_writes(original: Any, shared: Iterable[Any] = ()) -> Iterator[None]:
    """Note what the code stores in its variables, so that a forgetful copy can leave it out."""
    shared = list(shared)
    before = ScratchCopy(original, shared).variables
    try:
        yield
    finally:
        for place, variable, old, new in _changes(before, ScratchCopy(original, shared).variables):
            if _was_stored_earlier(variable.holder, place[1], old):
                old = _earlier_writes[place].before
            _earlier_writes[place] = _Write(variable.holder, old, new)


def _changes(
    before: Mapping[Place, Variable], after: Mapping[Place, Variable]
) -> Iterator[tuple[Place, Variable, Any, Any]]:
    """Each variable that has changed, with its old and its new value."""
    # The insides of a newly stored object are no variables of their own.
    stored_objects = {id(variable.value) for variable in after.values()}
    known = {id(variable.value) for variable in before.values()} | {place[0] for place in before}
    for place, variable in after.items():
        if place[0] in stored_objects and place[0] not in known:
            continue
        if place[1] is _CONTENTS and place not in before:
            continue
        old = before[place].value if place in before else _ABSENT
        if not _is_same(old, variable.value, place[1]):
            yield place, variable, old, variable.value


def _was_stored_earlier(holder: Any, key: Any, value: Any) -> bool:
    """Whether an earlier backtest stored this value, and the user has not changed it since."""
    write = _earlier_writes.get((id(holder), key))
    return write is not None and _is_same(write.after, value, key)


def _is_same(one: Any, other: Any, key: Any) -> bool:
    if key is not _CONTENTS:
        return one is other
    if isinstance(one, tuple):
        return list(map(id, one)) == list(map(id, other))
    if isinstance(one, np.ndarray):
        return bool(one.tobytes() == other.tobytes())
    return bool(one == other if isinstance(one, int) else one.equals(other))


def _names_in(code: CodeType) -> set[str]:
    """The global names, attributes and modules that a function or any function in it mentions."""
    nested = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)


def _new_generator(original: Any, name: str) -> Any:
    """A newly seeded one, so that the guards see its draws as noise and do not use up any."""
    if isinstance(original, np.random.Generator):
        return np.random.default_rng()
    return random.Random() if isinstance(original, random.Random) else np.random.RandomState()


def _is_plain_object(value: Any) -> bool:
    """Whether its `__dict__` holds all of it, and it frees nothing when it is deleted."""
    kind: Any = type(value)
    is_ordinary = kind is SimpleNamespace or kind.__new__ is object.__new__
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return is_ordinary and not has_slots and not hasattr(kind, "__del__") and kind is not object


def _learnt_attributes(value: Any) -> list[str]:
    """By scikit-learn's convention, their names end in an underscore, as `coef_` does."""
    names = getattr(value, "__dict__", ())
    return [name for name in names if name.endswith("_") and not name.startswith("__")]


def _is_fitted(value: Any, *, is_users: bool) -> bool:
    if not hasattr(type(value), "fit"):
        # A library's object that only predicts is the result of a fit, as in statsmodels.
        return not is_users and package_of(value) not in TRUSTED and hasattr(value, "predict")
    if package_of(value) not in TRUSTED and hasattr(type(value), "__sklearn_is_fitted__"):
        return bool(value.__sklearn_is_fitted__())
    return bool(_learnt_attributes(value))


def _without_learning(estimator: Any) -> Any:
    """The estimator as it was before it was fitted; None if it is nothing but a fit's result."""
    from sklearn.base import clone

    if hasattr(type(estimator), "get_params"):
        return clone(estimator)
    if not hasattr(type(estimator), "fit") or not _is_plain_object(estimator):
        return None
    blank, learnt = object.__new__(type(estimator)), _learnt_attributes(estimator)
    vars(blank).update({k: v for k, v in vars(estimator).items() if k not in learnt})
    return blank
