"""The page of one forecast, from the same result that the terminal prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, is_missing
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import DRAWS, simulate
from ballotbench.render.pages.distributions import can_simulate_seats
from ballotbench.render.pages.entry_views import EntryViews
from ballotbench.render.pages.files import write_page
from ballotbench.render.pages.headline_figures import score_figures
from ballotbench.render.pages.upcoming import upcoming_contents
from ballotbench.render.pages.view import Json, Pool
from ballotbench.render.tables.postmortems import part_table
from ballotbench.scoring.account import Part, account
from ballotbench.scoring.postmortem import Postmortem

if TYPE_CHECKING:
    from ballotbench.live.live_forecast import LiveForecast


def write_forecast_page(
    name: str,
    forecast: "Postmortem | LiveForecast | Forecast",
    path: str | Path,
    *,
    seed: int = 0,
    draws: int | None = None,
    notes: Sequence[str] = (),
    title: str | None = None,
    about: str = "",
) -> None:
    """Write the page of one forecast.

    Args:
        name: What the forecast is called, on the page and in the files that are saved from it.
        forecast: What `score` or `forecast_election` returns, or a `Forecast` with its electors
            and any results.
        path: The HTML file.
        seed, draws: For simulating the seats: by default 20,000 with results, else 100,000.
            A `LiveForecast` has its own.
        notes: Sentences that stand under the title, as typed.
        title: The page's heading, which is by default the `name`.
        about: A sentence on whose forecast it is. By default the result's own is used.
    """
    if isinstance(forecast, Forecast) and not len(forecast):
        raise UserError("This forecast has no rows, so it has no page. Give one with a race in it.")
    pool = Pool()
    if isinstance(forecast, Postmortem):
        contents = _postmortem_contents(forecast)
        about = about or (forecast.made_by and f"The forecast is that of {forecast.made_by}")
        dates = {record["election"]: record.get("date") for record in forecast.elections}
        views = EntryViews(
            name,
            forecast.forecast,
            about,
            seed=seed,
            draws=draws,
            units=forecast.units,
            dates={year: str(day) for year, day in dates.items() if not is_missing(day)},
        )
    elif not isinstance(forecast, Forecast):
        contents = _live_contents(forecast, pool)
        about = about or (forecast.model and f"The forecast is that of the model {forecast.model}.")
        views = EntryViews(
            name,
            forecast.forecast,
            about,
            dates={forecast.election: forecast.as_of.isoformat()},
            upcoming={forecast.election: forecast.college},
            breakdowns={forecast.election: forecast.breakdown},
        )
    elif np.isnan(forecast["actual"]).all():
        year = forecast.elections[-1]
        draws = draws or DRAWS
        seats = None
        if can_simulate_seats(forecast, year):
            seats = simulate(forecast, year, draws=draws, seed=seed)
        contents = upcoming_contents(forecast.of_elections(year), seats, draws, seed, pool)
        views = EntryViews(name, forecast, about, seed=seed, draws=draws, upcoming={year: seats})
    else:
        contents = {"lede": "The forecast, and how it met the results."}
        views = EntryViews(name, forecast, about, seed=seed, draws=draws)
    contents["notes"] = [*notes, *contents.get("notes", ())]
    contents["entries"] = [views.pooled(pool)]
    contents["byline"] = about
    write_page(title or name, contents, pool, views.forecast.races, Path(path))


def usual_title(result: "Postmortem | LiveForecast") -> str:
    """Return a heading that names the office and the election, for a page that has no name."""
    adjective = result.forecast.races.office.words.adjective
    if not isinstance(result, Postmortem):
        return f"The {result.election} {adjective} forecast"
    if len(result.elections) > 1:
        return f"How good were these {adjective} forecasts of {result.span}?"
    return f"How good was this {result.span} {adjective} forecast?"


def _postmortem_contents(postmortem: Postmortem) -> Json:
    """Return the page's header and its full account of a scored forecast."""
    # A single election's scores already stand above its maps.
    is_pooled = len(postmortem.elections) > 1
    return {
        "lede": f"{postmortem.scope}.",
        "partial": postmortem.partial,
        "notes": postmortem.notes,
        "figures": score_figures(postmortem.scores, ["80", "95"]) if is_pooled else [],
        "figuresTitle": "Pooled over the elections" if is_pooled else "",
        "election": postmortem.elections[-1]["election"],
        "account": [_part_as_json(part) for part in account(postmortem)],
        "asides": {"How the file was read": postmortem.reading},
    }


def _part_as_json(part: Part) -> Json:
    """Return a section of the post-mortem with its cells as text, as the terminal formats them."""
    table = part_table(part)
    return {
        "title": part.title,
        "headers": [column.title for column in table.columns],
        "rows": [[text.strip() for text in row.texts(table.columns)] for row in table.rows],
        "lines": part.lines,
    }


def _live_contents(live: "LiveForecast", pool: Pool) -> Json:
    """Return the header of a live forecast's page: what it rests on, and who is favoured."""
    dated = f"As of {live.as_of}, {counted(live.horizon, 'day')} before the election."
    outcome = live.result.sentence if live.result else ""
    return {
        "evidence": " ".join(filter(None, [dated, live.evidence, live.hindsight, outcome])),
        "notes": live.supposed,
        "supposed": live.supposed,
        "asides": {f"{counted(len(live.remarks), 'note')} on how it was made": live.remarks},
        **upcoming_contents(live.forecast, live.college, live.draws, live.seed, pool),
    }
