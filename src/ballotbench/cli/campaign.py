"""`ballotbench campaign`."""

from typing import TYPE_CHECKING

import click

from ballotbench.cli.forecast import NATIONAL_FIGURES, records_of
from ballotbench.cli.output import (
    echo,
    format_option,
    note,
    print_records,
    print_table,
    verbose_option,
)
from ballotbench.cli.settings import live_keywords, one_job, override_arguments
from ballotbench.core.errors import UserError
from ballotbench.offices.office import Office

if TYPE_CHECKING:
    import pandas as pd


@click.command(
    "campaign", short_help="Follow a model's forecast week by week through one campaign."
)
@override_arguments
@click.option("--unit", default="US", help="The state or district whose share to follow.")
@format_option
@verbose_option
def command(
    overrides: tuple[str, ...], config_dirs: tuple[str, ...], unit: str, output_format: str
) -> None:
    """Print the win chance, the forecast and, where results exist, the errors of each week.

    \b
    ballotbench campaign election=2020 --unit PA
    """
    from ballotbench.api.forecasting import follow_campaign
    from ballotbench.readers.cells.units import parse_unit
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    job = one_job(overrides, config_dirs, "forecast")
    for name in NATIONAL_FIGURES:
        if job.config.values[name] is not None:
            raise UserError(f"{name} is one day's. Give its history in data.dir.")
    with explaining_model_errors(job.config.model):
        weeks = follow_campaign(job.model, unit=unit, **live_keywords(job))
    weeks = _weeks_with_a_forecast(weeks)
    supposed = weeks["supposed"].iloc[0] if "supposed" in weeks else ""
    if output_format != "table":
        if supposed:
            note(supposed)
        print_records(records_of(weeks), output_format)
        return
    races = job.setting.data.races
    headers = _headers(weeks, parse_unit(unit, races), races.office)
    echo(f"{job.config.model}: the Democrats in {weeks['election'].iloc[0]}, week by week\n")
    print_table(records_of(weeks), headers)
    if supposed:
        echo(supposed)


def _weeks_with_a_forecast(weeks: "pd.DataFrame") -> "pd.DataFrame":
    """Drop the weeks of a campaign that the model could not forecast, and tell the user why.

    Such a week's row has a `reason` in place of its figures.
    """
    if "reason" in weeks:
        for reason, horizons in weeks.groupby("reason")["horizon"]:
            note(f"No forecast at {', '.join(map(str, horizons))} days: {reason}.")
        weeks = weeks[weeks["reason"].isna()].drop(columns="reason")
    # The gaps in those weeks had turned whole numbers into floats.
    whole_numbers = weeks[["election", "electors_lo80", "electors_hi80"]].dropna(axis="columns")
    return weeks.astype(dict.fromkeys(whole_numbers, int))


def _headers(weeks: "pd.DataFrame", unit: str, office: Office) -> dict[str, str]:
    """Choose the columns of the week-by-week table, and return their titles by column name.

    Models give different figures, so the empty columns are left out. `win_chance` is the chance of
    winning the whole election, and `win_prob` that of winning the `unit` being followed. The latter
    is shown only if the model gives no interval or no overall chance.
    """
    figures = {"win_chance": "win"}
    # In the Senate a tie is likely enough that the chance of a win means little without it.
    if office.vice_president_breaks_ties and (weeks["tie_chance"] > 0).any():
        figures["tie_chance"] = "tie"
    figures["electors"] = office.words.seats
    figures |= {"share": f"{unit} share", "lo80": "lo80", "hi80": "hi80"}
    if weeks["lo80"].isna().all() or weeks["win_chance"].isna().all():
        figures |= {"win_prob": f"{unit} win_prob", "call": f"{unit} call"}
    figures |= {name: name for name in ("rmse", "bias", "brier")}
    filled_columns = weeks.dropna(axis="columns", how="all")
    figures = {key: title for key, title in figures.items() if key in filled_columns}
    if not figures:
        raise UserError("This model gives only calls. Follow one state's, as in --unit PA.")
    return {"as_of": "date", "horizon": "days"} | figures
