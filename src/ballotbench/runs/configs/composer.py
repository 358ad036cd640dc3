"""From a command line to resolved configs.

Hydra is slow to compose a config, so it is asked once for each choice of config groups, such as
each `model`. The swept values are then patched into plain dicts.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ballotbench.core.errors import UserError, unknown
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.folders import check_config_folder, make_importable
from ballotbench.runs.configs.keys import applies_to, is_null, unknown_key_error, with_choice
from ballotbench.runs.configs.naming import run_name
from ballotbench.runs.configs.overrides import (
    Axis,
    Choice,
    check_axes,
    first_overrides,
    parse_axis,
    spell,
    with_sweeper_params_first,
)
from ballotbench.runs.configs.trees import flatten

LARGE_SWEEP = 30
"""A sweep of more configs stores them compactly, from a process of its own."""


@dataclass(frozen=True, eq=False)
class Config:
    """One resolved config.

    Attributes:
        values: The settings, as nested plain dicts.
        model: The name of the model's YAML file, such as `polls_ols`.
        name: The name of the run.
        overrides: The arguments with which Hydra would compose the same config.
    """

    values: dict[str, Any]
    model: str
    name: str
    overrides: list[str]


@dataclass(frozen=True)
class Expansion:
    """What a command line asks for.

    Attributes:
        configs: Every config. It is empty if another sweeper, such as Optuna, is to choose them.
        hydra_arguments: The overrides with which to start Hydra.
        sweep: Whether it is a sweep, and not a single run.
        launches_here: Whether the launcher is Hydra's basic one, which leaves the jobs to us.
    """

    configs: list[Config]
    hydra_arguments: list[str]
    sweep: bool
    launches_here: bool = False


class _Composition(NamedTuple):
    """What Hydra composes for one choice of config groups, before any other override."""

    values: dict[str, Any]
    """As plain dicts, with interpolations unresolved and without Hydra's own settings."""
    full_config: DictConfig


class Composer:
    """Composes the shipped `conf/`, and the user's folders beside it, as Hydra would."""

    def __init__(self, config_dirs: Sequence[str] = (), config_name: str = "config") -> None:
        self.config_name = config_name
        self.folders = [Path(folder).absolute() for folder in config_dirs]
        self._compositions: dict[tuple[str, ...], _Composition] = {}

    def expand(self, arguments: Sequence[str], *, sweep: bool) -> Expansion:
        """Check a command line's overrides, and return every config that they ask for.

        An override is a `key=value` argument, and `horizon=1,30` asks for two configs. `sweep` says
        whether `-m` was given. An experiment's file can also ask for a sweep.
        """
        with _hydra_initialized(), composition_errors():
            arguments = with_sweeper_params_first(self._take_searchpath(arguments))
            self.check_folders()
            make_importable([Path.cwd(), *self.folders, *(path.parent for path in self.folders)])

            # An axis is one override with all its values. A group is a key whose values name YAML
            # files, such as `model`. Hydra's own settings are read with the first value of each.
            axes = self._parse(arguments)
            hydra_overrides = _hydras_own_overrides(axes)
            axes = [axis for axis in axes if not axis.configures_hydra]
            first_file_choices = first_overrides([axis for axis in axes if axis.is_group])
            first_composition = self._compose([*hydra_overrides, *first_file_choices])
            hydra_settings = first_composition.full_config.hydra

            sweep = sweep or hydra_settings.mode == RunMode.MULTIRUN
            if sweep:
                if not hydra_settings.sweeper._target_.endswith("BallotbenchSweeper"):
                    # Another sweeper, such as Optuna, chooses the configs as it goes.
                    return Expansion([], arguments, sweep)
                # An experiment's file lists what it sweeps here. The command line's axes come
                # later, and so win.
                params = hydra_settings.sweeper.params or {}
                axes = self._parse([f"{key}={value}" for key, value in params.items()]) + axes
            configs = self._all_configs(check_axes(axes, sweep=sweep), hydra_overrides)

        # Our sweeper needs no config from Hydra, but Hydra composes one before it calls it.
        hydra_arguments = hydra_overrides + (first_file_choices if sweep else configs[0].overrides)
        launches_here = hydra_settings.launcher._target_.endswith("BasicLauncher")
        return Expansion(configs, hydra_arguments, sweep, launches_here)

    def check_folders(self) -> None:
        """Raise if a config folder of the user's is missing, or has a file that Hydra ignores."""
        for folder in self.folders:
            check_config_folder(folder)

    @property
    def searchpath(self) -> list[str]:
        """The override that shows Hydra the user's folders, or no override if there are none."""
        uris = [f"file://{folder}" for folder in self.folders]
        return [f"hydra.searchpath={spell(uris)}"] if uris else []

    def _take_searchpath(self, arguments: Sequence[str]) -> list[str]:
        """Remove any `hydra.searchpath=[...]` from the arguments, and add its folders to ours.

        They then count as if given with `--config-dir`. Only one search path can be passed to
        Hydra, so it must hold the folders of both kinds.
        """
        other_arguments = []
        for argument in arguments:
            if argument.startswith("hydra.searchpath="):
                uris = parse_axis(argument, options_of=lambda key: []).values[0]
                self.folders += [Path(uri.removeprefix("file://")).absolute() for uri in uris]
            else:
                other_arguments.append(argument)
        return other_arguments

    def _parse(self, arguments: Sequence[str]) -> list[Axis]:
        """Read each command-line override as a key and the values that it takes."""
        return [parse_axis(argument, self._group_options) for argument in arguments]

    def _group_options(self, key: str) -> list[str]:
        """Return the options of a config group, such as every model; none for any other key."""
        if key.startswith("hydra/"):
            return GlobalHydra.instance().config_loader().get_group_options(key)
        options: set[str] = set()
        for folder in [CONF_DIR, *self.folders]:
            options.update(path.stem for path in folder.glob(f"{key}/*.yaml"))
        return sorted(options)

    def _compose(self, group_overrides: Sequence[str]) -> _Composition:
        """Have Hydra merge the YAML files that overrides such as `model=polls_ols` choose.

        That is slow, so the result is cached. A sweep's plain values are patched into copies of it.
        """
        cache_key = tuple(group_overrides)
        if cache_key not in self._compositions:
            overrides = [*self.searchpath, *group_overrides]
            full_config = compose(self.config_name, overrides, return_hydra_config=True)
            our_keys = [str(key) for key in full_config if key != "hydra"]
            values: Any = OmegaConf.to_container(OmegaConf.masked_copy(full_config, our_keys))
            self._compositions[cache_key] = _Composition(values, full_config)
        return self._compositions[cache_key]

    def _all_configs(self, axes: Sequence[Axis], hydra_overrides: list[str]) -> list[Config]:
        """Return a config for each combination of the values that the command line lists.

        An axis is one override with its values, such as `model.alpha=0.1,1`. Those that choose YAML
        files (groups) are composed by Hydra, and the others are patched in. An axis applies only to
        the models that have its key, so that one sweep can cover models with different parameters.
        A key that no model has is an error.
        """
        group_axes = [axis for axis in axes if axis.is_group]
        value_axes = [axis for axis in axes if not axis.is_group]
        configs: list[Config] = []
        values_of_any_config: dict[str, Any] = {}
        applied_keys: set[str] = set()
        for file_choices in _combinations(group_axes):
            group_overrides = hydra_overrides + [choice.override for choice in file_choices]
            composition = self._compose(group_overrides)
            model = composition.full_config.hydra.runtime.choices.get("model")
            if model is None:
                raise UserError("A run needs a model. Choose one, as in model=polls_ols.")
            values_of_any_config |= flatten(composition.values)
            applicable_axes = [axis for axis in value_axes if applies_to(axis, composition.values)]
            applied_keys.update(axis.key for axis in applicable_axes)

            for value_choices in _combinations(applicable_axes):
                values = composition.values
                for choice in value_choices:
                    values = with_choice(values, choice)
                overrides = _overrides_for_hydra(file_choices + value_choices, values_of_any_config)
                # These are what `${hydra:job.num}` and the like will stand for in this config.
                job_facts = {"job.num": len(configs), "overrides.task": overrides}
                values = self._resolve(
                    values, group_overrides, job_facts, enclosing_models=(model,)
                )
                name = run_name(model, values["name"], file_choices + value_choices)
                configs.append(Config(values, model, name, overrides))

        unapplied_keys = [axis.key for axis in value_axes if axis.key not in applied_keys]
        if unapplied_keys:
            raise unknown_key_error(unapplied_keys[0], values_of_any_config)
        return configs

    def _resolve(
        self,
        values: dict[str, Any],
        group_overrides: Sequence[str],
        job_facts: Mapping[str, Any],
        enclosing_models: tuple[str, ...],
    ) -> dict[str, Any]:
        """Return a config with `${...}` resolved, and an ensemble's members replaced by configs.

        A member is resolved as it would be alone, with the rest of this run's settings.

        Args:
            values: The config.
            group_overrides: The overrides that chose its YAML files, such as `model=polls_ols`.
            job_facts: What `${hydra:...}` is to say of this job, by dotted key.
            enclosing_models: This model and the ensembles that contain it, to detect a cycle.
        """
        full_config = self._compose(group_overrides).full_config
        values = _with_interpolations_resolved(values, full_config, job_facts)
        if not _is_ensemble(values["model"]):
            return values

        # Each member is composed with its own `model=`. An `experiment=` is dropped too, since its
        # file would choose the ensemble again.
        other_groups = [
            text for text in group_overrides if not text.startswith(("model=", "experiment="))
        ]
        members = {}
        for name in map(str, values["model"]["models"]):
            if name in enclosing_models:
                raise UserError(f"The ensemble '{name}' lists itself. Remove it from model.models.")
            if name not in self._group_options("model"):
                raise unknown("model", name, self._group_options("model"))
            member_groups = [*other_groups, f"model={name}"]
            member_alone = values | {"model": self._compose(member_groups).values["model"]}
            member_alone = self._resolve(
                member_alone, member_groups, job_facts, (*enclosing_models, name)
            )
            members[name] = member_alone["model"]
        return values | {"model": values["model"] | {"models": members}}


@contextmanager
def composition_errors() -> Iterator[None]:
    """Turn an error of Hydra, OmegaConf or YAML into one line, without the long search path."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = str(error).partition("\n\nConfig search path")[0]
        raise UserError(f"The config cannot be composed: {' '.join(cause.split())}") from None


def _hydra_initialized() -> AbstractContextManager[Any]:
    """Return a context in which Hydra can compose. Inside one of Hydra's jobs it already can."""
    if GlobalHydra.instance().is_initialized():
        return nullcontext()
    return initialize_config_dir(str(CONF_DIR), version_base="1.3")


def _hydras_own_overrides(axes: Sequence[Axis]) -> list[str]:
    """Return the overrides that configure Hydra itself, such as its launcher. None may be swept."""
    hydra_axes = [axis for axis in axes if axis.configures_hydra]
    swept_keys = [axis.key for axis in hydra_axes if len(axis.values) != 1]
    if swept_keys:
        raise UserError(f"{swept_keys[0]} cannot be swept. Give it one value.")
    return first_overrides(hydra_axes)


def _combinations(axes: Sequence[Axis]) -> Iterator[list[Choice]]:
    """Yield every way of choosing one value on each axis. The last axis changes fastest."""
    for values in product(*(axis.values for axis in axes)):
        yield [Choice(axis, value) for axis, value in zip(axes, values, strict=True)]


def _overrides_for_hydra(choices: Sequence[Choice], flat_config: Mapping[str, Any]) -> list[str]:
    """Return one config's choices as the arguments from which Hydra would compose it.

    A deletion, `~key`, is left out if the key is null already, since Hydra would refuse it.
    """
    return [
        choice.override
        for choice in choices
        if not (choice.axis.deletes and is_null(choice.axis.key, flat_config))
    ]


def _with_interpolations_resolved(
    values: dict[str, Any], full_config: DictConfig, job_facts: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a copy of a config with each `${...}` replaced by its value.

    `${hydra:...}` reads Hydra's global record of the current job. So that record is set, for a
    moment, to Hydra's settings in `full_config` together with the `job_facts`.
    """
    text = str(values)
    if "${" not in text:
        # Most configs have none, and OmegaConf would be the slowest step in expanding a sweep.
        return dict(values)
    current_job = HydraConfig.instance()
    previous_config = current_job.cfg
    try:
        if "hydra:" in text:
            job_config = deepcopy(full_config)
            for key, value in job_facts.items():
                OmegaConf.update(job_config.hydra, key, value)
            current_job.set_config(job_config)
        resolved: Any = OmegaConf.to_container(OmegaConf.create(values), resolve=True)
    finally:
        current_job.cfg = previous_config
    return dict(resolved)


def _is_ensemble(model_config: Any) -> bool:
    """Return whether a model's config describes an `Ensemble`, which combines other models.

    Its `models` must list their names, which the caller replaces with their configs. The class is
    checked, since a user's own model may also have a parameter called `models`.
    """
    if not isinstance(model_config, dict) or not {"models", "_target_"} <= model_config.keys():
        return False
    # Imported only now, since the models load scikit-learn.
    from ballotbench.models import Ensemble
    from ballotbench.runs.configs.build import load_target

    model_class = load_target(model_config["_target_"])
    if not (isinstance(model_class, type) and issubclass(model_class, Ensemble)):
        return False
    if not isinstance(model_config["models"], list):
        raise UserError("model.models must be a list of models, such as [blend,polls_ols].")
    return True
