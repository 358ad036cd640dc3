"""What `run` does: one backtest, or a whole sweep."""

import json
import os
import signal
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Protocol

from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.without import sign_warnings
from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.core.lifetime import end_with_parent
from ballotbench.core.text import jsonable
from ballotbench.core.threads import one_thread
from ballotbench.runs.configs.application import HydraJob, Launch
from ballotbench.runs.configs.composer import Composer, Config
from ballotbench.runs.store.record import Confirmed, Failure, Outcome, readable_files
from ballotbench.runs.store.saver import Saver
from ballotbench.runs.store.viewer import viewer_hint
from ballotbench.runs.sweep.batches import send_user_code
from ballotbench.runs.sweep.jobs import Job, make_jobs
from ballotbench.runs.sweep.progress import Sweep
from ballotbench.runs.sweep.standings import Row
from ballotbench.runs.sweep.workers import run_jobs
from ballotbench.scoring.summary import main_metric


class Display(Protocol):
    """What the command line provides for showing a run's results and a sweep's progress."""

    def print_backtest(self, name: str, backtest: Backtest) -> None: ...
    def print_sweep(self, sweep: Sweep) -> None: ...
    def with_progress(self, outcomes: Iterable[Outcome], total: int) -> Iterable[Outcome]: ...


class Task:
    """The work of one `ballotbench run`. Hydra calls `run_one`, or our sweeper calls `run_all`.

    It is made before Hydra starts, while the current folder is still the user's. The `configs` are
    empty if another sweeper, such as Optuna, chooses them as it goes.
    """

    def __init__(
        self, composer: Composer, configs: list[Config], saver: Saver, display: Display
    ) -> None:
        self._composer = composer
        self._jobs = make_jobs(configs)
        self._saver = saver
        self._display = display
        self._command_process_id = os.getpid()

    def run_one(self, hydra_job: HydraJob) -> float:
        """Backtest one config, print it, store it, and write its files to Hydra's output folder.

        It is a single run, or one job of a launcher. Its loss is returned for sweepers that search.
        """
        self._prepare_if_worker()
        job = self._job_for(hydra_job)
        backtest = self._backtest_and_store(job)
        files = readable_files(backtest) | {"metrics.json": _metrics_json(backtest)}
        write_files(hydra_job.folder, files)
        self._saver.close()
        self._saver.note(f"Stored in {self._saver.store}; forecasts.csv is in {hydra_job.folder}.")
        if len(self._jobs) == 1:
            self._note_viewer(job)
        metric = main_metric(backtest.metrics)
        return float(metric.loss(backtest.metrics[metric.name]))

    def run_all(self, launch: Launch | None) -> None:
        """Run every config that is not stored: on our own workers, or through Hydra's `launch`."""
        # A sweep prints no run's notes, so a warning about a model's features comes first.
        warnings = [sign_warnings(job.model, job.setting.data) for job in self._jobs]
        for warning in dict.fromkeys(text for texts in warnings for text in texts):
            self._saver.note(warning)
        run_pending = None if launch is None else partial(self._run_with_launcher, launch=launch)
        sweep = run_sweep(self._jobs, self._saver, self._display, run_pending)
        failures = sweep.failures
        if not sweep.rows:
            # Skipping a model whose inputs the office lacks is no error, unless nothing ran.
            failures = [replace(failure, inapplicable=False) for failure in failures]
        finish_sweep(self._saver, failures, len(sweep.jobs))

    def _note_viewer(self, job: Job) -> None:
        """Say how to open MLflow's viewer on the experiment that holds the job's run."""
        store = self._saver.store
        runs = store.runs_of(job.fingerprint)
        if runs:
            self._saver.note(viewer_hint(store.location, runs[0].experiment_id))

    def _prepare_if_worker(self) -> None:
        """If this is a new worker of Hydra's joblib launcher, tie its life to the command's.

        It then ignores Ctrl-C, for which every worker would print a traceback, and exits when the
        command does. In the command's own process this does nothing.
        """
        is_worker = os.getppid() == self._command_process_id
        # We keep no flag: ignoring Ctrl-C is itself the sign that an earlier job did this.
        is_prepared = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
        if is_worker and not is_prepared:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            end_with_parent()

    def _job_for(self, hydra_job: HydraJob) -> Job:
        """Return the job that Hydra asks for, making it now if another sweeper chose its config."""
        if self._jobs:
            return self._jobs[hydra_job.number]
        overrides = [*hydra_job.overrides, "hydra.mode=RUN"]
        (job,) = make_jobs(self._composer.expand(overrides, sweep=False).configs)
        return job

    def _backtest_and_store(self, job: Job) -> Backtest:
        """Print and return a job's backtest, which is computed and stored unless it is stored.

        A stored run of a user's code is reused only if a quick check shows that the code still
        predicts the same. The table is printed before anything is saved, so that a failing disk
        cannot hide it.
        """
        sweep = Sweep([job], self._saver)
        stored = sweep.stored.get(job.fingerprint)
        is_launched = os.getpid() != self._command_process_id
        execution = job.execution_in_worker if is_launched else job.execution
        with one_thread():
            # `unconfirmed` holds this job if its stored run needs that check, and is else empty.
            still_holds = all(
                job_to_check.confirms_stored_run(execution) for job_to_check in sweep.unconfirmed
            )
            if stored is None or not still_holds:
                backtest = job.backtest(execution)
                self._display.print_backtest(job.config.name, backtest)
                sweep.add_outcome(job.record(backtest))
                return backtest

        self._saver.note(
            f"Already stored as '{stored.name}' ({stored.short_id}), with this data and "
            "code. resume=false computes it again."
        )
        backtest, _ = stored.load()
        self._display.print_backtest(job.config.name, backtest)
        if sweep.unconfirmed:
            sweep.add_outcome(Confirmed(job.fingerprint))
        return backtest

    def _run_with_launcher(self, sweep: Sweep, launch: Launch) -> None:
        """Have a Hydra launcher run a sweep's pending jobs, and collect their scores and failures.

        Each job stores its own run, so the scores are read back from the store.
        """
        # The launcher numbers these from 0, and calls `run_one` with each number.
        self._jobs = sweep.pending
        send_user_code(self._jobs)
        results = launch([job.config.overrides for job in self._jobs])
        succeeded = set()
        for job, result in zip(self._jobs, results, strict=True):
            if isinstance(result, Exception):
                sweep.failures.append(Failure(job.config.name, str(result)))
            else:
                succeeded.add(job.fingerprint)
        sweep.rows += [Row.of(run) for run in self._saver.reusable_runs(succeeded).values()]


def run_sweep(
    jobs: Sequence[Job],
    saver: Saver,
    display: Display,
    run_pending: Callable[[Sweep], None] | None = None,
) -> Sweep:
    """Run the jobs that are not stored, print the closing tables, and return the finished sweep.

    The jobs run on our own workers, unless a function `run_pending` is given to run them.
    """
    sweep = Sweep(jobs, saver)
    stored_count = len(sweep.stored)
    if stored_count:
        saver.note(f"{stored_count:,} of {len(jobs):,} configs are already stored.")
    if sweep.unconfirmed:
        saver.note(
            f"Checking that your code still gives the results of {len(sweep.unconfirmed):,}."
        )
    try:
        if run_pending is None:
            _run_on_our_workers(sweep, display)
        elif sweep.pending:
            run_pending(sweep)
    except KeyboardInterrupt:
        saver.note(f"{len(sweep.rows):,} finished configs are kept. Repeat the command to go on.")
        raise
    # A stored run leaves `sweep.stored` when it proves out of date and is replaced.
    recomputed_count = stored_count - len(sweep.stored)
    if recomputed_count:
        saver.note(f"{recomputed_count:,} stored run(s) were out of date, and were computed again.")
    display.print_sweep(sweep)
    return sweep


def finish_sweep(saver: Saver, failures: Sequence[Failure], config_count: int) -> None:
    """Name the configs that gave no run, and raise if any of them failed or is not yet stored."""
    for failure in failures:
        label = "Left out" if failure.inapplicable else "Failed"
        saver.note(f"{label}: {failure.name}: {failure.message}")
    saver.close()
    errors = [failure for failure in failures if not failure.inapplicable]
    if errors:
        raise UserError(
            f"{len(errors):,} of {config_count:,} configs failed, as listed above. "
            "The others are stored."
        )


def _run_on_our_workers(sweep: Sweep, display: Display) -> None:
    """Run a sweep's pending jobs where its config says, saving each outcome as it arrives."""
    values = sweep.jobs[0].config.values
    # Closing the generator stops the workers, even after Ctrl-C or an error.
    with closing(run_jobs(sweep.pending, values["jobs"], values["cluster"])) as outcomes:
        for outcome in display.with_progress(outcomes, len(sweep.pending)):
            sweep.add_outcome(outcome)


def _metrics_json(backtest: Backtest) -> bytes:
    """Return the contents of `metrics.json`: a backtest's scores over all of its elections."""
    metrics = jsonable(backtest.metrics | {"in_sample_rmse": backtest.in_sample_rmse()})
    metrics["n_polled"] = backtest.polled()
    if backtest.units == "nation":
        metrics["units"] = "nation"
    return json.dumps(metrics, indent=2).encode()
