"""The page of one forecast, from the same result that the terminal prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ballotbench.core.text import cell, counted
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import DRAWS, Seats, simulate
from ballotbench.render.pages import ahead
from ballotbench.render.pages.entry import Detail, score_figures
from ballotbench.render.pages.files import write_page
from ballotbench.render.pages.odds import is_joint
from ballotbench.render.pages.view import Json, Pool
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
) -> None:
    """Write the page of one forecast.

    Args:
        name: The title. The `notes` stand under it, as typed.
        forecast: What `score` or `forecast_election` returns, or a `Forecast` with its electors
            and any results.
        path: The HTML file.
        seed, draws: For simulating the seats: by default 20,000 with results, else 100,000.
            A `LiveForecast` has its own.
    """
    pool = Pool()
    made = forecast if isinstance(forecast, Forecast) else forecast.forecast
    if isinstance(forecast, Postmortem):
        page = _postmortem(forecast)
        detail = Detail(name, made, seed=seed, draws=draws, units=forecast.units)
    elif not isinstance(forecast, Forecast):
        page = _outlook(forecast) | _ahead(
            made, forecast.college, forecast.draws, forecast.seed, pool
        )
        detail = Detail(name, made, ahead={forecast.election: forecast.college})
    elif np.isnan(made["actual"]).all():
        year, draws = made.elections[-1], draws or DRAWS
        seats = simulate(made, year, draws=draws, seed=seed) if is_joint(made, year) else None
        page = _ahead(made.of_elections(year), seats, draws, seed, pool)
        detail = Detail(name, made, seed=seed, draws=draws, ahead={year: seats})
    else:
        page = {"lede": "The forecast, and how it met the results."}
        detail = Detail(name, made, seed=seed, draws=draws)
    page |= {"notes": [*notes, *page.get("notes", ())], "entries": [detail.pooled(pool)]}
    write_page(name, page, pool, made.races, Path(path))


def _postmortem(found: Postmortem) -> Json:
    several = len(found.elections) > 1
    return {
        "lede": f"{found.scope}.",
        "partial": found.partial,
        "notes": found.notes,
        "figures": score_figures(found.scores, ["80", "95"]) if several else [],
        "figuresTitle": "Pooled over the elections" * several,
        "election": found.elections[-1]["election"],
        "account": [_part(part) for part in account(found)],
        "asides": {"How the file was read": found.reading},
    }


def _part(part: Part) -> Json:
    headers = part.headers or {key: key for record in part.records for key in record}
    return {
        "title": part.title,
        "headers": list(headers.values()),
        "rows": [[cell(key, row.get(key)).strip() for key in headers] for row in part.records],
        "lines": part.lines,
    }


def _outlook(outlook: "LiveForecast") -> Json:
    dated = f"As of {outlook.as_of}, {counted(outlook.horizon, 'day')} before the election."
    return {
        "evidence": f"{dated} {outlook.evidence}",
        "notes": outlook.supposed,
        "asides": {f"{counted(len(outlook.remarks), 'note')} on how it was made": outlook.remarks},
    }


def _ahead(forecast: Forecast, seats: Seats | None, draws: int, seed: int, pool: Pool) -> Json:
    what_if = seats and ahead.what_if(forecast, seats, draws, seed, pool)
    return ahead.lead(forecast, seats) | {"whatIf": what_if}
