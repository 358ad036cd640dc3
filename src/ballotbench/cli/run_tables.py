"""How a backtest and a sweep are printed."""

from collections.abc import Iterable, Iterator

from ballotbench.backtesting.result import Backtest
from ballotbench.cli.output import echo, note, print_table
from ballotbench.forecasts.origin import by_reason, who_left_out
from ballotbench.leaderboard.board import describe
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.progress import Sweep, without_hindsight
from ballotbench.scoring.summary import in_brief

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
    for reason, years in by_reason(backtest.left_out).items():
        note(f"Left out {backtest.forecast.races.span(years)}: {reason}.")
    for text in backtest.notes:
        note(text)

    rows = []
    for key, scores in [*backtest.by_election.to_dict("index").items(), (None, backtest.metrics)]:
        fitted = backtest.in_sample_rmse(key)
        rows.append({"election": str(key or "all"), **scores, "in_sample_rmse": fitted})
    for units in ("districts", "nation"):
        if units != backtest.units and in_brief(
            scores := backtest.metrics_of(units), ("rmse", "brier", "accuracy")
        ):
            rows.append({"election": units, **scores})
    echo(f"{name}: {describe(backtest.validation, backtest.horizon)}")
    if backtest.units == "nation":
        echo("It forecasts the nation alone: `ballotbench leaderboard --units nation` ranks it.")
    covered = (
        "the national vote"
        if backtest.units == "nation"
        else backtest.forecast.races.office.words.all_races
    )
    echo(f"Scores cover {covered}, in points of the Democratic two-party share.")
    if (polled := backtest.polled()) is not None:
        echo(f"{polled:,} of the {backtest.metrics['n']:,} had a poll by the forecast date.")
    echo()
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
        validation, horizon, units, metric, _ = rows[0].comparable
        kind = f"{rows[0].office} " * (rows[0].office != "president")
        targets = f"{rows[0].metrics['n']} {'national ' * (units == 'nation')}{kind}targets"
        by = f", by {metric.name}" * (metric.name != "rmse")
        echo(f"\n{describe(validation, horizon).capitalize()}, {targets}{by}{shown}")
        best = [{"name": row.name, **row.metrics} for row in rows[:BEST_SHOWN]]
        print_table(best, {"name": "name", **headers, metric.name: metric.name})
        for line in who_left_out(
            {row.name: row.left_out for row in rows}, sweep.jobs[0].setting.data.races
        ):
            echo(line)
        for group, honest in without_hindsight(rows):
            echo(
                f"RMSE of the best of {len(group):,} {group[0].model} configs: "
                f"{group[0].metrics['rmse']:.3f} chosen with hindsight,\n"
                f"{honest:.3f} chosen in each fold without its held-out election."
            )
