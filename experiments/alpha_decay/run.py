"""Which alpha and decay, and how much of the gain is hindsight?"""

import pandas as pd

import ballotbench as bb
from ballotbench.models import ElasticNet, Tuned

GRID = {"alpha": [0.01, 0.03, 0.1, 0.3, 1, 3, 10], "decay": [0.001, 0.003, 0.01, 0.03, 0.1]}

for polls in (True, False):
    rmse = pd.Series(
        {
            (alpha, decay): bb.backtest(ElasticNet(alpha, decay=decay, polls=polls)).metrics["rmse"]
            for alpha in GRID["alpha"]
            for decay in GRID["decay"]
        }
    ).rename_axis(list(GRID))
    honest = bb.backtest(Tuned(ElasticNet(polls=polls), GRID)).metrics["rmse"]
    print(f"\nRMSE of elastic_net with polls={polls}\n{rmse.unstack().round(2)}")
    print(f"Best with hindsight {rmse.min():.2f}; chosen in each fold {honest:.2f}.")
    print(f"The grid's median is {rmse.median():.2f}.")
