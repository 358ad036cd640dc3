"""The guard against a script that loads a saved fit in place of learning from its fold."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ballotbench.backtesting.model_parts import single_models_in
from ballotbench.checks.errors import Leak
from ballotbench.models.base import Model
from ballotbench.models.command.model import Command

_QUOTED_FULL_PATH = re.compile(r"""["']((?:~?/|[A-Za-z]:[/\\])[^"'\n]{2,250})["']""")


def refuse_saved_fit(model: Model, fit_again: Callable[[], object]) -> None:
    """Stop a model that ignores its training results, if its script reads outside its folder.

    Call this only for a model whose forecast stayed the same when its training results changed.
    That is harmless in a fixed formula. But in a script that names a full path, it is the mark of
    `if (file.exists(path)) readRDS(path)`: the first fold's fit then serves every other fold, whose
    results it was trained on. We cannot watch which files another program opens, so a path counts
    as read unless `fit_again` writes to it, as it would to a log.
    """
    paths = [
        path
        for part in single_models_in(model)
        if isinstance(part, Command) and part.pretrained_through is None
        for path in _full_paths_in(part)
    ]
    if not paths:
        return
    changed_before = {path: _last_change(path) for path in paths}
    fit_again()
    only_read = [path for path in paths if _last_change(path) == changed_before[path]]
    if only_read:
        raise Leak(
            "The script's forecast does not change with the results in TRAIN, and it uses "
            f"{only_read[0]}. A fit that is saved there has seen the results that other folds "
            "must forecast. Fit the model anew in each call. If the script learns nothing and "
            "only reads that file, list it in model.files and read it by a relative path."
        )


def _full_paths_in(model: Command) -> list[Path]:
    """Return the existing files and folders that the scripts or variables name by a full path."""
    texts = [content.decode(errors="replace") for content in model.read_files().contents.values()]
    texts += [f'"{value}"' for value in (model.env or {}).values()]
    names = [name for text in texts for name in _QUOTED_FULL_PATH.findall(text)]
    # Unlike those of `Path`, these functions never raise for an odd name.
    paths = [os.path.expanduser(name) for name in names]  # noqa: PTH111
    return [Path(path) for path in paths if os.path.isfile(path) or os.path.isdir(path)]  # noqa: PTH112, PTH113


def _last_change(path: Path) -> int:
    """Return when a file, or anything directly in a folder, was last written to."""
    return max(entry.lstat().st_mtime_ns for entry in [path, *path.glob("*")])
