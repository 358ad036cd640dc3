"""Writing the report, for Python and for the command alike."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ballotbench.api.entries import entries_from_python, office_of, require_dict
from ballotbench.api.publishers import published_entries
from ballotbench.api.results import ForecastLike
from ballotbench.core.errors import UserError, check_choice
from ballotbench.leaderboard.entry import Entry


def write_report(
    entries: Mapping[str, ForecastLike],
    path: str | Path | None = "report.html",
    *,
    published: bool = False,
    featured: str | Sequence[str] = (),
    models: str | None = None,
    election: int | None = None,
    charts: str | Path | None = None,
    chart_format: str = "png",
    office: str | None = None,
) -> None:
    """Write the leaderboards and the charts as one HTML file that works offline.

    Args:
        entries: Backtests and published forecasts by name, with any schemes and horizons.
        path: The file. With None, only the `charts` are written.
        published: Add the professionals' final forecasts, once they are fetched.
        featured: The name of the entry that the page opens on, as with `--entry`, or several.
        models: Draw only the entries of these names in the charts, as in `"a,b"`.
        election: The election that the page opens on.
        charts: A folder in which to save the charts of that entry and election as images.
        chart_format: `png` or `svg`.
        office: Whose professionals to add. By default that of the entries, or the president.
    """
    if path is None and charts is None:
        raise UserError("There is nothing to write. Give a path, or a folder for the charts.")
    ready, _ = entries_from_python(require_dict(entries).items())
    if published:
        ready += final_published_entries(ready, office_of(ready, office))
    # Reversed, so that the user's entry wins over a publisher of the same name.
    by_name = {entry.name: entry for entry in reversed(ready)}
    featured_names = [featured] if isinstance(featured, str) else featured
    for name in featured_names:
        check_choice("entry", name, by_name)
    write_report_files(
        ready,
        path,
        featured=[by_name[name] for name in featured_names],
        models=models,
        election=election,
        charts=charts,
        chart_format=chart_format,
    )


def write_report_files(
    entries: Sequence[Entry],
    path: str | Path | None,
    *,
    featured: Sequence[Entry],
    models: str | None,
    election: int | None,
    charts: str | Path | None,
    chart_format: str,
) -> list[Path]:
    """Write the HTML report to `path` and its charts to the folder `charts`, if each is given.

    The options are those of `write_report`. The command shares this function, passing stored runs
    as the `entries`. Returns the files that were written.
    """
    from ballotbench.render.pages import Report  # The charting libraries are slow to load.

    report = Report(entries, featured=featured, models=models, election=election)
    for problem in report.problems:
        logging.getLogger("ballotbench").warning(f"No maps: {problem}")
    written = []
    if path is not None:
        report.write(path)
        written.append(Path(path))
    if charts is not None:
        written += report.save_charts(charts, chart_format)
    return written


def final_published_entries(entries: Sequence[Entry], office: str) -> list[Entry]:
    """Return the professionals' final forecasts, to be reported beside these entries."""
    schemes = [entry.validation for entry in entries if entry.horizon == 1]
    return published_entries([1], baseline_scheme(schemes), office)


def baseline_scheme(schemes: Sequence[str | None]) -> str:
    """Choose how to backtest the poll average that a report measures published forecasts by.

    A published forecast has no validation scheme, so its baseline follows the report's backtests:
    `forward` if they all are, and otherwise `loeo` (leave one election out). `schemes` are those of
    the entries at a horizon of one day, with None for one that is no backtest.
    """
    return "forward" if set(schemes) - {None} == {"forward"} else "loeo"
