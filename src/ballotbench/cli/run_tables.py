"""How a backtest and a sweep are printed."""

from collections import defaultdict

from ballotbench.cli.output import note, print_table, say
from ballotbench.data.elections import year_list
from ballotbench.leaderboard.board import describe
from ballotbench.runs.sweep import Sweep, without_hindsight
from ballotbench.validation.result import Backtest

BEST_SHOWN = 15
HEADERS = {
    "rmse": "rmse",
    "in_sample_rmse": "in-sample",
    "bias": "bias",
    "brier": "brier",
    "crps": "crps",
    "coverage_80": "cov 80",
    "coverage_95": "cov 95",
    "accuracy": "accuracy",
    "n": "n",
}


def print_backtest(name: str, backtest: Backtest) -> None:
    """The scores by election and in all, after the notes on what was left out."""
    reasons = defaultdict(list)
    for year, reason in backtest.left_out.items():
        reasons[reason].append(year)
    for reason, years in reasons.items():
        note(f"Left out {year_list(years)}: {reason}.")
    for text in backtest.notes:
        note(text)

    rows = []
    for key, scores in [*backtest.by_election.to_dict("index").items(), (None, backtest.metrics)]:
        fitted = None if backtest.in_sample is None else backtest.in_sample_rmse(key)
        rows.append({"election": str(key or "all"), **scores, "in_sample_rmse": fitted})
    for units in ("districts", "nation"):
        if len(backtest.forecast.of_units(units).table):
            rows.append({"election": units, **backtest.metrics_of(units)})
    say(f"{name}: {describe(backtest.validation, backtest.horizon)}")
    say("Scores cover the states and DC, in points of the Democratic two-party share.\n")
    print_table(rows, {"election": "election", **HEADERS})


def print_sweep(sweep: Sweep) -> None:
    """The best configs, and what choosing among them scores without hindsight."""
    headers = {
        key: HEADERS[key] for key in ("rmse", "in_sample_rmse", "bias", "brier", "coverage_80")
    }
    for rows in sweep.rankings():
        shown = f", the best {BEST_SHOWN} of {len(rows):,}" if len(rows) > BEST_SHOWN else ""
        setting = describe(*rows[0].comparable[:2]).capitalize()
        say(f"\n{setting}, {rows[0].metrics['n']} targets{shown}")
        best = [{"name": row.name, **row.metrics} for row in rows[:BEST_SHOWN]]
        print_table(best, {"name": "name", **headers})
        for group, honest in without_hindsight(rows):
            say(
                f"RMSE of the best of {len(group):,} {group[0].model} configs: "
                f"{group[0].metrics['rmse']:.3f} chosen with hindsight,\n"
                f"{honest:.3f} chosen in each fold without its held-out election."
            )
