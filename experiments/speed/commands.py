"""Every model and command, on small and large inputs. It takes about fifteen minutes."""

import sys
import time

from timing import BALLOTBENCH, empty_store, grid, timed

import ballotbench as bb
from ballotbench.runs.configs.build import build_model
from ballotbench.runs.configs.composer import Composer

OTHER_SWEEPS = {
    "300 alphas": ["model.alpha=range(0.01,3.01,0.01)"],
    "100 of l1_ratio by alpha, forward, 60 days": [
        *("model.l1_ratio=range(0.1,1.05,0.1)", "model.alpha=range(0.1,1.05,0.1)"),
        *("validation=forward", "horizon=60"),
    ],
    "100 of train.decay": ["model.train.decay=range(0,1,0.01)"],
    "100 of polls_ols train.decay": ["model=polls_ols", "model.train.decay=range(0,1,0.01)"],
    "36 horizons of blend": ["model=blend", "horizon=range(1,247,7)"],
    "every model": ["model=glob(*)"],
}
FIRST, LAST = "elastic_net alpha=0.01 decay=0.001", "elastic_net alpha=10.0 decay=0.1"
READERS = {
    "leaderboard": ["leaderboard"],
    "show": ["show", FIRST],
    "compare": ["compare", FIRST, LAST],
    "report": ["report"],
    "one more run": ["run", "model=polls_ols"],
}


def report(label, command, folder):
    timing = timed(command, folder)
    print(f"{label:<50}{timing.seconds:7.1f} s{timing.megabytes:6.0f} MB", flush=True)


with empty_store() as folder:
    report("python -c 'import mlflow'", [sys.executable, "-c", "import mlflow"], folder)
    for line in ("--help", "forecast election=2024", "campaign election=2024", "check-model"):
        report(line, [*BALLOTBENCH, *line.split()], folder)

for label, overrides in OTHER_SWEEPS.items():
    with empty_store() as folder:
        report(f"sweep: {label}", [*BALLOTBENCH, "run", "-m", *overrides], folder)

for alphas, decays in ((5, 2), (40, 25), (100, 100)):
    with empty_store() as folder:
        size = f"{alphas * decays:,}"
        report(f"sweep of {size}", [*BALLOTBENCH, "run", *grid(alphas, decays)], folder)
        for label, command in READERS.items():
            report(f"  {label}, store of {size}", [*BALLOTBENCH, *command], folder)

for config in Composer().expand(["model=glob(*)"], sweep=True).configs:
    model, data, started = (
        build_model(config.values["model"]),
        bb.load_data().replace(),
        time.perf_counter(),
    )
    bb.backtest(model, data)
    print(f"{'Python: backtest of ' + config.model:<50}{time.perf_counter() - started:7.1f} s")
