"""Which overrides apply to a config, and what they do to it."""

from collections.abc import Mapping
from typing import Any

from ballotbench.core.errors import UserError, unknown
from ballotbench.runs.configs.overrides import Axis, Choice
from ballotbench.runs.configs.trees import flatten, with_value, without_key

_KEYS_OF_EVERY_MODEL = ("model.train", "model.tune", "model.tune_by")


def applies_to(axis: Axis, config: Mapping[str, Any]) -> bool:
    """Return whether an override, such as `model.alpha=0.1,1`, applies to this config.

    In a sweep over several models, each takes only the overrides that mean something to it: those
    of a key that it has, or that add a key to the model with `+`. A parameter that the model tunes
    for itself, from its grid `model.tune`, cannot be set. A key inside that grid applies to any
    model that is trained.
    """
    *sections, last_key = axis.key.split(".")
    is_about_model = sections[:1] == ["model"]
    grid = flatten(config["model"].get("tune") or {})
    if is_about_model and axis.key.removeprefix("model.") in grid:
        return False
    # A model that is not trained, such as the poll average, has `tune: null`.
    if sections[:2] == ["model", "tune"]:
        return config["model"]["tune"] is not None

    # Walk down to the dict that would hold the key: for `polls.a.b`, that is config["polls"]["a"].
    section: Any = config
    for name in sections:
        section = section.get(name, {})
        if not isinstance(section, dict):
            return False
    return last_key in section or (axis.adds and is_about_model)


def with_choice(config: dict[str, Any], choice: Choice) -> dict[str, Any]:
    """Return a copy of a config with one override applied.

    Deleting a model's parameter, as in `~model.alpha`, removes it, so that its class's default
    applies. Deleting any other key makes it null.
    """
    key = choice.axis.key
    if not choice.axis.deletes:
        return with_value(config, key, choice.value)
    if key.startswith("model.") and key not in _KEYS_OF_EVERY_MODEL:
        return without_key(config, key)
    return with_value(config, key, None)


def is_null(key: str, flat_config: Mapping[str, Any]) -> bool:
    """Return whether a flattened config has this key, with null as its value."""
    return key in flat_config and flat_config[key] is None


def unknown_key_error(key: str, flat_config: Mapping[str, Any]) -> UserError:
    """Return the most helpful error for an override that applies to no config of a sweep.

    The `flat_config` has every dotted key that any of the configs has.
    """
    key_in_grid = key.replace("model.", "model.tune.", 1)
    if key_in_grid != key and key_in_grid in flat_config:
        return UserError(f"{key} is chosen by this model's grid. Set {key_in_grid}=[...] instead.")
    if key.startswith(("model.train.", "model.tune.")) and is_null("model.train", flat_config):
        return UserError(f"This model is not trained, so it has no {key}. Leave that out.")

    known_keys = [name for name in flat_config if "_target_" not in name]
    # The user may have left out the section, as in `alpha` for `model.alpha`.
    with_a_section = [name for name in known_keys if name.endswith(f".{key}")]
    if with_a_section:
        return UserError(f"Unknown key '{key}'. Did you mean {min(with_a_section, key=len)}?")
    section = key.partition(".")[0]
    in_same_section = [name for name in known_keys if name.startswith(f"{section}.")]
    top_level_keys = dict.fromkeys(name.partition(".")[0] for name in known_keys)
    return unknown("key", key, in_same_section or top_level_keys)
