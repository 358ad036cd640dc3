"""The commands beside `python -c "import mlflow"`, and backtests from Python: a few minutes.

The publishers' forecasts must be fetched. The forecast files and the polls are synthetic.
"""

import argparse
import os
import shlex
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from timing import BALLOTBENCH, empty_store, grid, timed

import ballotbench as bb
from ballotbench.core.states import STATES
from ballotbench.runs.configs.build import build_model
from ballotbench.runs.configs.composer import Composer

YARDSTICK = [sys.executable, "-c", "import mlflow"]
STORED = [
    *(f"run experiment={name}" for name in ("all_models", "alpha_decay", "horizons")),
    "run -m office=senate model=poll_average,fundamentals,state_space",
]
COMMANDS = [
    "report",
    "campaign election=2020",
    "leaderboard --published",
    "show elastic_net",
    "leaderboard",
    "leaderboard --published --horizon all",
    "run model=poll_average resume=false",
    "run model=state_space resume=false",
    "forecast election=2024 --given PA=dem --shift -1",
    "campaign election=2020 model=blend",
    "campaign election=2028 data.dir=synthetic_polls",
    "run office=senate model=state_space resume=false",
    "forecast office=senate election=2022",
    "campaign office=senate election=2022",
    "leaderboard --office senate --published",
    "run office=house model=state_space resume=false",
    "forecast office=house election=2022",
    "explain election=2024 --unit PA",
    "score synthetic_500.csv",
    "leaderboard synthetic_10",
    "leaderboard synthetic_200",
    "check-model model=wide --config-dir conf",
]
FIRST, LAST = "'elastic_net alpha=0.01 decay=0.001'", "'elastic_net alpha=10.0 decay=0.1'"
ON_A_SWEEP = [
    "leaderboard",
    "leaderboard --horizon all",
    "leaderboard --units nation",
    f"show {FIRST}",
    f"compare {FIRST} {LAST}",
    "report",
    "run model=polls_ols",
]
OTHER_SWEEPS = [
    "model.alpha=range(0.01,3.01,0.01)",
    "model.l1_ratio=range(0.1,1.05,0.1) model.alpha=range(0.1,1.05,0.1) "
    "validation=forward horizon=60",
    "model.train.decay=range(0,1,0.01)",
    "model=blend horizon=range(1,247,7)",
    "model=glob(*)",
]
USERS_MODEL = """
import numpy as np
from ballotbench import Model

def noise(campaign):
    values = np.random.default_rng(campaign.election).normal(size=(40, len(campaign.races.units)))
    return {f"synthetic_{number}": column for number, column in enumerate(values)}

class Wide(Model):
    features = ["poll", noise]

    def fit(self, X, y):
        self.bias_ = (X["poll"] - y).mean()
        return self

    def predict(self, X):
        return (X["poll"] - self.bias_).clip(0, 100)
"""


def write_synthetic_inputs(folder):
    random = np.random.default_rng(0)
    actual = bb.load_data().outcomes.loc[2024, "actual"]

    def forecast():
        share = (actual[list(STATES)] + random.normal(0, 2, len(STATES))).clip(5, 95)
        chance = 1 / (1 + np.exp((50 - share) / 2))
        figures = {"share": share, "lo80": share - 3, "hi80": share + 3, "win_prob": chance}
        return pd.DataFrame(figures).round(3).assign(election=2024)

    tables = {f"synthetic_{n}/{name}.csv": forecast() for n in (10, 200) for name in range(n)}
    tables["synthetic_500.csv"] = pd.concat(forecast().assign(model=f"m{n}") for n in range(500))
    dem = 0.95 * actual[random.choice(["US"] * 20 + [*STATES], 3_000)] + random.normal(0, 1, 3_000)
    days = np.datetime64("2028-11-06") - random.integers(300, size=len(dem))
    tables["synthetic_polls/polls.csv"] = pd.DataFrame(
        {"election": 2028, "date": days, "dem": dem.round(1), "rep": (95 - dem).round(1)}
    ).assign(pollster=[f"pollster {n}" for n in random.integers(100, size=len(dem))])

    files = {name: table.to_csv() for name, table in tables.items()}
    files |= {"wide.py": USERS_MODEL, "conf/model/wide.yaml": "_target_: wide.Wide"}
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def measure(command, folder):
    """Seconds on the clock, seconds of all its processes' CPU time, and megabytes."""
    before = sum(os.times()[2:4])
    timing = timed(command, folder)
    return timing.seconds, sum(os.times()[2:4]) - before, timing.megabytes


def ballotbench(line):
    return [*BALLOTBENCH, *shlex.split(line)]


def compare(lines, folder, rounds):
    """Each command right after the yardstick, so that both meet the same load. All are medians."""
    print(f"{'':<52}{'seconds':>8}{'ratio':>7}{'CPU':>7}{'MB':>6}")
    yardsticks = []
    for line in lines:
        rows = []
        for _ in range(rounds):
            yardsticks.append(timed(YARDSTICK, folder).seconds)
            seconds, cpu, megabytes = measure(ballotbench(line), folder)
            rows.append((seconds, seconds / yardsticks[-1], cpu, megabytes))
        print("{:<52.51}{:8.1f}{:7.2f}{:7.1f}{:6.0f}".format(line, *np.median(rows, axis=0)))
    print(f"{'import mlflow':<52}{median(yardsticks):8.2f}", flush=True)


def on_a_sweep(alphas, decays):
    with empty_store() as folder:
        seconds, _, megabytes = measure([*BALLOTBENCH, "run", *grid(alphas, decays)], folder)
        print(f"\nA sweep of {alphas * decays:,}: {seconds:.1f} s, {megabytes:.0f} MB")
        compare(ON_A_SWEEP, folder, 1)


def from_python():
    print("\nFrom Python, after the imports, with nothing built beforehand")
    bb.backtest(bb.models.PollAverage(), horizon=3)
    for number, config in enumerate(Composer().expand(["model=glob(*)"], sweep=True).configs):
        # Equal datasets share their features, so each model gets one that differs by a vote.
        model, data = build_model(config.values["model"]), bb.load_data()
        data = data.replace(results=data["results"].eval(f"total = total + {number + 1}"))
        started = time.perf_counter()
        bb.backtest(model, data)
        print(f"backtest of {config.model:<40}{time.perf_counter() - started:8.2f}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=3, help="how often to time each command")
parser.add_argument("--large", action="store_true", help="add 10,000 configs, and other sweeps")
arguments = parser.parse_args()

with empty_store() as folder:
    write_synthetic_inputs(folder)
    for line in STORED:
        timed(ballotbench(line), folder)
    compare(COMMANDS, folder, arguments.rounds)
on_a_sweep(40, 25)
from_python()
if arguments.large:
    on_a_sweep(100, 100)
    for line in OTHER_SWEEPS:
        with empty_store() as folder:
            seconds, _, megabytes = measure(ballotbench(f"run -m {line}"), folder)
            print(f"{line:<52.51}{seconds:8.1f}{megabytes:20.0f}")
