"""Repeating stored runs, from their stored configs, with today's code."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.composer import Composer, Config
from ballotbench.runs.configs.folders import make_importable
from ballotbench.runs.store.record import Failure
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun, without_superseded
from ballotbench.runs.store.versions import CodeVersion, package_of, top_module
from ballotbench.runs.sweep.code import is_script, module_hash_in, package_hash
from ballotbench.runs.sweep.jobs import Job, JobMaker

_KEYS_OF_EVERY_MODEL = ("train", "tune", "tune_by")


def current_backtests(newest_first: Sequence[StoredRun]) -> list[StoredRun]:
    """Return the backtests that no newer run supersedes. Recorded files are not backtests."""
    return without_superseded([run for run in newest_first if run.validation])


class Repeats:
    """Collects the jobs that repeat some stored runs, and the runs that cannot be repeated.

    Args:
        store: The store that holds the runs.
        composer: Gives today's defaults, and knows the folders named with `--config-dir`.
        current_runs: The store's backtests that are not superseded.
    """

    def __init__(self, store: Store, composer: Composer, current_runs: Sequence[StoredRun]) -> None:
        self.jobs: list[Job] = []
        self.failures: list[Failure] = []
        self._store = store
        self._composer = composer
        self._job_maker = JobMaker()
        # The name under which each config is stored, or is about to be.
        self._name_by_fingerprint = {run.fingerprint: run.name for run in current_runs}
        self._defaults_by_choices: dict[tuple[str, ...], dict[str, Any]] = {}

    def add(self, run: StoredRun, *, only_if_stale: bool) -> None:
        """Add the job that repeats a run, or else the reason why it cannot be repeated.

        With `only_if_stale`, a run is skipped if it is current: today's ballotbench made it, the
        user's modules are unchanged, and no later run has shown that its model changed.
        """
        may_be_current = only_if_stale and not run.outdated and package_of(run) == package_hash()
        if may_be_current and self._user_modules_unchanged(run):
            return
        try:
            job = self.job_for(run)
        except (UserError, OSError) as error:
            self.failures.append(Failure(run.name, str(error)))
            return
        # The quick test above fails for modules that were only moved. The job has now hashed them
        # where they are today, so we can tell.
        if may_be_current and job.tags["code"] == run.tags["ballotbench.code"]:
            return
        self._name_by_fingerprint[job.fingerprint] = run.name
        self.jobs.append(job)

    def _user_modules_unchanged(self, run: StoredRun) -> bool:
        """Return whether the user's modules are where, and as, they were when the run was made.

        This imports nothing. With `--config-dir` they may be elsewhere, so the answer is then no.
        """
        version = CodeVersion.of(run)
        for module in version.user_modules:
            folder = run.module_folders.get(top_module(module))
            if folder is None or self._composer.folders:
                return False
            if module_hash_in(self._store.home / folder, module) != version.hashes[module]:
                return False
        return True

    def job_for(self, run: StoredRun) -> Job:
        """Return the job that backtests a stored run's config again, under the same name.

        Keeping the name makes the new run supersede the old one.
        """
        if not run.validation:
            raise UserError("It is a recorded file, which has no config. Use `ballotbench score`.")
        self._make_modules_importable(run)
        config = self._todays_config(run)
        job = self._make(config, run)
        name_already_used = self._name_by_fingerprint.get(job.fingerprint, run.name)
        if name_already_used != run.name:
            # Another run has this very config under another name. The store keeps one run for each
            # config, so we put the name into the config to tell the two apart.
            named_config = replace(config, values=config.values | {"name": run.name})
            job = self._make(named_config, run)
        return job

    def _make(self, config: Config, run: StoredRun) -> Job:
        """Make a job. Its scripts are looked for where the run found them, and then elsewhere."""
        script_folders = [
            str(self._store.home / folder)
            for part, folder in run.module_folders.items()
            if is_script(part)
        ]
        if not script_folders or not run.working_folder.is_dir():
            return self._job_maker.make(config)
        # A command searches the current folder, and then Python's path.
        original_path = list(sys.path)
        sys.path[:0] = [*map(str, self._composer.folders), *script_folders]
        try:
            with chdir(run.working_folder):
                job = self._job_maker.make(config)
        finally:
            sys.path[:] = original_path
        return replace(job, tags=job.tags | {"folder": run.tags["ballotbench.folder"]})

    def _make_modules_importable(self, run: StoredRun) -> None:
        """Put on Python's path the folders that may hold the run's modules, and check for each.

        The folders of `--config-dir` go first, and then those where the modules were at the time.
        """
        folders = []
        for config_folder in self._composer.folders:
            folders += [config_folder, config_folder.parent]
        folders += [self._store.home / folder for folder in run.module_folders.values()]
        folders += [Path.cwd(), self._store.home]
        folders = [folder.resolve() for folder in folders]
        make_importable(folders)
        modules = [part for part in CodeVersion.of(run).user_modules if not is_script(part)]
        for module in sorted(set(map(top_module, modules))):
            _check_import(module, folders, run)

    def _todays_config(self, run: StoredRun) -> Config:
        """Return a run's stored config, with today's defaults for the keys that it lacks."""
        _, stored = run.load()
        defaults = dict(self._todays_defaults(str(run.model), stored["uncertainty"]["kind"]))
        model_defaults = defaults.pop("model")
        values = _with_defaults(stored, defaults)
        values["model"] = _with_model_defaults(stored["model"], model_defaults, run.overrides)
        if values["data"]["dir"]:
            values["data"]["dir"] = self._data_folder(run, str(values["data"]["dir"]))
        return Config(values, str(run.model), run.name, run.overrides)

    def _todays_defaults(self, model: str, uncertainty: str) -> dict[str, Any]:
        """Return today's default config for this model and this kind of uncertainty.

        It supplies the keys that were added after a run was stored. A name that is not among the
        shipped YAML files is a user's own, and the default choice is composed in its place.
        """
        shipped_choices = []
        for group, name in (("model", model), ("uncertainty", uncertainty)):
            if (CONF_DIR / group / f"{name}.yaml").is_file():
                shipped_choices.append(f"{group}={name}")
        choices = tuple(shipped_choices)
        if choices not in self._defaults_by_choices:
            (config,) = self._composer.expand(choices, sweep=False).configs
            self._defaults_by_choices[choices] = config.values
        return self._defaults_by_choices[choices]

    def _data_folder(self, run: StoredRun, data_dir: str) -> str:
        """Return a run's `data.dir` as a path that is right from the current folder.

        A relative path was typed in the folder where the run's command was given. It is returned
        unchanged if that is the current folder, or if the data is no longer there.
        """
        was_run_here = run.working_folder == Path.cwd().resolve()
        if was_run_here or not (run.working_folder / data_dir).exists():
            return data_dir
        return str((run.working_folder / data_dir).resolve())


def _check_import(module: str, folders: Sequence[Path], run: StoredRun) -> None:
    """Raise if a run's module is missing, or if Python would import another file of its name.

    That happens when two runs of one command have modules of the same name in different folders.
    """
    importable = find_spec(module)
    if importable is None:
        raise UserError(
            f"Its module {module} was not found. Put it back, or name its folder with --config-dir."
        )
    # `importable` is the file that Python would load, and `needed` the one in the run's own
    # folders.
    needed = PathFinder.find_spec(module, [str(folder) for folder in folders])
    if needed is None or needed.origin is None or importable.origin is None:
        return
    if not Path(needed.origin).samefile(importable.origin):
        raise UserError(
            f"It needs {needed.origin}, but {importable.origin} has the same name and comes "
            f"first. Repeat it alone, with `ballotbench rerun {run.short_id}`."
        )


def _with_defaults(stored: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stored config with the defaults, at any depth, of keys that were added since."""
    values = {**defaults, **stored}
    for key, default in defaults.items():
        if isinstance(default, dict) and isinstance(values[key], dict):
            values[key] = _with_defaults(values[key], default)
    return values


def _with_model_defaults(
    stored: dict[str, Any], defaults: dict[str, Any], overrides: Sequence[str]
) -> dict[str, Any]:
    """Return a stored model's config with today's defaults for the parameters that it lacks.

    Only whole parameters are added, since the keys of a nested estimator or grid belong together.
    One that the run's `overrides` deleted, as in `~model.alpha`, stays deleted.
    """
    if defaults["_target_"] != stored["_target_"]:
        # The model is the user's, so the parameters that it lacks are left to its class.
        defaults = {key: defaults[key] for key in _KEYS_OF_EVERY_MODEL}
    undeleted_defaults = {
        key: value for key, value in defaults.items() if f"~model.{key}" not in overrides
    }
    return undeleted_defaults | stored
