"""What Hydra calls for `run`: one backtest, or a whole sweep."""

import json
import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobStatus
from omegaconf import DictConfig, OmegaConf
from threadpoolctl import threadpool_limits

from ballotbench.cli.output import jsonable, note
from ballotbench.cli.run_tables import print_backtest, print_sweep
from ballotbench.errors import UserError
from ballotbench.process import end_with_parent
from ballotbench.runs.artifacts import write_files
from ballotbench.runs.configs import Composer, Config
from ballotbench.runs.jobs import make_jobs, send_user_code
from ballotbench.runs.record import Failure, Outcome, readable_files
from ballotbench.runs.saver import Saver
from ballotbench.runs.sweep import Row, Sweep
from ballotbench.runs.workers import check_workers, run_jobs


class Task:
    """Made before Hydra starts, while the current folder is still the user's."""

    def __init__(self, composer: Composer, configs: list[Config], saver: Saver) -> None:
        for config in configs:
            check_workers(config.values["jobs"])
        self.composer, self.jobs = composer, make_jobs(configs)
        self.saver, self.process = saver, os.getpid()
        # Hydra names the job after the task's file.
        self.__code__ = Task.__call__.__code__

    def __call__(self, config: DictConfig) -> float:
        """One config: a single run, or a launcher's job. The RMSE is for sweepers that search."""
        hydra = HydraConfig.get()
        if os.getppid() == self.process and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            # The first job in a worker of Hydra's joblib launcher.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            end_with_parent()
        jobs = self.jobs or make_jobs(
            self.composer.expand([*hydra.overrides.task, "hydra.mode=RUN"], sweep=False).configs
        )
        job = jobs[OmegaConf.select(hydra, "job.num", default=0) if self.jobs else 0]  # type: ignore[arg-type]
        sweep = Sweep([job], self.saver)
        stored = sweep.stored.get(job.fingerprint)
        with threadpool_limits(1):
            if stored and all(left.is_confirmed() for left in sweep.pending):
                note(
                    f"Already stored as '{stored.name}' ({stored.short_id}), with this data and "
                    "code. resume=false computes it again."
                )
                backtest, _ = stored.load()
            else:
                stored, backtest = None, job.backtest()
        print_backtest(job.config.name, backtest)
        if not stored:
            sweep.take(job.record(backtest))
        files = readable_files(backtest)
        metrics = jsonable(backtest.metrics | {"in_sample_rmse": backtest.in_sample_rmse()})
        files["metrics.json"] = json.dumps(metrics, indent=2).encode()
        write_files(Path(hydra.runtime.output_dir), files)
        sweep.saver.close()
        note(f"Stored in {self.saver.store}; forecasts.csv is in {hydra.runtime.output_dir}.")
        return backtest.metrics["rmse"]

    def sweep(self, launcher: Any) -> None:
        sweep = Sweep(self.jobs, self.saver)
        if stored := len(sweep.stored):
            note(f"{stored:,} of {len(self.jobs):,} configs are already stored.")
        if sweep.unconfirmed:
            note(f"Checking that your code still gives the results of {sweep.unconfirmed:,}.")
        values = self.jobs[0].config.values
        try:
            if type(launcher).__name__ == "BasicLauncher":
                outcomes = run_jobs(sweep.pending, values["jobs"], values["cluster"])
                with closing(outcomes):
                    for outcome in _with_progress(outcomes, len(sweep.pending)):
                        sweep.take(outcome)
            elif sweep.pending:
                self._launch(sweep, launcher)
        except KeyboardInterrupt:
            note(f"{len(sweep.rows):,} finished configs are kept. Repeat the command to go on.")
            raise
        if outdated := stored - len(sweep.stored):
            note(f"{outdated:,} stored run(s) were out of date, and were computed again.")
        print_sweep(sweep)
        for failure in sweep.failures:
            note(f"Failed: {failure.name}: {failure.message}")
        sweep.saver.close()
        if sweep.failures:
            raise UserError(
                f"{len(sweep.failures):,} of {len(self.jobs):,} configs failed, as listed above. "
                "The others are stored."
            )

    def _launch(self, sweep: Sweep, launcher: Any) -> None:
        """Have one of Hydra's launchers call this task for each job that is left."""
        self.jobs, every_job = sweep.pending, self.jobs
        send_user_code(sweep.pending)
        returns = launcher.launch(
            [job.config.overrides for job in sweep.pending], initial_job_idx=0
        )
        self.jobs = every_job
        for job, returned in zip(sweep.pending, returns, strict=True):
            if returned.status != JobStatus.COMPLETED:
                sweep.failures.append(Failure(job.config.name, str(returned._return_value)))
        failed = {failure.name for failure in sweep.failures}
        made = {job.fingerprint for job in sweep.pending if job.config.name not in failed}
        sweep.rows += map(Row.of, self.saver.finished(made).values())


def _with_progress(outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), disable=not total, refresh_per_second=2
    ) as bar:
        yield from bar.track(outcomes, total, description="Backtesting")
