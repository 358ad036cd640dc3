"""The Hydra application. Configs are checked first, so a mistake leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, OmegaConf

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.composer import Composer, composition_errors

# Hydra's command-line flags.
_CONFIG_DIR = {"--config-dir", "-cd"}
_CONFIG_NAME = {"--config-name", "-cn"}
_MULTIRUN = {"--multirun", "-m"}
_RUN_MODES = {"--run", "-r"} | _MULTIRUN
_PRINT_CONFIG = {"--cfg", "-c"}
_INFO = {"--info", "-i"}
_HELP = {"--help", "-h"}
_ONLY_PRINTING = {"--hydra-help", "--version"} | _HELP | _PRINT_CONFIG | _INFO
_WITH_VALUE = {"--package", "-p"} | _CONFIG_DIR | _CONFIG_NAME | _PRINT_CONFIG
_WITHOUT_VALUE = {"--resolve"} | _RUN_MODES | _ONLY_PRINTING
_EXCLUSIVE = _RUN_MODES | _PRINT_CONFIG | _INFO

Launch = Callable[[list[list[str]]], list[Any]]
"""A function that runs a job for each list of overrides, and returns each one's result or error."""


class HydraJob(NamedTuple):
    """One job that Hydra has started: its place in the sweep, its overrides, its output folder."""

    number: int
    overrides: list[str]
    folder: Path


class _Flag(NamedTuple):
    name: str
    value: str | None = None


class Invocation:
    """The command line of `ballotbench run`, expanded into configs and ready for Hydra.

    Attributes:
        composer: It composed the configs, and knows the user's folders.
        expansion: The overrides spelt out: a config for each combination of swept values.
        configs: Those to run. There are none if a flag such as `--cfg` only prints something.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self._flags, overrides = _split_flags_from_overrides(arguments)
        flag_names = {flag.name for flag in self._flags}
        config_names = self._values_of(_CONFIG_NAME) or ["config"]
        self.composer = Composer(self._values_of(_CONFIG_DIR), config_names[-1])
        self.expansion = self.composer.expand(overrides, sweep=bool(flag_names & _MULTIRUN))
        _check_flags(flag_names)
        self._only_prints = bool(flag_names & _ONLY_PRINTING)
        self.configs = [] if self._only_prints else self.expansion.configs

    def run(
        self, run_one: Callable[[HydraJob], float], run_all: Callable[[Launch | None], None]
    ) -> None:
        """Start Hydra, and have it call back to do the work that the command line asks for.

        Hydra calls `run_one` for each config that it runs itself. For a sweep, our sweeper plugin
        calls `run_all` once. That is given a function that starts jobs through the user's Hydra
        launcher, such as joblib's, or None if the user chose no launcher.
        """
        errors: list[Exception] = []
        # These two functions are pickled for a launcher's jobs, so they do not refer to `self`.
        # There are no configs if another sweeper, such as Optuna's, chooses them as it goes.
        has_other_sweeper = not self.configs
        user_chose_launcher = not self.expansion.launches_here

        def task_function(_: DictConfig) -> float | Exception:
            """Run Hydra's current job, and return its loss, or else the user's error."""
            try:
                return run_one(_current_job())
            except (UserError, OSError) as error:
                if has_other_sweeper:
                    raise  # It would take a returned error for a loss.
                # If it were raised here, Hydra would put a line of its own before the message.
                errors.append(error)
                return error

        def sweep(launcher: Launcher) -> None:
            """Run the whole sweep. Our sweeper calls this with the launcher that it made."""
            run_all(partial(_launch, launcher) if user_chose_launcher else None)

        # Hydra hands our sweeper plugin nothing but the task function. So `sweep` is attached to
        # that function, where the plugin finds it.
        task_function.sweep = sweep  # type: ignore[attr-defined]
        _start_hydra(task_function, self._hydra_command_line())
        # A sweep goes on after a failed job, and `run_all` lists the errors that its jobs returned.
        is_single_run = not self.expansion.sweep
        if errors and is_single_run:
            raise errors[0]

    def _values_of(self, flag_names: set[str]) -> list[str]:
        """Return the value of each use of a flag, which may go by any of these names."""
        return [str(flag.value) for flag in self._flags if flag.name in flag_names]

    def _hydra_command_line(self) -> list[str]:
        """Rewrite the user's command line as arguments that Hydra accepts.

        We allow several `--config-dir` folders, flags among the overrides, and `--cfg` together
        with `-m`, and Hydra allows none of these. When a sweep is only printed, its first config is
        shown.
        """
        overrides = self.expansion.hydra_arguments
        # The folders go in as a search path, since Hydra takes only one --config-dir.
        dropped_flags = _CONFIG_DIR
        if self._only_prints:
            # Hydra prints one config, and refuses to be told how to run it.
            dropped_flags = _CONFIG_DIR | _RUN_MODES
            if self.expansion.sweep and self.expansion.configs:
                hydras_own = [text for text in overrides if text.lstrip("+").startswith("hydra")]
                overrides = hydras_own + self.expansion.configs[0].overrides

        words = self.composer.searchpath + overrides
        for flag in self._flags:
            if flag.name not in dropped_flags:
                words.append(flag.name)
                if flag.value is not None:
                    words.append(flag.value)
        return words


def _start_hydra(task_function: Callable[[DictConfig], Any], arguments: Sequence[str]) -> None:
    """Run Hydra's application with these arguments, which it can read only from `sys.argv`."""
    # Otherwise Hydra prints a traceback of its own and exits.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    original_argv = sys.argv
    sys.argv = ["ballotbench run", *arguments]
    try:
        with composition_errors():
            application = hydra.main(str(CONF_DIR), "config", version_base="1.3")(task_function)
            application()
    finally:
        sys.argv = original_argv


def _current_job() -> HydraJob:
    """Return the job that Hydra is running now. A single run has no number, and counts as 0."""
    settings: Any = HydraConfig.get()
    number = OmegaConf.select(settings, "job.num", default=0)
    return HydraJob(number, settings.overrides.task, Path(settings.runtime.output_dir))


def _launch(launcher: Launcher, overrides_by_job: list[list[str]]) -> list[Any]:
    """Have a Hydra launcher run a job for each list of overrides, and return what each returned."""
    return [job.return_value for job in launcher.launch(overrides_by_job, initial_job_idx=0)]


def _check_flags(flag_names: set[str]) -> None:
    """Raise if Hydra's flags contradict each other. `-m` may go with one that only prints."""
    conflicting = flag_names & _EXCLUSIVE
    if flag_names & _ONLY_PRINTING:
        conflicting -= _RUN_MODES
    if len(conflicting) > 1:
        raise UserError(f"Give only one of {', '.join(sorted(flag_names & _EXCLUSIVE))}.")
    if "--resolve" in flag_names and not flag_names & (_PRINT_CONFIG | _HELP):
        raise UserError("--resolve is for printing a config. Add --cfg job.")


def _split_flags_from_overrides(arguments: Sequence[str]) -> tuple[list[_Flag], list[str]]:
    """Return a command line's flags and its overrides apart, since Hydra cannot take them mixed."""
    flags = []
    overrides = []
    unread = list(arguments)
    while unread:
        word = unread.pop(0)
        name, equals_sign, attached_value = word.partition("=")
        if not word.startswith("-"):
            overrides.append(word)
        elif name in _WITH_VALUE:
            if not equals_sign and not unread:
                raise UserError(f"{name} needs a value after it.")
            flags.append(_Flag(name, attached_value if equals_sign else unread.pop(0)))
        elif name in _INFO and unread and "=" not in unread[0]:
            # The value of --info is optional.
            flags.append(_Flag(name, unread.pop(0)))
        elif word in _WITHOUT_VALUE:
            flags.append(_Flag(word))
        else:
            raise UserError(
                f"Unknown option {name}. Settings are written key=value, as in model=polls_ols; "
                "--help lists them."
            )
    return flags, overrides
