"""Time whole commands, each in a folder of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ballotbench.runs.store import create_database

BALLOTBENCH = [sys.executable, "-m", "ballotbench"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def timed(command, folder):
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()}")
    return Timing(seconds, usage.ru_maxrss / 1024)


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
