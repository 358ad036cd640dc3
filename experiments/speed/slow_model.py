"""Time a model that takes two seconds a fit and gives its own sds, against a serial loop.

    python experiments/speed/slow_model.py [loop|command-line|python|command]...

The model is a regression that then spins until it has used two seconds of the processor. Each
time is that of a whole process, start-up included. The loop makes only the 14 held-out fits.
"""

import sys
from pathlib import Path

from timing import BALLOTBENCH, empty_store, timed

MODEL = """
import time

import numpy as np
import pandas as pd

import ballotbench as bb


class Slow(bb.Model):
    features = ["poll", "lean"]

    def fit(self, X, y):
        started = time.thread_time()
        design = np.c_[np.ones(len(X)), X]
        self.coef_ = np.linalg.lstsq(design, y)[0]
        self.sd_ = np.std(y - design @ self.coef_)
        with open("fits.log", "a") as log:
            log.write("fit\\n")
        while time.thread_time() - started < 2:
            sum(range(10_000))
        return self

    def predict(self, X):
        share = np.c_[np.ones(len(X)), X] @ self.coef_
        return pd.DataFrame({"share": share, "sd": self.sd_}, X.index)
"""
SCRIPT = """
import csv, os, statistics, sys, time

train, test = (list(csv.DictReader(open(path))) for path in sys.argv[1:3])
polls, shares = ([float(row[name]) for row in train] for name in ("poll", "share"))
slope, intercept = statistics.linear_regression(polls, shares)
sd = statistics.stdev(share - slope * poll for poll, share in zip(polls, shares))
with open(sys.argv[3], "w") as out:
    print("unit,share,sd", file=out)
    for row in test:
        print(row["unit"], intercept + slope * float(row["poll"]), sd, sep=",", file=out)
with open(os.environ["LOG"], "a") as log:
    log.write("fit\\n")
while time.process_time() < 2:
    sum(range(10_000))
"""
LOOP = """
import time

for election in range(1972, 2025, 4):
    started = time.thread_time()
    with open("fits.log", "a") as log:
        log.write("fit\\n")
    while time.thread_time() - started < 2:
        sum(range(10_000))
"""
FILES = {
    "slow.py": MODEL,
    "backtest.py": MODEL + "\nprint(bb.backtest(Slow()))\n",
    "fit.py": SCRIPT,
    "loop.py": LOOP,
    "conf/model/slow.yaml": "_target_: slow.Slow\n",
}


def commands(folder: Path) -> dict[str, list[str]]:
    script = [f"model.command=[{sys.executable},fit.py]", f"+model.env.LOG={folder}/fits.log"]
    return {
        "loop": [sys.executable, "loop.py"],
        "command-line": [*BALLOTBENCH, "run", "--config-dir", "conf", "model=slow"],
        "python": [sys.executable, "backtest.py"],
        "command": [*BALLOTBENCH, "run", "model=command", *script],
    }


def main() -> None:
    for way in sys.argv[1:] or commands(Path()):
        with empty_store() as folder:
            for name, text in FILES.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            timing = timed(commands(folder)[way], folder)
            fit_count = len((folder / "fits.log").read_text().split())
        print(f"{way:13} {timing.seconds:5.1f} s  {fit_count} fits  {timing.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
