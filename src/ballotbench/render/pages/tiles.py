"""Where each race goes on a map. Every state is a square, so the small ones show."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ballotbench.offices.races import Races
from ballotbench.render.charts.maps import COLUMNS
from ballotbench.render.pages.view import Table

_GRID = """
AK .. .. .. .. .. .. .. .. .. ME
.. .. .. .. .. WI .. .. .. VT NH
WA ID MT ND MN IL MI .. NY MA ..
OR NV WY SD IA IN OH PA NJ CT RI
CA UT CO NE MO KY WV VA MD DE ..
.. AZ NM KS AR TN NC SC DC .. ..
.. .. .. OK LA MS AL GA .. .. ..
HI .. .. TX .. .. .. .. FL .. ..
"""
_LINES = [line.split() for line in _GRID.strip().splitlines()]
_SQUARES = {s: (x, y) for y, line in enumerate(_LINES) for x, s in enumerate(line) if s != ".."}
_BELOW = len(_LINES) + 0.3


@dataclass(frozen=True)
class Layout:
    tables: dict[str, Table]
    """`tiles` for the races, and `blanks` for the states that have none."""
    rows: float
    note: str


def layout(races: Races, election: int, forecast_units: frozenset[str]) -> Layout:
    """A tile for each race that is held or forecast in that election."""
    (cycle,), local = races.cycles([election]), races.group("all")
    # Races that know no seats still know which units vote.
    held = (races.held if races.seats[cycle].any() else races.exists)[cycle] & local
    return _layout(races, forecast_units.union(np.asarray(races.units)[held]))


@lru_cache(64)
def _layout(races: Races, units: frozenset[str]) -> Layout:
    """Two races share their state's square, and districts go in rows below the map."""
    in_state: dict[str, list[str]] = defaultdict(list)
    below: list[str] = []
    for place, (unit, state) in enumerate(zip(races.units, races.states, strict=True)):
        if unit in units:
            fits = races.head[place] == place and len(in_state[state]) < 2
            (in_state[state] if fits else below).append(unit)
    tiles = []
    for state, (x, y) in _SQUARES.items():
        for half, unit in enumerate(sorted(in_state[state])):
            code = state if unit == state else f"{state}*"
            tiles.append((unit, code, x, y + half / 2, 1 / len(in_state[state])))
    first = max(COLUMNS - len(below), 0)
    for n, unit in enumerate(below, first):
        tiles.append((unit, unit[:5], n % COLUMNS, _BELOW + n // COLUMNS, 1))
    table = pd.DataFrame(tiles, columns=["unit", "code", "x", "y", "height"])
    table["name"] = table["unit"].map(races.name)
    blanks = pd.DataFrame(
        [(state, x, y, 1) for state, (x, y) in _SQUARES.items() if not in_state[state]],
        columns=["code", "x", "y", "height"],
    )
    notes = {
        "Districts are at the bottom.": bool(below),
        "A star marks a special election.": table["code"].str.endswith("*").any(),
        "A state without a tile has no race between the two parties.": len(blanks) > 0,
    }
    return Layout(
        {
            name: {key: part[key].to_numpy() for key in part}
            for name, part in {"tiles": table, "blanks": blanks}.items()
        },
        max([len(_LINES), *(table["y"] + table["height"])]),
        " ".join(note for note, applies in notes.items() if applies),
    )
