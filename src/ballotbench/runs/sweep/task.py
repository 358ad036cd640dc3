"""What `run` does: one backtest, or a whole sweep."""

import json
import os
import signal
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Protocol

from threadpoolctl import threadpool_limits

from ballotbench.backtesting.result import Backtest
from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.core.text import jsonable
from ballotbench.runs.configs.application import HydraJob, Launch
from ballotbench.runs.configs.composer import Composer, Config
from ballotbench.runs.process import end_with_parent
from ballotbench.runs.store.record import Confirmed, Failure, Outcome, readable_files
from ballotbench.runs.store.saver import Saver
from ballotbench.runs.sweep.jobs import Job, make_jobs, send_user_code
from ballotbench.runs.sweep.progress import Row, Sweep
from ballotbench.runs.sweep.workers import check_workers, run_jobs
from ballotbench.scoring.summary import main_metric


class Display(Protocol):
    def print_backtest(self, name: str, backtest: Backtest) -> None: ...
    def print_sweep(self, sweep: Sweep) -> None: ...
    def with_progress(self, outcomes: Iterable[Outcome], total: int) -> Iterable[Outcome]: ...


class Task:
    """Made before Hydra starts, while the current folder is still the user's."""

    def __init__(
        self, composer: Composer, configs: list[Config], saver: Saver, display: Display
    ) -> None:
        for config in configs:
            check_workers(config.values["jobs"])
        self.composer, self.jobs, self.saver = composer, make_jobs(configs), saver
        self.display, self.note, self.process = display, saver.warn, os.getpid()

    def run(self, given: HydraJob) -> float:
        """One config: a single run, or a launcher's job. Its loss is for sweepers that search."""
        if os.getppid() == self.process and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            # The first job in a worker of Hydra's joblib launcher.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            end_with_parent()
        if self.jobs:
            job = self.jobs[given.number]
        else:
            overrides = [*given.overrides, "hydra.mode=RUN"]
            (job,) = make_jobs(self.composer.expand(overrides, sweep=False).configs)
        sweep = Sweep([job], self.saver)
        stored = sweep.stored.get(job.fingerprint)
        with threadpool_limits(1):
            if stored and all(left.is_confirmed() for left in sweep.pending):
                self.note(
                    f"Already stored as '{stored.name}' ({stored.short_id}), with this data and "
                    "code. resume=false computes it again."
                )
                backtest, _ = stored.load()
            else:
                stored, backtest = None, job.backtest()
        self.display.print_backtest(job.config.name, backtest)
        if not stored:
            sweep.take(job.record(backtest))
        elif sweep.unconfirmed:
            sweep.take(Confirmed(job.fingerprint))
        metrics = jsonable(backtest.metrics | {"in_sample_rmse": backtest.in_sample_rmse()})
        metrics |= {"units": "nation"} if backtest.units == "nation" else {}
        files = readable_files(backtest) | {"metrics.json": json.dumps(metrics, indent=2).encode()}
        write_files(given.folder, files)
        self.saver.close()
        self.note(f"Stored in {self.saver.store}; forecasts.csv is in {given.folder}.")
        metric = main_metric(backtest.metrics)
        return float(metric.loss(backtest.metrics[metric.name]))

    def sweep(self, launch: Launch | None) -> None:
        """Run what is not stored: here, or else through one of Hydra's launchers."""
        elsewhere = None if launch is None else partial(self._launch, launch=launch)
        sweep = run_sweep(self.jobs, self.saver, self.display, elsewhere)
        failures = sweep.failures
        if not sweep.rows:
            # A model that does not fit the office is excused only beside one that does.
            failures = [replace(failure, inapplicable=False) for failure in failures]
        finish_sweep(self.saver, failures, len(sweep.jobs))

    def _launch(self, sweep: Sweep, launch: Launch) -> None:
        self.jobs = sweep.pending
        send_user_code(self.jobs)
        returned = zip(self.jobs, launch([job.config.overrides for job in self.jobs]), strict=True)
        failed = {job: error for job, error in returned if isinstance(error, Exception)}
        sweep.failures += [Failure(job.config.name, str(error)) for job, error in failed.items()]
        made = {job.fingerprint for job in self.jobs if job not in failed}
        sweep.rows += map(Row.of, self.saver.finished(made).values())


def run_sweep(
    jobs: Sequence[Job],
    saver: Saver,
    display: Display,
    elsewhere: Callable[[Sweep], None] | None = None,
) -> Sweep:
    """Run the jobs that are not stored, or have them run `elsewhere`, and print the tables."""
    sweep, note = Sweep(jobs, saver), saver.warn
    if stored := len(sweep.stored):
        note(f"{stored:,} of {len(jobs):,} configs are already stored.")
    if sweep.unconfirmed:
        note(f"Checking that your code still gives the results of {sweep.unconfirmed:,}.")
    values = jobs[0].config.values
    try:
        if elsewhere is None:
            with closing(run_jobs(sweep.pending, values["jobs"], values["cluster"])) as made:
                for outcome in display.with_progress(made, len(sweep.pending)):
                    sweep.take(outcome)
        elif sweep.pending:
            elsewhere(sweep)
    except KeyboardInterrupt:
        note(f"{len(sweep.rows):,} finished configs are kept. Repeat the command to go on.")
        raise
    if outdated := stored - len(sweep.stored):
        note(f"{outdated:,} stored run(s) were out of date, and were computed again.")
    display.print_sweep(sweep)
    return sweep


def finish_sweep(saver: Saver, failures: Sequence[Failure], total: int) -> None:
    """Name the configs that gave no run, and raise if any of them failed or is not yet stored."""
    for failure in failures:
        outcome = "Left out" if failure.inapplicable else "Failed"
        saver.warn(f"{outcome}: {failure.name}: {failure.message}")
    saver.close()
    if failed := sum(not failure.inapplicable for failure in failures):
        raise UserError(
            f"{failed:,} of {total:,} configs failed, as listed above. The others are stored."
        )
