"""Exporting stored runs for a reviewer, and verifying an export.

The work is imported only when it is asked for, since it loads Hydra and MLflow.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ballotbench.core.errors import UserError

if TYPE_CHECKING:
    from ballotbench.runs.export.exporting import Export
    from ballotbench.runs.export.verification import Verification


def export(
    runs: str | Sequence[str] = (),
    *,
    output: str | Path,
    office: str | None = None,
    include: str | Path | Sequence[str | Path] = (),
    config_dirs: str | Path | Sequence[str | Path] = (),
    check: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> "Export":
    """Write stored runs to a folder from which anyone can compute them again.

    Args:
        runs: Names of stored runs, or the starts of their ids. By default every current backtest.
        output: A folder that is new or empty.
        office: Take only this office's runs.
        include: More files or folders, which your code opens by itself.
        config_dirs: Folders in and beside which to look for your modules, if they have moved.
        check: Whether to verify the folder before keeping it, which fits every model again.
        progress: It is called with the number of runs that have been checked, and their total.

    Returns:
        An `Export`, with its `folder`, `runs`, `files`, `publishers_files` and `notes`.
    """
    from ballotbench.runs.export.exporting import export_runs

    names = list(runs) if isinstance(runs, list | tuple | set) else [runs]
    if not all(isinstance(name, str) for name in names):
        raise UserError(
            "export takes the names of stored runs. A backtest in memory has no config to compute "
            "it from: put its model in a module, and run it with `ballotbench run`."
        )
    return export_runs(
        [str(name) for name in names],
        Path(output).expanduser(),
        office=office,
        include=_as_list(include),
        config_dirs=_as_list(config_dirs),
        check=check,
        progress=progress or _show_nothing,
    )


def verify(
    folder: str | Path,
    *,
    tolerance: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> "Verification":
    """Compute an export's runs again, and find what differs. This runs the code in the folder.

    Args:
        folder: What `export` wrote.
        tolerance: How far a figure may be from the saved one: as a part of its size, or outright
            if it is under 1. By default 1e-6. Scores of simulated maps are allowed 1e-3.
        progress: It is called with the number of runs that have been computed, and their total.

    Returns:
        A `Verification`, with `passed`, `changed_files`, and each of its `runs`' `differences`.
    """
    from ballotbench.runs.export.results import TOLERANCE
    from ballotbench.runs.export.verification import verify_export

    tolerance = TOLERANCE if tolerance is None else tolerance
    return verify_export(Path(folder).expanduser(), tolerance, progress or _show_nothing)


def _as_list(paths: str | Path | Sequence[str | Path]) -> list[str]:
    return [str(paths)] if isinstance(paths, str | Path) else [str(path) for path in paths]


def _show_nothing(_finished: int, _total: int) -> None:
    pass
