"""What several test files share."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from forking import Forked, start_afresh, start_python

from ballotbench.backtesting.backtester import Backtester
from ballotbench.data.bundle import CONF_DIR
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.runs.configs.build import build_model
from ballotbench.runs.configs.composer import Composer

MODELS = sorted(path.stem for path in (CONF_DIR / "model").glob("*.yaml"))
MODELS.remove("command")  # It needs a user's script, and has tests of its own.
BIN = Path(sys.executable).parent


@cache
def model_of(name, *overrides):
    (config,) = Composer().expand([f"model={name}", *overrides], sweep=False).configs
    return build_model(config.values["model"])


@cache
def backtester(validation="loeo", horizon=1):
    return Backtester(Panel(bundled(), horizon), validation)


@cache
def backtest(name, *overrides, validation="loeo", horizon=1):
    return backtester(validation, horizon).run(model_of(name, *overrides))


def with_parties_swapped(data):
    def votes(name):
        return data[name].rename(columns={"dem": "rep", "rep": "dem"})

    other = {"D": "R", "R": "D"}
    return data.replace(
        results=votes("results"),
        poll_averages=votes("poll_averages"),
        poll_pools=votes("poll_pools"),
        markets=data["markets"].assign(price=lambda rows: 1 - rows["price"]),
        nominees=data["nominees"].replace({"party": other}),
        elections=data["elections"].replace({"incumbent_party": other}),
    )


def electors_of(data, election):
    """The electors of each unit that awards any."""
    races = data.races
    seats = pd.Series(races.seats[races.cycles([election])[0]], races.units, name="electors")
    return seats[seats > 0]


def statuses(home):
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        return [status for (status,) in database.execute("SELECT status FROM runs")]


def start(*arguments, as_in_a_terminal=False, afresh=False, **options):
    """The command as a real process. Unless it starts `afresh`, its libraries are loaded."""
    launch = start_afresh if afresh else start_python
    return launch("-m", "ballotbench", *arguments, own_group=as_in_a_terminal, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port=None, **options):
    """A server of our own, in its own process group so that its children end with it."""
    command = list(map(str, command))
    if Path(command[0]).parent == BIN and start_python is Forked:
        process = Forked(*command, own_group=True, **options)
    else:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, start_new_session=True, **quiet, **options)
    try:
        wait_for(lambda: port is None or listening(port) or process.poll() is not None)
        assert process.poll() is None, f"{command} did not start"
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        wait_for(lambda: port is None or not listening(port))


def mlflow_server(verb, port, folder):
    """A real `mlflow ui` or `mlflow server` on the `mlflow.db` in a folder."""
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"} | quiet
    command = [BIN / "mlflow", verb, "--host", "127.0.0.1", "--port", port, "--workers", 1]
    return serving(command, port, cwd=folder, env=environment)


def plain_tipping(draws, units, seats, dem_needs, rep_needs):
    """Each unit's chance of completing the winner's majority, one draw at a time."""
    tipped = Counter()
    for shares in draws:
        won = seats[shares > 50].sum()
        if won >= dem_needs or seats.sum() - won >= rep_needs:
            sign, needs = (-1, dem_needs) if won >= dem_needs else (1, rep_needs)
            order = np.argsort(sign * shares, kind="stable")
            tipped[units[order[np.argmax(seats[order].cumsum() >= needs)]]] += 1
    return {unit: count / len(draws) for unit, count in tipped.items()}
