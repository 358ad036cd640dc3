"""`ballotbench forecast` and `ballotbench campaign`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.output import echo, format_option, note, print_json, print_records, print_table
from ballotbench.cli.settings import forecaster_of, one_job, override_arguments
from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.core.text import odds

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.forecasts.seats import Seats
    from ballotbench.live.live_forecast import LiveForecast
    from ballotbench.offices.races import Races

_COLUMNS = ("election", "unit", "share", "lo80", "hi80", "lo95", "hi95", "win_prob", "sd", "df")
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(short_help="Forecast an election that has no results yet.")
@override_arguments
@format_option
@click.option("--page", type=_FILE, help="Write an HTML page.")
@click.option(
    "--given", multiple=True, metavar="UNIT=PARTY", help="Suppose a winner, as in PA=dem."
)
@click.option("--shift", default=0.0, metavar="POINTS", help="Add this to every Democratic share.")
@click.option("--draws-out", type=_FILE, help="Write the simulations as CSV, for `score`.")
def command(
    overrides: tuple[str, ...],
    config_dirs: tuple[str, ...],
    output_format: str,
    page: Path | None,
    given: tuple[str, ...],
    shift: float,
    draws_out: Path | None,
) -> None:
    """Forecast one election from the earlier ones and whatever is known of it so far.

    \b
    ballotbench forecast election=2028 data.dir=mine as_of=2028-10-15
    ballotbench forecast approval=-10 growth=2 --given PA=dem --shift -1
    """
    from ballotbench.runs.sweep.jobs import explained

    winners = dict(pair.rpartition("=")[::2] for pair in given)
    if "" in winners or len(winners) < len(set(given)):
        raise UserError("--given takes each unit once, with its party, as in --given PA=dem.")
    job = one_job(overrides, config_dirs, "forecast")
    values = job.config.values
    with explained(job.config.model):
        outlook = forecaster_of(job).forecast(values["election"], values["as_of"])
    for text in outlook.remarks:
        note(text)
    outlook = outlook.supposing(winners, shift)
    # These qualify the result, so they go wherever it does.
    basis = [*filter(None, [outlook.evidence]), *outlook.supposed]
    if draws_out:
        drawn = outlook.simulations().round(3).to_csv(index=False)
        write_files(draws_out.parent, {draws_out.name: drawn.encode()})
        note(f"Wrote {draws_out}.")
    table = outlook.table.reset_index().assign(date=outlook.as_of.isoformat())
    own = table.filter(regex=r"^(call|(q|lo|hi)[\d.]+)$")
    columns = dict.fromkeys([*_COLUMNS, *own, "electors", "tipping", "date"])
    rows = _records(table.reindex(columns=list(columns)))
    if output_format == "json":
        chances = {"electors_chances": outlook.college and outlook.college.chances}
        said = {"evidence": outlook.evidence, "condition_chance": outlook.condition_chance}
        print_json({**outlook.summary, **chances, **said, "notes": outlook.notes, "units": rows})
    elif output_format == "table":
        _print_outlook(job.config.model, outlook)
        for text in basis:
            echo(text)
    else:
        for text in basis:
            note(text)
        print_records(rows, output_format)
    if page:
        from ballotbench.render.pages import write_forecast_page

        title = values["name"] or f"{job.config.model}, as of {outlook.as_of}"
        write_forecast_page(str(title), outlook, page)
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
    ballotbench campaign election=2020 --unit PA
    """
    from ballotbench.readers.cells.units import parse_unit
    from ballotbench.runs.sweep.jobs import explained

    job = one_job(overrides, config_dirs, "forecast")
    values, unit = job.config.values, parse_unit(unit, job.setting.data.races)
    with explained(job.config.model):
        weeks = forecaster_of(job).weekly(values["election"], values["as_of"], unit)
    if "reason" in weeks:
        for reason, skipped in weeks.groupby("reason")["horizon"]:
            note(f"No forecast at {', '.join(map(str, skipped))} days: {reason}.")
        weeks = weeks[weeks["reason"].isna()].drop(columns="reason")
    counts = weeks[["election", "electors_lo80", "electors_hi80"]].dropna(axis="columns")
    rows = weeks.astype(dict.fromkeys(counts, int))
    if output_format != "table":
        print_records(_records(rows), output_format)
        return
    seats = job.setting.data.races.office.words.seats
    headers = {"as_of": "date", "horizon": "days", "win_chance": "win", "electors": seats}
    headers |= {"share": f"{unit} share", "lo80": "lo80", "hi80": "hi80"}
    if rows["lo80"].isna().all() or rows["win_chance"].isna().all():
        headers |= {"win_prob": f"{unit} win_prob", "call": f"{unit} call"}
    headers |= {name: name for name in ("rmse", "bias", "brier")}
    given = rows.dropna(axis="columns", how="all")
    shown = {key: title for key, title in headers.items() if key in given}
    if len(shown) == 2:
        raise UserError("This model gives only calls. Follow one state's, as in --unit PA.")
    echo(f"{job.config.model}: the Democrats in {rows['election'].iloc[0]}, week by week\n")
    print_table(_records(rows), shown)


def _records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    from ballotbench.backtesting.result import with_calls_in_words

    return list(with_calls_in_words(table).to_dict("records"))


def _print_outlook(model: str, outlook: "LiveForecast") -> None:
    figures, college, races = outlook.summary, outlook.college, outlook.forecast.races
    table = outlook.table.dropna(subset="electors").astype({"electors": int}).reset_index()
    what = "two-party share" if "share" in table else "chances" if "win_prob" in table else "wins"
    where = (
        outlook.election
        if races.national
        else f"{races.office.words.all_races} of {outlook.election}"
    )
    echo(f"{model}: the Democratic {what} in {where}, as of {outlook.as_of}\n")
    if len(table):
        level = "80" if "lo80" in table else next(iter(outlook.forecast.levels), "")
        columns = ["unit", *["electors"] * races.national, "share", f"lo{level}", f"hi{level}"]
        columns += ["win_prob", "call", "tipping_chance"]
        table = table.sort_values(table.filter(["share", "win_prob", "call"]).columns[0])
        table = table.rename(columns={"tipping": "tipping_chance"}).dropna(axis=1, how="all")
        print_table(_records(table), {name: name for name in columns if name in table})
        echo()
    if college:
        _print_seats(college, races)
    share, low, high = (figures[f"national_{name}"] for name in ("share", "lo80", "hi80"))
    if not math.isnan(share):
        interval = "" if math.isnan(low) else f" (80%: {low:.1f}-{high:.1f})"
        echo(f"National share: {share:.1f}{interval}")
    if not len(table):
        for chance in outlook.table.get("win_prob", ()):
            echo(f"Democrats win the popular vote: {chance:.1%}")
        echo("This model forecasts the nation alone, so it says nothing of the electors.")
    elif not college:
        echo(f"This model gives no odds, so the {races.office.words.seats} cannot be simulated.")
    elif len(college.tipping):
        if not math.isnan(college.split):
            echo(f"The loser of the popular vote wins: {college.split:.1%}")
        likeliest = (f"{unit} {chance:.0%}" for unit, chance in college.tipping.head(5).items())
        echo(f"Tipping point: {', '.join(likeliest)}")


def _print_seats(seats: "Seats", races: "Races") -> None:
    count = "{:.0f} (80%: {}-{})".format(seats.mean, *seats.interval(80))
    if not seats.needed:
        echo(f"Democratic {races.office.words.seats}: {count} of the {seats.total} contested")
        return
    verb = "win" if races.national else "in control"
    echo(f"Democrats {verb}    {odds(seats.win):>6}")
    echo(f"Republicans {verb}  {odds(seats.loss):>6}")
    if races.national:
        echo(f"Tie              {seats.tie:6.1%}")
    echo(f"Democratic {races.office.words.seats}: {count}, with {seats.majority} to win")
    if not races.national:
        even, party = (
            seats.total // 2,
            "Democratic" if seats.needed[0] < seats.needed[1] else "Republican",
        )
        echo("Not contested: {} Democratic and {} Republican".format(*seats.fixed))
        echo(f"{even}-{even}, which a {party} vice president decides: {seats.chances[even]:.1%}")
