"""`ballotbench show`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import (
    echo,
    note,
    office_option,
    paper_format_option,
    paragraph,
    print_records,
    print_table,
)
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, is_missing

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.backtesting.result import Backtest
    from ballotbench.forecasts.forecast import Forecast
    from ballotbench.runs.store.store import StoredRun


@click.command(short_help="Print one run: its config, scores and coefficients.")
@click.argument("run")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write forecasts.csv, coefficients.csv and estimates.csv to this folder.",
)
@office_option
@paper_format_option
def command(run: str, output: Path | None, office: str | None, output_format: str) -> None:
    """Print RUN, given by its name or the start of its id.

    Any other --format than table prints only its least-squares estimates.
    """
    from ballotbench.core.files import write_files
    from ballotbench.leaderboard.trust import outdated_note
    from ballotbench.runs.store.record import readable_files
    from ballotbench.runs.store.store import Store

    stored = Store().find(run, office)
    backtest, _ = stored.load()
    if stored.outdated:
        tell = echo if output_format == "table" else note
        tell(paragraph(outdated_note(stored.name, stored.short_id)) + "\n")
    if output_format == "table":
        _print_run(stored, backtest)
    elif backtest.estimates.empty:
        raise UserError(f"{stored.name} has no least-squares estimates. Leave out --format.")
    name = f"{stored.name} (outdated)" if stored.outdated else stored.name
    _print_estimates(name, backtest.estimates, output_format)
    if output:
        write_files(output, readable_files(backtest))
        note(f"Wrote the tables to {output}.")


def _print_run(stored: "StoredRun", backtest: "Backtest") -> None:
    from ballotbench.cli.run_tables import print_backtest

    print_backtest(stored.name, backtest)
    echo(f"\nRun {stored.short_id}, by ballotbench {stored.tags['ballotbench.version']}")
    if "ballotbench.data" in stored.tags:
        echo(f"Data {stored.tags['ballotbench.data']}")
    for key, value in sorted(stored.params.items()):
        echo(f"  {key}: {value}")
    _print_joint(backtest.forecast, backtest.units, int(stored.params.get("seed", 0)))
    _print_coefficients(backtest.coefficients)


def _print_estimates(name: str, estimates: "pd.DataFrame", output_format: str) -> None:
    from ballotbench.render.tables.latex import latex_table

    if estimates.empty:
        return
    title = f"Least squares of {name} on {counted(estimates['elections'].iloc[0], 'election')}."
    method = (
        "Standard errors are clustered by election (jackknife); low to high is the 95% interval."
    )
    if estimates["se"].isna().any():
        method = "There are too few elections for standard errors."
    if output_format in ("table", "markdown", "latex"):
        estimates = estimates.drop(columns="elections").map(
            lambda value: "" if is_missing(value) else f"{value:z.3f}"
        )
        estimates["p_value"] = estimates["p_value"].replace("0.000", "<0.001")
    records = estimates.reset_index().to_dict("records")
    if output_format == "latex":
        echo(latex_table(records, title, [method]))
        return
    (echo if output_format == "table" else note)("\n" + paragraph(f"{title} {method}"))
    print_records(records, output_format)


def _print_joint(forecast: "Forecast", units: str, seed: int) -> None:
    from ballotbench.cli.score_output import print_luck
    from ballotbench.scoring.joint import joint_scores
    from ballotbench.scoring.postmortem import luck_checks

    if forecast.joint:
        echo(f"\nThe Democrats' {forecast.races.office.words.seats}, and the joint scores")
        headers = {
            "election": "election",
            "win_chance": "win",
            "electors": "mean",
            "electors_lo80": "lo80",
            "electors_hi80": "hi80",
            "electors_actual": "actual",
            "electors_crps": "crps",
            "energy": "energy",
            "variogram": "variogram",
        }
        print_table(joint_scores(forecast, seed=seed).reset_index().to_dict("records"), headers)
    print_luck(luck_checks(forecast.of_units(units)))


def _print_coefficients(coefficients: "pd.DataFrame") -> None:
    if coefficients.empty:
        return
    used = coefficients.loc[:, (coefficients.fillna(0) != 0).any()]
    echo(f"\nCoefficients over {len(coefficients)} folds")
    print_table(
        [
            {"term": term}
            | {name: f"{values.agg(name):8.3f}" for name in ("median", "min", "max")}
            | {"folds at 0": int((values == 0).sum())}
            for term, values in used.items()
        ]
    )
    if unused := coefficients.shape[1] - used.shape[1]:
        echo(f"{unused} more terms are 0 in every fold.")
