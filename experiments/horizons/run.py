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

# No state was polled half a year before the two earlier elections.
YEARS = "1980-2024"

rmse = {
    horizon: {
        name: bb.backtest(model, horizon=horizon, elections=YEARS).metrics["rmse"]
        for name, model in MODELS.items()
    }
    for horizon in (1, 30, 60, 90, 120, 180)
}
print(f"RMSE by days before the election, leaving one election out, {YEARS}")
print(pd.DataFrame(rmse).round(2))
