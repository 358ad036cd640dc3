"""Where each district goes on a map of equal tiles, in a block for each state.

A state has a fixed place from west to east, and a fixed width. Its height follows from its number
of districts, and it lies as far north as the states before it allow. So the same table serves
every apportionment, and no two blocks can overlap.
"""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple


class _Place(NamedTuple):
    """A state's place on the map, in tiles."""

    x: float
    width: int
    northmost: float = 0
    """The state starts no higher than this, which gives the country its outline."""


class Block(NamedTuple):
    """The corner of a state's first tile, and how many tiles it has in a row."""

    x: float
    y: float
    width: int


COLUMNS = 40
"""The width of the map, in tiles."""
_LABEL_HEIGHT = 1.0
_GAP = 0.3

# Each state comes after those that lie to its north.
_PLACES = {
    "WA": _Place(0, 5, 2),
    "OR": _Place(0, 5),
    "CA": _Place(0, 5),
    "AK": _Place(0, 2, 24),
    "HI": _Place(2.6, 2, 24),
    "ID": _Place(5.6, 2, 3.3),
    "NV": _Place(5.6, 2, 6.6),
    "UT": _Place(5.6, 2),
    "AZ": _Place(5.6, 2),
    "MT": _Place(8.2, 2, 3.3),
    "WY": _Place(8.2, 2, 6.6),
    "CO": _Place(8.2, 2, 9),
    "NM": _Place(8.2, 2),
    "ND": _Place(10.8, 2, 3.3),
    "SD": _Place(10.8, 2),
    "NE": _Place(10.8, 2, 8.5),
    "KS": _Place(10.8, 2),
    "OK": _Place(10.8, 2),
    "TX": _Place(6.8, 6),
    "MN": _Place(13.4, 3, 3.3),
    "IA": _Place(13.4, 3),
    "MO": _Place(13.4, 3),
    "AR": _Place(13.4, 3),
    "LA": _Place(13.4, 3, 20),
    "WI": _Place(17, 3, 3.8),
    "IL": _Place(17, 3),
    "TN": _Place(17, 3),
    "MS": _Place(17, 3, 20),
    "MI": _Place(20.6, 4, 3.8),
    "IN": _Place(20.6, 3),
    "KY": _Place(20.6, 3),
    "AL": _Place(20.6, 3, 19),
    "OH": _Place(24.2, 4, 9),
    "WV": _Place(24.2, 3),
    "GA": _Place(24.2, 4, 18),
    "NY": _Place(28.8, 6, 2.3),
    "PA": _Place(28.8, 6),
    "VA": _Place(28.8, 6),
    "NC": _Place(28.8, 6),
    "SC": _Place(28.8, 4),
    "FL": _Place(25.8, 7),
    "ME": _Place(38, 2),
    "VT": _Place(35.4, 2, 2.3),
    "NH": _Place(38, 2),
    "MA": _Place(35.4, 4),
    "CT": _Place(35.4, 2),
    "RI": _Place(38, 2),
    "NJ": _Place(35.4, 4),
    "MD": _Place(35.4, 3),
    "DE": _Place(38.8, 1),
    "DC": _Place(35.4, 2),
}


def state_blocks(districts_by_state: Mapping[str, int]) -> dict[str, Block]:
    """Return the block of each state that has districts. There is room for a label above it."""
    blocks: dict[str, Block] = {}
    bottoms: dict[str, float] = {}
    for state, place in _PLACES.items():
        districts = districts_by_state.get(state, 0)
        if not districts:
            continue
        in_the_way = [bottoms[other] for other in blocks if _share_columns(place, _PLACES[other])]
        y = max([place.northmost, *in_the_way]) + _LABEL_HEIGHT
        blocks[state] = Block(place.x, round(y, 1), place.width)
        bottoms[state] = y + ceil(districts / place.width) + _GAP
    return blocks


def _share_columns(one: _Place, other: _Place) -> bool:
    return one.x < other.x + other.width and other.x < one.x + one.width
