"""Time and peak memory of `ballotbench score` on synthetic files of up to a million rows.

Run: python experiments/speed/score_scaling.py
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROWS = (1_000, 100_000, 1_000_000)
LAYOUTS = {"dated": [], "series": ["--series"], "quantiles": [], "draws": []}


def write_synthetic(layout, rows, path):
    import numpy as np
    import pandas as pd

    from ballotbench.data.dataset import bundled
    from ballotbench.data.units import STATES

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


def measure(path, flags):
    """Seconds of CPU and peak megabytes of one whole command."""
    command = [sys.executable, "-m", "ballotbench", "score", path, "--format", "csv", *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(process.stderr.read().decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )


if __name__ == "__main__":
    print(f"{'layout':<10}{'rows':>10}{'CPU s':>8}{'peak MB':>9}")
    # The files are made in another process: a child starts with its parent's peak memory.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:
        path = Path(folder, "synthetic.csv")
        for layout, flags in LAYOUTS.items():
            for rows in ROWS:
                maker.submit(write_synthetic, layout, rows, path).result()
                seconds, megabytes = measure(path, flags)
                print(f"{layout:<10}{rows:>10,}{seconds:>8.1f}{megabytes:>9.0f}", flush=True)
