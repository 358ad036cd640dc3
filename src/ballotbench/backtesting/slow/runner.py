"""The loop over a backtest's fits. Quick ones are simply made, and slow ones shared and kept."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.slow.file_use import watching_files
from ballotbench.backtesting.slow.kept_fits import KeptFits, fits_folder
from ballotbench.backtesting.slow.pace import Pace
from ballotbench.backtesting.slow.progress import FitCount, Progress, describe_run
from ballotbench.backtesting.slow.single_fit import FinishedFit, Work, are_the_same, describe
from ballotbench.backtesting.slow.workers import ClusterWorkers, LocalWorkers, pickled, workers_for
from ballotbench.models.batch import SET_LOOP, Batch, FitSet, SetFit

LONG_RUN_SECONDS = 10.0
"""A run with less work than this shows no progress."""


class FitRunner:
    """Makes the fits of one backtest, inside `with runner.running():`.

    Args:
        execution: Where slow fits run.
        seed: The run's seed.
        election_count: How many elections are held out, which is about the fewest fits needed.
        count_fits: Counts the run's fits, given whether the model has its own uncertainty.

    Attributes:
        meanwhile: A check to call once: as soon as the workers are busy, or else before the next
            fit here. No fit is kept until it has passed.
        used_workers: Whether any fit was sent to a worker.
    """

    def __init__(
        self,
        execution: Execution,
        seed: int,
        election_count: int,
        count_fits: Callable[[bool], FitCount],
    ) -> None:
        self._execution, self._seed, self._election_count = execution, seed, election_count
        self._count_fits = count_fits
        self.meanwhile: Callable[[], None] | None = None
        self.used_workers = False
        self._workers = workers_for(execution)
        self._pace = Pace()
        self._progress = Progress(quiet=execution.quiet)
        self._is_guarding = self._has_own_uncertainty = self._failed_to_save = False
        self._guard_fit_count = self._done_count = 0
        self._total: int | None = None
        self._why_alone: str | None = None
        self._note_is_due = False
        self._kept: dict[Work, KeptFits] = {}
        self._loaded: dict[Work, dict[int, SetFit]] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Take over every model's loop. The kept fits are removed if the block ends well."""
        token = SET_LOOP.set(self._fit_sets)
        try:
            yield
            self.start_over()
        finally:
            SET_LOOP.reset(token)
            self._progress.close()
            self._stop_workers()

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Make the block's fits here and afresh, since a guard looks for what they leave."""
        self._is_guarding = True
        try:
            yield
        finally:
            self._is_guarding = False

    @property
    def will_share(self) -> bool:
        """Whether the fits so far show that the run's fits will go to workers."""
        return self._pace.is_slow(self._election_count) and self._workers is not None

    def announce(self, guard_fits_to_come: int = 0) -> None:
        """Say what the run needs, if it is known to be long and that has not been said."""
        if self._total is not None or not self._pace.is_slow(self._election_count * 10):
            return
        count = self._count_fits(self._has_own_uncertainty)
        guard_fits = self._guard_fit_count + guard_fits_to_come
        if self._pace.seconds * (count.total + guard_fits_to_come) >= LONG_RUN_SECONDS:
            self._total = count.total
            place = str(self._workers or "on one core")
            self._progress.note(describe_run(count, guard_fits, self._pace.seconds, place))

    def call_meanwhile(self) -> None:
        check, self.meanwhile = self.meanwhile, None
        if check:
            check()

    def start_over(self) -> None:
        """Stop the workers, and forget every fit so far."""
        self._stop_workers()
        for kept in self._kept.values():
            kept.remove()
        self._loaded.clear()
        self._done_count = 0

    def stay_alone(self, reason: str) -> None:
        """Make all further fits in this process.

        The reason is given after the next fit. If that fails too, its own error says more.
        """
        self._stop_workers()
        self._workers = None
        self._why_alone = reason

    def _stop_workers(self) -> None:
        if self._workers:
            self._workers.stop()

    def _start_workers_early(self) -> None:
        """Let local workers import their libraries while the first fit is still being timed."""
        if isinstance(self._workers, LocalWorkers):
            with suppress(Exception):  # The same error is dealt with when fits are sent.
                self._workers.start(self._election_count + 1)

    def _fit_sets(self, fit_set: FitSet, batch: Batch, numbers: Sequence[int]) -> list[SetFit]:
        """Fit the sets in turn, until they prove slow."""
        work = Work(fit_set, batch, self._seed)
        if self._is_guarding:
            self._guard_fit_count += len(numbers)
            return [self._fit_here(work, number) for number in numbers]
        fits: dict[int, SetFit] = {}
        for number in numbers:
            # Inner folds may follow these, and would use the same workers.
            is_last_round = self._has_own_uncertainty and batch.inner_from is not None
            sets_left = (batch.outer_set_count if is_last_round else len(batch.weights)) - number
            if self._pace.is_slow(sets_left):
                self._fit_slow_sets(work, numbers, fits)
                break
            self.call_meanwhile()
            fits[number] = self._fit_here(work, number)
            self._done_count += 1
        return [fits[number] for number in numbers]

    def _fit_here(self, work: Work, number: int) -> SetFit:
        with self._pace.timing(self._start_workers_early):
            set_fit = work.fit(number)
        self._has_own_uncertainty = set_fit.has_own_uncertainty
        if self._why_alone:
            self._progress.note(f"The fits run one at a time, since {self._why_alone}")
            self._why_alone = None
        return set_fit

    def _fit_slow_sets(self, work: Work, numbers: Sequence[int], fits: dict[int, SetFit]) -> None:
        """Add the missing sets to `fits`: from a stopped run, from workers, or else made here."""
        self.announce()
        if work not in self._loaded:
            self._loaded[work] = self._fits_of_stopped_run(work)
        for number in numbers:
            if number not in fits and number in self._loaded[work]:
                fits[number] = self._loaded[work][number]
                self._done_count += 1

        missing = [number for number in numbers if number not in fits]
        if missing and self._workers and (len(missing) > 1 or self.meanwhile):
            fits |= self._fits_from_workers(work, missing, self._workers)
        for number in missing:
            if number not in fits:
                self.call_meanwhile()
                with watching_files() as files:
                    fits[number] = self._fit_here(work, number)
                self._keep(work, number, FinishedFit(fits[number]._replace(fitted=None), files))
                self._show_progress(self._pace.seconds)

    def _fits_of_stopped_run(self, work: Work) -> dict[int, SetFit]:
        """Return the fits that were kept, if one of them still comes out the same.

        The user's code may read something that no hash covers, such as an environment variable.
        """
        if work not in self._kept:
            self._kept[work] = KeptFits(work)
        kept = self._kept[work]
        fits = {number: fit.set_fit for number, fit in kept.load().items() if fit.set_fit}
        if fits and self._execution.resume:
            self.call_meanwhile()
            if are_the_same(fits[min(fits)], self._fit_here(work, min(fits))):
                self._progress.note(f"Going on from the {len(fits):,} fit(s) of a stopped run.")
                return fits
            self._progress.note("The model no longer repeats a stopped run, so it starts afresh.")
        kept.remove()
        return {}

    def _fits_from_workers(
        self, work: Work, numbers: Sequence[int], workers: LocalWorkers | ClusterWorkers
    ) -> dict[int, SetFit]:
        """Return as many of these fits as the workers can make safely."""
        try:
            pickled_work = pickled(work)
        except Exception as error:
            self.stay_alone(f"the model cannot be sent to another process ({describe(error)}).")
            return {}
        started = time.perf_counter()
        try:
            finished = workers.submit(pickled_work, numbers)
        except (OSError, RuntimeError, AssertionError) as error:
            self.stay_alone(f"no worker could be started ({describe(error)}).")
            return {}
        self.used_workers = True
        self.call_meanwhile()

        fits: dict[int, SetFit] = {}
        writer_of_file: dict[str, str] = {}
        for number, fit in finished:
            for path in fit.files.overwritten:
                if writer_of_file.setdefault(path, fit.process) != fit.process:
                    self.stay_alone(f"each writes to {path}. Use tempfile to use every core.")
                    self._kept[work].remove()
                    self._done_count -= len(fits)
                    return {}
            if fit.set_fit is None:
                # If the fault is the model's, the fit that is now made here raises it properly.
                self.stay_alone(f"a worker failed ({fit.error}).")
                break
            fits[number] = fit.set_fit
            self._keep(work, number, fit)
            seconds_per_fit = self._pace.seconds / max(workers.count, 1)
            if len(fits) >= 3 * workers.count:  # By now the start counts for little.
                seconds_per_fit = (time.perf_counter() - started) / len(fits)
            self._show_progress(seconds_per_fit)
        return fits

    def _keep(self, work: Work, number: int, fit: FinishedFit) -> None:
        self._done_count += 1
        try:
            self._kept[work].save(number, fit)
        except OSError as error:
            if not self._failed_to_save:
                self._progress.note(
                    f"Finished fits cannot be kept in {fits_folder()} ({error.strerror}), so this "
                    "run would start afresh if it were stopped."
                )
            self._failed_to_save = True

    def _show_progress(self, seconds_per_fit: float) -> None:
        if self._total is not None:
            seconds_left = seconds_per_fit * (self._total - self._done_count)
            self._progress.show(self._done_count, self._total, seconds_left)
