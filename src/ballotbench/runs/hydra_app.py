"""The Hydra application. Configs are checked first, so a mistake leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Sequence
from unittest.mock import patch

import hydra
from omegaconf import DictConfig

from ballotbench.data.bundle import CONF_DIR
from ballotbench.errors import UserError
from ballotbench.runs.configs import Composer, composition_errors

_FOLDER = ("--config-dir", "-cd")
_WITH_VALUE = {*_FOLDER, "--config-name", "-cn", "--cfg", "-c", "--package", "-p"}
_ONLY_PRINTS = {"--help", "-h", "--hydra-help", "--version", "--cfg", "-c", "--info", "-i"}
_PLAIN = {"--multirun", "-m", "--run", "-r", "--resolve"}
_EXCLUSIVE = {"--multirun", "-m", "--run", "-r", "--cfg", "-c", "--info", "-i"}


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

    def run(self, task: Callable[[DictConfig], object]) -> None:
        raised: list[Exception] = []

        def run(config: DictConfig) -> None:
            # Hydra would put a line of its own before the message.
            try:
                task(config)
            except (UserError, OSError) as error:
                raised.append(error)

        application = hydra.main(str(CONF_DIR), "config", version_base="1.3")
        overrides = [*self.composer.searchpath, *self._overrides]
        with (
            patch.object(sys, "argv", ["ballotbench run", *overrides, *self._flags]),
            # Otherwise Hydra prints a traceback of its own and exits.
            patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
            composition_errors(),
        ):
            application(task if self.expansion.sweep else run)()
        if raised:
            raise raised[0]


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
