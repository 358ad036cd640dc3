"""`ballotbench report`."""

from pathlib import Path

import click

from ballotbench.cli.output import echo, note, office_option
from ballotbench.core.errors import UserError


@click.command(short_help="Write the leaderboard and its charts as one HTML file.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="The page to write (default: report.html, or none with --charts).",
)
@click.option("--published", is_flag=True, help="Add the professionals' final forecasts.")
@click.option(
    "--entry",
    "wanted",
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
    output: Path | None,
    published: bool,
    wanted: tuple[str, ...],
    models: str | None,
    election: int | None,
    charts: Path | None,
    chart_format: str | None,
) -> None:
    """Write the stored runs as one HTML file that works offline. Nothing is refitted."""
    from ballotbench.api.entries import published_entries
    from ballotbench.cli.entries import find_entries, runs_for, stored_entries
    from ballotbench.render.pages import Report
    from ballotbench.render.pages.files import check_page_path
    from ballotbench.runs.store.store import Store

    if chart_format and not charts:
        raise UserError("--chart-format is for saved images. Give their folder with --charts DIR.")
    if output:
        check_page_path(output)
    store, key = Store(), f" office={office}" * bool(office)
    runs = runs_for(store, office := office or "president")
    if not runs and not published:
        raise UserError(
            f"There are no runs{f' for {office}' * bool(key)} in {store}. "
            f"Make one with `ballotbench run{key}`."
        )
    schemes = {run.validation for run in runs if run.horizon == 1} - {None}
    validation = "forward" if schemes == {"forward"} else "loeo"
    found = stored_entries(runs, validation)
    found += published_entries([1], validation, office) if published else []
    entries = {entry.id or entry.name: entry for entry in found}
    named = find_entries(wanted, store, office=office)
    featured = [entries.setdefault(one.id or one.name, one) for one in named]

    report = Report(entries.values(), featured=featured, models=models, election=election)
    for problem in report.problems:
        note(f"No maps: {problem}")
    if output or not charts:
        report.write(output := output or Path("report.html"))
        echo(f"Wrote {output}")
    if charts:
        for path in report.save_charts(charts, chart_format or "png"):
            echo(f"Wrote {path}")
