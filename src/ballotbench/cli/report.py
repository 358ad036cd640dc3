"""`ballotbench report`."""

from pathlib import Path

import click

from ballotbench.cli.output import echo, office_option
from ballotbench.core.errors import UserError
from ballotbench.offices import DEFAULT_OFFICE


@click.command(short_help="Write the leaderboard and its charts as one HTML file.")
@click.option(
    "-o",
    "--output",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="The page to write (default: report.html, or none with --charts).",
)
@click.option("--published", is_flag=True, help="Add the professionals' final forecasts.")
@click.option(
    "--entry",
    "featured",
    metavar="NAME",
    multiple=True,
    help="Open on this entry, even one inside a folded sweep. May be repeated.",
)
@click.option("--model", "models", metavar="NAMES", help="Chart only these models, as in a,b.")
@click.option("--election", type=int, metavar="YEAR", help="Open on this election.")
@click.option(
    "--charts",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the charts of that entry and election as images in this folder.",
)
@click.option("--chart-format", type=click.Choice(["png", "svg"]), help="Default: png.")
@office_option
def command(
    office: str | None,
    path: Path | None,
    published: bool,
    featured: tuple[str, ...],
    models: str | None,
    election: int | None,
    charts: Path | None,
    chart_format: str | None,
) -> None:
    """Write the stored runs as one HTML file that works offline. Nothing is refitted."""
    from ballotbench.api.reporting import (
        baseline_scheme,
        final_published_entries,
        write_report_files,
    )
    from ballotbench.cli.entries import find_entries, no_runs_message, runs_for, stored_entries
    from ballotbench.render.pages.files import check_page_path
    from ballotbench.runs.store.store import Store

    if chart_format and not charts:
        raise UserError("--chart-format is for saved images. Give their folder with --charts DIR.")
    if path:
        check_page_path(path)
    elif not charts:
        path = Path("report.html")

    store = Store()
    office_name = office or DEFAULT_OFFICE
    runs = runs_for(store, office_name)
    if not runs and not published:
        raise UserError(no_runs_message(store, office, "Make one with `ballotbench run{keys}`."))
    validation = baseline_scheme([run.validation for run in runs if run.horizon == 1])
    entries = stored_entries(runs, validation)
    if published:
        entries += final_published_entries(entries, office_name)

    # A featured entry that is in the report already must not be in it twice.
    by_key = {entry.id or entry.name: entry for entry in entries}
    featured_entries = [
        by_key.setdefault(entry.id or entry.name, entry)
        for entry in find_entries(featured, store, office=office_name)
    ]
    written = write_report_files(
        list(by_key.values()),
        path,
        featured=featured_entries,
        models=models,
        election=election,
        charts=charts,
        chart_format=chart_format or "png",
    )
    for file in written:
        echo(f"Wrote {file}")
