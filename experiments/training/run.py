"""Does training on recent elections, or on matching incumbency, help or overfit?"""

import pandas as pd

import ballotbench as bb
from ballotbench.models import PollsOLS

RESTRICTIONS = {
    "all elections": {},
    "window=1": {"train.window": 1},
    "window=3": {"train.window": 3},
    "decay=0.5": {"train.decay": 0.5},
    "only=incumbency": {"train.only": "incumbency"},
}

# Going forward, 1992 is the first election from which every restriction always has training.
for validation, first in (("loeo", 1972), ("forward", 1992)):
    years = range(first, 2025, 4)
    runs = {
        name: bb.backtest(PollsOLS().with_params(params), validation=validation, elections=years)
        for name, params in RESTRICTIONS.items()
    }
    errors = {n: (run.in_sample_rmse(), run.metrics["rmse"]) for n, run in runs.items()}
    print(f"\npolls_ols, {validation}, {first}-2024")
    print(pd.DataFrame(errors, index=["in-sample", "rmse"]).T.round(2))
    for name in ("window=3", "only=incumbency"):
        print(bb.compare({key: runs[key] for key in (name, "all elections")}).verdict)
