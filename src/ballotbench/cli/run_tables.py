"""Print a backtest's scores, and a sweep's progress and best configs."""

from collections.abc import Iterable, Iterator, Sequence

from ballotbench.backtesting.result import Backtest
from ballotbench.cli.output import echo, note, print_table
from ballotbench.forecasts.origin import by_reason, who_left_out
from ballotbench.leaderboard.board import describe_setting
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.render.tables import terminal
from ballotbench.render.tables.backtests import SCORE_TITLES, scores_table
from ballotbench.runs.store.record import Outcome
from ballotbench.runs.sweep.progress import Sweep
from ballotbench.runs.sweep.standings import Row, idle_settings, without_hindsight

BEST_SHOWN = 15
_SWEEP_SCORES = ("rmse", "in_sample_rmse", "bias", "brier", "coverage_80")


def print_backtest(name: str, backtest: Backtest) -> None:
    """Print a backtest's scores by election and in all, after notes on what it left out."""
    for reason, years in by_reason(backtest.left_out).items():
        note(f"Left out {backtest.forecast.races.span(years)}: {reason}.")
    for text in backtest.notes:
        note(text)
    terminal.draw(scores_table(name, backtest))


def with_progress(outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    """Yield a sweep's outcomes, while a bar on standard error counts them up to `total`."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not total, refresh_per_second=2) as bar:
        yield from bar.track(outcomes, total, description="Backtesting")


def print_sweep(sweep: Sweep) -> None:
    """Print a sweep's best configs, in a table for each group that was scored on the same races.

    The best config's RMSE flatters it, since it was picked on the elections that score it. So
    beside it goes the RMSE of picking a config for each election without seeing that election.
    """
    for runs in sweep.rankings():
        _print_best_configs(runs)
        races = sweep.jobs[0].setting.data.races
        for line in who_left_out({run.name: run.left_out for run in runs}, races):
            echo(line)
        for line in idle_settings(runs):
            echo(line)
        for configs, honest_rmse in without_hindsight(runs):
            best = configs[0]
            fair_choice = ".\nTo choose in each fold without its held-out election, use model.tune."
            if honest_rmse is not None:
                fair_choice = (
                    f",\n{honest_rmse:.3f} when each fold chooses without seeing its own election."
                )
            echo(
                f"RMSE of the best of {len(configs):,} {best.model} configs: "
                f"{best.metrics['rmse']:.3f} chosen with hindsight{fair_choice}"
            )


def _print_best_configs(runs: Sequence[Row]) -> None:
    """Print the top of a sweep's ranking, under a heading that says what was scored.

    The `runs` are sorted best first, and share their validation scheme, horizon and races, so the
    first can speak for all.
    """
    best = runs[0]
    validation, horizon, units, metric, _ = best.comparable
    races = "races" if str(best.office) == DEFAULT_OFFICE else f"{best.office} races"
    if units == "nation":
        races = f"national {races}"
    heading = f"{describe_setting(validation, horizon).capitalize()}, {best.metrics['n']:,} {races}"
    if metric.name != "rmse":
        heading += f", by {metric.name}"
    if len(runs) > BEST_SHOWN:
        heading += f", the best {BEST_SHOWN} of {len(runs):,}"
    echo(f"\n{heading}")

    titles = {"name": "name"} | {key: SCORE_TITLES[key] for key in _SWEEP_SCORES}
    titles[metric.name] = metric.name
    print_table([{"name": run.name, **run.metrics} for run in runs[:BEST_SHOWN]], titles)
