"""A config made ready to run in any process, and running it."""

import hashlib
import json
import os
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml

from ballotbench.backtesting.errors import CannotForecast, NeedsNation
from ballotbench.backtesting.model_parts import all_features, runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting, data_for
from ballotbench.checks.guards import current_prediction_hash, guarded_backtest
from ballotbench.core.errors import UserError, check_flag
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.user_code import TRUSTED
from ballotbench.models import Model
from ballotbench.runs.configs.build import build_data, build_model, build_settings, load_target
from ballotbench.runs.configs.composer import LARGE_SWEEP, Config
from ballotbench.runs.configs.trees import flatten
from ballotbench.runs.store.record import (
    Confirmed,
    Failure,
    Outcome,
    RunRecord,
    make_record,
    readable_files,
)
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.versions import top_module
from ballotbench.runs.sweep.code import code_tags, is_local, path_from, user_files
from ballotbench.uncertainty.settings import Uncertainty

_WHERE_IT_RUNS = ("jobs", "cluster", "resume")
_HINTS: dict[type, str] = {KeyError: "X has only the columns of the model's `features`. "}


@dataclass(frozen=True, eq=False)
class Job:
    config: Config
    model: Model
    uncertainty: Uncertainty
    setting: Setting
    modules: frozenset[str]
    """Where the model's classes and features are defined."""
    tags: dict[str, str]
    fingerprint: str
    compact: bool
    """In a large sweep, leave out the readable copies of what the archive and tags hold."""
    command: str | None
    """Set if the job runs a user's code, whose results are kept for this command alone."""
    began: int
    """When its command loaded the code, in milliseconds since 1970."""
    prediction_hash: str | None = None
    """That of its stored run, which stands only if the user's code still gives the same."""

    def backtest(self) -> Backtest:
        with explained(self.config.model):
            backtester = self.setting.backtester(self.command)
            return guarded_backtest(backtester, self.model, self.uncertainty)

    def is_confirmed(self) -> bool:
        if not self.prediction_hash:
            return False
        with explained(self.config.model):
            backtester = self.setting.backtester(self.command)
            return current_prediction_hash(backtester, self.model) == self.prediction_hash

    def record(self, backtest: Backtest) -> RunRecord:
        # Where it ran changes no result, and may be a private address.
        config = {k: v for k, v in self.config.values.items() if k not in _WHERE_IT_RUNS}
        averaged = len(self.setting.data["polls"]) > 0
        params = {"model": self.config.model} | {
            key: value
            for key, value in flatten(config).items()
            if value not in (None, {}) and (averaged or not key.startswith("polls."))
        }
        tags = self.tags | (
            {"witness": backtest.prediction_hash} if backtest.prediction_hash else {}
        )
        apart = (*_WHERE_IT_RUNS, "name")
        overrides = [o for o in self.config.overrides if o.lstrip("+~").split("=")[0] not in apart]
        tags |= {"overrides": json.dumps(overrides), "checked": str(self.began)}
        record = make_record(self.config.name, backtest, config, self.fingerprint, tags, params)
        if self.compact:
            return replace(record, charted=False)
        copies = readable_files(backtest) | {"config.yaml": yaml.safe_dump(config).encode()}
        return replace(record, files={**record.files, **copies})


def run_job(job: Job) -> Outcome:
    try:
        return Confirmed(job.fingerprint) if job.is_confirmed() else job.record(job.backtest())
    except UserError as error:
        lacking = isinstance(error, NeedsNation | CannotForecast) and not job.setting.elections
        return Failure(job.config.name, str(error), lacking and not job.setting.data.races.national)


def send_user_code(pending: Sequence[Job]) -> None:
    """The user's files may not be on another machine, so their code travels with each job."""
    import cloudpickle

    modules = frozenset(name for job in pending for name in job.modules)
    for name in filter(is_local, user_files(modules)):
        cloudpickle.register_pickle_by_value(import_module(name))


def make_jobs(configs: Sequence[Config]) -> list[Job]:
    """Check every config before any work starts. One that repeats another is left out."""
    maker = JobMaker(compact=len(configs) > LARGE_SWEEP)
    jobs: dict[str, Job] = {}
    for config in configs:
        job = maker.make(config)
        jobs.setdefault(job.fingerprint, job)
    return list(jobs.values())


class JobMaker:
    """Makes the jobs of one command, which share their data and the hashes of their code."""

    def __init__(self, *, compact: bool = False) -> None:
        self._compact, self._command, self._began = compact, uuid4().hex, int(time.time() * 1000)
        self._home = Store().home
        self._folder = path_from(self._home, Path.cwd())
        self._datasets: dict[str, Dataset] = {}
        self._code: dict[frozenset[str], dict[str, str]] = {}

    def make(self, config: Config) -> Job:
        values = config.values
        if (key := f"{values['office']} {values['data']}") not in self._datasets:
            self._datasets[key] = build_data(values["data"], values["office"])
        with explained(config.model):
            return self._job(config, self._datasets[key])

    def _job(self, config: Config, data: Dataset) -> Job:
        values = config.values
        check_flag("resume", values["resume"])
        if values["name"] is not None and not 0 < len(config.name.strip()) <= 250:
            raise UserError("A run's name must have from 1 to 250 characters. Change name.")
        model = build_model(values["model"])
        data = data_for(model, data)
        averaging = build_settings(Averaging, values["polls"], "polls")
        setting = Setting(
            data,
            values["horizon"],
            averaging,
            values["validation"],
            values["elections"],
            values["seed"],
        )

        features = all_features(model, data)
        modules = frozenset([*_modules(values["model"]), *(f.compute.__module__ for f in features)])
        if modules not in self._code:
            self._code[modules] = code_tags(modules, self._home)
        code = self._code[modules]
        inputs = {"model": config.model, "data": data.fingerprint, "code": code["code"]}
        identity = {k: v for k, v in values.items() if k not in (*_WHERE_IT_RUNS, "data")}
        canonical = json.dumps([_canonical(identity), inputs], sort_keys=True, default=str)
        # A function of the user's may have built what looks like one of our models.
        untrusted = any(top_module(name) not in TRUSTED for name in modules)
        return Job(
            config,
            model,
            build_settings(Uncertainty, values["uncertainty"], "uncertainty"),
            setting,
            modules,
            tags=inputs | code | {"folder": self._folder},
            fingerprint=hashlib.sha256(canonical.encode()).hexdigest()[:16],
            compact=self._compact,
            command=self._command if untrusted or runs_user_code(model, data) else None,
            began=self._began,
        )


def _canonical(value: Any) -> Any:
    """To us alpha=1 and alpha=1.0 are one config. To other code, 1 and 1.0 may differ."""
    if isinstance(value, dict) and value.get("_target_", "ballotbench.").startswith("ballotbench."):
        return {key: _canonical(item) for key, item in value.items()}
    return float(value) if type(value) is int else value


def _modules(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "_target_" in value:
        yield load_target(value["_target_"]).__module__
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _modules(item)


@contextmanager
def explained(model: str) -> Iterator[None]:
    """Turn what a model's code raises into a message that points at the line."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if os.environ.get("BALLOTBENCH_TRACEBACK"):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        ours = str(Path(__file__).parents[2])
        theirs = [
            f
            for f in frames
            if not f.filename.startswith((ours, "<")) and "/lib/" not in f.filename
        ]
        place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
        cause = (str(error).splitlines() or [""])[0].rstrip(".")
        hint = _HINTS.get(type(error), "")
        raise UserError(
            f"The model {model} raised {type(error).__name__}: {cause}{place}. {hint}"
            "Set BALLOTBENCH_TRACEBACK=1 for the traceback."
        ) from None
