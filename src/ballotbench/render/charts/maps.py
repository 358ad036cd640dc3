"""What each tile map shows: its colours and its figures."""

from collections.abc import Sequence

from ballotbench.render.charts.parts import (
    Spec,
    chart,
    colours,
    quantitative,
)
from ballotbench.render.charts.style import (
    BLUE,
    ORANGE,
    ORANGE_TO_PURPLE,
    RED,
    RED_TO_BLUE,
    RULE,
)
from ballotbench.render.charts.tile_layers import MapShape, tile_map


@chart
def share_map(shape: MapShape) -> Spec:
    """Map the forecast two-party shares."""
    bounds = [40, 45, 50, 55, 60]
    colour = _stepped_colour("share", bounds, RED_TO_BLUE, "Democratic two-party share", "d")
    return tile_map(shape, colour, _outside("share", bounds), "format(datum.share, '.1f')")


@chart
def margin_map(shape: MapShape) -> Spec:
    """Map the forecast margins in all votes."""
    bounds = [-20, -10, 0, 10, 20]
    colour = _stepped_colour("own", bounds, RED_TO_BLUE, "Democratic margin in all votes", "d")
    return tile_map(shape, colour, _outside("own", bounds), _signed("own"))


@chart
def chance_map(shape: MapShape) -> Spec:
    """Map the Democrats' chances. A race that the reader has called shows that call instead."""
    bounds = [0.05, 0.25, 0.5, 0.75, 0.95]
    colour = _stepped_colour("win_prob", bounds, RED_TO_BLUE, "Democratic chance", ".0%")
    return tile_map(shape, colour, _outside("win_prob", bounds), "datum.called || datum.chance")


@chart
def favourite_map(shape: MapShape) -> Spec:
    """Map the favoured party in each race, for a forecast that makes bare calls."""
    colour = _category_colour("favourite", {"Republican": RED, "Toss-up": RULE, "Democrat": BLUE})
    is_called = "datum.favourite != 'Toss-up'"
    return tile_map(
        shape, colour, is_called, f"{is_called} ? slice(datum.favourite, 0, 3) : 'Even'"
    )


@chart
def error_map(shape: MapShape) -> Spec:
    """Map forecast minus result in points."""
    bounds = [-5, -3, -1, 1, 3, 5]
    title = "← too Republican · too Democratic →"
    colour = _stepped_colour("error", bounds, ORANGE_TO_PURPLE, title, "+d")
    return tile_map(shape, colour, _outside("error", bounds), _signed("error"))


@chart
def calls_map(shape: MapShape) -> Spec:
    """Map which calls were right. The tile of a missed call says who won, as in "D won"."""
    shades = {"Right": RULE, "Missed": ORANGE, "No call": ORANGE_TO_PURPLE[2]}
    is_missed = "datum.call == 'Missed'"
    text = f"{is_missed} ? slice(datum.winner, 0, 1) + ' won' : ''"
    return tile_map(shape, _category_colour("call", shades), is_missed, text, spoken="datum.call")


@chart
def gap_map(shape: MapShape, step: float) -> Spec:
    """Map entry A's figure minus entry B's. The colour changes at 1, 3 and 5 times `step`."""
    bounds = [step * multiple for multiple in (-5, -3, -1, 1, 3, 5)]
    title = "← B more Democratic · A more →"
    colour = _stepped_colour("gap", bounds, ORANGE_TO_PURPLE, title, "+~f")
    return tile_map(shape, colour, _outside("gap", bounds), _signed("gap"))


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
