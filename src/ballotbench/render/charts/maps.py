"""Tile maps. They draw the tables `tiles` and `blanks`, with figures from `units`."""

from collections.abc import Sequence

from ballotbench.render.charts.parts import (
    RACE_TIP,
    Spec,
    calculate,
    chart,
    colours,
    either,
    expr,
    label,
    layer,
    mark,
    number,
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
_SIGNED = "abs({0}) < 0.05 ? '0.0' : format({0}, '+.1f')"


@chart
def share_map(rows: float) -> Spec:
    steps = _steps("share", [40, 45, 50, 55, 60], RED_TO_BLUE, "Democratic two-party share", "d")
    return _map(rows, *steps, "format(datum.share, '.1f')")


@chart
def margin_map(rows: float) -> Spec:
    title = "Democratic margin in all votes"
    steps = _steps("own", [-20, -10, 0, 10, 20], RED_TO_BLUE, title, "d")
    return _map(rows, *steps, _SIGNED.format("datum.own"))


@chart
def chance_map(rows: float) -> Spec:
    steps = _steps("win_prob", [0.05, 0.25, 0.5, 0.75, 0.95], RED_TO_BLUE, "Democratic chance", "%")
    return _map(rows, *steps, "datum.called || datum.chance")


@chart
def favourite_map(rows: float) -> Spec:
    colour = _kinds("favourite", {"Republican": RED, "Toss-up": RULE, "Democrat": BLUE})
    strong = "datum.favourite != 'Toss-up'"
    return _map(rows, colour, strong, f"{strong} ? slice(datum.favourite, 0, 3) : 'Even'")


@chart
def error_map(rows: float) -> Spec:
    title = "← too Republican · too Democratic →"
    steps = _steps("error", [-5, -3, -1, 1, 3, 5], ORANGE_TO_PURPLE, title, "+d")
    return _map(rows, *steps, _SIGNED.format("datum.error"))


@chart
def calls_map(rows: float) -> Spec:
    colour = _kinds("call", {"Right": RULE, "Missed": ORANGE, "No call": ORANGE_TO_PURPLE[2]})
    missed = "datum.call == 'Missed'"
    text = f"{missed} ? slice(datum.winner, 0, 1) + ' won' : ''"
    return _map(rows, colour, missed, text, said="datum.call")


@chart
def gap_map(rows: float, step: float) -> Spec:
    """One entry's figure less another's, in points."""
    bounds = [step * n for n in (-5, -3, -1, 1, 3, 5)]
    steps = _steps("gap", bounds, ORANGE_TO_PURPLE, "← B more Democratic · A more →", "+~f")
    return _map(rows, *steps, _SIGNED.format("datum.gap"))


def _steps(
    field: str, bounds: Sequence[float], shades: Sequence[str], title: str, form: str
) -> tuple[Spec, str]:
    """A colour for each step, and the test for the two strongest."""
    scale = {"type": "threshold", "domain": bounds, "range": shades}
    colour = number(field, scale=scale, title=title, legend={"format": form.replace("%", ".0%")})
    return colour, f"datum.{field} < {bounds[0]} || datum.{field} >= {bounds[-1]}"


def _kinds(field: str, shades: dict[str, str]) -> Spec:
    # The offset makes up for a legend without a title, so that maps side by side align.
    return colours(field, shades, legend={"offset": 39})


def _map(rows: float, colour: Spec, strong: str, text: str, said: str = "datum.text") -> Spec:
    """`text` is the expression under a tile's code, and `said` what a screen reader says of it."""
    fields = list(dict.fromkeys([colour["field"], "chance", "called", "winner"]))
    known = f"isValid(datum.{colour['field']})"
    figures = [
        {"lookup": "unit", "from": {"data": {"name": "units"}, "key": "unit", "fields": fields}},
        *calculate(
            text=f"{known} ? ({text}) : ''",
            said=f"datum.name + ': ' + ({known} ? {said} : 'no figure')",
            x2="datum.x + 0.94",
            y2="datum.y + datum.height - 0.06",
            # Half a square has room for one line.
            beside="datum.height < 1 ? ' ' + replace(datum.text, ' won', '') : ''",
            lines="datum.code + datum.beside",
            under="datum.height < 1 ? '' : datum.text",
        ),
    ]
    middle = calculate(x="datum.x + 0.47", y="datum.y + (datum.height - 0.06) / 2")
    place = {
        "x": number("x", axis=None, scale={"domain": [0, COLUMNS], "nice": False}),
        "y": number("y", axis=None, scale={"domain": [rows, 0], "nice": False}),
    }
    box = place | {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    ink = expr(f"!{known} ? '{MUTED}' : {strong} ? '{PAPER}' : '{INK}'")
    size, nudge = "clamp(width / 42, 8.5, 13)", "width / 72"
    fitted = "min(width / 7.8 / length(datum.lines), width / 44, 12)"
    code = mark(
        "text",
        aria=False,
        color=ink,
        fontWeight="bold",
        fontSize=expr(f"datum.height < 1 ? {fitted} : {size} + (length(datum.code) < 4)"),
        dy=expr(f"datum.under ? -{nudge} : 0.5"),
    )
    under = mark("text", aria=False, color=ink, fontSize=expr(size), dy=expr(f"{nudge} + 1"))
    blank = mark("text", aria=False, color=GREY, fontSize=expr(f"{size} - 1"))
    fill = mark("rect", aria=False, cornerRadius=3)
    button = mark("rect", fill="transparent", cornerRadius=3, ariaRole="button", tooltip=RACE_TIP)
    outline = {
        "stroke": either("datum.called", INK, GREY),
        "strokeWidth": either(
            f"{known} && !datum.called", 0, expr("datum.called ? 3 * datum.height : 0.6")
        ),
    }
    layers = [
        layer("blanks", blank, *middle, **place, text=label("code")),
        layer("tiles", fill, *figures, where(known), **box, color=colour),
        layer("tiles", code, *figures, *middle, **place, text=label("lines")),
        layer("tiles", under, *figures, *middle, **place, text=label("under")),
        layer("tiles", button, *figures, **box, **outline, description=label("said")),
    ]
    return {"layer": layers, "height": round(WIDTH * rows / COLUMNS), "usermeta": {"map": True}}
