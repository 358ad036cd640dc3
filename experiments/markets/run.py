"""Do markets add anything to polls?"""

import ballotbench as bb
from ballotbench.models import MarketsOnly, PollAverage, PollsMarkets, PollsOLS

YEARS = [2008, 2012, 2016, 2020, 2024]
# The polls-only line trains on the same elections, so that the price is all that differs.
MODELS = {
    "polls_markets": PollsMarkets(),
    "polls_ols since 2008": PollsOLS().with_params({"train.since": 2008}),
    "markets_only": MarketsOnly(),
    "poll_average": PollAverage(),
}

for horizon in (1, 30):
    runs = {n: bb.backtest(m, horizon=horizon, elections=YEARS) for n, m in MODELS.items()}
    print(f"\nHorizon {horizon}, leaving one election out")
    print(bb.rank(runs)[["name", "rmse", "crps", "brier"]].round(4).to_string(index=False))
    for metric in ("rmse", "brier"):
        print(bb.compare(dict(list(runs.items())[:2]), metric).verdict)
