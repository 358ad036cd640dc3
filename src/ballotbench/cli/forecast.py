"""`ballotbench forecast`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import format_option, note, print_json, print_records, print_table, say
from ballotbench.cli.settings import forecaster_of, one_job, override_arguments

if TYPE_CHECKING:
    from ballotbench.validation.upcoming import Outlook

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
    from ballotbench.runs.jobs import explained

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


def _print_outlook(model: str, outlook: "Outlook") -> None:
    figures, college = outlook.summary, outlook.college
    table = outlook.table.dropna(subset="electors").astype({"electors": int}).sort_values("share")
    say(f"{model}: the Democratic two-party share in {outlook.election}, as of {outlook.as_of}\n")
    columns = ("unit", "electors", "share", "lo80", "hi80", "win_prob", "tipping_chance")
    rows = table.reset_index().rename(columns={"tipping": "tipping_chance"}).to_dict("records")
    print_table(rows, {name: name for name in columns})
    say(f"\nDemocrats win    {college.win:6.1%}")
    say(f"Republicans win  {college.loss:6.1%}")
    electors = "{electors:.0f} (80%: {electors_lo80}-{electors_hi80})".format(**figures)
    say(f"Tie              {college.tie:6.1%}")
    say(f"Democratic electors: {electors}, with {college.majority} to win")
    low, high = figures["national_lo80"], figures["national_hi80"]
    say(f"National share: {figures['national_share']:.1f} (80%: {low:.1f}-{high:.1f})")
    if not math.isnan(college.split):
        say(f"The loser of the popular vote wins: {college.split:.1%}")
        likeliest = (f"{unit} {chance:.0%}" for unit, chance in college.tipping.head(5).items())
        say(f"Tipping point: {', '.join(likeliest)}")
