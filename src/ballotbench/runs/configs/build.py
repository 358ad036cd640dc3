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
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.features.panel import find_feature
from ballotbench.models import Ensemble, Model, Training, Tuned
from ballotbench.readers.folder import load_data
from ballotbench.runs.configs.trees import flatten
from ballotbench.sources.polls import fetched_polls

T = TypeVar("T")


def build_model(config: Mapping[str, Any]) -> Model:
    if not isinstance(config, Mapping):
        raise UserError("A run needs a model. Choose one, as in model=polls_ols.")
    params = dict(config)
    train, grid = params.pop("train", None), params.pop("tune", None)
    tune_by = params.pop("tune_by", None)
    pretrained_through = params.pop("pretrained_through", None)
    if "_target_" not in params:
        raise UserError(
            "The model's YAML file has no _target_. Add `_target_: my_module.MyClass`, "
            "with a space after the colon."
        )
    target = load_target(params["_target_"])
    if isinstance(target, type) and issubclass(target, Ensemble) and "models" in params:
        params["models"] = {name: build_model(item) for name, item in params["models"].items()}
        params.pop("_recursive_", None)  # The members are models already.
    if isinstance(params.get("features"), list):
        # Loaded now, a user's function can travel to a worker that lacks its file.
        params["features"] = [
            find_feature(name, bundled()) if "." in str(name) else name
            for name in params["features"]
        ]
    model: Model = _instantiate(params)
    if isinstance(model, Model):
        restrictions = vars(build_settings(Training, train or {}, "model.train"))
        model.train = model.train.updated(restrictions)
        if pretrained_through is not None:
            model.pretrained_through = pretrained_through
        if grid and not isinstance(grid, dict):
            raise UserError(f"model.tune is {grid!r}. Give a grid, as in model.tune.alpha=[0.1,1].")
        if grid:
            model = Tuned(model, flatten(grid), tune_by)
        elif tune_by:
            raise UserError("model.tune_by needs a grid, as in model.tune.alpha=[0.1,1].")
    check_model_settings(model)
    return model


def build_settings(kind: type[T], values: Any, key: str) -> T:
    if not isinstance(values, dict):
        raise UserError(f"{key} is {values!r}. Set one of its keys, as in {key}.KEY=VALUE.")
    for name in values:
        check_choice(f"key of {key}", name, [item.name for item in fields(kind)])  # type: ignore[arg-type]
    return kind(**values)


def build_data(config: Any, office: str) -> Dataset:
    if not isinstance(config, dict):
        raise UserError(f"data is {config!r}. To name a folder, write data.dir={config}.")
    check_flag("data.fetched_polls", config["fetched_polls"])
    data = load_data(config["dir"], office=office, bundled=config["bundled"])
    if not config["fetched_polls"]:
        return data
    fetched, own = fetched_polls(data), data["polls"]
    return data.replace(polls=pd.concat([fetched[~fetched["election"].isin(own["election"])], own]))


def _instantiate(value: Any) -> Any:
    """Hydra's `_target_` convention, without the cost of an OmegaConf tree for each config."""
    if isinstance(value, list):
        return [_instantiate(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {key: _instantiate(item) for key, item in value.items()}
    params = dict(value)
    target = load_target(params.pop("_target_"))
    convert, recursive = params.pop("_convert_", "none"), params.pop("_recursive_", True)
    arguments = params.pop("_args_", [])
    if recursive:
        arguments, params = _instantiate(arguments), _instantiate(params)
    elif convert == "none":
        arguments = [_as_config(item) for item in arguments]
        params = {key: _as_config(item) for key, item in params.items()}
    if params.pop("_partial_", False):
        return partial(target, *arguments, **params)
    if (accepted := _accepted(target)) is not None:
        for name in params.keys() - accepted:
            raise unknown(f"parameter of {target.__name__}", name, accepted)
    return target(*arguments, **params)


def _as_config(value: Any) -> Any:
    """A nested config that is not built reaches its class as OmegaConf's, as it does in Hydra."""
    items = value if isinstance(value, list) else [value]
    return OmegaConf.create(value) if any(isinstance(item, dict) for item in items) else value


@cache
def load_target(target: str) -> Any:
    try:
        return resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot load _target_ '{target}': {error}. Give module.Class, with the module's "
            "file in the current folder or the config folder."
        ) from None


@cache
def _accepted(target: Any) -> list[str] | None:
    parameters = inspect.signature(target).parameters
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters.values()) else list(parameters)
