"""From a command line to resolved configs: one composition for each choice of groups."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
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

from ballotbench.core.errors import UserError, unknown
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.overrides import Axis, parse_axis, spell
from ballotbench.runs.configs.trees import flatten, with_value

MAX_CONFIGS = 100_000
LARGE_SWEEP = 30
"""A sweep of more configs stores them compactly, from a process of its own."""
_NOT_NAMED = ("model", "office", "name", "jobs", "cluster", "resume", "experiment")
_PRESET = "hydra.sweeper.params."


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
        self._compositions: dict[tuple[str, ...], tuple[dict[str, Any], DictConfig]] = {}

    def expand(self, arguments: Sequence[str], *, sweep: bool) -> "Expansion":
        started = GlobalHydra.instance().is_initialized()
        hydra_context = (
            nullcontext() if started else initialize_config_dir(str(CONF_DIR), version_base="1.3")
        )
        with hydra_context, composition_errors():
            arguments = self._searched(arguments)
            # Hydra takes these only as quoted text, for a sweeper to read as overrides.
            presets = [text for text in arguments if text.lstrip("+").startswith(_PRESET)]
            arguments = [text for text in arguments if text not in presets]
            arguments[:0] = (_as_override(text) for text in presets)
            axes = [parse_axis(argument, self._options) for argument in arguments]
            for axis in axes:
                if axis.is_hydras and len(axis.values) != 1:
                    raise UserError(f"{axis.key} cannot be swept. Give it one value.")
            own = [axis.override(axis.values[0]) for axis in axes if axis.is_hydras]
            axes = [axis for axis in axes if not axis.is_hydras]
            first = [axis.override(axis.values[0]) for axis in axes if axis.is_group]
            hydra = self._compose([*own, *first]).hydra
            sweep = sweep or str(hydra.mode) == "RunMode.MULTIRUN"
            if sweep and hydra.sweeper._target_.endswith("BallotbenchSweeper"):
                preset = [f"{key}={value}" for key, value in (hydra.sweeper.params or {}).items()]
                axes = [*(parse_axis(argument, self._options) for argument in preset), *axes]
            elif sweep:
                return Expansion([], arguments, sweep)
            for axis in axes:
                if not axis.values:
                    raise UserError(
                        f"The interval of {axis.key} needs a sweeper that searches, such as -m "
                        "hydra/sweeper=optuna. Or list the values, or use range(start,stop,step)."
                    )
            axes = list({axis.key: axis for axis in axes}.values())
            if not sweep and (swept := [axis for axis in axes if len(axis.values) > 1]):
                raise UserError(
                    f"{swept[0].key} has several values. Add -m to sweep over them, "
                    "or write a list in brackets, as in elections=[2020,2024]."
                )
            configs = self._configs(axes, own)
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
        self.check_folders()
        make_importable([Path.cwd(), *self.folders, *(folder.parent for folder in self.folders)])
        return rest

    def check_folders(self) -> None:
        for folder in self.folders:
            _check_folder(folder)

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

    def _composed(self, overrides: Sequence[str]) -> tuple[dict[str, Any], DictConfig]:
        """The unresolved config as plain values, and as Hydra composed it."""
        if tuple(overrides) not in self._compositions:
            composed = self._compose(overrides)
            keys = [str(key) for key in composed if key != "hydra"]
            tree: Any = OmegaConf.to_container(OmegaConf.masked_copy(composed, keys))
            self._compositions[tuple(overrides)] = tree, composed
        return self._compositions[tuple(overrides)]

    def _configs(self, axes: Sequence[Axis], own: Sequence[str]) -> list[Config]:
        if (size := math.prod(len(axis.values) for axis in axes)) > MAX_CONFIGS:
            raise UserError(
                f"This sweep has {size:,} configs. Split it: the limit is {MAX_CONFIGS:,}."
            )
        groups = [axis for axis in axes if axis.is_group]
        settings = [axis for axis in axes if not axis.is_group]
        configs: list[Config] = []
        used = set()
        known: dict[str, Any] = {}
        for choices in product(*(axis.values for axis in groups)):
            chosen = list(zip(groups, choices, strict=True))
            grouped = [*own, *(axis.override(value) for axis, value in chosen)]
            base, composed = self._composed(grouped)
            if (model := composed.hydra.runtime.choices.get("model")) is None:
                raise UserError("A run needs a model. Choose one, as in model=polls_ols.")
            known |= flatten(base)
            applying = [axis for axis in settings if _has(base, axis)]
            used |= {axis.key for axis in applying}
            for values in product(*(axis.values for axis in applying)):
                given = list(zip(applying, values, strict=True))
                tree = base
                for axis, value in given:
                    # A model's own parameter falls back on its class's default.
                    removed = axis.deletes and _is_parameter(axis.key)
                    tree = with_value(
                        tree, axis.key, None if axis.deletes else value, delete=removed
                    )
                overrides = [
                    axis.override(value)
                    for axis, value in [*chosen, *given]
                    # Hydra cannot delete a key that is null.
                    if not (axis.deletes and known.get(axis.key, 0) is None)
                ]
                job = {"job.num": len(configs), "overrides.task": overrides}
                tree = self._resolved(tree, grouped, job, (model,))
                configs.append(
                    Config(tree, model, _name(model, tree, [*chosen, *given]), overrides)
                )
        for axis in settings:
            if axis.key not in used:
                raise _unknown_key(axis.key, known)
        return configs

    def _resolved(
        self,
        tree: dict[str, Any],
        groups: Sequence[str],
        job: Mapping[str, Any],
        within: tuple[str, ...],
    ) -> dict[str, Any]:
        """With interpolations resolved, and an ensemble's list of names replaced by configs.

        A member is resolved as it would be alone, with the rest of this run's settings.
        """
        resolved: Any = tree
        if "${" in str(tree):
            with _as_hydra_job(self._composed(groups)[1], tree, job):
                resolved = OmegaConf.to_container(OmegaConf.create(tree), resolve=True)
        model = resolved["model"]
        if not _lists_members(model):
            return dict(resolved)
        members = {}
        for name in map(str, model["models"]):
            if name in within:
                raise UserError(f"The ensemble '{name}' lists itself. Remove it from model.models.")
            if name not in self._options("model"):
                raise unknown("model", name, self._options("model"))
            choice = [*(text for text in groups if not text.startswith("model=")), f"model={name}"]
            alone = [text for text in choice if not text.startswith("experiment=")]
            member = resolved | {"model": self._composed(alone)[0]["model"]}
            members[name] = self._resolved(member, alone, job, (*within, name))["model"]
        return dict(resolved | {"model": model | {"models": members}})


def make_importable(folders: Sequence[Path]) -> None:
    """Let the user's modules in these folders be imported. An installed library goes first."""
    sys.path += [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in sys.path]


@contextmanager
def _as_hydra_job(
    composed: DictConfig, tree: Mapping[str, Any], job: Mapping[str, Any]
) -> Iterator[None]:
    """Have `${hydra:...}` answer for this job."""
    current = HydraConfig.instance()
    before = current.cfg
    if "hydra:" in str(tree):
        config = deepcopy(composed)
        for key, value in job.items():
            OmegaConf.update(config.hydra, key, value)
        current.set_config(config)
    try:
        yield
    finally:
        current.cfg = before


def _lists_members(model: Any) -> bool:
    if not isinstance(model, dict) or "models" not in model or "_target_" not in model:
        return False
    from ballotbench.models import Ensemble
    from ballotbench.runs.configs.build import load_target

    target = load_target(model["_target_"])
    if not (isinstance(target, type) and issubclass(target, Ensemble)):
        return False
    if not isinstance(model["models"], list):
        raise UserError("model.models must be a list of models, such as [blend,polls_ols].")
    return True


def _is_parameter(key: str) -> bool:
    return key.startswith("model.") and key not in ("model.train", "model.tune", "model.tune_by")


def _as_override(preset: str) -> str:
    key, _, value = preset.lstrip("+").removeprefix(_PRESET).partition("=")
    quoted = len(value) > 1 and value[0] == value[-1] in "'\"" and value.count(value[0]) == 2
    return f"{key}={value[1:-1] if quoted else value}"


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
    usual = {"validation": "loeo", "horizon": 1, "uncertainty": "auto"}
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
