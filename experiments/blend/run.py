"""The blend, validated forward, against the poll average."""

import pandas as pd

import ballotbench as bb
from ballotbench.models import Blend, PollAverage
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.summary import by_election

HORIZONS = (1, 30, 60, 120)


def forward(model, horizon):
    return bb.backtest(model, validation="forward", horizon=horizon, elections=range(1984, 2025, 4))


def yearly(horizon):
    models = {"blend": Blend(), "poll_average": PollAverage()}
    forecasts = {name: forward(m, horizon).forecast for name, m in models.items()}
    scores = {name: by_election(score_rows(f.of_units("states"))) for name, f in forecasts.items()}
    return pd.concat(scores).unstack()


eve = yearly(1)
headline = {
    "mean_rmse 2016-2024": eve["rmse"].loc[:, 2016:].mean(axis=1, skipna=False),
    "brier 2008-2024": eve["brier"].loc[:, 2008:].mean(axis=1, skipna=False),
}
print(f"Election eve, 51 units\n{pd.DataFrame(headline).dropna().round(4)}")
print(f"\nRMSE at 30 days\n{yearly(30)['rmse'].loc[:, 2016:].dropna(how='all').round(2)}")

print("\n1984-2024, blend and then poll_average")
for horizon in HORIZONS:
    run = forward(Blend(), horizon)
    pairs = (
        f"{name} {run.metrics[name]:.3f} {run.baseline.metrics[name]:.3f}"
        for name in ("rmse", "crps", "brier", "coverage_80")
    )
    print(f"{horizon:>3} days:", ";  ".join(pairs))

added = {}
for horizon in HORIZONS:
    for flag in Blend().get_params(deep=False):
        off, on = (forward(Blend(**{flag: value}), horizon) for value in (False, True))
        gain = off.by_election["rmse"] - on.by_election["rmse"]
        added["1984-2012", horizon, flag] = gain.loc[:2012].mean()
        added["2016-2024", horizon, flag] = gain.loc[2016:].mean()
print("\nHow much mean_rmse rises without each ingredient, by horizon")
print(pd.Series(added).unstack([0, 1]).sort_index(axis=1).round(3))
