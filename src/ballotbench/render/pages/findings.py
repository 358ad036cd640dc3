"""What one election's races show: a caption for each chart, or why there is no chart."""

from collections import defaultdict

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.text import counted, listed, percent
from ballotbench.forecasts.seats import Seats
from ballotbench.render.charts import maps
from ballotbench.render.charts import races as charts
from ballotbench.render.pages.race_table import MARGIN, TWO_PARTY, RaceTable
from ballotbench.render.pages.tiles import Layout
from ballotbench.render.pages.view import Caption, View

NO_CHANCES = Caption("This forecast gives no odds on who wins a race.")
_NO_SHARES = Caption("This forecast gives no vote shares for the races.")
_CONFIDENCE_BANDS = ("50-60%", "60-70%", "70-80%", "80-90%", "90-99%", "99%+")
_CONFIDENCE_BOUNDS = (0.6, 0.7, 0.8, 0.9, 0.99)
_BY_FORECAST = "isValid(datum.own) ? datum.own : (datum.low + datum.high) / 2"
"""A Vega expression to sort races by: the forecast, or else the middle of its interval."""
_MOST_TIPPING_POINTS = 10
_MOST_INTERVALS = 60
_MOST_UNITS_IN_A_TOOLTIP = 60
_LONGEST_BAR_LABEL = 24


def add_forecast_maps(view: View, table: RaceTable, tiles: Layout) -> None:
    """Add the maps of the forecast shares and chances, or of the favourites if it has neither."""
    view.captions["share_map"] = _share_map(table, tiles)
    view.captions["chance_map"] = _chance_map(table, tiles)
    if table.has("favourite") and not table.has("win_prob") and not table.has("own"):
        democratic = (table["favourite"] == "Democrat").sum()
        view.captions["favourite_map"] = Caption(
            f"It calls {democratic} of {counted(len(table.forecast), 'race')} for the Democrat",
            f"Who is forecast to win. {tiles.note}",
            maps.favourite_map(tiles.shape),
        )


def _share_map(table: RaceTable, tiles: Layout) -> Caption:
    """Return the map of forecast shares or margins, headed by the closest race.

    `own` is the forecast as it was published. If that is only a share of all votes, third parties
    hide who leads, so a sentence is returned in place of the map.
    """
    if table.has("share"):
        basis = TWO_PARTY
        lead = table["share"] - 50
        chart = maps.share_map(tiles.shape)
    elif table.basis is MARGIN:
        basis = MARGIN
        lead = table["own"]
        chart = maps.margin_map(tiles.shape)
    elif table.has("own"):
        return Caption("A share of all votes alone does not say who leads.")
    else:
        return _NO_SHARES
    closest = table["name"][np.nanargmin(np.abs(lead))]
    return Caption(
        f"{closest} is the closest race in the forecast",
        f"The Democrat's forecast {basis.measure}. {tiles.note}",
        chart,
    )


def _chance_map(table: RaceTable, tiles: Layout) -> Caption:
    """Return the map of win probabilities, naming the races in doubt from the closest."""
    if not table.has("win_prob"):
        return NO_CHANCES
    from_even = np.abs(table["win_prob"] - 0.5)
    closest_first = table["unit"][from_even.argsort()].tolist()
    in_doubt = closest_first[: (from_even <= 0.25).sum()]
    note = "The Democrat's chance of winning. In doubt means from 25% to 75%"
    if in_doubt:
        note += f": {listed(in_doubt, 12)}"
    return Caption(
        f"The forecast leaves {counted(len(in_doubt), 'race')} in real doubt",
        f"{note}. {tiles.uncontested_note}".strip(),
        maps.chance_map(tiles.shape),
    )


def intervals_caption(table: RaceTable, order: str = _BY_FORECAST) -> Caption:
    """Return the chart of each race's intervals, headed by how many results fell inside.

    The count is of the scored races alone, so that it agrees with the coverage shown elsewhere,
    although districts are drawn too. `order` is the Vega expression that sorts the races, highest
    first.
    """
    if not table.levels:
        return Caption("This forecast gives no intervals.")
    is_inside = table["covered"] == "Inside"
    is_judged = is_inside | (table["covered"] == "Outside")
    inside = int((is_inside & table.is_scored).sum())
    judged = int((is_judged & table.is_scored).sum())
    left_out = int((is_judged & ~table.is_scored).sum())

    level = table.inner_level
    title = "The range of each race"
    if judged:
        title = f"{inside} of {counted(judged, 'result')} fell inside the {level}% interval"
    note = f"Bars are the {level}% intervals of the {table.basis.measure}"
    if table.outer_level != level:
        note += f", and their faint ends the {table.outer_level}%"
    note += "."
    if is_judged.any():
        note += " Dots are results, orange if outside."
    if left_out:
        note += f" The count leaves out {left_out} that the scores do not cover."

    # The forecast (`own`) and the result (`own_actual`) are each marked if some bar has one.
    has_bar = ~np.isnan(table["low"])
    marked = tuple(key for key in ("own", "own_actual") if not np.isnan(table[key][has_bar]).all())
    most_races = None
    if has_bar.sum() > _MOST_INTERVALS:
        most_races = _MOST_INTERVALS
        note += f" Only the {most_races} closest races are drawn."
    chart = charts.intervals(table.basis.measure, table.basis.even, order, marked, most_races)
    return Caption(title, note, chart)


def add_errors(view: View, table: RaceTable, tiles: Layout) -> None:
    """Add the map of the errors, and the plot of results against forecasts."""
    has_error = table.is_scored & ~np.isnan(table["error"])
    if not has_error.any():
        view.captions["error_map"] = view.captions["scatter"] = _NO_SHARES
        return
    worst = int(np.nanargmax(np.where(has_error, np.abs(table["error"]), np.nan)))
    # The plot names the race with the largest miss, which it finds by the column `worst`.
    is_worst = np.arange(len(has_error)) == worst
    view.tables["units"] = {**view.tables["units"], "worst": is_worst.astype(int)}
    view.captions["error_map"] = _error_map(table, has_error, tiles)
    view.captions["scatter"] = _scatter(table, worst)


def _error_map(table: RaceTable, has_error: Array, tiles: Layout) -> Caption:
    """Return the map of errors, headed by the party that more of the scored races overrated."""
    errors = table["error"][has_error]
    too_republican, too_democratic = (errors < 0).sum(), (errors > 0).sum()
    races = table.forecast.races
    only_states = races.group("states")[table.forecast.units[has_error]].all()
    among = counted(len(errors), races.office.words.race if only_states else "race")
    if too_democratic > too_republican:
        title = f"Too Democratic in {too_democratic} of {among}"
    elif too_republican > too_democratic:
        title = f"Too Republican in {too_republican} of {among}"
    elif too_republican:
        title = f"Too Democratic in {too_democratic} of {among}, and too Republican in as many"
    else:
        title = "The errors"
    basis = TWO_PARTY if table.has("share") else table.basis
    measure = f"half the {basis.measure}" if basis is MARGIN else f"the {basis.measure}"
    note = f"Forecast minus result, in points of {measure}. {tiles.uncontested_note}".strip()
    return Caption(title, note, maps.error_map(tiles.shape))


def _scatter(table: RaceTable, worst: int) -> Caption:
    """Return the plot of results against forecasts, headed by the miss in the row `worst`."""
    basis = TWO_PARTY if table.has("share") else table.basis
    # Without a two-party share, we plot the forecast and the result as published (`own`).
    forecast_key, result_key = ("share", "actual") if table.has("share") else ("own", "own_actual")
    # The miss is given in the plot's units, in which a margin's is twice its scored error.
    miss = table[forecast_key][worst] - table[result_key][worst]
    if np.isnan(miss):
        miss = table["error"][worst]
    title = f"The largest miss was {table['name'][worst]}, by {abs(miss):.1f} points"
    if basis is MARGIN:
        title += " of margin"
    note = "Below the dashed line, the forecast was too Democratic."
    if (table["electors"] > 1).any():
        note = f"Circles are sized by {table.forecast.races.office.words.seats}. {note}"
    return Caption(title, note, charts.scatter(basis.measure, forecast_key, result_key))


def calls_caption(table: RaceTable, tiles: Layout) -> Caption:
    """Return the map of right and missed calls, headed by the misses with the most seats.

    The map also shows races that are not scored, such as districts. Their misses are named apart,
    so that the count agrees with the accuracy shown elsewhere.
    """
    if not table.has("call"):
        return Caption("This forecast calls no winners.")
    missed = np.flatnonzero(table["call"] == "Missed")
    missed = missed[np.argsort(-table["electors"][missed], kind="stable")]
    scored_misses = missed[table.is_scored[missed]]
    unscored_misses = missed[~table.is_scored[missed]]

    notes = []
    if len(scored_misses):
        title = f"It missed {listed(table['name'][scored_misses].tolist(), 3)}"
        wrong = f"Wrong in {counted(len(scored_misses), 'race')}"
        seats = int(np.nansum(table["electors"][scored_misses]))
        if seats > len(scored_misses):
            wrong += f", worth {seats} {table.forecast.races.office.words.seats}"
        notes.append(f"{wrong}.")
    elif len(unscored_misses):
        title = "It missed no call that is scored"
    else:
        title = "It missed no call"
    if len(unscored_misses):
        units = listed(table["unit"][unscored_misses].tolist())
        notes.append(f"Outside the scores, it missed {units}.")
    notes.append("An exact toss-up is no call.")
    return Caption(
        title, " ".join([*notes, tiles.uncontested_note]).strip(), maps.calls_map(tiles.shape)
    )


def add_confidence(view: View, table: RaceTable) -> None:
    """Add the chart of right and missed calls, grouped by the chance given to the favourite.

    It shows whether the misses were near toss-ups, as they should be, or confident calls.
    """
    has_chance = table.is_scored & ~np.isnan(table["win_prob"])
    right = has_chance & (table["call"] == "Right")
    missed = has_chance & (table["call"] == "Missed")
    if not (right | missed).any():
        view.captions["confidence"] = NO_CHANCES
        return
    # Rounding keeps a chance such as 1 - 0.3 from falling just short of its band.
    confidence = np.maximum(table["win_prob"], 1 - table["win_prob"]).round(9)
    bands = np.searchsorted(_CONFIDENCE_BOUNDS, confidence, side="right")

    bars: dict[str, list[object]] = defaultdict(list)
    for band, band_name in enumerate(_CONFIDENCE_BANDS):
        end = 0  # The missed calls are stacked after the right ones.
        for call, rows in (("Right", right), ("Missed", missed)):
            units = table["unit"][rows & (bands == band)]
            end += len(units)
            bars["band"].append(band_name)
            bars["call"].append(call)
            bars["calls"].append(len(units))
            bars["end"].append(end)
            bars["units"].append(
                " ".join(units) if len(units) <= _MOST_UNITS_IN_A_TOOLTIP else "Too many to list"
            )
            bars["label"].append(_names_beside_bar(units.tolist()))
    view.tables["confidence"] = bars

    title = "Every favourite won"
    if missed.any():
        boldest = np.where(missed, confidence, 0).argmax()
        title = f"Its boldest miss was {table['name'][boldest]}, at {percent(confidence[boldest])}"
    note = "The scored races, by how sure the call was. Misses belong near the top."
    view.captions["confidence"] = Caption(title, note, charts.confidence())


def _names_beside_bar(units: list[str]) -> str:
    """Return all the races' codes if a phone has room for them, or else the first and a count."""
    every_code = " ".join(units)
    return every_code if len(every_code) <= _LONGEST_BAR_LABEL else listed(units, 3)


def add_tipping_points(view: View, table: RaceTable, seats: Seats | None) -> None:
    """Add each race's chance of being the tipping point to the table, and chart the likeliest.

    The tipping point is the race that completes the winner's majority, counting from their safest.
    The chances come from the simulation `seats`, without which nothing is added.
    """
    if seats is None or seats.tipping.empty:
        return
    chances = seats.tipping.reindex(table["unit"], fill_value=0.0).to_numpy()
    digits = seats.tipping_digits
    table.figures["tipping"] = chances
    table.figures["tipping_chance"] = np.array([percent(chance, digits) for chance in chances])
    shown = min(_MOST_TIPPING_POINTS, len(seats.tipping))
    likeliest = np.argsort(-chances, kind="stable")[:shown]
    view.tables["tipping"] = {
        "unit": table["unit"][likeliest],
        "name": table["name"][likeliest],
        "tipping": chances[likeliest],
        "chance": table["tipping_chance"][likeliest],
    }
    view.captions["tipping"] = Caption(
        f"{table['name'][likeliest[0]]} is the likeliest tipping point",
        "How often each race completes the winner's majority, counting from their safest.",
        charts.tipping(),
    )
