"""The user's folders of configs and code, which are named with `--config-dir`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR


def make_importable(folders: Sequence[Path]) -> None:
    """Let the user's modules in these folders be imported. An installed library goes first."""
    for folder in folders:
        if str(folder) not in sys.path:
            sys.path.append(str(folder))


def check_config_folder(folder: Path) -> None:
    """Raise if a config folder is missing, or has a file that Hydra would silently pass over.

    Hydra prefers a built-in config to a user's file of the same name, and ignores `.yml` files.
    Either way, the run would not use the settings that the user wrote.
    """
    if not folder.is_dir():
        raise UserError(f"The config folder {folder} does not exist. Check --config-dir.")
    if folder.resolve() == CONF_DIR:
        return
    for built_in in CONF_DIR.rglob("*.yaml"):
        users_file = folder / built_in.relative_to(CONF_DIR)
        if users_file.exists():
            raise UserError(
                f"{users_file} has the name of a built-in config, which would win. Rename it."
            )
    misnamed = list(folder.glob("*/*.yml"))
    if misnamed:
        raise UserError(f"Hydra reads only files that end in .yaml. Rename {misnamed[0]}.")
