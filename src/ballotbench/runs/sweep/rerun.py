"""Repeating stored runs, from their stored configs, with today's code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR
from ballotbench.runs.configs.composer import Composer, Config, make_importable
from ballotbench.runs.store.record import Failure
from ballotbench.runs.store.store import Store, StoredRun
from ballotbench.runs.store.versions import PACKAGE, Version, package_of, top_module
from ballotbench.runs.sweep.code import hash_in, package_hash
from ballotbench.runs.sweep.jobs import Job, JobMaker


def current_backtests(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Of runs that are newest first, the backtests that no newer run supersedes."""
    newest = {run.tags["ballotbench.slot"]: run for run in reversed(runs) if run.validation}
    return list(newest.values())


@dataclass
class Repeats:
    """The jobs that repeat some stored runs, and the runs that cannot be repeated."""

    store: Store
    composer: Composer
    maker: JobMaker
    names: dict[str, str]
    """By fingerprint, the name under which a config is stored or is about to be."""
    jobs: list[Job] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    _defaults: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)

    def add(self, run: StoredRun, *, only_if_stale: bool) -> None:
        """A run is stale if it is outdated, or if today's code did not make it."""
        skippable = only_if_stale and not run.outdated and package_of(run) == package_hash()
        if skippable and self._modules_unchanged(run):
            return
        try:
            job = self._job(run)
        except (UserError, OSError) as error:
            self.failures.append(Failure(run.name, str(error)))
            return
        if not (skippable and job.tags["code"] == run.tags["ballotbench.code"]):
            self.names[job.fingerprint] = run.name
            self.jobs.append(job)

    def _modules_unchanged(self, run: StoredRun) -> bool:
        """Whether the user's modules are where and as they were, so that nothing need be built."""
        for module, stored_hash in Version.of(run).parts.items():
            if module == PACKAGE:
                continue
            folder = run.module_folders.get(top_module(module))
            if folder is None or self.composer.folders:
                return False
            if hash_in(self.store.home / folder, module) != stored_hash:
                return False
        return True

    def _job(self, run: StoredRun) -> Job:
        if not run.validation:
            raise UserError("It is a recorded file, which has no config. Use `ballotbench score`.")
        self._find_modules(run)
        config = self._config(run)
        job = self.maker.make(config)
        if self.names.get(job.fingerprint, run.name) != run.name:
            # A config is stored once, so two names for it must differ in the config too.
            job = self.maker.make(replace(config, values=config.values | {"name": run.name}))
        return job

    def _find_modules(self, run: StoredRun) -> None:
        """Look in the folders that were given, and then where the modules were at the time."""
        given = [path for folder in self.composer.folders for path in (folder, folder.parent)]
        recorded = [self.store.home / folder for folder in run.module_folders.values()]
        folders = [path.resolve() for path in (*given, *recorded, Path.cwd(), self.store.home)]
        make_importable(folders)
        for name in _user_modules(run):
            wanted, found = PathFinder.find_spec(name, list(map(str, folders))), find_spec(name)
            if found is None:
                raise UserError(
                    f"Its module {name} was not found. Put it back, or name its folder with "
                    "--config-dir."
                )
            if not (wanted and wanted.origin and found.origin):
                continue
            if not Path(wanted.origin).samefile(found.origin):
                raise UserError(
                    f"It needs {wanted.origin}, but {found.origin} has the same name and comes "
                    f"first. Repeat it alone, with `ballotbench rerun {run.short_id}`."
                )

    def _config(self, run: StoredRun) -> Config:
        _, stored = run.load()
        defaults = self._defaults_for(str(run.model), stored["uncertainty"]["kind"])
        values = _with_defaults(stored, {k: v for k, v in defaults.items() if k != "model"})
        model = defaults["model"]
        if model["_target_"] != stored["model"]["_target_"]:
            # The parameters that a user's config lacks are left to its class.
            model = {key: model[key] for key in ("train", "tune", "tune_by")}
        kept = {k: v for k, v in model.items() if f"~model.{k}" not in run.overrides}
        # Only whole parameters are added: the keys of a nested estimator or grid belong together.
        values["model"] = kept | stored["model"]
        if folder := values["data"]["dir"]:
            values["data"]["dir"] = self._data_folder(run, str(folder))
        return Config(values, str(run.model), run.name, run.overrides)

    def _defaults_for(self, model: str, uncertainty: str) -> dict[str, Any]:
        """Today's config for these choices, as far as they are shipped ones."""
        choices = tuple(
            f"{group}={name}"
            for group, name in {"model": model, "uncertainty": uncertainty}.items()
            if (CONF_DIR / group / f"{name}.yaml").is_file()
        )
        if choices not in self._defaults:
            self._defaults[choices] = self.composer.expand(choices, sweep=False).configs[0].values
        return self._defaults[choices]

    def _data_folder(self, run: StoredRun, folder: str) -> str:
        """A relative `data.dir` starts where the run's command did."""
        started_in = (self.store.home / run.tags.get("ballotbench.folder", ".")).resolve()
        if started_in == Path.cwd().resolve() or not (started_in / folder).exists():
            return folder
        return str((started_in / folder).resolve())


def _user_modules(run: StoredRun) -> list[str]:
    return sorted({top_module(part) for part in Version.of(run).parts if part != PACKAGE})


def _with_defaults(stored: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The stored values, and the defaults of the keys that have been added since."""
    values = {**defaults, **stored}
    for key, default in defaults.items():
        if isinstance(default, dict) and isinstance(values[key], dict):
            values[key] = _with_defaults(values[key], default)
    return values
