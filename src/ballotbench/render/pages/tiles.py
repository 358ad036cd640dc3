"""Where each race goes on a map. Every state, or every district, is a square of one size."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.text import counted
from ballotbench.offices.races import Races
from ballotbench.render.charts.tile_layers import MapShape
from ballotbench.render.pages import district_tiles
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
_GRID_ROWS = [line.split() for line in _GRID.strip().splitlines()]
_SQUARES = {
    state: (x, y)
    for y, states in enumerate(_GRID_ROWS)
    for x, state in enumerate(states)
    if state != ".."
}
_COLUMNS = len(_GRID_ROWS[0])
_Y_BELOW_MAP = len(_GRID_ROWS) + 0.3
_MOST_RACES_IN_A_SQUARE = 2
_LONGEST_CODE = 5
_CANDIDATES = {"D": "Democrat", "R": "Republican"}


@dataclass(frozen=True)
class Layout:
    """Where the tiles of one election's map go."""

    tables: dict[str, Table]
    """`tiles` for the races, and `blanks` for the states that have none or `labels` for all."""
    shape: MapShape
    note: str
    """What a reader needs to be told about this map."""
    uncontested_note: str = ""
    """The part of the note that explains the hollow tiles, which every map repeats."""


class _Tile(NamedTuple):
    unit: str
    code: str
    x: int
    y: float
    height: float


def layout(races: Races, election: int, forecast_units: frozenset[str]) -> Layout:
    """Lay out a map with a tile for each race that is held or forecast in that election."""
    if races.office.has_districts:
        return _layout_of_districts(races, election)
    (cycle,) = races.cycles([election])
    # Races that know no seats still know which units vote.
    held = races.held[cycle] if races.seats[cycle].any() else races.exists[cycle]
    held_units = np.asarray(races.units)[held & races.group("all")]
    return _layout_of_units(races, forecast_units.union(held_units))


@lru_cache(64)
def _layout_of_districts(races: Races, election: int) -> Layout:
    """Lay out all of an election's districts, contested or not, in a block for each state."""
    (cycle,) = races.cycles([election])
    is_on_map = races.exists[cycle] & races.group("all")
    tiles = pd.DataFrame({"unit": races.units[is_on_map], "state": races.states[is_on_map]})
    tiles["code"] = tiles["unit"].str.partition("-")[2]
    tiles = tiles.sort_values("code", key=lambda code: pd.to_numeric(code, errors="coerce"))
    tiles = tiles.sort_values("state", kind="stable", ignore_index=True)

    blocks = district_tiles.state_blocks(tiles.groupby("state").size().to_dict())
    block_of_tile = pd.DataFrame([blocks[state] for state in tiles["state"]])
    place_in_block = tiles.groupby("state").cumcount()
    tiles["x"] = block_of_tile["x"] + place_in_block % block_of_tile["width"]
    tiles["y"] = block_of_tile["y"] + place_in_block // block_of_tile["width"]
    tiles["name"] = tiles["unit"].map(races.name)
    uncontested = races.uncontested(election)
    tiles["holder"] = [_CANDIDATES.get(uncontested.get(unit, ""), "") for unit in tiles["unit"]]

    labels = pd.DataFrame(
        [(state, block.x, block.y) for state, block in blocks.items()], columns=["code", "x", "y"]
    )
    hollow = ""
    if uncontested:
        settled = counted(len(uncontested), "uncontested race")
        hollow = f"A hollow tile has no figure, as in the {settled}."
    return Layout(
        tables={"tiles": _as_arrays(tiles.drop(columns="state")), "labels": _as_arrays(labels)},
        shape=MapShape(district_tiles.COLUMNS, float(tiles["y"].max()) + 1, has_small_tiles=True),
        note=f"Each district is a tile. {hollow}".strip(),
        uncontested_note=hollow,
    )


@lru_cache(64)  # Every entry of a report asks for the same few maps.
def _layout_of_units(races: Races, units: frozenset[str]) -> Layout:
    """Lay out the units: up to two races share their state's square, and the rest go below."""
    by_state: dict[str, list[str]] = defaultdict(list)
    below_map: list[str] = []
    for position, (unit, state) in enumerate(zip(races.units, races.states, strict=True)):
        if unit not in units:
            continue
        is_district = races.parent_position[position] != position
        if is_district or len(by_state[state]) == _MOST_RACES_IN_A_SQUARE:
            below_map.append(unit)
        else:
            by_state[state].append(unit)

    tiles = pd.DataFrame(
        _tiles_on_map(by_state) + _tiles_below_map(below_map), columns=_Tile._fields
    )
    tiles["name"] = tiles["unit"].map(races.name)
    blanks = pd.DataFrame(
        [(state, x, y, 1) for state, (x, y) in _SQUARES.items() if not by_state[state]],
        columns=["code", "x", "y", "height"],
    )
    notes = []
    if below_map:
        notes.append("Districts are at the bottom.")
    if tiles["code"].str.endswith("*").any():
        notes.append("A star marks a special election.")
    if len(blanks):
        notes.append("A state without a tile has no race between the two parties.")
    return Layout(
        tables={"tiles": _as_arrays(tiles), "blanks": _as_arrays(blanks)},
        shape=MapShape(_COLUMNS, max([len(_GRID_ROWS), *(tiles["y"] + tiles["height"])])),
        note=" ".join(notes),
    )


def _tiles_on_map(by_state: dict[str, list[str]]) -> list[_Tile]:
    """Stack each state's races in its square. A race not named for the state alone gets a star."""
    tiles = []
    for state, (x, y) in _SQUARES.items():
        units = sorted(by_state.get(state, []))
        for position, unit in enumerate(units):
            code = state if unit == state else f"{state}*"
            tiles.append(_Tile(unit, code, x, y + position / len(units), height=1 / len(units)))
    return tiles


def _tiles_below_map(units: list[str]) -> list[_Tile]:
    """Put the units in rows under the map. Too few to fill a row are aligned to the right."""
    tiles = []
    for slot, unit in enumerate(units, start=max(_COLUMNS - len(units), 0)):
        row, column = divmod(slot, _COLUMNS)
        tiles.append(_Tile(unit, unit[:_LONGEST_CODE], column, _Y_BELOW_MAP + row, height=1))
    return tiles


def _as_arrays(table: pd.DataFrame) -> Table:
    """Return a table's columns as arrays, which every view reads faster than a DataFrame's."""
    return {name: table[name].to_numpy() for name in table.columns}
