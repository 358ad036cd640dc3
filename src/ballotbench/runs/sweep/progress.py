"""A sweep skips what is stored and saves the rest as each ends. One run is a sweep of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ballotbench.runs.store.record import Confirmed, Failure, Outcome
from ballotbench.runs.store.saver import Saver
from ballotbench.runs.sweep.standings import Row, ranked_tables

if TYPE_CHECKING:
    from ballotbench.runs.sweep.jobs import Job


class Sweep:
    """The jobs of one command, and how far they have got.

    Attributes:
        jobs: All of the command's jobs.
        stored: By fingerprint, the stored runs that the sweep reuses. One that the user's code no
            longer gives is removed when its job has been computed again.
        unconfirmed: The jobs that have a stored run, but use the user's code. That may read a file
            or a variable, so the run is reused only if the code still predicts the same.
        pending: The jobs to run: those with no stored run, and then the unconfirmed ones.
        rows: The scores of each config that is done.
        failures: The configs that gave no run.
    """

    def __init__(self, jobs: Sequence["Job"], saver: Saver) -> None:
        """Sort the jobs into those that are done, those to check, and those to run.

        A job's fingerprint is a hash of its config, data and code, by which its stored run is
        found.
        """
        self.jobs = jobs
        self._saver = saver
        self.rows: list[Row] = []
        self.failures: list[Failure] = []
        fingerprints_to_reuse = {job.fingerprint for job in jobs if job.config.values["resume"]}
        self.stored = saver.reusable_runs(fingerprints_to_reuse)

        never_run = []
        self.unconfirmed: list[Job] = []
        for job in jobs:
            run = self.stored.get(job.fingerprint)
            if run is None:
                never_run.append(job)
            elif job.runs_user_code:
                self.unconfirmed.append(replace(job, stored_prediction_hash=run.prediction_hash))
            else:
                self.rows.append(Row.of(run))
        # What is missing comes first, so that a sweep that is stopped again has still got on.
        self.pending = _ordered_to_share_work(never_run) + _ordered_to_share_work(self.unconfirmed)

    def add_outcome(self, outcome: Outcome) -> None:
        """Take the outcome of one job: note its failure, confirm its stored run, or save it."""
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
        elif isinstance(outcome, Confirmed):
            run = self.stored[outcome.fingerprint]
            self._saver.confirm(run.id, self.jobs[0].command_started_ms)
            self.rows.append(Row.of(run))
        else:
            self._saver.save(outcome)
            self.rows.append(Row.of(outcome))
            self.stored.pop(outcome.fingerprint, None)

    def rankings(self) -> list[list[Row]]:
        """Return the rows from the best to the worst, in groups that can be compared."""
        return ranked_tables(self.rows)


def _ordered_to_share_work(jobs: Sequence["Job"]) -> list["Job"]:
    """Order a sweep's jobs so that those which can reuse each other's work run in a row.

    Features, folds and the fitted steps of a model are cached for only the last few jobs. So jobs
    are grouped by each of these in turn. Groups keep the order in which they first appear.
    """
    order_of_appearance: dict[object, int] = {}

    def sort_key(job: "Job") -> list[int]:
        """Return the numbers of the job's groups, from the widest group to the narrowest."""
        setting = job.setting
        decides_features = (setting.data, setting.horizon, setting.averaging)
        decides_training_rows = (job.config.model, job.model.train)
        groups = [decides_features, setting, decides_training_rows, *job.model.shared_work()]
        for group in groups:
            if group not in order_of_appearance:
                order_of_appearance[group] = len(order_of_appearance)
        return [order_of_appearance[group] for group in groups]

    return sorted(jobs, key=sort_key)
