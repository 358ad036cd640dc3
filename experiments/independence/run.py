"""What does assuming independent states do to the win chance?"""

import pandas as pd

import ballotbench as bb
from ballotbench.models import PollAverage

scores = {
    kind: bb.joint_scores(bb.backtest(PollAverage(), uncertainty=kind).forecast, draws=100_000)
    for kind in ("correlated", "independent", "win_rate")
}
print("The Democrats' chance of winning under poll_average, on election eve")
print(pd.DataFrame({kind: table["win_chance"] for kind, table in scores.items()}).round(3))

summary = {
    kind: {
        "80% intervals for electors that held": table["electors_coverage_80"].sum(),
        "their mean width": (table["electors_hi80"] - table["electors_lo80"]).mean(),
        **table[["electors_crps", "energy", "variogram"]].mean(),
    }
    for kind, table in scores.items()
}
print(f"\nOver {len(scores['correlated'])} elections\n{pd.DataFrame(summary).round(1)}")
