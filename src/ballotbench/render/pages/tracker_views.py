"""A campaign's charts with their captions and tables: the overall ones, and each race's."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed, odds
from ballotbench.forecasts.seats import seats_won
from ballotbench.live.poll_points import AVERAGE, POLL, POOL
from ballotbench.render.charts.over_time import chance_over_time, seats_over_time, share_over_time
from ballotbench.render.pages.distributions import mean_seats_text
from ballotbench.render.pages.view import Caption, Table, View

if TYPE_CHECKING:
    from ballotbench.live.weekly import WeeklyForecasts

_OUTCOMES = {"win_chance": "Democrats", "tie_chance": "Tie", "loss_chance": "Republicans"}
_LEAST_TIE_DRAWN = 0.02
"""A tie that never had this chance gets no line."""
_WHAT_POINTS_ARE = {
    POLL: "A circle is one poll as published, on its day of release.",
    POOL: "A diamond is the adjusted mean of one week's new polls, which may be only one.",
    AVERAGE: "A square is a polling average as it stood that week.",
}
_BAND = "The band is the 80% interval."


def overall_view(track: "WeeklyForecasts") -> View:
    """Return the charts `chance` and `seats`, as far as the model and the office have them."""
    latest, words = track.latest, track.data.races.office.words
    seats = latest.college
    if seats is None:
        return View()
    weeks = _weeks_to_draw(track)
    table = {
        "date": weeks["as_of"],
        "is_forecast": weeks["electors"].notna(),
        "seats": weeks["electors"].round(2),
        "low": weeks["electors_lo80"],
        "high": weeks["electors_hi80"],
        **{outcome: weeks[column] for column, outcome in _OUTCOMES.items()},
    }
    to_win = {f"{seats.majority} to win": seats.majority} if seats.majority else {}
    marks = _marks(to_win, seats_won(latest.forecast), "g")
    view = View(tables={"weeks": table, "marks": marks})
    if seats.needed:
        outcomes = [*_OUTCOMES.values()]
        if weeks["tie_chance"].max() < _LEAST_TIE_DRAWN:
            outcomes.remove("Tie")
        view.captions["chance"] = Caption(
            f"The chance of {words.democratic_victory} is {odds(seats.win)}",
            "Each week's forecast uses no poll that came out after its day.",
            chance_over_time(tuple(outcomes)),
        )
    view.captions["seats"] = Caption(
        f"The Democrats can expect {mean_seats_text(seats)} of {seats.total} {words.seats}",
        f"The line is the mean of the simulations. {_BAND}",
        seats_over_time(words.seats, len(marks["label"]) > 0),
    )
    return view


def race_views(track: "WeeklyForecasts", only: str | None = None) -> dict[str, View]:
    """Return the charts `share` and `race_chance` of each forecast unit, or of `only` one."""
    forecasts = dict(list(track.races.groupby("unit", sort=False)))
    points = track.polls
    if track.since:
        points = points[points["date"].dt.date >= track.since]
    polls = dict(list(points.groupby("unit")))
    units = [*forecasts]
    # An office with no national vote still has national polls, which move all its races.
    if NATION in polls and NATION not in forecasts:
        units.append(NATION)
    if only is not None:
        units = [unit for unit in units if unit == only]
    no_forecasts, no_polls = track.races.iloc[:0], track.polls.iloc[:0]
    days = _weeks_to_draw(track)["as_of"]
    views = {}
    for unit in map(str, units):
        weeks = forecasts.get(unit, no_forecasts).set_index("as_of").reindex(days)
        views[unit] = _race_view(track, unit, weeks, polls.get(unit, no_polls))
    return views


def _weeks_to_draw(track: "WeeklyForecasts") -> pd.DataFrame:
    """Return the weeks from the first that has a forecast. Later ones without are gaps."""
    return track.weeks[track.weeks["as_of"] >= track.races["as_of"].iloc[0]]


def race_name(track: "WeeklyForecasts", unit: str) -> str:
    """Return a unit's name in a list of races."""
    races = track.data.races
    if unit != NATION:
        return races.name(unit)
    return "National vote" if races.office.has_national_vote else "National polls"


def _race_view(
    track: "WeeklyForecasts", unit: str, weeks: pd.DataFrame, polls: pd.DataFrame
) -> View:
    # A tenth of a point is all that the page shows, and keeps hundreds of races small.
    chance = weeks["win_prob"].round(3)
    tables: dict[str, Table] = {
        "weeks": {
            "date": weeks.index,
            "is_forecast": weeks["unit"].notna(),
            "share": weeks["share"].round(1),
            "low": weeks["lo80"].round(1),
            "high": weeks["hi80"].round(1),
            "Democrats": chance,
        },
        "polls": {
            "date": polls["date"].dt.strftime("%Y-%m-%d"),
            "kind": polls["kind"],
            "share": polls["share"].round(1),
            "source": [
                _source(*row) for row in polls[["kind", "pollster", "sample_size"]].to_numpy()
            ],
        },
        "marks": _marks({"Even": 50}, track.latest.figure(unit, "actual"), ".1f"),
    }
    name = race_name(track, unit)
    view = View(tables=tables)
    view.captions["share"] = _share_caption(track, unit, weeks, polls)
    latest_chance = track.latest.figure(unit, "win_prob")
    if not np.isnan(latest_chance):
        view.captions["race_chance"] = Caption(
            f"{name}: the Democrat's chance is {odds(latest_chance)}",
            "It is the chance of coming first on election day, as it looked in each week.",
            chance_over_time(("Democrats",)),
        )
    return view


def _share_caption(
    track: "WeeklyForecasts", unit: str, weeks: pd.DataFrame, polls: pd.DataFrame
) -> Caption:
    """Return the chart of a race's share, with a note that says what its points are."""
    name, share = race_name(track, unit), track.latest.figure(unit, "share")
    counts = polls["kind"].value_counts()
    kinds = tuple(kind for kind in _WHAT_POINTS_ARE if kind in counts)
    notes = [_WHAT_POINTS_ARE[kind] for kind in kinds] or ["It has no polls in these weeks."]
    if kinds and not track.latest.evidence:
        notes.append("This model does not read the polls.")
    if not np.isnan(share):
        title = f"{name}: the Democrat is forecast to get {share:.1f}% of the two-party vote"
        band = [_BAND] if weeks["lo80"].notna().any() else []
        notes = ["The line is each week's forecast of election day.", *band, *notes]
    elif kinds:
        title = f"{name}: {listed([counted(counts[kind], kind) for kind in kinds])}"
        notes.append("There is no forecast of this share.")
    else:
        return Caption(f"{name} has no polls, and this model forecasts no shares.")
    return Caption(title, " ".join(notes), share_over_time(kinds))


def _source(kind: str, pollster: object, sample_size: float) -> str:
    """Return what a point is, for its tooltip, such as "Acme, 800 people"."""
    name = pollster if isinstance(pollster, str) and pollster else f"A {kind}"
    return name if pd.isna(sample_size) else f"{name}, {sample_size:,.0f} people"


def _marks(thresholds: dict[str, int], result: float, number_format: str) -> Table:
    """Return the table of a chart's level lines: thresholds by their labels, and any result."""
    rows = [(label, float(at), False) for label, at in thresholds.items()]
    if not np.isnan(result):
        rows.append((f"Result: {result:{number_format}}", result, True))
    table = pd.DataFrame(rows, columns=["label", "at", "is_result"])
    return {name: table[name].tolist() for name in table.columns}
