"""A config made ready to run in any process, and running it."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml

from ballotbench.backtesting.errors import CannotForecast, NeedsNation
from ballotbench.backtesting.model_parts import all_features, runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting, data_for
from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.without import model_without
from ballotbench.checks.guards import current_prediction_hash, guarded_backtest
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.user_code import TRUSTED
from ballotbench.models import Model
from ballotbench.offices import find_office
from ballotbench.offices.office import Office
from ballotbench.runs.configs.build import build_data, build_model, build_settings, load_target
from ballotbench.runs.configs.composer import LARGE_SWEEP, Config
from ballotbench.runs.configs.trees import flatten
from ballotbench.runs.store.location import Location
from ballotbench.runs.store.record import (
    LONGEST_NAME,
    Confirmed,
    Failure,
    Outcome,
    RunRecord,
    make_record,
    readable_files,
    short_hash,
)
from ballotbench.runs.store.summary import IMPLIED_OFFICE
from ballotbench.runs.store.versions import top_module
from ballotbench.runs.sweep.code import code_tags, relative_to_store, with_script_tags
from ballotbench.runs.sweep.model_errors import explaining_model_errors
from ballotbench.uncertainty.settings import Uncertainty

_EXECUTION_KEYS = ("jobs", "cluster", "resume")
"""These say how a config is run. They change no result, and one may be a private address."""


@dataclass(frozen=True, eq=False)
class Job:
    """One config with its model and its data built, so that any process can run it.

    Attributes:
        config: What the user asked for.
        model: The model, not yet fitted.
        uncertainty: How its point forecasts become distributions.
        setting: The data, the horizon, the validation scheme and the elections.
        modules: The modules that define the model's classes and features.
        tags: The run's tags that are known before it runs, without their prefix.
        fingerprint: A hash of the config, the data and the code.
        compact: Whether to store only the archive and the tags, as a large sweep does.
        user_code_scope: If the job runs a user's code, an id of its command, since what that code
            computes may be cached only within one command. Otherwise None.
        command_started_ms: When its command loaded the code, in milliseconds since 1970.
        stored_prediction_hash: The hash of the predictions of its stored run, if that is to be
            confirmed. The run is computed again if the user's code now gives another.
    """

    config: Config
    model: Model
    uncertainty: Uncertainty
    setting: Setting
    modules: frozenset[str]
    tags: dict[str, str]
    fingerprint: str
    compact: bool
    user_code_scope: str | None
    command_started_ms: int
    stored_prediction_hash: str | None = None

    @property
    def office(self) -> Office:
        return self.setting.data.races.office

    @property
    def runs_user_code(self) -> bool:
        """Whether the model or its features include code of the user's, which may read anything."""
        return self.user_code_scope is not None

    @property
    def execution(self) -> Execution:
        """Where the job's slow fits run, if it has the machine to itself."""
        return Execution(**{key: self.config.values[key] for key in _EXECUTION_KEYS})

    @property
    def execution_in_worker(self) -> Execution:
        """The same for one of a sweep's workers, which already use every core between them."""
        return Execution(jobs=1, resume=self.config.values["resume"], quiet=True)

    def backtest(self, execution: Execution | None = None) -> Backtest:
        """Backtest the job's model, with the guards against leaks."""
        with explaining_model_errors(self.config.model):
            backtester = self.setting.backtester(self.user_code_scope)
            return guarded_backtest(
                backtester, self.model, self.uncertainty, execution=execution or self.execution
            )

    def confirms_stored_run(self, execution: Execution) -> bool:
        """Return whether the user's code still gives the predictions of this job's stored run.

        That code may read a file that has changed, so an unchanged source is not enough to reuse
        the run. The check fits only one fold for each election, which is far less work than a
        backtest. With no stored run, the answer is no.
        """
        if not self.stored_prediction_hash:
            return False
        with explaining_model_errors(self.config.model):
            backtester = self.setting.backtester(self.user_code_scope)
            current = current_prediction_hash(backtester, self.model, self.uncertainty, execution)
        return current == self.stored_prediction_hash

    def record(self, backtest: Backtest) -> RunRecord:
        """Return the job's finished backtest as a record that is ready for the store.

        A run of a large sweep is `compact`: to be saved quickly, it goes without the CSV files, the
        YAML config and the scores for MLflow's charts. Its archive still holds the whole backtest.
        """
        config = _without_keys(self.config.values, _EXECUTION_KEYS)
        tags = self.tags | {
            "overrides": json.dumps(self._overrides_to_store()),
            "checked": str(self.command_started_ms),
        }
        if backtest.prediction_hash:
            # "witness" is the stored format's name for this hash.
            tags["witness"] = backtest.prediction_hash
        params = self._params_to_show(config)
        record = make_record(self.config.name, backtest, config, self.fingerprint, tags, params)
        if self.compact:
            return replace(record, charted=False)
        files = {**record.files, **readable_files(backtest)}
        files["config.yaml"] = yaml.safe_dump(config).encode()
        return replace(record, files=files)

    def _overrides_to_store(self) -> list[str]:
        """Return the command-line overrides with which a user could make this run again.

        Those that only name the run or say how it was executed, such as `cluster`, are left out.
        """
        overrides = []
        for override in self.config.overrides:
            key = override.lstrip("+~").partition("=")[0]
            if key not in (*_EXECUTION_KEYS, "name"):
                overrides.append(override)
        return overrides

    def _params_to_show(self, config: dict[str, Any]) -> dict[str, Any]:
        """Return the config by dotted key, for MLflow's table, without the keys that did nothing.

        Those are the empty ones, and the settings for averaging polls if the data has no
        individual polls.
        """
        has_polls = len(self.setting.data["polls"]) > 0
        params = {"model": self.config.model}
        for key, value in flatten(config).items():
            is_unused_poll_setting = key.startswith("polls.") and not has_polls
            if value not in (None, {}) and not is_unused_poll_setting:
                params[key] = value
        return params


def run_job(job: Job, execution: Execution) -> Outcome:
    """Backtest one config, unless a quick check confirms that its stored run still holds.

    A user's mistake is returned as a `Failure`, and not raised, so that the rest of a sweep goes
    on.
    """
    try:
        if job.confirms_stored_run(execution):
            return Confirmed(job.fingerprint)
        return job.record(job.backtest(execution))
    except UserError as error:
        return Failure(job.config.name, str(error), _does_not_fit_office(job, error))


def _does_not_fit_office(job: Job, error: UserError) -> bool:
    """Return whether a job failed only because its office lacks the model's inputs.

    A sweep skips such a model, as one that needs a national vote in the Senate, without an error.
    But the presidency has the inputs of every shipped model, so a lack there is a real error. So is
    a lack in an election that the user asked for by name.
    """
    lacks_inputs = isinstance(error, NeedsNation | CannotForecast)
    # `find_office()` with no name gives the default office, the presidency.
    return lacks_inputs and not job.setting.elections and job.office != find_office()


def make_jobs(configs: Sequence[Config]) -> list[Job]:
    """Return a job for each distinct config. This checks them all before any work starts."""
    maker = JobMaker(compact=len(configs) > LARGE_SWEEP)
    job_by_fingerprint: dict[str, Job] = {}
    for config in configs:
        job = maker.make(config)
        job_by_fingerprint.setdefault(job.fingerprint, job)
    return list(job_by_fingerprint.values())


class JobMaker:
    """Makes the jobs of one command, reading each dataset and hashing each module only once."""

    def __init__(self, *, compact: bool = False) -> None:
        self._compact = compact
        self._command_id = uuid4().hex
        self._command_started_ms = int(time.time() * 1000)
        self._store_home = Location.resolve(None).home
        self._working_folder = relative_to_store(Path.cwd(), self._store_home)
        self._datasets: dict[str, Dataset] = {}
        self._code_tags: dict[frozenset[str], dict[str, str]] = {}

    def make(self, config: Config) -> Job:
        """Check a config, and build its model and data into a job that any process can run.

        A sweep's configs mostly share their data, so each dataset is read only once.
        """
        values = config.values
        dataset_key = f"{values['office']} {values['data']}"
        if dataset_key not in self._datasets:
            self._datasets[dataset_key] = build_data(values["data"], values["office"])
        Execution(**{key: values[key] for key in _EXECUTION_KEYS})  # This checks them.
        if values["name"] is not None and not 0 < len(config.name.strip()) <= LONGEST_NAME:
            raise UserError(
                f"A run's name must have from 1 to {LONGEST_NAME} characters. Change name."
            )
        with explaining_model_errors(config.model):
            return self._build_job(config, self._datasets[dataset_key])

    def _build_job(self, config: Config, data: Dataset) -> Job:
        """Build a config's model and settings, and hash the data and the code that they use.

        The hashes make up the job's fingerprint, by which an identical stored run is found and
        reused. A job that runs a user's code is marked, since that code may read things that no
        hash covers.
        """
        values = config.values
        model = build_model(values["model"])
        data = data_for(model, data)
        # A config that was stored by an earlier version has no such key.
        model = model_without(model, values.get("without"), data)
        setting = Setting(
            data=data,
            horizon=values["horizon"],
            averaging=build_settings(Averaging, values["polls"], "polls"),
            validation=values["validation"],
            elections=values["elections"],
            seed=values["seed"],
        )

        feature_modules = [feature.compute.__module__ for feature in all_features(model, data)]
        modules = frozenset([*_target_modules(values["model"]), *feature_modules])
        if modules not in self._code_tags:
            self._code_tags[modules] = code_tags(modules, self._store_home)
        tags_of_code = with_script_tags(self._code_tags[modules], model, self._store_home)
        # `TRUSTED` lists ballotbench and its libraries. The modules are checked as well as the
        # model, since a function of the user's may have returned one of our own models.
        has_module_of_users = any(top_module(name) not in TRUSTED for name in modules)
        has_user_code = has_module_of_users or runs_user_code(model, data)

        tags = {"model": config.model, "data": data.fingerprint, "folder": self._working_folder}
        return Job(
            config=config,
            model=model,
            uncertainty=build_settings(Uncertainty, values["uncertainty"], "uncertainty"),
            setting=setting,
            modules=modules,
            tags=tags | tags_of_code,
            fingerprint=_fingerprint(config, data, tags_of_code["code"]),
            compact=self._compact,
            user_code_scope=self._command_id if has_user_code else None,
            command_started_ms=self._command_started_ms,
        )


def _fingerprint(config: Config, data: Dataset, code_hash: str) -> str:
    """Return a hash of everything that a run's results depend on: its config, data and code.

    A stored run with the same hash can be reused, which is how an interrupted sweep resumes.
    """
    # The data counts by its contents, wherever it was read from.
    settings = _without_keys(config.values, (*_EXECUTION_KEYS, "data"))
    inputs = {"model": config.model, "data": data.fingerprint, "code": code_hash}
    if data.races.office.name != IMPLIED_OFFICE:
        # The properties and the calendar of a user's office are in neither the tables nor our code.
        inputs["races"] = data.races.fingerprint
    text = json.dumps([_with_ints_as_floats(settings), inputs], sort_keys=True, default=str)
    return short_hash(text.encode())


def _without_keys(values: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _with_ints_as_floats(value: Any) -> Any:
    """Return a config with whole numbers as floats, so that `alpha=1` is the same as `alpha=1.0`.

    The settings of other libraries' classes are left alone. To scikit-learn, for one,
    `max_features=1` means one feature and `max_features=1.0` means all of them.
    """
    if type(value) is int:
        return float(value)
    if not isinstance(value, dict):
        return value
    if "_target_" in value and not value["_target_"].startswith("ballotbench."):
        return value
    return {key: _with_ints_as_floats(item) for key, item in value.items()}


def _target_modules(config: Any) -> Iterator[str]:
    """Yield the module that defines each `_target_` class or function in a config, at any depth.

    Their source is hashed with the run, so that an edit to a user's model is noticed.
    """
    if isinstance(config, dict):
        if "_target_" in config:
            yield load_target(config["_target_"]).__module__
        for item in config.values():
            yield from _target_modules(item)
    elif isinstance(config, list):
        for item in config:
            yield from _target_modules(item)
