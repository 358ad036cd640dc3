"""The one exception that the commands turn into a plain message."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import isfinite
from numbers import Integral, Real

_MOST_LISTED = 40


class UserError(ValueError):
    """A mistake in the user's input. The message gives the cause and the fix."""


def unknown(kind: str, value: object, choices: Iterable[object]) -> UserError:
    """Return the error for a value that is not among the choices. It suggests the nearest one."""
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(value), names, n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    listed = f" Choose from: {', '.join(names)}." if 0 < len(names) <= _MOST_LISTED else ""
    return UserError(f"Unknown {kind} '{value}'.{hint}{listed}")


def check_number(
    name: str, value: object, low: float, high: float = float("inf"), *, whole: bool = False
) -> None:
    """Refuse a setting that is not a finite number from `low` to `high`."""
    kind = Integral if whole else Real
    if isinstance(value, kind) and not isinstance(value, bool):
        number = float(value)
        if isfinite(number) and low <= number <= high:
            return
    span = f"from {low:g} to {high:g}" if isfinite(high) else f"of {low:g} or more"
    noun = "whole number" if whole else "number"
    raise UserError(f"{name} is {value!r}. Give a {noun} {span}.")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a setting that is not one of the choices."""
    options = list(choices)
    if value not in options:
        raise unknown(name, value, options)


def check_flag(name: str, value: object) -> None:
    """Refuse a setting that is not true or false."""
    if not isinstance(value, bool):
        raise UserError(f"{name} is {value!r}. Give true or false.")
