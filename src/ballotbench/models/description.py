"""A model in a few words, by which a result's summary and charts name it."""

from collections.abc import Mapping
from functools import lru_cache
from inspect import signature
from numbers import Number
from typing import Any

from ballotbench.models.base import Model

_LONGEST = 160


def describe_model(model: Model, **settings: Any) -> str:
    """Return the class and the settings that are not its defaults, as in "ElasticNet(alpha=1)".

    `settings` are the run's other dataclasses by their config keys, as in `polls=Averaging()`.
    scikit-learn's `repr` would slow a loop of backtests, and shows a feature by its address.
    """
    text = _in_brief(model)
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}...)"
    text += _changed_settings("train", model.train, type(model).train)
    for key, chosen in settings.items():
        text += _changed_settings(key, chosen, type(chosen)())
    if model.held_constant:
        text += f", without {', '.join(model.held_constant)}"
    return text


def _changed_settings(key: str, chosen: Any, usual: Any) -> str:
    """Write the fields in which two dataclasses differ, as in ", train.window=4"."""
    changed = {name: value for name, value in vars(chosen).items() if value != getattr(usual, name)}
    return "".join(f", {key}.{name}={value}" for name, value in changed.items())


def _in_brief(value: Any) -> str:
    """Write a setting: a number or text as it is, an estimator as a call, and the rest by name."""
    if value is None or isinstance(value, str | Number):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_brief, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key}: {_in_brief(item)}' for key, item in value.items())}}}"
    if hasattr(value, "get_params") and not isinstance(value, type):
        changed = []
        kind: Any = type(value)
        for name, default in _defaults(kind).items():
            setting = getattr(value, name, default)
            if setting is not default and _in_brief(setting) != _in_brief(default):
                changed.append(f"{name}={_in_brief(setting)}")
        return f"{kind.__name__}({', '.join(changed)})" if changed else str(kind.__name__)
    return str(getattr(value, "name", None) or getattr(value, "__name__", type(value).__name__))


@lru_cache(64)
def _defaults(estimator_class: type) -> dict[str, Any]:
    parameters = signature(estimator_class).parameters
    return {name: parameter.default for name, parameter in parameters.items()}
