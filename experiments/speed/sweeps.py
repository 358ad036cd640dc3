"""Sweeps, side by side with the usual harness. It takes a few minutes."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from mlflow import MlflowClient
from mlflow.entities import Metric
from timing import BALLOTBENCH, empty_store, grid, timed

from ballotbench.backtesting.fitting import Fitter
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.models import ElasticNet
from ballotbench.runs.store.store import Store

TUNED = ["precompute=true", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
LASSO = ["model=sklearn", "model.estimator._target_=sklearn.linear_model.Lasso"]
# Each sweep's overrides, the key that it varies, and the usual harness's name for that.
SWEEPS = {
    "elastic_net": (["model=elastic_net"], "model.alpha", "alpha"),
    "polls_ols": (["model=polls_ols"], "model.train.decay", "decay"),
    "blend": (["model=blend"], "model.train.decay", None),
    "ridge": (["model=sklearn"], "model.estimator.alpha", "alpha"),
    "lasso": (LASSO, "model.estimator.alpha", None),
    "state_space": (["model=state_space"], "model.train.decay", None),
}
HUNDRED_VALUES = ",".join(f"{value:.5f}" for value in np.geomspace(0.02, 2, 100))
ALPHAS, DECAYS = f"model.alpha={HUNDRED_VALUES}", f"model.train.decay={HUNDRED_VALUES}"
HORIZONS = "horizon=" + ",".join(map(str, range(1, 253, 7)))
# Further sweeps of state_space: its overrides, and those of the like sweep of elastic_net.
STATE_SPACE_SWEEPS = {
    "100 of drift": ([f"model.drift={HUNDRED_VALUES}"], [ALPHAS]),
    "100 of decay, forward": ([DECAYS, "validation=forward"], [ALPHAS, "validation=forward"]),
    "100 of decay, Senate": ([DECAYS, "office=senate"], [ALPHAS, "office=senate"]),
    "36 horizons": ([HORIZONS], [HORIZONS]),
}


def write_features(path):
    panel, model = Panel(bundled()), ElasticNet()
    X = Fitter(panel, 0).inputs(model).X.assign(actual=panel.actual.ravel())
    X = X.join(panel.frame(["uniform_swing", "home_change"]))
    X[model.training_rows(X)].loc[1968:].to_csv(path)


def seconds(command, repeats=1):
    times = []
    for _ in range(repeats):
        with empty_store() as folder:
            times.append(timed(command, folder).seconds)
    return statistics.median(times)


def differences(ours, theirs, keys):
    """The gap between the two harnesses' forecasts. `keys` gives their name for each of ours."""
    runs = Store(f"sqlite:///{ours}/mlflow.db").runs()
    by_config = {tuple(float(run.params[key]) for key in keys): run for run in runs}
    gaps = []
    for path in theirs.glob("multirun/*/*/*/forecasts.csv"):
        config = yaml.safe_load((path.parent / ".hydra/config.yaml").read_text())
        table = by_config[tuple(config[key] for key in keys.values())].load()[0].forecasts
        both = pd.read_csv(path).merge(table, on=["election", "unit"])
        gaps.append((both["share_x"] - both["share_y"]).abs())
    return pd.concat(gaps)


def by_model(ours, usual):
    """A hundred values of one setting, for each model."""
    table = pd.DataFrame(dtype=float)
    for name, (overrides, key, their_key) in SWEEPS.items():
        with empty_store() as ours_home, empty_store() as usual_home:
            command = [*ours, *overrides, f"{key}={HUNDRED_VALUES}", "-m"]
            table.loc[name, "ballotbench"] = timed(command, ours_home).seconds
            if their_key:
                command = [*usual, *overrides, f"{their_key}={HUNDRED_VALUES}", "-m"]
                table.loc[name, "usual"] = timed(command, usual_home).seconds
                table.loc[name, "gap"] = differences(ours_home, usual_home, {key: their_key}).max()
    table["over elastic_net"] = table["ballotbench"] / table["ballotbench"].iloc[0]
    table["usual / ballotbench"] = table["usual"] / table["ballotbench"]
    print(table.to_string(float_format="{:.3g}".format))


def other_state_space_sweeps(ours):
    """The default live model against `elastic_net`, in other settings, offices and schemes."""
    table = pd.DataFrame(dtype=float)
    for name, both_overrides in STATE_SPACE_SWEEPS.items():
        for model, overrides in zip(["state_space", "elastic_net"], both_overrides, strict=True):
            table.loc[name, model] = seconds([*ours, f"model={model}", *overrides, "-m"])
    table["ratio"] = table["state_space"] / table["elastic_net"]
    print(table.round(1).to_string())


def store_alone():
    """What MLflow's client takes to make and finish 1,000 runs that hold one number each."""
    with empty_store() as folder:
        client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
        started = time.perf_counter()
        for _ in range(1000):
            run = client.create_run("0").info.run_id
            client.log_batch(run, [Metric("rmse", 1, 0, 0)])
            client.set_terminated(run)
        print(f"MLflow alone takes {time.perf_counter() - started:.1f} s for 1,000 empty runs.")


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
        gaps = differences(ours_home, usual_home, {"model.alpha": "alpha", "model.decay": "decay"})
    table.loc[100, "tuned"] = seconds([*usual, *TUNED, *grid(10, 10, "")])
    table.loc[1000, "ballotbench"] = seconds([*ours, *grid(40, 25)])
    for name in ("usual", "tuned"):
        table.loc[1000, name] = table[name][1] + (table[name][100] - table[name][1]) * 999 / 99
        table[f"{name} / ballotbench"] = table[name] / table["ballotbench"]
    print(table.round(1).to_string())
    print("Wall-clock seconds. The other harnesses' 1,000 are extrapolated from their 1 and 100.")
    print(f"Forecasts differ by {gaps.median():.1g} points (median), {gaps.max():.2g} at most.")
    by_model(ours, usual)
    other_state_space_sweeps(ours)
    store_alone()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "features.csv"))
