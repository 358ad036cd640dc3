"""`ballotbench forecast` and `ballotbench campaign`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import echo, format_option, note, print_json, print_records, print_table
from ballotbench.cli.settings import forecaster_of, one_job, override_arguments

if TYPE_CHECKING:
    from ballotbench.backtesting.live import Outlook

_COLUMNS = ("election", "unit", "share", "lo80", "hi80", "lo95", "hi95", "win_prob", "sd", "df")


@click.command(short_help="Forecast an election that has no results yet.")
@override_arguments
@format_option
@click.option("--page", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML page.")
def command(
    overrides: tuple[str, ...], config_dirs: tuple[str, ...], output_format: str, page: Path | None
) -> None:
    """Forecast one election from the earlier ones and whatever is known of it so far.

    \b
    ballotbench forecast model=blend election=2028 data.dir=mine as_of=2028-10-15
    """
    from ballotbench.runs.sweep.jobs import explained

    job = one_job(overrides, config_dirs, "forecast")
    values = job.config.values
    with explained(job.config.model):
        outlook = forecaster_of(job).outlook(values["election"], values["as_of"])
    for text in outlook.notes:
        note(text)
    table = outlook.table.reset_index().assign(date=outlook.as_of.isoformat())
    rows = table[[*_COLUMNS, "electors", "tipping", "date"]].to_dict("records")
    if output_format == "json":
        chances = {"electors_chances": outlook.college.chances}
        print_json({**outlook.summary, **chances, "notes": outlook.notes, "units": rows})
    elif output_format == "table":
        _print_outlook(job.config.model, outlook)
    else:
        print_records(rows, output_format)
    if page:
        from ballotbench.report import write_forecast_page

        dated = f"As of {outlook.as_of}, {outlook.horizon} day(s) before the election."
        write_forecast_page(
            str(values["name"] or f"{job.config.model}, as of {outlook.as_of}"),
            outlook.forecast,
            page,
            seed=job.setting.seed,
            draws=values["draws"],
            notes=[dated, *outlook.notes],
        )
        note(f"Wrote {page}.")


@click.command(short_help="Follow a model's forecast week by week through one campaign.")
@override_arguments
@click.option("--unit", default="US", help="The state or district whose share to follow.")
@format_option
def campaign(
    overrides: tuple[str, ...], config_dirs: tuple[str, ...], unit: str, output_format: str
) -> None:
    """Print the win chance, the forecast and, where results exist, the errors of each week.

    \b
    ballotbench campaign model=blend election=2020 --unit PA
    """
    from ballotbench.readers.units import parse_unit
    from ballotbench.runs.sweep.jobs import explained

    job = one_job(overrides, config_dirs, "forecast")
    values, unit = job.config.values, parse_unit(unit, job.setting.data.races)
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
    echo(f"{job.config.model}: the Democrats in {rows['election'].iloc[0]}, week by week\n")
    headers = {"as_of": "date", "horizon": "days", "win_chance": "win", "electors": "electors"}
    headers |= {"share": f"{unit} share", "lo80": "lo80", "hi80": "hi80"}
    errors = ("rmse", "bias", "brier") if rows["rmse"].notna().any() else ()
    print_table(rows.to_dict("records"), headers | {name: name for name in errors})


def _print_outlook(model: str, outlook: "Outlook") -> None:
    figures, college = outlook.summary, outlook.college
    table = outlook.table.dropna(subset="electors").astype({"electors": int}).sort_values("share")
    echo(f"{model}: the Democratic two-party share in {outlook.election}, as of {outlook.as_of}\n")
    columns = ("unit", "electors", "share", "lo80", "hi80", "win_prob", "tipping_chance")
    rows = table.reset_index().rename(columns={"tipping": "tipping_chance"}).to_dict("records")
    print_table(rows, {name: name for name in columns})
    echo(f"\nDemocrats win    {college.win:6.1%}")
    echo(f"Republicans win  {college.loss:6.1%}")
    electors = "{electors:.0f} (80%: {electors_lo80}-{electors_hi80})".format(**figures)
    echo(f"Tie              {college.tie:6.1%}")
    echo(f"Democratic electors: {electors}, with {college.majority} to win")
    low, high = figures["national_lo80"], figures["national_hi80"]
    echo(f"National share: {figures['national_share']:.1f} (80%: {low:.1f}-{high:.1f})")
    if not math.isnan(college.split):
        echo(f"The loser of the popular vote wins: {college.split:.1%}")
        likeliest = (f"{unit} {chance:.0%}" for unit, chance in college.tipping.head(5).items())
        echo(f"Tipping point: {', '.join(likeliest)}")
