"""The charts of two distributions: of seats, and of right calls."""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    expr,
    label,
    layer,
    mark,
    number,
    tip,
    where,
)
from ballotbench.render.charts.style import BLUE, GREY, INK, ORANGE, PURPLE, RED

_SHARE_OF_DRAWS = {"title": None, "axis": {"format": "~%", "tickCount": 4}}


@chart
def seats(seat_word: str, outcomes: tuple[str, ...], marked: bool) -> Spec:
    """`outcomes` names a Republican win, any tie and a Democratic win; none if nobody wins."""

    def x(field: str) -> Spec:
        axis = {"format": "d", "tickMinStep": 1, "grid": False}
        scale = {"nice": False, "zero": False}
        return number(field, title=f"Democratic {seat_word}", scale=scale, axis=axis)

    colour = {"value": PURPLE}
    if outcomes:
        shades = [RED, GREY, BLUE] if len(outcomes) == 3 else [RED, BLUE]
        colour = colours("winner", dict(zip(outcomes, shades, strict=True)), legend={"offset": 30})
    bars = layer(
        "electors",
        mark("rect", opacity=0.8),
        *calculate(
            left="datum.first - 0.45",
            right="datum.last + 0.45",
            span="datum.first + (datum.last > datum.first ? ' to ' + datum.last : '')",
        ),
        x=x("left"),
        x2={"field": "right"},
        y=number("chance", **_SHARE_OF_DRAWS),
        y2={"datum": 0},
        color=colour,
        tooltip=[tip("span", seat_word.capitalize()), tip("chance", "Chance", ".2%")],
    )
    dashes = {"domain": ["Majority", "Result"], "range": [[4, 3], [1, 0]]}
    lines = layer(
        "marks",
        mark("rule", color=INK, strokeWidth=1.5),
        x=x("at"),
        y={"value": -18},
        y2={"value": "height"},
        strokeDash=label("kind", legend=None, scale=dashes),
    )
    align = expr("datum.side < 0 ? 'right' : 'left'")
    words = mark("text", fontWeight="bold", align=align, dx=expr("5 * datum.side"))
    labels = layer("marks", words, x=x("at"), y={"value": -11}, text=label("label"))
    return {"layer": [bars, lines, labels] if marked else [bars], "height": 240}


@chart
def expected_calls() -> Spec:
    def x(field: str) -> Spec:
        axis = {"format": "d", "tickMinStep": 1, "grid": False}
        scale = {"zero": False, "nice": False, "padding": 12}
        return number(field, title="Right calls", scale=scale, axis=axis)

    shades = {"Races err together": GREY, "Independently": INK}
    colour = colours("errors", shades, legend={"offset": 26})
    bars = layer(
        "calls",
        mark("rect"),
        *calculate(
            errors="'Races err together'", start="datum.calls - 0.45", end="datum.calls + 0.45"
        ),
        x=x("start"),
        x2={"field": "end"},
        y=number("correlated", **_SHARE_OF_DRAWS),
        y2={"datum": 0},
        color=colour,
        tooltip=[
            tip("calls", "Right calls"),
            tip("correlated", "If races err together", ".1%"),
            tip("independent", "If independent", ".1%"),
        ],
    )
    line = layer(
        "calls",
        mark("line", strokeWidth=1.5, interpolate="monotone"),
        *calculate(errors="'Independently'"),
        x=x("calls"),
        y=number("independent", **_SHARE_OF_DRAWS),
        color=colour,
    )
    real = where("datum.real"), *calculate(label="'Got ' + datum.calls")
    words = mark("text", fontWeight="bold")
    layers = [
        bars,
        line,
        layer("calls", mark("rule", color=ORANGE, strokeWidth=2.5), *real, x=x("calls")),
        layer("calls", words, *real, x=x("calls"), y={"value": -9}, text=label("label")),
    ]
    return {"layer": layers, "height": 240}
