"""Telling an estimator that has been fitted, and making it unfitted again."""

from types import SimpleNamespace
from typing import Any

from ballotbench.features.user_code import TRUSTED, package_of


def is_plain_object(value: Any) -> bool:
    """Whether its `__dict__` holds all of it, and it frees nothing when it is deleted."""
    kind: Any = type(value)
    is_ordinary = kind is SimpleNamespace or kind.__new__ is object.__new__
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return is_ordinary and not has_slots and not hasattr(kind, "__del__") and kind is not object


def _learnt_attributes(value: Any) -> list[str]:
    """Return the attributes that a fit has set. By convention they end as `coef_` does."""
    names = getattr(value, "__dict__", ())
    return [name for name in names if name.endswith("_") and not name.startswith("__")]


def is_fitted(value: Any, *, is_users: bool) -> bool:
    """Whether the value has learnt from data. `is_users` says whether its class is the user's."""
    if not hasattr(type(value), "fit"):
        # A library's object that only predicts is the result of a fit, as in statsmodels.
        return not is_users and package_of(value) not in TRUSTED and hasattr(value, "predict")
    if package_of(value) not in TRUSTED and hasattr(type(value), "__sklearn_is_fitted__"):
        return bool(value.__sklearn_is_fitted__())
    return bool(_learnt_attributes(value))


def without_learning(estimator: Any) -> Any:
    """The estimator as it was before it was fitted; None if it is nothing but a fit's result."""
    from sklearn.base import clone

    if hasattr(type(estimator), "get_params"):
        return clone(estimator)
    if not hasattr(type(estimator), "fit") or not is_plain_object(estimator):
        return None
    blank, learnt = object.__new__(type(estimator)), _learnt_attributes(estimator)
    vars(blank).update({k: v for k, v in vars(estimator).items() if k not in learnt})
    return blank
