"""The charts of an explanation: one race's parts, or what moved it, and two models' parts."""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    layer,
    mark,
    nominal,
    quantitative,
    where,
)
from ballotbench.render.charts.style import BLUE, INK, MUTED, RED, SERIES

_ROW = nominal(
    "label",
    sort={"field": "order", "op": "min"},
    title=None,
    axis={"grid": True, "labelLimit": 280, "labelColor": INK},
)
_ROOM_FOR_TEXT = 44


@chart
def waterfall(table: str, axis_title: str) -> Spec:
    """Draw each step as a bar from its `start` to its `end`, and each level as a tick.

    The table also has each row's `label`, `order` and `text`. A level has no `start`.
    """
    scale = {"zero": False, "nice": False, "padding": _ROOM_FOR_TEXT}
    end = quantitative("end", title=axis_title, scale=scale)
    towards = {"Towards the Democrat": BLUE, "Towards the Republican": RED}
    sides = "datum.end >= datum.start ? '{}' : '{}'".format(*towards)
    steps = layer(
        table,
        mark("bar", height={"band": 0.62}),
        where("isValid(datum.start)"),
        *calculate(side=sides),
        x=end,
        x2={"field": "start"},
        y=_ROW,
        color=colours("side", towards),
    )
    levels = layer(
        table,
        mark("tick", color=INK, thickness=3, size=20, opacity=1),
        where("!isValid(datum.start)"),
        x=end,
        y=_ROW,
    )
    texts = layer(
        table,
        mark("text", align="left", dx=6),
        *calculate(right="isValid(datum.start) ? max(datum.start, datum.end) : datum.end"),
        x=quantitative("right", title=axis_title),
        y=_ROW,
        text=nominal("text"),
    )
    return {"layer": [steps, levels, texts], "height": {"step": 28}}


@chart
def parts_of_two(table: str) -> Spec:
    """Draw a bar of `points` for each `label` and `model`, in the `order` of the rows."""
    zero = {"data": {"values": [{}]}, "mark": mark("rule", color=MUTED, aria=False)}
    bars = layer(
        table,
        mark("bar"),
        x=quantitative("points", title="Points towards the Democrat"),
        y=_ROW,
        yOffset=nominal("model", sort=None),
        color=nominal("model", sort=None, title=None, scale={"range": SERIES[:2]}),
    )
    layers = [bars, zero | {"encoding": {"x": {"datum": 0}}}]
    return {"layer": layers, "height": {"step": 12}}
