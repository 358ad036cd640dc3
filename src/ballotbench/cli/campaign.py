"""`ballotbench campaign`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.forecast import NATIONAL_FIGURES, records_of
from ballotbench.cli.output import (
    echo,
    format_option,
    is_verbose,
    note,
    paragraph,
    print_records,
    print_table,
    verbose_option,
)
from ballotbench.cli.settings import live_keywords, one_job, override_arguments
from ballotbench.core.errors import UserError
from ballotbench.offices.office import Office

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.api.tracking import Tracker


_DATE_HEADERS = {"as_of": "date", "horizon": "days"}
_RECENT_ROWS, _EARLIER_ROWS = 6, 8
"""The table has the latest weeks and a few of the earlier ones, so that it fits a screen."""


@click.command(
    "campaign", short_help="Follow a model's forecast week by week through one campaign."
)
@override_arguments
@click.option("--unit", default="US", help="The state or district whose share to follow.")
@click.option("--since", metavar="DATE", help="Start here, and not with the first evidence.")
@click.option(
    "--page", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML page to publish."
)
@format_option
@verbose_option
def command(
    overrides: tuple[str, ...],
    config_dirs: tuple[str, ...],
    unit: str,
    since: str | None,
    page: Path | None,
    output_format: str,
) -> None:
    """Forecast each week since the first evidence, and say what moved in the last one.

    A long table is cut to one screen. --verbose and the other formats have every week.

    \b
    ballotbench campaign election=2028 data.dir=mine --page tracker.html
    ballotbench campaign election=2020 --unit PA
    """
    from ballotbench.api.forecasting import track_campaign
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    if page:
        from ballotbench.render.pages.files import check_page_path

        check_page_path(page)
    job = one_job(overrides, config_dirs, "forecast")
    for name in NATIONAL_FIGURES:
        if job.config.values[name] is not None:
            raise UserError(f"{name} is one day's. Give its history in data.dir.")
    with explaining_model_errors(job.config.model):
        tracker = track_campaign(job.model, unit=unit, since=since, **live_keywords(job))
    for gap in tracker.gaps:
        note(paragraph(gap))
    if page:
        title = job.config.values["name"]
        tracker.write_page(page, str(title) if title else None, model_name=job.config.model)
        note(f"Wrote {page}.")
    weeks = _weeks_with_a_forecast(tracker.weeks)
    if output_format == "table":
        _print_summary(job.config.model, tracker, weeks, has_page=page is not None)
    else:
        for supposition in tracker.latest.supposed:
            note(supposition)
        print_records(records_of(weeks), output_format)


def _print_summary(model: str, tracker: "Tracker", weeks: "pd.DataFrame", has_page: bool) -> None:
    """Print the table of weeks, and under it what moved and what the forecast rests on."""
    headers = _headers(weeks, tracker.unit, tracker.data.races.office)
    if len(headers) == len(_DATE_HEADERS) and not has_page:
        raise UserError("This model gives only calls. Follow one state's, as in --unit PA.")
    shown = weeks if is_verbose() else _for_one_screen(weeks)
    contest = f"{tracker.election} {tracker.data.races.office.words.adjective} forecast"
    echo(f"{model}: the Democrats in the {contest}, week by week\n")
    print_table(records_of(shown), headers)
    if len(shown) < len(weeks):
        echo(f"These are {len(shown)} of the {len(weeks)} rows. --verbose shows them all.")
    echo()
    for text in (" ".join(tracker.what_moved), tracker.latest.evidence, *tracker.latest.supposed):
        if text:
            echo(paragraph(text))


def _for_one_screen(weeks: "pd.DataFrame") -> "pd.DataFrame":
    """Return the latest weeks, after evenly spaced earlier ones that begin with the first."""
    earlier_count = max(len(weeks) - _RECENT_ROWS, 0)
    step = max(math.ceil(earlier_count / _EARLIER_ROWS), 1)
    return weeks.iloc[[*range(0, earlier_count, step), *range(earlier_count, len(weeks))]]


def _weeks_with_a_forecast(weeks: "pd.DataFrame") -> "pd.DataFrame":
    """Drop the weeks that have a `reason` in place of their figures."""
    if "reason" in weeks:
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
    if weeks["share"].isna().all():  # With no share to follow, there is room for the seats' range.
        figures |= {"electors_lo80": "lo80", "electors_hi80": "hi80"}
    figures |= {"share": f"{unit} share", "lo80": "lo80", "hi80": "hi80"}
    if weeks["lo80"].isna().all() or weeks["win_chance"].isna().all():
        figures |= {"win_prob": f"{unit} win_prob", "call": f"{unit} call"}
    figures |= {name: name for name in ("rmse", "bias", "brier")}
    filled_columns = weeks.dropna(axis="columns", how="all")
    figures = {key: title for key, title in figures.items() if key in filled_columns}
    return _DATE_HEADERS | figures
