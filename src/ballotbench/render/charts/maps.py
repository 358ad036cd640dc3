"""Tile maps. They draw the tables `tiles` and `blanks`, with figures from `units`."""

from collections.abc import Sequence

from ballotbench.render.charts.parts import (
    RACE_TOOLTIP,
    Spec,
    calculate,
    chart,
    colours,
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
    ORANGE,
    ORANGE_TO_PURPLE,
    PAPER,
    RED,
    RED_TO_BLUE,
    RULE,
    WIDTH,
)

COLUMNS = 11
"""The width of the map, in tiles."""

# A map is laid out in tiles: a state's square is 1 by 1, and the gap between squares is 0.06.
_TILE_CENTRE = calculate(x="datum.x + 0.47", y="datum.y + (datum.height - 0.06) / 2")
# In pixels, by the chart's width.
_FONT_SIZE = "clamp(width / 42, 8.5, 13)"
_HALF_LINE = "width / 72"


@chart
def share_map(rows: float) -> Spec:
    """Map the forecast two-party shares, on a map that is `rows` tiles high."""
    bounds = [40, 45, 50, 55, 60]
    colour = _stepped_colour("share", bounds, RED_TO_BLUE, "Democratic two-party share", "d")
    return _tile_map(rows, colour, _outside("share", bounds), "format(datum.share, '.1f')")


@chart
def margin_map(rows: float) -> Spec:
    """Map the forecast margins in all votes, on a map that is `rows` tiles high."""
    bounds = [-20, -10, 0, 10, 20]
    colour = _stepped_colour("own", bounds, RED_TO_BLUE, "Democratic margin in all votes", "d")
    return _tile_map(rows, colour, _outside("own", bounds), _signed("own"))


@chart
def chance_map(rows: float) -> Spec:
    """Map the Democrats' chances. A race that the reader has called shows that call instead."""
    bounds = [0.05, 0.25, 0.5, 0.75, 0.95]
    colour = _stepped_colour("win_prob", bounds, RED_TO_BLUE, "Democratic chance", ".0%")
    return _tile_map(rows, colour, _outside("win_prob", bounds), "datum.called || datum.chance")


@chart
def favourite_map(rows: float) -> Spec:
    """Map the favoured party in each race, for a forecast that makes bare calls."""
    colour = _category_colour("favourite", {"Republican": RED, "Toss-up": RULE, "Democrat": BLUE})
    is_called = "datum.favourite != 'Toss-up'"
    return _tile_map(
        rows, colour, is_called, f"{is_called} ? slice(datum.favourite, 0, 3) : 'Even'"
    )


@chart
def error_map(rows: float) -> Spec:
    """Map forecast minus result in points, on a map that is `rows` tiles high."""
    bounds = [-5, -3, -1, 1, 3, 5]
    title = "← too Republican · too Democratic →"
    colour = _stepped_colour("error", bounds, ORANGE_TO_PURPLE, title, "+d")
    return _tile_map(rows, colour, _outside("error", bounds), _signed("error"))


@chart
def calls_map(rows: float) -> Spec:
    """Map which calls were right. The tile of a missed call says who won, as in "D won"."""
    shades = {"Right": RULE, "Missed": ORANGE, "No call": ORANGE_TO_PURPLE[2]}
    is_missed = "datum.call == 'Missed'"
    text = f"{is_missed} ? slice(datum.winner, 0, 1) + ' won' : ''"
    return _tile_map(rows, _category_colour("call", shades), is_missed, text, spoken="datum.call")


@chart
def gap_map(rows: float, step: float) -> Spec:
    """Map entry A's figure minus entry B's. The colour changes at 1, 3 and 5 times `step`."""
    bounds = [step * multiple for multiple in (-5, -3, -1, 1, 3, 5)]
    title = "← B more Democratic · A more →"
    colour = _stepped_colour("gap", bounds, ORANGE_TO_PURPLE, title, "+~f")
    return _tile_map(rows, colour, _outside("gap", bounds), _signed("gap"))


def _stepped_colour(
    field: str, bounds: Sequence[float], shades: Sequence[str], title: str, legend_format: str
) -> Spec:
    """Return a colour encoding that moves to the next of the `shades` at each of the `bounds`."""
    scale = {"type": "threshold", "domain": bounds, "range": shades}
    return quantitative(field, scale=scale, title=title, legend={"format": legend_format})


def _category_colour(field: str, shades: dict[str, str]) -> Spec:
    """Return a colour encoding with a fixed shade for each category of the field."""
    # The offset makes up for a legend without a title, so that maps side by side align.
    return colours(field, shades, legend={"offset": 39})


def _outside(field: str, bounds: Sequence[float]) -> str:
    """Return a Vega test for a value beyond the outer bounds, where the shades are darkest."""
    return f"datum.{field} < {bounds[0]} || datum.{field} >= {bounds[-1]}"


def _signed(field: str) -> str:
    """Return a Vega expression that writes a field as "+1.2" or "-1.2", but never as "-0.0"."""
    return f"abs(datum.{field}) < 0.05 ? '0.0' : format(datum.{field}, '+.1f')"


def _tile_map(
    rows: float, colour: Spec, is_dark: str, text: str, spoken: str = "datum.text"
) -> Spec:
    """Return a map, `rows` tiles high, with a coloured and labelled tile for each race.

    The last three arguments are Vega expressions: whether a tile is dark enough to need light
    lettering, the text under its code, and what a screen reader says after the race's name.
    """
    has_figure = f"isValid(datum.{colour['field']})"
    transforms = _tile_transforms(colour["field"], has_figure, text, spoken)
    position = {
        "x": quantitative("x", axis=None, scale={"domain": [0, COLUMNS], "nice": False}),
        "y": quantitative("y", axis=None, scale={"domain": [rows, 0], "nice": False}),
    }
    square = position | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    ink = expr(f"!{has_figure} ? '{MUTED}' : {is_dark} ? '{PAPER}' : '{INK}'")

    blank = mark("text", aria=False, color=GREY, fontSize=expr(f"{_FONT_SIZE} - 1"))
    fill = mark("rect", aria=False, cornerRadius=3)
    second_line = mark(
        "text", aria=False, color=ink, fontSize=expr(_FONT_SIZE), dy=expr(f"{_HALF_LINE} + 1")
    )
    # A clear square on top takes the clicks. It is outlined faintly if the race has no figure,
    # and boldly if the reader has called it.
    button = mark(
        "rect", fill="transparent", cornerRadius=3, ariaRole="button", tooltip=RACE_TOOLTIP
    )
    outline = {
        "stroke": either("datum.called", INK, GREY),
        "strokeWidth": either(
            f"{has_figure} && !datum.called", 0, expr("datum.called ? 3 * datum.height : 0.6")
        ),
    }
    centred = [*transforms, *_TILE_CENTRE]
    layers = [
        layer("blanks", blank, *_TILE_CENTRE, **position, text=nominal("code")),
        layer("tiles", fill, *transforms, where(has_figure), **square, color=colour),
        layer("tiles", _first_line_mark(ink), *centred, **position, text=nominal("lines")),
        layer("tiles", second_line, *centred, **position, text=nominal("under")),
        layer("tiles", button, *transforms, **square, **outline, description=nominal("said")),
    ]
    return {"layer": layers, "height": round(WIDTH * rows / COLUMNS), "usermeta": {"map": True}}


def _tile_transforms(field: str, has_figure: str, text: str, spoken: str) -> list[Spec]:
    """Return transforms that join each tile to its race's `field`, and work out its labels.

    They add the tile's far corner (`x2`, `y2`), its first and second lines of text (`lines`,
    `under`) and its description for a screen reader (`said`).
    """
    fields = list(dict.fromkeys([field, "chance", "called", "winner"]))
    return [
        {"lookup": "unit", "from": {"data": {"name": "units"}, "key": "unit", "fields": fields}},
        *calculate(
            text=f"{has_figure} ? ({text}) : ''",
            said=f"datum.name + ': ' + ({has_figure} ? {spoken} : 'no figure')",
            x2="datum.x + 0.94",
            y2="datum.y + datum.height - 0.06",
            # Half a square has room for one line, so its text goes beside the code.
            beside="datum.height < 1 ? ' ' + replace(datum.text, ' won', '') : ''",
            lines="datum.code + datum.beside",
            under="datum.height < 1 ? '' : datum.text",
        ),
    ]


def _first_line_mark(ink: Spec) -> Spec:
    """Return the mark for a tile's bold code, which moves up if a second line is under it."""
    shrunk_to_fit = "min(width / 7.8 / length(datum.lines), width / 44, 12)"
    larger_if_short = f"{_FONT_SIZE} + (length(datum.code) < 4)"
    return mark(
        "text",
        aria=False,
        color=ink,
        fontWeight="bold",
        fontSize=expr(f"datum.height < 1 ? {shrunk_to_fit} : {larger_if_short}"),
        dy=expr(f"datum.under ? -{_HALF_LINE} : 0.5"),
    )
