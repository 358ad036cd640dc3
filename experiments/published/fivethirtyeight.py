"""Our backtests against FiveThirtyEight's live forecasts, race for race. Prints Markdown tables.

Needs `ballotbench data fetch`. Run: python experiments/published/fivethirtyeight.py
"""

import numpy as np
import pandas as pd

import ballotbench as bb
from ballotbench.leaderboard.paired import paired_test
from ballotbench.leaderboard.tally import MeanScores
from ballotbench.models import Blend, PollAverage, StateSpace
from ballotbench.scoring.metrics import find_metric, score_rows

OFFICES = ("president", "senate", "governor")
RACE = ["office", "election", "unit"]
SCORES = ["mse", "brier", "coverage_80", "coverage_95"]
INFERRED = ("senate", 2022)
"""FiveThirtyEight's probabilities of these races are lost. We infer them from its intervals."""


def scores_by_race(forecast, office):
    scores = score_rows(forecast.of_units("states")).dropna(subset="actual")
    return scores.assign(office=office).set_index(RACE).reindex(columns=SCORES)


def paired_races(model, offices=OFFICES, horizon=1):
    """Return a row for each race that FiveThirtyEight forecast, with `ours` and `theirs` scores.

    A score that it lacks in a race is blanked for us too, so both always cover the same races.
    """
    tables = []
    for office in offices:
        theirs = scores_by_race(bb.published(horizon, office=office)["FiveThirtyEight"], office)
        run = bb.backtest(model, office=office, validation="forward", horizon=horizon)
        ours = scores_by_race(run.forecast, office).loc[theirs.index].where(theirs.notna())
        table = pd.concat({"ours": ours, "theirs": theirs}, axis="columns")
        polled = run.forecasts.assign(office=office).set_index(RACE)["polled"]
        table["polled", ""] = polled.loc[theirs.index].astype(bool)
        tables.append(table)
    return pd.concat(tables).reset_index()


def both_scores(races, metric_name):
    """Return our pooled score and theirs as text, with the better one in bold."""
    metric = find_metric(metric_name)
    values = [metric.value(races[side, metric.column].mean()) for side in ("ours", "theirs")]
    if np.isnan(values).any():
        return ""
    texts = [f"{value:.{2 if metric_name == 'rmse' else 4}f}" for value in values]
    if texts[0] != texts[1]:
        better = np.argmin(values)
        texts[better] = f"**{texts[better]}**"
    return " / ".join(texts)


def coverage(races):
    """Return how many results our intervals held and theirs, at the level that they published."""
    for level in (80, 95):
        if races["theirs", f"coverage_{level}"].notna().any():
            ours, theirs = (races[side, f"coverage_{level}"].sum() for side in ("ours", "theirs"))
            return f"{ours:.0f} / {theirs:.0f} at {level}%"
    return ""


def tested(races, metric_name):
    """Return three cells: both scores, the cycles that we won, and the p-value of `compare`'s test.

    The offices share a cycle's polling miss, so a cycle's races count as one observation.
    """
    metric = find_metric(metric_name)
    scored = races[races["theirs", metric.column].notna()]
    by_cycle = []
    for side in ("ours", "theirs"):
        cycles = scored[side, metric.column].groupby(scored["election"])
        by_cycle.append(MeanScores(cycles.mean().to_numpy(), cycles.size().to_numpy()))
    ours, theirs = by_cycle
    p_value = float(paired_test(metric, ours, theirs, ours.counts).p_value)
    return [
        f"{both_scores(scored, metric_name)} ({len(scored)})",
        f"{(ours.means < theirs.means).sum()} of {len(ours.means)}",
        "" if np.isnan(p_value) else f"{p_value:.2f}",
    ]


def print_table(titles, rows):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_tests(groups):
    titles = ["", "RMSE (races)", "Cycles won", "p", "Brier (races)", "Cycles won", "p"]
    rows = [[name, *tested(some, "rmse"), *tested(some, "brier")] for name, some in groups.items()]
    print_table(titles, rows)


def print_years(races):
    rows = []
    for office in OFFICES:
        for year, some in races[races["office"] == office].groupby("election"):
            brier = both_scores(some, "brier")
            if (office, year) == INFERRED:
                brier += " (inferred)"
            counts = [office.title(), str(year), str(len(some))]
            rows.append([*counts, both_scores(some, "rmse"), coverage(some), brier])
    print_table(["Office", "Year", "Races", "RMSE", "Results in the interval", "Brier"], rows)


def main():
    races = paired_races(StateSpace())
    office, year = races["office"], races["election"]
    is_presidential = office == "president"
    is_inferred = (office == INFERRED[0]) & (year == INFERRED[1])
    print("Each cell is ours / FiveThirtyEight's.")
    print_tests({name.title(): races[office == name] for name in OFFICES} | {"All three": races})
    print_years(races)

    recent_statewide = ~is_presidential & (year >= 2018)
    with_ratings = paired_races(StateSpace(ratings=True), OFFICES[1:])
    print_tests(
        {
            "President, without 2024": races[is_presidential & (year != 2024)],
            "Midterms of 2018 and 2022": races[year.isin([2018, 2022])],
            "All three, without the inferred Senate of 2022": races[~is_inferred],
            "Senate and governors, 2018-2024": races[recent_statewide],
            "The same, polled": races[recent_statewide & races["polled"]],
            "The same, unpolled": races[recent_statewide & ~races["polled"]],
            "The same, all, with `ratings=true`": with_ratings[with_ratings["election"] >= 2018],
            "President, 30 days out": paired_races(StateSpace(), ["president"], horizon=30),
            "President, by `blend`": paired_races(Blend(), ["president"]),
            "President, by `poll_average`": paired_races(PollAverage(), ["president"]),
        }
    )


if __name__ == "__main__":
    main()
