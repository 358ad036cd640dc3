"""The figures of `state_space` in docs/house.md. Needs `ballotbench data fetch`."""

import ballotbench as bb
from ballotbench.models import StateSpace

COMPARISONS = [("rmse", "2018-2022"), ("brier", [2018, 2022])]
"""The elections for which FiveThirtyEight's shares survive, and its probabilities."""

fivethirtyeight = bb.published(office="house")["FiveThirtyEight"]
for ratings in (False, True):
    print(f"\nratings={ratings}")
    model = StateSpace(ratings=ratings)
    forward = bb.backtest(model, office="house", validation="forward")
    for metric, elections in COMPARISONS:
        pair = bb.compare({"ours": forward, "theirs": fivethirtyeight}, metric, elections=elections)
        print(f"{metric}, {elections}: {pair.a_score:.4f}; FiveThirtyEight {pair.b_score:.4f}")
    print(forward.by_election[["rmse", "bias", "brier", "coverage_80", "n"]].round(4))

    for scheme, run in [("forward", forward), ("loeo", bb.backtest(model, office="house"))]:
        races = run.scores.merge(run.forecasts[["election", "unit", "polled"]])
        coverage = races.groupby("polled")["coverage_80"].mean()
        held = bb.joint_scores(run, draws=100_000)["electors_coverage_80"]
        print(
            f"{scheme}: 80% intervals hold {coverage[1]:.3f} of polled races, {coverage[0]:.3f} of "
            f"the others, and the seats in {held.sum():.0f} of {held.count()} elections "
            f"(not in {held.index[held == 0].tolist()})"
        )
