"""How a backtest and a sweep are printed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ballotbench.backtesting.result import Backtest
from ballotbench.cli.output import echo, note, print_table
from ballotbench.leaderboard.board import describe
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.progress import Sweep, without_hindsight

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
        note(f"Left out {backtest.forecast.races.span(years)}: {reason}.")
    for text in backtest.notes:
        note(text)

    rows = []
    for key, scores in [*backtest.by_election.to_dict("index").items(), (None, backtest.metrics)]:
        fitted = None if backtest.in_sample is None else backtest.in_sample_rmse(key)
        rows.append({"election": str(key or "all"), **scores, "in_sample_rmse": fitted})
    for units in ("districts", "nation"):
        if len(backtest.forecast.of_units(units)):
            rows.append({"election": units, **backtest.metrics_of(units)})
    echo(f"{name}: {describe(backtest.validation, backtest.horizon)}")
    echo("Scores cover the states and DC, in points of the Democratic two-party share.\n")
    print_table(rows, {"election": "election", **HEADERS})


def with_progress(outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns, console = (*Progress.get_default_columns(), MofNCompleteColumn()), Console(stderr=True)
    with Progress(*columns, console=console, disable=not total, refresh_per_second=2) as bar:
        yield from bar.track(outcomes, total, description="Backtesting")


def print_sweep(sweep: Sweep) -> None:
    """The best configs, and what choosing among them scores without hindsight."""
    headers = {
        key: HEADERS[key] for key in ("rmse", "in_sample_rmse", "bias", "brier", "coverage_80")
    }
    for rows in sweep.rankings():
        shown = f", the best {BEST_SHOWN} of {len(rows):,}" if len(rows) > BEST_SHOWN else ""
        setting = describe(*rows[0].comparable[:2]).capitalize()
        echo(f"\n{setting}, {rows[0].metrics['n']} targets{shown}")
        best = [{"name": row.name, **row.metrics} for row in rows[:BEST_SHOWN]]
        print_table(best, {"name": "name", **headers})
        for group, honest in without_hindsight(rows):
            echo(
                f"RMSE of the best of {len(group):,} {group[0].model} configs: "
                f"{group[0].metrics['rmse']:.3f} chosen with hindsight,\n"
                f"{honest:.3f} chosen in each fold without its held-out election."
            )
