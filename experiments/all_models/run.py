"""Run every shipped model into the store in the current folder, and print the leaderboard."""

import subprocess
import sys

BALLOTBENCH = [sys.executable, "-m", "ballotbench"]

subprocess.run(
    [*BALLOTBENCH, "run", "experiment=all_models"], stdout=subprocess.DEVNULL, check=True
)
subprocess.run([*BALLOTBENCH, "leaderboard"], check=True)
