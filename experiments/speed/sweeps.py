"""Sweeps of the elastic net, side by side with the usual harness. It takes a few minutes."""

import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import BALLOTBENCH, empty_store, grid, timed

from ballotbench.backtesting.fitting import Fitter
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.models import ElasticNet
from ballotbench.runs.store.store import Store

TUNED = ["precompute=true", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


def write_features(path):
    panel, model = Panel(bundled()), ElasticNet()
    X = Fitter(panel, 0).inputs(model).X.assign(actual=panel.actual.ravel())
    X[model.training_rows(X)].loc[1968:].to_csv(path)


def seconds(command, repeats=1):
    times = []
    for _ in range(repeats):
        with empty_store() as folder:
            times.append(timed(command, folder).seconds)
    return statistics.median(times)


def differences(ours, theirs):
    """The gap between the two harnesses' forecasts, by config, target and unit."""
    runs = Store(f"sqlite:///{ours}/mlflow.db").runs()
    by_config = {(float(r.params["model.alpha"]), float(r.params["model.decay"])): r for r in runs}
    gaps = []
    for path in theirs.glob("multirun/*/*/*/forecasts.csv"):
        config = yaml.safe_load((path.parent / ".hydra/config.yaml").read_text())
        table = by_config[config["alpha"], config["decay"]].load()[0].forecasts
        both = pd.read_csv(path).merge(table, on=["election", "unit"])
        gaps.append((both["share_x"] - both["share_y"]).abs())
    return pd.concat(gaps)


def main(features):
    write_features(features)
    ours = [*BALLOTBENCH, "run"]
    usual = [
        sys.executable,
        Path(__file__).with_name("usual.py").absolute(),
        f"features={features}",
    ]
    table = pd.DataFrame(index=pd.Index([1, 100, 1000], name="configs"), dtype=float)
    table.loc[1, ["ballotbench", "usual"]] = seconds(ours, 3), seconds(usual, 3)
    table.loc[1, "tuned"] = seconds([*usual, *TUNED, *grid(1, 1, "")], 3)
    with empty_store() as ours_home, empty_store() as usual_home:
        table.loc[100, "ballotbench"] = timed([*ours, *grid(10, 10)], ours_home).seconds
        table.loc[100, "usual"] = timed([*usual, *grid(10, 10, "")], usual_home).seconds
        gaps = differences(ours_home, usual_home)
    table.loc[100, "tuned"] = seconds([*usual, *TUNED, *grid(10, 10, "")])
    table.loc[1000, "ballotbench"] = seconds([*ours, *grid(40, 25)])
    for name in ("usual", "tuned"):
        table.loc[1000, name] = table[name][1] + (table[name][100] - table[name][1]) * 999 / 99
        table[f"{name} / ballotbench"] = table[name] / table["ballotbench"]
    print(table.round(1).to_string())
    print("Wall-clock seconds. The other harnesses' 1,000 are extrapolated from their 1 and 100.")
    print(f"Forecasts differ by {gaps.median():.1g} points (median), {gaps.max():.2g} at most.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "features.csv"))
