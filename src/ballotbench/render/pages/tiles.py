"""Where each race goes on a map. Every state, or every district, is a square of one size."""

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
    """Lay out the units: one race has its state's square, and the rest go below the map.

    Two races in one square would be too small to read or to tap on a phone.
    """
    on_map: dict[str, _Tile] = {}
    codes_below: dict[str, str] = {}
    has_districts = False
    # In this order a state's regular race, such as GA, comes before its special, GA-special.
    for position in np.argsort(races.units):
        unit, state = races.units[position], races.states[position]
        if unit not in units:
            continue
        code = state if unit == state else f"{state}*"
        if races.parent_position[position] != position:
            has_districts = True
            codes_below[unit] = unit[:_LONGEST_CODE]
        elif state in on_map or state not in _SQUARES:
            codes_below[unit] = code
        else:
            on_map[state] = _Tile(unit, code, *_SQUARES[state])

    from_top_left = [on_map[state] for state in _SQUARES if state in on_map]
    tiles = pd.DataFrame(from_top_left + _tiles_below_map(codes_below), columns=_Tile._fields)
    tiles["name"] = tiles["unit"].map(races.name)
    blanks = pd.DataFrame(
        [(state, x, y) for state, (x, y) in _SQUARES.items() if state not in on_map],
        columns=["code", "x", "y"],
    )
    notes = []
    if has_districts:
        notes.append("Districts are at the bottom.")
    elif codes_below:
        notes.append("A state's second race is at the bottom.")
    if tiles["code"].str.endswith("*").any():
        notes.append("A star marks a special election.")
    if len(blanks):
        notes.append("A state without a tile has no race between the two parties.")
    return Layout(
        tables={"tiles": _as_arrays(tiles), "blanks": _as_arrays(blanks)},
        shape=MapShape(_COLUMNS, max([len(_GRID_ROWS), *(tiles["y"] + 1)])),
        note=" ".join(notes),
    )


def _tiles_below_map(codes: dict[str, str]) -> list[_Tile]:
    """Put the units, with their codes, in rows under the map. A short row is aligned right."""
    tiles = []
    for slot, (unit, code) in enumerate(codes.items(), start=max(_COLUMNS - len(codes), 0)):
        row, column = divmod(slot, _COLUMNS)
        tiles.append(_Tile(unit, code, column, _Y_BELOW_MAP + row))
    return tiles


def _as_arrays(table: pd.DataFrame) -> Table:
    """Return a table's columns as arrays, which every view reads faster than a DataFrame's."""
    return {name: table[name].to_numpy() for name in table.columns}
