"""The state-space model against the poll average, validated forward. Prints a Markdown table."""

import ballotbench as bb
from ballotbench.models import PollAverage, StateSpace

print("| Model | Days before | Mean RMSE, 2016-2024 | Mean Brier, 2008-2024 ", end="")
print("| CRPS, 1984-2024 | 80% / 95% coverage, 1984-2024 |\n|---|---|---|---|---|---|")
for horizon in (1, 30, 120):
    for name, model in {"state_space": StateSpace(), "poll_average": PollAverage()}.items():
        run = bb.backtest(model, validation="forward", horizon=horizon, elections="1984-2024")
        yearly, overall = run.by_election, run.metrics
        print(
            f"| `{name}` | {horizon} | {yearly.loc[2016:, 'rmse'].mean():.2f} "
            f"| {yearly.loc[2008:, 'brier'].mean():.4f} | {overall['crps']:.2f} "
            f"| {overall['coverage_80']:.2f} / {overall['coverage_95']:.2f} |"
        )
