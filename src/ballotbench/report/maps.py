"""Tile maps: each state is a square, so the small ones show and no shapes are needed."""

from itertools import count
from typing import Any

import altair as alt

from ballotbench.core.races import Races
from ballotbench.report import style
from ballotbench.report.style import INK, ORANGE, PAPER, RULE, STATE_TIP, WIDTH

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
_COLUMNS, _BELOW = 11, 8.3


def tiles(races: Races) -> list[dict[str, Any]]:
    """A state's first race takes its square, and any other unit goes in rows below the map."""
    lines = map(str.split, _GRID.strip().splitlines())
    squares = {state: (x, y) for y, row in enumerate(lines) for x, state in enumerate(row)}
    below = ((_COLUMNS - 1 - n % _COLUMNS, _BELOW + n // _COLUMNS) for n in count())
    places = {
        unit: squares.pop(state, None)
        for unit, state in zip(races.units[races.local], races.states, strict=False)
    }
    places |= {unit: next(below) for unit in reversed(places) if places[unit] is None}
    return [{"unit": unit, "x": place[0], "y": place[1]} for unit, place in places.items() if place]


def share_map(races: Races) -> alt.LayerChart:
    scale = alt.Scale(type="threshold", domain=[40, 45, 50, 55, 60], range=style.RED_TO_BLUE)
    colour = alt.Color("lean:Q", scale=scale, title="Democratic share, in points")
    return _map(
        races, colour, "lean", "format(datum.lean, '.1f')", "datum.lean < 40 || datum.lean >= 60"
    )


def chance_map(races: Races) -> alt.LayerChart:
    steps = [0.05, 0.25, 0.5, 0.75, 0.95]
    scale = alt.Scale(type="threshold", domain=steps, range=style.RED_TO_BLUE)
    colour = alt.Color("win_prob:Q", scale=scale, title="Democratic chance").legend(format=".0%")
    dark = "datum.win_prob < 0.05 || datum.win_prob >= 0.95"
    return _map(races, colour, "win_prob", "datum.chance", dark)


def error_map(races: Races) -> alt.LayerChart:
    steps = [-5, -3, -1, 1, 3, 5]
    scale = alt.Scale(type="threshold", domain=steps, range=style.ORANGE_TO_PURPLE)
    colour = alt.Color("error:Q", scale=scale, title="← too Republican · too Democratic →")
    label, dark = "format(datum.error, '+.1f')", "datum.error < -5 || datum.error >= 5"
    return _map(races, colour.legend(format="+d"), "error", label, dark)


def calls_map(races: Races) -> alt.LayerChart:
    colour = style.colours("call", Right=RULE, Missed=ORANGE, No_call="#fee0b6")
    label = "datum.call == 'Missed' ? (datum.actual > 50 ? 'D won' : 'R won') : ''"
    # The padding makes up for a legend without a title, so that maps side by side align.
    return _map(races, colour.legend(offset=39), "call", label, "datum.call == 'Missed'")


def _map(races: Races, colour: alt.Color, field: str, label: str, dark: str) -> alt.LayerChart:
    """`label` is the expression under each unit's code, and `dark` says where it must be white."""
    squares = tiles(races)
    rows = 1 + max(7, *(tile["y"] for tile in squares))
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, _COLUMNS], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[rows, 0], nice=False))
    grid = alt.InlineData(values=squares)
    corners = {"x2": "datum.x + 0.94", "y2": "datum.y + 0.94"}
    centre = {"x": "datum.x + 0.47", "y": "datum.y + 0.47"}

    empty = alt.Chart(grid).transform_calculate(**corners)
    units = (
        style.chart("units")
        .transform_filter(f"isValid(datum.{field})")
        .transform_lookup("unit", from_=alt.LookupData(grid, "unit", ["x", "y"]))
    )
    words = units.transform_calculate(**centre, label=label).encode(
        x, y, color=alt.when(dark).then(alt.value(PAPER)).otherwise(alt.value(INK))
    )
    size, nudge = "clamp(width / 46, 8.5, 13)", "width / 72"
    layers = [
        empty.mark_rect(fill=None, stroke=RULE, cornerRadius=3).encode(x, y, x2="x2", y2="y2"),
        empty.transform_calculate(**centre)
        .mark_text(color=style.GREY, fontSize=alt.ExprRef(size))
        .encode(x, y, text="unit:N"),
        units.transform_calculate(**corners)
        .mark_rect(cornerRadius=3, tooltip=STATE_TIP)
        .encode(x, y, colour, x2="x2", y2="y2"),
        words.mark_text(
            fontWeight="bold",
            fontSize=alt.ExprRef(f"{size} + 1"),
            dy=alt.ExprRef(f"datum.label ? -{nudge} : 0"),
            tooltip=STATE_TIP,
        ).encode(text="unit:N"),
        words.mark_text(
            fontSize=alt.ExprRef(size), dy=alt.ExprRef(f"{nudge} + 1"), tooltip=STATE_TIP
        ).encode(text="label:N"),
    ]
    height = round(WIDTH * rows / _COLUMNS)
    return alt.LayerChart(layer=layers, height=height, usermeta={"keepShape": True})
