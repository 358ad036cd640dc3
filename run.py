"""Backtest a model: `python run.py model=elastic_net`. The same as `ballotbench run`."""

import sys

from ballotbench.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
