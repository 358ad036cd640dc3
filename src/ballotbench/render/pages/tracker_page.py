"""The page that follows one election's forecast through its campaign."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ballotbench.backtesting.result import with_calls_in_words
from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed, odds
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.render.pages.about import about_model
from ballotbench.render.pages.files import write_page
from ballotbench.render.pages.tracker_views import overall_view, race_name, race_views
from ballotbench.render.pages.upcoming import headline_contents
from ballotbench.render.pages.view import Json, Pool, View, round_for_page

if TYPE_CHECKING:
    from ballotbench.live.weekly import WeeklyForecasts

_MOST_POLLSTERS_NAMED = 30
_BUNDLED_CREDIT = (
    "Past results and polls come with ballotbench, from FiveThirtyEight (its polling under CC BY "
    "4.0), The Economist, electoral-vote.com, the Federal Election Commission, Jonathan Cervas and "
    "others. Its file data/README.md credits every source."
)


def write_tracker_page(
    track: "WeeklyForecasts",
    what_moved: Sequence[str],
    path: Path,
    title: str | None,
    model_name: str,
) -> None:
    """Write the page of a campaign: the latest forecast, what moved, and every race over time."""
    latest, races, pool = track.latest, track.data.races, Pool()
    dated = (
        f"As of {latest.as_of.day} {latest.as_of:%B %Y}, "
        f"{counted(latest.horizon, 'day')} before the election."
    )
    outcome = latest.result.sentence if latest.result else ""
    views = race_views(track)
    contents = {
        **headline_contents(latest.forecast, latest.college),
        "asOf": latest.as_of.isoformat(),
        "dated": dated,
        "evidence": " ".join(filter(None, [latest.evidence, outcome])),
        "notes": notices(track),
        "supposed": latest.supposed,
        "asides": {f"{counted(len(latest.remarks), 'note')} on how it was made": latest.remarks},
        "moved": what_moved,
        "gaps": track.gaps,
        "model": about_model(model_name, track.forecaster.model),
        "credits": _credits(track),
        "overall": overall_view(track).pooled(pool),
        "table": _table_of_races(track).pooled(pool),
        "races": [
            {"unit": unit, "name": race_name(track, unit), "view": view.pooled(pool)}
            for unit, view in views.items()
        ],
        "firstRace": first_race(track, [*views]),
    }
    title = title or f"The {track.election} {races.office.words.adjective} forecast"
    write_page(title, contents, pool, races, path, "tracker.html", "tracker.js")


def notices(track: "WeeklyForecasts") -> list[str]:
    """Return what qualifies every figure. A saved chart or table carries these too."""
    latest, lines = track.latest, [*track.latest.supposed]
    if latest.as_of != track.as_of:
        lines.append(f"This is the last forecast that the model could make. {track.gaps[-1]}")
    if track.election in track.data.elections:
        hindsight = "These forecasts were made after the election"
        if track.forecaster.setting.validation == "forward":
            lines.append(f"{hindsight}, from the data dated up to each week.")
        else:
            lines.append(f"{hindsight}, by a model that also learnt from any later elections.")
    if held_constant := sorted(track.forecaster.model.held_constant):
        lines.append(f"The model runs without {listed(held_constant)}.")
    return lines


def _credits(track: "WeeklyForecasts") -> list[str]:
    """Name the pollsters, the most frequent first, and the sources of any bundled data."""
    credits = []
    pollsters = track.polls["pollster"].dropna().value_counts().index.tolist()
    if pollsters:
        credits.append(f"The polls are by {listed(pollsters, _MOST_POLLSTERS_NAMED)}.")
    if track.data.races.office.name in SHIPPED_OFFICES:
        credits.append(_BUNDLED_CREDIT)
    return credits


def first_race(track: "WeeklyForecasts", units: Sequence[str]) -> str:
    """Return the race that the page opens on: the one followed, or else the closest with polls."""
    if track.unit in track.latest.forecast["unit"]:
        return track.unit
    table = track.latest.forecast.table.set_index("unit")
    is_polled = table.index.isin(track.polls["unit"])
    if is_polled.any():
        table = table[is_polled]
    if "win_prob" in table:
        return str((table["win_prob"] - 0.5).abs().idxmin())
    return units[0]


def _table_of_races(track: "WeeklyForecasts") -> View:
    """Return each race's latest figures and their moves in a week, the closest race first."""
    table = track.latest.forecast.table.set_index("unit")
    table = with_calls_in_words(table.reindex(columns=["share", "win_prob", "call", "actual"]))
    changes = ["share_change", "win_prob_change"]
    moves = track.change.movement.races[changes] if track.change else pd.DataFrame(columns=changes)
    table = table.join(moves.astype(float))
    table = table.assign(
        name=[race_name(track, unit) for unit in table.index],
        chance=100 * round_for_page(table["win_prob"].to_numpy(float), 6),
        chance_text=table["win_prob"].map(odds, na_action="ignore"),
        chance_change=100 * table["win_prob_change"],
        closeness=(table["win_prob"] - 0.5).abs().where(table.index != NATION, -1),
    )
    columns: list[Json] = [
        {"key": "name", "title": track.data.races.office.words.race.capitalize()},
        {"key": "chance", "title": "Dem. chance", "text": "chance_text", "savedDigits": 4},
        {"key": "chance_change", "title": "Chance, change", "digits": 1, "signed": True},
        {"key": "share", "title": "Dem. share", "digits": 1},
        {"key": "share_change", "title": "Share, change", "digits": 1, "signed": True},
        {"key": "call", "title": "Call"},
        {"key": "actual", "title": "Result", "digits": 1},
    ]
    columns = [column for column in columns if table[column["key"]].notna().any()]
    table = table.sort_values(["closeness", "name"]).reset_index()
    kept = ["unit", "chance_text", *(column["key"] for column in columns)]
    blanked = table.assign(
        **{name: table[name].astype(object).fillna("") for name in ("chance_text", "call")}
    )
    return View(tables={"units": {name: blanked[name] for name in kept}}, columns=columns)
