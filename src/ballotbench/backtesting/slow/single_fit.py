"""One fit, made in the same way in any process."""

import os
import pickle
import platform
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ballotbench.backtesting.slow.file_use import FileUse, watching_files
from ballotbench.core.seeding import seeded_global_generators
from ballotbench.core.threads import one_thread
from ballotbench.models.batch import Batch, FitSet, SetFit

_ROUNDING = 1e-9


class Work(NamedTuple):
    """All that is needed to fit a model on any set of a batch."""

    fit_set: FitSet
    batch: Batch
    seed: int

    def fit(self, number: int) -> SetFit:
        """Fit one set. Seeding each fit makes it the same whichever fits came before it."""
        with seeded_global_generators(self.seed):
            return self.fit_set(self.batch, number)


class FinishedFit(NamedTuple):
    """A slow fit, as it comes back from a worker and as it is kept on disk."""

    set_fit: SetFit | None
    """It is None if the worker failed."""
    files: FileUse
    process: str = ""
    """Tells one worker from another."""
    error: str = ""


def fit_in_worker(pickled_work: bytes, number: int) -> FinishedFit:
    """Fit one set on one thread, since other workers use the other cores."""
    process = f"{platform.node()} {os.getpid()}"
    with watching_files() as files:
        try:
            work = _unpickled(pickled_work)
            with one_thread():
                set_fit = work.fit(number)
        except Exception as error:
            return FinishedFit(None, files, process, describe(error))
    return FinishedFit(set_fit._replace(fitted=None), files, process)


@lru_cache(1)
def _unpickled(pickled_work: bytes) -> Work:
    """Unpickle once for all of a worker's fits, so that a model which compiles does so once."""
    work: Work = pickle.loads(pickled_work)
    return work


def describe(error: BaseException) -> str:
    first_line = str(error).partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}"


def are_the_same(one: SetFit, other: SetFit) -> bool:
    """Whether two fits gave the same coefficients and predictions, but for rounding."""
    first, second = _numbers_of(one), _numbers_of(other)
    if first.shape != second.shape:
        return False
    return bool(np.allclose(first, second, rtol=0, atol=_ROUNDING, equal_nan=True))


def _numbers_of(set_fit: SetFit) -> np.ndarray:
    parts = [np.array(list(set_fit.coefficients.values()), float)]
    for *_, prediction in set_fit.predictions:
        parts += prediction.columns.values()
        parts += [joint for joint in (prediction.covariance, prediction.draws) if joint is not None]
    return np.concatenate(parts, axis=None)
