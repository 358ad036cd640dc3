"""From a command line to resolved configs: one composition for each choice of groups."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ballotbench.data.bundle import CONF_DIR
from ballotbench.errors import UserError, unknown
from ballotbench.runs.overrides import Axis, parse_axis, spell
from ballotbench.runs.trees import flatten, with_value

MAX_CONFIGS = 100_000
LARGE_SWEEP = 30
"""A sweep of more configs stores them compactly, from a process of its own."""
_NOT_NAMED = ("model", "name", "jobs", "cluster", "experiment")


@dataclass(frozen=True, eq=False)
class Config:
    """One resolved config, with the overrides that made it."""

    values: dict[str, Any]
    model: str
    name: str
    overrides: list[str]


class Composer:
    """Composes `conf/`, and the user's folders beside it, as Hydra would."""

    def __init__(self, config_dirs: Sequence[str] = (), config_name: str = "config") -> None:
        self.config_name = config_name
        self.folders = [Path(folder).absolute() for folder in config_dirs]
        self._members: dict[str, Any] = {}

    def expand(self, arguments: Sequence[str], *, sweep: bool) -> "Expansion":
        started = GlobalHydra.instance().is_initialized()
        if not started:
            HydraConfig.instance().cfg = None
        hydra_context = (
            nullcontext() if started else initialize_config_dir(str(CONF_DIR), version_base="1.3")
        )
        with hydra_context, composition_errors():
            axes = [parse_axis(argument, self._options) for argument in self._searched(arguments)]
            own = [axis.override(axis.values[0]) for axis in axes if axis.is_hydras]
            axes = [axis for axis in axes if not axis.is_hydras]
            first = [axis.override(axis.values[0]) for axis in axes if axis.is_group]
            hydra = self._compose([*own, *first]).hydra
            sweep = sweep or str(hydra.mode) == "RunMode.MULTIRUN"
            if sweep and hydra.sweeper._target_.endswith("BallotbenchSweeper"):
                preset = [f"{key}={value}" for key, value in (hydra.sweeper.params or {}).items()]
                axes = [*(parse_axis(argument, self._options) for argument in preset), *axes]
            elif sweep:
                return Expansion([], list(arguments), sweep)
            axes = list({axis.key: axis for axis in axes}.values())
            if not sweep and (swept := [axis for axis in axes if len(axis.values) > 1]):
                raise UserError(
                    f"{swept[0].key} has several values. Add -m to sweep over them, "
                    "or write a list in brackets, as in elections=[2020,2024]."
                )
            configs = self._configs(axes)
        passed = [*own, *(first if sweep else configs[0].overrides)]
        return Expansion(configs, passed, sweep, hydra.launcher._target_.endswith("BasicLauncher"))

    def _searched(self, arguments: Sequence[str]) -> list[str]:
        """Take `hydra.searchpath` in among the folders, and make the user's code importable."""
        rest = []
        for argument in arguments:
            if argument.startswith("hydra.searchpath="):
                paths = parse_axis(argument, lambda key: []).values[0]
                self.folders += [Path(path.removeprefix("file://")).absolute() for path in paths]
            else:
                rest.append(argument)
        for folder in self.folders:
            _check_folder(folder)
        homes = [Path.cwd(), *self.folders, *(folder.parent for folder in self.folders)]
        sys.path += [str(home) for home in dict.fromkeys(homes) if str(home) not in sys.path]
        return rest

    @property
    def searchpath(self) -> list[str]:
        paths = [f"file://{folder}" for folder in self.folders]
        return [f"hydra.searchpath={spell(paths)}"] if paths else []

    def _options(self, key: str) -> list[str]:
        if key.startswith("hydra/"):
            return GlobalHydra.instance().config_loader().get_group_options(key)
        files = (
            path for folder in [CONF_DIR, *self.folders] for path in folder.glob(f"{key}/*.yaml")
        )
        return sorted({path.stem for path in files})

    def _compose(self, overrides: Sequence[str]) -> DictConfig:
        return compose(self.config_name, [*self.searchpath, *overrides], return_hydra_config=True)

    def _composed(self, overrides: Sequence[str]) -> tuple[dict[str, Any], str]:
        composed = self._compose(overrides)
        # For interpolations such as ${hydra:runtime.cwd}.
        if not HydraConfig.initialized():
            HydraConfig.instance().set_config(composed)
        keys = [str(key) for key in composed if key != "hydra"]
        tree: Any = OmegaConf.to_container(OmegaConf.masked_copy(composed, keys))
        return tree, composed.hydra.runtime.choices.model

    def _configs(self, axes: Sequence[Axis]) -> list[Config]:
        if (size := math.prod(len(axis.values) for axis in axes)) > MAX_CONFIGS:
            raise UserError(
                f"This sweep has {size:,} configs. Split it: the limit is {MAX_CONFIGS:,}."
            )
        groups = [axis for axis in axes if axis.is_group]
        settings = [axis for axis in axes if not axis.is_group]
        configs, used = [], set()
        known: dict[str, Any] = {}
        for choices in product(*(axis.values for axis in groups)):
            chosen = list(zip(groups, choices, strict=True))
            base, model = self._composed([axis.override(value) for axis, value in chosen])
            known |= flatten(base)
            applying = [axis for axis in settings if _has(base, axis)]
            used |= {axis.key for axis in applying}
            for values in product(*(axis.values for axis in applying)):
                given = list(zip(applying, values, strict=True))
                tree = base
                for axis, value in given:
                    tree = with_value(tree, axis.key, value, delete=axis.deletes)
                if "${" in str(tree):
                    resolved: Any = OmegaConf.to_container(OmegaConf.create(tree), resolve=True)
                    tree = resolved
                tree = tree | {"model": self._with_members(tree["model"], (model,))}
                overrides = [axis.override(value) for axis, value in [*chosen, *given]]
                configs.append(
                    Config(tree, model, _name(model, tree, [*chosen, *given]), overrides)
                )
        for axis in settings:
            if axis.key not in used:
                raise _unknown_key(axis.key, known)
        return configs

    def _with_members(self, model: Any, within: tuple[str, ...]) -> Any:
        """Replace an ensemble's list of config names by those configs."""
        if not isinstance(model, dict) or not str(model.get("_target_")).endswith(".Ensemble"):
            return model
        if not isinstance(model.get("models"), list):
            raise UserError("model.models must be a list of models, such as [blend,polls_ols].")
        for name in map(str, model["models"]):
            if name in within:
                raise UserError(f"The ensemble '{name}' lists itself. Remove it from model.models.")
            if name not in self._members:
                if name not in self._options("model"):
                    raise unknown("model", name, self._options("model"))
                member = OmegaConf.to_container(
                    self._compose([f"model={name}"]).model, resolve=True
                )
                self._members[name] = self._with_members(member, (*within, name))
        return model | {"models": {name: self._members[name] for name in model["models"]}}


@dataclass(frozen=True)
class Expansion:
    configs: list[Config]
    """Empty if another sweeper is to do the expanding."""
    hydra_arguments: list[str]
    sweep: bool
    launches_here: bool = False
    """Whether the launcher is Hydra's basic one, which leaves the jobs to this process."""


@contextmanager
def composition_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        words = str(error).split("\n\nConfig search path")[0].split()
        raise UserError(f"The config cannot be composed: {' '.join(words)}") from None


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise UserError(f"The config folder {folder} does not exist. Check --config-dir.")
    if folder.resolve() == CONF_DIR:
        return
    for built_in in CONF_DIR.rglob("*.yaml"):
        if (yours := folder / built_in.relative_to(CONF_DIR)).exists():
            raise UserError(
                f"{yours} has the name of a built-in config, which would win. Rename it."
            )
    for misspelt in folder.glob("*/*.yml"):
        raise UserError(f"Hydra reads only files that end in .yaml. Rename {misspelt}.")


def _has(tree: Mapping[str, Any], axis: Axis) -> bool:
    """Whether the override applies: the key is there, is being added, or names a grid."""
    *path, last = axis.key.split(".")
    grid = flatten(tree["model"].get("tune") or {})
    if axis.key.removeprefix("model.") in grid and path[:1] == ["model"]:
        return False
    if path[:2] == ["model", "tune"]:
        return tree["model"]["tune"] is not None
    node: Any = tree
    for part in path:
        node = node.get(part, {}) if isinstance(node, dict) else None
    return isinstance(node, dict) and (last in node or (axis.adds and path[:1] == ["model"]))


def _unknown_key(key: str, known: Mapping[str, Any]) -> UserError:
    searched = key.replace("model.", "model.tune.", 1)
    if searched != key and searched in known:
        return UserError(f"{key} is chosen by this model's grid. Set {searched}=[...] instead.")
    if key.startswith(("model.train.", "model.tune.")) and known.get("model.train", 0) is None:
        return UserError(f"This model is not trained, so it has no {key}. Leave that out.")
    keys = [name for name in known if "_target_" not in name]
    if longer := [name for name in keys if name.endswith(f".{key}")]:
        return UserError(f"Unknown key '{key}'. Did you mean {min(longer, key=len)}?")
    section = key.partition(".")[0] + "."
    nearby = [name for name in keys if name.startswith(section)]
    return unknown("key", key, nearby or dict.fromkeys(name.partition(".")[0] for name in keys))


def _name(model: str, tree: Mapping[str, Any], given: Sequence[tuple[Axis, Any]]) -> str:
    """The model and its overrides, in one order however they were typed."""
    usual = {"validation": "loeo", "horizon": 1, "uncertainty": "correlated"}
    words = [
        f"~{axis.key}" if axis.deletes else f"{axis.key.removeprefix('model.')}={spell(value)}"
        for axis, value in sorted(
            given, key=lambda p: (not p[0].key.startswith("model."), p[0].key)
        )
        if (axis.key not in _NOT_NAMED and usual.get(axis.key, ...) != value)
        if tree["name"] is None or len(axis.values) > 1
    ]
    if tree["name"] is None:
        return " ".join([model, *words])
    swept = any(axis.key == "model" and len(axis.values) > 1 for axis, _ in given)
    return " ".join([str(tree["name"]), *[model] * swept, *words])
