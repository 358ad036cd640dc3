"""How a tile map is drawn, from the tables `tiles`, `units`, and `blanks` or `labels`."""

from typing import NamedTuple

from ballotbench.render.charts.parts import (
    RACE_TOOLTIP,
    Spec,
    calculate,
    either,
    expr,
    layer,
    mark,
    nominal,
    quantitative,
    where,
)
from ballotbench.render.charts.style import (
    BLUE,
    GREY,
    INK,
    MUTED,
    PAPER,
    RED,
    WIDTH,
)


class MapShape(NamedTuple):
    """A map's width and height, in tiles."""

    columns: int
    rows: float
    has_small_tiles: bool = False
    """Whether a tile has room only for a number, so that the states are labelled apart."""


# A map is laid out in tiles: a state's square is 1 by 1, and the gap between squares is 0.06.
_TILE_CENTRE = calculate(x="datum.x + 0.47", y="datum.y + 0.47")
# In pixels, by the chart's width.
_FONT_SIZE = "clamp(width / 36, 8.5, 13)"
_FIGURE_FONT_SIZE = "clamp(width / 39, 8, 13)"  # Smaller, so that ">99%" fits its tile.
_HALF_LINE = "width / 72"
_SMALLEST_NUMBERED_TILE = 13


def tile_map(
    shape: MapShape, colour: Spec, is_dark: str, text: str, spoken: str = "datum.text"
) -> Spec:
    """Return a map with a coloured and labelled tile for each race.

    The last three arguments are Vega expressions: whether a tile is dark enough to need light
    lettering, the text under its code, and what a screen reader says after the race's name.
    """
    draw = _small_tile_layers if shape.has_small_tiles else _large_tile_layers
    return {
        "layer": draw(shape, colour, is_dark, text, spoken),
        "height": round(WIDTH * shape.rows / shape.columns),
        "usermeta": {"map": True, "smallTiles": shape.has_small_tiles},
    }


def _position(shape: MapShape) -> Spec:
    """Return the encoding of `x` and `y`, which count tiles from the top left corner."""
    return {
        "x": quantitative("x", axis=None, scale={"domain": [0, shape.columns], "nice": False}),
        "y": quantitative("y", axis=None, scale={"domain": [shape.rows, 0], "nice": False}),
    }


def _figures_of_race(field: str) -> Spec:
    """Return the transform that joins each tile to its race's row in the table `units`."""
    fields = list(dict.fromkeys([field, "chance", "called", "winner"]))
    return {"lookup": "unit", "from": {"data": {"name": "units"}, "key": "unit", "fields": fields}}


def _small_tile_layers(
    shape: MapShape, colour: Spec, is_dark: str, text: str, spoken: str
) -> list[Spec]:
    """Return the layers of a map of districts. An uncontested one, with a `holder`, is hollow."""
    has_figure = f"!datum.holder && isValid(datum.{colour['field']})"
    transforms = [
        _figures_of_race(colour["field"]),
        *calculate(
            text=f"{has_figure} ? ({text}) : ''",
            said="datum.name + ': ' + (datum.holder ? 'only a ' + datum.holder + ' can win' : "
            f"{has_figure} ? {spoken} : 'no figure')",
            x2="datum.x + 0.9",
            y2="datum.y + 0.9",
        ),
    ]
    position = _position(shape)
    square = position | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    tile_size = f"width / {shape.columns}"

    label_size = expr(f"clamp(0.7 * {tile_size}, 8, 12)")
    label = mark("text", aria=False, align="left", baseline="bottom", fontSize=label_size)
    fill = mark("rect", aria=False, cornerRadius=1.5)
    number = mark(
        "text",
        aria=False,
        color=expr(f"!({has_figure}) ? '{MUTED}' : {is_dark} ? '{PAPER}' : '{INK}'"),
        fontSize=expr(f"0.56 * {tile_size}"),
        opacity=expr(f"{tile_size} < {_SMALLEST_NUMBERED_TILE} ? 0 : 1"),
    )
    centre = calculate(x="datum.x + 0.45", y="datum.y + 0.48")
    # Red and blue would mislead on a map whose colours are not the parties'.
    hollow = f"'{GREY}'"
    if BLUE in colour["scale"]["range"]:
        hollow = f"datum.holder == 'Democrat' ? '{BLUE}' : datum.holder ? '{RED}' : '{GREY}'"
    button = mark(
        "rect",
        fill="transparent",
        cornerRadius=1.5,
        ariaRole="button",
        tooltip=RACE_TOOLTIP,
        stroke=expr(f"datum.called ? '{INK}' : {hollow}"),
        strokeWidth=expr(f"datum.called ? 2.5 : {has_figure} ? 0 : 1"),
    )
    return [
        layer("labels", label, **position, text=nominal("code")),
        layer("tiles", fill, *transforms, where(has_figure), **square, color=colour),
        layer("tiles", number, *transforms, *centre, **position, text=nominal("code")),
        layer("tiles", button, *transforms, **square, description=nominal("said")),
    ]


def _large_tile_layers(
    shape: MapShape, colour: Spec, is_dark: str, text: str, spoken: str
) -> list[Spec]:
    """Return the layers of a map of states, whose tiles each show a code and a figure."""
    has_figure = f"isValid(datum.{colour['field']})"
    transforms = _tile_transforms(colour["field"], has_figure, text, spoken)
    position = _position(shape)
    square = position | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    ink = expr(f"!{has_figure} ? '{MUTED}' : {is_dark} ? '{PAPER}' : '{INK}'")

    blank = mark("text", aria=False, color=GREY, fontSize=expr(_FIGURE_FONT_SIZE))
    fill = mark("rect", aria=False, cornerRadius=3)
    second_line = mark(
        "text",
        aria=False,
        color=ink,
        fontSize=expr(_FIGURE_FONT_SIZE),
        dy=expr(f"{_HALF_LINE} + 1"),
    )
    # A clear square on top takes the clicks. It is outlined faintly if the race has no figure,
    # and boldly if the reader has called it.
    button = mark(
        "rect", fill="transparent", cornerRadius=3, ariaRole="button", tooltip=RACE_TOOLTIP
    )
    outline = {
        "stroke": either("datum.called", INK, GREY),
        "strokeWidth": either(f"{has_figure} && !datum.called", 0, expr("datum.called ? 3 : 0.6")),
    }
    centred = [*transforms, *_TILE_CENTRE]
    return [
        layer("blanks", blank, *_TILE_CENTRE, **position, text=nominal("code")),
        layer("tiles", fill, *transforms, where(has_figure), **square, color=colour),
        layer("tiles", _first_line_mark(ink), *centred, **position, text=nominal("code")),
        layer("tiles", second_line, *centred, **position, text=nominal("text")),
        layer("tiles", button, *transforms, **square, **outline, description=nominal("said")),
    ]


def _tile_transforms(field: str, has_figure: str, text: str, spoken: str) -> list[Spec]:
    """Return transforms that join each tile to its race's `field`, and work out its labels.

    They add the tile's far corner (`x2`, `y2`), the `text` under its code
    and its description for a screen reader (`said`).
    """
    return [
        _figures_of_race(field),
        *calculate(
            text=f"{has_figure} ? ({text}) : ''",
            said=f"datum.name + ': ' + ({has_figure} ? {spoken} : 'no figure')",
            x2="datum.x + 0.94",
            y2="datum.y + 0.94",
        ),
    ]


def _first_line_mark(ink: Spec) -> Spec:
    """Return the mark for a tile's bold code, which moves up if a second line is under it."""
    return mark(
        "text",
        aria=False,
        color=ink,
        fontWeight="bold",
        fontSize=expr(f"{_FONT_SIZE} + (length(datum.code) < 4)"),
        dy=expr(f"datum.text ? -{_HALF_LINE} : 0.5"),
    )
