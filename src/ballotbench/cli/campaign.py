"""`ballotbench campaign`."""

import click

from ballotbench.cli.output import format_option, note, print_records, print_table, say
from ballotbench.cli.settings import forecaster_of, one_job, override_arguments


@click.command(short_help="Follow a model's forecast week by week through one campaign.")
@override_arguments
@click.option("--unit", default="US", help="The state or district whose share to follow.")
@format_option
def command(
    overrides: tuple[str, ...], config_dirs: tuple[str, ...], unit: str, output_format: str
) -> None:
    """Print the win chance, the forecast and, where results exist, the errors of each week.

    \b
    ballotbench campaign model=blend election=2020 --unit PA
    """
    from ballotbench.data.unit_names import parse_unit
    from ballotbench.runs.jobs import explained

    unit = parse_unit(unit)
    job = one_job(overrides, config_dirs, "forecast")
    values = job.config.values
    with explained(job.config.model):
        weeks = forecaster_of(job).weekly(values["election"], values["as_of"], unit)
    if "reason" in weeks:
        for reason, skipped in weeks.groupby("reason")["horizon"]:
            note(f"No forecast at {', '.join(map(str, skipped))} days: {reason}.")
        weeks = weeks[weeks["reason"].isna()].drop(columns="reason")
    rows = weeks.astype(dict.fromkeys(["election", "electors_lo80", "electors_hi80"], int))
    if output_format != "table":
        print_records(rows.to_dict("records"), output_format)
        return
    say(f"{job.config.model}: the Democrats in {rows['election'].iloc[0]}, week by week\n")
    headers = {"as_of": "date", "horizon": "days", "win_chance": "win", "electors": "electors"}
    headers |= {"share": f"{unit} share", "lo80": "lo80", "hi80": "hi80"}
    errors = ("rmse", "bias", "brier") if rows["rmse"].notna().any() else ()
    print_table(rows.to_dict("records"), headers | {name: name for name in errors})
