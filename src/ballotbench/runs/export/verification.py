"""Computing an export's runs again, and finding what differs."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ballotbench.core.errors import UserError, check_number
from ballotbench.core.text import counted
from ballotbench.runs.export import recompute
from ballotbench.runs.export.manifest import ExportedRun, Manifest, file_hash
from ballotbench.runs.export.results import (
    FILES_OF_EVERY_RUN,
    KEYS_BY_FILE,
    Difference,
    compare_files,
)
from ballotbench.runs.store.libraries import is_in_library, library_versions, versions_in
from ballotbench.runs.sweep.code import package_hash
from ballotbench.sources.catalog import fetch_command, sources_dir

Progress = Callable[[int, int], None]
"""It is told how many runs have been computed again, and how many there are."""


@dataclass(frozen=True)
class RunCheck:
    """What was found of one run.

    Attributes:
        name: The run's name.
        folder: Its folder in the export.
        has_model: False for a recorded file, whose forecasts can only be scored again.
        figures: How many saved figures were compared.
        differences: How they differ from those that were computed now.
    """

    name: str
    folder: str
    has_model: bool
    figures: int
    differences: list[Difference]


@dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` found. It is true if `passed`.

    Attributes:
        runs: A `RunCheck` for each run.
        changed_files: The files that are missing, or are not as they were exported.
        notes: How this environment differs from the export's. That alone is no failure.
    """

    runs: list[RunCheck]
    changed_files: list[Difference]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return not self.changed_files and not any(run.differences for run in self.runs)

    @property
    def verdict(self) -> str:
        """The outcome, in one sentence."""
        runs = counted(len(self.runs), "run")
        if self.passed:
            figures = counted(sum(run.figures for run in self.runs), "figure")
            return f"Verified: {figures} of {runs} came out the same, and no file has changed."
        differing = sum(bool(run.differences) for run in self.runs)
        files = counted(len(self.changed_files), "file")
        return f"Not verified: {differing:,} of {runs} came out differently, and {files} changed."

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<{self.verdict}>"


def verify_export(folder: Path, tolerance: float, progress: Progress) -> Verification:
    """Check an export's files against their hashes, and its results against a new computation.

    The work is done in new processes on a temporary copy of the listed files. So it leaves the
    export as it was, and cannot use a store, a cache or a module that is already loaded.
    """
    check_number("tolerance", tolerance, 0, 1)
    manifest = Manifest.read(folder)
    _check_fetched(manifest)
    with tempfile.TemporaryDirectory(prefix="ballotbench-") as temporary:
        scratch = Path(temporary).resolve()
        changed_files = _copy_export(manifest, folder, scratch / "export")
        changed_files += _copy_publishers_files(manifest, scratch)
        _recompute(manifest.runs, scratch, progress)
        runs = [_compare_run(run, folder, scratch, tolerance) for run in manifest.runs]
    return Verification(runs, changed_files, _environment_notes(manifest))


def _check_fetched(manifest: Manifest) -> None:
    """Raise if any of the publishers' files that the export names has not been fetched."""
    folder = sources_dir()
    missing = [file for file in manifest.publishers_files if not (folder / file.name).is_file()]
    if missing:
        command = fetch_command(*fetch_groups(manifest))
        raise UserError(
            f"The runs read publishers' files that are not in {folder}, such as {missing[0].name}. "
            f"Run `{command}`, or set BALLOTBENCH_SOURCES to the folder that holds them."
        )


def fetch_groups(manifest: Manifest) -> list[str]:
    """Return the arguments with which `data fetch` gets the publishers' files of an export."""
    groups = sorted({file.group for file in manifest.publishers_files})
    # A file in no group is fetched only with all the others.
    return [] if "" in groups else groups


def _copy_export(manifest: Manifest, folder: Path, copy: Path) -> list[Difference]:
    """Copy the files that the manifest lists, and return those that are missing or changed."""
    changed_files = []
    for name, exported_hash in manifest.files.items():
        if not (folder / name).is_file():
            changed_files.append(Difference(name, "it is missing"))
            continue
        _copy_file(folder / name, copy / name)
        if name in manifest.executables:
            (copy / name).chmod(0o755)
        if file_hash(copy / name) != exported_hash:
            changed_files.append(Difference(name, "it was changed after the export"))
    copy.mkdir(exist_ok=True)
    manifest.write(copy)
    return changed_files


def _copy_publishers_files(manifest: Manifest, scratch: Path) -> list[Difference]:
    """Copy the fetched files to where the runs read them, and return those that differ.

    The runs get only the files that the export names, whatever else the reviewer has fetched.
    """
    changed_files = []
    for file in manifest.publishers_files:
        fetched = sources_dir() / file.name
        if file_hash(fetched) != file.sha256:
            changed_files.append(Difference(str(fetched), "it is not the file that the runs read"))
        _copy_file(fetched, scratch / "sources" / file.name)
        for place in file.places:
            _copy_file(fetched, scratch / "export" / place)
    return changed_files


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _recompute(runs: Sequence[ExportedRun], scratch: Path, progress: Progress) -> None:
    """Compute the runs into `scratch/results`, in one process for each set of folders.

    Runs from different folders may have different modules of the same name.
    """
    runs_by_folders = defaultdict(list)
    for run in runs:
        runs_by_folders[run.working_folder, *run.import_folders].append(run)
    finished_count = 0
    progress(finished_count, len(runs))
    for group in runs_by_folders.values():
        last_line = ""
        with _start_process(group, scratch) as process:
            try:
                for line in process.stdout or ():
                    if line.strip() == recompute.FINISHED:
                        finished_count += 1
                        progress(finished_count, len(runs))
                    elif line.strip():
                        last_line = line.strip()
            except BaseException:
                process.kill()
                raise
        for run in group:
            results = scratch / "results" / run.folder
            if not results.exists():
                results.mkdir(parents=True)
                message = f"The process ended with the code {process.returncode}. {last_line}"
                (results / recompute.ERROR_FILE).write_bytes(message.encode())


def _start_process(runs: Sequence[ExportedRun], scratch: Path) -> "subprocess.Popen[str]":
    """Start the process that computes these runs. What it prints comes back through a pipe."""
    export = scratch / "export"
    working_folder = export / runs[0].working_folder
    working_folder.mkdir(parents=True, exist_ok=True)
    list_of_runs = scratch / "runs.txt"
    list_of_runs.write_text("\n".join(run.folder for run in runs), encoding="utf-8")
    # -P keeps a file of the export from hiding a library while ballotbench is being imported.
    command = [sys.executable, "-P", "-m", recompute.__name__, export, scratch / "results"]
    with list_of_runs.open("rb") as standard_input:
        return subprocess.Popen(
            [str(argument) for argument in command],
            cwd=working_folder,
            env=_environment(scratch),
            stdin=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )


def _environment(scratch: Path) -> dict[str, str]:
    """Return the variables of a process that has this ballotbench, and none of the user's runs."""
    variables = {name: text for name, text in os.environ.items() if not name.startswith("MLFLOW_")}
    variables["MLFLOW_DISABLE_TELEMETRY"] = "true"
    variables["PYTHONIOENCODING"] = "utf-8"
    variables["BALLOTBENCH_SOURCES"] = str(scratch / "sources")
    variables.pop("BALLOTBENCH_TRACEBACK", None)
    variables.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The author's PYTHONPATH would hide that the export lacks a module.
    folders = [Path(entry).absolute() for entry in os.getenv("PYTHONPATH", "").split(os.pathsep)]
    folders = [folder for folder in folders if is_in_library(folder)]
    above_package = Path(__file__).parents[3]
    if not is_in_library(above_package):
        folders.insert(0, above_package)
    variables["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    # A script that is run with `python` gets this environment's, even if that is not activated.
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return variables


def _compare_run(run: ExportedRun, folder: Path, scratch: Path, tolerance: float) -> RunCheck:
    """Compare a run's saved files of results with those that were just computed."""
    saved, computed = folder / run.folder, scratch / "results" / run.folder
    has_model = run.model is not None
    if (computed / recompute.ERROR_FILE).exists():
        error = (computed / recompute.ERROR_FILE).read_text(encoding="utf-8")
        error = error.replace(f"{scratch / 'export'}{os.sep}", "")
        error = error.replace(" Set BALLOTBENCH_TRACEBACK=1 for the traceback.", "")
        failure = Difference("It could not be computed", error)
        return RunCheck(run.name, run.folder, has_model, 0, [failure])

    figure_count = 0
    differences = []
    for name in KEYS_BY_FILE:
        if not (saved / name).is_file():
            if name in FILES_OF_EVERY_RUN:
                differences.append(Difference(name, "it is missing"))
        elif not (computed / name).is_file():
            differences.append(Difference(name, "the run no longer gives this table"))
        else:
            compared, found = compare_files(saved / name, computed / name, tolerance)
            figure_count += compared
            differences += found
    return RunCheck(run.name, run.folder, has_model, figure_count, differences)


def _environment_notes(manifest: Manifest) -> list[str]:
    """Say how the software here differs from that which wrote the export."""
    here = versions_in(library_versions())
    changes = [
        f"{name} {here[name]} in place of {exported}"
        for name, exported in manifest.libraries.items()
        if here.get(name, exported) != exported
    ]
    if changes:
        return [f"This environment has {', '.join(changes)}."]
    if manifest.package_hash != package_hash():
        return ["This ballotbench is not the one in the export. Its README.md installs that one."]
    return []
