"""Polls or fundamentals, by horizon?"""

import pandas as pd

import ballotbench as bb
from ballotbench.models import Blend, ElasticNet, PollAverage, TimeForChange

MODELS = {
    "poll_average": PollAverage(),
    "time_for_change": TimeForChange(),
    "elastic_net polls=false": ElasticNet(polls=False),
    "elastic_net": ElasticNet(),
    "blend": Blend(),
}

rmse = {
    horizon: {name: bb.backtest(m, horizon=horizon).metrics["rmse"] for name, m in MODELS.items()}
    for horizon in (1, 30, 60, 90, 120, 180)
}
print("RMSE by days before the election, leaving one election out, 1972-2024")
print(pd.DataFrame(rmse).round(2))
