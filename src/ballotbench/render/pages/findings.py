"""What one election's races show: a caption for each chart, or why there is no chart."""

import numpy as np

from ballotbench.core.text import counted, listed, percent
from ballotbench.render.charts import maps, races
from ballotbench.render.pages.race_table import MARGIN, TWO_PARTY, RaceTable
from ballotbench.render.pages.tiles import Layout
from ballotbench.render.pages.view import Caption, View
from ballotbench.scoring.wording import race_word

NO_CHANCES = Caption("This forecast gives no odds on who wins a race.")
_NO_SHARES = Caption("This forecast gives no vote shares for the races.")
_BANDS = {"50-60%": 0.6, "60-70%": 0.7, "70-80%": 0.8, "80-90%": 0.9, "90-99%": 0.99, "99%+": 2}
BY_FORECAST = "isValid(datum.own) ? datum.own : (datum.low + datum.high) / 2"


def add_forecast(view: View, table: RaceTable, tiles: Layout) -> None:
    view.captions |= {"share_map": _NO_SHARES, "chance_map": NO_CHANCES}
    if (shares := table.has("share")) or table.basis is MARGIN:
        lead = table["share"] - 50 if shares else table["own"]
        view.captions["share_map"] = Caption(
            f"{table['name'][np.nanargmin(np.abs(lead))]} is the closest race in the forecast",
            f"The Democrat's forecast {(TWO_PARTY if shares else MARGIN).measure}. {tiles.note}",
            (maps.share_map if shares else maps.margin_map)(tiles.rows),
        )
    elif table.has("own"):
        view.captions["share_map"] = Caption("A share of all votes alone does not say who leads.")
    if table.has("win_prob"):
        doubt = np.abs(table["win_prob"] - 0.5)
        open_races = table["unit"][doubt.argsort()[: (doubt <= 0.25).sum()]].tolist()
        view.captions["chance_map"] = Caption(
            f"The forecast leaves {counted(len(open_races), 'race')} in real doubt",
            "The Democrat's chance of winning. In doubt means from 25% to 75%"
            + (f": {listed(open_races, 12)}." if open_races else "."),
            maps.chance_map(tiles.rows),
        )
    elif table.has("favourite") and not table.has("own"):
        view.captions["favourite_map"] = Caption(
            f"It calls {(table['favourite'] == 'Democrat').sum()} of "
            f"{counted(len(table.rows), 'race')} for the Democrat",
            f"Who is forecast to win. {tiles.note}",
            maps.favourite_map(tiles.rows),
        )


def intervals(table: RaceTable, order: str = BY_FORECAST) -> Caption:
    if not table.levels:
        return Caption("This forecast gives no intervals.")
    covered = table["covered"][table.counted].tolist()
    inside, judged = covered.count("Inside"), len(covered) - covered.count(None)
    ranged = ~np.isnan(table["low"])
    marked = tuple(key for key in ("own", "own_actual") if not np.isnan(table[key][ranged]).all())
    others = sum(one is not None for one in table["covered"]) - judged
    return Caption(
        f"{inside} of {counted(judged, 'result')} fell inside the {table.level}% interval"
        if judged
        else "The range of each race",
        f"Bars are the {table.level}% intervals of the {table.basis.measure}"
        + f", and their faint ends the {table.outer}%" * (table.outer != table.level)
        + "."
        + " Dots are results, orange if outside." * table.has("covered")
        + f" The count leaves out {others} that the scores do not cover." * bool(others),
        races.intervals(table.basis.measure, table.basis.even, order, marked),
    )


def add_errors(view: View, table: RaceTable, tiles: Layout) -> None:
    known = table.counted & ~np.isnan(table["error"])
    if not known.any():
        view.captions |= dict.fromkeys(["error_map", "scatter"], _NO_SHARES)
        return
    errors, office = table["error"][known], table.rows.races
    count, side = max(((errors < 0).sum(), "Republican"), ((errors > 0).sum(), "Democratic"))
    whole = office.group("states")[table.rows.units[known]].all()
    among = counted(len(errors), race_word(office) if whole else "race")
    basis, fields = TWO_PARTY, ("share", "actual")
    if not table.has("share"):
        basis, fields = table.basis, ("own", "own_actual")
    halved = "half the " * (basis is MARGIN) or "the "
    view.captions["error_map"] = Caption(
        f"Too {side} in {count} of {among}" if count else "The errors",
        f"Forecast minus result, in points of {halved}{basis.measure}.",
        maps.error_map(tiles.rows),
    )
    worst = np.flatnonzero(known)[np.abs(errors).argmax()]
    view.tables["units"] = {**view.tables["units"], "worst": 1 * (np.arange(len(known)) == worst)}
    miss = abs(table[fields[0]][worst] - table[fields[1]][worst])
    miss = abs(table["error"][worst]) if np.isnan(miss) else miss
    view.captions["scatter"] = Caption(
        f"The largest miss was {table['name'][worst]}, by {miss:.1f} points"
        + " of margin" * (basis is MARGIN),
        f"Circles are sized by {office.office.words.seats}. " * bool((table["electors"] > 1).any())
        + "Below the dashed line, the forecast was too Democratic.",
        races.scatter(basis.measure, *fields),
    )


def add_calls(view: View, table: RaceTable, tiles: Layout) -> None:
    if not table.has("call"):
        view.captions["calls_map"] = Caption("This forecast calls no winners.")
        return
    wrong = np.flatnonzero(table["call"] == "Missed")
    wrong = wrong[np.argsort(-table["electors"][wrong], kind="stable")]
    missed, others = wrong[table.counted[wrong]], wrong[~table.counted[wrong]]
    note = []
    if len(missed):
        seats, word = int(np.nansum(table["electors"][missed])), table.rows.races.office.words.seats
        worth = f", worth {seats} {word}" * (seats > len(missed))
        note.append(f"Wrong in {counted(len(missed), 'race')}{worth}.")
    if len(others):
        note.append(f"Outside the scores, it missed {listed(table['unit'][others].tolist())}.")
    view.captions["calls_map"] = Caption(
        f"It missed {listed(table['name'][missed].tolist(), 3)}"
        if len(missed)
        else "It missed no call" + " that is scored" * bool(len(others)),
        " ".join([*note, "An exact toss-up is no call."]),
        maps.calls_map(tiles.rows),
    )


def add_confidence(view: View, table: RaceTable) -> None:
    missed = table["call"] == "Missed"
    called = table.counted & ~np.isnan(table["win_prob"]) & (missed | (table["call"] == "Right"))
    if not called.any():
        view.captions["confidence"] = NO_CHANCES
        return
    sure = np.maximum(table["win_prob"], 1 - table["win_prob"]).round(9)
    band = np.searchsorted(list(_BANDS.values()), sure, side="right")
    groups = [
        table["unit"][called & (band == place) & (missed == wrong)]
        for place in range(len(_BANDS))
        for wrong in (False, True)
    ]
    calls = np.array([len(units) for units in groups])
    view.tables["confidence"] = {
        "band": np.repeat(list(_BANDS), 2),
        "call": ["Right", "Missed"] * len(_BANDS),
        "calls": calls,
        "end": calls.reshape(-1, 2).cumsum(axis=1).ravel(),
        "units": [" ".join(units) for units in groups],
    }
    boldest = np.where(called & missed, sure, 0).argmax()
    view.captions["confidence"] = Caption(
        f"Its boldest miss was {table['name'][boldest]}, at {percent(sure[boldest])}"
        if (called & missed).any()
        else "Every favourite won",
        "The scored races, by how sure the call was. Misses belong near the top.",
        races.confidence(),
    )
