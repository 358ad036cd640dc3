"""An election that is still to come: who is favoured, and the draws for a reader's what-ifs."""

from math import ceil

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.core.text import counted, odds, percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import DRAWS, Seats
from ballotbench.live.what_if import FEWEST_MATCHING_DRAWS, LEAST_CHANCE
from ballotbench.offices.office import Control, Office
from ballotbench.render.charts.maps import chance_map
from ballotbench.render.pages.chamber import without_a_race
from ballotbench.render.pages.distributions import mean_seats_text
from ballotbench.render.pages.headline_figures import Figure, national_share
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Json, Pool, compressed

_NARROW_CHANCE = 0.55
"""With no greater chance than this, a party is only narrowly favoured."""
_ROOM_FOR_DRAWS = 2_600_000
"""In bytes. With this much the whole page stays under 4 MB."""


def upcoming_contents(
    forecast: Forecast, seats: Seats | None, draws: int, seed: int, pool: Pool
) -> Json:
    """Return the page's opening sentence, bar of chances, headline figures and what-if data.

    `forecast` is of one election. `seats` is its simulation, made with these `draws` and `seed`.
    """
    what_if = None if seats is None else _what_if_data(forecast, seats, draws, seed, pool)
    return headline_contents(forecast, seats) | {"whatIf": what_if}


def headline_contents(forecast: Forecast, seats: Seats | None) -> Json:
    """Return the opening sentence, the bar of chances and the headline figures of one election."""
    nation = RaceTable(forecast.of_units("nation"), "nation")
    return {
        "lede": _who_is_favoured(forecast, seats, nation),
        "bar": _chances_bar(seats),
        "figures": _headline_figures(forecast.races.office, seats, nation),
    }


def outlook_in_words(forecast: Forecast, seats: Seats | None) -> list[str]:
    """Return the page's opening sentence and its headline figures, as lines of text."""
    nation = RaceTable(forecast.of_units("nation"), "nation")
    figures = _headline_figures(forecast.races.office, seats, nation)
    return [_who_is_favoured(forecast, seats, nation), *(" ".join(figure) for figure in figures)]


def _who_is_favoured(forecast: Forecast, seats: Seats | None, nation: RaceTable) -> str:
    """Say who is favoured: to win overall, or else in how many races, or else in the nation."""
    office, year = forecast.races.office, forecast.elections[0]
    if seats and seats.needed:
        party = "Democrats" if seats.win >= seats.loss else "Republicans"
        chance = max(seats.win, seats.loss)
        favoured = "favoured" if chance > _NARROW_CHANCE else "narrowly favoured"
        text = (
            f"The {party} are {favoured} to {office.words.aim} in {year}, "
            f"with a chance of {odds(chance)}."
        )
        if office.vice_president_breaks_ties and seats.can_tie:
            text += (
                f" A tie, which the vice president elected that day breaks, has {odds(seats.tie)}."
            )
        return text

    states = RaceTable(forecast.of_units("states"), "states")
    if states.has("favourite"):
        democratic = (states["favourite"] == "Democrat").sum()
        republican = (states["favourite"] == "Republican").sum()
        races = counted(len(states.forecast), "race")
        text = (
            f"The Democrats are favoured in {democratic} of {races} "
            f"in {year}, and the Republicans in {republican}."
        )
        if seats and office.control is Control.CHAMBER:
            text += " There is no chance of control to give, since the other seats are not known."
        return text

    if nation.has("favourite") and nation["favourite"][0] != "Toss-up":
        text = f"The {nation['favourite'][0]}s are favoured to win the popular vote in {year}"
        if nation.has("win_prob"):
            # `win_prob` is the Democrat's chance, and the sentence needs the favourite's.
            win_prob = nation["win_prob"][0]
            text += f", with a chance of {percent(max(win_prob, 1 - win_prob))}"
        return f"{text}."
    return f"A forecast of {year}."


def _chances_bar(seats: Seats | None) -> list[tuple[str, float, str]]:
    """Return the segments of the page's bar of who wins overall: name, chance and its text.

    There is no bar without a simulation, or if there is no majority to win, as with governors.
    """
    if seats is None or not seats.needed:
        return []
    chances = {"Democrats": seats.win, "Tie": seats.tie, "Republicans": seats.loss}
    if seats.tie == 0:
        del chances["Tie"]
    return [(outcome, chance, odds(chance)) for outcome, chance in chances.items()]


def _headline_figures(office: Office, seats: Seats | None, nation: RaceTable) -> list[Figure]:
    """Return the large numbers, with labels, at the top of a coming election's page.

    They are the Democrats' expected seats, the seats that they need, their national share (`own`),
    and the chance that the loser of the popular vote wins. Each is given only if the office and the
    forecast have it.
    """
    figures = []
    if seats:
        low, high = seats.interval(80)
        label = f"of {seats.total} {office.words.seats} for the Democrats, on average"
        figures.append((mean_seats_text(seats), f"{label}; 80%: {low} to {high}"))
    if seats and seats.needed:
        figures.append(_seats_needed(office, *seats.needed))
    if seats and any(seats.fixed):
        dem, rep = seats.fixed
        label = f"{office.words.seats} {without_a_race(office)}"
        figures.append((str(dem + rep), f"{label}: {dem} Democratic and {rep} Republican"))
    if nation.has("own"):
        figures.append(national_share(nation))
    if seats and seats.needed and not np.isnan(seats.split):
        figures.append((odds(seats.split), "that the loser of the popular vote wins"))
    return figures


def _seats_needed(office: Office, dem_needed: int, rep_needed: int) -> Figure:
    """Return the seats that the Democrats need, saying whose vice president breaks any tie."""
    label = f"{office.words.seats} that the Democrats need"
    if office.vice_president_breaks_ties and dem_needed != rep_needed:
        party = "Democratic" if dem_needed < rep_needed else "Republican"
        label += f"; a {party} vice president breaks a tie"
    elif office.vice_president_breaks_ties:
        label += "; one fewer if they also win the White House"
    return str(dem_needed), label


def _what_if_data(forecast: Forecast, seats: Seats, draws: int, seed: int, pool: Pool) -> Json:
    """Return what web/what-if.js needs to work out the chances, given the races a reader calls.

    `wins` has a bit for each race and draw, set if the Democrat wins. These are the draws that
    `--given` picks from, so the page agrees with the command. If very many races are in doubt, it
    has only as many of the first draws as it has room for.
    """
    races = forecast.races
    [(year, joint)] = forecast.joint.items()
    draws = min(draws, DRAWS)
    # A forecaster's own draws all come back, however few are asked for, so they are cut too.
    wins = np.concatenate([shares > 50 for shares in joint.chunks(draws, seed)])[:DRAWS]
    packed = _packed_wins(wins)
    while len(packed) > _ROOM_FOR_DRAWS:
        wins = wins[: len(wins) * 4 // 5]
        packed = _packed_wins(wins)
    seats_by_race = forecast.by_unit(forecast["electors"])[races.positions(joint.units)]
    tiles = layout(races, year, frozenset(forecast.of_units("all")["unit"]))
    return {
        "units": joint.units,
        "seats": np.nan_to_num(seats_by_race).astype(int).tolist(),
        "fixed": seats.fixed[0],
        "total": seats.total,
        "needed": [int(count) for count in seats.needed] if seats.needed else None,
        "election": year,
        "draws": len(wins),
        # With fewer matching draws than this, the page gives no chances.
        "fewest": max(FEWEST_MATCHING_DRAWS, ceil(LEAST_CHANCE * min(draws, len(wins)))),
        "wins": packed,
        "map": pool.add_json(chance_map(tiles.shape)),
        "mapNote": tiles.uncontested_note,
    }


def _packed_wins(wins: Array) -> str:
    """Pack a table of draws by races as bits, race by race, each in whole words of 32 bits."""
    padded = np.pad(wins, [(0, -len(wins) % 32), (0, 0)])
    return compressed(np.packbits(padded.T, axis=1, bitorder="little").tobytes())
