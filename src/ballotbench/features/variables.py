"""The variables of a user's code, and a record of what that code stored in them in backtests."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

ABSENT = object()
"""The value of a variable that does not exist."""
CONTENTS = object()
"""The key of a holder that counts as one variable, such as a list or an array."""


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


def changes(before: Mapping[Place, Variable], after: Mapping[Place, Variable]) -> dict[Place, Any]:
    """Return the old value of each of a user's variables that differs between two snapshots.

    This shows what a model or a feature stored while it ran, which could carry results from one fit
    to the next. A variable's place is the id of the object that holds it, and its key there. The
    old value of a new variable is `ABSENT`.
    """
    # These two sets hold the ids of objects.
    values_after = {id(variable.value) for variable in after.values()}
    objects_before = {id(variable.value) for variable in before.values()}
    objects_before |= {holder_id for holder_id, _ in before}
    old_values = {}
    for place, variable in after.items():
        holder_id, key = place
        # After `self.cache = {"a": 1}`, we report `cache` as changed, and not also its key "a". The
        # same goes for the items (`CONTENTS`) of a list or an array that is new.
        is_inside_new_object = holder_id in values_after and holder_id not in objects_before
        if is_inside_new_object or (key is CONTENTS and place not in before):
            continue
        old_value = before[place].value if place in before else ABSENT
        if not _is_same(old_value, variable.value, key):
            old_values[place] = old_value
    return old_values


def note_writes(before: Mapping[Place, Variable], after: Mapping[Place, Variable]) -> None:
    """Record what a user's code stored between two snapshots of its variables.

    A later backtest can then start from the earlier values, and so not see data that this one
    cached. After several writes, the value from before the first is the one that is kept.
    """
    for place, old in changes(before, after).items():
        variable = after[place]
        _, key = place
        if was_stored_earlier(variable.holder, key, old):
            old = _earlier_writes[place].before
        _earlier_writes[place] = _Write(variable.holder, old, variable.value)


def value_before_backtests(holder: Any, key: Any) -> Any:
    """Return the value that a variable had before the user's code wrote to it in a backtest."""
    return _earlier_writes[id(holder), key].before


def was_stored_earlier(holder: Any, key: Any, value: Any) -> bool:
    """Whether an earlier backtest stored this value, and the user has not changed it since."""
    write = _earlier_writes.get((id(holder), key))
    return write is not None and _is_same(write.after, value, key)


def _is_same(one: Any, other: Any, key: Any) -> bool:
    """Return whether a user's variable has the same value in two snapshots.

    An ordinary variable is unchanged if it names the same object. With the key `CONTENTS`, the
    values describe something that can change in place, and are compared by content: a list's items
    as a tuple, a copy of an array or a table, or the size of a cache.
    """
    if key is not CONTENTS:
        return one is other
    if isinstance(one, tuple):
        return list(map(id, one)) == list(map(id, other))
    if isinstance(one, np.ndarray):
        return bool(one.tobytes() == other.tobytes())
    return bool(one == other if isinstance(one, int) else one.equals(other))
