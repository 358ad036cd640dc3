"""From a config's values to the objects that they describe."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, TypeVar

import pandas as pd
from omegaconf import OmegaConf

from ballotbench.checks.model_settings import check_model_settings
from ballotbench.core.errors import UserError, check_choice, check_flag, unknown
from ballotbench.core.shell import quoted
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.features.catalog import find_feature
from ballotbench.models import Command, Ensemble, Model, Training, Tuned
from ballotbench.readers.folder import load_data
from ballotbench.runs.configs.trees import flatten
from ballotbench.sources.polls import fetched_polls

Settings = TypeVar("Settings")


def build_model(config: Mapping[str, Any]) -> Model:
    """Return the model that the `model` section of a config describes.

    Four keys work for every model, so they are applied here and not passed to its class: `train`
    (limits on the training data), `tune` (a grid of parameters to search), `tune_by` (the metric of
    that search) and `pretrained_through` (the last election that a ready-fitted model has seen).
    """
    if not isinstance(config, Mapping):
        raise UserError("A run needs a model. Choose one, as in model=polls_ols.")
    params = dict(config)
    training = params.pop("train", None)
    grid = params.pop("tune", None)
    tune_by = params.pop("tune_by", None)
    pretrained_through = params.pop("pretrained_through", None)

    model: Model = _instantiate_model(params)
    if isinstance(model, Command):
        model.check()
        model.keep_files()
    # Anything that is not a Model is refused by the check below.
    if isinstance(model, Model):
        restrictions = build_settings(Training, training or {}, "model.train")
        model.train = model.train.updated(vars(restrictions))
        if pretrained_through is not None:
            model.pretrained_through = pretrained_through
        model = _with_tuning(model, grid, tune_by)
    check_model_settings(model)
    return model


def build_settings(settings_class: type[Settings], values: Any, section: str) -> Settings:
    """Fill a dataclass of settings from one section of a config, such as `polls`.

    A misspelt key gets an error that names the `section` and its valid keys, and not a TypeError.
    """
    if not isinstance(values, dict):
        raise UserError(f"{section} is {values!r}. Set one of its keys, as in {section}.KEY=VALUE.")
    allowed_keys = [field.name for field in fields(settings_class)]  # type: ignore[arg-type]
    for key in values:
        check_choice(f"key of {section}", key, allowed_keys)
    return settings_class(**values)


def build_data(config: Any, office: str) -> Dataset:
    """Return the dataset that the `data` section of a config describes.

    With `fetched_polls`, those are added for each election in which the user has no polls.
    """
    if not isinstance(config, dict):
        override = quoted(f"data.dir={config}")
        raise UserError(f"data is {config!r}. To name a folder, write {override}.")
    check_flag("data.fetched_polls", config["fetched_polls"])
    data = load_data(config["dir"], office=office, bundled=config["bundled"])
    if not config["fetched_polls"]:
        return data
    users_polls = data["polls"]
    fetched = fetched_polls(data)
    other_elections = fetched[~fetched["election"].isin(users_polls["election"])]
    return data.replace(polls=pd.concat([other_elections, users_polls]))


@cache
def load_target(dotted_name: str) -> Any:
    """Import and return the class or function that a config's `_target_` names."""
    try:
        return resolve_name(dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot load _target_ '{dotted_name}': {error}. Give module.Class, with the module's "
            "file in the current folder or the config folder."
        ) from None


def _instantiate_model(config: dict[str, Any]) -> Any:
    """Create a model by calling the class that its config names as `_target_`.

    Two parameters are prepared first. An ensemble's members are built as whole models, with their
    own training limits and tuning, and features that are a user's functions are imported.
    """
    if "_target_" not in config:
        raise UserError(
            "The model's YAML file has no _target_. Add `_target_: my_module.MyClass`, "
            "with a space after the colon."
        )
    params = dict(config)
    model_class = load_target(params["_target_"])
    if isinstance(model_class, type) and issubclass(model_class, Ensemble) and "models" in params:
        params["models"] = {name: build_model(member) for name, member in params["models"].items()}
        params.pop("_recursive_", None)  # The members are models already.
    if isinstance(params.get("features"), list):
        # A dotted name, such as `mine.turnout`, is a user's function. It is imported now, so that
        # it can be pickled for a worker process that does not have the user's file.
        params["features"] = [
            find_feature(name, bundled()) if "." in str(name) else name
            for name in params["features"]
        ]
    return _instantiate(params)


def _with_tuning(model: Model, grid: Any, tune_by: str | None) -> Model:
    """Wrap a model so that it picks its parameters from a grid, by the metric `tune_by`.

    The search is repeated on the training elections of each fold, so it never sees the election
    that is forecast. With no grid, the model is returned as it is.
    """
    if not grid:
        if tune_by:
            raise UserError("model.tune_by needs a grid, as in 'model.tune.alpha=[0.1,1]'.")
        return model
    if not isinstance(grid, dict):
        raise UserError(f"model.tune is {grid!r}. Give a grid, as in 'model.tune.alpha=[0.1,1]'.")
    return Tuned(model, flatten(grid), tune_by)


def _instantiate(config: Any) -> Any:
    """Return a config in which each dict with a `_target_` has become the object it describes.

    It does what `hydra.utils.instantiate` does, without building a slow OmegaConf tree for each of
    a sweep's configs.
    """
    if isinstance(config, list):
        return [_instantiate(item) for item in config]
    if not isinstance(config, dict):
        return config
    if "_target_" in config:
        return _call_target(config)
    return {key: _instantiate(item) for key, item in config.items()}


def _call_target(config: dict[str, Any]) -> Any:
    """Call the class or function that a config names as `_target_`, with its other keys.

    Those become keyword arguments, except for Hydra's special keys. `_args_` lists positional
    arguments. `_partial_` returns a function that makes the call later. `_recursive_: false` passes
    nested configs on without building them: as OmegaConf objects, or as plain dicts if `_convert_`
    is set.
    """
    keywords = dict(config)
    class_or_function = load_target(keywords.pop("_target_"))
    convert = keywords.pop("_convert_", "none")
    recursive = keywords.pop("_recursive_", True)
    arguments = keywords.pop("_args_", [])
    if recursive:
        arguments = _instantiate(arguments)
        keywords = _instantiate(keywords)
    elif convert == "none":
        arguments = [_as_omegaconf(item) for item in arguments]
        keywords = {key: _as_omegaconf(item) for key, item in keywords.items()}
    if keywords.pop("_partial_", False):
        return partial(class_or_function, *arguments, **keywords)

    accepted_names = _parameter_names(class_or_function)
    if accepted_names is not None:
        unexpected_names = [name for name in keywords if name not in accepted_names]
        if unexpected_names:
            raise unknown(
                f"parameter of {class_or_function.__name__}", unexpected_names[0], accepted_names
            )
    return class_or_function(*arguments, **keywords)


def _as_omegaconf(value: Any) -> Any:
    """Return a dict, or a list that holds one, as an OmegaConf config; any other value as it is.

    That is how Hydra passes a nested config that it does not build.
    """
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) for item in items):
        return OmegaConf.create(value)
    return value


@cache
def _parameter_names(target: Any) -> list[str] | None:
    """Return the names of a class's or a function's parameters, or None if it takes `**kwargs`."""
    parameters = inspect.signature(target).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    return list(parameters)
