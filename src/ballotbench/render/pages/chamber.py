"""The whole of a chamber: the races on the map, and the seats that no race decides."""

import numpy as np

from ballotbench.offices.office import Office
from ballotbench.render.charts import odds as charts
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.view import Caption, View

_GROUPS = (
    "Democratic, no race",
    "Democrat favoured",
    "Toss-up",
    "Republican favoured",
    "Republican, no race",
)


def without_a_race(office: Office) -> str:
    """Say why some seats have no race, as in "the seats that are not up"."""
    return "not up or uncontested" if office.has_seat_classes else "uncontested"


def add_chamber(view: View, table: RaceTable) -> None:
    """Add the bar of all the chamber's seats, if the forecast calls every race that decides one."""
    races, [year] = table.forecast.races, table.forecast.elections
    dem_fixed, rep_fixed = races.fixed(year)
    if not dem_fixed + rep_fixed:
        return
    dem, even, rep = (
        int(np.nansum(table["electors"][table["favourite"] == side]))
        for side in ("Democrat", "Toss-up", "Republican")
    )
    counts = np.array([dem_fixed, dem, even, rep, rep_fixed])
    total = int(counts.sum())
    needed = races.needed(year, total)
    if needed is None:
        return

    names = np.array(_GROUPS)
    has_seats, ends = counts > 0, counts.cumsum()
    bar = {"group": names, "seats": counts, "start": ends - counts, "end": ends}
    view.tables["chamber"] = {key: column[has_seats] for key, column in bar.items()}
    view.tables["majority"] = {"at": [needed[0]], "label": [f"Democrats need {needed[0]}"]}
    view.captions["chamber"] = Caption(
        f"{dem_fixed + rep_fixed} of the {total} {races.office.words.seats} "
        f"are {without_a_race(races.office)}",
        f"The Democrats start from {dem_fixed}, and the Republicans from {rep_fixed}. "
        "The races on the maps decide the rest.",
        charts.chamber(tuple(np.where(has_seats, names, "").tolist())),
    )
