"""`ballotbench show`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import (
    echo,
    is_verbose,
    note,
    office_option,
    paper_format_option,
    paragraph,
    print_described,
    prose_printer,
    verbose_option,
)
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed

if TYPE_CHECKING:
    from ballotbench.backtesting.result import Backtest
    from ballotbench.runs.store.stored_run import StoredRun


@click.command(short_help="Print one run: its scores, and whether they were luck.")
@click.argument("run")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write forecasts.csv, coefficients.csv, estimates.csv and any draws to this folder.",
)
@office_option
@paper_format_option
@verbose_option
def command(run: str, output: Path | None, office: str | None, output_format: str) -> None:
    """Print RUN, given by its name or the start of its id.

    --verbose adds its config, its joint scores and its coefficients. Any other --format than
    table prints only its least-squares estimates.
    """
    from ballotbench.core.files import write_files
    from ballotbench.leaderboard.trust import outdated_note
    from ballotbench.runs.store.record import readable_files
    from ballotbench.runs.store.store import Store

    stored = Store().find(run, office)
    backtest, _ = stored.load()
    if stored.outdated:
        print_prose = prose_printer(output_format)
        print_prose(paragraph(outdated_note(stored.name, stored.short_id)) + "\n")
    if output_format != "table":
        if backtest.estimates.empty:
            raise UserError(f"{stored.name} has no least-squares estimates. Leave out --format.")
        _print_estimates(stored, backtest, output_format)
    elif is_verbose():
        _print_whole(stored, backtest)
    else:
        _print_brief(stored, backtest)
    if output:
        write_files(output, readable_files(backtest))
        note(f"Wrote the tables to {output}.")


def _print_brief(stored: "StoredRun", backtest: "Backtest") -> None:
    """Print a stored run's scores, and whether luck explains its calls and its coverage."""
    from ballotbench.cli.run_tables import print_backtest
    from ballotbench.scoring.luck import luck_checks
    from ballotbench.scoring.wording import luck_in_words

    print_backtest(stored.name, backtest)
    echo()
    checks = luck_checks(backtest.forecast.of_units(backtest.units))
    for line in luck_in_words(checks, len(backtest.by_election)):
        echo(paragraph(line, "  "))
    additions = ["the config"]
    if backtest.forecast.joint:
        additions.append("the joint scores")
    if not backtest.coefficients.empty:
        additions.append("the coefficients")
    echo(f"Run {stored.short_id}. --verbose adds {listed(additions)}.")


def _print_whole(stored: "StoredRun", backtest: "Backtest") -> None:
    """Print the account of a stored run that `ballotbench show --verbose` gives.

    After its scores and config come the joint scores, which judge each election's map as a whole;
    the checks of whether its right calls and covered results are as many as its own probabilities
    imply; and its coefficients.
    """
    from ballotbench.cli.run_tables import print_backtest
    from ballotbench.cli.score_output import print_section
    from ballotbench.render.tables.backtests import coefficients_table, joint_scores_table
    from ballotbench.render.tables.postmortems import part_table
    from ballotbench.scoring.account import luck_parts
    from ballotbench.scoring.luck import luck_checks

    print_backtest(stored.name, backtest)
    echo(f"\nRun {stored.short_id}, by ballotbench {stored.tags['ballotbench.version']}")
    if "ballotbench.libraries" in stored.tags:
        echo(paragraph(f"Libraries {stored.tags['ballotbench.libraries']}", "  "))
    if "ballotbench.data" in stored.tags:
        echo(f"Data {stored.tags['ballotbench.data']}")
    for key, value in sorted(stored.params.items()):
        echo(f"  {key}: {value}")

    forecast = backtest.forecast
    if forecast.joint:
        print_section(joint_scores_table(forecast, seed=int(stored.params.get("seed", 0))))
    checks = luck_checks(forecast.of_units(backtest.units))
    for part in luck_parts(checks, len(backtest.by_election)):
        print_section(part_table(part))
    if not backtest.coefficients.empty:
        print_section(coefficients_table(backtest.coefficients))
    if not backtest.estimates.empty:
        _print_estimates(stored, backtest, "table")


def _print_estimates(stored: "StoredRun", backtest: "Backtest", output_format: str) -> None:
    """Print a run's least-squares estimates, with a caption that says if the run is outdated."""
    from ballotbench.render.tables.backtests import estimates_table

    name = f"{stored.name} (outdated)" if stored.outdated else stored.name
    records = backtest.estimates.reset_index().to_dict("records")
    if output_format == "table":
        echo()
    print_described(estimates_table(name, backtest.estimates), output_format, records)
