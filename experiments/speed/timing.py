"""Time whole commands, each in a folder of its own."""

import logging
import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from ballotbench.runs.store.database import create_database

BALLOTBENCH = [sys.executable, "-m", "ballotbench"]
logging.disable(logging.INFO)  # MLflow announces every new store.


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of all its processes together, sampled four times a second."""


def timed(command, folder):
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
    with tempfile.TemporaryFile() as log:
        started, peak = time.perf_counter(), 0
        words = list(map(str, command))
        process = psutil.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        while True:
            try:
                status = process.wait(0.25)
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()}")
    return Timing(seconds, peak / 2**20)


@contextmanager
def empty_store():
    """Made before the clock starts, since the usual harness's two workers would race to make it."""
    with tempfile.TemporaryDirectory() as folder:
        create_database(Path(folder, "mlflow.db"))
        yield Path(folder)


def grid(alphas, decays, prefix="model."):
    """Sweep arguments, spread over the same ranges whatever their number."""
    spans = {"alpha": np.geomspace(0.01, 10, alphas), "decay": np.geomspace(0.001, 0.1, decays)}
    lists = {key: ",".join(f"{value:.5f}" for value in span) for key, span in spans.items()}
    return [*(f"{prefix}{key}={values}" for key, values in lists.items()), "-m"]
