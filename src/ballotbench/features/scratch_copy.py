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
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.features.campaign import Feature
from ballotbench.features.fitted_estimators import is_fitted, is_plain_object, without_learning
from ballotbench.features.user_code import (
    PLAIN_VALUES,
    TRUSTED,
    is_cached_function,
    is_users_module,
    module_of,
    package_of,
)
from ballotbench.features.variables import (
    ABSENT,
    CONTENTS,
    Place,
    Variable,
    changes,
    note_writes,
    value_before_backtests,
    was_stored_earlier,
)

_MOST_ITEMS = 20_000
"""The items of a larger dict or list are taken for data, and are not searched for code."""
_LARGEST_ARRAY = 1_000_000
_MADE_BY_PYTHON = ("__dict__", "__weakref__", "_abc_impl")


class ScratchCopy:
    """A copy of a user's model or feature, and of every variable that its code can reach.

    The leak checks experiment on the copy, `value`, so that the user's own variables never change.
    Libraries' code, files and connections are shared with the original.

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
        """Copy any value, once however many refer to it. `name` is what a message calls it."""
        if isinstance(value, PLAIN_VALUES) or value is ABSENT:
            return value
        if id(value) not in self._copies:
            self._remember(value, self._copier_for(value)(value, name))
        return self._copies[id(value)][1]

    def _copier_for(self, value: Any) -> Callable[[Any, str], Any]:
        """Return the method that copies this kind of value, from a dict to a class or a module.

        A user's code can keep data from one fit to the next in any of these, so each needs a copy.
        """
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

    def _record_variable(self, holder: Any, key: Any, value: Any, name: str) -> Any:
        """Record the value of one of the user's variables, and return the value for its copy.

        The record lets a later comparison show what the code changed. The variable is `key` in
        `holder`, such as a name in a module. A forgetful copy gets the value from before any
        backtest ran, since what a backtest stored there may hold later data.
        """
        self.variables[id(holder), key] = Variable(name, holder, value)
        if self._forgetful and was_stored_earlier(holder, key, value):
            self.forgot_something = True
            return value_before_backtests(holder, key)
        return value

    def _copy_entries(self, holder: Any, entries: Mapping[Any, Any], name: str) -> dict[Any, Any]:
        """Copy the entries of a dict, or the attributes of an object, a class or a module.

        Each is also recorded as a variable of `holder`, so that a change to it can be detected.
        `name` is what messages call the holder. If it ends in a dot, each entry's key is appended.
        """
        copied = {}
        for key, value in list(entries.items()):
            entry_name = f"{name}{key}" if name.endswith(".") else name
            value = self._record_variable(holder, key, value, entry_name)
            if value is not ABSENT:
                copied[key] = self._copy(value, entry_name)
        return copied

    def _copy_dict(self, original: dict[Any, Any], name: str) -> Any:
        """Copy a dict and its values, recording each entry so that a change can be detected.

        A very large dict is taken for plain data, and gets only a shallow copy.
        """
        duplicate = copy.copy(original)
        self._remember(original, duplicate)
        if len(original) <= _MOST_ITEMS:
            duplicate.clear()
            for key, value in self._copy_entries(original, original, name).items():
                duplicate[key] = value
        return duplicate

    def _copy_collection(self, original: Any, name: str) -> Any:
        """Copy a list, a set or a deque, recording its items so that a change can be detected.

        A very large one is taken for plain data, and gets only a shallow copy.
        """
        duplicate = copy.copy(original)
        self._remember(original, duplicate)
        if len(original) <= _MOST_ITEMS:
            items = self._record_variable(original, CONTENTS, tuple(original), name)
            duplicate.clear()
            add = duplicate.update if isinstance(duplicate, set) else duplicate.extend
            add([self._copy(item, name) for item in items])
        return duplicate

    def _copy_tuple(self, original: tuple[Any, ...], name: str) -> Any:
        """Copy a tuple or a named tuple, unless nothing in it needs a copy."""
        items = [self._copy(item, name) for item in original]
        if all(new is old for new, old in zip(items, original, strict=True)):
            return original
        make = getattr(original, "_make", tuple)
        return make(items)

    def _copy_array(self, original: Any, name: str) -> Any:
        """Copy an array or a table twice: once to compare with later, and once for the code."""
        if original.size > _LARGEST_ARRAY:
            return original
        return self._record_variable(original, CONTENTS, original.copy(), name).copy()

    def _copy_cell(self, original: CellType, name: str) -> CellType:
        """Copy one variable of a closure, which Python keeps in an object called a cell.

        Otherwise a copied inner function would still write to the variables of the user's original.
        """
        duplicate = CellType()
        self._remember(original, duplicate)
        if original != CellType():  # An empty cell raises when it is read.
            value = self._record_variable(original, "cell_contents", original.cell_contents, name)
            duplicate.cell_contents = None if value is ABSENT else self._copy(value, name)
        return duplicate

    def _copy_function(self, original: FunctionType, name: str) -> Any:
        """Copy a user's function, with its closure, defaults and the globals that it mentions.

        A function can keep data between calls in any of these, so the leak checks could not run the
        original without changing the user's variables. A library's function is not copied.
        """
        code, old_globals = original.__code__, original.__globals__
        is_users = self._is_users(str(old_globals.get("__name__")))
        if not is_users and not hasattr(original, "__wrapped__"):
            return original
        # A library's decorator keeps its own globals, but the function that it wraps is copied.
        new_globals = vars(self._module_for(old_globals)) if is_users else old_globals
        # Step 1: the variables of enclosing functions, which Python keeps in "cells".
        cells = zip(original.__closure__ or (), code.co_freevars, strict=True)
        closure = tuple(self._copy(cell, cell_name) for cell, cell_name in cells)
        # A recursive function is in its own closure, and so may have been copied just now.
        if id(original) in self._copies:
            return self._copies[id(original)][1]
        duplicate = FunctionType(code, new_globals, original.__name__, None, closure)
        self._remember(original, duplicate)
        # Step 2: its name and docstring, its attributes and its default arguments.
        update_wrapper(duplicate, original, updated=())
        vars(duplicate).clear()
        vars(duplicate).update(self._copy_entries(original, vars(original), f"{code.co_name}."))
        defaults_name = f"a default argument of {code.co_name}"
        duplicate.__defaults__ = self._copy(original.__defaults__, defaults_name)
        duplicate.__kwdefaults__ = self._copy(original.__kwdefaults__, defaults_name)
        # Step 3: the global variables that its code mentions, and the modules that it imports.
        if is_users:
            names = names_in(code)
            self._copy_globals(old_globals, names)
            for imported in names & sys.modules.keys():
                self._copy(sys.modules[imported], imported)
        return duplicate

    def _copy_cache(self, original: Any, name: str) -> Any:
        """Copy a user's function that is under `functools.cache`, with its cache emptied.

        A cache can carry data from one fit to the next. Its entries cannot be read, so its size is
        recorded to show when it was written to. If an earlier backtest filled it and this copy is
        meant to keep what backtests stored, the original is shared.
        """
        if not self._is_users(module_of(original)):
            return original
        entry_count = original.cache_info().currsize
        self._record_variable(original, CONTENTS, entry_count, original.__name__)
        # `__wrapped__` is the function without its cache. The last line gives it a new, empty one.
        function = self._copy(original.__wrapped__, name)
        if not self._forgetful and was_stored_earlier(original, CONTENTS, entry_count):
            return original  # Python offers no way to copy a cache's entries.
        return lru_cache(**original.cache_parameters())(function)

    def _copy_wrapper(self, original: Any, name: str) -> Any:
        """Rebuild a method, a property or a partial around a copy of its function.

        Otherwise calling it would run the user's original function, on the user's own variables.
        """
        if isinstance(original, MethodType):
            return MethodType(*self._copy((original.__func__, original.__self__), name))
        if isinstance(original, property):
            return property(*self._copy((original.fget, original.fset, original.fdel), name))
        if isinstance(original, partial):
            parts = original.func, original.args, original.keywords
            function, arguments, keywords = self._copy(parts, name)
            return partial(function, *arguments, **keywords)
        # What is left is a staticmethod or a classmethod.
        return type(original)(self._copy(original.__func__, name))

    def _copy_class(self, original: type, name: str) -> type:
        """Make a user's class anew, so that the copy has class attributes of its own.

        All instances share those attributes, so a model can keep data in them from one fit to the
        next. A library's class is shared, as is one with slots or an unusual metaclass.
        """
        is_ordinary = type(original) in (type, ABCMeta) and "__slots__" not in vars(original)
        if not is_ordinary or not self._is_users(original.__module__):
            return original
        bases = tuple(self._copy(base, name) for base in original.__bases__)
        if id(original) in self._copies:  # A method of one of its bases led back to it.
            return self._copies[id(original)][1]  # type: ignore[no-any-return]
        header = {"__module__": original.__module__, "__qualname__": original.__qualname__}
        # Calling the metaclass does what a `class` statement does. The class starts empty, since
        # its methods may refer to it and must find the copy.
        duplicate: type = type(original)(original.__name__, bases, header)
        self._remember(original, duplicate)
        attributes = {k: v for k, v in vars(original).items() if k not in _MADE_BY_PYTHON}
        for key, value in self._copy_entries(original, attributes, f"{original.__name__}.").items():
            setattr(duplicate, key, value)
        return duplicate

    def _copy_module(self, original: ModuleType, name: str) -> ModuleType:
        """Copy a user's module and its globals, so that copied code writes only to the copy.

        A library's module is shared.
        """
        if not self._is_users(original.__name__):
            return original
        duplicate = self._module_for(vars(original))
        self._remember(original, duplicate)
        self._copy_globals(vars(original), list(vars(original)))
        return duplicate

    def _module_for(self, old_globals: dict[str, Any]) -> ModuleType:
        """Return the module that copied functions use in place of the one with these globals.

        It is made on first use. Its variables start as the original's own objects, and
        `_copy_globals` replaces those that the code mentions. An `import` statement calls
        `__import__`, which we replace, so that importing the user's other modules gives copies too.
        """
        if id(old_globals) not in self._modules:
            module = self._modules[id(old_globals)] = ModuleType(str(old_globals.get("__name__")))
            builtins_with_our_import = vars(builtins) | {"__import__": self._import}
            vars(module).update(old_globals, __builtins__=builtins_with_our_import)
        return self._modules[id(old_globals)]

    def _copy_globals(self, old_globals: dict[str, Any], names: Iterable[str]) -> None:
        """Copy the named globals of a user's module into the module in which copied code runs.

        A variable that an earlier backtest created is removed, if this copy is to forget what
        backtests stored.
        """
        # Python itself writes to names such as `__warningregistry__`.
        to_copy = {
            name: old_globals[name]
            for name in names
            if name in old_globals and not name.startswith("__")
        }
        copied = self._copy_entries(old_globals, to_copy, f"{old_globals.get('__name__')}.")
        new_globals = vars(self._module_for(old_globals))
        for forgotten in to_copy.keys() - copied.keys():
            new_globals.pop(forgotten, None)
        new_globals.update(copied)

    def _import(self, *arguments: Any, **keywords: Any) -> Any:
        """An import inside a copied function gives the copy of the user's module."""
        module = builtins.__import__(*arguments, **keywords)
        return self._copy(module, module.__name__)

    def _copy_object(self, original: Any, name: str) -> Any:
        """Copy an estimator, a feature or an object of a user's class, attribute by attribute.

        These can hold what a model has learnt. Any other object, such as an open file, is shared.
        An estimator that is already fitted is also listed for the leak checks, since it may have
        seen the election being forecast.
        """
        self._note_package(original)
        is_users = self._is_users(module_of(original))
        is_estimator = hasattr(type(original), "get_params")
        source = original
        if is_fitted(original, is_users=is_users):
            self.fitted_estimators.append((name, original))
            if self._unfitted:
                source = without_learning(original)
        may_hold_state = is_users or is_estimator or isinstance(original, Feature | SimpleNamespace)
        if not may_hold_state or not is_plain_object(source):
            return source
        # The copy starts as an empty instance. `object.__new__` skips the user's `__init__`, which
        # may need arguments or load files.
        duplicate = SimpleNamespace()
        if not isinstance(source, SimpleNamespace):
            duplicate = object.__new__(self._copy(type(source), name))
        self._remember(original, duplicate)
        vars(duplicate).update(self._copy_entries(source, vars(source), f"{name}."))
        return duplicate

    def _note_package(self, value: Any) -> None:
        """If the value is a model or a feature, count the package that defines it as the user's.

        Installed packages are otherwise taken for libraries and not copied, so a model that was
        installed with pip would escape the leak checks.
        """
        if isinstance(value, Feature) and isinstance(value.compute, FunctionType):
            self._users_packages.add(package_of(value.compute))
        # A model is recognised by inheriting from one of our classes.
        elif any(package_of(base) == "ballotbench" for base in type(value).__mro__):
            self._users_packages.add(package_of(value))

    def _is_users(self, module: str) -> bool:
        """Whether the module of this name holds the user's code, and not a library's."""
        package = module.partition(".")[0]
        if package in TRUSTED:
            return False
        return package in self._users_packages or is_users_module(module)


def changed_variables(before: ScratchCopy, after: ScratchCopy) -> list[str]:
    """The names of the variables that differ between two copies of one original."""
    return sorted(
        {after.variables[place].name for place in changes(before.variables, after.variables)}
    )


@contextmanager
def noting_writes(original: Any, shared: Iterable[Any] = ()) -> Iterator[None]:
    """Record what a user's model or feature stores in its variables inside the `with` block.

    A value cached in one backtest may hold data that the next must not see. With this record,
    `ScratchCopy(forgetful=True)` can leave it out. `shared` lists objects not to look into.
    """
    shared = list(shared)
    before = ScratchCopy(original, shared).variables
    try:
        yield
    finally:
        note_writes(before, ScratchCopy(original, shared).variables)


def names_in(code: CodeType) -> set[str]:
    """The global names, attributes and modules that a function or any function in it mentions."""
    nested = (names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)


def _new_generator(original: Any, name: str) -> Any:
    """Return a newly seeded random generator in place of the user's.

    The guards then see its draws as noise, and use up none of the original's.
    """
    if isinstance(original, np.random.Generator):
        return np.random.default_rng()
    return random.Random() if isinstance(original, random.Random) else np.random.RandomState()
