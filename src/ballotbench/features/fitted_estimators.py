"""Telling an estimator that has been fitted, and making it unfitted again."""

from types import SimpleNamespace
from typing import Any

from ballotbench.features.user_code import TRUSTED, package_of


def is_plain_object(value: Any) -> bool:
    """Return whether an object can be copied safely just by copying its `__dict__`.

    It cannot if it keeps state elsewhere (in slots, or in a built-in base class), or if it has a
    `__del__`, by which the copy might close a file that the original still uses.
    """
    kind: Any = type(value)
    is_ordinary = kind is SimpleNamespace or kind.__new__ is object.__new__
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return is_ordinary and not has_slots and not hasattr(kind, "__del__") and kind is not object


def _learnt_attributes(value: Any) -> list[str]:
    """Return the attributes that a fit has set. By convention they end as `coef_` does."""
    names = getattr(value, "__dict__", ())
    return [name for name in names if name.endswith("_") and not name.startswith("__")]


def is_fitted(value: Any, *, is_users: bool) -> bool:
    """Return whether a value is an estimator that has already learnt from data.

    The leak checks look for these in a user's model, since one that was fitted beforehand may have
    seen the election being forecast. `is_users` says whether the user wrote its class.
    """
    if not hasattr(type(value), "fit"):
        # A library's object that only predicts is the result of a fit, as in statsmodels.
        return not is_users and package_of(value) not in TRUSTED and hasattr(value, "predict")
    if package_of(value) not in TRUSTED and hasattr(type(value), "__sklearn_is_fitted__"):
        return bool(value.__sklearn_is_fitted__())
    return bool(_learnt_attributes(value))


def without_learning(estimator: Any) -> Any:
    """Return the estimator as it was before it was fitted, or None if it has no such form.

    The leak checks put this in place of a fitted estimator, to see whether a forecast relies on
    what was learnt before the backtest. A statsmodels result is an example that gives None.
    """
    from sklearn.base import clone

    if hasattr(type(estimator), "get_params"):
        return clone(estimator)
    if not hasattr(type(estimator), "fit") or not is_plain_object(estimator):
        return None
    blank, learnt = object.__new__(type(estimator)), _learnt_attributes(estimator)
    vars(blank).update({k: v for k, v in vars(estimator).items() if k not in learnt})
    return blank
