"""How near do honest forecasts come to being refused as too good to be true?

Each forecast's errors are shrunk, as a leak would shrink them, until the guard refuses it. This
needs `ballotbench data fetch published`.
"""

import numpy as np
import pandas as pd

import ballotbench as bb
from ballotbench.models import Blend, ElasticNet, PollAverage, StateSpace
from ballotbench.scoring.per_race import democrat_won
from ballotbench.scoring.too_good import why_too_good

OFFICES = ("president", "senate", "governor", "house")
HORIZONS = (1, 30, 120)
# The most accurate built-in models come nearest to the bound.
MODELS = {"state_space": StateSpace, "blend": Blend, "elastic_net": ElasticNet}
CUTS_IN_PER_CENT = range(100)


def with_smaller_errors(forecast, cut):
    """Return the forecast with its shares and chances moved this far towards the truth."""
    truth = {"share": forecast["actual"], "win_prob": democrat_won(forecast)}
    moved = {
        name: forecast[name] + cut * np.nan_to_num(truth[name] - forecast[name])
        for name in truth
        if name in forecast.columns
    }
    return forecast.assign(**moved)


def smallest_refused_cut(forecast, baseline):
    """Return the first cut in the errors, in per cent, at which the guard refuses the forecast."""
    for cut in CUTS_IN_PER_CENT:
        if why_too_good(with_smaller_errors(forecast, cut / 100), baseline):
            return cut
    return np.nan


rows = []
for office in OFFICES:
    for horizon in HORIZONS:
        baseline = bb.backtest(PollAverage(), office=office, horizon=horizon).forecast
        forecasts = {
            ("backtest", name): bb.backtest(model(), office=office, horizon=horizon).forecast
            for name, model in MODELS.items()
        }
        for name, forecast in bb.published(horizon, office=office).items():
            forecasts["published", name] = forecast
        for (kind, name), forecast in forecasts.items():
            rows.append((kind, office, horizon, name, smallest_refused_cut(forecast, baseline)))

table = pd.DataFrame(rows, columns=["kind", "office", "horizon", "name", "cut"])
print(table.sort_values("cut").head(10).to_string(index=False))
print(table.groupby("kind")["cut"].agg(["size", "min"]).to_string())
