"""The Hydra application. Configs are checked first, so a mistake leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Sequence
from unittest.mock import patch

import hydra
from omegaconf import DictConfig

from ballotbench.data.bundle import CONF_DIR
from ballotbench.errors import UserError
from ballotbench.runs.configs import Composer, Config, composition_errors

_WITH_VALUE = {"--config-dir", "-cd", "--config-name", "-cn", "--cfg", "-c", "--package", "-p"}
_ONLY_PRINTS = {"--help", "-h", "--hydra-help", "--version", "--cfg", "-c", "--info", "-i"}
_PLAIN = {"--multirun", "-m", "--run", "-r", "--resolve"}


def run_with_hydra(
    arguments: Sequence[str],
    make_task: Callable[[Composer, list[Config]], Callable[[DictConfig], object]],
) -> None:
    flags, overrides = _split(arguments)
    folders = [value[0] for flag, *value in flags if flag in ("--config-dir", "-cd")]
    names = [value[0] for flag, *value in flags if flag in ("--config-name", "-cn")]
    given = {flag for flag, *_ in flags}
    composer = Composer(folders, *names[-1:])
    expansion = composer.expand(overrides, sweep=bool(given & {"-m", "--multirun"}))
    task = make_task(composer, [] if given & _ONLY_PRINTS else expansion.configs)

    passed = [word for flag in flags if flag[0] not in ("--config-dir", "-cd") for word in flag]
    line = ["ballotbench run", *composer.searchpath, *expansion.hydra_arguments, *passed]
    raised: list[Exception] = []

    def run(config: DictConfig) -> None:
        # Hydra would put a line of its own before the message.
        try:
            task(config)
        except (UserError, OSError) as error:
            raised.append(error)

    entry = hydra.main(str(CONF_DIR), "config", version_base="1.3")(
        task if expansion.sweep else run
    )
    # Otherwise Hydra prints a traceback of its own and exits.
    full = {"HYDRA_FULL_ERROR": "1"}
    with patch.object(sys, "argv", line), patch.dict(os.environ, full), composition_errors():
        entry()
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
