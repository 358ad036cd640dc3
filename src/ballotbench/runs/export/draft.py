"""Gathering stored runs, with all that they need, into the folder of an export."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.offices import office_names
from ballotbench.runs.configs.composer import Composer
from ballotbench.runs.configs.trees import flatten
from ballotbench.runs.export.inputs import RunInputs
from ballotbench.runs.export.manifest import (
    CONFIG,
    HOW_TO_EXECUTE,
    ExportedRun,
    Manifest,
    PublishersFile,
    file_hash,
)
from ballotbench.runs.export.readme import readme
from ballotbench.runs.export.results import result_files
from ballotbench.runs.export.software import is_editable, software_files
from ballotbench.runs.export.user_files import UserFiles, check_for_password, without_folders
from ballotbench.runs.store.archive import ARCHIVE, pack
from ballotbench.runs.store.libraries import distributions_of, library_versions, versions_in
from ballotbench.runs.store.record import HASH_LENGTH
from ballotbench.runs.store.stored_run import StoredRun
from ballotbench.runs.store.versions import package_of
from ballotbench.runs.sweep.code import package_hash
from ballotbench.runs.sweep.jobs import Job
from ballotbench.runs.sweep.rerun import Repeats
from ballotbench.sources.catalog import SourceFile, catalog, sources_dir

_LONGEST_FOLDER_NAME = 50


class Draft:
    """An export that is being written. `add` each run, and then `finish` it.

    Args:
        folder: An empty folder.
        project: The user's folder that becomes `files/project`.
        config_dirs: Folders in and beside which to look for the user's modules first.

    Attributes:
        files: The user's files that have been gathered.
        changes: By a run's folder, what has changed since it was computed, such as "its data".
    """

    def __init__(self, folder: Path, project: Path, config_dirs: Sequence[str]) -> None:
        self.files = UserFiles(project)
        self.changes: dict[str, list[str]] = {}
        self._folder = folder
        self._composer = Composer(config_dirs)
        self._composer.check_folders()
        self._repeats_by_folder: dict[Path, Repeats] = {}
        self._runs: list[ExportedRun] = []
        self._scores: list[dict[str, float]] = []
        self._libraries: set[str] = set()
        self._programs: set[str] = set()
        self._fetched_groups: set[str] = set()

    def add(self, run: StoredRun) -> str:
        """Write a run's results and config, gather its inputs, and return its folder."""
        backtest, stored_config = run.load()
        name = without_folders(run.name)
        check_for_password(name, "Its name")
        libraries = versions_in(run.tags.get("ballotbench.libraries", ""))
        exported = ExportedRun(name, run.office, self._folder_for(name, run), None, libraries)
        files = result_files(backtest, stored_config.get("seed", 0))
        if run.validation:
            exported, files[CONFIG] = self._add_inputs(run, stored_config, exported)
        else:
            notes = [without_folders(note) for note in backtest.notes]
            files[ARCHIVE] = pack(replace(backtest, notes=notes), {})
        write_files(self._folder / exported.folder, files)
        self._runs.append(exported)
        self._scores.append(backtest.metrics)
        return exported.folder

    def finish(self) -> Manifest:
        """Copy the user's files, and write the software, the README and the manifest."""
        self.files.check_code()
        publishers_files, executables = self._copy_user_files()
        libraries = [name for name in self._libraries if not is_editable(name)]
        write_files(self._folder, software_files(libraries))
        manifest = Manifest(
            self._runs, publishers_files, versions_in(library_versions()), package_hash()
        )
        programs = sorted(self._programs)
        (self._folder / "README.md").write_bytes(readme(manifest, self._scores, programs))
        paths = sorted(path for path in self._folder.rglob("*") if path.is_file())
        hashes = {path.relative_to(self._folder).as_posix(): file_hash(path) for path in paths}
        manifest = replace(manifest, files=hashes, executables=executables)
        manifest.write(self._folder)
        # Git would otherwise change the line endings on Windows, and with them the hashes.
        (self._folder / ".gitattributes").write_bytes(b"* -text\n")
        return manifest

    def _folder_for(self, name: str, run: StoredRun) -> str:
        """Return a folder for a run, such as `runs/2-elastic_net-alpha-0.1`."""
        plain_name = re.sub(r"[^A-Za-z0-9_.]+", "-", name)[:_LONGEST_FOLDER_NAME].strip("-.")
        return f"runs/{len(self._runs) + 1}-{plain_name or run.short_id}"

    def _add_inputs(
        self, run: StoredRun, stored_config: dict[str, Any], exported: ExportedRun
    ) -> tuple[ExportedRun, bytes]:
        """Gather a backtest's code and data. Return its entry in the manifest, and its config."""
        if not stored_config or "__main__" in str(stored_config["model"]):
            raise UserError(
                "Its model was defined in a notebook or a script, which cannot be imported. Move "
                "it to a module, name that in a config, and run it with `ballotbench run`."
            )
        if run.office not in office_names():
            raise UserError(
                f"Its office, {run.office}, is not registered here. Export it from the script "
                "that registers it, or leave it out with --office."
            )
        working_folder = run.working_folder
        if working_folder not in self._repeats_by_folder:
            self._repeats_by_folder[working_folder] = Repeats(run.store, self._composer, [])
        original_path = list(sys.path)
        try:
            with chdir(working_folder):
                job = self._repeats_by_folder[working_folder].job_for(run)
                inputs = RunInputs(job, working_folder, self.files)
                self._libraries.update(distributions_of(inputs.packages))
        finally:
            sys.path[:] = original_path
        self._fetched_groups.update(inputs.fetched_groups())
        self.changes[exported.folder] = _changes_since(run, job)

        config = {key: value for key, value in inputs.config.items() if key not in HOW_TO_EXECUTE}
        if config["name"] is not None:
            config["name"] = without_folders(str(config["name"]))
        for key, value in flatten(config).items():
            check_for_password(str(value), f"Its setting {key}")
        self._programs.update(inputs.programs)
        exported = replace(
            exported,
            model=job.config.model,
            working_folder=str(inputs.working_place),
            import_folders=inputs.import_places,
            own_office=inputs.own_office,
        )
        return exported, yaml.safe_dump(config, sort_keys=False).encode()

    def _copy_user_files(self) -> tuple[list[PublishersFile], list[str]]:
        """Copy the user's files. Return the publishers' files to name, and the scripts to run.

        A file of the user's that is a copy of a publisher's is named too, and not copied.
        """
        sources = catalog()
        named = {}
        for source in sources:
            path = sources_dir() / source.name
            if source.group in self._fetched_groups and path.is_file():
                named[source.name] = _named(source, file_hash(path))

        source_by_hash = {source.sha256: source for source in sources}
        executables = []
        for place, path in self.files.by_place.items():
            if original := source_by_hash.get(file_hash(path)):
                entry = named.setdefault(original.name, _named(original, original.sha256))
                entry.places.append(place)
                continue
            copy = self._folder / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            if os.access(path, os.X_OK):
                executables.append(place)
        return list(named.values()), executables


def _named(source: SourceFile, sha256: str) -> PublishersFile:
    return PublishersFile(source.name, source.url, sha256, source.group)


def _changes_since(run: StoredRun, job: Job) -> list[str]:
    """Return what differs between a stored run and the job that would repeat it today."""
    changes = []
    if package_of(run) != package_hash():
        changes.append("ballotbench or a library")
    # The tag is the hash of ballotbench, followed by that of the user's code.
    if job.tags["code"][HASH_LENGTH:] != run.tags.get("ballotbench.code", "")[HASH_LENGTH:]:
        changes.append("your code")
    if job.tags["data"] != run.tags.get("ballotbench.data"):
        changes.append("its data")
    if run.outdated and not changes:
        changes.append("its model")
    return changes
