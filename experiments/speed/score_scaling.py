"""Time and peak memory of `ballotbench score` on synthetic files of up to a million rows."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BALLOTBENCH, timed

from ballotbench.core.states import STATES
from ballotbench.data.dataset import bundled

ROWS = (1_000, 100_000, 1_000_000)
LAYOUTS = {"dated": [], "series": ["--series"], "quantiles": [], "draws": []}


def write_synthetic(layout, rows, path):
    levels = np.arange(1, 20) / 20 if layout == "quantiles" else np.array([0.5])
    issue, rest = np.divmod(np.arange(rows - rows % (51 * len(levels))), 51 * len(levels))
    state, level = np.divmod(rest, len(levels))
    noise = np.random.default_rng(0).normal(0, 1, (issue.max() + 1, 51))[issue, state]
    share = bundled().outcomes.loc[2020, "actual"][list(STATES)].to_numpy()[state] + noise - 3
    table = {"election": 2020, "state": np.array(STATES)[state]}
    if layout == "draws":
        table |= {"draw": issue, "share": share}
    else:
        table["date"] = np.datetime64("2020-11-03") - issue % 1000
        table["model"] = issue // 1000
    if layout == "quantiles":
        table |= {"quantile": levels[level], "value": share + 6 * (levels[level] - 0.5)}
    elif layout != "draws":
        chance = 1 / (1 + np.exp((50 - share) / 3))
        table |= {"share": share, "lo80": share - 3, "hi80": share + 3, "win_prob": chance}
    pd.DataFrame(table).to_csv(path, index=False, float_format="%.4f")


with tempfile.TemporaryDirectory() as folder:
    for layout, flags in LAYOUTS.items():
        for rows in ROWS:
            write_synthetic(layout, rows, Path(folder, "synthetic.csv"))
            timing = timed(
                [*BALLOTBENCH, "score", "synthetic.csv", "--format", "csv", *flags], folder
            )
            print(f"{layout:<10}{rows:>10,} rows{timing.seconds:6.1f} s{timing.megabytes:6.0f} MB")
