"""The Hydra application. Configs are checked first, so a mistake leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.composer import Composer, composition_errors

_FOLDER = ("--config-dir", "-cd")
_WITH_VALUE = {*_FOLDER, "--config-name", "-cn", "--cfg", "-c", "--package", "-p"}
_ONLY_PRINTS = {"--help", "-h", "--hydra-help", "--version", "--cfg", "-c", "--info", "-i"}
_PLAIN = {"--multirun", "-m", "--run", "-r", "--resolve"}
_EXCLUSIVE = {"--multirun", "-m", "--run", "-r", "--cfg", "-c", "--info", "-i"}


Launch = Callable[[list[list[str]]], list[Any]]
"""Runs a job for each list of overrides, and gives each one's result or error."""


class HydraJob(NamedTuple):
    number: int
    overrides: list[str]
    folder: Path


class Invocation:
    """A command line, expanded into configs and ready to be handed to Hydra."""

    def __init__(self, arguments: Sequence[str]) -> None:
        flags, overrides = _split(arguments)
        folders = [value[0] for flag, *value in flags if flag in _FOLDER]
        names = [value[0] for flag, *value in flags if flag in ("--config-name", "-cn")]
        given = {flag for flag, *_ in flags}
        self.composer = Composer(folders, *names[-1:])
        self.expansion = self.composer.expand(overrides, sweep=bool(given & {"-m", "--multirun"}))
        self.configs = [] if given & _ONLY_PRINTS else self.expansion.configs
        self._overrides = self.expansion.hydra_arguments
        dropped = set(_FOLDER)
        if given & _ONLY_PRINTS:
            # Hydra prints one config, and refuses to be told how to run it.
            dropped |= {"--multirun", "-m", "--run", "-r"}
            if self.expansion.sweep and self.expansion.configs:
                own = [text for text in self._overrides if text.lstrip("+").startswith("hydra")]
                self._overrides = [*own, *self.expansion.configs[0].overrides]
        if len(given & _EXCLUSIVE - dropped) > 1:
            raise UserError(f"Give only one of {', '.join(sorted(given & _EXCLUSIVE))}.")
        if "--resolve" in given and not given & {"--cfg", "-c", "--help", "-h"}:
            raise UserError("--resolve is for printing a config. Add --cfg job.")
        self._flags = [word for flag in flags if flag[0] not in dropped for word in flag]

    def run(self, job: Callable[[HydraJob], float], sweep: Callable[[Launch | None], None]) -> None:
        """Have Hydra call `job` for one config, or our sweeper call `sweep` for them all."""
        errors: list[Exception] = []
        ours, here = bool(self.configs), self.expansion.launches_here

        def task(_: DictConfig) -> float | Exception:
            config = HydraConfig.get()
            number = OmegaConf.select(config, "job.num", default=0)  # type: ignore[arg-type]
            try:
                return job(HydraJob(number, config.overrides.task, Path(config.runtime.output_dir)))
            except (UserError, OSError) as error:
                if not ours:
                    raise
                # Hydra would put a line of its own before the message.
                errors.append(error)
                return error

        def with_launcher(launcher: Any) -> None:
            def launch(jobs: list[list[str]]) -> list[Any]:
                return [one.return_value for one in launcher.launch(jobs, initial_job_idx=0)]

            sweep(None if here else launch)

        task.sweep = with_launcher  # type: ignore[attr-defined]
        before = sys.argv
        sys.argv = ["ballotbench run", *self.composer.searchpath, *self._overrides, *self._flags]
        # Otherwise Hydra prints a traceback of its own and exits.
        os.environ["HYDRA_FULL_ERROR"] = "1"
        try:
            with composition_errors():
                hydra.main(str(CONF_DIR), "config", version_base="1.3")(task)()
        finally:
            sys.argv = before
        if errors and not self.expansion.sweep:
            raise errors[0]


def _split(arguments: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    """Flags with their values, and overrides: Hydra cannot take them mixed."""
    flags, overrides, rest = [], [], list(arguments)
    while rest:
        word = rest.pop(0)
        flag, joined, value = word.partition("=")
        if not word.startswith("-"):
            overrides.append(word)
        elif flag in _WITH_VALUE:
            if not joined and not rest:
                raise UserError(f"{flag} needs a value after it.")
            flags.append([flag, value if joined else rest.pop(0)])
        elif flag in ("--info", "-i") and rest and "=" not in rest[0]:
            flags.append([flag, rest.pop(0)])
        elif word in _ONLY_PRINTS | _PLAIN:
            flags.append([word])
        else:
            raise UserError(
                f"Unknown option {flag}. Settings are written key=value, as in model=polls_ols; "
                "--help lists them."
            )
    return flags, overrides
