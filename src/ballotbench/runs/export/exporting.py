"""What `export` does: choosing the runs, and keeping their folder only if it verifies."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, listed
from ballotbench.runs.export.draft import Draft
from ballotbench.runs.export.results import TOLERANCE
from ballotbench.runs.export.user_files import absolute
from ballotbench.runs.export.verification import Progress, Verification, verify_export
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun, without_superseded

_MOST_RUNS = 1_000
_MOST_PROBLEMS_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Export:
    """What `export` wrote.

    Attributes:
        folder: Where it is.
        runs: The folder of each run inside it, with the run's name.
        files: The paths inside it of your own code and data.
        publishers_files: The names of the publishers' files that it names and does not hold.
        verification: What `verify` found of it; None if that was skipped.
        notes: What was left out, and why.
    """

    folder: Path
    runs: dict[str, str]
    files: list[str]
    publishers_files: list[str]
    verification: Verification | None
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Export of {counted(len(self.runs), 'run')} in {self.folder}>"


def export_runs(
    wanted: Sequence[str],
    output: Path,
    *,
    office: str | None,
    include: Sequence[str | Path],
    config_dirs: Sequence[str],
    check: bool,
    progress: Progress,
) -> Export:
    """Write the wanted runs, or else every current backtest, to a folder that is new or empty.

    Nothing is left there unless every run could be exported and, with `check`, verified.
    """
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"{output} already exists, and is not empty. Remove it, or choose another.")
    store = Store()
    runs, notes = _choose_runs(store, wanted, office)
    # The draft lies on the output's disk, so that moving it there cannot fail half way.
    target = output.resolve()
    existing_folder = next(folder for folder in (target, *target.parents) if folder.exists())
    draft_folder = existing_folder / f".ballotbench-export-{uuid4().hex[:8]}"
    draft_folder.mkdir()
    try:
        draft = Draft(draft_folder, _project_folder(store, runs), config_dirs)
        run_by_folder = _add_runs(draft, runs)
        for path in include:
            draft.files.include(absolute(path, Path.cwd()))
        manifest = draft.finish()
        verification = None
        if check:
            verification = verify_export(draft_folder, TOLERANCE, progress)
            _refuse_unverified(verification, draft, run_by_folder)
        else:
            _refuse_changed(draft, run_by_folder)
        target.mkdir(parents=True, exist_ok=True)
        for path in list(draft_folder.iterdir()):
            path.rename(target / path.name)
    finally:
        shutil.rmtree(draft_folder, ignore_errors=True)
    return Export(
        output,
        {run.folder: run.name for run in manifest.runs},
        [place for place in draft.files.by_place if place in manifest.files],
        [file.name for file in manifest.publishers_files],
        verification,
        notes,
    )


def _choose_runs(
    store: Store, wanted: Sequence[str], office: str | None
) -> tuple[list[StoredRun], list[str]]:
    """Return the runs to export, and a note on any that are left out."""
    history = store.history()
    if wanted:
        # Two names may mean the same run, which is then exported once.
        return list(dict.fromkeys(store.find(name, office, among=history) for name in wanted)), []
    current = [run for run in without_superseded(history) if office in (None, run.office)]
    backtests = [run for run in current if run.validation]
    recorded = [run.name for run in current if not run.validation]
    notes = []
    if recorded:
        notes.append(
            f"Left out {listed(recorded)}: a recorded file may be someone else's work, so it is "
            "exported only if you name it."
        )
    if not backtests:
        for_office = f" for {office}" if office else ""
        message = f"There are no backtests{for_office} in {store}. Make one with `ballotbench run`."
        raise UserError(" ".join([message, *notes]))
    if len(backtests) > _MOST_RUNS:
        raise UserError(
            f"There are {len(backtests):,} backtests, and the limit is {_MOST_RUNS:,}. "
            "Name those to export."
        )
    return backtests, notes


def _project_folder(store: Store, runs: Sequence[StoredRun]) -> Path:
    """Return the user's project: the store's folder, unless the runs were made outside it."""
    home = store.home.resolve()
    # From above the user's home, the paths of their files would give their name.
    is_project = home not in Path.home().parents
    if is_project and all(run.working_folder.is_relative_to(home) for run in runs):
        return home
    return runs[0].working_folder


def _add_runs(draft: Draft, runs: Sequence[StoredRun]) -> dict[str, StoredRun]:
    """Add the runs to a draft, and return them by their folders. Raise for all that fail."""
    run_by_folder = {}
    problems = []
    for run in runs:
        try:
            run_by_folder[draft.add(run)] = run
        except UserError as error:
            problems.append(f"{run.name}: {error}")
    _refuse(problems, "cannot be exported")
    return run_by_folder


def _refuse_unverified(
    verification: Verification, draft: Draft, run_by_folder: dict[str, StoredRun]
) -> None:
    """Raise, with the likely cause, for the runs that a reviewer could not reproduce."""
    problems = []
    for checked in verification.runs:
        if not checked.differences:
            continue
        run = run_by_folder[checked.folder]
        if draft.changes.get(checked.folder):
            advice = _advice_to_rerun(run, draft.changes[checked.folder])
        elif checked.figures == 0:
            advice = "If its code reads a file, or imports one by name, add that with --include."
        else:
            advice = (
                "Its code may read a file that has changed or needs --include, or be random "
                f"without random_state. Fix that, and run `ballotbench rerun {run.short_id}`."
            )
        problems.append(f"{run.name}: {str(checked.differences[0]).rstrip('.')}. {advice}")
    _refuse(problems, "would not verify")


def _refuse_changed(draft: Draft, run_by_folder: dict[str, StoredRun]) -> None:
    """Raise for the runs whose code or data is no longer that which made them."""
    problems = [
        f"{run.name}: {_advice_to_rerun(run, draft.changes[folder])}"
        for folder, run in run_by_folder.items()
        if draft.changes.get(folder)
    ]
    _refuse(problems, "may be out of date")


def _advice_to_rerun(run: StoredRun, changes: Sequence[str]) -> str:
    return (
        f"Since it was run, {listed(changes)} changed. "
        f"Bring it up to date with `ballotbench rerun {run.short_id}`."
    )


def _refuse(problems: Sequence[str], fault: str) -> None:
    """Raise one error for the runs that have a problem, if any has."""
    if not problems:
        return
    lines = [f"Nothing was written, since {counted(len(problems), 'run')} {fault}."]
    lines += problems[:_MOST_PROBLEMS_SHOWN]
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        lines.append(f"There are {len(problems) - _MOST_PROBLEMS_SHOWN:,} more.")
    raise UserError("\n  ".join(lines))
