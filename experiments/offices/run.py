"""Do the presidential findings hold for the Senate and the governors? Prints Markdown tables."""

import pandas as pd
from sklearn.linear_model import LinearRegression

import ballotbench as bb
from ballotbench.models import (
    Blend,
    ElasticNet,
    Fundamentals,
    PollAverage,
    PollsOLS,
    Regressor,
    StateSpace,
)

SHIPPED_OFFICES = ("senate", "governor")


def show(title: str, rows: dict[str, dict[str, str]]) -> None:
    table = pd.DataFrame(rows).T
    print(f"\n{title}\n\n| | {' | '.join(table)} |\n{'|---' * (table.shape[1] + 1)}|")
    for name, cells in table.iterrows():
        print(f"| {name} | {' | '.join(cells)} |")


MODELS = {
    "state_space": StateSpace(),
    "blend": Blend(),
    "elastic_net": ElasticNet(),
    "poll_average": PollAverage(),
    "fundamentals": Fundamentals(),
}
rows: dict[str, dict[str, str]] = {name: {} for name in MODELS}
for name, model in MODELS.items():
    for office in SHIPPED_OFFICES:
        scores = bb.backtest(model, office=office).metrics
        rows[name][f"{office}: RMSE, Brier"] = "{rmse:.2f}, {brier:.4f}".format(**scores)
        rows[name][f"{office}: coverage"] = "{coverage_80:.2f} / {coverage_95:.2f}".format(**scores)
show("Leaving one cycle out, on the eve", rows)

PAIRS = {
    "Recency: `polls_ols` with `window=3`, against all cycles": (
        PollsOLS().with_params({"train.window": 3}),
        PollsOLS(),
    ),
    "Recency: `fundamentals` with `decay=0.5`, against none": (
        Fundamentals().with_params({"train.decay": 0.5}),
        Fundamentals(),
    ),
    "Shrinking: polls, lean and incumbency by least squares, against polls alone": (
        Regressor(LinearRegression(), ["poll", "uniform_swing", "incumbency"]),
        Regressor(LinearRegression(), ["poll"]),
    ),
    "Shrinking: `state_space`, against `poll_average`": (StateSpace(), PollAverage()),
}
rows = {name: {} for name in PAIRS}
for name, pair in PAIRS.items():
    for office in SHIPPED_OFFICES:
        a, b = (
            bb.backtest(one, office=office, validation="forward", elections="2004-2024")
            for one in pair
        )
        found = bb.compare({"a": a, "b": b})
        rows[name][office] = (
            f"{found.a_score:.2f} against {found.b_score:.2f} (p = {found.p_value:.3f})"
        )
show("RMSE, forward, 2004-2024", rows)

rows = {}
for kind in ("correlated", "independent"):
    run = bb.backtest(PollAverage(), office="senate", uncertainty=kind)
    joint = bb.joint_scores(run, draws=100_000)
    rows[f"`{kind}`"] = {
        "80% intervals for seats that held, of 14": f"{joint['electors_coverage_80'].sum():.0f}",
        "Their mean width": f"{(joint['electors_hi80'] - joint['electors_lo80']).mean():.1f}",
        "CRPS of seats": f"{joint['electors_crps'].mean():.2f}",
    }
show("The Senate under poll_average", rows)
misses = {
    office: bb.backtest(PollAverage(), office=office).by_election["bias"]
    for office in ("president", *SHIPPED_OFFICES)
}
print(f"\nCorrelations of the cycles' mean misses\n{pd.DataFrame(misses).corr().round(2)}")
