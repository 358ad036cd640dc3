"""In the House, does boosting beat least squares, and what do district polls and ratings add?

Needs `ballotbench data fetch ratings`. Prints Markdown tables.
"""

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

import ballotbench as bb
from ballotbench.models import Regressor, StateSpace

# The first election that follows one with ratings. Every table covers the same races.
ELECTIONS = "2006-2024"
FUNDAMENTALS = ["uniform_swing", "lean", "incumbency", "incumbent_record"]
POLLS = ["poll", "polled", "poll_age"]


def backtest(model, **settings):
    return bb.backtest(model, office="house", validation="forward", elections=ELECTIONS, **settings)


def show(title, rows):
    table = pd.DataFrame(rows).T
    print(f"\n{title}\n\n| | {' | '.join(table)} |\n{'|---' * (table.shape[1] + 1)}|")
    for name, cells in table.iterrows():
        print(f"| {name} | {' | '.join(cells)} |")


def paired(first, second):
    """Return both scores, the elections in which the first did better, and `compare`'s p-value."""
    cells = {}
    for metric, label, digits in [("rmse", "RMSE", 2), ("brier", "Brier", 4)]:
        found = bb.compare({"first": first, "second": second}, metric)
        is_better = first.by_election[metric] < second.by_election[metric]
        cells[label] = f"{found.a_score:.{digits}f} against {found.b_score:.{digits}f}"
        cells[f"{label}: better in, p"] = (
            f"{is_better.sum()} of {len(is_better)}, {found.p_value:.3f}"
        )
    return cells


def show_by_election(runs):
    rows = {name: run.by_election["rmse"].map("{:.2f}".format) for name, run in runs.items()}
    show("RMSE by election", {name: row.rename(str) for name, row in rows.items()})


def learner(estimator, features, offset=None):
    return backtest(Regressor(estimator, features, offset).with_params({"train.decay": 0.7}))


def boosting_against_least_squares():
    """Trees cannot follow a straight line well, so they are also tried on the gap from one."""
    rows = {}
    for name, features, offset in [
        ("No district polls", FUNDAMENTALS, "uniform_swing"),
        ("With district polls", FUNDAMENTALS + POLLS, "poll"),
    ]:
        least_squares = learner(LinearRegression(), features)
        for target, one_offset in [("the share", None), (f"the gap from `{offset}`", offset)]:
            boosted = learner(HistGradientBoostingRegressor(), features, one_offset)
            rows[f"{name}: trees fit {target}"] = paired(boosted, least_squares)
    rows["`state_space`"] = paired(backtest(StateSpace()), least_squares)
    show("Against least squares on the same features", rows)
    show_by_election({"Least squares, with polls": least_squares, "Trees, on the gap": boosted})


def polls_and_ratings():
    neither = backtest(StateSpace(), without=["poll_readings"])
    ratings = backtest(StateSpace(ratings=True), without=["poll_readings"])
    polls = backtest(StateSpace())
    both = backtest(StateSpace(ratings=True))
    rows = {
        "Polls, against neither": paired(polls, neither),
        "Ratings, against neither": paired(ratings, neither),
        "Both, against polls alone": paired(both, polls),
        "Both, against ratings alone": paired(both, ratings),
    }
    show(f"What `state_space` gains, on {polls.metrics['n']:.0f} races", rows)
    show_by_election({"Neither": neither, "Polls": polls, "Ratings": ratings, "Both": both})


if __name__ == "__main__":
    boosting_against_least_squares()
    polls_and_ratings()
