"""An election that is still to come: who is favoured, and the draws for a reader's what-ifs."""

from base64 import b64encode
from math import ceil

import numpy as np

from ballotbench.core.text import counted, odds, percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import DRAWS, Seats
from ballotbench.live.what_if import FEWEST, LEAST_CHANCE
from ballotbench.render.charts.maps import chance_map
from ballotbench.render.pages.entry import national_share
from ballotbench.render.pages.odds import mean_of
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Json, Pool
from ballotbench.scoring.wording import goal

_NO_CONTROL = " There is no chance of control to give, since the other seats are not known."
_EVEN = 0.55
"""With no greater chance than this, a party is only narrowly favoured."""


def lead(forecast: Forecast, seats: Seats | None) -> Json:
    """The top of the page: a sentence, the chances as a bar, and the headline figures."""
    nation, word = (
        RaceTable(forecast.of_units("nation"), "nation"),
        forecast.races.office.words.seats,
    )
    figures, bar = [], []
    if seats:
        low, high = seats.interval(80)
        average = f"of {seats.total} {word} for the Democrats, on average; 80%: {low} to {high}"
        figures.append((mean_of(seats), average))
        if seats.needed:
            dem, rep = seats.needed
            breaker = (
                f"; a {'Democratic' if dem < rep else 'Republican'} vice president breaks a tie"
            )
            decides = forecast.races.office.name == "senate" and dem != rep
            figures.append((str(dem), f"{word} that the Democrats need{breaker * decides}"))
            bar = [
                (party, one, odds(one))
                for party, one in _outcomes(seats)
                if one > 0 or party != "Tie"
            ]
    if nation.has("own"):
        figures.append(national_share(nation))
    if seats and seats.needed and not np.isnan(seats.split):
        figures.append((odds(seats.split), "that the loser of the popular vote wins"))
    return {"lede": _favoured(forecast, seats, nation), "bar": bar, "figures": figures}


def _outcomes(seats: Seats) -> list[tuple[str, float]]:
    return [("Democrats", seats.win), ("Tie", seats.tie), ("Republicans", seats.loss)]


def _favoured(forecast: Forecast, seats: Seats | None, nation: RaceTable) -> str:
    races, year = forecast.races, forecast.elections[0]
    if seats and seats.needed:
        party, chance = max(_outcomes(seats)[::2], key=lambda one: one[1])
        aim = "win" if goal(races) == "win" else f"control the {races.office.name.title()}"
        how = "favoured" if chance > _EVEN else "narrowly favoured"
        return f"The {party} are {how} to {aim} in {year}, with a chance of {odds(chance)}."
    table = RaceTable(forecast.of_units("states"), "states")
    if table.has("favourite"):
        unknown = bool(seats) and races.office.words.seats == "seats"
        dem, rep = ((table["favourite"] == side).sum() for side in ("Democrat", "Republican"))
        return (
            f"The Democrats are favoured in {dem} of {counted(len(table.rows), 'race')} "
            f"in {year}, and the Republicans in {rep}.{_NO_CONTROL * unknown}"
        )
    if nation.has("favourite") and (side := nation["favourite"][0]) != "Toss-up":
        chance = max(nation["win_prob"][0], 1 - nation["win_prob"][0])
        given = f", with a chance of {percent(chance)}" if nation.has("win_prob") else ""
        return f"The {side}s are favoured to win the popular vote in {year}{given}."
    return f"A forecast of {year}."


def what_if(forecast: Forecast, seats: Seats, draws: int, seed: int, pool: Pool) -> Json:
    """Who wins each race in each draw, as bits. They are the draws that `--given` picks from."""
    [(year, joint)], races = forecast.joint.items(), forecast.races
    wins = np.concatenate([chunk > 50 for chunk in joint.chunks(min(draws, DRAWS), seed)])[:DRAWS]
    weights = forecast.by_unit(forecast["electors"])[races.positions(joint.units)]
    tiles = layout(races, year, frozenset(forecast.of_units("all")["unit"]))
    return {
        "units": joint.units,
        "seats": np.nan_to_num(weights).astype(int).tolist(),
        "fixed": seats.fixed[0],
        "total": seats.total,
        "needed": seats.needed and [int(count) for count in seats.needed],
        "election": year,
        "draws": len(wins),
        "fewest": max(FEWEST, ceil(LEAST_CHANCE * min(draws, DRAWS))),
        "wins": b64encode(np.packbits(wins.T, axis=1, bitorder="little").tobytes()).decode(),
        "map": pool.add_json(chance_map(tiles.rows)),
    }
